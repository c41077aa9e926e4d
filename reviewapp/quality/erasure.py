"""What an erasure does to this app's tables, and to the confidences that it has learned."""

from functools import partial

import pgtrigger
from django.db.models import Min

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.projects.models import Policy, Project
from reviewapp.projects.policies import revise_policy
from reviewapp.quality.models import Inspection, Summary
from reviewapp.review.models import Decision

_SUSPENSION = "Its confidence was learned in part from a document that has since been erased."

nothing_to_erase(Inspection, Summary, because="They hold figures and no text.")


@eraser(Policy)
def forget_scorers(erasing: Erasing) -> None:
    """A learned confidence has weights for hashed words, from the decisions that were made before it."""
    first = Decision.objects.filter(document__among=erasing.ids).aggregate(at=Min("created_at"))["at"]
    if first is None:
        return
    shaped = Policy.objects.filter(project=erasing.project, scorer__isnull=False, created_at__gt=first)
    if ids := list(shaped.values_list("id", flat=True)):
        erasing.afterwards.append(partial(_forget, erasing.project, ids))


def _forget(project: Project, policy_ids: list[int]) -> None:
    if Project.objects.filter(id=project.id, policy__in=policy_ids).exists():
        revise_policy(project=project, user=None, scorer=None, trust={}, suspension=_SUSPENSION)
    with pgtrigger.ignore("projects.Policy:no_change"):
        Policy.objects.filter(id__in=policy_ids).update(scorer=None)

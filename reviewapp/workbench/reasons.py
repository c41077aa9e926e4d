"""Why an item is in the queue, and what people did about it, in a reviewer's words."""

from functools import cache

from extraction.checks.routing import explain, reasons
from extraction.spans import GUESSED
from reviewapp.projects.models import Policy, Project
from reviewapp.review.models import Answer, Item
from reviewapp.review.verdicts import rivals_of

DID = {
    "accept": "accepted it",
    "adjust": "changed it",
    "choose": "chose an alternative",
    "reject": "rejected it",
    "skip": "skipped it",
    "refer": "referred it to an admin",
    "comment": "commented",
    "add": "added it",
    "split": "split it",
    "merge": "merged it",
    "undo": "undid a decision",
}
_UNPREDICTED = {
    "blank": "Nobody has said yet whether anything is missing here.",
    "piece": "Its highlight was split or merged, and nobody has said whether this still holds.",
    "known": "It came with a table of known values, and was not found in the text.",
    "open": "Its text does not settle its value.",
    "end": "Its source no longer gives it, but a person has linked or described it.",
}


class Reasons:
    def __init__(self, project: Project) -> None:
        self._project, self._policy = project, cache(_policy)

    def why(self, item: Item, answer: Answer) -> list[str]:
        """A failed check speaks for itself. Where scores are hidden, nothing gives a random check away."""
        is_in_doubt = item.reason == Item.Reason.DOUBT
        if answer.overridden and is_in_doubt:
            is_contested = answer.owner_id or rivals_of(answer)
            return ["It was given more than one value. Choose among them."] if is_contested else []
        if not self._project.shows_scores:
            return []
        if item.sampled and is_in_doubt and answer.source is not None:
            return ["It was drawn at random, to learn whether answers like it can pass unseen."]
        if is_in_doubt and answer.prediction is None:
            if answer.is_blank or answer.owner_id:
                return [_UNPREDICTED["blank" if answer.is_blank else "piece"]]
            return [
                _UNPREDICTED["known" if answer.settled == "import" else "open" if answer.settled else "end"]
            ]
        if item.reason == Item.Reason.SPOT_CHECK:
            return [
                "A spot check: it was drawn at random, to measure how often unreviewed answers are wrong."
            ]
        policy, codes = self._policy(answer.policy_id), []
        if policy and answer.prediction:
            codes = reasons(
                answer.confidence, answer.flags, policy.threshold_for(answer.source, answer.label)
            )
        if not codes and policy and policy.holds_all:
            return ["Automatic acceptance was suspended."]
        if answer.owner_id:
            codes = [code for code in codes if code != GUESSED]
        return [explain(code) for code in codes] or ["It was not accepted automatically."]


def _policy(policy_id: int | None) -> Policy | None:
    return Policy.objects.filter(id=policy_id or 0).defer("scorer", "certificate").first()

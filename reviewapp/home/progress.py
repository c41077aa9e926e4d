"""How far along a project is, and what one person should do next."""

from enum import StrEnum
from functools import cached_property

from django.db.models import Q

from extraction.records.names import in_words
from extraction.spans import Status
from reviewapp.accounts.models import User
from reviewapp.documents.models import Import
from reviewapp.operations.models import Job
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality.statement import Statement
from reviewapp.review import assignments, queue
from reviewapp.review.checks import in_front
from reviewapp.review.filters import open_items
from reviewapp.review.models import Answer
from reviewapp.training.engine import learns
from reviewapp.training.stream import annotatable

COUNTED_UP_TO = 50_000  # Open items. The documents of a longer queue are not counted for each request.


class Step(StrEnum):
    ADD = "add"
    READING = "reading"
    REVIEW = "review"
    SKIPPED = "skipped"
    MARK = "mark"  # Whole documents, in the stream.
    OTHERS = "others"  # What waits is not for this person.
    FAILED = "failed"
    CHECK = "check"
    DONE = "done"


_STAGES = {
    "Add files": (Step.ADD, Step.READING, Step.FAILED),
    "Review": (Step.REVIEW, Step.SKIPPED, Step.MARK, Step.OTHERS),
    "Check": (Step.CHECK,),
    "Download": (Step.DONE,),
}


class Progress:
    def __init__(self, project: Project, user: User) -> None:
        self.project, self.user = project, user
        # Before the counts, so that a file that is read in between is seen in one or the other.
        files = project.jobs.filter(kind__in=("read", "scan")).exclude(state=Job.State.FAILED)
        self._has_unread_files = files.exists()
        self._tally = counts(project.id)
        self.counts = self._tally.summary

    @property
    def is_reading(self) -> bool:
        return self._has_unread_files or self.counts["pending"] > 0

    @cached_property
    def step(self) -> Step:
        if self.waiting and self.waiting.items:
            return Step.REVIEW
        if self.is_reading:
            return Step.READING
        if not self.counts["documents"]:
            return Step.ADD
        if self.skipped:
            return Step.SKIPPED
        if self._should_mark():
            return Step.MARK
        if self.counts["open_items"]:
            return Step.OTHERS
        if self.counts["failed"]:
            return Step.FAILED
        if self.statement and self.statement.count and not self.statement.holds:
            return Step.CHECK
        return Step.DONE

    @property
    def stages(self) -> list[tuple[str, str]]:
        """The way from files to a download, with whether each stage is past, current or coming."""
        at = next(place for place, steps in enumerate(_STAGES.values()) if self.step in steps)
        states = ["past"] * at + ["current"] + ["coming"] * (len(_STAGES) - at - 1)
        return list(zip(_STAGES, states, strict=True))

    @cached_property
    def waiting(self) -> queue.Waiting | None:
        if not (self.project.can_decide and self.counts["open_items"]):
            return None
        return queue.waiting_for(self.project, self.user)

    @cached_property
    def skipped(self) -> int:
        return queue.skipped(self.project, self.user)[: queue.COUNTED].count() if self.waiting else 0

    @cached_property
    def share(self) -> assignments.Share | None:
        """The documents that were assigned to this person."""
        return assignments.shares_of(self.project, self.user).get(self.user.id)

    @cached_property
    def finished(self) -> int | None:
        """The documents in which nothing waits, or None if there are too many to count."""
        if self.counts["open_items"] > COUNTED_UP_TO:
            return None
        waiting = open_items(self.project).values("document").distinct()
        if self.counts["pending"] or self.counts["failed"]:
            waiting = waiting.filter(document__state="done")
        return max(self._tally.of("document", "done") - waiting.count(), 0)

    @cached_property
    def drawn(self) -> int:
        """The accepted values that are asked about all the same. 0 if the queue is too long to count them."""
        if self.counts["open_items"] > COUNTED_UP_TO or not self.project.shows_scores:
            return 0
        return open_items(self.project).filter(answer__status=Answer.Status.AUTO_ACCEPTED).count()

    @property
    def is_sampling(self) -> bool:
        """Whether some of those were drawn for the statement of error, and not only as spot checks."""
        return in_front(self.project).filter(answer__status=Answer.Status.AUTO_ACCEPTED).exists()

    @cached_property
    def statement(self) -> Statement | None:
        if not (self.project.can_audit and self.values[Status.AUTO_ACCEPTED]):
            return None
        return Statement.of(self.project)

    @cached_property
    def values(self) -> dict[str, int]:
        """The answers of every kind, by status."""
        return {
            status.value: sum(self._tally.of(kind, status) for kind in Answer.Kind.values)
            for status in Status
        }

    @cached_property
    def imported(self) -> int | None:
        """The verified values that came as known, or None if there are too many to tell them apart."""
        if not self.project.imports.filter(options__truth=True).exists():
            return 0
        if self.values[Status.VERIFIED] > COUNTED_UP_TO:
            return None
        verified = Answer.objects.filter(project=self.project, status=Answer.Status.VERIFIED)
        return verified.filter(settled=Answer.Settled.IMPORT).count()

    @property
    def verified(self) -> int:
        """Without those that `imported` counts."""
        return self.values[Status.VERIFIED] - (self.imported or 0)

    @property
    def field_names(self) -> list[str]:
        """A table or a group stands for all that is in it."""
        names = self.project.labels.exclude(field="").order_by("id").values_list("name", flat=True)
        return list(dict.fromkeys(in_words(name).partition(": ")[0] for name in names))

    @cached_property
    def troubled_import(self) -> Import | None:
        """The latest import, if some of it could not be added."""
        latest = self.project.imports.order_by("-id").first() if self.project.can_audit else None
        is_troubled = latest and not latest.taken_back_at and (latest.refused or latest.failure)
        return latest if is_troubled else None

    def _should_mark(self) -> bool:
        """A project that learns has nothing to ask until someone has marked a document."""
        project = self.project
        if not (project.can_decide and learns(project) and project.has_mentions):
            return False
        unmarked = project.labels.filter(field="", value_type="", patterns=[], terms=[])
        if set(project.engines) - {"rules", "learned"} or not unmarked.exists():
            return False
        if (
            project.versions.filter(active=True).exists()
            or project.imports.filter(options__truth=True).exists()
        ):
            return False
        return annotatable(project).filter(Q(assignment=None) | Q(assignment__user=self.user)).exists()

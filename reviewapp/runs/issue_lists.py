"""The issues of the documents that a run goes over: new ones are added once, and past trouble goes."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef

from extraction import spans as values
from reviewapp.db.tables import storable
from reviewapp.projects.trust import IMPORT
from reviewapp.review.models import Issue
from reviewapp.review.shapes import issue_value
from reviewapp.runs.models import Run

TRUTH_CONFLICT = "truth_conflict"  # The kind of an issue that no later run puts right.


class IssueLists:
    def __init__(self, run: Run, document_ids: Collection[int]) -> None:
        self.run = run
        self._standing: dict[int, list[Issue]] = defaultdict(list)
        self._added: list[Issue] = []
        self._outdated: list[int] = []
        imported = Exists(Run.objects.filter(id=OuterRef("run"), engines__has_key=IMPORT))
        self._replaceable: set[int] = set()
        for issue in (
            Issue.objects.filter(document__among=document_ids).exclude(run=None).annotate(imported=imported)
        ):
            self._standing[issue.document_id].append(issue)
            if issue.imported == run.is_import and issue.kind != TRUTH_CONFLICT:
                self._replaceable.add(issue.id)

    def add(self, document_id: int, issues: Iterable[values.Issue]) -> None:
        standing = set(map(issue_value, self._standing[document_id]))
        for issue in issues:
            words = {
                name: storable(getattr(issue, name) or "") for name in ("kind", "message", "raw", "label")
            }
            row = Issue(
                document_id=document_id, run=self.run, line=issue.line, candidates=issue.candidates, **words
            )
            if issue_value(row) not in standing:
                self._added.append(row)

    def clear(self, document_id: int) -> None:
        """Drop what earlier runs of this one's sort, engines or imports, reported."""
        standing = self._standing[document_id]
        self._outdated += [issue.id for issue in standing if issue.id in self._replaceable]
        standing[:] = [issue for issue in standing if issue.id not in self._replaceable]

    def clear_conflicts(self, document_id: int) -> None:
        standing = self._standing[document_id]
        self._outdated += [issue.id for issue in standing if issue.kind == TRUTH_CONFLICT]
        standing[:] = [issue for issue in standing if issue.kind != TRUTH_CONFLICT]

    def save(self) -> None:
        Issue.objects.filter(id__among=self._outdated).delete()
        Issue.objects.bulk_create(self._added, batch_size=1000)

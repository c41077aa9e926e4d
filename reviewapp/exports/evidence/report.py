"""The package's report: pages that open without the site, and that no browser or printer chokes on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.db.models import Count, Q
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html

from reviewapp.documents.models import ABSENT, Document, Import, Original
from reviewapp.exports.evidence import report_rows as rows
from reviewapp.exports.evidence.report_rows import Section, Sections, Totals, when
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of

ROWS_IN_A_PART = 4_000  # About 150 printed pages.
_HEADING_ROWS = 3  # The room that a document's heading takes.
_IMPORTS_LISTED = 20
_NO_PROPOSER = "nothing proposed: left empty, entered or imported"
_LINKS = "{the links}"
_MEANINGS = {
    rows.CONFIRMED: "A person kept what was proposed, or agreed that there is none.",
    rows.CORRECTED: "A person put something else in its place.",
    rows.ENTERED: "No model had proposed it.",
    rows.KNOWN: "An admin uploaded it as already known. Nobody reviewed it here.",
    rows.UNSEEN: "Nobody looked at it. The statement of error is about these.",
    rows.WAITING: "It does not stand yet.",
    rows.REJECTED: "A person, or an import of known values, ruled it out.",
}

Write = Callable[[str, Iterable[bytes]], None]  # Takes a file's name in the package, and its content.


class Report:
    """A small project is all in report.html. A large one has its documents in parts beside it."""

    def __init__(
        self, project: Project, write: Write, keep: Callable[[Document, Original], str] | None
    ) -> None:
        """`keep` puts an original in the package, and gives its name there."""
        self._project, self._write, self._keep = project, write, keep
        self._common = {"project": project, "at": when(timezone.now())}
        self._heading = "Field" if project.has_fields else "Label"
        self._totals = Totals()
        self._parts: list[tuple[str, str]] = []  # The first and the last document of each that is written.
        self._sections: list[tuple[str, str]] = []  # Of the next part: each document's name, and its HTML.
        self._room = ROWS_IN_A_PART
        self.documents: list[int] = []

    def write(self, about: Mapping[str, Any]) -> None:
        """`about` has the statement of error, and what the report says of the package."""
        originals = 0
        with SpooledTemporaryFile(1 << 20) as links:
            for section in Sections(self._project):
                kept = ""
                if self._keep and section.original and section.original.kept:
                    kept, originals = self._keep(section.document, section.original), originals + 1
                part = self._add(section, kept)
                link = '<li><a href="report-part-{}.html#document-{}">{}</a></li>\n'
                links.write(format_html(link, part, section.document.id, section.document.name).encode())
            if self._parts:
                self._end_part(is_last=True)
                self._write("report-documents.html", self._list_of_documents(links))
        context = {**about, **self._summary(about["unreviewed"]), "originals": originals}
        context |= {"with_originals": bool(self._keep), "parts": self._parts}
        self._write("report.html", [self._page("report", context).encode()])

    @property
    def not_covered(self) -> dict[str, int]:
        """Once it is written: the values that nobody reviewed, and that the statement is not about."""
        return {"known": self._totals.outcomes[rows.KNOWN], "waiting": self._totals.outcomes[rows.WAITING]}

    def _add(self, section: Section, original: str) -> int:
        """Give the number of the part in which it begins. Only one that is longer than a part is cut."""
        self._totals.add(section)
        self.documents.append(section.document.id)
        numbers = []
        for at in range(0, max(len(section.rows), 1), ROWS_IN_A_PART):
            own = section.rows[at : at + ROWS_IN_A_PART]
            if self._sections and len(own) + _HEADING_ROWS > self._room:
                self._end_part(is_last=False)
            self._room -= len(own) + _HEADING_ROWS
            numbers.append(len(self._parts) + 1)
            context = {
                "section": section,
                "document": section.document,
                "number": str(section.document.id),
                "added": when(section.document.created_at),
                "proposer": section.proposer,
                "original": original,
                "heading": self._heading,
                "rows": own,
                "continued": at > 0,
            }
            html = render_to_string("evidence/report/section.html", context)
            self._sections.append((section.document.name, html))
        return numbers[0]

    def _end_part(self, *, is_last: bool) -> None:
        number = len(self._parts) + 1
        page = self._page("part", {"part": number, "is_last": is_last})
        self._write(f"report-part-{number}.html", [page.encode()])
        self._parts.append((self._sections[0][0], self._sections[-1][0]))
        self._sections, self._room = [], ROWS_IN_A_PART

    def _page(self, name: str, context: Mapping[str, Any]) -> str:
        sections = [html for _, html in self._sections]
        return render_to_string(
            f"evidence/report/{name}.html", {**self._common, **context, "sections": sections}
        )

    def _list_of_documents(self, links: IO[bytes]) -> Iterator[bytes]:
        before, _, after = self._page("documents", {"links": _LINKS}).rpartition(_LINKS)
        links.seek(0)
        yield before.encode()
        yield from links
        yield after.encode()

    def _summary(self, unreviewed: Mapping[str, Any]) -> dict[str, Any]:
        totals, project = self._totals, self._project
        imports = project.imports.filter(taken_back_at=None).select_related("created_by").order_by("id")
        by_proposer = sorted(totals.by_proposer.items(), key=lambda pair: not pair[0])
        proposers = [(name or _NO_PROPOSER, _by_outcome(own)) for name, own in by_proposer]
        schema, tally = schema_of(project), counts(project.id)
        return {
            "totals": totals,
            "share": f"{(unreviewed['at_most_wrong'] or 0) / (unreviewed['count'] or 1):.1%}",
            "limit": f"{project.max_error * 100:g}%",
            "has_fields": project.has_fields,
            **self.not_covered,
            "removed": tally.of("document", Document.State.REMOVED),
            "erased": tally.of("document", Document.State.ERASED),
            "imports": [_with_counts(upload) for upload in imports[:_IMPORTS_LISTED]],
            "more_imports": max(imports.count() - _IMPORTS_LISTED, 0),
            "proposers": proposers,
            "outcomes": [
                (n, meaning, totals.outcomes[n]) for n, meaning in _MEANINGS.items() if totals.outcomes[n]
            ],
            "people": totals.by_person.most_common(),
            "rules": [check.rule for check in schema.checks] if schema else [],
        }


def _with_counts(upload: Import) -> tuple[Import, int, int]:
    """With how many of the project's documents it brought, and for how many earlier ones it had values."""
    own = upload.documents.aggregate(ever=Count("id"), here=Count("id", filter=~Q(state__in=ABSENT)))
    return upload, own["here"], max(upload.imported - own["ever"], 0)


def _by_outcome(own: Counter[str]) -> list[int]:
    """One proposer's values: all of them, and then the columns that add up to that."""
    mended = own[rows.CORRECTED] + own[rows.ENTERED] + own[rows.REJECTED]
    unreviewed = own[rows.WAITING] + own[rows.KNOWN]
    return [own.total(), own[rows.UNSEEN], own[rows.CONFIRMED], mended, unreviewed]

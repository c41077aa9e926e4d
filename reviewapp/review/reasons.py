"""The key under which a document keeps a person's reason for a failed check."""

from collections.abc import Mapping
from functools import cached_property

import orjson

from extraction.records.cells import Cells
from extraction.records.checking import Failure
from extraction.records.schema import Schema
from reviewapp.audit.chain import seal
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project


class ReasonKeys:
    """A key is made of the fields' names as they were when the reason was given. It is never rewritten, since
    decisions hold it too, for their undo."""

    def __init__(self, project: Project, schema: Schema) -> None:
        self._project, self._checks = project, {check.rule: check for check in schema.checks}

    def of(self, document: Document, failure: Failure, cells: Cells) -> str:
        """It is another as soon as one of the values is."""
        key = self._key(document, failure, cells, {})
        if not document.excused or key in document.excused:
            return key
        former = (self._key(document, failure, cells, names) for names in self._former_names(failure))
        return next((own for own in former if own in document.excused), key)

    def _key(self, document: Document, failure: Failure, cells: Cells, names: Mapping[str, str]) -> str:
        check = self._checks.get(failure.rule)
        rule = check.renamed(names) if check else failure.rule
        values = [
            [names.get(name, name), sorted(one.value for one in cells.get(name, ()) if one.value)]
            for name in (*failure.cells, *failure.given)
        ]
        return str(seal(document.salt, orjson.dumps([rule, values]).decode()))

    def _former_names(self, failure: Failure) -> list[dict[str, str]]:
        """Each way in which its fields may have been named. After a merge, a field had either name."""
        check = self._checks.get(failure.rule)
        present = tuple(dict.fromkeys((*failure.cells, *(check.names if check else ()))))
        namings = {present}
        for old, new in self._renamings:
            namings |= {tuple(old if name == new else name for name in naming) for naming in namings}
        return [
            {name: former for name, former in zip(present, naming, strict=True) if name != former}
            for naming in sorted(namings - {present})
        ]

    @cached_property
    def _renamings(self) -> list[tuple[str, str]]:
        """The latest first."""
        return list(self._project.renamings.exclude(new="").order_by("-id").values_list("old", "new"))

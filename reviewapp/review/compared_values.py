"""The checks that compare a document with the others in its project, by digests of their values.

`unique(seller, number)`: of the documents that share those values, all fail but the first that had them.

`usual(iban, seller, tax_id)` is worked out for each *key*, here the seller and the tax number. A key's usual
values are that of the first document that was imported with it, unless that one is held back itself, and any
for which a person gave a reason. So the outcome follows from the documents that are there, whichever of them
a worker finished first.

Only documents that their writer has locked are changed. Any others that this affects are looked at again.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson
from django.db.models import Min, Q

from extraction.records.cells import Cells
from extraction.records.checking import Failure
from extraction.records.checks import UNIQUE, USUAL, Check
from extraction.records.names import in_words
from extraction.records.schema import Schema
from extraction.values.comparison import comparable, plain
from extraction.values.marks import marks_of
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.projects.signals import definitions_changed
from reviewapp.review.models import ComparedValue
from reviewapp.review.reasons import ReasonKeys

ANOTHER = "Another document"  # In a message. Its name is put in when the message is read.
_PASSED, _HELD, _EXCUSED = ComparedValue.Standing.values
# A seller may have any number of documents, so this reads only the first of each digest, and the excused.
_PRECEDENTS = """
SELECT found.* FROM unnest(%s::text[]) AS wanted(digest), LATERAL (
    (SELECT document_id, digest, value, standing FROM review_comparedvalue
     WHERE project_id = %s AND digest = wanted.digest AND document_id <> ALL(%s::bigint[])
     ORDER BY document_id LIMIT 1)
    UNION
    SELECT document_id, digest, value, standing FROM review_comparedvalue
    WHERE project_id = %s AND digest = wanted.digest AND document_id <> ALL(%s::bigint[])
    AND standing = 'excused'
) AS found
"""


class _Row(NamedTuple):
    document_id: int
    digest: str
    value: str = ""
    standing: str = ""


class _Claim(NamedTuple):
    """What one document has for one `usual` check."""

    document: Document
    check: Check
    value: str
    keys: dict[str, str]  # The name of each key that it has, by its digest.
    is_excused: bool

    def rows(self, standing: str) -> list[_Row]:
        return [_Row(self.document.id, digest, self.value, standing) for digest in self.keys]


class _Precedents:
    """What decides which values are usual for some keys, leaving out the documents `without`."""

    def __init__(self, project: Project, digests: Collection[str], without: Collection[int] = ()) -> None:
        self.first: dict[str, _Row] = {}
        self._excused: dict[str, set[str]] = defaultdict(set)
        among = (project.id, list(without))
        for row in query(_PRECEDENTS, list(digests), *among, *among) if digests else ():
            self.add(_Row(*row))

    def add(self, row: _Row) -> None:
        self.first[row.digest] = min(row, self.first.get(row.digest, row))
        if row.standing == _EXCUSED:
            self._excused[row.digest].add(row.value)

    def has_earlier(self, digest: str, document_id: int) -> bool:
        return digest in self.first and self.first[digest].document_id < document_id

    def usual(self, digest: str) -> set[str]:
        first = self.first[digest]
        return self._excused[digest] | (set() if first.standing == _HELD else {first.value})


def failures(
    project: Project, schema: Schema, documents: Mapping[int, Document], cells: Mapping[int, Cells]
) -> dict[int, list[Failure]]:
    """Were these the documents' cells. Those for which someone gave a reason are among them."""
    found: dict[int, list[Failure]] = defaultdict(list)
    for id, failure in _repeats(project, schema, cells):
        found[id].append(failure)
    for own, _, unusual in _judged(project, _claims(project, schema, documents, cells), documents):
        if unusual:
            found[own.document.id].append(unusual)
    return found


def claim(
    project: Project, schema: Schema, documents: Mapping[int, Document], cells: Mapping[int, Cells]
) -> None:
    """Store what these locked documents have, for others to be compared with."""
    unique, claims = _unique_values(schema, cells), _claims(project, schema, documents, cells)

    def wanted() -> list[_Row]:
        judged = _judged(project, claims, documents)
        return [*unique, *(row for own, standing, _ in judged for row in own.rows(standing))]

    stored = _stored(documents)
    if set(wanted()) != stored.keys():
        _lock(project)
        _replace(project, stored, wanted())  # Another writer may have been quicker.


def release(project: Project, document_ids: Collection[int]) -> None:
    if stored := _stored(document_ids):
        _lock(project)
        _replace(project, stored, [])


def _lock(project: Project) -> None:
    query("SELECT pg_advisory_xact_lock(hashtext('unique'), %s::int)", project.id)


def _stored(document_ids: Collection[int]) -> dict[_Row, int]:
    rows = ComparedValue.objects.filter(document__among=document_ids).values_list("id", *_Row._fields)
    return {_Row(*row): id for id, *row in rows}


def _replace(project: Project, stored: Mapping[_Row, int], wanted: Sequence[_Row]) -> None:
    gone, new = stored.keys() - set(wanted), [row for row in dict.fromkeys(wanted) if row not in stored]
    ComparedValue.objects.filter(id__among=[stored[row] for row in gone]).delete()
    ComparedValue.objects.bulk_create(ComparedValue(project=project, **row._asdict()) for row in new)

    rows = ComparedValue.objects.filter(project=project)
    released = rows.filter(digest__in=[row.digest for row in gone if not row.value])
    affected = set(released.values_list("document", flat=True))
    changed = [row for row in (*gone, *new) if row.value]
    own = {row.document_id for row in (*stored, *wanted)}
    affected |= _affected_by(project, changed, own)
    if affected:
        definitions_changed.send(Project, project=project, user=None, documents=sorted(affected))


def _affected_by(project: Project, changed: Sequence[_Row], own: Collection[int]) -> set[int]:
    """The other documents that may fare otherwise, now that these rows of `usual` have come or gone."""
    others = _Precedents(project, {row.digest for row in changed}, without=own)
    digests = {
        row.digest
        for row in changed
        if row.digest in others.first
        and (row.standing == _EXCUSED or not others.has_earlier(row.digest, row.document_id))
    }
    now, affected = _Precedents(project, digests), set[int]()
    for digest in digests:
        has_another_value = Q(standing=_PASSED) & ~Q(value__in=now.usual(digest))
        rows = ComparedValue.objects.filter(
            Q(standing=_HELD) | has_another_value, project=project, digest=digest
        )
        affected.update(rows.values_list("document", flat=True))
    return affected.difference(own)


def _unique_values(schema: Schema, cells: Mapping[int, Cells]) -> dict[_Row, Check]:
    found = {}
    for id in sorted(cells):
        for check in (check for check in schema.checks if check.comparison == UNIQUE):
            if all(values := _values(check, cells[id])):
                found[_Row(id, _digest([_comparable(value) for value in values]))] = check
    return found


def _repeats(project: Project, schema: Schema, cells: Mapping[int, Cells]) -> Iterator[tuple[int, Failure]]:
    if not (wanted := _unique_values(schema, cells)):
        return
    alike = ComparedValue.objects.filter(project=project, digest__in={row.digest for row in wanted})
    oldest = alike.values("digest").annotate(first=Min("id")).values("first")
    holders = dict(ComparedValue.objects.filter(id__in=oldest).values_list("digest", "document"))
    for row, check in wanted.items():
        if (holder := holders.get(row.digest, row.document_id)) != row.document_id:
            message = f"{ANOTHER} has the same {' and '.join(map(in_words, check.names))}."
            yield row.document_id, Failure(check.rule, message, tuple(check.names), holder)


def _claims(
    project: Project, schema: Schema, documents: Mapping[int, Document], cells: Mapping[int, Cells]
) -> list[_Claim]:
    """In the order of their documents. Keys are compared without any marks, so that none hides a supplier."""
    claims, reasons = [], ReasonKeys(project, schema)
    for id, document in sorted(documents.items()):
        for check in (check for check in schema.checks if check.comparison == USUAL):
            (name, value), *given = zip(check.names, _values(check, cells[id]), strict=True)
            keys = {_digest([name, key, plain(own) or own]): key for key, own in given if own}
            if value and keys:
                is_excused = reasons.of(document, _unusual(check), cells[id]) in document.excused
                claims.append(_Claim(document, check, _digest(_comparable(value)), keys, is_excused))
    return claims


def _judged(
    project: Project, claims: Sequence[_Claim], document_ids: Collection[int]
) -> Iterator[tuple[_Claim, str, Failure | None]]:
    """Each claim with its standing, and with its failure, even if that is excused."""
    precedents = _Precedents(project, {digest for own in claims for digest in own.keys}, without=document_ids)
    for row in (row for own in claims if own.is_excused for row in own.rows(_EXCUSED)):
        precedents.add(row)
    for own in claims:
        known = (digest for digest in own.keys if precedents.has_earlier(digest, own.document.id))
        broken = next(
            (key for key in known if own.is_excused or own.value not in precedents.usual(key)), None
        )
        failure = None
        if broken:
            first = precedents.first[broken]
            failure = _unusual(
                own.check, own.keys[broken], None if first.value == own.value else first.document_id
            )
        standing = _EXCUSED if own.is_excused else _HELD if failure else _PASSED
        for row in own.rows(standing):
            precedents.add(row)
        yield own, standing, failure


def _unusual(check: Check, key: str = "", other: int | None = None) -> Failure:
    """It quotes nothing of the other document, whose erasure would miss that."""
    label, *keys = check.fields.values()
    is_account = label.value_type == "iban" or "iban" in label.name.casefold()
    sentences = [f"This {'IBAN' if is_account else in_words(label.name)} is new for this {in_words(key)}."]
    if other:
        sentences.append(f"{ANOTHER} had a different one.")
    if is_account:
        sentences.append(
            "Before you pay, check it with the supplier by a phone number that you already know."
        )
    return Failure(check.rule, " ".join(sentences), (label.name,), other, tuple(key.name for key in keys))


def _values(check: Check, cells: Cells) -> list[str]:
    return [next((one.value for one in cells.get(name, ()) if one.value), "") for name in check.names]


def _comparable(value: str) -> object:
    return comparable(value) or value, marks_of(value)


def _digest(values: object) -> str:
    return hashlib.sha256(orjson.dumps(values)).hexdigest()

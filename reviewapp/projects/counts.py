"""Exact counts that scan no large table.

Triggers add a row to the tally in the transaction that changes what is counted, so a count cannot drift and
writers never wait for each other. The sweeper folds those rows together.
"""

from collections import Counter
from dataclasses import dataclass

import pgtrigger
from django.db import connection

from extraction.records.names import field_of
from extraction.spans import Status

_INSERT = "INSERT INTO projects_tally (project_id, kind, state, label, change)"


def tallied(kind: str, state: str, label: str) -> list[pgtrigger.Trigger]:
    """Triggers that count a table's rows by project and two of its columns.

    `kind` is a word, or SQL that gives one for the row `{row}`.
    """

    def kind_of(row: str) -> str:
        return f"'{kind}'" if kind.isalpha() else kind.format(row=row)

    def many(
        name: str, operation: pgtrigger.Operation, table: pgtrigger.Referencing, sign: str
    ) -> pgtrigger.Trigger:
        columns = f"project_id, {kind_of('changed')}, {state}, {label}, {sign}count(*)"
        groups = "1, 3, 4" if kind.isalpha() else "1, 2, 3, 4"
        return pgtrigger.Trigger(
            name=name,
            level=pgtrigger.Statement,
            when=pgtrigger.After,
            operation=operation,
            referencing=table,
            func=f"{_INSERT} SELECT {columns} FROM changed GROUP BY {groups}; RETURN NULL;",
        )

    differs = f"OLD.{state} <> NEW.{state} OR OLD.{label} <> NEW.{label}"
    if not kind.isalpha():
        differs += f" OR {kind_of('OLD')} <> {kind_of('NEW')}"
    moved = pgtrigger.Trigger(
        name="count_update",
        when=pgtrigger.After,
        operation=pgtrigger.Update,
        condition=pgtrigger.Condition(differs),
        func=f"{_INSERT} VALUES (OLD.project_id, {kind_of('OLD')}, OLD.{state}, OLD.{label}, -1), "
        f"(NEW.project_id, {kind_of('NEW')}, NEW.{state}, NEW.{label}, 1); RETURN NULL;",
    )
    return [
        many("count_insert", pgtrigger.Insert, pgtrigger.Referencing(new="changed"), ""),
        many("count_delete", pgtrigger.Delete, pgtrigger.Referencing(old="changed"), "-"),
        moved,
    ]


@dataclass(frozen=True)
class Counts:
    """By (kind, state, label): an answer's status and label, an item's state and reason, a decision's action
    and source, and a document's state. An answer with a place in the text counts as a span."""

    tally: Counter[tuple[str, str, str]]

    def of(self, kind: str, *states: str) -> int:
        return sum(self.by_label(kind, *states).values())

    def by_label(self, kind: str, *states: str) -> Counter[str]:
        totals: Counter[str] = Counter()
        for (row_kind, state, label), count in self.tally.items():
            if row_kind == kind and (not states or state in states):
                totals[field_of(label)] += count
        return totals

    @property
    def summary(self) -> dict[str, int]:
        statuses = [status.value for status in Status]
        return {
            "documents": self.of("document", "pending", "done", "failed"),
            "pending": self.of("document", "pending"),
            "failed": self.of("document", "failed"),
            "spans": self.of("span", *statuses),
            "open_items": self.of("item", "open"),
            "decisions": self.of("decision") - self.of("decision", "skip", "refer", "comment"),
            **{status: self.of("span", status) for status in statuses},
        }


def counts(project_id: int) -> Counts:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT kind, state, label, sum(change)::bigint FROM projects_tally WHERE project_id = %s "
            "GROUP BY 1, 2, 3 HAVING sum(change) <> 0",
            [project_id],
        )
        return Counts(Counter({(kind, state, label): count for kind, state, label, count in cursor}))


def fold_tallies() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            WITH folded AS (
                DELETE FROM projects_tally WHERE project_id IN (
                    SELECT project_id FROM projects_tally GROUP BY project_id, kind, state, label
                    HAVING count(*) > 1
                ) AND (SELECT pg_try_advisory_xact_lock(hashtext('fold_tallies'))) RETURNING *
            )
            {_INSERT} SELECT project_id, kind, state, label, sum(change) FROM folded
            GROUP BY 1, 2, 3, 4 HAVING sum(change) <> 0
            """
        )

"""From a CANE reply to entities and issues."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from extraction.cane.entities import Entity, ParseOptions, ParseResult, Place
from extraction.cane.grammar import HANDLE, Statement, parse
from extraction.cane.grounding import Grounder
from extraction.spans import Issue


def loads(output: str, *, text: str, options: ParseOptions | None = None, **settings: Any) -> ParseResult:
    """Ground a reply in its text. Whatever is wrong with the reply is an issue, never an exception.

    `settings` are the fields of `ParseOptions`, such as `variant` and `labels`, and override `options`.
    """
    options = replace(options or ParseOptions(), **settings)
    statements, issues = parse(output, options)
    grounder = Grounder(text, options, statements)
    placed: list[tuple[Statement, Place]] = []
    handles: set[str] = set()
    for statement in statements:
        place = grounder.locate(statement)
        if isinstance(place, Issue):
            issues.append(place)
            continue
        grounder.take(statement.label, place)
        if options.labels is not None and statement.label not in options.labels:
            message = f"The label {statement.label} was not asked for."
            issues.append(
                Issue("invalid_label", message, statement.line, statement.raw, place, statement.label)
            )
        if statement.handle in handles:
            message = f"An earlier line has the handle {statement.handle}, so this entity has none."
            issues.append(Issue("malformed_line", message, statement.line, statement.raw))
            statement = statement._replace(handle=None)
        elif statement.handle:
            handles.add(statement.handle)
        placed.append((statement, place))
    if options.handles:
        issues += list(_unknown_handles(issues, handles))
    entities = tuple(_entity(statement, place, text, options, grounder) for statement, place in placed)
    return ParseResult(entities, tuple(sorted(issues, key=lambda issue: issue.line or 0)), options)


def _entity(
    statement: Statement, place: Place, text: str, options: ParseOptions, grounder: Grounder
) -> Entity:
    quotes = grounder.quotes(statement)
    inexact = any(quote.unanchored for quote in quotes) or (
        options.match != "exact" and tuple(" ".join(text[a:b].split()) for a, b in place) != statement.parts
    )
    return Entity(
        statement.label, place, statement.handle, statement.line, inexact, grounder.rivals(quotes, place)
    )


def _unknown_handles(issues: list[Issue], known: set[str]) -> Iterator[Issue]:
    for issue in issues:
        # What follows the first backtick is a quote or a label, and `T4` may well be either.
        for handle in dict.fromkeys(HANDLE.findall(issue.raw.partition("`")[0])):
            if handle not in known:
                yield Issue("unknown_handle", f"No entity was grounded for {handle}.", issue.line, issue.raw)
                break

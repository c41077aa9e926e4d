"""One project of a server."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from tqdm import tqdm

from spanreview_client.connection import Connection
from spanreview_client.errors import GateError, MisfitError, RefusedError, SpanreviewError

Json = dict[str, Any]

_FIRST_POLL, _LONGEST_POLL = 0.05, 2.0  # Seconds.


class Project:
    def __init__(self, connection: Connection, slug: str) -> None:
        self._connection, self._path = connection, f"/projects/{quote(slug, safe='')}"
        self._pushed: dict[int, list[Any]] = {}  # The id on each line, by an import that was not yet awaited.

    def push(
        self,
        documents: Iterable[Mapping[str, Any]],
        *,
        wait: bool = True,
        progress: bool = True,
        **options: Any,
    ) -> Json:
        """Send documents, as in span JSON Lines, and give their import.

        `options` are those of an import, such as `model` or `truth`. See `wait` for what is raised.
        """
        with TemporaryFile() as file:
            ids = []
            for count, document in enumerate(documents, 1):
                if not isinstance(document, Mapping):
                    raise TypeError(f'Document {count} must be a dict, such as {{"text": "..."}}.')
                file.write(json.dumps(dict(document), default=_plain).encode() + b"\n")
                ids.append(document.get("id"))
            file.flush()
            started = self._upload("documents.jsonl", file, {"format": "jsonl"} | options)
        self._pushed[started["id"]] = ids
        return self.wait(started, progress=progress) if wait else started

    def push_files(
        self, *paths: str | PathLike[str], wait: bool = True, progress: bool = True, **options: Any
    ) -> list[Json]:
        """Send files of any kind that the server reads, and give an import for each.

        It waits for all of them before it raises RefusedError, which then names every refusal.
        """
        started = []
        for path in map(Path, paths):
            with path.open("rb") as file:
                started.append(self._upload(path.name, file, options))
        return self._wait_for_all(started, progress=progress) if wait else started

    def wait(self, started: Mapping[str, Any], *, progress: bool = True) -> Json:
        """Give an import once its documents are processed. Raises RefusedError if any did not get in."""
        return self._wait_for_all([started], progress=progress)[0]

    def _wait_for_all(self, started: Sequence[Mapping[str, Any]], *, progress: bool) -> list[Json]:
        """The bar counts the documents of a single import, or else the files."""
        single = len(started) == 1
        files = tqdm(started, desc="Importing", unit=" files", disable=single or not progress)
        ended = [self._ended(one, progress=progress and single) for one in files]
        if errors := [error for one in ended for error in self._errors_of(one)]:
            raise RefusedError(errors)
        return ended

    def _errors_of(self, ended: Json) -> list[Json]:
        """Each with its document's `id`, if that came from `push`."""
        ids = dict(enumerate(self._pushed.pop(ended["id"], ()), 1))
        return [error | {"id": ids.get(error["line"])} for error in ended["errors"]]

    def _ended(self, started: Mapping[str, Any], *, progress: bool) -> Json:
        pause = _FIRST_POLL
        with tqdm(desc="Importing", unit=" documents", disable=not progress) as bar:
            while True:
                now: Json = self._connection.json("GET", f"/imports/{started['id']}")
                bar.total, is_over = now["imported"] + now["duplicates"], now["state"] != "running"
                if progress:
                    pending = 0 if is_over else self._connection.json("GET", self._path)["counts"]["pending"]
                    bar.update(max(bar.total - pending - bar.n, 0))
                if is_over:
                    return now
                time.sleep(pause)
                pause = min(1.5 * pause, _LONGEST_POLL)

    def results(self) -> Iterator[Json]:
        """Each document with nothing left to decide, as in span JSON Lines."""
        return self._connection.lines(f"{self._path}/exports/records", finished=True)

    def documents(self) -> Iterator[Json]:
        """Each document's `id`, `text` and `meta`, as for a model of your own to read."""
        lines = self._connection.lines(f"{self._path}/exports/records")
        return ({key: line[key] for key in ("id", "text", "meta")} for line in lines)

    def records(self, model: Any = None) -> dict[str, Any]:
        """Each finished document's record by its id, as an object of the Pydantic `model` if one is given.

        It is None where a reviewer has vouched for a record that cannot fit the schema. Raises MisfitError
        if the model has validators of its own that refuse some.
        """
        records = {line["id"]: line.get("record") for line in self.results()}
        if model is None:
            return records
        made, errors = {}, {}
        for id, own in records.items():
            try:
                made[id] = None if own is None else model.model_validate_json(json.dumps(own))
            except ValueError as error:
                errors[id] = error
        if errors:
            raise MisfitError(errors, made)
        return made

    def approve(self, id: str, record: Any = None, *, despite: str = "") -> Json:
        """Verify a document's record: this one, or the one that stands. `despite` is why a check may fail."""
        body = json.dumps({"document_id": id, "record": record, "despite": despite}, default=_plain)
        headers = {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
        made: Json = self._connection.json("POST", f"{self._path}/approvals", content=body, headers=headers)
        return made

    def schema(self) -> Json:
        schema: Json = self._connection.json("GET", f"{self._path}/schema")
        return schema

    def set_schema(self, schema: Any) -> None:
        """From a Pydantic model or a JSON Schema. It returns once the documents have followed."""
        started = self._connection.json("PUT", f"{self._path}/schema", json=json_schema(schema))
        address, pause = f"/operations/{started['operation']}", _FIRST_POLL
        while (now := self._connection.json("GET", address))["state"] == "running":
            time.sleep(pause)
            pause = min(1.5 * pause, _LONGEST_POLL)
        if now["state"] != "done":
            raise SpanreviewError(now["error"] or "The change of the schema was cancelled.")

    def changes(self, cursor: str = "", *, follow: bool = False) -> Iterator[Json]:
        """Each change to the records after `cursor`. Keep a change's `["data"]["cursor"]` to go on from it.

        With `follow`, it waits for more and never ends.
        """
        while True:
            asked = {"cursor": cursor, "limit": 1000}
            page = self._connection.json("GET", f"{self._path}/changes", params=asked)
            yield from page["changes"]
            cursor = page["cursor"]
            if not page["more"]:
                if not follow:
                    return
                time.sleep(_LONGEST_POLL)

    def sheet(self, *, waiting: bool = False) -> list[Json]:
        """A row for each document, which `pandas.DataFrame` takes. `waiting` adds values not yet reviewed."""
        rows = self._connection.lines(f"{self._path}/exports/sheet", format="jsonl", waiting=waiting)
        return [{k: v for k, v in row.items() if k not in ("_sources", "_tables")} for row in rows]

    def evaluate(self, *, model: str | None = None, baseline: str | None = None, **scope: Any) -> Json:
        """Score predictions against people's decisions. `model` is the name that they were pushed under.

        `baseline` is the name of earlier ones. Then `fields` has each field's `gain`, and the values that
        got `better` and `worse`, and `comparison` has the same for spans.
        """
        names = {"run": model, "baseline": baseline}
        runs = self._connection.json("GET", f"{self._path}/evaluation/runs") if any(names.values()) else []
        for key, name in ((key, name) for key, name in names.items() if name is not None):
            if (run := next((run for run in runs if run.get("model") == name), None)) is None:
                raise SpanreviewError(f"No predictions were pushed under the name {name!r}.")
            scope[key] = run["id"]
        route = "evaluation" if baseline is None else "evaluation/comparison"
        reply: Json = self._connection.json("GET", f"{self._path}/{route}", params=scope)
        if baseline is None:
            return reply
        report: Json = reply.pop("after") | ({"fields": reply.pop("fields")} if "fields" in reply else {})
        return report | {"comparison": reply}

    def gate(
        self,
        floors: float | Mapping[str, float],
        *,
        min_complete: int = 0,
        shared_only: bool = False,
        **scope: Any,
    ) -> Json:
        """Give the evaluation, or raise GateError if a score is under its floor or cannot be worked out.

        A number is the floor of each field's F1 by value, and of the exact F1 of the other labels together.
        Scores are named as in `{"fields.f1": 0.9, "total:fields.recall": 0.95, "Drug:exact.recall": 0.8}`.
        It also fails if the predictions lack some of the gold documents, unless `shared_only` is given.
        """
        report, failures = self.evaluate(**scope), []
        named = floors if isinstance(floors, Mapping) else dict.fromkeys(_main_scores(report), floors)
        for name, floor in named.items():
            found = _score_in(report, name)
            if not isinstance(found, int | float):
                failures.append(f"The evaluation has no {name}, so that fails the {floor:g} asked for.")
            elif found < floor:
                failures.append(f"{name} is {found:.4f}, under the {floor:g} asked for.")
        if (left_out := report.get("left_out")) and not shared_only:
            failures.append(
                f"{left_out} of the {left_out + report['documents']} gold documents have no predictions, and "
                "were not scored. Push theirs, or pass shared_only=True to go by the others."
            )
        if (complete := report["documents"] - report["partly_read"]) < min_complete:
            failures.append(
                f"{complete} documents were read in full, fewer than the {min_complete} asked for."
            )
        if failures:
            raise GateError(failures, report)
        return report

    def _upload(self, name: str, file: IO[bytes], options: Mapping[str, Any]) -> Json:
        form = {
            k: v if isinstance(v, str) else json.dumps(v, default=_plain)
            for k, v in options.items()
            if v is not None
        }
        started: Json = self._connection.json(
            "POST", f"{self._path}/imports", data=form, files={"file": (name, file)}
        )
        return started


def json_schema(schema: Any) -> Json:
    """The client needs no Pydantic of its own."""
    return dict(schema.model_json_schema() if hasattr(schema, "model_json_schema") else schema)


def _main_scores(report: Json) -> list[str]:
    """Each field by itself, so that many right ones cannot hide one that broke."""
    if "fields" not in report:
        return ["exact.f1"]
    names = [f"{name}:fields.f1" for name, own in report["fields"]["labels"].items() if own["f1"] is not None]
    if report["other_labels"]["f1"] is not None:
        names.append("other_labels.f1")
    return names or ["fields.f1"]


def _score_in(report: Json, name: str) -> Any:
    label, _, score = name.rpartition(":")
    found: Any = report
    if score.startswith("fields."):
        found, score = report.get("fields"), score.removeprefix("fields.")
    for key in (*(("labels", label) if label else ()), *score.split(".")):
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _plain(value: Any) -> Any:
    """Pydantic's objects, NumPy's numbers and arrays, which models and data frames give, and dates."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if getattr(getattr(value, "dtype", None), "kind", "") == "M" and hasattr(value, "astype"):
        value = value.astype(str)  # As a list, a date in nanoseconds would be a bare number.
    return value.tolist() if hasattr(value, "tolist") else str(value)

"""The `llm` engine: any OpenAI-compatible server, marking spans and filling a schema."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain
from threading import Event
from typing import TYPE_CHECKING, Any

from extraction.cane.entities import MATCHES, VARIANTS, ParseOptions
from extraction.engines.base import Call, CallError, Engine, Findings, Option, ReplyStore, Setup
from extraction.engines.llm import linking, prompts, record_prompts
from extraction.engines.llm.completions import Reply
from extraction.engines.llm.consensus import join, vote
from extraction.engines.llm.server import Server, ServerSettings
from extraction.errors import EngineError
from extraction.links import Pairing
from extraction.records.cells import Cells, Stated
from extraction.records.making import Joins
from extraction.replies import ground_quotes, validate_boundaries, validate_record
from extraction.spans import Document, Issue, Span
from extraction.text.chunks import split_chunks
from extraction.text.normalise import for_prompt

if TYPE_CHECKING:
    from extraction.engines.llm.exchange import Asker

_SWITCHES = ("variant", "match", "anchor_fallback", "strip_list_markers", "handles")
_SAMPLING_TEMPERATURE = 0.7
_LONGEST_EXAMPLE = 2_000
# A server that hangs would otherwise hold a worker for a timeout per chunk.
_TIMEOUTS_IN_A_ROW = 4

_Question = tuple[str, int, int]  # A chunk's text, and the numbers of the sample and of the asker.


class LlmEngine(Engine):
    name = "llm"
    summary = "A language model on the server that a site admin has set up. It finds what you describe."
    remote = True
    options = (
        Option("format", "json", "json gives offsets and confidences; cane gives quotes.", ("json", "cane")),
        Option("risk", "medium", "json: higher asks for more doubt and alternatives.", tuple(prompts.RISKS)),
        Option("repair_offsets", True, "json: move a miscounted quote to where it stands in the text."),
        Option("samples", 1, "Replies per chunk. Their agreement is the confidence.", bounds=(1, 10)),
        Option("examples", 3, "How many verified examples the prompt shows.", bounds=(0, 20)),
        Option(
            "variant", "context", "cane: disco and full allow parts; context and full add anchors.", VARIANTS
        ),
        Option("match", "exact", "cane: also match after Unicode normalisation, or ignoring case.", MATCHES),
        Option("anchor_fallback", False, "cane: ground the bare quote when its anchor is not found."),
        Option("strip_list_markers", False, "cane: accept lines that start with - or 1."),
        Option("handles", False, "cane: number the lines T1, T2 and so on."),
        Option("chunk_size", 4_000, "The most characters of text in one request.", bounds=(200, 200_000)),
        Option(
            "max_tokens", 0, "The longest reply in tokens. 0 leaves it to the server.", bounds=(0, 200_000)
        ),
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings = self.settings
        self._schema = schema = setup.schema if record_prompts.is_asked_for(setup.schema) else None
        marked = [label for label in setup.labels or () if not (schema and label.name in schema.labels)]
        self._labels = [label.name for label in marked] or None
        self._cane = (
            ParseOptions(**{s: settings[s] for s in _SWITCHES}) if settings["format"] == "cane" else None
        )
        self._parameters: dict[str, Any] = {
            "temperature": _SAMPLING_TEMPERATURE if settings["samples"] > 1 else 0
        }
        if settings["max_tokens"]:
            self._parameters["max_tokens"] = settings["max_tokens"]
        # One of the likeliest tokens is the least for which llama.cpp gives any logprob.
        self._record_parameters = self._parameters | {"logprobs": True, "top_logprobs": 1}
        if self._cane:
            self._instructions = prompts.cane_instructions(marked, self._cane)
        else:
            self._instructions = prompts.boundary_instructions(marked, settings["risk"])
            self._parameters["response_format"] = prompts.response_format(self._labels)
        described = [self._instructions, prompts.correction(()), self._parameters, settings]
        if schema:
            self._record_instructions = record_prompts.instructions(schema, setup.conventions)
            self._record_parameters["response_format"] = record_prompts.response_format(schema)
            described += [self._record_instructions, self._record_parameters]
        self._prompt_version = hashlib.sha256(json.dumps(described).encode()).hexdigest()[:12]

    @property
    def _server_settings(self) -> ServerSettings:
        return self.setup.server or ServerSettings.from_environment()

    @property
    def version(self) -> str:
        return f"{self._server_settings.model or 'no-model'}@{self._prompt_version}"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        copy, size, count = for_prompt(text), self.settings["chunk_size"], self.settings["samples"]
        chunks = split_chunks(copy.text, size, overlap=size // 10)
        askers = list(enumerate(self._askers))
        logs: dict[_Question, list[Call]] = {
            (chunk.text, sample, n): [] for chunk in chunks for sample in range(count) for n, _ in askers
        }
        try:
            answers = dict(zip(logs, self._ask_all(logs, replies), strict=True))
        except EngineError as error:
            raise CallError(str(error), tuple(chain(*logs.values()))) from error
        found = []
        for n, asker in askers:
            samples = ([answers[chunk.text, sample, n] for sample in range(count)] for chunk in chunks)
            voted = [vote(own, asker.schema) for own in samples]
            found.append(join(chunks, voted, copy.original, asker.schema))
        return Findings(
            tuple(candidate for own in found for candidate in own.candidates),
            tuple(issue for own in found for issue in own.issues),
            tuple(chain(*logs.values())),
            any(own.escalated for own in found),
            next((_quoting(text, own.cells) for own in found if own.cells), None),
        )

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins:
        """One more request for each chunk whose spans could have a link or an attribute."""
        if not linking.worth_asking(self.setup, spans):
            return Joins(spans)
        from extraction.engines.llm.exchange import Exchange

        size, said = self.settings["chunk_size"], linking.instructions(self.setup)
        version = f"links-{hashlib.sha256(said.encode()).hexdigest()[:8]}"
        parameters = {name: value for name, value in self._parameters.items() if name == "max_tokens"}
        asker = replace(
            self._span_asker,
            instructions=said,
            examples=[],
            parameters=parameters | {"temperature": 0},
            prompt_version=version,
        )
        described, pairings = list(spans), set[Pairing]()
        issues, calls = list[Issue](), list[Call]()
        for chunk in split_chunks(text, size, overlap=size // 10):
            within = {n: s for n, s in enumerate(spans, 1) if chunk.start <= s.start and s.end <= chunk.end}
            if not linking.worth_asking(self.setup, list(within.values())):
                continue
            reader, question = (
                linking.Reader(self.setup, within),
                linking.question(chunk.text, chunk.start, within),
            )
            try:
                reading = replace(asker, ground=_of_content(reader))
                issues += Exchange(reading, question, 0, replies, calls).run().issues
            except EngineError as error:
                raise CallError(str(error), tuple(calls)) from error
            pairings.update(reader.pairings)
            for index, name, value in reader.attributes:
                described[index] = replace(
                    described[index], attributes={name: value, **described[index].attributes}
                )
        # After a bad reply its silence means nothing, so the nearest partners are proposed instead.
        kinds = [
            x.name for x in self.setup.link_types if not issues or any(p.label == x.name for p in pairings)
        ]
        ordered = sorted(pairings, key=lambda pairing: (pairing.source, pairing.target))
        return Joins(
            described, {name: [x for x in ordered if x.label == name] for name in kinds}, issues, calls
        )

    def _ask_all(self, questions: dict[_Question, list[Call]], replies: ReplyStore | None) -> list[Findings]:
        """The answer to each question. Its calls are added to its list."""
        from extraction.engines.llm.exchange import Exchange

        askers, stopped = self._askers, Event()
        timeouts = 0

        def ask(question: _Question) -> Findings:
            nonlocal timeouts
            if stopped.is_set():
                skipped = Issue("timeout", "The model was not asked, since it had stopped answering.")
                return Findings(issues=(skipped,), escalated=True)
            text, sample, asker = question
            try:
                answer = Exchange(askers[asker], text, sample, replies, questions[question]).run()
            except Exception:
                stopped.set()
                raise
            timeouts = timeouts + 1 if questions[question][-1].validation == "timeout" else 0
            if timeouts >= _TIMEOUTS_IN_A_ROW:
                stopped.set()
            return answer

        if len(questions) < 2:
            return [ask(question) for question in questions]
        with ThreadPoolExecutor(askers[0].client.server.concurrency, "llm") as pool:
            return list(pool.map(ask, questions))

    @cached_property
    def _askers(self) -> list["Asker"]:
        """Each chunk is sent once for the schema, and once for the labels that are not its fields."""
        if (schema := self._schema) is None:
            return [self._span_asker]

        def ground(reply: Reply, text: str) -> Findings:
            return validate_record(reply.content, text, schema, self.setup.conventions, reply.logprobs)

        def example(document: Document) -> str | None:
            if document.record is None:
                return None
            return record_prompts.example(schema, document.record, document.evidence or {})

        for_record = replace(
            self._span_asker,
            instructions=self._record_instructions,
            examples=self._examples(example),
            parameters=self._record_parameters,
            ground=ground,
            schema=schema,
        )
        return [for_record, self._span_asker] if self._labels else [for_record]

    @cached_property
    def _span_asker(self) -> "Asker":
        from extraction.engines.llm.client import Client
        from extraction.engines.llm.exchange import Asker

        return Asker(
            client=Client(Server.of(self._server_settings)),
            instructions=self._instructions,
            examples=self._examples(self._span_example),
            parameters=self._parameters,
            ground=_of_content(self._ground),
            prompt_version=self._prompt_version,
            threshold=self.setup.threshold,
        )

    def _ground(self, reply: str, text: str) -> Findings:
        if self._cane:
            return ground_quotes(reply, text, self._labels, self._cane)
        return validate_boundaries(reply, text, self._labels, repair_offsets=self.settings["repair_offsets"])

    def _examples(self, reply_to: Callable[[Document], str | None]) -> list[dict[str, str]]:
        """Each example as a question and its answer, unless it is too long or cannot be written."""
        turns: list[dict[str, str]] = []
        for example in self.setup.examples:
            if len(turns) == 2 * self.settings["examples"]:
                break
            if len(example.text) <= _LONGEST_EXAMPLE and (reply := reply_to(example)):
                turns += [{"role": "user", "content": example.text}, {"role": "assistant", "content": reply}]
        return turns

    def _span_example(self, example: Document) -> str | None:
        if example.spans is None:
            return None
        spans = [span for span in example.spans if not self._labels or span.label in self._labels]
        if self._cane:
            return prompts.cane_example(example.text, spans, self._cane)
        return prompts.boundary_example(example.text, spans)


def _of_content(ground: Callable[[str, str], Findings]) -> Callable[[Reply, str], Findings]:
    return lambda reply, text: ground(reply.content, text)


def _quoting(text: str, cells: Cells) -> Cells:
    """With the document's own words as each quote, where the model saw a tidied copy."""

    def quoted(stated: Stated) -> Stated:
        return stated if stated.start is None else replace(stated, quote=text[stated.start : stated.end])

    return {name: list(map(quoted, own)) for name, own in cells.items()}

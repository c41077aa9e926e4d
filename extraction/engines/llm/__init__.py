"""The `llm` engine: any OpenAI-compatible server, replying in boundary JSON or CANE."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain
from threading import Event
from typing import TYPE_CHECKING, Any

from extraction.cane.entities import MATCHES, VARIANTS, ParseOptions
from extraction.engines.base import Call, CallError, Engine, Findings, Option, ReplyStore, Setup
from extraction.engines.llm import linking, prompts
from extraction.engines.llm.consensus import join, vote
from extraction.engines.llm.server import Server, ServerSettings
from extraction.errors import EngineError
from extraction.links import Pairing
from extraction.records.making import Joins
from extraction.replies import ground_quotes, validate_boundaries
from extraction.spans import Issue, Span
from extraction.text.chunks import split_chunks
from extraction.text.normalise import for_prompt

if TYPE_CHECKING:
    from extraction.engines.llm.exchange import Asker

_SWITCHES = ("variant", "match", "anchor_fallback", "strip_list_markers", "handles")
_SAMPLING_TEMPERATURE = 0.7
_LONGEST_EXAMPLE = 2_000
# A server that hangs would otherwise hold a worker for a timeout per chunk.
_TIMEOUTS_IN_A_ROW = 4

_Question = tuple[str, int]  # A chunk's text, and the number of the sample.


class LlmEngine(Engine):
    name = "llm"
    summary = "A language model on the server that a site admin has set up. It finds any label you describe."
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
        self._labels = [label.name for label in setup.labels] if setup.labels else None
        self._cane = (
            ParseOptions(**{s: settings[s] for s in _SWITCHES}) if settings["format"] == "cane" else None
        )
        self._parameters: dict[str, Any] = {
            "temperature": _SAMPLING_TEMPERATURE if settings["samples"] > 1 else 0
        }
        if settings["max_tokens"]:
            self._parameters["max_tokens"] = settings["max_tokens"]
        if self._cane:
            self._instructions = prompts.cane_instructions(setup.labels, self._cane)
        else:
            self._instructions = prompts.boundary_instructions(setup.labels, settings["risk"])
            self._parameters["response_format"] = prompts.response_format(self._labels)
        described = json.dumps([self._instructions, prompts.correction(()), self._parameters, settings])
        self._prompt_version = hashlib.sha256(described.encode()).hexdigest()[:12]

    @property
    def _server_settings(self) -> ServerSettings:
        return self.setup.server or ServerSettings.from_environment()

    @property
    def version(self) -> str:
        return f"{self._server_settings.model or 'no-model'}@{self._prompt_version}"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        copy, size, count = for_prompt(text), self.settings["chunk_size"], self.settings["samples"]
        chunks = split_chunks(copy.text, size, overlap=size // 10)
        questions = list(dict.fromkeys((chunk.text, sample) for chunk in chunks for sample in range(count)))
        logs: dict[_Question, list[Call]] = {question: [] for question in questions}
        try:
            answers = dict(zip(questions, self._ask_all(logs, replies), strict=True))
        except EngineError as error:
            raise CallError(str(error), tuple(chain(*logs.values()))) from error
        voted = [vote([answers[chunk.text, sample] for sample in range(count)]) for chunk in chunks]
        return replace(join(chunks, voted, copy.original), calls=tuple(chain(*logs.values())))

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins:
        """One more request for each chunk whose spans could have a link or an attribute."""
        if not linking.worth_asking(self.setup, spans):
            return Joins(spans)
        from extraction.engines.llm.exchange import Exchange

        size, said = self.settings["chunk_size"], linking.instructions(self.setup)
        version = f"links-{hashlib.sha256(said.encode()).hexdigest()[:8]}"
        parameters = {name: value for name, value in self._parameters.items() if name == "max_tokens"}
        asker = replace(
            self._asker,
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
                issues += Exchange(replace(asker, ground=reader), question, 0, replies, calls).run().issues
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

        asker, stopped = self._asker, Event()
        timeouts = 0

        def ask(question: _Question) -> Findings:
            nonlocal timeouts
            if stopped.is_set():
                skipped = Issue("timeout", "The model was not asked, since it had stopped answering.")
                return Findings(issues=(skipped,), escalated=True)
            try:
                answer = Exchange(asker, *question, replies, questions[question]).run()
            except Exception:
                stopped.set()
                raise
            timeouts = timeouts + 1 if questions[question][-1].validation == "timeout" else 0
            if timeouts >= _TIMEOUTS_IN_A_ROW:
                stopped.set()
            return answer

        if len(questions) < 2:
            return [ask(question) for question in questions]
        with ThreadPoolExecutor(asker.client.server.concurrency, "llm") as pool:
            return list(pool.map(ask, questions))

    @cached_property
    def _asker(self) -> "Asker":
        from extraction.engines.llm.client import Client
        from extraction.engines.llm.exchange import Asker

        return Asker(
            client=Client(Server.of(self._server_settings)),
            instructions=self._instructions,
            examples=self._examples(),
            parameters=self._parameters,
            ground=self._ground,
            prompt_version=self._prompt_version,
            threshold=self.setup.threshold,
        )

    def _ground(self, reply: str, text: str) -> Findings:
        if self._cane:
            return ground_quotes(reply, text, self._labels, self._cane)
        return validate_boundaries(reply, text, self._labels, repair_offsets=self.settings["repair_offsets"])

    def _examples(self) -> list[dict[str, str]]:
        """Each example as a question and its answer, unless it is too long or cannot be written."""
        turns: list[dict[str, str]] = []
        for example in self.setup.examples:
            if len(turns) == 2 * self.settings["examples"]:
                break
            text = example.text
            if example.spans is None or len(text) > _LONGEST_EXAMPLE:
                continue
            spans = [span for span in example.spans if not self._labels or span.label in self._labels]
            if self._cane:
                reply = prompts.cane_example(text, spans, self._cane)
            else:
                reply = prompts.boundary_example(text, spans)
            if reply:
                turns += [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
        return turns

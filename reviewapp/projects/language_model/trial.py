"""Asking a server about one short text, to see whether it works. Nothing is stored."""

from dataclasses import dataclass, replace

from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.engines.llm.server import Server, ServerSettings
from extraction.errors import EngineError
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.spans import Document, Span

SAMPLE = "Acme Ltd will pay $1,200 by 3 May 2027."
LABELS = (
    Label("ORG", "The name of a company."),
    Label("MONEY", "An amount of money, with its currency.", "money"),
    Label("DATE", "A calendar date.", "date"),
)
LONGEST_WAIT = 45  # Seconds for one request. A person is waiting, and an invalid reply is asked for again.


@dataclass(frozen=True)
class Trial:
    problems: list[str]
    spans: tuple[Span, ...] = ()
    seconds: float = 0

    @property
    def works(self) -> bool:
        return bool(self.spans)


def try_server(settings: ServerSettings) -> Trial:
    try:
        settings = replace(settings, timeout=str(min(Server.of(settings).timeout, LONGEST_WAIT)))
        result = Pipeline.of(["llm"], LABELS, threshold=DEFAULT_THRESHOLD, server=settings).run(
            Document(SAMPLE)
        )
    except EngineError as error:
        return Trial([str(error)])
    problems = list(dict.fromkeys(issue.message for issue in result.issues))
    if not result.spans and not problems:
        problems = ["The server answered, but the model found nothing in the sample. Try a larger model."]
    return Trial(problems, result.spans, sum(call.latency_ms for call in result.calls) / 1000)

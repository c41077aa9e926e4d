"""The `layouts` engine: a record, read as people read earlier documents of the same layout."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from extraction.engines.base import Engine, Findings, ReplyStore, Setup
from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.layouts.examples import Example
from extraction.layouts.precedence import among_spans, with_recalled
from extraction.layouts.reading import recall
from extraction.page.grid import Grid
from extraction.records.cells import Cells
from extraction.spans import Candidate

LONGEST = 200_000  # Characters. A longer document is no form.


class LayoutEngine(Engine):
    """Nobody chooses it: it joins a project's engines once people have settled a document with a layout.

    Its version does not change with its examples. What earns trust is the way of reading, and each document
    is read before its own answers are known.
    """

    name = "layouts"
    summary = "Each field at the place where people found it in an earlier document of the same layout."

    def __init__(self, setup: Setup, examples_for: Callable[[Grid], Sequence[Example]]) -> None:
        """`examples_for` gives those that may have a document's layout, the latest first."""
        super().__init__(setup)
        self.examples_for = examples_for

    @property
    def version(self) -> str:
        return "layouts-1"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        return Findings()

    def revise(
        self,
        said: Mapping[str, Cells],
        mentions: Mentions,
        rankings: Mapping[str, Ranking],
        proposed: Iterable[Candidate],
    ) -> dict[str, Cells]:
        schema = self.setup.schema
        # An e-invoice states its own values, wherever its page prints them.
        if schema is None or len(mentions.text) > LONGEST or mentions.grid.document.e_invoice:
            return dict(said)
        recalled = recall(schema, mentions, self.examples_for(mentions.grid))
        if not recalled.cells:
            return dict(said)
        of_spans = among_spans(schema, mentions, rankings, proposed)
        return with_recalled(said, self.name, recalled, of_spans, self.setup.threshold)

"""The `rules` engine: a grammar for each type of value, with nothing to download.

One pass reads the words of a text. A grammar is tried only at a word that can begin one of its spans, and
looks a bounded way from there, so the time is linear whatever the text holds.
"""

from collections.abc import Callable, Collection
from functools import cache

from extraction.engines.base import Engine, Findings, ReplyStore, Setup
from extraction.engines.rules.proposal import Proposal
from extraction.labels import NAMED_TYPES, VALUE_TYPES, Label
from extraction.values.meaning import UNREAD
from extraction.values.reader import ValueReader


class RulesEngine(Engine):
    name = "rules"
    summary = "Dates, durations, money, percentages, dosages, clauses, cards, IBANs, IP addresses and emails."
    default_labels = tuple(value_type.upper() for value_type in NAMED_TYPES)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._labels: dict[str, list[str]] = {}
        for label in map(Label.named, self.default_labels) if setup.labels is None else setup.labels:
            if label.value_type in VALUE_TYPES and not label.field:  # A type alone never fills a field.
                self._labels.setdefault(label.value_type, []).append(label.name)

    @property
    def version(self) -> str:
        return "rules-7"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        from extraction.engines.rules.captions import Captions

        candidates, captions = [], None
        reader = ValueReader(text, self.setup.conventions)
        for value_type, proposal in _search()(text, self._labels) if self._labels else ():
            value = proposal.value
            if value is None:
                reading = reader.read(value_type, proposal.start, proposal.end)
                value = reading.value
                if reading is UNREAD and value_type != "date":  # Only a date can be sound with no value.
                    proposal.sure = min(proposal.sure, 0.8)
                    proposal.note = proposal.note or "Its value could not be read."
            if value_type == "money" and value:
                captions = captions or Captions(text)
                captions.weigh(proposal)
            labels = self._labels[value_type]
            if len(labels) > 1:
                proposal.sure /= len(labels)
                proposal.note = f"The rules cannot tell {' from '.join(labels)}. {proposal.note}".rstrip()
            candidates += [proposal.candidate(label, value) for label in labels]
        return Findings(tuple(sorted(candidates, key=lambda c: (c.start, c.end, c.label))))


@cache
def _search() -> Callable[[str, Collection[str]], list[tuple[str, Proposal]]]:
    # Compiling the grammars takes a moment, which a process that never extracts should not spend.
    from extraction.engines.rules.search import search

    return search

"""The `ner` engine: a pretrained token classifier on ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.engines.base import Engine, Findings, Option, ReplyStore, Setup
from extraction.engines.ner.folders import DEFAULT_MODEL, identify
from extraction.errors import InputError
from extraction.scoring.confidence.sketches import mark_for
from extraction.spans import Flag, Issue

# Raise them whenever the same model could give a text other spans. It then has to earn trust anew.
_DEFAULT_MODELS_DECODER = 1
_OTHER_MODELS_DECODER = 2
_IOB1_HINT = "The model opens spans with an I tag. If it was trained that way, set the option scheme to iob1."
_SYNONYMS = (
    ("per", "person"),
    ("org", "organization", "organisation"),
    ("loc", "location", "place"),
    ("misc", "miscellaneous"),
)


class NerEngine(Engine):
    name = "ner"
    summary = "Finds people, organisations and places. Its model is downloaded on first use."
    default_labels = ("PER", "ORG", "LOC", "MISC")
    options = (
        Option(
            "model",
            DEFAULT_MODEL,
            "A name on the model hub, optionally with @revision, or a folder.",
            names_files=True,
        ),
        Option("rename", "", "The model's labels under your names, such as PER=PATIENT, ORG=CLINIC."),
        Option("near_miss", 0.1, "Review unmarked spans that are at least this probable.", bounds=(0.01, 1)),
        Option("precision", "int8", "For converted weights. int8 is faster.", choices=("int8", "fp32")),
        Option(
            "scheme", "bio", "iob1 is for a model that opens spans with an I tag.", choices=("bio", "iob1")
        ),
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._model = self.settings["model"].strip() or DEFAULT_MODEL
        self._identity = identify(self._model)
        self._renamed = _parse_renames(self.settings["rename"])

    @property
    def version(self) -> str:
        decoder = _DEFAULT_MODELS_DECODER if self._model == DEFAULT_MODEL else _OTHER_MODELS_DECODER
        return f"{decoder}:{self._identity}:{self.settings['precision']}"

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        from extraction.engines.ner import sketcher
        from extraction.engines.ner.candidates import decode
        from extraction.engines.ner.lattice import labels_of
        from extraction.engines.ner.schemes import opens_with_inside
        from extraction.engines.ner.tagger import load_tagger

        tagger = load_tagger(self._model, self._identity, self.settings["precision"])
        known = labels_of(tagger.tags)
        names = self._names(known)
        if not names:
            message = (
                f"The tagger finds {', '.join(known)}, and none of those was asked for. "
                "Add one of these labels, or use the option `rename`."
            )
            return Findings(issues=(Issue("no_labels", message),))
        tagging, iob1 = tagger.tag(text), self.settings["scheme"] == "iob1"
        may_be_iob1 = (
            not iob1
            and self._model != DEFAULT_MODEL
            and opens_with_inside(tagging.probabilities, tagger.tags)
        )
        mark = mark_for(f"{sketcher.VERSION}:{self._identity}")
        found = decode(
            text, tagging, tagger.tags, names, self.settings["near_miss"], iob1 or may_be_iob1, mark
        )
        if may_be_iob1:
            flagged = (replace(c, flags=(*c.flags, Flag.CHECK_FAILED), notes=_IOB1_HINT) for c in found)
            return Findings(tuple(flagged), (Issue("tag_scheme", _IOB1_HINT),))
        return Findings(tuple(found))

    def _names(self, known: Sequence[str]) -> dict[str, str]:
        """The user's label for each of the model's labels that was asked for."""
        names = {label: self._renamed.get(label.lower(), label) for label in known}
        if self.setup.labels is None:
            return names
        asked = [label.name for label in self.setup.labels]
        return {label: match for label, name in names.items() if (match := _match(name, asked))}


def _match(name: str, asked: Sequence[str]) -> str | None:
    if name in asked:
        return name
    spellings = next((group for group in _SYNONYMS if name.lower() in group), (name.lower(),))
    return next((label for label in asked if label.lower() in spellings), None)


def _parse_renames(setting: str) -> dict[str, str]:
    renames = {}
    for pair in filter(str.strip, setting.split(",")):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            raise InputError(f"The option rename takes pairs such as PER=PATIENT, not {pair.strip()!r}.")
        renames[old.lower()] = new
    return renames

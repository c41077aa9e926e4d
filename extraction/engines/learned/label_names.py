"""The present names of a model's labels and fields, where they differ from those it was trained with.

The weights depend on the trained names: links and attributes hash them, and a field's name decides which
words count as its cues. So the other parts keep those names, and the model translates at its edges.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from extraction.engines.learned.bundle import ModelPart


@dataclass(frozen=True, slots=True)
class LabelNames:
    changed: Mapping[str, str] = field(default_factory=dict)  # From a trained name to the present one.

    def present(self, trained: str) -> str:
        """Return a label's present name, which is empty if it was dropped."""
        return self.changed.get(trained, trained)

    def distinct(self, trained: Iterable[str]) -> tuple[str, ...]:
        """Return these labels' present names in order, each once, without those that were dropped."""
        return tuple(name for name in dict.fromkeys(map(self.present, trained)) if name)

    def after(self, renaming: Mapping[str, str], trained: Iterable[str]) -> "LabelNames":
        """Return the names of the `trained` labels after a renaming of their present names."""
        changed = {}
        for label in trained:
            name = self.present(label)
            if name:  # A dropped label stays dropped.
                name = renaming.get(name, name)
            if name != label:
                changed[label] = name
        return LabelNames(changed)

    def to_part(self) -> ModelPart:
        return ModelPart({"present_names": dict(self.changed)}, {})

    @classmethod
    def from_part(cls, part: ModelPart) -> "LabelNames":
        """Read the names. Raises KeyError or TypeError for a part that does not hold them."""
        changed = part.settings["present_names"]
        if not isinstance(changed, dict) or not all(isinstance(name, str) for name in changed.values()):
            raise TypeError("a label's new name must be a string")
        return cls(changed)

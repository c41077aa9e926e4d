"""What a policy holds about one source of answers: an engine in one version and setting, or an imported
model."""

from dataclasses import dataclass, field
from typing import Any

IMPORT = "import"  # In the place of an engine, with the name of the model that made the predictions, or none.


@dataclass(frozen=True)
class Trust:
    """It was earned and, if there is no threshold any more, lost."""

    name: str  # As people know the source.
    engines: dict[str, str]  # Its engine, with the version or the imported model's name.
    threshold: float | None = None
    max_error: float | None = None
    confidence: float | None = None
    asked: bool = False  # An admin certified it, rather than letting it come by itself.
    labels: dict[str, list[str]] = field(default_factory=dict)  # Those that it covers, each with its meaning.
    settings: dict[str, str] = field(default_factory=dict)  # A digest of each that it rests on.
    coverage: float = 0
    decisions: int = 0
    documents: int = 0
    evidence: list[int] = field(default_factory=list)  # Some of the answers that people found right.
    last_check: int = 0  # Those that come after it watch over the trust.
    why: str = ""  # It was lost.
    turned: bool = False  # The evidence is against the source, so not even a default accepts its answers.
    errors: int = 0  # Those that turned it. If they are undone, `former_threshold` comes back.
    former_threshold: float | None = None
    # Nothing earlier than these speaks for the source again.
    since: str | None = None
    first_series: int = 1

    @property
    def certificate(self) -> dict[str, Any]:
        """As the API gives it."""
        facts = {name: getattr(self, name) for name in ("threshold", "coverage", "decisions", "documents")}
        return facts | {"release": self.threshold, "labels": sorted(self.labels), "engines": self.engines}

"""What a model's config.json says of its architecture, and which architectures can be converted."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

INNER_STATE = "spanreview.state"  # The second output of a converted graph. An export has none.
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
CONVERTIBLE = ("bert", "distilbert", "electra", *_ROBERTAS)


class UnusableModel(ValueError):
    """Its message is ours and quotes no file, so it may be shown to whoever named the model."""


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    return dict(json.loads((folder / name).read_bytes()))


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa counts positions from just after its padding token."""
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in _ROBERTAS else 0


def layer_count(config: Mapping[str, Any]) -> int:
    return int(config.get("num_hidden_layers") or config["n_layers"])

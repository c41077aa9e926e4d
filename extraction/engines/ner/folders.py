"""Find a model's files, on disk or on the model hub, and convert its weights once."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from extraction.engines.ner.architectures import CONVERTIBLE, UnusableModel, read_config
from extraction.errors import EngineError, InputError

DEFAULT_MODEL = "dslim/bert-base-NER"
_DEFAULT_REVISION = "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc"
_CONVERTER = 4  # Raise it whenever the same weights would give another graph.

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@\w[\w.-]*)?")
_SMALL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
_EXPORTS = ["model.onnx", "onnx/model.onnx"]
WEIGHTS = "model.safetensors"


def identify(model: str) -> str:
    """A name that changes with the model's files. It downloads nothing."""
    if folder := _local(model):
        if not os.path.isfile(folder / "config.json"):
            raise InputError(
                f"The folder {model} has no config.json. Name the folder that a model was saved to."
            )
        return f"{folder.name}@{_fingerprint(folder)}"
    if not _HUB_NAME.fullmatch(model):
        raise InputError(f"The model {model!r} is neither a folder nor a hub name such as {DEFAULT_MODEL}.")
    return "@".join(_hub_address(model))


def locate(model: str) -> Path:
    """The folder with the model's files. The hub is asked only if they are not in its cache."""
    if folder := _local(model):
        return folder
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    name, revision = _hub_address(model)
    try:
        cached = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Path(cached).parent
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_SMALL_FILES))
        choices = [[export, f"{export}_data", f"{export}.data"] for export in _EXPORTS]
        if read_config(folder).get("model_type") in CONVERTIBLE:
            choices.insert(0, [WEIGHTS])
        for files in choices:
            if not _is_whole(folder):
                snapshot_download(name, revision=folder.name, allow_patterns=files)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EngineError(
            f"The model {name} could not be downloaded ({cause}). Check its name and the network, "
            "or name a folder that holds it."
        ) from error
    return folder


def graph_file(folder: Path, precision: str) -> Path:
    """The folder's own ONNX export, or else the conversion of its weights. Raises UnusableModel."""
    if export := _export(folder):
        return export
    if not (folder / WEIGHTS).is_file():
        raise UnusableModel(f"it has neither an ONNX file nor {WEIGHTS}")
    return converted_graph(folder, precision)


def converted_graph(folder: Path, precision: str, layers: Sequence[int] = ()) -> Path:
    """The folder's weights as a tagger or, with `layers`, as an encoder. Raises UnusableModel."""
    config = read_config(folder)
    if config.get("model_type") not in CONVERTIBLE:
        raise UnusableModel(f"only {', '.join(CONVERTIBLE)} weights can be converted; export it to ONNX")
    from filelock import FileLock
    from platformdirs import user_cache_path

    chosen = os.environ.get("SPANREVIEW_CACHE")
    cache = (
        Path(chosen).expanduser() if chosen else user_cache_path("spanreview", appauthor=False)
    ) / "models"
    target = cache / ("-".join(map(str, [_fingerprint(folder), precision, *layers, _CONVERTER])) + ".onnx")
    if not target.exists():
        from extraction.engines.ner.graphs import convert

        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):  # Workers that start together convert once.
            if not target.exists():
                partial = target.with_suffix(".partial")
                convert(folder / WEIGHTS, config, partial, int8=precision == "int8", layers=layers)
                partial.replace(target)
    return target


def _local(model: str) -> Path | None:
    path = "" if "\0" in model else os.path.expanduser(model)
    return Path(path).resolve() if os.path.isdir(path) else None


def _hub_address(model: str) -> tuple[str, str]:
    name, _, revision = model.partition("@")
    return name, revision or (_DEFAULT_REVISION if name == DEFAULT_MODEL else "main")


def _export(folder: Path) -> Path | None:
    named = [folder / name for name in _EXPORTS]
    others = sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    return next((path for path in named + others if path.is_file()), None)


def _is_whole(folder: Path) -> bool:
    has_tokenizer = (folder / "tokenizer.json").is_file() or (folder / "vocab.txt").is_file()
    return has_tokenizer and ((folder / WEIGHTS).is_file() or _export(folder) is not None)


def _fingerprint(folder: Path) -> str:
    """Sizes and times stand in for the weights, which take seconds to hash."""
    files = [folder / "config.json", _export(folder) or folder / WEIGHTS]
    stats = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
    return hashlib.sha256(ascii(stats).encode()).hexdigest()[:16]

"""A model's files: `model.json`, and a safetensors file for each part. Reading them runs no code."""

import hashlib
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from safetensors import numpy as safetensors

from extraction.errors import InputError

FORMAT = "spanreview-model"
VERSION = 3  # The latest. A model has the earliest that can hold its parts.
MANIFEST = "model.json"
_PART_NAME = re.compile(r"[a-z][a-z_]{0,30}")
_LARGEST_MANIFEST = 4_000_000  # Bytes.
_LARGEST_ARRAYS = 256_000_000  # Bytes, for all parts together.

Opener = Callable[[str], IO[bytes]]


@dataclass(frozen=True, slots=True)
class ModelPart:
    """One thing that was learned. `settings` must be JSON, and neither may hold a document's words."""

    settings: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]
    version: int = 1  # Of the format, so that a release which would skip or misread the part refuses it.

    def floats(self, name: str, *shape: int) -> np.ndarray:
        """Return an array as float32. Raises ValueError unless it has this shape and numbers in range."""
        array = self.arrays[name].astype(np.float32)
        if array.shape != shape or not (np.abs(array) < 1e7).all():
            raise ValueError(f"{name} has the wrong shape, or a number that is out of range")
        return array


def files_of(parts: Mapping[str, ModelPart]) -> dict[str, bytes]:
    """Return each file by name. The manifest has the others' SHA-256, so its own names the whole model."""
    files = {}
    listed = {}
    for name, part in sorted(parts.items()):
        if not _PART_NAME.fullmatch(name):
            raise ValueError(f"a part's name is lower-case letters and underscores, not {name!r}")
        data = safetensors.save({key: np.ascontiguousarray(array) for key, array in part.arrays.items()})
        files[f"{name}.safetensors"] = data
        listed[name] = {"settings": part.settings, "sha256": hashlib.sha256(data).hexdigest()}
    version = max((part.version for part in parts.values()), default=1)
    manifest = {"format": FORMAT, "version": version, "parts": listed}
    return files | {MANIFEST: json.dumps(manifest, indent=1, sort_keys=True).encode() + b"\n"}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip. The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def check_target(path: Path) -> None:
    """Refuse to write over anything but a model or an empty folder."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    try:
        with _opened(path) as opener:
            _manifest(opener)
    except _Unreadable:
        raise InputError(
            f"{path} exists and is not a model, so it is not replaced. Choose a new name."
        ) from None


def write_files(files: Mapping[str, bytes], path: Path) -> None:
    """Write a zip if the name ends in `.zip`, and else a folder."""
    check_target(path)
    as_zip = not path.is_dir() and (path.suffix.lower() == ".zip" or path.is_file())
    targets = {path: zipped(files)} if as_zip else {path / name: data for name, data in files.items()}
    for target, data in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{target}.partial").write_bytes(data)
    for target in targets:
        os.replace(f"{target}.partial", target)


def read_parts(source: Path | bytes, name: str) -> dict[str, ModelPart]:
    """Read a folder, a zip, or a zip's bytes. Raises InputError, which calls the source `name`."""
    try:
        with _opened(source) as opener:
            return _parts(opener, _manifest(opener))
    except _Unreadable as error:
        raise InputError(f"{name} {error}") from None


def damaged(cause: str) -> str:
    return f"is damaged: {cause}. Download or train it again."


class _Unreadable(Exception):
    """Its message continues a sentence that starts with the model's name, and quotes no file."""


def _foreign(cause: str) -> _Unreadable:
    return _Unreadable(
        f"is not a Spanreview model: {cause}. Name a folder or zip that `spanreview train` wrote, "
        "or one that was downloaded from a project."
    )


@contextmanager
def _opened(source: Path | bytes) -> Iterator[Opener]:
    if isinstance(source, Path) and os.path.isdir(source):
        yield lambda name: _open_regular(source / name)
        return
    if isinstance(source, Path) and not os.path.isfile(source):
        raise _Unreadable("does not exist. Name a folder or zip that `spanreview train` wrote.")
    try:
        archive = zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source))
    except OSError as error:
        raise _Unreadable(f"cannot be opened: {error.strerror or 'it is not a whole zip'}.") from None
    except Exception:  # A damaged directory raises errors of several kinds.
        raise _foreign("it is neither a folder nor a whole zip") from None
    with archive:
        # People zip the folder as often as its contents.
        folders = [path.parent for path in map(PurePosixPath, archive.namelist()) if path.name == MANIFEST]
        if len(folders) > 1:
            raise _foreign(f"it holds {len(folders)} files named {MANIFEST}")
        yield lambda name: archive.open(str(folders[0] / name) if folders else name)


def _open_regular(path: Path) -> IO[bytes]:
    if not path.is_file():  # Opening a pipe would wait for ever.
        raise FileNotFoundError
    return path.open("rb")


def _read(opener: Opener, name: str, limit: int) -> bytes | None:
    try:
        with opener(name) as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, KeyError):
        return None
    except PermissionError:
        raise _Unreadable(f"cannot be opened: you may not read its {name}.") from None
    except Exception:  # Each kind of compression has errors of its own.
        raise _Unreadable(damaged(f"{name} cannot be unpacked")) from None
    if len(data) > limit:
        raise _foreign(f"{name} is larger than a model's can be")
    return data


def _manifest(opener: Opener) -> dict[str, Any]:
    data = _read(opener, MANIFEST, _LARGEST_MANIFEST)
    if data is None:
        raise _foreign(f"it has no {MANIFEST}")
    try:
        manifest = json.loads(data)
    except (ValueError, RecursionError):
        raise _Unreadable(damaged(f"{MANIFEST} is not JSON")) from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(f"its {MANIFEST} is another program's")
    return manifest


def _parts(opener: Opener, manifest: Mapping[str, Any]) -> dict[str, ModelPart]:
    version = manifest.get("version")
    listed = manifest.get("parts")
    if isinstance(version, int) and version > VERSION:
        raise _Unreadable(
            f"has format version {version}, and this Spanreview reads up to {VERSION}. Upgrade Spanreview."
        )
    if not (isinstance(version, int) and version >= 1 and isinstance(listed, dict)):
        raise _Unreadable(damaged(f"{MANIFEST} lacks its version or its parts"))
    parts = {}
    bytes_left = _LARGEST_ARRAYS
    for name, entry in listed.items():
        if not (
            _PART_NAME.fullmatch(name) and isinstance(entry, dict) and isinstance(entry.get("settings"), dict)
        ):
            raise _Unreadable(damaged(f"{MANIFEST} lists a part wrongly"))
        file = f"{name}.safetensors"
        data = _read(opener, file, bytes_left)
        if data is None:
            raise _Unreadable(damaged(f"{file} is missing"))
        if hashlib.sha256(data).hexdigest() != entry.get("sha256"):
            raise _Unreadable(damaged(f"{file} does not match its checksum"))
        bytes_left -= len(data)
        try:
            parts[name] = ModelPart(entry["settings"], safetensors.load(data), version)
        except Exception:  # The library has an error of its own, and lets others through.
            raise _Unreadable(damaged(f"{file} is not safetensors")) from None
    return parts

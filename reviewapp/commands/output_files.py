"""A command's output on disk is whole, or the path is as it was: a full disk never leaves a cut file."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex

from extraction.errors import InputError


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    if path.exists() and not path.is_file():  # Such as a pipe or /dev/stdout.
        with path.open("wb") as stream:
            stream.writelines(chunks)
        return
    target = path.resolve()
    draft = target.with_name(f".spanreview-{token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} was not written: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def write_folder(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    path.mkdir(parents=True, exist_ok=True)
    if any(path.iterdir()):
        raise InputError(f"{path} is not empty. Choose a new folder.")
    try:
        for name, content in files:
            (path / name).write_bytes(content)
    except BaseException:
        for written in path.iterdir():
            written.unlink()
        raise

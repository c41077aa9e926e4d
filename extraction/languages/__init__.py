"""The words of each language, as data. A language is a folder named by its ISO 639-1 code, with one TOML file
for each topic."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def vocabulary(topic: str) -> dict[str, dict[str, Any]]:
    """What each language's file of that name holds, by the language's code."""
    folders = sorted(files(__name__).iterdir(), key=lambda folder: folder.name)
    paths = {folder.name: folder / f"{topic}.toml" for folder in folders}
    return {code: tomllib.loads(path.read_text("utf-8")) for code, path in paths.items() if path.is_file()}

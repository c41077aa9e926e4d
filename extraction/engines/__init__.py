"""Engines turn text into candidates. Each is imported only when it is asked for."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from extraction.engines.base import Engine
from extraction.errors import InputError

_GROUP = "spanreview.engines"
_BUILT_IN = {
    "rules": EntryPoint("rules", "extraction.engines.rules:RulesEngine", _GROUP),
    "invoices": EntryPoint("invoices", "extraction.engines.invoices:InvoiceEngine", _GROUP),
    "ner": EntryPoint("ner", "extraction.engines.ner:NerEngine", _GROUP),
    "llm": EntryPoint("llm", "extraction.engines.llm:LlmEngine", _GROUP),
    "learned": EntryPoint("learned", "extraction.engines.learned:LearnedEngine", _GROUP),
}
_RESERVED = {*_BUILT_IN, "patterns", "layouts", "import"}


def engine_names() -> list[str]:
    """The engines that a user may choose: the built-in ones, then those of other packages."""
    return [*_BUILT_IN, *sorted(_plug_ins())]


def engine_class(name: str) -> type[Engine]:
    if name in _BUILT_IN:
        built_in: type[Engine] = _BUILT_IN[name].load()
        return built_in
    entry = _plug_ins().get(name)
    if entry is None:
        raise InputError(f"There is no engine {name!r}. Choose from: {', '.join(engine_names())}.")
    try:
        found = entry.load()
    except Exception as error:
        raise InputError(
            f"The engine {name} could not be loaded from {entry.value} ({error}). Reinstall its package."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Engine) and getattr(found, "name", None) == name):
        raise InputError(f"{entry.value} must be a subclass of Engine whose `name` is {name!r}.")
    return found


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=_GROUP) if entry.name not in _RESERVED}

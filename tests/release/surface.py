"""What programs can rely on: the OpenAPI schema, the flags and the documented names.

Run as a script, it prints that for whichever Spanreview is on the path.
"""

import argparse
import inspect
import json
import os
from importlib import import_module
from pkgutil import resolve_name

PYTHON_NAMES = {
    "extraction": "extract trim_entity_span split_sentences sentence_containing strip_citation_markers "
    "SentenceSpan",
    "extraction.cane": "loads dumps ParseOptions ParseResult Entity Part UnwritableError",
    "extraction.engines.base": "Engine Engine.run Findings Option",
    "extraction.errors": "InputError EngineError",
    "extraction.labels": "Conventions Label Label.named",
    "extraction.pipeline": "Pipeline.of Pipeline.run",
    "extraction.spans": "Candidate Document Span Alternative Issue",
}


def _parameters(name):
    thing = resolve_name(name)
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return {}
    described = {}
    for parameter in inspect.signature(thing).parameters.values():
        plain = isinstance(parameter.default, str | int | float | None)
        described[parameter.name] = {
            "needed": parameter.default is parameter.empty and "VAR" not in parameter.kind.name,
            **({"default": parameter.default} if plain else {}),
        }
    return described


def _flags(parser, command):
    """The arguments of a command and of its subcommands."""
    described = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield from _flags(subparser, f"{command} {name}")
            continue
        for name in action.option_strings or [action.dest]:
            described[name] = {"needed": action.required, "takes_a_value": action.nargs != 0}
            if action.choices:
                described[name]["choices"] = sorted(action.choices)
    yield command, described


def _commands():
    from reviewapp.cli import COMMANDS

    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module("reviewapp.commands." + name.replace("-", "_")).configure(parser)
        yield from _flags(parser, name)


def surface():
    from django.test import Client

    names = [f"{module}:{name}" for module, listed in PYTHON_NAMES.items() for name in listed.split()]
    return {
        "openapi": Client().get("/api/v1/openapi.json", headers={"Host": "localhost"}).json(),
        "commands": dict(_commands()),
        "python": {name: _parameters(name) for name in names},
    }


if __name__ == "__main__":
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewapp.settings"
    django.setup()
    print(json.dumps(surface()))

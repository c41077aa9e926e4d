"""The `spanreview` command. It imports only the command asked for, so the offline ones load no Django."""

import argparse
import os
import sys
from importlib import import_module
from importlib.metadata import version

from extraction.errors import EngineError, InputError

COMMANDS = {
    "up": "Start everything: the servers, the workers and the web site",
    "token": "Print a new API token for a user",
    "user": "Add a user, or print a link that resets a password",
    "backup": "Write everything to one file",
    "restore": "Fill an empty data folder from a backup",
    "extract": "Find spans in files and print span JSON Lines",
    "train": "Learn a model from annotated files",
    "convert": "Convert annotations from one format to another",
    "evaluate": "Score predicted spans against gold ones",
    "verify-audit": "Check an auditor's package or an exported audit trail",
    "replay-audit": "Check that a project's audit trail yields its current records",
    "service": "Run one service by itself, for a deployment",
    "django": "Run one of Django's own commands",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.settings")
    if argv[:1] == ["--version"]:
        print(f"spanreview {version('spanreview')}")
        return 0
    if argv[:1] == ["check"]:  # Operators know `manage.py check --deploy` by heart.
        argv = ["django", *argv]
    parser = argparse.ArgumentParser(prog="spanreview", description="Extract, review and audit spans.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary + ".")
        if argv[:1] == [name]:
            module = import_module("reviewapp.commands." + name.replace("-", "_"))
            module.configure(subparser)
            subparser.set_defaults(run=module.run)
    return _run(parser.parse_args(argv))


def _run(arguments: argparse.Namespace) -> int:
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except (InputError, EngineError) as error:
        print(f"spanreview: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"spanreview: {where}{error.strerror or error}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130

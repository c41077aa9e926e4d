"""`spanreview train`: learns a model from annotated files, with no server."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from extraction.engines.learned.bundle import check_target
from extraction.engines.learned.encodings import EncodingCache
from extraction.engines.learned.trainer import TrainingResult, train
from extraction.errors import InputError
from extraction.formats import OFFSET_UNITS, READERS, ReadOptions, read_path
from extraction.spans import Document


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "gold",
        nargs="+",
        metavar="GOLD",
        help="annotated files or folders, in any format that can be imported",
    )
    add(
        "-o", "--output", required=True, type=Path, metavar="MODEL", help="a folder, or a name ending in .zip"
    )
    add("--labels", metavar="A,B", help="what to learn (default: every label in the files)")
    add("--seed", type=int, default=0, metavar="N", help="the same files and seed give the same model")
    add(
        "--encoder",
        default="",
        metavar="NAME",
        help="english, multilingual, none, a hub name or a folder (default: by the texts' script)",
    )
    add(
        "--held-out",
        action="append",
        default=[],
        metavar="FILE",
        help="score on this file and never learn from it (default: cross-validate)",
    )
    add("--cache", type=Path, metavar="FOLDER", help="keep encoded texts here, to train faster next time")
    add("--json", action="store_true", help="print the held-out scores as JSON instead of a table")
    add(
        "--from",
        dest="format",
        choices=READERS,
        metavar="FORMAT",
        help="the input's format (default: detect)",
    )
    add("--offsets", choices=OFFSET_UNITS, help="what the input's offsets count")
    add("--encoding", help="the input's encoding (default: detect)")


def run(arguments: argparse.Namespace) -> int:
    check_target(arguments.output)
    result = train(
        list(_read(arguments.gold, arguments)),
        held_out=list(_read(arguments.held_out, arguments)),
        labels=_labels(arguments.labels),
        encoder=arguments.encoder.strip(),
        seed=arguments.seed,
        cache=EncodingCache(arguments.cache) if arguments.cache else None,
        progress=_Meter(),
    )
    result.model.save(arguments.output)
    for note in result.notes:
        _tell(note)
    if arguments.json:
        print(json.dumps(result.scores | {"supported": result.model.supported}, ensure_ascii=False))
    else:
        print(*_summary(result, arguments.output), sep="\n")
    return 0


def _read(paths: list[str], arguments: argparse.Namespace) -> Iterator[Document]:
    """A line that cannot be read stops the command, since its spans would silently go unlearned."""
    options = ReadOptions(
        format=arguments.format, offsets=arguments.offsets, encoding=arguments.encoding, truth=True
    )
    for path in paths:
        for entry in read_path(path, options):
            if isinstance(entry, Document):
                yield entry
            elif entry.refused:
                raise InputError(str(entry))
            else:
                _tell(str(entry))


def _labels(setting: str | None) -> list[str] | None:
    if setting is None:
        return None
    names = [name.strip() for name in setting.split(",") if name.strip()]
    if not names:
        raise InputError("--labels needs at least one label, such as --labels Drug,Effect.")
    return names


def _summary(result: TrainingResult, output: Path) -> Iterator[str]:
    model, scores = result.model, result.scores
    yield f"Wrote {output}. Documents learned from: {result.documents:,}."
    if scores["documents"]:
        width = max(map(len, ["All labels", *model.labels]))
        yield f"\nExact matches in documents that were held out ({scores['documents']:,}):"
        yield f"{'':<{width}}  {'Spans':>7}  Precision  Recall     F1"
        for label, row in [*scores["labels"].items(), ("All labels", scores)]:
            yield f"{label:<{width}}  {row['gold']:>7,}  {_shares(row['exact'])}"
    else:
        yield "It has no scores: too few of the documents were read in full to hold any out."
    if unproven := [label for label in model.labels if label not in model.supported]:
        yield (
            f"\nEvery span of {', '.join(unproven)} will go to review, because held-out documents do not yet "
            "show that its confidence can be trusted. Annotate more and train again."
        )


def _shares(scores: dict[str, Any]) -> str:
    precision, recall, f1 = (
        "-" if scores[x] is None else f"{scores[x]:.3f}" for x in ("precision", "recall", "f1")
    )
    return f"{precision:>9}  {recall:>6}  {f1:>5}"


class _Meter:
    """Shows the share that is done, on a terminal only."""

    def __init__(self) -> None:
        self._shown = -1

    def __call__(self, share: float) -> None:
        percent = int(100 * share)
        if percent != self._shown and sys.stderr.isatty():
            self._shown = percent
            print(
                f"\rTraining: {percent}%" if percent < 100 else "\r\033[K",
                end="",
                file=sys.stderr,
                flush=True,
            )


def _tell(message: str) -> None:
    print(f"spanreview: {message}", file=sys.stderr)

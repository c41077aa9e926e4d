"""CPU time and peak memory of each reader and writer at two sizes: `python -m benchmarks.formats [KIND...]`.

Each step has a process of its own, since a peak cannot be reset. Reading includes the check that
`spanreview convert` makes for an id with two texts.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from extraction.formats import WRITERS, document_from_json, document_to_json, read_path, write
from extraction.formats.annotations import brat
from extraction.spans import Document
from reviewapp.commands.convert import without_clashes

TARGET = 1.5
SPANS = [{"start": 12 * n, "end": 12 * n + 4, "label": "DOSAGE", "confidence": 0.9} for n in range(5)]
WRITTEN = {name: format.extension for name, format in WRITERS.items()} | {"brat-folder": ""}
ONLY_READ = {
    **{"documents-csv": ".csv", "tsv": ".tsv", "xlsx": ".xlsx", "array": ".json", "wrapped": ".json"},
    **{"langextract": ".jsonl", "zip": ".zip", "folder": ""},
}


def documents(count: int) -> Iterator[Document]:
    model = document_from_json({"text": "5 mg daily. " * 20, "spans": SPANS})
    return (replace(model, id=f"note-{n}", text=f"{model.text}Copy {n}.") for n in range(count))


def make(kind: str, count: int, path: Path) -> None:
    rows = ((document.id or "", document.text) for document in documents(count))
    texts = ((f"{d.id}.txt", d.text.encode()) for d in documents(count))
    if kind in WRITERS:
        with path.open("wb") as output:
            output.writelines(write(documents(count), kind))
    elif kind in ("folder", "brat-folder"):
        path.mkdir()
        for name, content in texts if kind == "folder" else brat.files(documents(count), Counter()):
            with open(os.path.join(path, name), "wb") as output:
                output.write(content)
    elif kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in texts:
                archive.writestr(name, content)
    elif kind == "xlsx":
        make_workbook([("id", "text"), *rows], path)
    elif kind in ("documents-csv", "tsv"):
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if kind == "tsv" else ",").writerows([("id", "text"), *rows])
    elif kind == "langextract":
        found = {"extraction_class": "DOSAGE", "extraction_text": "5 mg", "alignment_status": "match_exact"}
        five = [found | {"char_interval": {"start_pos": s["start"], "end_pos": s["end"]}} for s in SPANS]
        lines = (json.dumps({"document_id": id, "text": text, "extractions": five}) for id, text in rows)
        path.write_text("\n".join(lines))
    else:
        records = list(map(document_to_json, documents(count)))
        path.write_text(json.dumps(records if kind == "array" else {"documents": records}))


def make_workbook(rows: list[tuple[str, str]], path: Path) -> None:
    """With a table of strings and a height for each row, as spreadsheets save it and openpyxl does not."""
    import openpyxl
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

    openpyxl.Workbook().save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    strings = "".join(f"<si><t>{cell}</t></si>" for row in rows for cell in row)
    cells = "".join(
        f'<row ht="15"><c t="s"><v>{2 * n}</v></c><c t="s"><v>{2 * n + 1}</v></c></row>'
        for n in range(len(rows))
    )
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts |= {
        "[Content_Types].xml": parts["[Content_Types].xml"].replace("</Types>", listed),
        "xl/sharedStrings.xml": f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>',
        "xl/worksheets/sheet1.xml": (
            f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{cells}</sheetData></worksheet>'
        ),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def check(count: int, path: Path) -> None:
    found = Counter(type(item) for item in without_clashes(read_path(path)))
    assert found == {Document: count}, found


def in_a_process(step: str, kind: str, count: int, path: Path) -> tuple[float, float]:
    """Its CPU seconds, user and system, and its peak resident MiB."""
    command = [sys.executable, "-m", "benchmarks.formats", "--step", step, kind, str(count), str(path)]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(kind: str, count: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes" + (WRITTEN | ONLY_READ)[kind])
        written = in_a_process("write", kind, count, path)
        steps = {"write": written} if kind in WRITTEN else {}
        if kind != "w3c":
            steps["read"] = in_a_process("read", kind, count, path)
        # Listing a large folder here would raise this process's peak, which its children inherit.
        subprocess.run(["rm", "-r", path], check=True)
        return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = [*WRITTEN, *ONLY_READ]
    parser.add_argument("kinds", nargs="*", metavar="KIND", default=kinds, help=", ".join(kinds))
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000])
    parser.add_argument("--step", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        step, kind, count, path = arguments.step
        return make(kind, int(count), Path(path)) if step == "write" else check(int(count), Path(path))
    for kind in arguments.kinds:
        small, large = (measure(kind, count) for count in arguments.sizes)
        for step in small:
            ratio = large[step][1] / small[step][1]
            figures = "".join(f"{cpu:7.1f} s{peak:6.1f} MiB" for cpu, peak in (small[step], large[step]))
            verdict = "" if ratio <= TARGET else f"  over the target of {TARGET}"
            print(f"{kind:14}{step:6}{figures}{ratio:6.2f} times{verdict}", flush=True)


if __name__ == "__main__":
    main()

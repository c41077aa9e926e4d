"""Time and memory of the auditor's package, as a project grows: `python -m benchmarks.package [SIZE...]`.

Each record has 20 values, four rows of a table among them. The memory is the highest resident size that
any process of the web server has reached.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from benchmarks.records import invoice
from benchmarks.site import as_lines, await_import, start_import
from benchmarks.streaming import WEB, peak_megabytes
from extraction.records.schema import Schema
from tests.servers import Stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[500, 2_000], help="numbers of records")
    sizes, dice = sorted(parser.parse_args().sizes), random.Random(0)
    records = [invoice(number, dice)[0] for number in range(sizes[-1])]
    schema = Schema.from_example(records[0]["record"]).as_json()
    print("| Records | Making it | Zip | Web server's memory | `verify-audit` |\n" + "| ---: " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        api, package = stack.api, Path(folder) / "package.zip"
        api.post("/projects", json={"slug": "bench", "schema": schema}).raise_for_status()
        for before, size in zip([0, *sizes], sizes, strict=False):
            await_import(api, start_import(api, "bench", as_lines(records[before:size])), every=1)
            began = time.monotonic()
            reply = api.get("/projects/bench/exports/package", timeout=None).raise_for_status()
            made = time.monotonic()
            megabytes = package.write_bytes(reply.content) / 1e6
            stack.command("verify-audit", package)
            figures = f"{made - began:.0f} s | {megabytes:.1f} MB | {peak_megabytes(stack, WEB):.0f} MB"
            print(f"| {size:,} | {figures} | {time.monotonic() - made:.1f} s |", flush=True)


if __name__ == "__main__":
    main()

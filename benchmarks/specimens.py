"""Prints a folder of invoice specimens to PDF, and puts their right answers beside them.

python -m benchmarks.specimens OUT [--source FOLDER]
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

SPECIMENS = Path(__file__).parents[1] / "tests/extraction/invoices/specimens"


def print_specimens(source: Path, out: Path) -> None:
    """Writes NAME.pdf into `out` for each NAME.html in `source`, and copies `records.jsonl`."""
    out.mkdir(parents=True, exist_ok=True)
    if out.resolve() != source.resolve():
        shutil.copy(source / "records.jsonl", out)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        for specimen in sorted(source.glob("*.html")):
            page.set_content(specimen.read_text(encoding="utf-8"))
            page.pdf(path=out / f"{specimen.stem}.pdf", prefer_css_page_size=True, print_background=True)
        browser.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the PDFs")
    parser.add_argument("--source", type=Path, default=SPECIMENS, help="HTML files and their records.jsonl")
    arguments = parser.parse_args()
    if not (arguments.source / "records.jsonl").is_file():
        parser.error(f"{arguments.source} has no records.jsonl")
    print_specimens(arguments.source, arguments.out)


if __name__ == "__main__":
    main()

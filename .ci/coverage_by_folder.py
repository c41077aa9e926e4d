"""Print how much of each folder the tests ran, the least covered first, from coverage.py's JSON report.

It counts the tests' own processes, and not the servers, workers and commands that they start.
"""

import json
import sys
from collections import Counter
from pathlib import Path, PurePosixPath


def main(report: str) -> None:
    statements, covered = Counter[str](), Counter[str]()
    for name, file in json.loads(Path(report).read_text())["files"].items():
        folder = str(PurePosixPath(name).parent)
        statements[folder] += file["summary"]["num_statements"]
        covered[folder] += file["summary"]["covered_lines"]
    shares = {folder: covered[folder] / count for folder, count in statements.items() if count}
    for folder in sorted(shares, key=shares.__getitem__):
        print(f"{shares[folder]:5.0%} of {statements[folder]:5,} statements  {folder}")
    print(f"{covered.total() / statements.total():5.0%} in all")


if __name__ == "__main__":
    main(sys.argv[1])

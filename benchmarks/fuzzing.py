"""Damage sample files at random, and report each way in which a reader crashes, stalls or gives bad offsets.

    python benchmarks/fuzzing.py SAMPLE... [--seconds 60] [--seed 0] [--keep FOLDER]

Give it small files of any format. Half the changes splice in a piece of another sample of the same kind, so
varied samples reach further. A Word file or a workbook is damaged inside its zip. It exits 1 on any finding.
"""

import argparse
import io
import random
import re
import time
import traceback
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from extraction.errors import InputError
from extraction.formats import read, write
from extraction.spans import Document

SLOW = 3  # CPU seconds for one small file.
TOKEN = re.compile(rb"<[^<>]{1,60}>|-?\d+\.?\d*|\w+|\W")
# A childless element, an attribute's value or some text: changing one leaves the XML well-formed.
XML_TOKEN = re.compile(rb"""<([\w:]+)[^<>]*>[^<>]*</\1>|<[^<>]*/>|(?<==")(?!http)[^"<>]*|(?<=>)[^<>\n]+""")
ODD = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"9" * 30, b"0.0000001", b"\0", b"\xff", b"\n", b"\t", b" "),
    *(bytes([sign]) for sign in b"\"',;{}[]()\\%#?./@"),
    *(text.encode() for text in ("\u202e", "\uf06d", "²", "👍", "\xad", "&#0;")),
]


def parts_of(data: bytes) -> dict[str, bytes]:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return {"": data}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tokens_of(name: str, content: bytes) -> list[re.Match[bytes]]:
    return list((XML_TOKEN if name else TOKEN).finditer(content))


def damaged(parts: dict[str, bytes], pieces: list[bytes], chance: random.Random) -> bytes:
    read_parts = [name for name in parts if not re.search("theme|docProps|Content_Types|^_rels", name)]
    name = chance.choice([name for name in read_parts if re.search(r"document\.xml$", name)] * 5 + read_parts)
    content = parts[name]
    for _ in range(chance.randint(1, 4)):
        if tokens := tokens_of(name, content):
            token = chance.choice(tokens)
            is_tag = token[0].startswith(b"<")
            alike = [piece for piece in chance.choices(pieces, k=9) if piece.startswith(b"<") == is_tag]
            new = chance.choice(alike if alike and (is_tag or chance.random() < 0.5) else ODD)
            content = content[: token.start()] + new + content[chance.choice(token.span()) :]
    if not name:
        return content
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for part, original in parts.items():
            archive.writestr(part, content if part == name else original)
    return buffer.getvalue()


def check(data: bytes, name: str) -> str:
    """Whether the file was read or refused. Anything else raises."""
    try:
        documents = [item for item in read(io.BytesIO(data), name) if isinstance(item, Document)]
    except InputError as error:
        if isinstance(error.__context__, AttributeError | TypeError | RecursionError | StopIteration):
            raise error.__context__ from None  # A fault of the reader's, which it took for one of the file's.
        return "refused"
    for document in documents:
        assert all(doubt.end <= len(document.text) for doubt in document.doubts), "a doubt is past the text"
        words = [word for page in document.layout for word in page.words]
        edges = [0, *(edge for word in words for edge in word[:2]), len(document.text)]
        assert edges == sorted(edges), "words are out of order"
        assert all(0 <= side <= 1 for word in words for side in word[3:]), "a box is off its page"
    b"".join(write(documents, "jsonl"))
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU, shared evenly between the formats")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for one file of each finding")
    arguments = parser.parse_args()
    chance, samples = random.Random(arguments.seed), defaultdict(list)
    for path in arguments.samples:
        samples[path.suffix].append(parts_of(path.read_bytes()))
    findings: set[str] = set()
    for suffix, files in samples.items():
        pieces = [token[0] for parts in files for part in parts.items() for token in tokens_of(*part)]
        outcomes: Counter[str] = Counter()
        until = time.process_time() + arguments.seconds / len(samples)
        while (started := time.process_time()) < until:
            data, finding = damaged(chance.choice(files), pieces, chance), ""
            try:
                outcomes[check(data, f"a{suffix}")] += 1
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                finding = f"{type(error).__name__} at {Path(ours.filename).name}:{ours.lineno}"
            finding = finding or "slow" * (time.process_time() - started > SLOW)
            if finding and suffix + finding not in findings:
                findings.add(suffix + finding)
                print(f"{len(findings)}{suffix}: {finding}")
                if arguments.keep:
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (arguments.keep / f"{len(findings)}{suffix}").write_bytes(data)
        print(f"{suffix}: {outcomes['read']:,} read, {outcomes['refused']:,} refused")
    return bool(findings)


if __name__ == "__main__":
    raise SystemExit(main())

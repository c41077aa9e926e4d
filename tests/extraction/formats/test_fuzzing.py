"""Whatever a file holds, a reader gives storable documents, problems, or an InputError."""

import io
import json
import os
import random

import pytest

from extraction.errors import InputError
from extraction.formats import WRITERS, FileProblem, document_from_json, read, write

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
SPAN = {"start": 2, "end": 6, "label": "D", "text": "5 mg", "alternatives": [{"start": 2, "end": 3}]}
RECORD = {"id": "a", "text": "👍 5 mg\r\nok", "meta": {"k": 1}, "spans": [SPAN], "pages": [0], "issues": [{}]}
FILES = {
    name + WRITERS[name].extension: b"".join(write([document_from_json(RECORD)] * 2, name))
    for name in WRITERS.keys() - {"w3c"}
} | {"a.html": b"<meta charset=latin1><p>a<table><tr><td>b</table>", "a.csv": b'id,text\n1,"a,b"\n2,c\n'}
FOUND = {"extraction_class": "D", "char_interval": {"start_pos": 0, "end_pos": 1}, "attributes": {}}
RECORDS = [
    RECORD,
    json.loads(FILES["labelstudio.json"])[0],
    *(json.loads(FILES[name].splitlines()[0]) for name in ("doccano.jsonl", "prodigy.jsonl")),
    {"text": "ab", "extractions": [FOUND]},
    {"body": "ab", "label": [{"start": 0, "end": 1, "labels": ["D"]}]},
]
BYTES = [
    b"",
    b"\0",
    b"\xff",
    b"\xed\xa0\x80",
    b"\\ud800",
    b"\\u0000",
    b"\n",
    b"\r",
    b"\t",
    b'"',
    b",",
    b"[",
    b"9" * 30,
]
VALUES = [
    None,
    True,
    -1,
    10**30,
    0.5,
    float("nan"),
    float("inf"),
    "",
    "\0",
    "\ud800",
    [],
    [[]],
    [1],
    {},
    [{}],
]


def check(data, name):
    try:
        documents = [item for item in read(io.BytesIO(data), name) if not isinstance(item, FileProblem)]
    except InputError:
        return
    for format in WRITERS:
        output = b"".join(write(documents, format))
        assert format != "jsonl" or b"\\u0000" not in output.replace(b"\\\\", b"")
    assert all(0 <= s.start < s.end <= len(d.text) for d in documents for s in d.spans or ())


@pytest.mark.parametrize("name", sorted(FILES))
def test_damaged_bytes_never_crash_a_reader(name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        data = bytearray(FILES[name])
        for _ in range(chance.randint(1, 3)):
            at, new = chance.randrange(len(data)), chance.choice(BYTES)
            data[at : at + chance.choice((0, 1, len(new), 5))] = new
        check(bytes(data), name)


def test_a_damaged_zip_directory_never_crashes_the_reader():
    data = FILES["brat.zip"]
    for at in range(data.rindex(b"PK\x01\x02", 0, data.rindex(b"PK\x01\x02")), len(data)):
        for new in (b"\0", b"\xff\xff\xff\xff"):
            check(data[:at] + new + data[at + len(new) :], "a.zip")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("record", RECORDS)
def test_a_value_of_the_wrong_type_never_crashes_a_reader(record):
    for holder, key in list(slots(record)):
        original = holder[key]
        for holder[key] in VALUES:
            check(json.dumps(record).encode(), "a.jsonl")
        holder[key] = original

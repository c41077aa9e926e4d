"""The vectors are frozen: every later version must verify them. The trail's key has the seed 0 to 31."""

import hashlib
import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewapp.audit import checkpoints
from reviewapp.audit.verifier import GENESIS, BrokenTrailError, verify
from reviewapp.cli import main

VECTORS = Path(__file__).parent / "vectors"
TRAIL, CHECKPOINT = VECTORS / "trail.jsonl", VECTORS / "checkpoint-3.json"
LINES = TRAIL.read_bytes().splitlines(keepends=True)
EARLIER = json.loads(CHECKPOINT.read_bytes())
SEED, OTHER_SEED = bytes(range(32)), bytes(32)
KEY = "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8"


def events():
    return [json.loads(line)["event"] for line in LINES[:-1]]


def chained(events, seed=SEED):
    lines, head = [], GENESIS
    for sequence, event in enumerate(events, 1):
        body = {"event": event, "previous": head, "sequence": sequence}
        head = hashlib.sha256(rfc8785.dumps(body)).hexdigest()
        lines.append(rfc8785.dumps(body | {"hash": head}))
    return [*lines, rfc8785.dumps(checkpoints.sign(seed, "deals", len(events), head, datetime.now(UTC)))]


def blamed(index=3):
    return [event | {"actor": "reviewer-b"} if i == index else event for i, event in enumerate(events())]


def test_the_frozen_trail_verifies():
    closing = verify(LINES, EARLIER, [KEY])
    assert (closing["sequence"], closing["public_key"]) == (5, KEY)


def test_equal_json_written_another_way_verifies():
    rewritten = [json.dumps(dict(reversed(json.loads(line).items()))).encode() + b"\r\n" for line in LINES]
    assert verify([b"\xef\xbb\xbf" + rewritten[0], *rewritten[1:], b"\n"], EARLIER) == verify(LINES)


FAULTS = {
    "edited": ([*LINES[:3], LINES[3].replace(b"reviewer-a", b"reviewer-b"), *LINES[4:]], "Event 4 .* edited"),
    "edited and hashed again": ([*LINES[:3], chained(blamed())[3], *LINES[4:]], "Event 5 .* or event 4"),
    "all hashed again": ([*chained(blamed())[:-1], LINES[-1]], "Event 5 is not the one"),
    "first removed": (LINES[1:], "Event 1 .* removed"),
    "removed": (LINES[:2] + LINES[3:], "Event 3 .* removed"),
    "inserted": ([*LINES[:2], LINES[1], *LINES[2:]], "Event 3 .* inserted"),
    "reordered": ([LINES[0], LINES[2], LINES[1], *LINES[3:]], "Event 2 .* moved"),
    "cut": (LINES[:3], "Event 4 .* cut after event 3"),
    "cut in a line": ([*LINES[:3], LINES[3][:50]], "Event 4 .* damaged or cut"),
    "checkpoint removed": (LINES[:-1], "closing checkpoint is missing"),
    "cut, checkpoint kept": ([*LINES[:4], LINES[-1]], "Event 5 is missing"),
    "added": ([*chained(events() * 2)[:6], LINES[-1]], "Event 6 was added"),
    "added after the checkpoint": ([*LINES, LINES[1]], "Line 7 follows"),
    "checkpoint edited": ([*LINES[:-1], LINES[-1].replace(b"2027", b"2028")], "signature does not hold"),
    "a key repeated": ([LINES[0].replace(b'"actor":', b'"actor":"x","actor":'), *LINES[1:]], "Event 1 "),
    "a key added": ([b'{"note":1,' + LINES[0][1:], *LINES[1:]], "Event 1 .* edited"),
    "empty": ([], "Event 1 .* missing"),
    "not an object": ([b"[1]"], "Event 1 "),
    "nested too deeply": ([b"[" * 100_000], "Event 1 "),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_by_its_first_bad_event(fault):
    lines, message = FAULTS[fault]
    with pytest.raises(BrokenTrailError, match=message):
        verify(lines)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.integers(0, len(b"".join(LINES)) - 2), st.integers(0, 255))
def test_no_byte_can_change_what_the_trail_says(position, byte):
    data = bytearray(b"".join(LINES))
    data[position] = byte
    lines = bytes(data).split(b"\n")[:-1]
    try:
        verify(lines)
    except BrokenTrailError:
        return
    assert list(map(json.loads, lines)) == list(map(json.loads, LINES))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (chained(blamed(0)), "Event 3 .* rewritten"),
        (chained(events()[:2]), "Event 3 is missing"),
        (chained(blamed(4), OTHER_SEED), "unknown key"),
    ],
)
def test_only_an_earlier_checkpoint_catches_a_trail_that_was_signed_anew(lines, message):
    assert verify(lines)
    with pytest.raises(BrokenTrailError, match=message):
        verify(lines, EARLIER)


def test_a_changed_signing_key_is_trusted_only_when_named():
    lines = chained(events(), OTHER_SEED)
    new_key = json.loads(lines[-1])["public_key"]
    assert verify(lines, EARLIER, [KEY, new_key])
    with pytest.raises(BrokenTrailError, match="unknown key"):
        verify(lines, keys=[KEY])


def test_the_command_exits_0_1_or_2(tmp_path, capsys):
    def status(*arguments):
        return main(["verify-audit", *map(str, arguments)])

    (cut := tmp_path / "cut.jsonl").write_bytes(b"".join(LINES[:2]))
    (pretty := tmp_path / "pretty.json").write_text(json.dumps(EARLIER, indent=2))
    (forged := tmp_path / "forged.json").write_text(json.dumps(EARLIER | {"sequence": 2}))
    (table := tmp_path / "trail.csv").write_text("sequence,at,actor\n")
    assert [status(TRAIL, "--checkpoint", earlier) for earlier in (CHECKPOINT, pretty, TRAIL)] == [0, 0, 0]
    assert [status(cut), status(TRAIL, "--checkpoint", forged), status(TRAIL, "--key", "0" * 64)] == [1, 1, 1]
    assert "Event 3" in capsys.readouterr().out
    assert [status(tmp_path / "none"), status(table), status(TRAIL, "--checkpoint", cut)] == [2, 2, 2]


def test_the_command_reads_a_pipe_and_loads_no_django():
    code = (
        "import sys, reviewapp.cli as c; sys.exit(c.main(['verify-audit', '-']) or 'django' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", code], input=TRAIL.read_bytes(), capture_output=True)
    assert result.returncode == 0
    assert KEY in result.stdout.decode()


def test_the_verifier_in_the_docs_agrees():
    manual = (Path(__file__).parents[2] / "docs/reference/audit.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    names["verify"](LINES, KEY)
    with pytest.raises(AssertionError):
        names["verify"](FAULTS["edited"][0], KEY)


@pytest.mark.parametrize(
    ("lines", "status", "said"),
    [
        ([LINES[1], LINES[2], LINES[4]], 2, "as a filtered export does"),
        (LINES[:2], 1, "Incomplete. Event 3"),
        ([LINES[1], LINES[3].replace(b"reviewer-a", b"reviewer-b")], 1, "Broken."),
        ([LINES[1], LINES[2], LINES[-1]], 1, "Broken."),
    ],
)
def test_a_filtered_export_is_not_called_broken_unless_it_was_edited(tmp_path, capsys, lines, status, said):
    (tmp_path / "trail.jsonl").write_bytes(b"".join(lines))
    assert main(["verify-audit", str(tmp_path / "trail.jsonl")]) == status
    assert said in "".join(capsys.readouterr())


def test_the_stored_package_is_whole(capsys):
    assert main(["verify-audit", str(VECTORS / "package-1.zip")]) == 0
    assert "files of the package are as they were made" in capsys.readouterr().out

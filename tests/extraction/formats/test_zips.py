import io
import struct
import zipfile

import pytest

from extraction.errors import InputError
from extraction.formats import FileProblem, document_from_json, limits, read, write
from extraction.formats.annotations import brat


def zipped(files, method=zipfile.ZIP_DEFLATED, comment=b""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.comment = comment
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def load(data):
    items = read(io.BytesIO(data), "all.zip")
    return [str(item) if isinstance(item, FileProblem) else (item.id, item.text) for item in items]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip64", [False, True])
def test_files_come_in_the_order_of_their_names(monkeypatch, method, zip64):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 20)
    data = zipped(
        [("é.txt", "3" * 30), ("a/", ""), ("a\\b.txt", "two"), ("B.txt", "one")], method, b"A comment"
    )
    assert (b"PK\6\6" in data) == zip64
    assert load(data) == [("B.txt", "one"), ("a/b.txt", "two"), ("é.txt", "3" * 30)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_is_read_as_the_system_that_zipped_it_wrote_it(encoding):
    stored = "Verträge.txt".encode(encoding)
    placeholder = "x" * len(stored)
    assert load(zipped([(placeholder, "a")]).replace(placeholder.encode(), stored)) == [("Verträge.txt", "a")]


def test_a_damaged_or_repeated_file_is_named_and_the_others_are_read():
    data = zipped([("a.txt", "first"), ("b.txt", "5 mg"), ("c.txt", "second")], zipfile.ZIP_STORED)
    assert load(data.replace(b"c.txt", b"a.txt").replace(b"5 mg", b"6 mg")) == [
        "all.zip: it holds a.txt twice. Only the first was read.",
        ("a.txt", "first"),
        "all.zip/b.txt: the file cannot be unpacked. Zip it again.",
    ]


def with_number(data, at, number):
    """With a field of the first file's record changed."""
    at += data.index(b"PK\1\2")
    return data[:at] + struct.pack("<L", number) + data[at + 4 :]


def test_a_file_cannot_unpack_to_more_than_it_declares():
    [problem] = load(with_number(zipped([("a.txt", "a" * 9_000)]), 24, 10))
    assert "cannot be unpacked" in problem


def test_an_encrypted_file_is_named():
    [problem] = load(with_number(zipped([("a.txt", "a")]), 8, 1))
    assert "encrypted" in problem


@pytest.mark.parametrize("damage", [lambda d: d[:-5], lambda d: d[:40], lambda d: with_number(d, 20, len(d))])
def test_a_zip_that_is_cut_short_or_whose_files_overlap_is_refused(damage):
    with pytest.raises(InputError, match="damaged"):
        load(damage(zipped([("a.txt", "a"), ("b.txt", "b")])))


def test_zips_inside_a_zip_share_its_limits(monkeypatch):
    inner = zipped([("a.txt", "a" * 600)])
    assert "nested more than 2 deep" in load(zipped([("1.zip", zipped([("2.zip", inner)]))]))[0]
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000)
    first, second = load(zipped([("1.zip", inner), ("2.zip", inner)]))
    assert first == ("a.txt", "a" * 600)
    assert "more than the limit of 1,000 bytes" in second


@pytest.mark.parametrize("count", [0, 2])
def test_the_standard_library_reads_what_is_written(count):
    data = b"".join(brat.zipped((f"é{n}", b"5 mg") for n in range(count)))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.namelist() == [f"é{n}" for n in range(count)]
        assert all(archive.read(name) == b"5 mg" for name in archive.namelist()[-2:])


def test_ids_that_a_file_system_would_confuse_get_names_of_their_own():
    documents = [document_from_json({"id": id, "text": "a"}) for id in ("é", "É", "e\u0301", "../é")]
    assert [id for id, _ in load(b"".join(write(documents, "brat")))] == ["_._é", "e\u0301-3", "É-2", "é"]

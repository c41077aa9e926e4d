"""A choice's list, as people save it."""

from io import BytesIO

import pytest

from extraction.errors import InputError
from extraction.records.choices import ChoiceList
from extraction.records.lists import read_list

FIRMS = {"Acme Ltd": [], "Globex, Inc.": [], "Hooli": []}
SPELLED = FIRMS | {"Globex, Inc.": ["Globex"]}


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("Supplier\nAcme Ltd\nGlobex, Inc.\nHooli\n", FIRMS),
        ('Supplier\r\n\r\nAcme Ltd\r\n"Globex, Inc."\r\nHooli', FIRMS),
        ('Supplier\nAcme Ltd\n"Globex, Inc.",Globex\nHooli\n', SPELLED),
        ('Supplier,\n"Globex, Inc.",Globex\nAcme Ltd,\nHooli,\n', SPELLED),
        ("Supplier;Also\nAcme Ltd;\nGlobex, Inc.;Globex\nHooli;\n", SPELLED),
        ('Our suppliers\n\n,Name,Other spellings\n,Acme Ltd\n,"Globex, Inc.",Globex\n,Hooli\n', SPELLED),
        ("Class\nTools\nFood, other\n", {"Tools": [], "Food, other": []}),
        ("Size\n1,5 mm\n2 mm\nText\n3 mm", dict.fromkeys(("1,5 mm", "2 mm", "Text", "3 mm"), [])),  # noqa: RUF024
    ],
)
def test_no_entry_is_lost(text, entries):
    assert read_list(BytesIO(text.encode()), "list.csv") == entries


def test_a_row_with_more_cells_than_titles_is_refused_by_its_line():
    with pytest.raises(InputError, match="line 3: the row has more cells"):
        read_list(BytesIO(b"Supplier,Also\nAcme,A\nGlobex, Inc.,Globex\n"), "list.csv")


def test_words_become_an_entry_only_if_they_say_the_same():
    choices = ChoiceList(dict.fromkeys(("1-2 days", "1.5 mg", "A+", "Acme Ltd."), ()))
    assert [choices.entry_for(words) for words in ("12 days", "15 mg", "A-")] == [None] * 3
    assert [choices.entry_for(words) for words in ("1–2 Days", "a+", "ACME Ltd")] == [
        "1-2 days",
        "A+",
        "Acme Ltd.",
    ]

"""What the rules find in German, French, Dutch, Spanish and Italian, and do not find in English."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import extraction
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.spans import Document, Status
from tests.extraction.openings import DUTCH, ENGLISH, FRENCH, GERMAN, ITALIAN, SPANISH


def found(text, *kinds):
    """Each span with its value, and a question mark if it waits for review."""
    spans = Pipeline.of(["rules"], [Label(kind, value_type=kind) for kind in kinds]).run(Document(text)).spans
    return [f"{x.text} = {x.value}{'' if x.status == Status.AUTO_ACCEPTED else ' ?'}" for x in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GERMAN + "Sie kam am 3. März 2027 an.", ["3. März 2027 = 2027-03-03"]),
        (GERMAN + "Berlin, den 3. April 2027", ["3. April 2027 = 2027-04-03"]),
        (GERMAN + "Am Mittwoch, dem 3. Mrz. 2027.", ["Mittwoch, dem 3. Mrz. 2027 = 2027-03-03"]),
        (GERMAN + "Leistung: Mai 2027", ["Mai 2027 = 2027-05"]),
        (GERMAN + "Vom 3. bis 5. Okt. 2027.", ["3. bis 5. Okt. 2027 = 2027-10-03/2027-10-05"]),
        (GERMAN + "Rechnungsdatum: 03.04.27", ["03.04.27 = 2027-04-03"]),
        (GERMAN + "Zahlbar bis 30. Februar 2027.", ["30. Februar 2027 = None ?"]),
        (GERMAN + "Pos\tMonat\n3\tMärz 2027", ["März 2027 = 2027-03"]),
        (FRENCH + "Fait le 1er févr. 2027 à Lyon.", ["1er févr. 2027 = 2027-02-01"]),
        (FRENCH + "Échéance : 03/04/2027", ["03/04/2027 = 2027-04-03"]),
        (FRENCH + "Livrée le 14 juillet, sans frais.", ["14 juillet = None"]),
        (DUTCH + "Factuurdatum: 3 mrt 2027", ["3 mrt 2027 = 2027-03-03"]),
        (DUTCH + "Vervaldatum 03-okt-27", ["03-okt-27 = 2027-10-03"]),
        (SPANISH + "Madrid, a 3 de mayo de 2027", ["3 de mayo de 2027 = 2027-05-03"]),
        (SPANISH + "El primero de enero del 2027.", ["primero de enero del 2027 = 2027-01-01"]),
        (SPANISH + "Desde agosto de 2027.", ["agosto de 2027 = 2027-08"]),
        (ITALIAN + "Roma, 1° maggio 2027", ["1° maggio 2027 = 2027-05-01"]),
        (ITALIAN + "Consegna dell'8 set 2027 di 3 set.", ["8 set 2027 = 2027-09-08"]),
        (GERMAN + "Am einunddreißigsten Mai 2027.", ["einunddreißigsten Mai 2027 = 2027-05-31"]),
        (FRENCH + "Le vingt et un sept. 2027.", ["vingt et un sept. 2027 = 2027-09-21"]),
        (SPANISH + "A tres de mayo de dos mil diez.", ["tres de mayo de dos mil diez = 2010-05-03"]),
        (SPANISH + "A 3 de mayo de 2.027.", ["3 de mayo de 2.027 = 2027-05-03"]),
        (GERMAN + "Am 3. Mai 2.000 Stück.", ["3. Mai = None"]),
        ("3 mrt 2027", ["3 mrt 2027 = 2027-03-03"]),
        ("3.März 2027", ["3.März 2027 = 2027-03-03"]),
        ("3 ago 2027", ["3 ago 2027 = 2027-08-03 ?"]),
        (ENGLISH + "It was signed on 3. Mai 2027.", ["3. Mai 2027 = 2027-05-03"]),
    ],
)
def test_dates(text, expected):
    assert found(text, "date") == expected


@pytest.mark.parametrize(
    "words",
    ["the iPad 2 gen 2020", "3 set 2027", "Mars 2020", "the Mayo 2019 trial", "Mai 2019", "2 ago", "3 mag"],
)
def test_a_foreign_month_is_no_month_in_english(words):
    assert all(one[:4].isdigit() for one in found(f"{ENGLISH}It is {words}.", "date"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GERMAN + "Summe: 1.234,56 €", ["1.234,56 € = 1234.56 EUR"]),
        (GERMAN + "Es kostet 1.234 € netto.", ["1.234 € = 1234 EUR"]),
        (GERMAN + "Es kostet EUR 12,50 inkl. MwSt.", ["EUR 12,50 = 12.50 EUR"]),
        (GERMAN + "Rabatt\t12,50- €\nBonus\tEUR 3,00-", ["12,50- € = -12.50 EUR", "EUR 3,00- = -3 EUR"]),
        (GERMAN + "Der Umsatz war 2,5 Mio. €.", ["2,5 Mio. € = 2500000 EUR"]),
        (GERMAN + "Sie zahlt 3 Millionen Franken.", ["3 Millionen Franken = 3000000 CHF"]),
        (GERMAN + "Kosten: 50 TEUR", ["50 TEUR = 50000 EUR"]),
        (GERMAN + "In Worten: zweitausendfünfhundert Euro", ["zweitausendfünfhundert Euro = 2500 EUR"]),
        (GERMAN + "Total 1'234.50 CHF", ["1'234.50 CHF = 1234.50 CHF"]),
        (GERMAN + "Es sind zwei Komma fünf Millionen Euro.", ["fünf Millionen Euro = 5000000 EUR ?"]),
        (GERMAN + "Es sind 2 bis 3 Millionen Euro.", ["3 Millionen Euro = 3000000 EUR ?"]),
        (GERMAN + "Es kostet 2 Euro fünfzig.", ["2 Euro = 2 EUR ?"]),
        (GERMAN + "Preis\t4,1176 €\t2", ["4,1176 € = 4.1176 EUR"]),
        (GERMAN + "Es kostet 50 Cent.", ["50 Cent = None ?"]),
        (FRENCH + "Total : 1\u202f234,56\u00a0€ TTC", ["1\u202f234,56\u00a0€ = 1234.56 EUR"]),
        (FRENCH + "Un prêt de 3 millions d’euros.", ["3 millions d’euros = 3000000 EUR"]),
        (FRENCH + "Soit quatre-vingt-dix euros.", ["quatre-vingt-dix euros = 90 EUR"]),
        (FRENCH + "Total TTC\t1 234,56 €", ["1 234,56 € = 1234.56 EUR"]),
        (FRENCH + "Stylo 2 150,00 €", ["2 150,00 € = 2150 EUR ?"]),
        (FRENCH + "Il a 3 mille 500 euros.", ["500 euros = 500 EUR ?"]),
        (GERMAN + "Angaben in Tsd. Euro\nUmsatz\t12,5 €", ["12,5 € = 12.50 EUR ?"]),
        (FRENCH + "Des millions d'euros.", []),
        (DUTCH + "Het kost € 12,- per maand.", ["€ 12,- = 12 EUR"]),
        (DUTCH + "Een lening van € 2,5 miljoen.", ["€ 2,5 miljoen = 2500000 EUR"]),
        (SPANISH + "Son 2 millones de euros y medio.", ["2 millones de euros = 2000000 EUR ?"]),
        (SPANISH + "Una media de mil euros.", ["mil euros = 1000 EUR"]),
        (SPANISH + "Son 20 mil euros.", ["20 mil euros = 20000 EUR"]),
        (
            SPANISH + "Son 2 millones de dólares estadounidenses.",
            ["2 millones de dólares estadounidenses = 2000000 USD"],
        ),
        (ITALIAN + "Totale euro 1.000,00", ["euro 1.000,00 = 1000 EUR"]),
        (ITALIAN + "Sono duemila euro.", ["duemila euro = 2000 EUR"]),
        ("3 Millionen Franken", ["3 Millionen Franken = 3000000 CHF"]),
    ],
)
def test_amounts(text, expected):
    assert found(text, "money") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GERMAN + "Rabatt ./. 30,00 €", "./. 30,00 € = -30 EUR"),
        (GERMAN + "Rabatt ./.30 €", "./.30 € = -30 EUR"),
        (GERMAN + "Rabatt\t./.\t30,00 €", "./.\t30,00 € = -30 EUR ?"),
        (GERMAN + "Skonto ./. 3 %", "./. 3 % = -3%"),
        (GERMAN + "Saldo ./. 12,5", "./. 12,5 = -12.5"),
        (GERMAN + "Minus vierzig Euro", "Minus vierzig Euro = -40 EUR"),
        (FRENCH + "Il est de moins 40 €.", "moins 40 € = -40 EUR"),
        (FRENCH + "Il faut au moins 40 €.", "40 € = 40 EUR"),
        (FRENCH + "Il faut moins de 40 €.", "40 € = 40 EUR"),
        (SPANISH + "Saldo: menos 40 €", "menos 40 € = -40 EUR"),
        (SPANISH + "Son por lo menos 40 €.", "40 € = 40 EUR"),
        (ITALIAN + "Saldo: meno 40 €", "meno 40 € = -40 EUR"),
        (ITALIAN + "Sono più o meno 40 €.", "40 € = 40 EUR"),
        (DUTCH + "Saldo: min € 40", "min € 40 = None ?"),
        (ENGLISH + "It is min $40.", "$40 = 40 USD"),
    ],
)
def test_a_word_for_minus(text, expected):
    assert found(text, "money", "percent", "number") == [expected]


@pytest.mark.parametrize(
    ("opening", "words"),
    [
        (GERMAN, "Anderthalb Millionen Euro"),
        (GERMAN, "Eine halbe Million Euro"),
        (GERMAN, "zweieinhalb Mio. €"),
        (FRENCH, "deux millions et demi d'euros"),
        (FRENCH, "trois quarts de million d'euros"),
        (SPANISH, "un millón y medio de euros"),
        (ITALIAN, "2 milioni e mezzo di euro"),
        (DUTCH, "twee en een half miljoen euro"),
    ],
)
def test_an_amount_with_a_fraction_in_words_waits_whole_and_with_no_value(opening, words):
    assert found(f"{opening}Total: {words}.", "money") == [f"{words} = None ?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Invoice no. RE-2027/014, of 3 May 2027", ["RE-2027/014 = RE-2027/014"]),
        ("Rechnungsnummer:\t9314110911/00/M/00/N", ["9314110911/00/M/00/N = 9314110911/00/M/00/N"]),
        ("Invoice #42", ["42 = 42"]),
        ("Rechnung Nr.42 vom 03.04.2027", ["42 = 42"]),
        ("Rechnungs-Nr.: 03/2027", ["03/2027 = 03/2027"]),
        ("Facture n° FA 2027-17", ["FA 2027-17 = FA 2027-17"]),
        ("Numéro de facture : F_2027.17", ["F_2027.17 = F_2027.17"]),
        ("Factuurnummer 993548900", ["993548900 = 993548900"]),
        ("Factura nº A/17", ["A/17 = A/17"]),
        ("Fattura n. 17/PA del 03/04/2027", ["17/PA = 17/PA"]),
        ("Rechnung Nr. 2027 / 014", ["2027 = 2027 ?"]),
        ("Please quote AB-12345 when you order 3 boxes.", ["AB-12345 = AB-12345", "3 = 3 ?"]),
        ("It shipped as AB-12345.", ["AB-12345 = AB-12345 ?"]),
        ("Phone number: 555-1200\nVAT no. DE136695976\nInvoice 1,200.50 on 2027-05-03T10:30", []),
    ],
)
def test_references(text, expected):
    assert found(text, "reference") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("VAT Reg. No. GB 980 7806 84 12 High St", ["GB 980 7806 84 = GB980780684"]),
        ("USt-IdNr.: DE 136 695 976", ["DE 136 695 976 = DE136695976"]),
        ("USt-IdNr.: DE 123 456 789", ["DE 123 456 789 = DE123456789 ?"]),
        ("Acme GmbH, DE123456789", ["DE123456789 = DE123456789 ?"]),
        ("Steuernummer 201/113/40209", ["201/113/40209 = 201/113/40209"]),
        ("N° TVA : FR 60 421 938 861", ["FR 60 421 938 861 = FR60421938861"]),
        ("Acme B.V. NL8104.33.941.B.01", ["NL8104.33.941.B.01 = NL810433941B01"]),
        (SPANISH + "CIF: B-58378431", ["B-58378431 = B58378431"]),
        (ITALIAN + "P.IVA 00743110157", ["00743110157 = 00743110157"]),
        (ITALIAN + "Partita IVA 00743110158", ["00743110158 = 00743110158 ?"]),
        ("UID CHE-107.787.577 MWST", ["CHE-107.787.577 MWST = CHE107787577"]),
        ("VAT 1234567.50\nTVA 1.234.567,00\nIBAN DE89 3704 0044 0532 0130 00\nein 12345678", []),
    ],
)
def test_tax_numbers(text, expected):
    assert found(text, "tax_id") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ENGLISH + "We sent 1,200 parts on 3 May 2027 at 10:30.", ["1,200 = 1200"]),
        (ENGLISH + "It is -4.5 for COVID-19, or twenty-one.", ["-4.5 = -4.5", "twenty-one = 21 ?"]),
        (GERMAN + "1.234 Stück zu 12,50 €, 3. März 2027", ["1.234 = 1234", "12,50 = 12.5"]),
        (GERMAN + "Saldo\t12,50-\nEs sind 2 Millionen.", ["12,50- = -12.5", "2 Millionen = 2000000"]),
        (FRENCH + "Il y a 1\u202f234,5 kg.", ["1\u202f234,5 = 1234.5"]),
        ("1.234", ["1.234 = None ?"]),
    ],
)
def test_numbers(text, expected):
    assert found(text, "number") == expected


def test_an_amount_that_is_asked_for_is_not_also_a_number():
    assert found("3 boxes for $5", "number", "money") == ["3 = 3", "$5 = 5 USD"]


def test_currencies():
    text = "Betrag in EUR: 5 € oder 6 Franken. The team won."
    assert found(text, "currency") == ["EUR = EUR", "€ = EUR", "Franken = CHF"]


POLISH = """
decimal_mark = ","
date_order = "dmy"
common_words = "faktura kwota dnia termin wynosi"
[dates]
months = [
    "stycznia", "lutego", "marca", "kwietnia", "maja", "czerwca", "lipca", "sierpnia", "września",
    "października", "listopada", "grudnia",
]
[numbers.scales]
6 = "miliony milionów"
[money.names]
PLN = "złotych"
"""
READ = """
import json
from extraction.pipeline import extract
text = "Faktura z dnia 3 września 2027, termin 03.10.2027. Kwota wynosi 2,5 miliony złotych."
print(json.dumps([span.value for span in extract(text).spans]))
"""


def with_polish(folder, values):
    package = shutil.copytree(Path(extraction.__file__).parent, folder / "extraction")
    (package / "languages" / "pl").mkdir()
    (package / "languages" / "pl" / "values.toml").write_text(values, "utf-8")
    return subprocess.run([sys.executable, "-c", READ], cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.slow
def test_a_language_is_added_by_its_file_alone(tmp_path):
    assert json.loads(with_polish(tmp_path, POLISH).stdout) == ["2027-09-03", "2027-10-03", "2500000 PLN"]


@pytest.mark.slow
def test_a_misspelt_key_is_named_with_its_file(tmp_path):
    error = with_polish(tmp_path, POLISH.replace("months", "month")).stderr
    assert "pl/values.toml cannot be used: there is no key called month." in error

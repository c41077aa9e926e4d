"""Values in each language, and the conventions that a whole document settles."""

import pytest

from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.spans import Document, Flag
from extraction.values import check_typed_value, read_value
from extraction.values.reader import ValueReader
from tests.extraction.openings import DUTCH, ENGLISH, FRENCH, GERMAN, ITALIAN, SPANISH


def read(kind, marked, **chosen):
    """What the words in square brackets can mean in their document."""
    start, end = marked.index("["), marked.index("]") - 1
    reader = ValueReader(marked.replace("[", "").replace("]", ""), Conventions(**chosen))
    return " or ".join(reader.read(kind, start, end).values)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("3. März 2027", "2027-03-03"),
        ("3.Maerz 2027", "2027-03-03"),
        ("3. Ma\u0308rz 2027", "2027-03-03"),
        ("03-Mrz-27", "2027-03-03"),
        ("Mittwoch, den 3. März 2027", "2027-03-03"),
        ("Montag, 03.05.2027", "2027-05-03"),
        ("3. bis 5. Okt. 2027", "2027-10-03/2027-10-05"),
        ("3.–5. Mai 2027", "2027-05-03/2027-05-05"),
        ("Jänner 2027", "2027-01"),
        ("1er févr. 2027", "2027-02-01"),
        ("1ᵉʳ FEVRIER 2027", "2027-02-01"),
        ("le premier août 2027", "2027-08-01"),
        ("7 sept. 2027", "2027-09-07"),
        ("du 3 mai 2027 au 5 juin 2027", "2027-05-03/2027-06-05"),
        ("3 mrt 2027", "2027-03-03"),
        ("1e mei 2027", "2027-05-01"),
        ("3 t/m 5 mei 2027", "2027-05-03/2027-05-05"),
        ("3 de mayo de 2027", "2027-05-03"),
        ("1.º de enero del 2027", "2027-01-01"),
        ("veintitrés de abril de 2027", "2027-04-23"),
        ("03/dic/2027", "2027-12-03"),
        ("1° maggio 2027", "2027-05-01"),
        ("l'8 set 2027", "2027-09-08"),
        ("3 de março de 2027", "2027-03-03"),
    ],
)
def test_a_date_is_read_in_any_language(written, value):
    assert read_value("date", written).value == value


def test_a_foreign_date_is_held_to_the_calendar():
    assert read_value("date", "30. Februar 2027").problem == "February 2027 has no day 30."
    assert read_value("date", "mardi 3 mai 2027").problem == "2027-05-03 is a Monday."
    assert read_value("date", "3. Mrz. Stück").values == ()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1.234,56 €", "1234.56 EUR"),
        ("€ 12,-", "12 EUR"),
        ("€ 1.200,--", "1200 EUR"),
        ("1.200,– Euro", "1200 EUR"),
        ("1\u202f234,56\u00a0€", "1234.56 EUR"),
        ("1'234.50 CHF", "1234.50 CHF"),
        ("CHF 80.–", "80 CHF"),
        ("12,50- €", "-12.50 EUR"),
        ("12,50 €-", "-12.50 EUR"),
        ("EUR 12,50-", "-12.50 EUR"),
        ("4,1176 €", "4.1176 EUR"),
        ("2,5 Mio. €", "2500000 EUR"),
        ("EUR 2,5 Mrd.", "2500000000 EUR"),
        ("-2,5 Millionen Franken", "-2500000 CHF"),
        ("50 TEUR", "50000 EUR"),
        ("zweitausenddreihundertvierundzwanzig Euro und fünfzig Cent", "2324.50 EUR"),
        ("eine Million zweihunderttausend US-Dollar", "1200000 USD"),
        ("3 millions d’euros", "3000000 EUR"),
        ("1,2 Md€", "1200000000 EUR"),
        ("mille deux cent quatre-vingt-dix-sept francs suisses", "1297 CHF"),
        ("soixante et onze euros et cinq centimes", "71.05 EUR"),
        ("€ 3 miljoen", "3000000 EUR"),
        ("twaalfhonderdtweeëntwintig euro", "1222 EUR"),
        ("2 mil millones de euros", "2000000000 EUR"),
        ("mil quinientos treinta y un euros con veinte céntimos", "1531.20 EUR"),
        ("500 pesos mexicanos", "500 MXN"),
        ("2,5 milioni di sterline", "2500000 GBP"),
        ("duemilacentottantuno euro", "2181 EUR"),
    ],
)
def test_an_amount_is_read_in_any_language(written, value):
    assert read_value("money", written).value == value


@pytest.mark.parametrize("written", ["zwei drei Euro", "millions d'euros", "tausend tausend Euro"])
def test_words_that_make_no_number_are_not_added_up(written):
    assert read_value("money", written).values == ()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1 234,56", "1234.56"),
        ("1'234.50", "1234.5"),
        ("12,50-", "-12.5"),
        ("1.200,-", "1200"),
        ("2,5 Mio.", "2500000"),
        ("einundzwanzig", "21"),
        ("quatre-vingts", "80"),
        ("drieduizend", "3000"),
        ("doscientas", "200"),
        ("ventitré", "23"),
    ],
)
def test_a_number_is_read_in_any_language(written, value):
    assert read_value("number", written).value == value


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "de"),
        (FRENCH, "fr"),
        (DUTCH, "nl"),
        (SPANISH, "es"),
        (ITALIAN, "it"),
        (ENGLISH, "en"),
        ("RECHNUNG 17\nManaged Hosting for Teams\t12,50", "de"),
        ("We met Oscar de la Renta and Mies van der Rohe at the hotel, which was full.", "en"),
        ("Los Angeles, Las Vegas, El Paso, Del Mar", ""),
        ("Rechnung / Invoice\nBetrag / Amount", ""),
        ("12,50\t03.04.2027", ""),
    ],
)
def test_a_documents_words_settle_its_language(text, language):
    assert ValueReader(text, Conventions()).settled.language == language


OPEN = "2027-04-03 or 2027-03-04"


@pytest.mark.parametrize(
    ("text", "chosen", "value"),
    [
        *((lead + "[03/04/2027]", "", "2027-04-03") for lead in (GERMAN, FRENCH, DUTCH, SPANISH, ITALIAN)),
        ("Rechnung / Facture\n[03.04.2027]", "", "2027-04-03"),
        (ENGLISH + "[03/04/2027]", "", OPEN),
        (ENGLISH + "[03/04/2027]", "mdy", "2027-03-04"),
        ("[03/04/2027] to 03/14/2027", "", "2027-03-04"),
        ("[03/04/2027], due 13/04/27", "", "2027-04-03"),
        ("Date (DD/MM/YYYY): [03/04/2027]", "", "2027-04-03"),
        ("[03/04/2027], due 13/04/2027", "mdy", "2027-04-03"),
        ("[03/04/2027], 13/04/2027 and 04/13/2027", "", OPEN),
        ("[03/04/2027], 13/04/2027 and 04/13/2027", "dmy", OPEN),
        (GERMAN + "[03.04.2027] 04/13/2027", "", OPEN),
        (GERMAN + "[03.04.2027]", "mdy", OPEN),
        ("[03/04/2027], sort code 20-11-45, version 14.2.10, part 7/13/04/2027, X-13-04-2027", "", OPEN),
    ],
)
def test_the_order_of_dates_is_settled_by_evidence_that_agrees(text, chosen, value):
    assert read("date", text, date_order=chosen) == value


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("number", "[1.234] 12,50", "1234"),
        ("number", "[1.234] 12.50", "1.234"),
        ("number", "[1,234] Stk\t12,50 €", "1.234"),
        ("number", "[1.234]", "1.234 or 1234"),
        ("number", "[1.234] for 12,50 € or $13.20", "1.234 or 1234"),
        ("number", GERMAN + "[1.234] Stück", "1234"),
        ("number", GERMAN + "Ziffer 3.12: [1.234] Stück zu 12,50 €", "1234"),
        ("number", GERMAN + "Am 03.04.2027: [1.234] Stück", "1234"),
        ("number", GERMAN + "[1.234] kg zu CHF 12.50", "1.234"),
        ("number", ENGLISH + "It has [1,234] parts.", "1234"),
        ("number", ENGLISH + "It has [1.000] parts.", "1 or 1000"),
        ("money", GERMAN + "[1.234 €]", "1234 EUR"),
        ("money", GERMAN + "[1,789 €] je Liter", "1.789 EUR"),
        ("money", GERMAN + "[1.250 Mio. €]", "1250000000 EUR"),
        ("money", GERMAN + "[2 Billionen Euro]", "2000000000000 EUR"),
        ("money", GERMAN + "[CHF 1.234]", "1.234 CHF or 1234 CHF"),
        ("money", GERMAN + "12,50 € oder [$1,200]", "1200 USD or 1.20 USD"),
        ("money", SPANISH + "[20 mil euros]", "20000 EUR"),
        ("money", SPANISH + "[$12.50]", "12.50 USD or 12.50 MXN"),
        ("money", ENGLISH + "See section 3.12 for the [€1.200].", "1.20 EUR or 1200 EUR"),
        ("money", ENGLISH + "Items 12,15 cost [$1,200].", "1200 USD"),
        ("money", ENGLISH + "[€1.200] and €12,50", "1200 EUR"),
        ("amount", "Betrag in CHF\n[1'234.50]", "1234.50 CHF"),
        ("amount", "Summe\t[12,50-]\nNetto\t10,00 €", "-12.50 EUR"),
        ("percent", GERMAN + "[3,125%]", "3.125%"),
    ],
)
def test_the_decimal_mark_is_settled_by_evidence_that_agrees(kind, text, value):
    assert read(kind, text) == value


@pytest.mark.parametrize(
    ("text", "value", "choices"),
    [
        ("Menge\tBetrag in CHF\n2\t80.00", "CHF", ()),
        ("Alle Preise verstehen sich in Franken. Versand: 5 €", "CHF", ()),
        ("Tous les montants sont exprimés en euros.", "EUR", ()),
        ("Bedrag (EUR)\n12,50", "EUR", ()),
        ("Moneda: MXN\nTotal $12.50", "MXN", ()),
        ("Importi espressi in CHF", "CHF", ()),
        ("12,50 € und CHF 13.00", None, ("CHF", "EUR")),
        ("We also accept USD", None, ("USD",)),
        ("Total 12.50", None, ()),
    ],
)
def test_a_document_settles_its_one_currency_or_gives_the_choices(text, value, choices):
    reading = ValueReader(text, Conventions()).currency()
    assert (reading.value, reading.choices) == (value, choices)


def test_a_value_from_elsewhere_is_not_read_by_the_documents_marks():
    reader = ValueReader(GERMAN + "12,50 €", Conventions())
    assert reader.read_given("number", "1.234").choices == ("1.234", "1234")


def test_a_tax_number_with_no_prefix_is_checked_as_its_documents_language_suggests():
    def problem(lead, number):
        return ValueReader(lead + number, Conventions()).read("tax_id", len(lead), len(lead + number)).problem

    assert problem(ITALIAN, "00743110157") is None
    assert problem(ITALIAN, "00743110158") == "The tax number has a wrong check digit."
    assert problem(SPANISH, "B-58378432") == "The tax number has a wrong check digit."
    assert problem(GERMAN, "00743110158") is None


@pytest.mark.parametrize(("written", "value"), [("2010", "2010"), ("Mai 2027", "2027-05")])
def test_a_field_of_dates_asks_for_a_day_and_a_person_may_still_give_less(written, value):
    kind = Label("Signed", value_type="date", field="one").reads_as
    reading = read_value(kind, written)
    assert reading.value == value
    assert reading.problem.startswith("The field asks for a day")
    assert check_typed_value(kind, value) == value
    assert read_value(kind, "3 May 2027").problem is None
    assert read_value(Label.named("DATE").reads_as, written).problem is None


def test_a_year_that_fills_a_field_of_dates_fails_its_check():
    pipeline = Pipeline.of(["rules"], [Label("Signed", value_type="date", field="one")])
    [span] = pipeline.run(Document("Signed: 2010")).spans
    assert (span.value, Flag.CHECK_FAILED in span.flags) == ("2010", True)

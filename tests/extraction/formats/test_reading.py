import io
import json
import zipfile
from datetime import date

import docx
import openpyxl
import pypdfium2
import pytest

from extraction.errors import InputError
from extraction.formats import FileProblem, ReadOptions, document_to_json, limits, preview, read, read_path


def load(data, name, **options):
    data = data.encode() if isinstance(data, str) else data
    items = list(read(io.BytesIO(data), name, ReadOptions(**options)))
    return [x for x in items if not isinstance(x, FileProblem)], [
        x for x in items if isinstance(x, FileProblem)
    ]


def quotes(document):
    return [(span.text, span.label) for span in document.spans]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(file):
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_text_file_is_kept_exactly_in_any_common_encoding(encoding):
    [document], notices = load("\nCafé\t €5\r\nThanks".encode(encoding), "notes/a.txt")
    assert (document.id, document.text, document.spans) == ("a.txt", "\nCafé\t €5\r\nThanks", None)
    assert len(notices) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding"), [("Договор аренды", "cp1251"), ("契約書です", "shift_jis"), ("Pay $5", "utf-16-le")]
)
def test_another_code_page_is_refused_until_it_is_named(text, encoding):
    with pytest.raises(InputError, match="--encoding"):
        load(text.encode(encoding), "a.txt")
    assert load(text.encode(encoding), "a.txt", encoding=encoding)[0][0].text == text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b'{"text": "\x81"}', "not valid UTF-8"),
        (b"7", "must be an object"),
        (b'{"body": "a"}', "found: body"),
        (b'{"text": "ab", "spans": [{"start": 0, "end": 9, "label": "X"}]}', "0-9 ends past the text"),
        (b'{"text": "ab", "spans": [{"start": 1, "end": 1, "label": "X"}]}', "end after its start"),
        (b'{"text": "ab", "spans": [{"start": 0, "end": 1}]}', '"label" is missing'),
        (b'{"text": "ab", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}', "stands at 1-2"),
        (b'{"text": "a", "meta": {"a": ' + b"[" * 70 + b"]" * 70 + b"}}", "nested"),
        (b'{"text": "a", "meta": ' + b"[" * 5000, "nested"),
    ],
    ids=range(10),
)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(line, cause):
    documents, [problem] = load(b'{"text": "one"}\n' + line + b'\n\n{"text": "two"}', "a.jsonl")
    assert [document.text for document in documents] == ["one", "two"]
    assert str(problem).startswith("a.jsonl, line 2: ")
    assert cause in problem.message


def test_nul_and_lone_surrogates_are_replaced_one_for_one():
    span = {"start": 3, "end": 5, "label": "A\0", "notes": "\udc00"}
    record = {"id": "\0", "text": "\0\ud800 $5", "meta": {"k\0": float("nan")}, "spans": [span]}
    [document], [notice] = load(json.dumps(record), "a.jsonl")
    assert (document.id, document.text, document.meta) == ("\ufffd", "\ufffd\ufffd $5", {"k\ufffd": None})
    assert quotes(document) == [("$5", "A\ufffd")]
    assert not notice.refused


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda records: {"documents": records}])
def test_a_json_array_reads_like_lines(indent, wrap):
    records = [{"ID": n, "Text": "é" * 900} for n in range(100)]
    documents, problems = load(json.dumps(wrap(records), indent=indent), "a.json")
    assert [(d.id, d.text) for d in documents] == [(str(n), "é" * 900) for n in range(100)]
    assert not problems


@pytest.mark.parametrize("count", [2, 200])
def test_a_wrapper_reads_alike_whether_or_not_it_is_large_enough_to_stream(count):
    records = [{"id": str(n), "text": "é" * 900} for n in range(count)]
    wrapper = {"version": 1.5, "labels": ["A"], "errors": [], "rows": [*records, {}], "more": {"a": [{}]}}
    documents, [notice, problem] = load(json.dumps(wrapper, indent=1), "a.json")
    assert "other keys were left out" in notice.message
    assert [{"id": d.id, "text": d.text} for d in documents] == records
    assert f'document {count + 1}: there is no "text" key' in problem.message


def test_a_large_wrapper_is_not_held_to_the_limit_of_one_document(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 1_000)
    documents, problems = load(json.dumps({"documents": [{"text": "a" * 900}] * 200}), "a.json")
    assert (len(documents), problems) == (200, [])


@pytest.mark.parametrize("key", ["text", "body"])
def test_one_large_document_is_not_taken_for_a_wrapper(key):
    record = {"label": [{"start": 0, "end": 1, "text": "5", "labels": ["N"]}], key: "5 " * 40_000}
    [document], _ = load(json.dumps(record), "a.json")
    assert (len(document.text), quotes(document)) == (80_000, [("5", "N")])


@pytest.mark.parametrize("key", ["entities", "tokens", "mentions"])
def test_a_documents_spans_are_not_taken_for_documents_when_its_text_has_another_key(key):
    record = {"content": "Pay $5", key: [{"text": "$5", "start": 4, "end": 6, "label": "M"}]}
    documents, [problem] = load(json.dumps(record), "a.jsonl")
    assert (documents, problem.refused) == ([], True)
    assert "found: content" in problem.message


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ('{"text": "Pay $5", "ents": [{"start": 4, "end": 6, "label": "M"}]}', "a.jsonl"),
        ('{"text": "Pay $5", "annotations": [{"start_offset": 4, "end_offset": 6, "label": 3}]}', "a.jsonl"),
        ('text,label\nPay $5,"[{""end"": 6, ""start"": 4, ""labels"": [""M""]}]"', "a.csv"),
        ("text,entities\nPay $5,\"[(4, 6, 'M')]\"", "a.csv"),
        ("text,start,end,label\nPay $5,4,6,M", "a.csv"),
    ],
)
def test_annotations_that_are_kept_as_metadata_earn_a_notice(data, name):
    [document], [notice] = load(data, name)
    assert (document.text, document.spans, notice.refused) == ("Pay $5", None, False)
    assert "kept as metadata" in notice.message
    assert load(data, name, ignore_spans=True)[1] == []


def test_a_label_studio_task_that_links_to_its_text_is_refused():
    result = [{"value": {"start": 3, "end": 5, "labels": ["M"]}}]
    task = {"data": {"text": "s3://notes/a.txt"}, "annotations": [{"result": result}]}
    documents, [problem] = load(json.dumps([task]), "a.json")
    assert (documents, "link to its text" in problem.message) == ([], True)


def test_langextract_takes_the_keys_that_are_named():
    line = '{"Body": "5 mg", "Ref": 7, "extractions": []}'
    [document], _ = load(line, "a.jsonl", text_column="body", id_column="ref")
    assert (document.id, document.text, document.meta) == ("7", "5 mg", {})


def test_span_text_reveals_utf16_offsets():
    record = {"text": "👍👍 $40 sent", "spans": [{"start": 5, "end": 8, "label": "M", "text": "$40"}]}
    [document], [notice] = load(json.dumps(record), "a.jsonl")
    assert (document.spans[0].start, document.spans[0].text) == (3, "$40")
    assert "UTF-16" in notice.message


def test_doccano_asks_for_the_unit_only_where_it_changes_the_result():
    lines = '{"text": "$4 👍", "label": [[0, 2, "M"]]}\n{"text": "👍 $40 ok", "label": [[3, 6, "M"]]}'
    [document], [problem] = load(lines, "a.jsonl")
    assert (quotes(document), problem.line) == ([("$4", "M")], 2)
    assert quotes(load(lines, "a.jsonl", offsets="utf16")[0][1]) == [("$40", "M")]


def test_label_studio_gives_predictions_or_annotations_as_asked():
    def entry(start, end, text, **more):
        return {"result": [{"value": {"start": start, "end": end, "text": text, "labels": ["D"]}}], **more}

    task = {
        "data": {"body": "5 mg\ndaily", "site": "x"},
        "predictions": [entry(0, 4, "5 mg", score="0.5")],
        "annotations": [entry(0, 10, "5 mg\\ndaily"), entry(0, 1, "5", was_cancelled=True)],
    }
    assert load(json.dumps([task]), "a.json")[0][0].spans[0].confidence == 0.5
    assert quotes(load(json.dumps([task]), "a.json", truth=True)[0][0]) == [("5 mg\ndaily", "D")]


def test_only_accepted_prodigy_tasks_are_ground_truth():
    tasks = [{"text": answer, "spans": [], "answer": answer} for answer in ("accept", "reject", "ignore")]
    assert [d.text for d in load(json.dumps(tasks), "a.json", truth=True)[0]] == ["accept"]


def test_langextract_flags_inexact_matches_and_keeps_unplaced_ones():
    found = {"extraction_class": "D", "extraction_text": "5mg", "alignment_status": "match_fuzzy"}
    extractions = [found | {"char_interval": {"start_pos": 0, "end_pos": 4}}, found | {"char_interval": None}]
    [document], _ = load(json.dumps({"text": "5 mg", "extractions": extractions}), "a.jsonl")
    assert (document.spans[0].flags, document.issues[0].kind) == (("INEXACT_MATCH",), "not_found")


@pytest.mark.parametrize("row", ["{} {}", "{}\t{}", "{} -X- _ {}", "1\t{}\t{}\t-\t-"])
@pytest.mark.parametrize("tags", ["B-L I-L B-L O", "I-L I-L B-L O", "B-L E-L S-L O"])
def test_conll_schemes_and_layouts_agree(row, tags):
    rows = map(row.format, ["New", "York", "7", "#"], tags.split())
    assert quotes(load("\r\n".join(rows), "a.txt")[0][0]) == [("New York", "L"), ("7", "L")]


@pytest.mark.parametrize(
    ("rows", "text", "marked"),
    [
        ("2010\tNN\tB-X\nended\tVB\tO", "2010 ended", "2010"),
        ("2010\tO\tB-X", "2010", "2010"),
        ("1 CD B-NP B-X\n2 CD I-NP O", "1 2", "1"),
        ("1 Oslo B-X\n2 won O", "Oslo won", "Oslo"),
        ("1\tE-mail\tE-mail\tNOUN\tB-X\n2\tus\twe\tPRON\tO", "E-mail us", "E-mail"),
        ("#newdocs B-X\nok O", "#newdocs ok", "#newdocs"),
        ("#a=b\tB-X\nok\tO", "#a=b ok", "#a=b"),
        ("# text = Plan  B-2\nPlan O\nB-2 B-X", "Plan  B-2", "B-2"),
        ("Token\tTag\nOslo\tB-X", "Oslo", "Oslo"),
    ],
)
def test_conll_words_are_told_from_numbers_comments_and_a_header(rows, text, marked):
    [document], problems = load(rows, "a.conll")
    assert (document.text, quotes(document), problems) == (text, [(marked, "X")], [])


def test_a_second_column_of_conll_entities_earns_a_notice():
    [document], [notice] = load("1\tFC\tB-ORG\tO\n2\tBasel\tI-ORG\tB-LOC\n", "a.tsv")
    assert (document.text, quotes(document)) == ("FC Basel", [("Basel", "LOC")])
    assert "only the last was read" in notice.message


@pytest.mark.parametrize(
    "table",
    [
        'id,text,site\nn1,"5 mg, daily",a\n',
        "\ufeffID; Text ;site\r\n\r\n;;\r\nn1;5 mg, daily;a\r\n",
        "Notes, March\n\nid\ttext\tsite\nn1\t5 mg, daily\ta",
        'id, text, site\nn1, "5 mg, daily", a\n',
        'Text\n\nid,text,site\nn1,"5 mg, daily",a\n',
        "TEXT;;\nid;text;site\nn1;5 mg, daily;a\n",
        "sep=;\nid;text;site;\nn1;5 mg, daily;a;\n",
    ],
)
def test_tables_as_people_save_them_read_alike(table):
    [document], problems = load(table, "a.csv")
    assert (document.id, document.text, document.meta, problems) == ("n1", "5 mg, daily", {"site": "a"}, [])


@pytest.mark.parametrize("header", ["id,text", '"id","text"', "document_id,document_text,start,end,label"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_header_of_a_joined_file_is_not_a_document(header, mark):
    documents, [notice] = load(f"{mark}{header}\n1,one\n{mark}{header}\n2,two\n", "a.csv")
    assert [(d.id, d.text) for d in documents] == [("1", "one"), ("2", "two")]
    assert (notice.line, notice.refused) == (3, False)


def test_excels_unicode_text_is_a_table_unless_it_is_said_to_be_text():
    data = "ID\tText\r\n1\tCafé\r\n".encode("utf-16")
    [document], [notice] = load(data, "a.txt")
    assert (document.id, document.text, "--from text" in notice.message) == ("1", "Café", True)
    assert load(data, "a.txt", format="text")[0][0].text == "ID\tText\r\n1\tCafé\r\n"


def test_stray_quotes_that_join_rows_of_a_tsv_earn_a_notice():
    _, [notice] = load('id\ttext\n1\t"Hello\n2\tbye"\n', "a.tsv")
    assert (notice.line, "each look like a row" in notice.message) == (2, True)
    assert load('id\ttext\n1\t"Hello\nbye"\n', "a.tsv")[1] == []


def test_a_row_with_an_unquoted_separator_is_refused():
    documents, [problem] = load("id,text\n1,5 mg, daily\n2,fine\n", "a.csv")
    assert ([d.id for d in documents], problem.line) == (["2"], 2)


def test_a_workbook_is_previewed_and_read_by_chosen_columns():
    book = openpyxl.Workbook()
    for row in (["Export"], [], ["Ref", "Note"], [7, "5 mg"]):
        book.active.append(row)
    assert preview(io.BytesIO(saved(book)), "a.xlsx").columns == ("Ref", "Note")
    with pytest.raises(InputError, match="found: Ref, Note"):
        load(saved(book), "a.xlsx")
    [document], _ = load(saved(book), "a.xlsx", text_column="note", id_column="Ref")
    assert (document.id, document.text) == ("7", "5 mg")


def workbook(rows, strings, prologue=""):
    """With its strings in a table of their own, as Excel saves them."""
    with zipfile.ZipFile(io.BytesIO(saved(openpyxl.Workbook()))) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    part = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    files["[Content_Types].xml"] = files["[Content_Types].xml"].replace("</Types>", part)
    files["xl/sharedStrings.xml"] = f"{prologue}<sst {space}><si>{'</si><si>'.join(strings)}</si></sst>"
    files["xl/worksheets/sheet1.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    return zipped(files)


def text_rows(count):
    return "".join(
        f'<row r="{2 * n + 1}"><c r="C{2 * n + 1}" t="s"><v>{n}</v></c></row>' for n in range(count)
    )


def test_a_workbooks_strings_read_as_excel_shows_them():
    strings = [
        "<t>Text</t>",
        '<r><t xml:space="preserve">Pay </t></r><r><rPr><b/></rPr><t>$5</t></r>',
        '<t>契約</t><rPh sb="0" eb="2"><t>ケイヤク</t></rPh>',
        "<t>a_x000D_\n_xD83D__xDC4D_ _x005F_x0041_</t>",
    ]
    documents, problems = load(workbook(text_rows(4), strings), "a.xlsx")
    assert [(d.line, d.text) for d in documents] == [(3, "Pay $5"), (5, "契約"), (7, "a\r\n👍 _x0041_")]
    assert not problems


@pytest.mark.parametrize(("rows", "prologue"), [(3, ""), (2, '<!DOCTYPE sst [<!ENTITY e "x">]>')])
def test_a_workbook_with_a_missing_string_or_an_entity_is_refused(rows, prologue):
    with pytest.raises(InputError, match="damaged"):
        load(workbook(text_rows(rows), ["<t>text</t>", "<t>a</t>"], prologue), "a.xlsx")


def test_a_workbook_keeps_its_dates_and_passes_over_hidden_sheets():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet(), book.create_sheet()):
        sheet.append(["text", "day"])
        sheet.append([sheet.title, date(2027, 5, 3)])
        sheet.print_area = "A1:B2"
    book["Sheet1"].sheet_state = "hidden"
    documents, _ = load(saved(book), "a.xlsx")
    assert [(d.text, d.meta["day"]) for d in documents] == [("Sheet", "2027-05-03"), ("Sheet2", "2027-05-03")]


def test_html_gives_what_a_browser_shows():
    page = "<title>t</title><p>Pay <b>$5</b>\n &lt; 6<script>x</script>"
    page += "<table><tr><td>a<td><p>b</table></html>end"
    assert load(page, "a.html")[0][0].text == "Pay $5 < 6\n\na\tb\n\nend"


def test_word_tables_stay_in_their_place():
    file = docx.Document()
    file.add_paragraph("Before")
    left, right = file.add_table(1, 2).rows[0].cells
    left.text, right.text = "Fee", "$5"
    file.add_paragraph("After")
    assert load(saved(file), "a.docx")[0][0].text == "Before\n\nFee\t$5\n\nAfter"


def pdf(trailer=""):
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Resources<</Font<</F 7 0 R>>>>/Contents {} 0 R>>"
    objects = [
        *("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>"),
        *(page.format(5), page.format(6)),
        *(f"<<>>stream\nBT/F 9 Tf 9 9 Td({word})Tj ET\nendstream" for word in ("One", "Two")),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{n} 0 obj\n{item}\nendobj\n" for n, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>"


def test_a_span_in_a_pdf_knows_its_page():
    [document], _ = load(pdf(), "a.pdf")
    assert (document.text, document.pages) == ("One\n\nTwo", (0, 5))
    record = document_to_json(document) | {"spans": [{"start": 5, "end": 8, "label": "N"}]}
    assert document_to_json(load(json.dumps(record), "a.jsonl")[0][0])["spans"][0]["page"] == 2


def test_blank_and_encrypted_pdfs_are_named():
    blank = pypdfium2.PdfDocument.new()
    blank.new_page(99, 99)
    with pytest.raises(InputError, match="no text was found"):
        load(saved(blank), "a.pdf")
    with pytest.raises(InputError, match="encrypted"):
        load(pdf(f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"), "a.pdf")


def test_a_folder_and_its_zip_read_alike_and_survive_a_bad_file(tmp_path):
    files = {"a.txt": "5 mg\r\ndaily", "a.ann": "T1\tD 0 4;6 11\t5 mg daily\n", "b.pdf": "no", "c.md": "# C"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
    documents, [problem] = load(zipped(files | {"__MACOSX/._a.txt": "x"}), "all.zip")
    assert ([d.id for d in documents], problem.source) == (["a", "c.md"], "all.zip/b.pdf")
    assert quotes(documents[0]) == [("5 mg\r\ndaily", "D")]
    assert [x.text for x in read_path(tmp_path) if not isinstance(x, FileProblem)] == [
        d.text for d in documents
    ]


def test_a_folder_is_read_in_the_order_of_its_paths_and_a_link_to_a_folder_is_named(tmp_path):
    names = ["B.txt", "a.txt", "a/b/c.txt", "a0.txt", "é.txt", "👍.txt"]
    for name in [*reversed(names), ".git/a.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("a")
    (tmp_path / "loop").symlink_to(tmp_path)
    notice, *documents = read_path(tmp_path)
    assert [document.id for document in documents] == names
    assert (notice.source, notice.refused) == (str(tmp_path / "loop"), False)


def test_a_document_of_five_million_characters_is_read():
    assert len(load("text\n" + "word " * 1_000_000, "a.csv")[0][0].text) == 5_000_000


@pytest.mark.parametrize(
    ("limit", "data", "name"),
    [
        ("MAX_FILE_BYTES", "four", "a.txt"),
        ("MAX_DOCUMENT_CHARACTERS", "four", "a.txt"),
        ("MAX_UNPACKED_BYTES", zipped({"a.txt": "four"}), "a.zip"),
        ("MAX_ARCHIVE_FILES", zipped({"a.txt": "a", "b.txt": "b"}), "a.zip"),
        ("MAX_PAGES", pdf(), "a.pdf"),
    ],
    ids=range(5),
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, data, name):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="limit"):
        load(data, name)


@pytest.mark.parametrize("places", ["1 2;3 4", "0 1;2 3"])
def test_brat_offsets_may_or_may_not_count_a_byte_order_mark(places):
    [document], _ = load(zipped({"a.txt": "\ufeffx\ny", "a.ann": f"T1\tX {places}\tx y"}), "a.zip")
    assert quotes(document) == [("x\ny", "X")]


def test_a_stray_row_in_a_span_table_is_not_a_document():
    documents, [problem] = load("document_id,start,end,label,document_text\na,0,1,X,5 mg\nTotal\n", "a.csv")
    assert ([quotes(d) for d in documents], problem.line) == ([[("5", "X")]], 3)


def word_file(paragraphs, numbering="", styles=""):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    parts = {"document": f"<w:body>{paragraphs}</w:body>", "numbering": numbering, "styles": styles}
    files = {f"word/{name}.xml": f"<w:{name} {namespace}>{xml}</w:{name}>" for name, xml in parts.items()}
    return zipped({"[Content_Types].xml": "<Types/>", **files})


def test_word_list_numbers_are_counted_as_word_shows_them():
    def item(id, level):
        return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{id}"/></w:numPr>'

    forms = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{form}"/>'
        "</w:lvl>"
        for n, (kind, form) in enumerate([*forms, ("bullet", "o")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
    )
    styles = f'<w:style w:styleId="Heading"><w:pPr>{item(1, 0)}</w:pPr></w:style>'
    heading = '<w:pStyle w:val="Heading"/>'
    properties = [heading, *(item(1, n) for n in (1, 2, 2, 3, 3, 4, 1, 2)), heading + item(0, 0), heading]
    paragraphs = "".join(
        f"<w:p><w:pPr>{xml}</w:pPr><w:r><w:t>x</w:t></w:r></w:p>" for xml in [*properties, *[item(2, 0)] * 2]
    )
    [document], _ = load(word_file(paragraphs, numbering, styles), "a.docx")
    numbers = [line.removesuffix("x").strip() for line in document.text.split("\n\n")]
    assert numbers == ["1.", "1.1", "(a)", "(b)", "I)", "II)", "", "1.2", "(a)", "", "2.", "7.", "8."]


def test_a_footnote_mark_does_not_join_the_figure_before_it():
    file = docx.Document()
    paragraph = file.add_paragraph("$1,200")
    paragraph.add_run("1").font.superscript = True
    assert load(saved(file), "a.docx")[0][0].text == "$1,200¹"
    assert load("<p>$5<sup>1</sup> and 75 mg/m<sup>2</sup>", "a.html")[0][0].text == "$5¹ and 75 mg/m2"


@pytest.mark.parametrize("rows", ["Pay $1,200 now\r\nYes, do", '"Pay $1,200 now"\r\n"Yes, do"'])
def test_a_table_of_one_column_keeps_its_commas(rows):
    documents, problems = load(f"text\r\n{rows}\r\n", "a.csv")
    assert ([document.text for document in documents], problems) == (["Pay $1,200 now", "Yes, do"], [])


def test_a_row_that_has_the_word_text_is_not_a_second_header():
    [document], _ = load("text\nCall, text, or write\n", "a.csv")
    assert document.text == "Call, text, or write"


def test_a_w3c_export_is_named_as_unreadable():
    with pytest.raises(InputError, match="W3C Web Annotation does not hold"):
        load('{"@context": "http://www.w3.org/ns/anno.jsonld", "items": []}', "a.json")

"""Scans for tests: text that is drawn, so that each word's true place is known."""

import io
from contextlib import closing

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

FONT = ImageFont.load_default(28)
INVOICE = [
    "Harbour Freight Services",
    "Invoice dated 4 March 2027",
    "The total due is $1,250.00 by bank transfer",
]


def drawn(lines=INVOICE, size=(720, 260)):
    """A page. A line is its text, or `(x, y, text)`."""
    page = Image.new("RGB", size, "white")
    for number, line in enumerate(lines):
        x, y, text = (40, 40 + 50 * number, line) if isinstance(line, str) else line
        ImageDraw.Draw(page).text((x, y), text, "black", FONT)
    return page


def place_of(words, lines=INVOICE, size=(720, 260)):
    """Where `drawn` puts the ink of some words, in shares of the page."""
    number, line = next((number, line) for number, line in enumerate(lines) if words in line)
    x, y = 40 + FONT.getlength(line[: line.index(words)]), 40 + 50 * number
    left, top, right, bottom = FONT.getbbox(words)
    return (x + left) / size[0], (y + top) / size[1], (x + right) / size[0], (y + bottom) / size[1]


def saved(page, format="PNG", *more, **options):
    page.save(
        buffer := io.BytesIO(),
        format,
        **({"save_all": True, "append_images": more} if more else {}),
        **options,
    )
    return buffer.getvalue()


def typed_pdf(*lines, page="/MediaBox[0 0 400 200]"):
    shown = "".join(f"({line})' " for line in lines)
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R{page}/Resources<</Font<</F 5 0 R>>>>/Contents 4 0 R>>",
        f"<<>>stream\nBT/F 12 Tf 18 TL 40 170 Td {shown}ET\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()


def joined(*pdfs):
    with closing(pypdfium2.PdfDocument.new()) as whole:
        for pdf in pdfs:
            with closing(pypdfium2.PdfDocument(pdf)) as part:
                whole.import_pages(part)
        whole.save(buffer := io.BytesIO())
    return buffer.getvalue()

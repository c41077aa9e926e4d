"""The most that a file may hold. Past a limit, the refusal names it."""

MAX_FILE_BYTES = 2 * 1024**3
MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_RECORD_CHARACTERS = 128_000_000  # One document as JSON, HTML or XML, with its escapes, markup and spans.
MAX_MARKUP = 4_000_000  # The tags and attributes of one HTML or Word document.
MAX_JSON_MARKS = 8_000_000  # The commas and opening brackets of one document.
MAX_SEPARATORS = 2_000_000  # In one row of a table, inside quotes or not.
MAX_COLUMNS = 16_384
MAX_CELLS = 1_000_000  # The filled ones of a table that is read whole, as one of known values is.
MAX_STYLES = 200_000  # In a workbook. Excel itself stops at 65,490 cell formats.
MAX_SPANS = 100_000  # In one document.
MAX_NESTING = 64  # Of JSON values.
MAX_UNPACKED_BYTES = 4 * 1024**3  # Of a zip with all that is in it, or of a DOCX or XLSX file.
MAX_ARCHIVE_FILES = 250_000
MAX_ARCHIVE_DEPTH = 2  # A zip in a zip.
MAX_PAGES = 20_000
MAX_SCANNED_PAGES = 2_000  # Of one file.
MAX_PIXELS = 80_000_000  # Of one page of an image. A3 at 600 dots an inch has 70 million.
MAX_MAIL_BYTES = 100 * 1024**2  # Of one email with its attachments. A mailbox may hold many.
MAX_MAIL_PARTS = 1_000
MAX_RTF_BYTES = 5 * 1024**2  # Of an Outlook message's formatted body, as it is compressed.
MAX_ATTACHMENT_DEPTH = 5  # An attachment of an attached email is 2 deep.
MAX_E_INVOICE_BYTES = 50 * 1024**2  # With the files that are attached to it.
MAX_E_INVOICE_MARKUP = 500_000  # Its tags and attributes.
MAX_ID_CHARACTERS = 500
MAX_LABEL_CHARACTERS = 200

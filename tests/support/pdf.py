"""A minimal generator of text PDFs."""

import re
import textwrap

_COLUMN_WIDTH_POINTS = 130


def build_pdf(*page_texts):
    """Return a PDF with one page for each text. Two or more spaces start the next column of a table."""
    page_references = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(page_texts)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{page_references}] /Count {len(page_texts)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for stream in map(_build_content_stream, page_texts):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 2} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, xref_table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for object_number, content in enumerate(objects, 1):
        xref_table += f"{len(body):010} 00000 n \n"
        body += f"{object_number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}{xref_table}{trailer}".encode("cp1252")


def _build_content_stream(text):
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, 90) or [""]]
    operators = [
        f"1 0 0 1 {50 + _COLUMN_WIDTH_POINTS * column} {800 - 14 * row} Tm ({re.sub(r'([()\\])', r'\\\1', cell)}) Tj"
        for row, line in enumerate(lines)
        for column, cell in enumerate(re.split(" {2,}", line))
    ]
    return f"BT /F 11 Tf {' '.join(operators)} ET"

import csv
import datetime
import os
import signal
from contextlib import closing
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.errors import HarkenError
from assistant.retrieval import parser_process
from assistant.retrieval.document_parser import extract_passages
from assistant.retrieval.parsers.markup import parse_html
from assistant.retrieval.parsers.plain_text import parse_delimited_text, parse_plain_text
from assistant.runtime.threads import submit_daemon_task
from tests.support.document_files import write_document
from tests.support.pdf import build_pdf
from tests.support.virtual_sound_card import wait_until

BILLS = """# Household bills

| Bill | Amount | Due |
|---|---|---|
| Broadband | €32 | 3 March |
| Electricity | €84 | 14 March |
"""


def parse_file(path):
    return [(", ".join(passage.headings), passage.text) for passage in extract_passages(path)]


def read_text(path):
    return " ".join(text for _, text in parse_file(path))


@pytest.mark.parametrize(
    "suffix", [".txt", ".md", ".pdf", ".docx", ".odt", ".xlsx", ".pptx", ".html", ".epub", ".csv", ".eml"]
)
def test_table_rows_are_labelled_with_their_header_in_every_format(tmp_path, suffix):
    assert parse_file(write_document(tmp_path / f"bills{suffix}", BILLS))[-2:] == [
        ("Household bills", "Bill: Broadband, Amount: €32, Due: 3 March."),
        ("Household bills", "Bill: Electricity, Amount: €84, Due: 14 March."),
    ]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")])
@pytest.mark.parametrize("preamble", [[], [["Bills, 2027"], []], [["Bills", "", ""], ["Account:", "1234", ""]]])
def test_csv_is_parsed_for_each_dialect_and_preamble(tmp_path, delimiter, encoding, newline, preamble):
    rows = [["Bill", "Amount", "Note"], ["Café", "12,50", 'Says "paid";\nby card'], [], ["Gas", "61,20", ""]]
    with (path := tmp_path / "bills.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=newline).writerows(preamble + rows)
    assert [text for _, text in parse_file(path)[-2:]] == [
        'Bill: Café, Amount: 12,50, Note: Says "paid"; by card.',
        "Bill: Gas, Amount: 61,20.",
    ]


def test_second_table_in_a_sheet_gets_its_own_header(tmp_path):
    (path := tmp_path / "club.csv").write_text("Name,Age,Team\nAda,9,Red\n\nKit\nItem,Price\nShirt,12\n")
    assert parse_file(path)[-1] == ("Kit", "Item: Shirt, Price: 12.")


def test_spreadsheet_cells_are_formatted_as_displayed(tmp_path):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.active.append(["Loan", "Balance", "Rate", "Due", "Branch"])
    workbook.active.append(["Car", 8400.5, 0.049, datetime.date(2027, 5, 4), 42])
    for cell, number_format in [("B2", "[$€-407]#,##0.00"), ("C2", "0.0%"), ("E2", "0000")]:
        workbook.active[cell].number_format = number_format
    workbook.save(path := tmp_path / "loans.xlsx")
    assert read_text(path) == "Loan: Car, Balance: €8,400.50, Rate: 4.9%, Due: 4 May 2027, Branch: 0042."


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "The rent is €900. The de-\nposit is €1,800.", "The rent is €900. The deposit is €1,800."),
        ("a.txt", "Use check-in B. The check-\r\nin opens at six.", "Use check-in B. The check-in opens at six."),
        ("a.md", "A ticket is ~~€12~~ €15.", "A ticket is €15."),
        ("a.md", "<!-- draft: €9 -->\n\nA <b>ticket</b> is €15. <!-- check -->", "A ticket is €15."),
        ("a.html", "<script>x=1</script><p hidden>€9</p><p>A&nbsp;ticket is <del>€12</del> €15.", "A ticket is €15."),
        ("a.html", "<dl><dt>Ticket<dd>€15</dl>", "Ticket: €15."),
        ("a.html", "<!-- nothing else -->", ""),
    ],
)
def test_text_is_read_as_a_reader_sees_it(tmp_path, name, content, expected):
    (path := tmp_path / name).write_bytes(content.encode())
    assert read_text(path) == expected


def test_docx_omits_struck_text(tmp_path):
    import docx

    document = docx.Document()
    paragraph = document.add_paragraph("A ticket is ")
    paragraph.add_run("€12 ").font.strike = True
    paragraph.add_run("€15.")
    document.save(path := tmp_path / "prices.docx")
    assert read_text(path) == "A ticket is €15."


def test_pdf_pages_are_joined_without_running_heads_and_page_numbers(tmp_path):
    bodies = ["The de-\nposit is returned within", "ten days.", "Pets are allowed."]
    pages = [f"Lease\n\n{body}\n\nPage {number}" for number, body in enumerate(bodies, 1)]
    (path := tmp_path / "lease.pdf").write_bytes(build_pdf(*pages))
    assert parse_file(path) == [("Lease", "The deposit is returned within ten days. Pets are allowed.")]


def test_mail_includes_its_sender_body_and_readable_attachments(tmp_path):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café bills", "Zoë <zoe@example.com>"
    message.set_content("The café’s bills are attached.", charset="cp1252", cte="quoted-printable")
    attachment = write_document(tmp_path / "bills.xlsx", BILLS).read_bytes()
    for name, content in [("bills.xlsx", attachment), ("broken.docx", b"damaged")]:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    (path := tmp_path / "mail.eml").write_bytes(bytes(message))
    for expected in ["From: Zoë <zoe@example.com>", "The café’s bills are attached.", "Bill: Electricity, Amount: €84"]:
        assert expected in read_text(path)


@pytest.mark.parametrize("suffix", [".docx", ".xlsx", ".pptx", ".epub", ".odt"])
def test_damaged_container_raises_with_cause(tmp_path, suffix):
    (path := tmp_path / f"broken{suffix}").write_bytes(b"PK nothing more")
    with pytest.raises(HarkenError, match="it is damaged"):
        extract_passages(path)


@settings(max_examples=150)
@given(st.text('ab A1.-|:;,"\t\n<>/=', max_size=60))
def test_text_parsers_accept_any_input(text):
    for parse_text in (parse_plain_text, parse_delimited_text, parse_html):
        assert len(list(parse_text(text))) <= len(text) + 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("suffix", [".txt", ".md"])
def test_text_is_decoded_for_each_encoding_and_newline(tmp_path, encoding, newline, suffix):
    path = tmp_path / f"menu{suffix}"
    path.write_text("The café’s crème brûlée costs €4,\nand is made\xa0daily.\n", encoding, newline=newline)
    assert parse_file(path) == [("", "The café’s crème brûlée costs €4, and is made daily.")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("amount", ["€950", "£950", "950¥", "900–950"])
def test_single_non_ascii_character_is_decoded(tmp_path, encoding, amount):
    (path := tmp_path / "lease.txt").write_text(f"Lease\nThe rent is {amount} a month.\n", encoding)
    assert parse_file(path) == [("Lease", f"The rent is {amount} a month.")]


def test_ligatures_are_decomposed_and_numerals_are_preserved(tmp_path):
    (path := tmp_path / "bread.txt").write_text("Sift 1½ cups of ﬂour over 10² raisins.", "utf-8")
    assert parse_file(path) == [("", "Sift 1½ cups of flour over 10² raisins.")]


def test_ansi_codes_and_padding_are_removed(tmp_path):
    (path := tmp_path / "log.txt").write_text("The backup is \x1b[32mcomplete\x1b[0m, and it took an hour.\0\n")
    assert parse_file(path) == [("", "The backup is complete, and it took an hour.")]


def test_encrypted_pdf_and_oversized_text_raise_with_cause(tmp_path):
    encryption_entry = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /Root"
    (tmp_path / "locked.pdf").write_bytes(build_pdf("Secret").replace(b"/Root", encryption_entry.encode()))
    (tmp_path / "huge.txt").touch()
    os.truncate(tmp_path / "huge.txt", 5_000_001)
    for name, cause in [("locked.pdf", "needs a password"), ("huge.txt", "larger than 5 MB")]:
        with pytest.raises(HarkenError, match=cause):
            extract_passages(tmp_path / name)


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_CPU_SECONDS", 0.1, "0.1 seconds"), ("MAX_MEMORY_MB", 1, "1 MB of memory")]
)
def test_parsing_aborts_at_resource_limit(tmp_path, monkeypatch, limit, value, cause):
    (slow_file := tmp_path / "slow.md").write_text("[" * 1_000_000)
    monkeypatch.setattr(parser_process, limit, value)
    with closing(parser_process.ParserSandbox()) as sandbox, pytest.raises(HarkenError, match=cause):
        sandbox.extract_passages(slow_file)


def test_parser_crash_fails_only_current_file(tmp_path):
    (tmp_path / "lease.md").write_text("The rent is 1,150 euros.")
    (slow_file := tmp_path / "slow.md").write_text("[" * 1_000_000)
    with closing(parser_process.ParserSandbox()) as sandbox:
        task = submit_daemon_task(lambda: sandbox.extract_passages(slow_file))
        assert wait_until(lambda: sandbox._worker and sandbox._worker.is_ready)
        os.kill(sandbox._worker.pid, signal.SIGKILL)
        with pytest.raises(HarkenError, match="crashed the reader"):
            task.result()
        assert "1,150" in sandbox.extract_passages(tmp_path / "lease.md")[0].text


def test_close_aborts_parsing(tmp_path):
    (slow_file := tmp_path / "slow.md").write_text("[" * 1_000_000)
    sandbox = parser_process.ParserSandbox()
    task = submit_daemon_task(lambda: sandbox.extract_passages(slow_file))
    assert wait_until(lambda: sandbox._worker)
    sandbox.close()
    with pytest.raises(HarkenError):
        task.result(timeout=30)

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.desktop.files import FileIndex, FileTable, check_safe_to_open
from assistant.errors import HarkenError

NOW = datetime(2027, 3, 10, 14, tzinfo=UTC)  # a Wednesday
FILE_AGES_DAYS = {
    "Downloads/": 30,
    "Documents/": 30,
    "Pictures/": 30,
    "code/site/downloads/": 0,
    "Documents/Taxes/": 9,
    "Downloads/boarding-pass.pdf": 1,
    "Downloads/setup.zip": 0,
    "Documents/Q3_BudgetFinal.xlsx": 7,
    "Documents/Budget notes.docx": 2,
    "Documents/Résumé.pdf": 90,
    "Documents/timesheet.ods": 20,
    "Documents/Taxes/2025.pdf": 400,
    "Documents/Taxes/2026.pdf": 40,
    "Documents/Invoice 007.pdf": 50,
    "Documents/Mom's recipes.txt": 60,
    "Documents/Home insurance.pdf": 70,
    "Documents/Отчёт.odt": 70,
    "Pictures/Screenshot 1.png": 3,
    "Pictures/Screenshot 2.png": 2,
}


@pytest.fixture(scope="module")
def table():
    table = FileTable(Path("/home/jo"))
    for name, days in FILE_AGES_DAYS.items():
        path = Path("/home/jo", name)
        table.add(str(path.parent), path.name, (NOW - timedelta(days)).timestamp(), name.endswith("/"))
    return table


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("my downloads", "Downloads"),
        ("the documents folder", "Documents"),
        ("my photos", "Pictures"),
        ("my home folder", ""),
        ("tax folder", "Documents/Taxes"),
        ("the PDF I saved yesterday", "Downloads/boarding-pass.pdf"),
        ("PDFs from yesterday", "Downloads/boarding-pass.pdf"),
        ("the last thing I downloaded", "Downloads/setup.zip"),
        ("my latest screenshot", "Pictures/Screenshot 2.png"),
        ("the budget spreadsheet", "Documents/Q3_BudgetFinal.xlsx"),
        ("q three budget", "Documents/Q3_BudgetFinal.xlsx"),
        ("budget from last week", "Documents/Q3_BudgetFinal.xlsx"),
        ("the document I edited on Monday", "Documents/Budget notes.docx"),
        ("budget notes dot docx", "Documents/Budget notes.docx"),
        ("my CV", "Documents/Résumé.pdf"),
        ("time sheet", "Documents/timesheet.ods"),
        ("2025 taxes", "Documents/Taxes/2025.pdf"),
        ("invoice seven", "Documents/Invoice 007.pdf"),
        ("mom's recipe", "Documents/Mom's recipes.txt"),
        ("home insurence", "Documents/Home insurance.pdf"),
        ("отчет", "Documents/Отчёт.odt"),
    ],
)
def test_search_ranks_described_file_first(table, description, expected):
    assert table.search_files(description, NOW)[0].path == Path("/home/jo", expected)


@pytest.mark.parametrize(
    "description", ["the file", "wedding plans", "invoice 8", "budget video", "the PDF I saved today"]
)
def test_search_without_match_returns_nothing(table, description):
    assert table.search_files(description, NOW) == []


@given(st.text(max_size=30))
def test_search_accepts_arbitrary_text(table, description):
    assert len(table.search_files(description, NOW)) <= len(table)


def test_index_tracks_renames_and_skips_excluded_entries(tmp_path):
    for name in ("Downloads/old plan.txt", ".cache/plan.txt", "app/node_modules/plan.txt", "a/b/deep plan.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "broken plan").symlink_to(tmp_path / "nowhere")
    (tmp_path / os.fsdecode(b"\xff.txt")).touch()
    index = FileIndex(tmp_path)
    index.start_scan().join()

    def search_file_names():
        return {file.path.name for file in index.search_files("plan", NOW)}

    assert search_file_names() == {"old plan.txt", "deep plan.txt"}
    (tmp_path / "Downloads" / "old plan.txt").rename(tmp_path / "Downloads" / "new plan.txt")
    assert search_file_names() == {"new plan.txt", "deep plan.txt"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("go.SH", b"ls"), ("a.desktop", b""), ("a.pdf.exe", b""), ("notes.txt", b"#!/bin/sh\n"), ("a.pdf", b"\x7fELF")],
)
def test_executable_is_rejected_directly_and_through_symlink(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "holiday.jpg").symlink_to(tmp_path / name)
    for path in (tmp_path / name, tmp_path / "holiday.jpg"):
        with pytest.raises(HarkenError, match="is a program"):
            check_safe_to_open(path)


def test_document_with_executable_bit_and_directory_with_script_suffix_are_allowed(tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"%PDF-1.7")
    (tmp_path / "report.pdf").chmod(0o777)
    (tmp_path / "next.js").mkdir()
    assert [check_safe_to_open(path) for path in tmp_path.iterdir()] == [None, None]

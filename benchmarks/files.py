"""Measure the file index's build time, search latency and memory use.

python -m benchmarks.files [NUMBER_OF_FILES]
"""

import random
import statistics
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import psutil

from assistant.desktop.files import FileIndex

WORDS = ("budget", "report", "invoice", "notes", "draft", "photo", "plan", "letter", "scan", "final", "meeting", "tax")
SUFFIXES = ("pdf", "docx", "xlsx", "jpg", "png", "txt", "py", "mp3")
QUERIES = ("my downloads", "the budget spreadsheet", "the PDF I saved today", "my latest file", "invoise 4711")
FILES_PER_DIRECTORY = 50


def create_files(home_directory: Path, file_count: int) -> None:
    choose = random.Random(0).choice
    for file_index in range(file_count):
        if file_index % FILES_PER_DIRECTORY == 0:
            directory = (
                home_directory
                / choose(("Documents", "Downloads", "Pictures"))
                / choose(WORDS)
                / f"project {file_index}"
            )
            directory.mkdir(parents=True)
        (directory / f"{choose(WORDS)}_{choose(WORDS)} {file_index}.{choose(SUFFIXES)}").touch()


def main(file_count: int) -> None:
    with tempfile.TemporaryDirectory() as home_directory:
        create_files(Path(home_directory), file_count)
        index, process = FileIndex(Path(home_directory)), psutil.Process()
        initial_rss, start_time = process.memory_info().rss, time.perf_counter()
        index.start_scan().join()
        seconds, megabytes = time.perf_counter() - start_time, (process.memory_info().rss - initial_rss) / 1e6
        print(f"{file_count:,} files: indexed in {seconds:.2f} s, into {megabytes:.0f} MB")
        for query in QUERIES:
            search_times = []
            for _ in range(9):
                start_time = time.perf_counter()
                matches = index.search_files(query, datetime.now().astimezone())
                search_times.append(time.perf_counter() - start_time)
            print(f"{statistics.median(search_times) * 1000:7.1f} ms  {query} ({len(matches)} found)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

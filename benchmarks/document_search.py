"""Search a generated corpus with model-written questions, and report accuracy, time and memory.

python -m benchmarks.document_search [SIZE ...]    # default: 1000
"""

import itertools
import multiprocessing
import random
import re
import statistics
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from benchmarks.documents import DATA_DIRECTORY, QUESTIONS_PATH, load_questions, open_indexer
from tests.support.pdf import build_pdf

DOCUMENT_TYPES = tomllib.loads((DATA_DIRECTORY / "templates.toml").read_text("utf-8"))["kinds"]
FIRST_NAMES = ["Priya", "Tomas", "Amara", "Jonas", "Mei", "Oscar", "Leila", "Hugo", "Ingrid", "Kofi"]
LAST_NAMES = ["Nair", "Berg", "Okafor", "Silva", "Chen"]
PEOPLE = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]
CITIES = re.findall(
    r"\w+",
    "Leeds Porto Ghent Turin Lyon Graz Malmo Cork Bergen Krakow Bilbao Basel Dundee Tartu Split Brno Utrecht Aarhus "
    "Bremen Nantes Bristol Verona Seville Lille Gdansk",
)


def render_template(template, rng, **names):
    template = re.sub(r"<(.*?)>", lambda match: rng.choice(match[1].split("|")), template)
    return template.format(
        **names,
        other=rng.choice(PEOPLE),
        brand=rng.choice(["Meridian", "Halcyon", "Northgate", "Juniper", "Atlas"]),
        money=f"{rng.randrange(80, 3000):,} euros",
        date=f"{rng.randint(1, 28)} {rng.choice(['March', 'May', 'June', 'October'])}",
        ordinal=rng.choice(["first", "third", "tenth"]),
        n=rng.randint(10, 39),
        hour=rng.randint(2, 9),
    )


def generate_corpus(output_directory, document_count):
    """Write `document_count` files and return (question, source path, prefix of the answer paragraph) tuples."""
    rng = random.Random(11)
    subjects = rng.sample(list(itertools.product(range(len(DOCUMENT_TYPES)), PEOPLE, CITIES)), document_count)
    questions = {}
    for index, (type_index, person, city) in enumerate(subjects):
        title = DOCUMENT_TYPES[type_index]["title"].format(person=person, city=city)
        paragraphs = [render_template(template, rng) for template, _ in DOCUMENT_TYPES[type_index]["paragraphs"]]
        path = output_directory / f"scan-{index:05}.{rng.choice(['txt', 'md', 'pdf'])}"
        text = "\n\n".join(["# " * (path.suffix == ".md") + title, *rng.sample(paragraphs, len(paragraphs))])
        path.write_bytes(build_pdf(text) if path.suffix == ".pdf" else text.encode())
        for (_, question), paragraph in zip(DOCUMENT_TYPES[type_index]["paragraphs"], paragraphs, strict=True):
            if question not in questions:
                questions[question] = (question.format(person=person, city=city), path, paragraph[:25])
                break
    return list(questions.values())


def time_calls(function, texts):
    """Return the result of `function` for each of `texts`, and a summary of the wall-clock and CPU times."""
    results, times_ms, start_cpu_time = [], [], time.process_time()
    for text in texts:
        start_time = time.perf_counter()
        results.append(function(text))
        times_ms.append((time.perf_counter() - start_time) * 1000)
    cpu_ms = (time.process_time() - start_cpu_time) * 1000 / len(texts)
    return results, f"{statistics.median(times_ms):.1f} ms median, {max(times_ms):.1f} at most; mean CPU {cpu_ms:.1f}"


def run_benchmark(document_count):
    with tempfile.TemporaryDirectory() as corpus_directory, tempfile.TemporaryDirectory() as cache_directory:
        texts, paths, prefixes = zip(*generate_corpus(Path(corpus_directory), document_count), strict=True)
        general_texts = [question["text"] for question in load_questions(QUESTIONS_PATH)["general"]]
        rss_bytes, start_time = psutil.Process().memory_info().rss, time.perf_counter()
        with open_indexer(Path(corpus_directory), Path(cache_directory)) as indexer:
            indexing_seconds = time.perf_counter() - start_time
            indexer.defer_indexing(600)
            index, documents = indexer.index, indexer.get_question_answerer()
            hit_lists, search_time = time_calls(
                lambda text: index.search_passages(text, index.encoder.encode([text])[0]), texts
            )
            answers, answer_time = time_calls(documents.find_evidence, texts)
            general_answers, general_time = time_calls(documents.find_evidence, general_texts)
            rss_bytes = psutil.Process().memory_info().rss - rss_bytes
    hit_count = sum(
        any(hit.passage.path == path and prefix in hit.passage.text for hit in hits)
        for hits, path, prefix in zip(hit_lists, paths, prefixes, strict=True)
    )
    is_right_file = [answer.topic.paths == (path,) for answer, path in zip(answers, paths, strict=True) if answer]
    return (
        f"{document_count:,} documents: indexing {indexing_seconds:.0f} s; memory {rss_bytes / 1e6:.0f} MB\n"
        f"  search: right passage in the top three for {hit_count} of {len(texts)}; {search_time}\n"
        f"  answer: {sum(is_right_file)} from its file, {is_right_file.count(False)} from another; {answer_time}\n"
        f"  general questions: {sum(map(bool, general_answers))} of {len(general_texts)} answered; {general_time}"
    )


if __name__ == "__main__":
    for document_count in map(int, sys.argv[1:] or [1000]):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            print(executor.submit(run_benchmark, document_count).result())

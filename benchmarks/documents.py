"""Ask questions about documents through the dialogue manager, each in a new conversation, and score the replies.

python -m benchmarks.documents [DIRECTORY] [--llm NAME_OR_PATH] [--threads N] [--verbose]

DIRECTORY holds files/ and questions.toml, as docs/documents.md describes. The default is the development set.
"""

import argparse
import contextlib
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from assistant.chat.citations import strip_citations
from assistant.retrieval.document_indexer import DocumentIndexer
from tests.support import models
from tests.support.chat_driver import ChatDriver
from tests.support.dialogue_driver import load_encoder
from tests.support.document_files import write_document

DATA_DIRECTORY = Path(__file__).with_name("document_data")
QUESTIONS_PATH = DATA_DIRECTORY / "questions.toml"


def load_questions(path):
    return tomllib.loads(path.read_text("utf-8"))


def write_documents(output_directory):
    for name, markdown in tomllib.loads((DATA_DIRECTORY / "documents.toml").read_text("utf-8")).items():
        write_document(output_directory / name, markdown)
    return output_directory


@contextlib.contextmanager
def open_indexer(document_directory, cache_directory=None):
    with contextlib.closing(DocumentIndexer([document_directory], cache_directory, load_encoder(), print)) as indexer:
        indexer.up_to_date.wait()
        indexer.wait_for_reader()
        yield indexer


def contains_answer(reply, question):
    text = " ".join(strip_citations(reply).lower().split())
    return any(" ".join(answer.lower().split()) in text for answer in question["answers"])


def grade_result(result, question):
    """Return the outcome's name. Only a cited reply counts as right or wrong."""
    if "source" not in question:
        return "answered from the documents" if result.sources else "passed"
    if not result.sources:
        return "not answered from the documents"
    if question["source"] not in [Path(source).name for source in result.sources]:
        return "false citation"
    return "right" if contains_answer(result.reply, question) else "wrong"


def ask_question(driver, text):
    """Run a turn in a new conversation. An uncited reply is not generated, since its text is not scored."""
    driver.manager.reset()
    turn = driver.manager.commit_turn(driver.plan_turn(text))
    if not turn.needs_generation:
        return driver.manager.finish_turn(turn, turn.result.reply)
    stream = driver.manager.generate_reply(turn)
    if stream.draft and stream.draft.plan.llm_prompt and not stream.draft.plan.sources:
        stream.cancel()
        return driver.manager.finish_turn(turn, "(left to the language model)", stream)
    return driver.manager.finish_turn(turn, "".join(stream), stream)


def score_directory(document_directory, questions, arguments):
    model_path = None if arguments.llm == "none" else models.STORE.fetch_model("llm", arguments.llm)
    with contextlib.closing(ChatDriver(model_path, folders=[document_directory], threads=arguments.threads)) as driver:
        driver.chat.documents.up_to_date.wait()
        print(driver.chat.documents.status, *driver.chat.documents.skipped_files.items())
        for group_name, group in questions.items():
            outcomes = Counter()
            for question in group:
                result = ask_question(driver, question["text"])
                outcomes[outcome := grade_result(result, question)] += 1
                if arguments.verbose and outcome not in ("right", "passed"):
                    print(f"  {outcome}: {question['text']} -> {' '.join(result.intents)} {result.reply!r}", flush=True)
            print(f"{group_name} ({len(group)}): {dict(outcomes)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("--llm", default="SmolLM2-1.7B-Instruct", help='a catalogue name, a GGUF file or "none"')
    parser.add_argument("--threads", type=int, default=1, help="for the language model")
    parser.add_argument("--verbose", action="store_true", help="print each failure")
    arguments = parser.parse_args()
    if directory := arguments.directory:
        score_directory(directory / "files", load_questions(directory / "questions.toml"), arguments)
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        score_directory(write_documents(Path(temporary_directory)), load_questions(QUESTIONS_PATH), arguments)


if __name__ == "__main__":
    main()

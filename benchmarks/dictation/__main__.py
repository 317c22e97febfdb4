"""Measure dictation, or train its models.

python -m benchmarks.dictation punctuation [FILE]
python -m benchmarks.dictation disfl-qa [--split dev]
python -m benchmarks.dictation release
python -m benchmarks.dictation train [MODEL...]
"""

import argparse
from pathlib import Path

from benchmarks.dictation import accuracy, corpus, release, training
from tests.support.dialogue_driver import load_encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("punctuation").add_argument(
        "path",
        type=Path,
        nargs="?",
        default=corpus.TEXT_DIRECTORY / "test_punctuation.tsv",
        help="lines of `ordinary<TAB>sentence` and `spoken<TAB>as said<TAB>expected text`",
    )
    commands.add_parser("disfl-qa").add_argument("--split", choices=("dev", "test"), default="test")
    commands.add_parser("release")
    commands.add_parser("train").add_argument("models", nargs="*", choices=list(training.TRAINERS))
    arguments = parser.parse_args()
    match arguments.command:
        case "punctuation":
            accuracy.report_punctuation(accuracy.create_dictation_function(), arguments.path)
        case "disfl-qa":
            accuracy.report_cleanup(accuracy.create_dictation_function(), arguments.split)
        case "release":
            release.report_release_latency()
        case "train":
            for name in arguments.models or training.TRAINERS:
                training.TRAINERS[name](load_encoder())


if __name__ == "__main__":
    main()

"""Trains the two text models on complete turns, and on their prefixes at random words."""

import itertools
import pickle
from collections import Counter
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from assistant.runtime.threads import map_in_parallel
from assistant.turn_taking.end_of_turn.features import MAX_TEXT_WORDS, extract_final_words, extract_text_features
from assistant.turn_taking.end_of_turn.ngrams import BUCKET_COUNT, NgramModel, hash_ngrams
from benchmarks.end_of_turn import sentences
from benchmarks.hesitations import load_caller_turns

WRITTEN_REPEAT_COUNT = 3  # Oversamples the written sentences, which are few and cover forms that the others lack.
FILLED_PAUSE_RATE = 0.02
FREQUENT_WORD_COUNT = 300
NGRAM_PREFIX_COUNT = 3  # Per turn.
CALLER_PREFIX_FACTOR = 3  # Unscripted speech has more pauses than a prepared request.
NGRAM_L2_PENALTY = 2.0
MAX_PUBLIC_TURN_WORDS = 13  # The prefixes of longer sentences are often complete.
MAX_SAMPLED_TURN_WORDS = 10
ENCODED_TURN_COUNT = 7000


class Turn(NamedTuple):
    words: tuple[str, ...]
    source: str  # "written", "public" or "callers".
    previous_request: str = ""  # The request that sets up the dialogue state.


def list_complete_turns():
    """Return the turns that the text models are trained on, and those that are reserved for their fusion."""

    def create_turns(texts, source, previous_request=""):
        return [Turn(tuple(extract_final_words(text)), source, previous_request) for text in texts]

    written_turns = [
        turn for request, answer in sentences.load_answers() for turn in create_turns([answer], "written", request)
    ]
    for group in ("questions", "remarks", "short_commands"):
        written_turns += create_turns(sentences.load_written_sentences(group), "written")
    texts = itertools.chain(sentences.sample_commands(), *sentences.load_public_sentences())
    turns = [
        *(written_turns + create_turns(sentences.fill_frames(), "written")) * WRITTEN_REPEAT_COUNT,
        *create_turns((text for text in texts if len(text.split()) <= MAX_PUBLIC_TURN_WORDS), "public"),
        *create_turns(
            (sentences.group_digits(turn["text"]) for turn in load_caller_turns(is_held_out=False)), "callers"
        ),
    ]
    training_turns, reserved_turns = [], []
    for turn in turns:
        if 0 < len(turn.words) < MAX_TEXT_WORDS:
            (reserved_turns if sentences.is_reserved_for_speech(" ".join(turn.words)) else training_turns).append(turn)
    return training_turns, reserved_turns


def generate_examples(turns, prefix_count, complete_turns=()):
    """Yield (turn, is_complete) for each of `turns`, and for up to `prefix_count` of its prefixes.

    A prefix that is in `turns` or `complete_turns` is omitted, except for callers, who do pause after such prefixes.
    """
    complete_texts = {turn.words for turn in (*turns, *complete_turns)}
    for index, turn in enumerate(turns):
        rng = Random(f"{index} {turn.words}")
        yield turn, True
        for _ in range(
            min(prefix_count * (CALLER_PREFIX_FACTOR if turn.source == "callers" else 1), len(turn.words) - 1)
        ):
            filled_pause = (rng.choice(["um", "uh", "er"]),) if rng.random() < FILLED_PAUSE_RATE else ()
            if (
                prefix := turn.words[: rng.randrange(1, len(turn.words))] + filled_pause
            ) not in complete_texts or turn.source == "callers":
                yield turn._replace(words=prefix), False


def train_ngram_model(turns):
    word_counts = Counter(word for turn in turns for word in turn.words if not word[0].isdigit())
    frequent_words = frozenset(word for word, _ in word_counts.most_common(FREQUENT_WORD_COUNT))
    examples, labels = zip(*generate_examples(turns, NGRAM_PREFIX_COUNT), strict=True)
    columns = np.array([hash_ngrams(example.words, frequent_words) for example in examples], np.int32)
    row_starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    matrix = csr_matrix((np.ones(columns.size), columns.ravel(), row_starts), shape=(len(examples), BUCKET_COUNT))
    matrix.sum_duplicates()
    classifier = LogisticRegression(
        alpha=NGRAM_L2_PENALTY, solver="newton-cg", fit_intercept=False, class_weight="balanced"
    )
    return NgramModel(classifier.fit(matrix, labels).coef_[0].astype(np.float32), frequent_words)


def sample_examples(turns, turn_count, complete_turns=(), preferred_sources=()):
    """Return examples from `turn_count` of the short `turns`, for a model whose features are slow to compute."""
    short_turns = [turn for turn in turns if len(turn.words) <= MAX_SAMPLED_TURN_WORDS]
    short_turns.sort(
        key=lambda turn: (turn.source not in preferred_sources, sentences.compute_hash(" ".join(turn.words)))
    )
    return list(generate_examples(list(dict.fromkeys(short_turns))[:turn_count], 1, (*turns, *complete_turns)))


def load_encoded_examples(cache_directory):
    """Return the cached features and labels."""
    batches = [pickle.loads(path.read_bytes()) for path in sorted((cache_directory / "text").glob("*.pickle"))]
    features, labels = zip(*batches, strict=True)
    return np.concatenate(features, dtype=np.float32), np.concatenate(labels)


def cache_encoded_examples(turns, encoder, cache_directory):
    (cache_directory / "text").mkdir(parents=True, exist_ok=True)
    for index, batch in enumerate(
        itertools.batched(sample_examples(turns, ENCODED_TURN_COUNT, preferred_sources=["written"]), 500, strict=False)
    ):
        if not (path := cache_directory / "text" / f"{index}.pickle").exists():
            texts, labels = [turn.words for turn, _ in batch], [is_complete for _, is_complete in batch]
            vectors = map_in_parallel(partial(extract_text_features, encoder=encoder), texts, max_threads=2)
            path.write_bytes(pickle.dumps((np.array(vectors, np.float16), np.array(labels))))

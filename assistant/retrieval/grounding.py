"""Finds the passage that answers a question. The costly models see only what the index's search lets through."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz import fuzz, process

from assistant.embeddings.encoder import Encoder
from assistant.language.en import document_cues, question_forms
from assistant.language.en.lexicon import extract_keywords, extract_stems, stem_word
from assistant.retrieval.document_index import DocumentIndex, SearchHit
from assistant.retrieval.passage import Passage, PassageKind
from assistant.retrieval.reader import PassageReader, Reading
from assistant.text.tokens import WORD, split_words

MIN_LOG_ODDS = 0.0
_CONCLUSIVE_LOG_ODDS = 2.5  # No further candidate is read after one that reaches this.
_MAX_RERANKED_PASSAGES = 6
_MAX_READ_PASSAGES = 3
_MAX_SEARCH_SCORE_DEFICIT = 0.55
_MIN_NAME_SIMILARITY = 80
_MAX_RANK_DEFICIT = 5.0
_SEARCH_SCORE_WEIGHT = 6.0  # In the ranking score, relative to the reranker's logit.


@dataclass(frozen=True)
class Gate:
    """The minimum scores for a passage to reach each costlier stage."""

    keyword_coverage: float
    search_score: float
    relevance: float
    max_irrelevant_hits: int = _MAX_RERANKED_PASSAGES  # Reranking ends if this many leading hits lack `relevance`.


# The fewer signs that a question concerns the user, the likelier it is general knowledge, which must not be delayed.
SINGLE_FILE_GATE = Gate(keyword_coverage=0, search_score=0.2, relevance=-11)
PERSONAL_GATE = Gate(keyword_coverage=0, search_score=0.4, relevance=-9.5, max_irrelevant_hits=4)
DEFINITE_GATE = Gate(keyword_coverage=0.2, search_score=0.5, relevance=-6.5, max_irrelevant_hits=2)
INDEFINITE_GATE = Gate(keyword_coverage=0.4, search_score=0.8, relevance=0, max_irrelevant_hits=1)


@dataclass(frozen=True)
class DocumentTopic:
    """What the previous document answer was about, for resolving a follow-up question."""

    paths: tuple[Path, ...]
    question: str = ""
    subject: str = ""  # The referent of a pronoun.


@dataclass(frozen=True)
class Excerpt:
    """Text that was taken, or computed, from one file."""

    path: Path
    items: Sequence[str]


def search_candidates(
    index: DocumentIndex, question: str, gate: Gate, file_path: Path | None = None
) -> list[SearchHit]:
    vector = index.encoder.encode_cached(question)
    hits = index.search_passages(question, vector, _MAX_RERANKED_PASSAGES, gate.keyword_coverage, file_path)
    min_score = max(gate.search_score, hits[0].score - _MAX_SEARCH_SCORE_DEFICIT) if hits else 0
    names = question_forms.extract_proper_names(question)
    return [hit for hit in hits if hit.score >= min_score and _mentions_names(hit, names)]


def read_candidates(reader: PassageReader, question: str, hits: Sequence[SearchHit], gate: Gate) -> Iterator[Reading]:
    """Rerank `hits`, and read the best of them lazily, in order."""
    ranked_hits = []
    for hit_count, hit in enumerate(hits, 1):
        if (relevance := reader.score_relevance(question, hit.passage)) >= gate.relevance:
            ranked_hits.append((relevance + _SEARCH_SCORE_WEIGHT * hit.score, hit))
        elif not ranked_hits and hit_count == gate.max_irrelevant_hits:
            break
    ranked_hits.sort(key=lambda pair: -pair[0])
    for score, hit in ranked_hits[:_MAX_READ_PASSAGES]:
        if (rank_deficit := ranked_hits[0][0] - score) <= _MAX_RANK_DEFICIT:
            yield reader.read_passage(question, hit, rank_deficit)


def find_answer(reader: PassageReader, question: str, hits: Sequence[SearchHit], gate: Gate) -> Reading | None:
    readings = []
    for reading in read_candidates(reader, question, hits, gate):
        readings.append(reading)
        if reading.log_odds >= _CONCLUSIVE_LOG_ODDS:
            break
    best_reading = max(readings, key=lambda reading: reading.log_odds, default=None)
    return best_reading if best_reading and best_reading.log_odds >= MIN_LOG_ODDS else None


def build_topic(question: str, passage: Passage) -> DocumentTopic:
    if passage.kind is PassageKind.RECORD:
        return DocumentTopic((passage.path,), question, passage.record_name)
    stems, nouns = extract_stems(f"{passage.title} {passage.text}"), question_forms.extract_nouns(question)
    phrases = [phrase[0] for phrase in _find_keyword_phrases(question)]
    subject = max(
        phrases,
        key=lambda phrase: (extract_stems(phrase) <= stems, bool(nouns & {*phrase.lower().split()})),
        default="",
    )
    return DocumentTopic((passage.path,), question, subject)


def resolve_follow_up(encoder: Encoder, question: str, topic: DocumentTopic) -> list[tuple[str, Path | None]]:
    """Return the self-contained questions that `question` may stand for, each with the file to search, best first."""
    if fragment := document_cues.extract_elliptical_fragment(question):
        # The fragment replaces the word of the previous question that it most resembles: "Oslo" replaces "Lisbon".
        keywords = " ".join(word for word in WORD.findall(fragment) if extract_keywords(word))
        words = [word for word in WORD.finditer(topic.question) if extract_keywords(word[0])]
        resolutions: list[tuple[str, Path | None]] = []
        if words and keywords:
            vector = encoder.encode_cached(keywords)
            word = max(words, key=lambda word: float(encoder.encode_cached(word[0]) @ vector))
            resolutions.append((topic.question[: word.start()] + keywords + topic.question[word.end() :], None))
        return [*resolutions, (f"What is {fragment}?", topic.paths[0])]
    if topic.subject and stem_word(topic.subject.lower()) not in extract_stems(question):
        return [(document_cues.replace_pronoun(question, topic.subject), topic.paths[0])]
    return []


def _mentions_names(hit: SearchHit, names: set[str]) -> bool:
    """Return whether each of `names` is in the file, or is in the passage with another spelling or ending."""
    words = split_words(f"{hit.passage.title} {hit.passage.text}")
    return all(
        process.extractOne(name, words, scorer=fuzz.ratio, score_cutoff=_MIN_NAME_SIMILARITY)
        for name in names & hit.missing_keywords
    )


def _find_keyword_phrases(text: str) -> Iterator[re.Match[str]]:
    """Yield the maximal runs of keywords in `text`."""
    masked_text = WORD.sub(lambda word: word[0] if extract_keywords(word[0]) else "|" * len(word[0]), text)
    return re.finditer(rf"{WORD.pattern}(?: {WORD.pattern})*", masked_text)

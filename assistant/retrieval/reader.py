"""Reads retrieved passages with the cross-encoders, and estimates whether each one answers a question."""

import bisect
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assistant.embeddings.cross_encoders import AnswerExtractor, EntailmentModel, Reranker, load_cross_encoder
from assistant.embeddings.encoder import Encoder
from assistant.events import EventCallback
from assistant.language.en import question_forms
from assistant.language.en.document_cues import verbalize_record
from assistant.language.en.lexicon import extract_keywords, extract_stems, stem_word
from assistant.retrieval.document_index import SearchHit
from assistant.retrieval.passage import Passage, PassageKind, terminate_sentence
from assistant.text.spelling import fold_letters

_NUMBER_PATTERN = re.compile(r"\d+(?:[.,:]\d+)*")
_MIN_ENTAILMENT_PROBABILITY = 0.6
_MARGIN_LIMIT = 20.0
_FILE_KEYWORD_MATCH = 0.8  # For a keyword that occurs in the passage's file, but not in the quotation or its title.
_MAX_QUOTED_FIELDS = 6


class AnswerFeatures(NamedTuple):
    rank_deficit: float  # By how much the best candidate's ranking score exceeds this one's.
    passage_margin: float  # The extractor's margin over "no answer", on the whole passage.
    positive_margin: float  # The same, or 0 if it is negative.
    quotation_margin: float  # The margin on the quotation alone, with the question depersonalized.
    log_entailment: float  # Of the statement that the question and the extracted answer make together.
    keyword_match: float  # The mean similarity of each keyword of the question to its closest word in the quotation.
    unmatched_noun_count: float  # The nouns of the question that are in neither the quotation nor its title.
    lacks_name: float  # 1 if a name or a number in the question occurs nowhere in the file; otherwise 0.
    type_mismatch: float  # 1 if the answer lacks the type that the question expects, such as a date.
    is_record: float
    bias: float = 1.0


# Logistic regression, fitted by `python -m benchmarks.fit_answer_weights`.
_WEIGHTS = AnswerFeatures(
    rank_deficit=-1.08,
    passage_margin=0.03,
    positive_margin=0.16,
    quotation_margin=0.13,
    log_entailment=0.44,
    keyword_match=6.03,
    unmatched_noun_count=-1.25,
    lacks_name=-1.98,
    type_mismatch=-4.34,
    is_record=-0.9,
    bias=-2.89,
)


@dataclass(frozen=True)
class Reading:
    passage: Passage
    answer: str  # The extracted span.
    quotation: str  # The sentence, list item or table row that contains it.
    features: AnswerFeatures

    @property
    def log_odds(self) -> float:
        """That `quotation` answers the question."""
        return math.sumprod(self.features, _WEIGHTS)


@dataclass(frozen=True)
class PassageReader:
    encoder: Encoder
    reranker: Reranker
    extractor: AnswerExtractor
    entailment_model: EntailmentModel

    def score_relevance(self, question: str, passage: Passage) -> float:
        return self.reranker.score_passages(question, [f"{passage.title}. {' '.join(_get_sentences(passage))}"])[0]

    def read_passage(self, question: str, hit: SearchHit, rank_deficit: float) -> Reading:
        passage, sentences = hit.passage, _get_sentences(hit.passage)
        text = " ".join(sentences)
        span = self.extractor.extract_answer(question, text, passage.title)
        sentence_ends = list(itertools.accumulate(len(sentence) + 1 for sentence in sentences))
        first, last = (bisect.bisect(sentence_ends, offset) for offset in (span.start, max(span.end - 1, span.start)))
        if passage.kind is PassageKind.RECORD:
            quotation, premise = _quote_record(question, passage, first), text
        else:
            quotation, premise = (
                " ".join(sentences[first : last + 1]),
                " ".join(sentences[max(first - 1, 0) : last + 1]),
            )
        answer = text[span.start : span.end]
        plain_question = question_forms.depersonalize_question(question)
        quotation_span = self.extractor.extract_answer(plain_question, quotation, passage.title)
        statement = question_forms.build_statement(question, answer)
        scores = self.entailment_model.score_entailment(f"{passage.title}. {premise}", statement)
        # A passage answers a yes-no question by contradicting its statement too.
        entailment = scores.entailment + scores.contradiction * question_forms.is_polar_question(question)
        matches = self._match_keywords(question, hit, quotation)
        features = AnswerFeatures(
            rank_deficit,
            max(span.margin, -_MARGIN_LIMIT),
            max(span.margin, 0),
            max(quotation_span.margin, -_MARGIN_LIMIT),
            math.log(entailment),
            float(np.mean([*matches.values()] or [0])),
            sum(matches[noun] < 1 for noun in question_forms.extract_nouns(question)),
            any(matches.get(name, 0) < 1 for name in question_forms.extract_names(question) & hit.missing_keywords),
            question_forms.is_type_mismatch(question, f"{text} {passage.title}", span.start, span.end),
            passage.kind is PassageKind.RECORD,
        )
        return Reading(passage, answer, quotation, features)

    def is_supported(self, premise: str, statement: str) -> bool:
        """Return whether `premise` entails `statement`. Numbers are also compared, since the model confuses them."""
        return (
            set(_NUMBER_PATTERN.findall(statement)) <= set(_NUMBER_PATTERN.findall(premise))
            and self.entailment_model.score_entailment(premise, statement).entailment >= _MIN_ENTAILMENT_PROBABILITY
        )

    def _match_keywords(self, question: str, hit: SearchHit, quotation: str) -> dict[str, float]:
        """Return the similarity of each keyword of `question` to the closest word of `quotation` and its title."""
        text = f"{hit.passage.title} {quotation}"
        stems, words = extract_stems(fold_letters(text)), set(extract_keywords(text))

        def match_keyword(keyword: str) -> float:
            if stem_word(fold_letters(keyword)) in stems:
                return 1.0
            vector = self.encoder.encode_cached(keyword)
            similarity = max((float(self.encoder.encode_cached(word) @ vector) for word in words), default=0)
            return similarity if keyword in hit.missing_keywords else max(similarity, _FILE_KEYWORD_MATCH)

        return {keyword: match_keyword(keyword) for keyword in extract_keywords(question)}


def _get_sentences(passage: Passage) -> Sequence[str]:
    """Return one sentence for each line of `passage`. The models were trained on prose, not on tables."""
    lines = verbalize_record(passage.lines) if passage.kind is PassageKind.RECORD else passage.lines
    return [terminate_sentence(line) for line in lines]


def _quote_record(question: str, record: Passage, answer_index: int) -> str:
    """Return the whole of a narrow row. Of a wide one, return the first field, the answer and those asked about."""
    stems = extract_stems(question)
    fields = [
        field
        for index, field in enumerate(record.lines)
        if len(record.lines) <= _MAX_QUOTED_FIELDS or index in (0, answer_index) or stems & extract_stems(field)
    ]
    return terminate_sentence(", ".join(fields))


def load_passage_reader(encoder: Encoder, emit: EventCallback) -> PassageReader:
    """Load the cross-encoders, downloading any that are missing."""
    return PassageReader(
        encoder,
        load_cross_encoder(Reranker, emit=emit),
        load_cross_encoder(AnswerExtractor, emit=emit),
        load_cross_encoder(EntailmentModel, emit=emit),
    )

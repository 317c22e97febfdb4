"""Plans a reply from the user's documents, and checks what the language model writes about them."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from assistant.chat.citations import cite_excerpts
from assistant.chat.length_policy import FULL
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ResponsePlan
from assistant.chat.state import ChatState
from assistant.language.en import document_cues
from assistant.language.en.lexicon import compute_stem_coverage, extract_stems
from assistant.retrieval.document_indexer import DocumentIndexer
from assistant.retrieval.document_qa import Evidence
from assistant.retrieval.grounding import DocumentTopic, Excerpt
from assistant.retrieval.passage import Passage, format_spoken_name, terminate_sentence
from assistant.retrieval.reader import PassageReader
from assistant.retrieval.whole_document import select_key_sentences
from assistant.text.sentences import stream_sentences

_MAX_QUOTED_WORDS = 45  # A shorter quotation is the reply itself, which is exact and needs no generation.
_SUMMARY_INPUT_CHARS = 2400
_EXTRACTIVE_SUMMARY_CHARS = 900
_MAX_SUMMARY_SENTENCES = 10
_PREMISE_SENTENCE_COUNT = 3
_MIN_SEGMENT_COVERAGE = 0.35  # The fraction of a source sentence's stems that a summary needs in order to cover it.
_LIST_MARKER_PATTERN = re.compile(r"(?m)^\s*(?:[-*•]|\d+\.)\s+|\*\*")


def plan_document_response(
    text: str, topic: DocumentTopic | None, next_state: ChatState, indexer: DocumentIndexer | None
) -> ResponsePlan | None:
    """Return a cited reply to `text`, or None if the documents have none. `topic` is that of the previous turn."""
    if not (indexer and (documents := indexer.get_question_answerer())):
        return None
    next_state = replace(next_state, length_profile=FULL)
    if passages := documents.find_document_to_summarize(text, topic):
        return plan_summary(documents.reader, passages, next_state)
    if not (evidence := documents.find_evidence(text, topic)):
        return None
    return plan_evidence_response(documents.reader, evidence, next_state)


def plan_evidence_response(reader: PassageReader, evidence: Evidence, next_state: ChatState) -> ResponsePlan:
    plan = ResponsePlan(
        replace(next_state, document_topic=evidence.topic),
        cite_excerpts(evidence.excerpts),
        sources=evidence.topic.paths,
    )
    if not evidence.answer or len((quotation := evidence.excerpts[0].items[0]).split()) <= _MAX_QUOTED_WORDS:
        return plan
    return replace(
        plan,
        llm_prompt=document_cues.ANSWER_PROMPT.format(text=quotation, question=evidence.topic.question),
        output_filter=functools.partial(filter_answer, reader, evidence),
    )


def plan_not_found_response(
    text: str, topic: DocumentTopic | None, next_state: ChatState, indexer: DocumentIndexer | None
) -> ResponsePlan | None:
    """Return a refusal if only the documents could have answered `text`, so that the language model must not guess."""
    if indexer and (skipped_file := indexer.find_unread_document(text)):
        reply = document_cues.format_unread_document(skipped_file[0].name, skipped_file[1])
    elif document_cues.refers_to_documents(text):
        reply = _explain_missing_answer(indexer)
    elif topic and document_cues.is_follow_up_question(text) and len(extract_stems(text)) <= 1:
        reply = document_cues.format_not_found(format_spoken_name(topic.paths[0]))
        next_state = replace(next_state, document_topic=topic)
    else:
        return None
    return ResponsePlan(next_state, reply, kind=ReplyKind.REFUSAL)


def filter_answer(reader: PassageReader, evidence: Evidence, deltas: Iterable[str]) -> Iterator[str]:
    """Yield the first sentence of `deltas`, cited, if it has the answer and follows from the quotation; else that."""
    (excerpt,) = evidence.excerpts
    sentence = next(stream_sentences(deltas), "").strip()
    has_answer = evidence.answer.lower() in sentence.lower()
    is_supported = has_answer and reader.is_supported(excerpt.items[0], sentence)
    yield cite_excerpts([replace(excerpt, items=[sentence]) if is_supported else excerpt])


def filter_summary(reader: PassageReader, passages: Sequence[Passage], deltas: Iterable[str]) -> Iterator[str]:
    """Yield the sentences of `deltas` that `passages` support, then the key sentence of each part that they omit."""
    segments = select_key_sentences(passages, _SUMMARY_INPUT_CHARS)
    source_sentences = list(itertools.chain(*segments))
    vectors = reader.encoder.encode(source_sentences)
    citation = document_cues.format_citation(format_spoken_name(passages[0].path))
    summary = ""
    for raw_sentence in itertools.islice(stream_sentences(deltas), _MAX_SUMMARY_SENTENCES):
        sentence = " ".join(_LIST_MARKER_PATTERN.sub("", raw_sentence).split())
        closest_indices = np.argsort(-vectors @ reader.encoder.encode([sentence])[0])[:_PREMISE_SENTENCE_COUNT]
        premise = " ".join([f"{passages[0].title}.", *(source_sentences[index] for index in sorted(closest_indices))])
        if extract_stems(sentence) - extract_stems(summary) and reader.is_supported(premise, sentence):
            yield f"{'' if summary else citation} {terminate_sentence(sentence)}"
            summary += f" {sentence}"
    if not summary:
        yield _summarize_extractively(passages)
        return
    for key_sentences, segment in zip(select_key_sentences(passages, 0), segments, strict=False):
        if all(compute_stem_coverage(extract_stems(item), summary) < _MIN_SEGMENT_COVERAGE for item in segment):
            yield f" {key_sentences[0]}"


def plan_summary(reader: PassageReader, passages: Sequence[Passage], next_state: ChatState) -> ResponsePlan | None:
    if not (segments := select_key_sentences(passages, _SUMMARY_INPUT_CHARS)):
        return None
    topic = DocumentTopic((passages[0].path,))
    return ResponsePlan(
        replace(next_state, document_topic=topic),
        _summarize_extractively(passages),
        llm_prompt=document_cues.SUMMARY_PROMPT.format(text="\n\n".join([passages[0].title, *map(" ".join, segments)])),
        output_filter=functools.partial(filter_summary, reader, passages),
        sources=topic.paths,
    )


def _summarize_extractively(passages: Sequence[Passage]) -> str:
    segments = select_key_sentences(passages, _EXTRACTIVE_SUMMARY_CHARS)
    return cite_excerpts([Excerpt(passages[0].path, [" ".join(segment) for segment in segments])])


def _explain_missing_answer(indexer: DocumentIndexer | None) -> str:
    if not (indexer and indexer.directories):
        return document_cues.NO_DIRECTORIES_REPLY
    if not indexer.reader:
        return document_cues.MODELS_MISSING_REPLY
    return document_cues.NOT_FOUND_REPLY if indexer.up_to_date.is_set() else document_cues.STILL_READING_REPLY

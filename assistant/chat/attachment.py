"""A file that the user hands to the conversation, and the reply to a request about it."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from assistant.chat.document_answers import plan_evidence_response, plan_summary
from assistant.chat.length_policy import FULL, TASK
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ResponsePlan
from assistant.chat.state import ChatState
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.events import EventCallback
from assistant.language.en import document_cues
from assistant.language.en.lexicon import extract_stems, is_wh_question
from assistant.retrieval import grounding
from assistant.retrieval.directory_scanner import describe_unsupported_suffix
from assistant.retrieval.document_index import DocumentIndex
from assistant.retrieval.document_parser import SUPPORTED_SUFFIXES
from assistant.retrieval.document_qa import DocumentQa
from assistant.retrieval.parser_process import ParserSandbox
from assistant.retrieval.passage import Passage, format_spoken_name
from assistant.retrieval.reader import load_passage_reader

_EMBEDDING_BATCH_SIZE = 16
_MAX_MATERIAL_CHARS = 4000
_MAX_MATERIAL_PASSAGES = 8


@dataclass(frozen=True)
class Attachment:
    path: Path
    documents: DocumentQa  # Its index is in memory, and holds only this file.


def load_attachment(
    path: Path, encoder: Encoder, emit: EventCallback, on_progress: Callable[[int, int], None]
) -> Attachment:
    """Parse and embed `path`. `on_progress` receives the embedded and total passage counts, and may raise to cancel."""
    passages = _extract_passages(path)
    index = DocumentIndex(None, encoder)
    index.put_file(path, "", passages)
    embedded_count = 0
    while batch := index.read_unembedded_passages(_EMBEDDING_BATCH_SIZE):
        on_progress(embedded_count, len(passages))
        index.put_embeddings({passage_id: index.encode_passage(passage) for passage_id, passage in batch.items()})
        embedded_count += len(batch)
    index.publish_snapshot()
    return Attachment(path, DocumentQa(index, load_passage_reader(encoder, emit)))


def plan_attachment_response(text: str, attachment: Attachment, state: ChatState) -> ResponsePlan:
    """Plan a summary, a cited answer or, for any other request, an LLM reply that has the file's text as input."""
    path, documents = attachment.path, attachment.documents
    topic = state.document_topic if state.document_topic and state.document_topic.paths == (path,) else None
    next_state = replace(state.advance_turn(), length_profile=FULL, document_topic=topic)
    passages = documents.index.read_document(path)
    description = document_cues.parse_summary_request(text)
    is_summary_request = description is not None and extract_stems(description) <= (
        document_cues.GENERIC_STEMS | extract_stems(passages[0].title)
    )
    if is_summary_request and (plan := plan_summary(documents.reader, passages, next_state)):
        return plan
    if question := document_cues.extract_question(text):
        evidence = documents.answer_question(question, grounding.SINGLE_FILE_GATE, path)
        if evidence := evidence or (documents.find_evidence(text, topic) if topic else None):
            return plan_evidence_response(documents.reader, evidence, next_state)
        if is_wh_question(question) and extract_stems(question):  # The LLM would invent the missing fact.
            return ResponsePlan(
                next_state, document_cues.format_not_found(format_spoken_name(path)), kind=ReplyKind.REFUSAL
            )
    selected_passages = _select_passages(documents.index, passages, text)
    material = "\n".join(passage.text for passage in selected_passages)[:_MAX_MATERIAL_CHARS]
    preface = [document_cues.PARTIAL_READING_NOTICE] * (len(selected_passages) < len(passages))
    return ResponsePlan(
        replace(next_state, length_profile=TASK),
        llm_prompt=document_cues.ATTACHMENT_PROMPT.format(text=material, request=text),
        output_filter=lambda deltas: itertools.chain(preface, deltas),
        sources=(path,),
    )


def _extract_passages(path: Path) -> list[Passage]:
    try:
        if path.suffix.lower() not in SUPPORTED_SUFFIXES:
            raise HarkenError(describe_unsupported_suffix(path))
        if not path.is_file():
            raise HarkenError("it is not a regular file")
        with contextlib.closing(ParserSandbox()) as parser:
            if not (passages := parser.extract_passages(path)):
                raise HarkenError("it holds no text")
    except HarkenError as error:
        raise HarkenError(document_cues.format_unread_document(path.name, str(error))) from error
    return passages


def _select_passages(index: DocumentIndex, passages: list[Passage], request: str) -> list[Passage]:
    """Return all `passages` if they fit in a prompt, and otherwise those closest to `request`, in reading order."""
    if sum(len(passage.text) + 1 for passage in passages) <= _MAX_MATERIAL_CHARS:
        return passages
    hits = index.search_passages(request, index.encoder.encode_cached(request), _MAX_MATERIAL_PASSAGES)
    return sorted((hit.passage for hit in hits), key=passages.index)

"""Selects what the documents hold for a request: a quotation, a list, a comparison or the material for a summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assistant.language.en import document_cues
from assistant.language.en.question_forms import has_definite_reference, is_generic_question
from assistant.retrieval import grounding, whole_document
from assistant.retrieval.document_index import DocumentIndex
from assistant.retrieval.grounding import DocumentTopic, Excerpt, Gate
from assistant.retrieval.passage import Passage
from assistant.retrieval.reader import PassageReader


@dataclass(frozen=True)
class Evidence:
    excerpts: Sequence[Excerpt]
    topic: DocumentTopic
    answer: str = ""  # The span that answers `topic.question`, if one does.


@dataclass(frozen=True)
class DocumentQa:
    index: DocumentIndex
    reader: PassageReader

    def find_document_to_summarize(self, text: str, topic: DocumentTopic | None) -> Sequence[Passage]:
        """Return the passages of the document that `text` asks to have summarized, if it asks that."""
        if (description := document_cues.parse_summary_request(text)) is None:
            return []
        if topic and document_cues.is_generic_reference(description):
            return self.index.read_document(topic.paths[0])
        paths = whole_document.find_documents(self.index, description)
        return self.index.read_document(paths[0]) if paths else []

    def find_evidence(self, text: str, topic: DocumentTopic | None = None) -> Evidence | None:
        if (comparison := document_cues.parse_comparison(text)) and (
            excerpts := whole_document.compare_subjects(self.index, self.reader, comparison)
        ):
            return Evidence(excerpts, DocumentTopic(tuple(dict.fromkeys(excerpt.path for excerpt in excerpts))))
        if not (question := document_cues.extract_question(text)):
            return None
        if topic and document_cues.is_follow_up_question(text):
            for resolved_question, path in grounding.resolve_follow_up(self.index.encoder, text, topic):
                if evidence := self.answer_question(resolved_question, grounding.PERSONAL_GATE, path):
                    return evidence
        if description := document_cues.extract_described_document(text):
            paths = whole_document.find_documents(self.index, description)
            return self.answer_question(question, grounding.SINGLE_FILE_GATE, paths[0]) if paths else None
        if document_cues.refers_to_documents(text) or document_cues.is_first_person(text):
            return self.answer_question(question, grounding.PERSONAL_GATE)
        if is_generic_question(text):
            return None
        gate = grounding.DEFINITE_GATE if has_definite_reference(question) else grounding.INDEFINITE_GATE
        return self.answer_question(question, gate)

    def answer_question(self, question: str, gate: Gate, file_path: Path | None = None) -> Evidence | None:
        hits = grounding.search_candidates(self.index, question, gate, file_path)
        if excerpt := whole_document.find_list(self.index, question, hits):
            return Evidence([excerpt], DocumentTopic((excerpt.path,), question))
        if not (reading := grounding.find_answer(self.reader, question, hits, gate)):
            return None
        path, topic = reading.passage.path, grounding.build_topic(question, reading.passage)
        if items := whole_document.expand_list(self.index, question, reading.passage):
            return Evidence([Excerpt(path, items)], topic)
        return Evidence([Excerpt(path, [reading.quotation])], topic, reading.answer)

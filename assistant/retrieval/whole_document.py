"""Requests that one passage cannot serve: a document's key sentences, a complete list, and a comparison."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from assistant.language.en import document_cues
from assistant.language.en.document_cues import Comparison
from assistant.language.en.lexicon import extract_keywords, extract_stems
from assistant.retrieval.document_index import DocumentIndex, SearchHit
from assistant.retrieval.grounding import PERSONAL_GATE, Excerpt, search_candidates
from assistant.retrieval.passage import Passage, PassageKind, format_spoken_name, terminate_sentence
from assistant.retrieval.reader import PassageReader
from assistant.retrieval.table_queries import query_table

_MAX_SEGMENTS = 12
_MAX_SAMPLED_PASSAGES = 50  # For each segment.
_MIN_KEY_SENTENCE_WORDS = 4
_MAX_DOCUMENT_CANDIDATES = 30
_MIN_TITLE_SIMILARITY = 0.4  # From which "lease" denotes the "Tenancy agreement".
_COMPARISON_SUMMARY_CHARS = 500


def find_documents(index: DocumentIndex, description: str) -> list[Path]:
    """Return the files that `description` denotes, best first."""
    keywords = [word for word in extract_keywords(description) if extract_stems(word) - document_cues.GENERIC_STEMS]
    query = " ".join(keywords or extract_keywords(description))
    if not query:
        return []
    vector, stems = index.encoder.encode_cached(query), extract_stems(query)
    scores: dict[Path, float] = {}
    for hit in index.search_passages(query, vector, _MAX_DOCUMENT_CANDIDATES):
        if (path := hit.passage.path) not in scores:
            titles = [format_spoken_name(path), *hit.passage.headings[:1]]
            coverage = len(stems & extract_stems(" ".join(titles))) / len(stems)
            similarity = max(float(index.encoder.encode_cached(title) @ vector) for title in titles)
            is_named = not hit.missing_keywords and (coverage > 0 or len(keywords) < len(extract_keywords(description)))
            is_paraphrased = len(hit.missing_keywords) == 1 and similarity >= _MIN_TITLE_SIMILARITY
            is_specific = all(word.islower() for word in description.split()[1:])  # A name has no paraphrase.
            scores[path] = 1 + coverage + similarity if is_named else similarity * (is_paraphrased and is_specific)
    return sorted((path for path in scores if scores[path] > 0), key=lambda path: -scores[path])


def select_key_sentences(passages: Sequence[Passage], max_chars: int) -> list[list[str]]:
    """Return sentences from each segment of a document, in reading order, taking the segments' best ones in turns."""
    segments = [
        list(dict.fromkeys(item for passage in segment for item in _get_items(passage)))
        for segment in _split_into_segments(passages)
    ]
    stems = {sentence: extract_stems(sentence) for segment in segments for sentence in segment}
    frequencies = Counter(stem for sentence_stems in stems.values() for stem in sentence_stems)

    def score_sentence(sentence: str) -> float:
        centrality = sum(math.log1p(frequencies[stem]) for stem in stems[sentence]) / math.sqrt(len(sentence))
        return centrality * (1 + 0.3 * any(map(str.isdigit, sentence)))

    rankings = [sorted(segment, key=score_sentence, reverse=True) for segment in segments]
    selected: set[str] = set()
    for round_index, sentences in enumerate(itertools.zip_longest(*rankings)):
        for sentence in filter(None, sentences):
            if len(sentence) <= max_chars or round_index == 0:
                selected.add(sentence)
                max_chars -= len(sentence)
    return [chosen for segment in segments if (chosen := [sentence for sentence in segment if sentence in selected])]


def find_list(index: DocumentIndex, question: str, hits: Sequence[SearchHit]) -> Excerpt | None:
    """Return all the items of the section, or all the labelled lines or table rows, that `question` names."""
    stems = extract_stems(question) - document_cues.GENERIC_STEMS
    aggregation, remainder = document_cues.parse_aggregation(question)
    # No table contains the words of "the most expensive", so they would keep it out of `hits`.
    table_hits = search_candidates(index, remainder, PERSONAL_GATE) if aggregation else hits
    if table_hit := next((hit for hit in table_hits[:3] if hit.passage.kind is PassageKind.RECORD), None):
        section = index.read_section(table_hit.passage)
        labels = table_hit.passage.lines[0].partition(": ")[0]
        records = [row for row in section if row.kind is PassageKind.RECORD and row.lines[0].startswith(labels)]
        if items := query_table(question, records):
            return Excerpt(table_hit.passage.path, items)
    if not document_cues.may_request_list(question):
        return None
    for passage in (hit.passage for hit in hits):
        if not (topic_stems := stems - extract_stems(" ".join([passage.path.stem, *passage.headings[:-1]]))):
            continue
        labels_stems = [extract_stems(line.partition(": ")[0]) for line in passage.lines if ": " in line]
        is_heading = len(passage.headings) > 1 and topic_stems == _get_specific_stems(passage.headings[-1])
        if is_heading or (passage.kind is not PassageKind.RECORD and any(map(stems.issuperset, labels_stems))):
            items = _collect_items(index.read_document(passage.path), stems)
            if len(items) > 1:
                return Excerpt(passage.path, items)
    return None


def expand_list(index: DocumentIndex, question: str, passage: Passage) -> list[str] | None:
    """Return the whole list of which `passage` is a part, unless `question` singles out some of its items."""
    if passage.kind is not PassageKind.LIST or not document_cues.may_request_list(question):
        return None
    stems = extract_stems(question)
    names_list = bool(passage.headings) and bool(stems & extract_stems(passage.headings[-1]))
    if not names_list or (stems - extract_stems(passage.title)) & extract_stems(passage.text):
        return None
    return [line for part in index.read_section(passage) if part.kind is PassageKind.LIST for line in part.lines]


def compare_subjects(index: DocumentIndex, reader: PassageReader, comparison: Comparison) -> list[Excerpt] | None:
    """Return what the documents say about each subject, which is a table row or a document."""
    rows = [_find_record(index, subject) for subject in comparison.subjects]
    if len(rows) > 1 and all(rows):
        return [Excerpt(row.path, [row.text]) for row in rows if row]
    matches = [find_documents(index, subject) or _find_mentions(index, subject) for subject in comparison.subjects]
    paths = matches[0][:2] if len(matches) == 1 else [path for paths in matches for path in paths[:1]]
    if len(set(paths)) < 2:
        return None
    return [Excerpt(path, _describe_aspect(index, reader, path, comparison.aspect)) for path in paths]


def _describe_aspect(index: DocumentIndex, reader: PassageReader, path: Path, aspect: str) -> list[str]:
    if not extract_keywords(aspect):
        return list(itertools.chain(*select_key_sentences(index.read_document(path), _COMPARISON_SUMMARY_CHARS)))
    query = document_cues.PRICE_QUESTION if document_cues.PRICE_CUE.search(aspect) else aspect
    hits = index.search_passages(query, index.encoder.encode_cached(query), file_path=path)
    readings = [reader.read_passage(query, hit, 0) for hit in hits]
    return [max(readings, key=lambda reading: reading.log_odds).quotation] if readings else []


def _find_record(index: DocumentIndex, subject: str) -> Passage | None:
    stems = extract_stems(subject)
    for hit in index.search_passages(subject, index.encoder.encode_cached(subject)):
        if hit.keyword_coverage == 1 and stems & extract_stems(hit.passage.record_name):
            return hit.passage
    return None


def _find_mentions(index: DocumentIndex, subject: str) -> list[Path]:
    """Return the files that contain `subject`, if it is a name."""
    hits = index.search_passages(subject, index.encoder.encode_cached(subject)) if not subject.islower() else []
    return [hit.passage.path for hit in hits if not hit.missing_keywords]


def _get_specific_stems(text: str) -> set[str]:
    return extract_stems(text) - document_cues.GENERIC_STEMS


def _collect_items(passages: Sequence[Passage], stems: set[str]) -> list[str]:
    """Return the lines whose heading or label, together with the titles above it, accounts for all of `stems`."""
    items = []
    for passage in passages:
        title_stems = extract_stems(passage.title)
        heading_stems = _get_specific_stems(" ".join(passage.headings[1:][-1:]))
        for item in _get_lines(passage):
            label_stems = _get_specific_stems(item.partition(": ")[0]) if ": " in item else set()
            if any(name and name <= stems <= name | title_stems for name in (heading_stems, label_stems)):
                items.append(item)
    return items


def _get_lines(passage: Passage) -> Sequence[str]:
    return [passage.text] if passage.kind is PassageKind.RECORD else passage.lines


def _get_items(passage: Passage) -> list[str]:
    """Return the statements of `passage`, without salutations and repeated headings."""
    if passage.kind is PassageKind.LIST and all(len(line.split()) <= _MIN_KEY_SENTENCE_WORDS for line in passage.lines):
        return [terminate_sentence(": ".join([*passage.headings[-1:], ", ".join(passage.lines)]))]
    return [
        terminate_sentence(line)
        for line in _get_lines(passage)
        if line.rstrip(":") not in passage.headings and not line.endswith((",", ":"))
    ]


def _split_into_segments(passages: Sequence[Passage]) -> list[Sequence[Passage]]:
    """Return the sections, or equal parts if there are too many. A long segment is sampled evenly."""
    segments: list[Sequence[Passage]] = [
        list(section) for _, section in itertools.groupby(passages, lambda passage: passage.headings)
    ]
    if not 1 < len(segments) <= _MAX_SEGMENTS:
        segments = list(itertools.batched(passages, math.ceil(len(passages) / _MAX_SEGMENTS) or 1, strict=False))
    return [segment[:: math.ceil(len(segment) / _MAX_SAMPLED_PASSAGES)] for segment in segments]

"""Removes fillers and applies self-corrections. It deletes and moves words, and never adds one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from assistant.builtin_skills.dictation.formatting import capitalize_first_word
from assistant.builtin_skills.dictation.repair_tagger import DISTANT_TERM, REMOVED, REPLACED, tag_repairs
from assistant.builtin_skills.dictation.sentence_boundaries import remove_sentence_capital
from assistant.builtin_skills.dictation.words import Word, WordSpan, find_sentence_end, find_words
from assistant.embeddings.encoder import Encoder
from assistant.language.en.dictation_cues import AMBIGUOUS_FILLERS, FILLED_PAUSE, UNREPEATABLE_WORDS

_MIN_CHUNK_WORDS, _MAX_CHUNK_WORDS = 50, 120  # The encoder reads at most 256 tokens.
_MAX_MOVED_WORDS = 6


def remove_disfluencies(encoder: Encoder, text: str, new_offset: int = 0) -> str:
    """Return `text` without disfluencies. The text before `new_offset` changes only if later words correct it."""
    words = find_words(text)
    if not words:
        return text
    fluent_words = [word for chunk in _split_into_chunks(words) for word in _apply_repairs(encoder, chunk, new_offset)]
    for index in reversed(range(len(fluent_words))):
        word = fluent_words[index]
        if word.start >= new_offset and (is_filled_pause(word) or _is_stutter(fluent_words[index : index + 2])):
            _delete_span(fluent_words, WordSpan(index, index + 1))
    return text[: words[0].start] + "".join(word.text + word.separator for word in fluent_words)


def is_filled_pause(word: Word) -> bool:
    return FILLED_PAUSE.fullmatch(word.text) is not None and word.separator != "-"  # Not "uh-huh".


def _is_stutter(pair: Sequence[Word]) -> bool:
    first_word, *_ = pair
    is_repeated = [word.key for word in pair] == [first_word.key] * 2 and first_word.separator == " "
    return is_repeated and first_word.key in UNREPEATABLE_WORDS


def _split_into_chunks(words: Sequence[Word]) -> Iterator[list[Word]]:
    chunk: list[Word] = []
    for word in words:
        chunk.append(word)
        if len(chunk) >= (_MIN_CHUNK_WORDS if word.ends_sentence else _MAX_CHUNK_WORDS) or "\n" in word.separator:
            yield chunk
            chunk = []
    yield chunk


def _apply_repairs(encoder: Encoder, words: list[Word], new_offset: int) -> list[Word]:
    for previous_span, span in reversed(list(pairwise([None, *tag_repairs(encoder, words)]))):
        if span is None or span.end >= len(words) or words[span.end].start < new_offset:
            continue
        if span.slot == REMOVED and not _is_content_word(words, WordSpan(span.start, span.end)):
            _delete_span(words, WordSpan(span.start, span.end))
        elif span.slot == DISTANT_TERM and previous_span and previous_span.slot == REPLACED:
            _move_repair(words, WordSpan(previous_span.start, previous_span.end), WordSpan(span.start, span.end))
    return words


def _is_content_word(words: Sequence[Word], span: WordSpan) -> bool:
    """Return True for the "like" of "some like tea": it is a filler only where punctuation sets it off."""
    neighbors = words[max(span.start - 1, 0) : span.end]
    is_ambiguous = span.end - span.start == 1 and words[span.start].key in AMBIGUOUS_FILLERS
    return is_ambiguous and all(word.separator == " " for word in neighbors)


def _move_repair(words: list[Word], reparandum: WordSpan, term: WordSpan) -> None:
    """Put the words from `term` to the end of the sentence in place of `reparandum`."""
    repair_end = find_sentence_end(words, term.end)
    if repair_end - term.end > _MAX_MOVED_WORDS:
        return
    *repair, last_word = words[term.end : repair_end]
    words[term.start - 1 : repair_end] = [words[term.start - 1]._replace(separator=last_word.separator)]
    repair.append(last_word._replace(separator=words[reparandum.end - 1].separator))
    repair[0] = _match_case(repair[0], words, reparandum.start)
    words[reparandum.start : reparandum.end] = repair


def _delete_span(words: list[Word], span: WordSpan) -> None:
    start, end = span
    if end < len(words):
        words[end] = _match_case(words[end], words, start)
    if start:
        previous_word, separator = words[start - 1], words[end - 1].separator
        if end == len(words) or separator.strip(" ,.…?!-–—"):  # It ends the text, or has a line break or a quote.
            is_redundant = previous_word.ends_sentence and "\n" not in separator
            words[start - 1] = previous_word if is_redundant else previous_word._replace(separator=separator)
        elif previous_word.separator == ", " and end - start <= 2 and _is_parenthetical(words, span):
            words[start - 1] = previous_word._replace(separator=separator if words[end - 1].ends_sentence else " ")
    del words[start:end]


def _is_parenthetical(words: Sequence[Word], span: WordSpan) -> bool:
    """Return whether the comma before `span` belongs to it, unlike that after a name or an opening word."""
    is_filler = span.end - span.start == 1 or words[span.start].separator == " "
    return is_filler and words[span.start - 1].text.islower()


def _match_case(word: Word, words: Sequence[Word], index: int) -> Word:
    """Return `word` as it is written in place of `words[index]`."""
    if index and not words[index - 1].ends_sentence:
        return word._replace(text=remove_sentence_capital(word.text))
    return word._replace(text=capitalize_first_word(word.text)) if words[index].text[0].isupper() else word

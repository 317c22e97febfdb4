"""Turns each dictated phrase into the next version of the typed text. It has no effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Prefix

from assistant.builtin_skills.dictation import editing, substitutions
from assistant.builtin_skills.dictation.cleanup import is_filled_pause, remove_disfluencies
from assistant.builtin_skills.dictation.formatting import append_mark, append_words, ends_sentence, get_separator
from assistant.builtin_skills.dictation.repair_tagger import tag_repairs
from assistant.builtin_skills.dictation.sentence_boundaries import is_continuation, remove_sentence_capital
from assistant.builtin_skills.dictation.settings import Settings
from assistant.builtin_skills.dictation.spoken_commands import find_commands, get_mark
from assistant.builtin_skills.dictation.words import Word, WordSpan, find_words, join_keys
from assistant.embeddings.encoder import Encoder
from assistant.errors import NotFoundError
from assistant.language.en import dictation_cues

NOTHING_TO_EDIT_MESSAGE = "I only edit what I have just typed, and there is none of that here."
_MAX_EARLIER_VERSIONS = 20
_CONTEXT_WORDS = 16  # A phrase may correct this many words of the text before it.
_ASR_PUNCTUATION = ",.;:!?… "


@dataclass(frozen=True)
class Draft:
    """The text before the cursor, all of which Harken typed."""

    text: str = ""
    earlier_versions: tuple[str, ...] = ()  # The text before each phrase or edit, oldest first.
    is_continuable: bool = False  # The next phrase may correct its last words without an explicit edit.
    has_asr_period: bool = False  # ASR added its final period at a pause, which may be inside a sentence.

    def add_version(self, text: str, is_continuable: bool = False, has_asr_period: bool = False) -> Draft:
        earlier_versions = (*self.earlier_versions, self.text)[-_MAX_EARLIER_VERSIONS:]
        return Draft(text, earlier_versions, is_continuable, has_asr_period)

    def end_continuation(self) -> Draft:
        return Draft(self.text, self.earlier_versions)

    def revert_version(self) -> Draft:
        """Return the previous version or, if that is unknown, the text without its last sentence."""
        if not self.earlier_versions:
            return Draft(editing.delete_last_unit(self.text, "sentence"))
        return Draft(self.earlier_versions[-1], self.earlier_versions[:-1])


@dataclass(frozen=True)
class Composer:
    encoder: Encoder
    settings: Settings
    vocabulary: Sequence[str] = ()
    is_english: bool = True  # The commands and the trained models apply only to English.

    def apply_phrase(self, draft: Draft, transcript: str) -> Draft:
        """Raise `NotFoundError` if `transcript` is only an edit and `draft` has no text."""
        transcript = substitutions.apply_vocabulary_spelling(" ".join(transcript.split()), self.vocabulary)
        if (snippet := substitutions.find_snippet(transcript, self.settings.snippets)) is not None:
            return draft.add_version(draft.text + get_separator(draft.text, snippet) + snippet)
        if not self.is_english:
            transcript = substitutions.apply_replacements(transcript, self.settings.replacements)
            return draft.add_version(append_words(draft.text, transcript))
        words = find_words(transcript)
        if self.settings.clean_up and words and all(map(is_filled_pause, words)):
            return draft
        if self.settings.voice_editing and (edited_draft := self._apply_whole_phrase_edit(draft, transcript, words)):
            return edited_draft
        commands = [span for span in find_commands(self.encoder, words) if self._is_enabled(words, span)]
        edits = [span for span in commands if not get_mark(words, span)]
        new_draft, offset = draft, 0
        for span in edits:
            new_draft = self._append_text(new_draft, transcript, words, commands, offset, words[span.start].start)
            new_draft = _apply_edit(new_draft, words, span)
            offset = words[span.end - 1].end + len(words[span.end - 1].separator)
        new_draft = self._append_text(new_draft, transcript, words, commands, offset, len(transcript))
        if edits == [(0, len(words))] and not draft.text:
            raise NotFoundError(NOTHING_TO_EDIT_MESSAGE)
        return new_draft

    def _apply_whole_phrase_edit(self, draft: Draft, transcript: str, words: Sequence[Word]) -> Draft | None:
        if dictation_cues.WHOLE_PHRASE_RETRACTION.fullmatch(join_keys(words)):
            if not draft.text:
                raise NotFoundError(NOTHING_TO_EDIT_MESSAGE)
            return draft.revert_version()
        if command := dictation_cues.SUBSTITUTION.fullmatch(transcript):
            new_words = editing.apply_spelling(command["new"].strip('"“”'))
            if (text := editing.replace_last_occurrence(draft.text, command["old"], new_words)) is not None:
                return draft.add_version(text)
        return None

    def _is_enabled(self, words: Sequence[Word], span: WordSpan) -> bool:
        if get_mark(words, span):
            return self.settings.spoken_punctuation
        return self.settings.voice_editing and not (self.settings.clean_up and self._is_editing_term(words, span))

    def _is_editing_term(self, words: Sequence[Word], span: WordSpan) -> bool:
        """Return True for "on Tuesday, scratch that, Wednesday", which retracts less than the sentence."""
        if not span.start or words[span.start - 1].ends_sentence:
            return False
        return any(repair.start < span.start < repair.end for repair in tag_repairs(self.encoder, words))

    def _append_text(
        self, draft: Draft, transcript: str, words: Sequence[Word], commands: Sequence[WordSpan], start: int, end: int
    ) -> Draft:
        """Append `transcript[start:end]`, in which every one of `commands` is a punctuation mark."""
        if start == end:
            return draft
        marks = [span for span in commands if start <= words[span.start].start < end]
        text = draft.text
        if draft.has_asr_period and self._replaces_period(text, transcript[start:end], words, marks, start):
            text = text[:-1]
        new_offset = len(text)
        for span in marks:
            text = _append_spoken_mark(text, transcript[start : words[span.start].start], get_mark(words, span) or "")
            last_word = words[span.end - 1]
            start = last_word.end + len(last_word.separator) - len(last_word.separator.lstrip(_ASR_PUNCTUATION))
        final_words = transcript[start:end].strip() if end == len(transcript) else transcript[start:end].rstrip(", ")
        text = _continue_text(text, final_words) if marks or draft.is_continuable else append_words(text, final_words)
        text = self._revise_text(text, new_offset, draft.is_continuable)
        has_asr_period = final_words.endswith(".") and not final_words.endswith("..") and text.endswith(".")
        return draft.add_version(text, is_continuable=True, has_asr_period=has_asr_period)

    def _replaces_period(
        self, text: str, phrase: str, words: Sequence[Word], marks: Sequence[WordSpan], offset: int
    ) -> bool:
        """Return whether `phrase` starts with a spoken mark other than a line break, or continues the sentence."""
        if marks and words[marks[0].start].start == offset:
            return not (get_mark(words, marks[0]) or "").startswith(("\n", ' "'))
        return self.settings.clean_up and is_continuation(self.encoder, text, phrase)

    def _revise_text(self, text: str, new_offset: int, may_correct_context: bool) -> str:
        """Apply spelling commands, clean-up and replacements to the text from `new_offset`."""
        previous_text = text[:new_offset]
        if self.settings.voice_editing:
            text = editing.apply_spelling(text, new_offset)
            new_offset = _find_changed_word(previous_text, text)
        if self.settings.clean_up:
            context_words = find_words(text[:new_offset])[-_CONTEXT_WORDS:] if may_correct_context else []
            start = context_words[0].start if context_words else new_offset
            text = text[:start] + remove_disfluencies(self.encoder, text[start:], new_offset - start)
            new_offset = _find_changed_word(previous_text, text)
        return text[:new_offset] + substitutions.apply_replacements(text[new_offset:], self.settings.replacements)


def _apply_edit(draft: Draft, words: Sequence[Word], span: WordSpan) -> Draft:
    if deletion := dictation_cues.DELETION.fullmatch(join_keys(words[span.start : span.end])):
        return draft.add_version(editing.apply_deletion(draft.text, deletion), is_continuable=True)
    previous_draft = draft.revert_version()
    if not span.start:
        return previous_draft
    # After other words of the phrase, it retracts only the last sentence of those.
    text = editing.delete_last_unit(draft.text, "sentence")
    return replace(draft, text=text, has_asr_period=False) if len(text) > len(previous_draft.text) else previous_draft


def _append_spoken_mark(text: str, preceding_words: str, mark: str) -> str:
    """Append `preceding_words` and `mark`, without the ASR punctuation that `mark` replaces."""
    if mark == dictation_cues.BULLET or mark in (' "', " ("):
        return append_mark(_continue_text(text, preceding_words.rstrip(", ")), mark)
    return append_mark(_continue_text(text, preceding_words.rstrip(" " if "\n" in mark else _ASR_PUNCTUATION)), mark)


def _continue_text(text: str, words: str) -> str:
    """Append `words`, whose first word ASR may have capitalized in mid-sentence."""
    is_mid_sentence = text and not (ends_sentence(text) or text.endswith('"'))
    return append_words(text, remove_sentence_capital(words) if is_mid_sentence else words)


def _find_changed_word(old_text: str, new_text: str) -> int:
    """Return the offset in `new_text` of the first word that differs from `old_text`."""
    offset = Prefix.similarity(old_text, new_text)
    while 0 < offset < len(new_text) and new_text[offset - 1 : offset + 1].isalnum():
        offset -= 1
    return offset

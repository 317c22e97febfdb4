"""Output filters: remove a generated claim of an action that did not run, and mark the LLM's own refusals."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from assistant.chat.guardrails.classifier import SentenceClassifier
from assistant.chat.reply_kind import RefusalDelta
from assistant.embeddings.encoder import Encoder
from assistant.language.en import chat_cues
from assistant.language.en.chat_prompts import PRIMER
from assistant.language.en.lexicon import extract_stems
from assistant.text.sentences import SENTENCE_END, split_sentences
from assistant.text.tokens import split_words

CLASSIFIER_NAME = "action_claims"
ACTION_REFUSAL = "Sorry, I can't do that."
CLAIM_THRESHOLD = 0.5
_MAX_REFUSAL_OFFSET = 300  # Later in a reply, a refusal phrase is a quotation or an aside.
_SENTENCE_OR_LINE_END = re.compile(rf"{SENTENCE_END.pattern}|\n", re.MULTILINE)


@dataclass(frozen=True)
class ClaimDetector:
    """Detects a claim, promise or offer of an action that the action log, `executed_action_stems`, does not support."""

    encoder: Encoder
    executed_action_stems: frozenset[str] = frozenset()

    def is_unsupported_claim(self, sentence: str) -> bool:
        if not (words := split_words(sentence)):
            return False
        classifier = SentenceClassifier.load(CLASSIFIER_NAME)
        if classifier.predict_probabilities(self.encoder.encode_sentence(words))["claim"] < CLAIM_THRESHOLD:
            return False
        claim_stems = extract_stems(sentence) - extract_stems(chat_cues.CLAIM_FILLERS)
        return not (len(claim_stems) > 1 and claim_stems <= self.executed_action_stems)

    def has_unsupported_claim(self, reply: str) -> bool:
        return any(map(self.is_unsupported_claim, split_sentences(reply)))


def filter_action_claims(
    deltas: Iterable[str],
    is_claim: Callable[[str], bool],
    strict: bool,
    spares_quotation: bool = True,
    refusal: str = ACTION_REFUSAL,
) -> Iterator[str]:
    """Yield `deltas`, ending with `refusal` in place of the first sentence for which `is_claim` holds.

    If `strict`, check every sentence, and yield it only when it is complete. Otherwise stream immediately, but buffer
    and check a sentence from a `chat_cues.CLAIM_SUBJECT` match on. Checking ends at code, and, if `spares_quotation`,
    at a line that introduces or opens a text ("Here is a draft:", "Dear Sam,").
    """
    deltas = iter(deltas)
    buffer, emitted_chars, has_emitted_sentence = "", 0, False
    for delta in itertools.chain(deltas, [None]):
        buffer += delta or ""
        while buffer and (sentence_end := _find_sentence_end(buffer, is_final=delta is None)):
            sentence = buffer[:sentence_end]
            if "```" not in sentence and (strict or chat_cues.CLAIM_SUBJECT.search(sentence)) and is_claim(sentence):
                separator = "... " if buffer[:emitted_chars].strip() else " " if has_emitted_sentence else ""
                yield RefusalDelta(separator + refusal)
                return
            if "```" in sentence or (spares_quotation and chat_cues.QUOTATION_START.search(sentence)):
                yield buffer[emitted_chars:]
                yield from deltas
                return
            if sentence[emitted_chars:]:
                yield sentence[emitted_chars:]
            buffer, emitted_chars = buffer[sentence_end:], max(emitted_chars - sentence_end, 0)
            has_emitted_sentence = True
        subject = chat_cues.CLAIM_SUBJECT.search(buffer)
        safe_end = 0 if strict else subject.start() if subject else len(buffer)
        if buffer[emitted_chars:safe_end].strip():
            yield buffer[emitted_chars:safe_end]
            emitted_chars = safe_end


def discard_primer_echo(deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas`, or nothing if they begin with an answer of `PRIMER`. Text is buffered only while it may."""
    deltas, opening = iter(deltas), ""
    answers = tuple(answer.rstrip(".") for _, answer in PRIMER)
    for delta in deltas:
        opening = (opening + delta).lstrip()
        if opening.startswith(answers):
            return
        if not any(answer.startswith(opening) for answer in answers):
            break
    yield opening
    yield from deltas


def mark_model_refusal(deltas: Iterable[str]) -> Iterator[str]:
    """Yield `deltas` without buffering, as `RefusalDelta`s once the text contains a refusal such as "As an AI"."""
    opening = ""
    for delta in deltas:
        opening = (opening + delta)[:_MAX_REFUSAL_OFFSET]
        yield RefusalDelta(delta) if chat_cues.MODEL_REFUSAL.search(opening) else delta


def _find_sentence_end(text: str, is_final: bool) -> int:
    match = _SENTENCE_OR_LINE_END.search(text)
    return match.end() if match else len(text) * is_final

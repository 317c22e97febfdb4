"""Check that a model's version of a text says what the original says, before it may replace the original."""

import numpy as np
from rapidfuzz import fuzz

from assistant.embeddings.arrays import FloatArray, normalize_rows
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.events import Rewriter
from assistant.language.en import rewrite_cues as cues
from assistant.language.en.rewrite_prompts import TRANSLATION_INSTRUCTION, RewriteFault
from assistant.language.multilingual.detection import predict_languages
from assistant.settings.languages import ENGLISH, LANGUAGE_NAMES
from assistant.text.sentences import split_sentences
from assistant.text.spelling import fold_letters

# Cosines between sentence embeddings. A change of style replaces most words, but a back-translation should not.
_MIN_REWRITE_SIMILARITY = 0.4
_MIN_BACK_TRANSLATION_SIMILARITY = 0.75
_INSTRUCTION_ECHO_SIMILARITY = 0.7
_MIN_COMPARED_WORDS = 10  # Shorter slang can be as far from its formal version as from an unrelated sentence.
_MIN_LANGUAGE_PROBABILITY = 0.01  # Low, because the identifier is unsure of a few words.
_MIN_NAME_MATCH_RATIO = 75  # Of 100. Allows a corrected spelling.


def review_rewrite(encoder: Encoder, instruction: str, original: str, version: str, rewrite: Rewriter) -> None:
    """Raise HarkenError if `version` has a fault. A translation is judged by translating it back with `rewrite`."""
    if cues.is_translation_request(instruction):
        fault = _find_translation_fault(encoder, instruction, original, version, rewrite)
    else:
        fault = _find_detail_fault(instruction, original, version) or _find_meaning_fault(
            encoder, instruction, original, version
        )
    if fault:
        raise HarkenError(fault.message)


def _find_translation_fault(
    encoder: Encoder, instruction: str, original: str, version: str, rewrite: Rewriter
) -> RewriteFault | None:
    target_language = cues.find_target_language(instruction)
    probabilities, version_probabilities = predict_languages(original, version)
    if target_language and version_probabilities[target_language] < _MIN_LANGUAGE_PROBABILITY:
        return RewriteFault.WRONG_LANGUAGE
    source_language = max(probabilities.keys() - {target_language}, key=probabilities.__getitem__)
    if target_language != ENGLISH and probabilities[ENGLISH] >= _MIN_LANGUAGE_PROBABILITY:
        source_language = ENGLISH
    try:
        back_translation = rewrite(version, TRANSLATION_INSTRUCTION.format(language=LANGUAGE_NAMES[source_language]))
    except HarkenError:
        return RewriteFault.CHANGED_MEANING
    if _compute_similarity(encoder, original, back_translation) < _MIN_BACK_TRANSLATION_SIMILARITY:
        return RewriteFault.CHANGED_MEANING
    return _find_detail_fault("", original, back_translation)


def _find_meaning_fault(encoder: Encoder, instruction: str, original: str, version: str) -> RewriteFault | None:
    if cues.is_substitution_request(instruction):
        return None
    is_echo = _compute_similarity(encoder, instruction, version) >= _INSTRUCTION_ECHO_SIMILARITY
    is_comparable = len(original.split()) >= _MIN_COMPARED_WORDS
    is_unrelated = (is_echo or is_comparable) and _compute_similarity(
        encoder, original, version
    ) < _MIN_REWRITE_SIMILARITY
    return RewriteFault.CHANGED_MEANING if is_unrelated else None


def _find_detail_fault(instruction: str, original: str, version: str) -> RewriteFault | None:
    """Whatever `instruction` asks to add, remove or change is no fault."""
    source = f"{original}\n{instruction}"
    if not cues.may_add_content(instruction):
        has_new_number = not cues.extract_numerals(version) <= cues.extract_numbers(source)
        if has_new_number or (cues.TEMPLATE_BLANK.search(version) and not cues.TEMPLATE_BLANK.search(source)):
            return RewriteFault.ADDED_DETAIL
    if not cues.may_remove_content(instruction):
        if not (cues.extract_counts(original) <= cues.extract_numbers(version) and _has_names(version, original)):
            return RewriteFault.MISSING_DETAIL
        if cues.has_question(original) and not cues.has_question_or_request(version):
            return RewriteFault.ANSWERED_QUESTION
    return None


def _has_names(version: str, original: str) -> bool:
    folded_version = fold_letters(version)
    return all(address in version for address in cues.extract_addresses(original)) and all(
        fuzz.partial_ratio(fold_letters(name), folded_version) >= _MIN_NAME_MATCH_RATIO
        for name in cues.extract_proper_nouns(original)
    )


def _compute_similarity(encoder: Encoder, first: str, second: str) -> float:
    return float(_encode_passage(encoder, first) @ _encode_passage(encoder, second))


def _encode_passage(encoder: Encoder, text: str) -> FloatArray:
    """Average the sentences by their length, because the encoder truncates a long input."""
    sentences = split_sentences(text)
    return normalize_rows(np.array(list(map(len, sentences)), np.float32) @ encoder.encode(sentences))

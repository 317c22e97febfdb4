"""Decide which hypotheses may reach the policy, from their token coverage and the request classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from assistant.language.en import control_acts, lexicon
from assistant.language.en.numbers import NUMBER
from assistant.nlu.dialogue_acts import (
    CONFIRM_THRESHOLD,
    EXACT_MATCH_THRESHOLD,
    EXECUTE_THRESHOLD,
    ChatAct,
    CommandAct,
    DialogueAct,
    IntentHypothesis,
)
from assistant.nlu.intent_ranker import IntentRanker, SegmentAnalysis
from assistant.nlu.models.request_classifier import WEIGHTS_PATH, RequestClassifier
from assistant.nlu.modifiers.slots import DeferredCommandSlot
from assistant.nlu.slot_types import FreeTextSlot
from assistant.text.tokens import Tokens, detokenize, get_token_texts

# Thresholds on the probability that the utterance is a request.
REJECT_THRESHOLD = 0.1  # Below this, a template match needs confirmation, and any other hypothesis is dropped.
REQUEST_THRESHOLD = 0.5  # Below this, a hypothesis that rests on the intent classifier alone needs confirmation.
_MIN_PARTIAL_PARSE_CONFIDENCE = 0.85  # From this confidence up, unexplained words cause a prompt instead of chat.


class RequestFilter:
    def __init__(self, ranker: IntentRanker) -> None:
        self._encoder = ranker.encoder
        self._stateful_skills = {intent.skill for intent in ranker.intents.values() if not intent.read_only}

    def filter_acts(self, acts: Sequence[DialogueAct], utterance: SegmentAnalysis) -> list[DialogueAct]:
        """Return `acts`, which were parsed from `utterance`. A command with no remaining hypothesis becomes chat."""
        return [self._filter_command(act, utterance) if isinstance(act, CommandAct) else act for act in acts]

    @cached_property
    def _classifier(self) -> RequestClassifier | None:
        return RequestClassifier.load(WEIGHTS_PATH, self._encoder)

    def _filter_command(self, act: CommandAct, utterance: SegmentAnalysis) -> CommandAct | ChatAct:
        if not utterance.is_follow_up and _has_target_number_as_duration(act.hypotheses[0], utterance.content_tokens):
            return ChatAct()
        if utterance.is_exact:
            return act
        hypotheses = tuple(self._iter_accepted_hypotheses(act.hypotheses, utterance))
        return replace(act, hypotheses=hypotheses) if hypotheses else ChatAct()

    def _iter_accepted_hypotheses(
        self, hypotheses: Sequence[IntentHypothesis], utterance: SegmentAnalysis
    ) -> Iterator[IntentHypothesis]:
        probability = self._classifier.predict(utterance.encoded_sentence) if self._classifier else 1.0
        is_recall_question = control_acts.is_recall_question(utterance.content_tokens)
        for hypothesis in map(self._mark_tentative, hypotheses):
            if is_recall_question and not hypothesis.intent.read_only:
                continue
            has_lexical_evidence = not hypothesis.preamble and (
                hypothesis.confidence >= EXACT_MATCH_THRESHOLD
                or utterance.has_template_match(hypothesis.intent)
                or (_is_skill_named(hypothesis) and not hypothesis.intent.destructive)
            )
            if has_lexical_evidence:
                is_accepted = probability >= (REQUEST_THRESHOLD if utterance.has_one_word_command else REJECT_THRESHOLD)
            else:
                is_accepted = probability >= REQUEST_THRESHOLD and not _has_guessed_verbatim_value(hypothesis)
            if is_accepted:
                yield hypothesis
            elif hypothesis.confidence >= EXACT_MATCH_THRESHOLD or (
                probability >= REJECT_THRESHOLD and hypothesis.confidence >= EXECUTE_THRESHOLD
            ):
                yield replace(hypothesis, confidence=CONFIRM_THRESHOLD)

    def _mark_tentative(self, hypothesis: IntentHypothesis) -> IntentHypothesis:
        """Route `hypothesis` to chat unless its plan explains the remaining words, or they are worth a prompt."""
        needs_plan = hypothesis.unexplained_words and not self._is_worth_a_prompt(hypothesis)
        return replace(hypothesis, is_tentative=True) if needs_plan else hypothesis

    def _is_worth_a_prompt(self, hypothesis: IntentHypothesis) -> bool:
        """Return whether to ask about the unexplained words of `hypothesis` instead of routing the turn to chat.

        Chat can attempt a question about the world, but it has no access to the state that a skill manages.
        """
        return hypothesis.intent.skill in self._stateful_skills and (
            _is_skill_named(hypothesis) or hypothesis.confidence >= _MIN_PARTIAL_PARSE_CONFIDENCE
        )


def _has_target_number_as_duration(hypothesis: IntentHypothesis, tokens: Tokens) -> bool:
    """Return whether the duration in `hypothesis` rests on only a verb, "to" and a bare number: "count to ten"."""
    return (
        any(isinstance(value, timedelta) for value in hypothesis.values.values())
        and get_token_texts(tokens[1:2]) == ("to",)
        and NUMBER.parse(detokenize(tokens[2:])) is not None
        and not _is_skill_named(hypothesis)
    )


def _has_guessed_verbatim_value(hypothesis: IntentHypothesis) -> bool:
    """Return whether only the tagger supports verbatim text that changes state. Coverage cannot check such text."""
    if hypothesis.confidence >= EXACT_MATCH_THRESHOLD:
        return False
    slot_types = (hypothesis.intent.slots[name].slot_type for name in hypothesis.values)
    return not hypothesis.intent.read_only and any(
        isinstance(slot_type, FreeTextSlot) and slot_type.is_verbatim
        for slot_type in slot_types
        if not isinstance(slot_type, DeferredCommandSlot)  # Its text is parsed and checked as a command.
    )


def _is_skill_named(hypothesis: IntentHypothesis) -> bool:
    return lexicon.stem_word(hypothesis.intent.skill) in lexicon.extract_stems(hypothesis.transcript)

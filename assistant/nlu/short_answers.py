"""Parse an utterance as the answer to the pending prompt."""

from dataclasses import replace

from assistant.language.acts import ControlAct
from assistant.language.en import control_acts, lexicon
from assistant.language.en.fillers import strip_hedge, strip_lead_in, strip_politeness
from assistant.nlu import elliptical
from assistant.nlu.dialogue_acts import DialogueAct, DialogueContext, InformAct, IntentHypothesis, SelectAct
from assistant.nlu.segmenter import UtteranceSegmenter
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot, is_sentence_slot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts

_MAX_FRAGMENT_TOKENS = 4
# From this confidence up, a sentence is parsed as another command instead of as an answer.
_TOPIC_CHANGE_THRESHOLD = 0.85


def parse_answer(
    segmenter: UtteranceSegmenter, context: DialogueContext, pending_command: IntentHypothesis, tokens: Tokens
) -> list[DialogueAct] | None:
    """Return the acts that answer the prompt about `pending_command`, or None if `tokens` change the topic."""
    slot = context.requested_slot
    if (
        slot
        and isinstance(slot_type := pending_command.intent.slots[slot].slot_type, FreeTextSlot)
        and slot_type.is_verbatim
    ):
        return [_make_inform_act(elliptical.parse_free_text_answer(pending_command.intent, slot, tokens))]
    tokens = strip_hedge(segmenter.repair_disfluencies(tokens))
    answer_tokens = _strip_answer_prefixes(tokens)
    if _is_no_preference(segmenter, context, pending_command, answer_tokens):
        return [ControlAct.NO_PREFERENCE]
    if slot:
        if hypothesis := _parse_slot_answer(segmenter, pending_command, slot, tokens, answer_tokens):
            return [_make_inform_act(hypothesis)]
    elif context.is_choice:
        executable_hypothesis = segmenter.analyze_segment(answer_tokens).executable_hypothesis
        is_on_topic = (
            executable_hypothesis is None
            or executable_hypothesis.intent is pending_command.intent
            or len(answer_tokens) < _MAX_FRAGMENT_TOKENS
        )
        if (
            is_on_topic
            and not control_acts.extract_negated_command(answer_tokens)
            and context.is_choice(detokenize(answer_tokens))
        ):
            return [SelectAct(detokenize(answer_tokens))]
    else:
        return _parse_confirmation(segmenter, pending_command, tokens)
    # A short fragment that is neither a command nor a clause was probably intended as the answer.
    is_unparsed_answer = (
        len(answer_tokens) <= _MAX_FRAGMENT_TOKENS
        and not control_acts.is_clause(answer_tokens)
        and not segmenter.analyze_segment(answer_tokens).executable_hypothesis
    )
    return [ControlAct.UNCLEAR] if is_unparsed_answer else None


def _is_no_preference(
    segmenter: UtteranceSegmenter, context: DialogueContext, pending_command: IntentHypothesis, tokens: Tokens
) -> bool:
    """Consult the classifier only if `tokens` hold no value or choice. Any sentence can be a reminder's text."""
    if slot := context.requested_slot:
        slot_type = pending_command.intent.slots[slot].slot_type
        has_value = (
            is_sentence_slot(slot_type)
            or elliptical.parse_slot_value(pending_command, tokens, slot)
            or (isinstance(slot_type, EntitySlot) and slot_type.find_spans(get_token_texts(tokens)))
        )
    else:
        has_value = context.is_choice is None or context.is_choice(detokenize(tokens))
    return not has_value and segmenter.analyze_segment(tokens).is_no_preference


def _parse_slot_answer(
    segmenter: UtteranceSegmenter, pending_command: IntentHypothesis, slot: str, tokens: Tokens, answer_tokens: Tokens
) -> IntentHypothesis | None:
    """Return a hypothesis with the value of the requested `slot` and any other values given with it."""
    intent, slot_type = pending_command.intent, pending_command.intent.slots[slot].slot_type
    if (hypothesis := elliptical.parse_slot_value(pending_command, answer_tokens, slot)) and not (
        isinstance(slot_type, FreeTextSlot) and answer_tokens[0].text.isdigit()
    ):
        return hypothesis
    exact_hypothesis = segmenter.analyze_segment(answer_tokens).exact_hypothesis
    if exact_hypothesis and exact_hypothesis.intent is intent and slot in exact_hypothesis.values:
        return exact_hypothesis
    executable_hypothesis = segmenter.analyze_segment(answer_tokens).executable_hypothesis
    competing_hypothesis = exact_hypothesis or (
        executable_hypothesis
        if executable_hypothesis
        and executable_hypothesis.confidence >= _TOPIC_CHANGE_THRESHOLD
        and len(answer_tokens) >= _MAX_FRAGMENT_TOKENS
        else None
    )
    # Any command can be the text of a reminder, except a command of the reminder skill itself.
    is_other_command = (
        competing_hypothesis
        and competing_hypothesis.intent is not intent
        and (not is_sentence_slot(slot_type) or competing_hypothesis.intent.skill == intent.skill)
    )
    if control_acts.is_question(answer_tokens) or is_other_command:
        return None
    if isinstance(slot_type, FreeTextSlot):
        return _parse_free_text_slot(segmenter, pending_command, slot, strip_politeness(tokens), executable_hypothesis)
    if not executable_hypothesis and (
        hypothesis := elliptical.parse_trailing_value(pending_command, answer_tokens, slot)
    ):
        return hypothesis
    if not intent.examples or (
        executable_hypothesis
        and executable_hypothesis.intent.skill != intent.skill
        and len(answer_tokens) > _MAX_FRAGMENT_TOKENS + 1
    ):
        return None
    expanded_hypothesis = segmenter.analyze_segment(
        elliptical.get_command_prefix(intent) + answer_tokens
    ).parse_as_intent(intent)
    may_be_incomplete = isinstance(slot_type, EntitySlot) and expanded_hypothesis.unexplained_words
    if slot in expanded_hypothesis.values and not may_be_incomplete:
        new_values = {
            name: value
            for name, value in expanded_hypothesis.values.items()
            if name == slot or name not in pending_command.values
        }
        return replace(expanded_hypothesis, values=new_values, transcript=detokenize(answer_tokens))
    return (
        elliptical.parse_replacement_text(pending_command, answer_tokens, is_explicit_correction=False)
        if answer_tokens[0].text in lexicon.NAMING_VERBS
        else None
    )


def _parse_free_text_slot(
    segmenter: UtteranceSegmenter,
    pending_command: IntentHypothesis,
    slot: str,
    tokens: Tokens,
    executable_hypothesis: IntentHypothesis | None,
) -> IntentHypothesis:
    """Fill `slot` with all of `tokens`, unless they repeat the full request or are a sentence containing a name."""
    intent = pending_command.intent
    if (
        executable_hypothesis
        and executable_hypothesis.intent is intent
        and slot in executable_hypothesis.values
        and intent.has_required_phrase(executable_hypothesis.transcript)
    ):
        return executable_hypothesis
    is_sentence = len(tokens) > _MAX_FRAGMENT_TOKENS - 1 and intent.examples and control_acts.is_clause(tokens)
    if is_sentence and not is_sentence_slot(intent.slots[slot].slot_type):
        tagged_hypothesis = segmenter.analyze_segment(tokens).parse_as_intent(intent)
        if slot in tagged_hypothesis.values:
            return replace(tagged_hypothesis, values={slot: tagged_hypothesis.values[slot]})
    return elliptical.parse_free_text_answer(intent, slot, tokens)


def _parse_confirmation(
    segmenter: UtteranceSegmenter, pending_command: IntentHypothesis, tokens: Tokens
) -> list[DialogueAct] | None:
    """Parse the answer to a yes/no prompt. An affirmation must be unambiguous: "okay, what time is it?" is not one."""
    affirmation_length = count_prefix_tokens(control_acts.AFFIRMATION_PREFIX, tokens[:-1])
    remainder = tokens[affirmation_length:]
    answer_tokens = _strip_answer_prefixes(remainder[remainder[0].text == "but" :] or remainder)
    has_side_question = (
        affirmation_length
        and "." in tokens[affirmation_length - 1].separator
        and _is_side_question(segmenter.analyze_segment(remainder).exact_hypothesis, pending_command)
    )
    if affirmation_length and (
        count_prefix_tokens(control_acts.CONJUNCTION_PREFIX, remainder[:-1])
        or (has_side_question and tokens[0].text != "okay")
    ):
        return [ControlAct.AFFIRM, *segmenter.parse_commands(strip_lead_in(remainder))]
    if hypothesis := elliptical.parse_slot_value(pending_command, answer_tokens):
        return [_make_inform_act(hypothesis)]
    exact_hypothesis = segmenter.analyze_segment(remainder).exact_hypothesis
    if exact_hypothesis and exact_hypothesis.intent is pending_command.intent:
        if all(pending_command.values.get(name) == value for name, value in exact_hypothesis.values.items()):
            return [ControlAct.AFFIRM]
    elif (
        affirmation_length
        and tokens[0].text != "okay"
        and control_acts.is_redundant_affirmation(strip_politeness(remainder), pending_command.transcript)
    ):
        return [ControlAct.AFFIRM]
    if control_acts.extract_negated_command(answer_tokens) or (
        count_prefix_tokens(control_acts.DENIAL_PREFIX, tokens)
        and not segmenter.analyze_segment(answer_tokens).hypotheses
    ):
        return [ControlAct.DENY]
    # A single unparsed token is probably a misrecognized yes or no.
    return [ControlAct.UNCLEAR] if len(tokens) == 1 and not segmenter.analyze_segment(tokens).hypotheses else None


def _is_side_question(hypothesis: IntentHypothesis | None, pending_command: IntentHypothesis) -> bool:
    """Return whether `hypothesis` is a different, read-only intent.

    A state-changing command does not qualify, because it may be intended to replace `pending_command`.
    """
    return hypothesis is not None and hypothesis.intent is not pending_command.intent and hypothesis.intent.read_only


def _strip_answer_prefixes(tokens: Tokens) -> Tokens:
    for prefix_pattern in (
        control_acts.REPAIR_PREFIX,
        control_acts.RESTATEMENT_PREFIX,
        control_acts.VALUE_CHANGE_PREFIX,
        control_acts.ELLIPSIS_PREFIX,
    ):
        tokens = tokens if prefix_pattern is control_acts.ELLIPSIS_PREFIX else strip_politeness(tokens)
        tokens = tokens[count_prefix_tokens(prefix_pattern, tokens[:-1]) :]
    return strip_politeness(tokens)


def _make_inform_act(hypothesis: IntentHypothesis) -> InformAct:
    return InformAct(hypothesis.values, hypothesis.transcript, hypothesis.is_open_ended)

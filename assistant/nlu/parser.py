"""Parse n-best transcripts into dialogue acts, given the dialogue context."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.language.acts import ControlAct
from assistant.language.en import command_cues, control_acts, modifier_cues, repair_cues
from assistant.language.en.fillers import remove_fillers, strip_hedge, strip_lead_in, strip_politeness
from assistant.language.en.tokenizer import tokenize
from assistant.nlu import elliptical
from assistant.nlu.carry_over import parse_with_carried_values
from assistant.nlu.dialogue_acts import (
    EXACT_MATCH_THRESHOLD,
    EXECUTE_THRESHOLD,
    ChatAct,
    CommandAct,
    CorrectAct,
    DialogueAct,
    DialogueContext,
    InformAct,
    IntentHypothesis,
    SelectAct,
    mark_inexact,
)
from assistant.nlu.inline_text import parse_inline_text
from assistant.nlu.intent_ranker import IntentRanker
from assistant.nlu.modifiers import parse_modifiers
from assistant.nlu.request_filter import RequestFilter
from assistant.nlu.segmenter import UtteranceSegmenter
from assistant.nlu.short_answers import parse_answer
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot
from assistant.nlu.text_edits import edit_text_slot, replace_noun_phrase, substitute_rejected_words
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, join_normalized

MAX_COMMAND_TOKENS = 60  # A longer utterance can only be verbatim text, an answer or chat.
_MIN_REPLACEMENT_CONFIDENCE = 0.9  # Below this, a correction is not parsed as a full command.
_MAX_RETRACTION_TOKENS = 6
_OBJECTION_ACTS = (ControlAct.DENY, ControlAct.STOP, ControlAct.UNDO, ControlAct.WAIT)


def parse_utterance(
    ranker: IntentRanker,
    transcripts: Sequence[str],
    context: DialogueContext,
    request_filter: RequestFilter,
) -> tuple[str, list[DialogueAct]]:
    """Return the selected transcript and its acts.

    An alternative transcript is selected only if it parses with high confidence and the first one does not.
    """
    parse_acts = _UtteranceParser(ranker, context, request_filter).parse_acts
    top_acts = parse_with_carried_values(transcripts[0], context, parse_acts)
    tokens = strip_politeness(tokenize(transcripts[0]))
    if any(map(_is_low_confidence, top_acts)) and not (
        control_acts.extract_negated_command(tokens)
        or control_acts.is_narrative(tokens)
        or control_acts.is_how_to_question(tokens)
    ):
        for text in transcripts[1:]:
            acts = _UtteranceParser(ranker, context, request_filter).parse_acts(text)
            if acts and all(map(_is_high_confidence, acts)):
                return text, mark_inexact(acts)
    return transcripts[0], top_acts


def _is_low_confidence(act: DialogueAct) -> bool:
    if isinstance(act, CommandAct):
        return (
            act.hypotheses[0].confidence < EXECUTE_THRESHOLD
            or act.hypotheses[0].is_tentative
            or bool(act.hypotheses[0].unparsed_slots)
        )
    return isinstance(act, ChatAct) or act is ControlAct.UNCLEAR


def _is_high_confidence(act: DialogueAct) -> bool:
    if isinstance(act, CommandAct):
        return act.hypotheses[0].confidence >= EXACT_MATCH_THRESHOLD and not act.hypotheses[0].first_missing_slot
    return isinstance(act, InformAct | SelectAct)


class _UtteranceParser:
    def __init__(self, ranker: IntentRanker, context: DialogueContext, request_filter: RequestFilter) -> None:
        self.request_filter = request_filter
        self.context = context
        self.ranker = ranker
        self.segmenter = UtteranceSegmenter(ranker, context.pending_command or context.last_command)
        self.analyze_segment = self.segmenter.analyze_segment

    def parse_acts(self, text: str) -> list[DialogueAct]:
        """Return the acts of `text`, or an empty list if it contains only fillers."""
        tokens = remove_fillers(tokenize(text))
        if not tokens:
            return []
        context = self.context
        for phrase in (join_normalized(tokens), join_normalized(strip_politeness(tokens))):
            if phrase in context.exact_phrases:
                return [CommandAct((context.exact_phrases[phrase],))]
        if len(tokens) > MAX_COMMAND_TOKENS:
            return self._parse_long_utterance(tokens)
        if control_acts.IRONIC_AFFIRMATION.fullmatch(join_normalized(tokens)):
            return [ControlAct.UNCLEAR if context.pending_command else ChatAct()]
        if control_act := self._parse_control_act(tokens):
            return [ControlAct.NO_PREFERENCE if self._invites_suggestion(control_act, tokens) else control_act]
        if context.pending_command and (acts := parse_answer(self.segmenter, context, context.pending_command, tokens)):
            return acts
        return self._parse_request(tokens)

    def _invites_suggestion(self, act: ControlAct, tokens: Tokens) -> bool:
        """Since "it doesn't matter" may abandon the command, it means no preference only where an offer follows."""
        command, slot = self.context.pending_command, self.context.requested_slot
        has_suggestion = bool(command and slot and command.intent.slots[slot].suggestion)
        return act is ControlAct.STOP and has_suggestion and self.analyze_segment(tokens).is_no_preference

    def _parse_long_utterance(self, tokens: Tokens) -> list[DialogueAct]:
        """Parse only the first `MAX_COMMAND_TOKENS` tokens, so that the cost does not grow with the length."""
        pending_command, slot = self.context.pending_command, self.context.requested_slot
        if (
            pending_command
            and slot
            and isinstance(slot_type := pending_command.intent.slots[slot].slot_type, FreeTextSlot)
            and not slot_type.is_name
        ):
            return [InformAct({slot: slot_type.parse(detokenize(tokens))}, "", is_open_ended=True)]
        head, tail = tokens[:MAX_COMMAND_TOKENS], tokens[MAX_COMMAND_TOKENS - 1 :]
        hypothesis = self.analyze_segment(head).hypotheses[0] if self.analyze_segment(head).is_verbatim else None
        if hypothesis is None or not hypothesis.is_open_ended:
            return [ChatAct()]
        name, head_text = [(name, value) for name, value in hypothesis.values.items() if isinstance(value, str)][-1]
        full_text = head_text.rstrip("?!").removesuffix(tail[0].surface) + detokenize(tail)
        return [
            CommandAct(
                (replace(hypothesis, values={**hypothesis.values, name: full_text}, transcript=detokenize(tokens)),)
            )
        ]

    def _parse_control_act(self, tokens: Tokens) -> ControlAct | None:
        content_tokens = strip_politeness(tokens)
        repair_tokens = strip_politeness(
            content_tokens[count_prefix_tokens(control_acts.REPAIR_PREFIX, content_tokens[:-1]) :]
        )
        control_act = (
            control_acts.match_control_act(tokens)
            or control_acts.match_control_act(content_tokens)
            or control_acts.match_control_act(repair_tokens)
            or self._parse_trailing_control_act(tokens)
        )
        last_command = self.context.last_command
        if self.context.pending_command and control_acts.SKIP_REQUEST.fullmatch(join_normalized(repair_tokens)):
            return ControlAct.STOP
        if (
            control_act is ControlAct.AFFIRM
            and repair_tokens != content_tokens
            and not control_acts.match_control_act(tokens)
        ):  # "no, okay"
            return ControlAct.UNCLEAR if self.context.pending_command else None
        if control_act is None or self.context.pending_command:
            return None if control_act is ControlAct.AGAIN else control_act
        if control_act is ControlAct.AGAIN and last_command and last_command.intent.repeatable:
            return control_act
        if (
            control_act is ControlAct.CANCEL
            and repair_tokens != content_tokens
            and last_command
            and self.analyze_segment(repair_tokens).has_template_match(last_command.intent)
        ):
            return control_act  # After a cancellation, "wait, cancel that" undoes it.
        is_overridable = control_act in (ControlAct.CANCEL, ControlAct.AGAIN, ControlAct.REPEAT)
        return None if is_overridable and self.analyze_segment(repair_tokens).is_follow_up else control_act

    def _parse_trailing_control_act(self, tokens: Tokens) -> ControlAct | None:
        """Parse a control act in the last clause: "that's not what I wanted, undo it"."""
        index = max((index for index in range(1, len(tokens)) if tokens[index - 1].has_pause), default=0)
        control_act = control_acts.match_control_act(strip_politeness(tokens[index:])) if index else None
        if (
            control_act in (ControlAct.UNDO, ControlAct.CANCEL, ControlAct.STOP)
            and control_acts.match_control_act(strip_politeness(tokens[:index])) in _OBJECTION_ACTS
        ):
            return control_act
        is_undo = control_act is ControlAct.UNDO and strip_politeness(tokens[index:])[0].text == "undo"
        return (
            control_act
            if is_undo
            and not (
                self.analyze_segment(tokens[:index]).executable_hypothesis
                or control_acts.is_reported_speech(tokens[:index])
            )
            else None
        )

    def _parse_request(self, tokens: Tokens) -> list[DialogueAct]:
        if (segment := self.analyze_segment(tokens)).is_verbatim:
            return self._filter_acts([CommandAct(segment.hypotheses)], tokens)
        if self._is_retracted(tokens):
            return [ControlAct.NEGATED_COMMAND]
        if acts := parse_modifiers(tokens, self.analyze_segment, self._parse_commands, self.context, self.ranker):
            return self._filter_acts(acts, tokens)
        if command_tokens := self._remove_side_clause(tokens):
            return self._parse_request(command_tokens)
        request_tokens = strip_lead_in(tokens)
        repair_length = count_prefix_tokens(control_acts.REPAIR_PREFIX, request_tokens[:-1])
        restatement_length = count_prefix_tokens(control_acts.RESTATEMENT_PREFIX, request_tokens[repair_length:-1])
        remainder = request_tokens[repair_length + restatement_length :]
        has_trailing_restatement = (
            len(remainder) > 2
            and remainder[-3].has_pause
            and bool(count_prefix_tokens(control_acts.RESTATEMENT_PREFIX, remainder[-2:]))
        )  # "tomorrow, I mean"
        remainder = remainder[:-2] if has_trailing_restatement else remainder
        remainder = (
            remainder if self.analyze_segment(remainder).is_verbatim else self.segmenter.repair_disfluencies(remainder)
        )
        last_command = self.context.last_command
        if repair_length == 1 and not request_tokens[0].has_pause and self._is_negative_request(request_tokens):
            return self._filter_acts(self._parse_commands(tokens), tokens)
        if (
            last_command
            and not self.context.pending_command
            and not control_acts.extract_negated_command(request_tokens)
        ):
            is_explicit = bool(restatement_length) or has_trailing_restatement or tokens[-1].text == "instead"
            has_denial = (
                bool(count_prefix_tokens(control_acts.DENIAL_PREFIX, request_tokens[:repair_length]))
                and request_tokens[repair_length - 1].has_pause
            )
            if revision := self._parse_revision(
                last_command, remainder, bool(repair_length) or is_explicit, has_denial, is_explicit
            ):
                return [revision]
            if not repair_length and (elliptical_act := self._parse_ellipsis(last_command, tokens)):
                return [elliptical_act]
        is_marker_content = (
            repair_length
            and not request_tokens[repair_length - 1].has_pause
            and (len(remainder) == 1 or control_acts.extract_negated_command(request_tokens))
        )
        if is_marker_content or (repair_length and self.analyze_segment(tokens).is_exact):
            remainder = tokens  # "no timer", "no need to remind me", "no sound, please"
        command_tokens = remainder if repair_length or restatement_length or remainder != request_tokens else tokens
        return self._filter_acts(self._parse_commands(command_tokens), command_tokens)

    def _parse_commands(self, tokens: Tokens) -> list[DialogueAct]:
        return parse_inline_text(self.segmenter, tokens) or self.segmenter.parse_commands(tokens)

    def _is_negative_request(self, tokens: Tokens) -> bool:
        """Return whether the first token is part of a deletion, and not a repair marker: "no alarm on Sunday"."""
        segment = self.analyze_segment(tokens)
        hypothesis = segment.exact_hypothesis if segment.is_exact else None
        return bool(hypothesis and hypothesis.intent.destructive and tokens[0].text in hypothesis.intent.first_words)

    def _remove_side_clause(self, tokens: Tokens) -> Tokens:
        """Return the command in "X, because ...", "X, but don't Y" or "don't Y, just X", or else `()`.

        X must match a template and end outside free text. A destructive command keeps the clause, and is confirmed.
        """
        for index in range(2, len(tokens) - 1):
            candidate: Tokens = ()
            if tokens[index].text in command_cues.REASON_CONJUNCTIONS:
                candidate = tokens[:index]
            elif tokens[index - 1].has_pause and tokens[index].text in command_cues.ALTERNATIVE_OPENERS:
                candidate = tokens[index + 1 :] if control_acts.extract_negated_command(tokens[:index]) else ()
            elif tokens[index].text == modifier_cues.CONTRAST and self._is_unrelated_prohibition(tokens, index):
                candidate = tokens[:index]
            hypothesis = self.analyze_segment(candidate).exact_hypothesis if candidate else None
            if hypothesis and not hypothesis.is_open_ended and not hypothesis.intent.destructive:
                return candidate
        return ()

    def _is_unrelated_prohibition(self, tokens: Tokens, index: int) -> bool:
        """Return whether the clause after `index` negates a command of another skill than the clause before it."""
        negated_tokens = control_acts.extract_negated_command(tokens[index + 1 :])
        prohibited = self.analyze_segment(negated_tokens).exact_hypothesis if negated_tokens else None
        requested = self.analyze_segment(tokens[:index]).exact_hypothesis if prohibited else None
        return bool(prohibited and requested and prohibited.intent.skill != requested.intent.skill)

    def _filter_acts(self, acts: list[DialogueAct], tokens: Tokens) -> list[DialogueAct]:
        return self.request_filter.filter_acts(acts, self.analyze_segment(tokens))

    def _is_retracted(self, tokens: Tokens) -> bool:
        """Return whether `tokens` end by retracting their own command: "lock the screen, no wait, don't"."""
        for index in range(max(1, len(tokens) - _MAX_RETRACTION_TOKENS), len(tokens)):
            tail = tokens[index:]
            repair_length = count_prefix_tokens(control_acts.REPAIR_PREFIX, tail)
            control_act = (
                control_acts.match_control_act(tail[repair_length:])
                or control_acts.match_control_act(tail[1:])
                or control_acts.match_control_act(tail)
            )
            if (
                repair_length
                and control_act in (ControlAct.STOP, ControlAct.DENY, ControlAct.CANCEL)
                and (tokens[index - 1].has_pause or len(tail) > 2)
            ):
                return self.analyze_segment(tokens[:index]).executable_hypothesis is not None
        return False

    def _parse_revision(
        self,
        last_command: IntentHypothesis,
        tokens: Tokens,
        has_repair_marker: bool,
        has_denial: bool,
        is_explicit_correction: bool,
    ) -> DialogueAct | None:
        """Parse a correction of `last_command`: "no, make it ten", "I meant the packing list"."""
        content_tokens = strip_hedge(strip_politeness(tokens))
        change_prefix_length = count_prefix_tokens(control_acts.VALUE_CHANGE_PREFIX, content_tokens[:-1])
        value_tokens = content_tokens[change_prefix_length:]
        if has_repair_marker and (length := count_prefix_tokens(repair_cues.VALUE_ASSERTION, value_tokens[:-1])):
            asserted = repair_cues.strip_contrast(value_tokens[length:])
            if values := edit_text_slot(last_command, asserted, is_explicit=False):
                return CorrectAct(values, is_open_ended=True)
        has_contrast = repair_cues.strip_contrast(value_tokens) != value_tokens
        if not (has_repair_marker or change_prefix_length or has_contrast):
            return None
        is_new_change = control_acts.is_relative_change(value_tokens) or last_command.intent.read_only
        if is_new_change and self.analyze_segment(tokens).is_follow_up:
            return None  # "make it ten minutes later", or "move it to four" after a question
        if correction := elliptical.parse_slot_value(last_command, value_tokens):
            return CorrectAct(correction.values, correction.is_open_ended)
        if values := (
            substitute_rejected_words(last_command, value_tokens) or replace_noun_phrase(last_command, value_tokens)
        ):
            return CorrectAct(values, is_open_ended=True)
        if values := edit_text_slot(last_command, repair_cues.strip_contrast(value_tokens), is_explicit=False):
            # This precedes the check for a command, because a bare number is also an arithmetic expression.
            return CorrectAct(values, is_open_ended=True)
        segment = self.analyze_segment(tokens)
        is_noun_phrase = value_tokens[0].text in repair_cues.NOUN_PHRASE_OPENERS and not segment.is_follow_up
        hypothesis = (
            None if is_noun_phrase or (change_prefix_length and not segment.is_exact) else segment.executable_hypothesis
        )
        if hypothesis and hypothesis.confidence >= _MIN_REPLACEMENT_CONFIDENCE:
            if (
                has_repair_marker
                and hypothesis.intent is last_command.intent
                and hypothesis.values
                and not last_command.intent.read_only
            ):
                return CorrectAct(hypothesis.values, hypothesis.is_open_ended)
            return CommandAct(segment.hypotheses, replaces_previous=True) if is_explicit_correction else None
        if is_explicit_correction and (
            values := edit_text_slot(last_command, repair_cues.strip_contrast(value_tokens), is_explicit=True)
        ):
            return CorrectAct(values, is_open_ended=True)
        has_preference = len(content_tokens) < len(strip_politeness(tokens)) and not content_tokens[-1].has_pause
        if (
            has_denial
            or is_explicit_correction
            or has_contrast
            or change_prefix_length
            or has_preference
            or value_tokens[0].text in repair_cues.REPLACEMENT_OPENERS
        ) and (correction := elliptical.parse_replacement_text(last_command, value_tokens, is_explicit_correction)):
            return CorrectAct(correction.values, correction.is_open_ended)
        return None

    def _parse_ellipsis(self, last_command: IntentHypothesis, tokens: Tokens) -> DialogueAct | None:
        """Parse an elliptical follow-up to `last_command`: "and London?", "what about tomorrow?"."""
        intent = last_command.intent
        if not intent.annotated_slots or self.analyze_segment(tokens).is_exact:
            return None
        if additional_act := self.segmenter.parse_additional_command(last_command, tokens):
            return additional_act
        prefix_length = count_prefix_tokens(control_acts.ELLIPSIS_PREFIX, tokens[:-1])
        value_tokens = strip_politeness(tokens[prefix_length:])
        if not prefix_length and not (
            tokens[-1].text in command_cues.ADDITIVE_ENDINGS
            or (intent.read_only and tokens[0].text in command_cues.FOLLOW_UP_PREPOSITIONS)
        ):
            return None
        fragment = elliptical.parse_slot_value(last_command, value_tokens)
        if fragment is None and not self.analyze_segment(value_tokens).exact_hypothesis:
            fragment = elliptical.parse_replacement_text(last_command, value_tokens, is_explicit_correction=False)
        if fragment is None:
            return None
        has_only_entities = all(isinstance(intent.slots[name].slot_type, EntitySlot) for name in fragment.values)
        is_question = "about" in join_normalized(tokens[:prefix_length])
        if has_only_entities and not intent.read_only and is_question:
            return CorrectAct(fragment.values, fragment.is_open_ended)
        inherited_values = (
            last_command.values
            if intent.read_only or not has_only_entities
            else {name: value for name, value in last_command.values.items() if intent.slots[name].required}
        )
        hypothesis = replace(
            fragment,
            values={**inherited_values, **fragment.values},
            is_tentative=not has_only_entities and not intent.read_only,
        )
        # "What about milk?" need not ask for another deletion.
        return CommandAct((replace(hypothesis, is_explained=last_command.is_explained and not is_question),))

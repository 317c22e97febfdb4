"""Split an utterance into one or more commands."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from assistant.entities.datetimes import Moment
from assistant.language.acts import ControlAct
from assistant.language.en import command_cues, control_acts
from assistant.language.en.durations import DURATION
from assistant.language.en.fillers import strip_lead_in, strip_politeness
from assistant.language.en.indirect_requests import generate_imperatives
from assistant.language.en.numbers import NUMBER
from assistant.language.en.recurrences import RECURRENCE
from assistant.nlu import elliptical
from assistant.nlu.dialogue_acts import (
    EXACT_MATCH_THRESHOLD,
    EXECUTE_THRESHOLD,
    ChatAct,
    CommandAct,
    DialogueAct,
    IntentHypothesis,
)
from assistant.nlu.disfluency import remove_disfluencies
from assistant.nlu.intent_ranker import IntentRanker, SegmentAnalysis
from assistant.nlu.slot_types import EntitySlot, is_sentence_slot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

_MAX_SPLIT_POINTS = 5  # The maximum number of positions at which to try splitting an utterance.
_REWRITE_THRESHOLD = 0.8  # The minimum confidence of a hypothesis for which tokens were added or removed.
_UNSPLITTABLE_GRAMMARS = (DURATION, NUMBER, RECURRENCE)  # "three and a half minutes", "every Monday and Thursday"


class UtteranceSegmenter:
    """Segment one utterance. `focus_command` is the pending or most recent command."""

    def __init__(self, ranker: IntentRanker, focus_command: IntentHypothesis | None) -> None:
        self._skill_names = ranker.skill_names
        self._is_verb = ranker.template_index.is_first_word
        self._focus_skill = focus_command.intent.skill if focus_command else None
        self.analyze_segment: Callable[[Tokens], SegmentAnalysis] = cache(
            partial(SegmentAnalysis, ranker, focus_skill=self._focus_skill)
        )

    def repair_disfluencies(self, tokens: Tokens) -> Tokens:
        return remove_disfluencies(tokens, lambda part: next(iter(self.analyze_segment(part).hypotheses), None))

    def parse_commands(self, tokens: Tokens) -> list[DialogueAct]:
        segment = self.analyze_segment(tokens)
        if not (segment.is_exact or segment.is_verbatim) and (
            acts := self._parse_multiple_commands(strip_lead_in(tokens))
        ):
            return acts
        if not segment.exact_hypothesis and (imperative := self._rewrite_as_imperative(segment)):
            return [CommandAct(imperative.hypotheses)]
        if not segment.executable_hypothesis and (
            rewritten_hypothesis := self._resolve_pronoun(segment.content_tokens)
            or self._parse_without_name(segment.content_tokens)
        ):
            return [CommandAct((rewritten_hypothesis,))]
        if segment.hypotheses:
            return [CommandAct(segment.hypotheses)]
        if (negated_tokens := control_acts.extract_negated_command(segment.content_tokens)) and (
            hypothesis := self.analyze_segment(negated_tokens).executable_hypothesis
        ):
            return [ChatAct() if hypothesis.intent.read_only else ControlAct.NEGATED_COMMAND]
        return [ChatAct(segment.candidate_intents)]

    def parse_additional_command(self, last_command: IntentHypothesis, tokens: Tokens) -> CommandAct | None:
        """Parse an elliptical repetition of `last_command`: "and one for the sauce, twenty minutes"."""
        prefix_length = count_prefix_tokens(control_acts.ADDITIONAL_COMMAND_PREFIX, tokens)
        if not (prefix_length and last_command.intent.annotated_slots and last_command.intent.examples):
            return None
        hypothesis = self.analyze_segment(
            elliptical.get_command_prefix(last_command.intent) + tokens[prefix_length:]
        ).parse_as_intent(last_command.intent)
        return CommandAct((hypothesis,)) if hypothesis.values else None

    def _rewrite_as_imperative(self, segment: SegmentAnalysis) -> SegmentAnalysis | None:
        """Return a confident imperative paraphrase of `segment` that has more than a verb, unlike "let's play"."""
        imperatives = (
            self.analyze_segment(tokens)
            for tokens in generate_imperatives(segment.content_tokens, self._is_verb)
            if len(tokens) > 1
        )
        for imperative in imperatives:
            hypothesis = imperative.executable_hypothesis
            if (
                hypothesis
                and hypothesis.confidence >= _REWRITE_THRESHOLD
                and imperative.has_template_match(hypothesis.intent)
            ):
                return imperative
        return None

    def _resolve_pronoun(self, tokens: Tokens) -> IntentHypothesis | None:
        """Resolve a pronoun to the focus skill: after a timer command, "hold it" means "hold the timer"."""
        if not (self._focus_skill and (rewritten := command_cues.replace_pronoun(tokens, self._focus_skill))):
            return None
        segment = self.analyze_segment(rewritten)
        hypothesis = segment.executable_hypothesis
        if (
            hypothesis
            and hypothesis.intent.skill == self._focus_skill
            and hypothesis.confidence >= _REWRITE_THRESHOLD
            and segment.starts_with_intent_verb(hypothesis.intent)
        ):
            return replace(hypothesis, transcript=detokenize(tokens))
        return None

    def _parse_without_name(self, tokens: Tokens) -> IntentHypothesis | None:
        """Classify "shut off the salmon timer" as "shut off the timer", because a rare name misleads the classifier."""
        match = command_cues.DEFINITE_NOUN_PHRASE.search(join_normalized(tokens))
        phrase_words = match[1].split() if match else []
        name_length = next((index for index, word in enumerate(phrase_words) if word in self._skill_names), 0)
        if not (match and name_length):
            return None
        start = match.string[: match.start(1)].count(" ")
        hypothesis = self.analyze_segment(tokens[:start] + tokens[start + name_length :]).executable_hypothesis
        if not (
            hypothesis
            and hypothesis.intent.skill == phrase_words[name_length]
            and hypothesis.confidence >= _REWRITE_THRESHOLD
        ):
            return None
        name_hypothesis = elliptical.parse_replacement_text(
            hypothesis, tokens[start : start + name_length + 1], is_explicit_correction=True
        )
        return name_hypothesis and replace(
            hypothesis, values={**hypothesis.values, **name_hypothesis.values}, transcript=detokenize(tokens)
        )

    def _parse_multiple_commands(self, tokens: Tokens) -> list[DialogueAct] | None:
        conjunction_lengths = {
            index: count_prefix_tokens(control_acts.CONJUNCTION_PREFIX, tokens[index:-1][:4])
            for index in range(1, len(tokens))
        }
        split_points = [
            index
            for index in conjunction_lengths
            if (conjunction_lengths[index] or tokens[index - 1].has_pause) and not conjunction_lengths.get(index - 1)
        ]
        entity_spans = (
            [span for grammar in _UNSPLITTABLE_GRAMMARS for span in grammar.find_spans(get_token_texts(tokens))]
            if split_points
            else []
        )
        split_points = [
            index for index in split_points if not any(span.start < index < span.end for span in entity_spans)
        ]
        for index in split_points[:_MAX_SPLIT_POINTS]:
            left, conjunction, right = (
                self.analyze_segment(tokens[:index]),
                tokens[index : index + conjunction_lengths[index]],
                tokens[index + conjunction_lengths[index] :],
            )
            if left.is_verbatim:
                return None
            if _is_enumeration(self.analyze_segment(tokens), left):
                continue
            if acts := self._parse_command_pair(left, conjunction, right) or self._parse_after_preamble(
                left, conjunction, right
            ):
                return acts
        return None

    def _parse_command_pair(
        self, left: SegmentAnalysis, conjunction: Tokens, right: Tokens
    ) -> list[DialogueAct] | None:
        """Return the acts of both sides, if both are commands and `left` does not extend across the split point."""
        has_sentence_break = (
            "then" in join_normalized(conjunction) or re.search(r"[.;?!]", left.tokens[-1].separator) is not None
        )
        if not (
            conjunction
            or has_sentence_break
            or (left.exact_hypothesis and self.analyze_segment(right).exact_hypothesis)
        ):
            return None
        first = next(
            (hypothesis for hypothesis in left.hypotheses[:1] if hypothesis.confidence >= EXECUTE_THRESHOLD), None
        )
        if first is None:
            return None
        if conjunction and (additional_act := self.parse_additional_command(first, right)):
            return [CommandAct(left.hypotheses), additional_act]
        if conjunction and (hypotheses := _expand_coordinated_times(first, right)):
            return [CommandAct((hypothesis,)) for hypothesis in hypotheses]
        right_acts = self.parse_commands(self._restore_elided_verb(left, first, right) if conjunction else right)
        if right_acts[0] is ControlAct.NEGATED_COMMAND:  # The negated clause may restrict or retract the first.
            return [CommandAct(tuple(replace(hypothesis, is_explained=False) for hypothesis in left.hypotheses))]
        if isinstance(right_acts[0], CommandAct) and _are_separate_commands(
            first, right_acts[0].hypotheses[0], bool(conjunction), has_sentence_break
        ):
            return [CommandAct(left.hypotheses), *right_acts]
        return None

    def _restore_elided_verb(self, left: SegmentAnalysis, first_command: IntentHypothesis, right: Tokens) -> Tokens:
        """Prepend the verb of `left` to `right` if it was elided: "open Firefox and Spotify"."""
        is_verb_and_name = (
            not first_command.is_open_ended and detokenize(left.content_tokens[1:]) in first_command.values.values()
        )
        if any(isinstance(value, list) for value in first_command.values.values()) and left.exact_hypothesis:
            gapped = self.analyze_segment(left.content_tokens[:1] + right)  # "... on one list and tea on another"
            second = gapped.exact_hypothesis
            if second and second.intent is first_command.intent and second.values.keys() == first_command.values.keys():
                return gapped.tokens
        if right[0].text in command_cues.OBJECT_OPENERS or (
            is_verb_and_name and len(right) < 3 and not self.analyze_segment(right).executable_hypothesis
        ):
            restored = self.analyze_segment(left.content_tokens[:1] + right)
            if any(hypothesis.confidence >= EXECUTE_THRESHOLD for hypothesis in restored.hypotheses[:1]):
                return restored.tokens
        return right

    def _parse_after_preamble(
        self, left: SegmentAnalysis, conjunction: Tokens, right: Tokens
    ) -> list[DialogueAct] | None:
        """Parse a command after a remark ("I'm boiling eggs, set a timer"), unless it is reported speech."""
        if (
            conjunction
            or len(right) < 2
            or control_acts.is_reported_speech(left.tokens)
            or control_acts.is_how_to_question(left.content_tokens)
        ):
            return None
        segment = self.analyze_segment(left.tokens + right)
        if (
            segment.exact_hypothesis
            or (command := self.analyze_segment(right).exact_hypothesis) is None
            or left.executable_hypothesis
        ):
            return None
        if (
            count_prefix_tokens(command_cues.FRONTED_ADVERBIAL, left.content_tokens)
            and not self.analyze_segment(right).is_verbatim
        ):  # "in Tokyo, what time is it?"
            reordered = self.analyze_segment(strip_politeness(right) + left.content_tokens)
            return [CommandAct(reordered.hypotheses)] if reordered.exact_hypothesis else None
        needs_preamble = command.first_missing_slot or command_cues.OBJECT_PRONOUNS & set(command.name_values)
        if needs_preamble and segment.executable_hypothesis and segment.executable_hypothesis.intent is command.intent:
            return None
        acts = self.parse_commands(right)
        if isinstance(acts[0], CommandAct):  # The preamble may contain the antecedent of "that timer".
            acts[0] = CommandAct(
                tuple(replace(hypothesis, preamble=join_normalized(left.tokens)) for hypothesis in acts[0].hypotheses)
            )
        return acts


def _is_enumeration(segment: SegmentAnalysis, left: SegmentAnalysis) -> bool:
    """Return whether the split point is inside a list of items: "put light bulbs and trash bags on my list"."""
    hypothesis = segment.exact_hypothesis
    if hypothesis is None or not any(isinstance(value, list) for value in hypothesis.values.values()):
        return False
    first = left.executable_hypothesis
    # The follow-up "add eggs" is incomplete if "and bread to my packing list" names its list.
    is_first_complete = first and first.intent is hypothesis.intent and first.values.keys() >= hypothesis.values.keys()
    return not (left.exact_hypothesis or is_first_complete)


def _expand_coordinated_times(first_command: IntentHypothesis, tokens: Tokens) -> tuple[IntentHypothesis, ...]:
    """Return one command for each time in "at six and at seven tomorrow". Each inherits the other's missing fields."""
    second_command = (
        None if first_command.intent.read_only else elliptical.parse_slot_value(first_command, strip_politeness(tokens))
    )
    for name, second_time in second_command.values.items() if second_command else ():
        first_time = first_command.values.get(name)
        if (
            isinstance(first_time, Moment)
            and isinstance(second_time, Moment)
            and first_time.clock
            and second_time.clock
        ):
            times = (
                replace(
                    moment,
                    day=moment.day or other_moment.day,
                    repeat=moment.repeat or other_moment.repeat,
                    part=moment.part or other_moment.part,
                )
                for moment, other_moment in ((first_time, second_time), (second_time, first_time))
            )
            return tuple(replace(first_command, values={**first_command.values, name: time}) for time in times)
    return ()


def _are_separate_commands(
    first: IntentHypothesis, second: IntentHypothesis, has_conjunction: bool, has_sentence_break: bool
) -> bool:
    is_same_intent, is_exact = first.intent is second.intent, second.confidence >= EXACT_MATCH_THRESHOLD
    if not (
        has_conjunction or has_sentence_break
    ):  # A comma alone separates only complete commands of different intents.
        return not (is_same_intent or first.first_missing_slot or first.is_open_ended)
    if is_same_intent and (
        first.first_missing_slot or (not is_exact and (second.first_missing_slot or not second.values))
    ):
        return False
    if first.is_open_ended and any(is_sentence_slot(first.intent.slots[name].slot_type) for name in first.values):
        # "Remind me to check the oven and turn off the light" is one reminder.
        has_value = any(isinstance(second.intent.slots[name].slot_type, EntitySlot) for name in second.values)
        return is_exact and (has_sentence_break or is_same_intent or has_value)
    return second.confidence >= _REWRITE_THRESHOLD or (
        has_conjunction and second.confidence >= EXECUTE_THRESHOLD and (is_same_intent or second.is_tentative)
    )

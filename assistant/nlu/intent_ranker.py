"""Rank the intents of one segment by combining template matches with the classifier and the slot tagger."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.language.en import command_cues, control_acts, lexicon, slot_cues
from assistant.language.en.fillers import strip_lead_in, strip_politeness
from assistant.nlu.coverage import CoverageChecker
from assistant.nlu.dialogue_acts import CONFIRM_THRESHOLD, EXACT_MATCH_THRESHOLD, EXECUTE_THRESHOLD, IntentHypothesis
from assistant.nlu.models.no_preference import is_no_preference
from assistant.nlu.models.training import NluModel
from assistant.nlu.schema import Intent
from assistant.nlu.slot_filling import fill_slots
from assistant.nlu.slot_types import FreeTextSlot
from assistant.nlu.template_matcher import TemplateIndex, TemplateMatch
from assistant.nlu.templates import SlotSpan
from assistant.text.tokens import Tokens, detokenize, get_token_texts

# The confidence of a follow-up that contains free text, and the probability at which the classifier overrides a
# template match that contains a name.
_HIGH_CONFIDENCE = 0.9
_MAX_CLASSIFIER_CONFIDENCE = EXACT_MATCH_THRESHOLD - 0.01
_COMPLETE_COMMAND_THRESHOLD = 0.75  # Below this, the tokens may be only a prefix of another utterance.
_CANDIDATE_THRESHOLD = 0.1  # The minimum probability of a candidate intent.
_MIN_TRUSTED_ANCHOR_COUNT = 3  # With this many literal tokens, a template match needs no classifier support.
_ANCHOR_BONUS = 0.2  # Added to the classifier's probability for each literal token of a shorter template.
_FOCUS_BONUS = 0.15  # Added to the confidence of an imperative for the focus skill.


class IntentRanker:
    def __init__(self, intents: Sequence[Intent], model: NluModel, encoder: Encoder) -> None:
        self.intents = {intent.name: intent for intent in intents}
        self.skill_names = frozenset(intent.skill for intent in intents)
        self.template_index = TemplateIndex(intents)
        self.coverage_checker = CoverageChecker(intents, encoder)
        self.model = model
        self.encoder = encoder


class SegmentAnalysis:
    """The analysis of tokens that may form one command. Each result is computed lazily and cached."""

    def __init__(self, ranker: IntentRanker, tokens: Tokens, focus_skill: str | None = None) -> None:
        self._ranker = ranker
        self._focus_skill = focus_skill  # The most recently used skill.
        self.tokens = tokens
        self.content_tokens = strip_politeness(tokens)

    @cached_property
    def hypotheses(self) -> tuple[IntentHypothesis, ...]:
        """The plausible commands, in descending order of confidence."""
        if not self.tokens:
            return ()
        best_by_intent: dict[Intent, IntentHypothesis] = {}
        for match in self._matches:
            if match.intent not in best_by_intent and (hypothesis := self._score_template_match(match)):
                best_by_intent[match.intent] = hypothesis
        if not any(hypothesis.confidence >= EXACT_MATCH_THRESHOLD for hypothesis in best_by_intent.values()):
            for intent, confidence in self._iter_classifier_intents():
                hypothesis = best_by_intent.get(intent) or self._fill_from_tagger(intent, confidence)
                is_off_topic = self._is_off_topic(intent, hypothesis.values)
                best_by_intent[intent] = max(
                    replace(hypothesis, is_tentative=hypothesis.is_tentative or is_off_topic),
                    replace(hypothesis, confidence=confidence, is_tentative=is_off_topic),
                    key=_get_confidence,
                )
        plausible = [hypothesis for hypothesis in best_by_intent.values() if hypothesis.confidence >= CONFIRM_THRESHOLD]
        return tuple(sorted(plausible, key=self._get_rank_key, reverse=True) if len(plausible) > 1 else plausible)

    @property
    def executable_hypothesis(self) -> IntentHypothesis | None:
        """The top hypothesis, if it is confident enough to execute."""
        return next(
            (
                hypothesis
                for hypothesis in self.hypotheses[:1]
                if hypothesis.confidence >= EXECUTE_THRESHOLD and not hypothesis.is_tentative
            ),
            None,
        )

    @property
    def exact_hypothesis(self) -> IntentHypothesis | None:
        """The top hypothesis, if it comes from an exact template match."""
        return (
            self.executable_hypothesis
            if self._matches
            and self.executable_hypothesis
            and self.executable_hypothesis.confidence >= EXACT_MATCH_THRESHOLD
            else None
        )

    @property
    def candidate_intents(self) -> tuple[str, ...]:
        return tuple(
            intent.name
            for intent, probability in self._intent_probabilities
            if probability >= _CANDIDATE_THRESHOLD and self._passes_intent_filters(intent)
        )

    @property
    def is_verbatim(self) -> bool:
        return bool(self._matches) and self._matches[0].is_verbatim

    @property
    def is_exact(self) -> bool:
        """Whether a template matches with no free text."""
        return bool(self._matches) and not self._matches[0].free_text_spans

    @property
    def is_follow_up(self) -> bool:
        return self.is_exact and self._matches[0].is_follow_up

    @property
    def has_one_word_command(self) -> bool:
        """Whether verbatim text directly follows one word, which may then be a noun: "type checking is slow"."""
        if not self.is_verbatim:
            return False
        match = self._matches[0]
        return match.slot_spans[0].start == 1 and match.tokens[0] == self.tokens[0] and not match.tokens[0].has_pause

    @property
    def is_no_preference(self) -> bool:
        """Whether the segment, as an answer, leaves the choice to the assistant."""
        is_candidate = bool(self.content_tokens) and not self.is_exact
        return is_candidate and is_no_preference(self.encoded_sentence, self._ranker.encoder)

    def is_exact_match_for(self, intent_name: str) -> bool:
        return self.is_exact and any(match.intent.name == intent_name for match in self._matches)

    def has_template_match(self, intent: Intent) -> bool:
        """Return whether a template of `intent` matches, and the segment is not verbatim text."""
        return not self.is_verbatim and any(match.intent is intent for match in self._matches)

    def starts_with_intent_verb(self, intent: Intent) -> bool:
        """Return whether the segment is an imperative of `intent`, so that any narrative in it is slot content."""
        return self.content_tokens[0].text in intent.first_words and not control_acts.is_statement_opener(
            self.content_tokens[0].text
        )

    def parse_as_intent(self, intent: Intent) -> IntentHypothesis:
        """Fill the slots of `intent`, assuming that the segment expresses it."""
        match = next((match for match in self._matches if match.intent is intent), None)
        return self._fill_from_template(match) if match else self._fill_from_tagger(intent, 1.0)

    @cached_property
    def _matches(self) -> list[TemplateMatch]:
        """The template matches, lowest cost first. Verbatim text keeps its trailing politeness phrases."""
        template_index, variants = self._ranker.template_index, dict.fromkeys((self.tokens, strip_lead_in(self.tokens)))
        matches = [
            match for tokens in variants if tokens for match in template_index.find_matches(tokens, self._focus_skill)
        ]
        if self.content_tokens and self.content_tokens not in variants:
            verbatim_intents = {match.intent for match in matches if match.is_verbatim}
            matches += [
                match
                for match in template_index.find_matches(self.content_tokens, self._focus_skill)
                if not (match.is_verbatim or (match.free_text_spans and match.intent in verbatim_intents))
            ]
        matches.sort(key=lambda match: (self._is_off_topic_match(match), match.match_cost, not match.is_follow_up))
        return [match for match in matches if not match.free_text_spans or matches[0].free_text_spans]

    @cached_property
    def encoded_sentence(self) -> EncodedSentence:
        return self._ranker.encoder.encode_sentence(get_token_texts(self.content_tokens))

    @cached_property
    def _intent_probabilities(self) -> list[tuple[Intent, float]]:
        """The classifier's predictions, in descending order of probability."""
        intents, predictions = self._ranker.intents, self._ranker.model.classifier.predict(self.encoded_sentence)
        return [
            (intents[prediction.label], prediction.confidence)
            for prediction in predictions
            if prediction.label in intents
        ]

    def _get_probability(self, intent: Intent) -> float:
        return next((probability for candidate, probability in self._intent_probabilities if candidate is intent), 0)

    def _is_off_topic(self, intent: Intent, slot_names: Iterable[str]) -> bool:
        """Return whether only the skill's lookup can tell if the target is its own: "cancel the offsite"."""
        if intent.topic is None or intent.topic.search(detokenize(self.tokens)):
            return False
        slot_types = (intent.slots[name].slot_type for name in slot_names)
        return not intent.read_only or any(isinstance(slot_type, FreeTextSlot) for slot_type in slot_types)

    def _is_off_topic_match(self, match: TemplateMatch) -> bool:
        return not match.is_follow_up and self._is_off_topic(match.intent, (span.slot for span in match.slot_spans))

    def _has_named_skill_object(self, match: TemplateMatch, name_span: SlotSpan) -> bool:
        """Return whether `match` is a verb, a bare name and the noun of the skill that the classifier predicts."""
        skill, token_texts = match.intent.skill, get_token_texts(match.tokens)
        if (
            not name_span.start
            or token_texts[name_span.end : name_span.end + 1] != (skill,)
            or lexicon.DEFINITE_DETERMINERS & {*token_texts[name_span.start : name_span.end]}
        ):
            return False
        return (
            sum(probability for intent, probability in self._intent_probabilities if intent.skill == skill)
            >= _COMPLETE_COMMAND_THRESHOLD
        )

    def _get_rank_key(self, hypothesis: IntentHypothesis) -> tuple[float, bool, float]:
        """Break ties between intents that share a phrase ("pause") by focus skill, then by probability."""
        return (
            hypothesis.confidence,
            hypothesis.intent.skill == self._focus_skill,
            self._get_probability(hypothesis.intent),
        )

    def _score_template_match(self, match: TemplateMatch) -> IntentHypothesis | None:
        intent, exact_confidence = match.intent, max(EXACT_MATCH_THRESHOLD, 1 - match.match_cost / 1000)
        if self._is_off_topic_match(match):
            return replace(self._fill_from_template(match), confidence=EXECUTE_THRESHOLD, is_tentative=True)
        first_span = next(iter(match.free_text_spans), None)
        if first_span is None or match.is_verbatim:
            return replace(self._fill_from_template(match), confidence=exact_confidence)
        has_only_names = all(slot_type.is_name for slot_type in match.free_text_spans.values())
        is_label = (
            has_only_names
            and first_span.end <= 2
            and not self._ranker.template_index.is_first_word(match.tokens[0].text)
        )
        if (
            first_span.start == 0
            and is_label
            and match.anchor_count >= _MIN_TRUSTED_ANCHOR_COUNT
            and self._passes_intent_filters(intent)
        ):
            return replace(self._fill_from_template(match), confidence=exact_confidence)  # "tea timer, three minutes"
        if first_span.start and match.anchor_count >= _MIN_TRUSTED_ANCHOR_COUNT:
            top_intent, probability = self._intent_probabilities[0] if has_only_names else (intent, 0)
            is_overridden = (
                top_intent is not intent and probability >= _HIGH_CONFIDENCE and self._passes_intent_filters(top_intent)
            )
            return replace(
                self._fill_from_template(match), confidence=EXECUTE_THRESHOLD if is_overridden else exact_confidence
            )
        is_delimited = (
            not has_only_names and match.tokens[first_span.end - 1].has_pause
        )  # "I parked in row G, remember that"
        if first_span.start == 0 and not (
            self._passes_intent_filters(intent) or (is_delimited and not control_acts.is_question(self.content_tokens))
        ):
            return None
        if match.is_follow_up:
            is_noun_phrase = first_span.end - first_span.start == 1 or not control_acts.is_clause(
                match.tokens[first_span.start : first_span.end]
            )
            return replace(self._fill_from_template(match), confidence=_HIGH_CONFIDENCE) if is_noun_phrase else None
        if self._has_named_skill_object(match, first_span):
            # The verb determines the intent: "postpone the vet reminder".
            return replace(self._fill_from_template(match), confidence=exact_confidence)
        confidence = min(
            _MAX_CLASSIFIER_CONFIDENCE, self._get_probability(intent) + _ANCHOR_BONUS * min(match.anchor_count, 2)
        )
        # A name is cheap to look up, so the skill decides: "open Inkscape", but not "open an account".
        is_tentative = bool(first_span.start) and has_only_names and confidence < EXECUTE_THRESHOLD
        return replace(
            self._fill_from_template(match),
            confidence=EXECUTE_THRESHOLD if is_tentative else confidence,
            is_tentative=is_tentative,
        )

    def _fill_from_template(self, match: TemplateMatch) -> IntentHypothesis:
        """Fill the slots from `match`. The tagger breaks ties between matches of equal cost."""
        tied_matches = [
            candidate
            for candidate in self._matches
            if candidate.intent is match.intent and candidate.match_cost == match.match_cost
        ]
        if len({_get_slot_assignment(candidate) for candidate in tied_matches}) > 1:
            tagged_words = _get_labeled_words(self.content_tokens, self._predict_slot_spans(match.intent))
            match = max(
                tied_matches,
                key=lambda candidate: len(tagged_words & _get_labeled_words(candidate.tokens, candidate.slot_spans)),
            )
        return fill_slots(match.intent, match.tokens, match.slot_spans, is_template_match=True)

    def _fill_from_tagger(self, intent: Intent, confidence: float) -> IntentHypothesis:
        slot_spans = self._predict_slot_spans(intent)
        hypothesis = fill_slots(intent, self.content_tokens, slot_spans, is_template_match=False)
        is_dangling = self.content_tokens[-1].text in slot_cues.DANGLING_WORDS  # "what time is it in"
        return replace(
            hypothesis,
            confidence=confidence,
            is_open_ended=hypothesis.is_open_ended or is_dangling or confidence < _COMPLETE_COMMAND_THRESHOLD,
            unexplained_words=self._find_unexplained_words(hypothesis, confidence),
            is_explained=self._is_explained(hypothesis, slot_spans),
        )

    def _find_unexplained_words(self, hypothesis: IntentHypothesis, confidence: float) -> tuple[str, ...]:
        """Return the unexplained words. A confident classification explains the verb: "bump my alarm to seven"."""
        intent, words, tokens = hypothesis.intent, hypothesis.unexplained_words, self.content_tokens
        verb_words = _get_verb_words(tokens) if confidence >= _HIGH_CONFIDENCE else ()
        if words[: len(verb_words)] == verb_words:
            words = words[len(verb_words) :]
        return self._ranker.coverage_checker.find_unexplained_words(intent, words)

    def _is_explained(self, hypothesis: IntentHypothesis, slot_spans: Sequence[SlotSpan]) -> bool:
        """Return whether the verb identifies the command, and every other word is in a filled slot or its examples."""
        intent, verb = hypothesis.intent, self.content_tokens[0].text
        siblings = (other for other in self._ranker.intents.values() if other.skill == intent.skill)
        if not self.starts_with_intent_verb(intent) or any(
            verb in other.first_words for other in siblings if not other.destructive
        ):
            return False
        if len({span.slot for span in slot_spans}) < len(
            slot_spans
        ):  # Slot filling drops or joins a slot's further spans.
            return False
        has_items = any(isinstance(value, list) for value in hypothesis.values.values())
        if "from" in get_token_texts(self.content_tokens) and not has_items:
            return False  # "The number from my note" is only a part of the record.
        slot_indices = {
            index for span in slot_spans if span.slot in hypothesis.values for index in range(span.start, span.end)
        }
        return all(
            index in slot_indices or (token.text in intent.vocabulary and token.text not in lexicon.NEGATIONS)
            for index, token in enumerate(self.content_tokens)
        )

    def _predict_slot_spans(self, intent: Intent) -> list[SlotSpan]:
        spans = self._ranker.model.tagger.predict(self.encoded_sentence, (intent.name,), intent.annotated_slots)
        return [SlotSpan(span.slot, span.start, span.end) for span in spans]

    def _iter_classifier_intents(self) -> Iterator[tuple[Intent, float]]:
        """Yield the intents that pass the filters, with probabilities renormalized over them and out-of-scope."""
        addressed_skill = command_cues.find_addressed_skill(self.content_tokens)
        for intent, _ in self._intent_probabilities:
            if intent.skill == addressed_skill and not intent.read_only and self._passes_intent_filters(intent):
                yield intent, _MAX_CLASSIFIER_CONFIDENCE
                return
        candidates = [
            (intent, probability, self._passes_intent_filters(intent))
            for intent, probability in self._intent_probabilities
            if probability > 0.02
        ]
        remaining_mass = max(
            0.5, 1 - sum(probability for _, probability, passes_filters in candidates if not passes_filters)
        )
        for intent, probability, passes_filters in candidates:
            confidence = probability / remaining_mass + _FOCUS_BONUS * (
                intent.skill == self._focus_skill and self.starts_with_intent_verb(intent)
            )
            if passes_filters and confidence >= CONFIRM_THRESHOLD:
                yield intent, min(_MAX_CLASSIFIER_CONFIDENCE, confidence)

    def _passes_intent_filters(self, intent: Intent) -> bool:
        """Return False for a negated command, a question about a command, or a narrative that mentions one."""
        tokens = self.content_tokens
        if (
            not intent.has_required_phrase(detokenize(tokens))
            or control_acts.is_how_to_question(tokens)
            or control_acts.extract_negated_command(tokens)
        ):
            return False
        verb = tokens[0].text
        if verb.removeprefix("un") in intent.first_words and verb not in intent.first_words:
            return False  # The prefix inverts the verb: "undelete my note".
        if control_acts.is_question(tokens):
            return intent.read_only
        return self.starts_with_intent_verb(intent) or not control_acts.is_narrative(tokens)


def _get_verb_words(tokens: Tokens) -> tuple[str, ...]:
    """Return the leading verb and its particle, if the second word shows that `tokens` are an imperative."""
    if len(tokens) < 2 or tokens[0].has_pause or tokens[0].text in lexicon.SCOPE_OPERATORS:
        return ()
    if tokens[1].text in slot_cues.PARTICLES:
        return get_token_texts(tokens[:2])
    return get_token_texts(tokens[:1]) if tokens[1].text in lexicon.DETERMINERS else ()


def _get_confidence(hypothesis: IntentHypothesis) -> float:
    return hypothesis.confidence


def _get_slot_assignment(match: TemplateMatch) -> tuple[object, ...]:
    """Return a key that distinguishes matches by their filled slots and their free text."""
    return tuple(
        (span.slot, span in match.free_text_spans and match.tokens[span.start : span.end]) for span in match.slot_spans
    )


def _get_labeled_words(tokens: Tokens, slot_spans: Sequence[SlotSpan]) -> set[tuple[str, str]]:
    return {(span.slot, token.text) for span in slot_spans for token in tokens[span.start : span.end]}

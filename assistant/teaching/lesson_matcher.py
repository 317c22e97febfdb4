"""Match lessons: the exact phrase, the phrase with other slot values, and paraphrases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product

import numpy as np
from rapidfuzz import fuzz, process

from assistant.embeddings.arrays import FloatArray
from assistant.language.en import control_acts
from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.phonetics import are_homophones
from assistant.language.en.tokenizer import tokenize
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
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot
from assistant.nlu.template_matcher import is_valid_slot_span
from assistant.storage.lessons import Lesson
from assistant.teaching.lessons import compute_phrase_key, extract_content_tokens, load_lesson_vectors
from assistant.teaching.placeholders import (
    PlaceholderBindings,
    SlotPlaceholder,
    TokenSpan,
    find_placeholders,
    find_value_span,
    get_span_text,
    match_placeholders,
    may_share_value,
    remove_spans,
    replace_spans,
)
from assistant.teaching.similarity import (
    CONFIRM_SIMILARITY,
    EXECUTE_SIMILARITY,
    OVERRIDE_SIMILARITY,
    is_question_about_phrase,
    is_reliable_hypothesis,
    score_phrase_similarity,
)
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

MAX_PHRASE_TOKENS = 30
# A confidence at which the dialogue policy asks for confirmation.
CONFIRMATION_CONFIDENCE = (EXECUTE_THRESHOLD + CONFIRM_THRESHOLD) / 2

_MIN_CANDIDATE_COSINE = 0.55
_PLACEHOLDER_COSINE_BONUS = 0.25  # Compensates for the drop in cosine that different slot values cause.
_MAX_CANDIDATES = 3
_GENERALIZED_CONFIDENCE = 0.85  # The confidence of a lesson that matches other than exactly.


@dataclass(frozen=True)
class _LessonAnalysis:
    lesson: Lesson
    phrase: Tokens
    meaning: Tokens
    meaning_hypotheses: list[IntentHypothesis]
    baseline_hypotheses: list[IntentHypothesis]  # Parsed from the phrase without the lesson.
    placeholders: list[SlotPlaceholder]

    def has_baseline_intent(self, competing_hypothesis: IntentHypothesis) -> bool:
        return any(hypothesis.intent is competing_hypothesis.intent for hypothesis in self.baseline_hypotheses)

    def substitute_values(self, tokens: Tokens, bindings: PlaceholderBindings) -> str:
        return replace_spans(
            self.meaning,
            {placeholder.meaning_span: get_span_text(tokens, span) for placeholder, span in bindings.items()},
        )


class LessonMatcher:
    """Matches one set of lessons. `parse_without_lessons` parses a text with no lessons and no dialogue context."""

    def __init__(
        self, ranker: IntentRanker, lessons: Iterable[Lesson], parse_without_lessons: Callable[[str], list[DialogueAct]]
    ) -> None:
        self._ranker = ranker
        self._parse_without_lessons = parse_without_lessons
        self._lessons = [lesson for lesson in lessons if not lesson.is_name_correction]
        self._lessons_by_key = {compute_phrase_key(lesson.phrase): lesson for lesson in self._lessons}
        self._get_analysis = cache(self._analyze_lesson)

    def find_exact_lesson(self, text: str) -> Lesson | None:
        return self._lessons_by_key.get(compute_phrase_key(text)) if self._lessons_by_key else None

    def match_lesson(self, text: str, baseline_acts: Sequence[DialogueAct]) -> list[DialogueAct] | None:
        """Return the acts that the lessons give for `text`, or None if no lesson applies.

        `baseline_acts` is the parse of `text` without lessons.
        """
        tokens = extract_content_tokens(text)
        if not self._lessons or not 0 < len(tokens) <= 2 * MAX_PHRASE_TOKENS:
            return None
        if lesson := self.find_exact_lesson(text):
            return [ChatAct()] if lesson.meaning is None else self._parse_meaning(lesson.meaning, EXACT_MATCH_THRESHOLD)
        if not all(isinstance(act, CommandAct | ChatAct) for act in baseline_acts):
            return None
        competing_hypothesis = next(iter(get_top_hypotheses(baseline_acts)), None)
        if competing_hypothesis is None and (meaning := self._find_homophone_meaning(text)):
            return self._parse_meaning(meaning, _GENERALIZED_CONFIDENCE)
        return (
            self._match_coordinated(tokens)
            or self._match_with_placeholders(tokens, competing_hypothesis)
            or self._match_paraphrase(tokens, competing_hypothesis)
        )

    def _analyze_lesson(self, lesson: Lesson) -> _LessonAnalysis:
        phrase, meaning = extract_content_tokens(lesson.phrase), tokenize(lesson.meaning or "")
        hypotheses = get_top_hypotheses(self._parse_without_lessons(lesson.meaning or ""))
        baseline_hypotheses = get_top_hypotheses(self._parse_without_lessons(lesson.phrase))
        return _LessonAnalysis(
            lesson, phrase, meaning, hypotheses, baseline_hypotheses, find_placeholders(phrase, meaning, hypotheses)
        )

    def _parse_meaning(self, meaning: str, confidence: float, is_tentative: bool = False) -> list[DialogueAct] | None:
        """Parse `meaning` to ordinary commands, so that prompts and confirmations apply as if the user had said it."""
        acts = self._parse_without_lessons(meaning)
        hypotheses = get_top_hypotheses(acts)
        # The skill has been removed since the lesson was taught.
        if not hypotheses or len(hypotheses) < len(acts):
            return None
        first_act, *remaining_acts = (act for act in acts if isinstance(act, CommandAct))
        top_hypothesis, *alternatives = first_act.hypotheses
        rescored_hypotheses = (
            replace(top_hypothesis, confidence=confidence, is_tentative=is_tentative or top_hypothesis.is_tentative),
            *(replace(hypothesis, confidence=min(confidence, hypothesis.confidence)) for hypothesis in alternatives),
        )
        if confidence < EXECUTE_THRESHOLD:  # The confirmation prompt would cover only the first command.
            return None if remaining_acts else [CommandAct(rescored_hypotheses)]
        return [CommandAct(rescored_hypotheses), *remaining_acts]

    def _find_homophone_meaning(self, text: str) -> str | None:
        """Return the meaning of the taught phrase that is a homophone of `text`, if any."""
        if closest := process.extractOne(
            compute_phrase_key(text), self._lessons_by_key.keys(), scorer=fuzz.ratio, score_cutoff=70
        ):
            lesson = self._lessons_by_key[closest[0]]
            return (
                lesson.meaning
                if are_homophones(
                    join_normalized(extract_content_tokens(text)),
                    join_normalized(extract_content_tokens(lesson.phrase)),
                )
                else None
            )
        return None

    def _match_coordinated(self, tokens: Tokens) -> list[DialogueAct] | None:
        """Match a taught phrase that is joined to another command: "power nap, and mute the sound"."""
        for split_index in range(1, len(tokens) - 1):
            if conjunction_length := count_prefix_tokens(control_acts.CONJUNCTION_PREFIX, tokens[split_index:-1][:4]):
                segments = detokenize(tokens[:split_index]), detokenize(tokens[split_index + conjunction_length :])
                meanings = [
                    lesson.meaning if (lesson := self.find_exact_lesson(segment)) else None for segment in segments
                ]
                if any(meanings):
                    segment_acts = [
                        self._parse_without_lessons(meaning or segment)
                        for meaning, segment in zip(meanings, segments, strict=True)
                    ]
                    segment_hypotheses = [get_top_hypotheses(acts) for acts in segment_acts]
                    if all(segment_hypotheses) and (meanings[0] or not segment_hypotheses[0][-1].is_open_ended):
                        return [*segment_acts[0], *segment_acts[1]]
        return None

    def _match_with_placeholders(
        self, tokens: Tokens, competing_hypothesis: IntentHypothesis | None
    ) -> list[DialogueAct] | None:
        def outranks_lesson(hypothesis: IntentHypothesis, is_weakly_anchored: bool) -> bool:
            return (
                hypothesis.confidence >= EXECUTE_THRESHOLD
                if is_weakly_anchored
                else is_reliable_hypothesis(self._ranker, tokens, hypothesis)
            )

        input_words = set(get_token_texts(tokens))
        overlap_counts = (
            np.array([len(lesson_words & input_words) for lesson_words in self._phrase_word_sets])
            * self._may_have_placeholders
        )
        for analysis in self._select_candidates(overlap_counts, min_score=1):
            if not (
                analysis.placeholders
                and (bindings := match_placeholders(analysis.phrase, analysis.placeholders, tokens))
            ):
                continue
            # One or two words before free text, as in "need milk", match many unrelated sentences.
            literal_text = remove_spans(tokens, bindings.values())
            is_weakly_anchored = (
                any(isinstance(placeholder.slot_type, FreeTextSlot) for placeholder in bindings)
                and len(extract_keywords(literal_text)) < 2
            )
            if (
                competing_hypothesis is None
                or analysis.has_baseline_intent(competing_hypothesis)
                or not outranks_lesson(competing_hypothesis, is_weakly_anchored)
            ):
                confidence = (
                    CONFIRMATION_CONFIDENCE
                    if is_weakly_anchored and len(literal_text.split()) < 3
                    else _GENERALIZED_CONFIDENCE
                )
                if acts := self._apply_bindings(analysis, tokens, bindings, confidence):
                    return acts
        return None

    def _match_paraphrase(
        self, tokens: Tokens, competing_hypothesis: IntentHypothesis | None
    ) -> list[DialogueAct] | None:
        if len(tokens) > MAX_PHRASE_TOKENS or (
            competing_hypothesis and competing_hypothesis.confidence >= EXACT_MATCH_THRESHOLD
        ):
            return None
        cosines = self._phrase_vectors @ self._ranker.encoder.encode_cached(join_normalized(tokens))
        scored_candidates = [
            (self._score_candidate(analysis, tokens, bindings), analysis, bindings)
            for analysis in self._select_candidates(
                cosines + _PLACEHOLDER_COSINE_BONUS * self._may_have_placeholders, min_score=_MIN_CANDIDATE_COSINE
            )
            for bindings in self._iter_bindings(analysis, tokens)
        ]
        if not scored_candidates:
            return None
        score, analysis, bindings = max(scored_candidates, key=lambda candidate: candidate[0])
        if (
            competing_hypothesis
            and competing_hypothesis.confidence >= EXECUTE_THRESHOLD
            and not competing_hypothesis.is_tentative
        ):
            # A lesson overrides a command for its own phrase, but never for that command's other reliable phrasings.
            if score < (
                EXECUTE_SIMILARITY if analysis.has_baseline_intent(competing_hypothesis) else OVERRIDE_SIMILARITY
            ) or is_reliable_hypothesis(self._ranker, tokens, competing_hypothesis):
                return None
        elif score < CONFIRM_SIMILARITY:
            return None
        if analysis.lesson.meaning is None:
            return [ChatAct()] if score >= EXECUTE_SIMILARITY else None
        return self._apply_bindings(
            analysis,
            tokens,
            bindings,
            _GENERALIZED_CONFIDENCE if score >= EXECUTE_SIMILARITY else CONFIRMATION_CONFIDENCE,
        )

    def _select_candidates(self, scores: FloatArray, min_score: float) -> list[_LessonAnalysis]:
        top_indices = np.argsort(-scores, kind="stable")[:_MAX_CANDIDATES]
        return [self._get_analysis(self._lessons[index]) for index in top_indices if scores[index] >= min_score]

    def _apply_bindings(
        self, analysis: _LessonAnalysis, tokens: Tokens, bindings: PlaceholderBindings, confidence: float
    ) -> list[DialogueAct] | None:
        """Parse the lesson's meaning with the values in `bindings`.

        New free text is unconstrained, so the result is tentative: if the skill rejects it, the utterance is chat.
        """
        has_new_free_text = any(
            isinstance(placeholder.slot_type, FreeTextSlot)
            and get_span_text(tokens, span) != get_span_text(analysis.phrase, placeholder.phrase_span)
            for placeholder, span in bindings.items()
        )
        acts = (
            self._parse_meaning(
                analysis.substitute_values(tokens, bindings), confidence, is_tentative=has_new_free_text
            )
            or []
        )
        has_same_intents = [hypothesis.intent for hypothesis in get_top_hypotheses(acts)] == [
            hypothesis.intent for hypothesis in analysis.meaning_hypotheses
        ]
        return acts if has_same_intents and acts else None

    def _iter_bindings(self, analysis: _LessonAnalysis, tokens: Tokens) -> Iterator[PlaceholderBindings]:
        """Yield the candidate assignments of non-overlapping spans of `tokens` to all placeholders."""
        for spans in islice(
            product(
                *(self._find_candidate_spans(analysis, placeholder, tokens) for placeholder in analysis.placeholders)
            ),
            _MAX_CANDIDATES,
        ):
            if not any(span.overlaps_with(other) for index, span in enumerate(spans) for other in spans[:index]):
                yield dict(zip(analysis.placeholders, spans, strict=True))

    def _find_candidate_spans(
        self, analysis: _LessonAnalysis, placeholder: SlotPlaceholder, tokens: Tokens
    ) -> list[TokenSpan]:
        if isinstance(placeholder.slot_type, EntitySlot):
            return [
                TokenSpan(span.start, span.end) for span in placeholder.slot_type.find_spans(get_token_texts(tokens))
            ]
        if original_value_span := find_value_span(get_span_text(analysis.phrase, placeholder.phrase_span), tokens):
            return [original_value_span]
        tagged_span = find_value_span(
            SegmentAnalysis(self._ranker, tokens).parse_as_intent(placeholder.intent).values.get(placeholder.slot, ""),
            tokens,
        )
        candidate_spans = (_align_placeholder_span(analysis.phrase, placeholder.phrase_span, tokens), tagged_span)
        return [
            span
            for span in dict.fromkeys(candidate_spans)
            if span and is_valid_slot_span(tokens, placeholder.slot_type, *span)
        ]

    def _score_candidate(self, analysis: _LessonAnalysis, tokens: Tokens, bindings: PlaceholderBindings) -> float:
        has_side_effects = not all(hypothesis.intent.read_only for hypothesis in analysis.meaning_hypotheses)
        if has_side_effects and is_question_about_phrase(tokens, analysis.phrase):
            return 0
        with_original_values = tokenize(
            replace_spans(
                tokens,
                {
                    span: get_span_text(analysis.phrase, placeholder.phrase_span)
                    for placeholder, span in bindings.items()
                },
            )
        )
        pairs = [(join_normalized(with_original_values), join_normalized(analysis.phrase))]
        # Shared slot values inflate the similarity of any two sentences, so also compare without them.
        if bindings:
            phrase_spans = [placeholder.phrase_span for placeholder in bindings]
            pairs.append((remove_spans(tokens, bindings.values()), remove_spans(analysis.phrase, phrase_spans)))
        cosine = np.mean([np.dot(*map(self._ranker.encoder.encode_cached, pair)) for pair in pairs])
        intent_names = [
            hypothesis.intent.name for hypothesis in analysis.meaning_hypotheses + analysis.baseline_hypotheses
        ]
        return score_phrase_similarity(self._ranker, with_original_values, analysis.phrase, float(cosine), intent_names)

    @cached_property
    def _phrase_word_sets(self) -> list[set[str]]:
        return [set(get_token_texts(extract_content_tokens(lesson.phrase))) for lesson in self._lessons]

    @cached_property
    def _may_have_placeholders(self) -> FloatArray:
        """A cheap prefilter (1 or 0 per lesson), so that most lessons need no analysis."""
        meanings = (lesson.meaning or "" for lesson in self._lessons)
        return np.array(
            [may_share_value(*pair) for pair in zip(self._phrase_word_sets, meanings, strict=True)], np.float32
        )

    @cached_property
    def _phrase_vectors(self) -> FloatArray:
        return load_lesson_vectors(self._ranker.encoder, self._lessons)


def get_top_hypotheses(acts: Sequence[DialogueAct]) -> list[IntentHypothesis]:
    """Return the top hypothesis of each command in `acts`."""
    return [act.hypotheses[0] for act in acts if isinstance(act, CommandAct)]


def _align_placeholder_span(phrase: Tokens, phrase_span: TokenSpan, tokens: Tokens) -> TokenSpan | None:
    """Return the span of `tokens` that corresponds to `phrase_span`, aligned by the token on each side of it."""
    token_texts = get_token_texts(tokens)

    def find_neighbor(phrase_index: int, default_index: int) -> int:
        return (
            token_texts.index(phrase[phrase_index].text) if phrase[phrase_index].text in token_texts else default_index
        )

    start = find_neighbor(phrase_span.start - 1, phrase_span.start - 1) + 1 if phrase_span.start else 0
    end = (
        find_neighbor(phrase_span.end, len(token_texts) - len(phrase) + phrase_span.end)
        if phrase_span.end < len(phrase)
        else len(token_texts)
    )
    return TokenSpan(start, end) if start < end <= len(token_texts) else None

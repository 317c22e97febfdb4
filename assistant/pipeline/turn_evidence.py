"""Combines the results of ASR and planning into the input of the end-of-turn detector."""

from dataclasses import replace

from assistant.asr.base import Transcript
from assistant.audio.frames import Samples
from assistant.events import Completeness, Route
from assistant.pipeline.turn_plan import TurnPlan
from assistant.turn_taking.end_of_turn.features import LanguageEvidence, TurnEvidence

_MIN_COMMAND_CONFIDENCE = 0.3  # Below this, a one-word command may be the first syllable of a sentence.


def build_language_evidence(plan: TurnPlan) -> LanguageEvidence:
    """The text is that of the request, which lacks the wake word and includes any turn that it amends."""
    return LanguageEvidence(plan.request.transcript, None if plan.route is Route.CHAT else plan.completeness)


def build_turn_evidence(
    plan: TurnPlan, audio: Samples, transcript: Transcript, is_foreign: bool = False
) -> TurnEvidence:
    language = build_language_evidence(plan)
    if language.completeness is Completeness.COMPLETE and transcript.confidence < _MIN_COMMAND_CONFIDENCE:
        language = replace(language, completeness=Completeness.OPEN_ENDED)
    states = transcript.pooled_states
    return TurnEvidence(
        language,
        transcript.confidence,
        audio,
        asr_model_name=states.model_name if states else "",
        pooled_states=states.vector if states else None,
        is_foreign=is_foreign,
    )

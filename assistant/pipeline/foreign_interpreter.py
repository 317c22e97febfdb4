"""Keeps an utterance in the user's language from running the English command that it happens to resemble."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import override

from assistant.language.acts import ControlAct
from assistant.language.multilingual.detection import is_foreign_text, predict_foreign_probability
from assistant.nlu.dialogue_acts import EXACT_MATCH_THRESHOLD, ChatAct, CommandAct, DialogueAct, InformAct, SelectAct
from assistant.pipeline.interpreters import Interpreter
from assistant.pipeline.state_tracker import ConversationState
from assistant.pipeline.turn_plan import TurnPlan
from assistant.teaching.correction_policy import Interpretation
from assistant.text.tokens import split_words

_MIN_TEMPLATE_WORDS = 2  # One English word before free text may be a loanword: "Type de fichier".
_MAX_AMBIGUOUS_PROBABILITY = 0.7  # Of the foreign language. Below it, "Open Firefox" is English.


@dataclass(frozen=True)
class ForeignLanguageInterpreter(Interpreter):
    """Runs after the NLU, and passes foreign text to chat unless the NLU accounted for all of it."""

    get_language: Callable[[], str]

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> Interpretation | None:
        text, language = plan.request.transcript.strip(), self.get_language()
        if not (isinstance(parsed := plan.interpretation, Interpretation) and parsed.acts):
            return None
        if not is_foreign_text(text, language):
            return None
        is_ambiguous = predict_foreign_probability(text, language) < _MAX_AMBIGUOUS_PROBABILITY
        if parsed.lesson or all(_is_exact_parse(act, is_ambiguous) for act in parsed.acts):
            return None
        return Interpretation(text, [ChatAct()])


def _is_exact_parse(act: DialogueAct, is_ambiguous: bool) -> bool:
    """Return whether `act` is an answer, a fixed phrase, a taught one, or an English template with any free text."""
    if not isinstance(act, CommandAct):
        return isinstance(act, InformAct | SelectAct | ControlAct) and act is not ControlAct.UNCLEAR
    hypothesis = act.hypotheses[0]
    if hypothesis.confidence < EXACT_MATCH_THRESHOLD or not hypothesis.is_executable:
        return False
    value_words = set(split_words(" ".join(map(str, hypothesis.values.values()))))
    template_words = [word for word in split_words(hypothesis.transcript) if word not in value_words]
    return is_ambiguous or not hypothesis.is_open_ended or len(template_words) >= _MIN_TEMPLATE_WORDS

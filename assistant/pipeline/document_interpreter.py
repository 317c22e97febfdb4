"""Lets the user's documents take a turn that the NLU could only ask about."""

from dataclasses import dataclass
from typing import override

from assistant.builtin_skills.calls import OPEN_FILE_CALL
from assistant.chat.service import ChatService
from assistant.events import Route
from assistant.language.en import document_cues
from assistant.nlu.dialogue_acts import ChatAct, CommandAct
from assistant.pipeline.interpreters import DeferredInterpreter
from assistant.pipeline.state_tracker import ConversationState
from assistant.pipeline.turn_plan import TurnPlan
from assistant.teaching.correction_policy import Interpretation
from assistant.teaching.parser import UtteranceParser


@dataclass(frozen=True)
class DocumentInterpreter(DeferredInterpreter):
    """Handles "open it" after a citation, and a question that resembles a command: "When are the alarms tested?"."""

    parser: UtteranceParser
    chat: ChatService

    @override
    def may_override(self, plan: TurnPlan) -> bool:
        return bool(self.chat.documents.directories) and (
            document_cues.is_open_request(plan.transcript)
            or (plan.route is Route.ASK and document_cues.extract_question(plan.transcript) is not None)
        )

    @override
    def interpret_turn(self, plan: TurnPlan, state: ConversationState) -> Interpretation | None:
        if state.dialogue.pending_prompt or not self.may_override(plan):
            return None
        text, topic = plan.transcript, state.chat.document_topic
        if topic and document_cues.is_open_request(text):
            return Interpretation(text, [CommandAct((self.parser.parse_call(OPEN_FILE_CALL, text),))])
        documents = self.chat.documents.get_question_answerer()
        return Interpretation(text, [ChatAct()]) if documents and documents.find_evidence(text, topic) else None

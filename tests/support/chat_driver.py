"""A `DialogueDriver` that also generates and records chat replies."""

from assistant.chat.reply_kind import ReplyKind
from assistant.events import Route
from assistant.nlu.dialogue_acts import ChatAct
from assistant.pipeline.turn_plan import TurnPlan
from assistant.settings.schema import Settings
from assistant.teaching.correction_policy import Interpretation
from assistant.turn_taking.inputs import TurnRequest
from tests.support.dialogue_driver import DialogueDriver


class ChatDriver(DialogueDriver):
    """`driver(text)` bypasses the NLU and returns the chat reply. The keyword arguments are chat settings."""

    def __init__(self, model_path=None, store=None, **chat_settings):
        self.events = []
        super().__init__(_build_settings(chat_settings), store, emit=self.events.append)
        self.chat = self.services.chat
        self.services.load_llm(model_path)

    @property
    def conversation(self):
        return self.manager.state.chat.conversation

    def __call__(self, text, is_typed=False):
        return self.manager.complete_turn(self.plan_chat_turn(text, is_typed)).reply

    def plan_chat_turn(self, text, is_typed=False):
        """Return the plan that the NLU gives for text that is not a command."""
        return TurnPlan(TurnRequest((text,), is_typed=is_typed), text, Interpretation(text, [ChatAct()]), Route.CHAT)

    def start_chat_turn(self, text):
        """Commit a chat turn, and return it with its unread `ReplyStream`. The caller finishes the turn."""
        turn = self.manager.commit_turn(self.plan_chat_turn(text))
        return turn, self.manager.generate_reply(turn)

    def prefetch_reply(self, text):
        """Return the `ReplyStream` for `text` without committing a turn."""
        return self.manager.prefetch_reply(self.plan_chat_turn(text))

    def inject_reply(self, text, reply):
        """Run a chat turn with `reply` instead of the generated text, and return its `TurnResult`."""
        turn, stream = self.start_chat_turn(text)
        stream.cancel()
        stream.kind = ReplyKind.ANSWER  # Without an LLM, the generated reply may be a failure.
        return self.manager.finish_turn(turn, reply, stream)

    def process_turn(self, text, amend=False):
        """Run a whole turn, NLU included, and return its `TurnResult`."""
        return self.manager.complete_turn(self.plan_turn(text, amend=amend))

    def apply_settings(self, **chat_settings):
        self.services.apply_settings(_build_settings(chat_settings))
        self.services.wait_until_ready()
        self.chat.documents.up_to_date.wait()
        for server in self.services.tools.connections:  # On a busy machine a server outlasts the startup timeout.
            server.startup_finished.wait()

    def reset(self):
        super().reset(_build_settings({}))
        self.events.clear()
        return self

    def get_events(self, event_type):
        return [event for event in self.events if isinstance(event, event_type)]


def _build_settings(chat_settings):
    # On a busy machine, LLM threads that wait for one another are slower than one thread.
    return Settings(chat={"threads": 1} | chat_settings)

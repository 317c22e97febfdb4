"""The client of `TrainingEngine`, and the chat prompts that training and the gate use."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from assistant.chat.context import Conversation, HistoryTurn
from assistant.chat.length_policy import select_length_profile
from assistant.chat.personas import BUILT_IN_PERSONAS, build_system_prompt, find_selected_persona
from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackContext
from assistant.language.en import training_text
from assistant.llm.base import GenerationRequest, Message
from assistant.llm.manager import needs_primer
from assistant.runtime.job import Job
from assistant.runtime.worker import Worker
from assistant.settings.schema import Settings


class ModelInfo(NamedTuple):
    architecture: str
    parameter_count: int


class TrainingModel:
    """A `LanguageModel` in a worker process of its own. The constructor blocks until the base model has loaded."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self._persona = find_selected_persona(settings.chat) or BUILT_IN_PERSONAS[0]
        self._needs_primer = needs_primer(path)
        self._engine_arguments = (path, settings.models.llm_device == "auto", settings.chat.threads)
        self.load()

    @property
    def is_ready(self) -> bool:
        return self._worker.is_ready

    def load(self) -> None:
        engine = "assistant.training.engine:TrainingEngine"
        self._worker = Worker("llm", engine, *self._engine_arguments, emit=lambda _: None)
        if not self._worker.wait():
            reason = self._worker.failure_reason
            self.close()
            raise HarkenError(reason or f"The language model {self.path} could not be loaded.")

    def close(self) -> None:
        self._worker.close()

    def build_messages(
        self,
        prompt: str,
        context: FeedbackContext = (),
        is_typed: bool = False,
        system_prompt: Literal["full", "brief"] = "full",
    ) -> tuple[Message, ...]:
        """Return the messages that chat would send, without the user's preferences, which an adapter must not hold."""
        conversation = Conversation(tuple(HistoryTurn(*turn) for turn in context))
        user_prompt = f"{prompt} {select_length_profile(prompt, is_typed=is_typed).hint}".strip()
        if system_prompt == "brief":
            return conversation.build_messages(training_text.BRIEF_SYSTEM_PROMPT, user_prompt)
        return conversation.build_messages(build_system_prompt(self._persona), user_prompt, self._needs_primer)

    def generate_text(self, request: GenerationRequest) -> Job[str]:
        return self._worker.submit("generate_text", request)

    def select_adapter(self, path: Path | None) -> None:
        self._call_engine("select_adapter", path)

    def get_model_info(self) -> ModelInfo:
        return ModelInfo(*self._call_engine("get_model_info"))

    def render_prompt(self, messages: Sequence[Message]) -> str:
        return str(self._call_engine("render_prompt", messages))

    def count_tokens(self, text: str) -> int:
        return int(self._call_engine("count_tokens", text))

    def score_reply(self, messages: Sequence[Message], reply: str) -> float:
        """Return the mean log-probability of the tokens of `reply`."""
        return float(self._call_engine("score_reply", messages, reply))

    def _call_engine(self, method: str, *arguments: object) -> Any:
        return self._worker.submit(method, *arguments).result()

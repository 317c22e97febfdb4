"""Build the dialogue manager and the services behind it. The app, the tests and the benchmarks all use this."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.builtin_skills import lesson
from assistant.builtin_skills.feedback import create_feedback_skill
from assistant.calendars import erase_calendar_cache
from assistant.calendars.config import CALENDAR_SKILL
from assistant.chat.feedback_service import FeedbackService
from assistant.chat.guardrails.output_filter import ClaimDetector
from assistant.chat.service import ChatService
from assistant.desktop import Desktop
from assistant.embeddings.encoder import Encoder
from assistant.events import EventCallback, Route
from assistant.feedback.records import FeedbackStore
from assistant.feedback.reranker import PreferenceRanker
from assistant.language.multilingual.detection import is_foreign_text
from assistant.listening.addressee import AddresseeDetector
from assistant.llm.manager import LanguageModelManager
from assistant.pipeline import interpreters
from assistant.pipeline.addressee_filter import is_turn_addressed
from assistant.pipeline.command_runner import CommandRunner
from assistant.pipeline.dialogue_manager import DialogueManager
from assistant.pipeline.document_interpreter import DocumentInterpreter
from assistant.pipeline.foreign_interpreter import ForeignLanguageInterpreter
from assistant.pipeline.state_tracker import StateTracker
from assistant.pipeline.turn_plan import TurnPlan
from assistant.retrieval.memory import MemoryStore, get_memory_store
from assistant.settings.schema import Settings
from assistant.skills.api import Skill
from assistant.skills.controls import AssistantControls
from assistant.skills.registry import SkillRegistry
from assistant.skills.scheduler import Scheduler, get_local_time
from assistant.storage.collections import Store
from assistant.teaching.correction_policy import CorrectionDetector
from assistant.teaching.lesson_recorder import LessonRecorder
from assistant.teaching.parser import UtteranceParser
from assistant.teaching.service import LessonService
from assistant.tools.registry import ToolRegistry
from assistant.turn_taking.end_of_turn.detector import EndOfTurnDetector, TrainedEndOfTurnDetector

if TYPE_CHECKING:
    from assistant.pipeline.tool_jobs import ToolJobBuilder
    from assistant.pipeline.tool_loop import ToolLoop

MAX_ASR_HINTS = 40
_STARTUP_TIMEOUT_SECONDS = 10.0  # For the document index and the MCP servers together.


@dataclass(frozen=True)
class DialogueServices:
    manager: DialogueManager
    parser: UtteranceParser
    skills: SkillRegistry
    scheduler: Scheduler
    lessons: LessonService
    language_models: LanguageModelManager
    chat: ChatService
    memory: MemoryStore
    feedback: FeedbackService
    tools: ToolRegistry
    addressee_detector: AddresseeDetector
    end_of_turn_detector: EndOfTurnDetector

    def apply_settings(self, settings: Settings) -> None:
        for service in (self.skills, self.language_models, self.chat, self.feedback):
            service.apply_settings(settings)
        self.tools.configure_servers(settings.chat.tools)
        _erase_unused_calendar_cache(self.skills)

    def load_llm(self, model_path: Path | None) -> bool:
        """Load the local LLM, or unload it for None, and return the result of `wait_until_ready`."""
        self.language_models.load_model(model_path)
        return self.wait_until_ready()

    def wait_until_ready(self) -> bool:
        """Wait for chat, the document index and the MCP servers. Return False if the local LLM failed to load."""
        self.chat.warm_up()
        self.chat.documents.wait_for_reader()
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        for event in (self.chat.documents.up_to_date, *(server.startup_finished for server in self.tools.connections)):
            event.wait(deadline - time.monotonic())
        self.chat.documents.wait_for_current_file()
        return self.language_models.local.is_ready or not self.language_models.local.is_enabled

    def is_addressed(self, plan: TurnPlan) -> bool:
        """The addressee classifier knows only English, so foreign speech always counts as addressed."""
        return self.is_foreign(plan) or is_turn_addressed(self.addressee_detector, plan, self.manager.state)

    def is_foreign(self, plan: TurnPlan) -> bool:
        return plan.route is Route.CHAT and is_foreign_text(plan.transcript, self.skills.settings.models.language)

    def get_asr_hints(self) -> list[str]:
        """Return the expected answers, then the user's own names for things."""
        state = self.manager.state.dialogue
        exit_templates = self.skills.intents[state.capture.until].templates[:1] if state.capture else ()
        hints = [
            *(state.pending_prompt.options if state.pending_prompt else ()),
            *(template.display_text for template in exit_templates),
            *self.skills.settings.listening.vocabulary,
            *self.parser.get_taught_names(),
            *self.skills.get_entity_names(),
        ]
        return list(dict.fromkeys(hints))[:MAX_ASR_HINTS]

    def get_fixed_replies(self) -> list[str]:
        """Return the reply openings to synthesize in advance."""
        return [*self.skills.get_fixed_replies(), *self.chat.get_fixed_replies()]

    def close(self, action_timeout_seconds: float = 0) -> None:
        """Wait up to `action_timeout_seconds` for deferred actions, then stop every process and thread."""
        self.skills.wait_for_jobs(action_timeout_seconds)
        self.language_models.close()
        self.chat.close()
        self.tools.configure_servers(())


def _erase_unused_calendar_cache(skills: SkillRegistry) -> None:
    if not skills.is_skill_available(CALENDAR_SKILL):
        erase_calendar_cache(skills.store)


def build_dialogue_services(
    settings: Settings,
    store: Store,
    encoder: Encoder,
    desktop: Desktop,
    *,
    clock: Callable[[], datetime] = get_local_time,
    dry_run: bool = False,
    announce: Callable[[str], None] = lambda text: None,
    emit: EventCallback = lambda event: None,
    wait_for_llm: Callable[[], None] = lambda: None,
    extra_skills: Sequence[Skill[Any]] = (),
    controls: AssistantControls | None = None,
) -> DialogueServices:
    """Build the services, training the NLU unless it is cached. `wait_for_llm` may load the LLM on first use."""
    tracker = StateTracker()
    memory = get_memory_store(store, encoder)
    ranker = PreferenceRanker(FeedbackStore(store), encoder)
    language_models = LanguageModelManager(settings, emit, on_ready=lambda: chat.prefill_prompt())
    chat: ChatService = ChatService(settings, store, encoder, memory, ranker, language_models, tracker, clock, emit)
    has_action_claim = ClaimDetector(encoder).has_unsupported_claim
    feedback = FeedbackService(
        settings, FeedbackStore(store), ranker, tracker, chat.preview_reply, has_action_claim, clock
    )
    tools = ToolRegistry(encoder, emit)
    tools.configure_servers(settings.chat.tools)
    skills = SkillRegistry(
        settings,
        store,
        encoder,
        desktop,
        clock=clock,
        parse_phrase=lambda text: parser.parse_without_context(text),
        emit=emit,
        dry_run=dry_run,
        extra_skills=[tools.skill, create_feedback_skill(feedback), *extra_skills],
        controls=controls,
        get_dialogue_state=lambda: tracker.current.dialogue.expire_context(clock().timestamp()),
    )
    _erase_unused_calendar_cache(skills)
    parser: UtteranceParser = UtteranceParser(skills, lesson.COMMANDS)
    lessons = LessonService(parser, store)
    commands = CommandRunner(skills, LessonRecorder(store, lesson.COMMANDS, announce), announce, emit)

    # These two import their classes on first use, so that the tool loop is never loaded unless a turn needs it.
    def create_job_builder() -> ToolJobBuilder:
        from assistant.pipeline.tool_jobs import ToolJobBuilder

        return ToolJobBuilder(parser, skills, tools)

    def create_tool_loop(*turn_arguments: Any) -> ToolLoop:
        from assistant.pipeline.tool_loop import ToolLoop

        return ToolLoop(parser, commands, tools, language_models, emit, *turn_arguments)

    manager = DialogueManager(
        [
            interpreters.DirectActionInterpreter(parser),
            interpreters.CaptureInterpreter(parser),
            interpreters.NluInterpreter(parser, CorrectionDetector(parser, lessons, skills.is_intent_available), clock),
            ForeignLanguageInterpreter(lambda: skills.settings.models.language),
            interpreters.TextTaskInterpreter(encoder, skills),
            interpreters.FeedbackInterpreter(parser),
            DocumentInterpreter(parser, chat),
            interpreters.ToolInterpreter(tools, create_job_builder, wait_for_llm),
            interpreters.LlmCommandInterpreter(skills, language_models, create_job_builder),
        ],
        tracker,
        commands,
        chat,
        feedback,
        create_tool_loop,
    )
    return DialogueServices(
        manager,
        parser,
        skills,
        Scheduler(skills, announce, emit),
        lessons,
        language_models,
        chat,
        memory,
        feedback,
        tools,
        AddresseeDetector(encoder),
        TrainedEndOfTurnDetector(encoder),
    )

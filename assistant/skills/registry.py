"""The loaded skills under the user's settings, and the entry points into their code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from assistant.dialogue.plan import Plan
from assistant.dialogue.preferences import load_preferences
from assistant.dialogue.reference_resolution import ReferenceResolver
from assistant.dialogue.state import DialogueState
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.events import Call, EventCallback, Notice
from assistant.language.en.formatting import set_24_hour_clock
from assistant.nlg.generator import render_frequent_replies
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.runtime.threads import DaemonTask, submit_daemon_task
from assistant.settings.schema import Settings
from assistant.skills.api import Context, Skill
from assistant.skills.configuration import ConfiguredSkill, SkillInfo, configure_skills
from assistant.skills.controls import AssistantControls, InMemoryControls
from assistant.skills.deferred import DeferredActionTracker, JobGroup
from assistant.skills.error_boundary import call_skill_code
from assistant.skills.executor import ACTION_TIMEOUT_SECONDS, SpeculativeExecutor
from assistant.skills.hooks import Hook, HookRunner
from assistant.skills.loader import load_skills
from assistant.skills.unattended import CommandPreview, preview_command
from assistant.storage.collections import Store
from assistant.storage.trash import Trash

if TYPE_CHECKING:
    from assistant.desktop import Desktop


BACKGROUND_TIMEOUT_SECONDS = 30


class SkillRegistry:
    """Holds no conversation state except `deferred_actions`. Its queries may be called from any thread.

    `parse_phrase` parses text without dialogue context. The constructor does not call it, so it may refer to a parser
    that is built afterwards from `intents`.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        encoder: Encoder,
        desktop: Desktop,
        *,
        clock: Callable[[], datetime],
        parse_phrase: Callable[[str], Sequence[DialogueAct]],
        emit: EventCallback = lambda event: None,
        dry_run: bool = False,
        extra_skills: Sequence[Skill[Any]] = (),
        controls: AssistantControls | None = None,
        get_dialogue_state: Callable[[], DialogueState] = DialogueState,
    ) -> None:
        self.store = store
        self.encoder = encoder
        self.desktop = desktop
        self.clock = clock
        self.parse_phrase = parse_phrase
        self.dry_run = dry_run
        self.trash = Trash(store)
        self.deferred_actions = DeferredActionTracker()
        self.controls = controls or InMemoryControls()
        self._get_dialogue_state = get_dialogue_state
        self._emit = emit
        self._hook_runner = HookRunner()
        self._background_jobs = JobGroup()
        self._loaded_skills, self._load_errors = load_skills(extra_skills)
        self.intents = {
            name: command.intent for skill in self._loaded_skills.values() for name, command in skill.commands.items()
        }
        self.apply_settings(settings)

    def apply_settings(self, settings: Settings) -> None:
        self.settings = settings
        self._configured_skills = configure_skills(self._loaded_skills, settings)

    def list_skills(self) -> list[SkillInfo]:
        """Return every skill, followed by those that failed to load."""
        failed_skills = (SkillInfo(name, name, error_message=message) for name, message in self._load_errors.items())
        return [*(configured.info for configured in self._configured_skills.values()), *failed_skills]

    def list_frame_skills(self) -> list[Skill[Any]]:
        """Return the skills that have example dialogues."""
        return [skill for skill in self._loaded_skills.values() if skill.dialogues]

    def is_skill_available(self, name: str) -> bool:
        configured = self._configured_skills.get(name)
        return configured is not None and not configured.unavailable_reason

    def get_skill_context(self, name: str) -> Context[Any] | None:
        """Return a context for reading the data of skill `name` outside its commands, or None if it is unavailable."""
        return self._build_context(self._configured_skills[name]) if self.is_skill_available(name) else None

    def get_unavailable_reason(self, intent: Intent) -> str:
        """Return the reply that explains why `intent` cannot run, or "" if it can."""
        configured = self._configured_skills[intent.skill]
        return "" if configured.skill.commands[intent.name].essential else configured.unavailable_reason

    def is_intent_available(self, intent: Intent) -> bool:
        return not self.get_unavailable_reason(intent)

    def get_skill_titles(self) -> list[str]:
        """Return the titles of the available skills that the user can invoke by voice."""
        return [configured.skill.title for configured in self._get_available_skills() if configured.info.examples]

    def get_command_schemas(self, names: Iterable[str]) -> dict[str, dict[str, JsonValue]]:
        """Return a JSON schema for each available command in `names`. Every slot is a string: the user's words."""
        intents = (self.intents[name] for name in names if name in self.intents)
        return {intent.name: intent.build_json_schema() for intent in intents if self.is_intent_available(intent)}

    def get_fixed_replies(self) -> list[str]:
        """Return the reply openings to synthesize in advance, most frequent first."""
        skills = [configured.skill for configured in self._get_available_skills()]
        openers = (text for skill in skills for text in skill.openers)
        intents = (command.intent for skill in skills for command in skill.commands.values())
        questions = (slot.question for intent in intents for slot in intent.slots.values() if slot.required)
        return list(dict.fromkeys([*openers, *render_frequent_replies(), *questions]))

    def get_entity_names(self) -> list[str]:
        """Return the user's names for timers, lists and the like, as ASR hints."""
        return list(self.collect_hook_results(lambda skill: skill.list_names))

    def iter_dynamic_phrases(self) -> Iterator[tuple[str, Call]]:
        """Yield each phrase that a skill defines at run time, with the available command that it calls."""
        for text, call in self.collect_hook_results(lambda skill: skill.list_phrases, include_disabled=True):
            if call.name in self.intents and self.is_intent_available(self.intents[call.name]):
                yield text, call

    def parse_intent_names(self, phrase: str) -> tuple[str, ...]:
        """Return the names of the commands in `phrase`; none if it is chat."""
        return tuple(act.hypotheses[0].intent.name for act in self.parse_phrase(phrase) if isinstance(act, CommandAct))

    def preview_phrase(self, phrase: str) -> CommandPreview:
        return preview_command(SpeculativeExecutor(self, ACTION_TIMEOUT_SECONDS), phrase, self.clock().timestamp())

    def collect_hook_results[T](
        self, get_hook: Callable[[Skill[Any]], Hook[T] | None], include_disabled: bool = False, **context_fields: Any
    ) -> Iterator[T]:
        """Call the hook that `get_hook` selects from each skill. `context_fields` are passed to `Context`."""
        for configured in self._configured_skills.values():
            if (hook := get_hook(configured.skill)) and (include_disabled or not configured.unavailable_reason):
                yield from self._hook_runner.call_hook(hook, self._build_context(configured, **context_fields))

    def start_planning(
        self, hypothesis: IntentHypothesis, referents: ReferenceResolver, last_result: object, turn: int
    ) -> DaemonTask[Plan]:
        """Call the command function of `hypothesis` on a daemon thread."""
        name, configured = hypothesis.intent.name, self._configured_skills[hypothesis.intent.skill]
        context = self._build_context(
            configured, command=name, heard=hypothesis.transcript, referents=referents, last=last_result, turn=turn
        )

        def build_plan() -> Plan:
            plan = configured.skill.commands[name].plan(context, **hypothesis.values)
            if not isinstance(plan, Plan | str):
                raise TypeError(f"{name} returned {type(plan).__name__}; expected Plan or str")
            return Plan(plan) if isinstance(plan, str) else plan

        return submit_daemon_task(lambda: call_skill_code(name, build_plan))

    def test_connection(self, name: str) -> str:
        """Run the connection test of skill `name`, even if it is disabled. Blocks; raises HarkenError on failure."""
        configured = self._configured_skills[name]
        if configured.error_message or configured.missing_setup:
            raise HarkenError(configured.error_message or f"{configured.skill.title} needs {configured.missing_setup}.")
        run_test, context = configured.skill.test_connection, self._build_context(configured)
        assert run_test, f"Skill {name!r} has no connection test"
        return call_skill_code(name, lambda: run_test(context))

    def wait_for_jobs(self, timeout_seconds: float = 30) -> None:
        """Wait up to `timeout_seconds` for deferred actions to announce their results, then for background jobs."""
        self.deferred_actions.jobs.wait_until_done(timeout_seconds)
        self._background_jobs.wait_until_done(BACKGROUND_TIMEOUT_SECONDS)

    def _get_available_skills(self) -> list[ConfiguredSkill]:
        return [configured for configured in self._configured_skills.values() if not configured.unavailable_reason]

    def _build_context(self, configured: ConfiguredSkill, now: datetime | None = None, **fields: Any) -> Context[Any]:
        set_24_hour_clock(load_preferences(self.store).clock_format == "24-hour")
        return Context(
            skill=configured.skill.name,
            settings=configured.settings,
            app_settings=self.settings,
            now=now or self.clock(),
            store=self.store,
            desktop=self.desktop,
            encoder=self.encoder,
            understands=self.parse_intent_names,
            preview=self.preview_phrase,
            run_in_background=self._run_in_background,
            get_skill_context=self.get_skill_context,
            dry_run=self.dry_run,
            last_answer=(state := self._get_dialogue_state()).last_answer,
            is_first_turn=not state.last_turn_timestamp,
            controls=self.controls,
            **fields,
        )

    def _run_in_background(self, task: Callable[[], None]) -> None:
        def run_task() -> None:
            try:
                task()
            except HarkenError as error:
                self._emit(Notice(str(error), "error"))

        self._background_jobs.start_job(run_task)

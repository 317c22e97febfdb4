"""The application object that the window, the terminal and the benchmarks drive: lifecycle and user input."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.app.alert_notifier import AlertNotifier
from assistant.app.background_tasks import BackgroundTaskRunner
from assistant.app.batch import BatchRunner
from assistant.app.composition import build_components
from assistant.app.controls import AppControls
from assistant.app.file_transcriber import FileTranscriber
from assistant.app.hotkeys import HotkeyController
from assistant.app.run_state import RunState
from assistant.app.teaching import TeachingController
from assistant.audio.frames import Samples
from assistant.audio.messages import AudioConfig
from assistant.chat.attachment import Attachment, load_attachment
from assistant.desktop import InMemoryDesktop
from assistant.errors import HarkenError
from assistant.events import (
    AssistantState,
    Call,
    ComponentName,
    ComponentStatusChanged,
    Event,
    EventCallback,
    Notice,
    TurnFinished,
)
from assistant.feedback.records import FeedbackStore
from assistant.pipeline.dialogue_services import DialogueServices
from assistant.pipeline.history_recorder import HistoryRecorder
from assistant.runtime.control_socket import ControlCommand, ControlSocket
from assistant.runtime.engines import ENGINE_KINDS
from assistant.runtime.threads import start_daemon_thread
from assistant.settings import toml_file
from assistant.settings.overrides import Options
from assistant.settings.schema import Settings
from assistant.storage.history import History, HistoryRecord
from assistant.turn_taking import inputs
from assistant.turn_taking.config import CAPTURE_BUFFER_SECONDS, CAPTURE_PRE_ROLL_SECONDS

if TYPE_CHECKING:
    from assistant.organizer.repositories import Organizer

_SCRIPT_ACTION_TIMEOUT_SECONDS = 30  # A script waits this long at exit for the result of a slow command.


class Assistant:
    """`emit` is called from any thread. Only methods that return a result, and `close`, may block."""

    def __init__(self, options: Options, emit: EventCallback) -> None:
        self.options = options
        self.component_statuses: dict[ComponentName, ComponentStatusChanged] = {}
        self.muted = False
        self.speaks_typed_replies = True  # Also applies to the replies to buttons.
        self.history: HistoryRecorder | None = None
        saved_settings, self.settings_problems = toml_file.load()
        self._event_listener = emit
        self._exit_stack = contextlib.ExitStack()
        self._run_state = RunState(options, options.apply_overrides(saved_settings))
        self._controls = AppControls(self, self._run_state)
        self._components = components = build_components(self._run_state, self.emit_event, self._controls)
        self._post_input = components.input_queue.put
        self._hotkey_controller = HotkeyController(self._post_input, self.emit_event)
        self.models, self.store, self.desktop = components.models, components.store, components.desktop
        self.voice_enrollment = components.voice_enrollment
        self.file_transcriber = FileTranscriber(self.models, lambda: self.settings, self._is_busy)
        self.batch = BatchRunner(components)
        self.teaching = TeachingController(components.dialogue, components.wait_for_llm)

    @property
    def settings(self) -> Settings:
        return self._run_state.settings

    @property
    def state(self) -> AssistantState:
        return self._components.turn_loop.machine.state

    @property
    def services(self) -> DialogueServices | None:
        """The skills, memory, feedback and chat, or None until the NLU has loaded."""
        return self._components.dialogue.services

    @property
    def audio_levels(self) -> tuple[float, float]:
        """The levels of the microphone and of the output, from 0 to 1."""
        return self._components.audio_client.microphone_level, self._components.audio_client.output_level

    @cached_property
    def organizer(self) -> Organizer:
        """The lists, notes, reminders, alarms and trash, which need no model."""
        from assistant.calendars import open_calendars
        from assistant.organizer.repositories import Organizer

        return Organizer(
            self.store,
            self._run_state.get_time,
            lambda: open_calendars(self.settings, self.store, self.options.dry_run),
        )

    @property
    def is_startup_complete(self) -> bool:
        """Whether every component has loaded or has failed to."""
        devices = (self.component_statuses.get(device) for device in ("microphone", "speaker"))
        return self.models.all_loads_attempted and all(device and device.status != "loading" for device in devices)

    def start(self) -> None:
        """Download the missing models, load them, and listen. Calling it again retries whatever failed."""
        if not self._run_state.is_interactive:
            self._run_state.is_interactive = True
            self._start_background_services()
        self._components.audio_client.open(self._build_audio_config())
        self._components.engine_loader.start_loading_all()

    def enable_history(self, history: History, on_change: Callable[[], object]) -> HistoryRecorder:
        """Record finished turns in `history` while the privacy settings allow it. `close` closes `history`."""
        self.history = HistoryRecorder(
            history, FeedbackStore(self.store), on_change, on_error=lambda text: self.emit_event(Notice(text, "error"))
        )
        self.history.apply_settings(self.settings)
        self._exit_stack.callback(self.history.close)
        return self.history

    def close(self) -> None:
        self._exit_stack.close()
        self._hotkey_controller.close()
        self._components.close(0 if self._run_state.is_interactive else _SCRIPT_ACTION_TIMEOUT_SECONDS)

    def apply_settings(self, settings: Settings) -> None:
        """Save `settings` and put them into effect."""
        if not self.options.dry_run:
            toml_file.save(self.settings, settings)
        self._run_state.settings = settings
        self._post_input(inputs.SettingsUpdated(settings.listening))
        self._components.audio_client.apply_config(self._build_audio_config())
        self._components.dialogue.submit_if_loaded(self._reconfigure_services)
        if self.history:
            self.history.apply_settings(settings)
        if self._run_state.is_interactive:
            self.set_hotkeys_suspended(False)

    def send_text(self, text: str, attachment: Attachment | None = None) -> None:
        """With an `attachment`, `text` is a request about that file, and never a command."""
        action = inputs.AttachmentRequest(attachment) if attachment else None
        request = inputs.TurnRequest((text,), action, is_typed=True, is_silent=not self.speaks_typed_replies)
        self._post_input(inputs.RequestSubmitted(request))

    def load_attachment(self, path: Path, on_progress: Callable[[int, int], None]) -> Attachment:
        encoder = self._components.dialogue.load_services().skills.encoder
        return load_attachment(path, encoder, self.emit_event, on_progress)

    def test_connection(self, skill_name: str) -> str:
        """Run the skill's connection test, once any pending change of the settings has been applied."""
        return self._components.dialogue.call_and_wait(lambda services: services.skills).test_connection(skill_name)

    def run_command(self, call: Call) -> None:
        """Run the command of a button."""
        skill, _, command = call.name.partition(".")
        self._submit_action(call, label=f"{command.replace('_', ' ').capitalize()} {skill}")

    def regenerate_response(self) -> None:
        self._submit_action(inputs.RegenerateRequest(), label="Try again")

    def undo_turn(self, token: int) -> None:
        self._submit_action(inputs.UndoRequest(token), label="Undo")

    def press_talk_key(self) -> None:
        self._post_input(inputs.KeyPressed())

    def release_talk_key(self) -> None:
        self._post_input(inputs.KeyReleased())

    def stop_speaking(self) -> None:
        self._post_input(inputs.StopRequested())

    def announce_text(self, text: str) -> None:
        self._post_input(inputs.AnnouncementRequested(text))

    def set_muted(self, muted: bool) -> None:
        self._controls.cancel_unmute_timer()
        self.muted = muted
        self._post_input(inputs.MuteChanged(muted))
        self._components.audio_client.apply_config(self._build_audio_config())

    def set_microphone_test(self, enabled: bool) -> None:
        self._components.turn_loop.is_metering = enabled
        self._post_input(inputs.Tick())

    @contextlib.contextmanager
    def record_microphone(self) -> Iterator[Callable[[], Samples]]:
        """Capture audio without taking turns from it. Yield a function that returns the audio so far."""
        if self.muted:
            raise HarkenError("The microphone is muted.")
        audio_client, start_time = self._components.audio_client, time.monotonic()

        def read_audio() -> Samples:
            if (microphone := self.component_statuses.get("microphone")) and microphone.status == "failed":
                raise HarkenError(microphone.detail)
            return audio_client.read_segments([(start_time, time.monotonic())])

        audio_client.open(self._build_audio_config())
        self._post_input(inputs.MuteChanged(True))
        self.stop_speaking()
        self.set_microphone_test(True)
        try:
            yield read_audio
        finally:
            self.set_microphone_test(False)
            self._post_input(inputs.MuteChanged(self.muted))

    def set_hotkeys_suspended(self, suspended: bool) -> None:
        """Release the global hotkeys while `suspended`, so that the window can capture a new one."""
        self._hotkey_controller.bind_hotkeys(None if suspended else self.settings.listening)

    def reset_conversation(self) -> None:
        """Start a new conversation. A dry run also gets an empty store and a new desktop."""
        self.stop_speaking()
        if self.history:
            self.history.select_conversation(None)
        reset = self._components.dialogue.submit_if_loaded(self._reset_services)
        if not self._run_state.is_interactive:
            reset.result()

    def continue_conversation(self, records: Sequence[HistoryRecord]) -> None:
        """Make the past conversation that ends with `records` the current one."""
        self.stop_speaking()
        if self.history:
            self.history.select_conversation(records[-1].conversation_id)
        results = [record.outcome for record in records]
        self._components.dialogue.submit_if_loaded(lambda services: services.manager.reset(results))

    def emit_event(self, event: Event) -> None:
        """Deliver `event` to the front end and the history, dropping a component status that has not changed."""
        if isinstance(event, ComponentStatusChanged):
            if self.component_statuses.get(event.component) == event:
                return
            # Replace the dictionary, because other threads may be iterating over the old one.
            self.component_statuses = self.component_statuses | {event.component: event}
        if self.history:
            self.history.handle_event(event)
        self._event_listener(event)
        if isinstance(event, TurnFinished) and not self._run_state.is_interactive:
            self.batch.deliver_result(event.outcome)

    def _is_busy(self) -> bool:
        return self.state in (AssistantState.THINKING, AssistantState.SPEAKING)

    def _submit_action(self, action: inputs.DirectAction, label: str) -> None:
        """`label` is shown in place of a transcript, and is never parsed."""
        request = inputs.TurnRequest((label,), action, is_silent=not self.speaks_typed_replies)
        self._post_input(inputs.RequestSubmitted(request))

    def _start_background_services(self) -> None:
        notifier = AlertNotifier(self.desktop, self.run_command)
        background_tasks = BackgroundTaskRunner(
            send_heartbeat=self._components.audio_client.send_heartbeat,
            poll_alerts=lambda: self._components.alerts.poll_alerts(notifier),
            is_busy=self._is_busy,
            run_idle_work=self._summarize_backlog,
            emit=self.emit_event,
        )
        self._exit_stack.callback(background_tasks.close)
        self._exit_stack.callback(ControlSocket(self._handle_control_command).close)
        self.voice_enrollment.reload_profile()
        self.set_hotkeys_suspended(False)
        start_daemon_thread(self.desktop.warm_up)

    def _handle_control_command(self, command: ControlCommand) -> None:
        if command == "reload-voice":
            self.voice_enrollment.reload_profile()
        elif command == "reload-models":
            start_daemon_thread(self._controls.reload_model_settings)
        elif command in ("mute", "unmute"):
            self.set_muted(command == "mute")
        else:
            self._hotkey_controller.handle_command(command)

    def _build_audio_config(self) -> AudioConfig:
        wake_word = self.settings.listening.wake_word_model
        return AudioConfig(self.settings.audio, wake_word, self.muted, CAPTURE_PRE_ROLL_SECONDS, CAPTURE_BUFFER_SECONDS)

    def _summarize_backlog(self) -> None:
        if self.services:
            self.services.chat.summarize_backlog()

    def _reconfigure_services(self, services: DialogueServices) -> None:
        services.apply_settings(self.settings)
        if self._run_state.is_interactive:
            self._components.engine_loader.start_loading(ENGINE_KINDS)

    def _reset_services(self, services: DialogueServices) -> None:
        services.manager.reset()
        if self.options.dry_run:
            from assistant.calendars import discard_dry_run_changes

            self.store.erase()
            discard_dry_run_changes(self.store)
            services.skills.desktop = InMemoryDesktop()

"""The composition root: build the app's object graph."""

from collections.abc import Callable
from dataclasses import dataclass

from assistant.app.alert_monitor import AlertMonitor
from assistant.app.dialogue_host import DialogueHost
from assistant.app.engine_loader import EngineLoader
from assistant.app.model_manager import ModelManager
from assistant.app.run_state import RunState
from assistant.app.voice_enrollment import VoiceEnrollment
from assistant.audio.client import AudioClient
from assistant.desktop import Desktop, InMemoryDesktop, open_desktop
from assistant.embeddings.encoder import Encoder
from assistant.events import AnnouncementIssued, EventCallback, Notice
from assistant.pipeline.dialogue_services import DialogueServices, build_dialogue_services
from assistant.pipeline.event_loop import InputQueue, TurnLoop
from assistant.pipeline.speech import SpeechService
from assistant.pipeline.streaming import UtteranceStreamer
from assistant.pipeline.turn_runner import TurnRunner
from assistant.skills.controls import AssistantControls, get_quiet_end
from assistant.storage.collections import Store
from assistant.turn_taking import inputs
from assistant.turn_taking.state_machine import TurnStateMachine


@dataclass(frozen=True)
class Components:
    store: Store
    desktop: Desktop
    models: ModelManager
    dialogue: DialogueHost
    speech: SpeechService
    audio_client: AudioClient
    engine_loader: EngineLoader
    alerts: AlertMonitor
    input_queue: InputQueue
    turn_loop: TurnLoop
    voice_enrollment: VoiceEnrollment
    wait_for_llm: Callable[[], None]

    def close(self, action_timeout_seconds: float = 0) -> None:
        """Stop the components, waiting up to `action_timeout_seconds` for deferred actions."""
        self.input_queue.put(None)
        self.audio_client.close()
        self.models.close()
        self.dialogue.close(action_timeout_seconds)
        self.desktop.close()
        self.store.close()


def build_components(run_state: RunState, emit: EventCallback, controls: AssistantControls | None = None) -> Components:
    """Build the components without loading a model or opening a device."""
    dry_run, input_queue = run_state.options.dry_run, InputQueue()
    store = Store() if dry_run else Store.open_default(lambda text: emit(Notice(text, "error")))
    desktop = InMemoryDesktop() if dry_run else open_desktop()

    def wait_for_llm() -> None:
        """A script loads the LLM when a turn first needs it. An interactive user is told that it is still loading."""
        if not run_state.is_interactive:
            models.load_engine("llm")

    def announce_text(text: str) -> None:
        if run_state.is_interactive:
            input_queue.put(inputs.AnnouncementRequested(text))
        else:
            emit(AnnouncementIssued(text))

    def build_services() -> DialogueServices:
        encoder = Encoder(models.fetch_encoder(verify=run_state.is_interactive))
        if run_state.is_interactive:
            encoder.encode(["Ready."])  # The first inference is slow.
        return build_dialogue_services(
            run_state.settings,
            store,
            encoder,
            desktop,
            clock=run_state.get_time,
            dry_run=dry_run,
            announce=announce_text,
            emit=emit,
            wait_for_llm=wait_for_llm,
            controls=controls,
        )

    dialogue = DialogueHost(build_services, emit)
    models = ModelManager(
        lambda: run_state.settings.models,
        lambda path: dialogue.get_services().load_llm(path),
        lambda: dialogue.get_services().chat.voice,
        emit,
    )
    speech = SpeechService(
        models,
        get_hints=lambda: dialogue.services.get_asr_hints() if dialogue.services else [],
        get_language=lambda: run_state.settings.models.language,
        get_speed=lambda: run_state.settings.models.speed,
    )
    audio_client = AudioClient(input_queue.put, emit)
    alerts = AlertMonitor(run_state, dialogue, input_queue.put, emit)
    streamer = UtteranceStreamer(
        audio_client,
        speech,
        dialogue.executor,
        dialogue.get_services,
        lambda: run_state.settings.listening.streaming,
        emit,
    )
    turn_runner = TurnRunner(
        audio_client,
        speech,
        streamer,
        dialogue.executor,
        dialogue.get_services,
        wait_for_llm,
        alerts.report_ringing_alerts,
        input_queue.put,
        emit,
        is_quiet=lambda: get_quiet_end(store, run_state.get_time()) is not None,
    )
    machine = TurnStateMachine(run_state.settings.listening)
    voice_enrollment = VoiceEnrollment(audio_client, input_queue.put, emit)
    turn_loop = TurnLoop(
        machine,
        input_queue,
        turn_runner,
        audio_client,
        alerts.silence_alerts,
        voice_enrollment.start_verification,
        emit,
    )
    engine_loader = EngineLoader(models, dialogue, speech)
    return Components(
        store,
        desktop,
        models,
        dialogue,
        speech,
        audio_client,
        engine_loader,
        alerts,
        input_queue,
        turn_loop,
        voice_enrollment,
        wait_for_llm,
    )

"""Runs the turn state machine with fake components on a simulated clock."""

from assistant.audio import messages
from assistant.audio.messages import PlaybackControl
from assistant.events import Route, TurnFinished, TurnResult, TurnStarted
from assistant.settings.schema import ListeningSettings
from assistant.turn_taking import effects, inputs
from assistant.turn_taking.state_machine import TurnStateMachine

STEP_SECONDS = 0.01
SECONDS_PER_WORD = 0.3  # The assistant's speaking rate.


class TurnSimulator:
    """ASR takes 0.1 s; planning, execution and synthesis take `STEP_SECONDS` each."""

    def __init__(self, **settings):
        self.machine = TurnStateMachine(ListeningSettings(**({"mode": "open-microphone"} | settings)))
        self.now = 100.0
        self.effect_log = []  # (time, effect)
        self.scheduled_inputs = []  # (time, input)
        self.user_speech = []  # (time, transcript)
        self.requests = {}
        self.end_probability, self.is_irreversible, self.asr_confidence = 0.999, False, 0.9
        self.response_text, self.route = "Done.", Route.COMMAND
        self.queued_seconds, self.played_seconds, self.playing_turn_id, self.is_paused = 0.0, 0.0, None, False
        self.played_seconds_by_turn = {}

    def send_input(self, event):
        for effect in self.machine.process_event(event, self.now):
            self.effect_log.append((self.now, effect))
            self.handle_effect(effect)

    def schedule_inputs(self, delay, *events):
        self.scheduled_inputs += [(self.now + delay, event) for event in events]

    def handle_effect(self, effect):
        match effect:
            case effects.TranscribeAudio(turn, segments):
                text = " ".join(
                    transcript
                    for start, end in segments
                    for timestamp, transcript in self.user_speech
                    if start <= timestamp <= end and transcript
                )
                self.schedule_inputs(0.1, inputs.AudioTranscribed(turn, (text,) if text else (), self.asr_confidence))
            case effects.PlanTurn(turn, request):
                self.requests[turn] = request
                self.schedule_inputs(
                    STEP_SECONDS,
                    inputs.TurnPlanned(
                        turn,
                        self.route != Route.CHAT,
                        self.is_irreversible,
                        end_of_turn_probability=self.end_probability,
                    ),
                )
            case effects.CommitTurn(turn):
                request = self.requests[turn]
                self.schedule_inputs(
                    STEP_SECONDS, inputs.TurnExecuted(turn, TurnResult(request.transcript, self.route))
                )
                self.synthesize_response(turn, request.resume_text or self.response_text)
            case effects.SynthesizeAnnouncement(turn, text):
                self.synthesize_response(turn, text)
            case messages.PlayAudio(turn, seconds):
                self.playing_turn_id, self.queued_seconds = turn, self.queued_seconds + seconds
            case PlaybackControl.CLEAR:
                self.queued_seconds, self.played_seconds, self.playing_turn_id, self.is_paused = 0.0, 0.0, None, False
            case PlaybackControl():
                self.is_paused = effect is PlaybackControl.PAUSE

    def synthesize_response(self, turn, text):
        chunks = [(chunk, SECONDS_PER_WORD * len(chunk.split())) for chunk in text.replace(". ", ". |").split("|")]
        chunk_events = [inputs.ChunkSynthesized(turn, chunk, seconds, clip=seconds) for chunk, seconds in chunks]
        self.schedule_inputs(2 * STEP_SECONDS, *chunk_events, inputs.SynthesisFinished(turn))

    def advance_clock(self, seconds):
        for _ in range(round(seconds / STEP_SECONDS)):
            self.now += STEP_SECONDS
            due_events = [event for timestamp, event in self.scheduled_inputs if timestamp <= self.now + 1e-9]
            self.scheduled_inputs = [
                (timestamp, event) for timestamp, event in self.scheduled_inputs if timestamp > self.now + 1e-9
            ]
            if self.playing_turn_id and not self.is_paused:
                self.played_seconds_by_turn[self.playing_turn_id] = self.played_seconds = min(
                    self.played_seconds + STEP_SECONDS, self.queued_seconds
                )
                due_events.append(messages.PlaybackProgressed(self.playing_turn_id, self.played_seconds))
            for event in due_events:
                self.send_input(event)
            if (deadline := self.machine.deadline) is not None and deadline <= self.now:
                self.send_input(inputs.Tick())

    def send_speech(self, text, speech_seconds=1.0, silence_seconds=0.0, speech_probability=1.0):
        self.send_input(messages.SpeechStarted(self.now))
        self.user_speech.append((self.now + speech_seconds / 2, text))
        self.advance_clock(speech_seconds)
        self.speech_end_time = self.now
        self.send_input(messages.SpeechPaused(self.now, speech_probability))
        self.advance_clock(silence_seconds)

    def play_response(self, response_text, duration_seconds=3.0, route=Route.CHAT):
        self.response_text, self.route = response_text, route
        self.send_input(inputs.RequestSubmitted(inputs.TurnRequest(("Tell me.",))))
        self.advance_clock(duration_seconds)
        self.response_text, self.route = "Done.", Route.COMMAND
        self.effect_log.clear()

    def get_effects(self, effect_type):
        return [effect for _, effect in self.effect_log if isinstance(effect, effect_type)]

    def get_effect_time(self, expected):
        return next(
            timestamp for timestamp, effect in self.effect_log if effect is expected or type(effect) is expected
        )

    @property
    def committed_transcripts(self):
        return [turn.transcript for turn in self.get_effects(TurnStarted)]

    @property
    def finished_responses(self):
        """The played text of each finished response."""
        return [turn.outcome.reply.removesuffix(turn.unspoken).rstrip() for turn in self.get_effects(TurnFinished)]

    @property
    def playback_controls(self):
        return [control.name.lower() for control in self.get_effects(PlaybackControl)]

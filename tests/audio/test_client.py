from unittest.mock import Mock

from assistant.audio import client
from assistant.audio.messages import AudioConfig, PlayAudio, PlaybackControl
from assistant.audio.process import AudioEngine
from assistant.events import ComponentStatusChanged
from assistant.settings.schema import AudioSettings


def test_submitted_method_names_exist_on_engine(monkeypatch):
    monkeypatch.setattr(client, "Worker", worker_class := Mock())
    audio_client = client.AudioClient(Mock(), Mock())
    audio_client.open(AudioConfig(AudioSettings(), None, muted=False, pre_roll_seconds=0.5, buffer_seconds=10))
    audio_client._on_engine_event(ComponentStatusChanged("speaker", "ready"))
    audio_client.apply_config(AudioConfig(AudioSettings(), None, muted=True, pre_roll_seconds=0.5, buffer_seconds=10))
    audio_client.set_capture_enabled(True)
    audio_client.read_segments([(0, 1)])
    audio_client.play_chunk(PlayAudio(1, None))
    audio_client.control_playback(PlaybackControl.PAUSE)
    audio_client.send_heartbeat()
    method_names = {call.args[0] for call in worker_class.return_value.submit.call_args_list}
    assert len(method_names) == 6
    assert method_names <= set(dir(AudioEngine))

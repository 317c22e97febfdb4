"""The latency baseline: Pipecat with its default turn-taking and local services, in a separate virtual environment.

python pipecat_peer.py WHISPER_DIRECTORY VOICE.onnx LLM_ADDRESS

SIGUSR1 interrupts the reply, as Harken's talk key does.
"""

import asyncio
import signal
import sys
from pathlib import Path

from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import InterruptionWorkerFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.local.audio import LocalAudioTransport, LocalAudioTransportParams
from pipecat.workers.runner import WorkerRunner

SYSTEM_PROMPT = "You are a voice assistant. Answer in one short sentence."


async def main(whisper_directory, voice_path, llm_url):
    transport = LocalAudioTransport(LocalAudioTransportParams(audio_in_enabled=True, audio_out_enabled=True))
    stt = WhisperSTTService(compute_type="int8", settings=WhisperSTTService.Settings(model=whisper_directory))
    settings = OpenAILLMService.Settings(model="local", system_instruction=SYSTEM_PROMPT, max_tokens=60)
    llm = OpenAILLMService(api_key="none", base_url=llm_url, settings=settings)
    llm.supports_developer_role = False  # llama_cpp.server rejects that role.
    tts = PiperTTSService(download_dir=voice_path.parent, settings=PiperTTSService.Settings(voice=voice_path.stem))
    turn_taking = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user_aggregator, assistant_aggregator = LLMContextAggregatorPair(LLMContext(), user_params=turn_taking)
    worker = PipelineWorker(
        Pipeline([transport.input(), stt, user_aggregator, llm, tts, transport.output(), assistant_aggregator])
    )
    worker.add_event_handler("on_pipeline_started", lambda *_: print("Listening", flush=True))
    asyncio.get_running_loop().add_signal_handler(
        signal.SIGUSR1, lambda: asyncio.ensure_future(worker.queue_frame(InterruptionWorkerFrame()))
    )
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    logger.add(sys.stdout, filter=lambda record: "due to stop_secs" in record["message"])  # Smart Turn timed out.
    asyncio.run(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))

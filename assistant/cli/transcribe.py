"""`harken transcribe`: the transcripts or subtitles of audio and video files."""

import contextlib
import io
import sys
from collections.abc import Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assistant.cli.event_printer import EventPrinter
from assistant.cli.model_options import SttOption
from assistant.cli.progress import show_file_progress
from assistant.errors import HarkenError
from assistant.settings import toml_file
from assistant.settings.languages import LANGUAGE_NAMES, normalize_language
from assistant.settings.overrides import Options

if TYPE_CHECKING:
    from assistant.app.file_transcriber import FileTranscriber
    from assistant.asr.recordings import TranscriptionOptions
    from assistant.asr.transcript_formats import TranscriptFormat

_MULTIPLE_LANGUAGES = "mul"  # The ISO 639-2 code. For it, "auto" selects a multilingual model.


def transcribe_files(
    files: Annotated[list[Path], typer.Argument(help="Audio or video files.", readable=False)],
    transcript_format: Annotated[
        Literal["txt", "srt", "vtt", "json"], typer.Option("--format", help="Text, subtitles, or a line of JSON.")
    ] = "txt",
    language: Annotated[
        str | None, typer.Option(help="A code such as de, or auto. By default, the language in the settings.")
    ] = None,
    output_directory: Annotated[
        Path | None, typer.Option("--output-dir", help="Save each transcript here instead of printing it.")
    ] = None,
    stt: SttOption = None,
) -> None:
    """Print the transcript of audio or video files, of any length."""
    from assistant.app.file_transcriber import FileTranscriber
    from assistant.app.model_manager import ModelManager
    from assistant.asr.recordings import TranscriptionOptions

    saved_settings, settings_problems = toml_file.load()
    for problem in settings_problems:
        print(problem, file=sys.stderr)
    settings = Options(stt).apply_overrides(saved_settings)
    language_code = _parse_language(language) if language else settings.models.language
    model_settings = settings.models.model_copy(update={"language": language_code or _MULTIPLE_LANGUAGES})
    options = TranscriptionOptions(language_code, settings.listening.vocabulary, transcript_format != "txt")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Whatever the locale, subtitles are UTF-8.
    has_headers = len(files) > 1 and not output_directory and transcript_format != "json"
    has_failure = False
    with (
        contextlib.closing(EventPrinter(as_json=False, print_transcripts=False)) as printer,
        contextlib.closing(
            ModelManager(lambda: model_settings, lambda _: False, lambda: None, printer.handle_event)
        ) as models,
    ):
        models.load_engine("stt")
        printer.close()  # Ends the progress bar of the download.
        transcriber = FileTranscriber(models, lambda: settings, is_turn_active=lambda: False)
        for path in files:
            if has_headers:
                print(f"==> {path} <==", flush=True)
            try:
                with contextlib.closing(_generate_output(transcriber, path, options, transcript_format)) as pieces:
                    if output_directory:
                        _save_output(pieces, output_directory / f"{path.stem}.{transcript_format}")
                    else:
                        _print_output(pieces)
            except HarkenError as error:
                print(f"harken: {error}", file=sys.stderr)
                has_failure = True
    if has_failure:
        raise typer.Exit(1)


def _parse_language(language: str) -> str | None:
    """Return Whisper's code for `language`, or None for "auto"."""
    if (code := normalize_language(language)) == "auto":
        return None
    if code not in LANGUAGE_NAMES:
        from faster_whisper.tokenizer import _LANGUAGE_CODES

        if code not in _LANGUAGE_CODES:
            raise HarkenError(f'"{language}" is not auto or a language code: {", ".join(sorted(_LANGUAGE_CODES))}.')
    return code


def _generate_output(
    transcriber: FileTranscriber, path: Path, options: TranscriptionOptions, transcript_format: TranscriptFormat
) -> Generator[str]:
    """Yield as much of the formatted transcript as there is, then raise `HarkenError` if that is not all of it."""
    from assistant.app.file_transcriber import FileTranscription
    from assistant.asr.transcript_formats import format_transcript

    transcription = FileTranscription(path)
    with show_file_progress(path.name) as (report_progress, hide_progress):
        segments = transcriber.iter_segments(transcription, options, report_progress)
        first_segments = list(islice(segments, 1))
        if first_segments or not transcription.error:
            for piece in format_transcript(path, chain(first_segments, segments), transcript_format):
                with hide_progress():
                    yield piece
    if transcription.error:
        raise HarkenError(transcription.error)
    if not first_segments:
        print(f"No speech was found in {path}.", file=sys.stderr)


def _print_output(pieces: Iterator[str]) -> None:
    for piece in pieces:
        print(piece, end="", flush=True)


def _save_output(pieces: Iterator[str], output_path: Path) -> None:
    """Create `output_path` when the first piece arrives, so that an unreadable recording leaves no empty file."""
    if output_path.exists():
        raise HarkenError(f"{output_path} exists, and was left as it is.")
    first_piece = next(pieces, "")
    try:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        with output_path.open("x", encoding="utf-8", errors="replace", buffering=1) as file:
            file.writelines(chain([first_piece], pieces))
    except OSError as error:
        raise HarkenError(f"Cannot write {output_path}: {error.strerror}.") from error

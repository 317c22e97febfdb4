"""The settings schema. The GUI's forms display the titles and descriptions."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from assistant.settings.chat_schema import ChatSettings
from assistant.settings.languages import ENGLISH, LANGUAGE_NAMES, normalize_language
from assistant.settings.section import Section

ListeningMode = Literal["push-to-talk", "wake-word", "open-microphone"]
EndpointingPreset = Literal["quick", "normal", "patient"]
# Each level adds to the one before: interim transcripts, prefilling the LLM, and starting its reply.
StreamingLevel = Literal["off", "transcript", "prompt", "reply"]
WakeWord = Literal["hey_jarvis", "okay_nabu", "hey_mycroft", "alexa"]

_MIN_WAKE_PHRASE_LETTERS = 4


class AudioSettings(Section):
    microphone: str = Field("", title="Microphone", description="Empty for the system's default.")
    speaker: str = Field("", title="Speaker", description="Empty for the system's default.")
    echo_cancellation: bool = Field(True, title="Cancel echo", description="Lets you interrupt without headphones.")


class ListeningSettings(Section):
    mode: ListeningMode = Field("push-to-talk", title="Listen by")
    patience: EndpointingPreset = Field(
        "normal", title="Patience", description="How long a pause may be before Harken answers."
    )
    wake_word: str = Field(
        "hey_jarvis", max_length=40, title="Wake word", description="Choose one, or type a phrase of your own."
    )
    addressee_detection: bool = Field(
        True, title="Ignore speech meant for others", description="Without the key or the wake word."
    )
    streaming: StreamingLevel = Field(
        "reply", title="Prepare while you speak", description="Later choices answer sooner, and use more power."
    )
    hotkey: str = Field("Ctrl+Alt+Space", title="Talk hotkey", description="Hold it and speak, or tap it and speak.")
    dictation_hotkey: str = Field("Ctrl+Alt+H", title="Dictation hotkey")
    vocabulary: tuple[str, ...] = Field((), title="Vocabulary", description="Names and terms to recognise.")

    @field_validator("wake_word")
    @classmethod
    def _normalize_wake_word(cls, phrase: str) -> str:
        """Return the name of a `WakeWord` for any spelling of it, and any other phrase with single spaces."""
        words = phrase.replace("_", " ").split()
        if sum(map(str.isalpha, phrase)) < _MIN_WAKE_PHRASE_LETTERS:
            raise ValueError(f"A wake phrase needs at least {_MIN_WAKE_PHRASE_LETTERS} letters.")
        name = "_".join(words).lower()
        return name if name in get_args(WakeWord) else " ".join(words)

    @property
    def wake_word_model(self) -> WakeWord | None:
        """The keyword spotting model to run on the microphone, if any."""
        return next((name for name in get_args(WakeWord) if (self.mode, self.wake_word) == ("wake-word", name)), None)

    @property
    def wake_phrase(self) -> str | None:
        """The phrase to find in transcripts, if the wake word has no keyword spotting model."""
        return self.wake_word if self.mode == "wake-word" and not self.wake_word_model else None


class ModelSettings(Section):
    """Each model is a catalogue name, a path, or "auto" for the best that suits this computer."""

    language: str = Field(ENGLISH, title="Language", description="For dictation, files and chat. Commands are English.")
    stt: str = Field("auto", title="Speech recognition")
    llm: str = Field("auto", title="Language model")  # or "none"
    voice: str = Field("auto", title="Voice")
    stt_device: Literal["auto", "cpu"] = Field("auto", title="Recognise speech on")
    llm_device: Literal["auto", "cpu"] = Field("auto", title="Run the language model on")
    speed: float = Field(1.0, ge=0.5, le=2.0, title="Speaking speed")

    @field_validator("language")
    @classmethod
    def _normalize_language(cls, language: str) -> str:
        if (code := normalize_language(language)) not in LANGUAGE_NAMES:
            raise ValueError(f"The language must be one of {', '.join(sorted(LANGUAGE_NAMES))}.")
        return code

    @field_validator("stt", "llm", "voice")
    @classmethod
    def _normalize_keyword(cls, choice: str) -> str:
        """Lower-case only "auto" and "none": the catalogue ignores case, and paths are case-sensitive."""
        return choice.lower() if choice.lower() in ("auto", "none") else choice


class PrivacySettings(Section):
    keep_history: bool = Field(
        True, title="Keep history", description="Text only, and only on this computer. Switching it off erases it."
    )


class WindowSettings(Section):
    theme: Literal["system", "light", "dark"] = Field("system", title="Theme")
    speak_typed_replies: bool = Field(
        False, title="Speak replies to typed requests", description="What you say is always answered aloud."
    )
    overlay: bool = Field(True, title="Show an overlay on the hotkey")
    close_to_tray: bool = Field(True, title="Keep running in the tray when closed")


class Settings(Section):
    audio: AudioSettings = AudioSettings()
    listening: ListeningSettings = ListeningSettings()
    models: ModelSettings = ModelSettings()
    chat: ChatSettings = ChatSettings()
    privacy: PrivacySettings = PrivacySettings()
    window: WindowSettings = WindowSettings()
    # By skill name: "enabled", and the fields of that skill's own settings model, which validates them.
    skills: dict[str, dict[str, Any]] = Field(default_factory=dict)

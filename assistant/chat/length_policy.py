"""How much of a reply is generated, and how much of that is spoken."""

from dataclasses import dataclass, replace

from assistant.language.en import chat_cues, chat_prompts
from assistant.llm.base import GenerationRequest, Message

MAX_REPLY_TOKENS = 4096
BRIEF_WORDS = 14
DEFAULT_SPOKEN_WORD_COUNT = 40  # About 15 seconds of speech.
_FICTION_TEMPERATURE = 0.7
_MAX_CUE_CHARS = 400


@dataclass(frozen=True)
class LengthProfile:
    max_words: int | None = None  # Prose is truncated at the first sentence end after this many words.
    spoken_words: int = DEFAULT_SPOKEN_WORD_COUNT  # Speech ends at the first sentence end after this many words.
    min_tokens: int = 0
    hint: str = ""  # Appended to the user's prompt.
    is_artifact: bool = False  # The reply is a requested text, such as a draft or code, which is not filtered.
    is_fiction: bool = False
    response_prefix: str = ""  # Spoken before generation starts; also prevents the model from refusing.

    def build_request(self, messages: tuple[Message, ...]) -> GenerationRequest:
        temperature = _FICTION_TEMPERATURE if self.is_fiction else None
        return GenerationRequest(
            messages,
            MAX_REPLY_TOKENS,
            self.min_tokens,
            temperature,
            self.response_prefix,
            allows_repetition=self.is_artifact and not self.is_fiction,
        )


SHORTER = LengthProfile(max_words=1, hint=chat_prompts.SHORTER_HINT)
BRIEF = LengthProfile(max_words=BRIEF_WORDS)
WRITTEN = LengthProfile(hint=chat_prompts.WRITTEN_HINT)
FULL = LengthProfile(spoken_words=70, hint=chat_prompts.FULL_HINT)
LONG = LengthProfile(spoken_words=190, min_tokens=200, hint=chat_prompts.LONG_HINT)
TASK = LengthProfile(is_artifact=True)
VERSE = LengthProfile(spoken_words=190, is_artifact=True, is_fiction=True)
STORY = replace(VERSE, spoken_words=400, min_tokens=230, response_prefix=chat_prompts.STORY_OPENING)
_STORY_CONTINUATION = replace(STORY, min_tokens=150, hint=chat_prompts.CONTINUATION_HINT, response_prefix="")
_TASK_CONTINUATION = replace(TASK, hint=chat_prompts.CONTINUATION_HINT)

_PROFILE_RULES = [
    (SHORTER, chat_cues.SHORTER_REQUEST),
    (BRIEF, chat_cues.BRIEF_REQUEST),
    (VERSE, chat_cues.SHORT_STORY_REQUEST),
    (STORY, chat_cues.STORY_REQUEST),
    (VERSE, chat_cues.VERSE_REQUEST),
    (LONG, chat_cues.LONG_REQUEST),
    (FULL, chat_cues.FULL_REQUEST),
]


def select_length_profile(
    text: str, previous_profile: LengthProfile = BRIEF, is_task: bool = False, is_typed: bool = False
) -> LengthProfile:
    """Select the profile for `text`. A continuation or a revision depends on `previous_profile`.

    Only the reply to a spoken request that is not a task is ever truncated.
    """
    if chat_cues.CONTINUATION_REQUEST.match(text):
        if previous_profile.is_artifact:
            return _STORY_CONTINUATION if previous_profile.is_fiction else _TASK_CONTINUATION
        return WRITTEN if is_typed else FULL
    instruction = text[:_MAX_CUE_CHARS].partition(":")[0]
    profile = next((profile for profile, pattern in _PROFILE_RULES if pattern.search(instruction)), None)
    if profile is STORY and is_typed:  # A typed request may state its own length, or be about a story.
        return replace(VERSE, min_tokens=STORY.min_tokens if chat_cues.LONG_STORY_REQUEST.search(instruction) else 0)
    if profile and profile.is_fiction:
        return profile
    if profile is SHORTER:
        return TASK if previous_profile.is_artifact else replace(SHORTER, max_words=None) if is_typed else SHORTER
    if is_task:
        return TASK
    if is_typed:
        return LengthProfile() if profile is BRIEF else LONG if profile is LONG else WRITTEN
    return profile or BRIEF

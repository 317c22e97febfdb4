"""Built-in chat personas, persona lookup and the system prompt."""

from assistant.dialogue.preferences import Preferences
from assistant.language.en import chat_prompts
from assistant.settings.chat_schema import ChatSettings, Exchange, Persona

BUILT_IN_PERSONAS = (
    Persona(name="Harken", profile="You are friendly and direct."),
    Persona(
        name="Sunny",
        profile="You are cheerful, playful and encouraging.",
        exchanges=(
            Exchange(heard="hello", reply="Hi there! Lovely to hear you."),
            Exchange(heard="how are you", reply="Bright as ever! And you?"),
            Exchange(heard="thank you", reply="Any time at all!"),
        ),
    ),
    Persona(
        name="Sage",
        profile="You are calm, precise and a little formal, with a dry wit.",
        exchanges=(
            Exchange(heard="hello", reply="Good day. What shall we consider?"),
            Exchange(heard="how are you", reply="In good order, thank you."),
            Exchange(heard="thank you", reply="Not at all."),
        ),
    ),
    Persona(
        name="Listener",
        profile="You listen, and help the user to think aloud.",
        listener=True,
        exchanges=(Exchange(heard="hello", reply="Hello. What is on your mind?"),),
    ),
)


def get_personas(settings: ChatSettings) -> dict[str, Persona]:
    """Return all personas by name. Those in `settings.personas` override built-in ones of the same name."""
    return {persona.name: persona for persona in (*BUILT_IN_PERSONAS, *settings.personas)}


def find_selected_persona(settings: ChatSettings) -> Persona | None:
    selected_name = settings.persona.strip().casefold()
    return next(
        (persona for name, persona in reversed(get_personas(settings).items()) if name.casefold() == selected_name),
        None,
    )


def build_system_prompt(persona: Persona, preferences: Preferences | None = None) -> str:
    preferences = preferences or Preferences()
    sentences = [chat_prompts.SYSTEM_PROMPT.format(name=persona.name, profile=persona.profile)]
    if preferences.name:
        sentences.append(chat_prompts.NAME_PREFERENCE.format(name=preferences.name))
    if preferences.clock_format == "24-hour":
        sentences.append(chat_prompts.CLOCK_PREFERENCE)
    sentences += [chat_prompts.INSTRUCTION_PREFERENCE.format(text=text) for text in preferences.instructions]
    return " ".join(sentences)

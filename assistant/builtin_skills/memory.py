"""Store, retrieve and delete facts about the user. Chat also retrieves them for relevant questions."""

from dataclasses import replace
from typing import Annotated

from assistant.dialogue.preferences import Preferences, edit_preferences, load_preferences
from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.text_parts import find_clauses, split_clauses
from assistant.retrieval.memory import Fact, MemoryItem, MemoryStore, get_memory_store
from assistant.skills.api import (
    Ask,
    Choice,
    Context,
    Deletion,
    NoSettings,
    NotMine,
    Plan,
    Skill,
    Targets,
    Text,
    count,
    listing,
    storing,
)
from assistant.skills.examples import load_examples
from assistant.text.spelling import respell_text
from assistant.text.tokens import split_words

skill = Skill(
    "memory",
    NoSettings,
    description="Remembers what you tell it to, until you say to forget it.",
    examples=load_examples("memory"),
)

_MAX_LISTED_MEMORIES = 5
_PREFERENCES_KEY = -1  # Stands for the standing preferences among the targets of "forget everything".
_SELECT_ALL_WORDS = {"everything", "all", "memories"}
_NON_SUBJECT_WORDS = {"last", "thing", "one", "told", "remember", "memory", "asked", "ever"}


@skill.command("remember", sensitive=True, requires=r"remember|memori[sz]e|in mind|forget|memory|future reference")
def store_memory(ctx: Context[NoSettings], text: Annotated[Text, Ask("What should I remember?")]) -> Plan:
    """Remember something."""
    if split_words(text)[:1] in (["to"], ["when"], ["where"], ["what"], ["who"], ["how"]):
        raise NotMine  # A reminder or a question.
    memory, fact = _get_memory(ctx), Fact.from_text(text)
    key = (
        next((item.id for item in memory.list_memories() if split_words(item.text) == split_words(text)), None)
        or ctx.store.new_key()
    )
    reply = f"Okay, I'll remember {MemoryItem(key, fact.text).second_person_text}."
    return storing(memory.facts.edit({key: fact}), reply, result=key)


@skill.command(
    "recall",
    sensitive=True,
    read_only=True,
    requires=r"remember|recall|memor|(?:tell|told|ask|asked) you|did i say|know about (?:me|my)",
)
def retrieve_memory(ctx: Context[NoSettings], text: Text | None = None) -> Plan | str:
    """Recall what you told me."""
    memory = _get_memory(ctx)
    if text and extract_keywords(text):
        if match := memory.retrieve_memory(text, is_explicit_request=True):
            return Plan(f"You told me {match.second_person_text}.", result=match.id)
        return "You haven't asked me to remember anything about that."
    if not (memories := memory.list_memories()):
        return "You haven't asked me to remember anything yet."
    reply = f"You told me {listing([item.second_person_text for item in reversed(memories[-_MAX_LISTED_MEMORIES:])])}."
    if len(memories) > _MAX_LISTED_MEMORIES:
        reply += f" My settings list the other {len(memories) - _MAX_LISTED_MEMORIES}."
    return Plan(reply, result=memories[0].id if len(memories) == 1 else None)


@skill.command("forget", destructive=True, sensitive=True, requires=r"forget|memor|remember")
def delete_memory(ctx: Context[NoSettings], text: Text | None = None) -> Plan | str:
    """Forget something."""
    memory = _get_memory(ctx)
    memories = {item.id: item for item in memory.list_memories()}
    choices = {key: Choice(key, item.second_person_text, [item.text], key) for key, item in memories.items()}
    subject = set(extract_keywords(text or "")) - _NON_SUBJECT_WORDS
    selects_all = subject <= _SELECT_ALL_WORDS and bool(_SELECT_ALL_WORDS & set(split_words(text or "")))
    if selects_all and load_preferences(ctx.store) != Preferences():
        choices = {_PREFERENCES_KEY: Choice(_PREFERENCES_KEY, "your preferences", ["preferences", "name"])} | choices
    if not choices:
        return "There's nothing in my memory to forget."
    if selects_all:
        targets = replace(ctx.targets([*choices.values()]), is_exact=False)
        scope = "everything" if len(targets.choices) == len(choices) else "the rest"
        question = f"Forget {scope}? That's {count(len(targets.choices), 'thing')}: {listing(targets.names, most=3)}."
        return _plan_erasure(ctx, targets, question)
    if text and subject:
        match = memory.retrieve_memory(text, is_explicit_request=True)
        if not match:
            return "I don't remember anything about that."
        topic = respell_text(text, match.text)
        targets = ctx.targets([choices[match.id]], topic, by_topic=True)
        if 0 < len(find_clauses(match.text, topic)) < len(split_clauses(match.text)):
            targets = replace(targets, is_exact=False)  # The memory also holds a fact that the user did not name.
    else:
        previous_item = memories.get(ctx.last) if isinstance(ctx.last, int) else None
        match = memories.get(memory.last_retrieved_id or 0) or previous_item or memories[max(memories)]
        targets = replace(
            ctx.targets([choices[match.id]]), is_exact=match is previous_item or match.id == memory.last_retrieved_id
        )
    return _plan_erasure(ctx, targets, f"Forget {match.second_person_text}?")


def _plan_erasure(ctx: Context[NoSettings], targets: Targets[int], question: str) -> Plan:
    """Plan a deletion that bypasses the trash.

    Until the conversation ends, "undo" restores the facts from this process's memory.
    """
    memory, keys = _get_memory(ctx), [key for key in targets.values if key != _PREFERENCES_KEY]
    facts_edit = memory.facts.edit(dict.fromkeys(keys))
    preferences_edit = edit_preferences(ctx.store, Preferences()) if _PREFERENCES_KEY in targets.values else None

    def erase_targets() -> None:
        memory.delete_memories(*keys, skill=skill.name)
        if preferences_edit:
            preferences_edit.apply()

    def restore_targets() -> None:
        facts_edit.revert()
        if preferences_edit:
            preferences_edit.revert()

    return Plan("Forgotten.", do=erase_targets, undo=restore_targets, deletion=Deletion(targets, question))


def _get_memory(ctx: Context[NoSettings]) -> MemoryStore:
    return get_memory_store(ctx.store, ctx.encoder)

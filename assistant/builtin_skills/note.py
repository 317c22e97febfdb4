"""Notes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import Annotated

from assistant.entities.dates import UnclearTimeError
from assistant.language.en import text_parts
from assistant.language.en.document_cues import format_note_reply, parse_summary_request
from assistant.language.en.reply_formatting import format_sentence, truncate_words
from assistant.retrieval.notes import Note, get_note_collection, get_note_search
from assistant.skills.api import (
    Ask,
    Choice,
    Context,
    Deletion,
    HarkenError,
    Name,
    NoSettings,
    NotMine,
    Plan,
    Skill,
    Targets,
    Text,
    Trashed,
    Verbatim,
    When,
    count,
    listing,
    plan_deletion,
    storing,
)
from assistant.skills.examples import load_examples
from assistant.text.limits import MAX_TEXT_CHARS
from assistant.text.spelling import TextSpan, find_phrase, fold_letters, make_spelling_key, respell_text

MAX_LISTED_NOTES = 3
MAX_OFFERED_NOTES = 50

skill = Skill(
    "note",
    NoSettings,
    title="Notes",
    description="Writes things down, and finds them again.",
    openers=("Noted:",),
    examples=load_examples("note"),
)
Ctx = Context[NoSettings]

_NOTE_PATTERN = r"note|jot|wr[io]te|written|memo\b|memos"
_STOP_WORDS = frozenset(
    {"a", "an", "the", "my", "our", "of", "to", "for", "about", "on", "and", "or", "in", "with", "i"}
)
_INFLECTION_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|s|e|y)$")
_ALL_NOTES_REFERENCE = re.compile(
    r"(?<!of my )(?<!of the )(?<!from my )(?<!from the )\bnotes\b|\ball of\b", re.IGNORECASE
)
_LATEST_NOTE_REFERENCE = re.compile(r"\b(?:last|latest|newest|most recent|previous)(?: one| note)\b", re.IGNORECASE)


@skill.command("add", requires=rf"(?:{_NOTE_PATTERN}|down)(?!s? (?:is|are|was)\b)")
def add_note(ctx: Ctx, text: Annotated[Verbatim, Ask("What's the note?")]) -> Plan:
    """Take a note."""
    key = ctx.store.new_key()
    return storing(
        get_note_collection(ctx.store).edit({key: Note(text, ctx.now)}),
        f"Noted: {format_sentence(truncate_words(text), capitalize=False)}",
        about=[key],
    )


@skill.command("find", read_only=True, requires=_NOTE_PATTERN)
def find_notes(ctx: Ctx, text: Text | None = None, day: When | None = None) -> Plan:
    """Hear your notes."""
    notes = _search_notes(ctx, text)
    if text and not notes:  # Only reading matches by meaning: a change needs the note's own words.
        notes = get_note_search(ctx.store, ctx.encoder).find_by_topic(text)
    if day:
        try:
            date = day.date(ctx.now, past=True)
        except UnclearTimeError as error:
            raise HarkenError("I don't know which day that is.") from error
        notes = {key: note for key, note in notes.items() if note.taken.date() == date}
    if not notes and (text or parse_summary_request(ctx.heard)) and ctx.app_settings.chat.folders:
        raise NotMine  # "My notes" may refer to indexed documents.
    if not notes:
        return Plan(f"You have no notes{f' about {text}' if text else ' from then' if day else ''}.")
    keys = [*notes][: 1 if _LATEST_NOTE_REFERENCE.search(ctx.heard) else MAX_LISTED_NOTES]
    if len(keys) == 1:
        return Plan(format_note_reply(notes[keys[0]].text), about=keys)
    excerpts = " ".join(format_sentence(truncate_words(notes[key].text, max_words=30)) for key in keys)
    return Plan(f"{count(len(notes), 'note')}{'. The latest' * (len(notes) > len(keys))}: {excerpts}", about=keys)


@skill.command("edit", destructive=True, requires=_NOTE_PATTERN)
def edit_note(
    ctx: Ctx,
    old: Annotated[Text, Ask("Which words shall I change?")],
    new: Annotated[Text, Ask("What shall I change them to?")],
    text: Name | None = None,
) -> Plan:
    """Change part of a note."""
    targets, note = _select_note(ctx, text, part=old)
    spans = _find_parts(note, old)
    new_text = note.text
    for span in reversed(spans):
        new_text = new_text[: span.start] + new + new_text[span.end :]
    return _plan_text_change(ctx, targets, new_text, is_exact=len(spans) == 1)


@skill.command("append", requires=_NOTE_PATTERN)
def append_to_note(ctx: Ctx, addition: Annotated[Verbatim, Ask("What shall I add?")], text: Name | None = None) -> Plan:
    """Add to a note."""
    targets, note = _select_note(ctx, text)
    return _plan_text_change(
        ctx, targets, f"{format_sentence(note.text, capitalize=False)} {format_sentence(addition)}"
    )


@skill.command("remove", destructive=True, requires=r"(?:from|of|in|off)\b.*\bnote\b")
def remove_from_note(
    ctx: Ctx, old: Annotated[Text, Ask("Which words shall I take out?")], text: Name | None = None
) -> Plan:
    """Take something out of a note."""
    targets, note = _select_note(ctx, text, part=old)
    spans = _find_parts(note, old)
    is_quoted = bool(find_phrase(note.text, old))
    is_exact = len(spans) == 1 and (is_quoted or spans[0] in text_parts.split_clauses(note.text))
    return _plan_text_change(ctx, targets, _remove_spans(note.text, spans), is_exact)


@skill.command("delete", destructive=True, requires=_NOTE_PATTERN)
def delete_notes(ctx: Ctx, text: Text | None = None) -> Plan:
    """Delete a note."""
    if text_parts.PARTITIVE_NOTE_REFERENCE.search(ctx.heard):
        raise NotMine("I didn't catch which part of the note you mean, so I've left it as it is.")
    notes = _search_notes(ctx, text)
    choices = [
        Choice(key, truncate_words(note.text, max_words=8), [note.text], key) for key, note in reversed(notes.items())
    ]
    if not _ALL_NOTES_REFERENCE.search(ctx.heard):
        choices = choices[-MAX_OFFERED_NOTES:]
        keys = ctx.pick_many([replace(choice, aliases=()) for choice in choices], ask="Which note?")
        choices = [choice for choice in choices if choice.value in keys]
    if not choices:
        raise HarkenError(f"You have no note about {text}." if text else "I can't find that note.")
    targets = ctx.targets(choices, text and respell_text(text, notes[choices[-1].value].text), by_topic=True)
    if text and text_parts.PARTITIVE_NOTES_REFERENCE.search(ctx.heard):
        # "Remove the stamps from my notes" keeps the clauses that are about something else.
        targets, note_text = replace(targets, is_exact=False), notes[targets.values[0]].text
        clauses = text_parts.find_clauses(note_text, text)
        if len(targets.values) == 1 and 0 < len(clauses) < len(text_parts.split_clauses(note_text)):
            return _plan_text_change(ctx, targets, _remove_spans(note_text, clauses))
    keys, labels = targets.values, [f"“{name}”" for name in targets.names]
    trashed = {key: Trashed("note", label, notes[key].text) for key, label in zip(keys, labels, strict=True)}
    if len(keys) == 1:
        question, reply = (
            f"Delete the note {labels[0]}?",
            f"Deleted: {format_sentence(truncate_words(notes[keys[0]].text), capitalize=False)}",
        )
    else:
        question, reply = f"Delete {count(len(keys), 'note')}: {listing(labels, most=3)}?", "Deleted."
    edit = get_note_collection(ctx.store).edit(dict.fromkeys(keys))
    return plan_deletion(ctx, edit, reply, Deletion(targets, question), trashed, about=keys)


def _select_note(ctx: Ctx, topic: str | None, part: str | None = None) -> tuple[Targets[int], Note]:
    """Return the one note about `topic`. Of several, prefer those that contain `part`, then prompt."""
    notes = dict(islice(_search_notes(ctx, topic).items(), MAX_OFFERED_NOTES))
    if _LATEST_NOTE_REFERENCE.search(ctx.heard):
        notes = dict(islice(notes.items(), 1))
    elif part:
        notes = {key: note for key, note in notes.items() if text_parts.find_parts(note.text, part)} or notes
    choices = [Choice(key, truncate_words(note.text, max_words=8), key=key) for key, note in reversed(notes.items())]
    key = choices[0].value if len(choices) == 1 else ctx.pick(choices, ask="Which note?")
    if key is None:
        raise NotMine(f"You have no note about {topic}." if topic else "I can't find that note.")
    note = notes[key]
    choice = Choice(key, truncate_words(note.text, max_words=8), [note.text], key)
    return ctx.targets([choice], topic and respell_text(topic, note.text), by_topic=True), note


def _find_parts(note: Note, description: str) -> list[TextSpan]:
    if spans := text_parts.find_parts(note.text, description):
        return spans
    raise NotMine(f"I can't find “{description}” in that note.")


def _remove_spans(text: str, spans: Sequence[TextSpan]) -> str:
    remaining_text = reduce(text_parts.remove_span, reversed(spans), text)
    if not make_spelling_key(remaining_text):
        raise HarkenError("That is all the note says. To delete it, say: delete that note.")
    return remaining_text


def _plan_text_change(ctx: Ctx, targets: Targets[int], new_text: str, is_exact: bool = True) -> Plan:
    """Plan rewriting the one note in `targets`. It is confirmed unless both the note and the part are exact."""
    collection, [key] = get_note_collection(ctx.store), targets.values
    if len(new_text) > max(MAX_TEXT_CHARS, len(collection.all()[key].text)):
        raise HarkenError(f"A note can have {MAX_TEXT_CHARS:,} characters at most, so I left it as it was.")
    excerpt = truncate_words(new_text, max_words=40)
    question = f"Change the note to “{excerpt.rstrip('.')}”?"
    return storing(
        collection.edit({key: replace(collection.all()[key], text=new_text)}),
        f"Your note now says: {format_sentence(excerpt, capitalize=False)}",
        deletion=Deletion(replace(targets, is_exact=targets.is_exact and is_exact), question),
        about=[key],
    )


def _search_notes(ctx: Ctx, text: str | None) -> dict[int, Note]:
    """Return the notes that match the most stems of `text`, and at least half of them, newest first."""
    notes = get_note_collection(ctx.store).all()
    words = re.findall(r"\w+(?:-\w+)*", re.sub(r"['’]s\b", "", fold_letters(text or "")))
    keywords = {make_spelling_key(word) for word in words if word not in _STOP_WORDS} or set(words)
    if not keywords:
        return dict(reversed([*notes.items()]))
    stems = {keyword: _INFLECTION_SUFFIX.sub("", keyword) for keyword in keywords}
    scores = {key: _count_keywords(note.text, stems) for key, note in notes.items()}
    min_score = max(max(scores.values(), default=0), (len(stems) + 1) // 2)
    return {key: notes[key] for key in reversed(scores) if scores[key] >= min_score}


def _count_keywords(text: str, stems: Mapping[str, str]) -> int:
    """Count the keywords whose stem begins a word of `text`, or that `text` spells as several words."""
    folded_text = fold_letters(text)
    joined_text = folded_text.replace("-", "").replace(" ", "")
    return sum(
        bool(
            re.search(rf"\b{re.escape(stem)}", f"{folded_text} {folded_text.replace('-', '')}")
            or find_phrase(text, keyword)
        )
        for keyword, stem in stems.items()
        if stem in joined_text
    )

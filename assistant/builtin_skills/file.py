"""Finding and opening the user's files and directories."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

from assistant.desktop import File
from assistant.language.en.document_cues import is_generic_reference
from assistant.language.en.lexicon import extract_stems
from assistant.retrieval.passage import format_spoken_name
from assistant.skills.api import Ask, Choice, Context, Missing, Name, NoSettings, NotMine, Plan, Skill, listing
from assistant.skills.examples import load_examples

skill = Skill(
    "file",
    NoSettings,
    title="Files",
    description="Finds and opens files in your home folder, by name.",
    examples=load_examples("file"),
)

FileName = Annotated[Name, Ask("Which file?")]
_MAX_LISTED_FILES = 3
# Without one of these words, an unmatched request ("find me a taxi") goes to chat, whatever its confidence.
_FILE_REFERENCE = re.compile(
    r"\b(file|folder|directory|doc(ument)?|pdf|spreadsheet|presentation|slide|screenshot|photo|picture|report|invoice"
    r"|save|saved|download(ed)?|computer|laptop|open my|dot)s?\b|\w\.[a-z]{2,4}\b",
    re.IGNORECASE,
)


@skill.command("open", requires=r"open|show|pull|bring|go to|take me|see|load|display|view|look at")
def open_file(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Open a file or folder."""
    path = _resolve_previous_result(ctx, name)
    if path is None:
        if name is None:
            raise Missing("name", "Which file?")
        path = _search_files(ctx, name)[0].path
    return Plan(f"Opening {path.name}.", do=lambda: ctx.desktop.open_file(path), harmless=True)


@skill.command("find", read_only=True, requires=r"find|where|search|look|locat|have|is there|which|track|dig|hunt")
def find_file(ctx: Context[NoSettings], name: FileName) -> Plan:
    """Find a file or folder."""
    if ctx.app_settings.chat.folders and not ctx.desktop.find_files(name, ctx.now):
        raise NotMine  # `name` may occur in the text of an indexed document.
    matches = _search_files(ctx, name)
    listed_files = matches[:_MAX_LISTED_FILES]
    if len(matches) == 1:
        file = matches[0]
        reply = f"{file.path.name} is in {file.path.parent.name}, from {_format_date(file.modified, ctx.now)}."
    else:
        prefix = "The best matches are" if len(matches) > len(listed_files) else "I found"
        reply = f"{prefix} {listing([f'{file.path.name} in {file.path.parent.name}' for file in listed_files])}."
    paths = [file.path for file in listed_files]
    return Plan(reply, about=paths, result=paths)


def _search_files(ctx: Context[NoSettings], description: str) -> Sequence[File]:
    if matches := ctx.desktop.find_files(description, ctx.now):
        return matches
    raise NotMine(f"I can't find {description} among your files." if _FILE_REFERENCE.search(ctx.heard) else "")


def _resolve_previous_result(ctx: Context[NoSettings], name: str | None) -> Path | None:
    """Return the file that was last found or cited, if `name` refers to it: "that file", "the second one"."""
    if not isinstance(ctx.last, list):
        return None
    choices = [Choice(path, path.name, [format_spoken_name(path)], path) for path in ctx.last]
    if name is None or is_generic_reference(name):
        return ctx.pick(choices)
    if name.lower().endswith(("one", "first", "second", "third")):
        return ctx.pick(choices, name)
    return next((path for path in ctx.last if extract_stems(name) == extract_stems(path.stem)), None)


def _format_date(timestamp: datetime, now: datetime) -> str:
    age_days = (now.date() - timestamp.date()).days
    if age_days < 7:
        return {0: "today", 1: "yesterday"}.get(age_days, f"{timestamp:%A}")
    return f"{timestamp:%B} {timestamp.day}" if timestamp.year == now.year else f"{timestamp:%B %Y}"

"""Add, list and remove lessons. The `teaching` package decides what is learned, and applies it."""

import re
from dataclasses import replace

from assistant.language.en.reply_formatting import truncate_words
from assistant.skills.api import (
    Choice,
    Context,
    Deletion,
    NoSettings,
    NotMine,
    Plan,
    Skill,
    Text,
    Verbatim,
    count,
    listing,
    storing,
)
from assistant.skills.examples import load_examples
from assistant.storage.lessons import Lesson, get_lesson_collection
from assistant.teaching.lesson_editing import build_add_edit, create_lesson
from assistant.teaching.lessons import LessonCommands

_MAX_LISTED_LESSONS = 3

skill = Skill(
    "lesson",
    NoSettings,
    title="Lessons",
    description="Learns your phrases when you say “no, I meant ...”.",
    examples=load_examples("lesson"),
)
COMMANDS = LessonCommands(skill.name, add="lesson.add", remove="lesson.remove")


def describe_lesson(lesson: Lesson) -> str:
    if lesson.is_name_correction:
        return f"the name {lesson.name}"
    phrase = f"“{truncate_words(lesson.phrase)}”"
    return f"{phrase} means “{truncate_words(lesson.meaning)}”" if lesson.meaning else f"{phrase} is no command"


@skill.command("add")
def add_lesson(
    ctx: Context[NoSettings], phrase: Verbatim, meaning: Verbatim | None = None, was: Text | None = None
) -> Plan:
    """Teach me a phrase."""
    lesson = create_lesson(ctx.store, ctx.encoder, phrase, meaning)
    return storing(
        build_add_edit(ctx.store, lesson),
        f"Okay, I've learned: {describe_lesson(lesson)}.",
        confirm=was and f"“{truncate_words(phrase)}” is already a way to {was}. Change that for good?",
    )


@skill.command(
    "list",
    read_only=True,
    requires=r"(taught|teach) you|(you('ve)? learn(ed|t)( from me| so far)?|(my|your|the) lessons)\W*$",
)
def list_lessons(ctx: Context[NoSettings]) -> Plan:
    """Hear what you have taught me."""
    lessons = _get_lessons_newest_first(ctx)
    if not lessons:
        return Plan(
            "You haven't taught me anything yet. When I get something wrong, say “no, I meant”, and then the command."
        )
    latest_lessons = lessons[:_MAX_LISTED_LESSONS]
    prefix = f"I have {count(len(lessons), 'lesson')}" + (". The latest" if len(lessons) > _MAX_LISTED_LESSONS else "")
    return Plan(
        f"{prefix}: {'; '.join(map(describe_lesson, latest_lessons))}.", about=[lesson.id for lesson in latest_lessons]
    )


@skill.command(
    "remove",
    destructive=True,
    requires=r"(forget|delete|remove|undo|clear|erase|rid of|drop).*(lesson|taught you|you (just )?learn)|unlearn",
)
def remove_lesson(ctx: Context[NoSettings], phrase: Text | None = None) -> Plan:
    """Forget a lesson."""
    lessons = _get_lessons_newest_first(ctx)
    if not lessons:
        raise NotMine("You haven't taught me anything yet.")
    choices = {
        lesson.id: Choice(lesson, lesson.phrase, [lesson.name] if lesson.name else [], key=lesson.id)
        for lesson in lessons
    }
    if not phrase and re.search(r"\b(?:lessons|everything)\b", ctx.heard, re.IGNORECASE):
        targets = replace(ctx.targets([*choices.values()]), is_exact=False)
        summary = count(len(targets.choices), "lesson")
        question = f"Forget {summary}: {listing([f'“{name}”' for name in targets.names], most=3)}?"
        edit = get_lesson_collection(ctx.store).edit(dict.fromkeys(lesson.id for lesson in targets.values))
        return storing(edit, f"I've forgotten {summary}.", deletion=Deletion(targets, question))
    lesson: Lesson | None = lessons[0]
    if phrase or re.search(r"\b(?:one|first|second|third)\b", ctx.heard, re.IGNORECASE):
        lesson = ctx.pick([*choices.values()], phrase, ask="Which lesson?")
    if lesson is None:
        raise NotMine(f"I have no lesson about “{phrase}”.")
    edit = get_lesson_collection(ctx.store).edit({lesson.id: None})
    deletion = Deletion(
        ctx.targets([choices[lesson.id]], phrase, by_topic=True), f"Forget the lesson “{lesson.phrase}”?"
    )
    return storing(edit, f"Forgotten: {describe_lesson(lesson)}.", slots={"phrase": lesson.phrase}, deletion=deletion)


def _get_lessons_newest_first(ctx: Context[NoSettings]) -> list[Lesson]:
    return list(get_lesson_collection(ctx.store).all().values())[::-1]

"""`harken teach`: add, list and remove lessons, and generate suggestions with the language model."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.model_options import LlmOption
from assistant.cli.session import open_session
from assistant.errors import HarkenError
from assistant.settings.overrides import Options

if TYPE_CHECKING:
    from assistant.storage.lessons import Lesson

app = typer.Typer(help="Teach Harken your own phrases and names.", no_args_is_help=True)

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command("add")
def add_lesson(
    phrase: Annotated[str, typer.Argument(help="What you say, or what a name is misheard as.")],
    meaning: Annotated[str | None, typer.Argument(help="A command that Harken understands, or the name.")] = None,
    no_command: Annotated[bool, typer.Option("--no-command", help="The phrase is no command at all.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Say what a phrase should do. Nothing is run now."""
    if (meaning is not None) == no_command:
        raise HarkenError("Give either the phrase's meaning or --no-command.")
    with open_session(Options()) as (harken, _):
        previous_intents = harken.teaching.preview_utterance(phrase).intents
        lesson = harken.teaching.teach_phrase(phrase, meaning)
        overridden_intents = [
            name for name in previous_intents if name not in harken.teaching.preview_utterance(phrase).intents
        ]
    typer.echo(json.dumps(_serialize_lesson(lesson)) if as_json else _format_lesson(lesson))
    if overridden_intents:
        typer.echo(
            f"Until now that was {', '.join(overridden_intents)}. `harken teach remove {lesson.id}` brings it back.",
            err=True,
        )


@app.command("list")
def list_lessons(as_json: JsonOption = False) -> None:
    """Show every lesson, oldest first."""
    with open_session(Options()) as (harken, _):
        lessons = harken.teaching.list_lessons()
    if as_json:
        typer.echo(json.dumps([_serialize_lesson(lesson) for lesson in lessons]))
    else:
        typer.echo(
            "\n".join(map(_format_lesson, lessons)) or 'There are no lessons. After a mistake, say "no, I meant ...".'
        )


@app.command("remove")
def remove_lessons(
    lessons: Annotated[list[str], typer.Argument(help="The id or the phrase of each.")], as_json: JsonOption = False
) -> None:
    """Erase lessons."""
    from assistant.teaching.lessons import compute_phrase_key

    with open_session(Options()) as (harken, _):
        stored_lessons = harken.teaching.list_lessons()
        selected_lessons: dict[int, Lesson] = {}
        for selector in lessons:
            matches = {
                lesson.id: lesson
                for lesson in stored_lessons
                if selector == str(lesson.id) or compute_phrase_key(selector) == compute_phrase_key(lesson.phrase)
            }
            if not matches:
                raise HarkenError(f"There is no lesson {selector!r}. `harken teach list` shows them.")
            selected_lessons |= matches
        for lesson_id in selected_lessons:
            harken.teaching.delete_lesson(lesson_id)
    removed_lessons = selected_lessons.values()
    typer.echo(
        json.dumps(list(map(_serialize_lesson, removed_lessons)))
        if as_json
        else "\n".join(f"Erased {_format_lesson(lesson)}" for lesson in removed_lessons)
    )


@app.command("suggest")
def suggest_lessons(
    name: Annotated[str, typer.Argument(help="A skill, such as timer, or a command, such as timer.start.")],
    count: Annotated[int, typer.Option(min=1, max=50, help="How many wordings to ask the language model for.")] = 12,
    llm: LlmOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print them as one array, and teach none.")] = False,
) -> None:
    """Let the language model think of wordings that Harken does not know yet, and teach those that you accept."""
    with open_session(Options(llm=llm), as_json) as (harken, _):
        suggestions = harken.teaching.suggest_phrases(name, count)
        if as_json:
            typer.echo(json.dumps([vars(suggestion) for suggestion in suggestions]))
            return
        if not suggestions:
            typer.echo("The language model thought of nothing that Harken does not already understand.")
        for suggestion in suggestions:
            if typer.confirm(f"Should “{suggestion.phrase}” mean “{suggestion.meaning}”?"):
                typer.echo(_format_lesson(harken.teaching.teach_phrase(suggestion.phrase, suggestion.meaning)))


def _serialize_lesson(lesson: Lesson) -> dict[str, object]:
    return {"id": lesson.id, "phrase": lesson.phrase, "meaning": lesson.meaning, "name": lesson.name or None}


def _format_lesson(lesson: Lesson) -> str:
    return (
        f"{lesson.id}  {lesson.phrase} -> {lesson.meaning or '(no command)'}{' (a name)' * lesson.is_name_correction}"
    )

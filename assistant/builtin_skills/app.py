"""Opening, closing and switching between applications."""

import re
from collections.abc import Callable

from pydantic import BaseModel, Field

from assistant.desktop import App
from assistant.desktop.app_search import find_apps
from assistant.desktop.window_search import find_window_app
from assistant.language.en.device_cues import APP_PART
from assistant.language.en.window_cues import CURRENT_APP
from assistant.skills.api import Choice, Context, HarkenError, Missing, Name, NotMine, Plan, Skill, listing
from assistant.skills.examples import load_examples


class Settings(BaseModel):
    nicknames: dict[str, str] = Field(
        default_factory=dict, title="Nicknames", description="What you call an app, and its real name."
    )


skill = Skill(
    "app",
    Settings,
    title="Apps",
    description="Opens, closes and switches between your apps.",
    examples=load_examples("app"),
)

_PRONOUN_REFERENCE = re.compile(r"it|that( one| app)?", re.IGNORECASE)
_APP_WORD = re.compile(r"\b(app|application|program)\b", re.IGNORECASE)
_GENERIC_APP_REFERENCE = re.compile(
    r"(this|(the )?(current|active)|the|an?)? ?(one|app|application|program|window)?", re.IGNORECASE
)


@skill.command("open", requires=r"(re)?open|launch|start|run|fire|boot|load|bring|pull|use|get|need|give|show")
def open_app(ctx: Context[Settings], name: Name = "it") -> Plan:
    """Open an app."""
    return _plan_app_action(ctx, name, ctx.desktop.open_app, "Opening {}.")


@skill.command("close", requires=r"clos|quit|exit|shut|kill|out of|rid of|end|terminat|stop|done with|finished with")
def close_app(ctx: Context[Settings], name: Name = "it") -> Plan:
    """Close an app."""
    if APP_PART.search(ctx.heard):
        raise NotMine("I can only close a whole app.")
    # No confirmation is needed: the app prompts about unsaved work itself.
    return _plan_app_action(ctx, name, ctx.desktop.close_app, "I've asked {} to close.")


@skill.command(
    "switch", requires=r"switch|go|jump|back|focus|bring|show|over to|front|top|tab|activ|change|flip|take me"
)
def switch_app(ctx: Context[Settings], name: Name = "it") -> Plan:
    """Switch to an app."""
    app = _resolve_app(ctx, name)

    def focus_or_open_app() -> str | None:
        if ctx.desktop.switch_to(app):
            return None
        ctx.desktop.open_app(app)
        return f"Opening {app.name}."

    return Plan(f"Here's {app.name}.", do=focus_or_open_app, harmless=True, result=app)


@skill.names
def list_app_names(ctx: Context[Settings]) -> list[str]:
    """Return only nicknames and preferred apps, because the recogniser accepts few hints."""
    return [*ctx.settings.nicknames, *(app.name for app in ctx.desktop.apps() if app.preferred)]


def _plan_app_action(ctx: Context[Settings], names: str, action: Callable[[App], None], reply_template: str) -> Plan:
    """Plan `action` for each app in `names`. “Slack and Zoom” is split unless it matches an app as a whole."""
    requested_names = [names] if find_apps(ctx.desktop.apps(), names) else re.split(r",? and |, ", names)
    apps = [_resolve_app(ctx, name) for name in requested_names]

    def apply_to_apps() -> None:
        for index, app in enumerate(apps):
            try:
                action(app)
            except HarkenError as error:
                partial_reply = (
                    reply_template.format(listing([completed_app.name for completed_app in apps[:index]]))
                    if index
                    else ""
                )
                raise HarkenError(f"{partial_reply} {error}".strip()) from error

    return Plan(
        reply_template.format(listing([app.name for app in apps])), do=apply_to_apps, harmless=True, result=apps[-1]
    )


def _resolve_app(ctx: Context[Settings], name: str) -> App:
    if _PRONOUN_REFERENCE.fullmatch(name) and isinstance(ctx.last, App):
        return ctx.last
    window = ctx.desktop.windows.get_target_window() if CURRENT_APP.fullmatch(name) else None
    if window and (focused_app := find_window_app(window, ctx.desktop.apps())):
        return focused_app
    if _PRONOUN_REFERENCE.fullmatch(name) or _GENERIC_APP_REFERENCE.fullmatch(name):
        raise Missing("name", "Which app?")
    nicknames = {nickname.casefold(): app_name for nickname, app_name in ctx.settings.nicknames.items()}
    # Deduplicate by name: the user could not tell a native package from the same app's Flatpak in a prompt.
    apps = {app.name: app for app in find_apps(ctx.desktop.apps(), nicknames.get(name.casefold(), name))}
    if app := ctx.pick([Choice(app, app.name) for app in apps.values()]):
        return app
    raise NotMine(f"I can't find an app called {name}." if _is_app_request(ctx.heard, name) else "")


def _is_app_request(transcript: str, name: str) -> bool:
    """Return True for a `transcript` such as "open Inkscape", and False for "switch to a different topic"."""
    is_short = len(name.split()) <= 2 and not re.match(r"(an?|me|your) ", name, re.IGNORECASE)
    is_verb_object = re.search(rf"\b(open|launch|close|quit) {re.escape(name)}", transcript, re.IGNORECASE)
    return bool(
        _APP_WORD.search(transcript) or (is_short and (is_verb_object or not name.islower() or name not in transcript))
    )

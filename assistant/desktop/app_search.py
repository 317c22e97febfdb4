"""Matches a spoken name against the installed applications."""

from collections.abc import Callable, Iterator, Sequence

from assistant.desktop.entities import App
from assistant.text.names import tokenize_name

STOP_WORDS = frozenset({"a", "an", "the", "my", "new", "app", "application", "program", "window", "default", "please"})
_ROLE_SYNONYMS = {
    "web browser": "browser, internet, web, internet browser",
    "terminal": "console, shell, command line, command prompt, terminal emulator",
    "file manager": "files, file browser, file explorer, explorer, finder",
    "text editor": "editor, notepad",
    "code editor": "editor, ide",
    "mail client": "mail, email, emails, inbox, email client",
    "music player": "music, audio player",
    "word processor": "word",
    "spreadsheet": "excel, spreadsheets",
    "presentation": "powerpoint",
    "settings": "preferences, system settings, system preferences, control panel",
}
# Windows and macOS do not report an application's role.
_KNOWN_ROLES = {
    "web browser": "safari, microsoft edge, google chrome, firefox, brave",
    "terminal": "terminal, windows terminal, iterm",
    "file manager": "finder, file explorer",
    "text editor": "textedit, notepad",
    "code editor": "visual studio code, xcode",
    "mail client": "mail, outlook, microsoft outlook, thunderbird",
    "music player": "music, spotify",
    "settings": "settings, system settings",
}
_VENDOR_NAMES = ("google", "microsoft", "adobe")  # "open Google" refers to the website.
_MIN_FUZZY_SCORE = 82


def find_apps(apps: Sequence[App], query: str) -> list[App]:
    """Return the best matches for `query`, trying in order: name, alias, role, partial name, fuzzy match."""
    words = [word for word in tokenize_name(query) if word not in STOP_WORDS]
    normalized_query = "".join(words)
    if not normalized_query:
        return []
    matchers: tuple[Callable[[App], bool], ...] = (
        lambda app: (
            _normalize_name(app.name)
            in (normalized_query, _normalize_name(query), _normalize_name(query).removeprefix("the"))
        ),
        lambda app: normalized_query in _get_aliases(app),
        lambda app: normalized_query in _get_role_names(app),
        lambda app: normalized_query not in _VENDOR_NAMES and set(words) <= set(tokenize_name(app.name)),
    )
    for is_match in matchers:
        if matches := [app for app in apps if is_match(app)]:
            return [app for app in matches if app.preferred] or matches
    return (
        _find_fuzzy_matches(apps, normalized_query)
        if len(normalized_query) > 5 and normalized_query not in _VENDOR_NAMES
        else []
    )


def _normalize_name(name: str) -> str:
    return "".join(tokenize_name(name))


def _get_aliases(app: App) -> Iterator[str]:
    yield from map(_normalize_name, app.aliases)
    *leading_words, last_word = tokenize_name(app.name) or [""]
    if len(leading_words) > 1:
        initials = "".join(word[0] for word in leading_words)
        yield initials + last_word  # "VS Code"
        yield initials + last_word[0]


def _get_role_names(app: App) -> Iterator[str]:
    known_roles = [role for role, names in _KNOWN_ROLES.items() if app.name.lower() in names.split(", ")]
    for role in (*app.roles, *known_roles):
        yield from map(_normalize_name, (role, *_ROLE_SYNONYMS.get(role, "").split(", ")))


def _find_fuzzy_matches(apps: Sequence[App], normalized_query: str) -> list[App]:
    from rapidfuzz import fuzz

    def compute_similarity(app: App) -> float:
        return max(
            fuzz.ratio(normalized_query, name)
            for name in (_normalize_name(app.name), *tokenize_name(app.name), *_get_aliases(app))
        )

    best_score = max(map(compute_similarity, apps), default=0)
    return [app for app in apps if compute_similarity(app) == best_score] if best_score >= _MIN_FUZZY_SCORE else []

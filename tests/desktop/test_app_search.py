import pytest

from assistant.desktop import App, InMemoryDesktop
from assistant.desktop.app_search import find_apps

APPS = [*InMemoryDesktop().apps(), App("store", "App Store"), App("com.microsoft.Outlook", "Microsoft Outlook")]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fire fox", ["Firefox"]),
        ("the browser", ["Firefox"]),
        ("chrome", ["Google Chrome"]),
        ("VS Code", ["Visual Studio Code"]),
        ("V.S. code", ["Visual Studio Code"]),
        ("a new terminal window", ["Terminal"]),
        ("the command line", ["Terminal"]),
        ("my email", ["Thunderbird", "Microsoft Outlook"]),
        ("libre office", ["LibreOffice Writer", "LibreOffice Calc"]),
        ("the App Store", ["App Store"]),
        ("spotifi", ["Spotify"]),
        ("thunder burd", ["Thunderbird"]),
        ("the app", []),
        ("google", []),
        ("the door", []),
        ("stack", []),
    ],
)
def test_find_apps_matches_name_alias_role_or_misspelling(query, expected):
    assert [app.name for app in find_apps(APPS, query)] == expected

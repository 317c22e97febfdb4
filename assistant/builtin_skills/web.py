"""Opens searches and sites in the user's browser. Harken itself makes no requests."""

import re
from dataclasses import replace
from typing import Annotated
from urllib.parse import quote_plus, urlsplit

from pydantic import BaseModel, Field

from assistant.language.en.lexicon import extract_keywords
from assistant.skills.api import Ask, Context, Name, NotMine, Plan, Skill, Text
from assistant.skills.examples import load_examples
from assistant.text.names import tokenize_name

SiteUrl = Annotated[str, Field(pattern=r"^https?://\S+$")]


class Settings(BaseModel):
    search: str = Field(
        "https://duckduckgo.com/?q=%s",
        pattern=r"^https?://\S+%s\S*$",
        title="Search engine",
        description="Its address, with %s where the words go.",
    )
    sites: dict[str, SiteUrl] = Field(
        default_factory=dict, title="Your sites", description="What you call a site, and its address."
    )


skill = Skill(
    "web", Settings, description="Searches the web and opens sites, in your browser.", examples=load_examples("web")
)

_SITE_SEARCH_URLS = {
    "YouTube": "https://www.youtube.com/results?search_query=%s",
    "Wikipedia": "https://en.wikipedia.org/w/index.php?search=%s",
    "GitHub": "https://github.com/search?q=%s",
    "Amazon": "https://www.amazon.com/s?k=%s",
}
_DOT_COM_SITES = "amazon bbc bing cnn duckduckgo ebay facebook github gitlab google imdb instagram linkedin netflix"
_MORE_DOT_COM_SITES = "pinterest reddit stackoverflow twitter x yahoo youtube"
_SITE_HOSTS = {name: f"{name}.com" for name in f"{_DOT_COM_SITES} {_MORE_DOT_COM_SITES}".split()} | {
    "bbcnews": "bbc.com/news",
    "gmail": "mail.google.com",
    "googlecalendar": "calendar.google.com",
    "googledocs": "docs.google.com",
    "googledrive": "drive.google.com",
    "googlemaps": "maps.google.com",
    "guardian": "theguardian.com",
    "hackernews": "news.ycombinator.com",
    "newyorktimes": "nytimes.com",
    "twitch": "twitch.tv",
    "wikipedia": "wikipedia.org",
}
_SITE_WORD = re.compile(r"\b(web ?site|site|web ?page|home ?page|in (the|my) browser|online)\b", re.IGNORECASE)
# A site name alone is not a search request: "today's price for Google".
_SEARCH_IMPERATIVE = re.compile(
    r"search|look|find|check|show|ask|^\W*(\w+ ){0,3}(google|bing|youtube|wikipedia)\W+\w", re.I
)
_WEB_WORD = re.compile(r"\b(web|internet|online|google|bing|duckduckgo|browser)\b")
_URL = re.compile(r"(https?://)?([\w-]+\.)+(?P<ending>[a-z]{2,})(:\d+)?(/\S*)?", re.IGNORECASE)
_SPOKEN_DOT = re.compile(r" dot |\. (?=(?:com|org|net|edu|gov|io|co|uk)\b)", re.IGNORECASE)
_MAX_HOST_LABEL_WORDS = 3  # ASR writes "stackoverflow.com" as "Stack Overflow.com".
_FILE_EXTENSION = re.compile(r"pdf|txt|docx?|xlsx?|pptx?|od[tsp]|csv|md|png|jpe?g|mp\d|zip|json|html|py|sh|exe", re.I)


@skill.command(
    "search",
    requires=r"search|googl|look(ing)? .*\bup|look up|online|internet|web|youtube|wikipedia|amazon|github|bing|duck",
)
def search_web(ctx: Context[Settings], query: Annotated[Text, Ask("What shall I search for?")]) -> Plan:
    """Search the web."""
    carrier_phrase = ctx.heard.lower().replace(query.lower(), "")
    site_name = next((site for site in _SITE_SEARCH_URLS if site.lower() in carrier_phrase), "")
    url = _SITE_SEARCH_URLS.get(site_name, ctx.settings.search).replace("%s", quote_plus(query))
    # Confirm implicit searches: "look up my balance" may not be intended for a search engine.
    mentions_web = (
        site_name
        or _WEB_WORD.search(carrier_phrase)
        or ("search" in carrier_phrase and not re.search(r"\bmy\b", ctx.heard, re.I))
    )
    is_explicit_search = mentions_web and _SEARCH_IMPERATIVE.search(ctx.heard)
    confirmation_prompt = (
        None if is_explicit_search or not carrier_phrase.strip(" .?!") else f"Search the web for {query}?"
    )
    return replace(
        _plan_open_url(ctx, url, f"Searching {site_name or 'the web'} for {query}."), confirm=confirmation_prompt
    )


@skill.command("open", requires=r"open|go|visit|brows|navigat|take me|pull|bring|load|head|show|launch")
def open_site(ctx: Context[Settings], site: Annotated[Name, Ask("Which site?")]) -> Plan:
    """Open a website."""
    written_site = _write_out_address(site)
    _, _, trailing_text = ctx.heard.partition(site)
    if extract_keywords(_SITE_WORD.sub("", trailing_text)) and _URL.fullmatch(written_site):
        raise NotMine  # "Visit example.com for more details" is not a request.
    if url := _get_named_site_url(site, ctx.settings) or _parse_url(written_site):
        return _plan_open_url(ctx, url, f"Opening {urlsplit(url).hostname}.")
    if url := _join_host_label(written_site):
        host = urlsplit(url).hostname
        question = None if host in _SITE_HOSTS.values() else f"Open {host}?"
        return replace(_plan_open_url(ctx, url, f"Opening {host}."), confirm=question)
    if not _SITE_WORD.search(ctx.heard) or _URL.search(written_site):
        raise NotMine
    # Search instead of guessing a URL, which could belong to anyone.
    url = ctx.settings.search.replace("%s", quote_plus(site))
    return _plan_open_url(ctx, url, f"I don't know the address of {site}, so I'm searching for it.")


@skill.names
def list_site_names(ctx: Context[Settings]) -> list[str]:
    return list(ctx.settings.sites)


def _get_named_site_url(site: str, settings: Settings) -> str | None:
    urls_by_name = {name: f"https://{host}" for name, host in _SITE_HOSTS.items()}
    urls_by_name |= {_normalize_site_name(name): url for name, url in settings.sites.items()}
    return urls_by_name.get(_normalize_site_name(site))


def _write_out_address(text: str) -> str:
    """Replace the spoken "dot" and "slash" with symbols, and drop words such as "website"."""
    symbolic_text = re.sub(r" slash ", "/", _SPOKEN_DOT.sub(".", text), flags=re.IGNORECASE)
    return re.sub(
        rf"^(?:the )?(?:{_SITE_WORD.pattern} )?| {_SITE_WORD.pattern}$", "", symbolic_text, flags=re.IGNORECASE
    )


def _join_host_label(text: str) -> str | None:
    """Return the URL of an address whose first label is spoken as several words. Later words are never joined."""
    *label_words, address = text.split() or [""]
    is_label = len(label_words) < _MAX_HOST_LABEL_WORDS and all(
        word.isalnum() and (len(word) == 1 or extract_keywords(word)) for word in label_words
    )
    return _parse_url("".join(label_words).lower() + address) if is_label else None


def _parse_url(candidate_url: str) -> str | None:
    match = _URL.fullmatch(candidate_url)
    if match is None or (not match[1] and _FILE_EXTENSION.fullmatch(match["ending"])):
        return None
    return candidate_url if match[1] else f"https://{candidate_url}"


def _normalize_site_name(name: str) -> str:
    return "".join(word for word in tokenize_name(_SITE_WORD.sub("", name)) if word not in ("the", "my"))


def _plan_open_url(ctx: Context[Settings], url: str, reply: str) -> Plan:
    return Plan(reply, do=lambda: ctx.desktop.open_url(url), harmless=True)

"""The postal abbreviations of states and provinces, and the colloquial names of countries."""

from functools import cache

from assistant.language.en.resources import DATA_DIRECTORY

# Those of the United States are in places.tsv. A country maps to its ISO code.
_OTHER_REGIONS = {
    "ab": ["Alberta"],
    "bc": ["British Columbia"],
    "mb": ["Manitoba"],
    "nb": ["New Brunswick"],
    "nl": ["Newfoundland"],
    "ns": ["Nova Scotia"],
    "nt": ["Northwest Territories", "Northern Territory"],
    "nu": ["Nunavut"],
    "on": ["Ontario"],
    "pe": ["Prince Edward Island"],
    "qc": ["Quebec"],
    "sk": ["Saskatchewan"],
    "yt": ["Yukon"],
    "act": ["Australian Capital Territory"],
    "nsw": ["New South Wales"],
    "qld": ["Queensland"],
    "sa": ["South Australia"],
    "tas": ["Tasmania"],
    "vic": ["Victoria"],
    "wa": ["Western Australia"],
    "uk": ["GB"],
    "britain": ["GB"],
    "usa": ["US"],
    "america": ["US"],
    "uae": ["AE"],
}


def expand_region_code(code: str) -> list[str]:
    """Return every region that the lowercase `code` may stand for."""
    return [*_load_state_names().get(code, ()), *_OTHER_REGIONS.get(code, ())]


@cache
def _load_state_names() -> dict[str, list[str]]:
    rows = (line.split("\t") for line in (DATA_DIRECTORY / "places.tsv").read_text(encoding="utf-8").splitlines())
    names = (row[2].split("|") for row in rows if row[0] == "region")
    return {aliases[0].lower(): [name] for name, *aliases in names if aliases}

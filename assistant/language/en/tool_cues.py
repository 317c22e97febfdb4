"""The structure of a request for tools: its clauses, its literal values and its references to earlier text."""

import itertools
import re

from assistant.language.en import control_acts
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.fillers import strip_request_prefix
from assistant.language.en.lexicon import NEGATIONS, SCOPE_OPERATORS, make_word_set
from assistant.language.en.tokenizer import tokenize
from assistant.language.en.verb_classes import ACTION_VERBS
from assistant.text.tokens import get_token_texts, split_words

# Verbs that start a clause about data. The verbs in the names of the user's tools are added to these.
_CLAUSE_VERBS = ACTION_VERBS | make_word_set(
    """append assign change check compare convert count create display edit fetch find get give list look make put read
    replace report say search see show store tell unstage use work write stage what which who when where how"""
)
_REPORTING_OPENERS = make_word_set(
    "compare count display explain give how report say see show summarise summarize tell what when where which who work"
)
_LOOKUP_VERBS = make_word_set("count current describe find get list look lookup read search show")
_PREPOSITIONS = make_word_set("about at by for from in into on to with")
_EDIT_VERBS = make_word_set("edit modify patch replace update")
_INSERTION_VERBS = make_word_set("add append insert")
_END_WORDS = make_word_set("append bottom end")
_PATH_NOUNS = make_word_set("destination file filename files path paths source")
_RETRACTION_WORDS = make_word_set("actually do ever it mind please thanks that wait way")
FILE_NAMING_STEMS = make_word_set("call folder name")
_ANAPHORS = make_word_set("it its that them those these there him her his their same one ones")
_QUOTATION = r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|‘[^’]*’(?!\w)|`[^`]*`"
_PATH = r"(?<![\w/])(?:~?/?[\w.-]*[A-Za-z][\w.-]*(?:/[\w.-]*\w)+/?|[\w-]{2,}\.[a-z]\w{1,4}\b|(?<![^\s(])\.[a-z]{3,}\b)"
_QUOTATION_PATTERN = re.compile(_QUOTATION)
_PATH_PATTERN = re.compile(rf"https?://[^\s\"'<>]*[\w/]|{_PATH}")
_TIME_ZONE_PATTERN = re.compile(r"(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)/")
_BOUNDARY_PATTERN = re.compile(
    rf"{_QUOTATION}|(?P<boundary>(?:[,;.?!] +| (?=and |then ))(?:and )?(?P<sequence>(?:then|after that|finally),? )?"
    r"(?:also |please )*)(?=(?P<word>[a-z]+))",
    re.IGNORECASE,
)
_FRONTED_LOCATION_PATTERN = re.compile(r"(?:in|inside|under|from|using|on|within) [^,]+, (?=\S|$)", re.IGNORECASE)
_OBJECT_PATTERN = re.compile(r" (?:(?:an?|the|my|our|all|it|that|them|him|her)\b|[A-Z\d\"'“/]|\w+[./]\w)")
_WHOLE_COPY_PATTERN = re.compile(
    r"\b(?:(?:copy|duplicate|back up) (?:file|it|(?:the|that) file)\b(?!')|an? (?:copy|backup|duplicate)\b"
    r"|(?:its|the|the same|those) contents?\b)"
)
_SEQUENCE_MARKER = "then "


def split_clauses(text: str, tool_verbs: frozenset[str]) -> list[str]:
    """Split `text` before each coordinated imperative or question. A clause that follows "then" keeps that word."""
    clauses, start, prefix = [], 0, ""
    for match in _BOUNDARY_PATTERN.finditer(text):
        word = (match["word"] or "").lower()
        # A word of a tool's name may be a noun, so it must be followed by an object.
        next_word = next(iter(text[match.end("word") :].split(maxsplit=1)), "") if word else ""
        verb_end = match.end("word") + (len(next_word) + 1 if next_word in tool_verbs else 0)  # "Git add it."
        is_verb = word in _CLAUSE_VERBS or (word in tool_verbs and _OBJECT_PATTERN.match(text, verb_end))
        is_after_location = _FRONTED_LOCATION_PATTERN.fullmatch(text[start : match.end()])
        if match["boundary"] and (match["sequence"] or is_verb) and not is_after_location:
            clauses.append(prefix + text[start : match.start()])
            start, prefix = match.end(), _SEQUENCE_MARKER if match["sequence"] else ""
    return [*clauses, prefix + text[start:]]


def is_sequenced(clause: str) -> bool:
    return clause.startswith(_SEQUENCE_MARKER)


def get_leading_word(clause: str) -> str:
    """Return the first word after any politeness: the verb of an imperative."""
    return next(iter(strip_request_prefix(strip_fronted_location(clause))), "")


def strip_fronted_location(clause: str) -> str:
    """Remove an opening such as "In the repository at /src/app, "."""
    return clause[match.end() :] if (match := _FRONTED_LOCATION_PATTERN.match(clause)) else clause


def get_direct_object(clause: str) -> str:
    """Return the words between an imperative's verb and its first preposition: "the web" in "search the web for"."""
    _, *words = strip_request_prefix(clause) or [""]
    return " ".join([*words[:1], *itertools.takewhile(lambda word: word not in _PREPOSITIONS, words[1:])])


def is_statement(text: str) -> bool:
    """Return whether all of `text` is one narrative sentence: "I had a pizza yesterday"."""
    tokens = tokenize(text)
    is_one_clause = bool(tokens) and "?" not in text and not any(token.has_pause for token in tokens[:-1])
    return is_one_clause and control_acts.is_statement_opener(tokens[0].text) and control_acts.is_narrative(tokens[:3])


def is_background(clause: str) -> bool:
    """Return whether `clause` only describes the situation: "I've edited two files", "There's an invoice in it"."""
    words = split_words(clause)
    return bool(words) and words[0].partition("'")[0] in ("i", "we", "there") and strip_request_prefix(clause) == words


def is_report_request(clause: str) -> bool:
    """Return whether `clause` asks to be told something, which an earlier result may satisfy."""
    return get_leading_word(clause).partition("'")[0] in _REPORTING_OPENERS


def asks_for_report(text: str) -> bool:
    return any(map(is_report_request, split_clauses(text, frozenset())))


def extract_question(text: str) -> str:
    """Return the clauses of `text` that ask to be told something, or all of it if none does."""
    clauses = filter(is_report_request, split_clauses(text, frozenset()))
    return ", and ".join(clauses).removeprefix(_SEQUENCE_MARKER) or text


def is_lookup(tool_title: str) -> bool:
    """Return whether a tool's name says that it only reads: "search tickets"."""
    return tool_title.partition(" ")[0] in _LOOKUP_VERBS


def is_editor(tool_title: str) -> bool:
    """Return whether a tool's name says that it changes part of something: "edit file"."""
    return tool_title.partition(" ")[0] in _EDIT_VERBS


def is_path_parameter(name_words: str) -> bool:
    return not _PATH_NOUNS.isdisjoint(name_words.split())


def has_anaphor(clause: str) -> bool:
    return not _ANAPHORS.isdisjoint(split_words(remove_quotations(clause)))


def remove_quotations(text: str) -> str:
    return _QUOTATION_PATTERN.sub("", text)


def find_paths(text: str) -> list[str]:
    """Return the file paths and URLs in `text`."""
    return [path for path in _PATH_PATTERN.findall(text) if not _TIME_ZONE_PATTERN.match(path)]


def find_time_zone_names(text: str) -> list[str]:
    return [name for name in _PATH_PATTERN.findall(text) if _TIME_ZONE_PATTERN.match(name)]


def find_files(text: str) -> list[str]:
    """Return the distinct paths in `text` that have an extension, except those inside a quoted sentence."""
    unquoted_text = _QUOTATION_PATTERN.sub(lambda match: "" if " " in match[0] else match[0], text)
    return [path for path in dict.fromkeys(find_paths(unquoted_text)) if mask_literals(path) == "file"]


def asks_for_whole_copy(clause: str) -> bool:
    """Return whether `clause` asks to reproduce all of a text: "copy a.txt", but not "copy its first line"."""
    return _WHOLE_COPY_PATTERN.search(" ".join(split_words(mask_literals(clause)))) is not None


def asks_for_insertion(clause: str) -> bool:
    return get_leading_word(clause.removeprefix(_SEQUENCE_MARKER)) in _INSERTION_VERBS


def names_end_of_file(clause: str) -> bool:
    return not _END_WORDS.isdisjoint(split_words(mask_literals(clause)))


def depends_on_clock(clause: str) -> bool:
    words = get_token_texts(tokenize(clause))
    return "now" in words or any(span.value.delay for span in MOMENT.find_spans(words))


def asks_for_many_files(text: str) -> bool:
    return "files" in split_words(text)


def mask_literals(text: str) -> str:
    """Replace quotations and paths with the names of their types, because their words do not describe the tool."""

    def name_path(match: re.Match[str]) -> str:
        if _TIME_ZONE_PATTERN.match(match[0]):
            return "timezone"
        name = match[0].rpartition("/")[2]
        is_file = "." in name or (name.isalpha() and name.isupper())  # LICENSE and VERSION have no extension.
        return "url" if "://" in match[0] else "file" if is_file else "directory"

    return _QUOTATION_PATTERN.sub("text", _PATH_PATTERN.sub(name_path, text))


def is_withdrawn(text: str) -> bool:
    """Return whether `text` is a negated command, or its last sentence takes it back: "Delete them? No, never."."""
    *earlier_sentences, last_sentence = re.split(r"(?<=[.?!…—])\s+", remove_quotations(text).strip())
    last_words = set(strip_request_prefix(last_sentence))
    is_retracted = bool(earlier_sentences and last_words & NEGATIONS) and last_words <= NEGATIONS | _RETRACTION_WORDS
    return is_retracted or bool(control_acts.extract_negated_command(tokenize(" ".join(strip_request_prefix(text)))))


def is_unconditional(text: str) -> bool:
    """Return whether `text` is one sentence, with no negation, condition or exception, and is not a bare question."""
    unquoted_text = remove_quotations(text).strip()
    words = split_words(unquoted_text)
    is_bare_question = unquoted_text.endswith("?") and strip_request_prefix(unquoted_text) == words
    has_operator = any(word in SCOPE_OPERATORS or word.endswith("n't") for word in words)
    return not (has_operator or is_bare_question or re.search(r"[.?!…—]\s|, (?!and |then |please)", unquoted_text))

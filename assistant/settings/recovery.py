"""Repair hand-edited TOML. One invalid line must not discard the others, which may disable the history."""

import re
from bisect import bisect_left
from tomllib import TOMLDecodeError, loads

# Errors times characters, because each error causes another parse. Beyond it, the remaining text is ignored.
_MAX_PARSE_BUDGET = 500_000
_STATEMENT_START_PATTERN = re.compile(r"^(?=[ \t]*(?:\[(?![ \t]*[\"\d])|[^\s#={\[][^\n={]*=))", re.MULTILINE)
# Matched even if valid TOML: the escapes in "C:\notes\today" are not meant as a newline and a tab.
_WINDOWS_PATH_PATTERN = re.compile(r'(?<=")(?:[A-Za-z]:|~|\\\\[\w.-]+)\\(?!\\)[^"\n]*(?=")')
_CURLY_SINGLE_QUOTE_PATTERN = re.compile(r"(?<![^\s=\[,])‘|’(?=\s*(?:[\],=#]|$))", re.MULTILINE)  # Not apostrophes.
_TYPOGRAPHIC_TO_ASCII = str.maketrans({"“": '"', "”": '"', "„": '"', "\u00a0": " "})


def repair_toml(text: str) -> tuple[str, list[str]]:
    """Return valid TOML with the invalid statements commented out, and a message with the location of each."""
    text = _escape_windows_paths(text)
    statements = _STATEMENT_START_PATTERN.split(text)
    errors: list[str] = []
    while _get_parse_error("".join(statements)):
        invalid_index = _find_first_invalid_index(statements)
        preceding_text = "".join(statements[:invalid_index])
        if _get_parse_error(statements[invalid_index]) and not _get_parse_error(
            preceding_text + _normalize_typography(statements[invalid_index])
        ):
            # An editor that substitutes curly quotes does so throughout the file.
            statements[invalid_index:] = [
                _normalize_typography(statement) if _get_parse_error(statement) else statement
                for statement in statements[invalid_index:]
            ]
            continue
        if valid_prefix := _get_valid_prefix(statements[invalid_index]):
            statements[invalid_index : invalid_index + 1] = (
                valid_prefix,
                statements[invalid_index].removeprefix(valid_prefix),
            )
            continue
        end_index = (
            _find_invalid_span_end(statements, invalid_index)
            if len(errors) < _MAX_PARSE_BUDGET // len(text)
            else len(statements)
        )
        first_line = preceding_text.count("\n") + 1
        last_line = first_line + "".join(statements[invalid_index:end_index]).rstrip().count("\n")
        location = f"line {first_line} is" if first_line == last_line else f"lines {first_line} to {last_line} are"
        errors.append(f"{location} ignored ({_get_parse_error(preceding_text + statements[invalid_index])})")
        statements[invalid_index:end_index] = map(_comment_out, statements[invalid_index:end_index])
    return "".join(statements), errors


def _find_first_invalid_index(statements: list[str]) -> int:
    return bisect_left(
        range(len(statements)), True, key=lambda index: bool(_get_parse_error("".join(statements[: index + 1])))
    )


def _get_parse_error(text: str) -> str:
    try:
        loads(text)
    except TOMLDecodeError as error:
        reason = str(error).partition(" (at ")[0]
        return reason[0].lower() + reason[1:]
    except RecursionError, ValueError:
        return "too large a value"
    return ""


def _get_valid_prefix(statement: str) -> str:
    """Return the valid statement that precedes stray lines in `statement`, or ""."""
    try:
        loads(statement)
    except (RecursionError, ValueError) as error:
        if line_match := re.search(r"\(at line (\d+)", str(error)):
            prefix = "".join(f"{line}\n" for line in statement.split("\n")[: int(line_match[1]) - 1])
            return "" if _get_parse_error(prefix) else prefix
    return ""


def _escape_windows_paths(text: str) -> str:
    return _WINDOWS_PATH_PATTERN.sub(lambda path: path[0].replace("\\", "\\\\"), text)


def _normalize_typography(statement: str) -> str:
    return _escape_windows_paths(_CURLY_SINGLE_QUOTE_PATTERN.sub('"', statement.translate(_TYPOGRAPHIC_TO_ASCII)))


def _find_invalid_span_end(statements: list[str], invalid_index: int) -> int:
    """Return the end index. An invalid header includes its keys, which would otherwise join the previous table."""
    header_indices = [
        index
        for index, statement in enumerate(statements)
        if index >= invalid_index and statement.lstrip().startswith("[")
    ]
    return [*header_indices, len(statements)][1] if header_indices[:1] == [invalid_index] else invalid_index + 1


def _comment_out(statement: str) -> str:
    printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", statement)
    return re.sub(r"^(?=.)", "# ", printable, flags=re.MULTILINE)

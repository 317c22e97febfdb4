"""Locate and replace the events of an iCalendar document without parsing it, so that all other bytes are preserved."""

import re
from dataclasses import dataclass
from typing import Self

from assistant.errors import HarkenError

MAX_DOCUMENT_BYTES = 50_000_000
EMPTY_DOCUMENT = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Harken//Calendar//EN\r\nEND:VCALENDAR\r\n"

# Each pattern starts with a literal line feed, which the regex engine finds much faster than `^`.
_BOUNDARY = re.compile(rb"\n(BEGIN|END):(VEVENT|VTIMEZONE|VCALENDAR)[ \t]*\r?(?=\n|\Z)", re.IGNORECASE)
_ALARM = re.compile(rb"\nBEGIN:VALARM.*?\n(?:END:VALARM|\Z)", re.IGNORECASE | re.DOTALL)
_FOLD = re.compile(rb"\r?\n[ \t]")
_LINE_END = re.compile(rb"\r?\n")
_UID = re.compile(rb"\nUID(?:;[^:\n]*)?:([^\r\n]*)", re.IGNORECASE)
_TIMEZONE_ID = re.compile(rb"\nTZID(?:;[^:\n]*)?:([^\r\n]*)", re.IGNORECASE)
_CALENDAR_NAME = re.compile(rb"\nX-WR-CALNAME(?:;[^:\n]*)?:([^\r\n]*)", re.IGNORECASE)
_DEFAULT_TIMEZONE = re.compile(rb"\nX-WR-TIMEZONE(?:;[^:\n]*)?:([^\r\n]*)", re.IGNORECASE)


class InvalidDocumentError(HarkenError):
    def __init__(self, source_name: str) -> None:
        super().__init__(f"{source_name} isn't a complete iCalendar file.")


def unfold_text(data: bytes) -> str:
    """Unfold, then decode: a fold may split a UTF-8 sequence. Old versions of Outlook export Windows-1252."""
    data = _FOLD.sub(b"", data)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _find_value(pattern: re.Pattern[bytes], data: bytes) -> str:
    match = pattern.search(_FOLD.sub(b"", data))
    return unfold_text(match[1]).strip().replace("\\,", ",").replace("\\;", ";") if match else ""


@dataclass(frozen=True)
class Document:
    data: bytes
    event_spans: dict[str, list[slice]]  # The VEVENT components of each UID.
    timezones: dict[str, bytes]  # The VTIMEZONE components by TZID.
    name: str
    default_timezone: str
    body_offset: int  # Where the first component starts.
    end_offset: int  # Where the last END:VCALENDAR starts.

    @classmethod
    def from_bytes(cls, data: bytes, source_name: str) -> Self:
        """Index `data` in one pass. Raise InvalidDocumentError if it is truncated or not iCalendar."""
        event_spans: dict[str, list[slice]] = {}
        timezones: dict[str, bytes] = {}
        body_offset = end_offset = start_offset = 0
        for boundary in _BOUNDARY.finditer(data):
            keyword, component_name = boundary[1].upper(), boundary[2].upper()
            body_offset = body_offset or boundary.start() + 1
            if component_name == b"VCALENDAR":
                end_offset = boundary.start() + 1 if keyword == b"END" else 0
            elif bool(start_offset) == (keyword == b"BEGIN"):
                raise InvalidDocumentError(source_name)
            elif keyword == b"BEGIN":
                start_offset = boundary.start() + 1
            else:
                span, start_offset = slice(start_offset, boundary.end() + 1), 0
                if component_name == b"VTIMEZONE":
                    timezones[_find_value(_TIMEZONE_ID, data[span])] = data[span]
                else:
                    event_spans.setdefault(_find_uid(data[span]), []).append(span)
        if start_offset or not end_offset:
            raise InvalidDocumentError(source_name)
        header = data[:body_offset]
        name, default_timezone = _find_value(_CALENDAR_NAME, header), _find_value(_DEFAULT_TIMEZONE, header)
        return cls(data, event_spans, timezones, name, default_timezone, body_offset, end_offset)

    def get_components(self, uid: str) -> bytes:
        """Return the VEVENT components of `uid`, or b"" if there are none."""
        return b"".join(self.data[span] for span in self.event_spans.get(uid, ()))

    def replace_components(self, uid: str, components: bytes, timezones: dict[str, bytes]) -> bytes:
        """Return the data with `components` in place of those of `uid`, and with any of `timezones` that it lacks."""
        missing_timezones = b"".join(data for tzid, data in timezones.items() if tzid not in self.timezones)
        spans = self.event_spans.get(uid) or [slice(self.end_offset, self.end_offset)]
        next_starts = [*(span.start for span in spans[1:]), len(self.data)]
        return b"".join(
            [
                self.data[: self.body_offset],
                self._convert_line_ends(missing_timezones),
                self.data[self.body_offset : spans[0].start],
                self._convert_line_ends(components),
                *(self.data[span.stop : next_start] for span, next_start in zip(spans, next_starts, strict=True)),
            ]
        )

    def _convert_line_ends(self, data: bytes) -> bytes:
        return _LINE_END.sub(b"\r\n" if self.data.endswith(b"\r\n", 0, self.body_offset) else b"\n", data)


def is_same_content(first: bytes, second: bytes) -> bool:
    """Compare components, ignoring their line ends."""
    return first.splitlines() == second.splitlines()


def _find_uid(component: bytes) -> str:
    """Return the UID of the event, not that of its alarm. An event without one is identified by its content."""
    return _find_value(_UID, _ALARM.sub(b"", component)) or f"content-{hash(component)}"

"""How often the value grammars agree with Microsoft's Recognizers-Text cases. docs/times.md says what is in scope.

python -m benchmarks.times [--misses]
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from assistant.entities.dates import UnclearTimeError
from assistant.entities.datetimes import Moment
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from benchmarks.common import DATA_DIRECTORY

DATASET_FILES = ("DateTimeModel", "DateTimeParser", "TimeParser", "DurationParser", "SetParser")
KINDS = ("time", "date", "datetime", "duration", "set")
SPLITS = ("development", "held out")
_PERIODS = {"MINUTELY": "PT{}M", "HOURLY": "PT{}H", "DAILY": "P{}D", "WEEKLY": "P{}W", "MONTHLY": "P{}M"}


@dataclass(frozen=True)
class Case:
    split: str
    sentence: str
    now: datetime
    kind: str
    accepted_values: frozenset[str]  # Multiple if the dataset allows it: "at 7" is 07:00 or 19:00.


def load_cases(excluded_counts: Counter[str]) -> Iterator[Case]:
    for name in DATASET_FILES:
        rows = json.loads(
            (DATA_DIRECTORY / "text" / "recognizers_datetime" / f"{name}.json").read_text(encoding="utf-8-sig")
        )
        for index, row in enumerate(rows):
            reference = row.get("Context", {}).get("ReferenceDateTime", "2016-11-07T00:00:00")
            now = datetime.fromisoformat(reference[:19]).replace(tzinfo=UTC)
            if len(row["Results"]) != 1:
                excluded_counts["no expression, or several"] += 1
                continue
            kind, values, is_bound = _parse_expected(row["Results"][0])
            if kind == "datetime":
                values = {value for value in values if value > f"{now:%Y-%m-%d %H:%M:%S}"}
            if kind not in KINDS or is_bound:
                excluded_counts["a range, a bound (before, since, more than) or a time zone"] += 1
            elif not values:
                excluded_counts["no value, or a date and time that is not in the future"] += 1
            else:
                yield Case(SPLITS[index % 2], row["Input"], now, kind, frozenset(values))


def _parse_expected(result: dict[str, Any]) -> tuple[str, set[str], bool]:
    if "TypeName" in result:
        kind, resolutions = result["TypeName"].partition(".")[2], (result.get("Resolution") or {}).get("values", [])
        values = {resolution.get("timex" if kind == "set" else "value") for resolution in resolutions}
        return kind, values - {None, "not resolved"}, any("Mod" in resolution for resolution in resolutions)
    kind, value = result["Type"], result.get("Value") or {}
    values = {value.get("Timex")} if kind == "set" else set(value.get("FutureResolution", {}).values())
    return kind, values - {None}, "Mod" in value


def parse_case(case: Case) -> set[str]:
    """Parse the whole sentence with Harken's grammars and return the values in the dataset's notation."""
    words = case.sentence.split()
    if case.kind == "duration":
        return {f"{span.value.total_seconds():.15g}" for span in DURATION.find_spans(words)[:1]}
    moment = reduce(Moment.merge, (span.value for span in MOMENT.find_spans(words)), Moment())
    moment = replace(moment, zone=None).apply_pending_fields()  # The dataset does not convert a time from its zone.
    try:
        if case.kind == "set":
            return _format_recurrence(moment, case.now)
        if case.kind == "date":
            return {moment.date(case.now).isoformat()} if moment.day else set()
        resolved_time = moment.resolve(case.now)
    except UnclearTimeError:
        return set()
    return {f"{resolved_time:%H:%M:%S}" if case.kind == "time" else f"{resolved_time:%Y-%m-%d %H:%M:%S}"}


def _format_recurrence(moment: Moment, now: datetime) -> set[str]:
    repeat = moment.repeat
    if repeat is None:
        return set()
    time = re.sub(r":00$", "", f"T{moment.resolve(now):%H:%M}") if moment.clock else ""
    if moment.part and not time:
        time = {"MORNING": "TMO", "AFTERNOON": "TAF", "EVENING": "TEV", "NIGHT": "TNI"}.get(moment.part.name, "")
    period = _PERIODS.get(repeat.frequency, "P{}Y").format(repeat.interval)
    if (repeat.frequency, repeat.interval) == ("MONTHLY", 6) and not (repeat.monthdays or repeat.weekdays):
        return {period + time, f"P0.5Y{time}"}
    if repeat.monthdays:
        return {f"XXXX-{f'{repeat.month:02}' if repeat.month else 'XX'}-{repeat.monthdays[0]:02}{time}"}
    if repeat.weekdays:
        days = {(0, 1, 2, 3, 4): "WD", (5, 6): "WE"}.get(repeat.weekdays)
        return (
            {f"P{repeat.interval}{days}", f"XXXX-WXX-{days}{time}"}
            if days
            else {f"XXXX-WXX-{repeat.weekdays[0] + 1}{time}"}
        )
    return {time, period + time, f"XXXX-XX-XX{time}"} if time and period == "P1D" else {period + time}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list what is missed in the development half")
    show_misses = parser.parse_args().misses
    excluded_counts: Counter[str] = Counter()
    case_counts: Counter[tuple[str, str]] = Counter()
    correct_counts: Counter[tuple[str, str]] = Counter()
    for case in load_cases(excluded_counts):
        actual_values = parse_case(case)
        for row in (case.kind, "all"):
            case_counts[row, case.split] += 1
            correct_counts[row, case.split] += bool(actual_values & case.accepted_values)
        if show_misses and case.split == SPLITS[0] and not actual_values & case.accepted_values:
            print(
                f"{case.sentence} [{case.now:%a %Y-%m-%d}] {sorted(actual_values)}, not {sorted(case.accepted_values)}"
            )
    print(f"{'':10}{SPLITS[0]:>20}{SPLITS[1]:>20}")
    for row in (*KINDS, "all"):
        cells = (
            f"{correct_counts[row, split] / case_counts[row, split]:.1%} of {case_counts[row, split]}"
            for split in SPLITS
        )
        print(f"{row:10}" + "".join(f"{cell:>20}" for cell in cells))
    for reason, count in excluded_counts.most_common():
        print(f"left out: {count} with {reason}")


if __name__ == "__main__":
    main()

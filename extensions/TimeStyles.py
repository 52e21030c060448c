"""Dates and durations as numbers: a date in days since 1970, and a duration in seconds.

A column's time style is "duration", or for dates the order of the fields: "dmy" or "mdy" if they
are written as 01/02/2024, and "ymd" if every date is unambiguous by itself.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
lazy from datetime import UTC, datetime, time, timedelta

from CellValues import InvalidCellError, format_number
from Partition import format_value

SECONDS_PER_DAY = 86_400
FIRST_SHORT_YEAR = 1950  # Two-digit years are those from 1950 to 2049, as in Windows.
MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
MONTH_OF_NAME = {name[:size]: month for month, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}

CLOCK = r"(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
CLOCK += r"(?: ?(?P<half>[ap]m))?"
DAYS = r"(?P<days>-?\d{1,9}) days?,?"  # as Python and pandas write a timedelta
DURATION = rf"(?i)(?:{DAYS} \+?|(?P<minus>-))?{CLOCK}"

DAY, MONTH, MONTH_NAME = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<month>[a-z]{3,9})"
YEAR = r"(?P<year>\d{4}|\d\d)"
UNAMBIGUOUS_DATES = [
    rf"(?P<year>\d{{4}})(?P<mark>[-/.]){MONTH}(?P=mark){DAY}",  # 2024-02-01
    rf"{DAY}[- ]{MONTH_NAME}[- ]{YEAR}",  # 1 Feb 2024
    rf"{MONTH_NAME} {DAY},? {YEAR}",  # February 1, 2024
]
ORDERED_DATES = {
    "dmy": rf"{DAY}(?P<mark>[-/.]){MONTH}(?P=mark){YEAR}",
    "mdy": rf"{MONTH}(?P<mark>[-/.]){DAY}(?P=mark){YEAR}",
}
DAY_OR_MONTH_FIRST = r"\d\d?[-/.]\d\d?[-/.]\d+"  # either of those
TIME_OF_DAY = rf"(?:(?:t|,? +){CLOCK} ?(?P<zone>z|utc|[-+]\d\d(?::?\d\d)?)?)?"

USE_ISO_DATES = "Write the dates as 2024-12-31"
STYLE_DESCRIPTIONS = {
    "duration": "a duration such as 1:30:00",
    "ymd": "a date",
    "dmy": "a date in the order day, month, year",
    "mdy": "a date in the order month, day, year",
}


# One cell


def parse_time(cell: str, style: str) -> float:
    number = parse_duration(cell) if style == "duration" else parse_date(cell, style)
    if number is None:
        raise InvalidCellError(
            cell,
            f"{format_value(cell)} is not {STYLE_DESCRIPTIONS[style]}, unlike this column's other "
            "cells, here or in the training data. Correct it, name it in `na` if it means missing, "
            "or name the column in `categorical`",
        )
    return number


def parse_duration(cell: str) -> float | None:
    """The seconds in h:mm or h:mm:ss, which may be a time of day. For any other cell, None."""
    match = re.fullmatch(DURATION, cell)
    if match is None:
        return None
    seconds = compute_seconds(match)
    return -seconds if match["minus"] else int(match["days"] or 0) * SECONDS_PER_DAY + seconds


def compute_seconds(clock: re.Match[str]) -> float:
    hours = int(clock["hours"])
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"].lower() == "pm" else 0)
    seconds = float((clock["seconds"] or "0").replace(",", "."))
    return (hours * 60 + int(clock["minutes"])) * 60 + seconds


def parse_date(cell: str, order: str) -> float | None:
    """The days from 1970 to a date with an optional time, which is UTC unless it names a zone."""
    try:
        moment = parse_moment(cell, order)
    except ValueError, OverflowError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_PER_DAY


def parse_moment(cell: str, order: str) -> datetime:
    if cell[4:5] == cell[7:8] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(cell)  # ten times as fast as what follows
    match = match_date(cell, order)
    if match is None:
        raise ValueError(f"no date: {cell!r}")
    year, month = int(match["year"]), match["month"].lower()
    if len(match["year"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    zone = match["zone"] if match["zone"] and match["zone"][0] in "+-" else "Z"
    tzinfo = time.fromisoformat(f"00:00{zone}").tzinfo
    midnight = datetime(
        year, MONTH_OF_NAME.get(month) or int(month), int(match["day"]), tzinfo=tzinfo
    )
    return midnight + timedelta(seconds=compute_seconds(match) if match["hours"] else 0)


def match_date(cell: str, order: str) -> re.Match[str] | None:
    patterns = UNAMBIGUOUS_DATES if order == "ymd" else [ORDERED_DATES[order], *UNAMBIGUOUS_DATES]
    for pattern in patterns:
        if match := re.fullmatch(pattern + TIME_OF_DAY, cell, re.IGNORECASE):
            return match
    return None


def is_date(cell: str) -> bool:
    return any(parse_date(cell, order) is not None for order in ORDERED_DATES)


def is_duration(cell: str) -> bool:
    return parse_duration(cell) is not None


def format_time(number: float, style: str) -> str:
    """A number of `parse_time` as an ISO date, or as h:mm:ss."""
    try:
        if style == "duration":
            return str(timedelta(seconds=number))
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(number * SECONDS_PER_DAY, 3))
    except OverflowError:
        return format_number(number)
    return str(moment).removesuffix(" 00:00:00")


# A column's style. Where the cells leave it ambiguous, InvalidCellError says why.


def infer_date_order(cells: Iterable[str]) -> str:
    """The one order of day and month in which all the dates among `cells` are valid."""
    ambiguous_cell, example_of_order = "", dict[str, str]()
    dates = (re.match(DAY_OR_MONTH_FIRST, cell) for cell in cells)
    cell_of_date = {date[0]: date.string for date in dates if date}  # Their times do not matter.
    for cell in cell_of_date.values():
        orders = [order for order in ORDERED_DATES if parse_date(cell, order) is not None]
        if len(orders) == 1:
            example_of_order.setdefault(orders[0], cell)
        elif orders:
            ambiguous_cell = ambiguous_cell or cell
    if len(example_of_order) == 1:
        return next(iter(example_of_order))
    if example_of_order:
        day_first, month_first = example_of_order["dmy"], example_of_order["mdy"]
        cause = (
            f"{format_value(day_first)} has the day first and {format_value(month_first)} the month"
        )
        raise InvalidCellError(day_first, f"{cause}. {USE_ISO_DATES}")
    if ambiguous_cell:
        cause = (
            f"no date shows whether {format_value(ambiguous_cell)} has the day or the month first"
        )
        raise InvalidCellError(ambiguous_cell, f"{cause}. {USE_ISO_DATES}")
    return "ymd"


def describe_short_years(cells: Iterable[str], style: str) -> str:
    """A note on how the first date with a two-digit year is read, or "" if there is none."""
    for cell in cells if style != "duration" else ():
        match, days = match_date(cell, style), parse_date(cell, style)
        if match and days is not None and len(match["year"]) == 2:
            years = f"two-digit years are read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}"
            return f"{years}, so {format_value(cell)} is {format_time(days, style)}"
    return ""


def check_duration_fields(cells: Iterable[str]) -> None:
    """Refuse 59:30 in a column with 1:02:03, where it may be minutes and seconds."""
    example_of_colon_count = {cell.count(":"): cell for cell in cells if is_duration(cell)}
    if len(example_of_colon_count) > 1:
        short, long = example_of_colon_count[1], example_of_colon_count[2]
        raise InvalidCellError(
            short,
            f"{format_value(short)} could be h:mm or m:ss, as {format_value(long)} has three "
            "fields. Write every duration as h:mm:ss",
        )

"""Parsing and normalizing one cell."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

from NaiveBayes import parse_number
from Partition import (
    MISSING,
    DataError,
    convert_to_text,
    is_missing_cell,
    is_missing_number,
    is_number,
)

FULLWIDTH_OFFSET = 0xFEE0  # from an ASCII character's code point to that of its full-width form
ASCII_EQUIVALENTS = {code + FULLWIDTH_OFFSET: code for code in range(33, 127)}
ASCII_EQUIVALENTS[ord("\N{MINUS SIGN}")] = ord("-")
SPREADSHEET_ERROR = r"#[A-Z/0]+[!?]"  # such as #DIV/0!, #VALUE! and #NAME?
INTEGER_WITH_ZEROS = r"(-?(?:0|[1-9]\d*))\.0+"  # 1.0 and -20.00, but not 007.0


class InvalidCellError(DataError):
    """A cell that cannot be used. The caller that knows its location adds that to the message."""

    def __init__(self, cell: str, cause: str) -> None:
        super().__init__(cell, cause)
        self.cell, self.cause = cell, cause

    def __str__(self) -> str:
        return self.cause


class ParsedNumber(str):
    """The text of a number that a reader has parsed. Its column's style no longer applies to it."""

    __slots__ = ()


def convert_fullwidth_to_ascii(text: str) -> str:
    """The text with full-width characters and the Unicode minus sign in their ASCII form."""
    return text if text.isascii() else text.translate(ASCII_EQUIVALENTS)


def normalize_number_text(text: str) -> str:
    """1.0 as 1, in ASCII. 007 and 1.10 keep their spelling, because they may be codes."""
    text = convert_fullwidth_to_ascii(text)
    if text.endswith("0") and "." in text and (match := re.fullmatch(INTEGER_WITH_ZEROS, text)):
        return match[1]
    return text


def format_number(number: float) -> str:
    return MISSING if math.isnan(number) else repr(number).removesuffix(".0")


def convert_to_cell(value: object) -> str:
    """A script's value as a file would hold it. The number 4.0 gives "4"."""
    if type(value) is float:
        return format_number(value)
    text = convert_to_text(value)
    return text if isinstance(value, str) else normalize_number_text(text)


def canonicalize_value(value: object) -> str:
    """The one text that all spellings of a value share."""
    return normalize_number_text(convert_to_cell(value))


def convert_to_number(value: object, feature: str = "") -> float:
    """A number as Python writes it, as a float. NaN stands for a missing value."""
    return parse_number(feature, value)


def is_numeric_value(value: object) -> bool:
    return is_number(convert_to_cell(value))


def is_missing_category(cell: str, na: list[str] | None) -> bool:
    """Whether a cell is missing. If `na` has -999, then -999.0 is missing too."""
    if is_missing_cell(cell, na):
        return True
    return bool(na) and normalize_number_text(cell) in map(normalize_number_text, na or [])


def is_missing_in_numbers(cell: str, na: list[str] | None) -> bool:
    """Whether a cell of a numeric column is missing."""
    if cell.startswith("#") and na != [] and re.fullmatch(SPREADSHEET_ERROR, cell):
        return True
    return is_missing_number(cell, na) or is_missing_category(cell, na)


def has_missing(numbers: Iterable[float]) -> bool:
    """Whether any number is missing. One NaN makes the sum NaN."""
    return math.isnan(sum(numbers))


def remove_missing(numbers: Sequence[float]) -> Sequence[float]:
    return list(filterfalse(math.isnan, numbers)) if has_missing(numbers) else numbers


class ValueIndex:
    """Finds a known value by another of its spellings, such as 4.0 for "4"."""

    def __init__(self, known: Iterable[Any]) -> None:
        self.exact = {MISSING: MISSING} | {canonicalize_value(value): value for value in known}
        use_counts = Counter(text.casefold() for text in self.exact)
        self.folded = {
            text.casefold(): value
            for text, value in self.exact.items()
            if use_counts[text.casefold()] == 1
        }

    def find(self, value: object, any_case: bool = False) -> Any:
        """The known value, MISSING, or else None."""
        text = canonicalize_value(value)
        if text in self.exact or not any_case:
            return self.exact.get(text)
        return self.folded.get(text.casefold())

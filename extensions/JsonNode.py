"""Reading parsed JSON with a check of every type, length and range."""

import math
from collections.abc import Collection, Iterator
from typing import Any

from Partition import DataError, format_value, format_values

MAX_COUNT = 2**53  # A float holds every integer up to this.

type JsonObject = dict[str, Any]


class JsonNode:
    """A JSON value and its path from the root. Each getter raises DataError for any other value.

    >>> JsonNode({"sizes": [3, -1]})["sizes"].get_counts(2)
    Traceback (most recent call last):
    Partition.DataError: ['sizes'][1] must be an integer from 0 to 2^53, not -1
    """

    def __init__(self, value: Any, path: tuple[str | int, ...] = ()) -> None:
        self.value, self.path = value, path

    def make_error(self, problem: str) -> DataError:
        location = "".join(f"[{format_value(key)}]" for key in self.path)
        return DataError(f"{location or 'the document'} {problem}")

    def require(self, condition: bool, expected: str) -> None:
        if not condition:
            raise self.make_error(f"must be {expected}, not {format_value(self.value)}")

    @property
    def is_null(self) -> bool:
        return self.value is None

    # Objects and arrays

    def __getitem__(self, key: str) -> JsonNode:
        self.require(isinstance(self.value, dict), "an object")
        if key not in self.value:
            raise self.make_error(f"lacks the key {format_value(key)}")
        return JsonNode(self.value[key], (*self.path, key))

    def iterate_members(
        self, keys: Collection[str] | None = None
    ) -> Iterator[tuple[str, JsonNode]]:
        """The members of an object. If `keys` is given, it must have exactly those."""
        self.require(isinstance(self.value, dict), "an object")
        if keys is not None and (wrong_keys := self.value.keys() ^ set(keys)):
            key = min(wrong_keys)
            verb = "lacks the" if key in keys else "has the unexpected"
            raise self.make_error(f"{verb} key {format_value(key)}")
        return ((key, self[key]) for key in self.value)

    def get_items(self, length: int | None = None) -> list[JsonNode]:
        self.require(isinstance(self.value, list), "an array")
        self.require(length in (None, len(self.value)), f"an array of length {length}")
        return [JsonNode(item, (*self.path, index)) for index, item in enumerate(self.value)]

    # Single values

    def get_boolean(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return bool(self.value)

    def get_string(self, choices: Collection[str] | None = None) -> str:
        self.require(isinstance(self.value, str), "a string")
        if choices is not None and self.value not in choices:
            self.require(False, f"one of {format_values(choices, 8)}")
        return str(self.value)

    def get_count(self, minimum: int = 0) -> int:
        if type(self.value) is not int or not minimum <= self.value <= MAX_COUNT:
            self.require(False, f"an integer from {minimum} to 2^53")
        return int(self.value)

    def get_number(self, low: float, high: float) -> float:
        if type(self.value) not in (int, float) or not low <= self.value <= high:
            self.require(False, f"a number from {low:g} to {high:g}")
        return float(self.value)

    # Arrays of single values

    def get_strings(self, length: int | None = None) -> list[str]:
        return [item.get_string() for item in self.get_items(length)]

    def get_distinct_strings(self) -> list[str]:
        strings = self.get_strings()
        self.require(len(set(strings)) == len(strings), "an array without duplicates")
        return strings

    def get_counts(self, length: int) -> list[int]:
        return [item.get_count() for item in self.get_items(length)]

    def get_numbers(self, length: int | None, low: float, high: float) -> list[float]:
        return [item.get_number(low, high) for item in self.get_items(length)]

    def get_ascending_numbers(self, length: int | None, limit: float) -> list[float]:
        """Numbers from -limit to limit, none of which is below the one before it."""
        numbers = self.get_numbers(length, -limit, limit)
        self.require(numbers == sorted(numbers), "in ascending order")
        return numbers

    def get_logs(self, length: int, low: float, high: float) -> list[float]:
        """Logarithms, with null for that of 0, since JSON has no infinity."""
        items = self.get_items(length)
        return [-math.inf if item.is_null else item.get_number(low, high) for item in items]

"""Splitting a data frame or dictionaries into a RawTable."""

import math
import struct
from array import array
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from numbers import Number
from types import NoneType
from typing import Any, Protocol, TypeIs

from CellValues import ParsedNumber, convert_to_cell, format_number
from Columns import iterate_chunks, keep_cell
from Partition import DataError, Header
from RawTables import MAX_ENCODED_VALUES, NUL, RawTable

CATEGORICAL_DTYPES = ("category", "categorical", "enum")  # as pandas and polars name them
NUMPY_TIME_TYPES = ("datetime64", "timedelta64")
STRUCT_FORMATS = {"float16": "e", "float32": "f"}
FLOAT32_DIGITS = 9  # So many significant digits identify any float32.


class Frame(Protocol):
    """A data frame, such as those of pandas and polars."""

    @property
    def columns(self) -> Iterable[object]: ...

    def __getitem__(self, column: Any, /) -> Any: ...


def is_frame(rows: object) -> TypeIs[Frame]:
    return hasattr(rows, "columns")


def split_records(records: object) -> RawTable:
    """The table of a data frame, or of dictionaries, in which an absent key is a missing value."""
    try:
        columns, row_count = extract_columns(records)
    except AttributeError, TypeError:
        raise DataError(
            "records must be dictionaries, one for each row, or a data frame whose columns have "
            f"different names. This {type(records).__name__} is neither"
        ) from None
    header = Header("the records")
    header.add_columns([str(key) for key in columns])
    table = RawTable(header)
    for name, (key, values) in zip(header.names, columns.items()):
        dtype = get_dtype_name(records[key]) if is_frame(records) else ""
        add_values(table, name, values, dtype)
    table.add_lines(array("I", [0]) * row_count)
    return table


def extract_columns(records: Any) -> tuple[dict[object, list[Any]], int]:
    """Each column's values, and the number of rows."""
    if is_frame(records):
        columns = {key: records[key].to_list() for key in records.columns}
        return columns, max(map(len, columns.values()), default=0)
    rows: list[Mapping[object, object]] = list(records)
    keys = dict.fromkeys(key for row in rows for key in row.keys())  # noqa: SIM118
    return {key: [row.get(key) for row in rows] for key in keys}, len(rows)


def get_dtype_name(series: object) -> str:
    return str(getattr(series, "dtype", "")).lower()


def add_values(table: RawTable, name: str, values: list[Any], dtype: str) -> None:
    """Fill in one column with the text of its values, and with what their types add to that."""
    if dtype.startswith(CATEGORICAL_DTYPES):
        table.categorical.add(name)
    if struct_format := STRUCT_FORMATS.get(dtype[: len("float32")]):
        values = [shorten_float(value, struct_format) for value in values]
    types = set(map(type, values))
    cells = list(map(choose_converter(types), values))
    for chunk in iterate_chunks(len(cells), MAX_ENCODED_VALUES):
        table.columns[name].add_cells(cells[chunk], keep_cell)
    number_types = set(filter(is_number_type, types))
    table.number_masks[name] = bytes([type(value) in number_types for value in values])


def choose_converter(types: set[type]) -> Callable[[Any], str]:
    """The fastest function that does what `convert_value` does for values of these types."""
    if types == {float}:
        return format_number
    if types <= {str, int, bool, float, NoneType}:  # Equal values of one type have the same text.
        return lru_cache(maxsize=MAX_ENCODED_VALUES, typed=True)(convert_value)
    return convert_value


def convert_value(value: object) -> str:
    """A value's text, which for a date or a duration is the same in pandas and in polars."""
    if type(value).__name__ in NUMPY_TIME_TYPES:
        value = convert_numpy_times(value).item()
    cell = convert_to_cell(value).replace(NUL, "")
    if isinstance(value, timedelta):
        return timedelta.__str__(value)
    return cell.removesuffix(" 00:00:00") if isinstance(value, datetime) else cell


def convert_numpy_times(values: Any) -> Any:
    """NumPy's dates or durations in microseconds, as Python gets nanoseconds as plain integers."""
    type_name = get_dtype_name(values).partition("[")[0]
    return values.astype(f"{type_name}[us]") if type_name in NUMPY_TIME_TYPES else values


def is_number_type(value_type: type) -> bool:
    if value_type is bool or value_type.__name__ in NUMPY_TIME_TYPES:  # timedelta64 is a Number.
        return False
    is_pandas_na = value_type.__name__ == "NAType"  # the NaN of pandas' nullable dtypes
    return is_pandas_na or issubclass(value_type, Number | ParsedNumber)


def shorten_float(value: object, struct_format: str) -> object:
    """The shortest decimal that a float32 or float16 stands for: 0.1 for 0.10000000149."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    stored = struct.pack(struct_format, value)
    for digit_count in range(1, FLOAT32_DIGITS + 1):
        shortened = float(f"{value:.{digit_count}g}")
        try:
            if struct.pack(struct_format, shortened) == stored:
                return shortened
        except OverflowError:  # Rounding up has passed the type's maximum.
            continue
    return value

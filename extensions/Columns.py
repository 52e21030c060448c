"""Compact storage of columns, and counting over them.

Working on a whole column at a time lets the interpreter's C code run the loops.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product, repeat
from operator import itemgetter
from typing import Any, NamedTuple, Self
lazy from random import Random

from CellValues import convert_to_number, format_number
lazy import Migrations

BYTE = 256  # the number of codes that fit in one byte
CHUNK_SIZE = 1 << 15  # rows handled at a time, so that no temporary grows with the file
MAX_BITSET_PAIRS = 512  # Bitsets are faster up to this many pairs of values,
MIN_BITSET_ROWS = 512  # and from this many rows.

type Codes = bytearray | array[int]


def make_item_getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """A fast `lambda source: [source[key] for key in keys]`."""
    if len(keys) > 1:
        return itemgetter(*keys)
    return lambda source: [source[key] for key in keys]


def iterate_chunks(n: int, size: int = CHUNK_SIZE) -> Iterator[slice]:
    """Slices that cover n rows."""
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def gather_rows(source: Any, rows: Sequence[int]) -> Any:
    """The items of an array, bytearray, range or list at these indexes, in the same type."""
    if isinstance(rows, range) and rows.step == 1 and 0 <= rows.start <= rows.stop <= len(source):
        return source[rows.start : rows.stop]
    items = array("I") if isinstance(source, range) else source[:0]
    for chunk in iterate_chunks(len(rows)):
        gathered = make_item_getter(rows[chunk])(source)
        # An array is built from a tuple faster than it is extended by one.
        items.extend(array(items.typecode, gathered) if isinstance(items, array) else gathered)
    return items


@lru_cache(maxsize=4)  # Every column of a table needs the same sample.
def sample_rows(n: int, max_count: int) -> Sequence[int]:
    """All n row indexes, or a seeded random sample. A fixed stride could alias a periodic file."""
    if n <= max_count:
        return range(n)
    return tuple(sorted(Random(0).sample(range(n), max_count)))


# Columns


class Column(NamedTuple):
    """Categories, stored compactly: row i holds values[codes[i]], and every value occurs."""

    values: list[Any]
    codes: Codes

    def get_cells(self) -> list[Any]:
        values = self.values
        return [values[code] for code in self.codes]

    def count_values(self) -> dict[Any, int]:
        """How often each value occurs."""
        pairs = count_code_pairs(self, make_constant_column(None, len(self.codes)))
        return {self.values[code]: N for (code, _), N in pairs.items()}

    def group_rows(self, rows: Iterable[int] | None = None) -> dict[Any, list[int]]:
        """Each value's row indexes: all of them, or those among `rows` in that order."""
        groups: list[list[int]] = [[] for _ in self.values]
        codes = self.codes
        for row in range(len(codes)) if rows is None else rows:
            groups[codes[row]].append(row)
        return dict(zip(self.values, groups))

    def map_to_numbers(self, number_of_code: Sequence[float]) -> array[float]:
        """Each row's number, given each value's."""
        numbers = array("d")
        for chunk in iterate_chunks(len(self.codes)):
            numbers += array("d", make_item_getter(self.codes[chunk])(number_of_code))
        return numbers

    def map_values(self, convert: Callable[[Any], Any]) -> Column:
        """The column with each value converted. Values with equal results are merged."""
        values = [convert(value) for value in self.values]
        if len(set(values)) == len(values):
            return Column(values, self.codes)
        return encode_column(self.codes, values.__getitem__)

    def take(self, rows: Sequence[int]) -> Column:
        """The column of these rows, with its values in their order of first appearance."""
        return compact_column(self.values, gather_rows(self.codes, rows))


def make_constant_column(value: object, n: int) -> Column:
    return Column([value], bytearray(n))


def compact_column(values: Sequence[Any], codes: Codes) -> Column:
    """The column of these codes, without the values that no row uses."""
    if not isinstance(codes, bytearray):
        return encode_column(codes, values.__getitem__)
    used = [code for code in range(len(values)) if code in codes]
    used.sort(key=codes.index)
    renumbering = bytes.maketrans(bytes(used), bytes(range(len(used))))
    return Column([values[code] for code in used], codes.translate(renumbering))


def pair_columns(x: Column, y: Column) -> Column:
    """Two columns as one, whose values are pairs."""
    size = len(y.values)
    if has_byte_codes(x) and has_byte_codes(y) and len(x.values) * size <= BYTE:
        # On a column read as one long integer, * and + act on every row at once.
        number = int.from_bytes(x.codes) * size + int.from_bytes(y.codes)
        codes = bytearray(number.to_bytes(len(x.codes)))
        return compact_column(list(product(x.values, y.values)), codes)
    column = encode_column([a * size + b for a, b in zip(x.codes, y.codes)])
    return column.map_values(lambda code: (x.values[code // size], y.values[code % size]))


def has_byte_codes(column: Column) -> bool:
    return isinstance(column.codes, bytearray)


def keep_cell(cell: Any) -> Any:
    """The identity function, for cells that need no cleaning."""
    return cell


class ColumnEncoder:
    """Builds a Column batch by batch, cleaning each distinct cell once."""

    def __init__(self) -> None:
        self.code_of_value: dict[Any, int] = {}
        self.code_of_cell: defaultdict[object, dict[Any, int]] = defaultdict(dict)  # by cleaner
        self.codes: Codes = bytearray()

    def add_cells(self, cells: Sequence[Any], clean: Callable[[Any], Any] = keep_cell) -> None:
        get_codes = make_item_getter(cells)
        try:
            codes = get_codes(self.code_of_cell[clean])
        except KeyError:
            self.assign_codes(cells, clean)
            codes = get_codes(self.code_of_cell[clean])
        self.codes.extend(bytearray(codes) if isinstance(self.codes, bytearray) else codes)

    def assign_codes(self, cells: Sequence[Any], clean: Callable[[Any], Any]) -> None:
        """Give every new cell its value's code, and every new value the next code."""
        code_of_cell, code_of_value = self.code_of_cell[clean], self.code_of_value
        for cell in dict.fromkeys(cells):
            if cell not in code_of_cell:
                code_of_cell[cell] = code_of_value.setdefault(clean(cell), len(code_of_value))
        if len(code_of_value) > BYTE and isinstance(self.codes, bytearray):
            self.codes = array("I", iter(self.codes))

    def get_column(self) -> Column:
        return Column(list(self.code_of_value), self.codes)


def encode_column(cells: Sequence[Any], clean: Callable[[Any], Any] = keep_cell) -> Column:
    encoder = ColumnEncoder()
    for chunk in iterate_chunks(len(cells)):
        encoder.add_cells(cells[chunk], clean)
    return encoder.get_column()


# Tables


class Table(NamedTuple):
    """A partition's rows, as columns."""

    columns: dict[str, Column | array[float]]  # the features; NaN is a missing number
    labels: Column  # None stands for no label
    lines: Sequence[int]  # each row's line number in the file, or 0
    filename: str
    ids: dict[str, list[str]]  # the column that names the rows, if there is one
    keys: Mapping[str, Column] = frozendict()  # the columns by which rows may be grouped

    @property
    def n(self) -> int:
        return len(self.lines)

    @property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if not isinstance(column, Column)]

    def locate_row(self, row: int) -> str:
        """The location of a row, for a message."""
        line = self.lines[row]
        return f"{self.filename}, line {line}" if line else f"example {row + 1}"

    def get_categories(self, name: str) -> Column:
        column = self.columns[name]
        if isinstance(column, Column):
            return column
        return encode_column([format_number(number) for number in column])

    def get_numbers(self, name: str) -> array[float]:
        """One feature as floats, with NaN for a missing value."""
        column = self.columns[name]
        if not isinstance(column, Column):
            return column
        return column.map_to_numbers([convert_to_number(value, name) for value in column.values])

    def iterate_cells(self, name: str) -> Iterator[str]:
        """One feature as text."""
        column = self.columns[name]
        if isinstance(column, Column):
            return map(column.values.__getitem__, column.codes)
        return map(format_number, column)

    def iterate_rows(self) -> Iterator[tuple[str, ...]]:
        """Each row's cells, in the order of the columns."""
        if not self.columns:
            return repeat((), self.n)
        return zip(*[self.iterate_cells(name) for name in self.columns])

    def take(self, rows: Sequence[int]) -> Self:
        columns = {
            name: column.take(rows) if isinstance(column, Column) else gather_rows(column, rows)
            for name, column in self.columns.items()
        }
        return self._replace(
            columns=columns,
            labels=self.labels.take(rows),
            lines=gather_rows(self.lines, rows),
            ids={name: gather_rows(cells, rows) for name, cells in self.ids.items()},
            keys={name: column.take(rows) for name, column in self.keys.items()},
        )


# Counting


def count_code_pairs(x: Column, y: Column, use_cache: bool = False) -> Counter[tuple[int, int]]:
    """How many rows have each pair of codes. The cache pays only if x is counted again."""
    has_few_pairs = len(x.values) * len(y.values) <= MAX_BITSET_PAIRS
    has_many_rows = len(x.codes) >= MIN_BITSET_ROWS
    if not (has_byte_codes(x) and has_byte_codes(y) and has_few_pairs and has_many_rows):
        return Counter(zip(x.codes, y.codes))
    counts: Counter[tuple[int, int]] = Counter()
    make_x_sets = make_row_bitsets if use_cache else make_row_bitsets.__wrapped__
    for chunk in iterate_chunks(len(x.codes)):
        x_sets = make_x_sets(bytes(x.codes[chunk]), len(x.values))
        y_sets = make_row_bitsets(bytes(y.codes[chunk]), len(y.values))
        for a, rows_with_a in enumerate(x_sets):
            for b, rows_with_b in enumerate(y_sets):
                if rows_with_both := rows_with_a & rows_with_b:
                    counts[a, b] += rows_with_both.bit_count()
    return counts


@lru_cache(maxsize=256)  # Counting every pair of columns needs each one many times.
def make_row_bitsets(codes: bytes, size: int) -> list[int]:
    """For each of `size` codes, an integer with a 1 bit for every row that has it.

    The set of all rows is split by the codes' lowest bit, each half by the next bit, and so on.
    """
    sets = [(1 << len(codes)) - 1]
    while len(sets) < size:
        bit = len(sets)  # the value of the next bit
        digit_of_code = (b"0" * bit + b"1" * bit) * (BYTE // 2 // bit)
        ones = int(codes.translate(digit_of_code), 2)
        with_one = [rows & ones for rows in sets]
        with_zero = [rows ^ others for rows, others in zip(sets, with_one)]
        sets = with_zero + with_one
    return sets[:size]


def __getattr__(name: str) -> type:
    if name == "__path__":  # Every import asks for this, and need not load Migrations.
        raise AttributeError(name)
    return Migrations.find_moved_class(__name__, name)

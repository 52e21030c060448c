"""The cells of a file or data frame as columns of text, before any of them has a type."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from CellValues import InvalidCellError, convert_fullwidth_to_ascii
from Columns import CHUNK_SIZE, Column, ColumnEncoder, keep_cell
from Partition import MAX_VALUES, DataError, Header, clean_cell, locate_error

type Row = tuple[int, list[str]]  # a line number, and the cells of the row that starts there
type Cleaner = Callable[[str], str]  # from a cell as it was typed to its text

MIN_BATCH_ROWS = 48  # Each batch costs a call for every column, however few rows it has.
MAX_ENCODED_VALUES = 500  # A column with more is probably numbers or IDs, and not worth encoding.

NUL = "\0"  # No text file holds this character, so it can separate cells.
# A cell of only these characters needs no cleaning in any format.
PLAIN_CHARACTERS = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-_.:/@?\0"


class RawColumn:
    """A column of text, in little memory.

    The first rows are encoded. Once those have many distinct values, later rows are kept as text.
    """

    def __init__(self) -> None:
        self._head = ColumnEncoder()
        self._tail: deque[str] = deque()  # batches of cells, each joined by NUL

    def add_cells(self, cells: Sequence[str], clean: Cleaner) -> None:
        if len(self._head.code_of_value) <= MAX_ENCODED_VALUES:
            self._head.add_cells(cells, clean)
            return
        text = NUL.join(cells)
        is_clean = text.isascii() and not text.encode().translate(None, PLAIN_CHARACTERS)
        self._tail.append(text if is_clean and all(cells) else NUL.join(map(clean, cells)))

    def __iter__(self) -> Iterator[str]:
        values, codes = self._head.get_column()
        tail = chain.from_iterable(text.split(NUL) for text in self._tail)
        return chain(map(values.__getitem__, codes), tail)

    def get_first_values(self) -> list[str]:
        """The distinct cells, or if they are many the first several hundred."""
        return list(self._head.code_of_value)

    def iterate_values(self) -> Iterator[str]:
        """Every distinct cell at least once, in the order of first appearance."""
        yield from self._head.code_of_value
        for text in self._tail:
            yield from text.split(NUL)

    def count_cells(self) -> Counter[str]:
        """How often each distinct cell occurs."""
        counts = Counter(self._head.get_column().count_values())
        for text in self._tail:
            counts.update(text.split(NUL))
        return counts

    def get_last_cell(self) -> str:
        if self._tail:
            return self._tail[-1].rpartition(NUL)[2]
        values, codes = self._head.get_column()
        return str(values[codes[-1]])

    def find_characters(self, characters: str) -> str:
        """Those of the characters that some cell holds, in ASCII or full-width form."""
        texts = ["".join(self._head.code_of_value), *self._tail]
        texts = [convert_fullwidth_to_ascii(text) for text in texts]
        return "".join(c for c in characters if any(c in text for text in texts))

    def encode_cells(self) -> Column:
        """All the cells as a Column. It is incomplete if it has over MAX_VALUES values."""
        while self._tail and len(self._head.code_of_value) <= MAX_VALUES:
            self._head.add_cells(self._tail.popleft().split(NUL))
        return self._head.get_column()

    def convert_cells(self, convert: Callable[[list[str]], list[float]]) -> array[float]:
        """All the cells as numbers, given a function that converts a list of them."""
        head = self._head.get_column()
        numbers = head.map_to_numbers(convert(head.values))
        for text in self._tail:
            numbers.fromlist(convert(text.split(NUL)))
        return numbers


class RawTable:
    """A RawColumn for each column of a header, and each row's line number."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.columns = {name: RawColumn() for name in header.names}
        self.row_count = 0
        self._line_batches: list[Sequence[int]] = []

        # What the types of a script's values add to their text
        self.categorical: set[str] = set()  # the columns with a categorical dtype
        self.number_masks: dict[str, bytes] = {}  # by column, 1 for each value that is a number

    def add_batch(self, lines: Sequence[int], cells: list[str], clean: Cleaner) -> None:
        """Add a row for each line. `cells` has them end to end, perhaps with padding after each."""
        self.add_lines(lines)
        stride = len(cells) // len(lines)
        for j, (name, column) in enumerate(self.columns.items()):
            try:
                column.add_cells(cells[j::stride], clean)
            except InvalidCellError as error:
                line = lines[cells[j::stride].index(error.cell)]
                raise locate_error(self.header, line, 0, name, error) from None
        cells.clear()  # The next batch reuses this memory while it is still in the CPU cache.

    def add_rows(self, rows: Iterable[Row], clean: Cleaner = clean_cell) -> None:
        """Add rows that each have a cell for every column."""
        rows, batch_size = iter(rows), max(MIN_BATCH_ROWS, CHUNK_SIZE // len(self.columns))
        while True:
            lines, cells = array("I"), []
            for line, row in islice(rows, batch_size):
                lines.append(line)
                cells += row
            if not lines:
                return
            self.add_batch(lines, cells, clean)

    def set_column(self, name: str, cells: list[str]) -> None:
        """Add a column of clean cells, or replace one together with its declared type."""
        if name not in self.columns:
            self.header.add_column(name)
        self.header.numeric.discard(name)
        self.columns[name] = RawColumn()
        self.columns[name].add_cells(cells, keep_cell)

    def add_lines(self, lines: Sequence[int]) -> None:
        self._line_batches.append(lines)
        self.row_count += len(lines)

    def check_not_empty(self) -> None:
        if self.row_count == 0:
            raise DataError(f"{self.header.filename} has no rows of data")

    def get_lines(self) -> Sequence[int]:
        """Each row's line number."""
        self.check_not_empty()
        first, last = self._line_batches[0][0], self._line_batches[-1][-1]
        if first and last - first + 1 == self.row_count:
            return range(first, last + 1)  # With no line skipped, this takes no memory.
        return array("I", chain.from_iterable(self._line_batches))

    def get_values(self, name: str) -> list[str]:
        """A column's distinct cells, or if they are many the first several hundred."""
        return self.columns[name].get_first_values()

    def has_only_numbers(self, name: str) -> bool:
        """Whether a script gave every value of a column as a number, and none as text."""
        return name in self.number_masks and 0 not in self.number_masks[name]

    def make_cell_error(self, name: str, cell: str, cause: object) -> DataError:
        """An error at the first row that has this cell in the column."""
        row = next(row for row, other in enumerate(self.columns[name]) if other == cell)
        return locate_error(self.header, self.get_lines()[row], row + 1, name, cause)

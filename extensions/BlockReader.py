"""Splitting a CSV or ARFF file into a RawTable, a block of lines at a time.

A block whose every line is one complete row is split with a single call of str.split. Any other
goes row by row through the functions of Partition.py, which define the syntax.
"""

import csv
import os
import re
from array import array
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, NamedTuple

from CellValues import InvalidCellError
from Columns import keep_cell
from Partition import (
    MAX_LINE_LENGTH,
    DataError,
    Filename,
    Header,
    check_line,
    check_quotes,
    clean_cell,
    complete_row,
    declare_attribute,
    find_header,
    format_value,
    is_blank,
    is_data_row,
    open_text,
    parse_arff_keyword,
    parse_arff_row,
    parse_arff_value,
    split_arff_line,
)
from ProgressReporting import Progress
from RawTables import MIN_BATCH_ROWS, NUL, RawTable, Row

BLOCK_SIZE = 1 << 16  # characters, few enough to stay in the CPU cache
MAX_BLOCK_SIZE = 1 << 21  # A wide file's blocks grow up to this, to hold MIN_BATCH_ROWS rows.


# Blocks


class Block(NamedTuple):
    """Whole lines of a file, each ending in a newline, and their line numbers."""

    lines: range
    text: str


class Text(NamedTuple):
    """A file that is being read. Its blocks cover every line, from line 1."""

    filename: str
    blocks: Iterator[Block]


@contextmanager
def open_blocks(
    filename: Filename, encoding: str | None = None, progress: Progress = None
) -> Iterator[Text]:
    with open_text(filename, encoding) as file:
        yield Text(os.fspath(filename), iterate_blocks(filename, file, progress))


def read_blocks(
    filename: Filename, encoding: str | None = None, progress: Progress = None
) -> Generator[Block]:
    """The blocks of a file, which is open until the generator ends or is closed."""
    with open_blocks(filename, encoding, progress) as text:
        yield from text.blocks


def iterate_blocks(filename: Filename, file: IO[str], progress: Progress) -> Iterator[Block]:
    file_size = os.path.getsize(filename) if os.path.isfile(filename) else 0  # A pipe has none.
    line, size = 1, BLOCK_SIZE
    while text := file.read(size) + file.readline(MAX_LINE_LENGTH + 1):
        block = make_block(filename, line, text.lstrip("\ufeff") if line == 1 else text)
        yield block
        line = block.lines.stop
        line_length = len(text) // len(block.lines)
        size = min(max(BLOCK_SIZE, line_length * MIN_BATCH_ROWS), MAX_BLOCK_SIZE)
        if progress and file_size:
            position = os.lseek(file.fileno(), 0, os.SEEK_CUR)  # before any decompression
            progress(f"reading {os.path.basename(filename)}", min(1, position / file_size))


def make_block(filename: Filename, first_line: int, text: str) -> Block:
    if not text.endswith("\n"):
        text += "\n"
    lines = range(first_line, first_line + text.count("\n"))
    check_line(filename, first_line, text)
    check_line(filename, lines[-1], text[text.rfind("\n", 0, -1) + 1 : -1])  # Only it can be long.
    return Block(lines, text)


def split_lines(block: Block) -> list[str]:
    return [line + "\n" for line in block.text.split("\n")[:-1]]


def split_regular_block(block: Block, separator: str, width: int, quotes: str) -> list[str] | None:
    """The cells of a block whose every line has `width` of them, or else None.

    The cells keep their quotes, and each row is followed by one more cell, its newline.
    """
    lines, text = block
    if any(quote in text for quote in quotes) and may_quote_separator(text, separator, quotes):
        return None
    cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
    cells.pop()  # Nothing follows the last newline.
    newlines = cells[width :: width + 1]
    if len(cells) == len(lines) * (width + 1) and newlines.count("\n") == len(lines):
        return cells
    return None


def may_quote_separator(text: str, separator: str, quotes: str) -> bool:
    """Whether a separator or newline may be inside quotes: a quote is unpaired or escaped."""
    if "\\" in text and any("\\" + quote in text for quote in quotes):
        return True
    # Once all other characters are deleted, the two quotes of a cell are adjacent.
    others = bytes(range(256)).translate(None, f"{separator}{quotes}\n".encode())
    punctuation = text.encode(errors="replace").translate(None, others).decode()
    first_line = punctuation[: punctuation.find("\n") + 1]
    if punctuation == first_line * (len(punctuation) // len(first_line)):
        punctuation = first_line  # Most files quote every row alike.
    return any(punctuation.count(quote) != 2 * punctuation.count(quote * 2) for quote in quotes)


# CSV


class LineBuffer(list[str]):
    """The lines of a block. Iterating past the last one appends those of the next block."""

    def __init__(self, first_block: Block | None, blocks: Iterator[Block]) -> None:
        super().__init__(split_lines(first_block) if first_block else [])
        self.blocks = blocks

    def __iter__(self) -> Iterator[str]:
        yield from self[:]
        for block in self.blocks:
            lines = split_lines(block)
            self.extend(lines)
            yield from lines


def split_csv(text: Text, keep_empty: bool = False, separator: str = "") -> RawTable:
    """The table of a CSV file.

    keep_empty  whether a row of empty cells counts if another row follows, as in a test file
    separator   is detected unless given. With NUL, each line is one cell
    """
    lines = LineBuffer(next(text.blocks, None), text.blocks)
    header = find_header(text.filename, lines, separator)
    rest = Block(range(header.last_line + 1, len(lines) + 1), "".join(lines[header.last_line :]))

    table = RawTable(header)
    empty_lines = array("I")  # the rows of empty cells since the last other row
    for block in chain([rest] if rest.text else [], text.blocks):
        if not empty_lines and (cells := split_csv_block(header, block)):
            table.add_batch(block.lines, cells, clean_csv_cell)
        else:
            rows = parse_csv_rows(header, block, text.blocks, keep_empty)
            table.add_rows(defer_empty_rows(rows, empty_lines))
    return table


def parse_csv_rows(
    header: Header, block: Block, later_blocks: Iterator[Block], keep_empty: bool
) -> Iterator[Row]:
    """The rows of a block, and of the next one too if it ends inside a quoted cell."""
    lines = LineBuffer(block, later_blocks)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    start = 0  # the index in `lines` of the next row
    while start < len(lines):
        line = block.lines.start + start
        try:
            cells = next(reader)
        except csv.Error as error:
            raise header.make_error(line, f"{error}; is a quote never closed?") from None
        check_quotes(header, line, lines[start : reader.line_num], cells)
        if is_data_row(header, cells, keep_empty):
            yield line, complete_row(header, line, cells)
        start = reader.line_num


def defer_empty_rows(rows: Iterable[Row], empty_lines: array[int]) -> Iterator[Row]:
    """The rows, except that empty ones wait in `empty_lines` until another row follows."""
    for line, cells in rows:
        if is_blank(cells):
            empty_lines.append(line)
            continue
        if empty_lines:
            yield from ((empty_line, [""] * len(cells)) for empty_line in empty_lines)
            empty_lines.clear()
        yield line, cells


def split_csv_block(header: Header, block: Block) -> list[str] | None:
    """The cells of a regular block without empty rows, or else None."""
    separator, width = header.separator, len(header.names)
    cells = split_regular_block(block, separator, width, '"')
    if cells is None:
        return None
    # An empty row has an empty last cell, and those are much faster to search.
    last_cells = set(cells[width - 1 :: width + 1])
    if all(cell.replace('"', "").strip() for cell in last_cells):
        return cells
    empty_row = rf'\n[\s"{separator}]*?\n'
    return None if re.search(empty_row, "\n" + block.text) else cells


def clean_csv_cell(cell: str) -> str:
    """A cell of a regular block, as the csv module and `clean_cell` would read it."""
    cell = cell.lstrip(" ")  # Only spaces may precede an opening quote.
    if cell.count('"') == 2 and cell[0] == cell[-1] == '"':  # the usual case of the next, faster
        cell = cell[1:-1]
    elif cell.startswith('"'):
        [[cell]] = csv.reader([cell], delimiter=NUL)
    return clean_cell(cell)


# ARFF


def split_arff(text: Text) -> RawTable:
    """The table of an ARFF file."""
    header = Header(text.filename, is_arff=True)
    first_rows = parse_declarations(header, text.blocks)
    table = RawTable(header)
    table.add_rows(parse_arff_rows(header, first_rows), keep_cell)
    for block in text.blocks:
        if cells := split_arff_block(header, block):
            table.add_batch(block.lines, cells, clean_arff_cell)
        else:
            table.add_rows(parse_arff_rows(header, tokenize_block(block)), keep_cell)
    return table


def parse_declarations(header: Header, blocks: Iterator[Block]) -> Iterator[Row]:
    """Fill in the header from the lines above @data, and return the rest of that block's tokens."""
    for block in blocks:
        lines = tokenize_block(block)
        for line, tokens in lines:
            keyword = parse_arff_keyword(header, line, tokens)
            if keyword == "@attribute":
                declare_attribute(header, line, tokens)
            elif keyword == "@data":
                return lines
    raise DataError(f"{header.filename} has no @data line")


def tokenize_block(block: Block) -> Iterator[Row]:
    """The tokens of each line that holds more than a comment."""
    for line, text in zip(block.lines, block.text.split("\n")):
        if tokens := split_arff_line(text):
            yield line, tokens


def parse_arff_rows(header: Header, lines: Iterable[Row]) -> Iterator[Row]:
    return ((line, parse_arff_row(header, line, tokens)) for line, tokens in lines)


def split_arff_block(header: Header, block: Block) -> list[str] | None:
    """The cells of a regular block without comments, sparse rows or weights, or else None."""
    width, text = len(header.names), block.text
    if width == 1 or any(character in text for character in "%{}"):
        return None
    return split_regular_block(block, "," if "," in text else "\t", width, "'\"")


def clean_arff_cell(cell: str) -> str:
    """The value of a cell of a regular block."""
    tokens = split_arff_line(cell) or [""]
    try:
        if len(tokens) > 1:
            raise DataError(f"{format_value(cell)} is more than one value; check its quotes")
        return parse_arff_value(tokens[0])
    except DataError as error:
        raise InvalidCellError(cell, str(error)) from None

"""Splitting a file of texts into columns. It may be a pipe, so it is read only once.

CSV and ARFF files are split as tables are. This module adds lines of label<TAB>text, in which the
header is optional and quotes are part of the text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import batched, chain

from BlockReader import Block, Text, split_arff, split_csv
from Partition import DataError, Header, clean_cell, format_value
from RawTables import NUL, RawTable
from run_NB import get_extension
from TextColumns import LABEL_NAMES, TEXT_NAMES

type Line = tuple[int, str]  # its number and its text

TAB_SEPARATOR = r"[^,;]\t"  # After a comma or semicolon, a tab is only padding.
MAX_NAME_WORDS = 4  # A longer cell on the first line is a text, not a column's name.
MIN_TABLE_LINES = 3  # Fewer texts may all hold a tab by chance.
BLOCK_LINE_COUNT = 1000  # enough for the first block to include the header and some rows


def split_text_file(file: Text, given_names: set[str], classes: list[str] | None) -> RawTable:
    """A file's columns. `given_names` are case-folded; `classes` is None for a training file."""
    extension, is_test = get_extension(file.filename), classes is not None
    if extension == ".arff":
        return split_arff(file)
    first_line, file = peek_first_line(file)
    if extension != ".csv" or re.search(TAB_SEPARATOR, first_line):
        return split_at_tabs(file, given_names, classes)
    if is_test and remove_quotes(first_line).casefold() in given_names | TEXT_NAMES | LABEL_NAMES:
        # There is one column, so the texts' commas and tabs separate nothing.
        return split_csv(file, keep_empty=True, separator=NUL)
    return split_csv(file, keep_empty=is_test)


def peek_first_line(file: Text) -> tuple[str, Text]:
    """The first line that is not blank, and the file with that line still to be read."""
    for block in file.blocks:
        for _, text in iterate_nonblank_lines([block]):
            return text, Text(file.filename, chain([block], file.blocks))
    raise DataError(f"{file.filename} is empty")


def split_at_tabs(file: Text, given_names: set[str], classes: list[str] | None) -> RawTable:
    """The columns of a file with one row on each line."""
    header, is_test = Header(file.filename), classes is not None
    # An empty test row between others is kept, so that the predictions line up.
    lines = strip_blank_lines(list(iterate_nonblank_lines(file.blocks, keep_tabs=is_test)))
    body: Iterator[Line] = iter(lines)
    if starts_with_header(header, lines, given_names, classes or []):
        header.line, text = next(body)
        names = [remove_quotes(cell) for cell in text.split("\t")]
    elif is_test and not any("\t" in text for _, text in lines):
        names = ["text"]
    else:
        names = ["label", "text"]
        check_two_columns(header, lines)
    if is_test and len(names) == 1:
        body = restore_blank_lines(body, start=header.line + 1 if header.line else None)

    rows, max_splits = [], get_max_splits(names)
    for line, text in body:
        cells = text.split("\t", max_splits)
        if len(cells) == len(names):
            rows.append((line, cells))
        elif not text.strip():
            continue
        elif header.line:  # This is a table, whose quoted cells may hold tabs and line breaks.
            whole_file = Text(file.filename, make_blocks(restore_blank_lines(lines)))
            return split_csv(whole_file, keep_empty=is_test, separator="\t")
        else:
            raise header.make_error(
                line,
                f"expected a label, a tab and the text, but there is no tab in "
                f"{format_value(text)}. Commas and line breaks need a .csv file",
            )
    header.add_columns(names)
    table = RawTable(header)
    table.add_rows(rows, remove_quotes)
    return table


def check_two_columns(header: Header, lines: list[Line]) -> None:
    """Refuse a file without a header in which every line has further cells after the text."""
    if len(lines) < MIN_TABLE_LINES:
        return
    for _, text in lines:
        if sum(1 for cell in text.split("\t") if cell.strip()) <= 2:
            return
    raise header.make_error(
        lines[0][0],
        "every line has over two cells, but there is no header. Add one that names each column, "
        "or label<TAB>text if all that follows the label is the text",
    )


def get_max_splits(names: list[str]) -> int:
    """The maxsplit of a line. Further tabs are part of a text that is alone or after its label."""
    ends_with_text = len(names) == 1 or (len(names) == 2 and names[0].casefold() in LABEL_NAMES)
    return len(names) - 1 if ends_with_text else -1


def starts_with_header(
    header: Header, lines: list[Line], given_names: set[str], classes: list[str]
) -> bool:
    """Whether the first line names the columns, rather than being a document that holds a name."""
    line, first_text = lines[0]
    names = [remove_quotes(cell).casefold() for cell in first_text.split("\t")]
    known_names = given_names | TEXT_NAMES | LABEL_NAMES
    unknown_names = [name for name in names if name not in known_names]
    if unknown_names == names or any(len(name.split()) > MAX_NAME_WORDS for name in unknown_names):
        return False
    first_name, *other_names = names
    if not unknown_names or first_name in ("", "label"):
        return True

    labels = (remove_quotes(text.partition("\t")[0]) for _, text in lines if text != first_text)
    if any(first_name == name.casefold() for name in chain(classes, labels)):
        return False
    if first_name in LABEL_NAMES - given_names and len(other_names) == 1:
        words = other_names[0].split()
        if len(words) > 1 and known_names.isdisjoint(words):
            raise header.make_error(
                line,
                f"this could be a header, or a document of the class {format_value(first_name)}. "
                "If it is a document, add a header above it; if not, give `label`",
            )
    return True


def remove_quotes(cell: str) -> str:
    cell = clean_cell(cell)
    is_quoted = len(cell) > 1 and cell.startswith('"') and cell.endswith('"')
    return cell[1:-1].strip() if is_quoted else cell


# Blank lines are not stored. They show as omitted line numbers.


def iterate_nonblank_lines(blocks: Iterable[Block], keep_tabs: bool = False) -> Iterator[Line]:
    """The lines that are not blank, and with `keep_tabs` also those that hold only tabs."""
    for block in blocks:
        if block.text.strip("\n"):
            for line, text in zip(block.lines, block.text.split("\n")):
                if text.strip() or (keep_tabs and "\t" in text):
                    yield line, text


def strip_blank_lines(lines: list[Line]) -> list[Line]:
    """The lines from the first to the last that is not blank."""
    nonblank = [i for i, (_, text) in enumerate(lines) if text.strip()]
    return lines[nonblank[0] : nonblank[-1] + 1]


def restore_blank_lines(lines: Iterable[Line], start: int | None = None) -> Iterator[Line]:
    """The lines, with an empty one for each number omitted between them or after `start`."""
    for line, text in lines:
        for blank_line in range(start or line, line):
            yield blank_line, ""
        yield line, text
        start = line + 1


def make_blocks(lines: Iterable[Line]) -> Iterator[Block]:
    for batch in batched(lines, BLOCK_LINE_COUNT):
        numbers, texts = zip(*batch)
        yield Block(range(numbers[0], numbers[-1] + 1), "\n".join(texts) + "\n")

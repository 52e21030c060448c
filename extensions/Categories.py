"""Reading a column of text as categories or as labels, with one spelling for each value."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from CellValues import canonicalize_value, format_number, is_missing_category
from Columns import Column, make_constant_column
from Partition import (
    MISSING,
    SEXES,
    TOTAL,
    DataError,
    check_class_name,
    check_total_row,
    describe_similar_values,
    is_number,
    is_sex_column,
    make_cleaner,
)
from RawTables import RawTable

BOOLEANS = ["False", "True"]  # R and spreadsheets write TRUE, polars true, and pandas True.
# pandas.read_csv reads these words as NaN, even among other words.
PANDAS_NA_WORDS = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"])


def read_categories(
    table: RawTable, name: str, na: list[str] | None, known: Sequence[str] = ()
) -> Column:
    """A column as categories, spelled as the `known` values are where they are equivalent."""
    category_of_cell = map_cells_to_categories(table, name, na, known)
    aliases = match_na_words(known, has_numbers(table, name)) | match_booleans(known)
    if aliases:
        category_of_cell = {cell: aliases.get(v, v) for cell, v in category_of_cell.items()}
    return table.columns[name].encode_cells().map_values(category_of_cell.__getitem__)


def read_labels(
    table: RawTable,
    label: str,
    classes: Sequence[str],
    na: list[str] | None,
    confirmed: Collection[str] = (),
) -> Column:
    """Each row's label in 0..K-1, or None. A word such as NA is a class only if `confirmed`."""
    if not label:
        return make_constant_column(None, table.row_count)
    header = table.header
    label_of_class = {name: k for k, name in enumerate(classes)}
    confirmed = {*confirmed, *header.declared.get(label, [])}
    class_of_cell = map_cells_to_categories(table, label, na, classes)
    for cell, name in class_of_cell.items():
        try:
            if name != MISSING:
                check_class_name(name, label_of_class, is_confirmed=name in confirmed or na == [])
        except DataError as error:
            raise table.make_cell_error(label, cell, error) from None
    note_similar_values(table, label, class_of_cell.values())

    first_column = table.columns[header.names[0]]
    if re.fullmatch(TOTAL, first_column.get_last_cell()):  # Listing every cell takes time.
        check_total_row(header, table.get_lines()[-1], list(first_column))
    cells = table.columns[label].encode_cells()
    return cells.map_values(lambda cell: label_of_class.get(class_of_cell[cell]))


def note_similar_values(table: RawTable, column: str, values: Iterable[str]) -> None:
    if column not in table.header.declared:
        table.header.add_note(column, describe_similar_values(dict.fromkeys(values)))


def map_cells_to_categories(
    table: RawTable, name: str, na: list[str] | None, known: Sequence[str] = ()
) -> dict[str, str]:
    """The category of each distinct cell of a column."""
    header, known_values = table.header, set(known)
    clean = make_cleaner(header, name, na)
    value_of_cell = {}
    for cell in table.columns[name].encode_cells().values:
        try:
            if is_missing_category(cell, na):
                value_of_cell[cell] = MISSING
            else:
                is_known = cell in known_values and not header.is_arff
                value_of_cell[cell] = cell if is_known else clean(cell)
        except DataError as error:
            raise table.make_cell_error(name, cell, error) from None

    new_values = set(value_of_cell.values()) - known_values
    if name in header.declared or not new_values:
        return value_of_cell
    caseless = BOOLEANS + SEXES if is_sex_column(header, name) else BOOLEANS
    spellings = choose_spellings(new_values, known, make_canonicalizer(caseless))
    if has_numbers(table, name):
        spellings |= match_numeric_codes(new_values, known)
    return {cell: spellings.get(value, value) for cell, value in value_of_cell.items()}


def has_numbers(table: RawTable, name: str) -> bool:
    """Whether a script gave a number, NaN included, as one of the column's values."""
    return any(table.number_masks.get(name, b""))


def match_na_words(known: Sequence[str], may_have_nan: bool) -> dict[str, str]:
    """The aliases that make a file's NA and pandas' NaN one value, where only one is `known`."""
    words = PANDAS_NA_WORDS.intersection(known)
    if MISSING in known:
        return {} if words else dict.fromkeys(PANDAS_NA_WORDS, MISSING)
    return {MISSING: min(words)} if may_have_nan and len(words) == 1 else {}


def match_booleans(known: Sequence[str]) -> dict[str, str]:
    """The aliases that make True 1 and False 0, where only one such pair is `known`."""
    values = set(known) - {MISSING}
    if values == {"0", "1"}:
        cases = (str.lower, str.title, str.upper)
        return {case(word): str(i) for i, word in enumerate(BOOLEANS) for case in cases}
    if len(values) == len(BOOLEANS) and sorted(map(str.title, values)) == BOOLEANS:
        return {str(BOOLEANS.index(value.title())): value for value in values}
    return {}


def make_canonicalizer(caseless: Collection[str]) -> Callable[[str], str]:
    """A function that gives equivalent values, such as 1.0 and 1, the same text."""
    return lambda value: value.title() if value.title() in caseless else canonicalize_value(value)


def choose_spellings(
    values: Collection[str], known: Iterable[str], canonicalize: Callable[[str], str]
) -> dict[str, str]:
    """For each value, an equivalent known one, or else the shortest equivalent among `values`."""
    preferred: dict[str, str] = {}
    for value in [*known, *sorted(values, key=lambda value: (len(value), value))]:
        preferred.setdefault(canonicalize(value), value)
    return {value: preferred[canonicalize(value)] for value in values}


def match_numeric_codes(values: Collection[str], known: Iterable[str]) -> dict[str, str]:
    """The one known code that each number was parsed from, as 02139 is for pandas' 2139."""
    codes_of_number: dict[str, list[str]] = {}
    for code in filter(is_number, known):
        number = str(int(code)) if code.isdecimal() else format_number(float(code))
        codes_of_number.setdefault(number, []).append(code)
    matches = {value: codes_of_number.get(value, []) for value in values}
    return {value: codes[0] for value, codes in matches.items() if len(codes) == 1}

"""Reading a column of numbers as people write them: -1.5e3, $1,250.00, 6 988 %, (2,50 €), 70 kg."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from CellValues import (
    InvalidCellError,
    convert_fullwidth_to_ascii,
    format_number,
    is_missing_in_numbers,
)
from Columns import keep_cell
from Partition import (
    MAX_NUMBER,
    MISSING,
    ONE_THOUSANDS_DOT,
    describe_ambiguous_separator,
    format_value,
    has_codes,
    is_number,
)
from RawTables import RawColumn, RawTable
from TimeStyles import (
    check_duration_fields,
    format_time,
    infer_date_order,
    is_date,
    is_duration,
    parse_time,
)

CURRENCY_SIGNS = "$€£¥₹"
UNIT_SIGNS = CURRENCY_SIGNS + "%"
LEADING_UNIT = rf"(?P<sign>[-+]?)(?P<unit>[{UNIT_SIGNS}]) *(?P<number>.*)"
UNIT_WORD = r"(?:[°℃℉]|[^\W\d_])(?:[^\W\d_]|/){0,15}"  # such as kg, °C, km/h and months
TRAILING_UNIT = rf"(?P<sign>)(?P<number>.*[-\d.,)]) *(?P<unit>[{UNIT_SIGNS}]|{UNIT_WORD})"
GROUP_SEPARATOR = {".": ",", ",": "."}  # by decimal mark
INDIAN_GROUPS = r"[1-9]\d?(?:,\d\d)+,\d{3}"  # 14,89,393
TIME_FIELDS = r"\d[-/.:, ]"  # Every date and duration has a digit before a delimiter.
STYLE_SAMPLE_SIZE = 20  # So many distinct cells show a column's unit, and whether it holds times.


class NumberStyle(NamedTuple):
    """How a column writes its numbers."""

    point: str = "."  # the decimal mark
    unit: str = ""  # a currency or per cent sign, or a word after each number
    marks: str = ""  # those of . and , that occur
    time: str = ""  # for dates and durations, their style in TimeStyles


def make_number_pattern(point: str) -> str:
    """The numbers that have this decimal mark. The other mark, or a space, groups thousands."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{GROUP_SEPARATOR[point]} ]\d{{3}})+"
    if point == ".":
        grouped += f"|{INDIAN_GROUPS}"
    digits = rf"(?:{grouped}|\d+)(?:[{point}]\d*)?|[{point}]\d+"
    exponent = r"[eE][-+]?\d+"
    return rf"[-+]?(?:{digits})(?:{exponent})?"


NUMBER_PATTERNS = {point: make_number_pattern(point) for point in ".,"}


# One cell


def split_unit(cell: str) -> tuple[str, str]:
    """A cell's number with any sign first, and its unit: ($1.50) gives -1.50 and $."""
    text = normalize_negative(convert_fullwidth_to_ascii(cell))
    match = re.fullmatch(LEADING_UNIT, text) or re.fullmatch(TRAILING_UNIT, text)
    if match is None:
        return text, ""
    number, unit = match["sign"] + normalize_negative(match["number"]), match["unit"]
    is_accounting_zero = number == "-" and unit in CURRENCY_SIGNS  # $-
    return "0" if is_accounting_zero else number, unit


def has_unit(number: str, unit: str, expected: str) -> bool:
    """Whether `unit` is the `expected` one, or its singular as in 1 month. But m is not ms."""
    return unit == expected or (number == "1" and len(unit) > 1 and unit + "s" == expected)


def normalize_negative(text: str) -> str:
    """Accountants' two spellings of a negative number, (1.5) and 1.5-, as -1.5."""
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text


def find_possible_points(cell: str) -> list[str]:
    """The decimal marks with which a cell is a number. With neither, it is a word."""
    text, _ = split_unit(cell)
    return [point for point in ".," if re.fullmatch(NUMBER_PATTERNS[point], text)]


def parse_cell(cell: str, style: NumberStyle) -> float:
    if style.time:
        return parse_time(cell, style.time)
    text, unit = split_unit(cell)
    number = math.inf
    if re.fullmatch(NUMBER_PATTERNS[style.point], text):
        digits = text.replace(GROUP_SEPARATOR[style.point], "").replace(" ", "")
        number = float(digits.replace(style.point, "."))
    elif find_possible_points(cell):
        raise InvalidCellError(
            cell,
            f"{format_value(cell)} mixes '.' and ',': this column's decimal mark, here or in the "
            f"training data, is {style.point!r}. Use one decimal mark",
        )
    if abs(number) > MAX_NUMBER:
        raise InvalidCellError(
            cell,
            f"{format_value(cell)} is not a number within ±{MAX_NUMBER:g}. Correct it, name it in "
            "`na` if it means missing, or name the column in `categorical`",
        )
    if not has_unit(text, unit, style.unit) and number != 0:
        difference = f"has a {unit}, unlike" if unit else f"lacks the {style.unit} of"
        others = "this column's other numbers, here or in the training data"
        raise InvalidCellError(cell, f"{format_value(cell)} {difference} {others}")
    return number


def parse_plain_cells(cells: list[str], style: NumberStyle) -> list[float] | None:
    """A fast `parse_cell` for cells without a unit or digit groups. For any others, None."""
    if style.unit or style.time:
        return None
    text = "".join(cells)
    if GROUP_SEPARATOR[style.point] in text or "_" in text:  # float() accepts "1_0".
        return None
    if style.point == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        numbers = list(map(float, cells))
    except ValueError:
        return None
    return numbers if math.hypot(*numbers) <= MAX_NUMBER else None  # nan and inf fail too.


def format_styled_number(number: float, style: NumberStyle | None) -> str:
    """A number for a report: as a date or a duration, or else with its unit."""
    if style is None or math.isnan(number):
        return format_number(number)
    if style.time:
        return format_time(number, style.time)
    return f"{format_number(number)} {style.unit}".rstrip()


def find_words(cells: list[str]) -> list[str]:
    """The cells that are not numbers. A word after a number is a unit only if most have it."""
    if parse_plain_cells(cells, NumberStyle()) is not None:
        return []
    parts = {cell: split_unit(cell) for cell in cells if find_possible_points(cell)}
    units = Counter(unit for cell, (_, unit) in parts.items() if cell != "0")
    [(word, count)] = units.most_common(1) or [("", 0)]
    is_unit = is_unit_word(word) and count > units.total() / 2
    if is_unit and not has_codes([number for number, _ in parts.values()]):
        numbers = {"0", *(cell for cell in parts if has_unit(*parts[cell], word))}
    else:
        numbers = {cell for cell, (_, unit) in parts.items() if not is_unit_word(unit)}
    return [cell for cell in cells if cell not in numbers]


def is_unit_word(unit: str) -> bool:
    return unit != "" and unit not in UNIT_SIGNS


# A column's style


def infer_style(table: RawTable, name: str, trained: NumberStyle | None = None) -> NumberStyle:
    """A column's style. In a test file, the cells mean what they did in `trained`."""
    if table.has_only_numbers(name):
        return NumberStyle()
    column, _ = separate_plain_numbers(table, name, trained)
    try:
        if time := infer_time_style(column, trained):
            return NumberStyle(time=time)
        return infer_decimal_style(column, table.header.separator, trained)
    except InvalidCellError as error:
        raise table.make_cell_error(name, error.cell, error) from None


def infer_time_style(column: RawColumn, trained: NumberStyle | None = None) -> str:
    """The time style of a column that has more dates or durations than numbers, or else ""."""
    if trained:
        needs_order = trained.time == "ymd"  # Training did not show it, so this column must.
        return infer_date_order(column.iterate_values()) if needs_order else trained.time
    sample = column.get_first_values()[:STYLE_SAMPLE_SIZE]
    words = [cell for cell in sample if not is_number(cell)]
    if not any(re.search(TIME_FIELDS, word) for word in words):  # This is far faster than parsing.
        return ""
    number_count = len(sample) - len(find_words(words))
    if sum(map(is_date, words)) > number_count:
        return infer_date_order(column.iterate_values())
    if sum(map(is_duration, words)) > number_count:
        check_duration_fields(column.iterate_values())
        return "duration"
    return ""


def infer_decimal_style(
    column: RawColumn, separator: str, trained: NumberStyle | None
) -> NumberStyle:
    marks = column.find_characters(".,")
    if trained and not set(marks).isdisjoint(trained.marks):
        return trained
    unit = trained.unit if trained else infer_unit(column)
    if not marks:
        return NumberStyle(".", unit)
    # A dot is seldom ambiguous, and then a long column is not worth searching to its end.
    is_ambiguous = marks != "." or separator not in ("", ",")
    cells = column.iterate_values() if is_ambiguous else column.get_first_values()
    if point := find_unambiguous_point(cells):
        return NumberStyle(point, unit, marks)
    point = choose_default_point(column, marks, separator)
    if not point or (trained and trained.marks and point != trained.point):
        cell = next(cell for cell in column if marks[0] in convert_fullwidth_to_ascii(cell))
        raise InvalidCellError(cell, describe_ambiguous_separator(cell, marks[0]))
    return NumberStyle(point, unit, marks)


def infer_unit(column: RawColumn) -> str:
    """A sign that any cell has, or else the word that follows most of the first numbers."""
    if signs := column.find_characters(UNIT_SIGNS):
        return signs[0]
    sample = column.get_first_values()[:STYLE_SAMPLE_SIZE]
    if parse_plain_cells(sample, NumberStyle()) is not None:
        return ""
    units = Counter(
        split_unit(cell)[1] for cell in sample if cell != "0" and find_possible_points(cell)
    )
    return max(units, key=units.__getitem__, default="")


def find_unambiguous_point(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way, unlike 1,250."""
    for cell in cells:
        if not cell.isdecimal() and len(points := find_possible_points(cell)) == 1:
            return points[0]
    return None


def choose_default_point(column: RawColumn, marks: str, separator: str) -> str | None:
    """The decimal mark of a column in which every mark has three digits after it."""
    if separator in ("", ","):
        return "." if marks == "." or (marks == "," and separator == ",") else None
    # The separator's usual decimal mark is one, unless 1.250 is beside 950 and so may be 1250.
    numbers = (split_unit(cell)[0] for cell in column.iterate_values())
    has_integer = any(re.fullmatch(r"-?\d\d+", number) for number in numbers)
    could_be_decimal = marks == ("," if separator == ";" else ".")
    return marks if could_be_decimal and not has_integer else None


# A column's numbers


def read_numbers(
    table: RawTable, name: str, style: NumberStyle, na: list[str] | None
) -> array[float]:
    """A column as floats, with NaN for a missing value."""
    if table.has_only_numbers(name):  # the usual case of the next, faster
        styled_cells, plain_numbers, style = table.columns[name], dict[int, float](), NumberStyle()
    else:
        styled_cells, plain_numbers = separate_plain_numbers(table, name, style)
    try:
        numbers = styled_cells.convert_cells(partial(parse_cells, style=style, na=na))
    except InvalidCellError as error:
        raise table.make_cell_error(name, error.cell, error) from None
    for row, number in plain_numbers.items():
        numbers[row] = number
    if markers := {float(word) for word in na or [] if is_number(word)}:
        numbers = array("d", (math.nan if number in markers else number for number in numbers))
    return numbers


def separate_plain_numbers(
    table: RawTable, name: str, style: NumberStyle | None
) -> tuple[RawColumn, dict[int, float]]:
    """A column without the numbers that a script gave in Python's notation, and those by row.

    No style applies to them: in a column of euros with decimal commas, 1.5 and "1.5" are both 1.5.
    """
    if name not in table.number_masks:  # The table is a file's.
        return table.columns[name], {}
    cells, numbers = list(table.columns[name]), {}
    for row, (cell, is_typed) in enumerate(zip(cells, table.number_masks[name])):
        if is_number(cell) and (is_typed or (style and not is_styled(cell, style))):
            cells[row], numbers[row] = MISSING, float(cell)
    column = RawColumn()
    column.add_cells(cells, keep_cell)
    return column, numbers


def is_styled(cell: str, style: NumberStyle) -> bool:
    """Whether a number in Python's notation may mean something else in `style`."""
    if style.time:  # 20240201 is no count of days.
        return True
    groups_with_dots = style.point == "," and "." in style.marks and not style.unit
    return groups_with_dots and re.fullmatch(ONE_THOUSANDS_DOT, cell) is not None


def parse_cells(cells: list[str], style: NumberStyle, na: list[str] | None) -> list[float]:
    numbers = parse_plain_cells(cells, style)
    if numbers is not None:
        return numbers
    known = [cell for cell in dict.fromkeys(cells) if not is_missing_in_numbers(cell, na)]
    numbers = parse_plain_cells(known, style) or [parse_cell(cell, style) for cell in known]
    number_of_cell = dict(zip(known, numbers))
    return [number_of_cell.get(cell, math.nan) for cell in cells]

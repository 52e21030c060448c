"""The label of an audit, where it is a number such as age, or a combination of several columns."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from Categories import read_labels
from CellValues import remove_missing
from Columns import Column, encode_column
from NumberStyles import NumberStyle, format_styled_number, infer_style, read_numbers
from Partition import (
    MISSING,
    Header,
    Names,
    ReadOptions,
    Selection,
    choose_label,
    parse_na,
    select_columns,
    split_names,
)
from RawTables import RawTable
from Roles import infer_classes, is_numeric_feature

MAX_GROUPS = 4  # into which a number is cut
MAX_CODES = 10  # With at most this many distinct numbers, they are codes, and each is a group.


class ProtectedAttribute(NamedTuple):
    """One column, and the groups into which it divides the rows."""

    column: str
    groups: list[str]
    style: NumberStyle | None = None  # None unless the column is cut at `edges`
    edges: Sequence[float] = ()  # the largest number of each group but the last


def derive_training_label(
    table: RawTable, label: Names, options: ReadOptions
) -> tuple[list[ProtectedAttribute], ReadOptions]:
    """Add a label column if one must be derived. Return its attributes, and the options for it."""
    header, na = table.header, parse_na(options.na)
    selection = select_columns(header, options, table.get_values)
    columns = find_columns(header, label)
    attributes = [
        infer_attribute(table, column, options, selection)
        for column in columns or [choose_label(header, selection.candidates)]
    ]
    if len(attributes) == 1 and attributes[0].style is None:
        return [], options._replace(label=columns[0] if columns else None)

    name, classes = add_label_column(table, attributes, na)
    sources = {attribute.column for attribute in attributes}
    return attributes, options._replace(
        label=name,
        classes=options.classes or classes,
        numeric=selection.numeric - sources if selection.numeric else options.numeric,
        drop={*split_names(options.drop), *sources} - {name},
    )


def derive_test_label(
    table: RawTable, attributes: Sequence[ProtectedAttribute], na: list[str] | None
) -> None:
    """Add the training data's label column to a test table that has the columns for it."""
    if attributes and all(table.header.find_column(each.column) for each in attributes):
        add_label_column(table, attributes, na)


def find_columns(header: Header, label: Names) -> list[str]:
    """The columns that `label` names, in its order."""
    names = [label] if isinstance(label, str) and header.find_column(label) else split_names(label)
    columns = [header.require_column(name, "as the label") for name in names if name != ""]
    return list(dict.fromkeys(columns))


def infer_attribute(
    table: RawTable, column: str, options: ReadOptions, selection: Selection
) -> ProtectedAttribute:
    na = parse_na(options.na)
    if is_numeric_feature(table, column, options, selection):
        style = infer_style(table, column)
        numbers = sorted(remove_missing(read_numbers(table, column, style, na)))
        if len(set(numbers)) > (0 if column in selection.numeric else MAX_CODES):
            edges = choose_edges(numbers)
            return ProtectedAttribute(column, name_groups(numbers, edges, style), style, edges)
    return ProtectedAttribute(column, infer_classes(table, column, na))


def choose_edges(numbers: list[float]) -> list[float]:
    """The edges that cut sorted numbers most evenly. Equal numbers stay in one group."""
    n, edges = len(numbers), set()
    for i in range(1, MAX_GROUPS):
        target = n * i // MAX_GROUPS
        # The run of equal numbers at the target index goes to one side of the cut as a whole.
        run = bisect_left(numbers, numbers[target]), bisect_right(numbers, numbers[target])
        if cuts := [index for index in run if 0 < index < n]:
            edges.add(numbers[min(cuts, key=lambda index: abs(index - target)) - 1])
    return sorted(edges)


def name_groups(numbers: list[float], edges: list[float], style: NumberStyle) -> list[str]:
    """Each group's range among the sorted training numbers, as "18 to 30"."""
    names = []
    cuts = [0, *(bisect_right(numbers, edge) for edge in edges), len(numbers)]
    for start, stop in pairwise(cuts):
        low, high = (format_styled_number(numbers[i], style) for i in (start, stop - 1))
        names.append(low if low == high else f"{low} to {high}")
    return names


def add_label_column(
    table: RawTable, attributes: Sequence[ProtectedAttribute], na: list[str] | None
) -> tuple[str, list[str]]:
    """Add a column of each row's groups. Return its name, and the classes in it in label order."""
    by_attribute = [read_groups(table, attribute, na).get_cells() for attribute in attributes]
    combinations = encode_column(list(zip(*by_attribute)))
    class_of_combination = {
        indexes: " & ".join(each.groups[index] for each, index in zip(attributes, indexes))
        for indexes in sorted(indexes for indexes in combinations.values if None not in indexes)
    }
    name = ",".join(attribute.column for attribute in attributes)
    cells = [class_of_combination.get(indexes, MISSING) for indexes in combinations.get_cells()]
    table.set_column(table.header.find_column(name) or name, cells)
    return name, list(class_of_combination.values())


def read_groups(table: RawTable, attribute: ProtectedAttribute, na: list[str] | None) -> Column:
    """Each row's index in `attribute.groups`, or None if its cell is missing."""
    column = table.header.require_column(attribute.column, "as the label")
    if attribute.style is None:
        return read_labels(table, column, attribute.groups, na)
    numbers = read_numbers(table, column, infer_style(table, column, attribute.style), na)
    edges = attribute.edges
    return encode_column([None if math.isnan(x) else bisect_left(edges, x) for x in numbers])

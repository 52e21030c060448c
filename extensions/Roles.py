"""Inferring a table's schema: its label and classes, and each feature's type and format.

A model stores the schema, and TableReader applies it to files, data frames and dictionaries alike.
docs/formats.md states the rules.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from Categories import map_cells_to_categories
from CellValues import (
    InvalidCellError,
    convert_to_cell,
    is_missing_category,
    is_missing_in_numbers,
    normalize_number_text,
)
from NaiveBayes import get_numeric_features, get_reader_details
from NumberStyles import NumberStyle as NumberStyle
from NumberStyles import find_words, infer_style, infer_time_style
from Partition import (
    ROW_NAMES,
    SEXES,
    ReadOptions,
    Selection,
    check_header_row,
    check_label_column,
    choose_label,
    find_classes,
    format_value,
    format_values,
    get_declared_values,
    is_numeric_column,
    is_sex_column,
    is_word,
    parse_na,
    select_columns,
)
from RawTables import RawTable
from TimeStyles import describe_short_years, is_date, is_duration

NO_LABEL = sentinel("NO_LABEL")  # as `label`: every column is a feature, an ID too
ID_NAME = r"(?i:(\b|_)id$|^index$|^row[._ ]?names?$)|[a-z]I[dD]$"  # id, user_id, index, UserId
SUBJECTS = "patient|subject|participant|respondent|person|student|employee|customer|client|user"
SUBJECT_NAME = rf"(?i)id[._ ].+|({SUBJECTS})([._ ]?(id|no\.?|nr|num|number|code|name))?"
FRACTION = r"[.,]0*[1-9]"

MIN_SAMPLE_SIZE = 20  # Fewer rows or distinct values could look like any kind of column.
MIN_ROWS_PER_CLASS = 2  # on average
MIN_DISTINCT_FRACTION = 0.9  # of an ID's cells, which allows for a few repeats
MIN_FILLED_FRACTION = 0.2  # of an ID's rows. In a sparser column, being filled is informative.


class Feature(NamedTuple):
    type: Literal["category", "number"]
    categories: tuple[str, ...] = ()  # the known values, whose spelling equivalent cells take
    style: NumberStyle | None = None  # of a number; if None, each table shows its own


class Schema(NamedTuple):
    """How to read a table."""

    label: str  # the name of the label column, or "" with NO_LABEL
    classes: tuple[str, ...]
    features: frozendict[str, Feature]
    na: tuple[str, ...] | None  # the reader's `na` keyword

    @property
    def numeric(self) -> set[str]:
        return {name for name, feature in self.features.items() if feature.type == "number"}


class Reason(StrEnum):
    """Why a column is left out of the features."""

    NAMES_ROWS = ROW_NAMES
    COUNTS_ROWS = "it counts the rows"
    HARDLY_REPEATS = "its values hardly ever repeat"


class Inference(NamedTuple):
    """A training table's schema, and what a report says about how it was chosen."""

    schema: Schema
    left_out: dict[str, str]  # the columns that are no features, each with its Reason
    label_by_rule: bool  # whether the label is sex only because the assignment says so


def get_schema(source: Any) -> Schema:
    """The schema of a partition or a model, either the kit's or an extension's."""
    schema = getattr(source, "schema", source)
    if isinstance(schema, Schema):
        return schema
    numeric, styles = set(get_numeric_features(source)), getattr(source, "styles", {})
    features = {
        name: Feature("number", style=styles.get(name))
        if name in numeric
        else Feature("category", tuple(map(str, values)))
        for name, values in source.F.items()
    }
    classes, label, na = get_reader_details(source)
    return make_schema(label, classes, features, na)


def make_schema(
    label: str, classes: Iterable[str], features: dict[str, Feature], na: list[str] | None
) -> Schema:
    return Schema(label, tuple(classes), frozendict(features), None if na is None else tuple(na))


def infer_schema(table: RawTable, options: ReadOptions, protected: bool = False) -> Inference:
    """The schema of a training table. If the label is `protected`, it is sex by default."""
    header, na = table.header, parse_na(options.na)
    selection = select_columns(header, options, table.get_values)
    candidates = selection.candidates
    default_label = choose_label(header, candidates) if protected else candidates[-1]
    label = selection.label or default_label
    by_rule = protected and selection.label is None and is_sex_column(header, label)
    classes = choose_classes(table, label, options, selection, by_rule)

    features, left_out = {}, dict(selection.left_out)
    for name in candidates:
        if name == label:
            continue
        is_numeric = is_numeric_feature(table, name, options, selection)
        is_requested = name in selection.numeric or name in selection.categorical
        if not is_requested and (reason := find_reason_to_omit(table, name, is_numeric, na)):
            left_out[name] = reason
        else:
            features[name] = make_feature(table, name, is_numeric, na)
    if left_out and not features:
        raise header.make_error(
            0,
            f"no feature is left, as {format_values(left_out)} only identify the rows. "
            "For a column of text, use run_experiments.py text",
        )
    return Inference(make_schema(label, classes, features, na), left_out, by_rule)


def infer_unlabelled_schema(table: RawTable, options: ReadOptions) -> Inference:
    """The schema of a table whose every column is a feature."""
    selection, na = select_columns(table.header, options, table.get_values), parse_na(options.na)
    names = {*selection.candidates, *selection.left_out}
    features = {
        name: make_feature(table, name, is_numeric_feature(table, name, options, selection), na)
        for name in table.header.names
        if name in names
    }
    return Inference(make_schema("", [], features, na), {}, label_by_rule=False)


# The label


def choose_classes(
    table: RawTable, label: str, options: ReadOptions, selection: Selection, by_rule: bool
) -> list[str]:
    """The classes of a training table, once its label column is known to be usable."""
    check_header_row(
        table.header, label, table.get_values, zip(table.get_lines(), table.columns[label])
    )
    given_classes = parse_classes(options.classes) or (list(SEXES) if by_rule else [])
    classes = given_classes or infer_classes(table, label, parse_na(options.na))
    check_label_column(table.header, label, classes, selection)
    if not (given_classes or label in table.header.declared or label in selection.categorical):
        check_class_count(table, label, classes, is_default=selection.label is None)
    return classes


def check_class_count(table: RawTable, label: str, classes: list[str], is_default: bool) -> None:
    """Refuse a label column that is constant, a measurement, or by default an ID."""
    subject, K = f"the label {format_value(label)}", len(classes)
    if K == 1:
        cause = f"{subject} has only the class {format_value(classes[0])}"
        raise table.header.make_error(0, f"{cause}. Choose another column with `label`")
    if K <= MIN_SAMPLE_SIZE:
        return
    are_numbers, are_rare = not find_words(classes), table.row_count < MIN_ROWS_PER_CLASS * K
    has_fractions = any(re.search(FRACTION, name) for name in classes)
    if (are_rare or has_fractions) if are_numbers else (are_rare and is_default):
        raise table.header.make_error(
            0,
            f"{subject} has {K:,} values in {table.row_count:,} rows, such as "
            f"{format_values(classes, 3)}, like a measurement or an ID. Choose another column with "
            "`label`, or if these are classes name this one in `categorical`",
        )


def parse_classes(classes: Iterable[object] | None) -> list[str]:
    """The names in the `classes` keyword."""
    return [] if classes is None else [convert_to_cell(name) for name in classes]


def infer_classes(table: RawTable, label: str, na: list[str] | None) -> list[str]:
    """The classes that a column declares, or else those that it holds, in label order."""
    values = set(map_cells_to_categories(table, label, na).values())
    return find_classes(table.header, label, values, na)


# The features


def make_feature(table: RawTable, name: str, is_numeric: bool, na: list[str] | None) -> Feature:
    if is_numeric:
        return Feature("number", style=infer_style(table, name))
    return Feature("category", tuple(get_declared_values(table.header, name, na)))


def is_numeric_feature(
    table: RawTable, name: str, options: ReadOptions, selection: Selection
) -> bool:
    """Whether a feature is numeric: as the keywords say, as it is declared, or by its cells."""
    if name in selection.numeric or name in selection.categorical:
        return name in selection.numeric
    if options.numeric is None or is_word(options.numeric, "auto"):
        return is_numeric_by_default(table, name, parse_na(options.na))
    return name in table.header.numeric


def is_numeric_by_default(table: RawTable, name: str, na: list[str] | None) -> bool:
    header = table.header
    if name in header.numeric or name in header.declared or name in table.categorical:
        return name in header.numeric
    cells = [cell for cell in table.get_values(name) if not is_missing_in_numbers(cell, na)]
    if holds_times(table, name, cells):
        return True
    return not header.is_arff and holds_numbers(table, name, cells)


def holds_numbers(table: RawTable, name: str, cells: list[str]) -> bool:
    """Whether a column is numeric, judged by its first distinct `cells` that are not missing."""
    if not is_numeric_column(table.header, name, cells, find_words(cells)):
        return False
    is_binary = len(set(map(normalize_number_text, cells[:MIN_SAMPLE_SIZE]))) <= 2
    return not (is_binary and table.row_count >= MIN_SAMPLE_SIZE)  # A flag is no Gaussian.


def holds_times(table: RawTable, name: str, cells: list[str]) -> bool:
    """Whether a column holds dates or durations in a style that its cells determine."""
    try:
        style = infer_time_style(table.columns[name])
    except InvalidCellError as error:
        table.header.add_note(name, f"read as categories, as {error}")
        return False
    if not style:
        return False
    is_time = is_duration if style == "duration" else is_date
    words = [cell for cell in cells if not is_time(cell)]
    if not is_numeric_column(table.header, name, cells, words):
        return False
    table.header.add_note(name, describe_short_years(cells, style))
    return True


def find_reason_to_omit(
    table: RawTable, name: str, is_numeric: bool, na: list[str] | None
) -> Reason | None:
    """Why a column only identifies the rows, if it does."""
    if name in table.header.declared or len(table.get_values(name)) < MIN_SAMPLE_SIZE:
        return None
    column = table.columns[name]
    if is_numeric and is_row_counter(column):
        return Reason.COUNTS_ROWS
    if is_numeric and not has_id_name(name):  # Measurements hardly repeat either.
        return None
    counts = column.count_cells()
    known = [N for cell, N in counts.items() if not is_missing_category(cell, na)]
    is_filled = sum(known) >= max(MIN_SAMPLE_SIZE, MIN_FILLED_FRACTION * table.row_count)
    if is_filled and len(known) > MIN_DISTINCT_FRACTION * sum(known):
        return Reason.HARDLY_REPEATS
    return None


def has_id_name(name: str) -> bool:
    return re.search(ID_NAME, name) is not None


def has_group_name(name: str) -> bool:
    """Whether a column's name suggests that rows with equal cells describe one subject."""
    return has_id_name(name) or re.fullmatch(SUBJECT_NAME, name) is not None


def is_row_counter(cells: Iterable[str]) -> bool:
    """Whether the cells are integers that rise in every row, or fall in every row."""
    directions = set()
    try:
        for before, after in pairwise(int(normalize_number_text(cell)) for cell in cells):
            directions.add(after > before)
            if after == before or len(directions) > 1:
                return False
    except ValueError:
        return False
    return True

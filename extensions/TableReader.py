"""Reading a table in three steps: split it into cells, infer a schema, and apply the schema."""

import os
from array import array
from collections.abc import Collection, Iterable
from typing import TypedDict, Unpack, cast

from BlockReader import open_blocks, split_arff, split_csv
from Categories import note_similar_values, read_categories, read_labels
from CellValues import is_missing_category, normalize_number_text
from ColumnarPartition import ColumnarPartition
from Columns import Column, Table, encode_column, make_constant_column
from DataFrames import split_records
from NumberStyles import NumberStyle, infer_style, read_numbers
from Partition import (
    MAX_VALUES,
    MISSING,
    SEX_RULE,
    DataError,
    Header,
    Name,
    Names,
    ReadOptions,
    check_value_count,
    get_declared_values,
    match_columns,
    parse_na,
    split_names,
)
from ProgressReporting import Progress
from ProtectedLabels import ProtectedAttribute, derive_test_label, derive_training_label
from RawTables import RawColumn, RawTable
from Roles import (
    NO_LABEL,
    Schema,
    get_schema,
    has_group_name,
    infer_schema,
    infer_unlabelled_schema,
    parse_classes,
)
lazy from run_NB import is_arff_file

type FeatureColumns = dict[str, Column | array[float]]


class Options(TypedDict, total=False):
    """The keywords of `read_table`. Partition.ReadOptions explains those that the kit shares."""

    label: Names | NO_LABEL  # one column, or if `protected` several
    numeric: Names  # "auto" unless given
    categorical: Names
    drop: Names
    id: Name | None
    na: Names
    classes: Iterable[object] | None
    like: object  # for a test table: the training partition, a model of it, or a Schema
    encoding: str | None
    group: Name | None  # a column whose equal cells mark rows that belong together; no feature
    protected: bool  # whether the label is for an audit: sex by default, and cut if numeric
    progress: Progress


class AbsentColumnError(DataError, KeyError):
    """The rows to classify lack a feature. The kit's model raises KeyError for that."""

    __str__ = DataError.__str__  # That of KeyError would quote the message.


def read_table(source: object, **options: Unpack[Options]) -> ColumnarPartition:
    """Read a file, a data frame or dictionaries. Numbers are numbers, and IDs are left out."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"read_table() got an unexpected keyword argument {min(unknown)!r}")
    is_test = options.get("like") is not None
    raw = split_source(source, options.get("encoding"), options.get("progress"), is_test)
    raw.check_not_empty()
    return read_test_table(raw, options) if is_test else read_training_table(raw, options)


def apply_schema(
    schema: Schema, source: object, *, encoding: str | None = None, progress: Progress = None
) -> Table:
    """The features of a file, a data frame or dictionaries. Any labels in it are ignored."""
    raw = split_source(source, encoding, progress, is_test=True)
    header = raw.header
    if raw.row_count == 0 and not is_filename(source):
        empty: FeatureColumns = {name: encode_column([]) for name in schema.features}
        empty |= {name: array("d") for name in schema.numeric}
        return Table(empty, encode_column([]), [], header.filename, {})
    lines = raw.get_lines()
    try:
        column_of_feature = match_columns(header, schema.features, label="")
    except DataError as error:
        raise AbsentColumnError(str(error)) from None
    columns, _ = read_feature_columns(raw, schema, column_of_feature)
    return Table(columns, make_constant_column(None, len(lines)), lines, header.filename, {})


# Step 1: the cells


def is_filename(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def split_source(
    source: object, encoding: str | None, progress: Progress, is_test: bool
) -> RawTable:
    if not isinstance(source, str | os.PathLike):
        return split_records(source)
    is_arff = is_arff_file(source)
    with open_blocks(source, encoding, progress) as text:
        return split_arff(text) if is_arff else split_csv(text, keep_empty=is_test)


# Step 2: the schema


def read_training_table(raw: RawTable, options: Options) -> ColumnarPartition:
    """Infer a schema, and apply it. Rows without a label are left out."""
    group = raw.header.require_optional_column(options.get("group"), "to group by")
    kit_options = make_kit_options(raw.header, options, group)
    label, protected = options.get("label"), options.get("protected", False)
    attributes: list[ProtectedAttribute] = []
    if label is NO_LABEL:
        inference = infer_unlabelled_schema(raw, kit_options)
    elif protected:
        attributes, kit_options = derive_training_label(raw, label, kit_options)
        inference = infer_schema(raw, kit_options, protected=True)
    else:
        inference = infer_schema(raw, kit_options._replace(label=cast(Name | None, label)))

    schema, left_out, by_rule = inference
    na = get_na(schema)
    try:
        labels = read_labels(
            raw, schema.label, schema.classes, na, parse_classes(kit_options.classes)
        )
    except DataError as error:
        raise DataError(f"{error}. {SEX_RULE}") if by_rule else error from None
    partition = make_partition(raw, schema, labels, options.get("id"), group)
    partition.left_out, partition.label_by_rule = left_out, by_rule
    partition.protected = attributes
    return partition.select_labelled() if schema.label else partition


def make_kit_options(header: Header, options: Options, group: str | None) -> ReadOptions:
    """The kit's keywords, except `label`. They are read repeatedly, so none stays an iterator."""
    numeric = options.get("numeric")
    dropped = header.require_columns(options.get("drop"), "to drop")
    return ReadOptions(
        numeric=numeric if numeric is None or isinstance(numeric, str) else split_names(numeric),
        categorical=header.require_columns(options.get("categorical"), "for categories"),
        drop=dropped | {group} if group else dropped,
        id=options.get("id"),
        na=parse_na(options.get("na")),
        classes=parse_classes(options.get("classes")),
    )


def read_test_table(raw: RawTable, options: Options) -> ColumnarPartition:
    """Apply the schema of `like`. A row needs no label to be classified, so every row stays."""
    like = options["like"]
    schema = get_schema(like)
    if schema.label and not schema.classes:
        raise DataError("this model has no class names; give its training data as like")
    if (na := parse_na(options.get("na"))) is not None:
        # Without the training data's markers, a -999 would be read as a number.
        schema = schema._replace(na=tuple(dict.fromkeys([*(schema.na or ()), *na])) if na else ())
    group = options.get("group")
    if isinstance(like, ColumnarPartition):
        group = like.group_column if group is None else group
        derive_test_label(raw, like.protected, get_na(schema))
    label = raw.header.find_column(schema.label) or ""
    labels = read_labels(raw, label, schema.classes, get_na(schema), confirmed=schema.classes)
    group = None if group is None else raw.header.find_column(group)  # It may be absent here.
    return make_partition(raw, schema._replace(label=label), labels, options.get("id"), group)


def get_na(schema: Schema) -> list[str] | None:
    return None if schema.na is None else list(schema.na)


# Step 3: the columns


def read_feature_columns(
    raw: RawTable, schema: Schema, column_of_feature: dict[str, str]
) -> tuple[FeatureColumns, dict[str, NumberStyle]]:
    """Each feature's column, and each numeric feature's style. This empties `raw`."""
    columns: FeatureColumns = {}
    styles, value_counts, value_total, na = {}, {}, 0, get_na(schema)
    for name, feature in schema.features.items():
        source = column_of_feature[name]
        if feature.type == "number":
            style = infer_style(raw, source, feature.style)
            columns[name] = read_numbers(raw, source, style, na)
            styles[name] = feature.style or style
        else:
            value_counts[source] = len(raw.columns[source].encode_cells().values)
            value_total += value_counts[source]
            if value_total > MAX_VALUES:
                check_value_count(raw.header, value_counts)
            columns[name] = categories = read_categories(raw, source, na, feature.categories)
            note_similar_values(raw, source, categories.values)
        raw.columns[source] = RawColumn()  # The text takes more memory than its numbers.
    return columns, styles


def read_keys(
    raw: RawTable, group: str | None, na: list[str] | None, excluded: Collection[str | None]
) -> dict[str, Column]:
    """The `group` column, and each column with the name of a group in which a value repeats."""
    keys = {}
    for name, column in raw.columns.items():
        is_candidate = has_group_name(name) and name not in excluded
        if name == group or (is_candidate and len(column.count_cells()) < raw.row_count):
            keys[name] = read_key(column, na)
    return keys


def read_key(column: RawColumn, na: list[str] | None) -> Column:
    def clean(cell: str) -> str:
        return MISSING if is_missing_category(cell, na) else normalize_number_text(cell)

    return encode_column(list(column), clean)


def make_partition(
    raw: RawTable, schema: Schema, labels: Column, id: Name | None, group: str | None
) -> ColumnarPartition:
    """Read the features. F lists the values that the file declares, or else those that occur."""
    header, K, na = raw.header, len(schema.classes), get_na(schema)
    id_column = header.require_optional_column(id, "to name the rows")
    ids = {id_column: list(raw.columns[id_column])} if id_column else {}
    keys = read_keys(raw, group, na, excluded={schema.label, id_column})
    column_of_feature = match_columns(header, schema.features, schema.label)
    columns, styles = read_feature_columns(raw, schema, column_of_feature)

    partition = ColumnarPartition([], {}, K, classes=schema.classes, numeric=schema.numeric)
    partition.table = Table(columns, labels, raw.get_lines(), header.filename, ids, keys)
    for name, column in columns.items():
        if not isinstance(column, Column):
            partition.F[name] = []
        elif declared := get_declared_values(header, column_of_feature[name], na):
            partition.F[name] = declared
        else:
            partition.F[name] = list(column.values)
            partition.collected.add(name)
    partition.filename, partition.notes = header.filename, header.notes
    partition.label, partition.id_column, partition.group_column = schema.label, id_column, group
    partition.na, partition.styles = na, styles
    return partition

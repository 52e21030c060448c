"""A partition that stores its rows as columns, and the conversion of any other partition to one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import repeat
from typing import Self

from CellValues import ParsedNumber
from Columns import Column, Table, encode_column
from NaiveBayes import check_label, check_partition, get_numeric_features
from NumberStyles import NumberStyle
from Partition import (
    MISSING,
    DataError,
    Example,
    Header,
    Name,
    Partition,
    check_row_indexes,
)
lazy from ProtectedLabels import ProtectedAttribute


class KeyedExample(Example):
    """An example that also has its cells of `Table.keys`."""

    keys: Mapping[str, str] = frozendict()


class ColumnarPartition(Partition):
    """A Partition whose rows are a Table until a script asks for `data`.

    From then on those examples are the rows, so that editing them takes effect.
    """

    styles: Mapping[str, NumberStyle] = frozendict()  # how the source writes each numeric feature
    group_column: str | None = None  # the reader's `group` keyword
    label_by_rule = False  # whether an audit's label is sex only by default
    protected: Sequence[ProtectedAttribute] = ()  # the columns from which the label is derived

    _rows: Table | list[Example]

    @property
    def data(self) -> list[Example]:
        if isinstance(self._rows, Table):
            self._rows = make_examples(self._rows)
        return self._rows

    @data.setter
    def data(self, examples: list[Example]) -> None:
        self._rows = examples

    @property
    def table(self) -> Table:
        return self._rows if isinstance(self._rows, Table) else make_table(self, self.F)

    @table.setter
    def table(self, table: Table) -> None:
        self._rows = table

    @property
    def n(self) -> int:
        return self._rows.n if isinstance(self._rows, Table) else len(self._rows)

    @n.setter
    def n(self, _: int) -> None:
        """Partition's constructor and scripts assign n, which here always follows the rows."""

    def take(self, rows: Sequence[int]) -> Self:
        """A new partition of the rows at these indexes. Collected domains shrink to fit."""
        check_row_indexes(rows)
        return self.with_table(get_table(self).take(rows if isinstance(rows, range) else [*rows]))

    def select_labelled(self) -> Self:
        """This partition without the rows that have no label."""
        labels = get_labels(self)
        if None not in labels.values:
            return self
        subset = self.take([row for row, k in enumerate(labels.get_cells()) if k is not None])
        subset.unlabelled = self.n - subset.n
        return subset

    def get_label_column(self) -> Column:
        return get_labels(self)

    def with_table(self, table: Table) -> Self:
        """A partition like this one, of other rows."""
        other = copy(self)
        other.table = table
        other.classes, other.numeric = list(self.classes), set(self.numeric)
        other.F = {
            name: list(table.get_categories(name).values if name in self.collected else values)
            for name, values in self.F.items()
        }
        return other

    def with_labels(self, label: str, classes: Sequence[str], labels: Column) -> Self:
        """A partition of the same rows, with these `labels` in 0..K-1 for the K `classes`."""
        other = self.with_table(self.table._replace(labels=labels))
        other.label, other.classes, other.K = label, list(classes), len(classes)
        return other

    def drop_features(self, names: Collection[str]) -> Self:
        """A partition of the same rows, without these features."""
        other = copy(self)
        other.F = {name: list(values) for name, values in self.F.items() if name not in names}
        other.numeric = self.numeric.difference(names)
        other.collected = self.collected.difference(names)
        other.table = get_table(self, other.F)
        return other

    @classmethod
    def from_table(cls, table: Table, K: int) -> Self:
        """A partition of some columns of categories."""
        empty = cls([], {name: [] for name in table.columns}, K)
        empty.collected = set(table.columns)
        return empty.with_table(table)


# Any partition: the kit's, a student's or a columnar one


def convert_to_columnar(partition: Partition) -> ColumnarPartition:
    """The partition itself if its rows are columns, or else a copy whose rows are."""
    if isinstance(partition, ColumnarPartition) and isinstance(partition._rows, Table):
        return partition
    if not hasattr(partition, "K") or hasattr(partition, "columns"):
        check_partition(partition)  # Its message says what to call for a data frame.
    converted = ColumnarPartition([], partition.F, partition.K)
    details = vars(partition).items()
    vars(converted).update({name: value for name, value in details if name not in ("data", "n")})
    converted.table = make_table(partition, partition.F)
    return converted


def get_table(partition: Partition, names: Iterable[str] | None = None) -> Table:
    """A partition's rows as columns: the features named, or else all of F."""
    names = partition.F if names is None else names
    if isinstance(partition, ColumnarPartition) and isinstance(table := partition._rows, Table):
        return table._replace(columns={name: table.columns[name] for name in names})
    return make_table(partition, names)


def get_labels(partition: Partition) -> Column:
    return get_table(partition, []).labels


def get_key_column(partition: Partition, name: Name) -> Column:
    """The cells of a column by which to group the rows: a key, the ID column or a feature."""
    table = get_table(partition, [])
    header = Header(table.filename)
    header.add_columns(list(dict.fromkeys([*table.keys, *table.ids, *partition.F])))
    try:
        column = header.require_column(name, "to group by")
    except DataError as error:
        raise DataError(f"{error}. For any other column, give read_table `group`") from None
    if column in table.keys:
        return table.keys[column]
    if column in table.ids:
        return encode_column(table.ids[column], lambda cell: cell or MISSING)
    return get_table(partition, [column]).get_categories(column)


def select_training_rows(partition: Partition) -> ColumnarPartition:
    """A partition's labelled rows, once K, F and the labels are known to be valid."""
    training = convert_to_columnar(partition).select_labelled()
    check_partition(training)
    for label in get_labels(training).values:
        check_label(label, training.K)
    return training


def count_rows_by_class(partition: Partition) -> list[int]:
    """N_k for every class k."""
    counts = get_labels(partition).count_values()
    return [counts.get(k, 0) for k in range(partition.K)]


# Between examples and columns


def make_table(partition: Partition, names: Iterable[str]) -> Table:
    """The columns of a partition's examples. A student's classes have only HW05's attributes."""
    data = partition.data
    id_column = getattr(partition, "id_column", None)
    keyed = [example.keys if isinstance(example, KeyedExample) else {} for example in data]
    key_names = dict.fromkeys(name for keys in keyed for name in keys)
    table = Table(
        columns={j: encode_column([example.features[j] for example in data]) for j in names},
        labels=encode_column([example.label for example in data]),
        lines=[getattr(example, "line", 0) for example in data],
        filename=getattr(partition, "filename", "the data"),
        ids={id_column: [example.id for example in data]} if id_column else {},
        keys={j: encode_column([keys.get(j, MISSING) for keys in keyed]) for j in key_names},
    )
    for j in get_numeric_features(partition):
        if j in table.columns:
            table.columns[j] = table.get_numbers(j)
    return table


def make_examples(table: Table) -> list[Example]:
    """One Example for each row."""
    examples = [KeyedExample({}, label) for label in table.labels.get_cells()]
    ids: Iterable[str] = next(iter(table.ids.values()), repeat(""))
    for example, line, row_id in zip(examples, table.lines, ids):
        example.line, example.id = line, row_id
    for name, column in table.columns.items():
        for example, cell in zip(examples, table.iterate_cells(name)):
            example.features[name] = cell if isinstance(column, Column) else ParsedNumber(cell)
    for name, column in table.keys.items():
        for example, cell in zip(examples, column.get_cells()):
            example.keys = {**example.keys, name: cell}
    return list(examples)

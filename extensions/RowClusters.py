"""Clusters of rows that a split must keep on one side: groups, and sets of duplicates."""

import math
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol
lazy from random import Random

from ColumnarPartition import convert_to_columnar, get_key_column
from Columns import Column, Table, make_item_getter, sample_rows
from Partition import MISSING, DataError, Name, Partition, format_value
from Roles import has_group_name

MIN_CLUSTER_COUNT = 20  # Fewer repeated IDs, or fewer distinct rows, are more likely categories.
MIN_DUPLICATE_FRACTION = 0.05
MIN_DUPLICATE_RATIO = 10  # to the duplicates that independently shuffled columns have
MIN_SAMPLED_ROWS = 5000
FIRST_SCREENED_COLUMNS = 4  # A few columns of measurements already show that the rows differ.
MIN_SAMPLED_DUPLICATES = 5  # where a file at MIN_DUPLICATE_FRACTION is expected to show 20


class Clusters(NamedTuple):
    indexes: Sequence[int]  # each row's cluster, numbered in order of first appearance
    description: str  # for a report

    def list_members(self) -> list[list[int]]:
        """The row indexes of each cluster."""
        members: list[list[int]] = [[] for _ in range(max(self.indexes) + 1)]
        for row, index in enumerate(self.indexes):
            members[index].append(row)
        return members


class Texts(Protocol):
    """A Corpus."""

    @property
    def ids(self) -> Mapping[str, list[str]]: ...

    def get_row_keys(self) -> Iterable[Hashable]: ...


def find_clusters(data: Partition | Texts, group: Name | None = None) -> Clusters | None:
    """The clusters of the column `group`, or else of a repeating ID, or else of duplicate rows."""
    if not isinstance(data, Partition):
        if group is not None:
            raise DataError("`group` applies only to a table; for texts, name the column as `id`")
        return find_id_groups(data.ids.items()) or find_duplicates(data.get_row_keys())
    data = convert_to_columnar(data)
    group = data.group_column if group is None else group
    if group is not None:
        return make_groups(group, get_key_column(data, group).get_cells())
    return find_id_groups(iterate_id_columns(data.table)) or find_duplicate_rows(data.table)


def number_clusters(keys: Iterable[Hashable]) -> array[int]:
    """One index for each distinct key, and a new one for each key that is None."""
    index_of_key: dict[Hashable, int] = {}
    indexes = array("I")
    for key in keys:
        indexes.append(index_of_key.setdefault(object() if key is None else key, len(index_of_key)))
    return indexes


# Groups


def make_groups(name: Name, cells: list[str]) -> Clusters:
    """A cluster for each value of a column. A row whose cell is missing is a cluster by itself."""
    indexes = number_clusters(None if cell in (MISSING, "") else cell for cell in cells)
    group_count = max(indexes, default=-1) + 1
    return Clusters(indexes, f"each of the {group_count} groups in column {format_value(name)}")


def iterate_id_columns(table: Table) -> Iterator[tuple[str, list[str]]]:
    """The `id` column, and then each column that is named like an ID or a subject."""
    yield from table.ids.items()
    for name, column in table.keys.items():
        yield name, column.get_cells()
    for name in table.columns:  # The kit's readers store no keys.
        if name not in table.keys and has_group_name(name):
            yield name, list(table.iterate_cells(name))


def find_id_groups(columns: Iterable[tuple[str, list[str]]]) -> Clusters | None:
    """The groups of the first of these columns in which enough values repeat."""
    for name, cells in columns:
        repeated = {cell for cell, count in Counter(cells).items() if count > 1} - {MISSING, ""}
        if len(repeated) >= MIN_CLUSTER_COUNT:
            return make_groups(name, cells)
    return None


# Duplicates


def find_duplicates(keys: Iterable[Hashable]) -> Clusters | None:
    """A cluster for each distinct key, if enough of the keys are duplicates."""
    indexes = number_clusters(keys)
    n, distinct_count = len(indexes), max(indexes, default=-1) + 1
    if distinct_count < MIN_CLUSTER_COUNT or n - distinct_count <= MIN_DUPLICATE_FRACTION * n:
        return None
    fraction = 1 - distinct_count / n
    return Clusters(indexes, f"each set of duplicates ({fraction:.0%} of the rows repeat another)")


def find_duplicate_rows(table: Table) -> Clusters | None:
    """The sets of rows with equal features, if chance does not explain their number.

    The label is ignored: rows that differ only in it would otherwise train against each other.
    """
    columns = [get_comparable_cells(column) for column in table.columns.values()]
    if len(columns) < 2 or not may_have_duplicates(columns, table.n):
        return None
    clusters = find_duplicates(hash_rows(columns))
    if clusters is None:
        return None
    distinct_count = max(clusters.indexes) + 1
    if all(
        isinstance(c, Column) and len(c.values) == distinct_count for c in table.columns.values()
    ):
        return None  # Each column renames the same category, whose values are meant to repeat.
    duplicate_count = table.n - distinct_count
    chance_count = count_duplicates(shuffle_columns(columns))
    return clusters if duplicate_count >= MIN_DUPLICATE_RATIO * chance_count else None


def may_have_duplicates(columns: list[Sequence[int]], n: int) -> bool:
    """A screening test on a sample, which spares most large tables a pass over all their cells.

    Of s rows out of n, at least s^2 / n * MIN_DUPLICATE_FRACTION are expected to be duplicates.
    """
    rows = sample_rows(n, max(MIN_SAMPLED_ROWS, 20 * math.isqrt(n)))
    if len(rows) == n:
        return True
    for subset in (columns[:FIRST_SCREENED_COLUMNS], columns):
        sample = [select_cells(cells, rows) for cells in subset]
        duplicate_count = count_duplicates(sample)
        if duplicate_count < MIN_SAMPLED_DUPLICATES:
            return False
    return duplicate_count > 2 * count_duplicates(shuffle_columns(sample))


def get_comparable_cells(column: Column | array[float]) -> Sequence[int]:
    """A column's codes, or the bit patterns of its numbers, in which NaN equals NaN."""
    return column.codes if isinstance(column, Column) else memoryview(column).cast("B").cast("q")


def select_cells(cells: Sequence[int], rows: Sequence[int]) -> Sequence[int]:
    return array("q", make_item_getter(rows)(cells))


def hash_rows(columns: list[Sequence[int]]) -> Iterator[int]:
    """A 64-bit hash stands for each row, as a set of the rows would take far more memory."""
    return map(hash, zip(*columns))


def count_duplicates(columns: list[Sequence[int]]) -> int:
    return len(columns[0]) - len(set(hash_rows(columns)))


def shuffle_columns(columns: list[Sequence[int]]) -> list[Sequence[int]]:
    """Each column in another random order: one permutation, rotated by a different offset."""
    n = len(columns[0])
    order = Random(0).sample(range(n), n)
    offsets = [j * n // len(columns) for j in range(len(columns))]
    return [select_cells(cells, order[i:] + order[:i]) for cells, i in zip(columns, offsets)]

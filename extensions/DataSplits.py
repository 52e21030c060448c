"""Hold-out splits and folds.

The seed "none" gives contiguous parts, and an integer seed shuffles each class. With no seed,
nothing is shuffled: clusters of rows stay whole, and a file sorted by class is cut class by class.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple, Protocol, Self, SupportsIndex
lazy from random import Random

from ColumnarPartition import convert_to_columnar, get_table
from Columns import Column
from Partition import DataError, Header, Name, Partition, format_value
from RowClusters import Clusters, find_clusters
from RowOrder import has_similar_neighbours, is_sorted_by_class

type Seed = int | Literal["none"] | None
type Folds = list[Sequence[int]]  # the row indexes of each fold, in ascending order

DEFAULT_FOLD_COUNT = 10
# With more folds than MAX_USUAL_FOLDS, the models that retrain may process only so many rows.
MAX_USUAL_FOLDS = 100
MAX_RETRAINED_ROWS = 10_000_000


class Rows(Protocol):
    """What can be split: a ColumnarPartition or a Corpus."""

    @property
    def classes(self) -> list[str]: ...

    def get_label_column(self) -> Column: ...

    def select_labelled(self) -> Self: ...

    def take(self, rows: Sequence[int]) -> Self: ...


# Choosing a split


class SplitPlan[R: Rows](NamedTuple):
    """How some rows are to be split."""

    data: R  # the labelled rows, without any group column
    m: int  # the number of folds
    seed: Seed
    clusters: Clusters | None
    by_class: bool  # whether each class is divided separately

    @property
    def description(self) -> str:
        if isinstance(self.seed, int):
            method = "shuffled, class by class"
        elif self.by_class:
            method = "each class in place, as the rows are sorted by class"
        else:
            method = "in place"
        return f"{method}; {self.clusters.description} stays whole" if self.clusters else method

    def make_folds(self) -> Folds:
        """The m folds, or one for each cluster if there are fewer clusters."""
        labels = self.data.get_label_column()
        check_fold_count(self.m, len(labels.codes))
        if self.clusters:
            m = min(self.m, max(self.clusters.indexes) + 1)
            return self.divide_clusters(self.clusters, lambda ys: cut_folds(ys, m, self.by_class))
        if isinstance(self.seed, int):
            return make_shuffled_folds(labels, self.m, self.seed)
        return cut_folds(labels, self.m, self.by_class)

    def choose_holdout_rows(self, fraction: float) -> Folds:
        """The training rows and the test rows."""
        labels = self.data.get_label_column()
        if self.clusters:
            return self.divide_clusters(
                self.clusters, lambda ys: cut_holdout(ys, fraction, self.by_class)
            )
        if isinstance(self.seed, int):
            return make_shuffled_holdout(labels, fraction, self.seed)
        return cut_holdout(labels, fraction, self.by_class)

    def divide_clusters(self, clusters: Clusters, cut: Callable[[Column], Folds]) -> Folds:
        members = clusters.list_members()
        if len(members) < 2:
            raise DataError("the `group` column has only one value, so no group can be held out")
        if isinstance(self.seed, int):
            Random(self.seed).shuffle(members)
        labels = self.data.get_label_column()
        parts = cut_clusters(labels, members, [len(rows) for rows in members], cut)
        if all(parts):
            return parts
        # Large clusters left a part empty, so count each as one row.
        return cut_clusters(labels, members, [1] * len(members), cut)

    def is_order_sensitive(self) -> bool:
        """Whether shuffling, which the user has neither asked for nor refused, may score higher."""
        if self.seed is not None:
            return False
        if self.clusters:
            return True
        labels = self.data.get_label_column()
        if self.m == len(labels.codes):  # Leave-one-out has the same folds in any order.
            return False
        if isinstance(self.data, Partition):
            return has_similar_neighbours(
                labels, get_table(self.data).columns.values(), self.by_class
            )
        return has_similar_neighbours(labels, [], self.by_class)


def plan_split[R: Rows](
    data: R, seed: Seed = None, group: Name | None = None, m: int = DEFAULT_FOLD_COUNT
) -> SplitPlan[R]:
    """Choose how to split `data`. A `seed` overrides every rule but a group that the user named."""
    if isinstance(seed, SupportsIndex):  # NumPy's integers are not instances of int.
        seed = operator.index(seed)
    elif seed not in (None, "none"):
        raise DataError(f'seed must be an integer, "none" or None, not {format_value(seed)}')
    rows: Any = data
    if isinstance(rows, Partition) or not hasattr(rows, "select_labelled"):
        rows = convert_to_columnar(rows)  # For a data frame, its error says what to call.
    rows = rows.select_labelled()
    is_grouped = group is not None or getattr(rows, "group_column", None) is not None
    clusters = find_clusters(rows, group) if seed is None or is_grouped else None
    if group is not None:
        header = Header(rows.filename)
        header.add_columns(list(rows.F))
        rows = rows.drop_features([header.find_column(group)])

    by_class = isinstance(seed, int)
    if seed is None:
        labels = rows.get_label_column()
        if clusters:
            members = clusters.list_members()
            labels = repeat_first_labels(labels, members, [len(each) for each in members])
        by_class = is_sorted_by_class(labels, max(m, 2))
    return SplitPlan(rows, m, seed, clusters, by_class)


def split_with_description[R: Rows](
    data: R, holdout: float = 0.1, seed: Seed = None, group: Name | None = None
) -> tuple[R, R, str]:
    """The training rows, the test rows, and a line on how they were chosen."""
    plan = plan_split(data, seed, group)
    training, test = plan.choose_holdout_rows(holdout)
    return plan.data.take(training), plan.data.take(test), plan.description


def split[R: Rows | Partition](
    partition: R, holdout: float = 0.1, seed: Seed = None, group: Name | None = None
) -> tuple[R, R]:
    """The training rows, and about the fraction `holdout` as test rows."""
    rows: Any = partition
    training, test, _ = split_with_description(rows, holdout, seed, group)
    return training, test


# Folds


def make_folds(labels: Column, m: int, seed: Seed = None) -> Folds:
    """The m folds of rows that form no clusters. Their sizes differ by at most one."""
    check_fold_count(m, len(labels.codes))
    if isinstance(seed, int):
        return make_shuffled_folds(labels, m, seed)
    return cut_folds(labels, m, by_class=seed is None and is_sorted_by_class(labels, m))


def check_fold_count(m: int, n: int) -> None:
    if not 2 <= m <= n:
        raise DataError(f"the number of folds must be from 2 to the {n} rows, not {m}")


def cut_folds(labels: Column, m: int, by_class: bool) -> Folds:
    """Contiguous folds of the file or, as by scikit-learn's StratifiedKFold, of each class."""
    if not by_class:
        return make_ranges([len(range(i, len(labels.codes), m)) for i in range(m)])
    folds: list[list[int]] = [[] for _ in range(m)]
    start = 0
    for rows in labels.group_rows().values():
        # Round-robin assignment gives the sizes, and sorting it makes the parts contiguous.
        for row, i in zip(rows, sorted(slot % m for slot in range(start, start + len(rows)))):
            folds[i].append(row)
        start += len(rows)
    return [sorted(fold) for fold in folds]


def make_shuffled_folds(labels: Column, m: int, seed: int) -> Folds:
    shuffled = [*rows for rows in shuffle_by_class(labels, seed)]
    return [sorted(shuffled[i::m]) for i in range(m)]


def shuffle_by_class(labels: Column, seed: int) -> list[list[int]]:
    """The rows of each class, in random order."""
    rows = list(range(len(labels.codes)))
    Random(seed).shuffle(rows)
    rows_of_class = labels.group_rows(rows)
    return [rows_of_class[k] for k in sorted(rows_of_class)]


def make_ranges(sizes: list[int]) -> Folds:
    """Consecutive ranges of these sizes."""
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


# Hold-out


def count_test_rows(n: int, fraction: float) -> int:
    if not 0 < fraction < 1:
        raise DataError(f"`holdout` must lie between 0 and 1, not {format_value(fraction)}")
    test_count = max(1, round(n * fraction))
    if test_count >= n:
        raise DataError(f"holding out {fraction:g} of {n} rows or groups leaves none to train on")
    return test_count


def cut_holdout(labels: Column, fraction: float, by_class: bool) -> Folds:
    """The training rows, and as test rows the last `fraction` of the file or of each class."""
    if by_class:
        return hold_out_first_rows([rows[::-1] for rows in labels.group_rows().values()], fraction)
    n = len(labels.codes)
    test_count = count_test_rows(n, fraction)
    return make_ranges([n - test_count, test_count])


def make_shuffled_holdout(labels: Column, fraction: float, seed: int) -> Folds:
    return hold_out_first_rows(shuffle_by_class(labels, seed), fraction)


def hold_out_first_rows(classes: list[list[int]], fraction: float) -> Folds:
    """The training rows, and as test rows the first `fraction` of each list in `classes`."""
    sizes = [len(rows) for rows in classes]
    test_counts = allocate_test_rows(sizes, count_test_rows(sum(sizes), fraction))
    if not any(test_counts):
        raise DataError("every class has only one row or group, so none can be held out")
    training = [*rows[count:] for rows, count in zip(classes, test_counts)]
    test = [*rows[:count] for rows, count in zip(classes, test_counts)]
    return [sorted(training), sorted(test)]


def allocate_test_rows(sizes: list[int], test_count: int) -> list[int]:
    """Each class's number of test rows, by largest remainder. It keeps one row to train on."""
    n = sum(sizes)
    quotas = [test_count * size / n for size in sizes]
    counts = [min(size - 1, math.floor(quota)) for size, quota in zip(sizes, quotas)]
    eligible = [k for k, size in enumerate(sizes) if counts[k] < size - 1]
    eligible.sort(key=lambda k: counts[k] - quotas[k])
    for k in eligible[: test_count - sum(counts)]:
        counts[k] += 1
    return counts


# Clusters


def repeat_first_labels(labels: Column, members: list[list[int]], sizes: list[int]) -> Column:
    """For each cluster in turn, the label of its first row, as many times as its size."""
    return labels.take([*[rows[0]] * size for rows, size in zip(members, sizes)])


def cut_clusters(
    labels: Column, members: list[list[int]], sizes: list[int], cut: Callable[[Column], Folds]
) -> Folds:
    """Lay the clusters end to end, `cut` them, and give each to the part that has its midpoint."""
    spans = make_ranges(sizes)
    rows_at_midpoint = {span[len(span) // 2]: rows for span, rows in zip(spans, members)}
    parts = cut(repeat_first_labels(labels, members, sizes))
    return [sorted([*rows_at_midpoint.get(i, []) for i in part]) for part in parts]


# The rows of each fold


def sort_by_fold[R: Rows](data: R, folds: Folds) -> tuple[R, Folds]:
    """The rows in the order of their folds, so that each fold is a slice, which is fast to take."""
    if not all(isinstance(fold, range) for fold in folds):
        data = data.take([*fold for fold in folds])
    return data, make_ranges([len(fold) for fold in folds])


def check_retraining(folds: Folds) -> None:
    """Refuse so many folds that retraining for each would take hours."""
    m, n = len(folds), sum(len(fold) for fold in folds)
    if m > MAX_USUAL_FOLDS and m * n > MAX_RETRAINED_ROWS:
        raise DataError(
            f"{m:,} folds would each retrain on {n:,} rows, which is over the limit of "
            f"{MAX_RETRAINED_ROWS:,} rows in all. Use at most {MAX_USUAL_FOLDS} folds. "
            "Leave-one-out takes linear time only with the naive model and Gaussian densities"
        )


def iterate_folds[R: Rows](data: R, folds: Folds) -> Iterator[tuple[R, R]]:
    """For each fold, the other rows and then its own, for a model that must be retrained."""
    check_retraining(folds)
    data, folds = sort_by_fold(data, folds)
    for i, fold in enumerate(folds):
        training_rows = [*other for other in folds[:i] + folds[i + 1 :]]
        yield data.take(training_rows), data.take(fold)

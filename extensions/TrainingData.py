"""A table prepared once for any number of weighted models, and samples of a model's rows."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from random import Random
from typing import Any, NamedTuple

from Columns import BYTE, Column, Table, compact_column, make_item_getter
from ModelTerms import TermInputs, scale_numbers
from Partition import FeatureDomains
from ProgressReporting import Progress, iterate_with_progress
from Quantization import QuantizedColumn, choose_level_edges, quantize_numbers, sort_sample

TAIL_FRACTION = 0.01  # of the numbers at each end, which may be outliers
MIN_ROWS_PER_VALUE = 5  # on average, for numbers to be tried as categories
CACHED_COLUMN_COUNT = 128  # Caching every column of a wide sample as floats would take gigabytes.


class NumericColumn(NamedTuple):
    numbers: Sequence[float]
    quantized: QuantizedColumn
    has_repeats: bool


class PreparedTable(NamedTuple):
    """A table's features, with all that can be computed from them without any label."""

    features: list[str]
    nominal: dict[str, Column]
    domains: FeatureDomains  # each nominal feature's values that are possible even without a row
    numeric: dict[str, NumericColumn]
    bounds: dict[str, tuple[float, float]]  # for `scale_numbers`, unless a feature hardly varies
    scaled: Mapping[str, Sequence[float]] = frozendict()  # only after `scale_table`


def prepare_table(table: Table, domains: FeatureDomains, progress: Progress) -> PreparedTable:
    """The features in `domains` are nominal, and the other columns of `table` are numeric."""
    nominal = {j: table.get_categories(j) for j in domains}
    prepared = PreparedTable(list(table.columns), nominal, domains, {}, {})
    numeric = [j for j in table.columns if j not in domains]
    for j in iterate_with_progress(numeric, "quantizing numbers", progress):
        numbers = table.get_numbers(j)
        sample = sort_sample(numbers)
        quantized = quantize_numbers(numbers, choose_level_edges(sample))
        has_repeats = MIN_ROWS_PER_VALUE * len(set(sample)) <= len(sample)
        prepared.numeric[j] = NumericColumn(numbers, quantized, has_repeats)
        if bounds := choose_bounds(sample):
            prepared.bounds[j] = bounds
    return prepared


def scale_table(table: PreparedTable) -> PreparedTable:
    """The table with every row scaled, which is faster if many samples share their rows."""
    scaled = {
        j: array("d", scale_numbers(table.numeric[j].numbers, *bounds))
        for j, bounds in table.bounds.items()
    }
    return table._replace(scaled=scaled)


def hide_values(column: Column, rows: Sequence[int]) -> Column:
    """The `column`, with None in these `rows`."""
    values = [*column.values, None]
    hidden_code = values.index(None)
    codes = column.codes[:] if hidden_code < BYTE else array("I", iter(column.codes))
    for row in rows:
        codes[row] = hidden_code
    return compact_column(values, codes)


def choose_bounds(sorted_numbers: list[float]) -> tuple[float, float] | None:
    """The numbers' range, but at most twice that of their middle 98%, so no outlier decides it."""
    tail = int(TAIL_FRACTION * len(sorted_numbers))
    if not sorted_numbers or sorted_numbers[tail] == sorted_numbers[-1 - tail]:
        return None
    low, high = sorted_numbers[tail], sorted_numbers[-1 - tail]
    margin = (high - low) / 2
    return max(sorted_numbers[0], low - margin), min(sorted_numbers[-1], high + margin)


class Sample(NamedTuple):
    """Some rows of a table, grouped by class."""

    labels: list[int]
    class_slices: list[slice]
    gather_items: Callable[[Sequence[Any]], Sequence[Any]]  # these rows' items of a whole column
    inputs: TermInputs

    @property
    def nonempty_slices(self) -> list[slice]:
        return [rows for rows in self.class_slices if rows.start < rows.stop]


def make_sample(
    table: PreparedTable, categories: Mapping[str, Column], rows_by_class: list[list[int]]
) -> Sample:
    """The sample of these rows. A column is gathered when it is first read."""
    gather_items = make_item_getter([*rows for rows in rows_by_class])

    @cache
    def get_categories(feature: str) -> Column:
        values, codes = categories[feature]
        gathered = gather_items(codes)
        is_narrow = isinstance(codes, bytearray)
        return compact_column(values, bytearray(gathered) if is_narrow else array("I", gathered))

    def get_numbers(feature: str) -> Sequence[float]:
        return gather_items(table.numeric[feature].numbers)

    @lru_cache(maxsize=CACHED_COLUMN_COUNT)
    def get_scaled(feature: str) -> Sequence[float]:
        if feature in table.scaled:
            return gather_items(table.scaled[feature])
        return scale_numbers(get_numbers(feature), *table.bounds[feature])

    labels = [*[k] * len(rows) for k, rows in enumerate(rows_by_class)]
    class_slices = slice_groups(list(map(len, rows_by_class)))
    return Sample(
        labels, class_slices, gather_items, TermInputs(get_categories, get_numbers, get_scaled)
    )


def slice_groups(sizes: Sequence[int]) -> list[slice]:
    """Consecutive slices of these sizes."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


def shuffle_groups(groups: list[list[int]], max_count: int) -> list[list[int]]:
    """A seeded random sample of each group, of the sizes that `truncate_groups` gives."""
    rng, quota = Random(0), compute_quota(groups, max_count)
    return [rng.sample(group, min(quota, len(group))) for group in groups]


def truncate_groups(groups: list[list[int]], max_count: int) -> list[list[int]]:
    """The first items of each group. A smaller `max_count` gives a subset of a larger one's."""
    quota = compute_quota(groups, max_count)
    return [group[:quota] for group in groups]


def compute_quota(groups: list[list[int]], max_count: int) -> int:
    """The most items that a group may keep, if all together keep `max_count`; at least 1.

    An equal quota, unlike a proportional one, lets a rare class keep all of its rows.

    >>> compute_quota([[1], [2] * 50, [3] * 90], 21)
    10
    """
    sizes, remaining = sorted(map(len, groups)), max_count
    for done, size in enumerate(sizes):
        quota = remaining // (len(sizes) - done)
        if size > quota:
            return max(1, quota)
        remaining -= size
    return max(sizes, default=0)

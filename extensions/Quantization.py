"""Quantization: one byte for each number, chosen without the labels.

Comparing every float with a list of edges is the slow part of binning, so it is done once. Bins
are then unions of adjacent levels, and rebinning a column is one call of `bytes.translate`.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

from CellValues import has_missing, remove_missing
from Columns import Column, compact_column, gather_rows, sample_rows
from Partition import MISSING

MISSING_LEVEL = 255  # Numbers have the levels below this one.
MAX_SORTED_COUNT = 10_000  # the size of the sample whose quantiles become the edges

# The quantiles lie closer together in the tails, where a rare class is often found.
QUANTILES = [math.sin(math.pi / 2 * i / MISSING_LEVEL) ** 2 for i in range(1, MISSING_LEVEL)]


class QuantizedColumn(NamedTuple):
    """Row i's number is over edges[levels[i] - 1] and at most edges[levels[i]], or is missing."""

    edges: list[float]
    levels: bytearray

    def merge_levels(self, edge_indexes: Sequence[int]) -> Column:
        """Each row's bin index, or MISSING, if only the edges at the sorted indexes are kept."""
        bin_of_level = bytearray()
        for bin_index, last_level in enumerate([*edge_indexes, MISSING_LEVEL - 1, MISSING_LEVEL]):
            bin_of_level += bytes([bin_index]) * (last_level + 1 - len(bin_of_level))
        values = [*range(len(edge_indexes) + 1), MISSING]
        return compact_column(values, self.levels.translate(bin_of_level))


def sort_sample(numbers: Sequence[float]) -> list[float]:
    """The numbers that are not NaN, or a seeded sample of them, in ascending order."""
    present = remove_missing(numbers)
    return sorted(gather_rows(present, sample_rows(len(present), MAX_SORTED_COUNT)))


def choose_level_edges(sorted_numbers: list[float]) -> list[float]:
    """At most 254 edges, each midway between two numbers. If all distinct numbers fit, each one
    gets a level of its own.

    >>> choose_level_edges([1.0, 1.0, 2.0, 4.0])
    [1.5, 3.0]
    """
    distinct = list(dict.fromkeys(sorted_numbers))
    if len(distinct) <= MISSING_LEVEL:
        return [compute_midpoint(low, high) for low, high in pairwise(distinct)]
    n, starts = len(sorted_numbers), set[int]()
    for quantile in QUANTILES:
        # An edge cannot divide a run of equal numbers, so it moves to the nearer end of the run.
        index = int(quantile * n)
        start = bisect_left(sorted_numbers, sorted_numbers[index])
        stop = bisect_right(sorted_numbers, sorted_numbers[index])
        starts.add(start if index - start < stop - index else stop)
    return [compute_midpoint(*sorted_numbers[i - 1 : i + 1]) for i in sorted(starts - {0, n})]


def compute_midpoint(low: float, high: float) -> float:
    """A number from `low` up to but excluding `high`, even if they are adjacent floats."""
    midpoint = (low + high) / 2
    return midpoint if midpoint < high else low


def quantize_numbers(numbers: Sequence[float], edges: list[float] | None = None) -> QuantizedColumn:
    """The level of each number. By default, `edges` are quantiles of the numbers themselves."""
    if edges is None:
        edges = choose_level_edges(sort_sample(numbers))
    levels = bytearray(map(bisect_left, repeat(edges), numbers))
    if has_missing(numbers):
        levels = bytearray([MISSING_LEVEL if x != x else i for x, i in zip(numbers, levels)])
    return QuantizedColumn(edges, levels)

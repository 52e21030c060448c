"""Supervised binning: which edges of a quantized column to keep, from its class histograms."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from CountTables import MAX_BINS
from Quantization import MISSING_LEVEL

MAX_SPLIT_DEPTH = 4  # Each side of a split may be split again, which makes up to 15 edges.

type Histograms = list[list[int]]  # [k][i]: the rows of class k in the first i occupied levels


def choose_edge_indexes(levels_by_class: Iterable[bytearray], row_count: int) -> list[int]:
    """The edges of bins of equal frequency, and those at which the class distribution changes."""
    counters = [Counter(levels) for levels in levels_by_class]
    occupied = sorted(set().union(*counters) - {MISSING_LEVEL})
    histograms = [
        list(accumulate([counter.get(level, 0) for level in occupied], initial=0))
        for counter in counters
    ]
    bin_count = min(MAX_BINS, round(row_count ** (1 / 3)))
    splits = {
        *split_by_frequency(list(map(sum, zip(*histograms))), bin_count),
        *split_by_entropy(histograms, 0, len(occupied), MAX_SPLIT_DEPTH),
    }
    # Where empty levels lie between two occupied ones, the middle edge is kept.
    return [(occupied[i - 1] + occupied[i] - 1) // 2 for i in sorted(splits)]


def split_by_frequency(cumulative_counts: list[int], bin_count: int) -> list[int]:
    """The indexes at which bins start, if each takes an equal fraction of the remaining rows.

    >>> split_by_frequency([0, 6, 7, 8, 9, 10], 3)
    [1, 3]
    """
    splits, start = [], 0
    for remaining_bins in range(bin_count, 1, -1):
        remaining_rows = cumulative_counts[-1] - cumulative_counts[start]
        target = cumulative_counts[start] + remaining_rows / remaining_bins
        start = bisect_left(cumulative_counts, target)
        if not 0 < start < len(cumulative_counts) - 1:
            break
        splits.append(start)
    return splits


def split_by_entropy(histograms: Histograms, start: int, stop: int, depth: int) -> list[int]:
    """The split of the levels start..stop-1 that gains the most information about the class,
    unless the gain is below its penalty, and recursively the splits of both sides."""
    histograms = [counts for counts in histograms if counts[start] < counts[stop]]
    if depth == 0 or stop - start < 2 or len(histograms) < 2:
        return []
    totals = list(map(sum, zip(*[counts[start : stop + 1] for counts in histograms])))
    n = totals[-1] - totals[0]
    # The nats needed to encode the index, and a second class distribution (Schwarz's criterion).
    penalty = math.log(stop - start - 1) + (len(histograms) - 1) * math.log(n) / 2
    if penalty >= n * math.log(2):  # No split gains more than one bit for each row.
        return []

    # n H(Y | side) = (the sum of n log n over both sides) - (the same over sides and classes)
    by_class = [sum_both_sides(counts[start : stop + 1]) for counts in histograms]
    entropies = [total - sum(terms) for total, terms in zip(sum_both_sides(totals), zip(*by_class))]
    if entropies[0] - min(entropies) <= penalty:
        return []
    split = start + entropies.index(min(entropies))
    left = split_by_entropy(histograms, start, split, depth - 1)
    right = split_by_entropy(histograms, split, stop, depth - 1)
    return [*left, split, *right]


def sum_both_sides(cumulative_counts: list[int]) -> list[float]:
    """For each split, n log n of the rows before it plus n log n of the rows after it."""
    first, last = cumulative_counts[0], cumulative_counts[-1]
    n_log_n = get_n_log_n_table(last - first)
    return [n_log_n[N - first] + n_log_n[last - N] for N in cumulative_counts]


def get_n_log_n_table(max_n: int) -> list[float]:
    """n log n, indexed by n from 0 to at least `max_n`."""
    return compute_n_log_n_table(max_n.bit_length())


@cache
def compute_n_log_n_table(bit_count: int) -> list[float]:
    return [0.0] + [n * math.log(n) for n in range(1, 1 << bit_count)]

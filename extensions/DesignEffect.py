"""The design effect: how many dependent rows are worth one independent row.

Comparing the scores of positive and negative rows has a larger variance if the rows are dependent.
The design effect is the factor, and a sample of n rows counts as n divided by it.

Clusters   Each cluster's labels are added up, as differences from the mean label. The squares of
           those totals, over the squares of the differences, are the inflation. It is the size of
           a cluster if its rows share one label, so that it counts once, and 1 if the labels vary
           as much within clusters as between them.
Row order  Consecutive rows count as fewer if their labels are alike and so are their scores. The
           correlation of neighbours detects runs, and the inflation in blocks detects slow drift.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from math import sumprod
from operator import add, mul
from typing import NamedTuple

MIN_BLOCK_COUNT = 4  # Fewer blocks cannot show whether their sums vary.
MIN_Z = 3  # A correlation or an inflation of fewer standard deviations is attributed to noise.
ALIGNMENT_FACTOR = 2  # Blocks do not start where runs of like rows do, and so show about half.


class RowDependence:
    """The dependence among some rows, given in the file's order.

    labels      whether each row is positive
    clusters    the index of each row's group or set of duplicates, or None if there are none
    is_ordered  False if the user has asked for a shuffled split, and so to disregard the order
    """

    def __init__(
        self, labels: list[bool], clusters: Sequence[int] | None, is_ordered: bool = True
    ) -> None:
        self.labels, self.clusters = labels, clusters
        self.positive_fraction = sum(labels) / len(labels)
        residuals = self.compute_label_residuals()
        totals = self.sum_by_cluster(residuals)
        self.cluster_effect = max(1.0, compute_inflation(totals, residuals))
        self.label_order = measure_order(totals) if is_ordered else RANDOM_ORDER

    @property
    def is_independent(self) -> bool:
        """Whether the design effect is 1 for any scores."""
        return self.clusters is None and self.label_order == RANDOM_ORDER

    def estimate_design_effect(self, scores: Sequence[float]) -> float:
        """The design effect, at least 1, for comparing the `scores` of positives and negatives."""
        if self.is_independent:
            return 1.0
        residuals = compute_rank_residuals(scores, self.labels)
        # A cluster's labels may cancel while its rows still repeat, as a couple's records do.
        products = list(map(mul, self.compute_label_residuals(), residuals))
        product_inflation = compute_inflation(self.sum_by_cluster(products), products)
        score_order = measure_order(self.sum_by_cluster(residuals))
        order_effect = compute_order_effect(self.label_order, score_order)
        return max(self.cluster_effect, product_inflation) * order_effect

    def compute_label_residuals(self) -> list[float]:
        return [label - self.positive_fraction for label in self.labels]

    def sum_by_cluster(self, values: list[float]) -> list[float]:
        """The total of each cluster, in the order of their first rows."""
        if self.clusters is None:
            return values
        totals = defaultdict[int, float](float)
        for cluster, value in zip(self.clusters, values):
            totals[cluster] += value
        return list(totals.values())


def compute_rank_residuals(scores: Sequence[float], labels: list[bool]) -> list[float]:
    """Each score's rank less the mean rank of its class, so that a true effect is no dependence."""
    ordered = sorted(scores)
    ranks = [bisect_left(ordered, score) + bisect_right(ordered, score) for score in scores]
    positive_count, positive_total = sum(labels), sum(compress(ranks, labels))
    positive_mean = positive_total / positive_count
    negative_mean = (sum(ranks) - positive_total) / (len(labels) - positive_count)
    return [
        rank - (positive_mean if label else negative_mean) for rank, label in zip(ranks, labels)
    ]


def compute_inflation(totals: list[float], values: list[float]) -> float:
    """The sum of the squared `totals` over that of the `values` that they add up.

    >>> compute_inflation([3, -3], [1, 1, 1, -1, -1, -1])
    3.0
    """
    squares = sumprod(values, values)
    return sumprod(totals, totals) / squares if squares else 1.0


# Row order


class OrderDependence(NamedTuple):
    """The significant dependence in a sequence of values."""

    correlation: float  # of each value with the next, at most
    inflations: Mapping[int, float]  # by the size of the blocks


RANDOM_ORDER = OrderDependence(0.0, frozendict())


def measure_order(values: list[float]) -> OrderDependence:
    """The dependence of `values`, whose mean is 0, in neighbours and in blocks of 2, 4, 8, ..."""
    squares = sumprod(values, values)
    if squares == 0:
        return RANDOM_ORDER
    correlation = bound_correlation(sumprod(values[:-1], values[1:]) / squares, len(values))
    inflations, totals, size = {}, values, 1
    while len(totals) >= 2 * MIN_BLOCK_COUNT:
        totals, size = list(map(add, totals[::2], [*totals[1::2], 0.0])), 2 * size
        inflation = sumprod(totals, totals) / squares
        # For B blocks of independent values, this is about chi-square with B degrees, over B.
        if inflation > 1 + MIN_Z * math.sqrt(2 / len(totals)):
            inflations[size] = inflation
    return OrderDependence(correlation, inflations)


def bound_correlation(r: float, n: int) -> float:
    """An upper confidence bound, as a few long runs understate r, or 0 if r is not significant."""
    if r < MIN_Z / math.sqrt(n):
        return 0.0
    return min(r + MIN_Z * math.sqrt((1 - r * r) / n), 1 - 1 / n)


def compute_order_effect(labels: OrderDependence, scores: OrderDependence) -> float:
    """The design effect of the row order: the largest that neighbours or any block size show."""
    r = min(labels.correlation, scores.correlation)
    effects = [(1 + r) / (1 - r)]  # that of runs which continue with the probability r
    for size in labels.inflations.keys() & scores.inflations.keys():
        # Values with the correlation r in a block have the inflation 1 + (size - 1) r. The design
        # effect has the product of the labels' and the scores' correlations as its r.
        a, b = labels.inflations[size], scores.inflations[size]
        effects.append(min(1 + ALIGNMENT_FACTOR * (a - 1) * (b - 1) / (size - 1), a, b))
    return max(effects)

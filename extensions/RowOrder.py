"""Tests of the order of a file's rows: sorted by class, and similar to their neighbours."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import gt, lt, ne, sub
lazy from random import Random

from Columns import Column, make_item_getter, sample_rows

MAX_SAMPLED_LABELS = 50_000
MAX_TESTED_FOLDS = 10  # A class that lies in one tenth of the file is concentrated for any m.
MAX_CONCENTRATED_FRACTION = 0.25  # of the rows, in classes that lie mostly in one fold

MAX_SAMPLED_PAIRS = 1000
FALSE_ALARM_RATE = 0.01  # at most, for rows in random order and any number of columns
MIN_CLOSER_RATIO = 1.5  # A weaker similarity, however significant, hardly changes a metric.


def is_sorted_by_class(labels: Column, m: int) -> bool:
    """Whether m contiguous folds would test classes of which training has few rows or none."""
    step = len(labels.codes) // MAX_SAMPLED_LABELS + 1
    sample = labels.take(range(0, len(labels.codes), step))
    classes, n = list(sample.group_rows().values()), len(sample.codes)
    if not 1 < len(classes) < n:
        return False
    if are_disjoint(classes):
        return True
    m = min(m, MAX_TESTED_FOLDS)
    concentrated_count = sum(len(rows) for rows in classes if is_concentrated(rows, n, m))
    return concentrated_count > MAX_CONCENTRATED_FRACTION * n


def are_disjoint(classes: list[list[int]]) -> bool:
    """Whether the middle 80% of each class's row indexes overlaps that of no other class."""
    spans = sorted((rows[len(rows) // 10], rows[-1 - len(rows) // 10]) for rows in classes)
    return all(end < start for (_, end), (start, _) in pairwise(spans))


def is_concentrated(rows: list[int], n: int, m: int) -> bool:
    """Whether a class's count in some fold is nearer to all its rows than to an even 1/m."""
    largest_count = max(Counter(row * m // n for row in rows).values())
    return len(rows) > 1 and largest_count > len(rows) * (1 + 1 / m) / 2


def has_similar_neighbours(
    labels: Column, features: Iterable[Column | array[float]], within_class: bool
) -> bool:
    """Whether, in the labels or some feature, a row is closer to the next than to a random row.

    It is a sign test on a sample of rows. If `within_class`, the random row has the next row's
    class, so that being sorted by class does not count as a similarity.
    """
    rows = sample_rows(len(labels.codes) - 1, MAX_SAMPLED_PAIRS)
    strata = defaultdict(list)
    for row in rows:
        strata[labels.codes[row + 1] if within_class else 0].append(row)
    rows = [*stratum for stratum in strata.values()]
    rng = Random(0)
    controls = [*rng.sample(stratum, len(stratum)) for stratum in strata.values()]
    next_rows, random_rows = [row + 1 for row in rows], [row + 1 for row in controls]

    columns = [labels, *features]
    min_z = math.sqrt(2 * math.log(len(columns) / FALSE_ALARM_RATE))  # by Hoeffding's inequality
    for column in columns:
        to_next = compute_distances(column, rows, next_rows)
        to_random = compute_distances(column, rows, random_rows)
        closer, farther = sum(map(lt, to_next, to_random)), sum(map(gt, to_next, to_random))
        is_significant = closer - farther > min_z * math.sqrt(closer + farther)
        if is_significant and closer > MIN_CLOSER_RATIO * farther:
            return True
    return False


def compute_distances(
    column: Column | array[float], rows: Sequence[int], other_rows: Sequence[int]
) -> list[float]:
    """The distance between each pair of cells: 0 or 1 for categories, NaN for a missing number."""
    get_cells, get_other_cells = make_item_getter(rows), make_item_getter(other_rows)
    if isinstance(column, Column):
        return list(map(ne, get_cells(column.codes), get_other_cells(column.codes)))
    return list(map(abs, map(sub, get_cells(column), get_other_cells(column))))

"""Which features depend on each other once the class is known: a tree, and pairs beyond it.

A pair's score is n I(X_i; X_j | Y) in nats, less 1 for each probability that linking the two
adds (Akaike's criterion). Only pairs with a positive score are linked.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import combinations
from typing import NamedTuple

from Columns import Column, make_row_bitsets
from LevelBinning import get_n_log_n_table
from ProgressReporting import Progress, iterate_with_progress
from TrainingData import slice_groups

MAX_EXHAUSTIVE_COUNT = 20  # All pairs among so many of the most informative features are scored.
MAX_SCREENED_COUNT = 100  # Among so many, pairs are first screened on fewer rows and values,
MAX_SCREENED_CELLS = 100_000  # unless features x features x classes would exceed this.
SCREENED_VALUE_COUNT = 4
SCREENED_ROW_COUNT = 2_000
PARTNER_COUNT = 4  # the pairs of each feature that pass the screening
MAX_EXTRA_PAIR_COUNT = 20
MAX_TABLE_ENTRIES = 250_000  # the classes, times the values of a feature and of each parent
MAX_BITSET_COUNT = 32  # With more values, counting row by row is faster than with bit sets.
SCORE_DIGITS = 6  # Scores are rounded, so that rounding error breaks no tie.

type Pair = tuple[str, str]


class Dependencies(NamedTuple):
    parents: dict[str, str]  # the tree
    interactions: list[list[str]]  # [feature, parent, second parent], or a pair outside the tree


class GroupedColumn:
    """A column class by class, with the parts of a score that depend on it alone."""

    def __init__(self, column: Column, class_slices: Sequence[slice]) -> None:
        self.codes = [column.codes[rows] for rows in class_slices]
        self.bitsets: list[list[int]] = []  # [class][value]: the rows that have the value
        if isinstance(column.codes, bytearray) and len(column.values) <= MAX_BITSET_COUNT:
            by_class = [make_row_bitsets(bytes(codes), len(column.values)) for codes in self.codes]
            self.bitsets = [list(filter(None, bitsets)) for bitsets in by_class]
            counts = [list(map(int.bit_count, bitsets)) for bitsets in self.bitsets]
        else:
            counts = [list(Counter(codes).values()) for codes in self.codes]
        self.n_log_n = get_n_log_n_table(len(column.codes))
        self.degrees_of_freedom = [len(by_value) - 1 for by_value in counts]
        self.class_sum = sum(self.n_log_n[len(codes)] for codes in self.codes)
        self.cell_sum = sum([self.n_log_n[N] for by_value in counts for N in by_value])


def score_feature(column: Column, class_slices: Sequence[slice]) -> float:
    """n I(X; Y) in nats, less 1 for each probability that it adds."""
    x, counts = GroupedColumn(column, class_slices), column.count_values().values()
    entropy = x.n_log_n[len(column.codes)] - sum(x.n_log_n[N] for N in counts)
    information = entropy + x.cell_sum - x.class_sum
    return round(information - (len(counts) - 1) * (len(class_slices) - 1), SCORE_DIGITS)


def score_pair(x: GroupedColumn, y: GroupedColumn) -> float:
    n_log_n = x.n_log_n
    if x.bitsets and y.bitsets:
        by_class = zip(x.bitsets, y.bitsets)
        cells = [n_log_n[(a & b).bit_count()] for xs, ys in by_class for a in xs for b in ys]
    else:
        counters = map(Counter, map(zip, x.codes, y.codes))
        cells = [n_log_n[N] for counter in counters for N in counter.values()]
    information = sum(cells) - x.cell_sum - y.cell_sum + x.class_sum
    return round(
        information - math.sumprod(x.degrees_of_freedom, y.degrees_of_freedom), SCORE_DIGITS
    )


def find_dependencies(
    columns: Mapping[str, Column], class_slices: Sequence[slice], K: int, progress: Progress = None
) -> Dependencies:
    """The dependencies among columns whose rows are grouped by class, and shuffled within it."""
    sizes = {j: len(column.values) for j, column in columns.items()}
    features = [j for j in columns if sizes[j] > 1 and K * sizes[j] ** 2 <= MAX_TABLE_ENTRIES]
    features.sort(key=lambda j: -score_feature(columns[j], class_slices))
    screened_count = min(MAX_SCREENED_COUNT, math.isqrt(MAX_SCREENED_CELLS // K))
    del features[max(MAX_EXHAUSTIVE_COUNT, screened_count) :]

    pairs = set(combinations(features[:MAX_EXHAUSTIVE_COUNT], 2))
    if len(features) > MAX_EXHAUSTIVE_COUNT:
        pairs |= screen_pairs({j: columns[j] for j in features}, class_slices, progress)
    grouped = {j: GroupedColumn(columns[j], class_slices) for j in features}
    parents, interactions = link_features(score_pairs(grouped, sorted(pairs), progress))
    max_cells = MAX_TABLE_ENTRIES // K
    interactions = [js for js in interactions if math.prod(sizes[j] for j in js) <= max_cells]
    return Dependencies(parents, interactions)


def score_pairs(
    columns: Mapping[str, GroupedColumn], pairs: list[Pair], progress: Progress
) -> dict[str, dict[str, float]]:
    """The positive scores of these pairs, indexed by both features in either order."""
    scores: dict[str, dict[str, float]] = {j: {} for j in columns}
    for i, j in iterate_with_progress(pairs, "choosing parents", progress):
        if (score := score_pair(columns[i], columns[j])) > 0:
            scores[i][j] = scores[j][i] = score
    return scores


def screen_pairs(
    columns: Mapping[str, Column], class_slices: Sequence[slice], progress: Progress
) -> set[Pair]:
    """Each feature's most promising pairs. Within a pair, the features keep their order."""
    quota = SCREENED_ROW_COUNT // len(class_slices)
    prefixes = [range(rows.start, rows.stop)[:quota] for rows in class_slices]
    rows, slices = [*prefix for prefix in prefixes], slice_groups(list(map(len, prefixes)))
    coarse = {j: GroupedColumn(coarsen_column(columns[j].take(rows)), slices) for j in columns}
    pairs = list(combinations(columns, 2))
    partners = {
        j: nlargest(PARTNER_COUNT, scores, key=scores.__getitem__)
        for j, scores in score_pairs(coarse, pairs, progress).items()
    }
    return {(i, j) for i, j in pairs if i in partners[j] or j in partners[i]}


def coarsen_column(column: Column) -> Column:
    """The column with adjacent bins, or categories, merged into groups of about equal size."""
    if len(column.values) <= SCREENED_VALUE_COUNT:
        return column
    counts, groups, rows_before = column.count_values(), {}, 0
    for value in sorted(counts, key=lambda value: value if isinstance(value, int) else math.inf):
        quantile = (rows_before + counts[value] / 2) / len(column.codes)
        groups[value] = int(SCREENED_VALUE_COUNT * quantile)
        rows_before += counts[value]
    return column.map_values(groups.__getitem__)


def link_features(scores: dict[str, dict[str, float]]) -> Dependencies:
    """Prim's maximum spanning forest. A feature's parent is its best partner among the features
    that joined before it, and its second parent is the next best. Earlier features win ties."""
    parents, triples = {}, []
    other_pairs: dict[Pair, float] = {}
    joined: list[str] = []
    best_scores = dict.fromkeys(scores, 0.0)  # of the features that have not joined yet
    while best_scores:
        j = max(best_scores, key=best_scores.__getitem__)
        del best_scores[j]
        partners = [i for i in joined if i in scores[j]]
        partners.sort(key=scores[j].__getitem__, reverse=True)
        if partners:
            parents[j] = partners[0]
        if len(partners) > 1:
            triples.append([j, *partners[:2]])
        other_pairs |= {(j, i): scores[j][i] for i in partners[1:]}
        joined.append(j)
        for i in best_scores.keys() & scores[j].keys():
            best_scores[i] = max(best_scores[i], scores[j][i])
    extra_pairs = nlargest(MAX_EXTRA_PAIR_COUNT, other_pairs, key=other_pairs.__getitem__)
    return Dependencies(parents, [*triples, *map(list, extra_pairs)])

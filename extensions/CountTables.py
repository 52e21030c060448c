"""The count tables of the tree model, and the choice of its parents.

Numbers are cut into bins, which are then counted as categories. Feature j may have a parent p(j),
another feature. A parent makes the counts sparse, so m pseudo-rows are added, distributed as naive
Bayes expects:

    P(x_j = v | x_p(j) = u, y = k) = (N_kuv + m P(x_j = v | y = k)) / (N_ku + m)

Of the rows in class k, N_ku have u in the parent, and N_kuv of those have v in feature j. With no
parent, or a value of it that training never saw, both are 0, which leaves the naive estimate.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Unpack

from BatchNaiveBayes import (
    BatchNaiveBayes,
    ModelOptions,
    PrecountedNaiveBayes,
    add_counts,
    count_table,
    count_values,
)
from BatchScoring import CategoryTerms, Terms
from Columns import Column, Table, pair_columns
from Discretization import bin_numbers, compute_bin_edges, make_bin_names
from InformationTheory import compute_penalized_information
from NaiveBayes import TIE_TOLERANCE, Counts, check_partition
from Partition import MISSING, DataError, Partition
from ProgressReporting import Progress, iterate_with_progress

M = 10  # the m above, when smoothing is 1
MAX_BINS = 10  # More gain little, and a parent's bins multiply a feature's.
MAX_PAIRED_FEATURES = 500  # The work grows with their square.

type State = str | None  # a value or bin as training spelled it, or None if it is left out
type Edges = dict[str, list[float]]  # where each numeric feature is cut into bins
type Parents = dict[str, str | None]


class CountTables:
    """The counts of a table whose numbers are cut into bins at `edges`.

    naive             naive Bayes on the bins, with N_k and N_kjv
    parents[j]        p(j), or None; `count_pairs` sets it
    N_uv[j][u, v][k]  N_kuv, for the pairs that occur
    N_u[j][u][k]      N_ku
    """

    def __init__(self, naive: BatchNaiveBayes, edges: Edges) -> None:
        self.naive, self.edges = naive, edges
        self.parents: Parents = dict.fromkeys(naive.F)
        self.N_uv: dict[str, dict[tuple[State, State], list[int]]] = {}
        self.N_u: dict[str, dict[State, list[int]]] = {}

    def count_pairs(self, binned: Table, parents: Parents, progress: Progress = None) -> None:
        """Adopt `parents`, and count N_kuv and N_ku for each feature that has one."""
        self.parents |= parents
        for j, p in iterate_with_progress(self.parents.items(), "counting pairs", progress):
            if p is not None:
                pairs = self.get_state_pairs(binned, j)
                self.set_pair_counts(j, count_values(pairs, binned.labels, self.naive.K))

    def set_pair_counts(self, j: str, N_uv: dict[tuple[State, State], list[int]]) -> None:
        """Store feature j's N_kuv, and their sums N_ku."""
        self.N_uv[j], self.N_u[j] = N_uv, {}
        for (u, v), by_class in N_uv.items():
            if u is not None and v is not None:
                add_counts(self.N_u[j], u, by_class)

    def find_state(self, j: str, val: str) -> State:
        """The training spelling of a category or bin. No number counts as an unseen value."""
        if val in self.naive.log_feature[j]:
            return val
        return None if j in self.edges else self.naive.find_value(j, val)

    def get_state_pairs(self, binned: Table, j: str) -> Column:
        """Each row's (u, v): the state of feature j's parent, and its own."""
        states = binned.get_categories(j).map_values(partial(self.find_state, j))
        p = self.parents[j]
        if p is None:
            return states.map_values(lambda v: (None, v))
        return pair_columns(
            binned.get_categories(p).map_values(partial(self.find_state, p)), states
        )

    def get_log_conditional(self, j: str, u: State, v: State) -> list[float]:
        """log P(x_j = v | x_p(j) = u, y = k) for every class k, or zeros if v is left out."""
        if v is None:
            return [0.0] * self.naive.K
        log_naive = self.naive.log_feature[j][v]
        if u is None or u not in self.N_u[j]:
            return list(log_naive)
        N_uv = self.N_uv[j].get((u, v), [0] * self.naive.K)
        return list(map(self.estimate_log_conditional, N_uv, self.N_u[j][u], log_naive))

    def estimate_log_conditional(self, N_kuv: int, N_ku: int, log_naive: float) -> float:
        """log(N_kuv + m P(x_j = v | y = k)) - log(N_ku + m)"""
        if N_ku == 0:
            return log_naive
        P = estimate_conditional(N_kuv, N_ku, math.exp(log_naive), self.naive.smoothing)
        return math.log(P) if P > 0 else -math.inf

    def look_up_terms(
        self, table: Table, get_term: Callable[[str, State, State], list[float]]
    ) -> dict[str, Terms]:
        """Each feature's Terms for `table`, where `get_term(j, u, v)` gives a pair's K terms."""
        binned = bin_table(table, self.edges)
        terms: dict[str, Terms] = {}
        for j in self.parents:
            pairs = self.get_state_pairs(binned, j)
            terms[j] = CategoryTerms(pairs, [get_term(j, u, v) for u, v in pairs.values])
        return terms


def estimate_conditional(N_kuv: int, N_ku: int, P: float, smoothing: float) -> float:
    """(N_kuv + m P) / (N_ku + m), where P is the estimate without the parent."""
    m = M * smoothing
    return (N_kuv + m * P) / (N_ku + m) if N_ku else P


# Bins


def compute_even_edges(table: Table, j: str) -> list[float]:
    """Where to cut feature j into bins of about equal size. Few rows cannot fill many bins."""
    return compute_bin_edges(table.get_numbers(j), min(MAX_BINS, round(table.n ** (1 / 3))))


def bin_table(table: Table, edges: Edges, progress: Progress = None) -> Table:
    """The `table` with each number of the features in `edges` replaced by the name of its bin."""
    columns = dict(table.columns)
    for j in iterate_with_progress(edges, "binning numbers", progress):
        bins, names = bin_numbers(table.get_numbers(j), edges[j]), make_bin_names(edges[j])
        columns[j] = Column([b if b == MISSING else names[b] for b in bins.values], bins.codes)
    return table._replace(columns=columns)


def train_on_bins(
    partition: Partition, binned: Table, edges: Edges, **options: Unpack[ModelOptions]
) -> BatchNaiveBayes:
    """Naive Bayes on `binned`, which is the table of `partition` cut at `edges`."""
    if options.get("density"):
        raise DataError("a model that cuts numbers into bins takes no `density`")
    domains = partition.F | {j: make_bin_names(edges[j]) for j in edges}
    nominal = Partition([], domains, partition.K)
    check_partition(nominal)
    N_k, N_kjv = count_table(binned, domains, partition.K, options.get("missing", "category"))
    return PrecountedNaiveBayes(nominal, Counts(N_k, N_kjv, {}), **options)


# Parents


def choose_parents(binned: Table, missing: str, progress: Progress = None) -> Parents:
    """Prim's maximum spanning tree of penalized I(X_i; X_j | Y), without edges of weight <= 0.

    Earlier columns win ties.
    """
    check_pair_count(len(binned.columns))
    by_class = [binned.take(rows) for rows in binned.labels.group_rows().values()]
    tolerance = TIE_TOLERANCE * binned.n
    parents: Parents = dict.fromkeys(binned.columns)
    # For each feature outside the tree, the weight of its best edge to the tree.
    best_weights = dict.fromkeys(binned.columns, 0.0)
    for _ in iterate_with_progress(binned.columns, "choosing parents", progress):
        i = max(best_weights, key=best_weights.__getitem__)
        del best_weights[i]
        for j in best_weights:
            weight = sum(
                compute_penalized_information(
                    rows.get_categories(i), rows.get_categories(j), missing
                )
                for rows in by_class
            )
            if weight > best_weights[j] + tolerance:
                parents[j], best_weights[j] = i, weight
    return parents


def check_pair_count(feature_count: int) -> None:
    """Refuse to compare every pair among too many features."""
    if feature_count > MAX_PAIRED_FEATURES:
        raise DataError(
            f"{feature_count:,} features are over the limit of {MAX_PAIRED_FEATURES} for pairs; "
            "use `drop`"
        )

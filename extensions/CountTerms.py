"""The terms that are estimated by counting.

All use one estimate. Without parents it is naive Bayes', and each further parent refines the
estimate before it, to which it is smoothed by m = 10 pseudo-rows:

    P(v | k)       = (N_kv + 1) / (N_k + |F_j|)
    P(v | u, k)    = (N_kuv + m P(v | k)) / (N_ku + m)
    P(v | u, w, k) = (N_kuwv + m P(v | u, k)) / (N_kuw + m)

A parent's value that training never saw has counts of 0, which leaves the estimate as it was.
A value v that training never saw contributes 0 to the score.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import add, getitem, sub
from typing import Any, NamedTuple

from BatchNaiveBayes import add_counts, count_values
from BatchScoring import CategoryTerms, Scores, Terms
from Columns import Column, encode_column, make_item_getter, pair_columns
from CountTables import estimate_conditional
from ModelTerms import CandidateClasses, RowExplainer, RowInputs, RowScorer, TermInputs
from NaiveBayes import log_probability
from Partition import MISSING

MIN_LOG = -20.0  # the floor of a log probability, so that without smoothing no term is infinite
MIN_PROBABILITY = math.exp(MIN_LOG)
CACHED_CELL_COUNT = 512  # for each term, when rows are scored one by one

type Cell = tuple[Any, ...]  # a feature's value v, and then its parents' values
type Counts = dict[Cell, list[int]]  # indexed [cell][k]


class CountOptions(NamedTuple):
    K: int
    smoothing: float
    missing: str  # "category" or "ignore"


@dataclass(frozen=True)
class CountTerm(ABC):
    """A term that is a function of the counts for P(features[0] | features[1:], k)."""

    features: list[str]
    counts: Counts  # N_kv, N_kuv and N_kuwv, under the keys (v,), (v, u) and (v, u, w)
    totals: Counts  # N_k, N_ku and N_kuw, under the keys (), (u,) and (u, w)
    domain_size: int  # |F_j|
    smoothing: float

    @abstractmethod
    def score_cell(self, cell: Cell, estimates: Estimates) -> list[float]:
        """The term for every class k."""

    def encode_cells(self, inputs: TermInputs) -> Column:
        """Each row's cell."""
        return zip_columns([inputs.get_categories(j) for j in self.features])

    def get_cell(self, row: RowInputs) -> Cell:
        return tuple([row.categories[j] for j in self.features])

    def make_scorer(self, inputs: TermInputs, weight: float) -> Terms:
        cells, estimates = self.encode_cells(inputs), Estimates(self)
        scores = [self.score_cell(cell, estimates) for cell in cells.values]
        return CategoryTerms(cells, [[weight * score for score in by_class] for by_class in scores])

    def divide_scores(self, cell: Cell, estimates: Estimates, weight: float) -> list[list[float]]:
        """The first feature gets the term without parents, and all divide the rest equally."""
        alone = [weight * score for score in self.score_cell(cell[:1], estimates)]
        whole = [weight * score for score in self.score_cell(cell, estimates)]
        share = [gain / len(cell) for gain in map(sub, whole, alone)]
        return [list(map(add, alone, share))] + [share] * (len(cell) - 1)

    def make_feature_scorers(self, inputs: TermInputs, weight: float) -> dict[str, Terms]:
        cells, estimates = self.encode_cells(inputs), Estimates(self)
        by_cell = [self.divide_scores(cell, estimates, weight) for cell in cells.values]
        return {
            j: CategoryTerms(cells, [scores[i] for scores in by_cell])
            for i, j in enumerate(self.features)
        }

    def make_row_scorer(self, weight: float) -> RowScorer:
        @lru_cache(maxsize=CACHED_CELL_COUNT)
        def get_scores(cell: Cell) -> list[float]:
            return [weight * score for score in self.score_cell(cell, Estimates(self))]

        return lambda row: get_scores(self.get_cell(row))

    def make_row_explainer(self, weight: float) -> RowExplainer:
        @lru_cache(maxsize=CACHED_CELL_COUNT)
        def get_scores(cell: Cell) -> dict[str, list[float]]:
            return dict(zip(self.features, self.divide_scores(cell, Estimates(self), weight)))

        return lambda row: get_scores(self.get_cell(row))

    def score_left_out(self, inputs: TermInputs, classes: CandidateClasses) -> Scores:
        cells = self.encode_cells(inputs)
        get_by_row, zeros = make_item_getter(cells.codes), [0.0] * len(self.totals[()])
        # Without its only row, a value is one that training never saw.
        known = [sum(self.counts.get(cell[:1], ())) > 1 for cell in cells.values]

        def score_rows(estimates: Estimates) -> Sequence[list[float]]:
            return get_by_row(
                [
                    self.score_cell(cell, estimates) if is_known else zeros
                    for cell, is_known in zip(cells.values, known)
                ]
            )

        # Leaving a row out changes the counts of its own class only.
        own, other = score_rows(Estimates(self, removed=1)), score_rows(Estimates(self))
        labels, *negatives = classes
        return [
            list(map(getitem, own, labels)),
            *[list(map(getitem, other, ks)) for ks in negatives],
        ]


class Estimates(dict[Cell, list[float]]):
    """P(v | parents, k) for every k, computed when a cell is first looked up. An unknown v has 1.

    `removed` rows of the cell are first taken out of each class that has any.
    """

    def __init__(self, term: CountTerm, removed: int = 0) -> None:
        self.term, self.removed = term, removed

    def __missing__(self, cell: Cell) -> list[float]:
        self[cell] = probabilities = self.estimate_cell(cell)
        return probabilities

    def estimate_cell(self, cell: Cell) -> list[float]:
        term, K = self.term, len(self.term.totals[()])
        if cell[:1] not in term.counts:
            return [1.0] * K
        counts, totals = term.counts.get(cell, [0] * K), term.totals.get(cell[1:], [0] * K)
        if self.removed:
            counts = [N - self.removed if N else 0 for N in counts]
            totals = [N - self.removed if N else 0 for N in totals]
        if len(cell) == 1:
            return list(map(self.estimate_without_parents, counts, totals))
        without_parent = self[cell[:-1]]
        return list(map(estimate_conditional, counts, totals, without_parent, [term.smoothing] * K))

    def estimate_without_parents(self, N_kv: int, N_k: int) -> float:
        if N_k == 0:
            return 1 / self.term.domain_size
        return math.exp(log_probability(N_kv, N_k, self.term.domain_size, self.term.smoothing))


class TreeTerm(CountTerm):
    """log P(x_j | x_p(j), k), as in tree-augmented naive Bayes; or log P(x_j | k) for a root."""

    def score_cell(self, cell: Cell, estimates: Estimates) -> list[float]:
        return compute_logs(estimates[cell])

    def get_parent(self) -> str | None:
        return self.features[1] if len(self.features) > 1 else None

    def get_domain(self) -> list[Any]:
        return [cell[0] for cell in self.counts if len(cell) == 1]


class InteractionTerm(CountTerm):
    """What one more parent adds: log P(x_j | x_i, k) - log P(x_j | k) for a pair outside the
    tree, and log P(x_j | x_p(j), x_i, k) - log P(x_j | x_p(j), k) for a second parent.

    As a ratio it counts no evidence again that the tree has, and is 0 if x_i or x_j is unknown.
    """

    def score_cell(self, cell: Cell, estimates: Estimates) -> list[float]:
        return list(
            map(sub, compute_logs(estimates[cell]), compute_logs(estimates[cell[:-1] or cell]))
        )


class NumberCategoryTerm(CountTerm):
    """log P(x_j | k) with each distinct number as a category, for codes that have no order."""

    def score_cell(self, cell: Cell, estimates: Estimates) -> list[float]:
        return compute_logs(estimates[cell])

    def encode_cells(self, inputs: TermInputs) -> Column:
        return zip_columns([convert_to_categories(inputs.get_numbers(self.features[0]))])

    def get_cell(self, row: RowInputs) -> Cell:
        return (row.numbers[self.features[0]],)


def compute_logs(probabilities: list[float]) -> list[float]:
    return [math.log(P) if P > MIN_PROBABILITY else MIN_LOG for P in probabilities]


def convert_to_categories(numbers: Sequence[float]) -> Column:
    return encode_column([MISSING if x != x else x for x in numbers])


def zip_columns(columns: Sequence[Column]) -> Column:
    """The columns as one, whose values are tuples."""
    cells = Column([(value,) for value in columns[0].values], columns[0].codes)
    for column in columns[1:]:
        pairs = pair_columns(cells, column)
        cells = Column([(*cell, value) for cell, value in pairs.values], pairs.codes)
    return cells


def count_term[T: CountTerm](
    kind: type[T],
    columns: dict[str, Column],
    labels: Column,
    options: CountOptions,
    domain: Iterable[Any] = (),
) -> T:
    """The term of a feature and its parents, counted over the rows whose label is not None."""
    K = options.K
    labels = labels.map_values(lambda k: K if k is None else k)
    counted = count_values(zip_columns(list(columns.values())), labels, K + 1)
    cells = {cell: by_class[:K] for cell, by_class in counted.items() if any(by_class[:K])}
    return make_count_term(kind, list(columns), cells, options, domain)


def make_count_term[T: CountTerm](
    kind: type[T], features: list[str], cells: Counts, options: CountOptions, domain: Iterable[Any]
) -> T:
    """The term of the counts in `cells`. A value v that only they have joins `domain`."""
    K, ignore_missing = options.K, options.missing == "ignore"
    counts: Counts = {(v,): [0] * K for v in domain if not (ignore_missing and v == MISSING)}
    totals: Counts = {(): [0] * K}
    for cell, by_class in cells.items():
        length = cell.index(MISSING) if ignore_missing and MISSING in cell else len(cell)
        for stop in range(1, length + 1):
            add_counts(counts, cell[:stop], by_class)
            add_counts(totals, cell[1:stop], by_class)
    domain_size = sum(len(cell) == 1 for cell in counts)
    return kind(features, counts, totals, domain_size, options.smoothing)

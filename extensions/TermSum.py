"""A trained weighted model's terms, and how a table is scored by them."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from BatchScoring import Scores, Terms, sum_terms
from Columns import Column
from CountTerms import TreeTerm
from Discretization import bin_numbers
from ModelTerms import RowInputs, RowScorer, TermInputs, WeightedTerm, scale_numbers
from Partition import FeatureDomains


class TermSum(NamedTuple):
    terms: list[WeightedTerm]
    edges: dict[str, list[float]]  # where each numeric feature is cut into bins
    bounds: dict[str, tuple[float, float]]  # for `scale_numbers`

    def get_tree_terms(self) -> dict[str, tuple[TreeTerm, float]]:
        """Each feature's tree term, with its weight."""
        return {t.features[0]: (t, weight) for t, weight in self.terms if isinstance(t, TreeTerm)}

    def get_domains(self) -> FeatureDomains:
        """Each feature's values in training. A numeric feature has none."""
        by_feature = self.get_tree_terms().items()
        return {j: [] if j in self.edges else term.get_domain() for j, (term, _) in by_feature}

    def make_inputs(
        self, nominal: Mapping[str, Column], numeric: Mapping[str, Sequence[float]]
    ) -> TermInputs:
        """The inputs for these columns. Numbers are binned or scaled when first read."""

        @cache
        def get_categories(j: str) -> Column:
            return nominal[j] if j in nominal else bin_numbers(numeric[j], self.edges[j])

        @cache
        def get_scaled(j: str) -> Sequence[float]:
            return array("d", scale_numbers(numeric[j], *self.bounds[j]))

        return TermInputs(get_categories, numeric.__getitem__, get_scaled)

    def make_scorers(self, inputs: TermInputs) -> list[Terms]:
        return [term.make_scorer(inputs, weight) for term, weight in self.terms if weight]

    def make_row_inputs(self, row: Mapping[str, Any]) -> RowInputs:
        """The inputs for one row of categories as training spelled them, and finite numbers."""
        bins = {j: bisect_left(edges, row[j]) for j, edges in self.edges.items()}
        scaled = {j: scale_numbers([row[j]], *bounds)[0] for j, bounds in self.bounds.items()}
        return RowInputs({**row, **bins}, row, scaled)

    def make_row_scorers(self) -> list[RowScorer]:
        return [term.make_row_scorer(weight) for term, weight in self.terms if weight]

    def make_feature_scorers(self, inputs: TermInputs) -> dict[str, Terms]:
        """Each feature's part of all the terms."""
        by_feature = defaultdict(list)
        for term, weight in self.terms:
            for j, scorer in term.make_feature_scorers(inputs, weight).items():
                by_feature[j].append(scorer)
        return {j: partial(add_scorers, scorers) for j, scorers in by_feature.items()}


def add_scorers(scorers: list[Terms], rows: slice) -> Scores:
    return sum_terms([scorer(rows) for scorer in scorers])

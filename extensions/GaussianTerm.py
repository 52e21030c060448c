"""The term of one number's distance from each class's mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from BatchScoring import Scores, Terms
from CellValues import remove_missing
from ModelTerms import CandidateClasses, RowExplainer, RowInputs, RowScorer, TermInputs

MIN_VARIANCE = 1e-20  # of numbers from 0 to 1; less is rounding error


@dataclass(frozen=True)
class GaussianTerm:
    """-(z_j - mean_k)^2 / (2 variance), where z_j is the scaled number. A missing one gives 0.

    It keeps the order and the distances that bins lose. The classes share the variance, so the
    term is linear in z_j but for a summand that they also share; bins capture any other shape.
    """

    feature: str
    means: list[float]
    sizes: list[float]  # the rows behind each mean, with its pseudo-row
    variance: float

    def make_scorer(self, inputs: TermInputs, weight: float) -> Terms:
        column, factor = inputs.get_scaled(self.feature), -weight / (2 * self.variance)

        def score_rows(rows: slice) -> Scores:
            zs = column[rows]
            return [
                [factor * (z - mean) * (z - mean) if z == z else 0.0 for z in zs]  # NaN != NaN
                for mean in self.means
            ]

        return score_rows

    def make_feature_scorers(self, inputs: TermInputs, weight: float) -> dict[str, Terms]:
        return {self.feature: self.make_scorer(inputs, weight)}

    def make_row_scorer(self, weight: float) -> RowScorer:
        factor = -weight / (2 * self.variance)

        def score_row(row: RowInputs) -> list[float]:
            z = row.scaled[self.feature]
            return [factor * (z - mean) * (z - mean) for mean in self.means]

        return score_row

    def make_row_explainer(self, weight: float) -> RowExplainer:
        score_row = self.make_row_scorer(weight)
        return lambda row: {self.feature: score_row(row)}

    def score_left_out(self, inputs: TermInputs, classes: CandidateClasses) -> Scores:
        zs, means, factor = inputs.get_scaled(self.feature), self.means, -1 / (2 * self.variance)
        # Without the row, the mean of its class of N rows is N / (N - 1) times as far away.
        own_factors = [factor * (N / (N - 1)) ** 2 if N > 1 else 0.0 for N in self.sizes]
        factors = [own_factors] + [[factor] * len(means)] * (len(classes) - 1)
        return [
            [by_class[k] * (d := z - means[k]) * d if z == z else 0.0 for z, k in zip(zs, ks)]
            for by_class, ks in zip(factors, classes)
        ]


def fit_gaussian(feature: str, zs_by_class: Sequence[Sequence[float]]) -> GaussianTerm | None:
    """The term for each class's scaled numbers, or None if they are all equal."""
    groups = [remove_missing(zs) for zs in zs_by_class]
    counts, sums = list(map(len, groups)), list(map(sum, groups))
    n = sum(counts)
    if n == 0:
        return None
    center = sum(sums) / n
    class_means = [total / N if N else center for total, N in zip(sums, counts)]
    within = sum(math.dist(zs, [mean] * len(zs)) ** 2 for zs, mean in zip(groups, class_means)) / n
    between = sum(N * (mean - center) ** 2 for N, mean in zip(counts, class_means)) / n
    if within + between < MIN_VARIANCE:
        return None

    # A pseudo-row at the center shrinks the mean of a small class. The better the number separates
    # the classes, the less that row counts. The floor keeps classes of constant value apart.
    variance = max(within, (within + between) / n)
    pseudo_count = variance / (within + between)
    sizes = [N + pseudo_count for N in counts]
    means = [(total + pseudo_count * center) / size for total, size in zip(sums, sizes)]
    return GaussianTerm(feature, means, sizes, variance)

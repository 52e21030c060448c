"""The term of several numbers together: linear discriminant analysis."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import repeat
from math import sumprod
from operator import sub
from typing import NamedTuple

from BatchScoring import Scores, Terms
from LinearAlgebra import Matrix, Vector, compute_gram_matrix, invert_matrix, multiply_vector
from ModelTerms import CandidateClasses, RowExplainer, RowInputs, RowScorer, TermInputs

MIN_VARIANCE = 1e-12  # of numbers from 0 to 1; keeps the covariance invertible despite rounding
LARGE_SAMPLE_RATIO = 20  # With so many rows for each feature, a row's leverage hardly matters.

type Pattern = tuple[int, ...]  # the indexes of a row's missing numbers
type Discriminants = Callable[[Pattern, int], tuple[Vector, float]]


class Rows(NamedTuple):
    vectors: list[Sequence[float]]  # each row's scaled numbers, with 0 for a missing one
    patterns: list[Pattern]

    def score_classes(self, discriminants: Discriminants, classes: Iterable[int]) -> Vector:
        """The term of each row, for the class that `classes` gives for it."""
        by_row = zip(self.vectors, map(discriminants, self.patterns, classes))
        return [sumprod(a, z) + b for z, (a, b) in by_row]

    def score_class(self, discriminants: Discriminants, k: int) -> Vector:
        """The term of each row for class k. Complete rows share one discriminant."""
        if any(self.patterns):
            return self.score_classes(discriminants, repeat(k))
        a, b = discriminants((), k)
        return [sumprod(a, z) + b for z in self.vectors]


@dataclass(frozen=True)
class JointGaussianTerm:
    """log N(z; mean_k, covariance), without the summands that all classes share:

        the sum over features j of a_kj (z_j - mean_kj / 2),  where a_k = P mean_k

    P is the inverse of the covariance, and both z and the means are measured from `center`. The
    covariance counts correlated numbers once, and finds evidence in their differences. A row's
    missing numbers are marginalized out.
    """

    features: list[str]
    center: Vector
    means: Matrix  # indexed [k][j]
    sizes: list[int]  # the rows behind each mean: those that have all of the numbers
    precision: Matrix  # P

    def make_scorer(self, inputs: TermInputs, weight: float) -> Terms:
        columns = list(map(inputs.get_scaled, self.features))
        discriminants = self.make_discriminants(weight)

        def score_rows(row_slice: slice) -> Scores:
            rows = read_rows([column[row_slice] for column in columns])
            return [rows.score_class(discriminants, k) for k in range(len(self.means))]

        return score_rows

    def make_feature_scorers(self, inputs: TermInputs, weight: float) -> dict[str, Terms]:
        columns = list(map(inputs.get_scaled, self.features))
        discriminants = self.make_discriminants(weight)

        @lru_cache(maxsize=1)  # The features are asked for the same rows in turn.
        def get_coefficients(row_slice: slice) -> tuple[Rows, list[Matrix]]:
            rows = read_rows([column[row_slice] for column in columns])
            classes = range(len(self.means))
            return rows, [[discriminants(p, k)[0] for p in rows.patterns] for k in classes]

        def score_rows(j: int, row_slice: slice) -> Scores:
            rows, coefficients = get_coefficients(row_slice)
            return [
                [a[j] * (z[j] - midpoint) for z, a in zip(rows.vectors, by_row)]
                for midpoint, by_row in zip(self.compute_midpoints(j), coefficients)
            ]

        return {name: partial(score_rows, j) for j, name in enumerate(self.features)}

    def make_row_scorer(self, weight: float) -> RowScorer:
        by_class = list(map(partial(self.make_discriminants(weight), ()), range(len(self.means))))

        def score_row(row: RowInputs) -> Vector:
            z = [row.scaled[j] for j in self.features]
            return [sumprod(a, z) + b for a, b in by_class]

        return score_row

    def make_row_explainer(self, weight: float) -> RowExplainer:
        discriminants = self.make_discriminants(weight)
        coefficients = zip(*[discriminants((), k)[0] for k in range(len(self.means))])
        lines = {  # indexed [feature][k]
            name: list(zip(by_class, self.compute_midpoints(j)))
            for j, (name, by_class) in enumerate(zip(self.features, coefficients))
        }
        return lambda row: {
            name: [a * (row.scaled[name] - midpoint) for a, midpoint in by_class]
            for name, by_class in lines.items()
        }

    def compute_midpoints(self, j: int) -> Vector:
        """For each class, the value of feature j that adds 0 to the term."""
        return [self.center[j] + mean[j] / 2 for mean in self.means]

    def make_discriminants(self, weight: float = 1.0) -> Discriminants:
        """The function from a pattern and k to the a and b for which the weighted term is a z + b.

        Without the numbers at the indexes m, the marginal Gaussian of the others has the precision
        P - P[:, m] inverse(P[m, m]) P[m, :], which is 0 at m.
        """

        @cache
        def get_coefficients(k: int) -> Vector:
            return [weight * a_j for a_j in multiply_vector(self.precision, self.means[k])]

        @lru_cache(maxsize=256)
        def get_projection(pattern: Pattern) -> tuple[Matrix, Matrix]:
            columns = [[row[j] for j in pattern] for row in self.precision]
            return columns, invert_matrix([columns[j] for j in pattern])

        @lru_cache(maxsize=8192)
        def get_discriminant(pattern: Pattern, k: int) -> tuple[Vector, float]:
            a = get_coefficients(k)
            if pattern:
                columns, inverse = get_projection(pattern)
                solution = multiply_vector(inverse, [a[j] for j in pattern])
                a = list(map(sub, a, multiply_vector(columns, solution)))
                for j in pattern:
                    a[j] = 0.0  # exactly, whatever the rounding
            return a, -sumprod(a, self.center) - sumprod(a, self.means[k]) / 2

        return get_discriminant

    def score_left_out(self, inputs: TermInputs, classes: CandidateClasses) -> Scores:
        """A complete row of class y has the residual r = z - mean_y, and the leverage h = r' P r.

        Without the row, z lies c r from the mean of y, where c = N_y / (N_y - 1), and the scatter
        matrix loses c r r'. By Sherman and Morrison's formula, that adds c (d' P r)^2 / (n - c h)
        to the squared distance d' P d of any d.
        """
        rows = read_rows(list(map(inputs.get_scaled, self.features)))
        discriminants, labels, n = self.make_discriminants(), classes[0], sum(self.sizes)

        @cache
        def get_separation(y: int, k: int) -> float:
            """(mean_y - mean_k)' P (mean_y - mean_k)"""
            difference = map(sub, discriminants((), y)[0], discriminants((), k)[0])
            return sumprod(difference, map(sub, self.means[y], self.means[k]))

        own, *negatives = [rows.score_classes(discriminants, ks) for ks in classes]
        for i, (z, pattern, y) in enumerate(zip(rows.vectors, rows.patterns, labels)):
            if pattern:  # An incomplete row is in no estimate.
                continue
            if self.sizes[y] == 1:  # The mean of a class without rows is the center.
                own[i] = 0.0
                continue
            c, h = self.sizes[y] / (self.sizes[y] - 1), self.compute_leverage(z, y, n)
            factor = c / (n - c * h)
            for scores, ks in zip(negatives, classes[1:]):
                product = h + own[i] - scores[i] - get_separation(y, ks[i]) / 2  # d' P r
                scores[i] -= factor * product**2 / 2
            own[i] -= ((c * c - 1) * h + factor * (c * h) ** 2) / 2
        return [own, *negatives]

    def compute_leverage(self, z: Sequence[float], y: int, n: int) -> float:
        """r' P r, or for a large sample its mean, which saves a product with P for every row."""
        if n >= LARGE_SAMPLE_RATIO * len(z):
            return len(z)
        r = list(map(sub, map(sub, z, self.center), self.means[y]))
        return sumprod(r, multiply_vector(self.precision, r))


def read_rows(columns: Sequence[Sequence[float]]) -> Rows:
    rows = Rows(list(zip(*columns)), [()] * len(columns[0]))
    for i, total in enumerate(map(sum, rows.vectors)):
        if math.isnan(total):
            z = rows.vectors[i]
            rows.patterns[i] = tuple([j for j, z_j in enumerate(z) if math.isnan(z_j)])
            rows.vectors[i] = [0.0 if math.isnan(z_j) else z_j for z_j in z]
    return rows


def fit_joint_gaussian(
    features: list[str], columns: Sequence[Sequence[float]], class_slices: Sequence[slice]
) -> JointGaussianTerm:
    """The term for columns of scaled numbers, of which none is missing."""
    sizes, n = [rows.stop - rows.start for rows in class_slices], len(columns[0])
    center = [sum(zs) / n for zs in columns]
    centroids = [
        [sum(zs[rows]) / N for zs in columns] if N else center
        for rows, N in zip(class_slices, sizes)
    ]
    means = [list(map(sub, centroid, center)) for centroid in centroids]
    residuals = [
        [z - mean for rows, mean in zip(class_slices, class_means) for z in zs[rows]]
        for zs, class_means in zip(columns, zip(*centroids))
    ]
    scatter = compute_gram_matrix(residuals)
    # One pseudo-row, of independent numbers with their overall variances, makes it invertible.
    for j, row in enumerate(scatter):
        between = sum(N * mean[j] ** 2 for N, mean in zip(sizes, means))
        row[j] += max((row[j] + between) / n, MIN_VARIANCE * n)
    precision = [[n * entry for entry in row] for row in invert_matrix(scatter)]
    return JointGaussianTerm(features, center, means, sizes, precision)

"""The significance tests and confidence intervals of the proxy audit."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from Partition import ConfusionMatrix
from run_NB import balanced_error_rate

Z_95 = 1.96  # the half-width of a 95% interval, in standard errors
FEATURE_Z = 3  # the standard deviations of one feature's chi-square that are attributed to noise


class Interval(NamedTuple):
    low: float
    high: float


def compute_chi_square_score[V](
    positive_counts: Mapping[V, int],
    negative_counts: Mapping[V, int],
    z: float = FEATURE_Z,
    design_effect: float = 1.0,
) -> float:
    """Pearson's chi-square per row, less its mean and z standard deviations under independence.

    A feature that is independent of the class scores below 0, however many values it has.
    Dependent rows multiply its chi-square by the `design_effect`.
    """
    totals = Counter(positive_counts) + Counter(negative_counts)
    n = totals.total()
    p = sum(positive_counts.values()) / n  # the expected fraction of positives among a value's N
    squares = sum((positive_counts.get(v, 0) - N * p) ** 2 / N for v, N in totals.items())
    chi_square = squares / (p * (1 - p))
    # Under independence each value adds 1, with a variance of 2 and a correction if N is small.
    mean = len(totals) - 1
    variance = sum(2 + (1 / (p * (1 - p)) - 6) / N for N in totals.values())
    return (chi_square - design_effect * (mean + z * math.sqrt(max(2, variance)))) / n


def compute_auc_interval(auc: float, m: float, n: float, z: float) -> Interval:
    """Wilson's interval for the AUC of m positives and n negatives.

    It excludes 0.5 exactly where Mann and Whitney's test does.

    >>> [round(bound, 2) for bound in compute_auc_interval(1.0, 10, 10, 1.96)]
    [0.79, 1.0]
    """
    # The bounds are the two solutions A of (auc - A)^2 = c A (1 - A).
    c = z * z * (m + n + 1) / (3 * m * n)
    centre = auc + c / 2
    radius = math.sqrt(c * auc * (1 - auc) + c * c / 4)
    return Interval(max(0.0, (centre - radius) / (1 + c)), min(1.0, (centre + radius) / (1 + c)))


def compute_ber(matrix: ConfusionMatrix) -> float | None:
    """The balanced error rate, or None if a class has no rows."""
    return balanced_error_rate(matrix) if all(any(row) for row in matrix) else None


def compute_ber_interval(matrix: ConfusionMatrix, design_effect: float = 1.0) -> list[float] | None:
    """A 95% interval for the BER, from each class's binomial variance.

    As in Agresti and Coull's interval, two correct and two incorrect pseudo-observations, divided
    among the classes, keep the variance of a small class above 0.
    """
    ber = compute_ber(matrix)
    if ber is None:
        return None
    K = len(matrix)
    pseudocount = 2 / K
    rates, variances = [], []
    for k, row in enumerate(matrix):
        n = sum(row) / design_effect + 2 * pseudocount
        p = ((sum(row) - row[k]) / design_effect + pseudocount) / n
        rates.append(p)
        variances.append(p * (1 - p) / n)
    centre = sum(rates) / K
    radius = Z_95 * math.sqrt(sum(variances)) / K
    # The pseudocounts shift the centre, but the interval must still contain the measured BER.
    low, high = min(ber, centre - radius), max(ber, centre + radius)
    return [max(0.0, low), min(1.0, high)]


def bound_log_binomial_tail(successes: int, failures: int, p: float) -> float:
    """Chernoff's bound on log P(this many successes or more), if each has the probability p."""
    N = successes + failures
    divergence = successes * math.log(successes / N / p)
    if failures:
        divergence += failures * math.log(failures / N / (1 - p))
    return -divergence

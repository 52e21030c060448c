"""Repeating a computation on factors in decimals, if floats underflow or overflow."""

import math
from collections.abc import Callable, Iterable
from typing import Any
lazy import copy
lazy import decimal

from EliminationTrace import StepLog
from FactorChecks import ImpossibleEvidenceError
from FactorLayout import FlatTable

# Floats lose only terms below about 1e-300, which are negligible in a total above this.
MIN_SAFE_TOTAL = 1e-100
DECIMAL_DIGITS = 19  # more than a float has, and the most that fit in one machine word


def run_without_underflow[F: FlatTable](
    compute: Callable[[list[F]], list[F]], factors: list[F], log: StepLog[F], max_growth: float = 1
) -> tuple[Any, list[F]]:
    """P(evidence), and the results of `compute(factors)`, which may be rescaled.

    Each result of `compute` must sum to P(evidence). `max_growth` is the most by which the factors
    can multiply a term that has underflowed.
    """
    results = compute(factors)
    total = sum(results[0].values)
    if MIN_SAFE_TOTAL * max_growth < total < math.inf:
        return total, results
    context = decimal.Context(prec=DECIMAL_DIGITS, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
    with decimal.localcontext(context):
        converted = [map_values(context.create_decimal_from_float, factor) for factor in factors]
        log.discard_steps()
        log.transfer_numbers(factors, converted)
        results = compute(converted)
        total = sum(results[0].values)
        if total == 0:
            raise ImpossibleEvidenceError
        return total, [map_values(lambda value: float(value / total), f) for f in results]


def compute_max_growth(factors: Iterable[FlatTable]) -> float:
    """The most that a product of some of the factors can multiply a number by: 1 for a network."""
    return math.prod(max(1, *factor.values) for factor in factors)


def map_values[F: FlatTable](function: Callable[[Any], Any], factor: F) -> F:
    result = copy.copy(factor)
    result.values = list(map(function, factor.values))
    return result

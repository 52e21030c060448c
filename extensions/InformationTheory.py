"""Entropy and mutual information."""

import math
from collections.abc import Iterable

from Columns import Column, count_code_pairs
from Partition import MISSING


def compute_entropy(counts: Iterable[int]) -> float:
    """H = -sum of p log2 p, in bits."""
    counts = [N for N in counts if N]
    n = sum(counts)
    return math.fsum(N / n * math.log2(n / N) for N in counts)


def compute_mutual_information(
    x: Column, y: Column, missing: str
) -> tuple[float, list[int], list[int]]:
    """The gain I(X; Y) = H(X) + H(Y) - H(X, Y), and the counts of X's and of Y's values."""
    x_counts, y_counts, joint = [0] * len(x.values), [0] * len(y.values), []
    for (a, b), N in count_code_pairs(x, y, use_cache=True).items():
        if missing == "ignore" and MISSING in (x.values[a], y.values[b]):
            continue
        x_counts[a] += N
        y_counts[b] += N
        joint.append(N)
    gain = compute_entropy(x_counts) + compute_entropy(y_counts) - compute_entropy(joint)
    return max(0.0, gain), [N for N in x_counts if N], [N for N in y_counts if N]


def compute_penalized_information(x: Column, y: Column, missing: str) -> float:
    """n I(X; Y) in nats, less 1 for each probability that linking them adds (Akaike's rule)."""
    bits, x_counts, y_counts = compute_mutual_information(x, y, missing)
    n = sum(x_counts)
    if n == 0:
        return 0.0
    return n * bits * math.log(2) - (len(x_counts) - 1) * (len(y_counts) - 1)

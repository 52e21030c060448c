"""Multiplying factors and summing out variables in one pass, without storing a large product."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import batched, chain, combinations, compress, product, repeat, starmap
from operator import mul
from typing import Any, NamedTuple

from Factor import Factor, make_factor
from FactorChecks import merge_domains
from FactorLayout import (
    MAX_SMALL_TABLE,
    Domains,
    align_values,
    count_entries,
    exclude_variables,
    make_aligner,
)

MAX_PAIRED_FACTORS = 6  # Among more, trying every pair takes longer than the best one saves.
# Skipping a matrix's zeros takes time. It is repaid when:
MIN_ZERO_FRACTION = 1 / 3  # more than this fraction of its entries are zeros,
MIN_SPARSE_COLUMNS = 12  # and each would be multiplied by at least this many numbers.


class Reduction(NamedTuple):
    """How a variable is removed: by the sum over its states, or by the maximum."""

    reduce_row: Callable[[Sequence[Any]], Any]
    reduce_products: Callable[[Sequence[Any], Sequence[Any]], Any]  # the same, for xs[i] * ys[i]


SUM = Reduction(sum, math.sumprod)
MAX = Reduction(max, lambda xs, ys: max(map(mul, xs, ys)))


def compute_marginal(factors: list[Factor], kept: Container[str]) -> Factor:
    """The product, with all but the `kept` variables summed out."""
    return sum_product(factors, [name for name in merge_domains(factors) if name not in kept])


def sum_product(
    factors: list[Factor], hidden: Sequence[str] = (), reduction: Reduction = SUM
) -> Factor:
    """The product with the hidden variables summed out. The others may come in any order."""
    kept: Domains = {}
    for factor in factors:
        kept |= factor.domains
    summed = {name: kept.pop(name) for name in hidden}
    domains = kept | summed  # Each sum is then over a row of adjacent entries.
    variables, shape = tuple(domains), tuple(map(len, domains.values()))
    if len(factors) > 1 and math.prod(shape) > MAX_SMALL_TABLE:
        return multiply_pairwise(factors, summed, reduction)
    entries: Sequence[Any] = [1]  # the product of no factors
    for i, factor in enumerate(factors):
        # This is `align_values(factor, domains)`, with the shape computed once for all factors.
        axis_indexes = tuple(map(variables.index, factor.domains))
        values = make_aligner(shape, axis_indexes)(factor.values)
        entries = values if i == 0 else list(map(mul, entries, values))
    if hidden:
        entries = list(map(reduction.reduce_row, batched(entries, count_entries(summed))))
    return make_factor(kept, entries)


def multiply_pairwise(factors: list[Factor], hidden: Domains, reduction: Reduction) -> Factor:
    """`sum_product` for large factors: two at a time, with each sum as early as possible."""
    factors = sorted(factors, key=lambda factor: len(factor.values), reverse=True)
    factors_by_variable = {name: {f for f in factors if name in f.domains} for name in hidden}

    def find_summable(f: Factor, g: Factor) -> Domains:
        """The hidden variables that no factor contains but f and g."""
        return {name: hidden[name] for name, fs in factors_by_variable.items() if fs <= {f, g}}

    def count_result_entries(pair: tuple[int, int]) -> int:
        f, g = factors[pair[0]], factors[pair[1]]
        return count_entries(f.domains | g.domains) // count_entries(find_summable(f, g))

    while len(factors) > 1:
        last = len(factors) - 1
        if len(factors) <= MAX_PAIRED_FACTORS:
            pairs = list(combinations(range(len(factors)), 2))
        else:  # Pair the smallest factor with one of the next smallest.
            pairs = [(i, last) for i in range(last - MAX_PAIRED_FACTORS, last)]
        i, j = min(pairs, key=count_result_entries)
        f, g = factors.pop(j), factors[i]
        summed = find_summable(f, g)
        result = multiply_pair(f, g, summed, reduction)
        factors[i] = result
        for name in summed:
            del factors_by_variable[name]
        for name in factors_by_variable.keys() & result.domains.keys():
            factors_by_variable[name] -= {f, g}
            factors_by_variable[name].add(result)
    return factors[0]


def multiply_pair(f: Factor, g: Factor, summed: Domains, reduction: Reduction) -> Factor:
    """f * g with the `summed` variables removed, by the fastest method for their size."""
    if count_entries(f.domains | g.domains) <= MAX_SMALL_TABLE:
        return sum_product([g, f], list(summed), reduction)
    if summed and reduction is SUM:
        for left, right in [(f, g), (g, f)]:
            column_count = count_entries(exclude_variables(right.domains, left.domains | summed))
            if column_count >= MIN_SPARSE_COLUMNS and is_sparse(left):
                return multiply_sparse_matrices(left, right, summed)
    return multiply_matrices(f, g, summed, reduction)


def multiply_matrices(f: Factor, g: Factor, summed: Domains, reduction: Reduction) -> Factor:
    """f * g with the `summed` variables removed, as a batch of matrix products.

    For each assignment of the variables that f and g share and keep, each is a matrix whose rows
    range over the summed variables. Each pair of a row of f and a row of g gives one entry.
    """
    shared, f_only, g_only = partition_variables(f, g, summed)
    f_matrices = iterate_matrices(f, shared, f_only, summed)
    g_matrices = iterate_matrices(g, shared, g_only, summed)
    row_pairs = chain.from_iterable(map(product, f_matrices, g_matrices))
    entries = starmap(reduction.reduce_products if summed else mul, row_pairs)
    return make_factor(shared | f_only | g_only, list(entries))


def multiply_sparse_matrices(f: Factor, g: Factor, summed: Domains) -> Factor:
    """`multiply_matrices`, skipping f's zeros: each row of f gives a weighted sum of g's rows."""
    shared, f_only, g_only = partition_variables(f, g, summed)
    f_matrices = iterate_matrices(f, shared, f_only, summed)
    g_matrices = iterate_matrices(g, shared, summed, g_only)
    entries: list[Any] = []
    for f_matrix, g_matrix in zip(f_matrices, g_matrices):
        for f_row in f_matrix:
            weights = [weight for weight in f_row if weight]
            rows = list(compress(g_matrix, f_row))
            if not rows:
                entries += [f_row[0]] * len(g_matrix[0])  # a 0 of the factor's number type
            elif len(rows) == 1:
                entries += [weights[0] * x for x in rows[0]]
            else:
                entries += map(math.sumprod, repeat(weights), zip(*rows))
    return make_factor(shared | f_only | g_only, entries)


def partition_variables(f: Factor, g: Factor, summed: Domains) -> tuple[Domains, Domains, Domains]:
    """Of the variables that are not summed out: those of both, of f only, and of g only."""
    f_kept, g_kept = exclude_variables(f.domains, summed), exclude_variables(g.domains, summed)
    g_only = exclude_variables(g_kept, f_kept)
    return exclude_variables(g_kept, g_only), exclude_variables(f_kept, g_kept), g_only


def iterate_matrices(
    factor: Factor, shared: Domains, row_domains: Domains, column_domains: Domains
) -> Iterator[tuple[Any, ...]]:
    """A matrix for each assignment of `shared`. Without `column_domains`, a row is one number."""
    values = align_values(factor, shared | row_domains | column_domains)
    rows = batched(values, count_entries(column_domains)) if column_domains else values
    return batched(rows, count_entries(row_domains))


def is_sparse(factor: Factor) -> bool:
    return factor.values.count(0.0) > MIN_ZERO_FRACTION * len(factor.values)

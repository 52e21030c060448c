"""Cutting numbers into bins."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import batched, filterfalse, pairwise, repeat

from CellValues import format_number, has_missing, remove_missing
from Columns import BYTE, Column, compact_column, gather_rows, sample_rows
from Partition import MISSING

EDGE_SAMPLE_SIZE = 20_000  # enough to locate each edge to within half a per cent of the rows

# A numeric column needs no bins if it has at most this many values, with this many rows for each.
MAX_DISTINCT_NUMBERS = 100
MIN_ROWS_PER_NUMBER = 5
BINS = 10  # Otherwise it is cut into this many bins.


def compute_bin_edges(numbers: Sequence[float], bins: int = BINS) -> list[float]:
    """Where to cut numbers into bins of about equal size. A bin includes its upper edge."""
    known = remove_missing(numbers)
    known = sorted(gather_rows(known, sample_rows(len(known), EDGE_SAMPLE_SIZE)))
    edges = []
    start = 0  # the first number that has no bin yet
    # Each bin takes an equal fraction of the remainder, so a frequent value leaves the rest even.
    for bins_left in range(bins, 1, -1):
        if start == len(known):
            break
        edge = known[start + (len(known) - start - 1) // bins_left]
        start = bisect_left(known, math.nextafter(edge, math.inf))
        if start < len(known):  # Otherwise no number lies above this edge.
            edges.append(edge)
    return edges


def find_repeated_numbers(numbers: Sequence[float]) -> list[float]:
    """The distinct numbers if they are few, and otherwise none. As edges, they cut nothing."""
    max_count = min(MAX_DISTINCT_NUMBERS, max(BINS, len(numbers) // MIN_ROWS_PER_NUMBER))
    values: set[float] = set()
    for batch in batched(filterfalse(math.isnan, numbers), 1000):
        values.update(batch)
        if len(values) > max_count:
            return []
    return sorted(values)


def bin_numbers(numbers: Sequence[float], edges: list[float]) -> Column:
    """The numbers as categories: the index of each one's bin, or MISSING."""
    bins: Iterable[int] = map(bisect_left, repeat(edges), numbers)
    names: list[int | str] = [*range(len(edges) + 1), MISSING]
    if has_missing(numbers):
        missing_code = len(names) - 1
        bins = [missing_code if math.isnan(x) else b for x, b in zip(numbers, bins)]
    return compact_column(names, bytearray(bins) if len(names) <= BYTE else array("I", bins))


def make_bin_names(edges: list[float]) -> list[str]:
    """A name for each bin, of characters that a BIF file can hold.

    >>> make_bin_names([2.0, 3.5])
    ['up_to_2', 'over_2_up_to_3.5', 'over_3.5']
    """
    if not edges:
        return ["any"]
    texts = [format_number(edge) for edge in edges]
    inner = [f"over_{low}_up_to_{high}" for low, high in pairwise(texts)]
    return [f"up_to_{texts[0]}", *inner, f"over_{texts[-1]}"]

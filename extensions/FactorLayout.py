"""Index arithmetic on a table that is stored as a flat list, its last variable varying fastest."""

import math
from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from typing import Any, Protocol

from Columns import make_item_getter

type Domains = dict[str, tuple[str, ...]]  # the states of each variable
type Assignment = dict[str, str]  # one state for each of some variables
type Axis = tuple[int, int]  # a variable's number of states, and its stride in the source layout

MAX_SMALL_TABLE = 600  # entries. Up to here, setting up the arithmetic takes longer than doing it.
MIN_SLICE_LENGTH = 8  # entries. From here on, one slice copies them faster than a loop does.


class FlatTable(Protocol):
    """The data of a Factor, for the modules that Factor.py imports."""

    domains: Domains
    values: Sequence[Any]


def count_entries(domains: Domains) -> int:
    """The number of entries in a table over these variables."""
    return math.prod(map(len, domains.values()))


def exclude_variables(domains: Domains, excluded: Container[str]) -> Domains:
    return {name: states for name, states in domains.items() if name not in excluded}


def get_stride(table: FlatTable, variable: str) -> int:
    """The number of consecutive entries in which the variable has the same state."""
    stride = len(table.values)
    for name, states in table.domains.items():
        stride //= len(states)
        if name == variable:
            break
    return stride


def align_values(table: FlatTable, domains: Domains) -> Sequence[Any]:
    """The table's values in the layout of `domains`, broadcast along the variables it lacks."""
    variables = tuple(domains)
    shape = tuple(map(len, domains.values()))
    axis_indexes = tuple(map(variables.index, table.domains))
    return make_aligner(shape, axis_indexes)(table.values)


@lru_cache(maxsize=2048)
def make_aligner(
    shape: tuple[int, ...], axis_indexes: tuple[int, ...]
) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """The function that converts a table's values to a target layout.

    `shape` has the number of states of each variable of the target, and `axis_indexes` has the
    index in `shape` of each variable of the table.

    >>> make_aligner((2, 3), (0,))([1, 2])
    (1, 1, 1, 2, 2, 2)
    """
    if axis_indexes == tuple(range(len(shape))):
        return lambda values: values
    strides = [0] * len(shape)  # A stride of 0 repeats the values.
    stride = 1
    for index in reversed(axis_indexes):
        strides[index] = stride
        stride *= shape[index]
    axes = list(zip(shape, strides))
    if math.prod(shape) <= MAX_SMALL_TABLE:
        return make_item_getter(compute_offsets(axes))
    return lambda values: gather_values(values, axes)


def gather_values(values: Sequence[Any], axes: list[Axis]) -> list[Any]:
    """The values at `compute_offsets(axes)`, without that list, which is larger than the table."""
    length, stride = axes[-1]
    if length >= MIN_SLICE_LENGTH and stride > 0:
        return [*values[i : i + length * stride : stride] for i in compute_offsets(axes[:-1])]
    half = len(axes) // 2
    outer, inner = compute_offsets(axes[:half]), compute_offsets(axes[half:])
    return [values[i + j] for i in outer for j in inner]


def compute_offsets(axes: list[Axis]) -> list[int]:
    """The source index of each entry of the target layout: every sum of state index x stride."""
    offsets = [0]
    for length, stride in reversed(axes):
        if stride == 0:
            offsets *= length
        else:
            offsets = [i + offset for i in range(0, length * stride, stride) for offset in offsets]
    return offsets

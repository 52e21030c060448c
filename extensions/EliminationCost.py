"""The time and memory that an elimination order takes, computed before any arithmetic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from FactorLayout import Domains, FlatTable, count_entries
from Partition import DataError, format_value
from ProgressReporting import Progress

MAX_ENTRIES = 20_000_000  # floats in memory at one time: 640 MB, at 32 bytes each
MAX_RESULT_ENTRIES = 1_000_000  # in an answer or a whole trace, which must also fit as text
PRODUCT_COPIES = 3  # A product is in memory together with its operands, each broadcast to its size.
FLOATS_PER_DECIMAL = 4  # by the memory that they take
MAX_SHOWN_DIGITS = 18  # A longer number is shown as a power of ten.

type Cardinalities = dict[str, int]  # the number of states of each variable
type Graph = dict[str, set[str]]  # for each variable, itself and those that share a factor with it


class Step(NamedTuple):
    """One planned step of an elimination."""

    hidden: list[str]  # the variables that it sums out
    kept: set[str]  # the variables of its result
    entry_count: int  # the size of the product, which is over both


def build_graph(factors: Iterable[FlatTable]) -> Graph:
    graph: Graph = defaultdict(set)
    for factor in factors:
        for name in factor.domains:
            graph[name].update(factor.domains)
    return graph


def get_cardinalities(factors: Iterable[FlatTable]) -> Cardinalities:
    return {name: len(states) for factor in factors for name, states in factor.domains.items()}


def count_assignments(variables: Iterable[str], cardinalities: Cardinalities) -> int:
    count = 1
    for name in variables:
        count *= cardinalities[name]
    return count


def simulate_step(graph: Graph, hidden: list[str], cardinalities: Cardinalities) -> Step:
    """Update the graph as summing out `hidden` would. All must be neighbours of `hidden[0]`."""
    scope = graph[hidden[0]]
    kept = scope.difference(hidden)
    for name in hidden:
        del graph[name]
    for name in kept:  # These now share the step's result.
        graph[name].update(kept)
        graph[name].difference_update(hidden)
    return Step(hidden, kept, count_assignments(scope, cardinalities))


def count_peak_entries(
    steps: list[Step], cardinalities: Cardinalities, keep_results: bool = False
) -> int:
    """The most entries in memory at one time. With `keep_results`, no result is freed."""
    step_indexes = {name: i for i, step in enumerate(steps) for name in step.hidden}
    freed_counts = [0] * len(steps)  # for each step, the entries of the results in its bucket
    current_count = peak_count = 0
    for i, step in enumerate(steps):
        result_count = count_assignments(step.kept, cardinalities)
        product_count = result_count * count_assignments(step.hidden, cardinalities)
        peak_count = max(peak_count, current_count + PRODUCT_COPIES * product_count)
        current_count += result_count
        if not keep_results:
            current_count -= freed_counts[i]
        later_indexes = [step_indexes[name] for name in step.kept if name in step_indexes]
        if later_indexes:
            freed_counts[min(later_indexes)] += result_count
    return peak_count


def get_entry_limit(factors: Sequence[FlatTable]) -> int:
    """How many numbers of these factors' type may be in memory at one time."""
    has_floats = isinstance(factors[0].values[0], (int, float))
    return MAX_ENTRIES if has_floats else MAX_ENTRIES // FLOATS_PER_DECIMAL


def plan_given_order(factors: Sequence[FlatTable], order: list[str]) -> list[Step]:
    """One step for each variable. An order that would not fit in memory is refused."""
    graph, cardinalities = build_graph(factors), get_cardinalities(factors)
    limit, steps = get_entry_limit(factors), []
    for name in order:
        entry_count = count_assignments(graph[name], cardinalities)
        check_size(f"summing out {format_value(name)}", entry_count, limit // PRODUCT_COPIES)
        steps.append(simulate_step(graph, [name], cardinalities))
    check_size("this order", count_peak_entries(steps, cardinalities), limit)
    return steps


def iterate_steps(steps: list[Step], progress: Progress) -> Iterator[Step]:
    """The steps, reporting after each one the fraction of their total cost that is done."""
    if progress is None:
        yield from steps
        return
    done_count, total_count = 0, sum(step.entry_count for step in steps)
    for step in steps:
        yield step
        done_count += step.entry_count
        progress("summing out variables", done_count / total_count)


def check_product_size(domains: Domains) -> None:
    check_size("the product", count_entries(domains), MAX_ENTRIES // PRODUCT_COPIES)


def check_result_size(subject: str, entry_count: int) -> None:
    check_size(subject, entry_count, MAX_RESULT_ENTRIES)


def check_size(subject: str, entry_count: int, limit: int) -> None:
    if entry_count > limit:
        digits = math.log10(entry_count)
        amount = f"{entry_count:,}" if digits < MAX_SHOWN_DIGITS else f"about 10^{digits:.0f}"
        raise DataError(
            f"{subject} needs {amount} entries, over the limit of {limit:,}. "
            "Query fewer variables, or omit `order` and `trace`"
        )

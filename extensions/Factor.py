"""Factors, and exact inference by variable elimination (Part A of Waterloo's assignment)."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import batched, product
from typing import Any

import FactorChecks as checks
from EliminationCost import Step, check_product_size, iterate_steps, plan_given_order
from EliminationTrace import StepLog, Trace
from FactorLayout import Assignment, Domains, align_values, get_stride
from ProgressReporting import Progress
from Underflow import compute_max_growth, run_without_underflow


class Factor:
    """A number for each assignment of some variables, listed with the last varying fastest.

    >>> Factor({"A": ["t", "f"], "B": ["t", "f"]}, [0.9, 0.1, 0.4, 0.6])["f", "t"]
    0.4
    """

    __slots__ = ("domains", "values")

    def __init__(self, domains: Mapping[str, Iterable[str]], values: Iterable[float]) -> None:
        self.domains: Domains = {name: tuple(states) for name, states in domains.items()}
        self.values: Sequence[Any] = list(values)  # floats, or decimals where floats underflow
        checks.check_factor(self)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.domains)

    def __getitem__(self, states: object) -> Any:
        return self.values[checks.resolve_entry_index(self.domains, states)]

    def items(self) -> Iterator[tuple[tuple[str, ...], float]]:
        return zip(product(*self.domains.values()), self.values)

    def __repr__(self) -> str:
        return f"Factor({self.domains!r}, {list(self.values)!r})"


def restrict(factor: Factor, variable: str, value: object) -> Factor:
    """The entries in which the variable has this value, as a factor over the other variables."""
    states, others = split_domains(factor, variable)
    index = checks.resolve_state_index(variable, value, states)
    stride = get_stride(factor, variable)  # Each state in turn holds for this many entries.
    starts = range(index * stride, len(factor.values), len(states) * stride)
    return make_factor(others, [*factor.values[start : start + stride] for start in starts])


def multiply(f: Factor, g: Factor) -> Factor:
    """The pointwise product, over f's variables and then the rest of g's."""
    domains = checks.merge_domains([f, g])
    check_product_size(domains)
    pairs = zip(align_values(f, domains), align_values(g, domains))
    return make_factor(domains, [x * y for x, y in pairs])


def sumout(factor: Factor, variable: str) -> Factor:
    """The sum over the variable's states, as a factor over the other variables."""
    states, others = split_domains(factor, variable)
    values = align_values(factor, others | {variable: states})  # Each sum's terms are now adjacent.
    return make_factor(others, [sum(terms) for terms in batched(values, len(states))])


def normalize(factor: Factor) -> Factor:
    """The factor divided by the sum of its entries."""
    values = scale_if_sum_overflows(factor.values)
    total = sum(values)
    checks.check_total(total)
    return make_factor(factor.domains, [float(value / total) for value in values])


def inference(
    factors: Iterable[Factor],
    query_variables: Sequence[str],
    hidden_order: Sequence[str],
    evidence: checks.Evidence = (),
    trace: Trace[Factor] = None,
    progress: Progress = None,
) -> Factor:
    """P(query_variables | evidence), summing out the other variables in `hidden_order`."""
    factors = list(factors)
    query, observed, order = checks.resolve_inputs(factors, query_variables, evidence, hidden_order)
    log = StepLog(factors, trace)

    def sum_product(bucket: list[Factor], hidden: list[str]) -> Factor:
        return reduce(sumout, hidden, reduce(multiply, bucket))

    def compute_joint(factors: list[Factor]) -> list[Factor]:
        factors = restrict_all(factors, observed, log)
        remaining = eliminate(factors, plan_given_order(factors, order), sum_product, log, progress)
        joint = expand_to_query(reduce(multiply, remaining), query, observed)
        log.record_product(remaining, joint)
        return [joint]

    _, [joint] = run_without_underflow(compute_joint, factors, log, compute_max_growth(factors))
    posterior = normalize(joint)
    log.send_steps(posterior)
    return posterior


def eliminate(
    factors: list[Factor], steps: list[Step], combine: Combine, log: Log, progress: Progress
) -> list[Factor]:
    """Replace the factors that contain each step's variables by one without them."""
    buckets = Buckets(factors, steps)
    for step in iterate_steps(steps, progress):
        bucket = buckets.pop_next()  # the factors that contain step.hidden, and no others
        result = combine(bucket, step.hidden)
        buckets.add(result)
        log.record_sum(step.hidden, bucket, result)
    return buckets.remaining


# ==================================================================================================
# Helpers of the functions above
# ==================================================================================================

type Combine = Callable[[list[Factor], list[str]], Factor]  # multiplies, and removes the variables
type Log = StepLog[Factor]


def restrict_all(
    factors: list[Factor], observed: Assignment, log: Log | None = None
) -> list[Factor]:
    """Each factor restricted to the observed state of each of its variables that has one."""
    results = []
    for factor in factors:
        result = factor
        for name in factor.domains:
            if name in observed:
                result = restrict(result, name, observed[name])
        if log and result is not factor:
            log.record_restriction(factor, observed, result)
        results.append(result)
    return results


class Buckets:
    """Factors, each stored under the first step that eliminates one of its variables.

    A step thus finds its factors without a search through all of them.
    """

    def __init__(self, factors: list[Factor], steps: list[Step]) -> None:
        # The last step comes first, so that popping a bucket leaves the others' indexes valid.
        self.indexes = {name: i for i, step in enumerate(steps[::-1], 1) for name in step.hidden}
        self.remaining: list[Factor] = []  # the factors that no step uses
        self.buckets: list[list[Factor]] = [self.remaining, *([] for _ in steps)]
        for factor in factors:
            self.add(factor)

    def add(self, factor: Factor) -> None:
        indexes, index = self.indexes, 0
        for name in factor.domains:
            if name in indexes and indexes[name] > index:
                index = indexes[name]
        self.buckets[index].append(factor)

    def pop_next(self) -> list[Factor]:
        """Remove and return the factors of the next step, so that they are freed after it."""
        return self.buckets.pop()


def expand_to_query(factor: Factor, query: Domains, fixed: Assignment) -> Factor:
    """The factor over the query's variables and states, with 0 for each state that it lacks."""
    if factor.domains == query:
        return make_factor(query, list(align_values(factor, query)))
    possible = {name: factor.domains.get(name) or (fixed[name],) for name in query}
    values = dict(zip(product(*possible.values()), align_values(factor, possible)))
    return make_factor(query, [values.get(states, 0) for states in product(*query.values())])


def split_domains(factor: Factor, variable: str) -> tuple[tuple[str, ...], Domains]:
    """The variable's states, and the domains of the factor's other variables."""
    if variable not in factor.domains:
        raise checks.make_unknown_variable_error(variable, factor.domains)
    others = dict(factor.domains)
    return others.pop(variable), others


def scale_if_sum_overflows(values: Sequence[Any]) -> Sequence[Any]:
    """The values, scaled down if each fits in a float but their sum does not."""
    return [value / 2**64 for value in values] if sum(values) == math.inf else values


def make_factor(domains: Domains, values: Sequence[Any]) -> Factor:
    """`Factor(domains, values)` without its checks and copies, for arguments known to be valid."""
    factor = object.__new__(Factor)
    factor.domains = domains
    factor.values = values
    return factor

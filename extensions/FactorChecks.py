"""Validation of factors, queries and evidence. `resolve_` functions also return a standard form."""

import math
from collections.abc import Iterable, Mapping, Sequence

from CellValues import ValueIndex, convert_to_cell
from EliminationCost import check_result_size
from FactorLayout import Assignment, Domains, FlatTable, count_entries
from Partition import DataError, format_value, format_values, suggest_value

type Evidence = Mapping[str, object] | Iterable[tuple[str, object]]

MAX_LISTED_NAMES = 250  # in a message: every variable or state of most networks
ROW_TOLERANCE = 0.01 + 1e-12  # Three thirds, written with two decimals, sum to 0.99.
ROUNDING_TOLERANCE = 1e-14  # A row whose sum is this close to 1 is not rescaled.


class ImpossibleEvidenceError(DataError):
    """The evidence has probability 0."""

    def __str__(self) -> str:
        return (
            "the evidence has probability zero, so there is no posterior; check what was observed"
        )


def check_factor(factor: FlatTable) -> None:
    for name, states in factor.domains.items():
        if not states or len(set(states)) < len(states):
            raise DataError(f"{format_value(name)} needs one or more states, all different")
    expected_count = count_entries(factor.domains)
    if len(factor.values) != expected_count:
        raise DataError(f"expected {expected_count} values but got {len(factor.values)}")
    if not all(0 <= value < math.inf for value in factor.values):
        raise DataError("a factor's values must be finite and not negative")


def check_total(total: float) -> None:
    if total == 0:
        raise DataError("cannot normalize a factor whose entries are all 0")


def resolve_distribution(row: Sequence[float]) -> Sequence[float]:
    """A row of probabilities, rescaled if rounding kept its sum from 1."""
    if min(row) < 0:
        raise DataError(f"the probability {min(row):g} is negative")
    total = sum(row)
    if math.isnan(total) or abs(total - 1) > ROW_TOLERANCE:
        raise DataError(f"the probabilities {format_values(row)} sum to {total:g}, not 1")
    if abs(total - 1) < ROUNDING_TOLERANCE:
        return row
    return [p / total for p in row]


def merge_domains(factors: Iterable[FlatTable]) -> Domains:
    """The domains of all the factors, which must agree on each variable's states."""
    domains: Domains = {}
    for factor in factors:
        for name, states in factor.domains.items():
            if domains.setdefault(name, states) != states:
                raise DataError(
                    f"{format_value(name)} has the states {format_values(domains[name])} in one "
                    f"factor but {format_values(states)} in another"
                )
    return domains


def check_variables(variables: Iterable[str], known: Mapping[str, object]) -> None:
    for name in variables:
        if name not in known:
            raise make_unknown_variable_error(name, known)


def make_unknown_variable_error(name: str, known: Mapping[str, object]) -> DataError:
    return DataError(
        f"unknown variable {format_value(name)}{suggest_value(name, known)}; "
        f"the variables are {format_values(known, MAX_LISTED_NAMES)}"
    )


def make_unknown_state_error(name: str, value: object, states: tuple[str, ...]) -> DataError:
    return DataError(
        f"{format_value(name)} has no state {format_value(value)}; "
        f"its states are {format_values(states, MAX_LISTED_NAMES)}"
    )


def resolve_state_index(name: str, value: object, states: tuple[str, ...]) -> int:
    """The index of the state that `value` denotes, as 1 does "1" and True does "true"."""
    try:
        return states.index(value)
    except ValueError, TypeError:  # pandas.NA raises TypeError when it is compared.
        pass
    state = convert_to_cell(value)
    if state not in states:
        state = ValueIndex(states).find(value, any_case=not isinstance(value, str))
    if state not in states:
        raise make_unknown_state_error(name, value, states)
    return states.index(state)


def resolve_entry_index(domains: Domains, key: object) -> int:
    """The index in a flat table of `key`: a tuple of one state per variable, or a single state."""
    values = key if isinstance(key, tuple) else (key,)
    if len(values) != len(domains):
        raise DataError(f"give one state for each of {format_values(domains)}")
    index = 0
    for (name, states), value in zip(domains.items(), values):
        index = index * len(states) + resolve_state_index(name, value, states)
    return index


def resolve_query(domains: Domains, variables: Sequence[str]) -> Domains:
    """The query's variables with their states."""
    variables = [variables] if isinstance(variables, str) else list(variables)
    check_variables(variables, domains)
    query = {name: domains[name] for name in variables}
    if not query or len(query) < len(variables):
        raise DataError("a query needs one or more variables, each named once")
    check_result_size("the answer", count_entries(query))
    return query


def resolve_evidence(domains: Domains, evidence: Evidence) -> Assignment:
    """The state of each observed variable, spelled as in its domain."""
    pairs = list(evidence.items() if hasattr(evidence, "items") else evidence)
    check_variables(dict(pairs), domains)
    observed: Assignment = {}
    for name, value in pairs:
        states = domains[name]
        state = states[resolve_state_index(name, value, states)]
        if observed.setdefault(name, state) != state:
            raise DataError(
                f"the evidence gives {format_value(name)} two states: it has probability zero"
            )
    return observed


def resolve_order(domains: Domains, order: Sequence[str], skipped: set[str]) -> list[str]:
    """The variables of `order` that are not in `skipped`, each once."""
    check_variables(order, domains)
    if omitted := domains.keys() - skipped - set(order):
        raise DataError(f"the elimination order omits {format_values(sorted(omitted))}")
    return [name for name in dict.fromkeys(order) if name not in skipped]


def resolve_inputs(
    factors: Iterable[FlatTable], variables: Sequence[str], evidence: Evidence, order: Sequence[str]
) -> tuple[Domains, Assignment, list[str]]:
    """The query, the evidence, and the order without the query's and the observed variables."""
    domains = merge_domains(factors)
    query, observed = resolve_query(domains, variables), resolve_evidence(domains, evidence)
    return query, observed, resolve_order(domains, order, skipped={*query, *observed})

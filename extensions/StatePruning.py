"""Removing the states that a factor's zeros make impossible (arc consistency)."""

from collections import defaultdict
from itertools import batched, compress, cycle

from Factor import Factor, make_factor, restrict_all
from FactorChecks import ImpossibleEvidenceError, merge_domains
from FactorLayout import Assignment, get_stride


def prune_states(factors: list[Factor]) -> tuple[list[Factor], Assignment]:
    """The factors, in order, without any state whose entries are all 0 in one of them.

    A variable that has one state left is removed from the factors, and returned with that state.
    """
    factors = list(factors)
    factor_indexes = defaultdict(list)  # for each variable, the factors that contain it
    for i, factor in enumerate(factors):
        for name in factor.domains:
            factor_indexes[name].append(i)
    pending = dict.fromkeys(reversed(range(len(factors))))  # a stack without duplicates
    while pending:
        i, _ = pending.popitem()
        if all(factors[i].values):
            continue
        for name in factors[i].variables:
            possible = find_nonzero_states(factors[i], name)
            if not possible:
                raise ImpossibleEvidenceError
            if len(possible) < len(factors[i].domains[name]):
                for j in factor_indexes[name]:
                    factors[j] = select_states(factors[j], name, possible)
                    pending[j] = None
    domains = merge_domains(factors)
    certain = {name: states[0] for name, states in domains.items() if len(states) == 1}
    return restrict_all(factors, certain), certain


def find_nonzero_states(factor: Factor, variable: str) -> set[str]:
    """The variable's states that have an entry above 0."""
    stride = get_stride(factor, variable)
    is_run_nonzero = factor.values if stride == 1 else map(any, batched(factor.values, stride))
    return set(compress(cycle(factor.domains[variable]), is_run_nonzero))


def select_states(factor: Factor, variable: str, selected: set[str]) -> Factor:
    """The factor with only the selected states of the variable."""
    states, stride = factor.domains[variable], get_stride(factor, variable)
    mask = cycle([state in selected for state in states for _ in range(stride)])
    kept = tuple(state for state in states if state in selected)
    return make_factor(factor.domains | {variable: kept}, list(compress(factor.values, mask)))

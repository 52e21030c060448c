"""Choosing an elimination order, and variables to condition on if it does not fit in memory."""

import math
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple
lazy import random

from EliminationCost import (
    PRODUCT_COPIES,
    Cardinalities,
    Graph,
    Step,
    build_graph,
    count_assignments,
    count_peak_entries,
    get_cardinalities,
    get_entry_limit,
    simulate_step,
)
from Factor import Factor
from FactorChecks import merge_domains
from FactorLayout import Assignment, Domains, count_entries, exclude_variables
from Partition import DataError
from StatePruning import prune_states

MAX_COST = 1_000_000_000  # multiplications for one query, which take about a minute
# The cost of planning, in multiplications that would take as long:
STEP_COST = 300  # the overhead of one step
PRUNE_COST = 20  # the search for impossible states, per entry
RETRY_COST = 5000  # finding another order, per step
MAX_UNPLANNED_PRODUCT = 256  # entries, which take less time to multiply than to plan for
MAX_RETRIED_VARIABLES = 5000  # in all the random orders together, so that a refusal comes quickly
MAX_SCOPE_SIZE = 30  # variables. A product over more exceeds MAX_COST, so it is not measured.
WEIGHT_NOISE_RANGE = (4, 8)  # A random order multiplies each weight by an integer in this range.


class Plan(NamedTuple):
    cost: int  # the entries in all its products. Above MAX_COST, the steps are incomplete.
    steps: list[Step]


def plan_query(
    factors: list[Factor], query: Domains, one_variable_per_step: bool = False
) -> tuple[list[Factor], Assignment, Plan]:
    """The factors to use, the states found certain, and a plan. Costly plans get more search."""
    if not one_variable_per_step and (plan := plan_single_step(factors, query)):
        return factors, {}, plan
    plan = plan_greedily(factors, query, one_variable_per_step)
    entry_count = sum([len(factor.values) for factor in factors])
    if plan.cost <= STEP_COST * len(factors) + PRUNE_COST * entry_count:
        return factors, {}, plan
    pruned, certain = prune_states(factors)
    if pruned != factors:
        plan = plan_greedily(pruned, query, one_variable_per_step)
    for attempt, weights in enumerate(generate_weights(pruned), start=1):
        # Each further attempt is less likely to help, so it takes a costlier plan to justify it.
        if plan.cost <= attempt**2 * RETRY_COST * len(plan.steps):
            break
        candidate = plan_greedily(pruned, query, one_variable_per_step, weights)
        if candidate.cost < plan.cost:
            plan = candidate
    return pruned, certain, plan


def plan_single_step(factors: list[Factor], query: Domains) -> Plan | None:
    """All the hidden variables at once, or None if the product is large enough to need an order."""
    domains: Domains = {}
    for factor in factors:
        domains |= factor.domains
        if count_entries(domains) > MAX_UNPLANNED_PRODUCT:
            return None
    hidden = list(exclude_variables(domains, query))
    step = Step(hidden, kept=domains.keys() & query.keys(), entry_count=count_entries(domains))
    return Plan(step.entry_count, [step] if hidden else [])


def generate_weights(factors: list[Factor]) -> Iterator[Cardinalities]:
    """Weights for the variables: their cardinalities, then uniform ones, then random ones."""
    cardinalities = get_cardinalities(factors)
    yield cardinalities
    if len(set(cardinalities.values())) > 1:
        yield dict.fromkeys(cardinalities, 1)
    for seed in range(MAX_RETRIED_VARIABLES // len(factors)):
        rng = random.Random(seed)
        yield {name: n * rng.randint(*WEIGHT_NOISE_RANGE) for name, n in cardinalities.items()}


def plan_greedily(
    factors: list[Factor],
    query: Domains,
    one_variable_per_step: bool = False,
    weights: Cardinalities | None = None,
) -> Plan:
    """A plan whose next variable is always the one with the smallest result (min-size).

    With `weights`, it is the one whose fill edges weigh least (weighted min-fill). Unless
    `one_variable_per_step`, a step also sums out every variable that needs no larger product.
    """
    graph, cardinalities = build_graph(factors), get_cardinalities(factors)

    def compute_score(name: str) -> float:
        scope = graph[name]
        if len(scope) > MAX_SCOPE_SIZE:
            return math.inf
        result_size = count_assignments(scope, cardinalities) / cardinalities[name]
        if weights is None:
            return result_size
        fill_weight = sum([weights[a] * weights[b] for a, b in find_fill_edges(graph, scope)])
        return fill_weight - 1 / result_size  # The size only breaks ties.

    scores = {name: compute_score(name) for name in graph if name not in query}
    heap = [(score, name) for name, score in scores.items()]
    heapify(heap)
    cost, steps = 0, []
    while scores:
        score, name = heappop(heap)
        if scores.get(name) != score:  # The variable is eliminated, or has a newer score.
            continue
        scope = graph[name]
        cost += count_assignments(scope, cardinalities)
        if cost > MAX_COST:
            break
        hidden = [name]
        if not one_variable_per_step:
            enclosed = [other for other in scope if other != name and graph[other] <= scope]
            hidden += sorted([other for other in enclosed if other not in query])
        affected = set(scope)
        if weights:  # A fill edge also changes the score of each common neighbour of its ends.
            for a, b in find_fill_edges(graph, scope):
                affected |= graph[a] & graph[b]
        steps.append(simulate_step(graph, hidden, cardinalities))
        for eliminated in hidden:
            del scores[eliminated]
        for other in affected:
            if other in scores:
                scores[other] = compute_score(other)
                heappush(heap, (scores[other], other))
    return Plan(cost, steps)


def find_fill_edges(graph: Graph, scope: set[str]) -> list[tuple[str, str]]:
    """The pairs of variables in the scope that share no factor yet."""
    return [(a, b) for a in scope for b in scope - graph[a] if a < b]


def choose_cutset(plan: Plan, factors: list[Factor], keep_results: bool) -> Domains:
    """Variables to fix, at each of their states in turn, so that the plan fits in memory."""
    cutset: Domains = {}
    if not factors or PRODUCT_COPIES * plan.cost <= get_entry_limit(factors):
        return cutset  # All the products would fit at once.
    domains, cardinalities = merge_domains(factors), get_cardinalities(factors)
    cost = plan.cost
    while cost <= MAX_COST:
        if count_peak_entries(plan.steps, cardinalities, keep_results) <= get_entry_limit(factors):
            return cutset
        name, other_cost = find_costliest_variable(plan.steps, cardinalities)
        # The products without this variable are computed again for each further state of it.
        cost += count_entries(cutset) * (cardinalities[name] - 1) * other_cost
        cutset[name] = domains[name]
        cardinalities[name] = 1
    raise DataError(
        f"an exact answer would take over {MAX_COST:,} multiplications, because too many loops "
        "join the variables involved. Query one variable at a time, observe more of the "
        "causes, or observe fewer of the effects"
    )


def find_costliest_variable(steps: list[Step], cardinalities: Cardinalities) -> tuple[str, int]:
    """The variable, not yet fixed, whose steps cost most; and the cost of all the other steps."""
    total_cost = 0
    costs = dict.fromkeys(cardinalities, 0)
    for step in steps:
        scope = [*step.hidden, *step.kept]
        entry_count = count_assignments(scope, cardinalities)
        total_cost += entry_count + STEP_COST
        for name in scope:
            if cardinalities[name] > 1:
                costs[name] += entry_count
    costliest = max(costs, key=lambda name: costs[name])
    return costliest, total_cost - costs[costliest]

"""Running a planned elimination for a joint probability, all marginals or the best assignment.

A problem that is too large for memory is split into subproblems by cutset conditioning. The
results here are not normalized.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from EliminationCost import Step, iterate_steps
from Factor import Factor, Log, eliminate, expand_to_query, make_factor, restrict_all
from FactorChecks import ImpossibleEvidenceError
from FactorLayout import Assignment, Domains, align_values, count_entries
from ProgressReporting import Progress
from QueryPlanner import choose_cutset, plan_query
from StatePruning import prune_states
from SumProduct import MAX, SUM, Reduction, compute_marginal, sum_product


class Subproblem(NamedTuple):
    """A part of a problem that fits in memory. Most problems have only one."""

    query: Domains
    fixed: Assignment  # the states that are observed, certain or conditioned on
    factors: list[Factor]  # already restricted to those states
    steps: list[Step]
    log: Log
    progress: Progress


class Task(NamedTuple):
    """What to compute."""

    solve: Callable[[Subproblem], list[Factor]]
    merge: Callable[[Factor, Factor], Factor]  # combines the results of two subproblems
    has_backward_pass: bool  # whether it visits each bucket again after the elimination


def solve_task(
    task: Task,
    query: Domains,
    observed: Assignment,
    log: Log,
    progress: Progress,
    factors: list[Factor],
) -> list[Factor]:
    """Restrict the factors, plan an order, and merge the results of the subproblems."""
    restricted = restrict_all(factors, observed, log)
    one_variable_per_step = task.has_backward_pass or log.trace is not None
    factors, certain, plan = plan_query(restricted, query, one_variable_per_step)
    log.transfer_numbers(restricted, factors)
    problem = Subproblem(query, observed | certain, factors, plan.steps, log, progress)
    cutset = choose_cutset(plan, factors, keep_results=task.has_backward_pass)
    if not cutset:
        return task.solve(problem)
    merged: list[Factor] = []
    for subproblem in iterate_subproblems(problem, cutset):
        results = task.solve(subproblem)
        merged = list(map(task.merge, merged, results)) if merged else results
    if not merged:
        raise ImpossibleEvidenceError
    return merged


def iterate_subproblems(problem: Subproblem, cutset: Domains) -> Iterator[Subproblem]:
    """One subproblem for each possible assignment of the cutset."""
    for i, states in enumerate(product(*cutset.values())):
        conditions = dict(zip(cutset, states))
        restricted = restrict_all(problem.factors, conditions, problem.log)
        try:
            factors, certain = prune_states(restricted)
        except ImpossibleEvidenceError:
            continue
        problem.log.transfer_numbers(restricted, factors)
        fixed = problem.fixed | conditions | certain
        steps = []
        for step in problem.steps:
            hidden = [name for name in step.hidden if name not in fixed]
            if hidden:
                steps.append(step._replace(hidden=hidden))
        progress = scale_progress(problem.progress, i, count_entries(cutset))
        yield Subproblem(problem.query, fixed, factors, steps, problem.log, progress)


def scale_progress(progress: Progress, part_index: int, part_count: int) -> Progress:
    """The callback for one of `part_count` equal parts of a task."""
    if progress is None:
        return None
    return lambda task, fraction: progress(task, (part_index + fraction) / part_count)


# The joint probability


def compute_joint(problem: Subproblem) -> list[Factor]:
    """P(query, fixed states)."""
    query, fixed, factors, steps, log, progress = problem
    remaining = eliminate(factors, steps, sum_product, log, progress)
    joint = expand_to_query(sum_product(remaining), query, fixed)
    log.record_product(remaining, joint)
    return [joint]


def add_factors(f: Factor, g: Factor) -> Factor:
    """The sum of two factors with the same layout."""
    return make_factor(f.domains, [x + y for x, y in zip(f.values, g.values)])


JOINT = Task(compute_joint, add_factors, has_backward_pass=False)


# Tasks with a backward pass

type History = list[tuple[list[Factor], Factor]]  # each step's bucket and result


def run_forward_pass(
    problem: Subproblem, reduction: Reduction, progress: Progress
) -> tuple[list[Factor], History]:
    """The factors that remain after the elimination, and its history."""
    history: History = []

    def combine_and_record(bucket: list[Factor], hidden: list[str]) -> Factor:
        result = sum_product(bucket, hidden, reduction)
        history.append((bucket, result))
        return result

    remaining = eliminate(problem.factors, problem.steps, combine_and_record, problem.log, progress)
    return remaining, history


def compute_marginals(domains: Domains, problem: Subproblem) -> list[Factor]:
    """P(variable, fixed states) for each variable of `domains`.

    The belief about some variables is their joint probability with the fixed states. From the
    belief about a step's result, the backward pass finds those about the results in its bucket.
    """
    remaining, history = run_forward_pass(problem, SUM, scale_progress(problem.progress, 0, 2))
    total = sum_product(remaining)
    results = {result for _, result in history}
    beliefs = dict.fromkeys(remaining, total)
    marginals = {}
    for step in iterate_steps(problem.steps[::-1], scale_progress(problem.progress, 1, 2)):
        [variable], (bucket, result) = step.hidden, history.pop()  # Popping frees the factors.
        results.remove(result)
        # The belief is the result times the message from the rest of the network.
        message = divide_factors(beliefs.pop(result), result)
        earlier_results = [factor for factor in bucket if factor in results]
        needed = {variable} | {*factor.domains for factor in earlier_results}
        belief = compute_marginal([*bucket, message], needed)
        marginals[variable] = compute_marginal([belief], {variable})
        for factor in earlier_results:
            beliefs[factor] = compute_marginal([belief], factor.domains)
    # A fixed variable had no step, and its one state has the whole total.
    return [
        expand_to_query(marginals.get(name, total), {name: states}, problem.fixed)
        for name, states in domains.items()
    ]


def divide_factors(f: Factor, g: Factor) -> Factor:
    """f / g, over g's variables. Where g is 0, so is the result."""
    pairs = zip(align_values(f, g.domains), g.values)
    return make_factor(g.domains, [x / y if y else y for x, y in pairs])


def find_best_assignment(problem: Subproblem) -> list[Factor]:
    """The most probable assignment and its probability, as a factor with one entry."""
    remaining, history = run_forward_pass(problem, MAX, problem.progress)
    assignment = dict(problem.fixed)
    for bucket, _ in reversed(history):  # All but one of the bucket's variables are assigned.
        scores = sum_product(restrict_all(bucket, assignment))
        [(variable, states)] = scores.domains.items()
        assignment[variable] = states[scores.values.index(max(scores.values))]
    domains: Domains = {name: (state,) for name, state in assignment.items()}
    return [make_factor(domains, sum_product(remaining).values)]


def choose_larger(f: Factor, g: Factor) -> Factor:
    """The larger of two factors with one entry each."""
    return f if f.values[0] >= g.values[0] else g


BEST_ASSIGNMENT = Task(find_best_assignment, choose_larger, has_backward_pass=True)


def make_marginals_task(domains: Domains) -> Task:
    return Task(
        lambda problem: compute_marginals(domains, problem), add_factors, has_backward_pass=True
    )

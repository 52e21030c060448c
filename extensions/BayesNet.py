"""A discrete Bayesian network, its four kinds of query, and its files.

Each query is answered by the variable elimination of Factor.py. This module selects the tables
that can affect the answer, and QuerySolver.py eliminates their variables in a planned order.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import batched
from typing import Any
lazy import graphlib
lazy import gzip

from BifParser import BifParser
from BifScanner import make_line_error
from BlockReader import read_blocks
from EliminationTrace import StepLog, Trace
from Factor import Factor, inference, make_factor, normalize
from FactorChecks import (
    Evidence,
    ImpossibleEvidenceError,
    check_variables,
    merge_domains,
    resolve_distribution,
    resolve_evidence,
    resolve_query,
)
from FactorLayout import Assignment
from Partition import DataError, Filename, format_value, format_values, is_gzipped
from ProgressReporting import Progress
from QuerySolver import BEST_ASSIGNMENT, JOINT, Task, make_marginals_task, solve_task
from StatePruning import prune_states
from Underflow import run_without_underflow
lazy from BifWriter import format_network

MIN_PRECISE_FLOAT = 1e-300  # A little below this, floats lose digits and then become 0.


class BayesNet:
    """A network, given as each variable's table: a Factor over its parents and then itself."""

    def __init__(self, tables: Mapping[str, Factor]) -> None:
        self.set_tables(tables)

    def set_tables(self, tables: Mapping[str, Factor]) -> None:
        """Check and store the tables, from which every other attribute is derived."""
        if not tables:
            raise DataError("the network has no variables")
        self.domains = merge_domains(tables.values())
        check_variables(self.domains, tables)
        self.tables = {name: resolve_table(name, table) for name, table in tables.items()}
        self.parents = {name: table.variables[:-1] for name, table in tables.items()}
        self.order = sort_topologically(self.parents)

        # The tables' zeros make some states impossible, whatever the query.
        pruned, certain = prune_states([self.tables[name] for name in self.order])
        self.pruned_tables = dict(zip(self.order, pruned))
        self.certain_states = certain  # of the variables that have one possible state
        self.possible_states = merge_domains(pruned) | {name: (certain[name],) for name in certain}
        self.states_with_zeros = set(self.find_states_with_zeros())

    def __getstate__(self) -> dict[str, Any]:
        return {"tables": self.tables}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.set_tables(state["tables"])

    def query(
        self,
        variables: Sequence[str],
        evidence: Evidence = (),
        order: Sequence[str] | None = None,
        trace: Trace[Factor] = None,
        progress: Progress = None,
    ) -> Factor:
        """P(variables | evidence). With an `order`, every table is used, as in a textbook."""
        if order is not None:
            return inference(self.tables.values(), variables, order, evidence, trace, progress)
        query = resolve_query(self.domains, variables)
        observed = self.resolve_possible_evidence(evidence)
        # Tables that no unobserved variable connects to the query only scale the result. They are
        # needed only if they may scale it by 0, which takes a zero for an observed state.
        may_be_zero = [
            name for name in observed if (name, observed[name]) in self.states_with_zeros
        ]
        tables = self.select_tables([*query, *may_be_zero], observed)
        certain = {name: self.certain_states[name] for name in query if name in self.certain_states}
        log = StepLog([self.pruned_tables[name] for name in self.tables] if trace else (), trace)
        compute = partial(solve_task, JOINT, query, observed | certain, log, progress)
        _, [joint] = run_without_underflow(compute, tables, log)
        posterior = normalize(joint)
        log.send_steps(posterior)
        return posterior

    def probability(self, evidence: Evidence, progress: Progress = None) -> float:
        """P(evidence). If it is too small for a float, it is a Decimal, and never 0."""
        try:
            observed = self.resolve_possible_evidence(evidence)
            tables = self.select_tables(list(observed), observed)
            total, _ = run_task(JOINT, tables, observed, progress)
        except ImpossibleEvidenceError:
            return 0.0
        return float(total) if total > MIN_PRECISE_FLOAT else total

    def marginals(self, evidence: Evidence = (), progress: Progress = None) -> dict[str, Factor]:
        """P(variable | evidence) for every variable."""
        joints = self.run_on_all_tables(make_marginals_task(self.domains), evidence, progress)
        return {name: normalize(factor) for name, factor in zip(self.domains, joints)}

    def most_probable(self, evidence: Evidence = (), progress: Progress = None) -> Assignment:
        """The most probable assignment of all the variables, given the evidence."""
        [best] = self.run_on_all_tables(BEST_ASSIGNMENT, evidence, progress)
        return {name: best.domains[name][0] for name in self.domains}

    def run_on_all_tables(self, task: Task, evidence: Evidence, progress: Progress) -> list[Factor]:
        fixed = self.resolve_possible_evidence(evidence) | self.certain_states
        _, results = run_task(task, list(self.pruned_tables.values()), fixed, progress)
        return results

    def resolve_possible_evidence(self, evidence: Evidence) -> Assignment:
        """The observed states, none of which may have been pruned."""
        observed = resolve_evidence(self.domains, evidence)
        for name, state in observed.items():
            if state not in self.possible_states[name]:
                raise ImpossibleEvidenceError
        return observed

    def select_tables(self, variables: list[str], observed: Assignment) -> list[Factor]:
        """These variables' tables, and those that unobserved variables connect to them."""
        # Only ancestors count: any other table sums to 1 when its variable is summed out.
        ancestors = find_reachable([*variables, *observed], self.parents)
        neighbours = defaultdict(list)
        for name in ancestors:
            for parent in self.parents[name]:
                if parent not in observed and parent not in self.certain_states:
                    neighbours[name].append(parent)
                    neighbours[parent].append(name)
        return [self.pruned_tables[name] for name in find_reachable(variables, neighbours)]

    def find_states_with_zeros(self) -> Iterator[tuple[str, str]]:
        """Each variable and state that has probability 0 for some assignment of the parents."""
        for name, table in self.pruned_tables.items():
            states = self.possible_states[name]
            for i, state in enumerate(states):
                column = table.values[i :: len(states)]
                if not all(column):
                    yield name, state


def run_task(
    task: Task, tables: list[Factor], fixed: Assignment, progress: Progress
) -> tuple[Any, list[Factor]]:
    """The total and the results of a task that has no query variables and no trace."""
    log: StepLog[Factor] = StepLog()
    return run_without_underflow(partial(solve_task, task, {}, fixed, log, progress), tables, log)


def resolve_table(name: str, table: Factor) -> Factor:
    """The table with each row checked, and rescaled to sum to 1."""
    if table.variables[-1:] != (name,):
        raise DataError(f"{format_value(name)} must be the last variable of its table")
    rows = batched(table.values, len(table.domains[name]))
    return make_factor(table.domains, [*resolve_distribution(row) for row in rows])


class CycleError(DataError):
    """A variable is its own ancestor. The arguments are the variables on the cycle."""

    def __str__(self) -> str:
        return f"the network has a cycle through {format_values(self.args)}"


def sort_topologically(parents: Mapping[str, Sequence[str]]) -> list[str]:
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        path = error.args[1]  # It ends with its first variable again.
        raise CycleError(*path[:-1]) from None


def find_reachable(starts: Iterable[str], edges: Mapping[str, Sequence[str]]) -> list[str]:
    """The nodes reachable from `starts`, those included, in breadth-first order."""
    queue = list(dict.fromkeys(starts))
    visited = set(queue)
    for name in queue:  # The list grows during the iteration.
        for other in edges[name]:
            if other not in visited:
                visited.add(other)
                queue.append(other)
    return queue


def read_bif(
    filename: Filename, encoding: str | None = None, progress: Progress = None
) -> BayesNet:
    """Read a network in the Bayesian Interchange Format."""
    parser = BifParser(filename)
    with closing(read_blocks(filename, encoding, progress)) as blocks:
        tables = parser.parse_tables(blocks)
    try:
        return BayesNet(tables)
    except CycleError as error:
        raise make_line_error(filename, parser.variable_lines[error.args[0]], error) from None
    except DataError as error:
        raise make_line_error(filename, parser.line, error) from None


def bif_text(net: BayesNet) -> str:
    """The network as a BIF file, with its names respelled where other programs need that."""
    return "\n".join(format_network(net.tables)) + "\n"


def write_bif(net: BayesNet, filename: Filename) -> None:
    """Save the network for `read_bif` or other programs, gzipped if the name ends in .gz."""
    content = bif_text(net).encode("ascii")
    if is_gzipped(filename):
        content = gzip.compress(content)
    with open(filename, "wb") as file:
        file.write(content)

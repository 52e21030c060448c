"""The trace of a variable elimination, in which every factor has a number.

The n input factors are f1 to fn, and step k makes f(n + k).
"""

from collections.abc import Callable, Collection, Iterable

from EliminationCost import check_result_size
from FactorLayout import Assignment, FlatTable

type Trace[F] = Callable[[str, F], None] | None  # receives each step's description and result


def format_factor_name(number: int, variables: Iterable[str]) -> str:
    """
    >>> format_factor_name(3, ["A", "B"])
    'f3(A, B)'
    """
    return f"f{number}({', '.join(variables)})"


class StepLog[F: FlatTable]:
    """Buffers the steps for `trace`, because a run that underflows is discarded.

    If `trace` is None, it records nothing.
    """

    def __init__(self, inputs: Collection[F] = (), trace: Trace[F] = None) -> None:
        self.trace = trace
        self.input_count = len(inputs)
        self.numbers = {factor: i for i, factor in enumerate(inputs, 1)} if trace else {}
        self.steps: list[tuple[str, F]] = []
        self.entry_count = 0

    def record_restriction(self, factor: F, observed: Assignment, result: F) -> None:
        if self.trace:
            states = [f"{name}={observed[name]}" for name in factor.domains if name in observed]
            self.add_step(
                f"restrict {self.format_product([factor])} to {', '.join(states)}", result
            )

    def record_sum(self, hidden: list[str], factors: list[F], result: F) -> None:
        if self.trace:
            self.add_step(
                f"sum out {', '.join(hidden)} from {self.format_product(factors)}", result
            )

    def record_product(self, factors: list[F], result: F) -> None:
        if self.trace:
            self.add_step(f"multiply {self.format_product(factors)}", result)

    def transfer_numbers(self, factors: list[F], replacements: list[F]) -> None:
        """Give each factor's number to its copy in decimals, or without its impossible states."""
        if self.trace:
            self.numbers |= {new: self.numbers[old] for old, new in zip(factors, replacements)}

    def discard_steps(self) -> None:
        self.steps, self.entry_count = [], 0

    def send_steps(self, posterior: F) -> None:
        """Call `trace` with each recorded step, and then with the normalization."""
        if self.trace:
            for description, result in [*self.steps, ("normalize", posterior)]:
                self.trace(description, result)

    def add_step(self, description: str, result: F) -> None:
        self.entry_count += len(result.values)
        check_result_size("the trace", self.entry_count)
        self.steps.append((description, result))
        self.numbers[result] = self.input_count + len(self.steps)

    def format_product(self, factors: list[F]) -> str:
        return " * ".join(format_factor_name(self.numbers[f], f.domains) for f in factors)

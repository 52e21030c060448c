"""The commands' use of the terminal, beyond run_NB's: help, reports, progress and signals."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

from ProgressReporting import Progress
from run_NB import (
    escape_control_characters,
    format_example,
    format_table,
    make_help_formatter,
    print_json,
    print_lines,
)
lazy from ClassifierMetrics import RATES, EvaluationReport, RatesReport
lazy from CrossValidation import CrossValidationReport

PROGRESS_DELAY_SECONDS = 1  # Work that takes less time shows no progress.
PROGRESS_INTERVAL_SECONDS = 0.1
MAX_TASK_LENGTH = 60  # so that a progress line never wraps
SIGNAL_STATUS_OFFSET = 128  # A shell reports signal N as the exit status 128 + N.


class HelpOptions(TypedDict):
    epilog: str
    formatter_class: Any


def make_help_options(command: str) -> HelpOptions:
    """The keywords that make a parser's --help end with this example."""
    return {"epilog": format_example(command), "formatter_class": make_help_formatter}


# Reports


def print_report[R: Mapping[str, object]](
    report: R, format_report: Callable[[R], Iterable[str]], as_json: bool
) -> None:
    if as_json:
        print_json(report)
    else:
        print_lines(format_report(report))


def format_rate(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def format_section(
    header: list[str], rows: Sequence[Sequence[object]], left_column_count: int = 2
) -> list[str]:
    """A table after an empty line, or nothing if it has no rows."""
    return ["", *format_table([header, *rows], left_column_count)] if rows else []


def format_log_loss(report: EvaluationReport) -> str:
    baselines = report["baselines"]
    baseline = format_rate(baselines["frequencies"]["log_loss"] if baselines else None)
    return f"log loss = {format_rate(report['log_loss'])} (the class frequencies get {baseline})"


def format_ranking_metrics(report: EvaluationReport, auc_suffix: str = "") -> Iterator[str]:
    """The AUC and the average precision, if they are defined."""
    auc, positive, matrix = report["auc"], report["positive"], report["matrix"]
    if auc is not None:
        yield f"AUC      = {auc:.4f}{auc_suffix}"
    if report["average_precision"] is None or positive is None or matrix is None:
        return
    frequency = sum(matrix[report["classes"].index(positive)]) / report["total"]
    yield (
        f"average precision = {format_rate(report['average_precision'])} "
        f"(the frequency of {positive} is {frequency:.4f})"
    )


def format_threshold(positive: str | None, threshold: float | None) -> list[str]:
    return (
        []
        if threshold is None
        else [f"threshold: {positive} from a probability of {threshold:g} up"]
    )


def format_shuffled(report: CrossValidationReport) -> list[str]:
    """The accuracy on shuffled folds and when it applies, after an empty line, if there is one."""
    if report["shuffled"] is None:
        return []
    accuracy, shuffled = (
        format_rate(report["accuracy"]),
        format_rate(report["shuffled"]["accuracy"]),
    )
    return [
        "",
        f"accuracy with the rows shuffled = {shuffled}",
        f"Expect {accuracy} for new people or periods, {shuffled} for more rows of the same ones.",
    ]


def format_class_rates(report: RatesReport) -> list[str]:
    rows = [["class", *RATES]]
    for name, rates in report["per_class"].items():
        rows.append([name, *[format_rate(rates[rate]) for rate in RATES]])
    return format_table(rows)


# Progress and signals


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A callback that shows the progress of slow work, or None if stderr is not a terminal."""
    next_update, width = time.monotonic() + PROGRESS_DELAY_SECONDS, 0

    def update_line(task: str, fraction: float) -> None:
        nonlocal next_update, width
        if time.monotonic() >= next_update:
            text = f"{escape_control_characters(task)[:MAX_TASK_LENGTH]}: {fraction:.0%}"
            print("\r" + text.ljust(width), end="", file=sys.stderr, flush=True)
            next_update = time.monotonic() + PROGRESS_INTERVAL_SECONDS
            width = max(width, len(text))

    try:
        yield update_line if sys.stderr.isatty() else None
    finally:
        if width:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that temporary files are removed."""
    handled = []
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            with suppress(ValueError):  # Only the main thread may set a handler.
                signal.signal(number, lambda number, _: sys.exit(SIGNAL_STATUS_OFFSET + number))
                handled.append(number)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)

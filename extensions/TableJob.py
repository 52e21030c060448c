"""What the commands on a table share: their input, and the options that several of them take."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypedDict
lazy import warnings

from ColumnarPartition import ColumnarPartition, count_rows_by_class
from CommandOptions import add_group_option, add_shuffle_option
from Partition import DataError
from ProgressReporting import Progress
from run_NB import (
    MODEL_KEYWORDS,
    DataSummary,
    format_data_summary,
    format_omissions,
    get_given_options,
    open_output,
    print_note,
)
lazy from DataSplits import split_with_description
lazy from Figures import Figure
lazy from KDE import KDE

EXAMPLE_INPUT = "-r data/adult.csv"
DEFAULT_BANDWIDTH = sentinel("DEFAULT_BANDWIDTH")  # the value of --kde without a number


class Job(NamedTuple):
    """The input of a command."""

    args: argparse.Namespace
    data: ColumnarPartition
    test: ColumnarPartition | None  # the rows of the test file, if there is one
    progress: Progress


class Command[R: Mapping[str, object]](NamedTuple):
    """A subcommand that reads the table named by -r, and prints a report of type R."""

    add_options: Callable[[argparse.ArgumentParser], None]  # besides -r and the data options
    make_report: Callable[[Job], R]
    format_report: Callable[[R], Iterable[str]]
    example: str = EXAMPLE_INPUT
    protected: bool = False  # the keyword of read_table


# The test rows


class SplitSummary(TypedDict):
    num_train: int
    num_test: int
    split: str | None  # None if the test rows have a file of their own
    unlabelled_test: int


def add_test_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("-e", "--test_filename", metavar="TEST", help="a test file")


def add_split_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    add_test_option(source)
    description = "the fraction of rows to test on (default: 0.1)"
    source.add_argument("--holdout", type=float, default=0.1, metavar="FRACTION", help=description)
    add_shuffle_option(parser)
    add_group_option(parser)


def split_data(job: Job) -> tuple[ColumnarPartition, ColumnarPartition, SplitSummary]:
    """The training rows, the test rows and their summary, as `add_split_options` asks."""
    args, training, test, _ = job
    description = None
    if test is None:
        training, test, description = split_with_description(job.data, args.holdout, args.shuffle)
    elif args.shuffle is not None:
        raise DataError("--shuffle splits one file, so it does not go with -e")
    labelled_count = sum(count_rows_by_class(test))
    summary: SplitSummary = {
        "num_train": training.n,
        "num_test": labelled_count or test.n,
        "split": description,
        "unlabelled_test": test.n - labelled_count,
    }
    return training, test, summary


def format_sizes(train_count: int, test_count: int) -> str:
    return f"num train = {train_count}, num test = {test_count}"


def format_header(
    summary: DataSummary, split: str | None = None, unlabelled_test: int = 0, skipped: int = 0
) -> Iterator[str]:
    """The lines before a report's results, the last of which is empty."""
    yield from format_data_summary(summary)
    if split:
        yield f"split: {split}"
    yield from format_omissions(summary["unlabelled_train"], unlabelled_test, skipped)
    yield ""


# The model


def add_kde_option(parser: argparse.ArgumentParser) -> None:
    description = "give the naive model kernel densities (default bandwidth: Silverman's rule)"
    parser.add_argument(
        "--kde",
        type=float,
        nargs="?",
        const=DEFAULT_BANDWIDTH,
        metavar="BANDWIDTH",
        help=description,
    )


def get_bandwidth(args: argparse.Namespace) -> float | None:
    return args.kde if isinstance(args.kde, float) else None


def get_model_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of a model's constructor that the command line sets."""
    keywords = get_given_options(args, MODEL_KEYWORDS)
    if args.kde is not None:
        keywords["density"] = KDE(get_bandwidth(args))
    return keywords


# The figure


def add_plot_option(parser: argparse.ArgumentParser) -> None:
    description = "draw a figure: .png, .svg or .pdf (needs matplotlib)"
    parser.add_argument("--plot", metavar="FILE", help=description)


def get_figure_format(filename: str) -> str:
    return os.path.splitext(filename)[1].lower().removeprefix(".")


def save_figure(args: argparse.Namespace, draw: Callable[[], Figure]) -> None:
    """Call `draw` and write its figure, if --plot names a file."""
    if not args.plot:
        return
    with warnings.catch_warnings(record=True) as caught, open_output(args.plot) as file:
        draw().savefig(file, format=get_figure_format(args.plot))
    if caught:  # such as a missing glyph
        print_note(str(caught[0].message))

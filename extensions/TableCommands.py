"""The main program of run_experiments.py, which wires its subcommands together."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any
lazy import importlib.util

from ColumnarPartition import get_table
from Partition import DataError
from run_NB import (
    add_data_options,
    check_output,
    exit_on_error,
    format_example,
    is_same_file,
    make_help_formatter,
    offer_label_option,
)
from TableClassifier import check_not_recoded
from TableInput import load_table, locate_errors
from TableJob import EXAMPLE_INPUT, Command, Job, get_figure_format
from TerminalOutput import exit_on_signals, make_help_options, print_report, show_progress
lazy import PredictCommand
lazy import TextCommand
lazy from AuditCommand import PROXIES
lazy from EvaluationCommands import CV, EVALUATE
lazy from LearnCommand import LEARN
lazy from RankingCommands import PAIRS, RANK

FIGURE_FORMATS = ("png", "svg", "pdf")
DESCRIPTIONS = {
    "evaluate": "test on a part of the rows, or on a test file",
    "cv": "cross-validate",
    "rank": "gain ratios, and accuracy as features go",
    "pairs": "information gain of each pair of features",
    "proxies": "how well the other columns predict --label",
    "learn": "train on a whole file, and save the model",
    "predict": "apply a saved model to a file",
    "text": "classify texts by their words",
}


def get_table_command(name: str) -> Command[Any]:
    """The command with this name. A dictionary of them all would import every one's modules."""
    match name:
        case "evaluate":
            return EVALUATE
        case "cv":
            return CV
        case "rank":
            return RANK
        case "pairs":
            return PAIRS
        case "proxies":
            return PROXIES
        case "learn":
            return LEARN
    raise ValueError(f"{name!r} is not a command on a table")


def parse_args(argv: Sequence[str] | None = None) -> argparse.Namespace:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        description="Experiments with naive Bayes.",
        **make_help_options(f"run_experiments.py evaluate {EXAMPLE_INPUT}"),
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, description in DESCRIPTIONS.items():
        subparser = subparsers.add_parser(
            name, help=description, description=description, formatter_class=make_help_formatter
        )
        if name in argv:  # Only the command that runs needs its options, and so its modules.
            example = add_command_options(subparser, name)
            subparser.epilog = format_example(f"run_experiments.py {name} {example}")
    return parser.parse_args(argv)


def add_command_options(parser: argparse.ArgumentParser, name: str) -> str:
    """Add the options of the command with this name, and return an example of its arguments."""
    if name == "predict":
        PredictCommand.add_options(parser)
        return "-m model.json -e data/adult_new.csv"
    if name == "text":
        TextCommand.add_options(parser)
        return "data/newsgroups"
    command = get_table_command(name)
    add_table_options(parser, command)
    return command.example


def add_table_options(parser: argparse.ArgumentParser, command: Command[Any]) -> None:
    description = "an ARFF or CSV file"
    parser.add_argument("-r", "--train_filename", required=True, metavar="FILE", help=description)
    parser.set_defaults(test_filename=None, group=None, kde=None)
    parser.set_defaults(predictions=None, output=None, plot=None, explain=None)
    command.add_options(parser)
    add_data_options(parser, numeric="auto", unseen="skip")


def check_outputs(args: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, before any work is done."""
    for output in (args.plot, args.predictions, args.output):
        check_output(output, [args.train_filename, args.test_filename])
    if not args.plot:
        return
    if args.predictions and is_same_file(args.plot, args.predictions):
        raise DataError(f"--plot and --predictions both name {args.plot}; choose two names")
    if get_figure_format(args.plot) not in FIGURE_FORMATS:
        raise DataError(f"{args.plot}: a figure's name must end in .png, .svg or .pdf")
    if importlib.util.find_spec("matplotlib") is None:
        raise DataError("--plot needs matplotlib: python3 -m pip install matplotlib")


def run_table_command(command: Command[Any], args: argparse.Namespace) -> None:
    check_outputs(args)
    data, test = load_table(args.train_filename, args, command.protected), None
    if args.test_filename:
        test = load_table(args.test_filename, args, command.protected, like=data)
    offer_label = offer_label_option(data if data.label_by_rule else None, args)
    with offer_label, locate_errors(test or data), show_progress() as progress:
        if test and args.unseen is None:
            check_not_recoded(data, get_table(test))
        report = command.make_report(Job(args, data, test, progress))
    print_report(report, command.format_report, args.json)


def main(argv: Sequence[str] | None = None) -> None:
    with exit_on_error(), exit_on_signals():
        args = parse_args(argv)
        if args.command == "text":
            TextCommand.run_command(args)
        elif args.command == "predict":
            PredictCommand.run_command(args)
        else:
            run_table_command(get_table_command(args.command), args)

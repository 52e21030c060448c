"""The `predict` command, which applies a model file to new rows."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict, cast

from ClassifierMetrics import EvaluationReport, check_threshold, choose_positive_class
from ColumnarPartition import ColumnarPartition, get_table
from CommandOptions import add_positive_option, add_threshold_option
from DataDrift import Drift, describe_drift, find_drift
from Evaluation import evaluate_model
from EvaluationCommands import format_baseline_section, format_test_results
from NaiveBayes import OPTION_CHOICES
from Partition import DataError
from PredictionPrinting import is_printing_predictions, record_or_print_predictions
from RowExplanation import (
    RowExplanation,
    add_explain_option,
    check_row_number,
    explain_row,
    format_explanation,
)
from run_NB import (
    add_common_options,
    check_output,
    format_omissions,
    print_note,
    print_reader_notes,
)
from TableClassifier import TableClassifier, check_not_recoded
from TableInput import locate_errors
from TableReader import read_table
from TerminalOutput import format_threshold, print_report, show_progress
lazy from Documents import WordModel
lazy from ModelFile import load_model
lazy from TextPrediction import run_prediction as run_text_prediction

TRAINING_KEYWORDS = ("categorical", "drop", "missing", "numeric")


class InputSummary(TypedDict):
    """What is known before any row is scored."""

    label: str
    num_train: int
    num_rows: int
    threshold: float | None
    drift: dict[str, Drift]


class PredictReport(InputSummary, EvaluationReport):
    unlabelled_test: int
    output: str | None
    explain: RowExplanation | None


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    description = "a model file, as learn -o or text -o writes it"
    add("-m", "--model_filename", required=True, metavar="MODEL.json", help=description)
    description = "the rows to classify, with or without labels"
    add("-e", "--test_filename", required=True, metavar="FILE", help=description)
    description = "write the predictions to a CSV file (default: print them if there are no labels)"
    add("--predictions", metavar="FILE", help=description)
    add("--id", metavar="COL", help="a column that names the rows in the predictions")
    add_explain_option(parser)
    add_threshold_option(parser)
    add_positive_option(parser)
    description = "stop at a value that training lacks, or skip it (default: as in the model)"
    add("--unseen", choices=OPTION_CHOICES["unseen"], help=description)
    add("--na", metavar="WORDS", help="spellings of missing, besides those in the model")
    add("--text", metavar="COL", help="the column of texts, for a text model")
    add_common_options(parser)


def run_command(args: argparse.Namespace) -> None:
    check_output(args.predictions, [args.model_filename, args.test_filename])
    model = load_model(args.model_filename)
    if isinstance(model, TableClassifier):
        if args.text is not None:
            raise DataError(f"--text needs a text model, but {args.model_filename} is of a table")
        with refer_to_learn_command():
            run_table_prediction(model, args)
    else:
        if args.unseen is not None:
            raise DataError(f"--unseen needs a table model, but {args.model_filename} is of texts")
        run_text_prediction(cast(WordModel, model), args)


@contextmanager
def refer_to_learn_command() -> Iterator[None]:
    """Where an error suggests an option that `predict` lacks, say which command takes it."""
    try:
        yield
    except DataError as error:
        suggested = [f"`{name}`" for name in TRAINING_KEYWORDS if f"`{name}" in str(error)]
        if not suggested:
            raise
        raise DataError(f"{error}. For {' or '.join(suggested)}: run learn again") from None


def run_table_prediction(model: TableClassifier, args: argparse.Namespace) -> None:
    """Score the rows as `evaluate -e` does, so that the probabilities are the same."""
    model.unseen = args.unseen or model.unseen
    positive = choose_positive_class(model.classes, args.positive, model.class_counts)
    check_threshold(model.classes, args.threshold)
    test = load_test_table(model, args)
    table = get_table(test)
    summary: InputSummary = {
        "label": model.label,
        "num_train": sum(model.class_counts),
        "num_rows": table.n,
        "threshold": args.threshold,
        "drift": find_drift(model, table),
    }
    labels = table.labels.get_cells() if test.label else None
    with (
        locate_errors(test),
        show_progress() as progress,
        record_or_print_predictions(args, model.classes, labels, table.ids, summary) as record,
    ):
        result = evaluate_model(
            model, test, record, progress, positive=positive, threshold=args.threshold
        )
    for note in describe_drift(model, summary["drift"], args.test_filename):
        print_note(note)
    if is_printing_predictions(args, labels):
        for note in format_omissions(0, 0, result.skipped):
            print_note(note)
        return
    report: PredictReport = {
        **summary,
        **result.make_report(model.classes, positive),
        "unlabelled_test": result.labels.count(None),
        "output": args.predictions,
        "explain": explain_row(model, table, args.explain, result.y_pred),
    }
    print_report(report, format_report, args.json)


def load_test_table(model: TableClassifier, args: argparse.Namespace) -> ColumnarPartition:
    """Read the file of -e by the model's schema, and check it against the options."""
    filename = args.test_filename
    with show_progress() as progress:
        test = read_table(
            filename, like=model, id=args.id, na=args.na, encoding=args.encoding, progress=progress
        )
    print_reader_notes(filename, test)
    check_row_number(args.explain, test.n)
    if args.unseen is None and model.refuses_recoding:
        check_not_recoded(model, get_table(test))
    return test


def format_report(report: PredictReport) -> Iterator[str]:
    has_labels = report["matrix"] is not None
    yield f"num train = {report['num_train']}, num rows = {report['num_rows']}"
    yield f"label: {report['label']}; classes in order: {', '.join(report['classes'])}"
    yield from format_threshold(report["positive"], report["threshold"])
    yield from format_omissions(
        0, report["unlabelled_test"] if has_labels else 0, report["skipped"]
    )
    if has_labels:
        yield ""
        yield from format_test_results(report)
        yield from format_baseline_section(report)
    yield from format_explanation(report["explain"])
    if report["output"]:
        yield from ["", f"wrote {report['output']}"]

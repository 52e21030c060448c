"""The `predict` command for a text model: classify the rows of a file, and report on them."""

import argparse
from collections.abc import Iterator
from typing import TypedDict

from ClassifierMetrics import EvaluationReport
from Corpora import Corpus
from Documents import WordModel
from PredictionPrinting import is_printing_predictions, record_or_print_predictions
from RowExplanation import check_row_number
from run_NB import format_omissions, print_note
from TerminalOutput import format_threshold, print_report, show_progress
from TextEvaluation import DecisionRule, Explanation, evaluate_model, explain_document
from TextReader import read_texts
from TextReports import (
    ModelSummary,
    format_explanation,
    format_model_summary,
    format_no_known_words,
    format_test_results,
    summarize_model,
)

MAX_EXPLAINED_WORDS = 10


class ExplainedRow(TypedDict):
    row: int  # counted from 1
    ids: dict[str, str]
    text: str
    actual: str | None


class TextRowExplanation(ExplainedRow, Explanation):
    pass


class TextPredictionReport(ModelSummary, EvaluationReport):
    threshold: float | None
    num_train: int
    num_rows: int
    unlabelled_test: int
    no_known_words: int
    output: str | None
    explain: TextRowExplanation | None


def run_prediction(model: WordModel, args: argparse.Namespace) -> None:
    rule = DecisionRule.from_options(model.classes, model.N_k, args.positive, args.threshold)
    test = load_test_corpus(model, args)
    check_row_number(args.explain, len(test.labels))
    summary, labels = summarize_model(model), test.get_actual_labels()
    with (
        record_or_print_predictions(args, model.classes, labels, test.ids, summary) as record,
        show_progress() as progress,
    ):
        result, empty_count = evaluate_model(model, test, rule, record, progress)
    if is_printing_predictions(args, labels):
        for note in format_no_known_words(empty_count):
            print_note(note)
        return

    report: TextPredictionReport = {
        **summary,
        **result.make_report(model.classes, rule.positive),
        "threshold": rule.threshold,
        "num_train": sum(model.N_k),
        "num_rows": len(test.labels),
        "unlabelled_test": test.labels.count(None),
        "no_known_words": empty_count,
        "output": args.predictions,
        "explain": None if args.explain is None else explain_row(model, test, rule, args.explain),
    }
    print_report(report, format_prediction_report, args.json)


def load_test_corpus(model: WordModel, args: argparse.Namespace) -> Corpus:
    with show_progress() as progress:
        test = read_texts(
            args.test_filename,
            like=model,
            text=args.text,
            id=args.id,
            na=args.na,
            encoding=args.encoding,
            progress=progress,
        )
    for note in test.notes:
        print_note(note)
    return test


def explain_row(
    model: WordModel, test: Corpus, rule: DecisionRule, number: int
) -> TextRowExplanation:
    """The explanation of row `number` of `test`, counted from 1."""
    document, label = test.documents[number - 1], test.labels[number - 1]
    return {
        "row": number,
        "ids": {name: cells[number - 1] for name, cells in test.ids.items()},
        "text": str(document),
        "actual": None if label is None else model.classes[label],
        **explain_document(model, document, rule, MAX_EXPLAINED_WORDS),
    }


def format_prediction_report(report: TextPredictionReport) -> Iterator[str]:
    yield f"num train = {report['num_train']}, num rows = {report['num_rows']}"
    yield from format_model_summary(report)
    yield from format_threshold(report["positive"], report["threshold"])
    if report["matrix"] is not None:
        yield from format_omissions(0, report["unlabelled_test"], skipped=0)
    yield from format_no_known_words(report["no_known_words"])
    yield from format_test_results(report)
    if explanation := report["explain"]:
        ids = [f"{name} = {cell}" for name, cell in explanation["ids"].items()]
        yield ""
        yield ", ".join([f"row {explanation['row']}", *ids]) + f": {explanation['text']}"
        if explanation["actual"] is not None:
            yield f"actual: {explanation['actual']}"
        yield from format_explanation(explanation)
    if report["output"]:
        yield from ["", f"wrote {report['output']}"]

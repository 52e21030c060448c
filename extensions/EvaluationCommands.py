"""The `evaluate` and `cv` commands: their options, reports and formatters."""

import argparse
from array import array
from collections.abc import Iterator
from contextlib import contextmanager

import Evaluation
from BatchNaiveBayes import BatchNaiveBayes
from BatchScoring import PredictionBatch, Recorder, Scores
from BatchStore import append_rows
from ClassifierMetrics import RATES, EvaluationReport, check_threshold, choose_positive_class
from ColumnarPartition import count_rows_by_class
from CommandOptions import (
    add_group_option,
    add_positive_option,
    add_shuffle_option,
    add_threshold_option,
)
from CrossValidation import MeanMetrics
from DataDrift import Drift, describe_drift, find_drift
from Evaluation import TableCrossValidationReport
from Partition import DataError, Partition
from PredictionOutput import record_table_predictions
from RowExplanation import (
    RowExplanation,
    add_explain_option,
    check_row_number,
    explain_row,
    format_explanation,
)
from run_NB import (
    DataSummary,
    format_baselines,
    format_matrix,
    format_metrics,
    format_table,
    print_note,
    summarize_data,
)
from TableClassifier import TableClassifier
from TableJob import (
    EXAMPLE_INPUT,
    Command,
    Job,
    SplitSummary,
    add_kde_option,
    add_plot_option,
    add_split_options,
    format_header,
    format_sizes,
    get_bandwidth,
    get_model_keywords,
    save_figure,
    split_data,
)
from TerminalOutput import (
    format_class_rates,
    format_log_loss,
    format_ranking_metrics,
    format_rate,
    format_section,
    format_shuffled,
    format_threshold,
)
from WeightedDetails import WeightedDetails, make_weighted_details
lazy import Plots
lazy from CurvePlots import draw_curves
lazy from TreeBayes import TreeBayes
lazy from WeightedBayes import WeightedBayes

MAX_LISTED_FEATURES = 20


# What the two commands share


def add_model_options(parser: argparse.ArgumentParser) -> None:
    description = "the classifier (default: weighted, or naive with --kde)"
    parser.add_argument("--model", choices=["weighted", "tree", "naive"], help=description)
    add_kde_option(parser)


def add_result_options(parser: argparse.ArgumentParser) -> None:
    add_positive_option(parser)
    add_threshold_option(parser)
    description = "write each test row's prediction to a CSV file"
    parser.add_argument("--predictions", metavar="FILE", help=description)
    add_plot_option(parser)


def get_model_name(args: argparse.Namespace) -> str:
    """Only the naive model has kernel densities, so --kde alone selects it."""
    if args.kde is not None and args.model not in (None, "naive"):
        raise DataError(f"--kde needs --model naive, not --model {args.model}")
    return args.model or ("weighted" if args.kde is None else "naive")


def get_model_class(name: str) -> type[TableClassifier]:
    """The class of the model with this name. The other models' modules are not imported."""
    if name == "naive":
        return BatchNaiveBayes
    return TreeBayes if name == "tree" else WeightedBayes


@contextmanager
def record_outputs(args: argparse.Namespace, test: Partition) -> Iterator[tuple[Recorder, Scores]]:
    """A recorder for --predictions, and the posterior that it collects if curves are drawn."""
    posterior = [array("d") for _ in range(test.K)]
    with record_table_predictions(args.predictions, test) as write_batch:

        def write_and_collect(batch: PredictionBatch) -> None:
            write_batch(batch)
            append_rows(posterior, batch.posterior)

        yield write_and_collect if draws_curves(args) else write_batch, posterior


def draws_curves(args: argparse.Namespace) -> bool:
    """The naive model's figures are the assignment's: its densities, and its folds."""
    return bool(args.plot) and get_model_name(args) != "naive"


def format_results(report: EvaluationReport, auc_suffix: str = "") -> Iterator[str]:
    yield from format_matrix(report["matrix"] or [], report["classes"])
    yield ""
    yield from format_metrics(report, report["classes"])
    yield format_log_loss(report)
    yield from format_ranking_metrics(report, auc_suffix)


def format_test_results(report: EvaluationReport) -> Iterator[str]:
    """The metrics of one test set, from its matrix to the rates of each class."""
    yield from format_results(report)
    if report["positive"] is not None:
        rates = ", ".join(f"{rate} {format_rate(report[rate])}" for rate in RATES)
        yield f"positive = {report['positive']}: {rates}"
    yield ""
    yield from format_class_rates(report)


def format_importance(report: WeightedDetails) -> Iterator[str]:
    importance = report.get("importance")
    if not importance:
        return
    rows = [[j, f"{rise:z.4f}"] for j, rise in importance.items()]
    yield from format_section(["feature", "importance"], rows[:MAX_LISTED_FEATURES], 1)
    if len(rows) > MAX_LISTED_FEATURES:
        yield f"and {len(rows) - MAX_LISTED_FEATURES} more features, which --json lists"
    yield "Importance is the rise in log loss when a feature's terms are replaced by their means."


def format_baseline_section(report: EvaluationReport) -> list[str]:
    baselines = report["baselines"]
    return ["", *format_baselines(baselines, report["classes"])] if baselines else []


# evaluate


class EvaluateReport(DataSummary, SplitSummary, EvaluationReport, WeightedDetails):
    model: str
    threshold: float | None
    drift: dict[str, Drift]  # empty without a test file
    explain: RowExplanation | None


def add_evaluate_options(parser: argparse.ArgumentParser) -> None:
    add_split_options(parser)
    add_model_options(parser)
    add_result_options(parser)
    add_explain_option(parser)


def make_evaluate_report(job: Job) -> EvaluateReport:
    args, data, _, progress = job
    training, test, split_summary = split_data(job)
    positive = choose_positive_class(data.classes, args.positive, count_rows_by_class(data))
    check_threshold(data.classes, args.threshold)
    check_row_number(args.explain, test.n)
    name, keywords = get_model_name(args), get_model_keywords(args)
    model = Evaluation.train(training, get_model_class(name), progress=progress, **keywords)
    with record_outputs(args, test) as (record, posterior):
        result = Evaluation.evaluate_model(
            model, test, record, progress, positive=positive, threshold=args.threshold
        )
        report = result.make_report(data.classes, positive)
        if draws_curves(args):
            save_figure(args, lambda: draw_curves(report, result.labels, posterior))
        else:
            save_figure(args, lambda: Plots.densities(training, get_bandwidth(args)))
    drift = find_drift(model, test.table) if job.test else {}
    for note in describe_drift(model, drift, args.test_filename):
        print_note(note)
    return {
        **summarize_data(data),
        **split_summary,
        "model": name,
        "threshold": args.threshold,
        **report,
        **make_weighted_details(model, test),
        "drift": drift,
        "explain": explain_row(model, test.table, args.explain, result.y_pred),
    }


def format_evaluate_report(report: EvaluateReport) -> Iterator[str]:
    yield format_sizes(report["num_train"], report["num_test"])
    yield f"model: {report['model']}"
    yield from format_threshold(report["positive"], report["threshold"])
    yield from format_header(report, report["split"], report["unlabelled_test"], report["skipped"])
    if report["matrix"] is not None:
        yield from format_test_results(report)
        yield from format_importance(report)
        yield from format_baseline_section(report)
    yield from format_explanation(report["explain"])


EVALUATE = Command(
    add_evaluate_options,
    make_evaluate_report,
    format_evaluate_report,
)


# cv


class CvReport(DataSummary, TableCrossValidationReport):
    model: str
    threshold: float | None


def add_cv_options(parser: argparse.ArgumentParser) -> None:
    description = "the number of folds (default: 10)"
    parser.add_argument("--folds", type=int, default=10, metavar="M", help=description)
    add_shuffle_option(parser)
    add_group_option(parser)
    add_model_options(parser)
    add_result_options(parser)


def make_cv_report(job: Job) -> CvReport:
    args, data, _, progress = job
    name = get_model_name(args)
    with record_outputs(args, data) as (record, posterior):
        report = Evaluation.cross_validate(
            data,
            args.folds,
            args.shuffle,
            args.positive,
            progress,
            threshold=args.threshold,
            record=record,
            model=get_model_class(name),
            **get_model_keywords(args),
        )
        if draws_curves(args):
            labels = data.table.labels.get_cells()
            save_figure(args, lambda: draw_curves(report, labels, posterior, "the folds' mean AUC"))
        else:
            save_figure(args, lambda: Plots.folds(report))
    return {**summarize_data(data), "model": name, "threshold": args.threshold, **report}


def format_cv_report(report: CvReport) -> Iterator[str]:
    yield f"model: {report['model']}"
    yield from format_threshold(report["positive"], report["threshold"])
    yield from format_header(report, report["split"], skipped=report["skipped"])
    yield from format_folds(report)
    if report["positive"] is not None:
        yield f"positive = {report['positive']}"
    yield from ["", "all folds together:"]
    yield from format_results(report, ", the mean of the folds")
    yield from format_shuffled(report)
    yield from format_importance(report)
    yield from format_baseline_section(report)


def format_folds(report: CvReport) -> list[str]:
    """A table of each fold's metrics, and their means."""
    rates = () if report["positive"] is None else RATES

    def format_cells(metrics: EvaluationReport | MeanMetrics) -> list[str]:
        values = [metrics["accuracy"], metrics["ber"], *[metrics[rate] for rate in rates]]
        return [format_rate(value) for value in values]

    rows = [["fold", "rows", "accuracy", "ber", *rates]]
    for number, fold in enumerate(report["folds"], start=1):
        rows.append([str(number), str(fold["total"]), *format_cells(fold)])
    return format_table([*rows, ["mean", "", *format_cells(report["mean"])]])


CV = Command(
    add_cv_options,
    make_cv_report,
    format_cv_report,
    example=f"{EXAMPLE_INPUT} --folds 10",
)

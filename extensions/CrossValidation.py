"""Cross-validation of any kind of model: run the folds, and pool and average their metrics."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator
from operator import eq
from typing import TypedDict

from ClassifierMetrics import (
    EvaluationReport,
    EvaluationResult,
    Rates,
    choose_positive_class,
    compute_ratio,
)
from DataSplits import Folds, Rows, Seed, make_folds, plan_split
from Partition import DataError, Name
from ProgressReporting import Progress

SHUFFLE_SEED = 0
MAX_FOLD_CELLS = 50_000_000  # folds x classes x classes, as every fold keeps its matrix


class MeanMetrics(Rates):
    """Each metric's mean over the folds in which it is defined."""

    accuracy: float | None
    ber: float | None
    auc: float | None
    average_precision: float | None
    log_loss: float | None


class ShuffledMetrics(TypedDict):
    accuracy: float


class CrossValidationReport(EvaluationReport):
    """The inherited keys are those of all folds together, except for `auc`.

    That is the folds' mean, as differences between their models' scores would bias a pooled one.
    Average precision is pooled, as it is biased upwards in a fold with few positive rows.
    """

    folds: list[EvaluationReport]
    mean: MeanMetrics
    split: str
    shuffled: ShuffledMetrics | None  # None unless shuffling the rows may change the result


type FoldEvaluator[R] = Callable[[R, Folds], Iterable[EvaluationResult]]


def run_folds[R: Rows](
    data: R,
    m: int,
    evaluate_folds: FoldEvaluator[R],
    seed: Seed = None,
    positive: str | None = None,
    progress: Progress = None,
    *,
    group: Name | None = None,
    evaluate_shuffled: FoldEvaluator[R] | None = None,
) -> CrossValidationReport:
    """Cross-validate on m folds. `evaluate_folds` yields the result of each fold in turn.

    Where the order of the rows matters, shuffled folds follow, for their accuracy alone. They go
    to `evaluate_shuffled`, which by default is `evaluate_folds` again.
    """
    plan = plan_split(data, seed, group, m)
    data, folds, classes = plan.data, plan.make_folds(), plan.data.classes
    check_matrix_sizes(len(folds), len(classes))
    label_counts = data.get_label_column().count_values()
    N_k = [label_counts.get(k, 0) for k in range(len(classes))]
    positive = choose_positive_class(classes, positive, N_k)
    results = list(track_folds(evaluate_folds(data, folds), folds, "cross-validating", progress))

    shuffled: ShuffledMetrics | None = None
    if plan.is_order_sensitive():
        folds = make_folds(data.get_label_column(), len(folds), SHUFFLE_SEED)
        rerun = (evaluate_shuffled or evaluate_folds)(data, folds)
        rerun = track_folds(rerun, folds, "cross-validating shuffled rows", progress)
        correct_count = sum(sum(map(eq, result.labels, result.y_pred)) for result in rerun)
        shuffled = {"accuracy": correct_count / sum(N_k)}

    reports = [result.make_report(classes, positive) for result in results]
    mean = average_metrics(reports)
    return {
        **pool_results(results, N_k).make_report(classes, positive),
        "auc": mean["auc"],
        "folds": reports,
        "mean": mean,
        "split": plan.description,
        "shuffled": shuffled,
    }


def track_folds(
    results: Iterable[EvaluationResult], folds: Folds, task: str, progress: Progress
) -> Iterator[EvaluationResult]:
    """The results, with a call of `progress` after each."""
    for number, result in enumerate(results, start=1):
        if progress:
            progress(task, number / len(folds))
        yield result


def check_matrix_sizes(m: int, K: int) -> None:
    if m * K * K > MAX_FOLD_CELLS:
        raise DataError(
            f"{m:,} matrices of {K:,} classes are over the limit of {MAX_FOLD_CELLS:,} cells. "
            "Use fewer folds"
        )


def compute_mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are defined."""
    defined = [value for value in values if value is not None]
    return compute_ratio(math.fsum(defined), len(defined))


def average_metrics(folds: list[EvaluationReport]) -> MeanMetrics:
    return {
        "accuracy": compute_mean(fold["accuracy"] for fold in folds),
        "ber": compute_mean(fold["ber"] for fold in folds),
        "auc": compute_mean(fold["auc"] for fold in folds),
        "average_precision": compute_mean(fold["average_precision"] for fold in folds),
        "log_loss": compute_mean(fold["log_loss"] for fold in folds),
        "precision": compute_mean(fold["precision"] for fold in folds),
        "sensitivity": compute_mean(fold["sensitivity"] for fold in folds),
        "specificity": compute_mean(fold["specificity"] for fold in folds),
        "f1": compute_mean(fold["f1"] for fold in folds),
    }


def pool_results(results: list[EvaluationResult], N_k: list[int]) -> EvaluationResult:
    """The result of all the folds together. N_k is the whole file's."""
    return EvaluationResult(
        labels=[*result.labels for result in results],
        y_pred=[*result.y_pred for result in results],
        margins=[array("d", (*result.margins[k] for result in results)) for k in range(2)],
        N_k=N_k,
        loss=sum(result.loss for result in results),
        frequency_loss=sum(result.frequency_loss for result in results),
        skipped=sum(result.skipped for result in results),
    )

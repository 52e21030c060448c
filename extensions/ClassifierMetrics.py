"""The metrics of a classifier's predictions: rates, AUC, average precision and log loss."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from operator import neg
from typing import Literal, NamedTuple, TypedDict, cast

from BatchScoring import PredictionBatch, Recorder, Scores, discard_batch
from CellValues import ValueIndex, canonicalize_value
from Partition import ConfusionMatrix, DataError, format_value, format_values, suggest_value
from ProgressReporting import Progress
from run_NB import Baselines, Metrics, compute_baselines, compute_metrics

type RateName = Literal["precision", "sensitivity", "specificity", "f1"]

RATES: tuple[RateName, ...] = ("precision", "sensitivity", "specificity", "f1")
NEGATIVE_POSITIVE_PAIRS = {("0", "1"), ("-1", "1"), ("no", "yes"), ("false", "true")}
MIN_PROBABILITY = 1e-15  # so that one row cannot make the log loss infinite
MAX_LOSS = -math.log(MIN_PROBABILITY)
MAX_LOG_ODDS = math.log(1 / MIN_PROBABILITY - 1)


# The reports. Their keys are those of --json, and None stands for an undefined metric.


class Rates(TypedDict):
    """The rates of one class against all the others."""

    precision: float | None
    sensitivity: float | None
    specificity: float | None
    f1: float | None


class RatesReport(Metrics, Rates):
    """The metrics that need only the predicted labels. The rates are the positive class's."""

    classes: list[str]
    positive: str | None
    per_class: dict[str, Rates]


class FrequencyBaseline(TypedDict):
    log_loss: float


class ScoreBaselines(Baselines):
    frequencies: FrequencyBaseline


class EvaluationReport(RatesReport):
    """With the metrics that need the model's scores."""

    auc: float | None
    average_precision: float | None  # of the positive class, of two
    log_loss: float | None
    skipped: int
    baselines: ScoreBaselines | None


# The positive class


def choose_positive_class(classes: list[str], name: str | None, N_k: Sequence[int]) -> str | None:
    """The class with this name. Of two, the default is 1, yes or true, or else the rarer by N_k."""
    if name is not None:
        return find_class(classes, name)
    if len(classes) != 2:
        return None
    first, second = (canonicalize_value(each).casefold() for each in classes)
    if (first, second) in NEGATIVE_POSITIVE_PAIRS:
        return classes[1]
    if (second, first) in NEGATIVE_POSITIVE_PAIRS:
        return classes[0]
    return classes[1] if N_k[1] < N_k[0] else classes[0]


def find_class(classes: list[str], name: str) -> str:
    found: str | None = ValueIndex(classes).find(name)
    if found is None or found not in classes:
        raise DataError(
            f"the positive class {format_value(name)}{suggest_value(name, classes)} is not one of "
            f"{format_values(classes)}. Is `label` right?"
        )
    return found


def check_threshold(classes: list[str], threshold: float | None) -> None:
    if threshold is None:
        return
    if len(classes) != 2:
        raise DataError(
            f"`threshold` needs two classes, not {len(classes)}: {format_values(classes)}"
        )
    if not 0 <= threshold <= 1:
        raise DataError(f"`threshold` must be a probability from 0 to 1, not {threshold}")


def apply_threshold(
    batches: Iterable[PredictionBatch],
    classes: list[str],
    positive: str | None,
    threshold: float | None,
) -> Iterator[PredictionBatch]:
    """Predict `positive` wherever its probability is at least `threshold`, if one is given."""
    check_threshold(classes, threshold)
    for batch in batches:
        if threshold is not None and positive is not None:
            k = classes.index(positive)
            batch.y_pred = [k if threshold <= P else 1 - k for P in batch.posterior[k]]
        yield batch


# Rates


def select_labelled_pairs(
    labels: Sequence[int | None], y_pred: list[int]
) -> tuple[list[int], list[int]]:
    """y_true and y_pred, without the rows that have no label."""
    if None not in labels:
        return cast(list[int], labels), y_pred
    y_true = [label for label in labels if label is not None]
    return y_true, [k for k, label in zip(y_pred, labels) if label is not None]


def make_rates_report(
    y_true: list[int], y_pred: list[int], classes: list[str], positive: str | None
) -> RatesReport:
    """`positive` is a result of `choose_positive_class`."""
    metrics = compute_metrics(y_true, y_pred, len(classes))
    per_class = dict(zip(classes, compute_class_rates(metrics["matrix"] or [])))
    rates = compute_rates(0, 0, 0, 0) if positive is None or not y_true else per_class[positive]
    return {"classes": classes, **metrics, "positive": positive, **rates, "per_class": per_class}


def compute_ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None


def compute_rates(TP: int, FP: int, FN: int, TN: int) -> Rates:
    return {
        "precision": compute_ratio(TP, TP + FP),
        "sensitivity": compute_ratio(TP, TP + FN),
        "specificity": compute_ratio(TN, TN + FP),
        "f1": compute_ratio(2 * TP, 2 * TP + FP + FN),
    }


def compute_class_rates(matrix: ConfusionMatrix) -> Iterator[Rates]:
    actual_counts = [sum(row) for row in matrix]
    predicted_counts = [sum(column) for column in zip(*matrix)]
    n = sum(actual_counts)
    for k in range(len(matrix)):
        TP = matrix[k][k]
        FP, FN = predicted_counts[k] - TP, actual_counts[k] - TP
        yield compute_rates(TP, FP, FN, TN=n - TP - FP - FN)


# Metrics of scores


def sort_descending(scores: Iterable[float]) -> array[float]:
    return array("d", sorted(scores, reverse=True))  # An array takes a quarter of a list's memory.


def iterate_thresholds(
    positives: Iterable[float], negatives: Iterable[float]
) -> Iterator[tuple[int, int, int]]:
    """Lower a threshold to each distinct positive score in turn. Both must be in descending order.

    Yield the positives at or above it (TP), the negatives above it, and those at or above it (FP).
    """
    remaining = iter(negatives)
    # NaN ends a sequence, as it fails every comparison.
    FP, negative = 0, next(remaining, math.nan)
    for TP, (score, next_score) in enumerate(pairwise(chain(positives, [math.nan])), start=1):
        if score == next_score:
            continue
        while negative > score:
            FP, negative = FP + 1, next(remaining, math.nan)
        above_count = FP
        while negative == score:
            FP, negative = FP + 1, next(remaining, math.nan)
        yield TP, above_count, FP


def compute_ranking_metrics(
    positives: Iterable[float], negatives: Iterable[float]
) -> tuple[float | None, float | None]:
    """The AUC, and the average precision: the mean precision at the score of each positive row.

    >>> compute_ranking_metrics([4, 2], [3, 3, 1, 0])
    (0.75, 0.75)
    """
    xs, ys = sort_descending(positives), sort_descending(negatives)
    if not xs or not ys:
        return None, None
    lost_half_pairs, precision_sum, previous_TP = 0, 0.0, 0
    for TP, above_count, FP in iterate_thresholds(xs, ys):
        lost_half_pairs += (TP - previous_TP) * (above_count + FP)
        precision_sum += (TP - previous_TP) * TP / (TP + FP)
        previous_TP = TP
    half_pairs = 2 * len(xs) * len(ys)
    return (half_pairs - lost_half_pairs) / half_pairs, precision_sum / len(xs)


def compute_auc(positives: Iterable[float], negatives: Iterable[float]) -> float | None:
    """The probability that a positive row scores above a negative one. A tie counts half.

    >>> compute_auc([2, 3], [1, 2])
    0.875
    """
    auc, _ = compute_ranking_metrics(positives, negatives)
    return auc


def compute_log_losses(probabilities: Iterable[float]) -> list[float]:
    """Each row's log loss, given the probability of its actual class."""
    return [-math.log(P if P > MIN_PROBABILITY else MIN_PROBABILITY) for P in probabilities]


def sum_log_losses(scores: Scores, labels: Sequence[int | None]) -> float:
    """The total log loss of the labelled rows: -log P(y | x) = log sum exp(score(k) - score(y))."""
    total = 0.0
    for row, y in zip(zip(*scores), labels):
        if y is not None:
            own, loss = row[y], MAX_LOSS
            if max(row) - own < MAX_LOSS:  # Otherwise exp could overflow.
                loss = math.log(sum([math.exp(score - own) for score in row]))
            total += min(loss, MAX_LOSS)
    return total


def sum_binary_log_losses(margins: list[float]) -> float:
    """The same for two classes, from the log odds of each row's actual class. It is far faster."""
    if min(margins, default=0) < -MAX_LOG_ODDS:
        margins = [max(z, -MAX_LOG_ODDS) for z in margins]
    return sum(map(math.log1p, map(math.exp, map(neg, margins))))


# The result of testing a model


class EvaluationResult(NamedTuple):
    """A model's predictions for some test rows."""

    labels: list[int | None]
    y_pred: list[int]
    margins: list[array[float]]  # for each of two classes, its rows' log odds of being in it
    N_k: list[int]  # the training rows of each class
    loss: float  # the sum of the rows' log losses
    frequency_loss: float  # the same for a model that predicts the training class frequencies
    skipped: int  # unseen values

    def get_log_odds(self, k: int) -> tuple[Iterable[float], Iterable[float]]:
        """The log odds of class k, of two: for the rows of that class, and for the other's."""
        return self.margins[k], map(neg, self.margins[1 - k])

    def make_report(self, classes: list[str], positive: str | None) -> EvaluationReport:
        positive = choose_positive_class(classes, positive, self.N_k)
        k = classes.index(positive) if positive is not None and len(classes) == 2 else 1
        auc, average_precision = compute_ranking_metrics(*self.get_log_odds(k))
        y_true, y_pred = select_labelled_pairs(self.labels, self.y_pred)
        rates = make_rates_report(y_true, y_pred, classes, positive)
        baselines: ScoreBaselines | None = None
        if rates["matrix"]:
            baselines = {
                **compute_baselines(self.N_k, [sum(row) for row in rates["matrix"]]),
                "frequencies": {"log_loss": self.frequency_loss / len(y_true)},
            }
        return {
            **rates,
            "auc": auc,
            "average_precision": average_precision,
            "log_loss": compute_ratio(self.loss, len(y_true)),
            "skipped": self.skipped,
            "baselines": baselines,
        }


def accumulate_metrics(
    batches: Iterable[PredictionBatch],
    labels: list[int | None],
    N_k: list[int],
    skipped: int = 0,
    record: Recorder = discard_batch,
    progress: Progress = None,
) -> EvaluationResult:
    """Collect any model's predictions for the rows with these labels, a batch at a time."""
    y_pred: list[int] = []
    margins, loss = [array("d"), array("d")], 0.0
    for batch in batches:
        record(batch)
        batch_labels = labels[len(y_pred) : len(y_pred) + len(batch.y_pred)]
        y_pred += batch.y_pred
        if len(N_k) == 2:
            for k in range(2):
                rows = zip(batch_labels, batch.scores[k], batch.scores[1 - k])
                batch_margins = [own - other for label, own, other in rows if label == k]
                margins[k].fromlist(batch_margins)
                loss += sum_binary_log_losses(batch_margins)
        else:
            loss += sum_log_losses(batch.scores, batch_labels)
        if progress:
            progress("testing", len(y_pred) / len(labels))
    n = max(1, sum(N_k))
    class_losses = compute_log_losses(N / n for N in N_k)
    frequency_loss = sum(class_losses[k] for k in labels if k is not None)
    return EvaluationResult(labels, y_pred, margins, N_k, loss, frequency_loss, skipped)

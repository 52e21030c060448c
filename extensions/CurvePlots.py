"""The figure of a classifier's ROC, precision-recall and calibration curves."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from matplotlib.axes import Axes

from BatchScoring import Scores
from ClassifierMetrics import EvaluationReport, Rates, iterate_thresholds, sort_descending
from Figures import MAX_CLASSES, Figure, add_class_legend, format_label, use_default_style
from Partition import DataError

MAX_CALIBRATION_BINS = 10
MIN_BIN_ROWS = 20

type Point = tuple[float, float]


class ClassScores(NamedTuple):
    """One class's probabilities in descending order, for the rows in it and for the others."""

    positives: Sequence[float]
    negatives: Sequence[float]

    @property
    def frequency(self) -> float:
        return len(self.positives) / (len(self.positives) + len(self.negatives))


def separate_scores(labels: Sequence[int | None], Ps: Sequence[float], k: int) -> ClassScores:
    positives = sort_descending(P for P, label in zip(Ps, labels) if label == k)
    negatives = sort_descending(P for P, label in zip(Ps, labels) if label not in (k, None))
    return ClassScores(positives, negatives)


# The points of each curve


def compute_roc_points(scores: ClassScores) -> list[Point]:
    """The false and true positive rates, as the threshold falls."""
    positive_count, negative_count = len(scores.positives), len(scores.negatives)
    points = [(0.0, 0.0)]
    for TP, above_count, FP in iterate_thresholds(*scores):
        points.append((above_count / negative_count, points[-1][1]))
        points.append((FP / negative_count, TP / positive_count))
    return [*points, (1.0, 1.0)]


def compute_precision_points(scores: ClassScores) -> list[Point]:
    """Recall and precision, as steps whose area is the average precision."""
    points: list[Point] = []
    previous_recall = 0.0
    for TP, _, FP in iterate_thresholds(*scores):
        recall, precision = TP / len(scores.positives), TP / (TP + FP)
        points += [(previous_recall, precision), (recall, precision)]
        previous_recall = recall
    return points


def compute_calibration_points(scores: ClassScores) -> list[Point]:
    """The mean probability and the fraction of positives, in bins of about equal size."""
    rows = sorted([(P, 1) for P in scores.positives] + [(P, 0) for P in scores.negatives])
    n = len(rows)
    bin_count = max(2, min(MAX_CALIBRATION_BINS, n // MIN_BIN_ROWS))
    # Equal probabilities share a bin, or its fraction would depend on their order.
    quantiles = [rows[(n * i - 1) // bin_count][0] for i in range(1, bin_count + 1)]
    ends = {bisect_right(rows, (P, 1)) for P in quantiles}
    points = []
    for start, end in pairwise([0, *sorted(ends)]):
        Ps, outcomes = zip(*rows[start:end])
        points.append((math.fsum(Ps) / len(Ps), sum(outcomes) / len(Ps)))
    return points


# The figure


@use_default_style()
def draw_curves(
    report: EvaluationReport, labels: Sequence[int | None], posterior: Scores, auc_name: str = "AUC"
) -> Figure:
    """The curves of the positive class, or else of each class against the rest.

    `posterior` is indexed [class][row]. A dot marks the rates of the report's own predictions.
    """
    classes, positive = report["classes"], report["positive"]
    tested = sorted({k for k in labels if k is not None})
    drawn = [k for k in tested if positive in (None, classes[k])]
    if len(tested) < 2 or not drawn:
        raise DataError("the curves need test rows both in the positive class and outside it")

    figure = Figure(figsize=(13, 4.6), layout="constrained")
    panels = figure.subplots(1, 3)
    label_panels(panels, report, auc_name)
    for i, k in enumerate(drawn[:MAX_CLASSES]):
        scores = separate_scores(labels, posterior[k], k)
        draw_class(panels, scores, report["per_class"][classes[k]], f"C{i}")
    panels[1].set_ylim(bottom=0)  # The top stays automatic, as a rare class's precision is low.
    subject = "Each class" if positive is None else f"Class {format_label(positive)}"
    figure.suptitle(
        f"{subject} against the rest. A dot marks the predictions, a dotted line chance."
    )
    if positive is None:
        add_class_legend(figure, [classes[k] for k in drawn], "class")
    return figure


def label_panels(panels: Sequence[Axes], report: EvaluationReport, auc_name: str) -> None:
    roc, precision, calibration = panels
    auc, average_precision = report["auc"], report["average_precision"]
    roc.set_title("ROC" if auc is None else f"ROC: {auc_name} {auc:.3f}")
    roc.set(xlabel="false positive rate (1 - specificity)", ylabel="sensitivity")
    roc.plot([0, 1], [0, 1], ":", color="grey")
    suffix = "" if average_precision is None else f": average precision {average_precision:.3f}"
    precision.set(
        title=f"Precision-recall{suffix}", xlabel="recall (sensitivity)", ylabel="precision"
    )
    calibration.set_title("Calibration (dashed: perfect)")
    calibration.set(xlabel="predicted probability", ylabel="observed frequency")
    calibration.axline((0, 0), slope=1, linestyle="--", linewidth=1, color="grey")


def draw_class(panels: Sequence[Axes], scores: ClassScores, rates: Rates, colour: str) -> None:
    roc, precision, calibration = panels
    roc.plot(*zip(*compute_roc_points(scores)), color=colour)
    precision.plot(*zip(*compute_precision_points(scores)), color=colour)
    precision.axhline(scores.frequency, linestyle=":", color=colour)
    calibration.plot(*zip(*compute_calibration_points(scores)), "s-", markersize=4, color=colour)
    sensitivity, specificity = rates["sensitivity"], rates["specificity"]
    if sensitivity is not None and specificity is not None:
        roc.plot(1 - specificity, sensitivity, "o", color=colour)
        if rates["precision"] is not None:
            precision.plot(sensitivity, rates["precision"], "o", color=colour)

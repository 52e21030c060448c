"""The experiments' figures. They need matplotlib.

Each function returns a figure that a notebook can show and `savefig` can write. The user's
matplotlib settings have no effect on it.
"""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Literal

from matplotlib.axes import Axes

from CrossValidation import CrossValidationReport
from Densities import collect_samples
from Figures import (
    INCHES_PER_NAME,
    MAX_CLASSES,
    MAX_NAMES,
    Figure,
    add_class_legend,
    format_label,
    limit_names,
    make_single_panel,
    use_default_style,
)
from KDE import KDE
from NaiveBayes import Density, Gaussian, Sample, fit_densities
from Partition import DataError, Partition
lazy from AuditPlots import proxies as proxies

# A figure is unreadable beyond these limits.
MAX_PANELS = 12
MAX_JOINED_POINTS = 100  # points that are joined by a line


# Densities

PANELS_PER_ROW = 3
BAR_COUNT = 25  # in a histogram
CURVE_STEPS = 300
CURVE_MARGIN = 0.05  # The curves run past the numbers by this fraction of their range.
# matplotlib can draw no axis beyond these. A density's height is about 1 / its width.
MIN_AXIS_RANGE, MAX_AXIS_RANGE = 1e-280, 1e280
MIN_RELATIVE_RANGE = 1e-12  # nor one whose ends differ by a smaller fraction of their size


@use_default_style()
def densities(partition: Partition, bandwidth: float | None = None) -> Figure:
    """Each numeric feature's histogram by class, under its Gaussian and KDE fits."""
    samples = collect_samples(partition)
    if not samples:
        raise DataError("there is no numeric feature to plot; name some with `numeric`")
    features = limit_names(samples, MAX_PANELS)
    column_count = min(PANELS_PER_ROW, len(features.names))
    row_count = math.ceil(len(features.names) / column_count)
    figure = Figure(figsize=(4 * column_count + 1.5, 3.2 * row_count + 0.4), layout="constrained")
    figure.suptitle(f"Gaussian (dashed) and KDE (solid) fits{features.title_suffix}")
    for index, name in enumerate(features.names, start=1):
        axes = figure.add_subplot(
            row_count, column_count, index, xlabel=format_label(name), ylabel="density"
        )
        draw_density_panel(axes, samples[name], bandwidth)
    add_class_legend(figure, partition.classes, partition.label)
    return figure


def draw_density_panel(axes: Axes, samples: list[Sample], bandwidth: float | None) -> None:
    """One feature, given its sample in each class."""
    by_class = [list(sample.values) for sample in samples]
    all_numbers = [*numbers for numbers in by_class]
    if reason := describe_undrawable(all_numbers):
        axes.text(0.5, 0.5, reason, ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    edges = compute_bar_edges(all_numbers)
    for k, numbers in enumerate(by_class[:MAX_CLASSES]):
        if numbers:
            axes.hist(numbers, edges, density=True, color=f"C{k}", alpha=0.3)

    xs = compute_curve_points(min(all_numbers), max(all_numbers))
    N_k = [1] * len(samples)  # as if each had rows: a class with no numbers gets the pooled curve
    styles: dict[str, Density] = {"--": Gaussian, "-": KDE(bandwidth)}
    for style, density in styles.items():
        for k, log_density in enumerate(fit_densities(samples, N_k, density)[:MAX_CLASSES]):
            heights = [math.exp(min(log, math.log(MAX_AXIS_RANGE))) for log in log_density(xs)]
            axes.plot(xs, heights, style, color=f"C{k}")


def describe_undrawable(numbers: Sequence[float]) -> str | None:
    """What to write in place of a panel, if no axis can show these numbers."""
    if not numbers:
        return "no numbers"
    low, high = min(numbers), max(numbers)
    if low == high:
        return "constant"
    if high - low < max(MIN_AXIS_RANGE, MIN_RELATIVE_RANGE * abs(high)):
        return "too close together to draw"
    if high - low > MAX_AXIS_RANGE:
        return "too far apart to draw"
    return None


def compute_bar_edges(numbers: Sequence[float]) -> list[float]:
    """Edges for a histogram whose first bar is centred on the lowest number."""
    low, high = min(numbers), max(numbers)
    width = (high - low) / BAR_COUNT
    if all(x.is_integer() for x in numbers):
        width = math.ceil(width)  # Or some bars would hold more whole numbers than others.
    bar_count = int((high - low) / width) + 2  # Half a bar sticks out at each end.
    return [low - width / 2 + i * width for i in range(bar_count + 1)]


def compute_curve_points(low: float, high: float) -> list[float]:
    margin = CURVE_MARGIN * (high - low)
    start, end = low - margin, high + margin
    return [start + (end - start) * i / CURVE_STEPS for i in range(CURVE_STEPS + 1)]


# Folds, feature removal and pairs

FOLD_RATES: tuple[Literal["accuracy", "sensitivity", "specificity"], ...] = (
    "accuracy",
    "sensitivity",
    "specificity",
)


@use_default_style()
def folds(report: CrossValidationReport) -> Figure:
    """Each fold's accuracy, sensitivity and specificity, with their means."""
    m = len(report["folds"])
    figure, axes = make_single_panel(f"{m}-fold cross-validation; dotted lines are means")
    style = "o-" if m <= MAX_JOINED_POINTS else "."
    for i, rate in enumerate(FOLD_RATES):
        mean = report["mean"][rate]
        if mean is not None:
            # matplotlib leaves a gap at a NaN.
            rates = [fold[rate] for fold in report["folds"]]
            values = [math.nan if value is None else value for value in rates]
            axes.plot(range(1, m + 1), values, style, color=f"C{i}", label=rate)
            axes.axhline(mean, color=f"C{i}", linestyle=":")
    axes.set(xlabel="fold", ylabel="rate")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside right center")
    return figure


@use_default_style()
def removal(order: list[str], curves: dict[str, list[float]]) -> Figure:
    """Named curves of accuracy as the features are removed in this order."""
    figure, axes = make_single_panel("Accuracy as features are removed, lowest gain ratio first")
    for name, style in zip(curves, cycle(["o-", "s--"])):
        axes.plot(curves[name], style, label=name)
    if len(order) <= MAX_NAMES:
        labels = ["(none)"] + [format_label(name) for name in order[:-1]]  # The last one stays.
        axes.set_xticks(range(len(labels)), labels, rotation=35, ha="right")
    axes.set(xlabel="removed so far", ylabel="test accuracy")
    axes.legend()
    return figure


@use_default_style()
def pairs(gain: dict[str, dict[str, float]]) -> Figure:
    """A heat map of the gain between features."""
    features = limit_names(gain, MAX_NAMES)
    names = features.names
    size = max(6, INCHES_PER_NAME * len(names) + 3.5)
    figure, axes = make_single_panel(
        f"Information gain between features{features.title_suffix}", size + 1, size
    )
    # The diagonal is each feature's entropy, and would dominate the colour scale.
    gains = [[math.nan if a == b else gain[a][b] for b in names] for a in names]
    image = axes.imshow(gains, cmap="viridis", vmin=0)
    figure.colorbar(image, label="bits", shrink=0.8)
    axes.set_xticks(range(len(names)), features.labels, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), features.labels)
    return figure

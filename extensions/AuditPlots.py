"""The proxy audit's figure."""

from matplotlib.axes import Axes

from AuditReport import ANSWERS, CHANCE_AUC, MAX_CLEARED_AUC, AuditReport, Finding
from Figures import (
    BLUE,
    INCHES_PER_NAME,
    MAX_NAMES,
    RED,
    Figure,
    VisibleNames,
    format_label,
    limit_names,
    use_default_style,
)

COLOURS = {Finding.TOLD_APART: RED, Finding.UNCERTAIN: "grey", Finding.CLEARED: BLUE}
AUC_LIMITS = (0.3, 1.01)  # An AUC is below 0.5 only by chance, and a marker at 1 needs a margin.


@use_default_style()
def proxies(report: AuditReport) -> Figure:
    """Each group's AUC with its interval, above the AUC of each feature alone."""
    groups = limit_names(report["groups"], MAX_NAMES)
    features = limit_names(report["auc_alone"], MAX_NAMES)
    heights = [len(groups.names) + 1, len(features.names) + 1]
    figure = Figure(figsize=(9, INCHES_PER_NAME * sum(heights) + 2), layout="constrained")
    answer = ANSWERS[report["predictable"]]
    figure.suptitle(f"Do the other columns reveal {format_label(report['label'])}? {answer}.")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=heights)
    draw_groups(top, report, groups)
    draw_features(bottom, report, features)
    return figure


def draw_groups(axes: Axes, report: AuditReport, groups: VisibleNames) -> None:
    labels = []
    for y, name in enumerate(groups.names):
        group = report["groups"][name]
        colour = COLOURS[group["finding"]]
        axes.plot(group["interval"], [y, y], color=colour, linewidth=3, alpha=0.5)
        if group["auc"] is not None:
            axes.plot(group["auc"], y, "o", color=colour)
        labels.append(f"{format_label(name)}: {group['finding']}")
    title = f"Each group against the rest, with 95% intervals{groups.title_suffix}"
    configure_axes(axes, title, labels)
    axes.axvline(MAX_CLEARED_AUC, color="black", linewidth=1, linestyle=":")


def draw_features(axes: Axes, report: AuditReport, features: VisibleNames) -> None:
    for y, name in enumerate(features.names):
        colour = RED if y < report["must_go"] else BLUE
        width = report["auc_alone"][name] - CHANCE_AUC
        axes.barh(y, width=width, height=0.6, left=CHANCE_AUC, color=colour)
    group = format_label(report["clearest"] or "no group")
    title = f"Each column alone, for {group}{features.title_suffix}; red ones must go"
    configure_axes(axes, title, features.labels)
    axes.set_xlabel("AUC (0.5 is a coin toss, 1 is never wrong; dotted: limit of an all-clear)")


def configure_axes(axes: Axes, title: str, labels: list[str]) -> None:
    """Set the title, label the rows from the top down, and mark CHANCE_AUC."""
    axes.set_title(title, loc="left")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=AUC_LIMITS, ylim=(len(labels), -1))
    axes.axvline(CHANCE_AUC, color="black", linewidth=1)

"""The `rank` and `pairs` commands: their options, reports and formatters."""

import argparse
from collections.abc import Iterator
from itertools import combinations
from typing import TypedDict

from Partition import DataError
from run_NB import MODEL_KEYWORDS, DataSummary, format_table, get_given_options, summarize_data
from TableJob import (
    Command,
    Job,
    SplitSummary,
    add_kde_option,
    add_plot_option,
    add_split_options,
    format_header,
    format_sizes,
    get_bandwidth,
    save_figure,
    split_data,
)
from TerminalOutput import format_rate
lazy import Plots
lazy from Evaluation import train
lazy from KDE import KDE
lazy from Ranking import gain_ratios, pair_gains, removal_curve

# rank


class AccuracyStep(TypedDict):
    """The test accuracy of each kind of density, once one more feature is removed."""

    removed: str | None
    gaussian: float
    kde: float


class RankReport(DataSummary, SplitSummary):
    gain_ratio: dict[str, float]
    training_gain_ratio: dict[str, float]
    removal: list[AccuracyStep]
    kept: list[str]
    skipped: int


def add_rank_options(parser: argparse.ArgumentParser) -> None:
    add_split_options(parser)
    add_kde_option(parser)
    add_plot_option(parser)


def make_rank_report(job: Job) -> RankReport:
    args, data, progress = job.args, job.data, job.progress
    training, test, split_summary = split_data(job)
    missing, density = args.missing or "category", KDE(get_bandwidth(args))
    ratios = training_ratios = gain_ratios(training, missing, progress=progress)
    if training is not data:
        ratios = gain_ratios(data, missing, progress=progress)

    order, options = list(training_ratios), get_given_options(args, MODEL_KEYWORDS)
    model = train(training, **options)
    gaussian_curve = kde_curve = removal_curve(model, test, order, progress=progress)
    if training.numeric:  # Without numeric features, the two models are equal.
        kde_model = train(training, density=density, **options)
        kde_curve = removal_curve(kde_model, test, order, progress=progress)
    save_figure(args, lambda: Plots.removal(order, {"Gaussian": gaussian_curve, "KDE": kde_curve}))
    steps = zip([None, *order], gaussian_curve, kde_curve)
    return {
        **summarize_data(data),
        **split_summary,
        "gain_ratio": ratios,
        "training_gain_ratio": training_ratios,
        "removal": [{"removed": j, "gaussian": gaussian, "kde": kde} for j, gaussian, kde in steps],
        "kept": order[-1:],
        "skipped": model.count_unseen_cells(test.table),
    }


def format_rank_report(report: RankReport) -> Iterator[str]:
    yield format_sizes(report["num_train"], report["num_test"])
    yield from format_header(report, report["split"], report["unlabelled_test"], report["skipped"])
    rows = [[j, f"{ratio:.5f}"] for j, ratio in report["gain_ratio"].items()]
    yield from format_table([["feature", "gain ratio"], *rows])

    yield from ["", "test accuracy as features go, ranked on the training rows alone:"]
    training_ratios = {j: f"{ratio:.5f}" for j, ratio in report["training_gain_ratio"].items()}
    rows = []
    for step in report["removal"]:
        j, accuracies = step["removed"], [format_rate(step["gaussian"]), format_rate(step["kde"])]
        rows.append(
            ["(none)", "", *accuracies] if j is None else [j, training_ratios[j], *accuracies]
        )
    yield from format_table([["removed", "gain ratio", "Gaussian", "KDE"], *rows])
    for j in report["kept"]:
        yield f"left: {j} ({training_ratios[j]})"


RANK = Command(
    add_rank_options,
    make_rank_report,
    format_rank_report,
)

# pairs


class PairsReport(DataSummary):
    gain: dict[str, dict[str, float]]


def make_pairs_report(job: Job) -> PairsReport:
    if len(job.data.F) < 2:
        raise DataError(f"{job.data.filename} needs two features besides the label to make a pair")
    gain = pair_gains(job.data, job.args.missing or "category", progress=job.progress)
    save_figure(job.args, lambda: Plots.pairs(gain))
    return {**summarize_data(job.data), "gain": gain}


def format_pairs_report(report: PairsReport) -> Iterator[str]:
    yield from format_header(report)
    gain = report["gain"]
    rows = []
    for a, b in sorted(combinations(gain, 2), key=lambda pair: -gain[pair[0]][pair[1]]):
        bits = [gain[a][b], gain[a][a], gain[b][b]]  # A feature's gain with itself is its entropy.
        rows.append([a, b, *[f"{value:.6f}" for value in bits]])
    yield from format_table([["A", "B", "gain (bits)", "H(A)", "H(B)"], *rows], left_column_count=2)


PAIRS = Command(
    add_plot_option,
    make_pairs_report,
    format_pairs_report,
)

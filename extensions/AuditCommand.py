"""The `proxies` command: its options, report and formatter."""

import argparse
from collections.abc import Iterator

from AuditReport import ANSWERS, AuditReport
from CommandOptions import add_group_option, add_shuffle_option
from Partition import DataError
from run_NB import DataSummary, print_note, summarize_data
from TableJob import (
    Command,
    Job,
    add_kde_option,
    add_plot_option,
    add_test_option,
    format_header,
    format_sizes,
    get_model_keywords,
    save_figure,
)
from TerminalOutput import format_rate, format_section
lazy import AuditPlots
lazy from Audit import audit
lazy from RowOverlap import count_shared_rows

MIN_REPORTED_DESIGN_EFFECT = 1.5


class ProxiesReport(DataSummary, AuditReport):
    shared_rows: int


def add_options(parser: argparse.ArgumentParser) -> None:
    add_test_option(parser)
    add_shuffle_option(parser)
    add_group_option(parser)
    add_kde_option(parser)
    add_plot_option(parser)


def make_report(job: Job) -> ProxiesReport:
    if job.test and job.args.shuffle is not None:
        raise DataError("--shuffle splits one file, so it does not go with -e")
    shared_count = count_shared_rows(job.data, job.test) if job.test else 0
    if shared_count:
        print_note(
            f"the first {shared_count} test rows are the last training rows, which flatters the "
            "result; without -e, the audit holds out rows of its own"
        )
    report = audit(
        job.data, job.test, job.args.shuffle, progress=job.progress, **get_model_keywords(job.args)
    )
    save_figure(job.args, lambda: AuditPlots.proxies(report))
    return {**summarize_data(job.data), **report, "shared_rows": shared_count}


def format_report(report: ProxiesReport) -> Iterator[str]:
    yield format_sizes(report["num_train"], report["num_test"])
    yield from format_header(report, report["split"], skipped=report["skipped"])
    answer = ANSWERS[report["predictable"]]
    yield f"Do the other columns reveal {report['label']}? {answer}: {report['reason']}."
    yield "An AUC of 0.5 is a coin toss, and 1 tells a group from the rest without fail."
    if (effect := report["design_effect"]) >= MIN_REPORTED_DESIGN_EFFECT:
        yield f"The rows are dependent, so the intervals count up to {effect:.1f} of them as one."
    yield from format_groups(report)
    yield from format_pairs(report)
    yield from format_predictive_values(report)
    yield from format_features(report)
    yield ""
    yield from format_conclusion(report)


def format_interval(interval: list[float] | None) -> str:
    return "{:.4f} to {:.4f}".format(*interval) if interval else "-"


def format_groups(report: ProxiesReport) -> list[str]:
    rows = []
    for name, group in report["groups"].items():
        auc, interval = format_rate(group["auc"]), format_interval(group["interval"])
        rows.append([name, group["finding"], group["n"], auc, interval])
    return format_section(["group", "finding", "test rows", "AUC", "95% interval"], rows)


def format_pairs(report: ProxiesReport) -> list[str]:
    rows = []
    for pair in report["pairs"]:
        aucs = [format_rate(pair["auc"]), format_rate(pair["auc_apart"])]
        rows.append([" + ".join(pair["columns"]), pair["group"], *aucs])
    return format_section(["telling pair", "group", "AUC together", "AUC apart"], rows)


def format_predictive_values(report: ProxiesReport) -> list[str]:
    rows = []
    for value in report["values"]:
        name = f"{value['feature']} = {value['value']}"
        rows.append([name, value["favours"], f"{value['log_ratio']:.2f}", *value["counts"]])
    return format_section(["telling value", "favours", "log ratio", *report["classes"]], rows)


def format_features(report: ProxiesReport) -> list[str]:
    """One row for each feature, in the order of removal."""
    rows = []
    for index, step in enumerate(report["removal"]):
        if (j := step["removed"]) is not None:  # Step 0 removes nothing.
            bers = report["features"][j]
            rates = [
                report["auc_alone"].get(j),
                bers["ber_alone"],
                bers["ber_without"],
                step["ber"],
            ]
            rows.append([j, "yes" if index <= report["must_go"] else "", *map(format_rate, rates)])
    header = ["column", "must go", f"AUC alone ({report['clearest'] or '-'})"]
    return format_section([*header, "BER alone", "BER without", "BER after"], rows)


def format_conclusion(report: ProxiesReport) -> Iterator[str]:
    ber = f"{format_rate(report['ber'])} ({format_interval(report['interval'])})"
    yield f"BER = {ber} with 95% confidence; chance is {report['chance']:.4f}"
    removal_count, feature_count = report["must_go"], len(report["features"])
    if removal_count:
        yield f"{removal_count} of {feature_count} columns must go before no group is told apart."
    if 0 < removal_count < feature_count:
        yield f"After that: {report['reason_left']}."
    if report["not_examined"]:
        yield f"Not fully examined: {', '.join(report['not_examined'])}."
    if is_limited_by_order(report):
        yield "If the file is merely sorted, --shuffle 0 tests on rows from all parts of it."
    yield "Predictability is no verdict on whether any model is fair."


def is_limited_by_order(report: ProxiesReport) -> bool:
    """Whether the audit may be inconclusive only because the test rows are the file's last."""
    has_unexamined_feature = any(j in report["features"] for j in report["not_examined"])
    is_limited = has_unexamined_feature or report["design_effect"] >= MIN_REPORTED_DESIGN_EFFECT
    split = report["split"] or ""
    is_cut_by_order = "in place" in split and not split.endswith("stays whole")
    return report["predictable"] is None and is_cut_by_order and is_limited


PROXIES = Command(
    add_options,
    make_report,
    format_report,
    protected=True,
)

"""The features, pairs of features and values that make a protected column predictable."""

import math
from collections.abc import Iterator
from functools import cache
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

from AuditFeatures import Discretizations
from AuditReport import CHANCE_AUC, PairReport, ValueReport
from AuditSampling import ClusteredRows
from AuditStatistics import Z_95, bound_log_binomial_tail
from AuditVerdict import Auditor
from BatchNaiveBayes import count_values
from ColumnarPartition import count_rows_by_class, get_labels
from Columns import Column, pair_columns
from NaiveBayes import log_probability
from OneVsRest import ModelResult
from Partition import Partition

MAX_LISTED = 10  # pairs tested, and values reported
VALUE_SIGNIFICANCE_LEVEL = 0.01  # the probability that a file of noise has any value reported


def rank_features(auditor: Auditor, predictable: list[int]) -> list[str]:
    """The features in the order of removal, given the labels of the `predictable` groups.

    Those with a significant chi-square score come first. A pair's interaction is credited to one
    member, as removing that member removes the pair. The others can matter only in combination.
    """
    scores = dict.fromkeys(auditor.features, -math.inf)
    for k in predictable or auditor.problems:
        problem = auditor.problems[k]
        n = problem.training.n  # The scores are per row, and the problems differ in size.
        for j in scores:
            scores[j] = max(scores[j], problem.scores[j] * n)
        for pair in problem.select_top_pairs(auditor.features):
            scores[pair.a] = max(scores[pair.a], pair.interaction * n)
    order = sorted(scores, key=lambda j: scores[j], reverse=True)
    significant = [j for j in order if scores[j] > 0]
    if predictable and len(order) - len(significant) > 1:
        return significant + [j for j in auditor.weighted.importance if scores[j] <= 0]
    return order


def find_predictive_pairs(auditor: Auditor, predictable: list[int]) -> list[PairReport]:
    """The pairs of features that are significantly better together than apart, each once."""
    reports: list[PairReport] = []
    trials = chain(
        evaluate_binned_pairs(auditor, predictable), evaluate_numeric_pair(auditor, predictable)
    )
    for pair, k, joint, auc_apart in trials:
        columns = [j for j in auditor.features if j in pair]
        is_new = all(report["columns"] != columns for report in reports)
        if is_new and joint.interval.low > max(CHANCE_AUC, auc_apart):
            group = auditor.classes[k]
            reports.append(
                PairReport(columns=columns, group=group, auc=joint.auc, auc_apart=auc_apart)
            )
    return reports


class PairResult(NamedTuple):
    """Two features against the group with label k."""

    features: list[str]
    k: int
    joint: ModelResult
    auc_apart: float  # the best AUC without their interaction


def evaluate_binned_pairs(auditor: Auditor, labels: list[int]) -> Iterator[PairResult]:
    """The pairs with the largest interactions, against each member and naive Bayes on both."""
    pairs = [
        (pair, k) for k in labels for pair in auditor.problems[k].select_top_pairs(auditor.features)
    ]
    for (a, b, x, y, _), k in nlargest(MAX_LISTED, pairs, key=lambda item: item[0].interaction):
        evaluate = auditor.problems[k].evaluate_columns
        auc_apart = max(evaluate(columns).auc for columns in ([x], [y], [x, y]))
        yield PairResult([a, b], k, evaluate([pair_columns(x, y)]), auc_apart)


def evaluate_numeric_pair(auditor: Auditor, labels: list[int]) -> Iterator[PairResult]:
    """The weighted model's two most important numbers, against their terms without interactions."""
    weighted, numeric = auditor.weighted, auditor.training.numeric
    results = {(k, result.model): result for k, result in auditor.get_results(auditor.features)}
    # This takes two more models, so it is tried only where naive Bayes has missed something.
    labels = [k for k in labels if results[k, "weighted"].interval.low > results[k, "naive"].auc]
    if labels and len(numeric) >= 2:
        pair = [j for j in weighted.importance if j in numeric][:2]
        joint = weighted.evaluate_features(pair)
        apart = weighted.evaluate_model(weighted.train_model(pair, tree=False))
        for k in labels:
            yield PairResult(pair, k, joint[k], apart[k].auc)


class Enrichment(NamedTuple):
    """How much more frequent a value is in class k than in the rest."""

    lower_bound: float  # of the 95% interval of `log_ratio`
    log_ratio: float
    k: int
    log_p_value: float  # if the rows are independent
    feature: str
    value: str
    counts: list[int]


def find_predictive_values(
    features: dict[str, Discretizations], training: ClusteredRows
) -> list[ValueReport]:
    """The values that are most significantly enriched in one class of the training rows."""
    partition, rows = training.partition, range(training.partition.n)
    columns = {j: x.unbinned.take(rows) for j, x in features.items() if x.unbinned is not None}
    test_count = partition.K * sum(len(column.values) for column in columns.values())
    max_log_p = math.log(VALUE_SIGNIFICANCE_LEVEL / max(1, test_count))  # Bonferroni's correction
    get_dependence = cache(lambda k: training.measure_dependence(k, rows))
    reports: list[ValueReport] = []
    for _, log_ratio, k, log_p, j, value, counts in rank_enrichments(columns, partition, max_log_p):
        if not (dependence := get_dependence(k)).is_independent:
            has_value = [cell == value for cell in columns[j].get_cells()]
            log_p /= dependence.estimate_design_effect(has_value)
        if log_p < max_log_p:
            group = partition.classes[k]
            reports.append(
                ValueReport(
                    feature=j, value=value, favours=group, log_ratio=log_ratio, counts=counts
                )
            )
    return reports


def rank_enrichments(
    columns: dict[str, Column], training: Partition, max_log_p: float
) -> list[Enrichment]:
    """The MAX_LISTED significant values with the highest lower bounds, each for its best class."""
    labels, N_k = get_labels(training), count_rows_by_class(training)
    best = []
    for j, column in columns.items():
        for value, counts in count_values(column, labels, training.K).items():
            if enrichments := list(find_enrichments(j, value, counts, N_k, max_log_p)):
                best.append(max(enrichments))
    return nlargest(MAX_LISTED, best, key=lambda enrichment: enrichment.lower_bound)


def find_enrichments(
    feature: str, value: str, counts: list[int], N_k: list[int], max_log_p: float
) -> Iterator[Enrichment]:
    """The classes that have significantly many of a value's rows."""
    N, n = sum(counts), sum(N_k)
    for k, positives in enumerate(counts):
        if positives * n <= N * N_k[k]:  # The count is no higher than expected.
            continue
        negatives = N - positives
        log_p = bound_log_binomial_tail(positives, negatives, N_k[k] / n)
        if log_p < max_log_p:
            log_in_class = log_probability(positives, N_k[k], 2)
            log_ratio = log_in_class - log_probability(negatives, n - N_k[k], 2)
            standard_error = math.sqrt(1 / (positives + 1) + 1 / (negatives + 1))
            lower_bound = log_ratio - Z_95 * standard_error
            yield Enrichment(lower_bound, log_ratio, k, log_p, feature, value, counts)

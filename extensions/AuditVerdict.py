"""The proxy audit's verdict: whether a set of features predicts any group, and why."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
lazy from statistics import NormalDist

from AuditFeatures import (
    Discretizations,
    discretize_nominal,
    discretize_numeric,
    find_unexamined_columns,
)
from AuditReport import CHANCE_AUC, MAX_CLEARED_AUC, Finding, GroupReport
from AuditSampling import ROW_BUDGET, AuditSplit, RowSampler
from AuditStatistics import Interval
from AuditWeightedModel import WeightedCandidate
from ColumnarPartition import count_rows_by_class
from OneVsRest import MAX_PAIRED_FEATURES, ModelResult, OneVsRest, TestSet
from Partition import format_values
from ProgressReporting import Progress, iterate_with_progress, prefix_progress

MODEL_COUNT = 4  # the three of `OneVsRest.evaluate_models`, and the weighted model
SIGNIFICANCE_LEVEL = 0.05  # the probability that any of the audit's intervals misses its true AUC
MIN_ROWS_TO_CLEAR = 100  # training rows of a group. Failing to learn from fewer proves nothing.
MIN_SEARCH_ROWS = 1_000  # positives, and negatives, in the search for pairs
SEARCH_DIVISOR = 10  # There are many pairs, so their search gets this many times fewer rows.
MAX_NAMES_IN_REASON = 5


class Verdict(NamedTuple):
    predictable: bool | None  # None if the audit is inconclusive
    reason: str
    groups: dict[str, GroupReport]
    design_effect: float  # the largest of any group's


class Auditor:
    """Every group against the rest, prepared so that any subset of the features can be tested."""

    def __init__(self, split: AuditSplit, progress: Progress) -> None:
        self.split, self.progress = split, progress
        self.training, self.test = split.training.partition, split.test.partition
        self.features, self.classes = list(self.training.F), self.training.classes

        self.discretizations: dict[str, Discretizations] = {}
        for j in iterate_with_progress(self.features, "binning columns", progress):
            discretize = discretize_numeric if j in self.training.numeric else discretize_nominal
            self.discretizations[j] = discretize(self.training.table, self.test.table, j)
        self.unexamined = find_unexamined_columns(self.discretizations, split)
        self.problems = self.make_problems()
        test_sets = {k: problem.test for k, problem in self.problems.items()}
        # The weights are fitted by leaving out a row, which other rows of its cluster would leak.
        independent_rows = split.training.sample_each_cluster()
        self.weighted = WeightedCandidate(independent_rows, self.test, test_sets, progress)
        self.result_cache: dict[frozenset[str], list[tuple[int, ModelResult]]] = {}

    def make_problems(self) -> dict[int, OneVsRest]:
        """A problem for each group that has enough rows, by label. Two groups need only one."""
        training, test = RowSampler(self.training), RowSampler(self.test)
        labels = [0] if len(self.classes) == 2 else list(range(len(self.classes)))
        labels = [k for k in labels if training.has_enough_rows(k) and test.has_enough_rows(k)]
        if not labels:
            return {}
        # Bonferroni's correction, for both bounds of every model's interval in every group.
        z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2 / (MODEL_COUNT * len(labels)))
        negative_count = ROW_BUDGET // len(labels)
        search_row_count = max(MIN_SEARCH_ROWS, negative_count // SEARCH_DIVISOR)
        problems = {}
        for k in iterate_with_progress(labels, "measuring columns", self.progress):
            test_rows = test.sample_rows(k, negative_count).list_rows()
            test_set = TestSet(test_rows, self.split.test.measure_dependence(k, test_rows), z)
            sample = self.split.training.add_cluster_effect(
                k, training.sample_rows(k, negative_count)
            )
            problems[k] = OneVsRest(
                self.discretizations, self.training.n, sample, test_set, search_row_count
            )
        return problems

    def evaluate_models(
        self, features: list[str], progress: Progress
    ) -> Iterator[tuple[int, ModelResult]]:
        """Each group's label with each model's result on these features, the fastest first."""
        for number, (k, problem) in enumerate(self.problems.items(), start=1):
            group_progress = prefix_progress(f"group {number} of {len(self.problems)}", progress)
            for result in problem.evaluate_models(features, group_progress):
                yield k, result
        if features and self.problems:
            yield from self.weighted.evaluate_features(features).items()

    def get_results(self, features: list[str]) -> list[tuple[int, ModelResult]]:
        """All of `evaluate_models`, which is run once for each set of features."""
        key = frozenset(features)
        if key not in self.result_cache:
            self.result_cache[key] = list(self.evaluate_models(features, self.progress))
        return self.result_cache[key]

    def is_predictable(self, features: list[str], progress: Progress) -> bool:
        """Whether these features predict any group. It stops at the first significant result."""
        results = []
        for k, result in self.evaluate_models(features, progress):
            if result.is_significant:
                return True
            results.append((k, result))
        self.result_cache[frozenset(features)] = results
        return False

    def compute_verdict(self, features: list[str]) -> Verdict:
        """The verdict if only these features are kept."""
        results = choose_best_results(self.get_results(features))
        groups = self.make_group_reports(results)
        effect = max((result.design_effect for result in results.values()), default=1.0)
        if predictable_groups := select_groups(groups, Finding.TOLD_APART):
            names = format_values(predictable_groups, MAX_NAMES_IN_REASON)
            return Verdict(True, f"rows of {names} can be told apart beyond chance", groups, effect)
        if caveats := self.list_caveats(groups, features):
            return Verdict(None, "; ".join(caveats), groups, effect)
        reason = f"an AUC above {MAX_CLEARED_AUC} is ruled out for every group"
        return Verdict(False, reason, groups, effect)

    def make_group_reports(self, results: dict[int, ModelResult]) -> dict[str, GroupReport]:
        """A report for every class that has rows."""
        reports: dict[str, GroupReport] = {}
        n_train, n_test = count_rows_by_class(self.training), count_rows_by_class(self.test)
        for k, name in enumerate(self.classes):
            if n_train[k] or n_test[k]:
                label = 0 if len(self.classes) == 2 else k
                model, auc, interval, independent_count = None, None, Interval(0.0, 1.0), 0.0
                if label in results:
                    model, auc, interval, _ = results[label]
                    independent_count = n_train[k] / self.problems[label].training.cluster_effect
                reports[name] = {
                    "n": n_test[k],
                    "n_train": n_train[k],
                    "auc": auc,
                    "interval": list(interval),
                    "model": model,
                    "finding": choose_finding(interval, independent_count),
                }
        return reports

    def list_caveats(self, groups: dict[str, GroupReport], features: list[str]) -> list[str]:
        """The reasons why a proxy among these features could have gone undetected."""
        caveats = []
        if uncertain := select_groups(groups, Finding.UNCERTAIN):
            names = format_values(uncertain, MAX_NAMES_IN_REASON)
            caveats.append(f"too few rows to rule out an AUC above {MAX_CLEARED_AUC} for {names}")
        removed = exclude_names(self.features, features)
        if unexamined := exclude_names(self.unexamined, removed):
            names = format_values(unexamined, MAX_NAMES_IN_REASON)
            caveats.append(f"the audit could not examine {names}")
        if len(features) > MAX_PAIRED_FEATURES:
            caveats.append(f"pairs were tried among only {MAX_PAIRED_FEATURES} columns")
        return caveats

    def count_required_removals(self, order: list[str]) -> int:
        """How many features of `order` to remove until no group is predictable, by bisection."""
        insufficient, sufficient = 0, len(order)
        while insufficient + 1 < sufficient:
            middle = (insufficient + sufficient) // 2
            kept = exclude_names(self.features, order[:middle])
            progress = prefix_progress(f"without {middle} columns", self.progress)
            if self.is_predictable(kept, progress):
                insufficient = middle
            else:
                sufficient = middle
        return sufficient


def choose_best_results(results: Iterable[tuple[int, ModelResult]]) -> dict[int, ModelResult]:
    """Each group's result with the highest AUC, among the significant ones if there are any."""
    best: dict[int, ModelResult] = {}
    for k, result in results:
        best[k] = max(best.get(k, result), result, key=lambda r: (r.is_significant, r.auc))
    return best


def choose_finding(interval: Interval, n_train: float) -> Finding:
    if interval.low > CHANCE_AUC:
        return Finding.TOLD_APART
    if interval.high > MAX_CLEARED_AUC or n_train < MIN_ROWS_TO_CLEAR:
        return Finding.UNCERTAIN
    return Finding.CLEARED


def select_groups(groups: dict[str, GroupReport], finding: Finding) -> list[str]:
    return [name for name, group in groups.items() if group["finding"] is finding]


def exclude_names(names: list[str], excluded: Iterable[str]) -> list[str]:
    excluded = set(excluded)
    return [name for name in names if name not in excluded]

"""Feature importance: the rise in test log loss when a feature's terms are replaced by their means.

A weight does not measure this. A feature can have a large weight and terms that hardly vary.
"""

import math
from array import array
from collections.abc import Sequence

from BatchNaiveBayes import convert_to_batch_model
from BatchScoring import Scores, repeat_priors, sum_terms
from BatchStore import append_rows
from ClassifierMetrics import sum_binary_log_losses, sum_log_losses
from ColumnarPartition import convert_to_columnar
from Columns import Table, sample_rows
from NaiveBayes import NaiveBayes
from Partition import Partition
from TableClassifier import TableClassifier

MAX_SAMPLED_ROWS, MIN_SAMPLED_ROWS = 2000, 200
MAX_SAMPLED_TERMS = 200_000  # rows x features x classes, unless that leaves too few rows
MIN_TERM = -1e6  # in place of -inf, which could not be subtracted from a score


def compute_importance(
    model: TableClassifier | NaiveBayes, partition: Partition
) -> dict[str, float]:
    """Each feature's importance on a sample of these test rows, in descending order."""
    model = convert_to_batch_model(model)
    table = model.make_table(convert_to_columnar(partition).select_labelled())
    sample = TermSample(model.K)
    sample.add_rows(model, table.take(sample_test_rows(table.n, len(model.F), model.K)))
    return sample.compute_importance()


def sample_test_rows(n: int, feature_count: int, K: int) -> Sequence[int]:
    """The indexes, among n test rows, of those on which importance is measured."""
    affordable_count = MAX_SAMPLED_TERMS // max(1, feature_count * K)
    return sample_rows(n, max(MIN_SAMPLED_ROWS, min(MAX_SAMPLED_ROWS, affordable_count)))


class TermSample:
    """The terms of some test rows, which may come from the models of several folds."""

    def __init__(self, K: int) -> None:
        self.labels: list[int] = []
        self.scores = [array("d") for _ in range(K)]  # indexed [class][row]
        self.terms: dict[str, list[array[float]]] = {}  # indexed [feature][class][row]

    def add_rows(self, model: TableClassifier, table: Table) -> None:
        """Score the rows of `table`, each of which must have a label."""
        if table.n == 0:
            return
        rows = slice(0, table.n)
        parts = [repeat_priors(model.log_class, rows)]
        for j, get_terms in model.get_column_terms(table).items():
            terms = [replace_infinities(of_class) for of_class in get_terms(rows)]
            append_rows(self.terms.setdefault(j, [array("d") for _ in terms]), terms)
            parts.append(terms)
        append_rows(self.scores, sum_terms(parts))
        self.labels += table.labels.get_cells()

    def compute_importance(self) -> dict[str, float]:
        """Each feature's rise in mean log loss, in descending order."""
        loss, importance = self.sum_losses(self.scores), {}
        for j, terms in self.terms.items():
            scores = [replace_by_mean(*of_class) for of_class in zip(self.scores, terms)]
            importance[j] = (self.sum_losses(scores) - loss) / len(self.labels)
        return dict(sorted(importance.items(), key=lambda item: -item[1]))

    def sum_losses(self, scores: Scores) -> float:
        if len(scores) == 2:
            rows = zip(self.labels, *scores)
            return sum_binary_log_losses([b - a if k else a - b for k, a, b in rows])
        return sum_log_losses(scores, self.labels)


def replace_infinities(terms: Sequence[float]) -> Sequence[float]:
    return [max(term, MIN_TERM) for term in terms] if min(terms) == -math.inf else terms


def replace_by_mean(scores: Sequence[float], terms: Sequence[float]) -> list[float]:
    """One class's scores, with the mean of `terms` in place of each row's own."""
    mean = math.fsum(terms) / len(terms)
    return [score - term + mean for score, term in zip(scores, terms)]

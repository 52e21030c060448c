"""The error rates of ordinary naive Bayes in the proxy audit. They do not affect its verdict."""

from AuditReport import ErrorRates, FeatureErrorRates
from AuditSampling import ROW_BUDGET, RowSampler
from AuditStatistics import compute_ber, compute_ber_interval
from ColumnarPartition import get_table
from FeatureAblation import FeatureAblation
from Partition import ConfusionMatrix, Partition
from ProgressReporting import Progress, iterate_with_progress
from TableClassifier import TableClassifier

MAX_ROWS_PER_CLASS = 5_000  # test rows for each feature's BERs: enough for an error within 0.01


def compute_error_rates(
    model: TableClassifier,
    test: Partition,
    order: list[str],
    design_effect: float,
    progress: Progress,
) -> ErrorRates:
    """The BER with all features, with each alone, without each, and along `order`."""
    sample, remainder = sample_each_class(test)
    ablation = FeatureAblation(model, sample)
    # With the data's priors, the last few features would never outweigh the majority class.
    removals = ablation.evaluate_removals(order, equal_priors=True, progress=progress)
    matrix = add_predictions(ablation.evaluate_subset(order), model, remainder)
    return {
        "ber": compute_ber(matrix),
        "interval": compute_ber_interval(matrix, design_effect),
        "chance": 1 - 1 / model.K,
        "matrix": matrix,
        "skipped": model.count_unseen_cells(get_table(test)),
        "features": compute_feature_error_rates(ablation, order, progress),
        "removal": [
            {
                "removed": j,
                "ber": compute_ber(step),
                "interval": compute_ber_interval(step, design_effect),
            }
            for j, step in zip([None, *order], removals)
        ],
    }


def sample_each_class(test: Partition) -> tuple[Partition, Partition]:
    """A sample of the rows, and the others."""
    # Each row of each of the K classes has K scores.
    max_count = min(MAX_ROWS_PER_CLASS, 1 + ROW_BUDGET // test.K**2)
    rows_by_class = RowSampler(test).rows_by_class
    sample = sorted([*rows[:max_count] for rows in rows_by_class])
    remainder = sorted([*rows[max_count:] for rows in rows_by_class])
    return test.take(sample), test.take(remainder)


def add_predictions(
    matrix: ConfusionMatrix, model: TableClassifier, test: Partition
) -> ConfusionMatrix:
    """Count the rows of `test` in `matrix`. Scoring only these spares the sample a second pass."""
    table = get_table(test)
    for actual, predicted in zip(table.labels.get_cells(), model.predict(table)):
        matrix[actual][predicted] += 1
    return matrix


def compute_feature_error_rates(
    ablation: FeatureAblation, features: list[str], progress: Progress
) -> dict[str, FeatureErrorRates]:
    """The BER of each feature alone and of all the others, the best feature first."""
    rates: dict[str, FeatureErrorRates] = {}
    matrices = ablation.evaluate_without_each(features)
    for j, matrix in zip(iterate_with_progress(features, "rating columns", progress), matrices):
        ber_alone = compute_ber(ablation.evaluate_subset([j]))
        rates[j] = {"ber_alone": ber_alone, "ber_without": compute_ber(matrix)}
    return {j: rates[j] for j in sorted(rates, key=lambda j: rates[j]["ber_alone"] or 0)}

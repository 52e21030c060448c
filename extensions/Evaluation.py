"""Experiments on tables: read, split, train, predict, evaluate and cross-validate.

The four steps of an experiment:

    training, test = preprocess("data/adult.csv")
    model = train(training)
    report = evaluate(test, predict(model, test), positive="<=50K")
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap
from typing import Any, Unpack

from BatchNaiveBayes import BatchNaiveBayes, convert_to_batch_model
from BatchScoring import Recorder, discard_batch
from BatchStore import BatchStore
from ClassifierMetrics import (
    EvaluationResult,
    RatesReport,
    accumulate_metrics,
    apply_threshold,
    check_threshold,
    choose_positive_class,
    make_rates_report,
    select_labelled_pairs,
)
from ColumnarPartition import (
    ColumnarPartition,
    convert_to_columnar,
    count_rows_by_class,
    get_labels,
    get_table,
    select_training_rows,
)
from CrossValidation import CrossValidationReport, run_folds
from DataSplits import Folds, Seed, check_retraining, iterate_folds, sort_by_fold
from DataSplits import split as split
from FeatureImportance import compute_importance as compute_importance
from FoldCounts import iterate_fold_models
from NaiveBayes import NaiveBayes
from Partition import DataError, Name, Partition, format_value
from ProgressReporting import Progress, prefix_progress
from TableClassifier import Examples, TableClassifier
from TableReader import Options
from TableReader import read_table as read_table
from WeightedDetails import FoldDetails, WeightedDetails
lazy from TreeBayes import TreeBayes
lazy from WeightedBayes import WeightedBayes

type Model = TableClassifier | NaiveBayes


class TableCrossValidationReport(CrossValidationReport, WeightedDetails):
    """The weights are means over the folds."""


# The four steps


def preprocess(
    filename: object, holdout: float = 0.1, seed: Seed = None, **options: Unpack[Options]
) -> tuple[Partition, Partition]:
    """Read a table, with the readers' options, and split it into training and test rows."""
    return split(read_table(filename, **options), holdout, seed)


def train(
    partition: Partition,
    model: Callable[..., Model] = NaiveBayes,
    *,
    progress: Progress = None,
    **options: Any,
) -> TableClassifier:
    """Train `model`. By default it skips unseen values, as most splits produce some."""
    if not callable(model):
        raise DataError(f"`model` must be a class such as WeightedBayes, not {format_value(model)}")
    has_default_unseen = "unseen" not in options
    options.setdefault("unseen", "skip")
    if model is NaiveBayes:
        model = BatchNaiveBayes
    elif progress and isinstance(model, type) and issubclass(model, (TreeBayes, WeightedBayes)):
        options["progress"] = progress  # Naive Bayes is too quick to need it.
    trained = convert_to_batch_model(model(partition, **options))
    trained.refuses_recoding = has_default_unseen
    return trained


def predict(model: Model, partition: Examples) -> list[int]:
    """The predicted label of every row of a partition, a data frame or a list of dictionaries."""
    return convert_to_batch_model(model).predict(partition)


def evaluate(
    partition: Partition, predictions: list[int], positive: str | None = None
) -> RatesReport:
    """The matrix, accuracy, BER and rates. `positive` defaults as `choose_positive_class` says."""
    partition = convert_to_columnar(partition)
    if len(predictions) != partition.n:
        raise DataError(f"there are {partition.n} rows but {len(predictions)} predictions")
    if max(predictions, default=0) >= partition.K:
        raise DataError("the model has more classes than these rows. Read them with like=model")
    y_true, y_pred = select_labelled_pairs(get_labels(partition).get_cells(), predictions)
    if not y_true:
        raise DataError("there are no labelled rows to evaluate")
    positive = choose_positive_class(partition.classes, positive, count_rows_by_class(partition))
    return make_rates_report(y_true, y_pred, partition.classes, positive)


def evaluate_model(
    model: Model,
    test: Partition,
    record: Recorder = discard_batch,
    progress: Progress = None,
    *,
    positive: str | None = None,
    threshold: float | None = None,
) -> EvaluationResult:
    """Score and classify the test rows, passing each batch to `record`."""
    model, table = convert_to_batch_model(model), get_table(test)
    batches = model.predict_batches(table)
    if threshold is not None:
        positive = choose_positive_class(test.classes, positive, model.class_counts)
        batches = apply_threshold(batches, test.classes, positive, threshold)
    labels, skipped = table.labels.get_cells(), model.count_unseen_cells(table)
    return accumulate_metrics(batches, labels, model.class_counts, skipped, record, progress)


# Cross-validation


def cross_validate(
    partition: Partition,
    m: int,
    seed: Seed = None,
    positive: str | None = None,
    progress: Progress = None,
    *,
    group: Name | None = None,
    threshold: float | None = None,
    record: Recorder = discard_batch,
    **options: Any,
) -> TableCrossValidationReport:
    """Test each of m folds on a model of the others. The options go to `train`.

    `record` receives the out-of-fold predictions of the labelled rows, in their own order.
    """
    data = convert_to_columnar(partition).select_labelled()
    check_threshold(data.classes, threshold)
    positive = choose_positive_class(data.classes, positive, count_rows_by_class(data))
    details, store = FoldDetails(data), BatchStore(data.K)
    test_fold = partial(evaluate_model, positive=positive, threshold=threshold)

    def evaluate_folds(data: ColumnarPartition, folds: Folds) -> Iterator[EvaluationResult]:
        record_fold = discard_batch if record is discard_batch else store.record
        models = train_fold_models(data, folds, progress=progress, **options)
        for i, (model, fold) in enumerate(models):
            fold_progress = prefix_progress(f"fold {i + 1} of {len(folds)}", progress)
            yield test_fold(model, fold, record_fold, fold_progress)
            details.add_fold(model, fold, folds[i])
        if record is not discard_batch:
            for batch in store.iterate_sorted([*rows for rows in folds]):
                record(batch)

    def evaluate_shuffled(data: ColumnarPartition, folds: Folds) -> Iterator[EvaluationResult]:
        models = train_fold_models(
            data, folds, progress=prefix_progress("shuffled", progress), **options
        )
        return starmap(test_fold, models)

    report = run_folds(
        data,
        m,
        evaluate_folds,
        seed,
        positive,
        progress,
        group=group,
        evaluate_shuffled=evaluate_shuffled,
    )
    return {**report, **details.summarize()}


def train_fold_models(
    data: ColumnarPartition,
    folds: Folds,
    model: Callable[..., Model] = NaiveBayes,
    progress: Progress = None,
    **options: Any,
) -> Iterator[tuple[TableClassifier, Partition]]:
    """For each fold, a model of all the other rows, and the fold's own rows."""
    data = select_training_rows(data)
    options.setdefault("unseen", "skip")
    if model in (NaiveBayes, BatchNaiveBayes):
        if options.get("density") and data.numeric:  # Only the Gaussian can be pooled by moments.
            check_retraining(folds)
        yield from iterate_fold_models(*sort_by_fold(data, folds), **options)
        return
    if model is WeightedBayes:
        check_retraining(folds)
        models = WeightedBayes.train_folds(data, folds, progress=progress, **options)
        yield from zip(models, map(data.take, folds))
        return
    for number, (training, fold) in enumerate(iterate_folds(data, folds), start=1):
        fold_progress = prefix_progress(f"fold {number} of {len(folds)}", progress)
        yield train(training, model, progress=fold_progress, **options), fold

"""The table models behind scikit-learn's estimator interface (docs/scikit-learn.md).

>>> classifier = BayesClassifier("naive").fit([["red", 1], ["red", 3], ["green", 9]], [0, 0, 7])
>>> classifier.score([["green", 8], ["red", 2]], [7, 0])
1.0
"""

import warnings
from collections.abc import Iterable
from importlib import import_module
from inspect import signature
from math import sumprod
from operator import eq
from typing import Any, Self

from ArrayInputs import (
    convert_to_frame,
    convert_to_labels,
    convert_to_list,
    find_sklearn_exception,
    get_column_names,
    make_array,
)
from BatchNaiveBayes import BatchNaiveBayes, ModelOptions
from Columns import Table, encode_column
from DataFrames import is_frame
from NaiveBayes import SMOOTHING, Density
from Partition import MAX_CLASSES, DataError, Names, Partition, format_value, format_values
from Roles import NO_LABEL
from TableClassifier import TableClassifier, check_not_recoded
from TableReader import read_table
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

MODEL_CLASSES = frozendict(weighted=WeightedBayes, tree=TreeBayes, naive=BatchNaiveBayes)


class BayesClassifier:
    """A classifier of data frames, arrays, lists of rows and lists of dictionaries.

    `model` is "weighted", "tree" or "naive". `numeric`, `categorical` and `na` are keywords of
    `read_table`, and the others are those of NaiveBayes. By default unseen categories are skipped,
    with a warning for a recoded column. After `fit`:

    classes_           the distinct labels in ascending order, as the columns of `predict_proba`
    model_             the trained model, for `explain` and `save_model`
    n_features_in_     the number of columns of X
    feature_names_in_  their names, if they are strings
    """

    model_: TableClassifier

    def __init__(
        self,
        model: str = "weighted",
        *,
        smoothing: float = SMOOTHING,
        missing: str = "category",
        unseen: str | None = None,
        priors: str = "data",
        density: Density | None = None,
        numeric: Names = "auto",
        categorical: Names = None,
        na: Names = None,
    ) -> None:
        # Cloning requires that these are stored as given, and checked only in `fit`.
        self.model, self.smoothing, self.density = model, smoothing, density
        self.missing, self.unseen, self.priors = missing, unseen, priors
        self.numeric, self.categorical, self.na = numeric, categorical, na

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of X, whose labels are y."""
        if self.model not in MODEL_CLASSES:
            choices = format_values(MODEL_CLASSES)
            raise DataError(f"`model` must be one of {choices}, not {format_value(self.model)}")
        names = get_column_names(X)
        features = convert_to_frame(X) if names is None else X
        labels = convert_to_labels(y)
        classes = sort_classes(labels)
        partition = self.read_partition(features, labels, classes, getattr(y, "name", None))
        options = ModelOptions(
            smoothing=self.smoothing,
            missing=self.missing,
            unseen=self.unseen or "skip",
            priors=self.priors,
            density=self.density,
        )
        self.model_ = MODEL_CLASSES[self.model](partition, **options)
        self.model_.refuses_recoding = self.unseen is None
        self.classes_ = make_array(classes, dtype_source=y)
        self.n_features_in_ = len(partition.F)
        vars(self).pop("feature_names_in_", None)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = make_array(names, dtype_source=[None])
        return self

    def read_partition(
        self, features: Any, labels: list[Any], classes: list[Any], label_name: object
    ) -> Partition:
        """The training partition. The labels bypass the reader, so that none is reinterpreted."""
        unlabelled = read_table(
            features, label=NO_LABEL, numeric=self.numeric, categorical=self.categorical, na=self.na
        )
        check_row_count(unlabelled.n, labels)
        index = {label: k for k, label in enumerate(classes)}
        column = encode_column([index[label] for label in labels])
        name = choose_label_name(label_name, unlabelled.F)
        return unlabelled.with_labels(name, list(map(str, classes)), column)

    def predict(self, X: Any) -> Any:
        """The most probable label of each row, in the type that `fit` was given."""
        table = self.make_table(X)
        classes = convert_to_list(self.classes_, "classes_")
        return make_array([classes[k] for k in self.model_.predict(table)], self.classes_)

    def predict_proba(self, X: Any) -> Any:
        """P(y = classes_[k] | x), indexed [row][k]."""
        table = self.make_table(X)
        batches = self.model_.predict_batches(table)
        posteriors = make_array([*batch.posterior_by_row for batch in batches])
        return posteriors if isinstance(posteriors, list) else posteriors.reshape(-1, self.model_.K)

    def score(self, X: Any, y: Any, sample_weight: Iterable[float] | None = None) -> float:
        """The accuracy on the rows of X."""
        predicted, labels = convert_to_list(self.predict(X), "X"), convert_to_labels(y)
        check_row_count(len(predicted), labels)
        if not labels:
            raise DataError("X has no rows to score")
        weights = [1.0] * len(labels) if sample_weight is None else list(sample_weight)
        return float(sumprod(map(eq, predicted, labels), weights) / sum(weights))

    def make_table(self, X: Any) -> Table:
        """The columns of X: by name if both it and the training rows have names, else by index."""
        if not self.__sklearn_is_fitted__():
            error_class = find_sklearn_exception("NotFittedError", DataError)
            raise error_class("this BayesClassifier is not fitted yet; call fit first")
        if is_frame(X):
            is_by_name = hasattr(self, "feature_names_in_")
        else:
            is_by_name = get_column_names(X) is not None
        model = self.model_
        table = model.make_table(X if is_by_name else convert_to_frame(X, list(model.F)))
        if model.refuses_recoding:
            warn_of_recoding(model, table)
        return table

    # What scikit-learn's tools ask of an estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments. None is an estimator, so `deep` has no effect."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        if unknown := params.keys() - known.keys():
            raise DataError(
                f"there is no parameter {format_values(unknown)}; there are {format_values(known)}"
            )
        vars(self).update(params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")
        return utils.Tags(
            estimator_type="classifier",
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags(),
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def warn_of_recoding(model: TableClassifier, table: Table) -> None:
    """Warn rather than raise, as a fold of later months or of other sites looks recoded too."""
    try:
        check_not_recoded(model, table)
    except DataError as error:
        warnings.warn(str(error), stacklevel=4)


def choose_label_name(y_name: object, features: Iterable[str]) -> str:
    """The name of y, or else "class", made distinct from the features' in any letter case."""
    name, feature_names = str(y_name or "class"), {j.casefold() for j in features}
    while name.casefold() in feature_names:
        name += "_"
    return name


def sort_classes(labels: list[Any]) -> list[Any]:
    try:
        classes = sorted(set(labels))
    except TypeError as error:
        raise DataError(f"the labels in y must be of one sortable type: {error}") from None
    if len(classes) > MAX_CLASSES:
        raise DataError(f"y has {len(classes):,} classes, over the limit of {MAX_CLASSES:,}")
    return classes


def check_row_count(row_count: int, labels: list[Any]) -> None:
    if row_count != len(labels):
        raise DataError(f"X has {row_count:,} rows, but y has {len(labels):,} labels")

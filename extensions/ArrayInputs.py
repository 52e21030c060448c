"""The X and y of scikit-learn's conventions, as frames and labels that this project can read.

Its estimator checks search some of the messages for fixed phrases.
"""

import sys
import warnings
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from DataFrames import convert_numpy_times, get_dtype_name, is_frame
from NaiveBayes import is_missing
from Partition import DataError, format_value


class ArrayColumn(list[Any]):
    """One column of an ArrayFrame."""

    dtype: object = ""

    def to_list(self) -> list[Any]:
        return self


class ArrayFrame(dict[str, ArrayColumn]):
    """A two-dimensional array, with the part of a data frame's interface that the reader uses."""

    @property
    def columns(self) -> list[str]:
        return list(self)


def get_column_names(X: Any) -> list[Any] | None:
    """The names in a frame or a list of dictionaries, or None if the columns are positional."""
    if is_frame(X):
        return list(X.columns)
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return list(dict.fromkeys(name for row in X for name in row))
    return None


def convert_to_frame(X: Any, names: list[str] | None = None) -> ArrayFrame:
    """The columns of X by position, under these `names`, or else under their indexes."""
    if hasattr(X, "toarray"):
        raise DataError("sparse input is not supported; pass X.toarray()")
    columns = [X[name].to_list() for name in X.columns] if is_frame(X) else transpose_rows(X)
    if names is not None and len(columns) != len(names):
        raise DataError(
            f"X has {len(columns)} features, but BayesClassifier is expecting {len(names)} "
            "features as input"
        )
    sources = [X[name] for name in X.columns] if is_frame(X) else [X] * len(columns)
    frame = ArrayFrame()
    for name, values, source in zip(names or map(str, range(len(columns))), columns, sources):
        frame[name] = ArrayColumn(values)
        frame[name].dtype = get_dtype_name(source)
    return frame


def transpose_rows(X: Any) -> list[tuple[Any, ...]]:
    if "complex" in get_dtype_name(X):
        raise DataError("Complex data not supported")
    rows = convert_to_list(convert_numpy_times(X), "X")
    if not rows:
        raise DataError("X has no rows")
    if not all(map(is_row, rows)):
        raise DataError("X must have two dimensions. Reshape your data, to one list for each row")
    widths = sorted(set(map(len, rows)))
    if len(widths) > 1:
        raise DataError(f"the rows of X have different lengths, from {widths[0]} to {widths[-1]}")
    if widths == [0]:
        raise DataError(
            f"X has 0 feature(s) (shape=({len(rows)}, 0)) while a minimum of 1 is required."
        )
    return list(zip(*rows))


def is_row(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def convert_to_list(values: Any, name: str) -> list[Any]:
    """The items of a list, a series or an array, with NumPy's scalars as Python's."""
    if hasattr(values, "to_list"):
        values = values.to_list()
    elif hasattr(values, "__array__"):
        values = import_module("numpy").asarray(values).tolist()
    if not is_row(values):
        raise DataError(f"{name} should be a list or an array, not {format_value(values)}")
    return list(values)


def convert_to_labels(y: Any) -> list[Any]:
    """One label for each row. Missing and continuous labels are refused."""
    if y is None:
        raise DataError("BayesClassifier requires y to be passed, but the target y is None")
    labels = convert_to_list(y, "y")
    if any(map(is_row, labels)):
        if not all(is_row(row) and len(row) == 1 for row in labels):
            raise DataError("y should be a 1d array, with one label for each row")
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            find_sklearn_exception("DataConversionWarning", UserWarning),
            stacklevel=3,
        )
        labels = [label for [label] in labels]
    for label in set(labels):
        if not isinstance(label, str) and is_missing(label):
            raise DataError(f"y contains the missing label {label!r}; leave its rows out")
        if isinstance(label, float) and not label.is_integer():
            raise DataError(f"Unknown label type: y is continuous, as it contains {label!r}")
    return labels


def find_sklearn_exception[E: Exception](name: str, default: type[E]) -> type[E]:
    """The class of that name if scikit-learn is in use, so that its handlers apply."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, default)


def make_array(values: list[Any], dtype_source: Any = None) -> Any:
    """A NumPy array, with the dtype of `dtype_source` if given. Without NumPy, the list itself."""
    if not find_spec("numpy"):
        return values
    numpy = import_module("numpy")
    return numpy.array(values, None if dtype_source is None else numpy.asarray(dtype_source).dtype)

"""Compare the table models' accuracy and log loss with scikit-learn's. Prints Markdown tables.

    PYTHONPATH=.:extensions python3 benchmarks/survey.py TABLE... [--each] [--only REGEX]

Every model gets the same label, columns and folds as `cv -r TABLE --folds 5 --shuffle SEED`, where
the seed is "none" unless `--shuffle` gives one. It needs benchmarks/requirements.txt.
"""

import argparse
import re
import time
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy
from audit import convert_to_frame, print_header, print_row
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from ClassifierMetrics import compute_log_losses
from DataSplits import plan_split
from Evaluation import cross_validate, read_table
from NaiveBayes import NaiveBayes
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

FOLD_COUNT = 5
BASELINE = "The majority class"
LARGE_DEFICIT = 0.05  # in accuracy, against the baseline


class Result(NamedTuple):
    accuracy: float
    log_loss: float
    seconds: float


def evaluate_our_model(model, data, seed):
    report = cross_validate(data, FOLD_COUNT, seed, model=model)
    return report["accuracy"], report["log_loss"]


def evaluate_peer(model, data, seed):
    X, y = convert_to_frame(data), numpy.array(data.get_label_column().get_cells())
    P = numpy.zeros((data.n, data.K))  # A class that a fold's training rows lack stays at 0.
    for fold in plan_split(data, seed, m=FOLD_COUNT).make_folds():
        is_test = numpy.isin(X.index, fold)
        model.fit(X[~is_test], y[~is_test])
        P[numpy.ix_(is_test, model.classes_)] = model.predict_proba(X[is_test])
    return fmean(P.argmax(1) == y), fmean(compute_log_losses(P[X.index, y]))


def add_preprocessing(model):
    """Missing numbers are imputed and flagged, and categories are one-hot encoded."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    transformer = make_column_transformer(
        (numbers, make_column_selector(dtype_exclude="category")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    )
    return make_pipeline(transformer, model)


PEERS = {
    "Logistic regression": add_preprocessing(LogisticRegression(max_iter=1000)),
    "Random forest": add_preprocessing(RandomForestClassifier(random_state=0)),
    "Gradient boosting": HistGradientBoostingClassifier(random_state=0),
    "Gradient boosting, 40 trees of depth 4": HistGradientBoostingClassifier(
        max_iter=40, max_depth=4, random_state=0
    ),
}
EVALUATORS = {
    BASELINE: partial(evaluate_peer, DummyClassifier()),
    "Naive": partial(evaluate_our_model, NaiveBayes),
    "Tree": partial(evaluate_our_model, TreeBayes),
    "Weighted": partial(evaluate_our_model, WeightedBayes),
    **{name: partial(evaluate_peer, model) for name, model in PEERS.items()},
}


def compare_models(path, names, seed):
    """The result of each named model on one table."""
    data, results = read_table(path).select_labelled(), {}
    for name in names:
        start = time.process_time()
        results[name] = Result(*EVALUATORS[name](data, seed), time.process_time() - start)
    return results


def print_tables(paths, tables):
    print_header("Accuracy, log loss", *tables[0])
    for path, results in zip(paths, tables):
        print_row(path.name, *[f"{r.accuracy:.3f}, {r.log_loss:.3f}" for r in results.values()])


def print_means(tables):
    print_header("Model", "Accuracy", "Log loss", "Tables 5 points below the majority", "Seconds")
    for name in tables[0]:
        accuracies, log_losses, seconds = zip(*[results[name] for results in tables])
        deficits = [results[BASELINE].accuracy - results[name].accuracy for results in tables]
        deficit_count = sum(deficit >= LARGE_DEFICIT for deficit in deficits)
        print_row(name, fmean(accuracies), fmean(log_losses), deficit_count, round(sum(seconds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", type=Path, metavar="TABLE")
    parser.add_argument("--each", action="store_true", help="print every table's figures too")
    parser.add_argument("--only", default="", metavar="REGEX", help="the models to run, by name")
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="for tables sorted by class")
    args = parser.parse_args()
    names = [name for name in EVALUATORS if name == BASELINE or re.search(args.only, name)]
    seed = "none" if args.shuffle is None else args.shuffle
    with threadpool_limits(1):
        tables = [compare_models(path, names, seed) for path in args.tables]
    if args.each:
        print_tables(args.tables, tables)
    print_means(tables)


if __name__ == "__main__":
    main()

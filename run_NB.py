"""Train naive Bayes on one file, classify another, and report how well it did.

    python3 run_NB.py -r data/tennis_train.arff -e data/tennis_test.arff

The assignment's part comes first, and ends at the heading "Beyond the assignment".
"""

import argparse
import csv
import io
import math
import os
import re
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any, NamedTuple, NotRequired, TypedDict
lazy import gzip
lazy import inspect
lazy import json

from NaiveBayes import NaiveBayes
from Partition import Example as Example
from Partition import FeatureValues as FeatureValues
from Partition import Partition as Partition

# A student's Partition.py need not have these. A lazy import fails only if its name is used.
lazy from Partition import ConfusionMatrix as ConfusionMatrix
lazy from Partition import FeatureDomains as FeatureDomains
lazy from Partition import read_arff as read_arff
lazy from Partition import read_csv as read_csv

try:
    from Partition import DataError
except ImportError:

    class DataError(ValueError):  # type: ignore[no-redef]
        """Input that cannot be used."""


def parse_args(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Train naive Bayes on one ARFF or CSV file and test it on another.",
        epilog=format_example("run_NB.py -r data/zoo_train.arff -e data/zoo_test.arff"),
        formatter_class=make_help_formatter,
    )
    add = parser.add_argument
    add("-r", "--train_filename", required=True, metavar="TRAIN", help="the training file")
    add("-e", "--test_filename", required=True, metavar="TEST", help="the test file")
    add("--explain", type=int, metavar="ROW", help="show the calculation for a test row, from 1")
    add("--predictions", metavar="FILE", help="write each test row's prediction to a CSV file")
    add_data_options(parser)
    return parser.parse_args(argv)


def read_data(filename: str | os.PathLike[str], **options: Any) -> Partition:
    """Read a file with the reader for its extension."""
    return choose_reader(filename)(filename, **options)


def confusion_matrix(y_true: list[int], y_pred: list[int], K: int) -> list[list[int]]:
    """K by K counts, with actual classes as rows and predicted classes as columns.

    No examples give zeros. K < 1, unequal lengths or a label outside 0..K-1 raise ValueError.

    >>> confusion_matrix([0, 0, 1], [0, 1, 1], 2)
    [[1, 1], [0, 1]]
    """
    if K < 1:
        raise ValueError(f"K must be at least 1, not {K}")
    if len(y_true) != len(y_pred):
        raise ValueError(f"y_true has {len(y_true)} labels but y_pred has {len(y_pred)}")
    for label in {*y_true, *y_pred}:
        if label not in range(K):
            raise ValueError(f"labels must be in 0..{K - 1}, not {label!r}")
    matrix = [[0] * K for _ in range(K)]
    for actual, predicted in zip(y_true, y_pred):
        matrix[actual][predicted] += 1
    return matrix


def accuracy(y_true: list[int], y_pred: list[int]) -> float:
    """The fraction of correct predictions. No examples or unequal lengths raise ValueError."""
    if len(y_true) != len(y_pred) or len(y_true) == 0:
        raise ValueError(f"no accuracy for {len(y_true)} labels and {len(y_pred)} predictions")
    correct_count = sum(actual == predicted for actual, predicted in zip(y_true, y_pred))
    return correct_count / len(y_true)


def balanced_error_rate(matrix: list[list[int]]) -> float:
    """The mean of the classes' error rates.

    A class without examples, a negative count or a matrix that is not square raises ValueError.

    >>> balanced_error_rate([[4, 1], [0, 9]])
    0.1
    """
    K = len(matrix)
    if K == 0 or any(len(row) != K or min(row) < 0 for row in matrix):
        raise ValueError("a confusion matrix must be square, with no negative count")
    if not all(any(row) for row in matrix):
        raise ValueError("BER is undefined when a class has no examples")
    error_rates = [(sum(row) - row[k]) / sum(row) for k, row in enumerate(matrix)]
    return sum(error_rates) / K


def print_confusion_matrix(matrix: list[list[int]], classes: list[str] | None = None) -> None:
    """Print a matrix with its rows and columns labelled, by number unless the classes are named."""
    print_lines(format_matrix(matrix, classes or [str(k) for k in range(len(matrix))]))


def main(argv: Sequence[str] | None = None) -> None:
    with exit_on_error():
        args = parse_args(argv)
        check_output(args.predictions, [args.train_filename, args.test_filename])
        train = load_partition(args.train_filename, args)
        test = load_partition(args.test_filename, args, like=train)

        model = NaiveBayes(train, **get_served_model_options(args, train))
        examples = select_test_examples(model, train, test, args)
        y_pred = model.predict([example.features for example in examples])

        report = make_report(model, train, test, examples, y_pred, args)
        if args.predictions:
            write_predictions(args.predictions, model, test, y_pred)
        if args.json:
            print_json(report)
        else:
            print_report(report)


# ==================================================================================================
# Beyond the assignment: further options, the report, and plain errors (docs/commands.md)
# ==================================================================================================

CSV_EXTENSIONS = [".csv", ".tsv", ".data", ".txt"]
READER_KEYWORDS = ["label", "numeric", "categorical", "drop", "id", "na", "encoding"]
MODEL_KEYWORDS = ["smoothing", "missing", "unseen", "priors"]
MISSING = "?"
LARGE_FILE_CELLS = 2_000_000  # about eight times the census


# Options


def format_example(command: str) -> str:
    return f"example:\n  python3 {command}"


def make_help_formatter(prog: str) -> argparse.HelpFormatter:
    """Help that keeps the line breaks of its example."""
    return argparse.RawDescriptionHelpFormatter(prog, width=80)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    """The options of every command."""
    parser.add_argument("--encoding", metavar="NAME", help="the files' encoding (default: UTF-8)")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def add_data_options(
    parser: argparse.ArgumentParser, numeric: str = "none", unseen: str = "error"
) -> None:
    """The options of a command that reads a table. `numeric` and `unseen` name its defaults."""
    add = parser.add_argument
    add("--label", metavar="COL", help="the column to predict")
    description = f"a CSV's columns of numbers, as a,b,c or auto or none (default: {numeric})"
    add("--numeric", metavar="COLS", help=description)
    add("--categorical", metavar="COLS", help="columns to read as categories, such as postcodes")
    add("--drop", metavar="COLS", help="columns to leave out, as a,b,c")
    add("--id", metavar="COL", help="a column that names the rows in the predictions file")
    add("--na", metavar="WORDS", help="further spellings of missing, as a,b,c or none")
    description = "treat ? and empty cells as a category (default), or leave them out"
    add("--missing", choices=["category", "ignore"], help=description)
    description = f"stop at a value that training lacks, or skip it (default: {unseen})"
    add("--unseen", choices=["error", "skip"], help=description)
    description = "follow the training rows' class counts (default), or favour no class"
    add("--priors", choices=["data", "equal"], help=description)
    add("--smoothing", type=float, metavar="A", help="the count to add (default: 1)")
    add_common_options(parser)


def get_given_options(args: argparse.Namespace, keywords: Iterable[str]) -> dict[str, Any]:
    """Only the options on the command line, as a student's reader or model takes none."""
    return {key: getattr(args, key) for key in keywords if getattr(args, key) is not None}


def accepts_keyword(function: Callable[..., object], keyword: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{keyword: None})
    except TypeError:
        return False
    return True


def require_keyword(function: Callable[..., object], keyword: str, request: str) -> None:
    """Refuse a request for which a student's function has no keyword."""
    if not accepts_keyword(function, keyword):
        name = function.__name__
        raise DataError(f"this {name} cannot serve {request}, as it takes no {keyword} keyword")


def get_served_model_options(args: argparse.Namespace, train: Partition) -> dict[str, Any]:
    options = get_given_options(args, MODEL_KEYWORDS)
    for keyword in options:
        require_keyword(NaiveBayes, keyword, f"--{keyword}")
    if numeric := get_details(train).numeric:
        require_keyword(NaiveBayes, "density", f"numeric features such as {numeric[0]!r}")
    return options


# Input


class Details(NamedTuple):
    """What our readers know about a file."""

    label: str
    classes: list[str]
    numeric: list[str]
    id_column: str | None
    left_out: Mapping[str, str]
    unlabelled: int
    notes: list[str]


def get_details(partition: Partition) -> Details:
    """A partition's details, or defaults for a student's Partition, which has none."""
    if not hasattr(partition, "classes"):
        return Details("class", [str(k) for k in range(partition.K)], [], None, {}, 0, [])
    return Details(
        partition.label,
        partition.classes,
        [feature for feature in partition.F if feature in partition.numeric],
        partition.id_column,
        partition.left_out,
        partition.unlabelled,
        partition.notes,
    )


def get_extension(filename: str | os.PathLike[str]) -> str:
    """The file's extension in lower case, before any .gz."""
    return os.path.splitext(os.fspath(filename).lower().removesuffix(".gz"))[1]


def is_arff_file(filename: str | os.PathLike[str]) -> bool:
    """Whether a file is ARFF rather than CSV, by its extension."""
    extension = get_extension(filename)
    if extension != ".arff" and extension not in CSV_EXTENSIONS:
        known = ", ".join([".arff", *CSV_EXTENSIONS])
        raise DataError(f"{filename}: unknown file extension {extension!r}; use one of {known}")
    return extension == ".arff"


def choose_reader(filename: str | os.PathLike[str]) -> Callable[..., Partition]:
    try:
        return read_arff if is_arff_file(filename) else read_csv
    except ImportError:
        raise DataError(f"neither Partition.py nor run_NB.py has a reader for {filename}") from None


def load_partition(
    filename: str, args: argparse.Namespace, like: Partition | None = None
) -> Partition:
    """Read a file as the options ask, and print the reader's notes."""
    reader, options = choose_reader(filename), get_given_options(args, READER_KEYWORDS)
    for keyword in options:
        require_keyword(reader, keyword, f"--{keyword}")
    if like is not None and hasattr(like, "classes") and accepts_keyword(reader, "like"):
        options["like"] = like
    with offer_label_option(like, args):
        partition = read_data(filename, **options)
        has_labels = any(example.label is not None for example in partition.data)
        if not has_labels and (like is None or not args.predictions):
            raise make_no_labels_error(filename, partition, like)
    print_reader_notes(filename, partition)
    if like is None and len(partition.data) * len(partition.F) > LARGE_FILE_CELLS:
        print_note("on a file this large, run_experiments.py evaluate --model naive is faster")
    return partition


def make_no_labels_error(filename: str, partition: Partition, like: Partition | None) -> DataError:
    label = get_details(like or partition).label
    if like is None:
        return DataError(f"{filename}: no row has a label in column {label!r}")
    lack = "no labels in column" if get_details(partition).label else "no column"
    return DataError(
        f"{filename} has {lack} {label!r} to check against; run_NB.py and evaluate can predict "
        "without metrics, given --predictions FILE"
    )


def print_reader_notes(filename: str, partition: Partition) -> None:
    details = get_details(partition)
    for note in details.notes:
        print_note(note)
    for name, reason in details.left_out.items():
        print_note(f"{filename}: column {name!r} is left out, as {reason}")


@contextmanager
def offer_label_option(train: Partition | None, args: argparse.Namespace) -> Iterator[None]:
    """If only the assignment's rule made sex the label, say so in any error."""
    try:
        yield
    except DataError as error:
        if train is None or args.label or get_details(train).label.casefold() != "sex":
            raise
        raise DataError(f"{error}. Sex is the label by default; --label names another") from None


def locate_example(filename: str, test: Partition, example: Example) -> str:
    """An example's line, or its number if the reader recorded no lines."""
    if line := getattr(example, "line", 0):
        return f"{filename}, line {line}"
    return f"{filename}, example {test.data.index(example) + 1}"


def select_test_examples(
    model: NaiveBayes, train: Partition, test: Partition, args: argparse.Namespace
) -> list[Example]:
    """The examples to classify. One that the model cannot classify gets an error with its line."""
    # An example without a label is classified only if its prediction is to be written.
    examples = [e for e in test.data if e.label is not None or args.predictions]
    checked = [*examples, *test.data[args.explain - 1 : args.explain]] if args.explain else examples
    with offer_label_option(train, args):
        if args.unseen != "skip":
            for example, feature, value in find_unseen_values(model, checked):
                if value != MISSING or args.missing != "ignore":
                    location = locate_example(args.test_filename, test, example)
                    cause = describe_unseen_value(feature, value, list(train.F[feature]))
                    raise DataError(f"{location}: {cause}")
        if find_zero_counts(model, train):
            for example in checked:
                if max(model.predict_log_scores(example.features)) == -math.inf:
                    raise DataError(
                        f"{locate_example(args.test_filename, test, example)} has probability 0 in "
                        "every class: it meets a zero count in each (use smoothing above 0)"
                    )
    return examples


def find_unseen_values(
    model: NaiveBayes, examples: list[Example]
) -> Iterator[tuple[Example, str, str]]:
    """Each example, feature and value that the model has no probability for."""
    for example in examples:
        for feature, table in model.log_feature.items():
            if example.features[feature] not in table:
                yield example, feature, example.features[feature]


def describe_unseen_value(feature: str, value: object, domain: list[str]) -> str:
    if value == MISSING:
        return (
            f"column {feature!r} has a missing cell, but had none in training. Fill it in, "
            'or use `missing="ignore"` or `unseen="skip"`'
        )
    return (
        f"column {feature!r}: {reprlib.repr(value)} does not occur in the training data, which has "
        f'{reprlib.repr(domain)}. Correct it, or use `unseen="skip"`, `drop` or `numeric`'
    )


# The report. Its keys are those of --json.

MAX_MATRIX_CLASSES = 40  # With more classes, a report lists the cells that are not zero.
MAX_ZERO_COUNT_NOTES = 50


class DataSummary(TypedDict):
    """What was predicted from what, and what was left out."""

    label: str
    classes: list[str]
    numeric: list[str]
    left_out: list[str]
    unlabelled_train: int


class Metrics(TypedDict):
    """None stands for an undefined metric."""

    matrix: list[list[int]] | None
    correct: int
    total: int
    accuracy: float | None
    ber: float | None


class RandomBaseline(TypedDict):
    accuracy: float
    matrix: NotRequired[list[list[float]]]


MajorityBaseline = TypedDict(
    "MajorityBaseline", {"class": int, "accuracy": float, "matrix": NotRequired[list[list[int]]]}
)


class Baselines(TypedDict):
    random: RandomBaseline
    majority: MajorityBaseline


class Report(DataSummary, Metrics):
    baselines: Baselines | None
    num_train: int
    num_test: int
    unlabelled_test: int
    skipped: int
    zero_counts: list[list[str]]
    explain: list[str] | None


def make_report(
    model: NaiveBayes,
    train: Partition,
    test: Partition,
    examples: list[Example],
    predictions: list[int],
    args: argparse.Namespace,
) -> Report:
    """The report on the `predictions` for these `examples` of the test file."""
    y_true = [example.label for example in examples if example.label is not None]
    y_pred = [k for example, k in zip(examples, predictions) if example.label is not None]
    baselines = compute_baselines(count_labels(train), count_labels(test)) if y_true else None
    unseen = find_unseen_values(model, test.data) if args.unseen == "skip" else []
    report: Report = {
        **summarize_data(train),
        **compute_metrics(y_true, y_pred, train.K),
        "baselines": baselines,
        "num_train": len(train.data),
        "num_test": len(y_true) or len(test.data),
        "unlabelled_test": len(test.data) - len(y_true),
        "skipped": sum(value != MISSING for _, _, value in unseen),
        "zero_counts": find_zero_counts(model, train),
        "explain": None,
    }
    print_zero_count_notes(report["zero_counts"])
    if args.explain is not None:
        report["explain"] = explain_row(model, test, args.test_filename, args.explain)
    return report


def summarize_data(train: Partition) -> DataSummary:
    details = get_details(train)
    return {
        "label": details.label,
        "classes": details.classes,
        "numeric": details.numeric,
        "left_out": list(details.left_out),
        "unlabelled_train": details.unlabelled,
    }


def compute_metrics(y_true: list[int], y_pred: list[int], K: int) -> Metrics:
    matrix = confusion_matrix(y_true, y_pred, K)
    return {
        "matrix": matrix if y_true else None,
        "correct": sum(matrix[k][k] for k in range(K)),
        "total": len(y_true),
        "accuracy": accuracy(y_true, y_pred) if y_true else None,
        "ber": balanced_error_rate(matrix) if all(any(row) for row in matrix) else None,
    }


def count_labels(partition: Partition) -> list[int]:
    """N_k, counted here because a student's model need not offer it."""
    N_k = [0] * partition.K
    for example in partition.data:
        if example.label is not None:
            N_k[example.label] += 1
    return N_k


def compute_baselines(train_counts: list[int], test_counts: list[int]) -> Baselines:
    """Part 2: what a fair K-sided coin expects, and what the training majority gets."""
    K = len(train_counts)
    majority = train_counts.index(max(train_counts))
    coin: RandomBaseline = {"accuracy": 1 / K}
    always: MajorityBaseline = {
        "class": majority,
        "accuracy": test_counts[majority] / sum(test_counts),
    }
    if K <= MAX_MATRIX_CLASSES:
        coin["matrix"] = [[N / K] * K for N in test_counts]
        always["matrix"] = [[N if k == majority else 0 for k in range(K)] for N in test_counts]
    return {"random": coin, "majority": always}


def find_zero_counts(model: NaiveBayes, train: Partition) -> list[list[str]]:
    """Each feature, value and class whose probability is 0, as it can be without smoothing."""
    classes, zero_counts = get_details(train).classes, []
    for feature, table in model.log_feature.items():
        for value, logs in table.items():
            zero_counts += [
                [feature, value, k] for k, log in zip(classes, logs) if log == -math.inf
            ]
    return zero_counts


def print_zero_count_notes(zero_counts: list[list[str]]) -> None:
    for feature, value, name in zero_counts[:MAX_ZERO_COUNT_NOTES]:
        print_note(
            f"zero count: {feature} = {value} never occurs with class {name}, so its log is -inf"
        )
    if (remaining := len(zero_counts) - MAX_ZERO_COUNT_NOTES) > 0:
        print_note(f"{remaining} more zero counts; --json lists them all")


def print_report(report: Report) -> None:
    classes, matrix, baselines = report["classes"], report["matrix"], report["baselines"]
    print(f"num train = {report['num_train']}, num classes = {len(classes)}")
    print(f"num test  = {report['num_test']}, num classes = {len(classes)}")
    print_lines(format_data_summary(report))
    print_lines(
        format_omissions(report["unlabelled_train"], report["unlabelled_test"], report["skipped"])
    )
    if matrix is not None and baselines is not None:
        print()
        print_confusion_matrix(matrix, classes)
        print_lines(["", *format_metrics(report, classes)])
        print_lines(["", *format_baselines(baselines, classes)])
    if report["explain"]:
        print_lines(["", *report["explain"]])


def format_data_summary(summary: DataSummary) -> Iterator[str]:
    yield f"label: {summary['label']}; classes in order: {', '.join(summary['classes'])}"
    if summary["numeric"]:
        yield f"numeric: {', '.join(summary['numeric'])}"
    if summary["left_out"]:
        yield f"columns left out: {', '.join(summary['left_out'])}"


def format_omissions(unlabelled_train: int, unlabelled_test: int, skipped: int) -> Iterator[str]:
    if unlabelled_train:
        yield f"rows without a label, left out of training: {unlabelled_train}"
    if unlabelled_test:
        yield f"test rows without a label, left out of the metrics: {unlabelled_test}"
    if skipped:
        yield f"unseen values skipped: {skipped}"


def format_matrix(matrix: list[list[int]], classes: list[str]) -> list[str]:
    if len(classes) <= MAX_MATRIX_CLASSES:
        rows = [[name, *row] for name, row in zip(classes, matrix)]
        return format_table([["actual \\ predicted", *classes], *rows])
    cells = [
        [actual, predicted, count]
        for actual, row in zip(classes, matrix)
        for predicted, count in zip(classes, row)
        if count
    ]
    return format_table([["actual", "predicted", "count"], *cells], left_column_count=2)


def format_metrics(metrics: Metrics, classes: list[str]) -> Iterator[str]:
    yield f"accuracy = {metrics['accuracy']:.4f} ({metrics['correct']}/{metrics['total']} correct)"
    if metrics["ber"] is not None:
        yield f"BER      = {metrics['ber']:.4f}"
        return
    absent = [repr(name) for name, row in zip(classes, metrics["matrix"] or []) if not any(row)]
    names = ", ".join(absent[:20]) + (", ..." if len(absent) > 20 else "")
    yield f"BER      = undefined, as no test row is of class {names}"


def format_baselines(baselines: Baselines, classes: list[str]) -> Iterator[str]:
    coin, always = baselines["random"], baselines["majority"]
    results: dict[str, RandomBaseline | MajorityBaseline] = {
        "random guess, expected": coin,
        f"always {classes[always['class']]}": always,
    }
    for name, result in results.items():
        matrix = f", matrix {result['matrix']}" if len(classes) == 2 else ""
        yield f"baseline, {name}: accuracy {result['accuracy']:.4f}{matrix}"


# --explain. Every log is the model's own, whatever a student has changed in it.


def explain_row(model: NaiveBayes, test: Partition, filename: str, number: int) -> list[str]:
    """The classification of test row `number`, counted from 1, as it would be done by hand."""
    if not hasattr(model, "count_observed"):
        raise DataError(
            "this NaiveBayes cannot serve --explain, as it has only the required methods"
        )
    if not 1 <= number <= len(test.data):
        raise DataError(f"--explain takes a test row from 1 to {len(test.data)}, not {number}")
    example, classes = test.data[number - 1], model.classes
    x = example.features
    terms, scores = model.explain(x), model.predict_log_scores(x)
    lines = [f"test row {number} ({locate_example(filename, test, example)})"]
    for k, posterior in enumerate(model.predict_proba(x)):
        steps = [("prior", describe_prior(model, k), model.log_class[k])]
        for j, logs in terms.items():
            steps.append((f"{j} = {x[j]}", describe_term(model, j, x[j], k), logs[k]))
        is_sum = math.isclose(scores[k], sum(log for _, _, log in steps), abs_tol=1e-9)
        steps.append(("score", "sum of the logs" if is_sum else "not their sum", scores[k]))
        rows = [[step, probability, f"{log:.4f}"] for step, probability, log in steps]
        rows.insert(0, [f"class {classes[k]}", "probability", "log"])
        lines += ["", *format_table(rows, left_column_count=2), f"posterior = {posterior:.4f}"]
    return [*lines, "", f"predicted: {classes[model.classify(x)]}"]


def describe_prior(model: NaiveBayes, k: int) -> str:
    N_k, n = model.count_class(k), sum(model.class_counts)
    return format_fraction(model.log_class[k], N_k, n, model.K, model.smoothing)


def describe_term(model: NaiveBayes, j: str, v: str, k: int) -> str:
    if model.log_density.get(j) and v != MISSING:
        return f"density of {model.log_density[j][k]}"
    if v not in model.log_feature.get(j, {}):
        return "left out"
    N_kjv, N_k = model.count(j, v, k), model.count_observed(j, k)
    log, size = model.log_feature[j][v][k], model.get_domain_size(j)
    return format_fraction(log, N_kjv, N_k, size, model.smoothing)


def format_fraction(log: float, count: int, total: int, size: int, a: float) -> str:
    """The assignment's fraction if `log` is its log, and otherwise the probability as a number."""
    if log > 0:
        return "over 1"
    numerator, denominator = count + a, total + a * size
    if denominator > 0 and math.isclose(math.exp(log), numerator / denominator):
        return f"({count}+{a:g})/({total}+{a * size:.12g}) = {numerator:.12g}/{denominator:.12g}"
    return f"{math.exp(log):.4g}"


# The terminal

KEYWORD_IN_MESSAGE = r'`([a-z_]+)(?:="([^`"]*)")?`'
INTERRUPTED_STATUS, BROKEN_PIPE_STATUS = 130, 141  # A shell reports signal N as 128 + N.


def escape_control_characters(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal only displays them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c).strip("'") for c in text)


def format_message(message: str) -> str:
    """A library's message for the terminal, with each keyword as its flag.

    >>> format_message('use `drop` or `unseen="skip"`')
    'use --drop or --unseen skip'
    """
    with_flags = re.sub(KEYWORD_IN_MESSAGE, lambda m: f"--{m[1]} {m[2] or ''}".strip(), message)
    return escape_control_characters(with_flags)


def print_note(note: str) -> None:
    print("note:", format_message(note), file=sys.stderr)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(escape_control_characters(line))


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report, allow_nan=False))


def format_table(rows: Iterable[Sequence[object]], left_column_count: int = 1) -> list[str]:
    """Lines of aligned columns: the first few to the left, and the others to the right."""
    cells = [[escape_control_characters(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = []
    for row in cells:
        aligned = [
            cell.ljust(width) if j < left_column_count else cell.rjust(width)
            for j, (cell, width) in enumerate(zip(row, widths))
        ]
        lines.append("  ".join(aligned).rstrip())
    return lines


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Exit on bad input with one message, and on Ctrl-C with none. A bug keeps its traceback."""
    sys.stdout = sys.stdout or io.StringIO()  # A closed stream is None.
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
    except MemoryError:
        sys.exit("error: out of memory; try fewer rows or columns")
    except OSError as error:
        if not error.filename and isinstance(sys.stdout, io.TextIOWrapper):
            # Python flushes once more at exit, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(BROKEN_PIPE_STATUS)
        sys.exit(format_message(f"error: {error.filename or 'output'}: {error.strerror}"))
    except DataError as error:
        sys.exit(format_message(f"error: {error}"))


# Output files

FORMULA_PREFIXES = ("=", "+", "-", "@")  # what makes a spreadsheet run a cell
SIGNED_NUMBER = r"\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"

type PredictionWriter = Callable[[Sequence[int], Iterable[Sequence[float]]], None]


def check_output(filename: str | None, input_filenames: Iterable[str | None]) -> None:
    """Refuse an output path that cannot be written, or that would replace an input."""
    if not filename:
        return
    if not os.path.isdir(os.path.dirname(filename) or "."):
        raise DataError(f"cannot write {filename}: its directory does not exist")
    if os.path.isdir(filename):
        raise DataError(f"cannot write {filename}: it is a directory")
    if any(other and is_same_file(filename, other) for other in input_filenames):
        raise DataError(f"{filename} is an input file; choose another name for the output")


def is_same_file(a: str, b: str) -> bool:
    if os.path.exists(a) and os.path.exists(b):
        return os.path.samefile(a, b)
    return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


@contextmanager
def open_output(filename: str) -> Iterator[IO[bytes]]:
    """Open an output, gzipped if it is named .gz. A regular file is replaced only when complete."""
    try:
        with open_stream(filename) or replace_atomically(filename) as file:
            if filename.lower().endswith(".gz"):
                with gzip.GzipFile(filename, "wb", fileobj=file) as compressed:
                    yield compressed  # type: ignore[misc]
            else:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"cannot write {filename}: {error.strerror}") from None


def open_stream(filename: str) -> IO[bytes] | None:
    """The stream that a name such as /dev/stdout stands for, or None for a regular file."""
    if not os.path.exists(filename):
        return None
    for descriptor in (1, 2):  # The shell may have redirected these to regular files.
        with suppress(OSError):
            if os.path.samestat(os.stat(filename), os.fstat(descriptor)):
                return open(descriptor, "wb", closefd=False)
    if not os.path.isfile(filename) or filename.startswith("/dev/fd/"):
        return open(filename, "ab")
    return None


@contextmanager
def replace_atomically(filename: str) -> Iterator[IO[bytes]]:
    """A temporary file that takes this name once it is completely written."""
    target = os.path.realpath(filename)
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.part")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):  # A private file stays private.
                os.chmod(temporary, os.stat(target).st_mode)
            yield file
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.remove(temporary)


def escape_formula(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it as a formula."""
    has_prefix = len(text) > 1 and text.lstrip().startswith(FORMULA_PREFIXES)
    if (has_prefix and not re.fullmatch(SIGNED_NUMBER, text)) or text.startswith(("\t", "\r")):
        return "'" + text
    return text


def make_prediction_writer(
    stream: IO[str],
    classes: list[str],
    labels: Iterable[int | None] | None,
    ids: Mapping[str, Iterable[str]],
    has_posteriors: bool = True,
    lineterminator: str = "\r\n",
) -> PredictionWriter:
    """Start a CSV table of each row's ID and label if they are known, prediction and posterior.

    Call the result with the predictions and posteriors of all the rows, or of some at a time.
    """
    names: dict[int | None, str] = {k: escape_formula(name) for k, name in enumerate(classes)}
    id_columns = [map(escape_formula, cells) for cells in ids.values()]
    label_columns = [] if labels is None else [(names.get(k, "") for k in labels)]
    header = [*ids, "predicted"] + ([] if labels is None else ["actual"])
    header += [f"P({name})" for name in classes if has_posteriors]
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator=lineterminator)
    writer.writerow(map(escape_formula, header))

    def write_rows(y_pred: Sequence[int], posteriors: Iterable[Sequence[float]]) -> None:
        row_ids = [islice(cells, len(y_pred)) for cells in id_columns]
        actual = [islice(cells, len(y_pred)) for cells in label_columns]
        predicted = [names[k] for k in y_pred]
        writer.writerows(zip(*row_ids, predicted, *actual, *zip(*posteriors)))

    return write_rows


@contextmanager
def open_predictions(
    filename: str,
    classes: list[str],
    labels: Iterable[int | None] | None,
    ids: Mapping[str, Iterable[str]],
    has_posteriors: bool = True,
) -> Iterator[PredictionWriter]:
    """`make_prediction_writer` for a file."""
    with (
        open_output(filename) as file,
        io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield make_prediction_writer(stream, classes, labels, ids, has_posteriors)


def write_predictions(filename: str, model: NaiveBayes, test: Partition, y_pred: list[int]) -> None:
    details = get_details(test)
    labels = [example.label for example in test.data] if details.label else None
    ids = {details.id_column: [example.id for example in test.data]} if details.id_column else {}
    has_posteriors = hasattr(model, "predict_proba")
    if not has_posteriors:
        print_note(f"this NaiveBayes has no predict_proba, so {filename} has no probabilities")
    posteriors = [model.predict_proba(e.features) for e in test.data if has_posteriors]
    with open_predictions(filename, details.classes, labels, ids, has_posteriors) as write_rows:
        write_rows(y_pred, posteriors)


if __name__ == "__main__":
    main()

"""The report of the `text` command, and its formatter. The report's keys are those of --json."""

from collections.abc import Iterator, Sequence
from typing import ReadOnly, TypedDict, cast

from ClassifierMetrics import EvaluationReport
from Corpora import DEFAULT_COLUMNS
from CrossValidation import MeanMetrics, ShuffledMetrics
from Documents import WordModel
from run_NB import format_baselines, format_matrix, format_omissions, format_table
from TerminalOutput import (
    format_class_rates,
    format_log_loss,
    format_ranking_metrics,
    format_rate,
    format_shuffled,
    format_threshold,
)
from TextEvaluation import Diagnostics, Explanation, TextCrossValidationReport


class ModelSummary(TypedDict):
    model: str
    smoothing: float
    text: str
    label: str
    vocabulary: int


class WordRanking(TypedDict):
    words: list[tuple[str, float]]  # the most discriminative, each with its log ratio
    favours: list[str]  # the class of each of those words


class TrainingSummary(TypedDict):
    num_train: int
    train_correct: int
    train_accuracy: float
    unlabelled_train: int


class TestResults(EvaluationReport, Diagnostics):
    split: ReadOnly[str | None]  # None if the test documents have files of their own


class OptionalResults(TypedDict, total=False):
    folds: list[EvaluationReport]  # with --folds, as are the next two
    mean: MeanMetrics
    shuffled: ShuffledMetrics | None
    explain: Explanation  # with --explain
    output: str  # with -o


class TextReport(ModelSummary, WordRanking, TrainingSummary, TestResults, OptionalResults):
    threshold: float | None
    num_test: int
    unlabelled_test: int
    test_correct: int
    test_accuracy: float | None


def summarize_model(model: WordModel) -> ModelSummary:
    text, label = model.columns
    return {
        "model": model.name,
        "smoothing": model.smoothing,
        "text": text,
        "label": label,
        "vocabulary": len(model.vocabulary),
    }


def rank_words(model: WordModel, top: int) -> WordRanking:
    words = model.discriminative_words(top)
    return {
        "words": [(word, log_ratio) for word, log_ratio, _ in words],
        "favours": [name for _, _, name in words],
    }


def format_text_report(report: TextReport) -> Iterator[str]:
    yield from format_model_summary(report)
    yield from format_threshold(report["positive"], report["threshold"])
    if report["split"]:
        yield f"split: {report['split']}"
    yield from format_omissions(report["unlabelled_train"], report["unlabelled_test"], skipped=0)
    if count := report["repeated"]:
        yield f"test texts that training also holds, which inflate the score: {count}"
    yield from format_no_known_words(report["no_known_words"])
    yield format_accuracy("train", report["train_correct"], report["num_train"])
    yield from format_test_results(report, report.get("folds", []))
    if "shuffled" in report:
        yield from format_shuffled(cast(TextCrossValidationReport, report))
    yield ""
    yield from format_words(report)
    if "explain" in report:
        yield ""
        yield from format_explanation(report["explain"])
    if "output" in report:
        yield ""
        yield f"wrote {report['output']}, trained on every labelled row"


def format_no_known_words(count: int) -> Iterator[str]:
    if count:
        yield f"test texts with no known word, which all get the same class: {count}"


def format_model_summary(summary: ModelSummary) -> Iterator[str]:
    yield f"model: {summary['model']}, smoothing {summary['smoothing']:g}"
    if (summary["text"], summary["label"]) != DEFAULT_COLUMNS:
        yield f"text: {summary['text']}; label: {summary['label']}"
    yield f"vocabulary = {summary['vocabulary']} words"


def format_accuracy(name: str, correct_count: int, n: int) -> str:
    return f"{name:5} accuracy = {correct_count / n:.4f} ({correct_count}/{n} correct)"


def format_test_results(
    report: EvaluationReport, folds: Sequence[EvaluationReport] = ()
) -> Iterator[str]:
    matrix, baselines = report["matrix"], report["baselines"]
    if matrix is None or baselines is None:  # No test document has a label.
        return
    yield format_accuracy("test", report["correct"], report["total"])
    if folds:
        accuracies = [format_rate(fold["accuracy"]) for fold in folds]
        yield f"fold by fold: {', '.join(accuracies)}"
    yield from format_ranking_metrics(report, ", the mean of the folds" if folds else "")
    yield format_log_loss(report)
    yield from format_baselines(baselines, report["classes"])
    yield ""
    yield from format_matrix(matrix, report["classes"])
    yield ""
    yield from format_class_rates(report)


def format_words(ranking: WordRanking) -> list[str]:
    rows = [["word", "favours", "log ratio"]]
    for (word, log_ratio), name in zip(ranking["words"], ranking["favours"]):
        rows.append([word, name, format_rate(log_ratio)])
    return format_table(rows, left_column_count=2)


def format_explanation(explanation: Explanation) -> Iterator[str]:
    name = explanation["class"]
    yield f"predicted: {name}, with probability {explanation['probability']:.4f}"
    rows = [["word", f"log ratio, {name} to {explanation['runner_up']}"]]
    for word, log_ratio in [("(before any word)", explanation["start"]), *explanation["words"]]:
        rows.append([word, f"{log_ratio:+.4f}"])
    yield from format_table(rows)
    yield f"known words: {explanation['known_words']}"

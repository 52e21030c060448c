"""Testing a text model on a corpus, and explaining one of its predictions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import NamedTuple, Self, TypedDict

from BatchScoring import PredictionBatch, Recorder, discard_batch
from BatchStore import BatchStore
from ClassifierMetrics import (
    EvaluationResult,
    accumulate_metrics,
    apply_threshold,
    check_threshold,
    choose_positive_class,
)
from Corpora import Corpus, Document
from CrossValidation import CrossValidationReport, run_folds
from DataSplits import Folds, Seed, iterate_folds
from DocumentClassifier import BATCH_SIZE
from Documents import WordModel
from NaiveBayes import compute_posterior
from ProgressReporting import Progress, iterate_with_progress, prefix_progress

type Trainer = Callable[[Corpus, Progress], WordModel]


class DecisionRule(NamedTuple):
    """With a `threshold`, predict `positive` from that probability up; else the best class."""

    classes: list[str]
    positive: str | None
    threshold: float | None

    @classmethod
    def from_options(
        cls, classes: list[str], N_k: list[int], positive: str | None, threshold: float | None
    ) -> Self:
        check_threshold(classes, threshold)
        return cls(classes, choose_positive_class(classes, positive, N_k), threshold)

    def apply(self, batches: Iterable[PredictionBatch]) -> Iterator[PredictionBatch]:
        return apply_threshold(batches, self.classes, self.positive, self.threshold)


class Diagnostics(TypedDict):
    """How many test texts are of a kind that can make a metric misleading."""

    repeated: int  # Training holds them too.
    no_known_words: int


class TextCrossValidationReport(CrossValidationReport, Diagnostics):
    pass


Explanation = TypedDict(
    "Explanation",
    {
        "class": str,
        "probability": float,
        "runner_up": str,
        "words": list[tuple[str, float]],  # each with its log ratio of the class to the runner-up
        "known_words": int,
        "start": float,  # that log ratio before any word
    },
)


def evaluate_model(
    model: WordModel,
    test: Corpus,
    rule: DecisionRule,
    record: Recorder = discard_batch,
    progress: Progress = None,
) -> tuple[EvaluationResult, int]:
    """The predictions for `test`, and how many of its documents have no known word."""
    empty_count = 0

    def classify_batches() -> Iterator[PredictionBatch]:
        nonlocal empty_count
        for documents in batched(test.documents, BATCH_SIZE):
            word_sets = [model.find_words(document) for document in documents]
            empty_count += sum(1 for words in word_sets if not words)
            yield model.classify_words(word_sets)

    batches = rule.apply(classify_batches())
    result = accumulate_metrics(batches, test.labels, model.N_k, record=record, progress=progress)
    return result, empty_count


def count_correct(
    model: WordModel, training: Corpus, rule: DecisionRule, progress: Progress = None
) -> int:
    """How many training documents, given as word indexes, the model classifies correctly."""
    chunks = list(batched(training.get_word_indexes(), BATCH_SIZE))
    batches = map(
        model.classify_words, iterate_with_progress(chunks, "training accuracy", progress)
    )
    y_pred = [*batch.y_pred for batch in rule.apply(batches)]
    return sum(predicted == actual for predicted, actual in zip(y_pred, training.labels))


def count_repeated(training: Corpus, test: Corpus) -> int:
    """How many of the test documents that are not empty are also training documents."""
    training_keys = set(training.get_row_keys()) - {None}
    return sum(1 for key in test.get_row_keys() if key in training_keys)


def cross_validate(
    corpus: Corpus,
    m: int,
    train: Trainer,
    rule: DecisionRule,
    seed: Seed = None,
    record: Recorder = discard_batch,
    progress: Progress = None,
) -> TextCrossValidationReport:
    """Test each of m folds on a model whose vocabulary comes from the other folds alone.

    `record` receives the out-of-fold predictions, in the order of the corpus.
    """
    diagnostics, store = Diagnostics(repeated=0, no_known_words=0), BatchStore(len(corpus.classes))
    record_fold = discard_batch if record is discard_batch else store.record

    def evaluate_folds(corpus: Corpus, folds: Folds) -> Iterator[EvaluationResult]:
        for number, (training, test) in enumerate(iterate_folds(corpus, folds), start=1):
            fold_progress = prefix_progress(f"fold {number} of {len(folds)}", progress)
            model = train(training, fold_progress)
            result, empty_count = evaluate_model(model, test, rule, record_fold, fold_progress)
            diagnostics["repeated"] += count_repeated(training, test)
            diagnostics["no_known_words"] += empty_count
            yield result
        if record is not discard_batch:
            for batch in store.iterate_sorted([*rows for rows in folds]):
                record(batch)

    def evaluate_shuffled(corpus: Corpus, folds: Folds) -> Iterator[EvaluationResult]:
        for training, test in iterate_folds(corpus, folds):
            result, _ = evaluate_model(train(training, None), test, rule)
            yield result

    report = run_folds(
        corpus,
        m,
        evaluate_folds,
        seed,
        rule.positive,
        progress,
        evaluate_shuffled=evaluate_shuffled,
    )
    return {**report, **diagnostics}


def explain_document(
    model: WordModel, document: Document, rule: DecisionRule, top: int
) -> Explanation:
    """A document's class, and the `top` words that weigh most between it and the runner-up."""
    [batch] = rule.apply(model.predict_batches([document]))
    [k], scores = batch.y_pred, [score for [score] in batch.scores]
    others = [j for j, N in enumerate(model.N_k) if N > 0 and j != k]
    runner_up = max(others, key=scores.__getitem__, default=k)
    ratios = {word: terms[k] - terms[runner_up] for word, terms in model.explain(document).items()}
    strongest = sorted(ratios, key=lambda word: abs(ratios[word]), reverse=True)[:top]
    return {
        "class": model.classes[k],
        "probability": compute_posterior(scores)[k],
        "runner_up": model.classes[runner_up],
        "words": [(word, ratios[word]) for word in strongest],
        "known_words": len(ratios),
        "start": model.log_empty[k] - model.log_empty[runner_up],
    }

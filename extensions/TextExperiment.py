"""The work of the `text` command: split a corpus, train a model, test it, and save it."""

import argparse
from functools import partial

from Corpora import Corpus
from DataSplits import split_with_description
from Documents import BernoulliNB, MultinomialNB, WordModel
from Partition import DataError, format_value
from PredictionOutput import record_predictions
from ProgressReporting import Progress
from TextEvaluation import (
    DecisionRule,
    count_correct,
    count_repeated,
    cross_validate,
    evaluate_model,
    explain_document,
)
from TextReports import OptionalResults, TestResults, TextReport, rank_words, summarize_model
lazy from ModelFile import save_model

DEFAULT_HOLDOUT = 0.1


def run_experiment(
    args: argparse.Namespace, corpus: Corpus, test: Corpus | None, progress: Progress
) -> TextReport:
    """`corpus` has only labelled documents. Without `test`, it is split or cross-validated."""
    N_k = corpus.count_labels()
    rule = DecisionRule.from_options(corpus.classes, N_k, args.positive, args.threshold)
    training, split = corpus, None
    if test is None and args.folds is None:
        fraction = DEFAULT_HOLDOUT if args.holdout is None else args.holdout
        training, test, split = split_with_description(corpus, fraction, args.shuffle)

    indexed = training.index_words(progress=progress)
    model = train_model(args, indexed, progress)
    ranking = rank_words(model, args.top)
    if test is None:
        results, unlabelled_count = evaluate_folds(args, corpus, rule, progress), 0
    else:
        results = evaluate_test_corpus(args, model, rule, training, test, split, progress)
        unlabelled_count = test.labels.count(None)
    correct_count = count_correct(model, indexed, rule, progress)

    optional_results: OptionalResults = {}
    if args.explain is not None or args.output:
        # For new texts, the held-out documents are training data too.
        final_model = model if training is corpus else train_model(args, corpus, progress)
        optional_results = use_final_model(args, final_model, rule)
    return {
        **summarize_model(model),
        **ranking,
        **results,
        **optional_results,
        "threshold": rule.threshold,
        "num_train": len(training.labels),
        "train_correct": correct_count,
        "train_accuracy": correct_count / len(training.labels),
        "unlabelled_train": corpus.unlabelled,
        "num_test": results["total"] or unlabelled_count,
        "test_correct": results["correct"],
        "test_accuracy": results["accuracy"],
        "unlabelled_test": unlabelled_count,
    }


def train_model(args: argparse.Namespace, corpus: Corpus, progress: Progress) -> WordModel:
    name = args.model or ("bernoulli" if args.directory else "multinomial")
    model_class = BernoulliNB if name == "bernoulli" else MultinomialNB
    return model_class(corpus, args.smoothing, progress)


def evaluate_folds(
    args: argparse.Namespace, corpus: Corpus, rule: DecisionRule, progress: Progress
) -> TestResults:
    train = partial(train_model, args)
    with record_predictions(args.predictions, corpus.classes, corpus.labels, corpus.ids) as record:
        return cross_validate(corpus, args.folds, train, rule, args.shuffle, record, progress)


def evaluate_test_corpus(
    args: argparse.Namespace,
    model: WordModel,
    rule: DecisionRule,
    training: Corpus,
    test: Corpus,
    split: str | None,
    progress: Progress,
) -> TestResults:
    if set(test.labels) <= {None} and not args.predictions:
        raise DataError(
            f"{args.test_filename or args.directory} has no labels in a column "
            f"{format_value(model.columns[1])} to check against; to predict without metrics, "
            "use --predictions FILE"
        )
    labels = test.get_actual_labels()
    with record_predictions(args.predictions, test.classes, labels, test.ids) as record:
        result, empty_count = evaluate_model(model, test, rule, record, progress)
    return {
        **result.make_report(test.classes, rule.positive),
        "repeated": count_repeated(training, test),
        "no_known_words": empty_count,
        "split": split,
    }


def use_final_model(
    args: argparse.Namespace, model: WordModel, rule: DecisionRule
) -> OptionalResults:
    """Serve --explain and -o with the model of every labelled document."""
    results: OptionalResults = {}
    if args.explain is not None:
        results["explain"] = explain_document(model, args.explain, rule, args.top)
    if args.output:
        check_distinct_words(model)
        save_model(model, args.output)
        results["output"] = args.output
    return results


def check_distinct_words(model: WordModel) -> None:
    """A model file names each count by its word, so no word of words.txt may repeat."""
    for w, word in enumerate(model.vocabulary):
        if model.index[word] != w:
            raise DataError(
                f"lines {w + 1} and {model.index[word] + 1} of words.txt are both "
                f"{format_value(word)}, but -o needs distinct words"
            )

"""The `text` command of run_experiments.py: its options and its input."""

import argparse
import os
from functools import partial
lazy import glob

from CommandOptions import add_positive_option, add_shuffle_option, add_threshold_option
from Partition import DataError
from ProgressReporting import Progress
from run_NB import add_common_options, check_output, is_same_file, print_note
from TerminalOutput import print_report, show_progress
lazy from Corpora import Corpus
lazy from FiveFileReader import read_folder
lazy from TextExperiment import run_experiment
lazy from TextReader import read_texts
lazy from TextReports import format_text_report

FILE_OPTIONS = ("test_filename", "holdout", "folds", "shuffle", "text", "label", "id", "na")


def add_options(parser: argparse.ArgumentParser) -> None:
    add, add_source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("directory", nargs="?", metavar="DIRECTORY", help="a directory in the five-file format")
    add("-r", "--train_filename", metavar="FILE", help="CSV, ARFF, or lines of label<TAB>text")
    add_source("-e", "--test_filename", metavar="TEST", help="a test file, with or without labels")
    description = "the fraction of rows to test on (default: 0.1)"
    add_source("--holdout", type=float, metavar="FRACTION", help=description)
    add_source("--folds", type=int, metavar="M", help="cross-validate on M folds")
    add_shuffle_option(parser)
    add("--text", metavar="COL", help="the column of texts")
    add("--label", metavar="COL", help="the column to predict")
    add("--id", metavar="COL", help="a column that names the rows in the predictions file")
    add("--na", metavar="WORDS", help="further spellings of no label, as a,b,c or none")
    description = "the classifier (default: multinomial, or bernoulli for a DIRECTORY)"
    add("--model", choices=["multinomial", "bernoulli"], help=description)
    description = "the count to add (default: 0.1, or 1 for bernoulli)"
    add("--smoothing", type=float, metavar="A", help=description)
    add_positive_option(parser)
    add_threshold_option(parser)
    add("-o", "--output", metavar="MODEL", help="save a model of every labelled row, for predict")
    add("--predictions", metavar="FILE", help="write each test row's prediction to a CSV file")
    add("--explain", metavar="TEXT", help="classify this text, and show the words that decide")
    add("--top", type=int, default=10, metavar="N", help="how many words to list (default: 10)")
    add_common_options(parser)


def run_command(args: argparse.Namespace) -> None:
    check_options(args)
    with show_progress() as progress:
        corpus, test = load_corpora(args, progress)
    for note in [*corpus.notes, *(test.notes if test else [])]:
        print_note(note)
    with show_progress() as progress:
        report = run_experiment(args, corpus.select_labelled(), test, progress)
    print_report(report, format_text_report, args.json)


def check_options(args: argparse.Namespace) -> None:
    if bool(args.directory) == bool(args.train_filename):
        raise DataError("text takes either a DIRECTORY or -r FILE")
    inputs = [args.train_filename, args.test_filename]
    if args.directory:
        if not os.path.isdir(args.directory):
            raise DataError(f"{args.directory} is not a directory; for a file, use -r")
        for name in FILE_OPTIONS:
            if getattr(args, name) is not None:
                raise DataError(f"--{name} goes with -r FILE, not with a DIRECTORY")
        inputs = glob.glob(os.path.join(glob.escape(args.directory), "*.txt"))
    if args.shuffle is not None and args.test_filename:
        raise DataError("--shuffle splits one file, so it does not go with -e")
    for output in (args.predictions, args.output):
        check_output(output, inputs)
    if args.predictions and args.output and is_same_file(args.predictions, args.output):
        raise DataError(f"-o and --predictions both name {args.output}; choose two names")


def load_corpora(args: argparse.Namespace, progress: Progress) -> tuple[Corpus, Corpus | None]:
    """The documents to learn from, and the test documents if they have files of their own."""
    if args.directory:
        return read_folder(args.directory, args.encoding, progress, keep_unlabelled=True)
    read = partial(
        read_texts,
        text=args.text,
        label=args.label,
        na=args.na,
        encoding=args.encoding,
        progress=progress,
    )
    if not args.test_filename:
        return read(args.train_filename, id=args.id), None
    corpus = read(args.train_filename)
    return corpus, read(args.test_filename, like=corpus, id=args.id)

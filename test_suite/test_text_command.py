"""The `text` command of run_experiments.py."""

import contextlib
import csv
import gzip
import math
import os
import pickle
import random
import subprocess
import sys
from unittest import mock

from support import ROOT, Case, run_main
from text_samples import FIVE_FILES, ROWS, format_rows

import run_experiments
from Documents import MultinomialNB
from ModelFile import load_model, save_model


class CommandCase(Case):
    def setUp(self):
        super().setUp()
        self.train = self.write_file(
            "train.csv", format_rows("{},{} u{i},r{i}\n", "label,text,id\n")
        )

    def run_text(self, *args):
        return self.get_report(run_experiments, "text", "-r", self.train, *args)

    def read_predictions(self, *args):
        out = self.directory / "out.csv"
        report = self.get_report(run_experiments, "text", *args, "--predictions", out)
        return report, list(csv.reader(out.read_text().splitlines()))


class Command(CommandCase):
    def test_the_default_model_follows_the_input(self):
        for name, content in FIVE_FILES.items():
            self.write_file(name, content)
        for args, expected in [
            ([self.directory], ("bernoulli", 1)),
            ([self.directory, "--model", "multinomial"], ("multinomial", 0.1)),
            (["-r", self.train], ("multinomial", 0.1)),
            (["-r", self.train, "--model", "bernoulli", "--smoothing", 3], ("bernoulli", 3)),
        ]:
            report = self.get_report(run_experiments, "text", *args)
            self.assertEqual((report["model"], report["smoothing"]), expected)

    def test_a_hold_out_adds_no_words_to_training(self):
        report = self.run_text("--holdout", 0.2)
        self.assertEqual((report["num_test"], report["vocabulary"]), (6, 6 + 24))
        self.assertEqual(report["baselines"]["majority"]["accuracy"], 0.5)
        self.assertEqual((report["per_class"]["spam"]["sensitivity"], report["auc"]), (1, 1))

    def test_the_vocabulary_comes_from_training_alone(self):
        train = self.write_file(
            "a.tsv", "label\ttext\nspam\tBuy buy\n\nham\thello\n?\tbuy\nham\t\n"
        )
        test = self.write_file("b.tsv", "spam\tBUY pills\n")
        report = self.get_report(run_experiments, "text", "-r", train, "-e", test)
        self.assertEqual((report["vocabulary"], report["matrix"]), (2, [[0, 0], [0, 1]]))
        self.assertEqual((report["num_train"], report["unlabelled_train"]), (3, 1))

    def test_no_fold_learns_from_itself(self):
        # Each text is a word of its own, so a fair test can only guess the first class.
        self.train = self.write_file("a.tsv", format_rows("{}\tu{i}\n"))
        for shuffle in ([], ["--shuffle", 1]):
            report = self.run_text("--folds", 3, *shuffle)
            self.assertEqual((report["matrix"], len(report["folds"])), ([[15, 0], [15, 0]], 3))
            self.assertEqual((report["train_accuracy"], report["test_accuracy"]), (1, 0.5))

    def test_a_sorted_file_is_split_class_by_class(self):
        self.train = self.write_file("a.tsv", "".join(f"{k}\t{text}\n" for k, text in sorted(ROWS)))
        report = self.run_text("--holdout", 0.2)
        self.assertEqual(report["split"], "each class in place, as the rows are sorted by class")
        self.assertEqual(report["matrix"], [[3, 0], [0, 3]])

    def test_shuffle_controls_a_hold_out_and_folds(self):
        self.train = self.write_file("a.tsv", "".join(f"{k}\t{text}\n" for k, text in sorted(ROWS)))
        report = self.run_text("--holdout", 0.2, "--shuffle", "none")
        self.assertEqual((report["split"], report["matrix"]), ("in place", [[0, 0], [0, 6]]))
        self.assertEqual(self.run_text("--folds", 2, "--shuffle", "none")["test_correct"], 0)
        self.train = self.write_file("b.csv", format_rows("{},{},r{i}\n", "label,text,id\n"))
        args = ["-r", self.train, "--id", "id", "--shuffle"]
        first, again, other = (self.read_predictions(*args, seed)[1] for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_the_log_loss_stands_beside_that_of_the_frequencies(self):
        args = ["text", "-r", self.train, "-e", self.write_file("b.tsv", "ham\tcash\n")]
        out, _, _ = run_main(run_experiments, *args)
        line = f"log loss = {math.log(152):.4f} (the class frequencies get {math.log(2):.4f})"
        self.assertMentions(out, line)
        self.assertNotIn("test texts", out)

    def test_repeated_texts_and_those_with_no_known_word_are_counted(self):
        texts = ["p", "q r", "s", "", "t", "r q", "p", "u", "", "v"]
        lines = [f"{'ab'[i % 2]}\t{text}\n" for i, text in enumerate(texts)]
        self.train = self.write_file("a.tsv", "".join(lines))
        for name, content in FIVE_FILES.items():
            self.write_file(name, content)
        self.write_file("words.txt", "\n".join("abcdefghi"))
        self.write_file("trainData.txt", "1 1\n1 9\n2 2\n")
        self.write_file("testLabel.txt", "1\n2\n2\n1\n")
        self.write_file("testData.txt", "1 9\n1 1\n2 3\n")
        for args, expected in [
            (["-r", self.train, "-e", self.write_file("b.tsv", "a\tp\n?\tp\nb\tz\n")], (2, 1)),
            (["-r", self.train, "--holdout", 0.5], (1, 3)),
            (["-r", self.train, "--folds", 2], (2, 6)),
            ([self.directory], (1, 2)),
        ]:
            with self.subTest(args=args):
                report = self.get_report(run_experiments, "text", *args)
                self.assertEqual((report["repeated"], report["no_known_words"]), expected)
                out, _, _ = run_main(run_experiments, "text", *args)
                self.assertMentions(out, f"score: {expected[0]}", f"class: {expected[1]}")

    def test_each_test_document_is_scored_once(self):
        score_words = MultinomialNB.score_words
        with mock.patch.object(
            MultinomialNB, "score_words", autospec=True, side_effect=score_words
        ) as spy:
            self.read_predictions("-r", self.train)
        self.assertEqual(sum(len(call.args[1]) for call in spy.call_args_list), len(ROWS))

    def test_leave_one_out_has_a_limit(self):
        self.assertEqual(self.run_text("--folds", 30)["test_correct"], 30)
        train = self.write_file("a.tsv", "a\tx\nb\ty\n" * 2_000)
        self.assertFails(run_experiments, ["text", "-r", train, "--folds", 4_000], "limit")

    def test_every_slow_step_shows_its_progress(self):
        tasks = set()
        line = contextlib.nullcontext(lambda task, fraction: tasks.add(task))
        with mock.patch("TextCommand.show_progress", return_value=line):
            self.run_text("--folds", 30)
        steps = {"finding words", "counting words", "training"}
        self.assertLessEqual(steps | {"reading train.csv", "training accuracy"}, tasks)
        self.assertLessEqual({f"fold 30 of 30, {step}" for step in [*steps, "testing"]}, tasks)

    def test_predictions_may_be_gzipped_and_hold_a_lone_surrogate(self):
        train = self.write_file("a.tsv", "a\\ud800\tx\nb\ty\n" * 5)
        out = self.directory / "out.csv.gz"
        args = ["-r", train, "--encoding", "unicode_escape", "--predictions", out]
        self.get_report(run_experiments, "text", *args)
        self.assertMentions(gzip.decompress(out.read_bytes()).decode(), "P(a\\ud800)", '"b","b"')

    def test_other_commands_do_not_load_the_text_modules(self):
        script = (
            "import sys, TableCommands; TableCommands.parse_args(['cv', '-r', 'x']);"
            "print({'Corpora', 'Documents', 'glob'} & set(sys.modules))"
        )
        environment = os.environ | {"PYTHONPATH": str(ROOT / "extensions")}
        command = [sys.executable, "-c", script]
        result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
        self.assertEqual(result.stdout.strip(), b"set()")

    def test_predictions(self):
        test = self.write_file("new.csv", "text\n=cash\nsee\n")
        report, rows = self.read_predictions("-r", self.train, "-e", test, "--id", "text")
        self.assertEqual((report["test_accuracy"], report["unlabelled_test"]), (None, 2))
        self.assertEqual((report["num_test"], report["baselines"]), (2, None))
        self.assertEqual(rows[0], ["text", "predicted", "P(ham)", "P(spam)"])
        self.assertEqual([row[:2] for row in rows[1:]], [["'=cash", "spam"], ["see", "ham"]])
        self.assertClose(list(map(float, rows[1][2:])), [1 / 152, 151 / 152])
        _, rows = self.read_predictions("-r", self.train, "--id", "id", "--holdout", 0.03)
        self.assertEqual([row[:3] for row in rows[1:]], [["r29", "ham", "ham"]])

    def test_a_directorys_predictions_include_unlabelled_documents(self):
        for name, content in (FIVE_FILES | {"testLabel.txt": "?\n2\n"}).items():
            self.write_file(name, content)
        _, rows = self.read_predictions(self.directory)
        self.assertEqual([row[1] for row in rows], ["actual", "", "2"])
        args = ["text", self.directory, "--predictions", self.directory / "words.txt"]
        self.assertFails(run_experiments, args, "input file")

    def test_explain_uses_every_row(self):
        explanation = self.run_text("--explain", "U29? Win cash, friend")[
            "explain"
        ]  # u29 is held out.
        self.assertEqual(
            (explanation["class"], explanation["runner_up"], explanation["known_words"]),
            ("spam", "ham", 3),
        )
        words, ratios = zip(*explanation["words"])
        self.assertEqual(words, ("win", "cash", "u29"))
        self.assertClose(ratios, [math.log(151), math.log(151), -math.log(11)])
        self.assertClose(
            [explanation["probability"], explanation["start"]], [151**2 / (151**2 + 11), 0]
        )
        out, _, _ = run_main(run_experiments, "text", "-r", self.train, "--explain", "win")
        self.assertMentions(out, "predicted: spam, with probability 0.9934", "always spam")

    def test_refusals(self):
        for args, part in [
            (["-e", self.write_file("new.txt", "hello\n")], "--predictions"),
            (["--predictions", self.train], "input file"),
            (["-o", self.train], "input file"),
            (["-o", self.directory / "out", "--predictions", self.directory / "out"], "two names"),
            (["--threshold", 2], "--threshold"),
            (["--positive", "spma"], "did you mean 'spam'"),
            (["--folds", 0], "folds"),
            (["--holdout", 0], "--holdout"),
            (["--shuffle", 1, "-e", self.write_file("b.tsv", "ham\thi\n")], "-e"),
            (["--text", "txt"], "did you mean 'text'"),
            ([self.directory], "either"),
        ]:
            with self.subTest(args=args):
                self.assertFails(run_experiments, ["text", "-r", self.train, *args], part)
        self.assertFails(run_experiments, ["text", self.train], "use -r")
        self.assertFails(run_experiments, ["text", self.directory, "--folds", 2], "DIRECTORY")


class Splits(CommandCase):
    def write_noise(self, seed, copy_count):
        """200 random texts with random labels, each `copy_count` times, in random order."""
        rng = random.Random(seed)
        words = [f"w{i}" for i in range(3000)]
        lines = [f"{rng.choice('ab')}\t{' '.join(rng.sample(words, 8))}\n" for _ in range(200)]
        lines *= copy_count
        rng.shuffle(lines)
        self.train = self.write_file("noise.tsv", "".join(lines))

    def test_duplicated_noise_scores_at_chance(self):
        for seed in range(5):
            self.write_noise(seed, copy_count=4)
            for args in (["--folds", 5], ["--holdout", 0.5]):
                with self.subTest(seed=seed, args=args):
                    report = self.run_text(*args)
                    self.assertAlmostEqual(report["test_accuracy"], 0.5, delta=0.15)
                    self.assertAlmostEqual(report["auc"], 0.5, delta=0.15)
                    self.assertEqual(report["repeated"], 0)
                    self.assertMentions(report["split"], "duplicates")

    def test_the_shuffled_figure_is_given_only_if_the_order_matters(self):
        self.write_noise(0, copy_count=4)
        report = self.run_text("--folds", 5)
        shuffled = self.run_text("--folds", 5, "--shuffle", 0)
        self.assertGreater(shuffled["test_accuracy"], 0.95)
        self.assertEqual(report["shuffled"], {"accuracy": shuffled["test_accuracy"]})
        out, _, _ = run_main(run_experiments, "text", "-r", self.train, "--folds", 5)
        self.assertMentions(out, f"shuffled = {shuffled['test_accuracy']:.4f}", "split: in place;")
        self.write_noise(0, copy_count=1)
        report = self.run_text("--folds", 5)
        self.assertEqual((report["split"], report["shuffled"]), ("in place", None))

    def test_rows_with_the_same_id_stay_on_one_side(self):
        rng = random.Random(1)
        labels = rng.choices("ab", k=100)
        rows = [f"{labels[i % 100]},signed u{i % 100} n{i},u{i % 100}\n" for i in range(400)]
        self.train = self.write_file("a.csv", "label,text,author\n" + "".join(rows))
        self.assertEqual(self.run_text("--folds", 4)["test_accuracy"], 1)
        self.assertLess(self.run_text("--folds", 4, "--id", "author")["test_accuracy"], 0.65)

    def test_out_of_fold_predictions_are_in_the_order_of_the_file(self):
        self.write_noise(2, copy_count=2)
        report, rows = self.read_predictions("-r", self.train, "--folds", 3)
        labels = [line[0] for line in self.train.read_text().splitlines()]
        self.assertEqual([actual for _, actual, *_ in rows[1:]], labels)
        self.assertEqual(sum(row[0] == row[1] for row in rows[1:]), report["test_correct"])


class RareClasses(CommandCase):
    def setUp(self):
        super().setUp()
        self.train = self.write_file("a.tsv", "ham\tsee\n" * 6 + "spam\twin\nspam\tsee win\n")
        self.test = self.write_file("b.tsv", "ham\tsee\nspam\tsee\nspam\twin\nham\tsee\n")

    def test_the_rarer_class_is_positive_and_has_an_average_precision(self):
        report = self.run_text("-e", self.test)
        self.assertEqual((report["positive"], report["sensitivity"]), ("spam", 0.5))
        # Half of the spam is found at a precision of 1, and the other half at 2 of 4.
        self.assertEqual(report["average_precision"], 0.75)
        out, _, _ = run_main(run_experiments, "text", "-r", self.train, "-e", self.test)
        self.assertMentions(out, "average precision = 0.7500 (the frequency of spam is 0.5000)")
        report = self.run_text("-e", self.test, "--positive", "ham")
        self.assertEqual((report["positive"], report["sensitivity"]), ("ham", 1))

    def test_the_threshold_moves_every_decision(self):
        args = ["--threshold", 0.05, "--explain", "see"]
        report, rows = self.read_predictions("-r", self.train, "-e", self.test, *args)
        self.assertEqual((report["matrix"], report["train_correct"]), ([[0, 2], [0, 2]], 2))
        self.assertEqual({row[0] for row in rows[1:]}, {"spam"})
        explanation = report["explain"]
        self.assertEqual((explanation["class"], explanation["runner_up"]), ("spam", "ham"))
        self.assertEqual(explanation["probability"], float(rows[1][-1]))
        report = self.run_text("--folds", 2, "--threshold", 0, "--positive", "ham")
        self.assertEqual(report["matrix"], [[6, 0], [2, 0]])

    def test_a_threshold_needs_two_classes(self):
        train = self.write_file("c.tsv", "a\tx\nb\ty\nc\tz\n" * 4)
        self.assertFails(run_experiments, ["text", "-r", train, "--threshold", 0.5], "two classes")


class SavedModels(CommandCase):
    def setUp(self):
        super().setUp()
        self.model = self.directory / "model.json"
        self.test = self.write_file(
            "test.csv", "id,text,label\na,win u29,spam\nb,see cash,?\nc,zzz,ham\nd,you now,spam\n"
        )

    def predict(self, *args):
        return self.get_report(run_experiments, "predict", "-m", self.model, "-e", self.test, *args)

    def test_the_saved_model_learns_from_every_labelled_row(self):
        for args in ([], ["--folds", 3], ["-e", self.test]):
            self.model.unlink(missing_ok=True)
            self.run_text("-o", self.model, *args)
            self.assertEqual(load_model(self.model).N_k, [15, 15])

    def test_predict_gives_exactly_the_results_of_a_test_file(self):
        expected_path, actual_path = self.directory / "a.csv", self.directory / "b.csv"
        for training_args in ([], ["--model", "bernoulli", "--smoothing", 0.3]):
            self.run_text("-o", self.model, *training_args)
            for args in (["--id", "id"], ["--threshold", 0.999, "--positive", "spam"]):
                expected = self.run_text(
                    "-e", self.test, "--predictions", expected_path, *training_args, *args
                )
                actual = self.predict("--predictions", actual_path, *args)
                self.assertEqual(actual_path.read_bytes(), expected_path.read_bytes())
                self.assertEqual((actual["num_rows"], actual["explain"]), (4, None))
                del actual["num_rows"], actual["explain"], actual["output"]
                self.assertEqual(actual, {key: expected[key] for key in actual})

    def test_a_directory_is_saved_only_if_its_words_are_distinct(self):
        for name, content in FIVE_FILES.items():
            self.write_file(name, content)
        args = ["text", self.directory, "-o", self.model]
        self.get_report(run_experiments, *args)
        self.write_file("words.txt", "god\npixel\ngod\n")
        self.assertFails(run_experiments, args, "lines 1 and 3", "'god'")
        self.assertEqual(load_model(self.model).vocabulary, ["god", "pixel", "the"])

    def test_predict_explains_a_row(self):
        expected = self.run_text("-o", self.model, "--explain", "win u29")["explain"]
        row = {"row": 1, "ids": {"id": "a"}, "text": "win u29", "actual": "spam"}
        self.assertEqual(self.predict("--explain", 1, "--id", "id")["explain"], row | expected)
        args = ["predict", "-m", self.model, "-e", self.test, "--explain"]
        out, _, _ = run_main(run_experiments, *args, 2)
        self.assertMentions(out, "row 2: see cash", "known words: 2")
        for number in (0, 5):
            self.assertFails(run_experiments, [*args, number], "from 1 to 4")

    def test_predict_prints_the_predictions_of_a_file_without_labels(self):
        self.run_text("-o", self.model)
        test = self.write_file("new.txt", "win, cash\n\nsee you\n")
        out, notes, _ = run_main(run_experiments, "predict", "-m", self.model, "-e", test)
        rows = list(csv.reader(out.splitlines()))
        self.assertEqual([row[0] for row in rows], ["predicted", "spam", "ham", "ham"])
        self.assertMentions(notes, "no known word", ": 1")

    def test_a_model_of_version_2_keeps_its_tokenizer_in_a_model_file(self):
        stored = pickle.loads((ROOT / "test_suite/corpus_2.0.pickle").read_bytes())
        save_model(stored["model"], self.model)
        for text, scores in stored["scores"].items():
            self.assertClose(load_model(self.model).predict_log_scores(text), scores, 1e-12)

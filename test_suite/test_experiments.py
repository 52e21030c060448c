"""The four steps and cross-validation."""

import importlib.util
import random
import unittest

from support import DATA, Case

import run_experiments
from ColumnarPartition import convert_to_columnar
from DataSplits import make_folds
from Evaluation import (
    cross_validate,
    evaluate,
    predict,
    preprocess,
    read_table,
    split,
    train,
    train_fold_models,
)
from KDE import KDE
from NaiveBayes import NaiveBayes
from Partition import Example, Partition, read_csv
from TreeBayes import TreeBayes

ADULT = ["-r", DATA / "adult.csv", "--label", "label", "--numeric", "auto"]


class Experiment(Case):
    def run_naive(self, *args):
        naive = ["--model", "naive"] if args[0] in ("evaluate", "cv") else []
        return self.get_report(run_experiments, *args, *naive)


class ReferenceFigures(Experiment):
    def test_hold_out(self):
        report = self.run_naive("evaluate", *ADULT, "--positive", "<=50K")
        self.assertEqual(report["matrix"], [[69, 8], [6, 17]])
        rates = [report[key] for key in ("f1", "precision", "sensitivity", "specificity")]
        self.assertClose(rates, [0.907895, 69 / 75, 69 / 77, 17 / 23], 1e-6)
        for options, matrix in [
            (["--missing", "ignore"], [[70, 7], [6, 17]]),
            (["--kde", 3], [[68, 9], [6, 17]]),
            (["--kde", 10], [[64, 13], [4, 19]]),
        ]:
            self.assertEqual(self.run_naive("evaluate", *ADULT, *options)["matrix"], matrix)

    def test_the_four_steps_and_the_last_scores(self):
        training, test = preprocess(DATA / "adult.csv", label="label", numeric="auto")
        self.assertEqual(evaluate(test, predict(train(training), test))["accuracy"], 0.86)
        for density, scores in [
            (None, [-16.928674, -16.911494]),
            (KDE(10), [-18.793881, -18.589419]),
        ]:
            model = train(training, density=density)
            self.assertClose(model.predict_log_scores(test.data[-1].features), scores, 1e-6)

    def test_cross_validation(self):
        for m, matrix, means in [
            (10, [[652, 117], [68, 163]], [0.8150, 0.8475, 0.7079]),
            (2, [[660, 109], [71, 160]], [0.8200, 0.8584, 0.6939]),
        ]:
            report = self.run_naive("cv", *ADULT, "--folds", m, "--positive", "<=50K")
            self.assertEqual((report["matrix"], len(report["folds"])), (matrix, m))
            keys = ("accuracy", "sensitivity", "specificity")
            self.assertClose([report["mean"][key] for key in keys], means, 5e-5)


class KitObjects(Case):
    def test_a_kit_partition_and_model_give_the_results_of_the_columnar_ones(self):
        plain = read_csv(DATA / "adult.csv", label="label", numeric="auto")
        self.assertIs(type(plain), Partition)
        training, test = split(partition=plain)
        for model in (NaiveBayes(plain.take(range(900)), unseen="skip"), train(training)):
            for rows in (test, plain.take(range(900, 1000))):
                report = evaluate(rows, predict(model, rows))
                self.assertEqual(report["matrix"], [[69, 8], [6, 17]])
        for model in (NaiveBayes, TreeBayes):
            expected = cross_validate(read_table(DATA / "adult.csv"), 2, model=model)
            self.assertEqual(cross_validate(partition=plain, m=2, model=model), expected)

    def test_a_subclass_of_the_kits_model_keeps_its_overrides(self):
        class AlwaysSecond(NaiveBayes):
            def classify(self, x_test):
                return 1

        rows = [Example({"a": "pq"[i % 2]}, i % 2) for i in range(8)]
        report = cross_validate(Partition(rows, {"a": ["p", "q"]}, 2), 2, model=AlwaysSecond)
        self.assertEqual(report["matrix"], [[0, 4], [0, 4]])

    @unittest.skipUnless(importlib.util.find_spec("pandas"), "needs pandas")
    def test_a_kit_model_predicts_a_data_frame(self):
        import pandas

        plain = read_csv(DATA / "adult.csv", label="label", numeric="auto")
        model = NaiveBayes(plain)
        self.assertEqual(predict(model, pandas.read_csv(DATA / "adult.csv")), model.predict(plain))


class CrossValidation(Experiment):
    def test_a_fold_model_equals_training_on_the_other_rows(self):
        rng = random.Random(8)
        for _ in range(60):
            numbers = rng.choice([[0.1], [0.1, 0.1, 0.1, 1e15, "?"], range(9)])
            lines = [
                f"{rng.choice('aaabbc?')},{rng.choice('abcdeABC')},{rng.choice(numbers)},{rng.choice('uvw')}"
                for _ in range(rng.randint(2, 14))
            ]
            path = self.write_file("t.csv", "\n".join(["p,q,x,y", *lines]))
            data = convert_to_columnar(read_csv(path, numeric="x"))
            data.collected -= {rng.choice("pqx")}  # As if that domain were declared.
            options = {
                "missing": rng.choice(["category", "ignore"]),
                "density": rng.choice([None, KDE()]),
            }
            folds = make_folds(
                data.get_label_column(), rng.randint(2, data.n), rng.choice([None, 1])
            )
            self.assertEqual(sorted(row for fold in folds for row in fold), list(range(data.n)))
            for rows, (model, fold) in zip(folds, train_fold_models(data, folds, **options)):
                retrained = train(data.take([i for i in range(data.n) if i not in rows]), **options)
                self.assertEqual(fold.data, data.take(rows).data)
                for example in fold.data:
                    actual = model.predict_log_scores(example.features)
                    for a, b in zip(actual, retrained.predict_log_scores(example.features)):
                        self.assertAlmostEqual(a / b if b else a + 1, 1, places=6)

    def test_shuffled_folds_are_stratified_and_seeded(self):
        path = self.write_file("sorted.csv", "a,y\n" + "p,u\n" * 20 + "q,v\n" * 10)
        data = read_table(path)
        self.assertEqual(
            make_folds(data.get_label_column(), 5, 1), make_folds(data.get_label_column(), 5, 1)
        )
        self.assertNotEqual(
            make_folds(data.get_label_column(), 5, 1), make_folds(data.get_label_column(), 5, 2)
        )
        for fold in cross_validate(data, 5, seed=0)["folds"]:
            self.assertEqual(fold["matrix"], [[4, 0], [0, 2]])

    def test_undefined_rates_are_null(self):
        path = self.write_file("t.csv", "a,y\np,u\nq,v\nr,w\n")
        report = self.run_naive("cv", "-r", path, "--folds", 3)
        self.assertEqual((report["mean"]["ber"], report["f1"], report["skipped"]), (None, None, 3))

    def test_leave_one_out_has_a_limit_where_each_fold_retrains(self):
        path = self.write_file(
            "t.csv", "x,y\n" + "".join(f"{i % 9},{i % 2}\n" for i in range(4000))
        )
        for options in ([], ["--model", "tree"], ["--kde"]):
            args = ["cv", "-r", path, "--folds", 4000, *options]
            self.assertFails(run_experiments, args, "limit", "the naive model")

    def test_folds_report_their_progress(self):
        steps, data = [], read_csv(self.write_file("t.csv", "a,y\n" + "p,u\nq,v\n" * 2))
        cross_validate(data, 4, progress=lambda *step: steps.append(step))
        fractions = [fraction for task, fraction in steps if task == "cross-validating"]
        self.assertEqual(fractions, [0.25, 0.5, 0.75, 1])

    def test_too_many_matrices_are_refused(self):
        path = self.write_file("t.csv", "a,y\n" + "".join(f"p,c{k}\n" for k in range(3000)) * 2)
        self.assertFails(run_experiments, ["cv", "-r", path], "3,000 classes", "fewer folds")

    def test_bad_options(self):
        for args, part in [
            (["cv", "--folds", 1], "folds"),
            (["cv", "--folds", 1001], "1000 rows"),
            (["cv", "--unseen", "error"], "line"),
            (["evaluate", "--holdout", 1], "between 0 and 1"),
            (["evaluate", "--positive", "<=50k"], "did you mean '<=50K'"),
            (["evaluate", "--kde", 0], "bandwidth"),
            (["evaluate", "--plot", "x.bmp"], ".png"),
        ]:
            self.assertFails(run_experiments, [*args, *ADULT], part)

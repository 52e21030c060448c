"""What evaluate and cv report: rates, AUC, average precision, thresholds and predictions."""

import csv
import math
import random
from fractions import Fraction

from support import DATA, Case, run_main

import run_experiments
from ClassifierMetrics import choose_positive_class, compute_ranking_metrics, sum_log_losses
from DataSplits import make_folds
from Evaluation import cross_validate, evaluate, read_table, train


class Reports(Case):
    def run_on_csv(self, command, text, *options):
        return self.get_report(
            run_experiments, command, "-r", self.write_file("t.csv", text), *options
        )

    def test_auc_and_average_precision_equal_enumeration(self):
        rng = random.Random(17)
        for _ in range(50):
            xs, ys = (
                rng.choices([-math.inf, 0, 1, 2, math.inf], k=rng.randint(1, 9)) for _ in "xy"
            )
            wins = [(x > y) + (x == y) / 2 for x in xs for y in ys]
            expected = [sum(wins) / len(wins), compute_exact_precision(xs, ys)]
            self.assertClose(compute_ranking_metrics(xs, ys), expected)

    def test_auc_and_baseline_are_reported(self):
        text = "a,y\n" + "p,u\nq,v\np,u\nq,u\np,u\n" * 8
        for command, *options in [("evaluate", "--holdout", 0.25), ("cv", "--folds", 4)]:
            report = self.run_on_csv(command, text, *options)
            actual = [report["auc"], report["baselines"]["majority"]["accuracy"], report["split"]]
            self.assertEqual(actual, [7 / 8, 0.8, "in place"])

    def test_the_log_loss_stands_beside_that_of_the_class_frequencies(self):
        text = "a,y\np,u\np,u\nq,v\np,u\nq,v\nq,u\n"
        options = ["--model", "naive", "--shuffle", "none"]
        report = self.run_on_csv("evaluate", text, "--holdout", 0.33, *options)
        u, v = 4 / 6 * 1 / 5, 2 / 6 * 2 / 3  # for the two test rows, which both hold q
        expected = [-math.log(u * v / (u + v) ** 2) / 2, -math.log(3 / 4 * 1 / 4) / 2]
        actual = [report["log_loss"], report["baselines"]["frequencies"]["log_loss"]]
        self.assertClose(actual, expected)
        report = self.run_on_csv("cv", text, "--folds", 4, *options)
        total = sum(fold["log_loss"] * fold["total"] for fold in report["folds"])
        self.assertAlmostEqual(report["log_loss"], total / 6)

    def test_reports_name_the_model_and_show_its_weights(self):
        rows = "".join(f"{'pq'[i % 2]},{i * 7 % 11},{'uv'[i % 2]}\n" for i in range(60))
        for command in ("evaluate", "cv"):
            report = self.run_on_csv(command, "a,x,y\n" + rows)
            self.assertEqual((report["model"], list(report["number_weights"])), ("weighted", ["x"]))
            self.assertGreater(report["weights"]["a"], report["weights"]["x"])
            report = self.run_on_csv(command, "a,x,y\n" + rows, "--kde")
            self.assertEqual((report["model"], "weights" in report), ("naive", False))

    def test_the_commands_take_shuffle(self):
        text = "a,y\n" + "p,u\n" * 30 + "q,v\n" * 10
        report = self.run_on_csv("evaluate", text, "--shuffle", "none", "--holdout", 0.2)
        self.assertEqual((report["split"], report["matrix"][0]), ("in place", [0, 0]))
        args = [*self.make_test_file_args("pq", "pq"), "--shuffle", 1]
        self.assertFails(run_experiments, args, "--shuffle", "-e")

    def test_two_outputs_need_two_names(self):
        outputs = ["--plot", self.directory / "x.png", "--predictions", f"{self.directory}/./x.png"]
        self.assertFails(
            run_experiments, [*self.make_test_file_args("pq", "pq"), *outputs], "two names"
        )

    def test_a_folds_majority_is_the_other_rows_and_the_pooled_one_is_the_files(self):
        text = "a,y\n" + "".join(f"p,{y}\n" for y in "vvuvvuvuvu")
        report = self.run_on_csv("cv", text, "--folds", 2)
        actual = [part["baselines"]["majority"] for part in [*report["folds"], report]]
        expected = [(0, 0.2), (1, 0.4), (1, 0.6)]
        self.assertEqual([(rule["class"], rule["accuracy"]) for rule in actual], expected)

    def test_undefined_folds_stay_out_of_the_mean(self):
        report = self.run_on_csv("cv", "a,y\n" + "p,u\nq,v\np,u\np,u\n" * 3, "--folds", 6)
        self.assertEqual([fold["sensitivity"] for fold in report["folds"]], [1, None] * 3)
        self.assertEqual(report["mean"]["sensitivity"], 1)

    def make_test_file_args(self, old, new):
        """The arguments that test these values of a column on a model of those."""
        files = [
            self.write_file(
                name, "a,y\n" + "".join(f"{v},{'uv'[i % 2]}\n" for i, v in enumerate(values))
            )
            for name, values in [("t.csv", old * 4), ("e.csv", new)]
        ]
        return ["evaluate", "-r", files[0], "-e", files[1]]

    def test_new_values_in_a_test_file_are_skipped_and_counted(self):
        months = [f"month {m}" for m in range(1, 13)]
        towns = [f"town {t}" for t in range(40)]
        for old, new, skipped in [
            (["UK", "US"], ["FR"], 1),
            (["UK", "US"], ["FR", "FR", "?"], 2),
            (["UK", "US"], ["FR", "UK"], 1),
            (["UK", "US"], ["FR", "DE", "IT"], 3),
            (["yes", "no"], ["YES", "NO"], 0),
            (months[:10], months[10:], 2),
            (towns[:20], towns[20:], 20),
        ]:
            with self.subTest(new=new):
                report = self.get_report(run_experiments, *self.make_test_file_args(old, new))
                self.assertEqual(report["skipped"], skipped)
        args = self.make_test_file_args(["UK", "US"], ["UK", "FR"])
        self.assertFails(run_experiments, [*args, "--unseen", "error"], "e.csv, line 3", "'FR'")

    def test_a_recoded_column_stops_the_run(self):
        args = self.make_test_file_args(["yes", "no"], ["?", "Y", "N"])
        self.assertFails(run_experiments, args, "e.csv, line 3", "'Y', 'N'", "'yes', 'no'")
        self.assertEqual(self.get_report(run_experiments, *args, "--unseen=skip")["skipped"], 2)

    def test_held_out_predictions_carry_their_ids(self):
        text = "n,a,y\n" + "".join(f"r{i},{'pq'[i > 9]},{'uv'[i > 9]}\n" for i in range(20))
        out = self.directory / "out.csv"
        report = self.run_on_csv("evaluate", text, "--id", "n", "--predictions", out)
        rows = [row[:3] for row in csv.reader(out.read_text().splitlines())]
        self.assertEqual(rows[0], ["n", "predicted", "actual"])
        self.assertEqual([row[1:] for row in rows[1:]], [["u", "u"], ["v", "v"]])
        self.assertEqual([row[0] for row in rows[1:]], ["r9", "r19"])
        self.assertMentions(report["split"], "sorted by class")


class RareClasses(Case):
    def setUp(self):
        super().setUp()
        rng = random.Random(3)
        risks = [round(rng.gauss(0, 1), 2) for _ in range(600)]
        self.claims = [int(risk + rng.gauss(0, 1) > 2) for risk in risks]
        rows = [f"r{i},{risk},{k}\n" for i, (risk, k) in enumerate(zip(risks, self.claims))]
        self.path = self.write_file("t.csv", "key,risk,claim\n" + "".join(rows))

    def run_with_predictions(self, command, *options):
        output = self.directory / "out.csv"
        args = [command, "-r", self.path, "--id", "key", "--predictions", output, *options]
        report = self.get_report(run_experiments, *args)
        return report, list(csv.DictReader(output.read_text().splitlines()))

    def test_the_default_positive_class(self):
        for classes, N_k, expected in [
            (["0", "1"], [1, 9], "1"),
            (["1", "0"], [9, 1], "1"),
            (["-1", "1"], [1, 9], "1"),
            (["0.0", "1.0"], [1, 9], "1.0"),
            (["No", "YES"], [1, 9], "YES"),
            (["True", "False"], [9, 1], "True"),
            (["1", "2"], [9, 1], "2"),
            (["maybe", "yes"], [1, 9], "maybe"),
            (["u", "v"], [5, 5], "u"),
            (["0", "1", "2"], [9, 1, 9], None),
        ]:
            self.assertEqual(choose_positive_class(classes, None, N_k), expected)

    def test_the_rates_are_those_of_the_claims(self):
        for command in ("evaluate", "cv"):
            report = self.get_report(run_experiments, command, "-r", self.path)
            [_, [FN, TP]] = report["matrix"]
            self.assertEqual((report["positive"], report["sensitivity"]), ("1", TP / (TP + FN)))
            self.assertLess(report["sensitivity"], 0.6)
        self.assertEqual(evaluate(read_table(self.path), self.claims)["positive"], "1")

    def test_the_rarer_class_is_that_of_the_whole_file(self):
        path = self.write_file("r.csv", "a,y\n" + "p,u\nq,v\nq,v\n" * 3 + "p,u\n" * 6)
        report = self.get_report(
            run_experiments, "evaluate", "-r", path, "--holdout", 0.4, "--shuffle=none"
        )
        self.assertEqual(report["positive"], "v")

    def test_a_threshold_moves_the_decision(self):
        for command, positive in [("evaluate", "1"), ("cv", "1"), ("cv", "0")]:
            default, _ = self.run_with_predictions(command, "--positive", positive)
            report, rows = self.run_with_predictions(
                command, "--positive", positive, "--threshold", 0.1
            )
            decisions = [row["predicted"] == positive for row in rows]
            self.assertEqual(decisions, [float(row[f"P({positive})"]) >= 0.1 for row in rows])
            self.assertEqual(report["correct"], sum(r["predicted"] == r["actual"] for r in rows))
            self.assertGreater(report["sensitivity"], default["sensitivity"])
            self.assertEqual(report["auc"], default["auc"])

    def test_a_probability_equal_to_the_threshold_is_positive(self):
        _, rows = self.run_with_predictions("evaluate")
        highest = max(rows, key=lambda row: float(row["P(1)"]))["P(1)"]
        _, rows = self.run_with_predictions("evaluate", "--threshold", highest)
        self.assertEqual({row["P(1)"] for row in rows if row["predicted"] == "1"}, {highest})

    def test_an_explained_row_follows_the_threshold(self):
        for threshold, expected in [(0, "1"), (1, "0")]:
            report, rows = self.run_with_predictions(
                "evaluate", "--explain", 2, "--threshold", threshold
            )
            self.assertEqual(report["explain"]["predicted"], expected)
            self.assertAlmostEqual(report["explain"]["probabilities"]["1"], float(rows[1]["P(1)"]))

    def test_bad_thresholds(self):
        for command in ("evaluate", "cv"):
            for path, threshold, part in [
                (self.path, 30, "from 0 to 1"),
                (self.path, "nan", "from 0 to 1"),
                (DATA / "zoo_train.arff", 0.3, "two classes"),
            ]:
                args = [command, "-r", path, "--threshold", threshold]
                self.assertFails(run_experiments, args, "--threshold", part)

    def test_out_of_fold_predictions_are_in_file_order(self):
        _, rows = self.run_with_predictions("cv", "--model", "naive", "--folds", 3, "--shuffle", 1)
        self.assertEqual([row["key"] for row in rows], [f"r{i}" for i in range(600)])
        data = read_table(self.path, id="key")
        for fold in make_folds(data.get_label_column(), 3, seed=1):
            model = train(data.take([i for i in range(600) if i not in fold]))
            expected = [model.predict_proba(x.features)[1] for x in data.take(fold).data]
            self.assertClose([float(rows[i]["P(1)"]) for i in fold], expected)

    def test_average_precision_is_that_of_the_predictions_file(self):
        for command, positive in [("evaluate", "1"), ("cv", "1"), ("cv", "0")]:
            report, rows = self.run_with_predictions(command, "--positive", positive)
            xs = [float(row[f"P({positive})"]) for row in rows if row["actual"] == positive]
            ys = [float(row[f"P({positive})"]) for row in rows if row["actual"] != positive]
            self.assertAlmostEqual(report["average_precision"], compute_exact_precision(xs, ys))
        output, _, _ = run_main(run_experiments, "cv", "-r", self.path)
        self.assertMentions(output, f"(the frequency of 1 is {sum(self.claims) / 600:.4f})")

    def test_a_constant_feature_has_an_auc_of_one_half(self):
        rng = random.Random(4)
        data = read_table([{"site": "main", "y": rng.choice("uv")} for _ in range(100)])
        self.assertEqual(cross_validate(data, 10)["auc"], 0.5)

    def test_the_log_loss_of_an_impossible_class_is_capped(self):
        for extra in ("", "r,w\n"):  # Two classes have a formula of their own.
            path = self.write_file("z.csv", f"a,y\n{extra}p,u\nq,v\np,v\n")
            options = ["--model=naive", "--smoothing=0", "--shuffle=none"]
            report = self.get_report(run_experiments, "evaluate", "-r", path, *options)
            self.assertAlmostEqual(report["log_loss"], -math.log(1e-15))

    def test_the_log_loss_of_many_classes_skips_unlabelled_rows_and_does_not_overflow(self):
        rows = [[math.log(P) - 900 for P in (0.5, 0.3, 0.2)], [0, 1, 2], [0, -5000, -math.inf]]
        loss = sum_log_losses(list(zip(*rows)), [1, None, 1])
        self.assertAlmostEqual(loss, -math.log(0.3) - math.log(1e-15))


def compute_exact_precision(xs, ys):
    """The mean, over the positive scores xs, of the precision of the rows that score as high."""
    counts = [(sum(x >= t for x in xs), sum(y >= t for y in ys)) for t in xs]
    return float(sum(Fraction(TP, TP + FP) for TP, FP in counts) / len(xs))

"""`learn` and `predict`, the explanation of a row, and the notes on drifted columns."""

import csv
import io
import json
import math
import random
import re
from fractions import Fraction
from unittest.mock import patch

from support import DATA, Case, compute_exact_scores, run_main

import run_experiments
from DataDrift import describe_drift, find_drift
from Evaluation import read_table, train
from RowExplanation import format_probability

MODEL_OPTIONS = [[], ["--model", "tree"], ["--model", "naive"], ["--kde"]]


def generate_rows(rng, n, classes=("no", "yes")):
    """Rows of a customer ID, a city, a price in dollars and a label that depends on both."""
    rows = []
    for i in range(n):
        k = rng.randrange(len(classes))
        city = rng.choice(["Bern", "Chur", "Sion", ["Bern", "Chur", "Sion"][k % 3]])
        price = "" if rng.random() < 0.05 else f"{rng.gauss(20 + 5 * k, 4):.2f}"
        rows.append({"customer": f"c{i}", "city": city, "price": price, "label": classes[k]})
    return rows


def omit_labels(rows):
    return [{name: cell for name, cell in row.items() if name != "label"} for row in rows]


class PredictCase(Case):
    def setUp(self):
        super().setUp()
        rng = random.Random(31)
        self.training = self.write_rows("train.csv", generate_rows(rng, 200))
        self.rows = generate_rows(rng, 30)
        self.test = self.write_rows("test.csv", self.rows)
        self.model = self.directory / "model.json"

    def write_rows(self, name, rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        return self.write_file(name, text.getvalue())

    def learn_model(self, *options, training=None):
        args = ["learn", "-r", training or self.training, "-o", self.model, *options]
        return self.get_report(run_experiments, *args)

    def make_args(self, test, *options):
        return ["predict", "-m", self.model, "-e", test, *options]

    def run_predict(self, test, *options):
        out, notes, message = run_main(run_experiments, *self.make_args(test, *options))
        self.assertIsNone(message)
        return out, notes

    def get_predict_report(self, test, *options):
        return self.get_report(run_experiments, *self.make_args(test, *options))


class Learning(PredictCase):
    def test_the_extension_chooses_the_format_and_the_default_model(self):
        self.assertEqual(self.learn_model()["model"], "weighted")
        self.assertEqual(json.loads(self.model.read_bytes())["kind"], "weighted")
        for name in ("net.bif", "NET.BIF", "net.bif.gz"):
            self.model = self.directory / name
            report = self.learn_model()
            self.assertEqual((report["model"], report["parents"]["city"]), ("naive", None))

    def test_a_network_cannot_hold_weights_or_densities(self):
        network = self.directory / "net.bif"
        for options in (["--model", "weighted"], ["--kde"]):
            args = ["learn", "-r", self.training, "-o", network, *options]
            self.assertFails(run_experiments, args, "MODEL.json")
        self.assertFalse(network.exists())

    def test_a_failed_run_keeps_the_previous_model(self):
        self.learn_model()
        content = self.model.read_bytes()
        args = ["learn", "-r", self.training, "-o", self.model, "--model", "tree", "--kde"]
        self.assertFails(run_experiments, args, "--kde", "--model naive")
        self.assertEqual(self.model.read_bytes(), content)


class Predicting(PredictCase):
    def check_equal_to_evaluate(self, training, test, model_options, options):
        ours, expected = self.directory / "predict.csv", self.directory / "evaluate.csv"
        self.learn_model(*model_options, training=training)
        report = self.get_predict_report(test, "--predictions", ours, *options)
        args = ["evaluate", "-r", training, "-e", test, "--predictions", expected]
        expected_report = self.get_report(run_experiments, *args, *model_options, *options)
        self.assertEqual(ours.read_bytes(), expected.read_bytes())
        shared_keys = report.keys() & expected_report.keys()
        self.assertLessEqual({"matrix", "log_loss", "auc", "explain", "drift"}, shared_keys)
        for key in shared_keys:
            self.assertEqual(report[key], expected_report[key], key)

    def test_every_model_gives_exactly_the_results_of_evaluate(self):
        self.rows[3] |= {"city": "Zug", "label": ""}
        test = self.write_rows("test.csv", self.rows)
        for model_options in [*MODEL_OPTIONS, ["--priors", "equal", "--missing", "ignore"]]:
            for options in (["--explain", 4], ["--threshold", 0.2, "--id", "customer"]):
                with self.subTest(model_options=model_options, options=options):
                    self.check_equal_to_evaluate(self.training, test, model_options, options)

    def test_many_classes_and_rows_give_the_results_of_evaluate(self):
        rng = random.Random(32)
        training = self.write_rows("train.csv", generate_rows(rng, 300, "abcd"))
        test = self.write_rows("test.csv", generate_rows(rng, 1100, "abcd"))
        for model_options in MODEL_OPTIONS[:3]:
            self.check_equal_to_evaluate(training, test, model_options, ["--explain", 1100])

    def test_without_labels_the_predictions_are_printed(self):
        self.learn_model()
        self.rows[0]["city"] = "Zug"
        new, path = self.write_rows("new.csv", omit_labels(self.rows)), self.directory / "p.csv"
        report, _ = self.run_predict(new, "--id", "customer", "--predictions", path)
        self.assertMentions(report, "num rows = 30", "skipped: 1", f"wrote {path}")
        out, notes = self.run_predict(new, "--id", "customer")
        self.assertEqual((out, notes), (path.read_text(), "note: unseen values skipped: 1\n"))

        printed = self.get_predict_report(new, "--id", "customer")["predictions"]
        self.assertEqual(len(printed), 30)
        for row, expected in zip(printed, csv.DictReader(io.StringIO(out))):
            self.assertEqual(row["ids"], {"customer": expected["customer"]})
            self.assertEqual(row["predicted"], expected["predicted"])
            self.assertEqual(row["probabilities"]["yes"], float(expected["P(yes)"]))

    def test_the_new_file_may_have_its_own_encoding_and_missing_marker(self):
        self.learn_model()
        expected = self.run_predict(self.write_file("plain.csv", "city,price\nBern,\n"))
        new = self.write_file("new.csv", "price,city\n-999,Bern\n".encode("utf-16"))
        self.assertEqual(self.run_predict(new, "--encoding", "utf-16", "--na=-999"), expected)

    def test_na_adds_to_the_markers_of_the_model(self):
        self.learn_model("--na=-999")
        expected = self.run_predict(self.write_file("plain.csv", "city,price\nBern,\nChur,\n"))
        new = self.write_file("new.csv", "city,price\nBern,-999\nChur,unknown\n")
        self.assertEqual(self.run_predict(new, "--na", "unknown"), expected)

    def test_the_model_keeps_a_request_to_skip_unseen_values(self):
        self.learn_model("--unseen", "skip")
        out, _ = self.run_predict(self.write_file("new.csv", "city,price\nBE,20\nGR,21\n"))
        self.assertEqual(len(out.splitlines()), 3)

    def test_advice_on_a_training_option_names_the_learn_command(self):
        self.learn_model("--unseen", "error")
        for row, advice in [
            ("Bern,cheap", "--categorical: run learn again"),
            ("Zug,20", "--drop or --numeric: run learn again"),
            (",20", "--missing: run learn again"),
        ]:
            new = self.write_file("new.csv", f"city,price\n{row}\n")
            self.assertFails(run_experiments, self.make_args(new, "--json"), advice)

    def test_evaluate_explains_a_row_of_a_file_without_labels(self):
        self.learn_model()
        new = self.write_rows("new.csv", omit_labels(self.rows))
        args = ["evaluate", "-r", self.training, "-e", new, "--explain", 2]
        expected = self.get_predict_report(new, "--explain", 2)["explain"]
        self.assertEqual(self.get_report(run_experiments, *args)["explain"], expected)

    def test_an_empty_label_column_counts_as_no_labels(self):
        self.learn_model()
        new = self.write_rows("new.csv", [row | {"label": ""} for row in self.rows])
        self.assertEqual(len(self.run_predict(new)[0].splitlines()), 31)

    def test_with_labels_the_metrics_are_printed(self):
        self.learn_model()
        out, _ = self.run_predict(self.test)
        self.assertMentions(out, "actual \\ predicted", "/30 correct)", "baseline")

    def test_a_terminal_gets_no_control_characters(self):
        self.learn_model()
        self.rows[0]["customer"] = "a\x1b[2Jb"
        new = self.write_rows("new.csv", omit_labels(self.rows))
        self.assertIn("a\x1b[2Jb", self.run_predict(new, "--id", "customer")[0])
        with patch("io.StringIO", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})):
            self.assertIn("a\\x1b[2Jb", self.run_predict(new, "--id", "customer")[0])

    def test_the_threshold_moves_the_decision_and_the_explanation(self):
        self.learn_model()
        new = self.write_rows("new.csv", omit_labels(self.rows))
        rows = self.get_predict_report(new, "--threshold", 0.1)["predictions"]
        probabilities = [row["probabilities"]["yes"] for row in rows]
        self.assertEqual(
            [row["predicted"] == "yes" for row in rows], [p >= 0.1 for p in probabilities]
        )
        number = next(i for i, p in enumerate(probabilities, 1) if 0.1 < p < 0.5)
        report = self.get_predict_report(new, "--threshold", 0.1, "--explain", number)
        self.assertEqual(report["explain"]["predicted"], "yes")

    def test_unseen_values_follow_the_model_unless_overridden(self):
        self.learn_model("--unseen", "error")
        self.rows[2]["city"] = "Zug"
        test = self.write_rows("test.csv", self.rows)
        self.assertFails(run_experiments, self.make_args(test), "line 4", "'Zug'")
        self.assertEqual(self.get_predict_report(test, "--unseen", "skip")["skipped"], 1)

    def test_errors_name_the_cause_and_write_nothing(self):
        self.learn_model()
        recoded = self.write_rows(
            "recoded.csv", [row | {"city": row["city"][0]} for row in self.rows]
        )
        partial = self.write_file("partial.csv", "city\nBern\n")
        output = self.directory / "p.csv"
        for test, options, *parts in [
            (self.test, ["--explain", 0], "--explain", "1 to 30"),
            (self.test, ["--explain", 31], "--explain", "1 to 30"),
            (self.test, ["--threshold", 2], "--threshold"),
            (self.test, ["--positive", "maybe"], "'maybe'"),
            (self.test, ["--text", "city"], "text model"),
            (self.test, ["--predictions", self.model], "input file"),
            (recoded, [], "'city'", "recoded"),
            (partial, [], "'price'"),
        ]:
            with self.subTest(test=test.name, options=options):
                args = self.make_args(test, "--predictions", output, *options)
                self.assertFails(run_experiments, args, *parts)
                self.assertFalse(output.exists())

    def test_a_text_model_is_recognized(self):
        messages = DATA / "messages.csv"
        self.get_report(run_experiments, "text", "-r", messages, "-o", self.model)
        expected = self.get_report(run_experiments, "text", "-r", messages, "-e", messages)
        self.assertEqual(self.get_predict_report(messages)["matrix"], expected["matrix"])
        self.assertFails(run_experiments, self.make_args(messages, "--unseen", "skip"), "table")


class Explaining(PredictCase):
    def test_the_factors_of_naive_bayes_are_exact_likelihood_ratios(self):
        tennis = DATA / "tennis_train.arff"
        self.learn_model("--model", "naive", training=tennis)
        partition = read_table(tennis)
        for number, example in enumerate(partition.data, start=1):
            explanation = self.get_predict_report(tennis, "--explain", number)["explain"]
            k = int(explanation["predicted"])

            def compute_odds(x, k=k):
                scores = compute_exact_scores(partition, x)
                return Fraction(scores[k], scores[1 - k])

            blank = dict.fromkeys(partition.F, "unseen")
            self.assertAlmostEqual(explanation["start"]["log_odds"], math.log(compute_odds(blank)))
            logs = [effect["log_odds"] for effect in explanation["features"]]
            self.assertEqual(logs, sorted(logs, key=abs, reverse=True))
            for effect in explanation["features"]:
                j = effect["feature"]
                ratio = compute_odds(blank | {j: example.features[j]}) / compute_odds(blank)
                self.assertEqual(effect["value"], example.features[j])
                self.assertAlmostEqual(effect["log_odds"], math.log(ratio))
                self.assertEqual(effect["favours"], str(k if ratio > 1 else 1 - k))

    def test_the_factors_of_every_model_multiply_to_the_odds(self):
        training = self.write_rows("train.csv", generate_rows(random.Random(33), 300, "abc"))
        for model_options in MODEL_OPTIONS:
            self.learn_model(*model_options, training=training)
            for number in range(1, 6):
                explanation = self.get_predict_report(training, "--explain", number)["explain"]
                probabilities = explanation["probabilities"]
                first, second, _ = sorted(probabilities, key=probabilities.get, reverse=True)
                self.assertEqual(
                    (explanation["predicted"], explanation["alternative"]), (first, second)
                )
                logs = [effect["log_odds"] for effect in explanation["features"]]
                expected = math.log(probabilities[first] / probabilities[second])
                self.assertAlmostEqual(sum(logs) + explanation["start"]["log_odds"], expected)

    def test_the_text_shows_the_row_and_its_factors_multiply_to_the_total(self):
        rng = random.Random(34)
        rows = generate_rows(rng, 200)
        rows = [
            {f"x{j}": rng.choice("ab" + row["label"][0]) for j in range(12)} | row for row in rows
        ]
        self.learn_model("--model", "naive", training=self.write_rows("wide.csv", rows))
        rows[1] |= dict.fromkeys([f"x{j}" for j in range(12)], "a")
        new = self.write_rows("new.csv", rows[:20])
        out, _ = self.run_predict(new, "--explain", 2, "--id", "customer")
        self.assertMentions(out, f"row 2 ({new}, line 3), customer = c1", "(4 others)")
        self.assertIn(f"actual: label = {rows[1]['label']}\n", out)
        lines = re.findall(r"  (yes|no|neither) +([\d.,]+)$", out, re.M)
        *logs, total = [math.log(float(x)) * (1 if name == "yes" else -1) for name, x in lines]
        self.assertEqual(len(logs), 12)
        self.assertAlmostEqual(sum(logs), total, delta=0.06)

    def test_missing_unseen_and_out_of_range_values_are_marked(self):
        self.learn_model()
        new = self.write_file("new.csv", "city,price\nZug,2500\nBern,\nBern,21\n")
        out = [self.run_predict(new, "--explain", number)[0] for number in (1, 2, 3)]
        self.assertMentions(out[0], "Zug (unseen in training)", "2500 (outside the training range)")
        self.assertMentions(out[1], "? (missing)")
        self.assertRegex(out[2], r"price +21 +no")

    def test_a_zero_count_is_an_infinite_factor(self):
        tennis = DATA / "tennis_train.arff"
        self.learn_model("--model", "naive", "--smoothing", 0, training=tennis)
        effect = self.get_predict_report(tennis, "--explain", 3)["explain"]["features"][0]
        self.assertEqual(
            (effect["value"], effect["favours"], effect["log_odds"]), ("Overcast", "1", None)
        )
        self.assertRegex(
            self.run_predict(tennis, "--explain", 3)[0], r"all together\) +1 +infinity"
        )

    def test_rounding_never_shows_certainty(self):
        shown = [format_probability(p) for p in (1e-9, 0.001, 0.5, 0.999, 0.99999)]
        self.assertEqual(shown, ["under 0.1%", "0.1%", "50.0%", "99.9%", "over 99.9%"])

    def test_evaluate_explains_a_held_out_row(self):
        args = ["evaluate", "-r", self.training, "--shuffle", "none", "--explain"]
        explanation = self.get_report(run_experiments, *args, 1)["explain"]
        self.assertEqual(explanation["location"], f"{self.training}, line 182")
        self.assertFails(run_experiments, [*args, 21], "1 to 20")


class Drift(PredictCase):
    def test_both_commands_name_a_column_in_cents_and_one_of_new_categories(self):
        for i, row in enumerate(self.rows):
            row["price"] = row["price"].replace(".", "")
            row["city"] = row["city"] if i < 10 else "Zug"
        test = self.write_rows("test.csv", self.rows)
        for model_options in MODEL_OPTIONS:
            self.learn_model(*model_options)
            evaluate_args = ["evaluate", "-r", self.training, "-e", test, *model_options]
            for args in (self.make_args(test), evaluate_args):
                _, notes, _ = run_main(run_experiments, *args)
                self.assertMentions(notes, "'price' is mostly outside the training range")
                self.assertMentions(notes, "'city' is mostly unseen values (20 of 30)", "'Zug'")

    def test_dates_are_shown_as_dates(self):
        rows = [{"day": f"2020-01-{10 + i % 7}", "label": "pq"[i % 2]} for i in range(40)]
        self.learn_model(training=self.write_rows("dates.csv", rows))
        out, notes = self.run_predict(
            self.write_file("new.csv", "day\n2021-03-04\n"), "--explain", 1
        )
        self.assertMentions(notes, "it has 2021-03-04", "2020-01-10 to 2020-01-16")
        self.assertMentions(out, "2021-03-04 (outside the training range)")

    def test_rows_from_the_training_distribution_get_no_note(self):
        self.learn_model()
        self.assertEqual(self.run_predict(self.test)[1], "")

    def test_over_half_of_the_values_that_are_present_must_be_new(self):
        rows = [{"x": x, "c": c, "y": y} for x, c, y in [(1, "a", "p"), (2.5, "b", "q")] * 2]
        model = train(read_table(rows, numeric="x"))
        for xs, cs, expected in [
            ([1, 2.5, 1, 2.5], ["A", "B", "a", "b"], {}),
            ([0, 9, 1, 2], ["z", "z", "a", "b"], {}),
            ([None] * 4, [None] * 4, {}),
            ([0, 9, 1, None], ["z", "z", "a", None], {"x": (2, 3), "c": (2, 3)}),
        ]:
            drifts = find_drift(model, [{"x": x, "c": c} for x, c in zip(xs, cs)])
            self.assertEqual({j: (d["count"], d["total"]) for j, d in drifts.items()}, expected)

    def test_many_drifted_columns_share_one_note(self):
        rows = [{f"x{j}": x for j in range(15)} | {"y": y} for x, y in [(1.5, "p"), (2.5, "q")] * 2]
        model = train(read_table(rows))
        drifts = find_drift(model, [dict.fromkeys(model.F, 9)])
        notes = list(describe_drift(model, drifts, "new.csv"))
        self.assertEqual(len(notes), 11)
        self.assertMentions(notes[-1], "'x10'", "'x14'")

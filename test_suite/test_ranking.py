"""Gain ratios, the gain between features, and accuracy as features are removed."""

import math
import random
import subprocess
import sys
from unittest.mock import Mock

from support import DATA, ROOT, Case, make_random_partition

import run_experiments
from Evaluation import evaluate, read_table, train
from FeatureAblation import FeatureAblation
from NaiveBayes import NaiveBayes
from Partition import Partition, read_csv
from Ranking import gain_ratios, pair_gains, removal_curve
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

ADULT = DATA / "adult.csv"


def evaluate_retrained(data, features):
    """The report of the kit's model, trained on only these features."""
    model = NaiveBayes(Partition(data.data, {j: data.F[j] for j in features}, data.K))
    return evaluate(data, model.predict(data))


class Gains(Case):
    def test_reference_gain_ratios(self):
        ratios = self.get_report(run_experiments, "rank", "-r", ADULT)["gain_ratio"]
        names = "work race age sex hours occupation native education education relationship marital"
        self.assertEqual([name.split()[0] for name in ratios], names.split())
        expected = [1814, 2053, 2670, 2698, 2949, 2954, 3746, 3904, 3904, 7053, 8327]
        self.assertEqual([round(ratio * 1e5) for ratio in ratios.values()], expected)

    def test_reference_pair_gain(self):
        gain = self.get_report(run_experiments, "pairs", "-r", ADULT)["gain"]["education"]
        self.assertClose([gain["education"], gain["education num"]], [2.913058] * 2, 1e-6)

    def test_measurements_are_binned_before_they_are_ranked(self):
        rng = random.Random(18)
        rows = [
            {"x": rng.gauss(3 * (i % 2), 1), "a": rng.random(), "b": rng.random(), "y": i % 2}
            for i in range(600)
        ]
        data = read_table(rows)
        ratios = gain_ratios(data)
        self.assertGreater(ratios["x"], 20 * max(ratios["a"], ratios["b"]))
        self.assertLess(pair_gains(data)["a"]["b"], 0.15)

    def test_missing_values_can_be_left_out_of_the_gain(self):
        data = read_csv(self.write_file("t.csv", "a,b,y\np,p,u\nq,q,v\n?,p,u\n?,q,v\n"))
        for missing, ratio, gain in [("category", 1 / 3, 0.5), ("ignore", 0.5, 1)]:
            actual = [gain_ratios(data, missing)["a"], pair_gains(data, missing)["a"]["b"]]
            self.assertClose(actual, [ratio, gain])

    def test_an_ignored_missing_value_adds_no_gain(self):
        rows = ["p,first,u", "q,second,v", *["p,,u", "q,,v"] * 39, *["p,,v", "q,,u"] * 10]
        path = self.write_file("t.csv", "\n".join(["level,remark,y", *rows]))
        report = self.get_report(run_experiments, "rank", "-r", path, "--missing", "ignore")
        self.assertEqual(list(report["gain_ratio"]), ["remark", "level"])
        entropy = -0.8 * math.log2(0.8) - 0.2 * math.log2(0.2)
        self.assertClose(list(report["gain_ratio"].values()), [2 / 100, 1 - entropy])

    def test_a_kit_partition_gives_the_same_gains(self):
        plain, columnar = read_csv(ADULT, label="label", numeric="auto"), read_table(ADULT)
        self.assertEqual(gain_ratios(plain), gain_ratios(columnar))
        self.assertEqual(pair_gains(plain), pair_gains(columnar))


class Removal(Case):
    def test_omitting_terms_equals_training_without_the_features(self):
        rng = random.Random(9)
        for _ in range(40):
            data = make_random_partition(rng, 20, 3)
            features, ablation = list(data.F), FeatureAblation(train(data), data)
            suffixes = [features[i:] for i in range(len(features) + 1)]
            expected = [evaluate_retrained(data, kept)["matrix"] for kept in suffixes]
            self.assertEqual(ablation.evaluate_removals(features), expected)
            complements = [[j for j in features if j != omitted] for omitted in features]
            expected = [evaluate_retrained(data, kept)["matrix"] for kept in complements]
            self.assertEqual(list(ablation.evaluate_without_each(features)), expected)

    def test_the_curve_of_a_kit_model(self):
        data = read_csv(ADULT)
        order = list(data.F)
        expected = [evaluate_retrained(data, order[i:])["accuracy"] for i in range(len(order))]
        self.assertClose(removal_curve(NaiveBayes(data), data, order), expected)

    def test_a_model_whose_terms_depend_on_other_features_is_refused(self):
        data = read_table(ADULT).take(range(200))
        for model_class in (TreeBayes, WeightedBayes):
            with self.assertRefused("naive model", model_class.__name__):
                removal_curve(model_class(data), data, list(data.F))

    def test_the_order_comes_from_the_training_rows(self):
        path = self.write_file("t.csv", "a,b,y\n" + "p,p,u\nq,p,v\n" * 2 + "p,p,u\np,q,v\n" * 8)
        options = ["--holdout", 0.8, "--shuffle", "none"]
        report = self.get_report(run_experiments, "rank", "-r", path, *options)
        self.assertEqual((list(report["gain_ratio"]), report["kept"]), (["a", "b"], ["a"]))


class Interface(Case):
    def test_progress_is_reported(self):
        data = read_table(ADULT).take(range(100))
        for function, args in [
            (gain_ratios, [data]),
            (pair_gains, [data]),
            (removal_curve, [train(data), data, list(data.F)]),
        ]:
            progress = Mock()
            self.assertEqual(function(*args, progress=progress), function(*args))
            fractions = [call.args[1] for call in progress.mock_calls]
            self.assertTrue(min(fractions) == 0 and 0.5 < max(fractions) < 1)

    def test_the_audit_is_imported_lazily(self):
        script = (
            "import support, sys, Ranking; print('Audit' in sys.modules, Ranking.audit.__name__)"
        )
        output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "test_suite")
        self.assertEqual(output.split(), [b"False", b"audit"])

"""Feature importance."""

import math
import random
from statistics import fmean

from support import Case, make_random_partition, run_main

import run_experiments
from Evaluation import compute_importance, cross_validate, read_table, train
from NaiveBayes import NaiveBayes, compute_posterior
from WeightedBayes import WeightedBayes


def make_rows(n, noise_count=1):
    rng, rows = random.Random(1), []
    for _ in range(n):
        k = rng.randrange(2)
        noise = {f"noise{j}": rng.choice("pq") for j in range(noise_count)}
        rows.append({**noise, "weak": rng.gauss(k, 1), "strong": rng.gauss(2 * k, 1), "y": k})
    return rows


def compute_loss_without(model, data, feature):
    """The mean log loss, a row at a time, with the mean terms of `feature` for its own."""
    rows = [model.explain(example.features) for example in data.data]
    if feature is not None:
        means = [fmean(row[feature][k] for row in rows) for k in range(data.K)]
        rows = [row | {feature: means} for row in rows]
    posteriors = [
        compute_posterior([*map(sum, zip(model.log_class, *row.values()))]) for row in rows
    ]
    return fmean(-math.log(P[example.label]) for P, example in zip(posteriors, data.data))


class Importance(Case):
    def test_it_equals_its_definition(self):
        rng = random.Random(2)
        for model_class in [NaiveBayes, WeightedBayes] * 10:
            data = make_random_partition(rng, 40, rng.randint(2, 4))
            model = model_class(data)
            loss = compute_loss_without(model, data, None)
            expected = [compute_loss_without(model, data, j) - loss for j in data.F]
            importance = compute_importance(model, data)
            self.assertClose([importance[j] for j in data.F], expected)

    def test_features_are_ranked_by_what_they_add_even_in_leave_one_out(self):
        for n, m in [(2500, 3), (60, 60)]:
            importance = cross_validate(read_table(make_rows(n)), m, model=WeightedBayes)[
                "importance"
            ]
            self.assertEqual(next(iter(importance)), "strong")
            self.assertGreater(importance["strong"], 0.15)
            self.assertLess(importance["noise0"], 0.02)

    def test_a_zero_count_gives_a_finite_importance(self):
        data = read_table([{"a": a, "y": y} for a, y in ["pu", "pu", "qv", "pv"]])
        self.assertTrue(math.isfinite(compute_importance(train(data, smoothing=0), data)["a"]))

    def test_the_report_lists_twenty_features_and_leaves_the_weights_to_json(self):
        rows = make_rows(200, noise_count=23)
        lines = [",".join(rows[0]), *[",".join(map(str, row.values())) for row in rows]]
        path = self.write_file("t.csv", "\n".join(lines))
        for args in (["evaluate", "-r", path], ["cv", "-r", path, "--folds", 2]):
            report = self.get_report(run_experiments, *args)
            self.assertEqual((len(report["importance"]), len(report["weights"])), (25, 25))
            output = run_main(run_experiments, *args)[0].partition("importance\n")[2]
            listed = [line.split()[0] for line in output.splitlines()[:21]]
            self.assertEqual(listed, [*list(report["importance"])[:20], "and"])
            self.assertNotIn("weight", output)

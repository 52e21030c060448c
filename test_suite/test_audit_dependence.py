"""The proxy audit on grouped, duplicated and ordered rows."""

import random
from statistics import fmean, variance

from support import Case, run_main

import run_experiments
from Audit import audit
from ClassifierMetrics import compute_auc
from DesignEffect import RowDependence
from Evaluation import read_table
from Partition import read_records


def make_people(rng, n, shift=0.0):
    """Independent rows, in which x is higher by `shift` for the label v."""
    return [
        {
            "x": round(rng.gauss(shift * (y == "v"), 1), 3),
            "z": round(rng.gauss(0, 1), 3),
            "town": rng.choice("abcde"),
            "y": y,
        }
        for y in rng.choices("uv", k=n)
    ]


def make_visits(rng, people, visit_count, column=None):
    """Consecutive, nearly equal rows for each person, whom `column` names if it is given."""
    rows = []
    for index, person in enumerate(people):
        name = {column: f"p{index}"} if column else {}
        for _ in range(visit_count):
            rows.append(name | person | {"z": round(rng.gauss(person["z"], 0.01), 3)})
    return rows


def shuffle_rows(rng, rows):
    return rng.sample(rows, len(rows))


def make_series(rng, n, change_probability):
    """Bits that are drawn again with this probability in each row."""
    bits = [rng.random() < 0.5]
    while len(bits) < n:
        bits.append(rng.random() < 0.5 if rng.random() < change_probability else bits[-1])
    return bits


def get_width(interval):
    return interval[1] - interval[0]


class DesignEffects(Case):
    def test_independent_rows_count_in_full(self):
        rng = random.Random(0)
        labels = [rng.random() < 0.3 for _ in range(2000)]
        scores = [rng.gauss(label, 1) for label in labels]
        self.assertEqual(RowDependence(labels, None).estimate_design_effect(scores), 1)

    def test_sorting_by_the_label_or_by_an_unrelated_score_is_no_dependence(self):
        rng = random.Random(1)
        labels = [rng.random() < 0.3 for _ in range(2000)]
        self.assertEqual(RowDependence(labels, None).estimate_design_effect(range(2000)), 1)
        labels.sort()
        scores = [rng.gauss(label, 1) for label in labels]
        self.assertEqual(RowDependence(labels, None).estimate_design_effect(scores), 1)

    def test_a_cluster_of_equal_rows_counts_once(self):
        rng = random.Random(2)
        rows = [(rng.random() < 0.3, rng.random(), cluster) for cluster in range(100)]
        for size in (1, 2, 7):
            labels, scores, clusters = map(list, zip(*shuffle_rows(rng, rows * size)))
            actual = RowDependence(labels, clusters).estimate_design_effect(scores)
            self.assertAlmostEqual(actual, size)

    def test_a_cluster_counts_twice_if_it_repeats_one_row_of_each_label(self):
        rng = random.Random(3)
        rows = [(label, rng.random(), cluster) for cluster in range(500) for label in (True, False)]
        labels, scores, clusters = map(list, zip(*rows * 6))
        actual = RowDependence(labels, clusters).estimate_design_effect(scores)
        self.assertAlmostEqual(actual, 6, delta=1)

    def test_a_run_of_equal_rows_counts_once_at_most(self):
        rng = random.Random(5)
        rows = [*[(rng.random() < 0.5, rng.random())] * 11 for _ in range(30)]
        labels, scores = map(list, zip(*rows))
        self.assertGreaterEqual(RowDependence(labels, None).estimate_design_effect(scores), 11)

    def test_the_estimate_matches_the_simulated_variance_of_a_time_series(self):
        rng, n = random.Random(4), 1000
        aucs, estimates = [], []
        for _ in range(300):
            labels, scores = make_series(rng, n, 0.1), make_series(rng, n, 0.1)
            scores = [score + rng.random() for score in scores]
            positives = [score for score, label in zip(scores, labels) if label]
            negatives = [score for score, label in zip(scores, labels) if not label]
            aucs.append(compute_auc(positives, negatives))
            independent_variance = (n + 1) / (12 * len(positives) * len(negatives))
            effect = RowDependence(labels, None).estimate_design_effect(scores)
            estimates.append(effect * independent_variance)
        self.assertAlmostEqual(fmean(estimates) / variance(aucs), 1.1, delta=0.3)


class RandomLabels(Case):
    def assertRarelyPredictable(self, make_rows, **options):
        reports = [audit(read_table(make_rows(random.Random(i)), **options)) for i in range(12)]
        self.assertLessEqual([report["predictable"] for report in reports].count(True), 1)
        self.assertLessEqual(sum(bool(report["values"]) for report in reports), 1)

    def test_scattered_rows_of_each_person(self):
        def make_rows(rng):
            return shuffle_rows(rng, make_visits(rng, make_people(rng, 60), 12, "person_id"))

        self.assertRarelyPredictable(make_rows)

    def test_duplicate_rows(self):
        self.assertRarelyPredictable(lambda rng: shuffle_rows(rng, make_people(rng, 90) * 8))

    def test_consecutive_rows_of_each_person(self):
        self.assertRarelyPredictable(lambda rng: make_visits(rng, make_people(rng, 60), 12))

    def test_time_order(self):
        def make_rows(rng):
            series = zip(*[make_series(rng, 900, 0.04) for _ in range(3)])
            return [{"a": a, "b": b + rng.random(), "y": "uv"[y]} for a, b, y in series]

        self.assertRarelyPredictable(make_rows)


class Intervals(Case):
    def test_duplicating_every_row_narrows_no_interval(self):
        people = make_people(random.Random(5), 300, shift=1)
        once, repeated = audit(read_table(people)), audit(read_table(people * 8))
        self.assertEqual((once["design_effect"], repeated["predictable"]), (1, True))
        self.assertAlmostEqual(repeated["design_effect"], 8)
        for a, b in [(once["groups"]["u"], repeated["groups"]["u"]), (once, repeated)]:
            self.assertAlmostEqual(get_width(a["interval"]), get_width(b["interval"]), delta=0.02)

    def test_repeating_a_few_people_does_not_clear_them(self):
        rng = random.Random(6)
        training = read_table(make_people(rng, 100) * 40)
        self.assertIsNone(audit(training)["predictable"])
        test = read_table(make_people(rng, 3000), like=training)
        self.assertIsNone(audit(training, test)["predictable"])

    def test_a_test_file_has_clusters_of_its_own(self):
        rng = random.Random(7)
        training = read_table(make_people(rng, 300, shift=1))
        test = read_table(make_people(rng, 100, shift=1) * 5, like=training)
        self.assertAlmostEqual(audit(training, test)["design_effect"], 5)

    def test_repeated_rows_do_not_make_the_binned_models_overfit(self):
        rng = random.Random(12)
        people = make_people(rng, 300, shift=1)
        repeated = read_table(make_visits(rng, people, 8, "person_id"), drop="person_id")
        expected = audit(read_table(people))["auc_alone"]["x"]
        self.assertAlmostEqual(audit(repeated)["auc_alone"]["x"], expected, delta=0.03)

    def test_repeated_rows_do_not_make_the_weighted_model_overfit(self):
        rng = random.Random(13)
        people = [
            row | {"z": round(row["x"] + 30 * row["z"], 3), "x": round(30 * row["z"], 3)}
            for row in make_people(rng, 1200, 1)
        ]
        self.assertGreater(audit(read_table(people * 5))["groups"]["u"]["auc"], 0.7)

    def test_a_proxy_is_found_within_a_few_mixed_groups(self):
        rng = random.Random(8)
        rows = [{"site": f"s{rng.randrange(6)}"} | row for row in make_people(rng, 1500, 0.7)]
        self.assertIs(audit(read_table(rows), group="site")["predictable"], True)

    def test_a_proxy_is_found_in_a_file_that_is_sorted_by_the_label(self):
        rows = sorted(make_people(random.Random(9), 900, 0.7), key=lambda row: row["y"])
        report = audit(read_table(rows))
        self.assertEqual((report["predictable"], report["design_effect"]), (True, 1))

    def test_a_file_that_is_sorted_by_a_proxy_is_not_cleared(self):
        rng = random.Random(10)
        rows = [{"x": round(rng.random(), 6), "town": rng.choice("abc")} for _ in range(6000)]
        rows.sort(key=lambda row: row["x"])
        for row in rows:
            row["y"] = "uv"[rng.random() < (0.8 if row["x"] < 0.3 else 0.4)]
        report = audit(read_table(rows))
        self.assertEqual((report["predictable"], report["not_examined"]), (None, ["x"]))
        self.assertIs(audit(read_table(rows), seed=0)["predictable"], True)

    def test_a_file_that_is_sorted_by_town_gets_a_hint(self):
        rng = random.Random(14)
        lines = [
            f"{town},{'uv'[rng.random() < 0.2 + 0.6 * (town in 'ace')]}"
            for town in "abcdef"
            for _ in range(200)
        ]
        args = ["proxies", "-r", self.write_file("t.csv", "\n".join(["town,y", *lines]))]
        self.assertMentions(run_main(run_experiments, *args)[0], "Cannot tell", "--shuffle 0")
        self.assertIs(self.get_report(run_experiments, *args, "--shuffle", 0)["predictable"], True)


class GroupColumn(Case):
    def setUp(self):
        super().setUp()
        rng = random.Random(11)
        self.rows = shuffle_rows(rng, make_visits(rng, make_people(rng, 60), 10, "name"))
        lines = [",".join(map(str, row)) for row in [self.rows[0], *map(dict.values, self.rows)]]
        self.path = self.write_file("visits.csv", "\n".join(lines))

    def test_the_command_keeps_each_group_on_one_side(self):
        self.assertTrue(self.get_report(run_experiments, "proxies", "-r", self.path)["predictable"])
        output, _, _ = run_main(run_experiments, "proxies", "-r", self.path, "--group", "name")
        self.assertMentions(output, "Cannot tell", "60 groups in column 'name'", "up to 10.0 of")

    def test_every_route_gives_the_same_report(self):
        expected = audit(read_table(self.path, group="name"))
        self.assertEqual(sorted(expected["features"]), ["town", "x", "z"])
        self.assertEqual(audit(read_table(self.path), group="name"), expected)
        self.assertEqual(audit(read_records(self.rows, numeric="auto"), group="name"), expected)

    def test_a_test_file_is_grouped_by_the_same_column(self):
        args = ["proxies", "-r", self.path, "-e", self.path]
        report = self.get_report(run_experiments, *args, "--group", "name")
        self.assertGreater(report["design_effect"], 9.9)
        self.assertFails(run_experiments, [*args, "--shuffle", 1], "--shuffle", "-e")

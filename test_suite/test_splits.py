"""The split rules, and the scores that they give to labels that nothing predicts."""

import random
from statistics import fmean

from support import DATA, Case, run_main

import run_experiments
from Columns import encode_column
from DataSplits import make_folds, plan_split
from Discretization import bin_numbers, compute_bin_edges
from Documents import read_texts
from Evaluation import cross_validate, preprocess, read_table, split
from Partition import read_records
from RowClusters import find_clusters
from WeightedBayes import WeightedBayes


def plan_for_labels(labels, seed=None, m=10):
    return plan_split(read_table([{"a": "p", "y": f"c{k}"} for k in labels]), seed, m=m)


def make_noise(rng, center=(0, 0, 0, 0), deviation=1):
    return {j: round(rng.gauss(mean, deviation), 4) for j, mean in zip("abcd", center)}


def make_subject_rows(rng, subject_count=60, size=8, deviation=0.02):
    """Consecutive similar rows for each subject, whose label is random."""
    rows = []
    for i in range(subject_count):
        center, label = make_noise(rng).values(), rng.choice("uv")
        for _ in range(size):
            rows.append({"subject": f"s{i}", **make_noise(rng, center, deviation), "y": label})
    return rows


def make_time_series(rng):
    """Features that drift, and an unrelated label that comes in runs."""
    rows, features, label = [], make_noise(rng), "u"
    for _ in range(600):
        features = make_noise(rng, [0.98 * x for x in features.values()], 0.1)
        label = rng.choice("uv") if rng.random() < 0.06 else label
        rows.append({**features, "y": label})
    return rows


def shuffle_rows(rng, rows):
    return rng.sample(rows, len(rows))


class RowOrder(Case):
    def test_a_seed_may_be_any_integer_type(self):
        class NumpyInteger:
            def __index__(self):
                return 7

        table = read_table(DATA / "adult.csv")
        self.assertEqual(split(table, seed=NumpyInteger())[1].data, split(table, seed=7)[1].data)

    def test_rows_in_random_order_are_split_in_place(self):
        rng = random.Random(15)
        for n in [*range(60, 130), 1000]:
            plan = plan_for_labels(rng.choices(range(3), [5, 2, 1], k=n), m=7)
            self.assertEqual(plan.description, "in place")
            folds = plan.make_folds()
            self.assertEqual([*fold for fold in folds], list(range(n)))
            self.assertEqual(list(map(len, folds)), [len(range(i, n, 7)) for i in range(7)])
        self.assertEqual(plan.choose_holdout_rows(0.1), [range(900), range(900, 1000)])
        self.assertEqual(plan_split(plan.data, m=2).description, "in place")

    def test_sorted_classes_are_divided_evenly_and_in_place_unless_seeded(self):
        rng = random.Random(16)
        for seed in [None, 1] * 40:
            labels = [k for k in range(rng.randint(2, 4)) for _ in range(rng.randint(15, 40))] + [0]
            n, m = len(labels), rng.randint(2, len(labels))
            plan = plan_for_labels(labels, seed, m)
            for parts, fractions in [
                (plan.make_folds(), [1 / m] * m),
                (plan.choose_holdout_rows(0.25), [0.75, 0.25]),
            ]:
                rows = [*part for part in parts]
                self.assertEqual(sorted(rows), list(range(n)))
                is_in_place = sorted(rows, key=labels.__getitem__) == sorted(
                    range(n), key=labels.__getitem__
                )
                self.assertEqual(is_in_place, seed is None)
                for part, fraction in zip(parts, fractions):
                    self.assertLess(abs(len(part) - fraction * n), 1)
                    for k in set(labels):
                        count = sum(labels[row] == k for row in part)
                        self.assertLess(abs(count - fraction * labels.count(k)), 1.2)

    def test_classes_that_lie_in_one_fold_count_as_sorted(self):
        mixed = [0, 1] * 20
        self.assertTrue(
            plan_for_labels(mixed + [2] * 10 + [3] * 10 + [4] * 10 + mixed[:30]).by_class
        )
        self.assertFalse(plan_for_labels(mixed + [2] * 10 + [3] * 10 + mixed).by_class)

    def test_labels_in_runs_are_not_shuffled(self):
        labels = [*[0] * 20 + [1] * (4 + day) for day in range(10)]
        self.assertEqual(plan_for_labels(labels).description, "in place")

    def test_a_seed_overrides_the_order_either_way(self):
        ordered, mixed = [0] * 30 + [1] * 10, encode_column([0, 1] * 20)
        self.assertEqual(
            plan_for_labels(ordered, "none").choose_holdout_rows(0.25)[1], range(30, 40)
        )
        self.assertEqual(
            plan_for_labels(ordered, "none", 2).make_folds(), [range(20), range(20, 40)]
        )
        self.assertNotEqual(make_folds(mixed, 4, 1), make_folds(mixed, 4, 2))
        with self.assertRefused("seed", "'None'"):
            plan_for_labels(ordered, "None")

    def test_a_class_keeps_a_training_row(self):
        training, test = plan_for_labels([0] * 9 + [1]).choose_holdout_rows(0.5)
        self.assertEqual((training, test), ([0, 1, 2, 3, 9], [4, 5, 6, 7, 8]))

    def test_preprocess_gives_the_assignments_split(self):
        training, test = preprocess(DATA / "adult.csv")
        self.assertEqual((training.n, test.n, training.label), (900, 100, "label"))
        self.assertEqual(training.numeric, {"age", "education num", "hours per week"})
        self.assertEqual(test.data[0].line, 902)


class Groups(Case):
    def test_every_part_has_whole_groups_and_some_rows(self):
        rng = random.Random(1)
        for _ in range(150):
            sizes = rng.choices([1, 2, 5, 60], k=rng.randint(6, 14))
            groups = shuffle_rows(rng, [*[g] * size for g, size in enumerate(sizes)])
            groups = rng.choice([groups, sorted(groups)])
            rows = [{"g": g, "a": "p", "y": "uv"[g > 2]} for g in groups]
            m, seed = rng.randint(2, min(20, len(rows))), rng.choice([None, "none", 1])
            plan = plan_split(read_table(rows, categorical="g"), seed, "g", m)
            self.assertEqual(list(plan.data.F), ["a"])
            self.assertEqual(len(plan.make_folds()), min(m, len(sizes)))
            for parts in (plan.make_folds(), plan.choose_holdout_rows(0.2)):
                self.assertTrue(all(parts))
                self.assertEqual(sorted([*part for part in parts]), list(range(len(rows))))
                self.assertEqual(sum(len({groups[i] for i in part}) for part in parts), len(sizes))

    def test_the_parts_are_even_in_rows_rather_than_in_groups(self):
        groups = [*[g] * 10 for g in range(5)] + list(range(5, 55))
        rows = [{"g": g, "a": "p", "y": "uv"[g % 2]} for g in groups]
        folds = plan_split(read_table(rows, group="g"), m=2).make_folds()
        self.assertEqual(folds, [list(range(50)), list(range(50, 100))])

    def test_a_seed_shuffles_whole_groups(self):
        data = read_table(make_subject_rows(random.Random(6)), group="subject")
        self.assertNotEqual(plan_split(data, 1).make_folds(), plan_split(data, 2).make_folds())

    def test_scattered_groups_that_start_in_class_order_are_cut_by_class(self):
        rows = [{"g": i % 20, "a": "p", "y": "uv"[i % 20 >= 10]} for i in range(400)]
        _, test = split(read_table(rows, group="g"), 0.2)
        self.assertEqual(test.get_label_column().count_values(), {0: 40, 1: 40})

    def test_which_columns_are_groups_and_which_stay_features(self):
        for name, subject_count, options, is_grouped, is_feature in [
            ("patient_id", 20, {}, True, True),
            ("patient_id", 19, {}, False, True),
            ("ID_patient", 20, {}, True, True),
            ("Subject", 20, {}, True, True),
            ("customer no.", 20, {}, True, True),
            ("customer_age", 20, {}, False, True),
            ("idle", 20, {}, False, True),
            ("patient_id", 20, {"drop": "patient_id"}, True, False),
            ("patients", 20, {}, False, True),
            ("clinic", 20, {}, False, True),
            ("clinic", 20, {"id": "clinic"}, True, False),
            ("patient", 3, {"group": "patient"}, True, False),
        ]:
            rng = random.Random(2)
            rows = [
                {name: f"p{i % subject_count}", **make_noise(rng), "y": rng.choice("uv")}
                for i in range(100)
            ]
            with self.subTest(name=name, subject_count=subject_count, **options):
                data = read_table(rows, **options)
                plan = plan_split(data)
                self.assertEqual(
                    (name in plan.description, name in plan.data.F), (is_grouped, is_feature)
                )
                self.assertEqual(plan_split(data, "none").clusters is None, "group" not in options)

    def test_a_kit_partition_has_groups_too(self):
        rows = [{"patient_id": f"p{i % 25}", "y": "uv"[i % 25 % 2]} for i in range(100)]
        training, test = split(read_records(rows), 0.2)
        self.assertEqual((len(training.F["patient_id"]), len(test.F["patient_id"])), (20, 5))

    def test_rows_without_a_group_are_independent(self):
        rows = [{"g": g, "a": "p", "y": "uv"[i % 2]} for i, g in enumerate("p?q?p")]
        self.assertEqual(list(find_clusters(read_table(rows, group="g")).indexes), [0, 1, 2, 3, 0])

    def test_the_commands_take_a_group(self):
        rows = "".join(f"{'pq'[i % 2]},{'uv'[i % 2]},{i % 5},one\n" for i in range(50))
        args = ["-r", self.write_file("t.csv", "a,y,site,all\n" + rows), "--label", "y"]
        report = self.get_report(run_experiments, "cv", *args, "--group", "site")
        self.assertEqual((len(report["folds"]), report["numeric"]), (5, []))
        report = self.get_report(run_experiments, "evaluate", *args, "--group", "site")
        self.assertEqual(report["num_test"], 10)
        self.assertMentions(report["split"], "5 groups", "'site'")
        self.assertFails(run_experiments, ["cv", *args, "--group", "sight"], "'sight'")
        self.assertFails(run_experiments, ["cv", *args, "--group", "all"], "--group", "one value")


class Duplicates(Case):
    def test_over_a_twentieth_of_the_rows_must_repeat(self):
        rng = random.Random(3)
        for n in (400, 8000):  # The larger table is screened on a sample.
            rows = [
                {**make_noise(rng), "e": rng.choice([1.5, None]), "y": rng.choice("uv")}
                for _ in range(n)
            ]
            for fraction, expected in [(0.04, False), (0.07, True)]:
                copies = [row | {"y": "u"} for row in rows[: round(n * fraction)]]
                self.assertEqual(find_clusters(read_table(rows + copies)) is not None, expected)

    def test_duplicate_texts_stay_on_one_side(self):
        lines = "".join(f"{'uv'[i % 30 % 2]}\tsome word{i % 30}\n" for i in range(90))
        training, test = split(read_texts(self.write_file("t.txt", lines)), 0.2)
        self.assertEqual(
            (len(test.labels), set(training.documents) & set(test.documents)), (18, set())
        )

    def test_duplicates_by_chance_are_not_clusters(self):
        rng = random.Random(4)
        rows = [{j: rng.choice("pqrs") for j in "abcdy"} for _ in range(300)]
        self.assertIsNone(find_clusters(read_table(rows)))

    def test_one_category_under_several_names_is_not_a_cluster(self):
        rows = [{j: f"{j}{i % 200}" for j in "abc"} | {"y": "uv"[i % 2]} for i in range(600)]
        self.assertIsNone(find_clusters(read_table(rows)))


class ChanceLevel(Case):
    """No label here can be predicted for a new subject, but each can be memorized."""

    def assertChanceLevel(self, make_table, min_shuffled=0.75, **options):
        reports = [
            cross_validate(make_table(random.Random(seed)), 5, model=WeightedBayes, **options)
            for seed in range(4)
        ]
        self.assertAlmostEqual(fmean(report["accuracy"] for report in reports), 0.5, delta=0.09)
        self.assertAlmostEqual(fmean(report["auc"] for report in reports), 0.5, delta=0.11)
        self.assertGreater(fmean(r["shuffled"]["accuracy"] for r in reports), min_shuffled)

    def test_time_order(self):
        self.assertChanceLevel(lambda rng: read_table(make_time_series(rng)), 0.7)

    def test_contiguous_subjects(self):
        self.assertChanceLevel(lambda rng: read_table(make_subject_rows(rng), drop="subject"))

    def test_subjects_sorted_by_class(self):
        def make_table(rng):
            return read_table(sorted(make_subject_rows(rng), key=lambda x: x["y"]), drop="subject")

        self.assertChanceLevel(make_table)

    def test_scattered_subjects_with_an_id(self):
        def make_table(rng):
            return read_table(shuffle_rows(rng, make_subject_rows(rng)), id="subject")

        self.assertChanceLevel(make_table)

    def test_scattered_subjects_with_a_group(self):
        self.assertChanceLevel(
            lambda rng: read_table(shuffle_rows(rng, make_subject_rows(rng))), group="subject"
        )

    def test_scattered_duplicates(self):
        def make_table(rng):
            rows = make_subject_rows(rng, subject_count=100, size=5, deviation=0)
            return read_table(shuffle_rows(rng, rows), drop="subject")

        self.assertChanceLevel(make_table)


class ShuffledAccuracy(Case):
    def test_a_file_whose_order_decides_the_result_gets_both_figures(self):
        rows = "".join(f"city{i // 20},{'uv'[(i // 20 + (i % 5 == 0)) % 2]}\n" for i in range(200))
        args = ["cv", "-r", self.write_file("t.csv", "city,y\n" + rows), "--model", "naive"]
        report = self.get_report(run_experiments, *args)
        shuffled = self.get_report(run_experiments, *args, "--shuffle", 0)
        self.assertClose([report["accuracy"], shuffled["accuracy"]], [0.2, 0.8])
        self.assertEqual((report["shuffled"], shuffled["shuffled"]), ({"accuracy": 0.8}, None))
        self.assertMentions(
            run_main(run_experiments, *args)[0], "0.2000 for new", "0.8000 for more"
        )

    def test_independent_rows_need_no_second_run_even_if_sorted_by_class(self):
        rng = random.Random(5)
        for _ in range(20):
            labels = rng.choices(range(3), k=300)
            rows = [{**make_noise(rng, [3 * k] * 4), "y": k} for k in labels]
            for ordered in (rows, sorted(rows, key=lambda row: row["y"])):
                self.assertFalse(plan_split(read_table(ordered)).is_order_sensitive())


class Bins(Case):
    def test_bins_are_equal_except_for_a_frequent_value(self):
        numbers = [0.0] * 500 + list(map(float, range(1, 91))) + [float("nan")]
        expected = {0: 500, "?": 1} | dict.fromkeys(range(1, 10), 10)
        self.assertEqual(bin_numbers(numbers, compute_bin_edges(numbers)).count_values(), expected)

    def test_no_sample_of_a_long_column_aliases_a_periodic_pattern(self):
        for period in (2, 3, 4):
            numbers = [float(i % period) for i in range(20_000 * period - 1)]
            self.assertEqual(compute_bin_edges(numbers), list(range(period - 1)))

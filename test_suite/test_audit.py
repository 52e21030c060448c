"""The proxy audit."""

import math
import random
from collections import Counter
from itertools import combinations
from statistics import NormalDist
from unittest.mock import Mock, patch

from support import CENSUS, Case

import run_experiments
from Audit import audit
from AuditStatistics import (
    bound_log_binomial_tail,
    compute_auc_interval,
    compute_ber_interval,
    compute_chi_square_score,
)
from Evaluation import read_table
from Partition import Example, Partition, read_csv, read_records
from Ranking import pair_gains
from RowOverlap import compute_overlap


def make_leaking_partition(rng, n, positive_fraction, leak_count):
    """Rows with two noise columns, and `leak_count` columns that usually equal the label."""
    F = {name: ["0", "1"] for name in ["noise", "filler", *(f"leak{j}" for j in range(leak_count))]}
    labels = [int(rng.random() < positive_fraction) for _ in range(n)]
    agreement = {name: 0.75 if name.startswith("leak") else 0.5 for name in F}
    rows = [{j: str(k if rng.random() < agreement[j] else 1 - k) for j in F} for k in labels]
    return Partition(list(map(Example, rows, labels)), F, 2)


def make_rows(n, make_row, seed=0):
    """Rows from `make_row(rng)`, with one more column of noise."""
    rng = random.Random(seed)
    return [{"filler": rng.choice("abc"), **make_row(rng)} for _ in range(n)]


def make_table(n, make_row, seed=0, read=read_table, **options):
    return read(make_rows(n, make_row, seed), label="y", **options)


def make_noise_row(rng):
    return {"x": round(rng.gauss(0, 1), 2), "y": rng.choice("uv")}


def draw_label(rng, is_positive):
    """A label that agrees with `is_positive` in 85% of the rows."""
    return "uv"[is_positive == (rng.random() < 0.85)]


class Verdicts(Case):
    def test_noise_is_cleared_only_with_enough_rows(self):
        self.assertIs(audit(make_table(3000, make_noise_row))["predictable"], False)
        report = audit(make_table(90, make_noise_row))
        self.assertIsNone(report["predictable"])
        self.assertMentions(report["reason"], "too few rows")

    def test_a_large_test_file_does_not_make_up_for_little_training(self):
        self.assertIsNone(
            audit(make_table(30, make_noise_row), make_table(3000, make_noise_row, seed=1))[
                "predictable"
            ]
        )

    def test_false_positives_are_rare_among_many_groups(self):
        def make_row(rng):
            return {"x": rng.random(), "y": rng.randrange(8)}

        verdicts = [audit(make_table(240, make_row, seed))["predictable"] for seed in range(20)]
        self.assertLessEqual(verdicts.count(True), 1)

    def test_small_groups_are_uncertain_and_mask_nothing(self):
        labels = iter(["once", *["few"] * 18, *"uv" * 450])

        def make_row(rng):
            y = next(labels)
            return {"x": rng.gauss(y == "u", 1), "y": y}

        report = audit(make_table(919, make_row))
        findings = [report["groups"][k]["finding"] for k in ("u", "v", "few", "once")]
        self.assertEqual(findings, ["told apart"] * 2 + ["uncertain"] * 2)
        self.assertEqual((report["predictable"], report["groups"]["once"]["auc"]), (True, None))

    def test_a_height_is_found_even_when_read_as_categories(self):
        def make_row(rng):
            y = rng.randrange(2)
            return {"height": round(rng.gauss(165 + 7 * y, 7), 3), "y": y}

        for read in (read_table, read_records):
            report = audit(make_table(3000, make_row, read=read))
            self.assertIs(report["predictable"], True)
            expected = NormalDist().cdf(1 / 2**0.5)  # for Gaussians one deviation apart
            self.assertAlmostEqual(report["groups"]["1"]["auc"], expected, delta=0.03)

    def test_postcodes_are_also_tested_unbinned(self):
        def make_row(rng):
            code = rng.randrange(3000, 3200)
            return {"postcode": code, "y": draw_label(rng, code % 2)}

        report = audit(make_table(1500, make_row))
        self.assertGreater(report["groups"]["u"]["auc"], 0.75)
        self.assertEqual((report["must_go"], report["removal"][1]["removed"]), (1, "postcode"))

    def test_pairs_are_found_and_named(self):
        def make_flags_row(rng):
            a, b = rng.randrange(2), rng.randrange(2)
            return {"a": a, "b": b, "y": draw_label(rng, a ^ b)}

        def make_amounts_row(rng):
            a, b = rng.randrange(10**6), rng.randrange(10**6)
            return {"a": a, "b": b, "y": draw_label(rng, (a < 500_000) ^ (b < 500_000))}

        def make_code_row(rng):
            a, b = rng.randrange(40), rng.randrange(2)
            return {"a": a, "b": b, "y": draw_label(rng, (a + b) % 2)}

        for make_row in (make_flags_row, make_amounts_row, make_code_row):
            report = audit(
                make_table(900, lambda rng, f=make_row: {"flag": rng.randrange(2), **f(rng)})
            )
            self.assertGreater(report["groups"]["u"]["auc"], 0.75)
            self.assertEqual([pair["columns"] for pair in report["pairs"]], [["a", "b"]])
            self.assertEqual((report["predictable"], report["must_go"]), (True, 1))

    def test_a_small_difference_of_two_numbers_is_found_and_named(self):
        def make_row(rng):
            y, band = rng.randrange(2), round(rng.gauss(60_000, 12_000))
            noise = {f"x{j}": round(rng.gauss(0, 1), 2) for j in range(4)}
            return {**noise, "band": band, "pay": round(rng.gauss(band + 800 * y, 400)), "y": y}

        report = audit(make_table(3000, make_row))
        group = report["groups"]["1"]
        self.assertEqual((report["predictable"], group["model"]), (True, "weighted"))
        self.assertAlmostEqual(group["auc"], NormalDist().cdf(2 / 2**0.5), delta=0.02)
        self.assertEqual([pair["columns"] for pair in report["pairs"]], [["band", "pay"]])
        self.assertEqual(report["must_go"], 1)
        self.assertIn(report["removal"][1]["removed"], ["band", "pay"])

    def test_columns_that_matter_only_in_a_sum_are_removed_first(self):
        def make_row(rng):
            y, noise = rng.randrange(2), {f"x{j}": round(rng.gauss(0, 1), 2) for j in range(12)}
            parts = {f"part{j}": round(rng.gauss(0, 100), 1) for j in range(3)}
            return {
                **noise,
                **parts,
                "total": round(rng.gauss(sum(parts.values()) + 10 * y, 5), 1),
                "y": y,
            }

        report = audit(make_table(1800, make_row))
        self.assertEqual((report["predictable"], report["must_go"]), (True, 1))

    def test_conditionally_independent_columns_are_no_pair(self):
        def make_row(
            rng,
        ):  # For a small group, two independent features give a large joint chi-square.
            y = rng.random() < 0.05
            return {"a": draw_label(rng, y), "b": draw_label(rng, y), "y": y}

        report = audit(make_table(3000, make_row))
        self.assertEqual((report["must_go"], report["pairs"]), (2, []))

    def test_noise_columns_neither_mask_a_proxy_nor_are_reported(self):
        def make_row(rng):
            y = int(rng.random() < 0.1)
            wide = {f"w{j}": f"z{rng.randrange(150)}" for j in range(25)}
            return {**wide, "title": "pq"[y == (rng.random() < 0.75)], "y": y}

        report = audit(make_table(1500, make_row))
        self.assertGreater(report["groups"]["1"]["auc"], report["auc_alone"]["title"] - 0.03)
        self.assertEqual({value["feature"] for value in report["values"]}, {"title"})

    def test_names_and_codes_that_never_repeat_block_an_all_clear(self):
        for read in (read_table, read_records):
            for prefix in ("Name ", ""):

                def make_row(rng, prefix=prefix):
                    return {"who": f"{prefix}{rng.randrange(10**6, 10**7)}", **make_noise_row(rng)}

                report = audit(make_table(2400, make_row, seed=1, read=read))
                self.assertEqual((report["predictable"], report["not_examined"]), (None, ["who"]))
                self.assertMentions(report["reason"], "'who'")

    def test_a_row_counter_blocks_an_all_clear_only_if_the_label_drifts(self):
        for drift, expected in [(0, (False, [])), (0.4, (None, ["row"]))]:
            numbers = iter(range(3000))

            def make_row(rng, numbers=numbers, drift=drift):
                i = next(numbers)
                return {"row": i, "y": int(rng.random() < 0.3 + drift * i / 3000)}

            report = audit(make_table(3000, make_row))
            self.assertEqual((report["predictable"], report["not_examined"]), expected)

    def test_missing_cells_are_a_proxy_whatever_the_options(self):
        def make_row(rng):
            y = rng.randrange(2)
            return {"x": "" if y and rng.random() < 0.6 else rng.random(), "y": y}

        self.assertIs(audit(make_table(600, make_row), missing="ignore")["predictable"], True)

    def test_too_many_columns_to_pair_block_an_all_clear(self):
        with patch("AuditVerdict.MAX_PAIRED_FEATURES", 1):
            report = audit(make_table(3000, make_noise_row))
        self.assertIsNone(report["predictable"])
        self.assertMentions(report["reason"], "pairs")

    def test_the_required_removals_leave_nothing_predictable(self):
        def make_row(rng):
            y, a = rng.randrange(3), rng.randrange(2)
            weak = {f"x{j}": round(rng.gauss(y * j / 6, 1), 1) for j in range(4)}
            return {**weak, "a": a, "b": a ^ (y == 0), "y": y}

        for seed in range(2):
            report = audit(make_table(600, make_row, seed))
            order, removal_count = (
                [step["removed"] for step in report["removal"][1:]],
                report["must_go"],
            )
            for removed_count in (removal_count - 1, removal_count):
                reduced = audit(make_table(600, make_row, seed, drop=order[:removed_count]))
                self.assertEqual(reduced["predictable"] is True, removed_count < removal_count)
                self.assertIs(
                    reduced["predictable"], report["removal"][removed_count]["predictable"]
                )

    def test_the_interval_excludes_chance_where_the_rank_test_does(self):
        m, n = 5, 7
        u_counts = Counter(sum(ranks) - 10 for ranks in combinations(range(m + n), m))
        variance = sum(N * (w / (m * n) - 0.5) ** 2 for w, N in u_counts.items()) / sum(
            u_counts.values()
        )
        self.assertAlmostEqual(compute_auc_interval(0.5 + 2 * variance**0.5, m, n, 2)[0], 0.5)

    def test_an_empty_test_partition_is_refused(self):
        data = make_table(60, make_noise_row)
        with self.assertRefused("no labelled rows"):
            audit(data, data.take([]))

    def test_one_class_is_refused(self):
        path = self.write_file("t.csv", "a,sex\n" + "p,Male\n" * 9)
        self.assertFails(run_experiments, ["proxies", "-r", path], "two classes")


class Reports(Case):
    def test_census_proxies(self):
        report = self.get_report(run_experiments, "proxies", "-r", CENSUS[0], "-e", CENSUS[1])
        self.assertEqual((round(report["ber"], 4), report["shared_rows"]), (0.1551, 5699))
        for name, bers in {
            "relationship": [0.3241, 0.2326],
            "occupation": [0.3387, 0.2000],
            "marital_status": [0.3583, 0.1739],
            "hours_per_week": [0.4024, 0.1494],
        }.items():
            self.assertClose(list(report["features"][name].values()), bers, 5e-5)

    def test_the_audit_finds_injected_leaks_and_no_others(self):
        rng = random.Random(10)
        report = audit(make_leaking_partition(rng, 3000, 0.5, 2))
        removed = {step["removed"] for step in report["removal"][1:3]}
        self.assertEqual((report["must_go"], removed), (2, {"leak0", "leak1"}))
        self.assertEqual({value["feature"] for value in report["values"][:4]}, removed)
        self.assertEqual(audit(make_leaking_partition(rng, 3000, 0.5, 0))["must_go"], 0)

    def test_a_skewed_prior_hides_no_leak(self):
        report = audit(make_leaking_partition(random.Random(11), 3000, 0.05, 1))
        self.assertEqual((report["ber"], report["predictable"], report["must_go"]), (0.5, True, 1))

    def test_an_id_column_is_no_proxy(self):
        rows = "".join(f"{i},{'uv'[i % 2]}\n" for i in range(300))
        self.assertFalse(audit(read_csv(self.write_file("t.csv", "id,y\n" + rows)))["predictable"])

    def test_the_ber_interval_has_95_percent_coverage(self):
        rng, covered = random.Random(12), 0
        for _ in range(500):
            a, b = (sum(rng.random() < p for _ in range(n)) for n, p in [(200, 0.2), (15, 0.4)])
            low, high = compute_ber_interval([[200 - a, a], [b, 15 - b]])
            covered += low <= 0.3 <= high
        self.assertAlmostEqual(covered / 500, 0.95, delta=0.03)


class ProtectedColumns(Case):
    def test_a_number_is_cut_into_four_even_groups(self):
        rng = random.Random(14)
        ages = [rng.randint(18, 70) for _ in range(800)]
        lines = [f"{age - 18 - rng.randrange(9)},{age}" for age in ages]
        path = self.write_file("t.csv", "\n".join(["experience,age", *lines]))
        report = self.get_report(run_experiments, "proxies", "-r", path, "--label", "age")
        sizes = [group["n"] + group["n_train"] for group in report["groups"].values()]
        self.assertClose(sizes, [200] * 4, 20)
        self.assertEqual({group["finding"] for group in report["groups"].values()}, {"told apart"})
        from_library = audit(read_table(path, label="age", protected=True))
        self.assertEqual(from_library["groups"], report["groups"])

    def test_a_combination_is_predictable_though_neither_column_is(self):
        rng, lines = random.Random(15), ["gender,race,shift"]
        for _ in range(3000):
            gender, race = rng.randrange(2), rng.randrange(2)
            lines.append(f"{'fm'[gender]},{'ab'[race]},{['day', 'night'][gender ^ race]}")
        args = ["proxies", "-r", self.write_file("t.csv", "\n".join(lines))]
        alone = self.get_report(run_experiments, *args, "--label", "gender", "--drop", "race")
        both = self.get_report(run_experiments, *args, "--label", "gender,race")
        self.assertEqual((alone["predictable"], both["predictable"]), (False, True))
        self.assertEqual(list(both["features"]), ["shift"])
        # A group ties with the third of the rest that works its shift, and beats the others.
        self.assertClose([group["auc"] for group in both["groups"].values()], [5 / 6] * 4, 0.03)


class Sampling(Case):
    """No sample may be periodic in the row index, or take only the first rows."""

    def test_a_number_that_every_other_row_lacks_is_still_seen(self):
        rng, lines = random.Random(0), ["x,copy,sex"]
        for row in range(24_000):
            k = rng.randrange(2)
            x = f"{rng.gauss(10 * k, 1):.6f}" if row % 2 else ""
            lines.append(f"{x},{x},{'MF'[k]}")
        path = self.write_file("t.csv", "\n".join(lines))
        data = read_csv(path, label="sex", numeric="auto")
        # Of a man and a woman, both lack x a quarter of the time, and then they tie.
        for report in (audit(data), audit(data, data)):
            self.assertIs(report["predictable"], True)
            self.assertAlmostEqual(report["groups"]["M"]["auc"], 1 - 1 / 8, delta=0.01)
        # Half the rows give one bit. The entropy is that of the missing value and ten equal bins.
        H = 1 + math.log2(10) / 2
        ranked = self.get_report(run_experiments, "rank", "-r", path, "--label", "sex")
        self.assertAlmostEqual(ranked["gain_ratio"]["x"], 0.5 / H, delta=0.01)
        self.assertAlmostEqual(pair_gains(data)["x"]["copy"], H, delta=0.01)

    def test_a_proxy_in_late_or_alternate_rows_survives_every_sample(self):
        for is_informative in (lambda i: i >= 1500, lambda i: i % 2, lambda i: i % 2 == 0):
            numbers = iter(range(3000))

            def make_row(rng, numbers=numbers, is_informative=is_informative):
                y, a = rng.randrange(3), rng.randrange(2)
                if is_informative(next(numbers)):
                    return {"x": f"x{y}", "a": a, "b": a ^ (y == 0), "y": y}
                return {"x": "none", "a": a, "b": rng.randrange(2), "y": y}

            data = make_table(3000, make_row)
            with (
                patch.multiple("AuditVerdict", ROW_BUDGET=1500, MIN_SEARCH_ROWS=400),
                patch("OneVsRest.ROW_BUDGET", 1500),
                patch("AuditErrorRates.MAX_ROWS_PER_CLASS", 150),
            ):
                report = audit(data, data)
            # Half the rows show their class. The rest tie: 1/4 of the pairs, and 2/3 are errors.
            self.assertAlmostEqual(report["auc_alone"]["x"], 1 - 1 / 8, delta=0.02)
            self.assertAlmostEqual(report["features"]["x"]["ber_alone"], 1 / 3, delta=0.05)
            self.assertIn(["a", "b"], [pair["columns"] for pair in report["pairs"]])

    def test_the_matrix_has_every_test_row(self):
        data = make_leaking_partition(random.Random(4), 600, 0.5, 2)
        expected = audit(data)["matrix"]
        with patch("AuditErrorRates.MAX_ROWS_PER_CLASS", 20):
            self.assertEqual(audit(data)["matrix"], expected)

    def test_the_rest_are_drawn_from_every_other_class(self):
        labels = iter("u" * 600 + "v" * 600 + "w" * 600)

        def make_row(_):
            y = next(labels)
            return {"x": "q" if y == "w" else "p", "y": y}

        with patch("AuditVerdict.ROW_BUDGET", 300):
            report = audit(make_table(1800, make_row))
        # u ties with v, which is half of the rest, and always beats w.
        self.assertAlmostEqual(report["groups"]["u"]["auc"], 0.75, delta=0.05)


class Components(Case):
    def test_the_score_is_chi_square_less_its_mean(self):
        rng = random.Random(1)
        for _ in range(50):
            a, b, c, d = (rng.randint(1, 40) for _ in range(4))
            n = a + b + c + d
            chi_square = n * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))
            actual = compute_chi_square_score({"p": a, "q": b}, {"p": c, "q": d}, z=0)
            self.assertAlmostEqual(actual, (chi_square - 1) / n)

    def test_the_chernoff_bound_is_slightly_above_the_binomial_tail(self):
        for N, p in [(10, 0.5), (40, 0.1), (25, 0.8)]:
            for successes in range(int(N * p) + 1, N + 1):
                counts = range(successes, N + 1)
                tail = sum(math.comb(N, i) * p**i * (1 - p) ** (N - i) for i in counts)
                self.assertTrue(
                    0.999
                    < math.exp(bound_log_binomial_tail(successes, N - successes, p)) / tail
                    <= N + 1
                )

    def test_the_overlap_is_the_longest(self):
        rng = random.Random(2)
        for _ in range(500):
            first, second = (rng.choices([0, 1], k=rng.randrange(9)) for _ in range(2))
            lengths = [n for n in range(len(first) + 1) if first[len(first) - n :] == second[:n]]
            self.assertEqual(compute_overlap(first, second), max(lengths))

    def test_examples_give_the_same_audit_as_columns(self):
        def make_row(rng):  # Non-integers are no codes, so no value is reported.
            y = rng.randrange(2)
            return {"x": 0.5 if y and rng.random() < 0.2 else rng.random(), "y": y}

        columns = make_table(600, make_row).take(range(600))
        examples = columns.take(range(600))
        examples.data = list(examples.data)
        self.assertEqual(audit(examples), audit(columns))

    def test_a_kit_partition_gives_the_same_audit(self):
        rows = make_rows(600, make_noise_row)
        expected = audit(read_table(rows, label="y"))
        self.assertEqual(audit(read_records(rows, label="y", numeric="x")), expected)

    def test_progress_is_reported(self):
        data, progress = make_leaking_partition(random.Random(3), 300, 0.5, 3), Mock()
        self.assertEqual(audit(data, progress=progress), audit(data))
        fractions = [call.args[1] for call in progress.mock_calls]
        self.assertTrue(min(fractions) == 0 and 0.5 < max(fractions) < 1)

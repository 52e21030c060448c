"""Gaussian and kernel densities in the batch model."""

import math
import pickle
import random
from itertools import product
from statistics import NormalDist, fmean, pstdev

from support import Case

from BatchNaiveBayes import BatchNaiveBayes
from Columns import CHUNK_SIZE
from KDE import KDE
from NaiveBayes import summarize_values
from Partition import Example, Partition


def train_model(values, labels, K=2, **options):
    data = [Example({"x": str(x)}, k) for x, k in zip(values, labels)]
    return BatchNaiveBayes(Partition(data, {"x": []}, K, numeric=["x"]), **options)


def compute_exact_kde(samples, h, x):
    logs = [-(((x - sample) / h) ** 2) / 2 for sample in samples]
    max_log = max(logs)
    total = math.fsum(math.exp(log - max_log) for log in logs)
    return max_log + math.log(total / (len(samples) * h * math.sqrt(math.tau)))


class Densities(Case):
    def test_the_gaussian_agrees_with_the_statistics_module(self):
        groups = [[1, 2, 6], [4, 9]]
        model = train_model([1, 2, 6, 4, 9, "?"], [0, 0, 0, 1, 1, 1])
        expected = [math.log(NormalDist(fmean(g), pstdev(g)).pdf(3.5)) for g in groups]
        self.assertClose(model.explain({"x": "3.5"})["x"], expected)
        self.assertEqual(model.explain({"x": ""})["x"], [0, 0])
        xs = [{"x": x} for x in ["9", "?", 1.0]]
        self.assertEqual(model.predict(xs), list(map(model.classify, xs)))
        with self.assertRefused("'x'", "'tall'"):
            model.classify({"x": "tall"})

    def test_scale_and_shift_change_no_posterior(self):
        rng = random.Random(6)
        values, labels = (
            [rng.randint(0, 50) for _ in range(12)] + [7, 7, 30],
            [0, 1] * 6 + [2, 2, 3],
        )
        for density in (None, KDE()):
            expected = train_model(values, labels, 5, density=density).predict_proba({"x": 11})
            for scale, shift in [(1e-200, 0), (1e200, 0), (-3, 5), (1, 1e9)]:
                model = train_model([v * scale + shift for v in values], labels, 5, density=density)
                self.assertClose(model.predict_proba({"x": 11 * scale + shift}), expected, 1e-6)

    def test_every_row_counts_once_in_a_column_longer_than_a_chunk(self):
        values = range(CHUNK_SIZE + 500)
        model = train_model(values, [x % 2 for x in values])
        for k, fit in enumerate(model.log_density["x"]):
            self.assertClose([fit.mean, fit.sd], [fmean(values[k::2]), pstdev(values[k::2])])

    def test_degenerate_samples(self):
        for density in (None, KDE(), KDE(0.5)):
            constant = train_model([0.1] * 10, [0] * 3 + [1] * 7, density=density)
            self.assertEqual(constant.explain({"x": 5})["x"], [0, 0])
            model = pickle.loads(pickle.dumps(train_model([1, 3, 9], [0, 0, 1], density=density)))
            self.assertEqual(model.classify({"x": 8.9}), 1)
            self.assertTrue(all(map(math.isfinite, model.predict_log_scores({"x": 1e6}))))
            self.assertAlmostEqual(sum(model.predict_proba({"x": -1e6})), 1)

    def test_an_extreme_value_still_gives_a_posterior(self):
        model = train_model([0, 2, 1, 3], [0, 0, 1, 1])
        self.assertEqual(model.predict_proba({"x": 1e13}), [0, 1])

    def test_a_class_without_rows_never_wins_on_numbers(self):
        for density in (None, KDE()):
            model = train_model([0, 1, 2, 10, 11, 12], [1, 1, 1, 2, 2, 2], 3, density=density)
            self.assertNotIn(0, model.predict([{"x": x / 2} for x in range(-40, 60)]))

    def test_classes_without_rows_share_one_evaluation(self):
        calls = []

        def density(sample):
            return lambda xs: calls.append(sample.mean) or [0.0] * len(xs)

        train_model([0, 1, 5, 6], [0, 0, 1, 1], K=50, density=density).classify({"x": 3})
        self.assertEqual(len(calls), 4)

    def test_a_class_with_rows_but_no_numbers_takes_the_whole_column(self):
        term = train_model([1, 3, 8, "?"], [0, 0, 0, 1]).explain({"x": 2})["x"][1]
        self.assertAlmostEqual(term, math.log(NormalDist(4, pstdev([1, 3, 8])).pdf(2)))

    def test_the_fallback_deviation(self):
        width = pstdev([1, 3, 9, 9]) / math.sqrt(2)
        term = train_model([1, 3, 9, 9], [0, 0, 1, 1]).explain({"x": 8})["x"][1]
        self.assertAlmostEqual(term, math.log(NormalDist(9, width).pdf(8)))

    def test_kde_is_within_1e_6_everywhere(self):
        rng = random.Random(7)
        for samples in [
            [rng.gauss(0, 1) for _ in range(300)],
            [rng.paretovariate(0.5) for _ in range(200)],
            [rng.randint(0, 9) for _ in range(200)],
            [1e9 + rng.random() for _ in range(200)],
            [0.0] * 300 + [rng.random() / 2 for _ in range(20)] + [7.0],
            [3.0],
        ]:
            for h in (0.01, 0.3, 1, 20):
                far = [0.5, 2, 5, 9, 30, 1000, 20_000]
                xs = [rng.choice(samples) + rng.uniform(-h, h) * t for t in far * 4]
                fitted = KDE(h)(summarize_values(samples))(xs)
                self.assertClose(fitted, [compute_exact_kde(samples, h, x) for x in xs], 1e-6)

    def test_kde_stays_within_1e_6_where_it_interpolates(self):
        rng = random.Random(8)
        is_interpolated = []
        # log f has a high curvature between two modes.
        for offset, count in product((3, 4, 5, 8), (1, 30, 1000, 100_000)):
            samples = [-offset] * count + [rng.gauss(0, 1) for _ in range(100)] + [offset] * count
            density, xs = (
                KDE(1)(summarize_values(samples)),
                [rng.uniform(-3, 3) for _ in range(100)],
            )
            self.assertClose(density(xs), list(map(density.compute_log_density, xs)), 3e-7)
            is_interpolated += map(bool, density.polynomials.values())
        self.assertGreater(min(is_interpolated.count(True), is_interpolated.count(False)), 5)

    def test_kde_far_beyond_the_samples(self):
        samples = [0, 1e-9, 0.5, 1]
        for x in (1e6, 9e7, -1e12, 1e100):
            [fitted] = KDE(1)(summarize_values(samples))([x])
            self.assertAlmostEqual(fitted / compute_exact_kde(samples, 1, x), 1, places=12)

    def test_bandwidths(self):
        samples = [1.0, 2.0, 6.0]
        expected = compute_exact_kde(samples, 1.06 * pstdev(samples) * 3**-0.2, 4)
        self.assertClose(KDE()(summarize_values(samples))([4]), [expected], 1e-6)
        for bandwidth in (0, -1, math.nan, math.inf):
            with self.assertRefused("bandwidth"):
                KDE(bandwidth)

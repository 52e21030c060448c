"""The fit of the weights, and the numerical methods under it."""

import math
import random
from typing import NamedTuple
from unittest.mock import patch

from support import Case

import WeightFitting
from LBFGS import Evaluation, find_minimum
from LinearAlgebra import compute_gram_matrix, invert_matrix
from ModelTerms import WeightedTerm
from PackedVectors import MAX_ENTRY, PackedVectors, convert_to_fixed_point, transpose_rows
from WeightFitting import draw_candidate_classes, fit_weights


class FixedTerm(NamedTuple):
    """A kind of term that the model does not have."""

    scores: list  # indexed [row][k]

    def score_left_out(self, inputs, classes):
        return [[by_class[k] for by_class, k in zip(self.scores, ks)] for ks in classes]


def make_term(rng, labels, K, signal):
    return FixedTerm([[rng.gauss(signal * (k == y), 1) for k in range(K)] for y in labels])


def fit_point(priors, labels, K, negative_count):
    terms, biases = fit_weights(priors, None, draw_candidate_classes(labels, negative_count), K)
    return [weight for _, weight in terms] + biases


def compute_objective(priors, labels, point):
    weights, biases = point[: len(priors)], point[len(priors) :]
    loss = 1.5 * sum((w - prior.weight) ** 2 for w, prior in zip(weights, priors))
    loss += 1.5 * sum(b * b for b in biases)
    for i, y in enumerate(labels):
        scores = [
            math.log(labels.count(k))
            + b
            + sum(w * t.scores[i][k] for w, (t, _) in zip(weights, priors))
            for k, b in enumerate(biases)
        ]
        loss += math.log(sum(map(math.exp, scores))) - scores[y]
    return loss


class Fit(Case):
    def test_the_numerical_gradient_vanishes_except_at_a_bound(self):
        rng = random.Random(1)
        for K in (2, 3, 5):
            labels = rng.choices([0, *range(K)], k=80)
            priors = [WeightedTerm(make_term(rng, labels, K, s), 0.25) for s in (-1, 0.5, 1, 2)]
            with patch.object(WeightFitting, "TOLERANCE", 1e-12):
                point = fit_point(priors, labels, K, K - 1)
            slopes = []
            for i, x in enumerate(point):
                up, down = ([*point[:i], x + h, *point[i + 1 :]] for h in (1e-5, -1e-5))
                change = compute_objective(priors, labels, up) - compute_objective(
                    priors, labels, down
                )
                slopes.append(change / 2e-5)
            self.assertEqual(point[0], 0)  # the misleading term
            self.assertGreater(slopes[0], 1)
            self.assertClose(slopes[1:], [0] * (len(point) - 1), 5e-3)

    def test_drawn_negative_classes_give_about_the_weights_of_all(self):
        rng, labels = random.Random(2), [*range(25)] * 30
        priors = [WeightedTerm(make_term(rng, labels, 25, signal=1.5), 0.0)]
        drawn, every = (fit_point(priors, labels, 25, count)[0] for count in (9, 24))
        self.assertNotEqual(drawn, every)
        self.assertClose([drawn, every], [1.5, 1.5], 0.12)

    def test_huge_margins_do_not_stall_a_weight(self):
        rng, labels = random.Random(3), [*range(100)] * 10
        xs = [rng.gauss(y, 0.1) for y in labels]
        priors = [WeightedTerm(FixedTerm([[-((x - k) ** 2) for k in range(100)] for x in xs]), 1.0)]
        self.assertGreater(fit_point(priors, labels, 100, 9)[0], 2.5)


class Numerics(Case):
    def test_the_minimum_of_an_ill_conditioned_function(self):
        def evaluate_point(point):
            x, y, z = point
            value = 1 + 100 * (x - y) ** 2 + (x + y - 4) ** 2 + (z + x) ** 2
            along, across = 2 * (x + y - 4), 200 * (x - y)
            gradient = [along + across + 2 * (z + x), along - across, 2 * (z + x)]
            return Evaluation(value, gradient, [1.0] * 3)

        start = [9.0, -5.0, 3.0]
        self.assertClose(
            find_minimum(evaluate_point, start, [-math.inf] * 3, 1e-9), [2, 2, -2], 1e-3
        )
        bounded = find_minimum(evaluate_point, start, [-math.inf, -math.inf, 0.0], 1e-9)
        self.assertClose(bounded, [800 / 501, 812 / 505, 0], 0.01)

    def test_a_gram_matrix_times_its_inverse_is_the_identity(self):
        rng = random.Random(4)
        vectors = [[rng.gauss(0, 1) for _ in range(12)] for _ in range(7)]
        inverse = invert_matrix(compute_gram_matrix(vectors))
        for i, a in enumerate(vectors):
            row = [math.sumprod(a, b) for b in vectors]
            product = [math.sumprod(row, column) for column in zip(*inverse)]
            self.assertClose(product, [i == j for j in range(7)])

    def test_packed_products_equal_those_of_floats(self):
        rng = random.Random(5)
        matrix = [[rng.uniform(-50, 50) for _ in range(9)] for _ in range(4)]
        rows = list(map(convert_to_fixed_point, matrix))
        for vectors, floats in [(rows, matrix), (transpose_rows(rows), list(zip(*matrix)))]:
            factors = [0.0, *[rng.uniform(-2, 2) for _ in floats[1:]]]
            expected = [math.sumprod(factors, entries) for entries in zip(*floats)]
            self.assertClose(PackedVectors(vectors).sum_multiples(factors), expected, 1e-4)

    def test_extreme_entries_are_clipped_and_no_field_overflows(self):
        packed = PackedVectors([convert_to_fixed_point([1e300, -math.inf, 1])] * 1000)
        expected = [MAX_ENTRY * 1000, -MAX_ENTRY * 1000, 1000]
        self.assertClose(
            [x / y for x, y in zip(packed.sum_multiples([1] * 1000), expected)], [1] * 3, 1e-5
        )
        self.assertEqual(packed.sum_multiples([0] * 1000), [0, 0, 0])

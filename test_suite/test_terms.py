"""Each kind of term of the weighted model, against its definition."""

import math
import random
from fractions import Fraction
from itertools import product
from statistics import fmean, pvariance
from unittest.mock import patch

from support import Case

import JointGaussianTerm
from Columns import encode_column
from CountTerms import (
    CountOptions,
    InteractionTerm,
    NumberCategoryTerm,
    TreeTerm,
    convert_to_categories,
    count_term,
)
from GaussianTerm import fit_gaussian
from JointGaussianTerm import fit_joint_gaussian
from ModelTerms import TermInputs
from TrainingData import slice_groups

K = 3


def make_inputs(features, rows):
    columns = dict(zip(features, zip(*rows)))
    return TermInputs(lambda j: encode_column(columns[j]), columns.get, columns.get)


def score_rows(term, features, rows, weight=1.0):
    """The term, indexed [row][k]."""
    return list(zip(*term.make_scorer(make_inputs(features, rows), weight)(slice(0, len(rows)))))


def split_row(term, features, row, weight=1.0):
    """The term of one row, indexed [feature][k]."""
    scorers = term.make_feature_scorers(make_inputs(features, [row]), weight)
    return {j: [score for [score] in scorer(slice(0, 1))] for j, scorer in scorers.items()}


def compute_left_out_margins(term, features, rows, labels):
    """Each class's left-out term less that of the row's own class, indexed [row][k]."""
    classes = [[(y + shift) % K for y in labels] for shift in range(K)]
    by_row = zip(*term.score_left_out(make_inputs(features, rows), classes))
    return [[scores[k - y] - scores[0] for k in range(K)] for y, scores in zip(labels, by_row)]


def subtract_class(scores, y):
    return [score - scores[y] for score in scores]


def estimate_exactly(rows, labels, x, k, domain, options):
    """P(x[0] | x[1:], k), by filtering the rows."""
    s, ignored = Fraction(options.smoothing), {"?"} if options.missing == "ignore" else set()
    matching = [row for row, y in zip(rows, labels) if y == k and row[0] not in ignored]
    count = sum(row[0] == x[0] for row in matching)
    P = (count + s) / (len(matching) + s * len(domain)) if matching else Fraction(1, len(domain))
    for i in range(1, len(x)):
        matching = [row for row in matching if row[i] == x[i] and x[i] not in ignored]
        if matching:
            P = (sum(row[0] == x[0] for row in matching) + 10 * s * P) / (len(matching) + 10 * s)
    return P


def compute_count_term(kind, rows, labels, x, domain, options):
    def compute_log(cell, k):
        P = estimate_exactly(rows, labels, cell, k, domain, options)
        return max(-20, math.log(P)) if P else -20

    if x[0] not in domain:
        return [0] * K
    if kind is InteractionTerm:
        return [compute_log(x, k) - compute_log(x[:-1], k) for k in range(K)]
    return [compute_log(x, k) for k in range(K)]


class CountTerms(Case):
    def generate_cases(self, rng):
        """Every kind and option, on random rows of which some have no label."""
        kinds = [
            (TreeTerm, "a"),
            (TreeTerm, "ab"),
            (InteractionTerm, "ab"),
            (InteractionTerm, "abc"),
        ]
        for (kind, features), smoothing, missing in product(
            kinds, [0, 0.5, 1], ["category", "ignore"]
        ):
            options = CountOptions(K, smoothing, missing)
            rows = [tuple(rng.choices("xxxyyz?", k=len(features))) for _ in range(40)]
            rows[0] = ("single", *rows[0][1:])
            labels = [0, *rng.choices([0, 0, 1, 1, 2, None], k=39)]
            columns = dict(zip(features, map(encode_column, zip(*rows))))
            term = count_term(kind, columns, encode_column(labels), options, ["declared"])
            rows, labels = zip(*[(row, y) for row, y in zip(rows, labels) if y is not None])
            domain = {"declared", *[row[0] for row in rows]}
            domain -= {"?"} if missing == "ignore" else set()
            yield term, features, rows, labels, domain, options

    def test_scores_equal_exact_fractions(self):
        for term, features, rows, labels, domain, options in self.generate_cases(random.Random(1)):
            cells = list(product(["x", "z", "?", "declared", "unseen"], repeat=len(features)))
            for x, scores in zip(cells, score_rows(term, features, cells, weight=0.5)):
                expected = compute_count_term(type(term), rows, labels, x, domain, options)
                self.assertClose(scores, [0.5 * score for score in expected])

    def test_left_out_scores_equal_counting_the_other_rows(self):
        for term, features, rows, labels, domain, options in self.generate_cases(random.Random(2)):
            for i, margins in enumerate(compute_left_out_margins(term, features, rows, labels)):
                others, other_labels = rows[:i] + rows[i + 1 :], labels[:i] + labels[i + 1 :]
                x = rows[i]
                expected = compute_count_term(type(term), others, other_labels, x, domain, options)
                if all(row[0] != x[0] for row in others):
                    expected = [0] * K
                self.assertClose(margins, subtract_class(expected, labels[i]))

    def test_features_divide_what_the_parents_add(self):
        for term, features, rows, labels, domain, options in self.generate_cases(random.Random(3)):
            parts, [whole] = (
                split_row(term, features, rows[1], 2),
                score_rows(term, features, rows[1:2], 2),
            )
            self.assertClose([sum(by_feature) for by_feature in zip(*parts.values())], whole)
            alone = [0] * K
            if type(term) is TreeTerm:
                alone = compute_count_term(TreeTerm, rows, labels, rows[1][:1], domain, options)
            for parent in features[1:]:
                expected = [(a - 2 * b) / len(features) for a, b in zip(whole, alone)]
                self.assertClose(parts[parent], expected)

    def test_numbers_are_categories_and_a_new_or_missing_one_scores_zero(self):
        columns = {"x": convert_to_categories([7.0, 7.0, 3.0, math.nan, 3.0, 5.0])}
        labels, options = encode_column([0, 0, 1, 1, 1, 1]), CountOptions(2, 1, "ignore")
        term = count_term(NumberCategoryTerm, columns, labels, options)
        known, new, missing = score_rows(term, "x", [[7.0], [6.0], [math.nan]])
        self.assertClose(known, [math.log(3 / 5), math.log(1 / 6)])
        self.assertEqual([new, missing], [(0, 0), (0, 0)])


class Gaussian(Case):
    def test_scores_and_left_out_scores_follow_the_definition(self):
        rng = random.Random(4)
        groups = [[rng.gauss(0.3 + k / 5, 0.1) for _ in range(n)] for k, n in enumerate([9, 1, 4])]
        zs = [*group for group in groups]
        within = sum(len(group) * pvariance(group) for group in groups) / len(zs)
        pseudo_count = within / pvariance(zs)

        def compute_scores(z, groups):
            means = [fmean([*g, fmean(zs)], [1] * len(g) + [pseudo_count]) for g in groups]
            return [-((z - mean) ** 2) / (2 * within) for mean in means]

        term = fit_gaussian("x", [[math.nan, *group] for group in groups])
        present, missing = score_rows(term, "x", [[0.4], [math.nan]], weight=3)
        self.assertClose(present, [3 * score for score in compute_scores(0.4, groups)])
        self.assertEqual(missing, (0, 0, 0))
        self.assertEqual(split_row(term, "x", [0.4], weight=3), {"x": list(present)})

        labels = [*[k] * len(group) for k, group in enumerate(groups)]
        margins = compute_left_out_margins(term, "x", [[z] for z in zs], labels)
        for z, y, actual in zip(zs, labels, margins):
            others = [[other for other in group if other != z] for group in groups]
            self.assertClose(actual, subtract_class(compute_scores(z, others), y))

    def test_classes_of_constant_value_get_the_minimum_variance(self):
        self.assertAlmostEqual(fit_gaussian("x", [[0.0] * 5, [1.0] * 5]).variance, 0.25 / 10)

    def test_a_constant_or_empty_column_has_no_term(self):
        self.assertIsNone(fit_gaussian("x", [[0.1] * 3, [0.1] * 7]))
        self.assertIsNone(fit_gaussian("x", [[math.nan], []]))


def compute_squared_distance(covariance, d):
    """d' inverse(covariance) d, by Gauss-Jordan elimination in exact fractions."""
    system = [[*map(Fraction, row), Fraction(d_i)] for row, d_i in zip(covariance, d)]
    for i in range(len(d)):
        pivot = [entry / system[i][i] for entry in system[i]]
        system = [[a - row[i] * b for a, b in zip(row, pivot)] for row in system]
        system[i] = pivot
    return float(sum(Fraction(d_i) * row[-1] for d_i, row in zip(d, system)))


def compute_joint_term(rows, labels, z, left_out=None):
    """The log density of z's present numbers, from the covariance of those numbers alone."""
    present = [j for j, z_j in enumerate(z) if not math.isnan(z_j)]
    kept = [(row, y) for i, (row, y) in enumerate(zip(rows, labels)) if i != left_out]
    groups = [[row for row, y in kept if y == k] or rows for k in range(K)]
    means = [list(map(fmean, zip(*group))) for group in groups]

    def compute_covariance(a, b):
        scatter = sum((row[a] - means[y][a]) * (row[b] - means[y][b]) for row, y in kept)
        return (scatter + (a == b) * pvariance([row[a] for row in rows])) / len(rows)

    covariance = [[compute_covariance(a, b) for b in present] for a in present]
    differences = [[z[j] - mean[j] for j in present] for mean in means]
    return [-compute_squared_distance(covariance, d) / 2 for d in differences]


class JointGaussian(Case):
    def fit_random_term(self, seed, sizes):
        rng, labels = random.Random(seed), [*[k] * N for k, N in enumerate(sizes)]
        rows = []
        for y in labels:
            shared = rng.random()
            rows.append([shared + rng.gauss(j * y / 20, 0.1) for j in range(4)])
        return fit_joint_gaussian(list("abcd"), list(zip(*rows)), slice_groups(sizes)), rows, labels

    def test_any_set_of_missing_numbers_is_marginalized_out(self):
        term, rows, labels = self.fit_random_term(5, [8, 5, 0])
        tests = list(product(*[[z, math.nan] for z in (0.2, 0.5, 0.3, 0.9)]))
        for z, scores in zip(tests, score_rows(term, "abcd", tests, weight=2)):
            expected = [2 * score for score in compute_joint_term(rows, labels, z)]
            self.assertClose(subtract_class(scores, 0), subtract_class(expected, 0))
            parts = split_row(term, "abcd", z, weight=2)
            self.assertClose([sum(by_feature) for by_feature in zip(*parts.values())], scores)
            for j, z_j in zip("abcd", z):
                self.assertEqual(parts[j] == [0] * K, math.isnan(z_j))

    def test_left_out_scores_equal_fitting_the_other_rows(self):
        term, rows, labels = self.fit_random_term(6, [8, 2, 1])
        incomplete = [0.2, math.nan, 0.3, 0.9]
        *margins, last = compute_left_out_margins(term, "abcd", [*rows, incomplete], [*labels, 1])
        for i, actual in enumerate(margins):
            expected = compute_joint_term(rows, labels, rows[i], left_out=i)
            self.assertClose(actual, subtract_class(expected, labels[i]))
        self.assertClose(last, subtract_class(compute_joint_term(rows, labels, incomplete), 1))

    def test_the_mean_leverage_is_close_to_the_exact_one_in_a_large_sample(self):
        term, rows, labels = self.fit_random_term(7, [40, 30, 30])
        approximate = compute_left_out_margins(term, "abcd", rows, labels)
        with patch.object(JointGaussianTerm, "LARGE_SAMPLE_RATIO", math.inf):
            exact = compute_left_out_margins(term, "abcd", rows, labels)
        self.assertLess(0, fmean(map(math.dist, approximate, exact)))
        self.assertLess(fmean(map(math.dist, approximate, exact)), 0.15)

    def test_copies_and_constants_leave_the_covariance_invertible(self):
        zs = [0.0, 0.1, 0.9, 1.0]
        term = fit_joint_gaussian(list("abc"), [zs, zs, [0.5] * 4], slice_groups([2, 2]))
        [(first, second)] = score_rows(term, "abc", [[0.8, 0.8, 0.7]])
        self.assertGreater(second, first)

"""The weighted model's levels, bins, samples and dependencies."""

import math
import random
from bisect import bisect_left
from collections import Counter
from itertools import combinations, product
from unittest.mock import patch

from support import Case

import FeatureDependencies
from Columns import encode_column
from FeatureDependencies import (
    GroupedColumn,
    find_dependencies,
    link_features,
    score_feature,
    score_pair,
)
from LevelBinning import choose_edge_indexes
from Quantization import MISSING_LEVEL, quantize_numbers
from TrainingData import shuffle_groups, slice_groups, truncate_groups


def compute_penalized_information(xs, ys):
    n, x_counts, y_counts = len(xs), Counter(xs), Counter(ys)
    cells = Counter(zip(xs, ys)).items()
    information = sum(N * math.log(N * n / (x_counts[x] * y_counts[y])) for (x, y), N in cells)
    return information - (len(x_counts) - 1) * (len(y_counts) - 1)


class Levels(Case):
    def test_merged_levels_equal_binning_the_numbers(self):
        rng = random.Random(1)
        extremes = [math.nan, 1e300, -1e300, 0.0, 5e-324, 1.0, math.nextafter(1, 2)]
        for n in (0, 1, 40, 3000):
            numbers = extremes[:n] + [round(rng.expovariate(1), 3) for _ in range(n)]
            column = quantize_numbers(numbers)
            self.assertEqual(column.edges, sorted(set(column.edges)))
            indexes = sorted(rng.sample(range(len(column.edges)), len(column.edges) // 3))
            edges = [column.edges[i] for i in indexes]
            expected = ["?" if math.isnan(x) else bisect_left(edges, x) for x in numbers]
            self.assertEqual(column.merge_levels(indexes).get_cells(), expected)

    def test_up_to_255_distinct_numbers_get_a_level_each(self):
        numbers = [1 + i * 2**-52 for i in range(255)]  # adjacent floats
        levels = quantize_numbers([*numbers, math.nan]).levels
        self.assertEqual(list(levels), [*range(255), MISSING_LEVEL])

    def test_levels_are_small_and_smallest_in_the_tails(self):
        sizes = Counter(quantize_numbers(list(map(float, range(10_000)))).levels)
        self.assertLess(max(sizes.values()), 65)
        self.assertLess(sizes[0] + sizes[max(sizes)], 5)

    def test_a_frequent_number_gets_a_level_of_its_own(self):
        levels = quantize_numbers([0.0] * 5000 + list(map(float, range(-500, 500)))).levels
        self.assertEqual(levels.count(levels[0]), 5001)


class Bins(Case):
    def test_class_boundaries_become_edges_midway_between_occupied_levels(self):
        by_class = [bytearray([*range(37), *range(120, 200)] * 3), bytearray([*range(41, 120)] * 3)]
        self.assertEqual(choose_edge_indexes(by_class, row_count=1), [38, 119])

    def test_noise_gets_only_bins_of_equal_frequency(self):
        levels = [*range(200)] * 5 + [MISSING_LEVEL] * 300
        random.Random(2).shuffle(levels)
        by_class = [bytearray(levels[:600]), bytearray(levels[600:])]
        self.assertEqual(choose_edge_indexes(by_class, 1300), [*range(19, 199, 20)])


class Samples(Case):
    def test_a_rare_class_keeps_its_rows_and_no_period_is_followed(self):
        common, rare = shuffle_groups([[*range(5000)], [*range(5000, 5005)]], 500)
        self.assertEqual([len(set(common)), len(set(rare))], [495, 5])
        self.assertGreater(min(sum(i % 10 == r for i in common) for r in range(10)), 25)

    def test_a_smaller_sample_is_a_subset_of_a_larger_one(self):
        groups = [[*range(size)] for size in (0, 3, 17, 18, 60)]
        sizes = [list(map(len, truncate_groups(groups, count))) for count in range(120)]
        for by_count in zip(*sizes):
            self.assertEqual(list(by_count), sorted(by_count))
        self.assertEqual(
            [sizes[0], sizes[40], sizes[-1]],
            [[0, 1, 1, 1, 1], [0, 3, 12, 12, 12], [0, 3, 17, 18, 60]],
        )


class Dependencies(Case):
    def test_scores_equal_the_penalized_information(self):
        rng, slices = random.Random(3), slice_groups([150, 90, 60])
        labels = [0] * 150 + [1] * 90 + [2] * 60
        for size in (3, 50):  # with bit sets, and without
            xs = [rng.randrange(size) for _ in labels]
            ys = [(x + y * rng.randrange(2)) % 4 for x, y in zip(xs, labels)]
            x, y = encode_column(xs), encode_column(ys)
            expected = sum(compute_penalized_information(xs[rows], ys[rows]) for rows in slices)
            actual = score_pair(GroupedColumn(x, slices), GroupedColumn(y, slices))
            self.assertAlmostEqual(actual, expected, 5)
            self.assertAlmostEqual(
                score_feature(x, slices), compute_penalized_information(xs, labels), 5
            )

    def test_the_forest_is_the_best_of_all_that_can_be_enumerated(self):
        rng = random.Random(4)
        for _ in range(10):
            scores = {j: {} for j in "abcde"}
            for i, j in rng.sample(list(combinations(scores, 2)), 6):
                scores[i][j] = scores[j][i] = rng.random()
            totals = []
            for choice in product(*[[None, *partners] for partners in scores.values()]):
                parents, ancestors = dict(zip(scores, choice)), list(scores)
                for _ in scores:
                    ancestors = list(map(parents.get, ancestors))
                if not any(ancestors):  # no cycle
                    totals.append(sum(scores[j][p] for j, p in parents.items() if p))
            parents = link_features(scores).parents
            self.assertAlmostEqual(sum(scores[j][p] for j, p in parents.items()), max(totals))

    def test_the_next_best_earlier_partner_is_the_second_parent(self):
        scores = {"a": {"b": 9, "c": 2}, "b": {"a": 9, "c": 5}, "c": {"a": 2, "b": 5}}
        self.assertEqual(
            link_features(scores), ({"b": "a", "c": "b"}, [["c", "b", "a"], ["c", "a"]])
        )

    def test_columns_of_many_values_are_not_paired(self):
        columns = dict.fromkeys("ab", encode_column([0, 1, 2, 3] * 20))
        for limit, parents in [(2 * 4 * 4, {"b": "a"}), (2 * 4 * 4 - 1, {})]:
            with patch.object(FeatureDependencies, "MAX_TABLE_ENTRIES", limit):
                self.assertEqual(
                    find_dependencies(columns, slice_groups([40, 40]), 2).parents, parents
                )

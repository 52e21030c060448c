"""The weighted model as a whole. test_terms.py tests each kind of term."""

import math
import pickle
import random
from itertools import product
from statistics import fmean
from unittest.mock import patch

from support import DATA, Case, make_random_partition

import TermTraining
from ColumnarPartition import convert_to_columnar
from CountTerms import InteractionTerm, NumberCategoryTerm
from Evaluation import cross_validate, read_table
from JointGaussianTerm import JointGaussianTerm
from KDE import KDE
from Partition import Example, Partition, read_arff
from TreeBayes import TreeBayes, to_network
from WeightedBayes import WeightedBayes


def make_partition(rows):
    """A partition of (features, label) pairs. A feature is numeric if it has an int or a float."""
    numeric = [j for j in rows[0][0] if any(type(x[j]) in (int, float) for x, _ in rows)]
    data = [Example({j: str(value) for j, value in x.items()}, int(k)) for x, k in rows]
    F = {j: sorted({e.features[j] for e in data} - {"?"}) for j in rows[0][0] if j not in numeric}
    F = {j: F.get(j, []) for j in rows[0][0]}
    return Partition(data, F, max(e.label for e in data) + 1, numeric=numeric)


def generate_rows(make_row, n, seed=0):
    rng = random.Random(seed)
    return [make_row(rng) for _ in range(n)]


def measure_model(model, rows):
    """The accuracy and the log loss."""
    posteriors = [*zip(*batch.posterior) for batch in model.predict_batches([x for x, _ in rows])]
    pairs = [(P, int(k)) for P, (_, k) in zip(posteriors, rows, strict=True)]
    return fmean(P[k] == max(P) for P, k in pairs), fmean(-math.log(P[k]) for P, k in pairs)


def get_kinds(model):
    return {type(term) for term, weight in model.term_sum.terms if weight > 0}


# Distributions. Each function draws one row.


def draw_difference(rng):
    k, level = rng.randrange(2), rng.gauss(0, 1)
    return {"before": level + k, "after": level + 1.4 * k + rng.gauss(0, 0.1)}, k


def draw_copies(rng):
    k = rng.randrange(3)
    x, a = rng.gauss(k, 1), (k + rng.choice([0, 0, 0, 1, 2])) % 3
    b = a if rng.random() < 0.9 else rng.randrange(3)
    return {"x": x, "near": x + rng.gauss(0, 0.3), "a": str(a), "b": str(b)}, k


def draw_xor(rng):
    a, b = rng.random() < 0.5, rng.random() < 0.7
    return {"a": a, "b": b, "hint": rng.gauss(a ^ b, 1)}, a ^ b


def draw_parity(rng):
    """Each pair of the three is dependent, but only all three determine the class."""
    a, b, c = (rng.random() < 0.75 for _ in range(3))
    return {"a": a, "b": b, "c": c}, a ^ b ^ c


def draw_code(rng):
    store = rng.randrange(60)
    k = random.Random(store).randrange(3)
    return {"store": store, "hint": rng.gauss(k, 1)}, k


def draw_every_kind(rng, missing=0.0):
    x, k = draw_code(rng)
    k = k if rng.random() < 0.7 else rng.randrange(3)
    bits, _ = next(row for row in iter(lambda: draw_parity(rng), None) if row[1] == (k == 1))
    level = rng.gauss(0, 1)
    x |= {**bits, "before": level, "after": level + rng.gauss(k / 9, 0.1), "own": rng.gauss(k, 1)}
    return {j: "?" if rng.random() < missing else value for j, value in x.items()}, k


class Accuracy(Case):
    def assertLearns(self, make_row, n, min_accuracy):
        model = WeightedBayes(make_partition(generate_rows(make_row, n)))
        accuracy, _ = measure_model(model, generate_rows(make_row, 300, seed=1))
        self.assertGreaterEqual(accuracy, min_accuracy)
        return model

    def test_a_difference_of_two_numbers(self):
        self.assertIn(JointGaussianTerm, get_kinds(self.assertLearns(draw_difference, 400, 0.95)))

    def test_integer_codes(self):
        self.assertIn(NumberCategoryTerm, get_kinds(self.assertLearns(draw_code, 600, 0.99)))

    def test_an_interaction_of_three_features(self):
        self.assertIn(InteractionTerm, get_kinds(self.assertLearns(draw_parity, 600, 1)))

    def test_many_classes_along_one_number(self):
        def draw_row(rng):
            k = rng.randrange(80)
            return {"x": rng.gauss(k, 0.15)}, k

        _, loss = measure_model(
            self.assertLearns(draw_row, 1600, 0.98), generate_rows(draw_row, 99)
        )
        self.assertLess(loss, 0.2)

    def test_an_interaction_among_many_uninformative_features(self):
        def draw_row(rng):
            x = {f"c{j}": rng.random() < 0.5 for j in range(45)}
            x |= {f"n{j}": rng.random() for j in range(45)}
            return x, x["c7"] ^ (x["n30"] < 0.5)

        self.assertLearns(draw_row, 400, 0.93)

    def test_more_numbers_than_rows_do_not_make_it_overconfident(self):
        def make_row(rng):
            k = rng.randrange(2)
            return {f"x{j}": rng.gauss(k * (j < 20), 1) for j in range(300)}, k

        test_rows = generate_rows(make_row, 100, seed=99)
        for seed in range(5):
            model = WeightedBayes(make_partition(generate_rows(make_row, 30, seed)))
            self.assertLess(measure_model(model, test_rows)[1], math.log(2), seed)

    def test_a_threshold_is_found_exactly(self):
        model = WeightedBayes(make_partition([({"x": x}, 37 <= x < 141) for x in range(250)]))
        self.assertEqual(model.predict([{"x": x} for x in (36, 37, 140, 141)]), [0, 1, 1, 0])

    def test_a_rare_class_in_a_tail(self):
        model = WeightedBayes(make_partition([({"x": x}, x >= 7984) for x in range(8000)]))
        self.assertEqual(model.predict([{"x": 7950}, {"x": 7992}]), [0, 1])

    def test_a_missing_number_can_be_the_evidence(self):
        data = make_partition([({"x": "?" if i % 2 else i}, i % 2) for i in range(60)])
        self.assertEqual(WeightedBayes(data).predict([{"x": "?"}, {"x": "30"}]), [1, 0])
        self.assertEqual(WeightedBayes(data, missing="ignore").explain({"x": "?"}), {"x": [0, 0]})

    def test_an_outlier_or_a_few_missing_numbers_do_not_hide_a_difference(self):
        rows, test = generate_rows(draw_difference, 400), generate_rows(draw_difference, 300, 1)
        rows[0][0]["before"] = rows[0][0]["after"] = 1e9
        for x, _ in rows[1:50]:
            x["after"] = "?"
        self.assertGreater(measure_model(WeightedBayes(make_partition(rows)), test)[0], 0.95)

    def test_blanking_a_column_is_about_as_good_as_training_without_it(self):
        distributions = [draw_difference, draw_copies, draw_xor, draw_parity, draw_code]
        for make_row, seed in product(distributions, range(3)):
            rows, test = generate_rows(make_row, 500, seed), generate_rows(make_row, 500, seed + 9)
            model = WeightedBayes(make_partition(rows))
            self.assertGreaterEqual(min(weight for _, weight in model.term_sum.terms), 0)
            for j in model.F:
                with self.subTest(make_row.__name__, seed=seed, blanked=j):
                    others = [({i: x[i] for i in x if i != j}, k) for x, k in rows]
                    blanked = [(x | {j: "?"}, k) for x, k in test]
                    accuracy, loss = measure_model(model, blanked)
                    expected = measure_model(WeightedBayes(make_partition(others)), test)
                    self.assertGreater(accuracy, expected[0] - 0.12)
                    self.assertLess(loss, expected[1] + 0.2)

    def test_its_log_loss_is_below_the_tree_models_on_real_rows(self):
        data = read_table(DATA / "adult.csv")
        ours, tree = (cross_validate(data, 3, model=kind) for kind in (WeightedBayes, TreeBayes))
        self.assertLess(ours["log_loss"], tree["log_loss"] - 0.02)


class Weights(Case):
    def test_copies_of_a_column_share_one_weight(self):
        rng = random.Random(2)
        rows = [(dict.fromkeys("abcde", str(k ^ (rng.random() < 0.2))), k) for k in [0, 1] * 300]
        model = WeightedBayes(make_partition(rows), tree=False)
        self.assertClose(list(model.weights.values()), [0.2] * 5, 0.02)
        self.assertClose(model.predict_proba(dict.fromkeys("abcde", "1")), [0.2, 0.8], 0.04)

    def test_no_term_gains_by_memorizing_rows(self):
        def draw_row(rng):
            x = {f"n{j}": rng.random() for j in range(30)}
            x |= {"ticket": str(rng.randrange(150)), "code": rng.randrange(50)}
            return x, rng.randrange(2)

        rows, test = generate_rows(draw_row, 400), generate_rows(draw_row, 400, seed=1)
        # Samples of different sizes must still contain the rows that are left out of them.
        sizes = {"FIT_ROW_COUNT": 200, "STRUCTURE_ROW_COUNT": 250, "INTERACTION_ROW_COUNT": 300}
        with patch.multiple(TermTraining, **sizes):
            sampled = WeightedBayes(make_partition(rows))
        for model in (sampled, WeightedBayes(make_partition(rows))):
            self.assertLess(measure_model(model, test)[1], math.log(2) + 0.15)

    def test_classes_of_one_row_do_not_lower_the_weights(self):
        rows = [({"x": k + i / 100}, k) for k in (0, 1) for i in range(20)]
        rows += [({"x": k}, k) for k in range(2, 30)]
        model = WeightedBayes(make_partition(rows))
        self.assertGreaterEqual(min(model.weights["x"], model.number_weights["x"]), 1)
        self.assertEqual(model.classify({"x": 17}), 17)

    def test_priors_are_not_learned_from_the_balanced_sample(self):
        def draw_row(rng):
            k = rng.random() < 0.1
            return {"a": str(int(k ^ (rng.random() < 0.25)))}, k

        data = make_partition(generate_rows(draw_row, 4000))
        equal = WeightedBayes(data, priors="equal")
        self.assertClose(equal.predict_proba({"a": "1"}), [0.25, 0.75], 0.04)
        self.assertClose(equal.predict_proba({"a": "new"}), [0.5, 0.5], 0.04)
        self.assertClose(WeightedBayes(data).predict_proba({"a": "1"}), [0.75, 0.25], 0.04)

    def test_the_unit_of_a_number_does_not_matter(self):
        rng, posteriors = random.Random(13), []
        rows = [(rng.randrange(-20, 20) + 15 * k, rng.randrange(9), k) for k in [0, 1] * 40]
        for unit in (1, 2.0**980, 2.0**-1060):
            data = make_partition([({"x": x * unit, "z": z}, k) for x, z, k in rows])
            posteriors.append(WeightedBayes(data).predict_proba({"x": 3 * unit, "z": 4}))
            self.assertClose(posteriors[-1], posteriors[0], 1e-6)


class Interface(Case):
    def test_explain_one_row_a_batch_and_a_pickled_copy_agree(self):
        rows = generate_rows(lambda rng: draw_every_kind(rng, missing=0.03), 700)
        test = [x for x, _ in generate_rows(lambda rng: draw_every_kind(rng, missing=0.2), 20, 1)]
        test[0] |= {"a": "new", "store": 1000}
        test += [x for x, _ in generate_rows(draw_every_kind, 9, seed=2)]
        test = [{j: str(value) for j, value in x.items()} for x in test]
        kinds = set()
        for missing, smoothing in product(["category", "ignore"], [0, 1]):
            model = WeightedBayes(make_partition(rows), missing=missing, smoothing=smoothing)
            kinds |= get_kinds(model)
            model.classify(test[-1])  # These fill caches, which must stay out of the pickle.
            model.explain(test[-1])
            stored = pickle.loads(pickle.dumps(model))
            by_row = [*zip(*scores) for scores in stored.score_batch(test)]
            for x, scores in zip(test, by_row, strict=True):
                self.assertClose(model.predict_log_scores(x), scores)
                parts = zip(model.log_class, *model.explain(x).values(), strict=True)
                self.assertClose(list(map(sum, parts)), scores)
                self.assertEqual(list(model.explain(x)), list(x))
                for j, terms in model.get_column_terms(model.make_table([x])).items():
                    self.assertClose(model.explain(x)[j], [term for [term] in terms(slice(0, 1))])
        self.assertEqual(len(kinds), 5)

    def test_the_attributes_describe_every_feature(self):
        model = WeightedBayes(
            make_partition([(x | {"one": 1}, k) for x, k in generate_rows(draw_xor, 300)])
        )
        self.assertEqual(
            [list(model.parents), list(model.weights)], [["a", "b", "hint", "one"]] * 2
        )
        self.assertTrue(model.parents["a"] == "b" or model.parents["b"] == "a")
        self.assertEqual([list(model.edges), list(model.number_weights)], [["hint", "one"]] * 2)
        self.assertEqual([model.edges["one"], model.number_weights["one"]], [[], 0])
        self.assertGreater(model.number_weights["hint"], 0)

    def test_both_features_of_an_interaction_explain_it(self):
        model = WeightedBayes(make_partition(generate_rows(draw_xor, 300)))
        terms = model.explain({"a": True, "b": False, "hint": "?"})
        self.assertGreater(min(terms[j][1] - terms[j][0] for j in "ab"), 1)

    def test_without_the_tree_no_term_reads_two_features(self):
        model = WeightedBayes(make_partition(generate_rows(draw_every_kind, 400)), tree=False)
        self.assertEqual(set(model.parents.values()), {None})
        self.assertFalse(
            {type(t) for t, _ in model.term_sum.terms} & {InteractionTerm, JointGaussianTerm}
        )

    def test_training_twice_gives_the_same_model(self):
        data = make_partition(generate_rows(draw_every_kind, 300))
        with patch.object(TermTraining, "FIT_ROW_COUNT", 100):
            self.assertEqual(WeightedBayes(data).term_sum, WeightedBayes(data).term_sum)

    def test_unseen_values_are_skipped_unless_refused(self):
        data = make_partition([({"a": "xy"[k], "noise": "n"}, k) for k in [0, 1] * 9])
        self.assertEqual(WeightedBayes(data).explain({"a": "z", "noise": "n"})["a"], [0, 0])
        self.assertEqual(WeightedBayes(data).classify({"a": "Y", "noise": "n"}), 1)
        with self.assertRaises(KeyError):
            WeightedBayes(data, unseen="error").classify({"a": "x", "noise": "z"})

    def test_training_values_are_matched_to_a_hand_made_domain(self):
        data = [Example({"a": value}, k) for value, k in [(4, 0), ("4.0", 0), ("", 1), ("5", 1)]]
        model = WeightedBayes(Partition(data, {"a": ["4", "5", "6", ""]}, 2), missing="ignore")
        self.assertEqual(model.F, {"a": ["4", "5", "6"]})
        self.assertEqual(model.term_sum.terms[0].term.counts["4",], [2, 0])
        with self.assertRefused("'5'", "lacks"):
            WeightedBayes(Partition(data, {"a": ["4"]}, 2))

    def test_bad_options_and_a_network_are_refused(self):
        data = read_arff(DATA / "tennis_train.arff")
        for options in ({"smoothing": -1}, {"missing": "drop"}, {"density": KDE()}):
            with self.assertRefused(*options):
                WeightedBayes(data, **options)
        with self.assertRefused("weighted", "TreeBayes"):
            to_network(WeightedBayes(data))

    def test_any_small_table_gets_probabilities_and_no_empty_class_gets_any(self):
        rng, numeric = random.Random(14), ["empty", "constant", "extreme", "other"]
        for _ in range(300):
            data = make_random_partition(rng, rng.randint(0, 12), rng.randint(1, 5), missing=True)
            data.numeric = {j for j in numeric if rng.random() < 0.7}
            data.F |= {j: [] for j in sorted(data.numeric)}
            for example in data.data:
                numbers = rng.choices(["?", "0", "1", "5e-324", "-1e300", "1e300"], k=2)
                example.features |= zip(numeric, ["?", "7", *numbers])
                example.label = None if rng.random() < 0.1 else example.label
            model = WeightedBayes(
                data,
                smoothing=rng.choice([0, 1, 1e100]),
                missing=rng.choice(["category", "ignore"]),
                priors=rng.choice(["data", "equal"]),
            )
            labels = {example.label for example in data.data} - {None}
            for example in data.data if labels else []:
                P = model.predict_proba(example.features)
                self.assertAlmostEqual(sum(P[k] for k in labels), 1)


class Folds(Case):
    def test_no_label_in_a_fold_affects_its_model(self):
        rng, rows = random.Random(15), generate_rows(draw_every_kind, 400)
        fold = rng.sample(range(400), 130)
        relabelled = [(x, rng.randrange(3) if i in fold else k) for i, (x, k) in enumerate(rows)]
        sizes = {"FIT_ROW_COUNT": 100, "STRUCTURE_ROW_COUNT": 220, "INTERACTION_ROW_COUNT": 250}
        with patch.multiple(TermTraining, **sizes):
            [first], [second] = (
                list(WeightedBayes.train_folds(make_partition(r), [fold]))
                for r in (rows, relabelled)
            )
        self.assertEqual(sum(first.class_counts), 270)
        self.assertEqual((first.term_sum, first.log_class), (second.term_sum, second.log_class))

    def test_on_categories_a_folds_model_is_that_of_the_other_rows(self):
        rows = generate_rows(draw_parity, 90)
        rows[4] = ({"a": "only in the fold", "b": True, "c": "?"}, 2)
        data = convert_to_columnar(make_partition(rows))
        data.collected = {"a", "c"}
        folds = [range(i, 90, 3) for i in range(3)]
        for fold, model in zip(folds, WeightedBayes.train_folds(data, folds), strict=True):
            expected = WeightedBayes(data.take([i for i in range(90) if i not in fold]))
            self.assertEqual(set(model.F["a"]), set(expected.F["a"]))
            for x, _ in rows[:9]:
                self.assertClose(model.predict_proba(x), expected.predict_proba(x), 1e-5)

    def test_a_fold_may_hide_any_of_hundreds_of_classes(self):
        data = make_partition([({"x": k}, k) for k in [*range(256)] * 2])
        [model] = WeightedBayes.train_folds(data, [[0, 256, 1]])
        self.assertEqual(model.class_counts[:3], [0, 1, 2])

"""The batch classifier base, and the batch naive model against the kit's."""

import math
import pickle
import random
from itertools import product

from support import DATA, Case, compute_exact_scores, make_random_partition

from BatchClassifier import BatchClassifier
from BatchNaiveBayes import BatchNaiveBayes, convert_to_batch_model
from BatchScoring import MIN_PACKED_ROWS, PredictionBatch, choose_classes
from ColumnarPartition import get_table, select_training_rows
from Evaluation import read_table
from FoldCounts import iterate_fold_models
from KDE import KDE
from NaiveBayes import NaiveBayes, ZeroProbabilityError, choose_class, compute_posterior
from Partition import DataError, Example, Partition, read_arff
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

TABLE_MODELS = [BatchNaiveBayes, TreeBayes, WeightedBayes]


def make_mixed_partition(rng, n, K):
    """A random partition with missing values and the numeric feature x."""
    data = make_random_partition(rng, n, K, missing=True)
    data.F["x"], data.numeric = [], {"x"}
    for example in data.data:
        example.features["x"] = str(rng.choice(["?", rng.randrange(3), rng.random()]))
    return data


def list_scores(model, examples):
    return [row for scores in model.score_batch(examples) for row in zip(*scores)]


class AgreementWithTheKit(Case):
    def test_counts_and_tables_are_equal(self):
        rng = random.Random(19)
        for n in [0, 1, 5, 40, 700] * 10:
            data = make_random_partition(rng, n, rng.choice([1, 2, 3, 12]), missing=True)
            options = {
                "missing": rng.choice(["category", "ignore"]),
                "smoothing": rng.choice([0.5, 1]),
            }
            model, expected = BatchNaiveBayes(data, **options), NaiveBayes(data, **options)
            self.assertIsInstance(model, NaiveBayes)
            for name in ("class_counts", "value_counts", "F", "log_class", "log_feature"):
                self.assertEqual(getattr(model, name), getattr(expected, name))

    def test_scores_posteriors_and_classes_are_equal(self):
        rng = random.Random(14)
        for n in [1, 5, 40, MIN_PACKED_ROWS + 100] * 10:
            data = make_mixed_partition(rng, n, rng.choice([1, 2, 3, 12]))
            training = data.take(range(min(n, 9)))
            options = {"unseen": "skip", "density": rng.choice([None, KDE()])}
            model, kit = BatchNaiveBayes(training, **options), NaiveBayes(training, **options)
            self.assertEqual(model.predict(data), kit.predict(data))
            batch = next(model.predict_batches(data))
            rows = zip(data.data[:20], zip(*batch.scores), zip(*batch.posterior))
            for example, scores, posterior in rows:
                x = example.features
                self.assertClose(scores, kit.predict_log_scores(x), 1e-7)
                self.assertClose(posterior, kit.predict_proba(x))
                self.assertClose(model.predict_proba(x), posterior)
                self.assertClose(model.explain(x)["x"], kit.explain(x)["x"], 1e-7)

    def test_posteriors_of_two_classes_are_equal_at_extreme_scores(self):
        rows = list(product([-math.inf, -1e300, -800.0, -3.7, -1e-17, 0.0, 2.5], repeat=2))[1:]
        batch = PredictionBatch(list(zip(*rows)), [])
        self.assertEqual(batch.posterior_by_row, list(map(compute_posterior, rows)))

    def test_random_tables_agree_with_fractions(self):
        rng, tie_count = random.Random(1), 0
        for _ in range(200):
            data = make_random_partition(rng, rng.randint(0, 14), rng.choice([2, 3, 12]), True)
            missing = rng.choice(["category", "ignore"])
            xs = [{j: rng.choice([*values, "?"]) for j, values in data.F.items()} for _ in range(4)]
            exact = [compute_exact_scores(data, x, missing=missing) for x in xs]
            tie_count += sum(scores.count(max(scores)) > 1 for scores in exact)
            model = BatchNaiveBayes(data, unseen="skip", missing=missing)
            self.assertEqual(model.predict(xs), [scores.index(max(scores)) for scores in exact])
        self.assertGreater(tie_count, 50)

    def test_packed_sums_keep_ties_and_zero_counts(self):
        rng = random.Random(23)
        for smoothing in [0, 1e-100, 1] * 8:
            data = make_random_partition(rng, 12, rng.choice([2, 3, 7]))
            predicted = BatchNaiveBayes(data, smoothing=smoothing).predict(
                data.take([*range(12)] * 90)
            )
            self.assertEqual(predicted, NaiveBayes(data, smoothing=smoothing).predict(data) * 90)

    def test_choose_classes_equals_choose_class(self):
        rng, values = random.Random(2), [-0.1 - 0.2, -0.3, -0.3 - 1e-10, -1, -math.inf]
        for K in (1, 2, 3, 6):
            rows = [rng.choices(values, k=K) for _ in range(300)]
            rows = [row for row in rows if max(row) > -math.inf]
            self.assertEqual(choose_classes(list(zip(*rows))), list(map(choose_class, rows)))

    def test_fold_models_equal_retraining(self):
        rng = random.Random(5)
        for missing in ["category", "ignore"] * 6:
            records = [
                {"a": rng.choice("pqrstuP?"), "x": rng.random(), "y": "uvw"[i % 3]}
                for i in range(24)
            ]
            data = select_training_rows(read_table(records))
            folds = [range(0, 1), range(1, 15), range(15, 24)]
            options = {"missing": missing, "unseen": "skip", "density": rng.choice([None, KDE()])}
            for rows, (model, fold) in zip(folds, iterate_fold_models(data, folds, **options)):
                rest = data.take([row for row in range(24) if row not in rows])
                expected = list_scores(BatchNaiveBayes(rest, **options), fold)
                self.assertClose(sum(list_scores(model, fold), ()), sum(expected, ()), 1e-7)


class ValueMatching(Case):
    def setUp(self):
        examples = [Example({"n": "4"}, 0), Example({"n": "Five"}, 1)]
        self.data = Partition(examples, {"n": ["4", "Five"]}, 2)

    def test_by_default_a_value_outside_the_domain_raises_key_error(self):
        model = BatchNaiveBayes(self.data)
        for text in ("?", "", None, "five"):
            with self.assertRaisesRegex(KeyError, "'n'.*does not occur"):
                model.classify({"n": text})
        for value in (4.0, "4.0", " 4"):
            self.assertEqual(model.explain({"n": value}), model.explain({"n": "4"}))
        with self.assertRaisesRegex(KeyError, "n"):
            model.classify({})

    def test_other_spellings_match(self):
        for options in ({"unseen": "skip"}, {"missing": "ignore"}):
            model = BatchNaiveBayes(self.data, **options)
            for value in ("?", "", None, math.nan):
                self.assertEqual(model.explain({"n": value}), {"n": [0, 0]})
            for value in ("4.0", " 4", 4, 4.0):
                self.assertEqual(model.explain({"n": value}), model.explain({"n": "4"}))
        model = BatchNaiveBayes(self.data, unseen="skip")
        self.assertEqual(model.predict([{"n": "FIVE"}, {"n": "six"}]), [1, 0])

    def test_training_values_match_the_domain(self):
        self.data.data[0].features["n"] = 4.0
        self.assertEqual(BatchNaiveBayes(self.data).count("n", "4", 0), 1)
        self.data.data[0].features["n"] = "6"
        with self.assertRefused("'6'", "F['n']"):
            BatchNaiveBayes(self.data)

    def test_an_empty_string_that_F_lists_is_a_value(self):
        data = Partition([Example({"n": ""}, 1), Example({"n": "a"}, 0)], {"n": ["a", ""]}, 2)
        model = BatchNaiveBayes(data)
        self.assertEqual((model.F, model.classify({"n": ""})), (data.F, 1))
        self.assertEqual(BatchNaiveBayes(data, missing="ignore").F, {"n": ["a"]})


class BaseClass(Case):
    def test_every_method_derives_from_score_batch(self):
        class SignClassifier(BatchClassifier):
            def score_batch(self, examples):
                for x in examples:
                    yield [[0.0], [x]]

        model, fractions = SignClassifier(), []
        self.assertEqual(model.predict_log_scores(2), [0, 2])
        self.assertClose(model.predict_proba(math.log(3)), [0.25, 0.75])
        self.assertEqual(model.classify(0), 0)
        self.assertEqual(model.predict([-1, 1], lambda _, done: fractions.append(done)), [0, 1])
        self.assertEqual(fractions, [0.5, 1])

    def test_an_override_applies_whether_or_not_data_was_read(self):
        for base in TABLE_MODELS:

            class Inverted(base):
                def classify(self, x_test):
                    return 1 - super().classify(x_test)

            class Reversed(base):
                def predict_log_scores(self, x_test):
                    return super().predict_log_scores(x_test)[::-1]

            for model_class in (Inverted, Reversed):
                data = read_table(DATA / "tennis_train.arff")
                expected = [1 - k for k in base(data).predict(data)]
                model = model_class(data)
                self.assertEqual(model.predict(data), expected)
                self.assertEqual(model.predict([e.features for e in data.data]), expected)
                self.assertEqual(model.predict(data), expected)

    def test_a_converted_kit_model_keeps_its_overrides(self):
        class Inverted(NaiveBayes):
            def classify(self, x_test):
                return 1 - super().classify(x_test)

        data = read_arff(DATA / "tennis_train.arff")
        for kit in (NaiveBayes(data), Inverted(data)):
            model = convert_to_batch_model(kit)
            self.assertEqual(model.predict(get_table(data)), kit.predict(data))
            self.assertIs(convert_to_batch_model(model), model)

    def test_independence_of_terms(self):
        data = read_table([{"a": v, "b": v, "y": i % 2} for i, v in enumerate("ppqq" * 10)])
        models = [BatchNaiveBayes(data), TreeBayes(data, tree=False)]
        models += [TreeBayes(data), WeightedBayes(data)]
        self.assertEqual([m.has_independent_terms for m in models], [True, True, False, False])

    def test_a_row_of_probability_zero_is_located(self):
        model = BatchNaiveBayes(
            read_table(self.write_file("r.csv", "a,b,y\np,r,u\nq,s,v\n")), smoothing=0
        )
        test = read_table(self.write_file("e.csv", "a,b,y\np,r,u\n\np,s,v\n"), like=model)
        with self.assertRaisesRegex(ZeroProbabilityError, "e.csv, line 4"):
            model.predict(test)
        with self.assertRaisesRegex(ZeroProbabilityError, "example 20001"):
            model.predict([{"a": "p", "b": "r"}] * 20_000 + [{"a": "p", "b": "s"}])

    def test_one_row_is_not_a_frame(self):
        model = BatchNaiveBayes(read_table(DATA / "tennis_train.arff"))
        frame = type("Frame", (dict,), {"columns": []})()
        with self.assertRefused("predict_batches"):
            model.predict_proba(frame)

    def test_dictionaries_go_through_the_schema(self):
        path = self.write_file(
            "t.csv", 'Income,y\n"$1,000.00",u\n"$2,500.50",u\n$70.00,v\n-999,v\n'
        )
        for model_class in TABLE_MODELS:
            model = model_class(read_table(path, na="-999"))
            expected = model.predict_proba({"Income": 2000})
            self.assertEqual(model.predict_proba({" Income ": "$2,000.00"}), expected)
            self.assertEqual(model.explain({"Income": -999}), model.explain({"Income": None}))
            self.assertEqual(model.ranges, {"Income": (70, 2500.5)})

    def test_one_row_scores_exactly_as_in_a_batch(self):
        rng, plain_count = random.Random(4), 0
        categories = ["p", "q", "1", "?", "P", " p", "new", None, 1, 1.0, True]
        numbers = [
            1,
            2.5,
            "3",
            " 4 ",
            "1e1",
            "2.500",
            "-999",
            "1,500",
            "1_0",
            "inf",
            "nan",
            10**400,
        ]
        numbers += ["?", None, math.nan, True, "$2", "1.5e301"]

        def try_scoring(score, x):
            try:
                return list(score(x))
            except DataError, KeyError:
                return "refused"

        for number_format, na, model_class in product(
            ["{}.5", "${}.50", "1.{}00,25"], [None, "-999,q"], TABLE_MODELS
        ):
            lines = [
                f"{'pq1?'[i % 4]};{'pq'[i % 2]};{number_format.format(i % 9)};{i % 9 // 5}"
                for i in range(72)
            ]
            path = self.write_file("t.csv", "\n".join(["a;b;x;y", *lines]))
            model = model_class(read_table(path, na=na), unseen=rng.choice(["skip", "error"]))
            for a, number in product(categories, numbers):
                x = {"a": rng.choice([a, "p"]), "b": "p", "x": number}
                plain_count += model.parse_plain_row(x) is not None
                expected = try_scoring(lambda x, model=model: list_scores(model, [x])[0], x)
                self.assertEqual(try_scoring(model.predict_log_scores, x), expected, x)
        self.assertGreater(plain_count, 200)

    def test_every_value_of_a_hand_made_domain_is_distinct(self):
        values = ["1", "1.0", "NA", "nan", "None", "a", "A", " b", "b.", "?", "True", "true"]
        data = Partition([Example({"n": v}, k) for k, v in enumerate(values)], {"n": values}, 12)
        model, rows = BatchNaiveBayes(data), [example.features for example in data.data]
        self.assertEqual(list(map(model.classify, rows)), list(range(12)))
        self.assertEqual(model.predict(rows), list(range(12)))

    def test_no_examples_give_no_predictions(self):
        data = read_table(DATA / "tennis_train.arff")
        for model_class in TABLE_MODELS:
            self.assertEqual(model_class(data).predict([]), [])

    def test_a_pickle_holds_no_cache(self):
        data = read_table([{"a": "pq"[i % 2], "x": i / 7, "y": i % 2} for i in range(200)])
        models = [model_class(data, unseen="skip") for model_class in TABLE_MODELS]
        for model in [*models, BatchNaiveBayes(data, unseen="skip", density=KDE())]:
            before, x = pickle.dumps(model), {"a": "P", "x": 3}
            expected = model.predict_proba(x)
            self.assertEqual(len(pickle.dumps(model)), len(before))
            self.assertEqual(pickle.loads(before).predict_proba(x), expected)

"""The classifier on nominal features, and partitions built or edited by hand."""

import copy
import math
import pickle
import random
from types import SimpleNamespace

from support import CENSUS, DATA, Case, compute_exact_scores, make_random_partition

from KDE import KDE
from NaiveBayes import NaiveBayes
from Partition import Example, Partition, read_arff, read_csv, read_records


def read_tennis():
    return read_arff(DATA / "tennis_train.arff")


class Exactness(Case):
    def test_random_tables_agree_with_fractions(self):
        rng, ties = random.Random(1), 0
        for _ in range(400):
            K = rng.choice([1, 2, 3, 5, 12, 30])
            data = make_random_partition(rng, rng.randint(0, 14), K, missing=rng.random() < 0.5)
            options = {
                "smoothing": rng.choice([1, 1, 2]),
                "missing": rng.choice(["category", "ignore"]),
            }
            model = NaiveBayes(data, unseen="skip", **options)
            xs = [{j: rng.choice([*values, "?"]) for j, values in data.F.items()} for _ in range(4)]
            expected_labels = []
            for x in xs:
                exact = compute_exact_scores(data, x, **options)
                expected_labels.append(exact.index(max(exact)))
                ties += exact.count(max(exact)) > 1
                self.assertClose(model.predict_log_scores(x), list(map(math.log, exact)))
                self.assertClose(model.predict_proba(x), [s / sum(exact) for s in exact])
                self.assertClose(
                    list(map(sum, zip(model.log_class, *model.explain(x).values()))),
                    model.predict_log_scores(x),
                )
            self.assertEqual(list(map(model.classify, xs)), expected_labels)
            self.assertEqual(model.predict(xs), expected_labels)
        self.assertGreater(ties, 100)

    def test_two_classes_tie_within_rounding_and_no_further(self):
        model = NaiveBayes(Partition([], {"a": ["p", "q", "r"]}, 2))
        model.log_feature["a"] = {"p": [-0.1 - 0.2, -0.3], "q": [-1 - 1e-10, -1], "r": [-1, -2]}
        self.assertEqual(model.predict([{"a": v} for v in "pqr"]), [0, 1, 0])

    def test_unsmoothed_tables_agree_with_fractions(self):
        rng, impossible = random.Random(2), 0
        for _ in range(200):
            data = make_random_partition(rng, rng.randint(1, 8), 3)
            model = NaiveBayes(data, smoothing=0)
            x = {j: rng.choice(values) for j, values in data.F.items()}
            exact = compute_exact_scores(data, x, smoothing=0)
            self.assertClose(list(map(math.exp, model.predict_log_scores(x))), exact)
            if any(exact):
                self.assertEqual(model.predict([x]), [exact.index(max(exact))])
                continue
            impossible += 1
            for method in (model.classify, model.predict_proba, lambda x, m=model: m.predict([x])):
                with self.assertRefused("probability 0 in every class"):
                    method(x)
        self.assertGreater(impossible, 10)

    def test_the_starters_helpers(self):
        model = NaiveBayes(read_tennis())
        self.assertEqual([model.count("Outlook", "Sunny", k) for k in (0, 1)], [3, 2])
        self.assertEqual((model.count("Outlook", "Overcast", 0), model.count_class(1)), (0, 9))
        logs = [model.log_prob("Outlook", "Sunny", 0), model.log_prob_class(1)]
        self.assertClose(logs, [math.log(4 / 8), math.log(10 / 16)])

    def test_equal_priors_are_shared_among_the_classes_that_have_rows(self):
        data = Partition([Example({}, k) for k in (0, 0, 0, 2)], {}, 3)
        self.assertClose(NaiveBayes(data, priors="equal").predict_proba({}), [0.5, 0, 0.5])

    def test_census_priors(self):
        model = NaiveBayes(read_csv(CENSUS[0]))
        self.assertClose(model.log_class, [-0.39003307271614496, -1.1302097192251246], 1e-14)

    def test_thousands_of_features_do_not_underflow(self):
        F = {str(j): ["a", "b"] for j in range(3000)}
        data = [Example(dict.fromkeys(F, value), k) for k, value in enumerate("ab")]
        x = {j: "ab"[int(j) > 1498] for j in F}
        self.assertClose(NaiveBayes(Partition(data, F, 2)).predict_proba(x), [0.2, 0.8])

    def test_a_class_that_never_shows_a_feature_is_not_ruled_out(self):
        data = [Example({"x": "a"}, 0), Example({"x": ""}, 1)]
        model = NaiveBayes(Partition(data, {"x": ["a", "b"]}, 2), smoothing=0, missing="ignore")
        self.assertClose(model.predict_proba({"x": "a"}), [2 / 3, 1 / 3])


class Interface(Case):
    def test_missing_features_and_unseen_values_raise_key_error(self):
        model, x = NaiveBayes(read_tennis()), read_tennis().data[0].features
        for method in (model.classify, model.explain, lambda x: model.predict([x])):
            with self.assertRaisesRegex(KeyError, "sunny.*Outlook.*Sunny"):
                method(x | {"Outlook": "sunny"})
            with self.assertRaisesRegex(KeyError, "Outlook"):
                method({})

    def test_by_default_any_string_outside_the_domain_raises_key_error(self):
        data = Partition([Example({"n": "4"}, 0), Example({"n": "5"}, 1)], {"n": ["4", "5"]}, 2)
        for value in ("?", "", "4.0", " 4", None, math.nan, 4.0):
            with self.assertRaises(KeyError):
                NaiveBayes(data).classify({"n": value})
        for lenient in (NaiveBayes(data, unseen="skip"), NaiveBayes(data, missing="ignore")):
            terms = [lenient.explain({"n": value})["n"] for value in ("?", None, 4, "4")]
            self.assertEqual(terms[:3], [[0, 0], [0, 0], terms[3]])

    def test_none_is_missing_and_not_the_category_None(self):
        partition = read_csv(self.write_file("t.csv", "a,y\nNone,u\n?,v\n?,v\n"))
        with self.assertRaises(KeyError):
            NaiveBayes(partition).classify({"a": None})
        model = NaiveBayes(partition, unseen="skip")
        for value in (None, ""):
            self.assertEqual(model.explain({"a": value})["a"], model.log_feature["a"]["?"])

    def test_categories_are_exact(self):
        partition = read_csv(self.write_file("t.csv", "a,y\n1,u\n1.0,v\np,u\n"))
        self.assertEqual(partition.F, {"a": ["1", "1.0", "p"]})
        model = NaiveBayes(partition, unseen="skip")
        self.assertEqual(model.predict([{"a": "1"}, {"a": "1.0"}, {"a": 1}]), [0, 1, 0])
        self.assertEqual(model.explain({"a": "P"}), {"a": [0, 0]})

    def test_a_data_frame_gets_a_message_that_says_what_to_call(self):
        model, frame = NaiveBayes(read_tennis()), SimpleNamespace(columns=["Wind"])
        for method in (model.predict, model.predict_proba):
            with self.assertRefused("Evaluation.predict"):
                method(frame)
        for function in (NaiveBayes, read_records):
            with self.assertRefused("Evaluation.read_table"):
                function(frame)

    def test_differently_numbered_classes_are_refused(self):
        model = NaiveBayes(read_csv(self.write_file("a.csv", "a,y\np,u\nq,v\n")))
        path = self.write_file("b.csv", "a,y\nq,v\n")
        with self.assertRefused("like=model"):
            model.predict(read_csv(path))
        self.assertEqual(model.predict(read_csv(path, like=model)), [1])

    def test_take_copies_the_rows_and_shrinks_only_collected_domains(self):
        collected = read_csv(self.write_file("t.csv", "a,y\np,u\nq,v\nr,u\n"))
        subset = collected.take([2, 1])
        self.assertEqual((subset.n, subset.K, subset.F), (2, 2, {"a": ["r", "q"]}))
        subset.data[0].features["a"] = "z"
        self.assertEqual(collected.data[2], Example({"a": "r"}, 0))
        self.assertEqual(read_tennis().take([0]).F, read_tennis().F)
        with self.assertRefused("Boolean mask"):
            collected.take([True, False, True])

    def test_an_empty_string_that_F_lists_is_a_value(self):
        data = Partition([Example({"n": ""}, 1), Example({"n": "a"}, 0)], {"n": ["a", ""]}, 2)
        model = NaiveBayes(data)
        self.assertEqual((model.F, model.classify({"n": ""})), (data.F, 1))
        self.assertEqual(NaiveBayes(data, missing="ignore").F, {"n": ["a"]})
        self.assertEqual(NaiveBayes(data, missing="ignore").log_feature["n"]["a"], [0, 0])

    def test_skipping_an_unseen_value_leaves_its_term_out(self):
        data = read_tennis()
        x = data.data[0].features | {"Outlook": "Fog"}
        skipping = NaiveBayes(data, unseen="skip").predict_log_scores(x)
        del data.F["Outlook"]
        self.assertEqual(skipping, NaiveBayes(data).predict_log_scores(x))

    def test_nothing_is_mutated_and_a_model_survives_pickle(self):
        data = read_tennis()
        xs = [example.features for example in data.data]
        before = copy.deepcopy((data.data, data.F))
        model = NaiveBayes(data)
        clone = pickle.loads(pickle.dumps(model))
        model.explain(xs[0])["Wind"].clear()
        model.predict_log_scores(xs[0]).clear()
        self.assertEqual(model.predict(iter(xs)), clone.predict(xs))
        self.assertEqual(model.log_feature, clone.log_feature)
        self.assertEqual((data.data, data.F), before)
        self.assertEqual(model.predict([]), [])

    def test_edits_to_data_and_F_reach_the_model(self):
        data = read_tennis()
        data.data[0].label = 1
        data.data[1].features["Wind"] = "Gale"
        data.F["Wind"].append("Gale")
        del data.data[-3:]
        data.n = 11
        x = data.data[1].features
        expected = list(map(math.log, compute_exact_scores(data, x)))
        self.assertClose(NaiveBayes(data).predict_log_scores(x), expected)
        data.data = data.data[:2]
        self.assertEqual(NaiveBayes(data).class_counts, [1, 1])

    def test_edits_to_F_alone_reach_the_model(self):
        data = read_tennis()
        del data.F["Outlook"]
        data.F["Wind"].append("Gale")
        model = NaiveBayes(data)
        self.assertEqual(list(model.log_feature), ["Temperature", "Humidity", "Wind"])
        self.assertClose(model.log_feature["Wind"]["Gale"], [math.log(1 / 8), math.log(1 / 12)])

    def test_later_edits_of_the_partition_do_not_reach_the_model(self):
        data = read_tennis()
        model = NaiveBayes(data)
        before = copy.deepcopy(vars(model))
        data.F["Wind"].append("Gale")
        data.classes.reverse()
        data.data.clear()
        self.assertEqual(vars(model), before)

    def test_repr_names_the_sizes_and_features(self):
        data = read_csv(self.write_file("t.csv", "a,x,y\np,1,u\nq,3,u\n"), numeric="x")
        self.assertMentions(data, "n=2", "K=1", "'a', 'x'", "'u'")
        self.assertMentions(NaiveBayes(data), "NaiveBayes", "n=2", "'a', 'x'")
        self.assertMentions(NaiveBayes(data).log_density, "Gaussian(mean=2, sd=1)")
        self.assertMentions(NaiveBayes(data, density=KDE(3)).log_density, "n=2, bandwidth=3")

    def test_a_partition_survives_pickle(self):
        self.assertEqual(pickle.loads(pickle.dumps(read_tennis())).data, read_tennis().data)

    def test_bad_partitions_and_settings_are_refused(self):
        for example, part in [(Example({"x": "a"}, -1), "0..1"), (Example({"x": "z"}, 0), "'z'")]:
            with self.assertRefused(part):
                NaiveBayes(Partition([example], {"x": ["a"]}, 2))
        for F, K, part in [({"x": []}, 2, "no values for 'x'"), ({}, 0, "at least 1")]:
            with self.assertRefused(part):
                NaiveBayes(Partition([], F, K))
        for option in [
            {"priors": "flat"},
            {"smoothing": -1},
            {"smoothing": math.nan},
            {"missing": 0},
            {"unseen": 0},
        ]:
            with self.assertRefused(*option):
                NaiveBayes(read_tennis(), **option)

    def test_oversized_tables_are_refused_by_name(self):
        with self.assertRefused("'id'", "limit"):
            NaiveBayes(Partition([], {"id": list(map(str, range(5000))), "x": ["a"]}, 4000))

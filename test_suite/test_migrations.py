"""Every stored pickle of 1.0.0, 2.0.0 and 3.0.0 opens, and predicts as it did."""

import os
import pickle
import subprocess
import sys

from support import DATA, ROOT, Case

from BatchNaiveBayes import BatchNaiveBayes
from ColumnarPartition import get_table
from Documents import BernoulliNB, MultinomialNB, read_labelled
from Evaluation import predict, read_table, train
from Factor import normalize
from KDE import KDE
from Migrations import load_pickle
from NaiveBayes import NaiveBayes
from Partition import Example, read_arff
from TreeBayes import to_network

FIXTURES = ROOT / "test_suite"


def load_plainly(path):
    return pickle.loads(path.read_bytes())


def load_both_ways(name):
    """The fixture by load_pickle and by pickle.load, and each once more after a round trip."""
    loaded = [load(FIXTURES / f"{name}.pickle") for load in (load_pickle, load_plainly)]
    return loaded + [pickle.loads(pickle.dumps(stored)) for stored in loaded]


class Opening(Case):
    def test_load_pickle_opens_every_fixture(self):
        self.assertEqual(len([load_pickle(path) for path in FIXTURES.glob("*.pickle")]), 15)

    def test_pickle_load_needs_no_prior_import(self):
        script = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
        environment = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'extensions'}"}
        for path in FIXTURES.glob("*_[23].0.pickle"):
            if not path.name.startswith("partitions"):
                command = [sys.executable, "-c", script, path]
                result = subprocess.run(command, env=environment, capture_output=True, text=True)
                self.assertEqual((path.name, result.stderr), (path.name, ""))

    def test_load_pickle_opens_the_pickles_of_this_release(self):
        for data in (read_arff(DATA / "zoo_train.arff"), read_table(DATA / "zoo_train.arff")):
            path = self.write_file("new.pickle", pickle.dumps((data, NaiveBayes(data))))
            loaded, model = load_pickle(path)
            self.assertEqual((type(loaded), loaded.data), (type(data), data.data))
            self.assertEqual(model.predict(loaded), NaiveBayes(data).predict(data))


class TableModels(Case):
    def test_3_0(self):
        for cases in load_both_ways("models_3.0"):
            self.assertEqual(len(cases), 8)
            for name, case in cases.items():
                with self.subTest(name):
                    self.check_case_3_0(**case)

    def check_case_3_0(self, model, rows, probabilities, predictions, test_csv):
        for x, expected in zip(rows, probabilities, strict=True):
            self.assertClose(model.predict_proba(x), expected, 1e-12)
        self.assertEqual(model.predict(rows), predictions)
        if test_csv:  # Alone, 1.155 could be a decimal; the stored style says that it is not.
            test = read_table(self.write_file("test.csv", test_csv), like=model)
            self.assertEqual(predict(model, test), predictions)
            self.assertEqual([example.features for example in test.data], rows)
            ambiguous = self.write_file("one.csv", "town;price;x;z;code\nBern;1.155 €;-999;1;p\n")
            [example] = read_table(ambiguous, like=model).data
            self.assertEqual((example.features["price"], example.features["x"]), ("1155", "?"))

    def test_2_0(self):
        cases = load_pickle(FIXTURES / "models_2.0.pickle")
        self.assertEqual(len(cases), 5)  # Gaussian, KDE, tree, and the two for text
        for model, x, expected in cases:
            self.assertClose(model.predict_proba(x), expected, 1e-12)

    def test_2_0_by_pickle_load_for_the_training_spellings(self):
        for model, x, expected in load_plainly(FIXTURES / "models_2.0.pickle"):
            x_as_trained = x | {"a": "p"} if isinstance(x, dict) else x
            self.assertClose(model.predict_proba(x_as_trained), expected, 1e-12)

    def test_1_0(self):
        data = read_table(DATA / "adult.csv", label="label")
        training, test = data.take(range(20)), data.take(range(20, data.n))
        models = load_pickle(FIXTURES / "models_1.0.pickle")
        for model, density in zip(models, [None, KDE()], strict=True):
            retrained = train(training, density=density)
            self.assertEqual(model.predict(test), retrained.predict(test))
            x = test.data[0].features
            self.assertClose(model.predict_proba(x), retrained.predict_proba(x))

    def test_1_0_has_no_counts_and_no_class_names(self):
        [model, _] = load_pickle(FIXTURES / "models_1.0.pickle")
        for method in (model.count, model.log_prob):
            with self.assertRefused("train it again"):
                method("sex", "Male", 0)
        with self.assertRefused("no class names"):
            read_table(DATA / "adult.csv", like=model)

    def test_a_stored_model_converts_to_a_network(self):
        for cases in load_both_ways("models_3.0"):
            case = cases["homework"]
            answer = to_network(case["model"]).query([case["model"].label], case["rows"][0])
            self.assertClose(answer.values, case["probabilities"][0])


class Partitions(Case):
    def test_1_0_and_2_0(self):
        for version in ("1.0", "2.0"):
            stored = load_pickle(FIXTURES / f"partitions_{version}.pickle")
            columns, examples, by_hand, model, posterior = stored
            self.assertEqual(get_table(columns).locate_row(2), "t.csv, line 6")
            for data in (columns, examples):
                self.assertEqual((data.n, data.unlabelled, data.classes), (3, 1, ["u", "v"]))
                self.assertEqual(NaiveBayes(data.take([0, 1, 2])).predict(data), [0, 1, 1])
                self.assertEqual(data.data[1], Example({"a": "q", "x": "?"}, 1))
            self.assertEqual(NaiveBayes(by_hand).predict(by_hand), [0, 1])
            self.assertClose(model.predict_proba({"a": "?"}), posterior)  # It raised no KeyError.

    def test_3_0(self):
        cases = load_pickle(FIXTURES / "partitions_3.0.pickle")
        self.assertEqual(len(cases), 4)
        for case in cases.values():
            data = case["partition"]
            self.assertEqual(BatchNaiveBayes(data).predict(data), case["predictions"])
            self.assertEqual(data.data, list(map(Example, case["rows"], case["labels"])))
            self.assertEqual(NaiveBayes(data).predict(data), case["predictions"])
        self.assertEqual([e.id for e in cases["columns"]["partition"].data], ["r1", "r2", "r4"])
        test = self.write_file("e.csv", "town;price;x;z;code\nBern;1.155 €;1;1;p\n")
        [example] = read_table(test, like=cases["styled"]["partition"]).data
        self.assertEqual(example.features["price"], "1155")


class TextModels(Case):
    def test_3_0(self):
        for cases in load_both_ways("text_models_3.0"):
            for case in cases.values():
                for text, expected in zip(case["rows"], case["probabilities"], strict=True):
                    self.assertClose(case["model"].predict_proba(text), expected, 1e-12)
                self.assertEqual(case["model"].predict(case["rows"]), case["predictions"])

    def test_corpora_of_3_0(self):
        for stored in load_both_ways("corpus_3.0"):
            for corpus in (stored["indexed"], stored["texts"]):
                for text, expected in zip(stored["rows"], stored["probabilities"], strict=True):
                    self.assertClose(MultinomialNB(corpus).predict_proba(text), expected, 1e-12)

    def test_bernoulli_1_0(self):
        stored = load_pickle(FIXTURES / "bernoulli_1.0.pickle")
        model = stored["model"]
        for document, scores in zip(stored["documents"], stored["scores"], strict=True):
            self.assertClose(model.predict_log_scores(document), scores, 1e-12)
        self.assertEqual(model.predict(stored["documents"]), stored["predictions"])
        self.assertEqual(model.discriminative_words(), stored["words"])
        self.assertEqual(model.classify("God"), 0)

    def test_models_before_3_0_keep_their_tokenizer(self):
        test = self.write_file("a.tsv", "bad\tİYİ\n")
        for stored in [load_pickle(FIXTURES / "corpus_1.0.pickle"), *load_both_ways("corpus_2.0")]:
            corpus, model = stored["corpus"], stored["model"]
            self.assertEqual((corpus.classes, corpus.take([1]).labels), (["bad", "good"], [0]))
            for text, scores in stored["scores"].items():
                self.assertClose(model.predict_log_scores(text), scores, 1e-12)
            self.assertEqual(read_labelled(test, like=model).documents, [()])
            self.assertEqual(list(BernoulliNB(corpus).explain("İYİ")), ["iyi"])


class NetworksAndReports(Case):
    def test_networks_of_1_0_and_2_0(self):
        evidence = {"FP": "true", "IP": "false", "CRP": "true"}
        loaded = [load_pickle(FIXTURES / "network_1.0.pickle"), *load_both_ways("network_2.0")]
        for net, prior in loaded:
            self.assertAlmostEqual(normalize(prior)["true"], 0.0043)
            for answer in (net.query(["Fraud"], evidence), net.marginals(evidence)["Fraud"]):
                self.assertAlmostEqual(answer["true"], 0.014983813147541)
            self.assertAlmostEqual(net.probability({"FP": "true"}), 0.054842)
            self.assertEqual(net.most_probable({"FP": "true"})["Trav"], "true")

    def test_network_of_3_0(self):
        for stored in load_both_ways("network_3.0"):
            for answer in (
                stored["factor"],
                stored["network"].query(["Fraud"], stored["evidence"]),
            ):
                self.assertAlmostEqual(answer["true"], stored["probability"], places=14)

    def test_reports_of_3_0(self):
        for stored in load_both_ways("reports_3.0"):
            self.assertEqual(stored["cross_validate"]["correct"], 131)
            self.assertEqual(stored["density"].bandwidth, 3)
            self.assertIs(stored["audit"]["predictable"], True)

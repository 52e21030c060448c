"""Model files: round trips, the stored files of each format version, and damaged files."""

import copy
import json
import math
import random
from itertools import product

from support import DATA, ROOT, Case, damage_text, make_random_partition, run_python

from BatchNaiveBayes import BatchNaiveBayes, convert_to_batch_model
from Corpora import Corpus
from Documents import BernoulliNB, MultinomialNB, read_labelled
from Evaluation import read_table
from KDE import KDE
from Migrations import load_pickle
from ModelFile import VERSION, load_model, save_model
from NaiveBayes import NaiveBayes
from Partition import DataError, read_arff
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

FIXTURES = ROOT / "test_suite/model_files"  # Never regenerate these: they stand for users' files.
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
TEST_TABLE = FIXTURES / "test.csv"


def make_kernel_model(partition, **options):
    return BatchNaiveBayes(partition, density=KDE(), **options)


TABLE_MODELS = [NaiveBayes, BatchNaiveBayes, make_kernel_model, TreeBayes, WeightedBayes]


def list_posteriors(model, examples):
    return [*zip(*batch.posterior) for batch in model.predict_batches(examples)]


def get_fixture_examples(model):
    return read_table(TEST_TABLE, like=model) if hasattr(model, "schema") else EXPECTED["texts"]


def iterate_slots(value):
    """Every (container, key) in a JSON document."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iterate_slots(value[key])


class ModelFileCase(Case):
    def reload_model(self, model, name="model.json"):
        save_model(model, self.directory / name)
        return load_model(self.directory / name)


class RoundTrips(ModelFileCase):
    def test_random_tables_give_identical_scores(self):
        rng = random.Random(1)
        for train, smoothing, _ in product(TABLE_MODELS[1:], [0, 0.5], range(10)):
            data = make_random_partition(rng, rng.choice([0, 3, 60]), rng.choice([1, 2, 5]), True)
            scale = rng.choice([1e-300, 1, 1e299])
            data.F |= {"x": [], "z": []}
            data.numeric = {"x", "z"}
            for example in data.data:
                example.features["x"] = rng.choice(["?", 1, rng.random() * scale])
                example.features["z"] = rng.gauss(example.label, 1)
            options = {"missing": rng.choice(["category", "ignore"]), "smoothing": smoothing}
            model = train(data, unseen="skip", priors=rng.choice(["data", "equal"]), **options)
            loaded = self.reload_model(model)
            self.assertEqual(list(loaded.score_batch(data)), list(model.score_batch(data)))
            for name in ("__class__", "F", "schema", "ranges", "class_counts", "unseen"):
                self.assertEqual(getattr(loaded, name), getattr(model, name))

    def test_a_real_table(self):
        data = read_table(DATA / "adult.csv", label="label")
        rows = [example.features for example in data.take(range(20)).data]
        for train in TABLE_MODELS:
            model = train(data)
            loaded = self.reload_model(model, "model.json.gz")
            for x in rows:
                expected = convert_to_batch_model(model).predict_proba(x)
                self.assertEqual(loaded.predict_proba(x), expected)
                self.assertClose(model.predict_proba(x), expected, 1e-13)
                self.assertEqual(loaded.explain(x), model.explain(x))
            self.assertEqual(loaded.ranges, {} if train is NaiveBayes else model.ranges)
        self.assertEqual(loaded.ranges["age"], (17, 90))

    def test_every_number_style_survives(self):
        for cells in [
            ("70.5 kg", "81 kg"),
            ("21°C", "3°C"),
            ("1.250,5 €", "3 €"),
            ("$1,250.50", "$-"),
            ("31/12/2024", "01/02/2024"),
            ("12/31/2024", "01/02/2024"),
            ("1:02:03", "0:00:09"),
        ]:
            rows = [{"x": cell, "y": y} for cell, y in zip(cells, "uv")]
            model = WeightedBayes(read_table(rows))
            loaded = self.reload_model(model)
            self.assertEqual((loaded.schema, loaded.numeric), (model.schema, {"x"}))
            self.assertEqual(list_posteriors(loaded, rows), list_posteriors(model, rows))

    def test_a_kit_model_keeps_its_counts_edits_and_strictness(self):
        data = read_arff(DATA / "tennis_train.arff")
        model, x = NaiveBayes(data), data.data[0].features
        model.log_class, model.log_feature["Wind"]["Weak"] = [-1, -2], [-3, -math.inf]
        loaded = self.reload_model(model)
        self.assertClose(loaded.predict_proba(x), model.predict_proba(x), 1e-13)
        self.assertEqual(loaded.count("Outlook", "Sunny", 0), 3)
        with self.assertRaises(KeyError):
            loaded.classify(x | {"Outlook": "?"})

    def test_text_models(self):
        corpus = read_labelled(DATA / "messages.csv")
        for model in (BernoulliNB(corpus), MultinomialNB(corpus, 0.3)):
            loaded, texts = self.reload_model(model), EXPECTED["texts"]
            self.assertEqual(list_posteriors(loaded, texts), list_posteriors(model, texts))
            self.assertEqual(loaded.__getstate__(), model.__getstate__())

    def test_any_string_survives(self):
        names = ['"\\', "\udcff", "北\n京"]
        model = MultinomialNB(Corpus(["a", "b", "c"], [0, 1, 2], [], names))
        self.assertEqual(self.reload_model(model).classes, names)

    def test_old_pickles_convert(self):
        def load(name):
            return load_pickle(ROOT / f"test_suite/{name}.pickle")

        cases = [(case["model"], case["rows"][0]) for case in load("models_3.0").values()]
        cases += [(model, x) for model, x, _ in load("models_2.0")]
        cases += [(load("corpus_1.0")["model"], "İYİ film")]
        x = read_table(DATA / "adult.csv", label="label").data[0].features
        cases += [(model, x) for model in load("models_1.0")]
        for model, x in cases:
            self.assertEqual(self.reload_model(model).predict_proba(x), model.predict_proba(x))

    def test_a_model_with_code_is_refused_and_the_file_is_kept(self):
        table = read_table([{"x": 1, "y": 0}, {"x": 2, "y": 1}])
        corpus = Corpus(["a"], [0], [], ["u"])
        path = self.write_file("model.json", "before")
        for model in [
            type("Custom", (NaiveBayes,), {})(table),
            type("Custom", (TreeBayes,), {})(table),
            type("Custom", (BernoulliNB,), {})(corpus),
            NaiveBayes(table, density=lambda sample: lambda xs: xs),
        ]:
            with self.assertRefused("holds no code"):
                save_model(model, path)
        with self.assertRefused("ColumnarPartition"):
            save_model(table, path)
        self.assertEqual(path.read_text(), "before")


class StoredFiles(ModelFileCase):
    def test_each_gives_its_stored_probabilities(self):
        self.assertEqual(len(EXPECTED["probabilities"]), 6)
        for name, expected in EXPECTED["probabilities"].items():
            model = load_model(FIXTURES / name)
            actual = list_posteriors(model, get_fixture_examples(model))
            self.assertClose([*row for row in actual], [*row for row in expected], 1e-12)

    def test_the_format_changes_only_with_its_version(self):
        for name in EXPECTED["probabilities"]:
            if name.endswith(f"_{VERSION}.json"):
                self.reload_model(load_model(FIXTURES / name))
                saved = json.loads((self.directory / "model.json").read_bytes())
                self.assertEqual(saved, json.loads((FIXTURES / name).read_bytes()))

    def test_a_file_that_an_editor_has_reformatted_opens(self):
        for name, encoding in product(["tree_1.json", "weighted_1.json"], ["utf-8-sig", "utf-16"]):
            text = json.dumps(json.loads((FIXTURES / name).read_bytes()), indent=2, sort_keys=True)
            model = load_model(self.write_file("m.json", f"{text}\r\n".encode(encoding)))
            actual = list_posteriors(model, get_fixture_examples(model))
            self.assertClose(actual[0], EXPECTED["probabilities"][name][0])

    def test_the_order_of_a_tree_models_bins_does_not_matter(self):
        model = TreeBayes(read_table([{"x": i % 27, "y": i % 27 // 9} for i in range(54)]))
        path = self.directory / "model.json"
        save_model(model, path)
        path.write_text(json.dumps(json.loads(path.read_bytes()), sort_keys=True))
        self.assertEqual([load_model(path).classify({"x": x}) for x in (0, 12, 26)], [0, 1, 2])

    def test_loading_imports_only_the_kind_that_it_needs(self):
        script = (
            f"import sys; sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / 'extensions')!r}]\n"
            "import ModelFile; ModelFile.load_model(sys.argv[1])\n"
            "print({'pickle', 'Documents', 'TreeBayes', 'WeightedBayes', 'KDE'} & {*sys.modules})"
        )
        result = run_python(self.directory, "-c", script, FIXTURES / "naive_1.json")
        self.assertEqual(result, "set()\n")


class DamagedFiles(ModelFileCase):
    def test_messages_name_the_cause(self):
        text = (FIXTURES / "naive_1.json").read_text(encoding="utf-8")
        for content, *parts in [
            ("", "cannot be read as JSON"),
            (text[:-200], "cannot be read as JSON"),
            ("[" * 1_000_000, "cannot be read as JSON"),
            ((ROOT / "test_suite/models_3.0.pickle").read_bytes(), "cannot be read as JSON"),
            ('{"accuracy": 1}', "not a model file"),
            (text.replace('"version": 1', f'"version": {VERSION + 1}'), "version", "Upgrade"),
            (text.replace('"version": 1', '"version": "1"'), "damaged", "['version']"),
            (text.replace('"sd": ', '"sd": -', 1), "damaged", "['price']['fits'][0]['sd']"),
            (text.replace('"log_priors"', '"priors"'), "lacks the key 'log_priors'"),
        ]:
            with self.assertRefused("m.json", *parts):
                load_model(self.write_file("m.json", content))
        with self.assertRefused("m.json.gz", "damaged"):
            load_model(self.write_file("m.json.gz", text))

    def test_terms_that_could_not_be_scored_are_refused(self):
        text = (FIXTURES / "weighted_1.json").read_text(encoding="utf-8")
        for old, new, part in [
            ('"precision": [[', '"precision": [[-', "positive definite"),
            ('"type": "tree"', '"type": "interaction"', "a tree term for every feature"),
        ]:
            with self.assertRefused(part):
                load_model(self.write_file("m.json", text.replace(old, new, 1)))
        document = json.loads(text)
        document["terms"][0]["totals"] = []
        with self.assertRefused("lacks the cell []"):
            load_model(self.write_file("m.json", json.dumps(document)))

    def check_refused_or_usable(self, content, examples):
        """Return whether the file was refused. A model that loads must give probabilities."""
        try:
            model = load_model(self.write_file("m.json", content))
            if not isinstance(examples, list):
                examples = read_table(TEST_TABLE, like=model.schema._replace(label=""))
            posteriors = list_posteriors(model, examples)
        except DataError:
            return True
        for posterior in posteriors:
            self.assertAlmostEqual(sum(posterior), 1)
        return False

    def test_fuzzed_files_are_refused_or_usable(self):
        rng = random.Random(2)
        values = [
            None,
            True,
            -1,
            0,
            1,
            0.5,
            1e300,
            1e-320,
            10**400,
            math.nan,
            "",
            "x",
            [],
            {},
            [[]],
        ]
        for name in EXPECTED["probabilities"]:
            text = (FIXTURES / name).read_text(encoding="utf-8")
            examples, refusals = get_fixture_examples(load_model(FIXTURES / name)), 0
            for _ in range(80):
                document = json.loads(text)
                # Choosing the top-level key first keeps the large tables from taking every trial.
                top_key = rng.choice(list(document))
                container, key = rng.choice(
                    [(document, top_key), *iterate_slots(document[top_key])]
                )
                if rng.random() < 0.2:
                    del container[key]
                else:
                    container[key] = copy.deepcopy(rng.choice(values))
                refusals += self.check_refused_or_usable(json.dumps(document), examples)
                self.check_refused_or_usable(damage_text(rng, text, '-9e,"[]{}'), examples)
            self.assertGreater(refusals, 40)

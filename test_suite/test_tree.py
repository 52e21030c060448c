"""The tree-augmented model, and models as networks."""

import csv
import math
import os
import pickle
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import product
from unittest.mock import patch

from support import CORRECTED, DATA, ROOT, Case, make_random_partition

import run_experiments
from BayesNet import read_bif
from ColumnarPartition import get_table
from CountTables import bin_table
from Evaluation import read_table
from NaiveBayes import NaiveBayes
from Partition import Example, Partition, read_csv, read_records
from TreeBayes import TreeBayes, to_network


def make_dependent_partition(rng, n, K, missing_rate=0.0):
    """Four features, each of which may copy an earlier one, shifted by the class."""
    F = {j: ["0", "1", "2"] for j in "abcd"}
    sources = {j: (rng.choice("abcd"[: i or 1]), rng.random()) for i, j in enumerate(F)}
    data = []
    for _ in range(n):
        k, x = rng.randrange(K), {"a": rng.randrange(3)}
        for j, (source, strength) in sources.items():
            x[j] = (x[source] + k) % 3 if rng.random() < strength else rng.randrange(3)
        data.append(Example({j: "?" if rng.random() < missing_rate else str(x[j]) for j in F}, k))
    return Partition(data, F, K)


def compute_exact_posterior(data, parents, x, missing, s):
    """The module's formulas in fractions, by counting rows."""
    scores = []
    for k in range(data.K):
        rows = [example.features for example in data.data if example.label == k]
        score = Fraction(len(rows) + s, data.n + s * data.K)
        domains = {j: {*data.F[j], *(e.features[j] for e in data.data)} for j in data.F}
        domains = {j: vs - {"?"} if missing == "ignore" else vs for j, vs in domains.items()}
        for j, p in parents.items():
            if x[j] in domains[j]:
                known = [row for row in rows if row[j] in domains[j]]
                N, m = sum(r[j] == x[j] for r in known), 10 * s
                naive = Fraction(N + s, len(known) + s * len(domains[j]))
                matching = [row for row in known if p and row[p] == x[p] and x[p] in domains[p]]
                score *= (sum(row[j] == x[j] for row in matching) + m * naive) / (len(matching) + m)
        scores.append(score)
    return [score / sum(scores) for score in scores]


def compute_edge_weight(data, i, j):
    """The log likelihood that an edge gains, less the parameters that it adds."""
    total = 0
    for k in range(data.K):
        pairs = [(e.features[i], e.features[j]) for e in data.data if e.label == k]
        pairs = [pair for pair in pairs if "?" not in pair]
        us, vs = Counter(u for u, _ in pairs), Counter(v for _, v in pairs)
        for (u, v), N in Counter(pairs).items():
            total += N * math.log(N * len(pairs) / us[u] / vs[v])
        total -= (len(us) - 1) * (len(vs) - 1)
    return total


def is_forest(parents):
    ends = list(parents)
    for _ in parents:
        ends = [parents[j] for j in ends if j]
    return not any(ends)


class Model(Case):
    def test_probabilities_are_exact_with_missing_and_unseen_values(self):
        rng, edges = random.Random(1), 0
        for missing, smoothing in product(["category", "ignore"] * 3, [1, 3]):
            data = make_dependent_partition(rng, 90, rng.randint(2, 3), missing_rate=0.1)
            model = TreeBayes(data, missing=missing, smoothing=smoothing, unseen="skip")
            edges += sum(map(bool, model.parents.values()))
            rows = [{j: rng.choice("012?z") for j in data.F} for _ in range(12)]
            test = get_table(Partition([Example(x, 0) for x in rows], data.F, data.K))
            [batch] = model.score_batch(test)
            for x, scores in zip(rows, zip(*batch)):
                expected = compute_exact_posterior(data, model.parents, x, missing, smoothing)
                self.assertClose(model.predict_proba(x), expected)
                self.assertClose(scores, model.predict_log_scores(x))
        self.assertGreater(edges, 12)

    def test_no_other_forest_has_more_weight(self):
        rng = random.Random(2)
        for missing_rate in [0, 0.3] * 6:
            data = make_dependent_partition(rng, 80, 2, missing_rate)
            weights = {(i, j): compute_edge_weight(data, i, j) for i in data.F for j in data.F}

            def sum_weights(parents, weights=weights):
                return sum(weights[p, j] for j, p in parents.items() if p)

            candidates = (dict(zip(data.F, ps)) for ps in product([None, *data.F], repeat=4))
            parents = TreeBayes(data, missing="ignore").parents
            self.assertTrue(is_forest(parents))
            self.assertAlmostEqual(
                sum_weights(parents), max(map(sum_weights, filter(is_forest, candidates)))
            )

    def test_earlier_columns_win_ties(self):
        rows = [Example(dict.fromkeys("abc", "pq"[i % 2]), 0) for i in range(20)]
        model = TreeBayes(Partition(rows, {j: ["p", "q"] for j in "abc"}, 1))
        self.assertEqual(model.parents, {"a": None, "b": "a", "c": "a"})

    def test_importing_it_does_not_load_the_networks(self):
        script = "import sys, TreeBayes; print({'BIF', 'BayesNet', 'Factor'} & {*sys.modules})"
        environment = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'extensions'}"}
        output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        self.assertEqual(output.strip(), "set()")

    def test_columns_with_other_classes_are_refused(self):
        model = TreeBayes(read_records([{"a": "p", "y": "u"}, {"a": "q", "y": "v"}]))
        test = read_table([{"a": "q", "y": "v"}], classes=["v"])
        with self.assertRefused("like=model"):
            model.predict(test)

    def test_without_a_tree_it_is_naive_bayes(self):
        data = make_dependent_partition(random.Random(3), 100, 3)
        model, naive = TreeBayes(data, tree=False, priors="equal"), NaiveBayes(data, priors="equal")
        for example in data.data[:20]:
            x = example.features
            self.assertClose(model.predict_log_scores(x), naive.predict_log_scores(x))

    def test_an_unseen_value_is_refused_unless_skipped(self):
        model = TreeBayes(make_dependent_partition(random.Random(4), 50, 2))
        with self.assertRaises(KeyError):
            model.classify({"a": "z", "b": "0", "c": "0", "d": "0"})

    def test_numbers_are_cut_where_the_training_rows_say(self):
        rows = [{"x": x, "y": "mid" if 9 <= x < 18 else "end"} for x in range(27)]
        model = pickle.loads(pickle.dumps(TreeBayes(read_records(rows, numeric="x"))))
        self.assertEqual(model.edges, {"x": [8, 17]})
        test = read_csv(
            self.write_file("e.csv", "x,y\n-5,end\n8,end\n8.5,mid\n17,mid\n99,end\n"), like=model
        )
        self.assertEqual(model.predict(test), [0, 0, 1, 1, 0])
        self.assertEqual(model.count_unseen_cells(get_table(test)), 0)
        self.assertEqual(model.explain({"x": "?"}), {"x": [0, 0]})

    def test_too_many_features_are_refused(self):
        F = {str(j): ["a"] for j in range(501)}
        with self.assertRefused("501 features", "`drop`"):
            TreeBayes(Partition([Example(dict.fromkeys(F, "a"), 0)], F, 1))


class Networks(Case):
    def test_predict_proba_equals_variable_elimination(self):
        rng = random.Random(5)
        for kind, smoothing in product([TreeBayes, NaiveBayes], [0, 0.5, 1]):
            for data in (
                make_dependent_partition(rng, 80, 3, missing_rate=0.1),
                make_random_partition(rng, 4, 5),
            ):
                model = kind(data, smoothing=smoothing)
                net = to_network(model)
                for example in data.data[:10]:
                    answer = net.query(["class"], example.features)
                    self.assertClose(model.predict_proba(example.features), answer.values)

    def test_densities_are_refused(self):
        with self.assertRefused("'x'", "tree=False"):
            to_network(NaiveBayes(read_records([{"x": 1, "y": 0}, {"x": 2, "y": 1}], numeric="x")))

    def test_a_network_over_the_readers_limit_is_refused(self):
        model = TreeBayes(make_dependent_partition(random.Random(7), 200, 2))
        entries = sum(len(table.values) for table in to_network(model).tables.values())
        with patch("BIF.MAX_FILE_ENTRIES", entries):
            to_network(model)
        with (
            patch("BIF.MAX_FILE_ENTRIES", entries - 1),
            self.assertRefused(f"{entries} ent", "`drop`"),
        ):
            to_network(model)

    def test_a_learned_file_gives_the_predictions_of_the_model(self):
        path, data = (
            self.directory / "a.bif",
            read_csv(DATA / "adult.csv", label="label", numeric="auto"),
        )
        for name in ("naive", "tree"):
            args = ["learn", "-r", DATA / "adult.csv", "--model", name, "-o", path]
            report, net = self.get_report(run_experiments, *args), read_bif(path)
            model = TreeBayes(data, tree=name == "tree")
            self.assertEqual(any(report["parents"].values()), name == "tree")
            binned = bin_table(get_table(data), model.edges)
            for example, cells in zip(data.data[:5], binned.iterate_rows()):
                # The file respells the names that BIF cannot hold, and keeps their order.
                x = example.features
                codes = [model.F[j].index(cell) for j, cell in zip(data.F, cells)]
                evidence = {v: net.domains[v][i] for v, i in zip(list(net.tables)[1:], codes)}
                self.assertClose(net.query(["label"], evidence).values, model.predict_proba(x))

    def test_learn_keeps_its_input(self):
        path = self.write_file("t.csv", "a,y\np,u\nq,v\n")
        self.assertFails(run_experiments, ["learn", "-r", path, "-o", path], "input file")


class Commands(Case):
    def test_the_tree_beats_naive_bayes_on_the_census(self):
        args = ["evaluate", "-r", CORRECTED[0], "-e", CORRECTED[1], "--model", "tree"]
        self.assertGreater(self.get_report(run_experiments, *args)["accuracy"], 5765 / 7419 + 0.015)

    def test_two_columns_that_are_informative_only_together(self):
        rng = random.Random(6)
        cells = [(rng.randrange(2), rng.randrange(2)) for _ in range(100)]
        rows = "".join(f"r{i},{a},{'pq'[b]},{'uv'[a ^ b]}\n" for i, (a, b) in enumerate(cells))
        args = [
            "-r",
            self.write_file("t.csv", "key,a,b,y\n" + rows),
            "--model",
            "tree",
            "--id",
            "key",
        ]
        self.assertEqual(self.get_report(run_experiments, "cv", *args)["accuracy"], 1)
        self.get_report(
            run_experiments, "evaluate", *args, "--predictions", self.directory / "p.csv"
        )
        written = csv.DictReader((self.directory / "p.csv").read_text().splitlines())
        expected = [(f"r{i}", "uv"[a ^ b]) for i, (a, b) in enumerate(cells)][90:]
        self.assertEqual([(row["key"], row["predicted"]) for row in written], expected)
        self.assertFails(run_experiments, ["cv", *args, "--kde"], "--model naive")

"""Column storage: it behaves as the kit's Partition does, and edits reach a model."""

import pickle
import random
from collections import Counter
from types import SimpleNamespace

from support import Case, make_random_partition

from ColumnarPartition import convert_to_columnar, get_key_column, select_training_rows
from Columns import count_code_pairs, encode_column, pair_columns
from Evaluation import train
from NaiveBayes import NaiveBayes
from Partition import Example, Partition
from TableReader import read_table

TEXT = "name,a,x,y\nAl,p,1.5,u\nBo,q,,v\nCy,r,2,\nDi,p,4,v\n"


class Counting(Case):
    def test_pairs_are_counted_as_by_a_counter(self):
        rng = random.Random(1)
        for n, x_size, y_size in [(9, 3, 2), (600, 7, 5), (600, 200, 2), (900, 300, 3)]:
            xs, ys = rng.choices(range(x_size), k=n), rng.choices(range(y_size), k=n)
            x, y = encode_column(xs), encode_column(ys)
            counts = {(x.values[a], y.values[b]): N for (a, b), N in count_code_pairs(x, y).items()}
            self.assertEqual(counts, Counter(zip(xs, ys)))
            self.assertEqual(pair_columns(x, y).get_cells(), list(zip(xs, ys)))


class Storage(Case):
    def read(self, text=TEXT, **options):
        return read_table(self.write_file("t.csv", text), **{"id": "name"} | options)

    def test_it_is_a_partition_with_the_readers_details(self):
        data = self.read()
        self.assertIsInstance(data, Partition)
        self.assertEqual((data.n, data.unlabelled, data.F), (3, 1, {"a": ["p", "q"], "x": []}))
        self.assertEqual(data.data[1], Example({"a": "q", "x": "?"}, 1))
        self.assertEqual([(x.id, x.line) for x in data.data], [("Al", 2), ("Bo", 3), ("Di", 5)])

    def test_the_table_survives_examples_and_pickle(self):
        data = self.read(TEXT.replace(",,", ",7,"))
        table = data.table
        self.assertEqual(pickle.loads(pickle.dumps(data)).table, table)
        self.assertEqual(len(data.data), 3)
        self.assertEqual(data.table, table._replace(lines=list(table.lines)))

    def test_take_agrees_with_the_kit(self):
        rng = random.Random(3)
        for _ in range(50):
            partition = make_random_partition(rng, 12, 2)
            partition.collected = set(list(partition.F)[:1])
            rows = rng.choices(range(12), k=rng.randint(1, 5))
            actual, expected = convert_to_columnar(partition).take(rows), partition.take(rows)
            self.assertEqual((actual.data, actual.F), (expected.data, expected.F))

    def test_take_refuses_a_boolean_mask(self):
        with self.assertRefused("mask"):
            self.read().take([False, True, True])

    def test_edits_of_data_reach_every_model(self):
        for make_model in (train, NaiveBayes):
            data = self.read()
            examples = data.data
            make_model(data)
            examples[0].features["a"], examples[1].label = "q", 0
            examples.append(Example({"a": "p", "x": "9"}, 1))
            model = make_model(data)
            self.assertEqual(model.value_counts["a"], {"p": [0, 2], "q": [2, 0]})
            self.assertEqual((data.n, model.log_density["x"][1].mean), (4, 6.5))

    def test_edits_of_F_reach_every_model(self):
        for make_model in (train, NaiveBayes):
            data = self.read()
            del data.F["x"]
            data.F["a"].append("z")
            model = make_model(data)
            self.assertEqual((model.F, model.log_density), ({"a": ["p", "q", "z"]}, {}))
            data.F["a"].remove("p")
            with self.assertRefused("'p'", "lacks"):
                make_model(data)

    def test_a_students_partition_is_converted(self):
        rows = [SimpleNamespace(features={"a": "p"}, label=k) for k in (1, None, 0)]
        partition = SimpleNamespace(data=rows, n=3, F={"a": ["p"]}, K=2)
        training = select_training_rows(partition)
        self.assertEqual(training.data, [Example({"a": "p"}, 1), Example({"a": "p"}, 0)])
        self.assertEqual((training.classes, len(partition.data)), (["0", "1"], 3))
        rows[0].label = 2
        with self.assertRefused("label 2", "0..1"):
            select_training_rows(partition)

    def test_drop_features_leaves_the_original_alone(self):
        data = self.read()
        other = data.drop_features(["x"])
        self.assertEqual((other.data[0].features, other.numeric), ({"a": "p"}, set()))
        self.assertEqual((list(data.F), data.numeric), (["a", "x"], {"x"}))


class Keys(Case):
    def read(self, **options):
        records = [
            {"row_id": i, "visit_id": f"v{min(i, 38)}", "site_id": i % 3, "ward": "ab"[i // 20]}
            | {"x": i * 7 % 11, "y": i % 2}
            for i in range(40)
        ]
        return read_table(records, **options)

    def test_id_columns_with_repeats_are_kept_whatever_their_role(self):
        for drop in (None, "site_id"):
            data = self.read(drop=drop)
            self.assertEqual(list(data.left_out), ["row_id", "visit_id"])
            self.assertEqual(list(data.table.keys), ["visit_id", "site_id"])

    def test_the_group_column_is_no_feature(self):
        data = self.read(group="WARD")
        self.assertEqual((data.group_column, list(data.F)), ("ward", ["site_id", "x"]))
        self.assertEqual(data.table.keys["ward"].get_cells(), ["a"] * 20 + ["b"] * 20)

    def test_a_test_table_has_its_own_keys_and_may_lack_the_group_column(self):
        training, row = self.read(group="ward"), {"site_id": 1, "x": 2}
        test = read_table([row | {"Ward": "c"}, row | {"Ward": None}], like=training)
        self.assertEqual((test.group_column, list(test.table.keys)), ("Ward", ["site_id", "Ward"]))
        self.assertEqual(test.table.keys["Ward"].get_cells(), ["c", "?"])
        self.assertIsNone(read_table([row], like=training, group="ward").group_column)

    def test_keys_follow_take_and_edits(self):
        data = self.read(group="ward").take([39, 0, 38])
        del data.data[0]
        data.data.append(Example(data.data[0].features, 0))
        self.assertEqual(get_key_column(data, "ward").get_cells(), ["a", "b", "?"])

    def test_a_key_may_be_the_id_column_or_a_feature(self):
        data = self.read(id="ward").take([0, 39])
        self.assertEqual(get_key_column(data, "ward").get_cells(), ["a", "b"])
        self.assertEqual(get_key_column(data, "X").get_cells(), ["0", "9"])
        with self.assertRefused("'row_id'", "`group`"):
            get_key_column(data, "row_id")

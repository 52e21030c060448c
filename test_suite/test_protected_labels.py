"""An audit's label, derived from a number or from several columns."""

import random
from collections import Counter

from support import Case

from TableReader import read_table


def read_columns(options=None, **columns):
    records = [dict(zip(columns, row)) | {"x": "p"} for row in zip(*columns.values())]
    return read_table(records, **{"protected": True} | (options or {}))


def get_class_names(partition):
    return [None if x.label is None else partition.classes[x.label] for x in partition.data]


class Numbers(Case):
    def test_a_number_is_cut_into_four_even_groups(self):
        data = read_columns({"label": "age"}, age=[*range(40, 0, -1), None])
        self.assertEqual(data.classes, ["1 to 10", "11 to 20", "21 to 30", "31 to 40"])
        self.assertEqual([x.label for x in data.data], sorted([0, 1, 2, 3] * 10, reverse=True))
        self.assertEqual((data.label, list(data.F), data.unlabelled), ("age", ["x"], 1))

    def test_equal_numbers_stay_together(self):
        rng = random.Random(30)
        for _ in range(100):
            ages = [*range(11), *[rng.randrange(11)] * rng.randrange(200)]
            data = read_columns({"label": "age"}, age=ages)
            labels = [x.label for x in data.data]
            self.assertIn(data.K, (2, 3, 4))
            self.assertEqual(len(set(zip(ages, labels))), 11)
            self.assertEqual(labels[:11], sorted(labels[:11]))
            self.assertEqual(len(Counter(labels)), data.K)
        data = read_columns({"label": "age"}, age=[0] * 50 + [*range(1, 51)])
        self.assertEqual(data.classes, ["0", "1 to 25", "26 to 50"])

    def test_codes_are_not_cut_and_the_keywords_decide_otherwise(self):
        for count, options, K in [(10, {}, 10), (11, {}, 4), (8, {"numeric": "a"}, 4)]:
            self.assertEqual(read_columns({"label": "a"} | options, a=range(count)).K, K)
        self.assertEqual(read_columns({"label": "a", "categorical": "a"}, a=range(30)).K, 30)

    def test_a_test_table_is_cut_at_the_training_edges(self):
        training = read_columns({"label": "age"}, age=range(1, 41))
        test = read_columns({"like": training}, AGE=[-5, 10, 10.5, 99, None])
        self.assertEqual([x.label for x in test.data], [0, 0, 1, 3, None])
        self.assertEqual(read_table([{"x": "p"}], like=training).label, "")

    def test_the_last_column_of_an_arff_file_is_cut(self):
        rows = "".join(f"p,{age}\n" for age in range(12))
        path = self.write_file("t.arff", "@attribute x {p}\n@attribute age real\n@data\n" + rows)
        self.assertEqual(read_table(path, protected=True).classes[0], "0 to 2")


class Combinations(Case):
    def test_the_classes_are_the_combinations_that_occur(self):
        columns = {"sex": ["female", "male", "male", "male"], "race": ["b", "b", "a", None]}
        for label in ("sex,race", ["SEX", "race"]):
            data = read_columns({"label": label}, **columns)
            self.assertEqual(data.classes, ["Male & a", "Male & b", "Female & b"])
            self.assertEqual(get_class_names(data), ["Female & b", "Male & b", "Male & a"])
            self.assertEqual((data.label, list(data.F)), ("sex,race", ["x"]))
        test = read_columns({"like": data}, race=["a", ""], sex=["MALE", "male"])
        self.assertEqual(get_class_names(test), ["Male & a", None])
        with self.assertRefused("row 1", "'Female & a'"):
            read_columns({"like": data}, race=["a"], sex=["female"])

    def test_a_numeric_member_is_cut(self):
        data = read_columns({"label": "g,age"}, g="fm" * 8, age=range(16))
        self.assertEqual(data.classes[:2], ["f & 0 to 3", "f & 4 to 7"])

    def test_a_name_that_holds_a_comma_is_one_column(self):
        data = read_columns({"label": "a,b"}, **{"a": "pq", "b": "rs", "a,b": "uv"})
        self.assertEqual((data.classes, list(data.F)), (["u", "v"], ["a", "b", "x"]))

    def test_only_an_audit_takes_several_columns(self):
        with self.assertRefused("no column 'a,b'"):
            read_columns({"label": "a,b", "protected": False}, a="pq", b="rs")

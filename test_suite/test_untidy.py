"""Tables and scripts as people really have them."""

import csv
import gzip
import math
import pickle
import random
from decimal import Decimal

from support import ROOT, Case

import run_experiments
from Evaluation import evaluate, predict, read_table, train
from Migrations import load_pickle
from NaiveBayes import NaiveBayes
from NumberStyles import (
    NumberStyle,
    find_possible_points,
    parse_cell,
    parse_plain_cells,
    split_unit,
)
from Partition import Example, Partition
from Roles import NO_LABEL
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes


def get_cells(partition, name):
    return [example.features[name] for example in partition.data]


class TableCase(Case):
    def read(self, text, name="t.csv", **options):
        return read_table(self.write_file(name, text), **options)

    def read_one_class(self, text, name="t.csv", **options):
        return self.read(text, name, categorical="y", **options)

    def read_column(self, values, name="x", separator="\t", **options):
        """One column beside a label, read as the experiments do."""
        rows = "".join(f"{value}{separator}{'uv'[i % 2]}\n" for i, value in enumerate(values))
        return self.read(f"{name}{separator}y\n{rows}", **options)


class Numbers(TableCase):
    def test_spellings_of_numbers(self):
        for typed, expected in [
            ("1|NA|n/a|NaN|null|#N/A|", "1 ? ? ? ? ? ?"),
            ("$1.50|$1,250.00|-$2|0", "1.5 1250 -2 0"),
            ("15%|2,5 %", "15 2.5"),
            ("6 988|6\xa0989|12", "6988 6989 12"),
            ("12.125|13.000|4", "12.125 13 4"),
            ("1,250|0,5", "1.25 0.5"),
            ("1,250|1,250,000", "1250 1250000"),
            ("1.250,5|3", "1250.5 3"),
            ("$(304.32)|($2)|$ 1,234.50|$-|$ -|-$3|$4-", "-304.32 -2 1234.5 0 0 -3 -4"),
            ("(2,50) €|- €|1.000,5 €", "-2.5 0 1000.5"),
            ("₹7,04,348|₹1,14,89,393.5|₹950", "704348 11489393.5 950"),
            ("1 month|2 months|18 months", "1 2 18"),
            ("70.5 kg|-3kg|0|NA|1,200.25 kg", "70.5 -3 0 ? 1200.25"),
            ("21,5 °C|−4 °C", "21.5 -4"),
            ("90 km/h|1e2 km/h", "90 100"),
            ("1.5|#DIV/0!|#VALUE!|#REF!|#NAME?|#NUM!|#NULL!", "1.5 ? ? ? ? ? ?"),
            ("−1|(2.5)|3-|１．５", "-1 -2.5 -3 1.5"),
        ]:
            with self.subTest(typed):
                data = self.read_column(typed.split("|"))
                self.assertEqual((data.numeric, get_cells(data, "x")), ({"x"}, expected.split()))

    def test_the_same_rules_hold_far_down_a_long_column(self):
        many = [f"{i * 7919 % 30011}.5" for i in range(30_000)]
        data = self.read_column([*many, "NA", ' "2.25" ', "1,250.5"])
        self.assertEqual(get_cells(data, "x"), [*many, "?", "2.25", "1250.5"])
        for invalid in ("tall", "1_0", "inf"):
            with self.assertRefused("line 30002", invalid):
                self.read_column([*many, invalid])
        self.assertEqual(self.read_column(many, categorical="x").F["x"], many)

    def test_ambiguous_numbers_get_a_message_in_either_file(self):
        training = self.read_column(["1", "2"])
        for options in ({}, {"like": training}):
            with self.assertRefused("line 3", "'4,600'", "thousands"):
                self.read_column(["0", "4,600"], **options)
        for separator in ";\t|":
            with self.assertRefused("line 3", "thousands"):
                self.read_column(["950", "1.250"], separator=separator)
        self.assertEqual(get_cells(self.read_column(["950", "1.250", "0.5"]), "x")[1], "1.25")
        with self.assertRefused("line 3", "lacks the %"):
            self.read_column(["15%", "0.2"])

    def test_the_separator_settles_what_the_cells_leave_open(self):
        for separator, typed, expected in [
            (";", "1,125|12,250", "1.125 12.25"),
            (",", '"$1,125"|$950', "1125 950"),
            (",", '"1,125"|"0,5"', "1.125 0.5"),
        ]:
            data = self.read_column(typed.split("|"), separator=separator)
            self.assertEqual(get_cells(data, "x"), expected.split())
        for typed in ("950 €|1.250 €", "950|1,250", "3|3.750|4.100"):
            with self.assertRefused("line 3", "thousands"):
                self.read_column(typed.split("|"), separator=";")

    def test_a_test_column_is_read_in_the_style_that_the_model_keeps(self):
        def read_like(old, new):
            model = pickle.loads(pickle.dumps(train(self.read_column(old.split(), separator=";"))))
            return get_cells(self.read_column(new.split(), separator=";", like=model), "x")

        self.assertEqual(read_like("900 1.250.000", "450.000 800.000"), ["450000", "800000"])
        self.assertEqual(read_like("1,5 2", "4,600 70"), ["4.6", "70"])
        self.assertEqual(read_like("1.5 2", "2,5"), ["2.5"])
        self.assertEqual(read_like("10% 80%", "85% 0"), ["85", "0"])
        for old, new, part in [
            ("10% 80%", "0.8", "lacks the %"),
            ("0.1 0.8", "80%", "has a %"),
            ("900 1.250.000", "12.5", "mixes"),
            ("1.5 2", "1,125", "thousands"),
            ("1kg 2kg", "3lb", "has a lb"),
            ("1kg 2kg", "3", "lacks the kg"),
        ]:
            with self.subTest(new), self.assertRefused("line 2", part):
                read_like(old, new)

    def test_a_scripts_numbers_need_no_style(self):
        training = self.read_column(["900 €", "1.250.000 €"], separator=";")
        self.assertEqual(get_cells(read_table([{"x": 1.125}], like=training), "x"), ["1.125"])

    def test_whatever_looks_like_a_number_is_read_as_on_the_fast_path(self):
        rng, numbers = random.Random(21), 0
        for _ in range(5000):
            cell = "".join(
                rng.choices([*"0159.,-+eE _$(", "250", "inf"], k=rng.randint(1, 5))
            ).strip()
            for point in ".,":
                fast_result = parse_plain_cells([cell], NumberStyle(point))
                if fast_result is not None:
                    self.assertEqual(fast_result, [parse_cell(cell, NumberStyle(point))], cell)
            for point in find_possible_points(cell) if "e" not in cell.lower() else ():
                numbers += math.isfinite(parse_cell(cell, NumberStyle(point, split_unit(cell)[1])))
        self.assertGreater(numbers, 500)

    def test_a_stray_word_is_one_in_over_ten_numbers(self):
        def read_mixture(numbers):
            return self.read_column([*(f"{i}.5" for i in range(numbers)), "low", "mid", "high"] * 2)

        self.assertEqual(read_mixture(30).numeric, set())
        with self.assertRefused("line 33", "'low'"):
            read_mixture(31)

    def test_a_stray_word_among_numbers_with_a_unit_is_named(self):
        with self.assertRefused("line 32", "'heavy'"):
            self.read_column([*(f"{i}.5 kg" for i in range(30)), "heavy"])
        for stray in ("150 lb", "70 kgs", "70"):
            with self.assertRefused(repr(stray), "line 32"):
                self.read_column([*(f"{i}.5 kg" for i in range(30)), stray])

    def test_categorical_overrides_one_column(self):
        rows = "".join(f"{1000 + i},{i % 7},{'uv'[i % 2]}\n" for i in range(30))
        data = self.read("zip,x,y\n" + rows, categorical="ZIP")
        self.assertEqual((len(data.F["zip"]), data.numeric), (30, {"x"}))
        with self.assertRefused("both name 'x'"):
            self.read("zip,x,y\n" + rows, categorical="x", numeric="x")
        arff = "@attribute x real\n@attribute y real\n@data\n1,0\n2,1\n"
        data = self.read(arff, "t.arff", categorical=["x", "y"])
        self.assertEqual((data.F, data.classes), ({"x": ["1", "2"]}, ["0", "1"]))

    def test_a_missing_marker_may_have_more_decimals(self):
        for na, typed in [("-999", "-999.00"), (-999, "-999,00"), ("9.9", "9.90")]:
            self.assertEqual(
                get_cells(self.read_column([typed, "4", "7"], na=na), "x"), ["?", "4", "7"]
            )
        self.assertEqual(self.read_column(["-999.00", "p"], na="-999").F["x"], ["?", "p"])

    def test_what_stays_categories(self):
        for values in [
            ["0", "1", "2", "3+"] * 9,
            ["007", "7"],
            ["0", "1"] * 10,
            ["1-2", "3-4"],
            ["E1", "E2", "E3"],
            ["192.168.100.1", "192.168.100.2"],
            ["1-", "2-", "2", "3"],
            ["70 kg", "150 lb", "80 kg"],
            ["1st", "2nd", "3rd"],
            ["1A", "2A", "3"],
            ["01A", "02A", "03A"],
            ["36 months", "60 months"] * 10,
            ["#DIV/0!", "high", "low"],
            ["-", "1", "2"],
        ]:
            self.assertEqual(self.read_column(values).F["x"], list(dict.fromkeys(values)))
        self.assertEqual(self.read_column(["1", "2", "3"], numeric="none").numeric, set())

    def test_na_words(self):
        text = "a,x,y\nNA,-999.0,u\n-,1,NA\np,NA,v\n"
        with self.assertRefused("line 3", 'na="NA"', 'na="none"'):
            self.read(text)
        self.assertEqual(self.read(text, na="none").classes, ["NA", "u", "v"])
        with self.assertRefused("line 4", "'NA' is not a number"):
            self.read(text, na=[], numeric="x")
        training = self.read(text, na="NA,-999", numeric="x")
        self.assertEqual((training.classes, training.F["a"]), (["u", "v"], ["?", "p"]))
        self.assertEqual(
            get_cells(self.read(text, like=NaiveBayes(training)), "x"), ["?", "1", "?"]
        )

    def test_one_point_zero_is_one(self):
        training = self.read("a,y\n1.0,1.0\n1,0\n2,1\n007,0.0\n7,0\n1.10,0\n1.1,0\n")
        self.assertEqual(
            (training.F["a"], training.classes), (["1", "2", "007", "7", "1.10", "1.1"], ["0", "1"])
        )
        self.assertEqual(self.read("a,y\n2.0,1.00\n", like=training).data, [Example({"a": "2"}, 1)])


class Columns(TableCase):
    def test_row_names_are_no_feature(self):
        for text in [",a,y\n0,p,u\n", "Unnamed: 0,a,y\n0,p,u\n", '"a"\t"y"\n"Fiat"\t"p"\t"u"\n']:
            data = self.read_one_class(text)
            self.assertEqual((data.F, len(data.left_out)), ({"a": ["p"]}, 1))

    def test_cells_that_repeat_are_no_row_names(self):
        with self.assertRefused("line 2", "expected 2 cells"):
            self.read('"a","y"\n"p","q","u"\n"p","r","v"\n')

    def test_a_total_that_other_rows_hold_is_a_value(self):
        self.assertEqual(self.read("a,y\nTotal,u\npart,v\nTotal,u\n").n, 3)

    def test_a_lone_name_above_two_columns_is_no_title(self):
        with self.assertRefused("line 1", "only one column"):
            self.read("a,\np,u\nq,v\n")

    def test_the_experiments_leave_out_what_only_identifies_rows(self):
        def list_left_out(values, name="x", **options):
            rows = "".join(f"{value},p,{'uv'[i % 2]}\n" for i, value in enumerate(values))
            return list(self.read(f"{name},a,y\n{rows}", **options).left_out)

        names, evens = [f"n{i}" for i in range(300)], [i * 2 % 301 for i in range(300)]
        self.assertEqual(list_left_out(range(5, 300)) + list_left_out(names), ["x", "x"])
        for name in ("user_id", "rownames", "Index"):
            self.assertEqual(list_left_out(evens, name), [name])
        with_jumps = [i * 3 + i % 2 for i in range(300)]
        self.assertEqual(list_left_out(with_jumps) + list_left_out(with_jumps[::-1]), ["x", "x"])
        for values in [
            [*with_jumps[::-1], 0],
            [*with_jumps, 0],
            [x + 0.5 for x in with_jumps],
            with_jumps[:19],
        ]:
            self.assertEqual(list_left_out(values) + list_left_out(evens, "price_index"), [])
        for values in [names[:14], names[:25] + ["?"] * 275, names[:150] * 2, evens]:
            self.assertEqual(list_left_out(values, "paid"), [])
        self.assertEqual(
            list_left_out(range(300), numeric="x") + list_left_out(names, categorical="x"), []
        )
        with self.assertRefused("no feature", "run_experiments.py text"):
            self.read_column(names)
        arff = f"@attribute x {{{','.join(names)}}}\n@attribute y {{u}}\n@data\n"
        self.assertIn("x", self.read(arff + ",u\n".join([*names, ""]), "t.arff").F)

    def test_headers(self):
        data = self.read_one_class("a,a,a.1,y\np,q,r,u\n")
        self.assertEqual(data.data[0].features, {"a": "p", "a.2": "q", "a.1": "r"})
        self.assertMentions(data.notes, "'a.2'")
        for text in [
            "0,1,2\n0,1,2\n1,0,1\n",
            "2019,2020,y\n3,4,u\n5,6,v\n",
            "2020,2019,y\n3,4,u\n5,6,v\n",
            "9.5,8.5,7.5,6.5,5.5,y\n1,2,3,4,5,u\n5,4,3,2,1,v\n",
            "0.5,1.5,2.5,y\n1,2,3,u\n4,5,6,v\n",
            "a,b,y\na,b,u\n,b,v\n",
        ]:
            self.assertEqual(self.read(text).n, 2)
        for text in [
            "1,2,3\n4,5,6\n",
            "5.1,3.5,rare\n4.9,3.0,u\n",
            "0,0,u\n1,2,u\n",
            "1,2,u\n3,4,u\n",
        ]:
            with self.assertRefused("line 1", "should be the header"):
                self.read(text)

    def test_the_label(self):
        text = "sex,a,Class\nMale,p,u\nOther,q,v\n"
        self.assertEqual(self.read(text).label, "Class")
        self.assertEqual(self.read(text, label="sex").classes, ["Male", "Female", "Other"])
        self.assertEqual(self.read(text, drop="sex").label, "Class")
        self.assertEqual(self.read(text, label="sex", classes=["Other", "Male"]).data[0].label, 1)
        with self.assertRefused("line 3", "'Other'", "--label"):
            self.read(text, protected=True)

    def test_only_an_audit_prefers_sex(self):
        text = "Sex,age,survived\nmale,7,yes\nfemale,9,no\n"
        self.assertEqual(self.read(text).label, "survived")
        self.assertEqual(self.read(text, protected=True).classes, ["Male", "Female"])
        self.assertEqual(self.read("a,sex\np,m\nq,f\n").classes, ["f", "m"])

    def test_a_label_that_cannot_be_one_is_refused(self):
        def read_labels(values, **options):
            return read_table([{"a": "p", "y": value} for value in values], **options).K

        names, prices = [f"n{i}" for i in range(21)], [i + 0.25 for i in range(21)] * 9
        for values in (
            ["none"] * 9,
            ["u", None],
            prices,
            [f"${x}" for x in prices],
            range(21),
            names,
        ):
            with self.subTest(values), self.assertRefused("'y'", "`label`"):
                read_labels(values)
        with self.assertRefused("21 values in 189 rows"):
            read_labels(prices, label="y")
        self.assertEqual(read_labels(prices, categorical="y"), 21)
        self.assertEqual(read_labels(names, label="y"), 21)
        self.assertEqual(read_labels([*range(21)] * 2), 21)
        self.assertEqual(read_labels(prices[:20]), 20)

    def test_without_a_label_every_column_is_a_feature(self):
        data = read_table([{"id": i, "y": "u"} for i in range(30)], label=NO_LABEL)
        self.assertEqual((data.F, data.n, data.classes), ({"id": [], "y": ["u"]}, 30, []))


class Syntax(TableCase):
    def test_what_would_be_misread_gets_a_message(self):
        for text, *parts in [
            ('a\tb\ty\n"Al\t1\tu\nBo\t2\tv\n12"\t3\tu\nCy\t4\tv\n', "line 2", "quote"),
            ('a,y\n"Al,u\nBo,v\n12",u\n', "line 2", "quote"),
            ('a, b, y\nx, "u, p\ny, v, q\nx, u", p\n', "line 2", "3 rows", "one cell"),
            ('"a"\t"y"\n"5\\" disk"\t"u"\n', "line 2", "qmethod"),
            ("q,tags (a;b)\nyes,a;b\nno,c;d\n", "separator", "sep="),
            ("a,x,y\np,1,0\nq,2,1\nTotal,3,1\n", "line 4", "totals"),
        ]:
            with self.subTest(text), self.assertRefused(*parts):
                self.read(text)

    def test_what_only_looks_like_it_is_read(self):
        for text, value in [
            ('a,y\n"Dear Al,\nwell, yes\nbye",u\n', "Dear Al,\nwell, yes\nbye"),
            ('a,y\n"C:\\dir\\",u\n', "C:\\dir\\"),
            ('a,y\n"12 Long Road,\nOldtown,\nNorth",u\n', "12 Long Road,\nOldtown,\nNorth"),
            ('a,y\n"1,000 in\nall",u\n', "1,000 in\nall"),
            ("a\ty,z\np,q\tu\n", "p,q"),
            ("a\ty, z\np, q\tu\nr, s\t\n", "p, q"),
            ("a,y\t\np,u\t\n", "p"),
            ("a;y, new\n1,5;u\n", "1,5"),
            ("a,y\nfirst\xa0visit,u\n", "first visit"),
        ]:
            self.assertEqual(
                get_cells(self.read(text, numeric="none", classes=["u", "v"]), "a"), [value]
            )

    def test_arff_as_weka_reads_it(self):
        head = "@attribute x numeric\n@attribute s string\n@attribute y {a b}\n@data\n"
        data = self.read(head + "1 'caf\\351\\b' b\nNaN, two words ,a\n", "t.arff")
        rows = [Example({"x": "1", "s": "café\b"}, 1), Example({"x": "?", "s": "two words"}, 0)]
        self.assertEqual(data.data, rows)

    def test_the_kits_rules_for_exports_hold_here_too(self):
        qualtrics = 'a,y\nWhich?,Why?\n"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\np,u\nq,v\n'
        data = self.read(qualtrics)
        self.assertEqual((data.F, data.classes), ({"a": ["p", "q"]}, ["u", "v"]))
        self.assertMentions(data.notes, "Qualtrics")
        self.assertEqual(self.read("a,y\n'big one',u\np,v\n").F, {"a": ["big one", "p"]})
        training = self.read("temperature,y\n17,u\n26,v\n")
        test = self.read("temperature\n39,5\n\n36,8\n", like=training)
        self.assertEqual(get_cells(test, "temperature"), ["39.5", "?", "36.8"])
        head = "@attribute x {x,y}\n@attribute c {p,q}\n@data\n"
        rows = self.read(head + "{0 y 1 q}\nx,,p\n\x1a", "t.arff").data
        self.assertEqual(rows, [Example({"x": "y"}, 1), Example({"x": "x"}, 0)])

    def test_gzip(self):
        compressed = gzip.compress(b"a,y\np,u\n")
        self.assertEqual(self.read_one_class(compressed, "t.CSV.gz").F, {"a": ["p"]})
        for damaged in (compressed[:-9], b"a,y\n"):
            with self.assertRefused("t.csv.gz", "unzipped"):
                self.read(damaged, "t.csv.gz")

    def test_the_csv_modules_limit_is_left_alone(self):
        before = csv.field_size_limit()
        self.assertEqual(len(self.read_one_class(f'a,y\n"{"x," * 99_000}",u\n').F["a"][0]), 198_000)
        self.assertEqual(csv.field_size_limit(), before)


class NotAvailable:
    """Like pandas' NA, this cannot be compared."""

    __hash__ = object.__hash__

    def __eq__(self, other):
        raise TypeError

    def __str__(self):
        return "<NA>"


class Array(list):
    """Like NumPy's arrays and pandas' indexes, this is neither true nor false."""

    def __bool__(self):
        raise ValueError

    def __eq__(self, other):
        return Array()

    def to_list(self):
        return list(self)


class Frame:
    """What pandas' and polars' frames have in common."""

    def __init__(self, by_name):
        self.by_name, self.columns = by_name, Array(by_name)

    def __getitem__(self, name):
        return Array(self.by_name[name])


class Frames(TableCase):
    NUMBERED = Frame({0: ["u", "v", "u"], 1: [1.5, 8.0, 2.5], 2: ["p", "q", "p"]})

    def test_keywords_need_not_be_lists_of_strings(self):
        frame = self.NUMBERED
        self.assertEqual(read_table(frame, label=0).classes, ["u", "v"])
        for keywords in ({"id": 0}, {"drop": 0}, {"drop": Array([0])}):
            self.assertEqual(list(read_table(frame, **keywords).F), ["1"])
        for numeric in (1, (j for j in [1]), Array([1])):
            self.assertEqual(read_table(frame, numeric=numeric).numeric, {"1"})
        self.assertEqual(read_table(frame, classes=Array("qp")).data[0].label, 1)
        self.assertEqual(read_table(frame, na=Array("v")).F["0"], ["u", "?"])

    def test_every_model_classifies_a_numbered_frame_and_its_rows(self):
        for kind in (train, TreeBayes, WeightedBayes):
            model = kind(read_table(self.NUMBERED, label=0))
            self.assertEqual(model.predict(self.NUMBERED), [0, 1, 0])
            self.assertEqual(model.classify({1: 8.0, 2: "q"}), 1)
            self.assertEqual(model.predict(Frame({0: ["new"], 1: [1.0], 2: ["p"]})), [0])
            self.assertEqual(model.predict(Frame({1: [], 2: []})), [])

    def test_what_is_no_table_gets_a_message(self):
        for rows in (None, 5, {"a": [1], "y": [2]}, ["text"]):
            with self.assertRefused("dictionaries"):
                read_table(rows)
        with self.assertRefused("dictionaries"):
            train(read_table(self.NUMBERED)).predict([[1, 2]])

    def test_a_frame_gives_the_commands_predictions(self):
        rng = random.Random(22)

        def make_columns(n, towns):
            y = rng.choices("uv", k=n)
            return {
                "name": [f"n{rng.random()}" for _ in y],
                "flag": [int(rng.random() < 0.3 + 0.4 * (k == "u")) for k in y],
                "x": [math.nan if rng.random() < 0.1 else rng.gauss(k == "u", 1) for k in y],
                "town": rng.choices(towns, k=n),
                "y": y,
            }

        def write_csv(name, by_name):
            rows = [by_name, *zip(*by_name.values())]
            lines = (",".join(map(str, row)).replace("nan", "") + "\n" for row in rows)
            return self.write_file(name, "".join(lines))

        training, test, out = (
            make_columns(300, "abc"),
            make_columns(100, "abz"),
            self.directory / "p.csv",
        )
        files = ["-r", write_csv("a.csv", training), "-e", write_csv("b.csv", test)]
        self.get_report(run_experiments, "evaluate", *files, "--predictions", out)
        expected = [row["predicted"] for row in csv.DictReader(out.read_text().splitlines())]
        model = pickle.loads(pickle.dumps(WeightedBayes(read_table(Frame(training)))))
        del test["y"]
        self.assertEqual([model.classes[k] for k in model.predict(Frame(test))], expected)
        self.assertEqual(set(expected), {"u", "v"})


class Scripts(TableCase):
    TEXT = "n,flag,town,x,y\n4,True,Bern,1.5,0\n5,False,Chur,,1\n,True,Bern,2.5,1\n"

    def test_records_read_like_the_file(self):
        rows = [
            {"n": 4.0, "flag": True, "town": " Bern", "x": 1.5, "y": 0.0},
            {"n": 5, "flag": False, "town": "Chur", "y": 1},
            {"n": NotAvailable(), "flag": True, "town": "Bern", "x": Decimal("2.5"), "y": 1},
        ]
        frame = Frame({name: [row.get(name) for row in rows] for name in rows[0]})
        expected = self.read(self.TEXT, numeric="x")
        for source in (iter(rows), frame):
            data = read_table(source, label="y", numeric="x")
            self.assertEqual(
                (data.F, data.classes, data.data), (expected.F, ["0", "1"], expected.data)
            )
        with self.assertRefused("row 1", "'town'", "not a number"):
            read_table(rows, numeric="town")
        with self.assertRefused("dictionaries"):
            read_table([[1, 2]])

    def test_a_rows_values_mean_what_they_would_in_a_file(self):
        data = self.read(self.TEXT, numeric="x")
        strict, skipping = train(data, unseen="error"), train(data)
        x = {"n": "4", "flag": "True", "town": "Bern", "x": "?"}
        for missing in (None, float("nan"), NotAvailable()):
            typed = x | {"n": 4.0, "flag": True, "x": missing}
            self.assertEqual(strict.explain(typed), strict.explain(x))
            self.assertEqual(strict.explain(x | {"n": missing}), strict.explain(x | {"n": "?"}))
        self.assertEqual(skipping.explain(x | {"town": "BERN"}), strict.explain(x))
        ambiguous = train(self.read("a,y\nAa,u\nAA,v\n"))
        self.assertEqual(ambiguous.explain({"a": "aa"}), {"a": [0, 0]})

    def test_one_pickle_is_enough_for_a_later_file(self):
        model = pickle.loads(
            pickle.dumps(NaiveBayes(self.read("a,x,y\np,1,u\nq,9,v\n", numeric="x")))
        )
        test = self.read("Y;X;a\nv;8,5;q\n", like=model)
        self.assertEqual((model.classes, model.label), (["u", "v"], "y"))
        self.assertEqual(evaluate(test, predict(model, test))["matrix"], [[0, 0], [0, 1]])
        [old, _] = load_pickle(ROOT / "test_suite/models_1.0.pickle")
        with self.assertRefused("no class names"):
            self.read(self.TEXT, like=old)

    def test_differently_numbered_classes_are_refused(self):
        model = NaiveBayes(self.read("a,y\np,0\nq,1\n"))
        for text in ("a,y\nq,1\n", "a,y\nq,0\n"):
            test = self.read_one_class(text)
            with self.assertRefused("like"):
                evaluate(test, predict(model, test))
        by_hand = Partition([Example({"a": "q"}, 1)], {"a": ["q"]}, 2)
        self.assertEqual(NaiveBayes(self.read("a,y\np,u\nq,v\n")).predict(by_hand), [1])

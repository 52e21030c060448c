"""One row gives one prediction, whether it arrives in a file, a data frame or a dictionary."""

import csv
import math
import pickle
import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from importlib.util import find_spec
from unittest import skipUnless

from support import Case

from Evaluation import train
from Roles import get_schema
from TableReader import apply_schema, read_table
from TreeBayes import TreeBayes
from WeightedBayes import WeightedBayes

HAS_FRAMES = find_spec("pandas") and find_spec("polars")
if HAS_FRAMES:  # Test discovery would resolve a lazy import.
    import pandas
    import polars

needs_frames = skipUnless(HAS_FRAMES, "needs pandas and polars")

# For each column: how to draw a Python value, and how a spreadsheet writes that value.
COLUMNS = {
    "town": (lambda rng: rng.choice(["Bern", "Zürich", "St. Gallen"]), str),
    "flag": (lambda rng: rng.random() < 0.5, lambda flag: str(flag).upper()),
    "count": (lambda rng: rng.randrange(9), str),
    "ratio": (lambda rng: rng.randrange(-9999, 9999) / 100, str),
    "price": (lambda rng: rng.randrange(10**7) / 100, "${:,.2f}".format),
    "weight": (lambda rng: rng.randrange(2000) / 10, lambda x: f"{x} kg".replace(".", ",")),
    "day": (lambda rng: date(2020, 1, 1) + timedelta(rng.randrange(999)), "{:%d/%m/%Y}".format),
    "moment": (
        lambda rng: datetime(2020, 1, 1) + timedelta(hours=rng.randrange(9999)),
        "{:%m/%d/%Y %I:%M %p}".format,
    ),
    "wait": (lambda rng: timedelta(seconds=rng.randrange(200_000)), str),
}


def make_random_records(rng, n, names):
    records = []
    for i in range(n):
        record = {name: None if rng.random() < 0.1 else COLUMNS[name][0](rng) for name in names}
        records.append(record | {"y": i % 2 == 0})
    return records


def make_frames(records):
    """The records in pandas and polars, with the default dtypes and with some narrower ones."""
    columns = {name: [record[name] for record in records] for name in records[0]}
    in_pandas, in_polars = pandas.DataFrame(columns), polars.DataFrame(columns)
    pandas_dtypes = {"town": "category", "ratio": "float32", "day": "datetime64[ns]"}
    polars_dtypes = {"town": polars.Categorical, "ratio": polars.Float32}
    return [
        in_pandas,
        in_pandas.convert_dtypes(),
        in_pandas.astype({j: dtype for j, dtype in pandas_dtypes.items() if j in columns}),
        in_polars,
        in_polars.cast({j: dtype for j, dtype in polars_dtypes.items() if j in columns}),
    ]


def get_rows(table):
    return list(table.iterate_rows())


class RouteCase(Case):
    def write_csv(self, records):
        path = self.directory / "t.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(records[0])
            for record in records:
                formats = {j: COLUMNS[j if j in COLUMNS else "flag"][1] for j in record}
                writer.writerow("" if x is None else formats[j](x) for j, x in record.items())
        return path

    def read(self, text, **options):
        return read_table(self.write_file("training.csv", text), **options)


class Property(RouteCase):
    def check_routes(self, seed, make_sources):
        rng = random.Random(seed)
        for _ in range(6):
            names = rng.sample(list(COLUMNS), rng.randint(4, len(COLUMNS)))
            training, test = make_random_records(rng, 60, names), make_random_records(rng, 8, names)
            from_file = read_table(self.write_csv(training))
            self.assertEqual(from_file.numeric, set(names) - {"town", "flag"})
            for source in make_sources(training):  # Only the spelling of TRUE may differ.
                data = read_table(source)
                self.assertEqual(str(data.data).upper(), str(from_file.data).upper())

            model = rng.choice([train, TreeBayes, WeightedBayes])(
                read_table(self.write_csv(training))
            )
            path = self.write_csv(test)
            expected = read_table(path, like=model)
            with path.open(encoding="utf-8", newline="") as file:
                text_records = list(csv.DictReader(file))
            for source in [path, text_records, *make_sources(test)]:
                table = apply_schema(get_schema(model), source)
                self.assertEqual(get_rows(table), get_rows(expected.table))
                self.assertEqual(read_table(source, like=model).table.labels, expected.table.labels)
            for source in make_sources(test):
                self.assertEqual(model.predict(source), model.predict(expected))
            for record, text_record, example in zip(test, text_records, expected.data):
                probabilities = model.predict_proba(example.features)
                self.assertEqual(model.predict_proba(record), probabilities)
                self.assertEqual(model.predict_proba(text_record), probabilities)

    def test_files_and_dictionaries_agree(self):
        self.check_routes(1, lambda records: [records])

    @needs_frames
    def test_files_and_frames_agree(self):
        self.check_routes(2, make_frames)


class Dictionaries(RouteCase):
    def test_na_the_number_style_and_the_header_rules_apply(self):
        schema = get_schema(self.read('t,Income,y\n1,"$1,500.00",u\n3,$20.00,v\n', na=[-999]))
        rows = [{"t": -999, " income ": "$2,000.00"}, {"t": "-999.0", " income ": Decimal("2.5")}]
        self.assertEqual(get_rows(apply_schema(schema, rows)), [("?", "2000"), ("?", "2.5")])

    def test_only_nan_stands_for_a_category_such_as_na(self):
        for rest, value, expected in [
            ("", math.nan, "NA"),
            ("", None, "?"),
            ("", "", "?"),
            (",u\n", math.nan, "?"),
            ("None,u\n", math.nan, "?"),
            (",u\n", "NA", "NA"),
        ]:
            schema = get_schema(self.read(f"region,y\nEU,u\nNA,v\n{rest}"))
            self.assertEqual(get_rows(apply_schema(schema, [{"region": value}])), [(expected,)])

    def test_booleans_match_one_and_zero(self):
        for cells, values in [(("TRUE", "FALSE"), (1, 0.0)), (("1", "0"), (True, "false"))]:
            training = self.read("flag,y\n{},u\n{},v\n".format(*cells), categorical="flag")
            table = apply_schema(get_schema(training), [{"flag": value} for value in values])
            self.assertEqual(get_rows(table), [(cell,) for cell in cells])

    def test_a_style_does_not_apply_to_a_number(self):
        training = self.read("x;y\n1.250.000;u\n1,125;v\n")
        values = [1.125, "1.125", "1.5", "1,5", training.data[1].features["x"]]
        table = apply_schema(get_schema(training), [{"x": value} for value in values])
        self.assertEqual(list(table.columns["x"]), [1.125, 1125, 1.5, 1.5, 1.125])
        model = train(training)
        for value, number in zip(values, table.columns["x"]):
            scores = model.predict_log_scores({"x": value})
            self.assertEqual(scores, model.predict_log_scores({"x": number}))

    def test_text_without_the_unit_is_a_plain_number(self):
        schema = get_schema(self.read("x;y\n1.250.000 €;u\n900 €;v\n"))
        table = apply_schema(schema, [{"x": "1.125"}, {"x": "1.125 €"}])
        self.assertEqual(list(table.columns["x"]), [1.125, 1125])

    def test_digits_are_no_date(self):
        model = train(self.read("x,y\n2024-01-01,u\n2024-03-01,v\n"))
        with self.assertRefused("'20240201' is not a date"):
            model.predict_proba({"x": "20240201"})

    def test_a_number_matches_the_one_code_that_it_was_parsed_from(self):
        codes = ["02139", "007", "07", "1.10", "01", "1"]
        training = self.read("x,y\n" + "".join(f"{x},0{i % 2}\n" for i, x in enumerate(codes)))
        test = read_table([{"x": x, "y": 1} for x in (2139.0, 7, 1.1, 1)], like=training)
        self.assertEqual(test.F["x"], ["02139", "7", "1.10", "1"])
        self.assertEqual(test.table.labels.values, [training.classes.index("01")])
        self.assertEqual(read_table([{"x": "2139"}], like=training).F["x"], ["2139"])

    def test_an_arff_models_spelling_of_sex_is_kept(self):
        text = "@attribute sex {male,female}\n@attribute y {u,v}\n@data\nmale,u\n"
        schema = get_schema(read_table(self.write_file("t.arff", text)))
        table = apply_schema(schema, [{"sex": "female"}, {"sex": "MALE"}])
        self.assertEqual(get_rows(table), [("female",), ("male",)])

    def test_an_absent_feature_is_a_data_error_and_a_key_error(self):
        schema = get_schema(self.read("town,y\np,u\nq,v\n"))
        self.assertEqual(apply_schema(schema, []).n, 0)
        for rows in ([{}], [{"twon": "p"}]):
            with self.assertRaises(KeyError):
                apply_schema(schema, rows)
            with self.assertRefused("the records has no column 'town'"):
                apply_schema(schema, rows)

    def test_a_schema_is_immutable_plain_data(self):
        schema = get_schema(self.read("a,x,y\np,1 kg,u\nq,2 kg,v\n", na="-"))
        features = {"a": ("category", ("p", "q"), None), "x": ("number", (), (".", "kg", "", ""))}
        self.assertEqual(schema, ("y", ("u", "v"), features, ("-",)))
        self.assertEqual(hash(pickle.loads(pickle.dumps(schema))), hash(schema))


@needs_frames
class Dtypes(RouteCase):
    def read_feature(self, frame, **options):
        return [x.features["x"] for x in read_table(frame, **options).data]

    def test_a_categorical_dtype_is_categories(self):
        y = ["u", "v", "u"]
        for frame in [
            pandas.DataFrame({"x": pandas.Categorical([10, 20, 30]), "y": y}),
            polars.DataFrame({"x": ["10", "20", "30"], "y": y}).cast(
                {"x": polars.Enum(["10", "20", "30"])}
            ),
        ]:
            self.assertEqual(read_table(frame).F, {"x": ["10", "20", "30"]})
            self.assertEqual(read_table(frame, numeric="x").numeric, {"x"})

    def test_narrow_floats_keep_their_decimals(self):
        frame = pandas.DataFrame({"x": [0.1, 65504, math.nan], "y": list("uvu")})
        for dtype, largest in [("float32", "65504"), ("Float32", "65504"), ("float16", "65500")]:
            self.assertEqual(self.read_feature(frame.astype({"x": dtype})), ["0.1", largest, "?"])

    def test_times_are_the_same_in_both_libraries(self):
        in_zone = datetime(1970, 1, 2, 3, tzinfo=timezone(timedelta(hours=3)))
        for value, as_number, as_category in [
            (datetime(1970, 1, 2), "1", "1970-01-02"),
            (in_zone.astimezone(UTC), "1", "1970-01-02 00:00:00+00:00"),
            (timedelta(days=-1, seconds=1.5), "-86398.5", "-1 day, 0:00:01.500000"),
        ]:
            for library in (pandas, polars):
                frame = library.DataFrame({"x": [value, None], "y": ["u", "v"]})
                self.assertEqual(self.read_feature(frame), [as_number, "?"])
                self.assertEqual(self.read_feature(frame, categorical="x"), [as_category, "?"])

    def test_what_the_libraries_read_from_a_file_matches_the_file(self):
        training = self.read("zip,flag,y\n02139,TRUE,TRUE\n10001,FALSE,FALSE\n,TRUE,FALSE\n")
        for library in (pandas, polars):
            frame = library.read_csv(self.directory / "training.csv")
            self.assertEqual(read_table(frame, like=training).data, training.data)

    def test_a_category_that_pandas_reads_as_nan_matches_in_both_directions(self):
        for word in ("NA", "None"):
            from_file = self.read(f"pool,y\nindoor,u\n{word},v\n{word},v\n")
            path = self.directory / "training.csv"
            frame = pandas.read_csv(path)
            self.assertEqual(read_table(frame, like=from_file).data, from_file.data)
            nullable = frame.convert_dtypes()
            self.assertEqual(read_table(nullable, like=from_file).data, from_file.data)
            from_frame = read_table(frame)
            self.assertEqual(read_table(path, like=from_frame).data, from_frame.data)

    def test_take_refuses_a_series_of_booleans(self):
        training = self.read("a,y\np,u\nq,v\nr,v\n")
        for library in (pandas, polars):
            with self.assertRefused("mask"):
                training.take(library.Series([False, True, True]))
            self.assertEqual(training.take(library.Series([2, 0])).F, {"a": ["r", "p"]})

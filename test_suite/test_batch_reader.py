"""The block reader: its fast path, its limits, and its agreement with the kit's readers."""

import gzip
import os
import random
import threading
from unittest import skipUnless
from unittest.mock import patch

from support import CENSUS, DATA, Case, damage_text

import run_NB
from Partition import DataError, Example
from TableReader import read_table

PLAIN_VALUES = ["a", "b c", "NA", "007", "é", "日本"]
QUOTED_VALUES = [
    *("a,b", "x;y", 'say "hi" , ok', '"q"', "it's", "5%", "two\nlines", "{}", "a\\b", "t\tab"),
]
JUNK = [*"\"',;\t\n{}%\\?@ \0\u2028\x0c", "{0 a}", "@data", "\n,,\n", "\n\n"]
ARFF_HEADER = "@relation r\n@attribute x {p,q}\n@attribute y {n,m}\n@data\n"


def format_csv_cell(rng, value, separator):
    if any(character in value for character in f'{separator}"\n') or rng.random() < 0.2:
        value = '"' + value.replace('"', '""') + '"'
    return rng.choice(["", "", " "]) + value + rng.choice(["", "", " "])


def format_arff_cell(rng, value, separator=None):
    if value in QUOTED_VALUES or rng.random() < 0.2:
        quote = rng.choice("'\"")
        for plain, escaped in [("\\", "\\\\"), (quote, "\\" + quote), ("\n", "\\n")]:
            value = value.replace(plain, escaped)
        value = quote + value + quote
    return rng.choice(["", "", " "]) + value


def make_random_file(rng, extension):
    """A table's rows, and its text in a random valid spelling."""
    values = PLAIN_VALUES + rng.sample(QUOTED_VALUES, rng.choice([0, 1, 3]))
    names = [f"c{j}" for j in range(rng.randint(2, 4))]
    rows = [rng.choices(values, k=len(names)) for _ in range(rng.randint(1, 40))]
    if extension == "csv":
        format_cell, separator = format_csv_cell, rng.choice(",;\t")
        lines, ignored_lines = [separator.join(names)], ["", separator * (len(names) - 1)]
    else:
        format_cell, separator = format_arff_cell, rng.choice(",,\t")
        domains = [",".join(format_cell(rng, value) for value in values) for _ in names]
        lines = [f"@attribute {name} {{{domain}}}" for name, domain in zip(names, domains)]
        lines, ignored_lines = [*lines, "@data"], ["", "% it's, a comment"]
    for row in rows:
        lines.append(separator.join(format_cell(rng, value, separator) for value in row))
        lines += [rng.choice(ignored_lines)] * (rng.random() < 0.1)
    return rows, rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])


def get_contents(partition):
    lines = [example.line for example in partition.data]
    return partition.F, partition.classes, partition.label, partition.data, lines


def try_reading(read, path, **options):
    """The contents of a file, or None if it is refused."""
    try:
        return get_contents(read(path, **options))
    except DataError as error:
        assert path.name in str(error), error
        return None


class ReaderCase(Case):
    def setUp(self):
        super().setUp()
        self.enterContext(patch("BlockReader.MIN_BATCH_ROWS", 1))

    def read_in_blocks(self, path, block_size, **options):
        """Small blocks send more rows down the fast path, and end inside quoted cells."""
        with patch("BlockReader.BLOCK_SIZE", block_size):
            return read_table(path, **options)

    def assertReadsLikeKit(self, path, block_size, **options):
        expected = try_reading(run_NB.read_data, path, **options)
        actual = try_reading(self.read_in_blocks, path, block_size=block_size, **options)
        self.assertEqual(actual, expected, path.read_bytes())
        return expected


class AgreementWithTheKit(ReaderCase):
    def test_the_course_files(self):
        for path in [CENSUS[1], DATA / "tennis_train.arff", DATA / "zoo_train.arff"]:
            label = "sex" if path.suffix == ".csv" else None
            self.assertIsNotNone(self.assertReadsLikeKit(path, 4096, label=label, numeric="none"))

    def test_a_valid_file_gives_the_rows_that_were_written(self):
        rng = random.Random(4)
        for extension in ["csv", "arff"] * 200:
            rows, text = make_random_file(rng, extension)
            path = self.write_file(f"t.{extension}", text)
            options = {"na": [], "categorical": [f"c{j}" for j in range(len(rows[0]))]}
            data = self.read_in_blocks(path, rng.choice([1, 30, 65536]), **options)
            actual = [[*x.features.values(), data.classes[x.label]] for x in data.data]
            self.assertEqual(actual, rows, text)

    def test_a_damaged_file_is_read_or_refused_as_in_the_kit(self):
        rng, refusal_count = random.Random(5), 0
        for extension in ["csv", "arff"] * 400:
            rows, text = make_random_file(rng, extension)
            options = {"na": [], "categorical": [f"c{j}" for j in range(len(rows[0]))]}
            training = read_table(self.write_file(f"t.{extension}", text), **options)
            path = self.write_file(f"t.{extension}", damage_text(rng, text, JUNK))
            if rng.random() < 0.5:
                options = {"like": training}
            contents = self.assertReadsLikeKit(path, rng.choice([1, 30, 65536]), **options)
            refusal_count += contents is None
        self.assertIn(refusal_count, range(300, 700))

    def test_a_cell_reads_the_same_in_the_encoded_head_and_in_the_tail(self):
        rng = random.Random(20)
        pieces = [*' \t"p\x0b\x1c\xa0é?', '"p"', '""']
        for _ in range(300):
            cell = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
            text = "sep=,\na,b,y\n" + "v1,k,u\nv2,k,v\n" * 10 + f"{cell},k,u\nk,{cell},u\n"
            for max_values in (500, 0):
                with patch("RawTables.MAX_ENCODED_VALUES", max_values):
                    self.assertReadsLikeKit(self.write_file("t.csv", text), 1)

    def test_empty_rows_of_a_test_file_count_unless_they_are_last(self):
        training = read_table([{"a": "p", "y": "u"}, {"a": "q", "y": "v"}])
        for header, row, empty in [("a,y", "p,u", ","), ("a", "p", "")]:
            lines = [header, *[row] * 30, empty, empty, *[row] * 9, empty, empty]
            path = self.write_file("t.csv", "\n".join(lines) + "\n")
            for block_size in (*range(1, 12), 65536):
                _, _, _, data, _ = self.assertReadsLikeKit(path, block_size, like=training)
                self.assertEqual([x.features["a"] for x in data], [*"p" * 30, *"??", *"p" * 9])


class FastPath(Case):
    def read(self, text, name="t.csv", **options):
        return read_table(self.write_file(name, text), **options)

    def test_empty_rows_are_skipped(self):
        rows = "pp,xx\nqq,yy\n" * 10_000
        for empty in [",", " ,\t", '"",""']:
            data = self.read(f"a,b\n{rows}{empty}\n{rows}p,\n")
            self.assertEqual((data.n, data.unlabelled), (40_000, 1))

    def test_a_long_row_and_a_short_row_do_not_cancel_out(self):
        with self.assertRefused("line 20002", "found 3"):
            self.read("a,b\n" + "pp,xx\n" * 20_000 + "p,x,p\nx\n" + "p,x\n" * 10)

    def test_an_invalid_arff_cell_is_located(self):
        for row, cause in [("p,'n' m", "more than one value"), ("r,n", "not declared")]:
            with self.assertRefused("line 20005", cause):
                self.read(ARFF_HEADER + "p,n\n" * 20_000 + row, "t.arff")

    def test_a_record_reads_the_same_in_the_encoded_head_and_in_the_tail(self):
        many = [f"v{i}" for i in range(2000)]
        for cell, value in [("p\0q", "pq"), ("p\x0b", "p"), ("\rp", "p"), ("p\x1c", "p")]:
            records = [{"a": a, "y": i % 2} for i, a in enumerate([cell, *many, cell])]
            data = read_table(records, categorical="a")
            self.assertEqual([x.features["a"] for x in data.data], [value, *many, value])

    def test_progress_rises_to_one(self):
        rng = random.Random(1)
        text = "a,y\n" + "".join(f"{rng.random()},{i % 2}\n" for i in range(60_000))
        for name, content in [("t.csv", text), ("t.csv.gz", gzip.compress(text.encode()))]:
            calls = []
            self.read(content, name, progress=lambda *call, calls=calls: calls.append(call))
            fractions = [fraction for _, fraction in calls]
            self.assertEqual((calls[-1], fractions), ((f"reading {name}", 1), sorted(fractions)))
            self.assertLess(fractions[0], 0.9)

    @skipUnless(hasattr(os, "mkfifo"), "needs named pipes")
    def test_a_pipe_is_read_once(self):
        path = self.directory / "pipe.csv"
        os.mkfifo(path)
        writer = threading.Thread(target=path.write_text, args=["a,y\np,u\nq,v\n"])
        writer.start()
        self.addCleanup(writer.join)
        self.assertEqual(read_table(path, progress=self.fail).F, {"a": ["p", "q"]})


class Limits(Case):
    def read(self, text, name="t.csv", **options):
        return read_table(self.write_file(name, text), **options)

    def test_many_values_classes_and_columns(self):
        rows = "".join(f"v{i},{i % 1000}\n" for i in range(66_000))
        data = self.read("id,y\n" + rows, categorical="id")
        self.assertEqual((len(data.F["id"]), data.K), (66_000, 1000))
        self.assertEqual(data.take([65_999]).data, [Example({"id": "v65999"}, 999)])
        header = ",".join(f"c{j}" for j in range(5000))
        self.assertEqual(len(self.read(f"{header}\n{'p,' * 4999}u\n{'p,' * 4999}v").F), 4999)

    def test_classes(self):
        rows = "".join(f"p,c{k}\n" for k in range(5000)) * 2
        self.assertEqual(self.read("a,y\n" + rows).K, 5000)
        with self.assertRefused("'y'", "5,000 classes"):
            self.read("a,y\np,another\n" + rows)

    def test_distinct_values(self):
        text = "a,b,y\n" + "".join(f"v{i % 60},w{i % 50},{i % 2}\n" for i in range(600))
        with patch("TableReader.MAX_VALUES", 100), patch("Partition.MAX_VALUES", 100):
            self.assertEqual(len(self.read(text, drop="b").F["a"]), 60)
            with self.assertRefused("'a'", "distinct values"):
                self.read(text)

    def test_line_length_and_column_count(self):
        with self.assertRefused("line 2", "10,000,000 characters"):
            self.read("a,b\n" + "x" * 10_100_000)
        with self.assertRefused("100,000 columns"):
            self.read("a," * 100_001 + "b\n")

    def test_a_quote_that_is_open_for_the_whole_limit_is_located(self):
        text = "a,y\n" + "p,u\n" * 30 + '"p,u\n' + "p,v\n" * 100
        with patch("Partition.MAX_LINE_LENGTH", 99), self.assertRefused("line 32", "quote"):
            self.read(text)

    def test_sparse_rows(self):
        with patch("Partition.MAX_SPARSE_CELLS", 5), self.assertRefused("line 7", "limit"):
            self.read(ARFF_HEADER + "{}\n" * 3, "t.arff")

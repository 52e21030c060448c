"""The CSV and ARFF readers: docs/formats.md, row by row."""

import gzip
import random
import unicodedata
from unittest.mock import patch

from support import Case, damage_text

from Partition import DataError, Example, read_records
from run_NB import read_data

CLEAN = "town,size,sex\nZürich,1.5,Male\nBern,2,Female\nBern,?,Male\n"
HEAD = "@relation r\n@attribute x {p,q}\n@attribute y {n,m}\n@data\n"


def get_contents(partition):
    return partition.F, partition.classes, partition.data


class Reading(Case):
    def read_csv(self, text, **options):
        return read_data(self.write_file("file.CSV", text), **options)

    def read_arff(self, text, **options):
        return read_data(self.write_file("file.arff", text), **options)


class Csv(Reading):
    def test_ordinary_spellings_read_like_the_clean_file(self):
        expected = get_contents(self.read_csv(CLEAN, numeric=["size"]))
        self.assertEqual(expected[2][0], Example({"town": "Zürich", "size": "1.5"}, 0))
        semicolons = CLEAN.replace(",", ";")
        for text in [
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace("\n", "\r\r\n", 2).rstrip(),
            "\ufeff" + CLEAN,
            semicolons,
            CLEAN.replace(",", "\t"),
            CLEAN.replace(",", "|"),
            CLEAN.replace(",", " , "),
            CLEAN.replace(",", ",\t"),
            CLEAN.replace("Bern", ' "Bern" ').replace("1.5", '"1.5"').replace("town", '"town"'),
            "\n,,\n" + CLEAN.replace("\n", "\n\n , ,\n"),
            CLEAN.replace("\n", ",\n"),
            CLEAN.replace("sex", "sex,"),
            CLEAN.replace("?", ""),
            CLEAN.replace("sex", "SEX").replace("Male", "male").replace("Female", "FEMALE"),
            unicodedata.normalize("NFD", CLEAN),
            "Towns of 2020\n\n" + CLEAN,
            "Towns;;\n" + semicolons,
            "sep=;\n" + semicolons,
        ]:
            for numeric in (["size"], "size", "auto"):
                with self.subTest(text=text, numeric=numeric):
                    self.assertEqual(get_contents(self.read_csv(text, numeric=numeric)), expected)

    def test_broken_files_name_the_line_and_the_cause(self):
        for text, *parts in [
            ("", "empty"),
            ("a,b\n", "no rows"),
            ("a,b\n1,x\n1,x,z\n1\n", "line 3", "found 3"),
            ("a,b\n\n1\n", "line 3", "found 1"),
            ('a,b\n1,"x\n2,y\n', "line 2", "quote"),
            ('a,b\n1,"x\n2,"y\n', "line 2", "quote"),
            ("a b\n1 x\n", "only one column"),
            ("Towns, 2020\n" + CLEAN, "title"),
            ("a,,b\n0,1,x\n", "column 2", "no name"),
            ("39, State-gov, <=50K\n50, Private, <=50K\n", "header", "line 2"),
            (CLEAN + CLEAN, "header", "line 5"),
            ("a,b\n1,?\n", "no row has a label"),
            (CLEAN.encode("cp1252"), "`encoding`"),
            (CLEAN.encode("utf-16-le"), "`encoding`"),
        ]:
            with self.subTest(text=text), self.assertRefused("file.CSV", *parts):
                self.read_csv(text)

    def test_only_numbers_stand_in_a_numeric_column(self):
        numbers = "".join(f"{i / 4},x\n" for i in range(30))
        for cell in ["tall", "inf", "1e999", "1_0"]:
            for numeric in ("a", "auto"):
                with self.subTest(cell=cell), self.assertRefused("line 32", "'a'", cell):
                    self.read_csv(f"a,b\n{numbers}{cell},y\n", numeric=numeric)

    def test_auto_leaves_words_as_categories(self):
        data = self.read_csv("a,b,c,y\n1,1,,x\n2,2+,,y\n", numeric="auto")
        self.assertEqual((data.numeric, data.F["b"]), ({"a"}, ["1", "2+"]))
        self.assertMentions(data.notes, "2+")

    def test_words_for_nothing_are_ordinary_values(self):
        values = ["NA", "None", "null", "007", "7"]
        self.assertEqual(self.read_csv("a,b\n" + ",x\n".join(values) + ",y").F["a"], values)

    def test_lookalikes_stay_distinct_with_a_note(self):
        data = self.read_csv("gene,y\nAa,yes\nAA,yes.\n")
        self.assertEqual((data.F["gene"], data.K), (["Aa", "AA"], 2))
        self.assertMentions(data.notes, "'Aa' and 'AA'", "'yes' and 'yes.'")
        self.assertMentions(self.read_csv("a,y\nab,u\nａｂ,u\n").notes, "'ab' and 'ａｂ'")

    def test_class_order(self):
        self.assertEqual(self.read_csv("a,y\np,10\np,9\np,-1\n").classes, ["-1", "9", "10"])
        self.assertEqual(self.read_csv("a,y\np,z\np,10\np,9\n").classes, ["10", "9", "z"])
        self.assertEqual(self.read_csv("sex,a\nFemale,p\n").data[0].label, 1)
        self.assertEqual(self.read_csv("a,y\np,u\n", classes=["v", "u"]).data[0].label, 1)

    def test_options(self):
        data = self.read_csv(CLEAN.encode("cp1252"), label="TOWN", drop=["size"], encoding="cp1252")
        self.assertEqual((data.classes, list(data.F)), (["Bern", "Zürich"], ["sex"]))
        for options, part in [
            ({"label": "twon"}, "did you mean 'town'"),
            ({"label": "sex", "drop": "sex"}, "cannot be dropped"),
            ({"numeric": "sex"}, "numeric"),
            ({"encoding": "nope"}, "'nope'"),
        ]:
            with self.assertRefused(part):
                self.read_csv(CLEAN, **options)

    def test_the_homeworks_rule_takes_no_row_without_a_sex(self):
        for blank in ("", "?"):
            text = f"x,sex\na,Female\nb,{blank}\n"
            with self.assertRefused("line 3", "--label"):
                self.read_csv(text)
            self.assertEqual(self.read_csv(text, label="sex").unlabelled, 1)

    def test_a_test_column_cannot_serve_two_training_columns(self):
        train = self.read_csv("a,A,y\np,q,u\n")
        with self.assertRefused("'a' fits two training columns"):
            self.read_csv("a,y\np,u\n", like=train)

    def test_unlabelled_rows_and_their_values_are_left_out(self):
        data = self.read_csv("a,y\np,u\nq,\nr,v\n")
        self.assertEqual((data.n, data.unlabelled, data.F), (2, 1, {"a": ["p", "r"]}))
        self.assertEqual(data.data[1].line, 4)

    def test_a_test_file_is_matched_by_name(self):
        train = self.read_csv("a,b,y\np,1,u\nq,2,v\n", numeric="b")
        test = self.read_csv("Y;note;B;A\nv;hi;2.5;q\n;;;p\n", like=train)
        expected = [Example({"a": "q", "b": "2.5"}, 1), Example({"a": "p", "b": "?"}, None)]
        self.assertEqual(test.data, expected)
        with self.assertRefused("no column 'b'"):
            self.read_csv("a,y\np,u\n", like=train)
        with self.assertRefused("line 2", "'v.'", "did you mean 'v'"):
            self.read_csv("a,b,y\np,1,v.\n", like=train)

    def test_many_values_classes_and_columns(self):
        data = self.read_csv("id,y\n" + "".join(f"v{i},{i % 1000}\n" for i in range(66_000)))
        self.assertEqual((len(data.F["id"]), data.K), (66_000, 1000))
        self.assertEqual(data.data[-1], Example({"id": "v65999"}, 999))
        header = ",".join(f"c{j}" for j in range(10_000))
        self.assertEqual(len(self.read_csv(header + ("\n" + "p," * 9999 + "y") * 3).F), 9999)

    def test_limits(self):
        ids = "id,y\n" + "".join(f"v{i},u\n" for i in range(6000))
        at_limit = "a,y\np,\n" + "".join(f"p,c{k}\n" for k in range(5000))
        self.assertEqual(self.read_csv(at_limit).K, 5000)
        with self.assertRefused("'id'", "5,000 classes"):
            self.read_csv(ids, label="id")
        with patch("Partition.MAX_VALUES", 100), self.assertRefused("'id'", "distinct values"):
            self.read_csv(ids)
        with self.assertRefused("line 2", "10,000,000 characters"):
            self.read_csv("a,b\n" + "x" * 10_100_000)
        with self.assertRefused("100,000 columns"):
            self.read_csv("a," * 100_001 + "b\n")


class UntidyCsv(Reading):
    def read_column(self, cells, separator="\t", **options):
        rows = "".join(f"{cell}{separator}u\n" for cell in cells)
        data = self.read_csv(f"x{separator}y\n{rows}", **options)
        return [example.features["x"] for example in data.data]

    def test_formatted_numbers_get_a_message_that_names_read_table(self):
        for cell in ["$1.50", "1,5", "1,250,000", "15%", "6 988", "(2.5)", "1.250.000 €"]:
            for numeric in ("x", "auto"):
                with self.subTest(cell), self.assertRefused("line 3", "read_table"):
                    self.read_column(["1", cell], numeric=numeric)

    def test_a_dot_that_may_group_thousands_gets_a_message(self):
        for separator, cells in [(";", ["450.000", "800.000"]), ("\t", ["1.300", "716"])]:
            with self.assertRefused("line 2", "thousands"):
                self.read_column(cells, separator, numeric="x")
        for separator, cells in [(",", ["1.300", "716"]), (";", ["1.300", "0.125"])]:
            self.assertEqual(self.read_column(cells, separator, numeric="x"), cells)

    def test_missing_numbers(self):
        cells = ["NA", "", "#N/A", "-999.00", "4"]
        self.assertEqual(self.read_column(cells, numeric="auto", na=-999), [*"????4"])
        with self.assertRefused("'NA' is not a number"):
            self.read_column(cells, numeric="x", na="none")

    def test_a_test_file_inherits_na_and_a_confirmed_class(self):
        train = self.read_csv("a,y\nvoid,NA\np,u\n", na="void", classes=["NA", "u"])
        self.assertEqual(self.read_csv("a,y\nvoid,NA\n", like=train).data, [Example({"a": "?"}, 0)])

    def test_categorical_overrides_a_numeric_attribute(self):
        data = self.read_arff(HEAD.replace("{p,q}", "real") + "1,n\n2,m\n", categorical="x")
        self.assertEqual((data.F, data.numeric), ({"x": ["1", "2"]}, set()))

    def test_auto_leaves_codes_as_categories(self):
        for first, second in [("007", "7"), ("1-", "2"), ("192.168.100.1", "192.168.100.2")]:
            self.assertEqual(
                self.read_csv(f"x,y\n{first},u\n{second},v", numeric="auto").numeric, set()
            )

    def test_row_names_are_no_feature(self):
        for text in [",a,y\n0,p,u\n", "Unnamed: 0,a,y\n0,p,u\n", '"a"\t"y"\n"Fiat"\t"p"\t"u"\n']:
            data = self.read_csv(text)
            self.assertEqual((data.F, len(data.left_out)), ({"a": ["p"]}, 1))
            self.assertEqual(data.data, [Example({"a": "p"}, 0)])

    def test_a_repeated_name_is_numbered(self):
        data = self.read_csv("a,a,a.1,y\np,q,r,u\n")
        self.assertEqual(data.data[0].features, {"a": "p", "a.2": "q", "a.1": "r"})

    def test_numbers_are_a_header_only_in_order(self):
        for text in ["0,1,2\n0,1,2\n1,0,1\n", "2020,2019,y\n3,4,u\n5,6,v\n"]:
            self.assertEqual(self.read_csv(text).n, 2)
        for text in ["1,2,3\n4,5,6\n", "5.1,3.5,rare\n4.9,3.0,u\n"]:
            with self.assertRefused("line 1", "should be the header"):
                self.read_csv(text)

    def test_what_would_be_misread_gets_a_message(self):
        for text, *parts in [
            ('a,y\n"Al,u\nBo,v\n12",u\n', "line 2", "3 rows"),
            ('a,y\np,u\nq,"v', "line 3", "not closed"),
            ('"a"\t"y"\n"5\\" disk"\t"u"\n', "line 2", "qmethod"),
            ("q,tags (a;b)\nyes,a;b\nno,c;d\n", "separator", "sep="),
            ("a,x,y\np,1,0\nq,2,1\nTotal,3,1\n", "line 4", "totals"),
        ]:
            with self.subTest(text), self.assertRefused(*parts):
                self.read_csv(text)

    def test_the_further_header_rows_of_qualtrics_are_skipped(self):
        ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
        data = self.read_csv(f"Q1,Q2\nHow old?,Would you?\n{ids}\nyoung,yes\n")
        self.assertEqual((data.F, data.classes), ({"Q1": ["young"]}, ["yes"]))
        self.assertMentions(data.notes, "Qualtrics")

    def test_wekas_export_matches_its_arff_file(self):
        data = self.read_csv("'a b',y\n'no checking','it\\'s'\n'90s','it\\'s'\n")
        self.assertEqual((data.F, data.classes), ({"a b": ["no checking", "'90s'"]}, ["it's"]))

    def test_a_test_file_of_one_column(self):
        train = self.read_csv("t,y\np,u\n")
        for text, expected in [("t\np\n\nq\n\n", [*"p?q"]), ("t\n39,5\n36,8\n", ["39,5", "36,8"])]:
            test = self.read_csv(text, like=train)
            self.assertEqual([example.features["t"] for example in test.data], expected)

    def test_gzip(self):
        compressed = gzip.compress(b"a,y\np,u\n")
        self.assertEqual(read_data(self.write_file("t.CSV.gz", compressed)).F, {"a": ["p"]})
        with self.assertRefused("t.csv.gz", "unzipped"):
            read_data(self.write_file("t.csv.gz", compressed[:-9]))

    def test_records_read_like_the_file(self):
        records = [{"n": 4, "flag": True, "x": 1.5, "y": 0}, {"n": None, "flag": False, "y": 1}]
        expected = self.read_csv("n,flag,x,y\n4,True,1.5,0\n,False,,1\n", numeric="x")
        self.assertEqual(get_contents(read_records(records, numeric="x")), get_contents(expected))
        with self.assertRefused("row 1", "'flag'", "not a number"):
            read_records(records, numeric="flag")


class Arff(Reading):
    def test_ordinary_spellings_read_like_the_clean_file(self):
        expected = get_contents(self.read_arff(HEAD + "q,n\n"))
        for text in [
            HEAD.replace("@attribute", "@ATTRIBUTE").replace("@data", "@Data % go") + "q,n",
            "\ufeff% it's a file\n" + HEAD.replace("q}", "q} % x") + "%\n\nq,n % y\n",
            HEAD.replace("x {p,q}", "x{ 'p' ,\t\"q\" }") + " q , 'n' \n",
            HEAD.replace(" x ", "\t'x'\t") + "q\tn\n",
            *(
                HEAD + row
                for row in [
                    "q,,n",
                    "{0 q 1 n}",
                    "q,n\n\x1a",
                    "q,n\x1a",
                    "q,n,",
                    "q,n,{1}",
                    "{0 q}",
                    "{0 'q', 1 n}, {1.0}",
                ]
            ),
        ]:
            with self.subTest(text=text):
                self.assertEqual(get_contents(self.read_arff(text)), expected)

    def test_types(self):
        kinds = ["REAL", "integer [0,9]", "string", 'date "yyyy-MM-dd HH:mm"', "{'?', a}", "{1, 0}"]
        head = "".join(f"@attribute c{j} {kind}\n" for j, kind in enumerate(kinds))
        data = self.read_arff(head + "@data\n?,1.5,'it\\'s 5%',\"2020-01-02 03:04\",'?',0\n{4 ?}\n")
        self.assertEqual((data.numeric, data.classes), ({"c0", "c1"}, ["1", "0"]))
        rows = [[*example.features.values(), example.label] for example in data.data]
        self.assertEqual(rows[0], ["?", "1.5", "it's 5%", "2020-01-02 03:04", "'?'", 1])
        self.assertEqual(rows[1], ["0", "0", "0", "0", "?", 0])

    def test_broken_files_name_the_line_and_the_cause(self):
        for text, *parts in [
            (HEAD + "P,n", "line 5", "'P'", "not declared"),
            (HEAD + "p,n,n", "line 5", "found 3"),
            (HEAD + "p", "line 5", "found 1"),
            (HEAD + ",n", "line 5", "empty"),
            (HEAD + "p,'n", "line 5", "not closed"),
            (HEAD + "p,n,{2.5}", "line 5", "weight"),
            (HEAD + "{2 p}", "line 5", "sparse"),
            (HEAD + "{0 p, 0 q}", "line 5", "sparse"),
            (HEAD, "no rows"),
            (HEAD.replace("@data\n", ""), "@data"),
            (HEAD.replace("p,q", "p,p"), "line 2", "twice"),
            (HEAD.replace(" x ", " y "), "line 3", "repeated"),
            (HEAD.replace("{p,q}", "relational"), "line 2", "relational"),
            (HEAD.replace("{n,m}", "real") + "p,1", "'y' is numeric", "`label`"),
        ]:
            with self.subTest(text=text), self.assertRefused("file.arff", *parts):
                self.read_arff(text)

    def test_a_declared_question_character_is_in_F_and_a_word_for_missing_is_not(self):
        text = HEAD.replace("{p,q}", "{p,?,void}").replace("{n,m}", "{n,?,m}") + "p,m\n"
        data = self.read_arff(text, na="void")
        self.assertEqual((data.F, data.classes), ({"x": ["p", "?"]}, ["n", "m"]))

    def test_a_sparse_row_leaves_out_the_first_value_whatever_it_holds(self):
        for first, value in [("'it\\'s \\\\'", "it's \\"), ("'?'", "'?'"), ("?", "?")]:
            data = self.read_arff(HEAD.replace("{p,", "{" + first + ",") + "{1 m}\n")
            self.assertEqual(data.data, [Example({"x": value}, 1)])

    def test_classes_are_matched_by_name(self):
        test = self.read_arff(
            HEAD.replace("n,m", "m,z,n") + "p,m", like=self.read_arff(HEAD + "p,n")
        )
        self.assertEqual((test.K, test.data[0].label), (2, 1))

    def test_sparse_rows_have_a_limit(self):
        with patch("Partition.MAX_SPARSE_CELLS", 5), self.assertRefused("line 7", "limit"):
            self.read_arff(HEAD + "{}\n" * 3)


PLAIN = ["a", "b c", "NA", "007", "é", "日本"]
AWKWARD = ["a,b", "x;y", 'say "hi" , ok', '"q"', "it's", "5%", "two\nlines", "{}", "a\\b", "t\tab"]


def format_csv_cell(rng, value, separator):
    if any(character in value for character in f'{separator}"\n') or rng.random() < 0.2:
        value = '"' + value.replace('"', '""') + '"'
    return rng.choice(["", "", " "]) + value + rng.choice(["", "", " "])


def format_arff_cell(rng, value, _=None):
    if value in AWKWARD or rng.random() < 0.2:
        character = rng.choice("'\"")
        for plain, escaped in [("\\", "\\\\"), (character, "\\" + character), ("\n", "\\n")]:
            value = value.replace(plain, escaped)
        value = character + value + character
    return rng.choice(["", "", " "]) + value


def make_random_file(rng, kind):
    """A table, and its text in a random legal spelling."""
    values = PLAIN + rng.sample(AWKWARD, rng.choice([0, 1, 3]))
    names = [f"c{j}" for j in range(rng.randint(2, 4))]
    rows = [rng.choices(values, k=len(names)) for _ in range(rng.randint(1, 25))]
    if kind == "csv":
        format_cell, separator, noise = format_csv_cell, rng.choice(",;\t"), [""]
        noise.append(separator * (len(names) - 1))
        lines = [separator.join(names)]
    else:
        format_cell, separator, noise = (
            format_arff_cell,
            rng.choice(",,\t"),
            ["", "% it's, a comment"],
        )
        lines = [
            f"@attribute {n} {{{','.join(format_cell(rng, v) for v in values)}}}" for n in names
        ]
        lines.append("@data")
    for row in rows:
        lines.append(separator.join(format_cell(rng, value, separator) for value in row))
        lines += [rng.choice(noise)] * (rng.random() < 0.1)
    return rows, rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])


class Properties(Reading):
    def read_rows(self, kind, text):
        data = getattr(self, f"read_{kind}")(text, na=[])
        return [[*example.features.values(), data.classes[example.label]] for example in data.data]

    def test_round_trip(self):
        rng = random.Random(4)
        for kind in ["csv", "arff"] * 300:
            rows, text = make_random_file(rng, kind)
            with self.subTest(text=text):
                self.assertEqual(self.read_rows(kind, text), rows)

    def test_a_damaged_file_is_read_or_refused_by_name(self):
        rng, refusal_count = random.Random(5), 0
        insertions = [*"\"',;\t\n{}%\\?@ \0\u2028\x0c\x1a", "{0 a}", "@data", "\n,,\n"]
        for kind in ["csv", "arff"] * 500:
            text = damage_text(rng, make_random_file(rng, kind)[1], insertions)
            try:
                self.read_rows(kind, text)
            except DataError as error:
                self.assertMentions(error, "file.")
                refusal_count += 1
        self.assertGreater(refusal_count, 300)

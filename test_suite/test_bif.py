"""Reading and writing BIF files."""

import gzip
import random
import tracemalloc
from unittest.mock import patch

from support import DATA, Case, damage_text

from BayesNet import BayesNet, bif_text, read_bif, write_bif
from BIF import written_names
from BifParser import BifParser
from BlockReader import Block
from Factor import Factor
from Partition import DataError

BIF = """network n { }
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 2 ] { <=5, Asy/Patch }; }
variable C { type discrete [ 2 ] { c0, c1 }; }
probability ( A ) { table 0.5, 0.5; }
probability ( B ) { table 0.25, 0.75; }
probability ( C | A, B ) {
  (a0, <=5) 0.1, 0.9;
  (a1, <=5) 0.3, 0.7;
  (a0, Asy/Patch) 0.2, 0.8;
  (a1, Asy/Patch) 0.4, 0.6;
}
"""


class Reading(Case):
    def read_network(self, text):
        return read_bif(self.write_file("net.bif", text))

    def test_every_spelling_gives_the_same_table(self):
        head, last = BIF[: BIF.index("  (a0")], "(a1, Asy/Patch)"
        declarations, tables = BIF.split("probability", 1)
        for text in [
            BIF,
            BIF.replace(",", " ").replace("|", "").replace("\n", " "),
            BIF.replace("a0", '"a0"').replace(" C ", ' "C" '),
            BIF.replace("0.1,", "/* } */ 1e-1, // ;\n"),
            BIF.replace("{\n", '{ property at = (1, 2) http://x "a;b";\n'),
            BIF.replace("; }", "; property two\nlines; }").replace("{ }", "{ property p; }"),
            BIF.replace(last, "default"),
            BIF.replace("0.1, 0.9", "0.10005, 0.90045"),
            head + "table .1 .2 .3 .4 .9 .8 .7 .6; }",
            "probability" + tables + declarations,
            BIF.replace("0.1, 0.9", "0.099, 0.891"),
            BIF.replace("a0", "very low")
            .replace("A ", "my variable ")
            .replace("A,", "my variable,"),
            BIF.replace("a0", "property damage").replace("a1", "table"),
            'A "variable (of a network); 1998\n'
            + BIF.replace("variable B", "so variable B")
            + "End",
            BIF.replace("{ }", "{ property see table 3\n of {it};\n}"),
            BIF.replace("probability ( C | A, B )", "PROBABILITY\n(C |\nA,\nB)\n"),
        ]:
            with self.subTest(text=text):
                expected = [0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6]
                self.assertClose(self.read_network(text).tables["C"].values, expected)

    def test_broken_files_name_the_line_and_the_cause(self):
        for old, new, *parts in [
            ("0.3, 0.7", "0.3, 0.9", "line 9", "sum to 1.2"),
            ("0.3, 0.7", "-0.3, 1.3", "line 9", "negative"),
            ("0.3, 0.7", "nan, 1", "line 9", "nan"),
            ("0.3, 0.7;", "0.3, 0.7", "line 9", "2 numbers"),
            ("(a1, <=5) 0.3, 0.7;", "", "line 7", "no row for ('a1', '<=5')"),
            ("(a1, <=5)", "(a0, <=5)", "line 9", "twice"),
            ("(a1, <=5)", "(a2, <=5)", "line 9", "'a2'", "'a0', 'a1'"),
            ("(a1, <=5)", "property x\n(a1, <=5)", "line 9", "';'"),
            ("[ 2 ] { c0", "[ 3 ] { c0", "line 4", "'C'"),
            ("probability ( A ) { table 0.5, 0.5; }", "", "line 2", "no probability table"),
            ("( A ) { table", "( A | C ) { default", "line", "cycle"),
            ("A, B )", "A, D )", "line 7", "unknown variable 'D'"),
            ("variable B", "varible B", "line 3", "'varible B'"),
            ("variable B", "/* variable B", "line 3", "never closed"),
            ("0.3, 0.7", "0.3, 0.68", "line 9", "sum to 0.98"),
            ("probability ( B )", "probabilty ( B )", "line 6", "'probabilty ( B )'"),
            ("[ 2 ] { c0", "{ c0", "line 4", "type discrete [ N ]"),
            ("variable B {", 'variable "B {', "line 3", "quote is not closed"),
            ("0.6;\n}", "0.6;", "line 11", "end of the file"),
            ("variable C", "variable A", "line 4", "declared twice"),
            ("( B )", "( A )", "line 6", "second table"),
            (BIF, "network n { }", "no variables"),
        ]:
            with self.subTest(new=new), self.assertRefused("net.bif", *parts):
                self.read_network(BIF.replace(old, new))

    def test_corrupted_files_raise_data_error(self):
        rng, error_count = random.Random(16), 0
        for _ in range(800):
            try:
                net = self.read_network(
                    damage_text(rng, BIF, [*'{}()[];,|"/*\n-', "property ", "default "])
                )
                self.assertAlmostEqual(sum(net.query([net.order[-1]]).values), 1)
            except DataError as error:
                self.assertMentions(error, "net.bif, line ")
                error_count += 1
        self.assertGreater(error_count, 400)

    def test_a_gzipped_file(self):
        net = read_bif(self.write_file("net.bif.gz", gzip.compress(BIF.encode())))
        self.assertEqual(net.tables["B"].values, [0.25, 0.75])

    def test_the_state_count_distinguishes_spaces_in_names_from_spaces_between_them(self):
        for states, expected in [("a b", ("a", "b")), ("a b, c", ("a b", "c"))]:
            text = BIF.replace("c0, c1", states)
            self.assertEqual(self.read_network(text).domains["C"], expected)

    def test_states_with_brackets_as_pgmpy_writes_them(self):
        for a0, a1 in [("crew (all)", "x"), ("(0, 1]", "(1, 2]"), ("[0, 1)", "f(x) (y)")]:
            net = self.read_network(BIF.replace("a0", a0).replace("a1", a1))
            self.assertEqual(net.domains["A"], (a0, a1))
            self.assertEqual(net.tables["C"][a1, "<=5", "c0"], 0.3)

    def test_the_reading_does_not_depend_on_where_blocks_end(self):
        def parse_blocks(blocks):
            try:
                return repr(BifParser("net.bif").parse_tables(iter(blocks)))
            except DataError as error:
                return str(error)

        rng, parsed_count = random.Random(18), 0
        fragments = [
            "\n",
            "\n\n",
            " /* ;\n\n} */ ",
            "// }\n",
            "/*",
            "property a\nb;",
            "property ",
            '"',
        ]
        for _ in range(600):
            lines = (damage_text(rng, BIF, fragments) + "\n").splitlines(keepends=True)
            whole = parse_blocks([Block(range(1, len(lines) + 1), "".join(lines))])
            by_line = parse_blocks(Block(range(i, i + 1), line) for i, line in enumerate(lines, 1))
            self.assertEqual(by_line, whole, "".join(lines))
            parsed_count += whole.startswith("{")
        self.assertGreater(parsed_count, 20)

    def test_lines_are_counted_through_a_comment_of_many_blocks(self):
        comment = "/*" + "remark\n" * 30_000 + "*/"
        with self.assertRefused("line 30009:", "sum to 1.2"):
            self.read_network(BIF.replace("(a1, <=5) 0.3, 0.7", f"{comment} (a1, <=5) 0.3, 0.9"))

    def test_skipped_text_is_not_kept_in_memory(self):
        prose = "some more words of a long remark\n" * 60_000  # 2 MB
        comments = prose.replace("some", "//")
        for anchor, filler in [
            ("variable B", comments),
            ("variable B", prose),
            ("(a1, <=5)", comments),
            ("(a1, <=5)", f"property {prose};"),
            ("0.7;", f"/* {prose} */"),
            ("0.7;", "\n" * len(prose)),
        ]:
            path = self.write_file("net.bif", BIF.replace(anchor, filler + anchor))
            with self.subTest(filler=filler[:12]), patch("BifScanner.MAX_HEADING_LENGTH", 1000):
                tracemalloc.start()
                self.addCleanup(tracemalloc.stop)
                self.assertEqual(read_bif(path).tables["C"]["a1", "<=5", "c1"], 0.7)
                self.assertLess(tracemalloc.get_traced_memory()[1], len(prose) / 2)
                tracemalloc.stop()

    def test_long_runs_of_unclosed_constructs_are_refused(self):
        for word in ["property ", "/* ", '" ', "variable ", "( ", "\ntable 1", "probability ("]:
            for start in ["", "network n {", "probability ( A ) {", "network n { property "]:
                with self.subTest(word=word, start=start), self.assertRefused("net.bif, line"):
                    self.read_network(start + word * 30_000)


class Writing(Case):
    def write_and_read(self, net):
        write_bif(net, self.directory / "net.bif")
        return read_bif(self.directory / "net.bif")

    def test_a_saved_network_is_read_back_exactly(self):
        thirds = BayesNet({"A": Factor({"A": "xyz"}, [0.33, 0.33, 0.333])})
        for net in (read_bif(DATA / "fraud.bif"), thirds):
            self.assertEqual(repr(self.write_and_read(net).tables), repr(net.tables))

    def test_names_are_kept_or_respelled_by_the_rule(self):
        kept = ["1st", "Table", "a_b", "e", "my_network", "type_x"]
        changed = {"<=50K": "le_50K", ">50K": "gt_50K", "1e5": "_1e5", "12+": "12_plus"}
        changed |= {"table": "_table", "Größe": "Grou00DFe", "a b": "a_b_2", "é": "e_3"}
        changed |= {"": "_", '"}\n//': "__4"}
        for are_states in (False, True):
            spelled = written_names([*changed, *kept], are_states)
            self.assertEqual(spelled, changed | dict(zip(kept, kept)))

    def test_a_state_may_contain_punctuation_that_a_variable_may_not(self):
        names = ["7", "-1", "x", "X", "marital-status", "a.b", "paid?", "top%", "table1"]
        self.assertEqual(list(written_names(names, are_states=True).values()), names)
        variables = ["_7", "_1", "x", "X_2", "marital_status", "a_b", "paid", "top", "table_1"]
        self.assertEqual(list(written_names(names).values()), variables)
        states = {"?": "_?", "(1.5, 3]": "_1.5_3", "10-19": "_10-19"}
        self.assertEqual(written_names(states, are_states=True), states)

    def test_no_name_contains_a_word_that_starts_a_section(self):
        names = {"variable_rate": "Variable_rate", "improbability": "imProbability"}
        for are_states in (False, True):
            self.assertEqual(written_names(names, are_states), names)

    def test_a_name_that_ends_in_gz_is_gzipped(self):
        net = read_bif(DATA / "fraud.bif")
        for name in ("net.bif.gz", "NET.BIF.GZ"):
            write_bif(net, path := self.directory / name)
            self.assertEqual(gzip.decompress(path.read_bytes()).decode(), bif_text(net))
            self.assertEqual(repr(read_bif(path).tables), repr(net.tables))

    def test_what_the_reader_would_refuse_is_not_written(self):
        net, path = read_bif(DATA / "fraud.bif"), self.directory / "net.bif"
        with patch("BIF.MAX_FILE_ENTRIES", 28):
            self.assertEqual(self.write_and_read(net).domains, net.domains)
        with patch("BIF.MAX_FILE_ENTRIES", 27):
            with self.assertRefused("28 entries", "limit of 27"):
                write_bif(net, self.directory / "other.bif")
            with self.assertRefused("limit of 27"):
                read_bif(path)
        self.assertEqual(list(self.directory.iterdir()), [path])

    def test_a_long_row_is_written_over_several_lines(self):
        states = [f"s{i}" for i in range(25)]
        net = BayesNet({"A": Factor({"A": states}, [0.04] * 25)})
        with patch("BifWriter.MAX_ITEMS_PER_LINE", 5):
            self.assertLess(max(map(len, bif_text(net).split("\n"))), 50)
            self.assertEqual(repr(self.write_and_read(net).tables), repr(net.tables))

    def test_respelled_names_give_the_same_answers(self):
        states = ["<=50K", "a, b", "a b", '"', "*/ }\n", "東京"]
        tables = {"my class": Factor({"my class": states}, [0.1, 0.1, 0.1, 0.1, 0.2, 0.4])}
        values = [p for i in range(6) for p in (i / 7, 1 - i / 7)]
        tables["table"] = Factor({"my class": states, "table": ["?", "%"]}, values)
        net = BayesNet(tables)
        answer = self.write_and_read(net).query(["my_class"], {"_table": "_?"})
        self.assertClose(answer.values, [p / 3.4 for p in (0, 0.1, 0.2, 0.3, 0.8, 2)])
        self.assertMentions(bif_text(net), "// le_50K stands for '<=50K'")

    def test_a_variable_with_one_state_gets_an_impossible_second(self):
        child = Factor({"A": ["only"], "B": "xy"}, [0.25, 0.75])
        net = self.write_and_read(BayesNet({"A": Factor({"A": ["only"]}, [1]), "B": child}))
        self.assertEqual(dict(net.query(["A"]).items()), {("only",): 1, ("not_only",): 0})
        self.assertClose(net.query(["B"], {"A": "only"}).values, [0.25, 0.75])

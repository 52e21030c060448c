"""Reading a corpus from a file of texts, or from a directory of five files."""

import gzip
import importlib
import importlib.util
import os
import random
import re
import threading
import tracemalloc
import unittest

from support import Case, damage_text
from text_samples import FIVE_FILES, ROWS, format_rows

from Documents import MultinomialNB, read_folder, read_labelled, read_texts
from Partition import DataError

BODY = "news\thello to you\nsport\twhat a goal\n" * 2


class FiveFileDirectory(Case):
    def read_five_files(self, **changes):
        for name, text in FIVE_FILES.items():
            self.write_file(name, changes.get(name[:-4], text))
        return read_folder(self.directory)

    def test_pairs_in_any_spelling(self):
        for text in [FIVE_FILES["trainData.txt"], "2 2\r\n1  3\n\n01 1\n2\t2 "]:
            training, test = self.read_five_files(trainData=text)
            self.assertEqual(list(map(sorted, training.documents)), [[0, 2], [1], []])
            self.assertEqual((test.labels, test.classes), ([1], ["1", "2"]))

    def test_bad_directories_name_the_line(self):
        for change, *parts in [
            ({"trainData": "1 1\n4 1\n"}, "trainData.txt, line 2", "docId in 1..3"),
            ({"testData": "1 0\n"}, "testData.txt, line 1", "wordId in 1..3"),
            ({"trainData": "1 1 2\n2\n"}, "line 1", "expected"),
            ({"trainLabel": "1\n\n2\n"}, "trainLabel.txt, line 2", "empty"),
            ({"trainData": ""}, "trainData.txt", "no docId"),
            ({"testLabel": "3\n"}, "testLabel.txt, line 1", "'3'"),
        ]:
            with self.subTest(change=change), self.assertRefused(*parts):
                self.read_five_files(**change)


class FileLayouts(Case):
    def read_rows(self, name, content, **options):
        corpus = read_texts(self.write_file(name, content), **options)
        names = [None if k is None else corpus.classes[k] for k in corpus.labels]
        return list(zip(names, (" ".join(re.findall(r"\w+", text)) for text in corpus.documents)))

    def test_every_layout_gives_the_same_rows(self):
        arff = "@relation r\n@attribute a string\n@attribute b {spam,ham}\n@data\n"
        for name, content in [
            ("a.txt", format_rows("{}\t{}\r\n\n")),
            ("a.csv", format_rows("{}\t{}\n")),
            ("a.tsv", format_rows('{}\t"{}\n')),
            ("a.tsv", format_rows('"{}"\t\t{}"\n', "label\ttext of message\n")),
            ("a.tsv", format_rows("{1}\t{0}\n", "Review\tmood\n")),
            ("a.tsv", format_rows("{i}\t{}\t{}\n", "\tlabel\ttext\n")),
            ("a.tsv", format_rows('{}\t"{}\n!"\n', "label\ttext\n")),
            ("a.csv", format_rows('"{1},\n",{0}\n', "a,b\n")),
            ("a.csv", format_rows("{i};{};{}\n", "id;Category;Message\n")),
            ("a.csv", format_rows("{1},{0}\n", "text,spam\n")),
            ("a.arff", format_rows("'{1}',{0}\n", arff)),
        ]:
            with self.subTest(content=content[:40]):
                self.assertEqual(self.read_rows(name, content), ROWS)

    def test_named_columns_and_text_that_overflows_them(self):
        content = "v1,v2,,,\nham,café,,,\nspam,win, cash,now,\n".encode("cp1252")
        for options in ({}, {"text": "V2", "label": "v1"}):
            rows = self.read_rows("a.csv", content, encoding="cp1252", **options)
            self.assertEqual(rows, [("ham", "café"), ("spam", "win cash now")])
        content = format_rows("x\t{}\t{}\n", "a\tb\tc\n")
        self.assertEqual(self.read_rows("a.tsv", content, text="c", label="b"), ROWS)

    def test_a_first_document_that_holds_a_usual_name_stays(self):
        for first in [("ham", "text"), ("class", "the lecture starts at nine today")]:
            rows = self.read_rows("a.tsv", format_rows("{}\t{}\n", "\t".join(first) + "\n"))
            self.assertEqual(rows, [first, *ROWS])

    def test_new_messages_keep_their_rows(self):
        like = read_texts(self.write_file("a.csv", format_rows("{},{}\n", "v1,v2\n")))
        for name, content in [
            ("b.txt", 'win, cash\n\n"see; you\n\n'),
            ("b.csv", 'v2\n"win,\ncash"\n""\nsee; you\n'),
            ("b.csv", "v2\nwin, cash\n?\nsee, you\n"),
            ("b.csv", "id,v2\n1,win cash\n,\n3,see you\n"),
            ("b.tsv", "?\twin cash\n\t\n\tsee you\n"),
        ]:
            with self.subTest(content=content):
                rows = self.read_rows(name, content, like=like)
                self.assertEqual(rows, [(None, "win cash"), (None, ""), (None, "see you")])
        with self.assertRefused("b.csv", "no column 'v2'"):
            self.read_rows("b.csv", "v1,text\nham,hi\n", like=like)
        with self.assertRefused("b.tsv, line 2", "'Spam'"):
            self.read_rows("b.tsv", "ham\thi\nSpam\twin\n", like=like)

    def test_bad_tables(self):
        for content, *parts in [
            (format_rows("{},{}\n"), "line 1", "should be the header"),
            (format_rows("{},{}\n", "label,text\n") * 2, "line 32", "repeated"),
            (format_rows("x,{},{}\n", "a,b,c\n"), "`text` and `label`"),
            (format_rows("{i},{1}\n", "id,text\n"), "row numbers"),
            (format_rows("{},{}\n", "label,text\nNA,hi\n"), "line 2", "`na="),
            ("label,text\nham,hi\nspam,win, now\n", "line 3", "expected 2 cells"),
        ]:
            with self.subTest(content=content[:40]), self.assertRefused("a.csv", *parts):
                self.read_rows("a.csv", content)

    def test_damaged_files_are_read_or_refused(self):
        rng, read = random.Random(15), 0
        like = read_texts(self.write_file("a.tsv", format_rows("{}\t{}\n")))
        for _ in range(400):
            name, separator = rng.choice([("a.csv", ","), ("a.tsv", "\t")])
            text = damage_text(rng, "label,text\nham,hi\nspam,win\n", [*',,\n"?;', "text"])
            path = self.write_file(name, text.replace(",", separator))
            try:
                corpus = read_texts(path, rng.choice([like, None]))
            except DataError as error:
                self.assertIn(name, str(error))
            else:
                read += 1
                self.assertEqual(len(corpus.documents), len(corpus.labels))
        self.assertGreater(read, 50)

    def test_bad_lines(self):
        for text, *parts in [
            ("a\tx\nb y\n", "line 2", "no tab"),
            ("", "is empty"),
            ("a\t\x07\nb\t?\n", "a.tsv", "no words"),
            ("good film\ta\nbad film\tb\nso so\ta\n", "label first"),
            (format_rows("{i}\t{1}\n"), "row numbers"),
            (format_rows("{}\t{}\t{i} stars\n"), "line 1", "over two cells", "no header"),
            ("mood\twhat they wrote\n" + "a\tx\nb\ty\n" * 20, "line 1", "header"),
            ("My reviews\t\na\tx\nb\ty\n", "line 1", "title"),
        ]:
            with self.subTest(text=text), self.assertRefused(*parts):
                read_labelled(self.write_file("a.tsv", text))


class HeadersAndLines(Case):
    def read_rows(self, name, content, **options):
        corpus = read_texts(self.write_file(name, content), **options)
        names = [None if k is None else corpus.classes[k] for k in corpus.labels]
        return list(zip(names, corpus.documents))

    def test_a_first_class_with_a_usual_name_is_a_document_if_it_recurs(self):
        for name in ("review", "target", "text", "class"):
            rows = self.read_rows("a.txt", f"{name}\tgreat film\n{BODY}{name}\tdull\n")
            self.assertEqual((rows[0], len(rows)), ((name, "great film"), 6))

    def test_a_first_class_with_a_usual_name_is_a_document_if_training_has_it(self):
        like = read_texts(self.write_file("a.txt", BODY + "target\tnice shop\nreview\tdull\n"))
        for name in ("review", "target"):
            self.assertEqual(
                self.read_rows("b.txt", f"{name}\tgood\n", like=like), [(name, "good")]
            )

    def test_a_first_line_that_could_be_either_gets_a_message(self):
        for name, content in [
            ("a.txt", "review\tgreat film\n" + BODY),
            ("a.txt", "review\tgreat\n" + BODY),
            ("a.txt", "target\tgreat shop\n" + BODY),
            ("a.csv", "review,great film\n" + BODY.replace("\t", ",")),
        ]:
            with (
                self.subTest(content=content),
                self.assertRefused("line 1", "a document", "`label`"),
            ):
                self.read_rows(name, content)

    def test_headers_with_one_usual_name_still_load(self):
        expected = self.read_rows("a.txt", BODY)
        for header, options in [
            ("label\twhat they wrote", {}),
            ("category\tdescription", {}),
            ("sentiment\ttweet text", {}),
            ("target\tgreat shop", {"label": "target"}),
        ]:
            self.assertEqual(self.read_rows("a.txt", f"{header}\n{BODY}", **options), expected)
        rows = self.read_rows("a.txt", "Review\tStar rating\nvery good\t5\nnot so good\t5\n")
        self.assertEqual(rows, [("5", "very good"), ("5", "not so good")])

    def test_a_line_of_usual_names_is_a_header_even_if_a_text_is_one_of_them(self):
        rows = self.read_rows("a.txt", "text\tlabel\ntext\tham\ncall me\tham\n")
        self.assertEqual(rows, [("ham", "text"), ("ham", "call me")])

    def test_further_tabs_are_text_under_a_header_or_on_only_some_lines(self):
        rows = self.read_rows("a.txt", "label\ttext\n" + "a\ttitle\tbody\n" * 3)
        self.assertEqual(rows, [("a", "title\tbody")] * 3)
        rows = self.read_rows("a.txt", "a\tx\ty\n" * 3 + "b\tz\t\n")
        self.assertEqual(rows, [("a", "x\ty")] * 3 + [("b", "z")])

    def test_a_repeated_header_is_no_class(self):
        with self.assertRefused("line 6", "repeated"):
            self.read_rows("a.txt", f"category\tdescription\n{BODY}" * 2)

    def test_a_tab_in_a_file_of_one_column_is_text(self):
        like = read_texts(self.write_file("a.txt", BODY))
        for name in ("b.csv", "b.txt"):
            rows = self.read_rows(name, "text\nsee you\nwin\tcash\nat lunch\n", like=like)
            self.assertEqual([text for _, text in rows], ["see you", "win\tcash", "at lunch"])

    def test_an_empty_line_among_new_messages_keeps_its_row(self):
        like = read_texts(self.write_file("a.txt", BODY))
        for name, content, texts in [
            ("b.txt", "\n\na\n \n\nb\n\n", ["a", "", "", "b"]),
            ("b.txt", "\ntext\n\na\n\nb\n\t\n", ["", "a", "", "b"]),
        ]:
            self.assertEqual([text for _, text in self.read_rows(name, content, like=like)], texts)

    def test_quoted_line_breaks_keep_their_blank_lines_and_the_line_numbers(self):
        content = "\nlabel\ttext\n" + 'a\t"one\n\ntwo"\n\n' * 600
        self.assertEqual(self.read_rows("a.tsv", content), [("a", "one\n\ntwo")] * 600)
        with self.assertRefused("line 2403"):
            self.read_rows("a.tsv", content + "NA\tx\n")

    def test_text_that_overflows_gets_its_commas_back_and_a_missing_text_is_empty(self):
        rows = self.read_rows("a.csv", "label,text,,\na,win,now,\nb,?,,\n")
        self.assertEqual(rows, [("a", "win, now"), ("b", "")])

    @unittest.skipUnless(hasattr(os, "mkfifo"), "needs named pipes")
    def test_a_pipe_is_read_once(self):
        for name, content in [
            ("a.csv", "label,text\na,x y\nb,z\n"),
            ("a.txt", "a\tx y\nb\tz\n"),
            ("a.tsv", 'label\ttext\na\t"x\ny"\nb\tz\n'),
        ]:
            path, read = self.directory / name, []
            os.mkfifo(path)
            threading.Thread(target=path.write_text, args=[content], daemon=True).start()
            reader = threading.Thread(
                target=lambda path=path, read=read: read.append(read_labelled(path)), daemon=True
            )
            reader.start()
            reader.join(20)  # A second opening would wait for ever.
            self.assertEqual([corpus.vocabulary for corpus in read], [["x", "y", "z"]])

    def test_blank_lines_take_no_memory(self):
        blank = "\n" * 2_000_000
        path = self.write_file(
            "a.txt.gz", gzip.compress(f"{blank}a\tx\n{blank}b\ty{blank}".encode())
        )
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertEqual(read_texts(path).documents, ["x", "y"])
        self.assertLess(tracemalloc.get_traced_memory()[1], 2_000_000)

    def test_keywords_need_not_be_plain_strings(self):
        class Array(list):  # As in NumPy, it is neither true nor false.
            def __bool__(self):
                raise ValueError

        path = self.write_file(
            "a.csv", "0,1,2\n" + "1,good film,r1\n0,bad film,r2\n-9,a film,r3\n" * 2
        )
        corpus = read_labelled(path, label=0, text=1, id=2, na=Array([-9]), classes=Array([1, 0]))
        self.assertEqual((corpus.labels, corpus.classes), ([0, 1] * 2, ["1", "0"]))
        self.assertEqual((corpus.columns, corpus.ids), (("1", "0"), {"2": ["r1", "r2"] * 2}))
        corpus = read_texts(self.write_file("b.csv", "0,1,2\ngood,a,x\nbad,b,y\n"), text=0, label=1)
        self.assertEqual(corpus.documents, ["good", "bad"])
        corpus = read_texts(self.write_file("c.csv", "0,1,2\na,good,x\nb,bad,y\n"), text=1, label=0)
        self.assertEqual(corpus.classes, ["a", "b"])

    def test_a_test_file_matches_a_corpus_that_still_holds_texts(self):
        path = self.write_file("a.txt", BODY)
        training = read_texts(path)
        test = read_labelled(path, like=training)
        self.assertEqual(MultinomialNB(training).predict(test.documents), [0, 1, 0, 1])


class Records(Case):
    COLUMNS = {
        "id": [1, 2, 3, 4, 5],
        "Message": ["win cash, now", "see you", None, "NA", "call me"],
        "label": [1, 0, 0, 1, None],
    }
    CSV = 'id,Message,label\n1,"win cash, now",1\n2,see you,0\n3,,0\n4,NA,1\n5,call me,\n'

    def assertReadsAsFile(self, records):
        path = self.write_file("a.csv", self.CSV)
        self.assertEqual(read_texts(records, id="id"), read_texts(path, id="id"))
        corpus = read_labelled(records)
        self.assertEqual(corpus, read_labelled(path))
        self.assertEqual((corpus.labels, corpus.classes), ([1, 0, 0, 1], ["0", "1"]))
        model = MultinomialNB(corpus)
        self.assertEqual(read_labelled(records, like=model), read_labelled(path, like=model))

    def test_dictionaries_read_as_a_file_does(self):
        rows = zip(*self.COLUMNS.values())
        self.assertReadsAsFile([dict(zip(self.COLUMNS, row)) for row in rows])

    def test_a_data_frame_reads_as_a_file_does(self):
        for library in ("pandas", "polars"):
            with self.subTest(library=library):
                if importlib.util.find_spec(library) is None:
                    self.skipTest(f"needs {library}")
                self.assertReadsAsFile(importlib.import_module(library).DataFrame(self.COLUMNS))

    def test_other_values_are_refused(self):
        for records in (["win cash", "see you"], 3, None, {"text": ["a"], "label": ["b"]}):
            with self.subTest(records=records), self.assertRefused("dictionaries", "data frame"):
                read_labelled(records)
        model = MultinomialNB(read_labelled([{"text": "win cash", "label": "spam"}]))
        with self.assertRefused("no labelled documents"):
            read_labelled([{"text": "see you"}], like=model)

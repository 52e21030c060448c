"""The starter that an instructor hands out."""

import ast
import re
import shutil
from unittest.mock import patch

from support import DATA, ROOT, Case, run_main, run_python
from test_kit import STUDENT_METRICS, STUDENT_MODEL, STUDENT_READERS

import build_starter
from build_starter import find_functions

SOURCES = ["Partition.py", "NaiveBayes.py", "run_NB.py"]


def find_placeholders(source):
    functions = find_functions(source).items()
    return {
        name: f for name, f in functions if ast.unparse(f.body[-1]).endswith("ImplementedError")
    }


class Starter(Case):
    def setUp(self):
        super().setUp()
        with patch("shutil.which", return_value=None):
            _, self.notes, message = run_main(build_starter, self.directory)
        self.assertIsNone(message)

    def read_file(self, name):
        return (self.directory / name).read_text("utf-8")

    def test_it_holds_the_assignments_files(self):
        names = {path.name for path in self.directory.iterdir()}
        others = {"tests.py", "README.md", "HW05_written_problems.tex", "data"}
        self.assertEqual(names, {*SOURCES, *others})
        self.assertIn("pdflatex", self.notes)
        data = list((self.directory / "data").iterdir())
        self.assertEqual(len(data), 8)
        for path in data:
            self.assertEqual(path.read_bytes(), (DATA / path.name).read_bytes())

    def test_the_eight_tests_fail_until_the_bodies_are_put_back(self):
        output = run_python(self.directory, "tests.py")
        self.assertMentions(output, "Ran 8 tests", "FAILED (errors=8)")
        self.assertEqual(output.count("\nNotImplementedError"), 8)
        for name in SOURCES:
            solution = (ROOT / name).read_text("utf-8")
            solved, lines = find_functions(solution), self.read_file(name).split("\n")
            for key, placeholder in reversed(find_placeholders(self.read_file(name)).items()):
                self.assertTrue(ast.get_docstring(placeholder), key)
                function = solved[key]
                body = solution.split("\n")[function.body[0].end_lineno : function.end_lineno]
                lines[placeholder.end_lineno - 1 : placeholder.end_lineno] = body
            self.assertEqual("\n".join(lines), solution)
            self.write_file(name, "\n".join(lines))
        self.assertRegex(run_python(self.directory, "tests.py"), r"Ran 8 tests.*\s+OK")

    def test_a_student_can_solve_it_without_the_optional_helpers(self):
        for name, answers in zip(SOURCES, [STUDENT_READERS, STUDENT_MODEL, STUDENT_METRICS]):
            source, written = self.read_file(name), find_functions(answers)
            lines = source.split("\n")
            for key, placeholder in reversed(find_placeholders(source).items()):
                if key in written:
                    body = answers.split("\n")[written[key].lineno : written[key].end_lineno]
                    lines[placeholder.end_lineno - 1 : placeholder.end_lineno] = body
            imports = "from collections import Counter\nfrom math import log\n"
            self.write_file(name, imports + "\n".join(lines))
        self.assertRegex(run_python(self.directory, "tests.py"), r"Ran 8 tests.*\s+OK")
        files = ["-r", "data/zoo_train.arff", "-e", "data/zoo_test.arff"]
        self.assertIn("30/35", run_python(self.directory, "run_NB.py", *files))

    def test_no_answer_is_left_in_the_readme_or_the_worksheet(self):
        self.assertNotRegex(self.read_file("README.md"), r"\b0\.\d\d|Armed|Husband|Partner|7,?419")
        _, _, body = self.read_file("HW05_written_problems.tex").partition("\\begin{document}")
        solved = (ROOT / "HW05_written_problems.tex").read_text("utf-8")
        self.assertEqual(body.count("cm}{}"), len(re.findall(r"^\\problem", solved, re.M)))
        self.assertNotRegex(body, r"\\(exact|rounded|whole|final)|\d\.\d{4}")
        self.assertRegex(self.read_file("HW05_written_problems.tex"), r"\n\\solutionsfalse\n")

    def test_it_never_overwrites_a_file(self):
        shutil.rmtree(self.directory / "data")
        self.write_file("NaiveBayes.py", "my work")
        with patch("shutil.which", return_value=None):
            self.assertFails(build_starter, [self.directory], "exists")
        self.assertEqual(self.read_file("NaiveBayes.py"), "my work")
        self.assertFalse((self.directory / "data").exists())

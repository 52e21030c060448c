"""Run the examples in the manual and in the docstrings."""

import contextlib
import doctest
import importlib
import io
import os
import re
import shlex
import shutil
import unittest
from importlib.util import find_spec

from support import DATA, ROOT, Case, run_main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("[!.]*/*.md"))]
SOURCES = [ROOT / f"{name}.py" for name in ("Partition", "NaiveBayes", "run_NB")]
SOURCES += sorted(ROOT.glob("extensions/*.py"))


def find_code_blocks(language):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S):
            yield page.name, block


class Examples(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(DATA, self.directory / "data")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.directory)

    def test_commands_print_what_the_pages_show(self):
        for page, block in find_code_blocks("console"):
            for example in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.M)[1:]:
                command, _, expected = example.partition("\n")
                _, program, *args = shlex.split(command)
                out, notes, message = run_main(importlib.import_module(program[:-3]), *args)
                printed = notes + out + (f"{message}\n" if message else "")
                matches = doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS)
                self.assertTrue(matches, f"{page}: {command}\n{printed}")

    def test_python_examples(self):
        runner, names = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), {}
        for page, block in find_code_blocks("pycon"):
            test = doctest.DocTestParser().get_doctest(block, names.get(page, {}), page, page, 0)
            self.assertEqual(runner.run(test, clear_globs=False).failed, 0)
            names[page] = test.globs

    @unittest.skipUnless(find_spec("pandas") and find_spec("sklearn"), "needs pandas and sklearn")
    def test_scripts_run(self):
        scripts = list(find_code_blocks("python"))
        self.assertGreater(len(scripts), 1)
        for page, script in scripts:
            with self.subTest(page), contextlib.redirect_stdout(io.StringIO()):
                exec(script, {})
        self.assertLessEqual({"model.json", "adult.json"}, set(os.listdir()))

    def test_docstring_examples(self):
        paths = [path for path in SOURCES if ">>>" in path.read_text("utf-8")]
        self.assertGreater(len(paths), 5)
        for path in paths:
            result = doctest.testmod(importlib.import_module(path.stem), verbose=False)
            self.assertEqual((result.failed, result.attempted > 0), (0, True), path.name)

    def test_the_map_lists_every_module_and_none_imports_from_a_later_layer(self):
        _, *layers = (ROOT / "extensions/README.md").read_text("utf-8").split("\n## ")
        layer_of = dict.fromkeys(["Partition", "NaiveBayes", "run_NB"], -1)
        for index, layer in enumerate(layers):
            layer_of |= dict.fromkeys(re.findall(r"^\| \**`(\w+)`", layer, re.M), index)
        self.assertCountEqual(layer_of, [path.stem for path in SOURCES])
        for path in SOURCES:
            imported = re.findall(
                r"^(?:lazy )?(?:from|import) (\w+)", path.read_text("utf-8"), re.M
            )
            later = {name for name in imported if layer_of.get(name, -1) > layer_of[path.stem]}
            self.assertLessEqual(later, {"Migrations"}, path.name)

    def test_the_graph_shown_is_the_one_printed(self):
        printed, _, _ = run_main(importlib.import_module("run_BN"), "data/fraud.bif", "--graph")
        self.assertEqual([block for _, block in find_code_blocks("mermaid")], [printed])

    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8")):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                    anchors = [
                        re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                    ]
                    self.assertIn(anchor, anchors, f"{page.name}: {link}")

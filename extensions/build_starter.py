"""Derive Homework 5's starter files from the solution, for an instructor to hand out.

python3 extensions/build_starter.py DIRECTORY
"""

import argparse
import ast
import errno
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKSHEET = "HW05_written_problems"
DATA_FILES = [
    *(f"{name}_{part}.arff" for name in ("tennis", "zoo") for part in ("train", "test")),
    *(f"1994_census_cleaned_{part}.csv" for part in ("train", "test")),
    *(f"1994_census_cleaned_corrected_{part}.csv" for part in ("train", "test")),
]

# What the assignment asks a student to write.
REQUIRED_FUNCTIONS = {
    "Partition.py": ["read_arff", "read_csv"],
    "NaiveBayes.py": [
        "NaiveBayes.__init__",
        "NaiveBayes.count_class",
        "NaiveBayes.count",
        "NaiveBayes.log_prob_class",
        "NaiveBayes.log_prob",
        "NaiveBayes.predict_log_scores",
        "NaiveBayes.classify",
        "NaiveBayes.predict",
    ],
    "run_NB.py": ["confusion_matrix", "accuracy", "balanced_error_rate"],
}
# The solution's own helpers. They would give it away, and a student may do without them.
OPTIONAL_FUNCTIONS = {
    "Partition.py": ["make_example", "make_partition", "choose_label", "collect_values"],
    "NaiveBayes.py": [
        "NaiveBayes.count_examples",
        "count_classes",
        "count_features",
        "log_probability",
        "choose_class",
    ],
    "run_NB.py": [],
}

README = """\
# Homework 5: naive Bayes

You need Python 3.15 and nothing else. Replace `raise NotImplementedError` in these functions, whose
docstrings say what each must do:

| File | Functions |
|---|---|
{function_rows}

The other empty functions are suggestions for helpers: fill in those that you use. You may ignore
the keyword arguments, and all that is below the headings "Beyond the assignment". An option of
`run_NB.py` such as `--smoothing` takes effect only if your code uses its keyword.

```sh
python3 tests.py
python3 run_NB.py -r data/tennis_train.arff -e data/tennis_test.arff
python3 run_NB.py -r data/zoo_train.arff -e data/zoo_test.arff
python3 run_NB.py -r data/1994_census_cleaned_train.csv -e data/1994_census_cleaned_test.csv
python3 run_NB.py -r data/1994_census_cleaned_corrected_train.csv \\
    -e data/1994_census_cleaned_corrected_test.csv
```

The eight tests fail until you have written the code that they check.

## Part 2: baselines

Use the original census files. Give each matrix actual classes as rows and predicted classes as
columns, and name the classes.

1. How do the training rows divide between Male and Female, as fractions?
2. A rule tosses a fair coin for each test row. Work out its expected confusion matrix and accuracy.
3. Another rule always names the larger class of the training rows. Give its confusion matrix and
   accuracy on the test rows.

## Part 4: the census

Give the confusion matrix and the accuracy of each run.

1. Take the smoothing out, and run the original files. What goes wrong, and which fact about the
   data causes it? Put the smoothing back afterwards.
2. How does your model's accuracy on the original files compare with the two baselines?
3. Run the corrected files. Find how they differ from the originals, and use that to account for
   the change in accuracy.
4. Work out the balanced error rate on the corrected files, step by step. What can it reveal that
   accuracy hides if one class is much larger?
5. Suppose that these features fed a hiring model. Why does it matter that they predict a protected
   attribute, why is deleting that column not enough, and what would you do? Does being able to
   predict the attribute show that the hiring model is unfair?

## Submitting

Answer the worksheet by hand, or in the empty braces that end each problem of `{worksheet}.tex`,
with `\\solutionstrue` set. Then zip the five files:

```sh
python3 -m zipfile -c HW05.zip NaiveBayes.py Partition.py run_NB.py README.md {worksheet}.pdf
```

## Questionnaire

1. About how many hours did this homework take you?
2. How difficult was it, from 1 (easy) to 5 (hard)?
3. What was the biggest challenge?

## Credits

The homework was adapted from materials by Thao Nguyen and Sara Mathieson, after Ameet Soni and
Allison Gong. The data are Adult (Becker and Kohavi, UCI, doi:10.24432/C5XW20), Zoo (Forsyth, UCI,
doi:10.24432/C5R59V) and the tennis table of Quinlan, 1986.
"""


def find_functions(source: str) -> dict[str, ast.FunctionDef]:
    """A module's functions by name, and its methods as Class.method."""
    functions = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            functions[node.name] = node
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, ast.FunctionDef):
                    functions[f"{node.name}.{member.name}"] = member
    return functions


def remove_bodies(source: str, names: list[str]) -> str:
    """The source with `raise NotImplementedError` after the docstring of each named function."""
    functions, lines = find_functions(source), source.split("\n")
    # From the last function upwards, so that the earlier line numbers stay valid.
    for function in sorted((functions[name] for name in names), key=lambda node: -node.lineno):
        docstring = function.body[0]
        indent = " " * docstring.col_offset
        lines[docstring.end_lineno : function.end_lineno] = [f"{indent}raise NotImplementedError"]
    return "\n".join(lines)


def find_group_end(tex: str, start: int) -> int:
    """The index just after the brace that closes the LaTeX group that opens at `start`."""
    depth = 0
    for token in re.compile(r"\\.|[{}]").finditer(tex, start):  # \{ is no brace.
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    raise ValueError(f"the group at index {start} of the worksheet is not closed")


def remove_solutions(tex: str) -> str:
    r"""The worksheet with an empty last argument in each \problem{question}{height}{solution}."""
    preamble, *problems = re.split(r"^(?=\\problem\{)", tex, flags=re.MULTILINE)
    parts = [re.sub(r"^\\solutionstrue", r"\\solutionsfalse", preamble, flags=re.MULTILINE)]
    for problem in problems:
        question_end = find_group_end(problem, problem.index("{"))
        height_end = find_group_end(problem, question_end)
        solution_end = find_group_end(problem, height_end)
        parts.append(problem[:height_end] + "{}" + problem[solution_end:])
    return "".join(parts)


def compile_worksheet(tex: str) -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, f"{WORKSHEET}.tex").write_text(tex, "utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", f"{WORKSHEET}.tex"]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
        return Path(directory, f"{WORKSHEET}.pdf").read_bytes()


def format_readme() -> str:
    rows = [
        f"| `{filename}` | {', '.join(f'`{name}`' for name in names)} |"
        for filename, names in REQUIRED_FUNCTIONS.items()
    ]
    return README.format(function_rows="\n".join(rows), worksheet=WORKSHEET)


def make_starter_files() -> dict[str, bytes]:
    """The content of each starter file, by its relative path. The PDF needs a working pdflatex."""
    tex = remove_solutions((ROOT / f"{WORKSHEET}.tex").read_text("utf-8"))
    files = {"README.md": format_readme().encode(), f"{WORKSHEET}.tex": tex.encode()}
    for filename, names in REQUIRED_FUNCTIONS.items():
        source = (ROOT / filename).read_text("utf-8")
        files[filename] = remove_bodies(source, names + OPTIONAL_FUNCTIONS[filename]).encode()
    for path in ["tests.py", *(f"data/{name}" for name in DATA_FILES)]:
        files[path] = (ROOT / path).read_bytes()
    if shutil.which("pdflatex"):
        with suppress(subprocess.CalledProcessError):  # A LaTeX package may be missing.
            files[f"{WORKSHEET}.pdf"] = compile_worksheet(tex)
    return files


def write_new_files(directory: Path, files: dict[str, bytes]) -> None:
    """Write all of the files, or none if any of them exists."""
    for name in files:
        if (directory / name).exists(follow_symlinks=False):
            raise FileExistsError(errno.EEXIST, "exists, so nothing was written", directory / name)
    (directory / "data").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with open(directory / name, "xb") as file:
            file.write(content)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Write Homework 5's starter files.")
    parser.add_argument("directory", type=Path, metavar="DIRECTORY", help="where to write them")
    directory = parser.parse_args(argv).directory
    try:
        files = make_starter_files()
        write_new_files(directory, files)
    except OSError as error:
        sys.exit(f"error: {error.filename or directory}: {error.strerror}")
    if f"{WORKSHEET}.pdf" not in files:
        print(f"note: pdflatex is missing or failed; compile {WORKSHEET}.tex", file=sys.stderr)
    print(f"wrote {len(files)} files to {directory}")


if __name__ == "__main__":
    main()

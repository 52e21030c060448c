"""Measure the proxy audit: its AUCs and its false positive rate. Prints Markdown tables.

    PYTHONPATH=.:extensions python3 benchmarks/audit.py [--only auc noise] [--table FILE LABEL]...

The AUCs are those of the census, of two made-up tables, and of any others that are named. It needs
benchmarks/requirements.txt, and takes about five minutes.
"""

import argparse
import random
from itertools import count, islice
from pathlib import Path

import pandas
from run import ROOT
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from Audit import audit
from AuditSampling import FOLD_COUNT
from ColumnarPartition import get_labels, get_table
from DataSplits import plan_split
from Evaluation import read_table

CENSUS = ROOT / "data/1994_census_cleaned_corrected_train.csv"
MAX_CATEGORIES = 250  # Gradient boosting takes at most 255, so rarer ones count as missing.


def print_row(*cells):
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def generate_site_and_shift_rows():
    """Rows in which men work days at one site and nights at the other."""
    rng = random.Random(0)
    for _ in range(3000):
        site, shift = rng.choice(["east", "west"]), rng.choice(["day", "night"])
        is_man = (site == "east") == (shift == "day")
        yield {"site": site, "shift": shift, "age": rng.randint(18, 65), "sex": "FM"[is_man]}


def generate_salary_rows():
    """Rows in which women are paid a little below their band, and men a little above."""
    rng = random.Random(0)
    for _ in range(6000):
        sex, band = rng.choice("FM"), round(rng.gauss(60_000, 12_000))
        yield {
            "band": band,
            "salary": round(band + rng.gauss(500 if sex == "M" else -500, 500)),
            "sex": sex,
        }


def convert_to_frame(data):
    """A partition's features, as scikit-learn takes them."""
    table = get_table(data)
    columns = {}
    for j in data.F:
        if j in data.numeric:
            columns[j] = list(table.get_numbers(j))
        else:
            cells = pandas.Series(table.get_categories(j).get_cells())
            most_frequent = cells.value_counts().index[:MAX_CATEGORIES]
            columns[j] = cells.where(cells.isin(most_frequent)).astype("category")
    return pandas.DataFrame(columns)


def compute_boosting_auc(data, k):
    """Gradient boosting's AUC for class k, on the rows that the audit holds out."""
    X, labels = convert_to_frame(data), get_labels(data)
    y = pandas.Series(labels.get_cells()) == k
    _, test_rows = plan_split(data, m=FOLD_COUNT).choose_holdout_rows(1 / FOLD_COUNT)
    is_test = y.index.isin(test_rows)
    model = HistGradientBoostingClassifier(random_state=0).fit(X[~is_test], y[~is_test])
    return float(roc_auc_score(y[is_test], model.predict_proba(X[is_test])[:, 1]))


def measure_aucs(named_tables):
    tables = {
        "census": read_table(CENSUS, label="sex"),
        "site and shift": read_table(list(generate_site_and_shift_rows()), label="sex"),
        "band and salary": read_table(list(generate_salary_rows()), label="sex"),
    }
    for path, label in named_tables:
        tables[Path(path).stem] = read_table(path, label=label, protected=True)
    print_header("Table and group", "Rows held out", "Audit", "Gradient boosting")
    for title, data in tables.items():
        groups = audit(data)["groups"]
        classes = data.classes[:1] if data.K == 2 else data.classes  # Two groups share one AUC.
        for k, name in enumerate(classes):
            if name in groups and groups[name]["auc"] is not None:
                print_row(
                    f"{title}, {name}",
                    groups[name]["n"],
                    groups[name]["auc"],
                    compute_boosting_auc(data, k),
                )


def draw_features(rng):
    """A measurement, a code and two categories."""
    return {
        "height": round(rng.gauss(170, 8), 2),
        "postcode": rng.randrange(3000, 3050),
        "flag": rng.choice("yn"),
        "region": rng.choice("abcdef"),
    }


def draw_independent_rows(rng, n, K):
    return [draw_features(rng) | {"group": f"g{rng.randrange(K)}"} for _ in range(n)]


def draw_duplicate_rows(rng, n, K):
    originals = draw_independent_rows(rng, n // rng.choice([2, 4, 10]), K)
    return rng.choices(originals, k=n)


def draw_visits(rng, n, K):
    """Consecutive rows of each person, which differ only by an error of measurement."""
    rows, mean_count = [], rng.choice([3, 10])
    for person, row in enumerate(draw_independent_rows(rng, n // mean_count, K)):
        for _ in range(rng.randrange(1, 2 * mean_count)):
            height = round(row["height"] + rng.gauss(0, 0.1), 2)
            rows.append({"person_id": f"p{person}", **row, "height": height})
    return rows


def draw_scattered_visits(rng, n, K):
    rows = draw_visits(rng, n, K)
    return rng.sample(rows, len(rows))


def draw_anonymous_visits(rng, n, K):
    return [row | {"person_id": ""} for row in draw_visits(rng, n, K)]


def draw_sorted_visits(rng, n, K):
    return sorted(draw_anonymous_visits(rng, n, K), key=lambda row: row["group"])


def draw_time_series(rng, n, K):
    """A random walk for the height. Each other column, and the label, changes now and then."""
    [row] = draw_independent_rows(rng, 1, K)
    rows, change_probability = [], rng.choice([0.2, 0.05, 0.01])
    for fresh in draw_independent_rows(rng, n, K):
        height = round(row["height"] + rng.gauss(0, 1), 2)
        row = {j: fresh[j] if rng.random() < change_probability else row[j] for j in row}
        row["height"] = height
        rows.append(row)
    return rows


NOISE_KINDS = {
    "Independent rows": draw_independent_rows,
    "Duplicate rows": draw_duplicate_rows,
    "Each person's rows scattered, with an ID": draw_scattered_visits,
    "Each person's rows together, without an ID": draw_anonymous_visits,
    "The same, sorted by group": draw_sorted_visits,
    "Time order": draw_time_series,
}


def generate_noise_tables(draw_rows):
    """Tables whose features are independent of their groups."""
    for seed in count():
        rng = random.Random(seed)
        rows = draw_rows(rng, rng.choice([300, 1000, 3000]), rng.choice([2, 3, 5, 12]))
        if len({row["group"] for row in rows}) > 1:
            yield read_table(rows, label="group")


def measure_false_positives(file_count):
    print_header("Noise", "Files", "Yes", "Not to these models", "Cannot tell", "A telling value")
    for kind, draw_rows in NOISE_KINDS.items():
        reports = list(map(audit, islice(generate_noise_tables(draw_rows), file_count)))
        answers = [report["predictable"] for report in reports]
        value_count = sum(bool(report["values"]) for report in reports)
        print_row(kind, file_count, *map(answers.count, [True, False, None]), value_count)


def main():
    parts = ["auc", "noise"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--table", nargs=2, action="append", default=[], metavar=("FILE", "LABEL"))
    parser.add_argument("--files", type=int, default=300, help="how many of each kind of noise")
    args = parser.parse_args()
    if "auc" in args.only:
        measure_aucs(args.table)
    if "noise" in args.only:
        measure_false_positives(args.files)


if __name__ == "__main__":
    main()

"""Seeded benchmark inputs. Columns are drawn independently, so rows rarely repeat."""

import random
from collections.abc import Iterator
from pathlib import Path

WORDS = ["north", "Private", "some-college", "x", "Never-married", "blue", "Exec-managerial", "low"]
BATCH_SIZE = 20_000
DISTRIBUTION_SEED = 41  # Change it after tuning for speed, so that the figures are of new inputs.


def make_domains(feature_count: int) -> list[list[str]]:
    rng = random.Random(DISTRIBUTION_SEED)
    sizes = [rng.randint(2, 14) for _ in range(feature_count)]
    return [[f"{rng.choice(WORDS)}{v}" for v in range(size)] for size in sizes]


def generate_rows(
    n: int, feature_count: int, K: int, seed: int, floats: bool = False
) -> Iterator[list[str]]:
    """Rows with the label last. The seed changes the rows but not their distribution."""
    parameter_rng, rng = random.Random(DISTRIBUTION_SEED + 1), random.Random(seed)
    values = make_domains(feature_count)
    weights = [[[0.3 + parameter_rng.random() for _ in vs] for vs in values] for _ in range(K)]

    def draw_column(k: int, j: int, size: int) -> list[str]:
        if floats:
            return [f"{rng.gauss(*weights[k][j][:2]):.6f}" for _ in range(size)]
        return rng.choices(values[j], weights[k][j], k=size)

    for start in range(0, n, BATCH_SIZE):
        labels = rng.choices(range(K), k=min(BATCH_SIZE, n - start))
        sizes = [labels.count(k) for k in range(K)]
        drawn = [
            zip(*(draw_column(k, j, sizes[k]) for j in range(feature_count))) for k in range(K)
        ]
        yield from ([*next(drawn[k]), f"c{k}"] for k in labels)


def write_table_pair(
    directory: Path, n: int, feature_count: int = 10, K: int = 2, style: str = "plain"
) -> list[Path]:
    """Training and test CSV files, the second a quarter as long, each with an ARFF copy."""
    paths = [
        directory / f"{style}_{n}_{feature_count}_{K}_{part}.csv" for part in ("train", "test")
    ]
    names = [f"f{j}" for j in range(feature_count)] + ["label"]
    types = [
        "numeric" if style == "floats" else "{" + ",".join(d) + "}"
        for d in make_domains(feature_count)
    ]
    types.append("{" + ",".join(sorted(f"c{k}" for k in range(K))) + "}")
    declarations = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(names, types))
    quote, separator = ('"', '","') if style == "quoted" else ("", ",")
    for seed, (path, size) in enumerate(zip(paths, [n, n // 4])):
        if path.exists():
            continue
        temporary = path.with_suffix(".part")
        with open(temporary, "w") as csv, open(path.with_suffix(".arff"), "w") as arff:
            csv.write(",".join(names) + "\n")
            arff.write(f"@relation generated\n{declarations}@data\n")
            for row in generate_rows(size, feature_count, K, seed, style == "floats"):
                line = quote + separator.join(row) + quote + "\n"
                csv.write(line)
                arff.write(line)
        temporary.rename(path)
    return paths


def write_census_arff(directory: Path, pair: list[Path]) -> list[Path]:
    """The census files as ARFF, with sex last, for Weka."""
    tables = [[line.split(",") for line in path.read_text().splitlines()] for path in pair]
    tables = [[[*row[:7], *row[8:], row[7]] for row in table] for table in tables]
    header = ["@relation census"]
    for name, *cells in zip(*tables[0]):
        values = ["Male", "Female"] if name == "sex" else sorted(set(cells))
        header.append(f"@attribute {name} {{{','.join(values)}}}")
    paths = [directory / path.with_suffix(".arff").name for path in pair]
    for path, table in zip(paths, tables):
        path.write_text("\n".join([*header, "@data", *map(",".join, table[1:])]) + "\n")
    return paths

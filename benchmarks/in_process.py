"""Comparisons inside one process. run.py starts this in the peers' environment."""

import random
import time
import warnings
from statistics import median

import inputs
import numpy as np
from peers import compute_smoothed_priors

from KDE import KDE
from NaiveBayes import NaiveBayes, summarize_values
from Partition import Example, Partition


def compare_times(work, runs, tolerance, ours, **peers):
    """Run the sides in turn, check their answers, and return rows for the table."""
    times = {name: [] for name in ["ours", *peers]}
    for run in range(runs):
        answers = []
        for name, side in {"ours": ours, **peers}.items():
            start = time.perf_counter()
            answers.append(side(run))
            times[name].append(time.perf_counter() - start)
        if not all(np.allclose(answers[0], other, rtol=0, atol=tolerance) for other in answers):
            raise SystemExit(f"{work}: the answers differ")
    return [[work, name, median(times["ours"]), median(times[name])] for name in peers]


def time_dictionaries(runs):
    from sklearn.naive_bayes import CategoricalNB
    from sklearn.preprocessing import OrdinalEncoder

    F = {f"f{j}": values for j, values in enumerate(inputs.make_domains(10))}
    train, test = (
        list(inputs.generate_rows(n, 10, 2, seed)) for seed, n in enumerate([100_000, 25_000])
    )
    xs, test_xs = ([dict(zip(F, row)) for row in rows] for rows in (train, test))
    y = [int(row[-1][1:]) for row in train]
    examples = list(map(Example, xs, y))
    encoder = OrdinalEncoder(categories=list(F.values()), dtype=np.int8)
    peer = CategoricalNB(class_prior=compute_smoothed_priors(y))

    def make_matrix(dicts):
        return np.array([list(x.values()) for x in dicts], dtype=object)

    def fit_and_predict(_):
        peer.fit(encoder.fit_transform(make_matrix(xs)), y)
        return peer.predict(encoder.transform(make_matrix(test_xs)))

    yield from compare_times(
        "train and predict on 125,000 dicts",
        runs,
        0,
        lambda _: NaiveBayes(Partition(examples, F, 2)).predict(test_xs),
        **{"encoder + scikit-learn": fit_and_predict},
    )
    model, encoded = NaiveBayes(Partition(examples, F, 2)), encoder.transform(make_matrix(test_xs))
    yield from compare_times(
        "classify 1,000 dicts one by one",
        runs,
        0,
        lambda _: [model.classify(x) for x in test_xs[:1000]],
        **{"scikit-learn": lambda _: [peer.predict(encoded[i : i + 1])[0] for i in range(1000)]},
    )


def time_kde(runs):
    from sklearn.neighbors import KernelDensity

    rng = random.Random(4)
    samples, xs = ([rng.gauss(0, 1) for _ in range(n)] for n in (20_000, 5_000))
    peer = KernelDensity(bandwidth=0.15, rtol=1e-6)
    yield from compare_times(
        "KDE, 20,000 × 5,000 points",
        runs,
        1e-5,
        lambda _: KDE(0.15)(summarize_values(samples))(xs),
        **{"scikit-learn": lambda _: peer.fit(np.c_[samples]).score_samples(np.c_[xs])},
    )


if __name__ == "__main__":
    import json
    import sys

    warnings.simplefilter("ignore")
    print(json.dumps(list(globals()[sys.argv[1]](int(sys.argv[2])))))

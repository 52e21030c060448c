"""The peers as whole programs. Each imports only what it needs and prints its answer as JSON."""

import json
import sys


def load_with_pandas(train, test, label, floats):
    import pandas as pd

    dtype = None if floats else "category"
    frames = [pd.read_csv(path, dtype=dtype) for path in (train, test) if path]
    for name in [label] if floats else frames[0].columns:
        kind = pd.CategoricalDtype(frames[0][name].astype("category").cat.categories)
        for frame in frames:
            frame[name] = (
                frame[name].astype("category").cat.set_categories(kind.categories).cat.codes
            )
    return [(frame.drop(columns=label).to_numpy(), frame[label].to_numpy()) for frame in frames]


def load_with_polars(train, test, label, floats):
    import polars as pl

    frames = [pl.read_csv(path, infer_schema=floats) for path in (train, test) if path]
    names = [label] if floats else frames[0].columns
    values = frames[0].select(pl.col(names).unique().implode()).row(0)
    codes = [pl.col(n).cast(pl.Enum(sorted(v))).to_physical() for n, v in zip(names, values)]
    frames = [frame.with_columns(codes) for frame in frames]
    return [(frame.drop(label).to_numpy(), frame[label].to_numpy()) for frame in frames]


LOADERS = {"pandas": load_with_pandas, "polars": load_with_polars}


def compute_smoothed_priors(y):
    import numpy as np

    counts = np.bincount(y) + 1
    return counts / counts.sum()


def fit_naive_bayes(X, y, kind, sizes=None):
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    if kind == "floats":
        return GaussianNB(priors=compute_smoothed_priors(y), var_smoothing=0).fit(X, y)
    return CategoricalNB(class_prior=compute_smoothed_priors(y), min_categories=sizes).fit(X, y)


def evaluate_naive(loader, train, test, label, kind="nominal", output=None):
    (X, y), (X_test, y_test) = LOADERS[loader](train, test, label, kind == "floats")
    model = fit_naive_bayes(X, y, kind)
    if not output:
        return {"accuracy": model.score(X_test, y_test)}
    P = model.predict_proba(X_test)
    return write_predictions(loader, output, P.argmax(1), y_test, P)


def write_predictions(loader, output, y_pred, y_true, P):
    columns = {"predicted": y_pred, "actual": y_true} | {f"P({k})": p for k, p in enumerate(P.T)}
    frame = __import__(loader).DataFrame(columns)
    frame.write_csv(output) if loader == "polars" else frame.to_csv(output, index=False)
    return {"accuracy": (y_pred == y_true).mean()}


def cross_validate_naive(loader, train, label, kind="nominal"):
    from sklearn.model_selection import KFold

    [(X, y)] = LOADERS[loader](train, None, label, kind == "floats")
    correct, sizes = 0, X.max(0).astype(int) + 1
    for training, test in KFold(10).split(X):
        correct += (
            fit_naive_bayes(X[training], y[training], kind, sizes).predict(X[test]) == y[test]
        ).sum()
    return {"accuracy": correct / len(y)}


def make_logistic_regression(kind):
    """The usual pipeline: numbers are scaled, and categories get a column for each value."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    prepare = StandardScaler() if kind == "floats" else OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(prepare, LogisticRegression())


def make_gradient_boosting(kind):
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0)


MODELS = {"logistic": make_logistic_regression, "boosting": make_gradient_boosting}


def evaluate_model(loader, model, train, test, label, kind="nominal"):
    (X, y), (X_test, y_test) = LOADERS[loader](train, test, label, kind == "floats")
    return {"accuracy": MODELS[model](kind).fit(X, y).score(X_test, y_test)}


def cross_validate_model(loader, model, train, label, kind="nominal"):
    from sklearn.model_selection import KFold, cross_val_score

    [(X, y)] = LOADERS[loader](train, None, label, kind == "floats")
    return {"accuracy": cross_val_score(MODELS[model](kind), X, y, cv=KFold(10)).mean()}


def read_labelled_frame(loader, filename, label):
    """The features as a data frame with the file's own values, and the labels."""
    frame = __import__(loader).read_csv(filename)
    return frame[[name for name in frame.columns if name != label]], frame[label].to_numpy()


def save_pipeline(loader, train, label, kind, output):
    import pickle

    pipeline = make_logistic_regression(kind).fit(*read_labelled_frame(loader, train, label))
    with open(f"{output}.{loader}", "wb") as file:
        pickle.dump(pipeline, file)
    return {}


def apply_pipeline(loader, saved, test, label, output):
    import pickle

    with open(f"{saved}.{loader}", "rb") as file:
        pipeline = pickle.load(file)
    X, y = read_labelled_frame(loader, test, label)
    P = pipeline.predict_proba(X)
    return write_predictions(loader, output, pipeline.classes_[P.argmax(1)], y, P)


def compute_column_bers(loader, train, label, kind="nominal"):
    """The audit's BERs alone: of the whole model, and of each column alone and left out."""
    import numpy as np
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import train_test_split

    [(X, y)] = LOADERS[loader](train, None, label, kind == "floats")
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    all_columns = np.arange(X.shape[1])
    bers = []
    for columns in [
        all_columns,
        *([j] for j in all_columns),
        *(np.delete(all_columns, j) for j in all_columns),
    ]:
        predicted = fit_naive_bayes(X[:, columns], y, kind).predict(X_test[:, columns])
        bers.append(1 - balanced_accuracy_score(y_test, predicted))
    return {"bers": bers}


def compute_deciles(X):
    import numpy as np

    return [np.searchsorted(np.quantile(x, np.arange(1, 10) / 10), x) for x in X.T]


def compute_entropy(codes):
    import numpy as np

    p = np.bincount(codes) / len(codes)
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


def compute_pair_gains(loader, train, label):
    [(X, _)] = LOADERS[loader](train, None, label, True)
    xs = compute_deciles(X)
    H = list(map(compute_entropy, xs))
    gains = [
        [H[i] + H[j] - compute_entropy(xs[i] * 10 + xs[j]) for j in range(i)]
        for i in range(len(xs))
    ]
    return {"gain": gains}


def rank_features(loader, train, label):
    """Gain ratios and the Gaussian removal curve. Ours also computes the curve for KDE."""
    import numpy as np

    [(X, y)] = LOADERS[loader](train, None, label, True)
    cut = round(len(y) * 0.9)
    for X_part, y_part in [(X, y.astype(int)), (X[:cut], y[:cut].astype(int))]:
        H = compute_entropy(y_part)
        ratios = [
            1 + (H - compute_entropy(y_part * 10 + x)) / compute_entropy(x)
            for x in compute_deciles(X_part)
        ]
    model = fit_naive_bayes(X[:cut], y[:cut], "floats")
    terms = -np.log(model.var_) / 2 - (X[cut:, None] - model.theta_) ** 2 / model.var_ / 2
    scores = terms[:, :, np.argsort(ratios)[::-1]].cumsum(2) + np.log(model.class_prior_)[:, None]
    return {"accuracy": (scores.argmax(1) == y[cut:, None]).mean(0)[-1]}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))

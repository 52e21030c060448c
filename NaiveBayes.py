"""The naive Bayes classifier (Part 3 of the assignment).

By Bayes' rule, P(y = k | x) is proportional to P(y = k) P(x | y = k). The naive step is to take
the features as independent given the class, which turns P(x | y = k) into a product. In log
space, where nothing underflows, the product is a sum:

    score(k) = log P(y = k) + sum over features j of log P(x_j | y = k)

The prediction is the class with the highest score. Both probabilities are smoothed counts:

    P(y = k)           = (N_k + 1) / (n + K)
    P(x_j = v | y = k) = (N_kjv + 1) / (N_k + |F_j|)

Of the n training examples, N_k are in class k, and N_kjv of those have value v in feature j.

The assignment's part comes first, and ends at the heading "Beyond the assignment".
"""

import math
import reprlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from Partition import FeatureValues, Partition

try:
    from Partition import DataError
except ImportError:  # A student's Partition.py need not have it.

    class DataError(ValueError):  # type: ignore[no-redef]
        """Input that cannot be used."""


SMOOTHING = 1  # The 1 in both formulas. For the first question of Part 4, make it 0.
TIE_TOLERANCE = 1e-12  # Scores this close differ only by rounding.

type ValueCounts = dict[str, list[int]]  # one feature's N_kjv, indexed [v][k]


def count_classes(partition: Partition) -> list[int]:
    """N_k for every class k."""
    N_k = [0] * partition.K
    for example in partition.data:
        if example.label is not None:
            check_label(example.label, partition.K)
            N_k[example.label] += 1
    return N_k


def count_features(partition: Partition) -> dict[str, ValueCounts]:
    """N_kjv for every value of every nominal feature, zeros included, indexed [j][v][k]."""
    N_kjv = {}
    for j in get_nominal_features(partition):
        N_kjv[j] = {v: [0] * partition.K for v in partition.F[j]}

    for example in partition.data:
        x, k = example.features, example.label
        if k is None:
            continue
        for j, counts in N_kjv.items():
            v = x[j]
            if v not in counts:  # Only a hand-made F lacks a value.
                v = resolve_unlisted_value(j, v, counts, partition.K)
            counts[v][k] += 1
    return N_kjv


def log_probability(count: float, total: float, size: int, smoothing: float = SMOOTHING) -> float:
    """log(count + 1) - log(total + size): Laplace's estimate for one of `size` outcomes.

    >>> round(math.exp(log_probability(2, 9, 3, smoothing=1)), 4)
    0.25
    """
    if count + smoothing == 0:
        return -math.inf  # math.log(0) would raise ValueError.
    return math.log(count + smoothing) - math.log(total + smoothing * size)


def choose_class(scores: Sequence[float]) -> int:
    """The class with the highest score, and the smallest label in a tie.

    >>> choose_class([-3.0, -0.1 - 0.2, -0.3])
    1
    """
    best = max(scores)
    if best == -math.inf:
        raise ZeroProbabilityError
    for k, score in enumerate(scores):
        if math.isclose(score, best, rel_tol=TIE_TOLERANCE, abs_tol=TIE_TOLERANCE):
            return k
    raise ValueError(f"scores must be numbers, not {scores}")


class NaiveBayes:
    """A classifier, which its constructor trains.

    log_class[k]                    log P(y = k)
    log_feature[feature][value][k]  log P(x_feature = value | y = k)

    The assignment needs none of the keywords:

    smoothing  the count that is added to every outcome
    missing    "category" makes ? a value like any other; "ignore" leaves it out
    unseen     "error" raises KeyError for a value outside the domain; "skip" leaves its term out
    priors     "data" follows the class counts; "equal" favours no class
    density    what to fit to a numeric feature in each class; Gaussian unless given
    """

    def __init__(
        self,
        partition: Partition,
        *,
        smoothing: float = SMOOTHING,
        missing: str = "category",
        unseen: str = "error",
        priors: str = "data",
        density: Density | None = None,
    ) -> None:
        """Count the examples, and store every log probability.

        K < 1, a label outside 0..K-1 and a nominal feature without values raise ValueError.
        Nothing is kept that a later edit of the partition could change.
        """
        check_partition(partition)
        check_options(smoothing, missing=missing, unseen=unseen, priors=priors)
        self.smoothing, self.missing, self.unseen, self.priors = smoothing, missing, unseen, priors

        self.K = partition.K
        self.class_counts, self.value_counts, samples = self.count_examples(partition)
        self.F = {j: list_domain(self.value_counts.get(j, {}), missing) for j in partition.F}

        self.log_class = [self.log_prob_class(k) for k in range(self.K)]
        self.log_feature: dict[str, dict[str, list[float]]] = {}
        for j in self.value_counts:
            self.log_feature[j] = {}
            for v in self.F[j]:
                self.log_feature[j][v] = [self.log_prob(j, v, k) for k in range(self.K)]

        # The assignment needs none of these: numeric features, and what `like=model` reads.
        self.log_density: dict[str, list[LogDensity]] = {}
        for j, by_class in samples.items():
            self.log_density[j] = fit_densities(by_class, self.class_counts, density)
        self.numeric = set(samples)
        self.classes, self.label, self.na = get_reader_details(partition)

    def count_examples(self, partition: Partition) -> Counts:
        """All that training needs to know about the examples."""
        N_k, N_kjv = count_classes(partition), count_features(partition)
        return Counts(N_k, N_kjv, collect_samples(partition))

    def count_class(self, k: int) -> int:
        """N_k: how many training examples are in class k."""
        return self.class_counts[k]

    def count(self, feature: str, val: str, k: int) -> int:
        """N_kjv: how many training examples in class k have this value of this feature."""
        counts = self.value_counts[feature]
        return counts[val][k] if val in counts else 0

    def log_prob_class(self, k: int) -> float:
        """log P(y = k) = log(N_k + 1) - log(n + K)"""
        if self.priors == "equal" and any(self.class_counts):
            return compute_equal_log_prior(self.class_counts, k)
        N_k, n = self.count_class(k), sum(self.class_counts)
        return log_probability(N_k, n, self.K, self.smoothing)

    def log_prob(self, feature: str, val: str, k: int) -> float:
        """log P(x_j = v | y = k) = log(N_kjv + 1) - log(N_k + |F_j|)"""
        N_kjv, N_k = self.count(feature, val, k), self.count_observed(feature, k)
        size = self.get_domain_size(feature)
        if N_k == 0 and self.missing == "ignore":  # Without data, all values are equally likely.
            return -math.log(size)
        return log_probability(N_kjv, N_k, size, self.smoothing)

    def predict_log_scores(self, x_test: FeatureValues) -> list[float]:
        """score(k) = log P(y = k) + sum over j of log P(x_j | y = k), for every class k.

        An absent feature, or a value outside the training domain, raises KeyError. Extra keys
        are ignored.
        """
        scores = list(self.log_class)
        for feature, table in self.log_feature.items():
            v = x_test[feature]
            terms = table[v] if v in table else self.get_log_terms(feature, v)
            for k in range(self.K):
                scores[k] += terms[k]
        for feature in self.log_density:  # The assignment has no numeric features.
            terms = self.get_log_terms(feature, x_test[feature])
            scores = [score + term for score, term in zip(scores, terms)]
        return scores

    def classify(self, x_test: FeatureValues) -> int:
        """The class with the highest score, and the smallest label in a tie."""
        return choose_class(self.predict_log_scores(x_test))

    def predict(self, examples: Iterable[FeatureValues] | Partition) -> list[int]:
        """The class of each example, in order."""
        return [self.classify(x_test) for x_test in self.get_feature_values(examples)]

    # ==============================================================================================
    # Beyond the assignment: posteriors, missing values, checks and the Gaussian (docs/model.md)
    # ==============================================================================================

    def count_observed(self, feature: str, k: int) -> int:
        """N_k, less the examples whose missing value of this feature is ignored."""
        N_k = self.count_class(k)
        if self.missing == "ignore":
            N_k -= self.count(feature, MISSING, k) + self.count(feature, "", k)
        return N_k

    def get_domain_size(self, feature: str) -> int:
        """|F_j|"""
        return len(self.F[feature])

    def get_log_terms(self, feature: str, val: str) -> list[float]:
        """log P(x_j = v | y = k) for every class k, or zeros if the value is left out."""
        if feature in self.log_feature:
            table = self.log_feature[feature]
            known = val if val in table else self.find_value(feature, val)
            return [0.0] * self.K if known is None else table[known]
        x, densities = parse_number(feature, val), self.log_density[feature]
        if math.isnan(x) or not densities:
            return [0.0] * self.K
        term_of_density = {density: density([x])[0] for density in set(densities)}
        return [term_of_density[density] for density in densities]

    def find_value(self, feature: str, val: object) -> str | None:
        """The domain's spelling of a value, as "4" for 4, or None if the value is left out."""
        table = self.log_feature[feature]
        if is_missing(val) and (self.missing == "ignore" or self.unseen == "skip"):
            return MISSING if MISSING in table else None
        if str(val) in table and not is_missing(val):
            return str(val)
        if self.unseen == "skip":
            return None
        raise KeyError(
            f"{reprlib.repr(val)} is not among the training values of feature {feature!r}: "
            f"{reprlib.repr(list(table))}"
        )

    def get_feature_values(
        self, examples: Iterable[FeatureValues] | Partition
    ) -> Iterable[FeatureValues]:
        """The dictionaries to classify. A partition must number its classes as the model does."""
        check_not_frame(examples)
        if not isinstance(examples, Partition):
            return examples
        classes, _, _ = get_reader_details(examples)
        check_same_classes(self.classes, classes)
        return [example.features for example in examples.data]

    def predict_proba(self, x_test: FeatureValues) -> list[float]:
        """P(y = k | x) for every class k."""
        check_not_frame(x_test)
        return compute_posterior(self.predict_log_scores(x_test))

    def explain(self, x_test: FeatureValues) -> dict[str, list[float]]:
        """Each feature's term by class. Added to `log_class`, they make the scores."""
        features = [*self.log_feature, *self.log_density]
        return {j: list(self.get_log_terms(j, x_test[j])) for j in features}

    def __repr__(self) -> str:
        n, features = sum(self.class_counts), reprlib.repr([*self.log_feature, *self.log_density])
        return f"<{type(self).__name__}: K={self.K}, trained on n={n}, features {features}>"


MISSING = "?"
MISSING_NUMBERS = {"na", "n/a", "nan", "null", "#n/a"}

OPTION_CHOICES = {
    "missing": ["category", "ignore"],
    "unseen": ["error", "skip"],
    "priors": ["data", "equal"],
}
MAX_SMOOTHING = 1e100  # Times any domain size, this is still far from overflowing.
MAX_NUMBER = 1e300  # leaves room to add numbers up
MAX_MODEL_ENTRIES = 10_000_000  # classes x values, all features together
ENTRIES_PER_DENSITY = 10  # A density takes about as much memory as this many table entries.


class Counts(NamedTuple):
    N_k: list[int]
    N_kjv: dict[str, ValueCounts]
    samples: dict[str, list[Sample]]  # each numeric feature's values, class by class


class ZeroProbabilityError(DataError):
    """An example has probability 0 in every class."""

    def __init__(self, location: str | None = None) -> None:
        super().__init__(location)
        self.location = location

    def __str__(self) -> str:
        return (
            f"{self.location or 'the example'} has probability 0 in every class: it meets a zero "
            "count in each (use `smoothing` above 0), or holds a number far outside the data"
        )


def compute_posterior(scores: Sequence[float]) -> list[float]:
    """The softmax of the scores. Subtracting the highest first keeps exp from underflowing."""
    best = max(scores)
    if best == -math.inf:
        raise ZeroProbabilityError
    weights = [math.exp(score - best) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def compute_equal_log_prior(class_counts: list[int], k: int) -> float:
    """log P(y = k) if all the classes that have examples are equally likely."""
    if class_counts[k] == 0:
        return -math.inf
    return -math.log(len(class_counts) - class_counts.count(0))


# What our Partition has beyond the assignment's. A student's may lack it.


def get_numeric_features(partition: Partition) -> list[str]:
    numeric = getattr(partition, "numeric", ())
    return [j for j in partition.F if j in numeric]


def get_nominal_features(partition: Partition) -> list[str]:
    numeric = set(get_numeric_features(partition))
    return [j for j in partition.F if j not in numeric]


def get_reader_details(partition: Partition) -> tuple[list[str], str, list[str] | None]:
    """The class names, the name of the label column, and the reader's `na` keyword."""
    if not hasattr(partition, "classes"):
        return number_classes(partition.K), "class", None
    return list(partition.classes), partition.label, partition.na


def number_classes(K: int) -> list[str]:
    """The names of classes that have no others."""
    return [str(k) for k in range(K)]


# Missing values


def is_missing(val: object) -> bool:
    if isinstance(val, str):
        return val in ("", MISSING)
    return str(val).lower() in ("none", "nan", "<na>", "nat")


def list_domain(counts: ValueCounts, missing: str) -> list[str]:
    """F_j: the values that were counted, except the missing ones if those are ignored."""
    return [v for v in counts if missing == "category" or v not in ("", MISSING)]


def resolve_unlisted_value(feature: str, val: object, counts: ValueCounts, K: int) -> str:
    """The key to count a value under that F does not list: "4" for 4, or a new one for MISSING."""
    if is_missing(val):
        counts.setdefault(MISSING, [0] * K)
        return MISSING
    if str(val) not in counts:
        raise DataError(f"an example has {reprlib.repr(val)}, which F[{feature!r}] lacks")
    return str(val)


# Checks


def check_options(smoothing: float, **options: str) -> None:
    if not 0 <= smoothing <= MAX_SMOOTHING:
        raise DataError(f"`smoothing` must be a number from 0 to 1e100, not {smoothing!r}")
    for keyword, value in options.items():
        if value not in OPTION_CHOICES[keyword]:
            raise DataError(f"`{keyword}` must be one of {OPTION_CHOICES[keyword]}, not {value!r}")


def check_partition(partition: Partition) -> None:
    if not hasattr(partition, "K") or hasattr(partition, "columns"):
        kind = type(partition).__name__
        raise DataError(
            f"a model needs a Partition, not a {kind}; call Evaluation.read_table first"
        )
    if partition.K < 1:
        raise DataError(f"K must be at least 1, not {partition.K}")
    sizes = {j: len(values) for j, values in partition.F.items()}
    sizes |= dict.fromkeys(get_numeric_features(partition), ENTRIES_PER_DENSITY)
    for j, size in sizes.items():
        if size == 0:
            raise DataError(f"F lists no values for {j!r}")
    if partition.K * sum(sizes.values()) > MAX_MODEL_ENTRIES:
        largest = max(sizes, key=sizes.__getitem__)
        raise DataError(
            f"{partition.K:,} classes times {sum(sizes.values()):,} values ({sizes[largest]:,} in "
            f"{largest!r}) are over the limit of {MAX_MODEL_ENTRIES:,} table entries. Choose "
            "another `label`, or leave columns out with `drop`"
        )


def check_label(label: int, K: int) -> None:
    if label not in range(K):
        raise DataError(f"the label {label!r} is outside 0..{K - 1}")


def check_same_classes(model_classes: Sequence[str], row_classes: Sequence[str]) -> None:
    """Refuse rows whose labels mean other classes than a model's labels do."""
    if not model_classes or list(row_classes) == list(model_classes[: len(row_classes)]):
        return
    # Numbered classes may stand for any K names, unless those are the numbers in another order.
    has_numbered = number_classes(len(model_classes)) in (model_classes, row_classes)
    has_same_K = len(model_classes) == len(row_classes)
    if has_numbered and has_same_K and set(model_classes).isdisjoint(row_classes):
        return
    raise DataError(
        f"the model's classes are {reprlib.repr(model_classes)}, but these rows number theirs as "
        f"{reprlib.repr(row_classes)}. Read them with like=model"
    )


def check_not_frame(examples: object) -> None:
    if hasattr(examples, "columns"):
        raise DataError("expected dictionaries; for a data frame, call Evaluation.predict")


# Numeric features. Each class has a density f, and log f(x) replaces log P(x_j | y = k).

type LogDensity = Callable[[Sequence[float]], Sequence[float]]  # log f(x), for each x
type Density = Callable[[Sample], LogDensity]


class Sample(NamedTuple):
    """Some numbers, with their count, mean and standard deviation (dividing by n)."""

    values: Sequence[float] = ()
    n: int = 0
    mean: float = 0.0
    sd: float = 0.0


class Gaussian:
    """The normal density with a sample's mean and standard deviation."""

    def __init__(self, sample: Sample) -> None:
        self.mean, self.sd = sample.mean, sample.sd

    def __call__(self, xs: Sequence[float]) -> list[float]:
        """log f(x) = -log(sd sqrt(2 pi)) - z^2 / 2, where z = (x - mean) / sd."""
        mean, sd = self.mean, self.sd
        log_peak = -math.log(sd) - math.log(math.tau) / 2
        return [log_peak - (z := (x - mean) / sd) * z / 2 for x in xs]

    def __repr__(self) -> str:
        return f"Gaussian(mean={self.mean:.6g}, sd={self.sd:.6g})"


class MinimumDensity:
    """The lowest of some densities at each x, so that no number favours a class without rows."""

    def __init__(self, densities: list[LogDensity]) -> None:
        self.densities = densities

    def __call__(self, xs: Sequence[float]) -> list[float]:
        logs_by_density = [density(xs) for density in self.densities]
        return [min(logs) for logs in zip(*logs_by_density)]

    def __repr__(self) -> str:
        return f"MinimumDensity({self.densities})"


def parse_number(feature: str, val: object) -> float:
    """A numeric feature's value as a float, with NaN for a missing one."""
    text = str(val).strip()
    if is_missing(val) or not text or text.lower() in MISSING_NUMBERS:
        return math.nan
    try:
        if abs(float(text)) <= MAX_NUMBER and "_" not in text:  # float() accepts "1_0".
            return float(text)
    except ValueError:
        pass
    raise DataError(f"feature {feature!r}: {reprlib.repr(val)} is not a number within ±1e300")


def collect_samples(partition: Partition) -> dict[str, list[Sample]]:
    """Each numeric feature's values, class by class, without the missing ones."""
    samples = {}
    for j in get_numeric_features(partition):
        values_by_class: list[list[float]] = [[] for _ in range(partition.K)]
        for example in partition.data:
            x = parse_number(j, example.features[j])
            if example.label is not None and not math.isnan(x):
                values_by_class[example.label].append(x)
        samples[j] = [summarize_values(values) for values in values_by_class]
    return samples


def summarize_values(values: Sequence[float]) -> Sample:
    n = len(values)
    if n == 0:
        return Sample()
    mean = math.fsum(values) / n
    # dist is the root of the sum of squared differences, without their overflow or underflow.
    return Sample(values, n, mean, math.dist(values, [mean] * n) / math.sqrt(n))


def pool_samples(samples: Iterable[Sample]) -> Sample:
    """Several samples as one. Its variance is that within them plus that between them."""
    samples = [sample for sample in samples if sample.n]
    n = sum(sample.n for sample in samples)
    if n == 0:
        return Sample()
    origin = samples[0].mean  # Measured from here, equal means pool without rounding.
    mean = origin + math.fsum((s.mean - origin) * (s.n / n) for s in samples)
    sd = math.hypot(*[math.hypot(s.sd, s.mean - mean) * math.sqrt(s.n / n) for s in samples])
    return Sample([*sample.values for sample in samples], n, mean, sd)


def has_variance(sample: Sample) -> bool:
    """Whether the values differ by more than the rounding error of their mean."""
    return sample.sd > 2 * math.ulp(sample.mean)


def fit_densities(
    samples: list[Sample], N_k: list[int], density: Density | None
) -> list[LogDensity]:
    """One density for each class, or none for a constant feature, which contributes 0."""
    fit, overall = density or Gaussian, pool_samples(samples)
    if not has_variance(overall):
        return []
    densities: dict[int, LogDensity] = {}
    for k, sample in enumerate(samples):
        if has_variance(sample):
            densities[k] = fit(sample)
        elif sample.n > 0:  # Use the column's deviation, narrowed by the number of equal values.
            sd = max(overall.sd / math.sqrt(sample.n), math.ulp(0))
            densities[k] = fit(sample._replace(sd=sd))
    if without_values := [k for k, N in enumerate(N_k) if N > 0 and k not in densities]:
        densities |= dict.fromkeys(without_values, fit(overall))
    without_examples = MinimumDensity(list(densities.values()))
    return [densities.get(k, without_examples) for k in range(len(samples))]

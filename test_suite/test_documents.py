"""The Bernoulli and the multinomial text model."""

import math
import pickle
import random
from fractions import Fraction
from operator import sub

from support import ROOT, Case
from text_samples import format_rows

from Documents import BernoulliNB, Corpus, MultinomialNB, read_labelled
from NaiveBayes import NaiveBayes
from Partition import Example, Partition


def make_random_corpus(rng):
    K, words = rng.randint(1, 5), list("abcdef"[: rng.randint(1, 6)])
    labels = [*range(K), *rng.choices(range(K), k=rng.randint(0, 12))]
    documents = [[w for w in range(len(words)) if rng.random() < 0.4] for _ in labels]
    return Corpus(documents, labels, words, list("uvwxy"[:K]))


def compute_exact_joint(corpus, present, model, a):
    """P(y = k) P(document | k) for every k, straight from the definitions."""
    V, joint = len(corpus.vocabulary), []
    for k in range(len(corpus.classes)):
        in_class = [d for d, label in zip(corpus.documents, corpus.labels) if label == k]
        p = Fraction(len(in_class), len(corpus.labels))
        for w in range(V):
            N_kw = sum(w in d for d in in_class)
            if model is BernoulliNB:
                p *= ((N_kw if w in present else len(in_class) - N_kw) + a) / (
                    len(in_class) + 2 * a
                )
            elif w in present:
                p *= (N_kw + a) / (sum(map(len, in_class)) + a * V)
        joint.append(p)
    return joint


class Model(Case):
    def test_both_models_against_exact_fractions(self):
        rng = random.Random(14)
        for model_class, default in [(BernoulliNB, 1), (MultinomialNB, Fraction(1, 10))] * 100:
            corpus, given = make_random_corpus(rng), rng.choice([None, 1, 0.5, 7, 1e-30])
            model = model_class(corpus, smoothing=given)
            for present in [*corpus.documents, range(len(corpus.vocabulary))]:
                joint = compute_exact_joint(
                    corpus, present, model_class, Fraction(given or default)
                )
                text = " ".join(corpus.vocabulary[w].upper() for w in [*present] * 2) + " new!"
                for document in (present, text, [*present] * 9):
                    self.assertClose(model.predict_log_scores(document), [*map(math.log, joint)])
                self.assertClose(model.predict_proba(text), [p / sum(joint) for p in joint])
                terms = zip(model.log_empty, *model.explain(text).values())
                self.assertClose([*map(sum, terms)], [*map(math.log, joint)])
                if given != 1e-30:  # Otherwise near-ties are too fine for floats.
                    self.assertEqual(model.classify(text), joint.index(max(joint)))

    def test_the_most_discriminative_words_against_exact_fractions(self):
        rng = random.Random(16)
        for _ in range(300):
            corpus, ratios = make_random_corpus(rng), {}
            for w, word in enumerate(corpus.vocabulary):
                labels_with_word = [k for d, k in zip(corpus.documents, corpus.labels) if w in d]
                ks = set(corpus.labels)
                ps = [
                    Fraction(labels_with_word.count(k) + 1, corpus.labels.count(k) + 2) for k in ks
                ]
                ratios[word] = max(ps) / min(ps)
            words = [word for word, _, _ in BernoulliNB(corpus).discriminative_words(4)]
            self.assertEqual(words, sorted(ratios, key=lambda word: (-ratios[word], word))[:4])

    def test_the_top_words_are_the_start_of_the_whole_list(self):
        rng = random.Random(17)
        for model_class in [BernoulliNB, MultinomialNB] * 50:
            labels = rng.choices(range(4), [8, 4, 2, 1], k=25)
            documents = [rng.sample(range(30), rng.randint(1, 3 + 4 * k)) for k in labels]
            model = model_class(Corpus(documents, labels, [*map(str, range(30))], list("uvwx")))
            top, whole = rng.randint(0, 9), model.discriminative_words(30)
            self.assertEqual((model.discriminative_words(top), len(whole)), (whole[:top], 30))

    def test_a_document_of_every_word_keeps_the_classes_apart(self):
        V = 20_000
        corpus = Corpus([range(V), [], range(V)], [0, 1, 2], [*map(str, range(V))], list("uvw"))
        expected = [math.log(1 / 3) + V * math.log(p) for p in (2 / 3, 1 / 3, 2 / 3)]
        self.assertClose(BernoulliNB(corpus).predict_log_scores(range(V)), expected, 1e-8)

    def test_a_class_without_documents_is_never_chosen(self):
        model = MultinomialNB(Corpus(["a b", "b b", "c"], [1, 2, None], [], list("uvw")))
        self.assertEqual((model.vocabulary, model.predict_proba("a")[0]), (["a", "b"], 0))
        self.assertEqual([k for *_, k in model.discriminative_words()], ["v", "w"])

    def test_refusals(self):
        corpus = Corpus(["a", "b"], [0, 1], [], ["u", "v"])
        for smoothing in (0, -1, math.nan, math.inf):
            with self.assertRefused("smoothing"):
                MultinomialNB(corpus, smoothing)
        with self.assertRefused("classify"):
            MultinomialNB(corpus).predict("a b")
        with self.assertRefused("no words"):
            MultinomialNB(corpus._replace(documents=[" ", ""]))
        for labels, part in [([0, -1], "-1 is outside 0..1"), ([0, "v"], "'v'"), ([0], "1 labels")]:
            with self.assertRefused(part):
                MultinomialNB(corpus._replace(labels=labels))
        with self.assertRefused("5,000"):
            BernoulliNB(Corpus([[0]], [0], ["w"], ["k"] * 5_001))

    def test_only_words_that_classes_share_count_towards_the_limit(self):
        words, classes = ["w"] * 20_000, ["k"] * 4_000
        with self.assertRefused("15,001 words", "60,000,000"):
            BernoulliNB(Corpus([range(15_001), range(20_000)], [0, 1], words, classes))
        model = MultinomialNB(Corpus([range(9), range(5, 20_000)], [0, 1], words, classes))
        self.assertEqual(model.predict([[0], [19_999]]), [0, 1])

    def test_a_pickle_is_all_that_a_later_run_needs(self):
        model = MultinomialNB(
            read_labelled(self.write_file("a.csv", format_rows("{},{}\n", "v1,v2\n"))), 2
        )
        stored = pickle.loads(pickle.dumps(model))
        self.assertEqual(stored.predict_proba("Cash!"), model.predict_proba("cash"))
        test = read_labelled(self.write_file("b.csv", "v2,v1\nsee me,ham\nwin,spam\n"), like=stored)
        self.assertEqual((stored.predict(test.documents), test.labels), ([0, 1], [0, 1]))

    def test_a_model_pickled_by_version_1_0(self):
        stored = pickle.loads((ROOT / "test_suite/bernoulli_1.0.pickle").read_bytes())
        model = stored["model"]
        for document, scores in zip(stored["documents"], stored["scores"]):
            self.assertClose(model.predict_log_scores(document), scores, 1e-12)
        self.assertEqual(model.predict(stored["documents"]), stored["predictions"])
        self.assertEqual(model.discriminative_words(), stored["words"])
        self.assertEqual(model.classify("God"), 0)

    def test_stored_corpora_open_and_stored_models_ignore_the_newer_words(self):
        test = self.write_file("a.tsv", "bad\tİYİ\n")
        for version in ("1.0", "2.0"):
            stored = pickle.loads((ROOT / f"test_suite/corpus_{version}.pickle").read_bytes())
            corpus, model = stored["corpus"], stored["model"]
            self.assertEqual((corpus.classes, corpus.take([1]).labels), (["bad", "good"], [0]))
            for old in (model, pickle.loads(pickle.dumps(model))):
                for text, scores in stored["scores"].items():
                    self.assertClose(old.predict_log_scores(text), scores, 1e-12)
            self.assertEqual(read_labelled(test, like=model).documents, [()])
            self.assertEqual(list(BernoulliNB(corpus).explain("İYİ")), ["iyi"])

    def test_a_frame_is_refused(self):
        class Frame(list):
            columns = ["text", "label"]

        frame, corpus = Frame(Frame.columns), Corpus(["a", "b"], [0, 1], [], ["u", "v"])
        model = MultinomialNB(corpus)
        for table in (frame, {"text": ["a"]}, corpus):
            with self.assertRefused("frame['text']"):
                model.predict(table)
        for document in (frame, {"text": "a"}, b"a", ["a", "b"], [-1], [2], [1.0]):
            with self.assertRefused("a document is one text"):
                model.classify(document)
        with self.assertRefused("Corpus", "Frame"):
            MultinomialNB(frame)
        with self.assertRefused("frame['text']"):
            MultinomialNB(corpus._replace(documents=frame))

    def test_a_column_of_a_frame_works_missing_values_included(self):
        class Series:  # Its rows have labels of their own, so it cannot be indexed by position.
            def __init__(self, *values):
                self.values = values

            def __iter__(self):
                return iter(self.values)

        texts, labels = Series("nan none", None, 42, math.nan), Series(0, 1, 0, 1)
        model = MultinomialNB(Corpus(texts, labels, [], ["u", "v"]))
        self.assertEqual((model.vocabulary, model.N_k), (["nan", "none", "42"], [2, 2]))
        model = MultinomialNB(Corpus(["nan none 42", "a", "b"], [0, 1, 1], [], ["u", "v"]))
        self.assertEqual(model.predict(Series("nan", None, math.nan, 42.0)), [0, 1, 1, 0])

    def test_it_equals_naive_bayes_on_the_dense_form_priors_aside(self):
        rng = random.Random(13)
        for _ in range(60):
            K, words = rng.randint(1, 4), list("abcdef"[: rng.randint(1, 6)])
            labels = [*range(K), *rng.choices(range(K), k=rng.randint(0, 9))]
            documents = [[w for w in range(len(words)) if rng.random() < 0.4] for _ in labels]
            sparse = BernoulliNB(Corpus(documents, labels, words, list("uvwx"[:K])))
            rows = [{word: str(w in d) for w, word in enumerate(words)} for d in documents]
            F = {word: ["True", "False"] for word in words}
            dense = NaiveBayes(Partition(list(map(Example, rows, labels)), F, K))
            priors = [math.log(labels.count(k) / len(labels)) for k in range(K)]
            for document, x in zip(documents, rows):
                self.assertClose(
                    list(map(sub, sparse.predict_log_scores(document), priors)),
                    list(map(sub, dense.predict_log_scores(x), dense.log_class)),
                )
            dense.log_class = priors
            self.assertEqual(sparse.predict(documents), dense.predict(rows))

    def test_tied_words_come_alphabetically(self):
        # z is in 1 and 0 documents of the two classes, b in 3 and 1, a in 0 and 1: all 2 to 1.
        documents = [[0, 1], [1], [1], [1, 2], [], []]
        model = BernoulliNB(Corpus(documents, [0, 0, 0, 1, 1, 1], list("zbac"), ["u", "v"]))
        words, scores, favours = zip(*model.discriminative_words())
        self.assertEqual((words, favours[:3]), (("a", "b", "z", "c"), ("v", "u", "u")))
        self.assertClose(scores, [math.log(2)] * 3 + [0])

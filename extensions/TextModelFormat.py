"""A text model's part of a model file. It holds counts, from which the probabilities follow."""

import math
from collections import Counter

from DocumentClassifier import DocumentClassifier, TextModelState
from Documents import BernoulliNB, MultinomialNB
from JsonNode import JsonNode, JsonObject
from Migrations import tokenize_basic_words
from NaiveBayes import MAX_SMOOTHING
from Partition import DataError
from WordTokenizer import tokenize

MODEL_CLASSES = frozendict[str, type[DocumentClassifier]](
    bernoulli=BernoulliNB, multinomial=MultinomialNB
)
TOKENIZERS = frozendict(standard=tokenize, basic=tokenize_basic_words)


def encode_text_model(model: DocumentClassifier) -> JsonObject:
    kinds = [kind for kind, model_class in MODEL_CLASSES.items() if type(model) is model_class]
    tokenizers = [name for name, function in TOKENIZERS.items() if model.tokenize is function]
    if not kinds or not tokenizers:
        raise DataError(
            f"a model file holds no code, so it cannot hold this {type(model).__name__}: "
            "it is a subclass, or has a tokenizer of its own. Use pickle"
        )
    state, vocabulary = model.__getstate__(), model.vocabulary
    return {
        "kind": kinds[0],
        "classes": model.classes,
        "class_counts": model.class_counts,
        "text_column": model.columns[0],
        "label": model.columns[1],
        "tokenizer": tokenizers[0],
        "smoothing": model.smoothing,
        "vocabulary": vocabulary,
        "word_counts": [{vocabulary[w]: N for w, N in N_w.items()} for N_w in state["N_kw"]],
    }


def decode_text_model(root: JsonNode) -> DocumentClassifier:
    model_class = MODEL_CLASSES[root["kind"].get_string(MODEL_CLASSES)]
    classes, vocabulary = root["classes"].get_strings(), root["vocabulary"].get_distinct_strings()
    root["vocabulary"].require(bool(vocabulary), "an array of at least one word")
    N_k = root["class_counts"].get_counts(len(classes))
    root["class_counts"].require(any(N_k), "above 0 for some class")
    index = {word: w for w, word in enumerate(vocabulary)}
    by_class = root["word_counts"].get_items(len(classes))
    state = TextModelState(
        smoothing=root["smoothing"].get_number(math.ulp(0), MAX_SMOOTHING),
        vocabulary=vocabulary,
        classes=classes,
        columns=(root["text_column"].get_string(), root["label"].get_string()),
        tokenize=TOKENIZERS[root["tokenizer"].get_string(TOKENIZERS)],
        N_k=N_k,
        N_kw=[decode_word_counts(node, index, N) for node, N in zip(by_class, N_k)],
    )
    model = object.__new__(model_class)
    model.__setstate__(dict(state))
    return model


def decode_word_counts(node: JsonNode, index: dict[str, int], N_k: int) -> Counter[int]:
    """One class's N_kw by word index. None exceeds N_k, the number of its documents."""
    N_w: Counter[int] = Counter()
    for word, count in node.iterate_members():
        if word not in index:
            raise count.make_error("is not in the vocabulary")
        N_w[index[word]] = count.get_count(minimum=1)
        count.require(count.value <= N_k, "at most the class's number of documents")
    return N_w

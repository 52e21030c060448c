"""Reading the five files of Waterloo's assignment from a directory.

In words.txt, trainLabel.txt and testLabel.txt, the line number is the id. trainData.txt and
testData.txt have a "docId wordId" pair on each line.
"""

import os

from BlockReader import Text, read_blocks
from Corpora import Corpus, Document, make_index
from Partition import (
    MISSING,
    DataError,
    Filename,
    check_class_name,
    clean_cell,
    describe_similar_values,
    format_value,
    sort_classes,
)
from ProgressReporting import Progress
from TextFiles import iterate_nonblank_lines


def read_folder(
    folder: Filename,
    encoding: str | None = None,
    progress: Progress = None,
    keep_unlabelled: bool = False,
) -> tuple[Corpus, Corpus]:
    """The training and the test corpus. `keep_unlabelled` applies to the test documents."""
    actual_names = {name.casefold(): name for name in os.listdir(folder)}

    def open_file(name: str) -> Text:
        path = os.path.join(folder, actual_names.get(name.casefold(), name))
        return Text(path, read_blocks(path, encoding, progress))

    vocabulary = read_list(open_file("words.txt"))
    training = read_corpus(open_file("trainLabel.txt"), open_file("trainData.txt"), vocabulary)
    test = read_corpus(open_file("testLabel.txt"), open_file("testData.txt"), vocabulary, training)
    return training.select_labelled(), test if keep_unlabelled else test.select_labelled()


def read_corpus(
    label_file: Text, pair_file: Text, vocabulary: list[str], like: Corpus | None = None
) -> Corpus:
    """The training documents, or with `like` the test documents."""
    names = read_list(label_file)
    classes = like.classes if like else sort_classes(names)
    labels = convert_to_labels(label_file.filename, names, classes)
    documents = read_pairs(pair_file, len(labels), len(vocabulary))
    corpus = Corpus(documents, labels, vocabulary, classes)
    if like:
        return corpus
    if not classes or not any(documents):
        raise DataError(f"{pair_file.filename} has no docId wordId pairs of labelled documents")
    note = describe_similar_values(classes)
    return corpus._replace(notes=[f"{label_file.filename}: {note}"] if note else [])


def read_list(file: Text) -> list[str]:
    """The lines of a file in which the line number is the id."""
    items: list[str] = []
    for line, text in iterate_nonblank_lines(file.blocks):
        if line > len(items) + 1:
            cause = "this line is empty, but here line numbers are ids. Fill it in or delete it"
            raise DataError(f"{file.filename}, line {len(items) + 1}: {cause}")
        items.append(clean_cell(text))
    if not items:
        raise DataError(f"{file.filename} is empty")
    return items


def convert_to_labels(filename: str, names: list[str], classes: list[str]) -> list[int | None]:
    """Each class name as its index in `classes`, and MISSING as None."""
    label_of_class = make_index(classes)
    for line, name in enumerate(names, start=1):
        if name != MISSING:
            try:
                check_class_name(name, label_of_class, is_confirmed=True)
            except DataError as error:
                raise DataError(f"{filename}, line {line}: {error}") from None
    return [label_of_class.get(name) for name in names]


def read_pairs(file: Text, n: int, V: int) -> list[Document]:
    """n documents from lines of "docId wordId". Both ids count from 1."""
    documents: list[set[int]] = [set() for _ in range(n)]
    for line, text in iterate_nonblank_lines(file.blocks):
        try:
            doc_id, word_id = text.split()
            i, w = int(doc_id) - 1, int(word_id) - 1
            is_valid = 0 <= i < n and 0 <= w < V
        except ValueError:
            is_valid = False
        if not is_valid:
            raise DataError(
                f"{file.filename}, line {line}: expected a docId in 1..{n} and a wordId in 1..{V} "
                f"but found {format_value(text)}"
            )
        documents[i].add(w)
    return [tuple(words) for words in documents]

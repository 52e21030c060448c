"""Saving a trained model as JSON, and loading it. docs/model-file.md specifies the format.

A file holds data only, under names of its own, so loading it runs no code and needs no class to
keep its name.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
lazy import gzip
lazy import zlib

from JsonNode import JsonNode, JsonObject
from NaiveBayes import NaiveBayes
from Partition import DataError, Filename, is_gzipped
from TableClassifier import TableClassifier
lazy from DocumentClassifier import DocumentClassifier
lazy from run_NB import open_output
lazy from TableModelFormat import decode_table_model, encode_table_model
lazy from TextModelFormat import decode_text_model, encode_text_model

FORMAT = "naive-bayes-model"
VERSION = 1  # Raise it whenever an earlier release would misread a new file.


def save_model(model: NaiveBayes | TableClassifier | DocumentClassifier, path: Filename) -> None:
    """Write a table or text model. A file at `path` is replaced only once the new one is whole."""
    document: JsonObject = {"format": FORMAT, "version": VERSION}
    if isinstance(model, NaiveBayes | TableClassifier):
        document |= {"input": "table", **encode_table_model(model)}
    elif isinstance(model, DocumentClassifier):
        document |= {"input": "text", **encode_text_model(model)}
    else:
        raise DataError(f"expected a table or text model to save, not a {type(model).__name__}")
    text = format_document(document)
    with open_output(os.fspath(path)) as file:
        # UTF-8 cannot hold a lone surrogate, whose backslash escape is valid JSON.
        file.write(text.encode(errors="backslashreplace"))


def format_document(document: JsonObject) -> str:
    """JSON with one line for each top-level key."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    members = [f"{encode(key)}: {encode(value)}" for key, value in document.items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def load_model(path: Filename) -> TableClassifier | DocumentClassifier:
    """The model that `save_model` wrote. Any other content raises DataError."""
    document = read_document(path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f'{path} is not a model file: it lacks "format": "{FORMAT}"')
    root = JsonNode(document)
    with report_damage(path):
        version = root["version"].get_count(minimum=1)
    if version > VERSION:
        raise DataError(
            f"{path} has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade the kit, or train the model again"
        )
    with report_damage(path):
        if root["input"].get_string(["table", "text"]) == "text":
            return decode_text_model(root)
        return decode_table_model(root)


def read_document(path: Filename) -> Any:
    try:
        with (gzip.open if is_gzipped(path) else open)(path, "rb") as file:
            return json.load(file)
    except (ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DataError(
            f"{path} is damaged, or is not a model file: it cannot be read as JSON ({error})"
        ) from None


@contextmanager
def report_damage(path: Filename) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{path} is damaged: {error}. Restore it, or train again") from None

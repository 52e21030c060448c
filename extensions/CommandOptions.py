"""Options that the commands on tables and on texts have in common."""

import argparse
from typing import Literal


def parse_seed(text: str) -> int | Literal["none"]:
    try:
        return "none" if text.lower() == "none" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected an integer or none, not {text!r}") from None


def add_shuffle_option(parser: argparse.ArgumentParser) -> None:
    description = "shuffle each class with this seed, or with none cut the file as it is"
    parser.add_argument("--shuffle", type=parse_seed, metavar="SEED|none", help=description)


def add_group_option(parser: argparse.ArgumentParser) -> None:
    description = "a column, such as a patient, whose groups are never split; it is no feature"
    parser.add_argument("--group", metavar="COL", help=description)


def add_positive_option(parser: argparse.ArgumentParser) -> None:
    description = "the positive class (default, of two: 1, yes or true, or else the rarer)"
    parser.add_argument("--positive", metavar="CLASS", help=description)


def add_threshold_option(parser: argparse.ArgumentParser) -> None:
    description = "of two classes, predict the positive one from this probability up"
    parser.add_argument("--threshold", type=float, metavar="P", help=description)

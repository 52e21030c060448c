"""Splitting a text into words, in any script. docs/text.md states the rules."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from enum import Enum, auto

type Tokenizer = Callable[[str], list[str]]

UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
NGRAM_LENGTHS = (2, 3)
EMOJI_CODE_POINTS = range(0x1F300, 0x1FB00)  # includes the emoji that are newer than Python
EMOTICON = re.compile(r"[:;]-?[()](?!\w)")  # as :) or ;-( unless the bracket opens a word

ARABIC_VOWEL_MARKS = [*range(0x064B, 0x0660), 0x0670]
MARK_REMOVAL_TABLE = dict.fromkeys(ARABIC_VOWEL_MARKS, "") | {
    ord("\N{ARABIC TATWEEL}"): "",  # It only elongates a letter.
    ord("\N{COMBINING DOT ABOVE}"): "",  # In lower case, Turkish İ is an i and this dot.
    ord("ı"): "i",
}


def tokenize(text: str) -> list[str]:
    """A text's words, which may repeat.

    >>> tokenize("C++ for £5")
    ['c', 'for', '5', '++', '£']
    >>> tokenize("İYİ 北京人")[4:]
    ['iyi', '北京', '京人', '北京人']
    """
    text = fold_text(text)
    words = find_basic_words(text)
    if not text.isascii():
        words += make_unmarked_forms(words) + find_ngrams(text)
    return words + SYMBOL_FILTER.find_runs(text)


def fold_text(text: str) -> str:
    """The text in lower case, with one representation for each character."""
    return unicodedata.normalize("NFKC", text).casefold()


def find_basic_words(text: str) -> list[str]:
    """Runs of letters and digits, single emoji and letters of unspaced scripts, and emoticons."""
    words = LETTER_FILTER.find_runs(text)
    if ":" in text or ";" in text:  # This test is much faster than the search.
        words += EMOTICON.findall(text)
    return words


def make_unmarked_forms(words: list[str]) -> list[str]:
    """The words that have optional marks, without those marks."""
    forms = []
    for word in words:
        unmarked = word.translate(MARK_REMOVAL_TABLE)
        if unmarked and unmarked != word:
            forms.append(unmarked)
    return forms


def find_ngrams(text: str) -> list[str]:
    """The character n-grams of scripts without spaces, as many of them are words."""
    ngrams = []
    for run in UNSPACED_FILTER.find_runs(text):
        for length in NGRAM_LENGTHS:
            ngrams += [run[i : i + length] for i in range(len(run) - length + 1)]
    return ngrams


class CharacterType(Enum):
    LETTER = auto()  # or a digit, or a combining mark such as a Hindi vowel
    UNSPACED = auto()  # a letter of a script that puts no spaces between its words
    EMOJI = auto()
    SYMBOL = auto()  # or punctuation
    INVISIBLE = auto()  # a joiner, a soft hyphen or a skin tone modifier
    SPACE = auto()


def get_character_type(character: str) -> CharacterType:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character == "\N{ZERO WIDTH SPACE}":
        return CharacterType.SPACE
    if category == "Cf" or name.startswith(("VARIATION", "EMOJI MODIFIER")):
        return CharacterType.INVISIBLE
    if category == "So" or ord(character) in EMOJI_CODE_POINTS:
        return CharacterType.EMOJI
    if category.startswith(("L", "M", "N")):
        return CharacterType.UNSPACED if name.startswith(UNSPACED_SCRIPTS) else CharacterType.LETTER
    return CharacterType.SYMBOL if category.startswith(("P", "S")) else CharacterType.SPACE


class CharacterFilter(dict[int, str]):
    """A table for str.translate that keeps some types of character. It is filled on demand."""

    def __init__(self, run_type: CharacterType, single_types: Sequence[CharacterType] = ()) -> None:
        self.run_type, self.single_types = run_type, single_types

    def find_runs(self, text: str) -> list[str]:
        """Each run of characters of `run_type`, and each single character of `single_types`."""
        return text.translate(self).split()

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        character_type = get_character_type(character)
        if character_type is self.run_type:
            self[code_point] = character
        elif character_type in self.single_types:
            self[code_point] = f" {character} "
        else:
            self[code_point] = "" if character_type is CharacterType.INVISIBLE else " "
        return self[code_point]


LETTER_FILTER = CharacterFilter(CharacterType.LETTER, [CharacterType.UNSPACED, CharacterType.EMOJI])
SYMBOL_FILTER = CharacterFilter(CharacterType.SYMBOL)
UNSPACED_FILTER = CharacterFilter(CharacterType.UNSPACED)

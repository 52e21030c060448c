"""The limit on a file in the Bayesian Interchange Format, and the names that it can contain.

    variable Rain { type discrete [ 2 ] { yes, no }; }
    probability ( Rain | Cloudy ) { (yes) 0.8, 0.2; (no) 0.1, 0.9; }

BifScanner.py and BifParser.py read the format, BifWriter.py writes it, and docs/networks.md lists
its forms. A written name is one that pyAgrum, pgmpy and bnlearn all read.
"""

import re
from collections.abc import Iterable
from itertools import count
lazy import unicodedata

MAX_FILE_ENTRIES = 10_000_000  # in all the tables of a file, which then take about 1 GB to read

SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus "}
SIGN = r"[<>]=?|\+"
INTEGER = r"[+-]?[0-9]+"
NON_ASCII_LETTER = r"(?![ -~])\w"  # a letter or digit outside ASCII
STATE_PART = r"[\w.?%-]+"  # the characters that pyAgrum allows
VARIABLE_PART = r"\w+"  # bnlearn allows no others in a variable's name.
SECTION_WORD = r"variable|probability"  # pgmpy starts a section at either, even inside a name.
ROW_KEYWORD = r"(table|default)(?=[0-9eE])"  # In a variable's name, pgmpy takes this for numbers.
# pyAgrum refuses a keyword, and digits at the start unless a letter follows that is no exponent.
RESERVED_WORDS = {"network", "property", "type", "discrete", "table", "default"}
VALID_START = r"[A-Za-z_]|[0-9]+[A-DF-Za-df-z_]"


def make_portable_name(name: str, is_state: bool) -> str:
    """The name itself if the other programs read it, or else the nearest that they do."""
    if is_state and re.fullmatch(INTEGER, name):
        return name
    name = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    name = re.sub(SIGN, lambda sign: SIGNS[sign[0]], name)
    name = re.sub(NON_ASCII_LETTER, lambda letter: f"u{ord(letter[0]):04X}", name)
    name = "_".join(re.findall(STATE_PART if is_state else VARIABLE_PART, name))
    name = re.sub(SECTION_WORD, lambda word: word[0].capitalize(), name)
    if not is_state:
        name = re.sub(ROW_KEYWORD, r"\1_", name)
    if name in RESERVED_WORDS or not re.match(VALID_START, name):
        return "_" + name
    return name


def written_names(names: Iterable[str], are_states: bool = False) -> dict[str, str]:
    """How the variables of a network, or the states of one variable, are spelled in a file."""

    def get_comparison_key(name: str) -> str:
        return name if are_states else name.lower()  # Newer pgmpy ignores a variable's case.

    spellings = {name: make_portable_name(name, are_states) for name in names}
    unchanged_first = sorted(spellings, key=lambda name: spellings[name] != name)
    used_keys: set[str] = set()
    suffixes = count(2)
    for name in unchanged_first:
        stem = spellings[name]
        while get_comparison_key(spellings[name]) in used_keys:
            spellings[name] = make_portable_name(f"{stem}_{next(suffixes)}", are_states)
        used_keys.add(get_comparison_key(spellings[name]))
    return spellings

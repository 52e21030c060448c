"""Splitting a BIF file into sections, each a heading and then statements in braces."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from BlockReader import Block
from Partition import DataError, Filename, format_value, format_values, normalize_unicode

MAX_HEADING_LENGTH = 1_000_000  # characters kept from the end of any skipped text

# A `*+` never backtracks, so these take linear time and little memory.
QUOTED = r'"[^"\n]*"'
COMMENT = r"//.*|/\*[\s\S]*?\*/"
QUOTED_OR_COMMENTS = re.compile(rf"({QUOTED})|(?:{COMMENT})++")
SEPARATOR = re.compile(rf"(?:[\s,]+|{COMMENT})*+")  # between statements
KEYWORD = re.compile(r"[a-zA-Z]+|.?")  # a word, or else one character
HEADING = re.compile(r"\b(network\b|variable\b|probability(?=\s*\()).*", re.IGNORECASE)
PROPERTY = re.compile(rf'(?:[^;"]+|{QUOTED}|")*+')  # Its // is no comment: it may be in a URL.
PLAIN = r'[^(){}";/\n]*+'  # text without quotes or comments
PLAIN_ROW = re.compile(rf"\n[ \t]*+\((?P<states>{PLAIN})\)(?P<numbers>{PLAIN});")

# A property without its semicolon continues into one of these lines.
ROW_START = r"(?:table|default|\([^()\n]*\))"
TRAILING_NUMBERS = r"[\d.][\d\s.,eE+-]*+\Z"
LINE_AFTER_PROPERTY = re.compile(
    rf"\n[ \t]*(?:\}}|type\s+discrete|{ROW_START}\s*{TRAILING_NUMBERS})"
)


@cache
def compile_text_pattern(delimiter: str) -> re.Pattern[str]:
    """The pattern of all text before the delimiter, a brace, or an unclosed comment."""
    ordinary = rf'[^{delimiter}{{}}"/]+'
    lone_quote_or_slash = r'"|/(?!\*)'
    return re.compile(rf"(?:{ordinary}|{QUOTED}|{COMMENT}|{lone_quote_or_slash})*+")


class Statement(NamedTuple):
    line: int
    keyword: str  # type, table, default, or the ( that opens a row
    names: str  # a type's states, or a row's
    data: str  # a type's count, or the numbers


class Section(NamedTuple):
    line: int
    keyword: str  # variable or probability
    heading: str  # what follows the keyword
    statements: list[Statement]


STATEMENT_KEYWORDS = {
    "network": [],
    "variable": ["type"],
    "probability": ["(", "table", "default"],
}


class BifScanner:
    """Scans a file, with one block of its lines in memory at a time."""

    def __init__(self, filename: Filename, blocks: Iterator[Block]) -> None:
        self.filename = filename
        self.blocks = blocks
        self.text = ""  # the current block
        self.position = 0  # in that text
        self.line = 1  # of that position

    def scan_sections(self) -> Iterator[Section]:
        """The sections that declare a variable or give a table."""
        while True:
            text = join_tail(self.scan_chunks_until("{"))
            if not self.peek():
                return
            self.expect("{", self.line)
            headings = list(HEADING.finditer(text))  # Any text before the last is skipped.
            if not headings:
                last = format_value(text.strip().rpartition("\n")[2])
                cause = f"expected 'network', 'variable' or 'probability' but found {last}"
                raise make_line_error(self.filename, self.line, cause)
            line, keyword = self.line, headings[-1][1].lower()
            heading = text[headings[-1].end(1) :].strip()
            statements = list(self.scan_statements(STATEMENT_KEYWORDS[keyword]))
            if keyword != "network":
                yield Section(line, keyword, heading, statements)

    def scan_statements(self, allowed_keywords: list[str]) -> Iterator[Statement]:
        """The statements up to the closing brace, without the properties."""
        while True:
            if "(" in allowed_keywords:
                yield from self.scan_plain_rows()
            keyword = self.scan_keyword()
            line = self.line
            if keyword == "}":
                return
            if keyword == "property":
                self.skip_property()
            elif keyword not in allowed_keywords:
                found = format_value(keyword) if keyword else "the end of the file"
                cause = (
                    f"expected one of {format_values([*allowed_keywords, '}'])} but found {found}"
                )
                raise make_line_error(self.filename, line, cause)
            elif keyword == "type":
                declared = self.scan_until("{", line)
                states = self.scan_until("}", line)
                yield Statement(line, keyword, states, declared + self.scan_until(";", line))
            elif keyword == "(":
                states = self.scan_until(")", line)
                yield Statement(line, keyword, states, self.scan_until(";", line))
            else:
                yield Statement(line, keyword, "", self.scan_until(";", line))

    def scan_plain_rows(self) -> Iterator[Statement]:
        """A shortcut for the rows that most files consist of: each alone on the next line."""
        while match := PLAIN_ROW.match(self.text, self.position):
            self.position = match.end()
            self.line += 1
            yield Statement(self.line, "(", match["states"], match["numbers"])

    def scan_keyword(self) -> str:
        """The word or character that starts the next statement, or "" at the end of the file."""
        self.consume(SEPARATOR)
        while self.continue_in_next_block():
            self.consume(SEPARATOR)
        return self.consume(KEYWORD).lower()

    def skip_property(self) -> None:
        line = self.line

        def scan_chunks() -> Iterator[str]:
            while self.peek() not in (";", ""):
                yield self.consume(PROPERTY)

        if LINE_AFTER_PROPERTY.search(join_tail(scan_chunks())) or not self.peek():
            raise make_line_error(self.filename, line, "this property needs a ';' at its end")
        self.expect(";", line)

    def scan_until(self, delimiter: str, line: int) -> str:
        """The text before the delimiter, which is consumed too. An error names `line`."""
        text = "".join(self.scan_chunks_until(delimiter))
        self.expect(delimiter, line)
        return text

    def expect(self, delimiter: str, line: int) -> None:
        found = self.peek()
        if found != delimiter:
            cause = f"expected {delimiter!r} before {repr(found) if found else 'the file ends'}"
            raise make_line_error(self.filename, line, cause)
        self.position += 1

    def scan_chunks_until(self, delimiter: str) -> Iterator[str]:
        """The text up to the delimiter or a brace, by blocks, with a space for each comment."""
        while True:
            chunk = self.consume(compile_text_pattern(delimiter))
            if "/" in chunk:
                chunk = QUOTED_OR_COMMENTS.sub(r"\1 ", chunk)
            yield chunk[-1] if chunk.isspace() else chunk
            if self.text.startswith("/*", self.position):
                yield " "
            if not self.continue_in_next_block():
                return

    def continue_in_next_block(self) -> bool:
        """Load more text if the block has ended, inside a comment or not. Return whether it had."""
        if self.position == len(self.text):
            return self.load_next_block()
        if not self.text.startswith("/*", self.position):
            return False
        line = self.line
        while self.load_next_block():
            before, closing, _ = self.text.partition("*/")
            if closing:
                self.position = len(before) + len(closing)
                self.line += before.count("\n")
                return True
        raise make_line_error(self.filename, line, "this comment is never closed")

    def consume(self, pattern: re.Pattern[str]) -> str:
        """Advance past the text in this block that the pattern matches, and return it."""
        match = pattern.match(self.text, self.position)
        assert match  # Each of the patterns also matches the empty string.
        self.position = match.end()
        self.line += match[0].count("\n")
        return match[0]

    def peek(self) -> str:
        """The next character, or "" at the end of the file."""
        if self.position == len(self.text):
            self.load_next_block()
        return self.text[self.position : self.position + 1]

    def load_next_block(self) -> bool:
        """Load the next block, and return whether there was one."""
        block = next(self.blocks, None)
        if block is None:
            if self.text:
                self.line -= 1  # No line follows the last newline.
            self.text, self.position = "", 0
            return False
        self.text, self.position, self.line = normalize_unicode(block.text), 0, block.lines.start
        return True


def join_tail(chunks: Iterable[str]) -> str:
    """The last MAX_HEADING_LENGTH characters of the joined chunks."""
    text = ""
    for chunk in chunks:
        text = (text + chunk)[-MAX_HEADING_LENGTH:]
    return text


def make_line_error(filename: Filename, line: int, cause: object) -> DataError:
    return DataError(f"{filename}, line {line}: {cause}")

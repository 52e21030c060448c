"""Converting the sections of a BIF file to conditional probability tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product

import BIF
from BifScanner import QUOTED, BifScanner, Section, Statement, make_line_error
from BlockReader import Block
from Factor import Factor, make_factor
from FactorChecks import check_variables, make_unknown_state_error, resolve_distribution
from FactorLayout import Domains, count_entries
from Partition import DataError, Filename, format_value, format_values

type RowKey = tuple[str, ...] | None  # the parents' states of a row, or None for the default row

STATE_COUNT = re.compile(r"\s*discrete\s*\[\s*(\d{1,9})\s*\]\s*", re.IGNORECASE)

# Three ways to split a list into names. Each also matches a quote that is not closed.
WORD = re.compile(rf'{QUOTED}|[^\s,|"]+|"')
PHRASE = re.compile(rf'{QUOTED}|[^\s,|"][^\n,|"]*|"')  # It may contain spaces: very low
BRACKETED = r"[(\[][^()\[\]\n]*+[)\]]"  # of either kind, as in the interval (0, 1]
PHRASE_WITH_BRACKETS = re.compile(rf'{QUOTED}|(?!\s)(?:{BRACKETED}|[^\n,|"])++|"')


class BifParser:
    """Parses a file's tables, each over its variable's parents and then the variable."""

    def __init__(self, filename: Filename) -> None:
        self.filename = filename
        self.domains: Domains = {}
        self.tables: dict[str, Factor] = {}
        self.entry_count = 0
        self.variable_lines: dict[str, int] = {}  # of each declaration, and later of each table
        self.line = 1  # the line that an error would name

    def parse_tables(self, blocks: Iterator[Block]) -> dict[str, Factor]:
        table_sections = []  # A table may precede the declarations of its variables.
        for section in BifScanner(self.filename, blocks).scan_sections():
            if section.keyword == "variable":
                with self.add_line_to_errors():
                    self.add_variable(section)
            else:
                table_sections.append(section)
        with self.add_line_to_errors():
            for section in table_sections:
                self.add_table(section)
        for name, line in self.variable_lines.items():
            if name not in self.tables:
                raise make_line_error(
                    self.filename, line, f"{format_value(name)} has no probability table"
                )
        return {name: self.tables[name] for name in self.domains}

    @contextmanager
    def add_line_to_errors(self) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            raise make_line_error(self.filename, self.line, error) from None

    def add_variable(self, section: Section) -> None:
        self.line = section.line
        found = split_names(PHRASE, section.heading)
        if len(found) != 1:
            raise DataError(
                f"expected the name of a variable but found {format_value(section.heading)}"
            )
        name = found[0]
        if name in self.domains:
            raise DataError(f"the variable {format_value(name)} is declared twice")
        types = section.statements
        if types:
            self.line = types[-1].line
        declared = STATE_COUNT.fullmatch(types[0].data) if len(types) == 1 else None
        if not declared:
            raise DataError(f"{format_value(name)} needs one 'type discrete [ N ] {{ STATES }};'")
        n = int(declared[1])
        states = split_states(types[0].names, n)
        if n == 0 or len(states) != n or len(set(states)) != n:
            state_list = format_values(states) or "none"
            raise DataError(
                f"{format_value(name)} should have {n} different states, but it lists {state_list}"
            )
        self.domains[name] = states
        self.variable_lines[name] = section.line

    def add_table(self, section: Section) -> None:
        self.line = section.line
        child, parents = self.parse_family(section.heading)
        if child in self.tables:
            raise DataError(f"{format_value(child)} has a second table")
        domains = parents | {child: self.domains[child]}
        self.entry_count += count_entries(domains)
        if self.entry_count > BIF.MAX_FILE_ENTRIES:
            raise DataError(f"the tables exceed the limit of {BIF.MAX_FILE_ENTRIES:,} entries here")
        rows = self.parse_rows(child, parents, section.statements)
        self.line = section.line
        values: list[float] = []
        for key in product(*parents.values()):
            row = rows.get(key) or rows.get(None)
            if row is None:
                raise DataError(
                    f"the table of {format_value(child)} has no row for ({format_values(key)})"
                )
            values += row
        self.tables[child] = make_factor(domains, values)
        self.variable_lines[child] = section.line

    def parse_family(self, heading: str) -> tuple[str, Domains]:
        """The child and the parents in `( child | parent, parent )` or `( child parent )`."""
        names, words = split_names(PHRASE, heading[1:-1]), split_names(WORD, heading[1:-1])
        declared = self.domains.keys()
        if not set(names) <= declared and set(words) <= declared:
            names = words
        if not heading.endswith(")") or not names or len(set(names)) < len(names):
            raise DataError("a table needs ( VARIABLE | PARENTS ), each named once")
        check_variables(names, self.domains)
        return names[0], {name: self.domains[name] for name in names[1:]}

    def parse_rows(
        self, child: str, parents: Domains, statements: list[Statement]
    ) -> dict[RowKey, Sequence[float]]:
        """The rows that a table's statements give."""
        rows: dict[RowKey, Sequence[float]] = {}
        parser = RowParser(parents, len(self.domains[child]))
        for statement in statements:
            self.line = statement.line
            for key, row in parser.parse_statement(statement):
                if key in rows:
                    row_name = "default" if key is None else f"({format_values(key)})"
                    raise DataError(
                        f"the table of {format_value(child)} has the row {row_name} twice"
                    )
                rows[key] = resolve_distribution(row)
        return rows


class RowParser:
    """Parses the statements of one table, whose rows have `row_length` numbers each."""

    def __init__(self, parents: Domains, row_length: int) -> None:
        self.parents = parents
        self.row_length = row_length
        self.parent_states = {name: set(states) for name, states in parents.items()}
        self.has_brackets = any(")" in state for states in parents.values() for state in states)

    def parse_statement(self, statement: Statement) -> Iterable[tuple[RowKey, list[float]]]:
        _, keyword, states, data = statement
        if keyword == "table":  # The child varies slowest, and the last parent fastest.
            n = count_entries(self.parents)
            values = parse_numbers(data, n * self.row_length)
            return zip(product(*self.parents.values()), (values[i::n] for i in range(n)))
        if keyword == "default":
            return [(None, parse_numbers(data, self.row_length))]
        if self.has_brackets:  # The first ) may have been a state's. The last is the row's own.
            states, _, data = f"{states}){data}".rpartition(")")
        return [(self.parse_key(states), parse_numbers(data, self.row_length))]

    def parse_key(self, text: str) -> RowKey:
        key = split_states(text, len(self.parents))
        if len(key) != len(self.parents):
            expected = format_values(self.parents)
            raise DataError(f"expected a state for each of ({expected}), not {format_values(key)}")
        for name, state in zip(self.parents, key):
            if state not in self.parent_states[name]:
                raise make_unknown_state_error(name, state, self.parents[name])
        return key


def split_names(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    found = pattern.findall(text)
    if '"' in found or '""' in found:
        raise DataError(
            f"a name in {format_value(text.strip())} is empty or its quote is not closed"
        )
    return tuple([name.rstrip().strip('"') for name in found])


def split_states(text: str, n: int) -> tuple[str, ...]:
    """The list, split so as to give n names: { a b }, { very low, high } or { (0, 1], x }."""
    for pattern in (WORD, PHRASE, PHRASE_WITH_BRACKETS):
        names = split_names(pattern, text)
        if len(names) == n:
            break
    return names


def parse_numbers(text: str, n: int) -> list[float]:
    words = text.replace(",", " ").replace("|", " ").split()
    try:
        if len(words) == n and "_" not in text:  # Python would read 1_0 as 10.
            return list(map(float, words))
    except ValueError:
        pass
    raise DataError(f"expected {n} numbers and a ';' but found {format_values(words) or 'none'}")

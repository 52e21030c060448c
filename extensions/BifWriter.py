"""Formatting conditional probability tables as a BIF file."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, product

import BIF
from Factor import Factor, make_factor
from Partition import DataError

MAX_ITEMS_PER_LINE = 10_000  # so that a line stays within the limit of `read_blocks`


def format_network(tables: Mapping[str, Factor]) -> Iterator[str]:
    """The lines of a file. Each table is over its variable's parents and then the variable."""
    tables = {name: remove_single_states(table, name) for name, table in tables.items()}
    entry_count = sum(len(table.values) for table in tables.values())
    if entry_count > (limit := BIF.MAX_FILE_ENTRIES):
        raise DataError(
            f"the network has {entry_count:,} entries, over a file's limit of {limit:,}"
        )
    names = BIF.written_names(tables)
    states = {
        name: BIF.written_names(tables[name].domains[name], are_states=True) for name in tables
    }
    yield "network unnamed {\n}"
    for name in tables:
        for old, new in [(name, names[name]), *states[name].items()]:
            if old != new:
                yield f"// {new} stands for {old!a}"
        yield f"variable {names[name]} {{"
        state_list = format_items(states[name].values())
        yield f"  type discrete [ {len(states[name])} ] {{ {state_list} }};"
        yield "}"
    for table in tables.values():
        domains = {names[name]: tuple(states[name].values()) for name in table.domains}
        yield from format_probabilities(make_factor(domains, table.values))


def remove_single_states(table: Factor, name: str) -> Factor:
    """The table without variables of one state, which pyAgrum refuses."""
    # A parent with one state carries no information, and removing it changes no index.
    domains = {other: states for other, states in table.domains.items() if len(states) > 1}
    if name in domains:
        return make_factor(domains, table.values)
    [state] = table.domains[name]
    return make_factor(domains | {name: (state, f"not_{state}")}, [*(p, 0) for p in table.values])


def format_probabilities(table: Factor) -> Iterator[str]:
    *parents, child = table.variables
    given = f" | {', '.join(parents)}" if parents else ""
    yield f"probability ( {child}{given} ) {{"
    keys = product(*(table.domains[parent] for parent in parents))
    for key, row in zip(keys, batched(table.values, len(table.domains[child]))):
        start = f"({', '.join(key)})" if parents else "table"
        yield f"  {start} {format_items(repr(float(p)) for p in row)};"
    yield "}"


def format_items(items: Iterable[str]) -> str:
    return ",\n    ".join(", ".join(line) for line in batched(items, MAX_ITEMS_PER_LINE))

"""OR-Library's set covering and facility location files."""

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.decide.solving.oracle import MAX_ITEMS
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import TextLines
from rueless.problems.graph import Graph


def read_cover(lines: TextLines) -> Instance:
    """The costs and then each row's columns or, as in the rail files, each column's cost and rows."""
    try:
        return _cover(lines, by_column=False)
    except InputError as fault:
        try:
            return _cover(TextLines(lines.path, lines.encoding), by_column=True)
        except InputError:
            raise fault from None


def _cover(lines: TextLines, *, by_column: bool) -> Instance:
    rows, columns = (lines.size(lines.word(f"the number of {what}"), what) for what in ("rows", "columns"))
    costs = [] if by_column else lines.numbers(columns, "costs").tolist()
    owner, member, count, most = ("column", "row", columns, rows) if by_column else ("row", "column", rows, columns)
    lists = []
    for number in range(1, count + 1):
        this = f"{owner} {number:,} of {count:,}"
        if by_column:
            costs.append(lines.real(lines.word(this)))
        size = lines.whole(lines.word(this), f"the number of {member}s in {this}", 0, most)
        lists.append([lines.whole(lines.word(f"the end of {this}"), f"a {member}", 1, most) for _ in range(size)])
    lines.check_end(f"the last of the {counted(count, owner)}")
    if by_column and rows > sum(map(len, lists)):
        raise lines.error("the header declares more rows than the columns cover")
    sets: dict[int, list[int]] = {column: [] for column in range(1, columns + 1)}
    for number, members in enumerate(lists, start=1):
        for each in members:
            sets[number if by_column else each].append(each if by_column else number)
    summary = f"OR-Library, {counted(rows, 'row')} and {counted(columns, 'column')}"
    arguments = {"sets": sets, "elements": range(1, rows + 1)}
    return Instance(summary, arguments, weights=np.array(costs), is_named=False)


def read_facility(lines: TextLines) -> Instance:
    """Each site's capacity and opening cost, then each customer's demand and its whole cost from each site."""
    sites, customers = (lines.size(lines.word(f"the number of {what}"), what) for what in ("sites", "customers"))
    if sites * (customers + 1) > MAX_ITEMS:
        raise lines.error(f"{sites:,} sites by {customers:,} customers are past the limit of {MAX_ITEMS:,} items")
    costs: list[Floats] = []
    for what, count, width in (("site", sites, 1), ("customer", customers, sites)):
        for number in range(1, count + 1):
            unused = lines.word(f"{what} {number:,} of {count:,}")
            if what == "customer":
                lines.real(unused)
            costs.append(lines.numbers(width, f"costs of {what} {number:,}"))
    lines.check_end(f"the last of the {counted(customers, 'customer')}")
    names = [f"site{number + 1}" for number in range(sites)] + [f"customer{number + 1}" for number in range(customers)]
    links = Graph(names, np.tile(np.arange(sites), customers), np.repeat(sites + np.arange(customers), sites))
    summary = f"OR-Library, {counted(sites, 'site')} and {counted(customers, 'customer')}"
    notes = ["Capacities and demands are left out: any open site may serve any number of customers."]
    arguments = {"sites": names[:sites], "links": links}
    return Instance(summary, arguments, weights=np.concatenate(costs), notes=notes, is_named=False)

"""Pisinger's knapsacks, in the three layouts in which they circulate."""

import numpy as np

from rueless.core.wording import amount, counted, quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import TextLines

TITLE = "knappi_"


def read_knapsack(lines: TextLines) -> Instance:
    header = next(lines)
    if header[0].lower().startswith(TITLE):
        return _titled(lines)
    count = lines.size(header[0], "items")
    # The generator numbers its items, and ends with the capacity.
    rest = header[1:] or next(lines, [])
    if len(rest) == 3 and len(header) == 1:
        lines.put_back(rest)
        items = lines.numbers(3 * count, "numbers of the items").reshape(-1, 3)[:, 1:].tolist()
        capacity = lines.real(lines.word("the capacity"))
        lines.check_end("the capacity")
        return _knapsack(items, capacity)
    lines.put_back(rest)
    capacity, items = lines.real(lines.word("the capacity")), list[list[float]]()
    for words in lines:
        # With two items, the line of the best choice looks like a third.
        if set(words) <= {"0", "1"} and (len(words) > 2 or len(words) == count == len(items)):
            lines.check_end("the line with the best choice")
            break
        items.append(_item(lines, words))
    lines.check_count(count, len(items), "items")
    return _knapsack(items, capacity)


def _titled(lines: TextLines) -> Instance:
    """Lines "n 50", "c 995", "z" and "time"; then "number,value,size,choice" for each item; then dashes."""
    header, items = {}, []
    for words in lines:
        if words[0].startswith("--"):
            break
        if words[0][0].isalpha():
            header[words[0].lower()] = " ".join(words[1:])
        else:
            items.append(_item(lines, "".join(words).split(",")[1:-1]))
    if not header.keys() >= {"n", "c"}:
        raise lines.error("below its title, the file must give 'n ITEMS' and 'c CAPACITY'")
    lines.check_count(lines.size(header["n"], "items"), len(items), "items")
    instance = _knapsack(items, lines.real(header["c"]))
    if lines.peek():
        instance.notes.append("The file holds several instances, and this is the first.")
    return instance


def _item(lines: TextLines, words: list[str]) -> list[float]:
    if len(words) != 2:
        raise lines.error(
            f"an item is a value and a size, not {quoted(' '.join(words))}. Complete the line if the file was cut short"
        )
    return [*map(lines.real, words)]


def _knapsack(items: list[list[float]], capacity: float) -> Instance:
    values, sizes = zip(*items, strict=True)
    summary = f"Pisinger, {counted(len(items), 'item')} and a capacity of {amount(capacity)}"
    arguments = {"sizes": dict(enumerate(sizes, start=1)), "capacity": capacity}
    return Instance(summary, arguments, weights=np.array(values), is_named=False)

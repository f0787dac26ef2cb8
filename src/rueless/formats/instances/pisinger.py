"""Pisinger's knapsacks: "items capacity", then "value size" for each item, and perhaps the best choice."""

import numpy as np

from rueless.core.wording import amount, counted, quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import Lines


def read_knapsack(lines: Lines) -> Instance:
    count, capacity = lines.size(lines.word("the number of items"), "items"), lines.real(lines.word("the capacity"))
    values, sizes = list[float](), list[float]()
    for words in lines:
        # With two items, the line of the best choice looks like a third.
        if set(words) <= {"0", "1"} and (len(words) > 2 or len(words) == count == len(values)):
            lines.check_end("the line with the best choice")
            break
        if len(words) != 2:
            raise lines.error(
                f"an item is a value and a size, not {quoted(' '.join(words))}. "
                "Complete the line if the file was cut short"
            )
        values.append(lines.real(words[0]))
        sizes.append(lines.real(words[1]))
    lines.check_count(count, len(values), "items")
    summary = f"Pisinger, {counted(count, 'item')} and a capacity of {amount(capacity)}"
    arguments = {"sizes": dict(enumerate(sizes, start=1)), "capacity": capacity}
    return Instance(summary, arguments, np.array(values), is_named=False)

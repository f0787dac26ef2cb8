"""Writes each job's options into the manual, where a comment names their record."""

from rueless.decide.options import DecidingOptions
from rueless.order.options import OrderingOptions


def on_page_markdown(markdown: str, **_: object) -> str:
    for record in (DecidingOptions, OrderingOptions):
        rows = [f"| `{name}` | `{each.default!r}` | {each.help} |" for name, each in record.table().items()]
        table = "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows])
        markdown = markdown.replace(f"<!-- {record.__name__} -->", table)
    return markdown

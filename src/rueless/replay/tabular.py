"""A replay's result as a data frame, in a notebook, and as JSON."""

from abc import ABC, abstractmethod
from dataclasses import fields
from html import escape
from importlib.util import find_spec
from typing import Any

import narwhals.stable.v2 as nw

from rueless.core.checks import one_of
from rueless.core.errors import InputError
from rueless.core.notes import Conclusion
from rueless.core.wording import amount


class Tabular(ABC):
    """The base of both replays' results, which shows their figures as a table."""

    policies: dict[str, Any]
    conclusion: Conclusion

    def to_frame(self, *, steps: bool = False, library: str = "pandas") -> Any:
        """A data frame with a row for each policy or, with ``steps``, for each round or row.

        ``library`` is pandas, polars or pyarrow.
        """
        if find_spec(one_of("library", library, ("pandas", "polars", "pyarrow"))) is None:
            raise InputError(f"{library} is not installed. Install it, or pass library='pyarrow'.")
        backend: Any = library
        return nw.from_dict(self._steps() if steps else self._totals(), backend=backend).to_native()

    def _repr_html_(self) -> str:
        def cell(value: Any) -> str:
            return escape(value) if isinstance(value, str) else "" if value is None else amount(value)

        totals = self._totals()
        rows = [totals, *zip(*totals.values(), strict=True)]
        cells = [
            "".join(f"<{tag}>{cell(each)}</{tag}>" for each in row)
            for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
        ]
        return f"<p>{escape(self.conclusion)}</p><table><tr>{'</tr><tr>'.join(cells)}</tr></table>"

    def _totals(self) -> dict[str, list[Any]]:
        rows = [{"policy": name, **_shown(each)} for name, each in self.policies.items()]
        return {key: [row[key] for row in rows] for key in rows[0]}

    @abstractmethod
    def _steps(self) -> dict[str, Any]: ...


def replay_json(replay: Tabular) -> dict[str, Any]:
    return {**_shown(replay), "policies": {name: _shown(each) for name, each in replay.policies.items()}}


def _shown(result: Any) -> dict[str, Any]:
    return {each.name: getattr(result, each.name) for each in fields(result) if each.repr}

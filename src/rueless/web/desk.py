"""The routes that only the page uses, as far as both jobs share them."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Depends

from rueless.core.errors import RuelessError

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun


def desk_for(run: "AnyRun") -> APIRouter:
    def warm_up() -> None:
        # Whatever fails here fails again at the first ask, where it can be shown.
        with suppress(RuelessError):
            run.warm_up()

    (warming := threading.Thread(target=warm_up, daemon=True)).start()
    desk = APIRouter(dependencies=[Depends(lambda: warming.join())])
    if run.job == "order":
        from rueless.web.labelling import Labelling

        job: Any = Labelling(run, desk)
    else:
        from rueless.web.deciding import Deciding

        job = Deciding(run, desk)

    @desk.get("/head")
    def head(tab: str = "") -> Any:
        """Rises with every change to the run, so that a page can tell when to look again."""
        job.note_alive(tab)
        return {"run": run.identity, "head": run.head()}

    @desk.get("/state")
    def state() -> Any:
        about = {"run": run.identity, "name": run.path.name, "job": run.job, "point": run.layout.notation.point}
        return about | job.state()

    @desk.get("/record")
    def record(id: str) -> Any:
        return run.answer(id).as_json()

    return desk

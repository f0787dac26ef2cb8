"""The routes that only the page uses, as far as both jobs share them."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Depends

from rueless.core.errors import RuelessError
from rueless.runs.sheets import notation_of
from rueless.web.answers import Answers

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun


def desk_for(run: "AnyRun", answers: Answers) -> APIRouter:
    def warm_up() -> None:
        # Whatever fails here fails again at the first ask, where it can be shown.
        with suppress(RuelessError):
            run.warm_up()

    (warming := threading.Thread(target=warm_up, daemon=True)).start()
    desk = APIRouter(dependencies=[Depends(lambda: warming.join())])
    if run.job == "order":
        from rueless.web.labelling import Labelling

        job: Any = Labelling(run, answers, desk)
    else:
        from rueless.web.deciding import Deciding

        job = Deciding(run, answers, desk)

    @desk.get("/head")
    def head(tab: str = "") -> Any:
        """Rises with every change to the run, so that a page can tell when to look again."""
        job.note_alive(tab)
        with run.transaction(writes=False):
            return {"run": run.identity, "head": run.journal.head()}

    @desk.get("/state")
    def state() -> Any:
        with run.transaction(writes=False):
            told, skipped, pending = run.journal.standing()
            counts = {"told": told, "skipped": skipped, "open": len(pending), "head": run.journal.head()}
            about = {"run": run.identity, "name": run.journal.path.name, "job": run.job}
            return {**about, "point": notation_of(run.setup["layout"]).point, **counts, **job.state(pending)}

    @desk.get("/record")
    def record(id: str) -> Any:
        with run.transaction(writes=False):
            return answers.record(run.subject_of(id, None))

    return desk

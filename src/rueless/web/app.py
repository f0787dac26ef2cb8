"""The server of one run: its API, its page, and how it reports failures."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from rueless.core.errors import InputError, LockedError, RuelessError
from rueless.core.notes import without_flags
from rueless.web.api import api_for
from rueless.web.desk import desk_for
from rueless.web.guard import Guard, failure

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun

_PAGE = Path(__file__).parent / "page"


class _OtherRun(InputError):
    code = "other_run"


def app_for(
    run: "AnyRun", *, token: str | None = None, hosts: Sequence[str] = (), solver_flags: Sequence[str] = ()
) -> FastAPI:
    """``solver_flags`` are those that give a command the user's own solver."""
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="rueless", version="1", docs_url=None, redoc_url=None)

    async def is_this_run(request: Request) -> None:
        given: Any = None
        with suppress(ValueError, AttributeError, RecursionError):
            given = (await request.json()).get("run") if request.method == "POST" else request.query_params.get("run")
        if given not in (None, run.identity):
            raise _OtherRun("This address now serves another run, so nothing was stored.")

    guards = [Depends(is_this_run)]
    if token:
        # This only describes the token in openapi.json. The guard checks it.
        guards.append(Depends(HTTPBearer(auto_error=False)))
    app.include_router(api_for(run, solver_flags), prefix="/api/v1", dependencies=guards)
    app.include_router(desk_for(run), prefix="/api/v1/page", dependencies=guards, include_in_schema=False)
    app.mount("/page", StaticFiles(directory=_PAGE))
    items = len(run.names) if run.job == "decide" else 0
    app.add_middleware(Guard, token=token, hosts=hosts, most_bytes=2**20 + 1024 * items)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(RuelessError)
    def refused(request: Request, error: RuelessError) -> Response:
        status = 400 if isinstance(error, InputError) else 503 if isinstance(error, LockedError) else 500
        message = without_flags(error) if request.url.path.startswith("/api/v1/page") else str(error)
        return failure(409 if isinstance(error, _OtherRun) else status, error.code, message)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removesuffix(".")
        return failure(400, InputError.code, f"{'.'.join(map(str, first['loc'][:2]))}: {cause}.")

    @app.exception_handler(HTTPException)
    def unserved(_: Request, error: HTTPException) -> Response:
        return failure(error.status_code, InputError.code, f"{error.detail}. See /openapi.json.")

    @app.exception_handler(Exception)
    def crashed(_: Request, error: Exception) -> Response:
        return failure(500, RuelessError.code, f"The server failed with {type(error).__name__}. Its output has more.")

    return app

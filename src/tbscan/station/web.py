"""The web application: the page, the API behind it, and the guard before both."""

import mimetypes
import sqlite3
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from tbscan import __version__
from tbscan.errors import InputError
from tbscan.report.notices import LOW_SCORE, RESEARCH_ONLY
from tbscan.station import routes
from tbscan.station.guard import Guard, refuse
from tbscan.station.intake import DiskFullError, TooLargeError
from tbscan.station.station import Station
from tbscan.station.store import NotFoundError

_HERE = Path(__file__).parent
_STATUS_OF_ERROR = {
    NotFoundError: 404,
    TooLargeError: 413,
    InputError: 422,
    DiskFullError: 507,
    sqlite3.OperationalError: 507,
}


def build_app(station: Station) -> FastAPI:
    # The interactive documentation pages would load scripts from the internet.
    app = FastAPI(
        title="tbscan station",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    app.state.station = station
    app.middleware("http")(Guard(station.settings.password))
    app.include_router(routes.router, prefix="/api")
    # Windows takes this type from its registry, where it may be one that browsers will not run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    page = (_HERE / "page.html").read_text("utf-8")
    page = page.format(low_score=LOW_SCORE, research_only=RESEARCH_ONLY)
    app.get("/", include_in_schema=False)(lambda: HTMLResponse(page))
    for kind in _STATUS_OF_ERROR:
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    status = next(code for kind, code in _STATUS_OF_ERROR.items() if isinstance(error, kind))
    return refuse(status, str(error))

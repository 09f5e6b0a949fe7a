"""Keeps other websites, and people without the password, away from the page and its API."""

import base64
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from tbscan.station.addresses import is_loopback
from tbscan.station.intake import MAX_FILM_BYTES, TooLargeError
from tbscan.station.password import PasswordCheck

_FORM_BYTES = 100_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """HTTP middleware."""

    def __init__(self, password_hash: str) -> None:
        self._password = PasswordCheck(password_hash) if password_hash else None

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await self._refusal(request) or await proceed(request)
        response.headers.update(_HEADERS)
        return response

    async def _refusal(self, request: Request) -> Response | None:
        if _is_from_another_site(request):
            return refuse(403, "Other websites may not use this station.")
        if self._password is None:
            # A website can point its own name at 127.0.0.1, and would then count as this site.
            if not is_loopback(request.url.hostname or ""):
                return refuse(403, "Open the station as localhost or 127.0.0.1.")
        elif not await _has_password(request, self._password):
            response = refuse(401, "This station needs its password.")
            response.headers["WWW-Authenticate"] = 'Basic realm="tbscan", charset="UTF-8"'
            return response
        if "transfer-encoding" in request.headers:
            return refuse(411, "Send a Content-Length.")
        if int(request.headers.get("content-length", 0)) > MAX_FILM_BYTES + _FORM_BYTES:
            return refuse(413, str(TooLargeError()))
        return None


def refuse(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _is_from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from. Scripts and curl say nothing, and pass."""
    headers = request.headers
    if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
        return True
    follows_a_link = (request.method, request.scope["path"]) == ("GET", "/")
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_a_link


async def _has_password(request: Request, check: PasswordCheck) -> bool:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        _, _, password = base64.b64decode(encoded).partition(b":")
    except ValueError:
        return False
    if scheme.lower() != "basic":
        return False
    return check.is_known(password) or await run_in_threadpool(check.verify, password)

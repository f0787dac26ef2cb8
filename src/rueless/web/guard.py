"""What a request must pass before the API sees it."""

import hmac
import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := _address(host)) and address.is_loopback)


def failure(status: int, code: str, message: str) -> JSONResponse:
    # A lone surrogate in a user's text has no encoding.
    return JSONResponse({"error": {"code": code, "message": message.encode(errors="replace").decode()}}, status)


class Guard:
    """A page on another site can make a browser send requests here, directly or through a name that it controls."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Sequence[str], most_bytes: int) -> None:
        self._app, self._token, self._most_bytes = app, token, most_bytes
        self._hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reply, body = self._refusal(scope), bytearray()
        while reply is None:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if len(body) > self._most_bytes:
                reply = self._too_large()
            if not message.get("more_body"):
                break
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await (reply or self._app)(scope, receive_again, send_guarded)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, is_api = Headers(scope=scope), scope["path"].startswith("/api/")
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            return failure(
                400, "foreign_host", "This server is not known by that name. Start it with --allow-host NAME."
            )
        is_foreign = is_api and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if is_foreign or origin not in (None, f"http://{host}", f"https://{host}"):
            return failure(403, "cross_site", "Requests from other sites are refused.")
        given = headers.get("authorization", "").encode("latin-1")
        if is_api and self._token and not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            if given:
                return failure(401, "no_token", "That is not this server's token.")
            return failure(401, "no_token", "Give the server's token, as the header 'Authorization: Bearer TOKEN'.")
        if (length := headers.get("content-length", "0")).isdecimal() and int(length[:18]) > self._most_bytes:
            return self._too_large()
        if (
            scope["method"] == "POST"
            and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json"
        ):
            return failure(415, "not_json", "Send JSON, with the header 'Content-Type: application/json'.")
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # With a token the server may be reached at any of the machine's addresses, and an address is nobody's name.
        return "@" not in host and (name in self._hosts or is_loopback(name) or bool(self._token and _address(name)))

    def _too_large(self) -> JSONResponse:
        return failure(413, "too_large", f"A request to this run may hold at most {self._most_bytes:,} bytes.")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None

"""What a request passes before it is parsed: the API key, and the limit on its size."""

import hmac
import time

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .metrics import Metrics
from .problems import problem

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")


class Guard:
    def __init__(
        self, app: ASGIApp, api_key: str | None, body_bytes: int, metrics: Metrics
    ) -> None:
        self._app, self._body_bytes, self._metrics = app, body_bytes, metrics
        self._key = api_key.encode() if api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, received = time.perf_counter(), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)  # a chunked body states no length
            return message

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start" and scope["method"] == "POST":
                self._metrics.requests.labels(message["status"]).inc()
                if message["status"] == 200:
                    self._metrics.latency.observe(time.perf_counter() - started)
            await send(message)

        headers = dict(scope["headers"])
        try:
            self._check_key(scope["path"], headers.get(b"authorization", b""))
            self._check_size(int(headers.get(b"content-length", 0)))
        except HTTPException as error:
            return await problem(error)(scope, receive, send_and_count)
        await self._app(scope, receive_within_limit, send_and_count)

    def _check_key(self, path: str, authorization: bytes) -> None:
        if self._key is None or path in _OPEN_PATHS:
            return
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer" or not hmac.compare_digest(key, self._key):
            raise HTTPException(
                401,
                "send the API key as 'Authorization: Bearer KEY'",
                {"WWW-Authenticate": "Bearer"},
            )

    def _check_size(self, size: int) -> None:
        if size > self._body_bytes:
            raise HTTPException(
                413, f"the body is larger than the limit of {self._body_bytes} bytes"
            )

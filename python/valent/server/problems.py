"""The one place where errors become statuses. The body has text-embeddings-inference's shape."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from ..errors import ClosedError, InputError, QueueFullError, ValentError
from .schemas import Problem

HANDLED = (HTTPException, RequestValidationError, ValentError)
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        401: "The API key is missing or wrong",
        413: "The body is too large, or holds too many texts",
        422: "The body is not valid",
        429: "The queue is full; see Retry-After",
    }.items()
}


def problem(error: Exception) -> JSONResponse:
    status, kind, message, headers = 500, "Backend", str(error), None
    if isinstance(error, HTTPException):
        status, kind, message, headers = (
            error.status_code,
            "Validation",
            error.detail,
            error.headers,
        )
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]  # FastAPI's own answer would echo the user's text
        status, kind, message = (
            422,
            "Validation",
            f"{'.'.join(map(str, first['loc']))}: {first['msg']}",
        )
    elif isinstance(error, InputError):
        status, kind = 422, "Validation"
    elif isinstance(error, QueueFullError):
        status, kind, headers = 429, "Overloaded", {"Retry-After": "1"}
    elif isinstance(error, ClosedError):
        status, kind = 503, "Unhealthy"
    return JSONResponse({"error": message, "error_type": kind}, status, headers)

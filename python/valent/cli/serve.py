import gc
import ipaddress
import signal
import socket
from typing import Any

import click

from ..errors import import_extra
from .common import category_option, load_model, model_options, say


@click.command()
@model_options
@category_option
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--api-key", envvar="VALENT_API_KEY", show_envvar=True, help="Require this bearer token."
)
@click.option("--no-auth", is_flag=True, help="Serve other machines without an API key.")
@click.option("--max-body-bytes", type=click.IntRange(1), default=16 << 20, show_default=True)
@click.option(
    "--max-texts", type=click.IntRange(1), default=10_000, show_default=True, help="In one request."
)
@click.option(
    "--max-queue", type=click.IntRange(1), default=1024, show_default=True, help="Waiting requests."
)
def serve(
    host: str,
    port: int,
    api_key: str | None,
    no_auth: bool,
    max_body_bytes: int,
    max_texts: int,
    max_queue: int,
    **settings: Any,
) -> None:
    """Serve a model over HTTP, with dynamic batching."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except OSError as error:
        raise click.UsageError(f"cannot use the host {host!r}: {error}") from None
    if not (ipaddress.ip_address(address[0]).is_loopback or api_key or no_auth):
        raise click.UsageError(
            f"other machines can reach {host}; set VALENT_API_KEY or --api-key, or pass --no-auth"
        )
    uvicorn = import_extra("uvicorn", "serve")
    server = import_extra("valent.server.app", "serve")
    model = load_model(**settings)
    app = server.create_app(model, server.Limits(max_body_bytes, max_texts, max_queue), api_key)

    with socket.create_server(address, family=family, backlog=2048) as listener:
        shown = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        say(
            f"serving {model.name} on {model.device} "
            f"at http://{shown}:{listener.getsockname()[1]} (docs at /docs)"
        )
        # No access log: a path or a query string may hold a user's text.
        runner = uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning"))
        # Uvicorn drains on SIGTERM and then raises it again, which would end in a failure status.
        signal.signal(signal.SIGTERM, runner.handle_exit)
        # A large answer is many small dicts, which would keep the cycle collector busy.
        gc.freeze()
        gc.set_threshold(50_000)
        runner.run([listener])

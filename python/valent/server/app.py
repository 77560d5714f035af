"""The HTTP routes."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from .. import __version__
from ..batcher import Batcher
from ..errors import InputError
from ..model import Model
from ..results import Result, Results
from .guard import Guard
from .metrics import Metrics
from .problems import DOCUMENTED, HANDLED, problem
from .schemas import Limits, Prediction, PredictRequest, ScoreRequest, ScoreResponse


def create_app(model: Model, limits: Limits, api_key: str | None = None) -> FastAPI:
    metrics = Metrics()
    batcher = Batcher(model, max_queue=limits.queue, on_batch=metrics.batch_size.observe)
    metrics.queue_depth.set_function(lambda: batcher.queue_depth)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with batcher:
            yield

    app = FastAPI(title="valent", version=__version__, lifespan=lifespan, redoc_url=None)
    app.add_middleware(Guard, api_key=api_key, body_bytes=limits.body_bytes, metrics=metrics)
    for kind in HANDLED:
        app.add_exception_handler(kind, _answer_problem)

    async def run(
        texts: Sequence[str | None], request: Request, target: Any = None, level: str = "text"
    ) -> Results:
        if len(texts) > limits.texts:
            raise HTTPException(
                413, f"{len(texts)} texts are more than the limit of {limits.texts}"
            )
        scoring = asyncio.wrap_future(batcher.submit(texts, target, level))
        # A client that has waited a second may have left, and then its work is withdrawn.
        while not (await asyncio.wait([scoring], timeout=1))[0]:
            if await request.is_disconnected():
                scoring.cancel()
                raise HTTPException(499, "the client has left")
        results: Results = scoring.result()
        return results

    @app.post("/v1/score", response_model=ScoreResponse, responses=DOCUMENTED)
    async def score(body: ScoreRequest, request: Request) -> Response:
        """One result for each text, in order."""
        return _json(
            {"results": (await run(body.texts, request, body.target, body.level)).to_dicts()}
        )

    @app.post(
        "/predict", response_model=list[Prediction] | list[list[Prediction]], responses=DOCUMENTED
    )
    async def predict(body: PredictRequest, request: Request) -> Response:
        """As in text-embeddings-inference: each text's classes, likeliest first."""
        if model.takes_target or not model.labels.classes:
            raise InputError(f"{model.name} is no plain classifier; use /v1/score")
        inputs: Any = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        is_batch = bool(inputs) and isinstance(inputs[0], list)
        sequences = inputs if is_batch else [inputs]
        if any(len(sequence) != 1 for sequence in sequences):
            raise InputError(
                "this model takes single texts, not pairs; send a batch as [[text], [text], ...]"
            )
        results = await run([text for (text,) in sequences], request)
        ranked = [_ranked(result, body.raw_scores) for result in results]
        return _json(ranked if is_batch else ranked[0])

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {
            "status": "ok",
            "device": model.device,
            "backend": model.backend,
            "precision": model.precision,
        }

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


async def _answer_problem(_: Request, error: Exception) -> Response:
    return problem(error)


def _json(content: Any) -> Response:
    return Response(to_json(content), media_type="application/json")


def _ranked(result: Result, as_logarithms: bool) -> list[dict[str, Any]]:
    # Clients take the first entry for the label, and a lexicon's label is not its largest share.
    ranked = sorted(result.probs.items(), key=lambda item: (item[0] != result.label, -item[1]))
    return [
        {"score": math.log(max(p, 1e-38)) if as_logarithms else p, "label": label}
        for label, p in ranked
    ]

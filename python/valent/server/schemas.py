"""The bodies of requests and responses."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictBool


class Limits(NamedTuple):
    body_bytes: int
    texts: int
    queue: int


class ScoreRequest(BaseModel):
    texts: Annotated[list[str | None], Field(fail_fast=True, examples=[["The soup wasn't good."]])]
    target: Annotated[
        str | Annotated[list[str | None], Field(fail_fast=True)] | None,
        Field(description="Of an aspect or stance model: one for all texts, or one for each."),
    ] = None
    level: Literal["text", "sentence"] = "text"


class Scored(BaseModel):
    """All three are null for a null text.

    Where the model gives them there are also `values`, `label_set` and `parts`. Sentences and found
    aspects have `row`, `start` and `end`, and any number of results for each text.
    """

    model_config = ConfigDict(extra="allow")

    label: str | None
    score: float | None
    probs: dict[str, float] | None


class ScoreResponse(BaseModel):
    results: list[Scored]


class PredictRequest(BaseModel):
    inputs: Annotated[
        str
        | Annotated[list[str], Field(fail_fast=True)]
        | Annotated[list[list[str]], Field(fail_fast=True)],
        Field(description="A text, or a batch as [[text], [text], ...]."),
    ]
    raw_scores: Annotated[
        StrictBool, Field(description="Give logarithms of the probabilities.")
    ] = False
    truncate: Annotated[bool | None, Field(description="Ignored: a long text is scored whole.")] = (
        None
    )


class Prediction(BaseModel):
    score: float
    label: str


class Problem(BaseModel):
    error: str
    error_type: str

"""Polarity toward a given target, or toward each aspect term that a text names."""

import copy
from collections.abc import Generator, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..features import words as words_of
from ..model import Steps, runs_within
from ..options import Options
from ..results import Results
from ..spans import Spans
from ..tokenizer import Encoded
from .model import TransformerModel, open_parts
from .native import NativeBackend, open_native
from .projection import Projection
from .terms import OUTSIDE, PLAIN, decode, encode_words, nearest
from .weights import KnownWeights

FINDER = "finder.safetensors"
_STEP_TOKENS = 8192  # each takes a whole state in memory


class AspectModel(TransformerModel):
    def __init__(
        self, *parts: Any, finder: Projection, categories: Mapping[str, Iterable[str]]
    ) -> None:
        super().__init__(*parts)
        self.needs_target, self.finder = False, finder
        self._set_categories(categories)

    def with_categories(self, categories: Mapping[str, Iterable[str]]) -> "AspectModel":
        """Adds the column `category`: that of the longest listed term within each found one."""
        model = copy.copy(self)
        model._set_categories(categories)
        return model

    def score_in_steps(self, texts: _core.Texts, budget: int | None) -> Steps:
        if texts.has_targets:
            return (yield from super().score_in_steps(texts, budget))
        pieces: list[Results] = []
        for piece in self.split(texts, budget or self.encoder.backend.step_tokens):
            sentences = Spans.of_sentences(piece, self.threads)
            terms, opinions = yield from self._find(
                sentences.texts(), min(budget or _STEP_TOKENS, _STEP_TOKENS)
            )
            pairs = terms.source.take(terms.row).with_targets(terms.texts(), False)
            results = yield from super().score_in_steps(pairs, budget)
            pieces.append(
                sentences.place(terms.place(results.with_columns(self._describe(terms, opinions))))
            )
        return Results.join(pieces)

    def write_head(self, folder: Path) -> dict[str, Any]:
        self.finder.write(folder / FINDER)
        return super().write_head(folder) | {"kind": "aspect", "categories": self.categories}

    def __copy__(self) -> "AspectModel":
        model = object.__new__(AspectModel)
        vars(model).update(vars(self))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_categories, (super().__reduce__(), self.categories)

    def _set_categories(self, categories: Mapping[str, Iterable[str]]) -> None:
        self.categories = {
            name: [terms] if isinstance(terms, str) else list(terms)
            for name, terms in categories.items()
        }
        pairs = [
            (_plain(term), name)
            for name, terms in self.categories.items()
            for term in (name, *terms)
        ]
        self._category_terms = sorted(pairs, key=lambda pair: -len(pair[0]))

    @cached_property
    def _native(self) -> NativeBackend:
        """Only our own encoder gives the state of every token."""
        if isinstance(self.encoder.backend, NativeBackend):
            return self.encoder.backend
        assert isinstance(self.encoder.weights, KnownWeights)
        return open_native(self.encoder.weights, "int8", self.threads, None)

    def _find(
        self, sentences: _core.Texts, budget: int
    ) -> Generator[None, None, tuple[Spans, Spans]]:
        words = Spans.of_words(sentences, self.threads)
        (ids, offsets), first_tokens = encode_words(self.encoder.tokenizer, words)
        parts = []
        for first, end in runs_within(offsets[1:], budget):
            if end > first:
                parts.append(
                    self.finder(self._native.token_states(Encoded(ids, offsets[first : end + 1])))
                )
                yield
        # The finder would take every word of a script that it never saw for a term.
        first_tokens[
            np.isin(np.append(ids, 0)[first_tokens], self.encoder.tokenizer.foreign_ids)
        ] = -1
        no_token = np.isin(np.arange(self.finder.outputs), (OUTSIDE, PLAIN)).astype(np.float32)
        return decode(words, np.concatenate([*parts, no_token[None]])[first_tokens])

    def _describe(self, terms: Spans, opinions: Spans) -> dict[str, NDArray[Any]]:
        names = terms.texts().to_list()
        phrases = np.array([*opinions.texts().to_list(), None], object)
        columns = {"term": np.array(names, object), "opinion": phrases[nearest(terms, opinions)]}
        if self.categories:
            known = {name: self._category(name or "") for name in set(names)}
            columns["category"] = np.array([*map(known.get, names)], object)
        return columns

    def _category(self, term: str) -> str | None:
        plain = _plain(term)
        return next((name for listed, name in self._category_terms if listed in plain), None)


def _plain(term: str) -> str:
    """Between spaces, without letter case or plural s."""
    return f" {' '.join(word.form.removesuffix('s') for word in words_of(term))} "


def _with_categories(reduced: tuple[Any, ...], categories: dict[str, list[str]]) -> Any:
    return reduced[0](*reduced[1]).with_categories(categories)


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> AspectModel:
    return AspectModel(
        *open_parts(folder, manifest, options),
        finder=Projection.read(folder / FINDER),
        categories=manifest["categories"],
    )

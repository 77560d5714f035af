"""`train`: from labelled texts to a Model."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import logit
from tqdm import tqdm

from ..errors import InputError
from ..features import Extractor, FeatureSet
from ..labels import Labels, label_matrix
from ..linear import LinearModel
from ..loading import DEFAULT_MODEL, load
from ..manifest import NOTICE, read_manifest
from ..model import Model
from ..scripts import scripts_of
from ..sources import BUNDLED
from ..texts import thread_count
from .calibration import best_temperature
from .encoders import HeadFit, TransformerFit
from .linear import USUAL_C, LinearFit
from .shards import Shard, Spilled, checked, spilled
from .targets import Census, ClassWeight, Rows
from .validation import Validation

METHODS = (*USUAL_C, "head", "transformer")
_REFIT_ROWS = 10_000  # below this, the rows held out are worth learning too
ModelOrName = Model | str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    """docs/training.md describes each."""

    method: str = "logistic"
    start: ModelOrName | None = "auto"
    teacher: ModelOrName | None = None
    base: str | os.PathLike[str] = DEFAULT_MODEL
    multi_label: bool = False
    class_weight: ClassWeight = "balanced"
    tfidf: bool = True
    calibrate: bool = True
    c: float | None = None
    epochs: int | None = None
    select: str | None = None
    keep: int = 20_000
    seed: int = 0
    threads: int | None = None
    progress: bool | None = None


def train(texts: Any, labels: Any = None, method: str = "logistic", **options: Any) -> Model:
    """Fits a model. Its `validation` has its scores on rows that were held out.

    A label is a str or a number, or a list of them for multi-label. With `teacher=`, no labels
    are needed. `options` are those of `Settings`, and the features of `features.hash_texts`.
    """
    trainer = _Trainer(method=method, **options)
    return trainer.run([checked(texts, labels, trainer.census)])


def train_in_batches(
    batches: Iterable[tuple[Any, Any]], method: str = "logistic", **options: Any
) -> Model:
    """As `train`, for (texts, labels) pairs that together may be larger than memory."""
    trainer = _Trainer(method=method, **options)
    with spilled(batches, trainer.census, trainer.settings.seed) as shards:
        return trainer.run(shards)


class _Trainer:
    def __init__(self, **options: Any) -> None:
        self.features = {name: options.pop(name) for name in FeatureSet._fields if name in options}
        if unknown := options.keys() - {field.name for field in fields(Settings)}:
            raise InputError(f"train has no option {min(unknown)!r}")
        self.settings = settings = Settings(**options)
        if settings.method not in METHODS:
            raise InputError(f"no method {settings.method!r}; the methods are {', '.join(METHODS)}")
        if not all(
            value is None or 0 < value < 1e9
            for value in (settings.c, settings.epochs, settings.keep)
        ):
            raise InputError("c, epochs and keep must be above 0")
        if settings.seed < 0:
            raise InputError("seed is a whole number from 0 up")
        self.threads = thread_count(settings.threads)
        self.progress = sys.stderr.isatty() if settings.progress is None else settings.progress
        self.census = Census(settings.multi_label)
        self.teacher = self._opened(settings.teacher)
        if self.teacher and (self.teacher.takes_target or not self.teacher.labels.classes):
            raise InputError(
                f"a teacher has classes and takes no target, unlike {self.teacher.name}"
            )
        start = None if settings.start == "auto" else self._opened(settings.start)
        if start and not (isinstance(start, LinearModel) and settings.method in USUAL_C):
            raise InputError(
                "start= continues a linear model by a linear method; for a transformer, pass base="
            )
        if start and self.features:
            raise InputError("a model that is trained further keeps its features")
        self.start: LinearModel | None = start  # type: ignore[assignment]

    def run(self, shards: list[Shard] | Spilled) -> Model:
        settings, known = self.settings, self.teacher or self.start
        if not self.teacher and self.census.rows and next(iter(shards))[1] is None:
            raise InputError("training needs labels, or a teacher")
        self.labels = self.census.labels(known.labels if known else None)
        if self.start and tuple(self.start.labels) != tuple(self.labels):
            raise InputError(
                "the teacher's labels differ from those of the model that is trained further"
            )
        if settings.method == "transformer" and len(shards) > 1:
            raise InputError(
                "fine-tuning takes at most 48 MB of text; use a sample, or a linear method"
            )
        parts = map(self._rows, shards)
        first = next(parts)
        shown, held = first.split(settings.seed)
        quiet = not self.progress or settings.method == "transformer"
        with tqdm(desc="training", unit=" steps", leave=False, disable=quiet) as bar:
            fit = self._fit(bar)
            table, bias = fit(shown)
            for rows in parts:  # the mean of the shards' models
                table, bias = map(np.add, (table, bias), fit(rows))
            table, bias = table / len(shards), bias / len(shards)
            temperature = _temperature(fit.model(table, bias), held) if settings.calibrate else 1.0
            model: Model = fit.model(table / temperature, bias / temperature)
            validation = Validation(model.score(held.texts), held)
            if self.census.rows < _REFIT_ROWS and isinstance(fit, LinearFit) and len(shards) == 1:
                model = fit.model(*(each / temperature for each in fit(first)))
        self._describe(model, first)
        model.validation = validation
        if self.progress:
            print(validation, file=sys.stderr)
        return model

    def _rows(self, shard: Shard) -> Rows:
        texts, sets = shard
        taught = self.teacher.score(texts) if self.teacher else None
        given = [] if sets is None else [label_matrix(sets, self.labels)]
        if (
            taught is not None
        ):  # a lexicon's shares are no probabilities, and its label is its verdict
            agrees = self.labels.thresholds or (taught.probs.argmax(1) == taught.codes).all()
            given.append(taught.probs if agrees else np.eye(len(self.labels))[taught.codes])
        return Rows(texts, np.mean(given, axis=0, dtype=np.float32))

    def _fit(self, bar: tqdm) -> LinearFit | HeadFit | TransformerFit:  # type: ignore[type-arg]
        settings, labels = self.settings, self.labels
        balance = (
            None if self.teacher and settings.class_weight == "balanced" else settings.class_weight
        )
        if settings.method == "head":
            return HeadFit(
                settings.base, labels, self.threads, balance, settings.c or 3.0, bar.update
            )
        if settings.method == "transformer":
            return TransformerFit(
                settings.base,
                labels,
                self.threads,
                balance,
                settings.epochs,
                settings.seed,
                self.progress,
            )
        is_guided = settings.start == "auto" and settings.method in ("logistic", "svm")
        # On labels without an order, a little data would learn the texts' mood and not their words.
        guide = self._opened("linear") if is_guided and labels.class_scores() else None
        assert guide is None or isinstance(guide, LinearModel)
        extractor = self.start.extractor if self.start else Extractor(self._features(labels))
        shares_buckets = (
            guide and guide.extractor.features.n_features == extractor.features.n_features
        )
        return LinearFit(
            settings.method,
            extractor,
            labels,
            self.threads,
            settings.c or USUAL_C[settings.method],
            settings.tfidf,
            balance,
            guide if shares_buckets else None,
            self.start,
            (settings.select, settings.keep) if settings.select else None,
            on_step=bar.update,
        )

    def _features(self, labels: Labels) -> FeatureSet:
        usual = FeatureSet(negation=True, lexicon=True, binary=True)
        if self.settings.method in ("nb", "nbsvm"):  # they would count the same evidence twice
            usual = FeatureSet(2**22, binary=True)
        elif self.census.rows <= 20_000:  # spelling makes up for words that are seldom seen
            usual = usual._replace(char_ngrams=(3, 5))
        size = min(usual.n_features, 2 ** int(np.log2(2**23 / len(labels))))
        return usual._replace(n_features=size)._replace(**self.features)

    def _describe(self, model: Model, rows: Rows) -> None:
        origin = self.teacher or self.start
        model.name = "trained"
        model.task = origin.task if origin and origin.task else model.task
        if isinstance(model, LinearModel):
            model.scripts = sorted(
                {*scripts_of(rows.texts), *((self.start and self.start.scripts) or ())}
            )
            model.notice = model.extractor.lexicon.notice if model.extractor.lexicon else ""
        elif self.settings.base == DEFAULT_MODEL:
            base = BUNDLED / DEFAULT_MODEL
            model.notice, model.scripts = (
                (base / NOTICE).read_text("utf-8"),
                read_manifest(base)["scripts"],
            )

    def _opened(self, model: ModelOrName | None) -> Model | None:
        return (
            model
            if model is None or isinstance(model, Model)
            else load(model, threads=self.threads)
        )


def _temperature(model: Model, held: Rows) -> float:
    probs = model.score(held.texts).probs.astype(float).clip(1e-30, 1 - 1e-7)
    multi_label = bool(model.labels.thresholds)
    return best_temperature(
        logit(probs) if multi_label else np.log(probs), held.wanted, multi_label
    )

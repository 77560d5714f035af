"""Our features and our training, as scikit-learn estimators."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from .errors import InputError, import_extra
from .features import Extractor, FeatureSet
from .labels import label_names
from .texts import as_texts
from .training.linear import idf_of
from .training.train import train

import_extra("sklearn", "sklearn")
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.feature_selection import chi2  # noqa: E402
from sklearn.model_selection import cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import normalize  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

GROUPS: dict[str, dict[str, Any]] = {
    "words": {"ngrams": (1, 2)},
    "characters": {"char_ngrams": (3, 5)},
    "negation": {"negation": True},
    "lexicon": {"lexicon": True},
    "adjectives": {"pos": "adjectives"},
    "adverbs": {"pos": "adverbs"},
}


class _TakesTexts(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = (
            True,
            True,
            False,
        )
        return tags


class Vectorizer(TransformerMixin, _TakesTexts):
    """The features of `features.hash_texts`, in only those columns that `fit` saw.

    That keeps the matrix narrow enough for forests and nearest neighbours. `select` is "chi2" or
    "mutual_information", and keeps the best `keep` columns.
    """

    def __init__(
        self,
        ngrams: tuple[int, int] | None = (1, 2),
        char_ngrams: tuple[int, int] | None = None,
        negation: bool = True,
        lexicon: bool = True,
        pos: bool | str = False,
        binary: bool = False,
        tfidf: bool = True,
        min_df: int = 1,
        select: str | None = None,
        keep: int = 20_000,
        n_features: int = 2**20,
    ) -> None:
        self.ngrams, self.char_ngrams, self.negation = ngrams, char_ngrams, negation
        self.lexicon, self.pos, self.binary, self.tfidf = lexicon, pos, binary, tfidf
        self.min_df, self.select, self.keep, self.n_features = min_df, select, keep, n_features

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix = self._counts(X)
        uses = matrix.getnnz(axis=0)
        self.columns_ = np.flatnonzero(uses >= max(self.min_df, 1))
        if not len(self.columns_):
            raise InputError("the texts hold none of these features")
        if self.select:
            if y is None:
                raise InputError("selecting features needs labels")
            wanted = (
                np.asarray(y) if np.ndim(y) == 2 else np.equal.outer(np.asarray(y), np.unique(y))
            )
            self.columns_ = self.columns_[
                best_columns(matrix[:, self.columns_], wanted, self.select, self.keep)
            ]
        self.idf_ = idf_of(uses[self.columns_], matrix.shape[0]).astype(np.float32)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        matrix = self._counts(X)[:, self.columns_]
        if not self.tfidf:
            return matrix
        matrix.data = (1 + np.log(matrix.data)) * self.idf_[matrix.indices]
        return normalize(matrix, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array([f"bucket{column}" for column in self.columns_], object)

    def _counts(self, texts: Any) -> Any:
        return Extractor(FeatureSet(*(getattr(self, name) for name in FeatureSet._fields))).matrix(
            _column(texts)
        )


class Classifier(ClassifierMixin, _TakesTexts):
    """`valent.train` on texts. `model_` is the Model, and `options` go to `train`."""

    def __init__(
        self,
        method: str = "logistic",
        C: float | None = None,
        class_weight: Any = "balanced",
        random_state: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.C, self.class_weight = method, C, class_weight
        self.random_state, self.options = random_state, options

    def fit(self, X: Any, y: Any) -> Self:
        settings = {
            "c": self.C,
            "class_weight": self.class_weight,
            "seed": self.random_state,
            "progress": False,
        }
        self.model_ = train(_column(X), y, self.method, **settings | dict(self.options or {}))
        self.classes_ = np.unique(y)
        own = [label.casefold() for label in self.model_.labels]
        names = [(name or "").casefold() for name in label_names(self.classes_)]
        if sorted(names) != sorted(own):
            raise InputError(
                "each class needs a text, and a name without | that differs by more than case"
            )
        self._columns = [own.index(name) for name in names]
        return self

    def predict_proba(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        probs = self.model_.score(_column(X)).probs[:, self._columns].astype(float)
        if np.isnan(probs).any():
            raise InputError(f"row {np.isnan(probs[:, 0]).argmax()} has no text")
        return np.asarray(probs / probs.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def mutual_information(matrix: Any, wanted: NDArray[Any]) -> NDArray[Any]:
    """Between each feature's presence and the class. scikit-learn's takes minutes on text."""
    shares = wanted / wanted.sum()
    present = matrix.sign().T @ shares
    classes = np.maximum(shares.sum(axis=0), 1e-12)
    cells = (present, np.maximum(classes - present, 0))
    return np.asarray(
        sum(
            xlogy(c, c / np.maximum(c.sum(1, keepdims=True) * classes, 1e-300)).sum(1)
            for c in cells
        )
    )


def best_columns(matrix: Any, wanted: NDArray[Any], by: str, keep: int) -> NDArray[np.int64]:
    if by not in ("chi2", "mutual_information"):
        raise InputError(f"select is 'chi2' or 'mutual_information', not {by!r}")
    if keep < 1:
        raise InputError(f"keep must be at least 1, not {keep}")
    scores = (
        chi2(matrix, wanted.argmax(axis=1))[0]
        if by == "chi2"
        else mutual_information(matrix, wanted)
    )
    return np.sort(np.argsort(-np.nan_to_num(scores), kind="stable")[:keep])


def vectorizer_of(groups: list[str], **settings: Any) -> Vectorizer:
    """With only these of `GROUPS`."""
    features: dict[str, Any] = {"ngrams": None, "negation": False, "lexicon": False}
    for name in groups:
        features |= GROUPS[name]
    if {"adjectives", "adverbs"} <= set(groups):
        features["pos"] = True
    return Vectorizer(**features | settings)


def select_groups(estimator: Any, texts: Any, labels: Any, cv: Any = 3) -> list[tuple[str, float]]:
    """Forward selection: the groups in the order added, each with the macro-F1 then."""
    chosen: list[tuple[str, float]] = []

    def worth(group: str) -> float:
        pipeline = make_pipeline(vectorizer_of([*dict(chosen), group]), estimator)
        try:
            return float(
                cross_val_score(
                    pipeline, texts, labels, cv=cv, scoring="f1_macro", error_score="raise"
                ).mean()
            )
        except InputError:  # the texts have no such features
            return 0.0

    while left := [group for group in GROUPS if group not in dict(chosen)]:
        group, score = max(((group, worth(group)) for group in left), key=lambda pair: pair[1])
        if chosen and score <= chosen[-1][1]:
            break
        chosen.append((group, score))
    return chosen


def _column(texts: Any) -> Any:
    """A ColumnTransformer hands over a table of one column."""
    return as_texts(
        np.asarray(texts, object)[:, 0] if getattr(texts, "shape", ())[1:] == (1,) else texts
    )

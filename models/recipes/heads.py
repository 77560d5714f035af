"""Calibrates the student's heads on dev splits, and writes a model folder for each."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV
from sklearn.metrics import precision_recall_curve
from sklearn.neural_network import MLPRegressor

from valent.labels import Labels
from valent.manifest import write_folder
from valent.training.bodies import Body
from valent.training.calibration import best_temperature
from valent.training.network import Network
from valent.transformer.aspects import AspectModel
from valent.transformer.model import TransformerModel
from valent.transformer.projection import Layer, Projection

from .corpora import LABELS, Corpora
from .student import EKMAN, MARKERS, fine_emotions
from .targets import STANCES

VAD = ("valence", "arousal", "dominance")
PLUTCHIK = {
    "anger": ["anger", "annoyance"],
    "anticipation": ["curiosity", "desire", "excitement", "optimism"],
    "disgust": ["disapproval", "disgust"],
    "fear": ["fear", "nervousness"],
    "joy": ["amusement", "joy", "love", "pride", "relief"],
    "sadness": ["disappointment", "embarrassment", "grief", "remorse", "sadness"],
    "surprise": ["confusion", "realization", "surprise"],
    "trust": ["admiration", "approval", "caring", "gratitude"],
    "neutral": ["neutral"],
}


def write_all(body: Body, network: Network, corpora: Corpora, out: Path) -> None:
    encoder = body.encoder()

    def calibrated(
        task: str, names: tuple[str, ...], records: list[dict[str, Any]], toward: str = ""
    ) -> tuple[Any, ...]:
        weight, bias = network.head(task)
        model = TransformerModel(
            encoder, Projection([(weight, bias)]), Labels(names), MARKERS.get(task)
        )
        scored = model.score(
            [r["text"] for r in records], [r[toward] for r in records] if toward else None
        )
        wanted = np.eye(len(names))[[names.index(r["label"]) for r in records]]
        temperature = best_temperature(np.log(scored.probs + 1e-9), wanted)
        return (
            encoder,
            Projection([(weight / temperature, bias / temperature)]),
            Labels(names),
            MARKERS.get(task),
        )

    def write(name: str, task: str, model: TransformerModel) -> None:
        model.task, model.scripts = task, ["Latin"]
        write_folder(
            out / name,
            lambda f: model.write_head(f) | model.write_common(f) | {"encoder": "transformer"},
        )

    dev = [
        {"text": r.text, "label": LABELS[r.label]}
        for rows in corpora.dev().values()
        for r in rows[:1000]
    ]
    polarity = TransformerModel(*calibrated("polarity", LABELS, dev))
    polarity.scripts = ["Latin"]
    polarity.save(out / "transformer")

    posts = corpora.records("goemotions/dev")
    single = [post | {"label": post["ekman"][0]} for post in posts if len(post["ekman"]) == 1]
    write("emotion", "emotion", TransformerModel(*calibrated("emotion", EKMAN, single)))
    stances = corpora.records("tweeteval_stance/dev")
    write("stance", "stance", TransformerModel(*calibrated("stance", STANCES, stances, "target")))
    (terms, term_bias), (opinions, opinion_bias) = network.head("terms"), network.head("opinions")
    finder = Projection([(np.vstack([terms, opinions]), np.concatenate([term_bias, opinion_bias]))])
    aspect = calibrated("aspect", LABELS, corpora.records("mams_term/dev"), "aspect")
    write("aspect", "aspect", AspectModel(*aspect, finder=finder, categories={}))
    subjectivity = Projection([network.head("subjectivity")]), Labels(("objective", "subjective"))
    write("subjectivity", "subjectivity", TransformerModel(encoder, *subjectivity))

    fine, projection = fine_emotions(corpora), Projection([network.head("emotion-fine")])
    probs = (
        TransformerModel(encoder, projection, Labels(fine, thresholds=[0.5] * len(fine)))
        .score([p["text"] for p in posts])
        .probs
    )
    wanted: Any = np.array([np.isin(fine, post["labels"]) for post in posts])
    thresholds = [_best_threshold(probs[:, i], wanted[:, i]) for i in range(len(fine))]
    write(
        "emotion-fine",
        "emotion",
        TransformerModel(encoder, projection, Labels(fine, thresholds=thresholds)),
    )
    members = [np.isin(fine, each) for each in PLUTCHIK.values()]
    thresholds = [
        _best_threshold(probs[:, each].max(1), wanted[:, each].any(1)) for each in members
    ]
    grouped = {
        "kind": "grouped",
        "bundled": "emotion-fine",
        "groups": PLUTCHIK,
        "thresholds": thresholds,
    }
    write_folder(out / "emotion-plutchik", lambda _: grouped)

    rated = corpora.trainable("emobank/train")
    values = np.array([[r["score"], r["arousal"], r["dominance"]] for r in rated]) / 2 - 1.5
    layers = _regression(encoder.states([r["text"] for r in rated]), values)
    write("vad", "vad", TransformerModel(encoder, Projection(layers), Labels(VAD, VAD)))


def _best_threshold(probs: NDArray[Any], wanted: NDArray[Any]) -> float:
    """The middle of those that come close to the best F1, which rare classes need."""
    precision, recall, thresholds = precision_recall_curve(wanted, probs)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
    return round(float(np.median(thresholds[f1 >= 0.95 * f1.max()])), 3)


def _regression(states: NDArray[Any], values: NDArray[Any]) -> list[Layer]:
    """The mean of a ridge regression and a few small networks, as one network."""
    centre, spread = states.mean(0), values.std(0)
    inputs, outputs = states - centre, (values - values.mean(0)) / spread
    networks = [
        MLPRegressor(
            hidden_layer_sizes=(62,),
            alpha=3,
            batch_size=128,
            early_stopping=True,
            random_state=seed,
        ).fit(inputs, outputs)
        for seed in range(3)
    ]
    ridge = RidgeCV(np.logspace(0, 4, 9)).fit(inputs, outputs)
    # A ReLU passes the ridge's values as relu(x) - relu(-x).
    first = np.vstack([*(each.coefs_[0].T for each in networks), ridge.coef_, -ridge.coef_])
    first_bias = np.concatenate(
        [*(each.intercepts_[0] for each in networks), ridge.intercept_, -ridge.intercept_]
    )
    second = np.hstack([*(each.coefs_[1].T for each in networks), np.eye(3), -np.eye(3)]) / 4
    second_bias = sum(each.intercepts_[1] for each in networks) / 4
    return [
        (first, first_bias - first @ centre),
        (second * spread[:, None], second_bias * spread + values.mean(0)),
    ]

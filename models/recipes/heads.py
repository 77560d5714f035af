"""Calibrates the student's heads on dev splits, and writes a model folder for each."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.metrics import precision_recall_curve

from valent.labels import Labels
from valent.manifest import write_folder
from valent.training.bodies import Body
from valent.training.calibration import best_temperature
from valent.training.network import Network
from valent.transformer.aspects import AspectModel
from valent.transformer.model import TransformerModel
from valent.transformer.projection import Layer, Projection

from .corpora import LABELS, Corpora
from .lessons import EKMAN, fine_emotions
from .student import MARKERS
from .targets import STANCES, pairs_of, restaurant_sentences, written_sentences

_LANDMARKS = 2048
# Chosen on dev splits: it costs the suite a little, and gains more in domains left out of training.
_NEUTRAL_SHIFT = -0.15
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
    # MAMS was built to be rich in neutral terms, so its classes' shares are taken out again.
    pairs = pairs_of(restaurant_sentences(corpora) + written_sentences(corpora))
    shares = np.mean([pair.target for pair in pairs], axis=0)
    shifts = {"aspect": -np.log(shares), "polarity": np.array([0, _NEUTRAL_SHIFT, 0])}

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
        layer = weight / temperature, bias / temperature + shifts.get(task, 0)
        return encoder, Projection([layer]), Labels(names), MARKERS.get(task)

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
    """Ridge regression on how much a text resembles each of some training texts."""
    centre = states.mean(axis=0)
    landmarks = np.random.default_rng(0).permutation(states - centre)[:_LANDMARKS]
    landmarks /= ((states - centre) @ landmarks.T).std(axis=0)[:, None]
    bias = -landmarks @ centre - 0.5
    features = np.maximum(states @ landmarks.T + bias, 0)
    ridge = Ridge(0.5 * features.var(axis=0).sum()).fit(features, values)
    return [(landmarks, bias), (ridge.coef_, ridge.intercept_)]

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import tiny
import valent

TEXTS = tiny.texts(400, most_words=6)


def noisy_labels(model):
    chance = np.random.default_rng(0)
    return np.where(
        chance.random(len(TEXTS)) < 0.7,
        model.score(TEXTS).label,
        chance.choice(model.labels, len(TEXTS)),
    )


def test_figures_equal_scikit_learns(lexicon):
    labels, called = noisy_labels(lexicon), lexicon.score(TEXTS).label
    found = valent.evaluate(lexicon, TEXTS, labels)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(labels, called))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(labels, called, average="macro"))
    assert found.macro_recall == pytest.approx(
        metrics.recall_score(labels, called, average="macro")
    )
    np.testing.assert_array_equal(found.confusion, metrics.confusion_matrix(labels, called))
    np.testing.assert_allclose(
        np.transpose(list(found.per_class.values())),
        metrics.precision_recall_fscore_support(labels, called),
    )
    low, high = found.intervals["accuracy"]
    assert high - low == pytest.approx(
        2 * 1.96 * np.sqrt(found.accuracy * (1 - found.accuracy) / 400), rel=0.15
    )


def test_calibration_error_is_the_gap_between_confidence_and_accuracy(bert):
    model = valent.load(bert)
    results = model.score(TEXTS)
    found = valent.evaluate(model, TEXTS, results.label)
    assert found.calibration_error == pytest.approx(1 - results.probs.max(axis=1).mean(), abs=1e-5)


def test_case_and_missing_rows(lexicon):
    found = valent.evaluate(
        lexicon, ["good", "bad", None, "ok"], pd.Series([" Positive", "NEGATIVE", "neutral", None])
    )
    assert (found.rows, found.skipped, found.accuracy, found.macro_f1) == (2, 2, 1, 1)


@pytest.mark.parametrize(
    ("labels", "cause"), [([1], "no label '1'"), ([], "1 texts and 0 labels"), ([None], "no row")]
)
def test_bad_labels(lexicon, labels, cause):
    with pytest.raises(valent.InputError, match=cause):
        valent.evaluate(lexicon, ["good"], labels)


def test_the_command_compares_models(cli, tmp_path, lexicon, bert):
    labels = noisy_labels(lexicon)
    pd.DataFrame({"Text": TEXTS, "Sentiment": labels}).to_csv(tmp_path / "in.csv", sep=";")
    found = json.loads(cli("evaluate", "in.csv", "-m", f"lexicon,{bert}", "--json").stdout)
    assert (
        found["lexicon"]["macro_f1"]
        == valent.evaluate(lexicon, TEXTS, labels).macro_f1
        > found[str(bert)]["macro_f1"]
    )
    assert "as positive" in cli("evaluate", "in.csv", "-m", "lexicon").stdout

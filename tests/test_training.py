import csv
import pickle
import random
import runpy

import numpy as np
import pytest
from scipy.sparse import random as sparse_random
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

import valent
from strategies import written_rows
from tiny import HERE, assert_same
from valent.features import hash_texts
from valent.sklearn import Classifier, Vectorizer, mutual_information, select_groups
from valent.training import shards, solver
from valent.training.train import train_in_batches

TOPICS = {
    "billing": "invoice refund charge",
    "Delivery": "courier parcel driver",
    "login": "password account email",
}


def tickets(count, seed=0):
    chance = random.Random(seed)
    labels = [list(TOPICS)[row % 3] for row in range(count)]
    filler = ["the", "my", "about", "today", "please", "again", "help", "with"]
    return [
        " ".join([*chance.sample(filler, 4), chance.choice(TOPICS[label].split())])
        for label in labels
    ], labels


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in ("logistic", "svm", "nb", "nbsvm", "head")),
        {"start": None, "tfidf": False, "class_weight": {"login": 2}},
        {"pos": True, "select": "chi2", "keep": 300},
        {"select": "mutual_information", "keep": 300, "method": "nb"},
    ],
    ids=str,
)
def test_each_method_learns_and_is_a_model_like_any_other(tmp_path, options):
    model, (texts, labels) = valent.train(*tickets(240), **options), tickets(60, seed=1)
    assert model.labels == tuple(TOPICS)
    assert valent.evaluate(model, texts, labels).accuracy > 0.9
    assert model.validation.trained.rows > 20
    assert_same(valent.train(*tickets(240), **options).score(texts), model.score(texts))
    model.save(tmp_path)
    for copy in (
        valent.load(tmp_path),
        pickle.loads(pickle.dumps(model)),
        valent.Cascade(model, model),
    ):
        assert_same(copy.score(texts), model.score(texts))
    assert (
        "parcel" in max(model.explain("about my parcel"), key=lambda span: span.contribution).text
    )


@pytest.mark.parametrize(
    ("loss", "peer", "gap"),
    [
        (solver.softmax_loss, LogisticRegression(C=4, tol=1e-8), 0.03),
        (solver.squared_hinge_loss, LinearSVC(C=4, intercept_scaling=10, max_iter=9999), 0.05),
    ],
)
def test_the_solver_agrees_with_scikit_learn(loss, peer, gap):
    matrix = sparse_random(300, 20, 0.3, "csr", np.float32, random_state=0)
    classes = (matrix[:, :3].toarray() + np.random.default_rng(0).random((300, 3))).argmax(axis=1)
    wanted = np.eye(3, dtype=np.float32)[classes]
    weights, _ = solver.solve(matrix, wanted, np.ones_like(wanted), loss, np.full((20, 1), 2.0))
    assert np.abs(weights - peer.fit(matrix, classes).coef_.T).mean() < gap


def test_stars_have_an_order_and_the_default_model_is_compared():
    texts, labels = zip(*written_rows("customer_posts"), strict=True)
    model = valent.train(
        texts, [{"negative": 1.0, "neutral": 3, "positive": "5"}[name] for name in labels]
    )
    assert model.labels == ("1", "3", "5")
    assert model.score("Awful.").score < -0.3 < 0.3 < model.score("Wonderful!").score
    assert "transformer" in str(model.validation)
    assert model.validation.trained.calibration_error < 0.15


@pytest.mark.parametrize("method", ["logistic", "svm", "nb", "nbsvm", "head"])
def test_multi_label(method):
    rows = list(zip(*tickets(150), strict=True))
    picks = [random.Random(seed).sample(rows, 1 + seed % 2) for seed in range(400)]
    texts = [" ".join(text for text, _ in each) for each in picks]
    labels = [sorted({label for _, label in each}) for each in picks]
    model = valent.train(texts, labels, method)
    assert model.score(["help with my invoice about the parcel"]).label_sets == [
        ["billing", "Delivery"]
    ]
    assert valent.evaluate(model, texts, labels).macro_f1 > 0.85


@pytest.mark.parametrize("method", ["logistic", "svm"])
def test_further_training_keeps_what_was_learned(method):
    model = valent.train(*tickets(90), method)
    texts = [f"{word} zorp {number}" for number, word in enumerate(["my", "the", "a"] * 8)]
    further = valent.train(texts, ["login"] * 24, method, start=model)
    assert further.score(["zorp", "about my parcel today"]).label.tolist() == ["login", "Delivery"]
    with pytest.raises(valent.InputError, match="'other' is not one of"):
        valent.train(texts, ["other"] * 24, start=model)


def test_a_sorted_file_larger_than_a_shard(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 60_000)
    texts, labels = zip(
        *sorted(zip(*tickets(9000), strict=True), key=lambda row: row[1]), strict=True
    )
    model = train_in_batches((texts[i : i + 500], labels[i : i + 500]) for i in range(0, 9000, 500))
    assert valent.evaluate(model, *tickets(60, seed=1)).accuracy == 1


def test_a_teacher_needs_no_labels():
    texts = [text for text, _ in written_rows("informal")]
    student = valent.train(texts, teacher="lexicon")
    assert (student.score(texts).label == valent.load("lexicon").score(texts).label).mean() > 0.85


def test_fine_tuning(tmp_path, bert):
    pytest.importorskip("torch")
    texts = [
        f"the film was {word} {'!' * (n % 5)} {n}" for n in range(60) for word in ("good", "plot")
    ]
    model = valent.train(texts, ["a", "b"] * 60, "transformer", base=bert, epochs=12)
    model.save(tmp_path)
    assert valent.evaluate(valent.load(tmp_path), texts, ["a", "b"] * 60).accuracy > 0.9


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["a"] * 12, {}, "every label is 'a'"),
        (["a", "b", None] * 4, {}, "missing, first in row 3"),
        (["a", "b", float("nan")] * 4, {}, "missing"),
        (["a", "b"], {}, "12 texts and 2 labels"),
        (range(12), {}, "too few rows"),
        (None, {}, "needs labels"),
        (["a", "b"] * 6, {"method": "forest"}, "no method"),
        (["a", "b"] * 6, {"colour": 1}, "no option"),
    ],
)
def test_mistakes_are_named(labels, options, cause):
    with pytest.raises(valent.InputError, match=cause):
        valent.train(tickets(12)[0], labels, **options)


def test_the_command(cli, tmp_path):
    with (tmp_path / "in.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows(
            [("Text", "Label"), *written_rows("support"), ("", "")]
        )
    done = cli("train", "in.csv", "-o", "own")
    assert "trained" in done.stderr
    assert "transformer" in done.stderr
    assert "own" in cli("evaluate", "in.csv", "-m", "own").stdout
    assert "not a valent model" in cli("train", "in.csv", "-o", ".", fails=True).stderr


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("estimator", [Vectorizer(), Classifier()], ids=str)
def test_scikit_learns_checks(estimator):
    estimator_checks.check_estimator(estimator)
    # That skips all that would feed numbers to an estimator of texts, and with them these.
    for name in (
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimator_repr",
        "valid_tag_types",
        "mixin_order",
        "do_not_raise_errors_in_init_or_set_params",
    ):
        getattr(estimator_checks, f"check_{name}")(type(estimator).__name__, estimator)
    fitted = pickle.loads(pickle.dumps(estimator.fit(*tickets(30))))
    assert (fitted.transform if hasattr(fitted, "transform") else fitted.predict)(["a", "b"]).shape[
        0
    ] == 2


def test_pipelines_and_searches():
    (texts, labels), unseen = tickets(120), tickets(30, seed=1)
    for last in (RandomForestClassifier(30, random_state=0), KNeighborsClassifier()):
        assert (
            make_pipeline(Vectorizer((1, 1), lexicon=False, select="chi2", keep=9), last)
            .fit(texts, labels)
            .score(*unseen)
            > 0.9
        )
    search = GridSearchCV(Classifier(), {"method": ["nb", "svm"]}, cv=2).fit(
        texts, [len(x) for x in labels]
    )
    assert search.predict(["my password"]).tolist() == [5]
    assert select_groups(LinearSVC(), texts, labels)[0][0] in ("words", "characters")


def test_mutual_information_equals_scikit_learns():
    matrix, classes = sparse_random(80, 5, 0.4, "csr", random_state=0), np.arange(80) % 3
    expected = [mutual_info_score(classes, column > 0) for column in matrix.toarray().T]
    np.testing.assert_allclose(mutual_information(matrix, np.eye(3)[classes]), expected, atol=1e-9)


def test_tags_and_their_features():
    words = ["She", "sings", "more", "often", "than", "the", "oldest", "birds", "."]
    assert valent.Tagger().tag([words, []]) == [
        ["PRON", "VERB", "ADV-CMP", "ADV", "ADP", "DET", "ADJ-SUP", "NOUN", "PUNCT"],
        [],
    ]
    texts = [f"It is the {word} hotel." for word in ("best", "greatest", "worst", "good")]
    buckets = hash_texts(texts, ngrams=None, pos="adjectives").indices.tolist()
    assert buckets[0] == buckets[1]
    assert len(set(buckets)) == 3


def test_the_audit_finds_a_gap_that_was_put_there(lexicon, cli, tmp_path):
    gender, race = valent.audit(lexicon.edit({"woman": -2, "lady": -2})).gaps
    assert (gender.mean < -0.02, gender.p_value < 1e-6, race.mean) == (True, True, 0)
    (tmp_path / "pairs.csv").write_text(
        "Sentence,Person,Gender\nAnn is good,Ann,female\nBob is good,Bob,male\n"
    )
    assert "female - male = +0.0000" in cli("audit", "pairs.csv", "-m", "lexicon").stdout


@pytest.mark.parametrize("name", ["lexicon", "linear", "cascade", "transformer"])
def test_the_bundled_models_pass_the_audit(name):
    found = valent.audit(valent.load(name))
    assert all(abs(gap.mean) < 0.015 for gap in found.gaps)
    assert found.behaviour["negation"] > (0.55 if name == "linear" else 0.8)


def test_the_example_that_compares_feature_groups(tmp_path, monkeypatch, capsys):
    with (tmp_path / "in.csv").open("w") as file:
        csv.writer(file).writerows([("text", "label"), *written_rows("informal")[:200]])
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "in.csv")])
    runpy.run_path(str(HERE.parent / "examples/feature_groups.py"))
    assert len(capsys.readouterr().out.splitlines()) == 8

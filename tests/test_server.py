"""The server as a real process on a loopback port."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

import tiny
import valent


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "valent", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                yield client, process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def client(bert):
    with serving("-m", bert, "--max-texts", 50, "--max-body-bytes", 20_000) as (client, _):
        yield client


def wait_for_depth(client, depth):
    for _ in range(2000):
        if f"valent_queue_depth {depth}.0" in client.get("/metrics").text:
            return
        time.sleep(0.005)
    pytest.fail(f"the queue never held {depth} requests")


def test_scores_equal_the_librarys(client, bert):
    texts = tiny.texts(40)
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda text: client.post("/v1/score", json={"texts": [text, None]}).json()["results"],
            texts,
        )
        for (found, missing), result in zip(answers, valent.load(bert).score(texts), strict=True):
            assert found == {"label": result.label, "score": result.score, "probs": result.probs}
            assert missing == {"label": None, "score": None, "probs": None}
    assert client.post("/v1/score", json={"texts": []}).json() == {"results": []}


def test_predict_has_the_shape_of_text_embeddings_inference(client):
    def predict(inputs, **more):
        return client.post("/predict", json={"inputs": inputs, **more}).json()

    good = predict("good", truncate=True, truncation_direction="Right")
    assert [set(each) for each in good] == [{"label", "score"}] * 3
    assert good[0]["score"] >= good[1]["score"] >= good[2]["score"]
    assert predict(["good"]) == good
    assert predict([["bad"], ["good"]]) == [predict("bad"), good]
    assert predict("good", raw_scores=True)[0]["score"] < 0
    assert predict(["good", "bad"])["error_type"] == "Validation"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"texts": ["secret", 5]}', 422, "texts.1"),
        (b'{"text": "secret"}', 422, "texts"),
        (b'{"texts": ["secret"', 422, "JSON"),
        (b'{"texts": [' + b'"a",' * 50 + b'"a"]}', 413, "limit of 50"),
        (b'{"texts": ["' + b"a" * 20_000 + b'"]}', 413, "limit of 20000"),
        ([b'{"texts": ["', *[b"a" * 5000] * 5, b'"]}'], 413, "limit of 20000"),
    ],
    ids=["number", "wrong key", "broken", "too many", "too large", "too large in chunks"],
)
def test_refusals(client, body, status, cause):
    answer = client.post("/v1/score", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == status
    assert cause in answer.json()["error"]
    assert "secret" not in answer.text


def test_a_lone_surrogate_is_scored(client):
    answer = client.post(
        "/v1/score",
        content=rb'{"texts": ["good \ud83d"]}',
        headers={"content-type": "application/json"},
    )
    assert answer.json()["results"][0]["label"]


def test_health_docs_and_metrics(client):
    client.post("/v1/score", json={"texts": ["good"]})
    assert client.get("/health").json()["status"] == "ok"
    assert {"/v1/score", "/predict"} <= client.get("/openapi.json").json()["paths"].keys()
    metrics = client.get("/metrics").text
    for name in (
        "valent_request_latency_seconds_count",
        "valent_batch_size_count",
        'valent_requests_total{status="200"}',
    ):
        assert float(re.search(rf"{re.escape(name)} (\S+)", metrics)[1]) >= 1


def test_the_api_key_and_a_log_without_text():
    with serving("-m", "lexicon", "--api-key", "key") as (client, process):

        def post(**headers):
            return client.post(
                "/v1/score?secret", json={"texts": ["secret"]}, headers=headers
            ).status_code

        assert (post(), post(authorization="Bearer kex"), post(authorization="Bearer key")) == (
            401,
            401,
            200,
        )
        assert (client.get("/health").status_code, client.get("/metrics").status_code) == (200, 401)
        process.terminate()
        assert "secret" not in process.communicate()[0]


SLOW = {"texts": ["good film " * 120_000]}


def test_a_full_queue_refuses_and_sigterm_finishes_what_was_accepted(bert):
    with (
        serving("-m", bert, "--max-queue", 1, "--threads", 1, "--device", "cpu") as (
            client,
            process,
        ),
        ThreadPoolExecutor() as pool,
    ):
        accepted = pool.submit(client.post, "/v1/score", json=SLOW)
        wait_for_depth(client, 1)
        refused = client.post("/v1/score", json={"texts": ["good"]})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        process.terminate()
        assert accepted.result().json()["results"][0]["label"]
        assert process.wait(30) == 0


def test_the_work_of_a_client_that_left_is_withdrawn(bert):
    with serving("-m", bert, "--threads", 1, "--precision", "fp32", "--device", "cpu") as (
        client,
        _,
    ):
        with pytest.raises(httpx.ReadTimeout):
            client.post(
                "/v1/score",
                json={"texts": ["a ! " * 3_500_000]},
                timeout=httpx.Timeout(30, read=0.5),
            )
        wait_for_depth(client, 0)
        assert 'status="499"' in client.get("/metrics").text

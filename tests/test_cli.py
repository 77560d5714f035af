import csv
import io
import json
import subprocess
import sys

import pytest

import tiny
import valent

EXAMPLE = tiny.HERE.parent / "examples/reviews.csv"


def test_the_example_file_with_the_default_model(cli):
    done = cli("score", EXAMPLE)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    expected = valent.score([row["review"] or None for row in rows])
    assert [row["sentiment_label"] or None for row in rows] == expected.label.tolist()
    assert expected.label[[0, 1, 4, 6]].tolist() == ["positive", "negative", "neutral", None]
    assert "column 'review'" in done.stderr


def test_several_files_and_models(cli, tmp_path, bert):
    cli("score", EXAMPLE, EXAMPLE, "-m", f"lexicon,{bert}", "-o", "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]
    assert len(rows) == 16
    assert (
        rows[8][f"sentiment_{bert.name}_score"] == valent.load(bert).score(rows[8]["review"]).score
    )
    assert rows[8]["sentiment_lexicon_label"] == "positive"


def test_text(cli):
    assert (
        json.loads(cli("score", "-m", "lexicon", "--text", "not good").stdout)["label"]
        == "negative"
    )


def test_csv_on_standard_input(cli):
    assert (
        cli("score", "-", "-m", "lexicon", "-c", "b", stdin=b"a,b\n1,bad\n")
        .stdout.splitlines()[1]
        .startswith("1,bad,negative,")
    )


def test_a_pipe_is_answered_before_it_ends_and_may_close_early():
    command = [sys.executable, "-m", "valent", "score", "-", "-m", "lexicon"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"good\n")
        assert process.stdout.readline() == b"text,sentiment_label,sentiment_score\n"
        assert process.stdout.readline().startswith(b"good,positive")
        process.stdout.close()
        assert process.communicate(b"bad\n")[1] == b""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "absent.csv"], "absent.csv: no such file"),
        (["score", EXAMPLE, "-m", "lexicon", "--column", "txt"], "'id', 'product', 'review'"),
        (["score", EXAMPLE, "-m", "."], "is not a model"),
        (["score", EXAMPLE, "-o", "out.doc"], "unknown file type"),
        (["score", EXAMPLE, "-m", "lexicon", "-o", "absent/out.csv"], "folder does not exist"),
        (["score"], "either files"),
        (["score", "--threads", "0"], "--threads"),
        (["serve", "--host", "0.0.0.0"], "--api-key"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, cause):
    done = cli(*arguments, fails=True)
    assert cause in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_info(cli, bert):
    facts = json.loads(cli("info", "--json", "-m", bert).stdout)
    assert facts["kernels"] in facts["supported kernels"]
    assert facts["labels"] == ["negative", "neutral", "positive"]


def test_bench_writes_a_table_json_and_a_plot(cli, tmp_path):
    options = [
        "--batch-sizes",
        "1,8",
        "--lengths",
        "8",
        "--concurrency",
        "1,3",
        "--seconds",
        "0.01",
    ]
    done = cli(
        "bench",
        "-m",
        "lexicon,distilbert-shape",
        *options,
        "--no-peers",
        "--json",
        "b.json",
        "--plot",
        "b.png",
    )
    assert "distilbert-shape (random weights)" in done.stdout
    report = json.loads((tmp_path / "b.json").read_text())
    assert [(row["batch_size"], row["concurrency"]) for row in report["results"]] == [
        (1, 1),
        (8, 1),
        (1, 3),
    ] * 2
    assert all(
        0 < row["docs_per_second"] < row["tokens_per_second"] and row["p50_ms"] <= row["p99_ms"]
        for row in report["results"]
    )
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


def test_bench_on_a_file_runs_the_installed_peer(cli):
    assert "vaderSentiment" in cli("bench", EXAMPLE, "-m", "lexicon", "--seconds", "0.01").stdout

"""Files, data frames and clusters."""

import subprocess
import sys
import time

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import valent
import valent.integrations.duckdb
import valent.integrations.pandas
import valent.integrations.polars
from clusters import ray_cluster, spark_cluster
from valent.files.job import Job
from valent.integrations import ray as on_ray
from valent.integrations import spark as on_spark

PANDAS_AND_VADER = """
import sys, pandas
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
analyzer, frame = SentimentIntensityAnalyzer(), pandas.read_csv(sys.argv[1])
frame["score"] = [analyzer.polarity_scores(text)["compound"] for text in frame["text"]]
frame.to_csv(sys.argv[2], index=False)
"""
# The high-water mark of a fresh process; the one that wait4 reports starts at its parent's size.
VALENT = """
import atexit, valent.cli
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
valent.cli.main()
"""


@pytest.fixture(scope="module")
def tweets(corpus):
    """Numbered, so that no text repeats and none is spared its scoring."""
    texts = corpus("tweets", 10_000)
    return lambda count: pa.table(
        {"id": range(count), "text": [f"{texts[i % len(texts)]} {i}" for i in range(count)]}
    )


def write_csv(path, table, copies=1):
    with pyarrow.csv.CSVWriter(path, table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)
    return path


def run(program, *arguments):
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], check=True, capture_output=True
    ).stdout


@pytest.mark.parametrize(
    ("system", "rows"),
    [("pandas and VADER", 300_000), ("valent", 5_000_000), ("valent, 50 million", 50_000_000)],
)
def test_csv_to_csv(race, note, tweets, tmp_path, system, rows):
    """The peer's time is linear in the rows, and it would need minutes for five million."""
    source, output = (
        write_csv(tmp_path / "in.csv", tweets(100_000), rows // 100_000),
        tmp_path / "out.csv",
    )

    def ours():
        kilobytes = int(run(VALENT, "score", source, "-m", "lexicon", "-o", output))
        note(f"peak memory at {rows:,} rows: {kilobytes // 1024} MB")

    job = ours if system.startswith("valent") else lambda: run(PANDAS_AND_VADER, source, output)
    race("CSV to CSV, lexicon, whole process", system, job, rows, rounds=1, warm=False)
    assert output.stat().st_size > source.stat().st_size * 0.9
    source.unlink(), output.unlink()


@pytest.mark.parametrize("system", ["in memory", "valent, file to file"])
def test_transformer_file(race, tweets, tmp_path, system):
    table, model = tweets(120_000), valent.load("transformer")
    source = write_csv(tmp_path / "in.csv", table)
    job = (
        (lambda: model.score(table["text"]))
        if system == "in memory"
        else lambda: run(VALENT, "score", source, "-o", tmp_path / "out.csv")
    )
    race(
        "transformer, whole process against model.score",
        system,
        job,
        len(table),
        rounds=1,
        warm=False,
    )


def test_transformer_file_once_started(note, tweets, tmp_path):
    """In turns, so that the machine's drift falls on both alike."""
    table, model = tweets(20_000), valent.load("transformer")
    job = Job([str(write_csv(tmp_path / "in.csv", table))], str(tmp_path / "out.csv"))
    Job([str(write_csv(tmp_path / "warm.csv", table[:9]))], job.output).run(model, print)
    calls, seconds = (lambda: model.score(table["text"]), lambda: job.run(model, print)), [0, 0]
    for turn in (0, 1, 1, 0, 0, 1):
        started = time.perf_counter()
        calls[turn]()
        seconds[turn] += time.perf_counter() - started
    note(f"transformer, file to file once started: {seconds[0] / seconds[1]:.1%} of model.score")
    assert (tmp_path / "out.csv").stat().st_size > (tmp_path / "in.csv").stat().st_size


@pytest.mark.parametrize(
    "system", ["model.score on Arrow", "valent, pandas", "valent, Polars", "valent, DuckDB"]
)
def test_frames(race, tweets, system):
    table, model = tweets(1_000_000), valent.load("lexicon")
    series, frame, connection = table["text"].to_pandas(), pl.DataFrame(table), duckdb.connect()
    connection.execute("CREATE TABLE tweets AS FROM frame")
    valent.integrations.duckdb.register(connection, model)
    job = {
        "model.score on Arrow": lambda: model.score(table["text"]),
        "valent, pandas": lambda: series.valent.score(model),
        "valent, Polars": lambda: frame.select(pl.col("text").valent.score(model)),
        "valent, DuckDB": lambda: connection.sql(
            "SELECT avg(sentiment(text).score) FROM tweets"
        ).fetchall(),
    }[system]
    race("data frames, lexicon", system, job, len(table))


@pytest.mark.parametrize("system", ["the command line", "valent, Spark", "valent, Ray"])
def test_clusters(race, tweets, tmp_path, system):
    """Two workers of one core each against two threads, with the workers' start left out."""
    table, group = tweets(64_000), "transformer on two cores"
    if system == "the command line":
        source = write_csv(tmp_path / "in.csv", table)
        arguments = ["score", source, "--threads", "2", "-o", tmp_path / "out.csv"]
        return race(
            group, system, lambda: run(VALENT, *arguments), len(table), rounds=1, warm=False
        )
    if system == "valent, Spark":
        with spark_cluster(tmp_path) as session:
            frame = session.createDataFrame(table).repartition(4).cache()
            on_spark.score(frame.sample(0.02), "text").toArrow()
            return race(
                group,
                system,
                on_spark.score(frame, "text").toArrow,
                len(table),
                rounds=1,
                warm=False,
            )
    with ray_cluster(tmp_path) as ray:
        blocks = [table[start : start + 2000] for start in range(0, len(table), 2000)]
        scored = iter(
            on_ray.score(
                ray.data.from_arrow(blocks), "text", actors=2, batch_size=2000
            ).iter_batches(batch_size=2000, batch_format="pyarrow", prefetch_batches=0)
        )
        started = [next(scored), next(scored)]  # one from each actor
        race(
            group,
            system,
            lambda: list(scored),
            len(table) - sum(map(len, started)),
            rounds=1,
            warm=False,
        )

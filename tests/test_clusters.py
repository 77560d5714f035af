import shutil

import pyarrow as pa
import pytest

import tiny
import valent
from clusters import ray_cluster, spark_cluster
from valent.integrations import ray as on_ray
from valent.integrations import spark as on_spark

ROWS = pa.table({"id": range(402), "user.age": range(402), "Text": [None, "", *tiny.texts(400)]})


def expected(folder):
    results = valent.load(folder, device="cpu").score(ROWS["Text"]).to_arrow(probs=False)
    table = ROWS.append_column("sentiment_label", results["label"])
    return table.append_column("sentiment_score", results["score"]).to_pylist()


def test_spark(tmp_path, bert):
    folder = str(shutil.copytree(bert, tmp_path / "model"))

    def loads(batches):
        from valent import integrations

        list(batches)
        yield pa.record_batch({"loads": [integrations._load.cache_info().misses]})

    with spark_cluster(tmp_path) as session:
        frame = session.createDataFrame(ROWS).repartition(8)
        scored = on_spark.score(frame, "text", folder, device="cpu")
        assert scored.toArrow().sort_by("id").to_pylist() == expected(bert)
        assert {
            row.loads for row in frame.select("id").mapInArrow(loads, "loads long").collect()
        } == {1}
        with pytest.raises(valent.InputError, match="no column is named 'body'"):
            on_spark.score(frame, "body", folder)


def test_ray(tmp_path, bert):
    with ray_cluster(tmp_path) as ray:
        dataset = ray.data.from_arrow([ROWS[start : start + 67] for start in range(0, 402, 67)])
        scored = on_ray.score(dataset, "text", str(bert), actors=2, batch_size=50)
        table = pa.concat_tables(scored.iter_batches(batch_format="pyarrow"))
        assert table.sort_by("id").to_pylist() == expected(bert)

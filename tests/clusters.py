"""Real clusters of two workers with one core each, on this machine and on loopback only."""

import os
import shutil
import sys
from contextlib import contextmanager
from unittest import mock

import pytest


@contextmanager
def spark_cluster(folder):
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    environment = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_SCALA_VERSION": "2.13",
    }
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    with mock.patch.dict(os.environ, environment):
        session = (
            sql.SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate()
        )
        try:
            yield session
        finally:
            session.stop()


@contextmanager
def ray_cluster(folder):
    # Without this file Ray asks the clouds' metadata services where it runs, whatever its settings.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    environment = {
        "HOME": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    with mock.patch.dict(os.environ, environment):
        ray = pytest.importorskip("ray")
        # The third CPU is for reading; two actors would otherwise starve it.
        ray.init(
            "local",
            num_cpus=3,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=200 << 20,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
        )
        try:
            yield ray
        finally:
            ray.shutdown()

import os
import subprocess
import sys
from functools import partial

import hypothesis
import pytest

import tiny
import valent
from valent import _core

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["VALENT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=["portable", "avx2", "avx_vnni", "avx512_vnni"])
def isa(request):
    if request.param not in _core.supported_isas():
        pytest.skip(f"this processor lacks {request.param}")
    with tiny.using_isa(request.param):
        yield request.param


@pytest.fixture(scope="session")
def lexicon():
    return valent.load("lexicon")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """The folder of a tiny BERT with random weights."""
    return tiny.write_checkpoint(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture(scope="session", params=["bert", "distilbert", "roberta"])
def checkpoint(request, tmp_path_factory):
    return tiny.write_checkpoint(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture(scope="session")
def run_cli():
    def run(folder, *arguments, stdin=b"", fails=False):
        command = [sys.executable, "-m", "valent", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=folder, timeout=300)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert bool(done.returncode) == fails, done.stderr
        if fails:
            assert "Traceback" not in done.stderr
            assert done.stderr.splitlines()[-1].startswith("valent: ")
        return done

    return run


@pytest.fixture
def cli(run_cli, tmp_path):
    return partial(run_cli, tmp_path)

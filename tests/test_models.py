"""What every kind of model promises."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tiny
import valent
from tiny import assert_same
from valent import _core
from valent.model import finish
from valent.sources import bundled_names
from valent.texts import as_texts

TEXTS = [*tiny.texts(30), None, "", "I love it", "I hate it", *tiny.texts(2, most_words=900)]


# The other heads have shapes of their own, and test_tasks.py has them.
POLAR = [
    "lexicon",
    "socal",
    "sentistrength",
    "pattern",
    "vader",
    "linear",
    "cascade",
    "transformer",
]


@pytest.fixture(scope="module", params=[*POLAR, "native", "onnxruntime"])
def model(request, bert):
    if request.param in bundled_names():
        return valent.load(request.param, device="cpu", threads=2)
    return valent.load(bert, backend=request.param, device="cpu", threads=2)


def assert_close(model, results, expected):
    if model.backend == "native":
        return assert_same(results, expected)
    np.testing.assert_allclose(results.probs, expected.probs, atol=1e-5)


def test_bad_texts_each_get_a_result_in_their_row(model):
    results = model.score(
        ["good", None, float("nan"), "", " \t\xa0\n", "a\x00b", "\ud83d x", "good"]
    )
    assert results.label[1:5].tolist() == [None, None, "neutral", "neutral"]
    assert results.score[3:5].tolist() == [0, 0]
    assert np.isfinite(results.score[5:]).all()
    assert results.score[0] == pytest.approx(results.score[7], abs=1e-5)
    assert results.score.dtype == results.probs.dtype == np.float32
    first = 5 if model.name == "vader" else 3  # VADER gives a blank text no shares
    np.testing.assert_allclose(results.probs[first:].sum(axis=1), 1, atol=1e-5)
    assert model.score(None).label is None
    assert model.score([]).probs.shape == (0, 3)


def test_a_ten_megabyte_text(bert):
    model = valent.load(bert)
    results = model.score(["good", "unbelievable " * 770_000, "bad"])
    assert np.isfinite(results.score).all()
    assert results[2] == model.score("bad")


def test_steps_give_the_same_results(model):
    assert_close(model, finish(model.score_in_steps(as_texts(TEXTS), 100)), model.score(TEXTS))


def test_save_and_load_change_nothing(model, tmp_path):
    for _ in range(2):  # the second time over the first
        model.save(tmp_path)
    assert_same(
        valent.load(tmp_path, backend=model.backend, device="cpu", threads=2).score(TEXTS),
        model.score(TEXTS),
    )


def test_pickles_are_small(model):
    data = pickle.dumps(model)
    assert len(data) < 1000
    assert_same(pickle.loads(data).score(TEXTS), model.score(TEXTS))


def test_eight_threads_at_once(model):
    texts = TEXTS * (200 if model.name == "lexicon" else 1)
    with ThreadPoolExecutor(8) as pool:
        for results in pool.map(model.score, [texts] * 8):
            assert_close(model, results, model.score(texts))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_works_after_a_fork(model):
    texts = TEXTS * (200 if model.name == "lexicon" else 1)
    expected = model.score(texts)  # starts the workers that the child will lack
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_close(model, model.score(texts), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("damage", ["truncated", "missing"])
def test_damage_to_any_file_is_one_clear_error(model, tmp_path, damage):
    model.save(tmp_path / "whole")
    files = [
        p.relative_to(tmp_path / "whole")
        for p in (tmp_path / "whole").rglob("*.*")
        if p.name != "LICENSE.txt"
    ]
    assert len(files) >= 2
    for number, file in enumerate(files):
        path = shutil.copytree(tmp_path / "whole", tmp_path / str(number)) / file
        path.unlink() if damage == "missing" else os.truncate(path, path.stat().st_size // 2)
        with pytest.raises(valent.ModelError, match=str(tmp_path)):
            valent.load(tmp_path / str(number))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", sorted({*bundled_names()} - {*POLAR}))
def test_the_other_heads_keep_these_promises(name, tmp_path):
    model = valent.load(name, device="cpu", threads=2)
    texts, target = TEXTS[25:35], "film" if model.takes_target else None
    expected = model.score(texts, target)
    assert [model.score(text, target) for text in texts] == list(expected)
    assert expected.score[6] == 0
    model.save(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        for results in pool.map(
            lambda each: each.score(texts, target),
            [valent.load(tmp_path, device="cpu"), pickle.loads(pickle.dumps(model))] * 4,
        ):
            assert_same(results, expected)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same(model.score(texts, target), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 2, "kind": "lexicon"}))
    with pytest.raises(valent.ModelError, match="format 2"):
        valent.load(tmp_path)


def test_saving_spares_a_folder_of_other_files(lexicon, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(valent.ModelError, match="not a valent model"):
        lexicon.save(tmp_path)
    assert os.listdir(tmp_path) == ["manifest.json"]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("lexicn", {}, "one of .*lexicon"),
        ("lexicon", {"device": "tpu"}, "unknown device"),
        ("lexicon", {"device": "cuda"}, "CPU only"),
        ("lexicon", {"threads": 0}, "threads"),
        ("lexicon", {"precision": "int4"}, "int4"),
    ],
)
def test_bad_arguments(name, options, cause):
    with pytest.raises(valent.ValentError, match=cause):
        valent.load(name, **options)


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )


def test_the_lexicon_imports_nothing_heavy():
    done = python("import sys, valent; valent.load('lexicon').score('a'); print(*sys.modules)")
    assert "valent._core" in done.stdout
    assert not {"pyarrow", "scipy", "onnx", "tokenizers", "huggingface_hub", "asyncio"} & set(
        done.stdout.split()
    )


def test_the_environment_picks_the_kernels():
    code = "from valent import _core; print(_core.active_isa())"
    assert python(code, VALENT_ISA="portable").stdout == "portable\n"
    assert "runs only: portable" in python(code, VALENT_ISA="mmx").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_small_calls_start_no_thread_and_affinity_is_respected():
    done = python(
        "import os, valent\n"
        "count = lambda: len(os.listdir('/proc/self/task'))\n"
        "before = count()\n"
        "model = valent.load('lexicon', threads=3); model.score(['good'] * 50)\n"
        "print(count() - before)\n"
        "model.score(['good'] * 50_000); print(count() - before)\n"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "print(valent.load('lexicon').threads)"
    )
    assert done.stdout.split() == ["0", "2", "1"]


@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 0),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "800000 100000"}, 3),
        (
            "5:cpuset:/\n4:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 0),
    ],
)
def test_container_quotas(tmp_path, groups, files, cpus):
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{name}": text for name, text in files.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert _core.cgroup_cpu_quota(str(tmp_path)) == cpus

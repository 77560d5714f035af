import errno
import os
import signal
import subprocess
import sys

import pytest

import tiny
import valent
from valent.files import delimited, output, reading, writing
from valent.files.job import Job


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", 1000)
    monkeypatch.setattr(writing, "_GROUP_ROWS", 700)
    rows = (f"{number},={text}\n" for number, text in enumerate(tiny.texts(3000)))
    (tmp_path / "in.csv").write_text("id,text\n" + "".join(rows), "utf-8")
    return tmp_path / "in.csv"


def run(source, name, model, **options):
    messages = []
    Job([str(source)] * 2, str(source.parent / name), **options).run(model, messages.append)
    return messages


def run_until_the_disk_is_full(source, name, model, monkeypatch):
    append = output.Output.append

    def append_half(self, data, *counts):
        if self.tally.rows > 4000:
            self._stream.write(bytes(data)[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, data, *counts)

    with monkeypatch.context() as patch:
        patch.setattr(output.Output, "append", append_half)
        with pytest.raises(OSError, match="No space"):
            run(source, name, model)
    assert not (source.parent / name).exists()


@pytest.mark.parametrize("suffix", ["csv", "jsonl.gz", "json", "parquet", "arrow", "xlsx"])
def test_a_resumed_job_gives_the_same_bytes(source, lexicon, monkeypatch, suffix):
    unbroken = run(source, f"whole.{suffix}", lexicon)
    run_until_the_disk_is_full(source, f"out.{suffix}", lexicon, monkeypatch)
    monkeypatch.setattr(reading, "BATCH_BYTES", 17_000)  # so that the batches end elsewhere
    resumed = run(source, f"out.{suffix}", lexicon)
    assert resumed[0].startswith("resuming after row 4,")
    assert resumed[-1].partition("second)")[2] == unbroken[-1].partition("second)")[2]
    assert (source.parent / f"out.{suffix}").read_bytes() == (
        source.parent / f"whole.{suffix}"
    ).read_bytes()
    assert len(os.listdir(source.parent)) == 3


@pytest.mark.parametrize("change", ["input", "option", "model", "version"])
def test_a_change_starts_over(source, lexicon, monkeypatch, change):
    run_until_the_disk_is_full(source, "out.csv", lexicon, monkeypatch)
    if change == "input":
        source.write_bytes(source.read_bytes().replace(b"good", b"poor"))
    if change == "version":
        monkeypatch.setattr("valent.files.job.__version__", "next")
    model = valent.load("lexicon", labels=["n", "o", "p"]) if change == "model" else lexicon
    assert not run(source, "out.csv", model, probs=change == "option")[0].startswith("resuming")
    run(source, "whole.csv", model, probs=change == "option")
    assert (source.parent / "out.csv").read_bytes() == (source.parent / "whole.csv").read_bytes()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_process_resumes_and_a_second_one_is_refused(tmp_path, bert, cli, stop):
    (tmp_path / "in.txt").write_text("\n".join(tiny.texts(6000)), "utf-8")
    arguments = ["score", "in.txt", "-m", str(bert), "--threads", "1", "--device", "cpu", "-o"]
    # This one dawdles after each step, so that the signal finds it half done.
    dawdling = (
        "import signal, time; from valent.files import output; from valent.cli import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "append = output.Output.append; output._CHECKPOINT_SECONDS = 0\n"
        "output.Output.append = lambda *a: (append(*a), print(flush=True), time.sleep(1)); main()"
    )
    command = [sys.executable, "-c", dawdling, *arguments, "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        first.send_signal(signal.SIGSTOP)
        assert "another run is writing" in cli(*arguments, "out.csv", fails=True).stderr
        first.send_signal(stop)
        first.send_signal(signal.SIGCONT)
    assert first.returncode
    assert not (tmp_path / "out.csv").exists()
    assert "resuming" in cli(*arguments, "out.csv").stderr
    cli(*arguments, "whole.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()

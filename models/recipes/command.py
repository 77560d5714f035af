"""How every recipe starts and ends."""

import argparse
import shutil
from pathlib import Path

from .corpora import Corpora


def read_arguments(description: str | None) -> tuple[Corpora, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, default=Path("build/recipes"), help="for checkpoints")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return Corpora(arguments.data), arguments.work


def install(folder: Path, name: str) -> None:
    shutil.copytree(folder, Path(__file__).parent.parent / name, dirs_exist_ok=True)

"""Rebuilds models/transformer and the heads on it. After an interruption, it goes on.

python -m models.recipes.transformer --data DIR --work DIR
"""

from . import heads, student, teacher, transfer
from .command import install, read_arguments


def main() -> None:
    corpora, work = read_arguments(__doc__)
    if not (work / "first/manifest.json").exists():
        taught = []
        for open_teacher, texts in (
            (teacher.social, transfer.social),
            (teacher.prose, transfer.prose),
        ):
            rows = texts(corpora)
            answers = open_teacher(corpora, work).answers("polarity", rows, "all")
            taught += transfer.taught(rows, answers, gold_share=0.3)
        student.first_round(corpora, taught, work)
    body, network = student.later_rounds(corpora, teacher.second(corpora, work), work)
    heads.write_all(body, network, corpora, work / "models")
    for folder in (work / "models").iterdir():
        install(folder, folder.name)


if __name__ == "__main__":
    main()

"""Rebuilds models/transformer. Run it again after an interruption, and it goes on.

python -m models.recipes.transformer --data DIR --work DIR
"""

import valent

from . import student, teacher, transfer
from .command import best_temperature, install, read_arguments
from .export import export


def main() -> None:
    corpora, work = read_arguments(__doc__)
    taught = []
    for name, train, rows in (
        ("social", teacher.train_social, transfer.social(corpora)),
        ("prose", teacher.train_prose, transfer.prose(corpora)),
    ):
        if not (work / name / "manifest.json").exists():
            export(train(corpora, work), valent.Tokenizer.load(teacher.BASE), work / name)
        texts = [teacher.teacher_text(row.text)[:600] for row in rows]
        taught += transfer.taught(
            rows, transfer.answers(work / name, texts, work / name), gold_share=0.3
        )
    network, tokenizer = student.train(corpora, taught, work)

    export(network, tokenizer, work / "student", int8=True)
    temperature = best_temperature(valent.load(work / "student", device="cpu"), corpora)
    export(network, tokenizer, work / "student", temperature, int8=True)
    install(work / "student", "transformer")


if __name__ == "__main__":
    main()

from pathlib import Path

from hypothesis import strategies as st

_TRICKY = [
    *"not good bad very but if or no isn't wasn’t it's don t GOOD sooo baaad aaa 3.5 f**k".split(),  # noqa: SIM905
    *":) :-( >:( <3 ^_^ (: ... !! ?! -- - ' ` # #nothappy #NoGood".split(),  # noqa: SIM905
    *"@ @bob http:// www.a.b &amp; <br> [SEP] [ ]".split(),  # noqa: SIM905
    *" \t\r\n\x00\x7f\xa0\u200d\u0301\ufe0f\U0001f3fd\U0001f1ec😍❤漢한İßΣ。…,.:;=",
    "x" * 55,
    " " * 60,
    "é" * 51,
]
tricky_text = st.lists(
    st.sampled_from(_TRICKY) | st.just(" ") | st.text(max_size=4), max_size=40
).map("".join)


def written_rows(name="*"):
    """The model-labelled texts, with their polarity."""
    folder = Path(__file__).parent.parent / "models/model_labelled"
    lines = (
        line
        for path in sorted(folder.glob(f"{name}.tsv"))
        for line in path.read_text("utf-8").splitlines()
    )
    names = ("negative", "negative", "neutral", "positive", "positive")
    return [(text, names[int(grade)]) for grade, text in (line.split("\t") for line in lines)]


def written_texts():
    return [text for text, _ in written_rows()]

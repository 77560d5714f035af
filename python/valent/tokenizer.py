"""A transformer's tokenizer: our WordPiece where it gives the same ids, and else `tokenizers`."""

import json
import os
import re
from functools import cached_property
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import ModelError
from .manifest import MANIFEST, read_json, read_manifest, reading_model
from .sources import TOKENIZER_FILES, find_folder
from .texts import as_texts, thread_count

Spec = dict[str, Any]  # the contents of a tokenizer.json


class Encoded(NamedTuple):
    """Text i has `ids[offsets[i]:offsets[i + 1]]`, special tokens included; a missing one, none."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]


class Tokenizer:
    """Never truncates or pads. `specials` counts the special tokens before and after a text."""

    def __init__(self, spec: Spec, threads: int | None = None, tidy_social: bool = False) -> None:
        self._spec: Spec = {**spec, "truncation": None, "padding": None}
        self._threads = thread_count(threads)
        self.tidy_social = tidy_social
        self._native = _native_wordpiece(spec, tidy_social)
        self.specials = (1, 1)
        if self._native is None:
            import tokenizers

            self._general = tokenizers.Tokenizer.from_str(json.dumps(self._spec))
            places = self._general.encode("a").sequence_ids
            self.specials = (places.index(0), places[::-1].index(0))

    @classmethod
    def load(
        cls,
        name: str | os.PathLike[str],
        *,
        revision: str | None = None,
        threads: int | None = None,
    ) -> "Tokenizer":
        """The tokenizer of a bundled model, a model folder or a Hugging Face id."""
        threads = thread_count(threads)
        folder = find_folder(name, revision, TOKENIZER_FILES)
        with reading_model(folder):
            manifest = read_manifest(folder) if (folder / MANIFEST).exists() else {}
            if "encoder" in manifest:
                return cls.load(manifest["encoder"], threads=threads)
            return cls(read_spec(folder), threads, manifest.get("tidy_social", False))

    @property
    def is_native(self) -> bool:
        return self._native is not None

    @cached_property
    def foreign_ids(self) -> NDArray[np.int32]:
        """Of WordPiece: the unknown token, and those in other alphabets than the Latin one."""
        model = self._spec["model"]
        return np.array(
            [
                number
                for token, number in model["vocab"].items()
                if token == model["unk_token"] or (token[-1].isalpha() and token[-1] >= "\u0370")
            ],
            np.int32,
        )

    def encode(self, texts: Any) -> Encoded:
        column = as_texts(texts)
        if self._native is not None:
            return Encoded(*self._native.encode(column, self._threads))
        strings = column.to_list()
        encodings = self._general.encode_batch_fast([text or "" for text in strings])
        rows = [
            [] if text is None else each.ids for text, each in zip(strings, encodings, strict=True)
        ]
        offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return Encoded(np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets)

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(json.dumps(self._spec, ensure_ascii=False), "utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self._spec, None, self.tidy_social)


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return read_json(path) if path.exists() else {}


def read_spec(folder: Path) -> Spec:
    """A folder's tokenizer as transformers would build it."""
    settings = read_settings(folder)
    path = folder / "tokenizer.json"
    spec = read_json(path) if path.exists() else _spec_from_vocabulary(folder, settings)
    normalizer = spec.get("normalizer") or {}
    if normalizer.get("type") == "BertNormalizer":
        renamed = {
            "do_lower_case": "lowercase",
            "strip_accents": "strip_accents",
            "tokenize_chinese_chars": "handle_chinese_chars",
        }
        normalizer.update(
            {ours: settings[theirs] for theirs, ours in renamed.items() if theirs in settings}
        )
    return spec


def _spec_from_vocabulary(folder: Path, settings: dict[str, Any]) -> Spec:
    library: Any = import_module("tokenizers")
    # Other tokenizers keep a vocab.txt too, and would give wrong ids without a word.
    is_bert = re.fullmatch(
        "(Distil)?BertTokenizer(Fast)?", settings.get("tokenizer_class", "BertTokenizer")
    )
    if (folder / "vocab.txt").exists() and is_bert:
        tokenizer = library.BertWordPieceTokenizer(str(folder / "vocab.txt"))
    elif (folder / "vocab.json").exists() and (folder / "merges.txt").exists():
        prefix_space = settings.get("add_prefix_space", False)
        tokenizer = library.ByteLevelBPETokenizer(
            str(folder / "vocab.json"), str(folder / "merges.txt"), add_prefix_space=prefix_space
        )
        tokenizer.add_special_tokens(
            ["<s>", "</s>", "<unk>", "<pad>", library.AddedToken("<mask>", lstrip=True)]
        )
        last, first = ((token, tokenizer.token_to_id(token)) for token in ("</s>", "<s>"))
        tokenizer.post_processor = library.processors.RobertaProcessing(last, first)
    else:
        raise ModelError(f"{folder} has no tokenizer.json, nor a BERT or RoBERTa vocabulary")
    if (folder / "added_tokens.json").exists():
        added = read_json(folder / "added_tokens.json")
        tokenizer.add_tokens(sorted(added, key=added.__getitem__))
    return dict(json.loads(tokenizer.to_str()))


def _native_wordpiece(spec: Spec, tidy_social: bool) -> _core.WordPiece | None:
    model, normalizer = spec["model"], spec.get("normalizer") or {}
    added = spec.get("added_tokens", [])
    ends = _end_tokens(spec.get("post_processor") or {})
    if not (
        ends
        and model.get("continuing_subword_prefix") == "##"
        and model.get("max_input_chars_per_word") == 100
        and normalizer.get("type") == "BertNormalizer"
        and normalizer["clean_text"]
        and spec.get("pre_tokenizer") == {"type": "BertPreTokenizer"}
        and all(re.fullmatch(r"\[\w+\]", token["content"], re.ASCII) for token in added)
        and not any(token["normalized"] or token["single_word"] for token in added)
    ):
        return None
    tokens = [""] * (max(model["vocab"].values()) + 1)
    for token, index in model["vocab"].items():
        tokens[index] = token
    strip_accents = normalizer["strip_accents"]
    return _core.WordPiece(
        tokens,
        lowercase=normalizer["lowercase"],
        strip_accents=normalizer["lowercase"] if strip_accents is None else strip_accents,
        split_chinese=normalizer["handle_chinese_chars"],
        tidy_social=tidy_social,
        unknown=model["vocab"][model["unk_token"]],
        first=ends[0],
        last=ends[1],
        specials={token["content"]: token["id"] for token in added},
    )


def _end_tokens(processor: Spec) -> tuple[int, int] | None:
    """The ids of [CLS] and [SEP], where exactly these two frame a text."""
    match processor:
        case {"type": "BertProcessing", "cls": [_, first], "sep": [_, last]}:
            return first, last
        case {"single": [{"SpecialToken": first}, {"Sequence": _}, {"SpecialToken": last}]}:
            match [processor["special_tokens"][token["id"]]["ids"] for token in (first, last)]:
                case [[first], [last]]:
                    return first, last
    return None

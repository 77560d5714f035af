"""Builds a network's ONNX graph over packed tokens, for ONNX Runtime's CPU or CUDA provider.

Both graphs take the inputs that `_core.pack_batch` makes, and differ only in attention: CUDA reads
the packed tokens as they are, and the CPU pads them for that one operator.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

from .network import Architecture, Tensors

_MICROSOFT = "com.microsoft"
_INPUT_SHAPES = {
    "ids": ["tokens"],
    "positions": ["tokens"],
    "starts": ["sequences_and_one"],
    "token_offsets": ["sequences", "longest"],
}


def build_graph(
    tensors: Tensors, architecture: Architecture, *, cuda: bool, half: bool
) -> ModelProto:
    builder = _Builder(tensors, architecture, np.float16 if half else np.float32)
    builder.classify(cuda)
    outputs = len(tensors.get("classifier.bias", tensors["embedding_norm.bias"]))
    graph = helper.make_graph(
        builder.nodes,
        "valent",
        [
            helper.make_tensor_value_info(name, TensorProto.INT32, shape)
            for name, shape in _INPUT_SHAPES.items()
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["sequences", outputs])],
        builder.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


class _Builder:
    def __init__(self, tensors: Tensors, architecture: Architecture, dtype: type) -> None:
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self._tensors = tensors
        self._shape = architecture
        self._dtype = dtype

    def classify(self, cuda: bool) -> None:
        words = self._node("Gather", self._tensor("words"), "ids")
        positions = self._node("Gather", self._tensor("positions"), "positions")
        states = self._add_and_normalize(words, positions, "embedding_norm")
        firsts = self._slice("starts", 0, -1)
        padding = None if cuda else self._padding(firsts)
        for index in range(self._shape.layers):
            name = f"layer{index}"
            context = self._attend(states, name, padding)
            if index + 1 == self._shape.layers:  # only each first token reaches the classifier
                context, states = (self._node("Gather", rows, firsts) for rows in (context, states))
            states = self._add_and_normalize(
                self._multiply(context, f"{name}.output"),
                states,
                f"{name}.attention_norm",
                f"{name}.output",
            )
            inner = self._node(
                "BiasGelu",
                self._multiply(states, f"{name}.up"),
                self._tensor(f"{name}.up.bias"),
                domain=_MICROSOFT,
            )
            states = self._add_and_normalize(
                self._multiply(inner, f"{name}.down"), states, f"{name}.final_norm", f"{name}.down"
            )
        if self._shape.pooler != "none":
            pooled = self._node(self._shape.pooler.capitalize(), self._affine(states, "pooler"))
            states = self._affine(pooled, "classifier")
        self.nodes.append(helper.make_node("Cast", [states], ["logits"], to=TensorProto.FLOAT))

    def _attend(self, states: str, layer: str, padding: tuple[str, str, str] | None) -> str:
        parts = [f"{layer}.{part}" for part in ("query", "key", "value")]
        # Three products, since one fused input would rule out flash attention for short texts.
        projected = [self._multiply(states, part) for part in parts]
        bias = self._constant(
            np.concatenate([self._tensors[f"{part}.bias"] for part in parts]).astype(self._dtype)
        )
        settings = {"domain": _MICROSOFT, "num_heads": self._shape.heads}
        if padding is None:
            return self._node(
                "PackedMultiHeadAttention", *projected, bias, "token_offsets", "starts", **settings
            )
        to_padded, lengths, to_packed = padding
        padded = [self._node("Gather", rows, to_padded) for rows in projected]
        context = self._node("MultiHeadAttention", *padded, bias, lengths, **settings)
        return self._node("Gather", self._node("Flatten", context, axis=2), to_packed)

    def _padding(self, firsts: str) -> tuple[str, str, str]:
        """The token at each padded place, each sequence's length, and each token's padded place."""
        zero, one = (self._constant(np.array(value, np.int32)) for value in (0, 1))
        shape = self._node("Cast", self._node("Shape", "token_offsets"), to=TensorProto.INT32)
        steps = self._node("Range", zero, self._node("Gather", shape, one), one)
        places = self._node("Add", self._node("Unsqueeze", firsts, self._integers(1)), steps)
        # Padding repeats a token of its own sequence, so that no neighbour's overflow leaks in.
        ends = self._slice("starts", 1, 2**31)
        lasts = self._node("Unsqueeze", self._node("Sub", ends, one), self._integers(1))
        flat = self._node("Reshape", "token_offsets", self._integers(-1))
        to_packed = self._node("Slice", flat, self._integers(0), self._node("Shape", "ids"))
        return self._node("Min", places, lasts), self._node("Sub", ends, firsts), to_packed

    def _add_and_normalize(self, rows: str, residual: str, norm: str, biased: str = "") -> str:
        names = [f"{norm}.weight", f"{norm}.bias", *([f"{biased}.bias"] if biased else [])]
        return self._node(
            "SkipLayerNormalization",
            rows,
            residual,
            *map(self._tensor, names),
            domain=_MICROSOFT,
            epsilon=self._shape.epsilon,
        )

    def _multiply(self, rows: str, name: str) -> str:
        return self._node(
            "MatMul", rows, self._constant(self._tensors[f"{name}.weight"].T.astype(self._dtype))
        )

    def _affine(self, rows: str, name: str) -> str:
        return self._node("Add", self._multiply(rows, name), self._tensor(f"{name}.bias"))

    def _slice(self, vector: str, start: int, end: int) -> str:
        return self._node("Slice", vector, self._integers(start), self._integers(end))

    def _integers(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _tensor(self, name: str) -> str:
        return self._constant(self._tensors[name].astype(self._dtype, copy=False))

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        return output

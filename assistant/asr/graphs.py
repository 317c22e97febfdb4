"""Whisper as ONNX graphs, built from the weights that CTranslate2 loads.

CTranslate2 decodes one token per pass, even of a known prefix, and cannot be interrupted. These graphs can, and the
decoder evaluates any number of tokens per pass. Keys and values have the shape (head, token, channel).
"""

from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper
from onnxruntime import InferenceSession

from assistant.asr.weights import Weights, read_rows
from assistant.runtime.onnx_session import open_session

HEAD_SIZE = 64  # The same in every Whisper.


def open_encoder_session(weights: Weights, thread_count: int) -> InferenceSession:
    """Return a session that maps log-mel `features` (1, bin, frame) and `position_encodings` to encoder states."""
    graph = _GraphBuilder(weights, "encoder")
    hidden = graph.add_convolution(graph.add_convolution(graph.add_input("features"), "conv1", 1), "conv2", 2)
    hidden = graph.add_node("Transpose", graph.add_node("Squeeze", hidden, np.array([0], np.int64)), perm=[1, 0])
    hidden = graph.add_node("Add", hidden, graph.add_input("position_encodings"))
    for layer_index in range(graph.layer_count):
        scope = f"layer_{layer_index}/self_attention"
        heads = graph.add_heads(graph.add_normalized_linear(hidden, scope), 3)
        hidden = graph.add_residual(hidden, graph.add_attention(*heads), f"{scope}/linear_1")
        hidden = graph.add_feed_forward(hidden, f"layer_{layer_index}/ffn")
    return graph.open_session([graph.add_layer_norm(hidden, "layer_norm")], thread_count)


def open_memory_session(weights: Weights, thread_count: int) -> InferenceSession:
    """Return a session that maps encoder `states` to the cross-attention keys and values of each layer."""
    graph = _GraphBuilder(weights, "decoder")
    states = graph.add_input("states")
    outputs = []
    for layer_index in range(graph.layer_count):
        outputs += graph.add_heads(graph.add_linear(states, f"layer_{layer_index}/attention/linear_1"), 2)
    return graph.open_session(outputs, thread_count)


def open_decoder_session(weights: Weights, thread_count: int) -> InferenceSession:
    """Return a session that maps token `embeddings` to the logits at `output_indices`, and the extended KV cache.

    The inputs `memory_N` and `cache_N` are the keys (even N) and values (odd N) of cross-attention and self-attention.
    """
    graph = _GraphBuilder(weights, "decoder")
    hidden, mask, cache_outputs = graph.add_input("embeddings"), graph.add_input("mask"), []
    for layer_index in range(graph.layer_count):
        tensor_indices = (2 * layer_index, 2 * layer_index + 1)
        scope = f"layer_{layer_index}/self_attention"
        queries, *new_entries = graph.add_heads(graph.add_normalized_linear(hidden, scope), 3)
        keys, values = (
            graph.add_node("Concat", graph.add_input(f"cache_{index}"), entry, axis=1)
            for index, entry in zip(tensor_indices, new_entries, strict=True)
        )
        cache_outputs += [keys, values]
        hidden = graph.add_residual(hidden, graph.add_attention(queries, keys, values, mask), f"{scope}/linear_1")

        scope = f"layer_{layer_index}/attention"
        [queries] = graph.add_heads(graph.add_normalized_linear(hidden, scope), 1)
        keys, values = (graph.add_input(f"memory_{index}") for index in tensor_indices)
        hidden = graph.add_residual(hidden, graph.add_attention(queries, keys, values), f"{scope}/linear_2")
        hidden = graph.add_feed_forward(hidden, f"layer_{layer_index}/ffn")
    hidden = graph.add_node("Gather", hidden, graph.add_input("output_indices", onnx.TensorProto.INT64))
    logits = graph.add_linear(graph.add_layer_norm(hidden, "layer_norm"), "projection")
    return graph.open_session([logits, *cache_outputs], thread_count)


class _GraphBuilder:
    """Each `add_` method returns the name of its output. A `scope` is a variable prefix below `stack`."""

    def __init__(self, weights: Weights, stack: Literal["encoder", "decoder"]) -> None:
        self.layer_count = sum(name.startswith(stack) and name.endswith("/ffn/linear_0/weight") for name in weights)
        self._stack = stack
        self._weights = weights
        self._width = len(weights["decoder/layer_norm/gamma"])
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(helper.make_graph([], "whisper", [], []), opset_imports=opsets, ir_version=10)
        self._graph = self._model.graph

    def open_session(self, outputs: list[str], thread_count: int) -> InferenceSession:
        self._graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs)
        session = open_session(self._model.SerializeToString(), thread_count)
        session._model_bytes = None  # A second copy of the weights, which is retained only to change providers.
        return session

    def add_input(self, name: str, element_type: int = onnx.TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, None))
        return name

    def add_node(self, operator: str, *operands: str | npt.NDArray[Any], **attributes: Any) -> str:
        inputs = [operand if isinstance(operand, str) else self._add_constant(operand) for operand in operands]
        output = f"{operator}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def add_layer_norm(self, hidden: str, scope: str) -> str:
        gamma, beta = (self._read_variable(f"{scope}/{name}") for name in ("gamma", "beta"))
        return self.add_node("LayerNormalization", hidden, gamma, beta)

    def add_linear(self, hidden: str, scope: str) -> str:
        """Add a linear layer in int8, with a scale for each row of its weights and of `hidden`, like CTranslate2."""
        matrix = self._read_variable(f"{scope}/weight")
        weight_scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-9) / 127
        matrix /= weight_scales[:, np.newaxis]
        quantized_matrix = np.rint(matrix, out=matrix).astype(np.int8).T
        peaks = self.add_node("ReduceMax", self.add_node("Abs", hidden), np.array([1], np.int64))
        scale, zero_point = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        quantized = self.add_node("QuantizeLinear", self.add_node("Div", hidden, peaks), scale, zero_point)
        operands = (quantized, quantized_matrix, scale, weight_scales, zero_point)
        output = self.add_node("Mul", self.add_node("MatMulIntegerToFloat", *operands, domain="com.microsoft"), peaks)
        has_bias = f"{self._stack}/{scope}/bias" in self._weights
        return self.add_node("Add", output, self._read_variable(f"{scope}/bias")) if has_bias else output

    def add_convolution(self, hidden: str, scope: str, stride: int) -> str:
        kernel, bias = (self._read_variable(f"{scope}/{name}") for name in ("weight", "bias"))
        return self.add_node("Gelu", self.add_node("Conv", hidden, kernel, bias, pads=[1, 1], strides=[stride]))

    def add_feed_forward(self, hidden: str, scope: str) -> str:
        activations = self.add_node("Gelu", self.add_normalized_linear(hidden, scope))
        return self.add_residual(hidden, activations, f"{scope}/linear_1")

    def add_normalized_linear(self, hidden: str, scope: str) -> str:
        return self.add_linear(self.add_layer_norm(hidden, f"{scope}/layer_norm"), f"{scope}/linear_0")

    def add_residual(self, hidden: str, update: str, scope: str) -> str:
        return self.add_node("Add", hidden, self.add_linear(update, scope))

    def add_heads(self, projections: str, count: int) -> list[str]:
        """Split `count` fused `projections` into one (head, token, channel) tensor each."""
        heads = self.add_node("Reshape", projections, np.array([0, -1, HEAD_SIZE], np.int64))
        heads = self.add_node("Transpose", heads, perm=[1, 0, 2])
        outputs = [f"{heads}_{index}" for index in range(count)]
        self._graph.node.append(helper.make_node("Split", [heads], outputs, num_outputs=count))
        return outputs

    def add_attention(self, queries: str, keys: str, values: str, mask: str | None = None) -> str:
        scores = self.add_node("FusedMatMul", queries, keys, domain="com.microsoft", transB=1, alpha=HEAD_SIZE**-0.5)
        probabilities = self.add_node("Softmax", self.add_node("Add", scores, mask) if mask else scores)
        heads = self.add_node("Transpose", self.add_node("MatMul", probabilities, values), perm=[1, 0, 2])
        return self.add_node("Reshape", heads, np.array([-1, self._width], np.int64))

    def _read_variable(self, name: str) -> npt.NDArray[np.float32]:
        return read_rows(self._weights, f"{self._stack}/{name}", slice(None))

    def _add_constant(self, array: npt.NDArray[Any]) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

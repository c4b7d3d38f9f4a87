"""Write the weightless ONNX graphs of the models that are published as safetensors. Needs `onnx`.

DeBERTa's computes what the published model does, with less work: only the relative positions that
a batch can reach are scored, the first layer projects each distinct word once, and the last layer
runs for the first token alone. Word vectors are an input, so their table (390 MB) never has to be
in memory. The classifier is left out, since an adapter replaces it. The 12-layer graph multiplies
in 8 bits, with a scale for each token, so that a pair's result does not depend on its batch.

A batch's tokens are the rows of one matrix, and only attention sees padding. `places` has each
token's word, `padded` its row for each place of each text, and `unpadded` the way back.
"""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TARGET = Path(__file__).parents[2] / "personajudge/core/models/embedded" / "graphs"
HEADS, POSITIONS = 12, 512


class Graph:
    def __init__(self, width, epsilon, quantised=False):
        self.width, self.epsilon, self.quantised = width, epsilon, quantised
        self.nodes, self.tensors = {}, {}
        # The input that no batch changes. What follows from it alone is worked out at load.
        self.fixed = None

    def op(self, kind, *inputs, **attributes):
        """The same operation on the same inputs is done once."""
        node = helper.make_node(kind, list(inputs), [f"v{len(self.nodes)}"], **attributes)
        return self.nodes.setdefault(repr((kind, inputs, attributes)), node).output[0]

    def constant(self, value, dtype=np.int64):
        name = f"{np.dtype(dtype)} {value}"
        self.tensors[name] = numpy_helper.from_array(np.array(value, dtype=dtype), name)
        return name

    def weight(self, name, *shape, kind=TensorProto.FLOAT):
        tensor = TensorProto(name=name, dims=shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="given-at-run-time")
        self.tensors[name] = tensor
        return name

    def linear(self, x, name, inputs=1, outputs=1):
        """The sizes are in widths of the model."""
        inputs, outputs = inputs * self.width, outputs * self.width
        if self.quantised and ".layer." in name:
            y = self.in_eight_bits(x, name, inputs, outputs)
        else:
            matrix = self.op("Transpose", self.weight(f"{name}.weight", outputs, inputs))
            y = self.op("MatMul", x, matrix)
        return self.op("Add", y, self.weight(f"{name}.bias", outputs))

    def in_eight_bits(self, x, name, inputs, outputs):
        matrix = self.weight(f"{name}.weight", inputs, outputs, kind=TensorProto.INT8)
        scales, last = self.weight(f"{name}.scales", outputs), self.constant([-1])
        # GELU is never below -0.17, which spares a pass over the widest matrix.
        sizes = x if inputs > self.width else self.op("Abs", x)
        largest = self.op("ReduceMax", sizes, last, keepdims=0)
        largest = self.op("Max", largest, self.constant(0.17, np.float32))
        steps = self.op("Div", largest, self.constant(127, np.float32))
        zero = self.constant(128, np.uint8)
        zeros = self.op("Expand", zero, self.op("Shape", steps))
        whole = self.op("QuantizeLinear", x, steps, zeros, axis=0)
        steps = self.op("Unsqueeze", steps, last)
        if x != self.fixed:
            operands = whole, matrix, steps, scales, zero
            return self.op("MatMulIntegerToFloat", *operands, domain="com.microsoft")
        # onnxruntime folds constants through standard operators only.
        sums = self.op("Cast", self.op("MatMulInteger", whole, matrix, zero), to=TensorProto.FLOAT)
        return self.op("Mul", self.op("Mul", sums, scales), steps)

    def norm(self, x, name):
        scale, bias = (self.weight(f"{name}.{part}", self.width) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.epsilon)

    def gelu(self, x):
        erf = self.op("Erf", self.op("Div", x, self.constant(math.sqrt(2), np.float32)))
        doubled = self.op("Mul", x, self.op("Add", erf, self.constant(1, np.float32)))
        return self.op("Mul", doubled, self.constant(0.5, np.float32))

    def heads(self, x, rows):
        """As (text, head, place, size), for `rows` as (text, place)."""
        first = self.op("Mul", self.op("Unsqueeze", rows, self.constant([1])), self.constant(HEADS))
        each = self.op("Add", first, self.constant([[head] for head in range(HEADS)]))
        return self.op("Gather", self.shaped(x, -1, self.width // HEADS), each)

    def shaped(self, x, *shape):
        return self.op("Reshape", x, self.constant(list(shape)))

    def dot(self, query, key):
        return self.op("MatMul", query, self.op("Transpose", key, perm=(0, 1, 3, 2)))

    def first(self, x, axis):
        return self.op("Slice", x, self.constant([0]), self.constant([1]), self.constant([axis]))

    def attended(self, scores, scale, value, residual, name, is_last=False):
        """The rest of a layer, which BERT and DeBERTa share."""
        scores = self.op("Mul", scores, self.constant(1 / math.sqrt(scale), np.float32))
        attention = self.op("Softmax", self.op("Add", scores, "padding"), axis=-1)
        mixed = self.op("MatMul", attention, value)
        if not is_last:
            mixed = self.op("Gather", self.shaped(mixed, -1, self.width // HEADS), "unpadded")
        mixed = self.shaped(mixed, -1, self.width)
        x = self.op("Add", self.linear(mixed, f"{name}.attention.output.dense"), residual)
        x = self.norm(x, f"{name}.attention.output.LayerNorm")
        inner = self.gelu(self.linear(x, f"{name}.intermediate.dense", outputs=4))
        x = self.op("Add", self.linear(inner, f"{name}.output.dense", inputs=4), x)
        return self.norm(x, f"{name}.output.LayerNorm")

    def write(self, name, output, **integers):
        describe = helper.make_tensor_value_info
        inputs = [
            describe("words", TensorProto.FLOAT, ["distinct", self.width]),
            describe("places", TensorProto.INT64, ["tokens"]),
            describe("padded", TensorProto.INT64, ["batch", "length"]),
            describe("unpadded", TensorProto.INT64, ["tokens", HEADS]),
            describe("padding", TensorProto.FLOAT, ["batch", 1, 1, "length"]),
            *(describe(key, TensorProto.INT64, shape) for key, shape in integers.items()),
        ]
        outputs = [describe(output, TensorProto.FLOAT, None)]
        body = helper.make_graph(self.nodes.values(), name, inputs, outputs, self.tensors.values())
        sets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(body, opset_imports=sets, ir_version=8)
        model.metadata_props.add(key="source", value="benchmarks/fitting/build_graphs.py")
        onnx.save(model, TARGET / f"{name}.onnx")


class Index:
    """Places in a head's scores, repeated for each head of each pair."""

    def __init__(self, graph, places):
        pairs = graph.op("Shape", "padded", end=1)
        heads = graph.op("Concat", pairs, graph.constant([HEADS]), axis=0)
        self.shape = graph.op("Concat", heads, graph.op("Shape", places), axis=0)
        flat = graph.op("Reshape", places, graph.constant([1, 1, -1]))
        self.spread = graph.op(
            "Expand", flat, graph.op("Concat", heads, graph.constant([1]), axis=0)
        )


def position_scores(graph, content, positions, index):
    split = graph.shaped(positions, 1, POSITIONS, HEADS, -1)
    split = graph.op("Transpose", split, perm=(0, 2, 1, 3))
    reachable = graph.op("Slice", split, "first_position", "end_position", graph.constant([2]))
    flat = graph.shaped(graph.dot(content, reachable), 0, 0, -1)
    # Several times quicker than Gather, which copies one number at a time.
    picked = graph.op("GatherElements", flat, index.spread, axis=2)
    return graph.op("Reshape", picked, index.shape)


def deberta_layer(graph, source, relative, indexes, number, is_last):
    name = f"deberta.encoder.layer.{number}"
    rows, asking, residual = "padded", source, source
    if number == 0:
        # Each distinct word is read once, as no word knows its place yet.
        rows, residual = graph.op("Gather", "places", rows), graph.op("Gather", source, "places")
    if is_last:
        firsts = graph.shaped(graph.first(rows, 1), -1)
        asking = residual = graph.op("Gather", source, firsts)

    def project(vectors, part):
        return graph.linear(vectors, f"{name}.attention.self.{part}_proj")

    key, value = (graph.heads(project(source, part), rows) for part in ("key", "value"))
    query = project(asking, "query")
    query = graph.shaped(query, 0, HEADS, 1, -1) if is_last else graph.heads(query, rows)
    scores = graph.dot(query, key)
    for content, part, index in zip((query, key), ("key", "query"), indexes, strict=True):
        by_position = position_scores(graph, content, project(relative, part), index)
        scores = graph.op("Add", scores, by_position)
    return graph.attended(scores, 3 * graph.width / HEADS, value, residual, name, is_last)


def deberta(layers):
    graph = Graph(768, 1e-7, quantised=layers == 12)
    x = graph.norm("words", "deberta.embeddings.LayerNorm")
    table = graph.weight("deberta.encoder.rel_embeddings.weight", POSITIONS, graph.width)
    relative = graph.fixed = graph.norm(table, "deberta.encoder.LayerNorm")
    names = ("query_index", "key_index")
    of_all = [Index(graph, name) for name in names]
    of_first = [Index(graph, graph.first(name, 0)) for name in names]
    for number in range(layers):
        is_last = number == layers - 1
        x = deberta_layer(graph, x, relative, of_first if is_last else of_all, number, is_last)
    pooled = graph.gelu(graph.linear(x, "pooler.dense"))
    indexes = {name: ["length", "length"] for name in names}
    graph.write(f"deberta-{layers}", pooled, first_position=[1], end_position=[1], **indexes)


def minilm():
    graph = Graph(384, 1e-12)
    table = graph.weight("embeddings.position_embeddings.weight", POSITIONS, graph.width)
    positions = graph.op("Gather", table, "positions")
    kinds = graph.weight("embeddings.token_type_embeddings.weight", 2, graph.width)
    x = graph.op("Add", graph.op("Gather", "words", "places"), graph.first(kinds, 0))
    x = graph.norm(graph.op("Add", x, positions), "embeddings.LayerNorm")
    for number in range(12):
        name = f"encoder.layer.{number}"
        query, key, value = (
            graph.heads(graph.linear(x, f"{name}.attention.self.{part}"), "padded")
            for part in ("query", "key", "value")
        )
        x = graph.attended(graph.dot(query, key), graph.width / HEADS, value, x, name)
    graph.write("minilm-12", x, positions=["tokens"])


if __name__ == "__main__":
    deberta(6)
    deberta(12)
    minilm()

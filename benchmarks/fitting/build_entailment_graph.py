"""Write the weightless ONNX graph of the entailment model (DeBERTa-v3-small). Needs `onnx`.

It computes what the published model does, with less work: only the relative positions that
a batch can reach are scored, the first layer projects each distinct word once, and the last
layer runs for the first token alone. Word vectors
are an input, so their table (390 MB) never has to be in memory.
"""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TARGET = Path(__file__).parents[2] / "core" / "models" / "embedded" / "entailment.onnx"
LAYERS, HEADS, WIDTH, INNER, POSITIONS = 6, 12, 768, 3072, 512
HEAD_WIDTH = WIDTH // HEADS


class Graph:
    def __init__(self):
        self.nodes = []
        self.tensors = {}

    def op(self, kind, *inputs, **attributes):
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, list(inputs), [output], **attributes))
        return output

    def constant(self, value, dtype=np.int64):
        name = f"c{len(self.tensors)}"
        self.tensors[name] = numpy_helper.from_array(np.array(value, dtype=dtype), name)
        return name

    def weight(self, name, *shape):
        tensor = TensorProto(name=name, dims=shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="given-at-run-time")
        self.tensors[name] = tensor
        return name

    def linear(self, x, name, inputs=WIDTH, outputs=WIDTH):
        matrix = self.op("Transpose", self.weight(f"{name}.weight", outputs, inputs))
        return self.op("Add", self.op("MatMul", x, matrix), self.weight(f"{name}.bias", outputs))

    def norm(self, x, name):
        scale, bias = self.weight(f"{name}.weight", WIDTH), self.weight(f"{name}.bias", WIDTH)
        return self.op("LayerNormalization", x, scale, bias, epsilon=1e-7)

    def gelu(self, x):
        erf = self.op("Erf", self.op("Div", x, self.constant(math.sqrt(2), np.float32)))
        doubled = self.op("Mul", x, self.op("Add", erf, self.constant(1, np.float32)))
        return self.op("Mul", doubled, self.constant(0.5, np.float32))

    def heads(self, x, order):
        split = self.op("Reshape", x, self.constant([0, 0, HEADS, HEAD_WIDTH]))
        return self.op("Transpose", split, perm=order)

    def first(self, x, axis):
        return self.op("Slice", x, self.constant([0]), self.constant([1]), self.constant([axis]))


class Index:
    """Places in a head's scores, repeated for each head of each pair."""

    def __init__(self, graph, places):
        pairs = graph.op("Shape", "places", end=1)
        heads = graph.op("Concat", pairs, graph.constant([HEADS]), axis=0)
        self.shape = graph.op("Concat", heads, graph.op("Shape", places), axis=0)
        flat = graph.op("Reshape", places, graph.constant([1, 1, -1]))
        self.spread = graph.op(
            "Expand", flat, graph.op("Concat", heads, graph.constant([1]), axis=0)
        )


def position_scores(graph, content, positions, index):
    reachable = graph.op("Slice", positions, "first_position", "end_position", graph.constant([3]))
    scores = graph.op("MatMul", content, reachable)
    flat = graph.op("Reshape", scores, graph.constant([0, 0, -1]))
    # Several times quicker than Gather, which copies one number at a time.
    picked = graph.op("GatherElements", flat, index.spread, axis=2)
    return graph.op("Reshape", picked, index.shape)


def layer(graph, source, relative, indexes, number):
    name = f"deberta.encoder.layer.{number}"
    is_first, is_last = number == 0, number == LAYERS - 1

    def placed(vectors):
        """The first layer reads each distinct word once, as no word knows its place yet."""
        return graph.op("Gather", vectors, "places") if is_first else vectors

    def project(vectors, part):
        return graph.linear(vectors, f"{name}.attention.self.{part}_proj")

    asking = graph.first(source, 1) if is_last else source
    query, key, value = (
        graph.heads(placed(project(vectors, part)), (0, 2, 1, 3))
        for vectors, part in ((asking, "query"), (source, "key"), (source, "value"))
    )
    query_index, key_index = indexes
    scores = graph.op("MatMul", query, graph.op("Transpose", key, perm=(0, 1, 3, 2)))
    for content, part, index in ((query, "key", query_index), (key, "query", key_index)):
        positions = graph.heads(project(relative, part), (0, 2, 3, 1))
        scores = graph.op("Add", scores, position_scores(graph, content, positions, index))
    scores = graph.op("Mul", scores, graph.constant(1 / math.sqrt(3 * HEAD_WIDTH), np.float32))
    attention = graph.op("Softmax", graph.op("Add", scores, "padding"), axis=-1)
    mixed = graph.op("Transpose", graph.op("MatMul", attention, value), perm=(0, 2, 1, 3))
    mixed = graph.op("Reshape", mixed, graph.constant([0, 0, WIDTH]))
    x = graph.op("Add", graph.linear(mixed, f"{name}.attention.output.dense"), placed(asking))
    x = graph.norm(x, f"{name}.attention.output.LayerNorm")
    inner = graph.gelu(graph.linear(x, f"{name}.intermediate.dense", outputs=INNER))
    x = graph.op("Add", graph.linear(inner, f"{name}.output.dense", inputs=INNER), x)
    return graph.norm(x, f"{name}.output.LayerNorm")


def main():
    graph = Graph()
    x = graph.norm("words", "deberta.embeddings.LayerNorm")
    table = graph.weight("deberta.encoder.rel_embeddings.weight", POSITIONS, WIDTH)
    relative = graph.norm(table, "deberta.encoder.LayerNorm")
    relative = graph.op("Unsqueeze", relative, graph.constant([0]))
    names = ("query_index", "key_index")
    of_all = [Index(graph, name) for name in names]
    of_first = [Index(graph, graph.first(name, 0)) for name in names]
    for number in range(LAYERS):
        x = layer(graph, x, relative, of_first if number == LAYERS - 1 else of_all, number)
    pooled = graph.gelu(graph.linear(graph.op("Flatten", x), "pooler.dense"))
    logits = graph.linear(pooled, "classifier", outputs=3)
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    describe = helper.make_tensor_value_info
    inputs = [
        describe("words", TensorProto.FLOAT, ["distinct", WIDTH]),
        describe("places", TensorProto.INT64, ["batch", "length"]),
        describe("padding", TensorProto.FLOAT, ["batch", 1, 1, "length"]),
        describe("first_position", TensorProto.INT64, [1]),
        describe("end_position", TensorProto.INT64, [1]),
        describe("query_index", TensorProto.INT64, ["length", "length"]),
        describe("key_index", TensorProto.INT64, ["length", "length"]),
    ]
    outputs = [describe("logits", TensorProto.FLOAT, ["batch", 3])]
    body = helper.make_graph(graph.nodes, "entailment", inputs, outputs, graph.tensors.values())
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    model.metadata_props.add(key="source", value="benchmarks/fitting/build_entailment_graph.py")
    TARGET.write_bytes(model.SerializeToString())
    print(f"{TARGET.name}: {TARGET.stat().st_size:,} bytes, onnx {onnx.__version__}")


if __name__ == "__main__":
    main()

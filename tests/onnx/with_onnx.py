"""The parts of the ONNX tests that need the onnx package or ONNX Runtime."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

TOLERANCE = 1e-4
RANDOM = np.random.default_rng(0)
onnxruntime.disable_telemetry_events()


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=0), dtype=np.float64)
    return powers / powers.sum(axis=0)


def distance(path, fields, logits):
    session = session_of(path)
    theirs = session.run(None, {session.get_inputs()[0].name: fields[None]})[0][0]
    return np.abs(softmax(theirs) - softmax(logits.reshape(theirs.shape))).max()


def cases(*paths):
    """Runs what round_trip.c has written."""
    distances = {}
    for path in paths:
        number, grid, _ = Path(path).name.split(".")
        model = onnx.load(f"{number}.onnx")
        onnx.checker.check_model(model, full_check=True)
        shape = model.graph.input[0].type.tensor_type.shape.dim[1].dim_value, *map(int, grid.split("x"))
        fields, logits = np.split(np.fromfile(path, np.float32), [np.prod(shape)])
        distances[path] = distance(f"{number}.onnx", fields.reshape(shape), logits)
    print(f"{len(distances)} cases, whose probabilities differ by up to {max(distances.values()):.1e}")
    wrong = {path: found for path, found in distances.items() if not found <= TOLERANCE}
    assert not wrong, wrong


def logits_of(model, fields):
    fields.tofile("fields.raw")
    program = f"{os.environ['CLIMSEG_BUILD']}/tests/models/logits"
    subprocess.run([program, model, *map(str, fields.shape[1:]), "fields.raw", "logits.raw"], check=True)
    return np.fromfile("logits.raw", np.float32)


def exported(path, model, height, width):
    """Compares an exported file with its model, on fields like those of its training, and shows its interface."""
    file = onnx.load(path)
    onnx.checker.check_model(file, full_check=True)
    high, low = (next(numpy_helper.to_array(t)[0] for t in file.graph.initializer if t.name == name) for name in file.graph.node[0].input)
    fields = (low + (high - low) * RANDOM.random((len(low), int(height), int(width)))).astype(np.float32)
    found = distance(path, fields, logits_of(model, fields))
    assert found <= TOLERANCE, found
    for port in *file.graph.input, *file.graph.output:
        print(port.name, *(side.dim_value or side.dim_param for side in port.type.tensor_type.shape.dim))
    print(*(f"{entry.key}: {json.loads(entry.value)}" for entry in file.metadata_props), f"distance: {found:.1e}", sep="\n")


def node(operator, inputs, output="y", **attributes):
    """An input named _ is left out."""
    return helper.make_node(operator, [name.strip("_") for name in inputs.split()], [output], name=f"the_{output}", **attributes)


def model_of(*nodes, shape=(1, 2, "h", "w"), opset=19, metadata=None, **constants):
    """The nodes lead from `a`, a convolution of the input, to `y`, which a head reads."""
    constants = {"first": RANDOM.normal(size=(4, 2, 3, 3)), "head": RANDOM.normal(size=(3, 4, 1, 1)) / 4, **constants}
    tensors = [
        numpy_helper.from_array(np.asarray(value, np.float32 if np.asarray(value).dtype == float else None), name)
        for name, value in constants.items()
    ]
    nodes = [node("Conv", "x first", "a", pads=[1] * 4), *nodes, node("Conv", "y head", "out")]
    ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, s) for name, s in (("x", shape), ("out", None))]
    graph = helper.make_graph(nodes, "test", ports[:1], ports[1:], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
    helper.set_model_props(model, metadata or {})
    return model


def back_to_size(name):
    return node("Shape", "a", "size"), node("Resize", f"{name} _ _ size", mode="linear")


def expect_agreement(path, shape):
    fields = RANDOM.normal(size=shape).astype(np.float32)
    found = distance(path, fields, logits_of(path, fields))
    assert found <= TOLERANCE, (path, found)


def spellings(*paths):
    """Ways to say a layer that neither climseg nor the networks of export_from_pytorch.py use, and files of those."""
    square, vector = RANDOM.normal(size=(4, 4)), 1 + RANDOM.random((4, 1, 1))
    models = {
        "same_lower": model_of(node("Conv", "a k", auto_pad="SAME_LOWER"), k=RANDOM.normal(size=(4, 4, 2, 4)) / 4),
        "same_upper": model_of(node("Conv", "a k", auto_pad="SAME_UPPER"), k=RANDOM.normal(size=(4, 4, 2, 4)) / 4),
        "padded_mean": model_of(node("Pad", "a p", "b"), node("AveragePool", "b", kernel_shape=[3, 3]), p=[0, 0, 1, 1] * 2),
        "rounded_mean": model_of(
            node("AveragePool", "a", "b", kernel_shape=[3, 2], strides=[2, 3], pads=[1, 0] * 2, ceil_mode=1), *back_to_size("b")
        ),
        "channels_last": model_of(
            node("Transpose", "a", "b", perm=[0, 2, 3, 1]), node("MatMul", "b m", "c"), node("Add", "bias c", "d"),
            node("Transpose", "d", perm=[0, 3, 1, 2]), m=square, bias=vector.ravel(),
        ),
        "arithmetic": model_of(node("Sub", "a v", "b"), node("Div", "b v", "c"), node("LeakyRelu", "c", alpha=0.3), v=vector),
        "split": model_of(
            helper.make_node("Split", ["a"], ["b", "c"], axis=1, num_outputs=2), node("Concat", "c b", axis=-3)
        ),
        "half": model_of(node("Cast", "v", "b", to=1), node("Mul", "b a"), v=vector.astype(np.float16)),
        "old_mean": model_of(
            node("ReduceMean", "a", "b", axes=[2, 3]), node("Flatten", "b", "c"), node("Gemm", "c m", "d"),
            node("Unsqueeze", "d", "e", axes=[2, 3]), node("Add", "a e"), m=square, opset=11,
        ),
    }  # fmt: skip
    for name, model in models.items():
        onnx.save(model, f"{name}.onnx")
        expect_agreement(f"{name}.onnx", (2, 8, 11))
    for path in paths:
        expect_agreement(path, (4, 21, 26))


def field_head(number, size):
    """Of a message or a text. Python's own writer would refuse the models that are made with this."""
    head = bytes([number << 3 | 2])
    while size > 127:
        size, head = size >> 7, head + bytes([size & 127 | 128])
    return head + bytes([size])


def nested(depth):
    """A model whose node has a subgraph, whose node has one, and so on."""
    heads, size = [], 0
    for number, start in [(6, b""), (5, b"\x1a\x04deep\x22\x02If"), (1, b"")] * depth + [(7, b"\x42\x02\x10\x13")]:
        heads.append(start + field_head(number, size))
        size += len(heads[-1])
    return b"".join(reversed(heads))


def bad_models():
    relu = node("Relu", "a")
    models = {
        "plain": model_of(relu),
        "operator": model_of(node("Relu", "a", "b"), node("Erf", "b")),
        "domain": model_of(node("Relu", "a", domain="com.example")),
        "attribute": model_of(node("Relu", "a", gain=2.0)),
        "root": model_of(node("Sqrt", "a")),
        "reflect": model_of(node("Pad", "a p", mode="reflect"), p=[0, 0, 1, 1] * 2),
        "cubic": model_of(node("Resize", "a s s", mode="cubic"), s=[1.0, 1, 1, 1]),
        "map": model_of(node("Mul", "a m"), m=np.ones((8, 11))),
        "rows": model_of(node("Mul", "a m"), m=np.ones((4, 1))),
        "smaller": model_of(node("MaxPool", "a", kernel_shape=[2, 2], strides=[2, 2])),
        "filter": model_of(node("Conv", "a k"), k=np.ones((4, 5, 1, 1))),
        "diverged": model_of(node("Conv", "a k"), k=np.full((4, 4, 1, 1), np.nan)),
        "circle": model_of(node("Add", "a y")),
        "volume": model_of(relu, shape=(1, 2, 5, 8, 11)),
        "old": model_of(relu, opset=9),
        "names": model_of(relu, metadata={"channels": '["TMQ"]'}),
        "classes": model_of(relu, metadata={"classes": '["background", "AR", "TC"]'}),
        "range": model_of(node("Range", "from to by", "r"), relu, **{"from": 0, "to": 10**12, "by": 1}),
        "swollen": model_of(
            node("Expand", "one out_shape", "k"), node("Conv", "a k", "b"), node("Expand", "one in_shape", "l"),
            node("Conv", "b l", "c"), node("Slice", "c zero four channel"), one=1.0, out_shape=[16000, 4, 1, 1],
            in_shape=[16000, 16000, 1, 1], zero=[0], four=[4], channel=[1],
        ),
    }  # fmt: skip
    for name, model in models.items():
        onnx.save(model, f"{name}.onnx")
    onnx.save(model_of(relu), "apart.onnx", save_as_external_data=True, location="apart.data", size_threshold=0)
    model = onnx.load("apart.onnx", load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../apart.data"
    Path("inner").mkdir()
    Path("inner/escapes.onnx").write_bytes(model.SerializeToString())
    Path("deep.onnx").write_bytes(nested(20_000))
    empty_nodes = field_head(1, 0) * 2_000_000
    Path("many.onnx").write_bytes(field_head(7, len(empty_nodes)) + empty_nodes)


def unnamed():
    """A model as it comes from elsewhere: it normalises TMQ and PSL itself, and has no metadata."""
    model = model_of(node("Relu", "a"), mean=[[[25.0]], [[101000.0]]], deviation=[[[15.0]], [[1400.0]]])
    model.graph.node[0].input[0] = "normalised"
    model.graph.node.insert(0, node("Div", "centred deviation", "normalised"))
    model.graph.node.insert(0, node("Sub", "x mean", "centred"))
    onnx.save(model, "unnamed.onnx")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

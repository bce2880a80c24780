"""One engine, ready on one network. It times a step for each line of its input, and answers with a line of JSON."""

import argparse
import json
import os
import resource
import sys
import time

import torch  # isort: skip  # first, so that the others get its newer C++ library
import cgnet
import deeplab
import resnet_unet
import tiramisu
import unet3d

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("engine", choices=["nchw", "nhwc", "onnxruntime", "openvino", "export"], help="the first two are PyTorch")
parser.add_argument("network", choices=[*tiramisu.PRESETS, "cgnet", "deeplab", "unet3d", "imported"])
parser.add_argument("grid", type=int, nargs=2)
parser.add_argument("onnx", help="the file that `export` writes, and the other engines read")
parser.add_argument("--train", action="store_true")
args = parser.parse_args()
shape = [1, *{"cgnet": [4], "imported": [4], "deeplab": [16], "unet3d": [4, 5]}.get(args.network, []), *args.grid]
if args.network in tiramisu.PRESETS:
    shape.insert(1, tiramisu.PRESETS[args.network].channels)
fields = torch.rand(shape)


def laid_out(t):
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d} if args.engine == "nhwc" else {}
    return t.detach().contiguous(memory_format=layouts.get(t.dim(), torch.contiguous_format))


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        fresh = {}
        if args.network == "unet3d":
            self.layers = unet3d.UNet3d(4, 3, 64, [2] * 5, batchnorm=False, periodic=False, cuts=True)
        elif args.network == "imported":
            self.layers = resnet_unet.ResNetUNet(4, 3).train(args.train)
        elif args.network == "deeplab":
            deeplab.forward(deeplab.Layers(fresh, False), torch.zeros(1, 16, 16, 16))
        elif args.network == "cgnet":
            fresh = {name: t for name, t in cgnet.random_weights(4, 3).items() if t.is_floating_point()}
        else:
            fresh = tiramisu.init(tiramisu.PRESETS[args.network], 0)
        for parameter in self.parameters():
            parameter.data = laid_out(parameter)
        self.weights = {name: laid_out(t).requires_grad_(args.train and "running" not in name) for name, t in fresh.items()}

    def forward(self, x):
        if not self.weights:
            return self.layers(x)
        if args.network == "deeplab":
            return deeplab.forward(deeplab.Layers(self.weights, args.train), x)
        if args.network == "cgnet":
            return cgnet.forward(self.weights, x)
        return tiramisu.forward(tiramisu.PRESETS[args.network], self.weights, x, args.train)


def pytorch():
    network, x, labels = Network(), laid_out(fields), torch.randint(3, (1, *args.grid))
    trained = {name: t for name, t in (network.weights or dict(network.named_parameters())).items() if t.requires_grad}
    optimizer = tiramisu.Optimizer("LARC-Adam", 1e-4)

    def train():
        tiramisu.loss("weighted", network(x), labels, [0.982, 0.00071, 0.017]).backward()
        optimizer.step(trained)

    return train if args.train else torch.no_grad()(lambda: network(x))


def onnx_runtime():
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(args.onnx, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, {"x": fields.numpy()})


def open_vino():
    import openvino

    compiled = openvino.Core().compile_model(args.onnx, "CPU", {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"})
    return lambda: compiled(fields.numpy())


if args.engine == "export":
    with torch.no_grad():
        torch.onnx.export(Network(), (fields,), args.onnx, input_names=["x"], dynamo=False)
    sys.exit()
step = {"onnxruntime": onnx_runtime, "openvino": open_vino}.get(args.engine, pytorch)()
for _ in sys.stdin:
    started = time.perf_counter()
    step()
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}), flush=True)

"""ONNX Runtime on Dawn, Chrome's WebGPU: convolutions and an attention layer, against its CPU code."""

# pip: onnxruntime-webgpu==1.27.0 onnx==1.24.0
import numpy as np
import onnx.parser
import onnxruntime

from harness.client import close, require, result

MODEL = """<ir_version: 9, opset_import: ["" : 17]>
net (float[1,3,96,96] image, float[32,3,3,3] w1, float[64,32,3,3] w2, float[64,64] wq, float[64] gain)
=> (float[576,64] out) {
  c1 = Conv <pads = [1,1,1,1], strides = [2,2]> (image, w1)
  r1 = Relu(c1)
  c2 = Conv <pads = [1,1,1,1]> (r1, w2)
  pooled = MaxPool <kernel_shape = [2,2], strides = [2,2]> (c2)
  flat = Flatten <axis = 2> (pooled)
  tokens = Transpose(flat)
  normal = LayerNormalization(tokens, gain)
  q = MatMul(normal, wq)
  scores = Gemm <transB = 1, alpha = 0.125> (q, normal)
  weights = Softmax(scores)
  mixed = MatMul(weights, normal)
  out = Tanh(mixed)
}"""
model = onnx.parser.parse_model(MODEL).SerializeToString()
options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
gpu = onnxruntime.InferenceSession(model, options, providers=["WebGpuExecutionProvider"])
require(gpu.get_providers()[0] == "WebGpuExecutionProvider", "ONNX Runtime fell back to the CPU")
cpu = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

rng = np.random.default_rng(6)
inputs = {given.name: rng.normal(0, 0.4, given.shape).astype("f4") for given in cpu.get_inputs()}
error = close("output", gpu.run(None, inputs)[0], cpu.run(None, inputs)[0], 1e-4)
result(f"error against the CPU: {error:.1g}")

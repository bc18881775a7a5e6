"""Deno's WebGPU: half floats, a storage texture, and a multisampled, stencilled scene."""

# conda: deno deno=2.8.0
# picture: 16 0.5
from pathlib import Path

import numpy as np
from PIL import Image

from harness.client import CACHE, close, device, program, result

SCRIPT = """
const adapter = await navigator.gpu.requestAdapter();
console.log(adapter.info.description);
const gpu = await adapter.requestDevice({requiredFeatures: ["shader-f16"]});
gpu.onuncapturederror = (event) => { console.error(event.error.message); Deno.exit(1); };
const B = GPUBufferUsage, T = GPUTextureUsage, encoder = gpu.createCommandEncoder();
const module = gpu.createShaderModule({code: `enable f16;
@group(0) @binding(0) var<storage, read_write> sums: array<f16>;
@group(0) @binding(1) var pattern: texture_storage_2d<rgba8unorm, write>;
var<workgroup> parts: array<f32, 64>;
@compute @workgroup_size(64)
fn fill(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_index) l: u32) {
  textureStore(pattern, g.xy, vec4f(0.5 + 0.5 * sin(vec2f(g.xy) / 3), f32((g.x ^ g.y) & 8) / 8, 1));
  parts[l] = sqrt(f32(g.x * g.y));
  for (var step = 32u; step > 0; step /= 2) { workgroupBarrier(); if l < step { parts[l] += parts[l + step]; } }
  if l == 0 { sums[g.y] = f16(parts[0]) * 0.5h; }
}
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;
struct Corner { @builtin(position) at: vec4f, @location(0) uv: vec2f }
@vertex fn place(@builtin(vertex_index) v: u32, @builtin(instance_index) i: u32) -> Corner {
  let angle = f32(i) * 0.9 + f32(v) * 2.1;
  let uv = vec2f(cos(angle), sin(angle));
  return Corner(vec4f(uv * (0.5 + f32(i) / 8), 0.4 + 0.3 * uv.x * cos(f32(i)), 1 + 0.3 * uv.y), uv);
}
@fragment fn shade(corner: Corner) -> @location(0) vec4f { return textureSample(image, smoothly, corner.uv); }`});
const group = (pipeline, ...resources) => gpu.createBindGroup({
  layout: pipeline.getBindGroupLayout(0), entries: resources.map((resource, binding) => ({binding, resource}))});
const texture = (size, format, usage, sampleCount = 1) => gpu.createTexture({size, format, usage, sampleCount});

const sums = gpu.createBuffer({size: 128, usage: B.STORAGE | B.COPY_SRC});
const pattern = texture([64, 64], "rgba8unorm", T.STORAGE_BINDING | T.TEXTURE_BINDING).createView();
const fill = gpu.createComputePipeline({layout: "auto", compute: {module}});
const work = encoder.beginComputePass();
work.setPipeline(fill); work.setBindGroup(0, group(fill, {buffer: sums}, pattern));
work.dispatchWorkgroups(1, 64); work.end();

const size = [256, 256], format = "rgba8unorm-srgb", depth = "depth24plus-stencil8";
const twice = {compare: "greater", passOp: "increment-clamp"};
const scene = gpu.createRenderPipeline({layout: "auto", vertex: {module}, fragment: {module, targets: [{format}]},
  multisample: {count: 4},
  depthStencil: {format: depth, depthWriteEnabled: true, depthCompare: "less", stencilFront: twice, stencilBack: twice}});
const target = texture(size, format, T.RENDER_ATTACHMENT | T.COPY_SRC);
const draw = encoder.beginRenderPass({
  colorAttachments: [{view: texture(size, format, T.RENDER_ATTACHMENT, 4).createView(), loadOp: "clear",
    resolveTarget: target.createView(), storeOp: "discard", clearValue: [0, 0.02, 0.1, 1]}],
  depthStencilAttachment: {view: texture(size, depth, T.RENDER_ATTACHMENT, 4).createView(), depthClearValue: 1,
    depthLoadOp: "clear", depthStoreOp: "discard", stencilLoadOp: "clear", stencilStoreOp: "discard"}});
const sampler = gpu.createSampler({magFilter: "linear", minFilter: "linear", addressModeU: "mirror-repeat"});
draw.setPipeline(scene); draw.setBindGroup(0, group(scene, pattern, sampler)); draw.setStencilReference(2);
draw.draw(3, 6); draw.end();

const out = gpu.createBuffer({size: 256 * 1024 + 128, usage: B.COPY_DST | B.MAP_READ});
encoder.copyTextureToBuffer({texture: target}, {buffer: out, bytesPerRow: 1024}, size);
encoder.copyBufferToBuffer(sums, 0, out, 256 * 1024, 128);
gpu.queue.submit([encoder.finish()]);
await out.mapAsync(GPUMapMode.READ);
Deno.writeFileSync("out.bin", new Uint8Array(out.getMappedRange()));
"""
Path("scene.js").write_text(SCRIPT)
deno = (CACHE / "deno/bin/deno", "run", "--unstable-webgpu", "--allow-write")
name, _ = program(*deno, "scene.js", DENO_WEBGPU_BACKEND="vulkan", DENO_NO_UPDATE_CHECK="1")
device(name)
out = np.fromfile("out.bin", "u1")
Image.fromarray(out[:-128].reshape(256, 256, 4)).save("scene.png")
close("sums", out[-128:].view("f2"), np.sqrt(np.outer(range(64), range(64))).sum(axis=1) / 2, 1e-3)
result("half-float sums match the CPU")

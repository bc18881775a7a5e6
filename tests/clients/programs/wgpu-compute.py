"""wgpu-py: padded structs, shared memory, atomics, an indirect dispatch and an exact render."""

# pip: wgpu==0.33.0
import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from harness.client import close, device, result, same

set_instance_extras(backends=["Vulkan"])
adapter = wgpu.gpu.request_adapter_sync()
device(adapter.info["device"])
# The limits that WebGPU promises, which is what a program gets that asks for nothing.
gpu = adapter.request_device_sync(
    required_limits={
        "max-storage-buffers-per-shader-stage": 8,
        "max-compute-invocations-per-workgroup": 256,
        "max-texture-dimension-2d": 8192,
        "max-color-attachments": 8,
    }
)
rng = np.random.default_rng(1)
B = wgpu.BufferUsage


def buffer(array: np.ndarray, usage: int = B.STORAGE) -> wgpu.GPUBuffer:
    return gpu.create_buffer_with_data(data=array.tobytes(), usage=usage | B.COPY_SRC)


def read(source: wgpu.GPUBuffer, dtype: str) -> np.ndarray:
    return np.frombuffer(gpu.queue.read_buffer(source), dtype)


def dispatch(code: str, buffers: list[wgpu.GPUBuffer], groups: tuple[int, int, int]) -> None:
    pipeline = gpu.create_compute_pipeline(layout="auto", compute={"module": gpu.create_shader_module(code=code)})
    group = gpu.create_bind_group(
        layout=pipeline.get_bind_group_layout(0),
        entries=[{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(buffers)],
    )
    encoder = gpu.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups_indirect(buffer(np.array(groups, "u4"), B.INDIRECT), 0)
    work.end()
    gpu.queue.submit([encoder.finish()])


# Structs with holes: the shader must leave the padding bytes alone.
body = np.dtype(
    {
        "names": ["pos", "mass", "vel", "spin"],
        "offsets": [0, 12, 16, 32],
        "itemsize": 80,
        "formats": [("f4", 3), "f4", ("f4", 3), ("f4", (3, 4))],
    }
)
raw = rng.uniform(-1, 1, (4096, 20)).astype("f4")
bodies, want = buffer(raw), raw.copy()
view = want.view(body)[:, 0]
view["pos"] += np.einsum("ncr,nc->nr", view["spin"][:, :, :3], view["vel"]) * view["mass"][:, None] * 0.25
dispatch(
    """
struct Body { pos: vec3f, mass: f32, vel: vec3f, spin: mat3x3f }
@group(0) @binding(0) var<storage, read_write> b: array<Body>;
@group(0) @binding(1) var<uniform> dt: vec4f;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) g: vec3u) {
  if g.x < arrayLength(&b) { b[g.x].pos += b[g.x].spin * b[g.x].vel * b[g.x].mass * dt.z; }
}""",
    [bodies, buffer(np.array([9, 9, 0.25, 9], "f4"), B.UNIFORM)],
    (65, 1, 1),
)
got = read(bodies, "f4").reshape(raw.shape)
close("structs", got, want, 1e-6)
same("untouched members and padding", got[:, 3:], raw[:, 3:])

a, b = rng.uniform(-1, 1, (2, 512, 512)).astype("f4")
product = buffer(np.zeros_like(a))
dispatch(
    """
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
var<workgroup> ta: array<array<f32, 16>, 16>;
var<workgroup> tb: array<array<f32, 16>, 16>;
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_id) l: vec3u) {
  var sum = 0.0;
  for (var t = 0u; t < 512; t += 16) {
    ta[l.y][l.x] = a[g.y * 512 + t + l.x];
    tb[l.y][l.x] = b[(t + l.y) * 512 + g.x];
    workgroupBarrier();
    for (var k = 0; k < 16; k++) { sum += ta[l.y][k] * tb[k][l.x]; }
    workgroupBarrier();
  }
  c[g.y * 512 + g.x] = sum;
}""",
    [buffer(a), buffer(b), product],
    (32, 32, 1),
)
error = close("matmul", read(product, "f4").reshape(a.shape), a.astype("f8") @ b, 1e-5)

data = rng.integers(0, 256, 1 << 22, "u1")
bins = buffer(np.zeros(256, "u4"))
dispatch(
    """
@group(0) @binding(0) var<storage> data: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>, 256>;
var<workgroup> near: array<atomic<u32>, 256>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_index) l: u32) {
  atomicStore(&near[l], 0);
  workgroupBarrier();
  for (var i = 0u; i < 32; i += 8) { atomicAdd(&near[extractBits(data[g.x], i, 8)], 1); }
  workgroupBarrier();
  atomicAdd(&bins[l], atomicLoad(&near[l]));
}""",
    [buffer(data), bins],
    (4096, 1, 1),
)
same("histogram", read(bins, "u4"), np.bincount(data))

# Depth-tested instanced rectangles on pixel boundaries have exactly one right picture.
rects = np.concatenate(
    [
        corner := rng.integers(0, 200, (200, 2)),
        corner + rng.integers(1, 56, (200, 2)),
        rng.permutation(200)[:, None] + 1,
    ],
    axis=1,
).astype("u4")
want = np.full((256, 256), 255, "u4")
for x0, y0, x1, y1, z in rects:
    want[y0:y1, x0:x1] = np.minimum(want[y0:y1, x0:x1], z)
module = gpu.create_shader_module(
    code="""
struct Out { @builtin(position) p: vec4f, @location(0) @interpolate(flat) z: u32 }
@vertex fn vs(@builtin(vertex_index) v: u32, @location(0) r: vec4u, @location(1) z: u32) -> Out {
  let p = vec2f(select(r.xy, r.zw, vec2((v & 1) != 0, v > 1))) / 128 - 1;
  return Out(vec4f(p.x, -p.y, f32(z) / 256, 1), z);
}
@fragment fn fs(o: Out) -> @location(0) u32 { return o.z; }"""
)
pipeline = gpu.create_render_pipeline(
    layout="auto",
    primitive={"topology": "triangle-strip"},
    vertex={
        "module": module,
        "buffers": [
            {
                "array_stride": 20,
                "step_mode": "instance",
                "attributes": [
                    {"format": "uint32x4", "offset": 0, "shader_location": 0},
                    {"format": "uint32", "offset": 16, "shader_location": 1},
                ],
            }
        ],
    },
    depth_stencil={"format": "depth24plus", "depth_write_enabled": True, "depth_compare": "less"},
    fragment={"module": module, "targets": [{"format": "r32uint"}]},
)
color, depth = (
    gpu.create_texture(size=(256, 256, 1), format=f, usage=u)
    for f, u in (("r32uint", "RENDER_ATTACHMENT|COPY_SRC"), ("depth24plus", "RENDER_ATTACHMENT"))
)
encoder = gpu.create_command_encoder()
draw = encoder.begin_render_pass(
    color_attachments=[
        {"view": color.create_view(), "clear_value": (255, 0, 0, 0), "load_op": "clear", "store_op": "store"}
    ],
    depth_stencil_attachment={
        "view": depth.create_view(),
        "depth_clear_value": 1,
        "depth_load_op": "clear",
        "depth_store_op": "discard",
    },
)
draw.set_pipeline(pipeline)
draw.set_vertex_buffer(0, buffer(rects, B.VERTEX))
draw.draw(4, len(rects))
draw.end()
gpu.queue.submit([encoder.finish()])
pixels = gpu.queue.read_texture({"texture": color}, {"bytes_per_row": 1024}, (256, 256, 1))
same("render", np.frombuffer(pixels, "u4").reshape(256, 256), want)
result(f"structs, histogram and render match the CPU; matmul error {error:.1g}")

"""SlangPy: one struct in a constant buffer, a structured buffer and behind a pointer; derivatives."""

# pip: slangpy==0.43.1
import numpy as np
import slangpy as spy

from harness.client import close, device, result, same

SOURCE = """
struct Item { float3 pos; float weight[2]; float2 uv; uint id; };
ConstantBuffer<Item> constant;
StructuredBuffer<Item, Std430DataLayout> structured;
uniform Item* pointer;
RWStructuredBuffer<float4> sums;

float digest(Item i) { return dot(i.pos, float3(1, 2, 3)) + 4 * i.weight[0] + 5 * i.weight[1] + 6 * i.uv.y + i.id; }

[shader("compute")] [numthreads(64, 1, 1)]
void main(uint3 t : SV_DispatchThreadID) {
    sums[t.x] = float4(digest(constant), digest(structured[t.x]), digest(pointer[t.x]), WaveActiveMax(7));
}

[Differentiable] float curve(float x) { return sin(3 * x) * exp(-x * x); }
float slope(float x) { var p = diffPair(x); bwd_diff(curve)(p, 1); return p.d; }
"""
gpu = spy.create_device(spy.DeviceType.vulkan, enable_hot_reload=False)
device(gpu.info.adapter_name)
module = gpu.load_module_from_source("layouts", SOURCE)
kernel = gpu.create_compute_kernel(gpu.link_program([module], [module.entry_point("main")]))
rng = np.random.default_rng(4)
COUNT = 4096


def items(offsets: list[int], size: int) -> tuple[spy.Buffer, np.ndarray]:
    layout = np.dtype(
        {
            "names": ["pos", "weight", "uv", "id"],
            "offsets": offsets,
            "itemsize": size,
            "formats": [("f4", 3), ("f4", 2), ("f4", 2), "u4"],
        }
    )
    array = np.full(COUNT * size, 0xFF, "u1").view(layout)  # padding reads as NaN
    for name in layout.names or ():
        array[name] = rng.integers(0, 100, array[name].shape)
    digest = array["pos"] @ [1, 2, 3] + array["weight"] @ [4, 5] + 6 * array["uv"][:, 1] + array["id"]
    usage = spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access
    return gpu.create_buffer(usage=usage, data=array.view("u1")), digest


std430, want_std430 = items([0, 12, 24, 32], 48)
scalar, want_scalar = items([0, 12, 20, 28], 32)
sums = gpu.create_buffer(size=COUNT * 16, usage=spy.BufferUsage.unordered_access)
kernel.dispatch(
    thread_count=[COUNT, 1, 1],
    vars={
        "constant": {"pos": [1, 2, 3], "weight": [4, 5], "uv": [9, 6], "id": 7},
        "structured": std430,
        "pointer": scalar.device_address,
        "sums": sums,
    },
)
got = sums.to_numpy().view("f4").reshape(COUNT, 4)
same("std140 constant buffer", got[:, 0], np.full(COUNT, 98))
same("std430 structured buffer", got[:, 1], want_std430)
same("scalar layout behind a pointer", got[:, 2], want_scalar)
same("wave maximum", got[:, 3], np.full(COUNT, 7))

x = np.linspace(-1, 1, 100000, dtype="f4")
slopes = spy.Module(module).slope(x, _result="numpy")
error = close("derivative", slopes, (3 * np.cos(3 * x) - 2 * x * np.sin(3 * x)) * np.exp(-x * x), 2e-3)
gpu.close()
result(f"std140, std430 and scalar layouts exact; derivative error {error:.1g}")

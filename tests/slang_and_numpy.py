"""Gives `softlane dispatch` and `softlane render` what Slang's compiler and NumPy really write.

Needs the wheels slangpy, numpy and pillow.
usage: python tests/slang_and_numpy.py SOFTLANE
"""

import ctypes
import importlib.metadata
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

SOFTLANE = Path(sys.argv.pop(1)).resolve()

COMPUTE = """
struct Particle { float3 position; float mass; float2 velocity; }
struct Params { float4x4 transform; float weights[3]; bool on; }
ConstantBuffer<Params> params;
StructuredBuffer<float> offsets;
RWStructuredBuffer<Particle> particles;
uniform float gain;
[vk::constant_id(3)] const int EXTRA = 2;

[shader("compute")] [numthreads(4, 1, 1)]
void move(uint3 id : SV_DispatchThreadID, uniform float bias) {
    uint i = id.x;
    particles[i].position = mul(params.transform, float4(particles[i].position, 1)).xyz + offsets[i] * gain + bias;
    if (params.on) particles[i].mass += params.weights[i % 3] + EXTRA;
}

[shader("compute")] [numthreads(4, 1, 1)]
void stop(uint3 id : SV_DispatchThreadID) { particles[id.x].velocity.y = 0; }
"""

GRAPHICS = """
struct Material { float4x4 mvp; Texture2D albedo; SamplerState filter; }
ParameterBlock<Material> material;
struct In { float3 position : POSITION; float2 uv : TEXCOORD0; }
struct Out { float4 position : SV_Position; float2 uv : TEXCOORD0; }

[shader("vertex")] Out place(In v) { return { mul(material.mvp, float4(v.position, 1)), v.uv }; }
[shader("fragment")] float4 paint(Out v) : SV_Target { return material.albedo.Sample(material.filter, v.uv); }
"""


def slangc(source: str, *options: str) -> None:
    """Writes `shader.spv`. The wheel has the compiler as a library, which takes the arguments of `slangc`."""
    files = importlib.metadata.files("slangpy") or []
    slang = ctypes.CDLL(str(next(file for file in files if file.name.startswith("libslang-compiler")).locate()))
    slang.spCreateSession.restype = slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    request = ctypes.c_void_p(slang.spCreateCompileRequest(ctypes.c_void_p(slang.spCreateSession(None))))
    Path("shader.slang").write_text(source)
    words = [word.encode() for word in ("shader.slang", "-target", "spirv", "-o", "shader.spv", *options)]
    arguments = (ctypes.c_char_p * len(words))(*words)
    if slang.spProcessCommandLineArguments(request, arguments, len(words)) or slang.spCompile(request):
        raise RuntimeError(slang.spGetDiagnosticOutput(request).decode())
    # The code is in a COM object, whose fourth and fifth methods give its address and its size.
    blob = ctypes.c_void_p()
    slang.spGetTargetCodeBlob(request, 0, ctypes.byref(blob))
    methods = ctypes.cast(blob, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    address, size = (ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_void_p)(methods[index])(blob) for index in (3, 4))
    Path("shader.spv").write_bytes(ctypes.string_at(address, size))


def softlane(arguments: str) -> None:
    subprocess.run([SOFTLANE, *arguments.split()], check=True, timeout=120)


class RealTools(unittest.TestCase):
    def test_dispatch(self) -> None:
        random = np.random.default_rng(1)
        fields = [("velocity", ">f2", 2), ("mass", "f8"), ("position", "i2", 3)]
        particles = np.zeros(4, np.dtype(fields, align=True))
        particles["velocity"], particles["position"] = 0.5, random.integers(-9, 9, (4, 3))
        transform, offsets = random.integers(-9, 9, (4, 4)), np.arange(4.0)
        np.save("particles", particles)
        np.save("transform", np.asfortranarray(transform))
        np.save("offsets", offsets)
        for options in (["-matrix-layout-column-major"], ["-matrix-layout-row-major", "-g"]):
            slangc(COMPUTE, *options)
            softlane(
                "dispatch shader.spv --entry move --entry stop --groups 1 -b particles=particles.npy"
                " -b params.transform=transform.npy -b offsets=offsets.npy -s params.weights=10,20,30"
                " -s params.on=true -s gain=100 -s bias=0.5 -s EXTRA=1 -o moved.npy --check"
            )
            moved = np.load("moved.npy")
            position = particles["position"] @ transform[:3, :3].T + transform[:3, 3] + offsets[:, None] * 100 + 0.5
            np.testing.assert_array_equal(moved["position"], position)
            np.testing.assert_array_equal(moved["mass"], [11, 21, 31, 11])
            np.testing.assert_array_equal(moved["velocity"], [[0.5, 0]] * 4)

    def test_render(self) -> None:
        slangc(GRAPHICS)
        texels = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
        Image.fromarray(texels).save("albedo.png")
        corners = "".join(f"v {x} {y} 0\nvt {x} {y}\n" for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
        Path("square.obj").write_text(corners + "f 1/1 2/2 3/3 4/4\n")
        softlane("render shader.spv --mesh square.obj --eye 0,0,1 -t albedo=albedo.png,nearest --size 8 -o out.png")
        np.testing.assert_array_equal(np.array(Image.open("out.png"))[2:6:3, 2:6:3, :3], texels)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        unittest.main()

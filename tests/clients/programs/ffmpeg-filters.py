"""FFmpeg: Vulkan filters and the compute FFV1 encoder against its CPU code; a libplacebo upscale.

The flip filters are left out: in this version they write one pixel too far.
"""

# conda: conda ffmpeg=9.0.2
# picture: 6 0.5
import re

import numpy as np

from harness.client import CACHE, device, program, require, result, same

SOURCE = ("-f", "lavfi", "-i", "testsrc2=size=320x240:rate=5:duration=1")
VULKAN = ("-init_hw_device", "vulkan=vk:0", "-filter_hw_device", "vk")


def ffmpeg(*arguments: str) -> None:
    _, log = program(CACHE / "conda/bin/ffmpeg", "-hide_banner", "-nostdin", "-y", "-v", "verbose", *arguments)
    for name in re.findall(r"Device \d+ selected: (.*)", log):
        device(name)


def frames(*arguments: str) -> np.ndarray:
    ffmpeg(*arguments, "-f", "rawvideo", "frames.raw")
    return np.fromfile("frames.raw", "u1").astype(int)


def both(pixels: str, on_vulkan: str, on_cpu: str) -> tuple[np.ndarray, np.ndarray]:
    return (
        frames(*VULKAN, *SOURCE, "-vf", f"format={pixels},hwupload,{on_vulkan},hwdownload,format={pixels}"),
        frames(*SOURCE, "-vf", f"format={pixels},{on_cpu}"),
    )


for name, pixels, on_vulkan, on_cpu in (
    ("scale", "rgba", "scale_vulkan=160:120", "format=gbrp,scale=160:120:flags=area,format=rgba"),
    ("nlmeans", "yuv420p", "nlmeans_vulkan=r=5", "nlmeans=r=5"),
):
    got, want = both(pixels, on_vulkan, on_cpu)
    require(got.shape == want.shape, f"{name}: wrong size")
    off = np.abs(got - want)
    require(
        off.max() <= 6 and off.mean() < 0.3, f"{name}: up to {off.max()} levels from the CPU's, mean {off.mean():.2f}"
    )

ffmpeg(*VULKAN, *SOURCE, "-vf", "format=yuv444p,hwupload", "-c:v", "ffv1_vulkan", "lossless.mkv")
same("FFV1 round trip", frames("-i", "lossless.mkv"), frames(*SOURCE, "-vf", "format=yuv444p"))

ffmpeg(
    *VULKAN,
    *SOURCE,
    "-vf",
    "format=yuv420p,hwupload,libplacebo=w=640:h=480:upscaler=ewa_lanczos:dithering=none"
    ":format=rgba,hwdownload,format=rgba",
    "-frames:v",
    "1",
    "-update",
    "1",
    "libplacebo.png",
)
result("scale and nlmeans match the CPU; FFV1 is lossless")

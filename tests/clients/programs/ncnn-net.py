"""ncnn: a small convolutional network with random weights, on Vulkan and on ncnn's CPU code."""

# apt: vulkan-tools
# pip: --no-deps ncnn==1.0.20261020
import ncnn
import numpy as np

from harness.client import DRIVER, close, device, program, require, result

LAYERS = """7767517
12 13
Input in 0 1 in
Convolution c1 1 1 in c1 0=16 1=3 3=2 4=1 5=1 6=432 9=1
Split split 1 2 c1 left right
ConvolutionDepthWise dw 1 1 left dw 0=16 1=3 4=1 5=1 6=144 7=16 9=1
Convolution pw 1 1 dw pw 0=16 1=1 5=1 6=256
BinaryOp add 2 1 pw right add 0=0
Pooling pool 1 1 add pool 0=0 1=2 2=2
Convolution c2 1 1 pool c2 0=32 1=3 4=1 5=1 6=4608
Swish swish 1 1 c2 features
Pooling mean 1 1 features mean 0=1 4=1
InnerProduct fc 1 1 mean fc 0=10 1=1 2=320
Softmax softmax 1 1 fc out 0=0 1=1
"""
rng = np.random.default_rng(3)
with open("net.bin", "wb") as weights:
    for count, outputs in ((432, 16), (144, 16), (256, 16), (4608, 32), (320, 10)):
        weights.write(bytes(4))  # tag: plain floats follow
        weights.write(rng.normal(0, (2 * outputs / count) ** 0.5, count).astype("f4").tobytes())
        weights.write(rng.normal(0, 0.1, outputs).astype("f4").tobytes())
with open("net.param", "w") as param:
    param.write(LAYERS)
image = rng.uniform(-1, 1, (3, 128, 128)).astype("f4")

require(ncnn.get_gpu_count() > 0, "ncnn found no Vulkan device")
# ncnn reads the manifest and opens the library itself, so the loader logs nothing. Instead: the
# library must be in this process, and the device must have the name that vulkaninfo sees.
with open("/proc/self/maps") as maps:
    require(DRIVER.name and str(DRIVER) in maps.read(), "ncnn fell back to another driver")
program("vulkaninfo", "--summary")
device(ncnn.get_gpu_info(0).device_name())


def infer(vulkan: bool, half: bool) -> list[np.ndarray]:
    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_vulkan_compute = vulkan
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = half
    net.opt.use_bf16_storage = False
    if vulkan:
        net.set_vulkan_device(0)
    require(net.load_param("net.param") == 0 and net.load_model("net.bin") == 0, "ncnn did not load the network")
    require(net.opt.use_vulkan_compute == vulkan, "ncnn fell back to the CPU")
    blobs = []
    with net.create_extractor() as extractor:
        extractor.input("in", ncnn.Mat(image).clone())
        for name in ("features", "out"):
            status, blob = extractor.extract(name)
            require(status == 0, f"extracting {name} gave {status}")
            blobs.append(np.array(blob))
    net.clear()
    return blobs


want = infer(False, False)
errors = [
    max(close(f"fp{bits}", got, right, tolerance) for got, right in zip(infer(True, bits == 16), want))
    for bits, tolerance in ((32, 1e-4), (16, 3e-2))
]
ncnn.destroy_gpu_instance()
result(f"error against the CPU: fp32 {errors[0]:.1g}, fp16 options {errors[1]:.1g}")

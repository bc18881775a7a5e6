"""Chromium's WebGPU, which takes a driver only if it can share images: a canvas drawn by Dawn and read by the page."""

# apt: chromium
import base64
import io
import re
from pathlib import Path

import numpy as np
from PIL import Image

from harness.client import CHROMIUM, device, program, require, result, same

PAGE = """<!doctype html><canvas id=c width=200 height=100></canvas><script type=module>
try {
  const adapter = await navigator.gpu.requestAdapter(), gpu = await adapter.requestDevice();
  const context = c.getContext("webgpu"), format = "rgba8unorm";
  context.configure({device: gpu, format});
  const module = gpu.createShaderModule({code: `
    @vertex fn cover(@builtin(vertex_index) v: u32) -> @builtin(position) vec4f {
      return vec4f(vec2f(vec2(v & 1, v >> 1)) * 4 - 1, 0, 1);
    }
    @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) vec4f {
      return vec4f(floor(at.xy), f32(u32(at.x) ^ u32(at.y)), 255) / 255;
    }`});
  const encoder = gpu.createCommandEncoder(), view = context.getCurrentTexture().createView();
  const pass = encoder.beginRenderPass({colorAttachments: [{view, loadOp: "clear", storeOp: "store"}]});
  pass.setPipeline(gpu.createRenderPipeline({layout: "auto", vertex: {module}, fragment: {module, targets: [{format}]}}));
  pass.draw(3); pass.end(); gpu.queue.submit([encoder.finish()]);
  console.log(`OK|${adapter.info.description}|${c.toDataURL().split(",")[1]}|`);
} catch (error) { console.log("ERROR " + error); }
window.close();
</script>"""
Path("page.html").write_text(PAGE)
WEBGPU = ["--enable-gpu", "--enable-features=Vulkan", "--enable-unsafe-webgpu", "--enable-webgpu-developer-features"]
WEBGPU += ["--disable-vulkan-surface", "--enable-logging=stderr"]
_, log = program(*CHROMIUM, *WEBGPU, "page.html", SOFTLANE_DEVICE_TYPE="integrated")
found = re.findall(r'"OK\|(.*)\|(.*)\|', log)
require(found, " ".join(re.findall(r"CONSOLE.*", log)) or "the page said nothing")
name, picture = found[0]
device(name)
y, x = np.mgrid[:100, :200]
got = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB"))
same("the canvas", got, np.stack([x, y, x ^ y], axis=2))
result("the canvas is exact")

"""mpv's two renderers, on Xlib and on Wayland: an upscaled picture, read back from the screen."""

# apt: mpv
# display: wayland
import os

import numpy as np
from PIL import Image

from harness.client import result, wait_for_screen

y, x = np.mgrid[:240, :320]
waves = np.stack([np.sin(x / 3), np.cos(y / 4), np.sin(x * y / 900)], axis=2)
source = Image.fromarray((128 + 100 * waves).astype("u1"))
source.save("source.png")
want = np.asarray(source.resize((800, 600), Image.Resampling.LANCZOS), int)


def is_upscaled(screen: Image.Image) -> bool:
    """The two differ in how they treat the edges."""
    return bool(np.abs(screen - want)[8:-8, 8:-8].max() <= 3)


# mpv passes over CPU devices.
os.environ["SOFTLANE_DEVICE_TYPE"] = "integrated"
MPV = ["mpv", "source.png", "--no-config", "--gpu-api=vulkan", "--scale=lanczos", "--image-display-duration=inf"]
MPV += ["--osd-level=0", "--osc=no", "--geometry=800x600+0+0"]
wait_for_screen([*MPV, "--vo=gpu", "--gpu-context=x11vk"], is_upscaled)
wait_for_screen([*MPV, "--vo=gpu-next", "--gpu-context=waylandvk"], is_upscaled)
result("both renderers match the CPU's Lanczos filter")

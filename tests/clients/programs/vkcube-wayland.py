"""vkcube on Weston, which resizes it: what the compositor shows must be one of the presented frames."""

# apt: vulkan-tools
# display: wayland
import os
import signal
import time
from pathlib import Path

from PIL import ImageGrab

from harness.client import require, result, same
from harness.compare import load
from harness.process import running

# The cube turns once in 90 frames, so these show it from every side.
FRAMES = range(1, 100)
wanted = "\n".join(f"{frame}={Path(f'frame{frame}.png').absolute()}" for frame in FRAMES)
with running(["vkcube-wayland"], env=os.environ | {"SOFTLANE_SCREENSHOT": wanted}) as cube:
    while not Path("frame10.png").exists():
        require(cube.poll() is None, "vkcube ended early")
        time.sleep(0.01)
    cube.send_signal(signal.SIGSTOP)
    time.sleep(0.5)
    ImageGrab.grab().save("window.png")
    cube.kill()

window = load("window.png")
frames = [frame for frame in map(load, Path().glob("frame*.png")) if frame.shape == window.shape]
require(frames, "no frame has the screen's size")
same("the window", window, min(frames, key=lambda frame: int((frame != window).sum())))
result("the compositor shows a presented frame exactly")

"""vkcube in a window: XCB surface, FIFO swapchain; the picture is read back from the X server."""

# apt: vulkan-tools libx11-6
# display: x11
# picture: 12 0.5
import ctypes as c
import re

from PIL import ImageGrab

from harness.client import IS_REFERENCE, device, program, result

# A window without a background keeps whatever was last shown above it, so the last frame
# outlives vkcube.
x = c.CDLL("libX11.so.6")
x.XOpenDisplay.restype = c.c_void_p
x.XDefaultRootWindow.restype = x.XCreateSimpleWindow.restype = c.c_ulong
display = c.c_void_p(x.XOpenDisplay(None))
zero = c.c_ulong(0)
keeper = c.c_ulong(
    x.XCreateSimpleWindow(display, c.c_ulong(x.XDefaultRootWindow(display)), 0, 0, 800, 600, 0, zero, zero)
)
x.XSetWindowBackgroundPixmap(display, keeper, zero)
x.XMapWindow(display, keeper)
x.XSync(display, 0)

# A driver may drop the frames still queued when the swapchain is destroyed, and lavapipe does so at
# random. The cube turns once in 90 frames, so the reference collects the neighbours of frame 10.
seen: set[bytes] = set()
for frames in [10, 7, 8, 9, 11] * 7 if IS_REFERENCE else [100]:
    out, err = program("vkcube", "--c", str(frames))
    device(" ".join(re.findall(r"Selected GPU.*", out + err)))
    picture = ImageGrab.grab((100, 100, 600, 600))
    if picture.tobytes() not in seen:
        picture.save(f"cube~{len(seen)}.png" if seen else "cube.png")
        seen.add(picture.tobytes())
result("100 frames presented")

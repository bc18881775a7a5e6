"""vkd3d, Wine's Direct3D 12 on Vulkan: its demo's triangle, read back from the X server."""

# apt: vkd3d-demos
# display: x11
# picture: 2 0.1
from harness.client import result, wait_for_screen

wait_for_screen(["vkd3d-triangle"], lambda screen: screen.getcolors(100) is None)
result("a frame of Direct3D 12")

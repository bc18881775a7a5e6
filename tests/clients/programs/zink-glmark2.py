"""glmark2 on Mesa's Zink (OpenGL on Vulkan), judged by glmark2's own table of expected pixels."""

# apt: glmark2-x11 libgl1-mesa-dri libglx-mesa0
# display: x11
import re

from harness.client import DRIVER, IS_SOFTLANE, device, program, require, result

# Mesa's GLX loads the system's XCB libraries first. A driver that needs the newer ones shipped
# beside it (conda-forge's lavapipe does) then fails to load, so those go in front.
bundled = [path for name in ("dri3", "present") for path in DRIVER.parent.glob(f"libxcb-{name}.so.0")]
out, _ = program(
    "glmark2",
    "--validate",
    MESA_LOADER_DRIVER_OVERRIDE="zink",
    GALLIUM_DRIVER="zink",
    LIBGL_ALWAYS_SOFTWARE="1",
    LD_PRELOAD=":".join(map(str, bundled)),
)
renderer = " ".join(re.findall(r"GL_RENDERER:\s*(.*)", out))
require(renderer.startswith("zink"), f"not on Zink: {renderer}")
device(renderer)
wrong = re.findall(r"^(\[.*): Validation: Failure", out, re.MULTILINE)
require(not wrong, f"{len(wrong)} scenes wrong: {' '.join(wrong)}")
right = out.count("Validation: Success")
require(right >= 27, f"only {right} of 27 scenes validated")
version = re.findall(r"GL_VERSION:\s*(\S+)", out)[0]
require(version == "4.6" or not IS_SOFTLANE, f"OpenGL {version}, not 4.6")
result(f"{right} scenes validated on OpenGL {version}")

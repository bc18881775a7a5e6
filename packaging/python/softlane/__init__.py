"""softlane, a Vulkan driver that runs on CPUs.

To run a test suite on it, put this in `conftest.py`:

    import os
    import softlane

    os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = softlane.manifest_path()
"""

from pathlib import Path

__all__ = ["command_path", "driver_path", "manifest_path"]

_ROOT = Path(__file__).resolve().parent


def manifest_path() -> str:
    """The driver's manifest, for the Vulkan loader's `VK_DRIVER_FILES`."""
    return str(_ROOT / "lib/softlane/softlane_icd.json")


def driver_path() -> str:
    """The driver's library, for programs that open it without the loader."""
    return str(_ROOT / "lib/softlane/libvulkan_softlane.so")


def command_path() -> str:
    """The `softlane` command."""
    return str(_ROOT / "bin/softlane")

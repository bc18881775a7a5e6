"""What the clients' scripts share. The runner starts each in an empty folder, and reads the lines printed here."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageGrab
from PIL.Image import Image

from harness.process import running

CACHE = Path(os.environ["CLIENT_CACHE"])
DRIVER = Path(os.environ["CLIENT_DRIVER"])
IS_SOFTLANE = "softlane" in DRIVER.name
IS_REFERENCE = bool(os.environ.get("CLIENT_REFERENCE"))

CHROMIUM = ["chromium", "--headless", "--disable-quic", "--no-first-run", "--disable-background-networking"]
CHROMIUM += ["--disable-component-update", "--disable-sync", f"--user-data-dir={Path('profile').absolute()}"]
CHROMIUM += ["--use-gl=angle", "--use-angle=vulkan", "--ignore-gpu-blocklist", "--disable-gpu-watchdog"]
# As root, it does not start with its sandbox.
CHROMIUM += ["--no-sandbox"] if os.geteuid() == 0 else []


def device(name: str) -> None:
    """The device that the client itself says it used."""
    print(f"\nDEVICE {name}")


def result(text: str) -> None:
    print(f"\nRESULT {text}")


def require(condition: object, message: str) -> None:
    if not condition:
        sys.exit(message)


def same(name: str, got: np.ndarray, want: np.ndarray) -> None:
    require(got.shape == want.shape, f"{name}: shape {got.shape}, not {want.shape}")
    wrong = np.count_nonzero(got != want)
    require(wrong == 0, f"{name}: {wrong} of {want.size} values differ from the CPU's")


def close(name: str, got: ArrayLike, want: np.ndarray, tolerance: float) -> float:
    """Checks and returns the largest error, relative to the largest expected value."""
    require(np.shape(got) == want.shape, f"{name}: shape {np.shape(got)}, not {want.shape}")
    error = float(np.abs(np.asarray(got, np.float64) - want).max() / np.abs(want).max())
    require(error <= tolerance, f"{name}: error {error:.2g} against the CPU, limit {tolerance:g}")
    return error


def program(*command: str | Path, **env: str) -> tuple[str, str]:
    """Runs a program, copies its messages to the log, and returns its standard output and error."""
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, errors="replace", check=False)
    print(done.stderr, done.stdout[:20000], sep="\n")
    lines = [line for line in (done.stdout + done.stderr).splitlines() if line.strip() and "DRIVER:" not in line[:24]]
    require(done.returncode == 0, f"{Path(command[0]).name} exit {done.returncode}: {' | '.join(lines[-2:])}")
    return done.stdout, done.stderr


def wait_for_screen(command: list[str], is_right: Callable[[Image], object]) -> None:
    """Runs a program until the screen is right. The last look is kept as `screen.png`."""
    with running(command) as process:
        while True:
            screen = ImageGrab.grab()
            screen.save("screen.png", compress_level=1)
            if is_right(screen):
                return
            require(process.poll() is None, f"{command[0]} ended early")
            time.sleep(0.1)

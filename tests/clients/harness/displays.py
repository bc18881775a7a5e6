"""A private 800x600 screen. Each function gives the variables that lead to it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from harness.process import Failure, running


@contextmanager
def x11(runtime: Path, log: IO[str]) -> Iterator[dict[str, str]]:
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]
    with os.fdopen(read) as pipe, running(command, cwd=runtime, pass_fds=[write], stdout=log, stderr=log):
        os.close(write)
        if not (number := pipe.readline().strip()):
            raise Failure("Xvfb did not start")
        yield {"DISPLAY": f":{number}"}


@contextmanager
def wayland(runtime: Path, log: IO[str]) -> Iterator[dict[str, str]]:
    """Weston fills an X screen, from which its picture can be read. Its shell gives each window the whole screen."""
    command = ["weston", "--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman", "--no-config"]
    command += ["--width=800", "--height=600", "--socket=wayland"]
    with x11(runtime, log) as display:
        env = os.environ | display | {"XDG_RUNTIME_DIR": str(runtime)}
        with running(command, env=env, stdout=log, stderr=log) as server:
            while not (runtime / "wayland").exists():
                if server.poll() is not None:
                    raise Failure("weston did not start")
                time.sleep(0.02)
            yield display | {"WAYLAND_DISPLAY": "wayland"}


DISPLAYS = {"x11": x11, "wayland": wayland}

"""The `# key: words` lines of a client's script, and the installing that they ask for."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from harness.process import Failure

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "softlane-clients"
PYTHON = CACHE / "venv/bin/python"
SERVERS = {"x11": ["xvfb"], "wayland": ["xvfb", "weston"]}


@dataclass
class Needs:
    apt: list[str] = field(default_factory=list)
    #: Wheels, and options of pip's.
    pip: list[str] = field(default_factory=list)
    #: The name of an environment, then its packages.
    conda: list[str] = field(default_factory=list)
    #: `x11` or `wayland`.
    display: list[str] = field(default_factory=list)
    #: The levels by which a pixel may differ from lavapipe's, and the percentage of pixels that may differ by more.
    picture: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, script: Path) -> "Needs":
        lines = re.findall(r"^# (apt|pip|conda|display|picture): (.*)$", script.read_text(), re.MULTILINE)
        return cls(**{key: words.split() for key, words in lines})

    def install(self) -> None:
        (CACHE / "stamps").mkdir(parents=True, exist_ok=True)
        debs = ["libvulkan1", *self.apt, *(deb for name in self.display for deb in SERVERS[name])]
        if missing := [deb for deb in debs if not has_deb(deb)]:
            print(f"installing {' '.join(missing)}", file=sys.stderr)
            call("apt-get", "update")
            apt = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300")
            call(*apt, "install", "-y", "--no-install-recommends", *missing)
        if not PYTHON.exists():
            call(sys.executable, "-m", "venv", "--clear", CACHE / "venv")
            for stamp in (CACHE / "stamps").glob("pip-*"):
                stamp.unlink()
        pip = (PYTHON, "-m", "pip", "install", "--only-binary", ":all:")
        options = [word for word in self.pip if word.startswith("-")]
        once("pip", ["numpy", "pillow"], *pip)
        once("pip", [word for word in self.pip if word not in options], *pip, *options)
        if self.conda:
            name, *packages = self.conda
            verb = "install" if (CACHE / name / "conda-meta").exists() else "create"
            once(name, packages, "micromamba", verb, "-y", "-p", CACHE / name, "-c", "conda-forge")


def call(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"install: {Path(command[0]).name}: {(done.stdout + done.stderr).strip()[-300:]}")


def once(kind: str, packages: list[str], *command: str | Path) -> None:
    """Runs `command PACKAGE...` for the packages that the cache does not hold yet."""
    stamps = {package: CACHE / "stamps" / f"{kind}-{package}" for package in packages}
    if missing := [package for package, stamp in stamps.items() if not stamp.exists()]:
        print(f"installing {' '.join(missing)}", file=sys.stderr)
        call(*command, *missing)
        for package in missing:
            stamps[package].touch()


def has_deb(package: str) -> bool:
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.startswith("installed")

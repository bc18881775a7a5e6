"""What Cargo knows of the project."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COMMAND = "softlane"
DRIVER = "libvulkan_softlane.so"
DESCRIPTION = (
    "A Vulkan driver that compiles SPIR-V to SIMD code, and a command that runs shaders and programs on it.\n"
    "Use it to run shaders without a GPU, and to render reference images in CI."
)


def output(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    summary: str
    license: str
    authors: list[str]
    folder: Path

    @classmethod
    def of(cls, package: dict[str, Any]) -> "Crate":
        summary, license = package["description"] or "", package["license"] or ""
        folder = Path(package["manifest_path"]).parent
        return cls(package["name"], package["version"], summary, license, package["authors"], folder)


@dataclass(frozen=True)
class Project:
    crate: Crate
    #: The other people's crates that are linked into the command or the driver.
    dependencies: list[Crate]
    target: Path

    @classmethod
    def load(cls) -> "Project":
        host = output("rustc", "--print=host-tuple").strip()
        metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", host))
        packages = {package["id"]: package for package in metadata["packages"]}
        edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
        root = metadata["resolve"]["root"]
        linked = [root]
        for crate in linked:
            normal = [edge["pkg"] for edge in edges[crate] if any(not kind["kind"] for kind in edge["dep_kinds"])]
            linked.extend(dependency for dependency in normal if dependency not in linked)
        foreign = [Crate.of(packages[crate]) for crate in linked if packages[crate]["source"]]
        foreign.sort(key=lambda crate: crate.name)
        return cls(Crate.of(packages[root]), foreign, Path(metadata["target_directory"]))

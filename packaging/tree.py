"""The files that every package holds, laid out as under /usr."""

import gzip
import json
import shutil
from pathlib import Path

from notices import notices
from project import COMMAND, DRIVER, ROOT, Project, output

DOCS = "share/doc/softlane"
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT", "THIRD-PARTY-NOTICES"]
BINARIES = [f"bin/{COMMAND}", f"lib/softlane/{DRIVER}"]
COMPLETIONS = {
    "bash": "share/bash-completion/completions/softlane",
    "fish": "share/fish/vendor_completions.d/softlane.fish",
    "zsh": "share/zsh/vendor-completions/_softlane",
}


def place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def lay_out(project: Project, build: Path, tree: Path) -> None:
    command, driver = (place(tree / name) for name in BINARIES)
    for binary in (command, driver):
        output("strip", "-o", binary, build / binary.name)

    # The manifest stays out of share/vulkan/icd.d, where every program of a desktop would find it.
    manifest = Path(output(command, "icd").strip())
    content = json.loads(manifest.read_text())
    content["ICD"]["library_path"] = f"./{DRIVER}"
    driver.with_name(manifest.name).write_text(json.dumps(content, indent=2) + "\n")
    manifest.unlink()

    for shell, name in COMPLETIONS.items():
        place(tree / name).write_text(output(command, "completions", shell))
    output(command, "man", tree / "share/man/man1")
    for page in files_below(tree / "share/man"):
        page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()

    place(tree / DOCS / "THIRD-PARTY-NOTICES").write_text(notices(project.dependencies))
    for name in ("README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"):
        shutil.copy(ROOT / name, tree / DOCS)
    for name in ("docs", "examples"):
        shutil.copytree(ROOT / name, tree / DOCS / name)

    for path in (tree, *tree.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path == command else 0o644)

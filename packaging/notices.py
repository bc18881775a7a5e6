"""The licences of the code that is linked in."""

import re
from collections import defaultdict
from pathlib import Path

from project import ROOT, Crate

LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)([-_.][\w.-]*)?", re.IGNORECASE)
SOURCE_SUFFIXES = {".rs", ".cfg", ".py", ".sh", ".toml"}


def licence_files(crate: Crate) -> list[Path]:
    """At any depth, since a crate may hold another project's sources, as glslang-sys does."""
    files = (path for path in crate.folder.rglob("*") if path.is_file() and path.suffix not in SOURCE_SUFFIXES)
    return sorted(path for path in files if LICENCE_FILE.fullmatch(path.name))


def standard_text(crate: Crate) -> str:
    """For a crate that names its licence but does not ship it."""
    if "Apache-2.0" in crate.license:
        return (ROOT / "LICENSE-APACHE").read_text()
    if "MIT" in crate.license:
        holders = ", ".join(crate.authors) or f"The authors of {crate.name}"
        return (ROOT / "LICENSE-MIT").read_text().replace("The softlane contributors", holders)
    raise SystemExit(f"error: {crate.name} ships no text of its licence, {crate.license or 'which it does not name'}")


def notices(crates: list[Crate]) -> str:
    """A list of the crates, then each distinct text with those that it covers."""
    covered = defaultdict(list)
    for crate in crates:
        texts = [path.read_text(errors="replace") for path in licence_files(crate)] or [standard_text(crate)]
        for text in texts:
            covered[text.strip()].append(crate.name)
    lines = [
        "softlane contains Rust's standard library (MIT OR Apache-2.0) and these crates, unchanged.",
        "Their sources are published on crates.io under these names and versions.",
        "",
        *(f"  {crate.name} {crate.version}: {crate.license}" for crate in crates),
    ]
    for text, names in covered.items():
        lines += ["", "=" * 80, ", ".join(dict.fromkeys(names)), "=" * 80, "", text]
    return "\n".join(lines) + "\n"

"""Each function packs the tree into `work`, and gives the file."""

import base64
import hashlib
import platform
import re
import shutil
import textwrap
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from project import DESCRIPTION, ROOT, Crate, output
from tree import BINARIES, DOCS, LICENCES, files_below, place


def tarball(crate: Crate, tree: Path, work: Path) -> Path:
    name = f"softlane-{crate.version}-linux-{platform.machine()}"
    archive = work / f"{name}.tar.gz"
    output(
        "tar", "-czf", archive, "--sort=name", "--owner=0", "--group=0", f"--transform=s,^\\.,{name},", ".", cwd=tree
    )
    return archive


def deb(crate: Crate, tree: Path, work: Path) -> Path:
    root = work / "debian/softlane"
    shutil.copytree(tree, root / "usr")
    (root / "usr" / DOCS / "copyright").write_text(f"License: {crate.license}\nSee {', '.join(LICENCES)}.\n")
    # dpkg-shlibdeps wants the layout of a source package that is being built.
    for name in ("debian/control", "debian/softlane/DEBIAN/control"):
        place(work / name).touch()
    needs = output("dpkg-shlibdeps", "-O", *(root / "usr" / name for name in BINARIES), cwd=work)
    architecture = output("dpkg", "--print-architecture").strip()
    fields = {
        "Package": "softlane",
        "Version": crate.version,
        "Architecture": architecture,
        "Maintainer": "The softlane contributors",
        "Installed-Size": sum(path.stat().st_size for path in files_below(root)) // 1024,
        "Depends": needs.strip().removeprefix("shlibs:Depends=") + ", libvulkan1",
        "Suggests": "libgl1-mesa-dri, vulkan-tools, xvfb",
        "Section": "devel",
        "Priority": "optional",
        "Description": f"{crate.summary}\n{textwrap.indent(textwrap.fill(DESCRIPTION, 78), ' ')}",
    }
    (root / "DEBIAN/control").write_text("".join(f"{name}: {value}\n" for name, value in fields.items()))
    archive = work / f"softlane_{crate.version}_{architecture}.deb"
    output("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, archive)
    return archive


def wheel(crate: Crate, tree: Path, work: Path) -> Path:
    info, tag = f"softlane-{crate.version}.dist-info", f"py3-none-{manylinux_tag(tree)}"
    package = ROOT / "packaging/python/softlane"
    files = {f"softlane/{path.name}": path for path in (*package.glob("*.py"), package / "py.typed")}
    files |= {
        f"softlane/{path.relative_to(tree)}": path for name in ("bin", "lib") for path in files_below(tree / name)
    }
    files |= {f"{info}/licenses/{name}": tree / DOCS / name for name in LICENCES}
    metadata = [
        "Metadata-Version: 2.4",
        "Name: softlane",
        f"Version: {crate.version}",
        f"Summary: {crate.summary}",
        f"License-Expression: {crate.license}",
        *(f"License-File: {name}" for name in LICENCES),
        "Requires-Python: >=3.8",
        "",
        DESCRIPTION,
    ]
    texts = {
        "METADATA": metadata,
        "WHEEL": ["Wheel-Version: 1.0", "Generator: softlane", "Root-Is-Purelib: false", f"Tag: {tag}"],
        "entry_points.txt": ["[console_scripts]", "softlane = softlane.__main__:main"],
    }
    contents = {name: path.read_bytes() for name, path in sorted(files.items(), key=lambda it: info in it[0])}
    contents |= {f"{info}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    records = [f"{name},sha256={digest(data)},{len(data)}\n" for name, data in contents.items()]
    contents[f"{info}/RECORD"] = "".join([*records, f"{info}/RECORD,,\n"]).encode()

    archive = work / f"softlane-{crate.version}-{tag}.whl"
    with ZipFile(archive, "w") as zipped:
        for name, data in contents.items():
            entry = ZipInfo(name)
            entry.external_attr = (0o100755 if "/bin/" in name else 0o100644) << 16
            zipped.writestr(entry, data, ZIP_DEFLATED)
    return archive


def manylinux_tag(tree: Path) -> str:
    """Names the newest glibc that the binaries ask for."""
    headers = output("objdump", "--private-headers", *(tree / name for name in BINARIES))
    minor = max(int(minor) for minor in re.findall(r"\bGLIBC_2\.(\d+)", headers))
    return f"manylinux_2_{minor}_{platform.machine()}"


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


FORMATS = {"tarball": tarball, "deb": deb, "wheel": wheel}

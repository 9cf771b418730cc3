#!/usr/bin/env python3
"""Packs installed programs as a release archive, a Python wheel and two npm packages.

    packaging/pack.py PREFIX FOLDER

`install.sh --package` runs this. One npm package is the same for every system, and picks the other.
The same programs always give the same packages, byte for byte.
"""

from __future__ import annotations

import base64
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
NOTICES = "share/doc/skill-patch/NOTICES.txt"
TEMPLATES = "share/skill-patch/hooks/"
SUMMARY = "Agents run only on skill text that the Owner signed, and anyone with the files can check that"
# The libraries that every machine of each kind has.
LINUX_LIBRARY = r"(libc|libm|libdl|librt|libpthread|libgcc_s|ld-linux[-\w]*)\.so\.\d+"
MACOS_LIBRARY = r"/usr/lib/.*|/System/.*"
# The systems that have an npm package, as Node names them.
NPM_SYSTEMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]
PROGRAM, TEXT = 0o755, 0o644

# Each file's path in a package, its permissions and its bytes.
Files = dict[str, tuple[int, bytes]]


@dataclass
class Platform:
    """This machine, as each kind of package spells it."""

    archive: str
    npm_system: str
    npm_processor: str
    wheel: str


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def require_portable(libraries: list[str], allowed: str) -> None:
    others = sorted({it for it in libraries if not re.fullmatch(allowed, it)})
    if others:
        print(f"error: the programs need {', '.join(others)}, which other machines may lack", file=sys.stderr)
        print("help: install the static form of each, unset SKILL_PATCH_LINK_SHARED, and try again", file=sys.stderr)
        sys.exit(2)


def newest(versions: list[tuple[str, str]]) -> str:
    major, minor = max((int(major), int(minor)) for major, minor in versions)
    return f"{major}_{minor}"


def platform_of(programs: list[Path]) -> Platform:
    """The wheel names the oldest system that can run the programs, so that is read from them."""
    machine = platform.machine()
    processor = {"x86_64": "x64", "aarch64": "arm64"}.get(machine, machine)
    if platform.system() == "Windows":
        return Platform("windows-x86_64", "win32", "x64", "win_amd64")
    if platform.system() == "Darwin":
        require_portable(re.findall(r"^\t(\S+)", output_of("otool", "-L", *programs), re.M), MACOS_LIBRARY)
        oldest = newest(re.findall(r"minos (\d+)\.(\d+)", output_of("otool", "-l", *programs)))
        return Platform(f"macos-{machine}", "darwin", processor, f"macosx_{oldest}_{machine}")
    headers = output_of("objdump", "-p", *programs)
    require_portable(re.findall(r"NEEDED +(\S+)", headers), LINUX_LIBRARY)
    oldest = newest(re.findall(r"GLIBC_(\d+)\.(\d+)", headers))
    return Platform(f"linux-{machine}", "linux", processor, f"manylinux_{oldest}_{machine}")


def write_tar(path: Path, top: str, files: Files) -> Path:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, (mode, content) in sorted(files.items()):
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.mode, entry.size = mode, len(content)
            tar.addfile(entry, io.BytesIO(content))
    return path


def write_archive(folder: Path, version: str, machine: Platform, files: Files) -> Path:
    name = f"skill-patch-{version}-{machine.archive}"
    installer = (PROGRAM, (SOURCE / "install.sh").read_bytes())
    return write_tar(folder / f"{name}.tar.gz", name, {**files, "install.sh": installer})


def write_npm_package(folder: Path, version: str, machine: Platform, files: Files) -> Path:
    name = f"skill-patch-{machine.npm_system}-{machine.npm_processor}"
    manifest = {
        "name": name,
        "version": version,
        "description": SUMMARY,
        "license": f"SEE LICENSE IN {NOTICES}",
        "os": [machine.npm_system],
        "cpu": [machine.npm_processor],
        **({"libc": ["glibc"]} if machine.npm_system == "linux" else {}),
        "bin": {Path(path).stem: path for path in files if path.startswith("bin/")},
        "preferUnplugged": True,
    }
    text = json.dumps(manifest, indent=2).encode()
    return write_tar(folder / f"{name}-{version}.tgz", "package", {**files, "package.json": (TEXT, text)})


def write_npm_picker(folder: Path, version: str, _: Platform, files: Files) -> Path:
    """It depends on every system's package, of which npm installs the one that fits."""
    programs = {Path(path).stem: f"bin/{Path(path).stem}" for path in files if path.startswith("bin/")}
    manifest = {
        "name": "skill-patch",
        "version": version,
        "description": SUMMARY,
        "license": "MIT",
        "bin": programs,
        "scripts": {"postinstall": "node install.js"},
        "optionalDependencies": {f"skill-patch-{system}": version for system in NPM_SYSTEMS},
        "preferUnplugged": True,
    }
    held = {name: (TEXT, (SOURCE / "packaging/npm" / name).read_bytes()) for name in ["pick.js", "install.js"]}
    held |= {name: files[name] for name in ["LICENSE", "README.md"]}
    held["package.json"] = (TEXT, json.dumps(manifest, indent=2).encode())
    for name, path in programs.items():
        held[path] = (PROGRAM, f'#!/usr/bin/env node\nrequire("../pick.js").start("{name}")\n'.encode())
    return write_tar(folder / f"skill-patch-{version}.tgz", "package", held)


def write_wheel(folder: Path, version: str, machine: Platform, files: Files) -> Path:
    name, tag = f"skill_patch-{version}", f"py3-none-{machine.wheel}"
    about = f"{name}.dist-info"
    metadata = f"Metadata-Version: 2.4\nName: skill-patch\nVersion: {version}\nSummary: {SUMMARY}\n"
    metadata += "License-File: NOTICES.txt\nDescription-Content-Type: text/markdown\n\n"
    wheel = f"Wheel-Version: 1.0\nGenerator: skill-patch\nRoot-Is-Purelib: false\nTag: {tag}\n"
    held = {f"{name}.data/scripts/{Path(path).name}": files[path] for path in files if path.startswith("bin/")}
    held |= {f"{name}.data/data/{path}": files[path] for path in files if path.startswith(TEMPLATES)}
    held[f"{about}/licenses/NOTICES.txt"] = files[NOTICES]
    held[f"{about}/METADATA"] = (TEXT, metadata.encode() + files["README.md"][1])
    held[f"{about}/WHEEL"] = (TEXT, wheel.encode())

    record = ""
    for path, (_, content) in held.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{path},sha256={digest},{len(content)}\n"
    held[f"{about}/RECORD"] = (TEXT, f"{record}{about}/RECORD,,\n".encode())

    target = folder / f"{name}-{tag}.whl"
    with zipfile.ZipFile(target, "w") as packed:
        for path, (mode, content) in held.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100000 | mode) << 16
            packed.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def main(prefix: Path, folder: Path) -> None:
    programs = sorted((prefix / "bin").iterdir())
    machine = platform_of(programs)
    version = output_of(next(path for path in programs if path.stem == "skill-patch"), "--version").split()[1]
    files = {name: (TEXT, (SOURCE / name).read_bytes()) for name in ["LICENSE", "README.md"]}
    for path in sorted(prefix.rglob("*")):
        if path.is_file():
            files[path.relative_to(prefix).as_posix()] = (PROGRAM if path in programs else TEXT, path.read_bytes())
    writers = (write_archive, write_npm_package, write_npm_picker, write_wheel)
    packages = [write(folder, version, machine, files) for write in writers]
    sums = "".join(f"{hashlib.sha256(it.read_bytes()).hexdigest()}  {it.name}\n" for it in packages)
    (folder / "SHA256SUMS").write_bytes(sums.encode())
    print(sums, end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

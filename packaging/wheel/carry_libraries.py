"""Makes a wheel run without the build's libraries: it gets copies of them, under private names.

auditwheel does the same, but it drops the run paths that lead to NVIDIA's pip packages, cannot swap
a library for a stand-in, and collects no licences.
"""

import argparse
import hashlib
import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
LEFT_TO_THE_SYSTEM = re.compile(
    "|".join(
        [
            # Every Linux system has these.
            r"ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s|z)\.so",
            # These are under the GPL, as FFmpeg is usually built.
            r"lib(gomp|avcodec|avformat|avutil|swscale|swresample)\.so",
            # These must be the ones that the system's drivers use.
            r"lib(X11|vulkan|asound)\.so",
            r"lib(cuda|cudart|nvrtc|nvjpeg)\.so",
        ]
    )
)
# Compiled into our programs, so no library stands for them.
HEADER_PACKAGES = ["libcli11-dev", "libprotozero-dev", "nlohmann-json3-dev"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def foreign_needs(binary: Path) -> dict[str, Path]:
    """The libraries to carry that `binary` itself asks for, by name."""
    found = dict(re.findall(r"(?m)^\s*(\S+) => (/.*) \(0x", output_of("ldd", binary)))
    needs = {}
    for name in output_of("patchelf", "--print-needed", binary).split():
        if name.startswith("libframelane") or LEFT_TO_THE_SYSTEM.match(name):
            continue
        if name not in found:
            sys.exit(f"{binary.name} needs {name}, which was not found")
        needs[name] = Path(found[name]).resolve()
    return needs


class Carrier:
    """Copies libraries into `package`/lib, which all the package's binaries search."""

    def __init__(self, package: Path) -> None:
        self.package = package
        self.private_names: dict[str, str] = {}
        self.system_files: list[Path] = []

    def carry_all(self) -> None:
        binaries = [path for path in self.package.rglob("*") if path.is_file() and is_binary(path)]
        fetched = [path for path in binaries if re.match("lib(?!framelane)", path.name)]
        for binary in binaries:
            if binary not in fetched:
                self.redirect(binary, foreign_needs(binary))
        for library in fetched:
            library.unlink()

    def redirect(self, binary: Path, needs: dict[str, Path]) -> None:
        changes = []
        for name, path in needs.items():
            changes += ["--replace-needed", name, self.carry(name, path)]
        if changes:
            output_of("patchelf", *changes, binary)

    def carry(self, name: str, path: Path) -> str:
        if name in self.private_names:
            return self.private_names[name]
        digest = hashlib.sha256(b"framelane" + path.read_bytes()).hexdigest()[:8]
        private_name = self.private_names[name] = name.replace(".so", f"-{digest}.so", 1)
        copy = self.package / "lib" / private_name
        if name.startswith("libjbig.so"):
            stand_in = REPOSITORY / "scripts/no_jbig.cpp"
            output_of("c++", "-shared", "-fPIC", "-s", "-o", copy, stand_in)
        else:
            shutil.copyfile(path, copy)
            self.redirect(copy, foreign_needs(path))
            if not path.is_relative_to(self.package):
                self.system_files.append(path)
        output_of("patchelf", "--set-soname", private_name, copy)
        output_of("patchelf", "--set-rpath", "$ORIGIN", copy)
        return private_name


def write_licences(folder: Path, system_files: list[Path]) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("the libraries' licences come from dpkg, so build this wheel on Debian or Ubuntu")
    owners = output_of("dpkg-query", "--search", *(f"*/{path.name}" for path in system_files))
    packages = {line.split(":")[0] for line in owners.splitlines()}
    packages |= {name for name in HEADER_PACKAGES if Path("/usr/share/doc", name).is_dir()}
    folder.mkdir(parents=True, exist_ok=True)
    for package in packages:
        shutil.copyfile(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt")
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for file in importlib.metadata.files("nanobind") or []:
        if file.name == "LICENSE":
            (folder / "nanobind.txt").write_text(file.read_text())
        elif file.name == "robin_map.h":  # Part of nanobind; its licence is its first comment.
            (folder / "robin_map.txt").write_text(file.read_text().partition("#ifndef")[0])
    row = "--showformat=${Package}: apt-get source ${source:Package}=${source:Version}\n"
    (folder / "SOURCES.txt").write_text(
        f"The libraries in lib/ are from {platform.freedesktop_os_release()['PRETTY_NAME']}, with "
        "only their names and search paths changed.\nEach may be replaced by a compatible build. "
        f"These commands fetch their sources:\n\n{output_of('dpkg-query', '-W', row, *packages)}"
    )


def retag(description: Path) -> None:
    """The wheel now needs no more of a system than a glibc as new as this one."""
    glibc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    tag = "manylinux_" + glibc.removeprefix("glibc ").replace(".", "_")
    description.write_text(re.sub(r"(?m)^(Tag: .*-)linux", rf"\1{tag}", description.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("destination", type=Path, help="the folder for the new wheel")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, arguments.wheel)
        (root,) = Path(scratch).resolve().iterdir()
        carrier = Carrier(root / "framelane")
        carrier.carry_all()
        write_licences(root / "framelane/share/framelane/licences", carrier.system_files)
        retag(next(root.glob("*.dist-info/WHEEL")))
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, root)
        (wheel,) = Path(scratch).glob("*.whl")
        arguments.destination.mkdir(parents=True, exist_ok=True)
        print(shutil.move(wheel, arguments.destination / wheel.name))


if __name__ == "__main__":
    main()

"""`cmake --install`, moved elsewhere, with the examples built against it."""

import functools
import os
import re
import shlex
import shutil

import numpy as np
import pytest
from image_files import load, noise
from installations import (
    BUILD,
    build_against,
    built_version,
    check_run_paths,
    dynamic_entries,
    run,
)
from PIL import Image
from plugin_checks import CHAIN, check_is_described, check_is_fused, vignetted


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def programs(prefix):
    return build_against(prefix, "examples/cpp", prefix.parent)


@pytest.fixture(scope="module")
def plugin(prefix):
    return build_against(prefix, "examples/plugin", prefix.parent)


@pytest.fixture
def framelane(prefix):
    return functools.partial(run, prefix / "bin/framelane")


def test_the_program_runs_the_main_job(prefix, photos):
    photos.run_main_job(prefix / "bin/framelane")


def test_it_has_every_family_and_needs_nothing_of_the_checkout(prefix, framelane):
    check_run_paths(prefix)
    assert framelane("list-modules").stdout == run(BUILD / "bin/framelane", "list-modules").stdout
    report = framelane("doctor").stdout
    assert f"Families in {prefix}" in report and "unavailable" not in report
    if (BUILD / "lib/libonnxruntime.so.1").exists():
        assert re.search(rf"ONNX Runtime: .*\({re.escape(str(prefix))}", report)


def test_the_build_searches_no_working_directory():
    for binary in ("bin/framelane", "lib/libframelane.so", "lib/libframelane-core.so"):
        (paths,) = dynamic_entries(BUILD / binary, "RUNPATH|RPATH")
        assert "" not in paths.split(":")


def test_a_program_runs_the_main_job(programs, photos):
    result = run(programs / "photos", "photos", "out", cwd=photos.folder)
    assert result.stdout == f"Framelane {built_version()}: 2 read, 0 failed\n"
    photos.check_results()
    assert "absent" in run(programs / "photos", "absent", "out", status=1).stderr
    soname = "libframelane.so." + built_version().rpartition(".")[0]
    assert soname in dynamic_entries(programs / "photos", "NEEDED")


def test_a_program_pushes_and_pops_frames(programs):
    expected = [f"frame {index}: 64x48, level {50 * index + 9}" for index in range(4)]
    assert run(programs / "frames").stdout.splitlines() == expected


def test_each_header_compiles_alone_with_only_the_standard_library(prefix, tmp_path):
    headers = sorted((prefix / "include").rglob("*.h"))
    assert len(headers) > 30
    for header in headers:
        for name in re.findall(r"(?m)^#include [<\"](.*?)[>\"]", header.read_text()):
            assert "/" not in name or (prefix / "include" / name).is_file(), (header, name)
        (tmp_path / f"{header.stem}.cpp").write_text(f'#include "{header}"\n')
    command = ["c++", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", "-I", prefix / "include"]
    run(*command, *tmp_path.glob("*.cpp"))


def test_pkg_config_and_the_version(prefix, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(next(prefix.glob("lib*/pkgconfig")))}
    flags = shlex.split(
        run("pkg-config", "--cflags", "--libs", "framelane", env=environment).stdout
    )
    numbers = built_version().replace(".", ", ")
    (tmp_path / "main.cpp").write_text(
        "#include <framelane/version.h>\n"
        f"#if FRAMELANE_VERSION == FRAMELANE_VERSION_OF({numbers})\n"
        "int main() { return framelane::version_number() != FRAMELANE_VERSION; }\n#endif\n"
    )
    run("c++", "-std=c++20", "main.cpp", *flags, f"-Wl,-rpath,{prefix}/lib", cwd=tmp_path)
    run(tmp_path / "a.out")


@pytest.mark.parametrize("wanted", ["0.0", "99.0"])
def test_another_release_is_refused(prefix, tmp_path, wanted):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(User NONE)\n"
        f"find_package(Framelane {wanted} REQUIRED)\n"
    )
    result = run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path, status=1)
    assert f"version: {built_version()}" in result.stderr


def test_the_plugin_is_described_fused_and_right(plugin, framelane, tmp_path, monkeypatch):
    framelane("describe", "Vignette", status=1)
    monkeypatch.setenv("FRAMELANE_PLUGIN_PATH", str(plugin / "plugins"))
    check_is_described(framelane)
    check_is_fused(framelane)
    pixels = noise(61, 97, 3)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    line = "FileReader path=in.png ! Vignette strength=0.7 ! FileWriter path=out.png"
    framelane("run", line, cwd=tmp_path)
    assert np.abs(load(tmp_path / "out.png") - vignetted(pixels, 0.7)).max() <= 0.51


def test_the_plugins_fused_kernel_compiles(plugin, monkeypatch):
    if not (BUILD / "bin/test-compile-chain").exists():
        pytest.skip("this build has no NVRTC")
    monkeypatch.setenv("FRAMELANE_PLUGIN_PATH", str(plugin / "plugins"))
    (source,) = run(BUILD / "bin/test-compile-chain", CHAIN).stdout.split("// compiled kernel")[1:]
    assert "example::Vignette" in source and "Blur" in source


def test_an_installed_plugin_needs_no_variable(prefix, plugin, framelane):
    run("cmake", "--install", plugin)
    try:
        check_is_described(framelane)
    finally:
        for file in prefix.glob("lib*/framelane/*vignette*"):
            file.unlink()


def test_a_plugin_gets_its_cuda_half(prefix, tmp_path):
    if not list(prefix.glob("lib*/framelane/libframelane-cuda.so")):
        pytest.skip("there is no CUDA toolkit")
    plugins = build_against(prefix, "tests/package/cuda_half", tmp_path) / "plugins"
    half = plugins / "libframelane-fill-cuda.so"
    assert any(name.startswith("libcudart.so") for name in dynamic_entries(half, "NEEDED"))
    run(prefix / "bin/framelane-index", "fill", half, tmp_path / "loads.json")
    assert '"Fill"' in (plugins / "fill.family.json").read_text()


def test_the_manual_page_has_every_command_and_option(prefix, framelane):
    page = (prefix / "share/man/man1/framelane.1").read_text().replace("\\-", "-")
    verbs = re.findall(r"(?m)^  ([a-z][a-z-]+)  ", framelane("--help").stdout)
    assert {"run", "unpaper", "bench"} < set(verbs)
    for verb in verbs:
        section = page.split(f'.SS "framelane {verb}"')[1].split("\n.S")[0]
        for option in re.findall(r"--[a-z-]+", framelane(verb, "--help").stdout):
            assert option in section


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is missing")
def test_the_debian_package(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("DPKG_DEB_COMPRESSOR_TYPE", "none")
    package = run(BUILD.parent / "scripts/deb", BUILD, tmp_path).stdout.strip()
    root = tmp_path / "root"
    run("dpkg-deb", "--extract", package, root)
    photos.run_main_job(root / "usr/bin/framelane")
    check_run_paths(root)

    def field(name):
        return run("dpkg-deb", "--field", package, name).stdout

    assert field("Version").strip() == built_version()
    assert "libjpeg" in field("Depends") and "libavcodec" in field("Recommends")
    assert not re.search("libav|cuda|nvidia|framelane", field("Depends"))
    share = root / "usr/share"
    assert (share / "man/man1/framelane.1.gz").is_file()
    assert "Apache-2.0" in (share / "doc/framelane/copyright").read_text()
    for shell, file in [
        ("bash", "bash-completion/completions/framelane"),
        ("zsh", "zsh/vendor-completions/_framelane"),
        ("fish", "fish/vendor_completions.d/framelane.fish"),
    ]:
        assert (share / file).read_text() == run(
            BUILD / "bin/framelane", "completion", shell
        ).stdout

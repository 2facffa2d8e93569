"""ModelPack: folders and archives, and what it refuses."""

import gzip
import io
import json
import os
import tarfile

import numpy as np
import pytest
import sima_files as sima

MIB = 1 << 20
CLASSES = {
    "invalid_archive": "E590",
    "path_traversal": "E591",
    "schema_error": "E592",
    "unsupported_version": "E593",
    "size_limit_exceeded": "E594",
}


def sequence(**last):
    """preproc, then mla, which feeds postproc and boxdecode. `last` changes boxdecode's entry."""
    rows = [("preproc", "preproc", "decoder"), ("mla", "infer", "preproc")]
    rows += [("postproc", "detessdequant", "mla"), ("boxdecode", "boxdecode", "mla")]
    stages = [
        {"sequence_id": i, "name": name, "kernel": kernel, "input": source}
        | {"configPath": f"0_{name}.json"}
        for i, (name, kernel, source) in enumerate(rows, 1)
    ]
    stages[-1].update(last)
    return json.dumps({"pipelines": [{"sequence": stages}]}).encode()


@pytest.fixture
def members(tmp_path):
    sima.write_chain(tmp_path)
    files = {"pipeline_sequence.json": sequence(), "net_stage1_mla.elf": b"\x7fELF"}
    for name in ("preproc", "mla", "postproc", "boxdecode"):
        files[f"0_{name}.json"] = (tmp_path / f"{name}.json").read_bytes()
    return files | {"net_stage1_mla.onnx": (tmp_path / "net_stage1_mla.onnx").read_bytes()}


@pytest.fixture
def run(framelane, tmp_path):
    def run_pack(properties="", check=False, output="out.jsonl"):
        line = f"FileReader path=picture.png ! ModelPack path=pack {properties}"
        return framelane("run", f"{line} ! FileWriter path={output}", cwd=tmp_path, check=check)

    return run_pack


def header(name, kind=tarfile.REGTYPE, size=0):
    info = tarfile.TarInfo(name)
    info.type, info.size = kind, size
    if info.issym() or info.islnk():
        info.linkname = "0_mla.json"
    return info


def tar(members, *empty, form=tarfile.PAX_FORMAT):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=form, errors="surrogateescape") as archive:
        for name, content in members.items():
            archive.addfile(header(name, size=len(content)), io.BytesIO(content))
        for info in empty:
            archive.addfile(info)
    return data.getvalue()


def write_folder(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def assert_refused(result, refusal):
    assert result.returncode == 1, result.stderr
    assert CLASSES[refusal] in result.stderr and f"{refusal}: " in result.stderr


@pytest.mark.parametrize("form", ["folder", "tar", "pax.gz", "gnu.gz"])
def test_a_pack_runs(run, members, tmp_path, form):
    folders = {"json": "etc", "elf": "share", "onnx": "share"}
    members = {f"./modèle/{folders[n.split('.')[1]]}/{n}": data for n, data in members.items()}
    members |= {"._0_mla.json": b"\0\5\x16\7", "labels.json": b'["cat"]'}
    if form == "folder":
        write_folder(tmp_path / "pack", members)
    else:
        dialect = tarfile.GNU_FORMAT if form == "gnu.gz" else tarfile.PAX_FORMAT
        data = tar(members, header(".", tarfile.DIRTYPE), form=dialect)
        (tmp_path / "pack").write_bytes(data if form == "tar" else gzip.compress(data))
    before = set(tmp_path.rglob("*"))
    assert "warning" not in run(check=True).stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())
    assert set(tmp_path.rglob("*")) - before == {tmp_path / "out.jsonl"}


def test_a_pack_runs_on_each_device(framelane, members, tmp_path, device):
    (tmp_path / "pack").write_bytes(tar(members))
    line = "FileReader path=picture.png ! ModelPack path=pack ! FileWriter path=out.jsonl"
    assert "warning" not in framelane("run", line, "--device", device, cwd=tmp_path).stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())


def test_a_manifest_does_not_replace_an_archives_model(run, framelane, members, tmp_path):
    (tmp_path / "pack").write_bytes(tar(members))
    line = "FileReader path=picture.png ! ModelPack path=pack ! StatSink"
    manifest = json.loads(framelane("plan", line, "--manifest", cwd=tmp_path).stdout)
    manifest["stages"][0]["values"]["mla_infer.model"] += "99"  # As in another process.
    sima.write_json(tmp_path / "m.json", manifest)
    assert "W581" in run("manifest=m.json", check=True).stderr
    sima.assert_planted((tmp_path / "out.jsonl").read_text())


def test_properties_reach_the_stages(run, members, tmp_path):
    del members["net_stage1_mla.onnx"]
    (tmp_path / "pack").write_bytes(tar(members))
    assert "E584" in run().stderr
    model = "model=net_stage1_mla.onnx"
    run(f"{model} topk=1", check=True)
    sima.assert_planted((tmp_path / "out.jsonl").read_text(), count=1)
    run(f"{model} last=postproc", check=True, output="out.raw")
    assert np.fromfile(tmp_path / "out.raw", np.float32).size == 84 * (64 + 3)
    assert "E203" in run(f"{model} last=nobody").stderr
    assert "E206" in run(f"{model} last=postproc topk=1").stderr


@pytest.mark.parametrize(
    ("extra", "refusal"),
    [
        (header("/a.txt"), "path_traversal"),
        (header("etc/../../a.txt"), "path_traversal"),
        (header("etc\\a.txt"), "path_traversal"),
        (header("etc\u2215a.txt"), "path_traversal"),
        (header("\uff0e\uff0e/a.txt"), "path_traversal"),
        (header("\udcff.txt"), "invalid_archive"),
        (header("\udcc0\udcaf.txt"), "invalid_archive"),
        (header("a", tarfile.SYMTYPE), "invalid_archive"),
        (header("a", tarfile.LNKTYPE), "invalid_archive"),
        (header("a", tarfile.CHRTYPE), "invalid_archive"),
        (header("a", tarfile.FIFOTYPE), "invalid_archive"),
        (header("./net_stage1_mla.elf"), "invalid_archive"),
        (header("other/0_mla.json"), "invalid_archive"),
    ],
)
def test_members_that_are_refused(run, members, tmp_path, extra, refusal):
    (tmp_path / "pack").write_bytes(gzip.compress(tar(members, extra)))
    assert_refused(run(), refusal)


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"a.json": b'{"a": 1, "a": 2}'}, "schema_error"),
        ({"a.json": b"[" * 65 + b"]" * 65}, "size_limit_exceeded"),
        ({"0_mla.json": b"{"}, "schema_error"),
        ({"0_mla.json": b"[]"}, "schema_error"),
        ({"0_mla.json": None}, "schema_error"),
        ({"pipeline_sequence.json": None}, "schema_error"),
        ({"pipeline_sequence.json": None, "net_mpk.json": b"{}"}, "unsupported_version"),
        ({"pipeline_sequence.json": b'{"pipelines": []}'}, "schema_error"),
        ({"pipeline_sequence.json": sequence(name="mla")}, "schema_error"),
        ({"pipeline_sequence.json": sequence(input="boxdecode")}, "schema_error"),
        ({"pipeline_sequence.json": sequence(kernel="overlay")}, "schema_error"),
        ({"pipeline_sequence.json": sequence(sequence_id="4")}, "schema_error"),
        ({"pipeline_sequence.json": sequence(configPath=None)}, "schema_error"),
        ({"pipeline_sequence.json": sequence(configPath="../boxdecode.json")}, "path_traversal"),
    ],
)
def test_content_that_is_refused(run, members, tmp_path, changes, refusal):
    write_folder(tmp_path / "pack", {n: data for n, data in (members | changes).items() if data})
    assert_refused(run(), refusal)


def test_links_and_pipes_in_a_folder_are_refused(run, members, tmp_path):
    write_folder(tmp_path / "pack", members)
    (tmp_path / "pack/a.json").symlink_to("0_mla.json")
    assert_refused(run(), "invalid_archive")
    (tmp_path / "pack/a.json").unlink()
    os.mkfifo(tmp_path / "pack/a.json")
    assert_refused(run(), "invalid_archive")


def test_limits(run, members, tmp_path):
    pack = tmp_path / "pack"
    fillers = [header(f"{i}.txt") for i in range(2049 - len(members))]
    pack.write_bytes(tar(members, *fillers[1:]))
    run(check=True)
    pack.write_bytes(tar(members, *fillers))
    assert_refused(run(), "size_limit_exceeded")
    # A header is enough, since a member is refused before it is read.
    for name, size in [("a.elf", 256 * MIB + 1), ("a.json", 32 * MIB + 1)]:
        pack.write_bytes(header(name, size=size).tobuf() + bytes(1024))
        assert_refused(run(), "size_limit_exceeded")
    os.truncate(pack, 512 * MIB + 1)
    assert "the archive is over the limit" in run().stderr
    pack.unlink()
    assert "E581" in run().stderr


def test_a_damaged_archive_is_refused(run, members, tmp_path):
    stored = gzip.compress(tar(members), compresslevel=0)
    changed_scale = stored.replace(b'"q_scale": 255', b'"q_scale": 155')
    assert changed_scale != stored
    cuts = [stored[:size] for size in (5, 700, len(stored) // 2, len(stored) - 1)]
    for data in [changed_scale, b"no archive" * 99, tar(members)[:600], *cuts]:
        (tmp_path / "pack").write_bytes(data)
        assert_refused(run(), "invalid_archive")

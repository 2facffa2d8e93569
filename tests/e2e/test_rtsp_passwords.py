"""No output of the program holds a password, whatever goes wrong."""

import json
import select
import socket

import pytest
from rtsp_server import PATIENT, serving
from video_files import make_clip

# Each half is looked for, since a password may be cut in two.
HALVES = ("hunter", "gatherer")
SECRET = "".join(HALVES)
URL = f"rtsp://me:{SECRET}@HOST/door"
SINK = "FileWriter path=out/{index}.png"
CLIENT = "RTSPClientSrc id=cam rtspURL=rtsp://HOST/door"


def assert_hidden(*texts):
    for text in texts:
        assert not any(half in text.lower() for half in HALVES), text


def outputs_of_planning(framelane, *args, cwd):
    """HOST stands for a socket, to which none of these verbs may connect."""
    verbs = [["validate"], ["validate", "--json"], ["plan"], ["plan", "--json"], ["plan", "--dot"]]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        args = [arg.replace("HOST", f"127.0.0.1:{listener.getsockname()[1]}") for arg in args]
        results = [framelane(*verb, *args, check=False, cwd=cwd) for verb in verbs]
        assert select.select([listener], [], [], 0)[0] == []
    return results[0].returncode, [result.stdout + result.stderr for result in results]


@pytest.mark.parametrize(
    "args",
    [
        [f"RTSPClientSrc rtspURL={URL} password={SECRET} ! RTSPPusher url={URL}"],
        [f"VideoReader path={URL} ! {SINK}"],
        [f"{CLIENT} pasword={SECRET} ! {SINK}"],
        [f"{CLIENT} ! {SINK}", "--set", "nobody.password=hunter & gatherer"],
        [f"{CLIENT} ! {SINK}", "--set", f"nobody.rtspURL={URL}"],
    ],
)
def test_valid_pipelines(framelane, tmp_path, args):
    status, outputs = outputs_of_planning(framelane, *args, cwd=tmp_path)
    assert status == 0, outputs[0]
    assert_hidden(*outputs)


@pytest.mark.parametrize(
    "args",
    [
        [URL],
        [f"{URL}?channel=1"],
        [f"{URL} ! {SINK}"],
        [f"RTSPClientSrc {URL} ! {SINK}"],
        [f"RTSPClientSrc rtsp://me:hunter=gatherer@HOST/ ! {SINK}"],
        [f"rtspURL={URL} ! {SINK}"],
        [f"password={SECRET} ! {SINK}"],
        *([f"{CLIENT} password=hunter{mark}gatherer ! {SINK}"] for mark in "!; '"),
        *(
            [f"RTSPClientSrc rtspURL=rtsp://me:hunter{mark}gatherer@HOST/ ! {SINK}"]
            for mark in "!; "
        ),
        [f"{CLIENT} password= {SECRET} ! {SINK}"],
        [f"{CLIENT} password:{SECRET} ! {SINK}"],
        [f"{CLIENT} useTCP=rtsp://me:{SECRET * 20}@HOST/ ! {SINK}"],
        [f"{CLIENT} timeout=5,password={SECRET} ! {SINK}"],
        [f"{CLIENT} device={URL} ! {SINK}"],
        [f"RTSPClientSrc rtspURL=me:{SECRET}@HOST/door ! {SINK}"],
        [f"RTSPClientSrc rtspURL=rtsp://me:{SECRET} ! {SINK}"],
        [f"RTSPClientSrc rtspURL=http://me:{SECRET}@HOST/ ! {SINK}"],
        [f"{CLIENT} password={SECRET * 20} ! {SINK}"],
        [f"FileReader path={URL} ! {SINK}"],
        [f"{CLIENT} ! VideoWriter path={URL}"],
        [f"{CLIENT} ! {SINK}", "--set", f"password={SECRET}"],
        [f"{CLIENT} ! {SINK}", "--set", URL],
        [f"{CLIENT} ! {SINK}", f"--password={SECRET}"],
    ],
)
def test_mistakes(framelane, tmp_path, args):
    status, outputs = outputs_of_planning(framelane, *args, cwd=tmp_path)
    assert status in (1, 3), outputs[0]
    assert_hidden(*outputs)


@pytest.mark.parametrize(
    "props",
    [
        f'"rtspURL": "{URL}" "password": "{SECRET}"',
        f'"rtspURL": "{URL}", "password": "hunter\\gatherer"',
        f'"rtspURL": "{URL}", "password": {SECRET}',
        f'"rtspURL": ["{URL}", 1]',
        f'"rtspURL": ["{URL}", "{URL}"], "useTCP": 7',
        f'"{URL}": true',
    ],
)
def test_mistakes_in_json(framelane, tmp_path, props):
    text = '{"modules": {"cam": {"type": "RTSPClientSrc", "props": {PROPS}}}}'
    (tmp_path / "p.json").write_text(text.replace("PROPS", props))
    status, outputs = outputs_of_planning(framelane, "p.json", cwd=tmp_path)
    assert status == 1
    assert_hidden(*outputs)


@pytest.mark.parametrize("module", ["RTSPClientSrc rtspURL", "VideoReader path"])
def test_a_run_through_a_loss(rig, tmp_path, module):
    clip = make_clip(tmp_path / "clip.mkv", frames=300)
    server = rig.server(files={"/door": serving(clip)}, login=["me", SECRET, "basic"])
    url = server.url(f"/door?password={SECRET}&channel=2", f"me:{SECRET}")
    source = f"{module}={url} reconnect_attempts=1 {PATIENT}"
    run = rig.run(f"{source} ! FileWriter path=out/{{name}}-{{index}}.png", "-v", "--trace", "t")
    run.wait_for_more_files(1)
    server.kill()
    assert run.end() == 2

    stats = (run.folder / "stats.json").read_text()
    assert_hidden(run.log, stats, (run.folder / "t").read_text(), *(f.name for f in run.files()))
    assert (
        run.files()[0].name == f"127.0.0.1_{server.settings['port']}_door_password_channel_2-0.png"
    )
    shown = server.url("/door?password=***&channel=2")
    assert {issue["location"] for issue in json.loads(stats)["issues"]} == {shown}

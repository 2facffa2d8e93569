"""Every family's job under every fault of docs/faults.md.

FRAMELANE_FAULT_ROUNDS=N draws each fault N times. A fault checks its run, and returns whether it
struck; one that did not, such as damage to padding, is drawn again.
"""

import errno
import functools
import os
import random
import shutil
import signal
import time
from collections import Counter

import pytest
from fault_jobs import JOBS, is_whole
from fault_runs import PATIENCE, Call, Workshop

ROUNDS = int(os.environ.get("FRAMELANE_FAULT_ROUNDS", "1"))
MOST_DRAWS = 30


@pytest.fixture(scope="module")
def workshops(program, tmp_path_factory):
    @functools.cache
    def workshop_for(name):
        shop = Workshop(program, JOBS[name], tmp_path_factory.mktemp(name))
        good = shop.good
        assert good.status == 0 and not good.says("")
        assert len(set(good.frames)) == len(good.frames) >= len(shop.inputs)
        assert good.summary is None or good.summary["frames_read"] == len(good.frames)
        return shop

    return workshop_for


def lost_frames(shop, outcome):
    """Checks what holds after any fault, beside every file's being whole."""
    assert outcome.status in (0, 1, 2, 3, -signal.SIGKILL)
    assert not outcome.says("E900")
    if outcome.status == 0:
        assert not outcome.says("", levels=["error"])
    good, written = shop.good.frames, outcome.frames
    kept = [frame for frame in good if frame in written]
    assert [frame for frame in written if frame in good] == kept
    return [frame for frame in good if frame not in written]


def assert_nothing_new_or_partial(shop, outcome):
    """For a run that was cut off."""
    assert set(outcome.frames) <= set(shop.good.frames)
    for name, frames in outcome.files.items():
        assert shop.job.grows or name.startswith("side/") or frames == shop.good.files[name]


def assert_failed(shop, outcome, words):
    assert outcome.status in (1, shop.job.failure_status) or outcome.says("E935")
    assert outcome.says(words, levels=["error"])


def frames_of(shop, name):
    """Those that depend on this file."""
    if name == shop.job.needs:
        return shop.good.frames
    count = len(shop.good.frames) // len(shop.inputs)
    return shop.good.frames[count * shop.inputs.index(name) :][:count]


def check_bad_input(shop, outcome, name):
    """Unreported damage may change pixels. It may cost frames only if the oracle cannot see it."""
    assert set(lost_frames(shop, outcome)) <= set(frames_of(shop, name))
    # A refused plan points at the module that has the file's name, and a decoder at the whole tree.
    names = [os.path.basename(name), '"location": "modules.', '"location": "in"']
    if any(map(outcome.says, names)):
        return True
    assert outcome.status == 0
    count = (
        outcome.summary["frames_read"] if None in outcome.files.values() else len(outcome.frames)
    )
    assert count == len(shop.good.frames) or is_whole(shop.folder / name)
    return False


def at_call(shop, draw, strike, chosen=lambda _: True, last=False):
    """Runs with `strike(process)` just before a random one of the `chosen` calls. It may return an
    errno for that call. None if the run made fewer such calls this time."""
    calls = list(filter(chosen, shop.calls))
    left = len(calls) - 1 if last else draw.randrange(len(calls))

    def on_call(call, process):
        nonlocal left
        left -= chosen(call)
        if left >= 0:
            return None
        print("struck at", call)
        return strike(process) or 0

    outcome = shop.run_held(on_call)
    return outcome if left < 0 else None


def cut_input(shop, draw, name):
    path = shop.folder / name
    os.truncate(path, draw.randrange(path.stat().st_size))
    return check_bad_input(shop, shop.run(), name)


def corrupt_input(shop, draw, name):
    """Half of the draws are near the start, where the formats keep their structure."""
    path = shop.folder / name
    data = bytearray(path.read_bytes())
    start = draw.randrange(min(len(data), draw.choice([64, len(data)])))
    end = min(start + draw.choice([4, 64, 2000]), len(data))
    data[start:end] = draw.randbytes(end - start)
    print("damaged", name, start, end)
    path.write_bytes(data)
    return check_bad_input(shop, shop.run(damaged_input=name), name)


def vanishing_input(shop, draw, name):
    remove = (shop.folder / name).unlink
    is_opening = Call("open", name).__eq__
    outcome = at_call(shop, draw, lambda _: remove(), is_opening, shop.job.lists_by_opening)
    return outcome and check_bad_input(shop, outcome, name)


def vanishing_output_folder(shop, draw):
    """What the files held when they went counts as written."""
    removed = Counter()

    def remove(_):
        for name, frames in shop.judge(shop.out).items():
            removed.update([] if name.startswith("side/") else frames)
        removed.update([None] if shop.out.exists() else [])
        shutil.rmtree(shop.out, ignore_errors=True)

    outcome = at_call(shop, draw, remove, lambda call: call.path.startswith("out"))
    if not outcome or not removed:
        return False
    assert set(outcome.frames) <= set(shop.good.frames)
    if outcome.status != 0 or set(lost_frames(shop, outcome)) - set(removed):
        assert_failed(shop, outcome, "out/")
    return True


def full_disk(shop, draw):
    outcome = shop.run_short_of_room(draw.random(), holds_temporary_files=draw.random() < 0.5)
    lost_frames(shop, outcome)
    assert_nothing_new_or_partial(shop, outcome)
    if outcome.status == 0:
        assert outcome.files == shop.good.files
        return False
    assert outcome.says("No space left") or outcome.says("File too large")
    return True


def failing_disk(shop, draw):
    outcome = at_call(shop, draw, lambda _: errno.EIO)
    if not outcome:
        return False
    if lost_frames(shop, outcome) or outcome.files.keys() != shop.good.files.keys():
        assert_failed(shop, outcome, "")
    return outcome.status != 0


def failing_step(shop, draw):
    outcome = shop.run(f"! Failing after={draw.randrange(len(shop.good.frames))}")
    assert_failed(shop, outcome, "E999")
    assert outcome.summary["frames_failed"] == 1
    assert 1 <= len(lost_frames(shop, outcome)) <= shop.job.frames_per_key
    return True


def aborting_step(shop, draw):
    outcome = shop.run(f"! Failing after={draw.randrange(len(shop.good.frames))} fatal=true")
    assert_failed(shop, outcome, "E999")
    assert lost_frames(shop, outcome) and outcome.summary["aborted"]
    assert_nothing_new_or_partial(shop, outcome)
    return True


def stop_signal(shop, draw, number):
    def stop(process):
        process.send_signal(number)
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and not any("Stopping" in str(line) for line in shop.log()):
            assert time.monotonic() < deadline, "the signal got no answer"
            time.sleep(0.002)

    outcome = at_call(shop, draw, stop)
    if not outcome:
        return False
    if outcome.status == -number:  # Before there was anything to finish.
        assert not outcome.files
        return False
    lost = lost_frames(shop, outcome)
    assert set(outcome.frames) <= set(shop.good.frames)
    if outcome.summary is None:  # As unpaper, which has only its status.
        assert outcome.status == 1 or not lost
        return True
    assert outcome.status == 0
    assert outcome.summary["stopped"] or not lost
    assert len(outcome.frames) == outcome.summary["frames_read"] or outcome.says("W643")
    return True


def kill(shop, draw):
    def end(process):
        process.kill()
        process.wait()

    outcome = at_call(shop, draw, end, lambda call: call.path.startswith("out"))
    if not outcome:
        return False
    assert outcome.status == -signal.SIGKILL
    lost_frames(shop, outcome)
    assert_nothing_new_or_partial(shop, outcome)
    return True


def on_an_input(fault):
    return lambda shop, draw: fault(shop, draw, draw.choice(shop.inputs))


def on_what_it_needs(fault):
    return lambda shop, draw: fault(shop, draw, shop.job.needs)


def faults_for(job):
    for fault in (cut_input, corrupt_input, vanishing_input):
        yield fault.__name__, on_an_input(fault)
        if job.needs:
            yield fault.__name__.replace("input", "asset"), on_what_it_needs(fault)
    steps = [failing_step, aborting_step] if "STEP" in job.command else []
    for fault in (vanishing_output_folder, full_disk, failing_disk, *steps, kill):
        yield fault.__name__, fault
    for number in (signal.SIGINT, signal.SIGTERM):
        yield number.name, functools.partial(stop_signal, number=number)


@pytest.mark.parametrize(
    ("job", "fault"),
    [
        pytest.param(name, fault, id=f"{name}-{label}-{number}")
        for name, job in JOBS.items()
        for label, fault in faults_for(job)
        for number in range(ROUNDS)
    ],
)
def test_fault(workshops, request, job, fault):
    if job == "display" and (reason := request.getfixturevalue("no_renderer_reason")):
        pytest.skip(reason)
    shop = workshops(job)
    draw = random.Random(request.node.callspec.id)
    for _ in range(MOST_DRAWS):
        shop.reset()
        if fault(shop, draw):
            return
    pytest.fail("the fault never struck")


def test_a_recorder_whose_file_is_removed_goes_on_at_the_next_key_frame(workshops):
    shop = workshops("recording")
    shop.reset()

    def remove_once_named(*_):
        if not (named := list(shop.out.glob("*/*/*.mp4"))):
            return None
        named[0].unlink()
        return 0

    outcome = shop.run_held(remove_once_named)
    assert_failed(shop, outcome, "E660")
    # The flush that names the file may come after the second key frame.
    assert outcome.frames in (shop.good.frames[5:], shop.good.frames[10:])

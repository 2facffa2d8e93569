"""What a sample starts in place of `framelane`, and of each program that a test cannot run.

Usage: launcher.py NAME [ARGUMENT]..., with the JSON object $SAMPLE_SETTINGS:
  program  The real framelane
  has_gpu  Whether it has one
  missing  The inputs that could not be had
  log      Gets a JSON line for each call that is not run as it stands
"""

import json
import os
import re
import sys

SETTINGS = json.loads(os.environ["SAMPLE_SETTINGS"])
ENDLESS = re.compile(r"\b(WebCamSource|RTSPClientSrc|AudioCaptureSrc|Display)\b")
PINNED = re.compile(r'(device(?:=|": ?"))cuda\b')


def record(call, why):
    with open(SETTINGS["log"], "a") as log:
        print(json.dumps({"call": call, "why": why, "folder": os.getcwd()}), file=log)


def without_option(arguments, option):
    if option not in arguments:
        return arguments
    at = arguments.index(option)
    return arguments[:at] + arguments[at + 2 :]


def on_the_cpu(arguments):
    if arguments[:2] == ["bench", "chain"] and "--device" not in arguments:
        return [*arguments, "--device", "cpu"]
    moved = []
    for argument in without_option(arguments, "--gpu"):
        if argument.endswith(".json") and os.path.isfile(argument):
            with open(argument) as file:
                pipeline = file.read()
            if PINNED.search(pipeline):
                argument += ".cpu.json"
                with open(argument, "w") as file:
                    file.write(PINNED.sub(r"\1cpu", pipeline))
        is_device = moved[-1:] == ["--device"] and argument == "cuda"
        moved.append("cpu" if is_device else PINNED.sub(r"\1cpu", argument))
    return moved


def shortened(arguments):
    """A reader would wait for a benchmark, and end a live source or a window by hand."""
    if arguments[0] == "bench":
        briefly = ["--count", "3", "--repeats", "1", "--no-peers"]
        return without_option(without_option(arguments, "--repeats"), "--count") + briefly
    is_endless = arguments[0] == "play" or arguments[0] == "run" and ENDLESS.search(str(arguments))
    if "AudioToTextXForm" in str(arguments) and "--threads" not in arguments:
        # whisper.cpp's threads spin while they wait, which is slow beside other tests.
        arguments = [*arguments, "--threads", "1"]
    if arguments[0] == "play":
        arguments = [*arguments, "--set", "display.hold=false"]
    if is_endless and not {"--frames", "--control"} & set(arguments):
        return [*arguments, "--frames", "2"]
    return arguments


def main():
    call = name, *arguments = sys.argv[1:]
    if name != "framelane":
        return record(call, "not run")
    for missing, reason in SETTINGS["missing"].items():
        if any(missing in argument for argument in arguments):
            return record(call, f"not run, as {reason}")
    must_move = not SETTINGS["has_gpu"] and arguments[0] in ("run", "play", "bench")
    if must_move and (moved := on_the_cpu(arguments)) != arguments:
        record(call, "run on the CPU, as there is no GPU")
        arguments = moved
    os.execv(SETTINGS["program"], [SETTINGS["program"], *shortened(arguments)])


main()

"""Keeps a sample among the tests' own folder, devices and servers."""

import re

from fake_devices import Devices, Mode, noise
from rtsp_server import Server, serving
from sound_files import tones
from test_audio import alsa

CAMERA = re.compile(r"Camera|WebCam|DMA|dmabuf")
WINDOW = re.compile(r"framelane play|Display|EglRenderer")
RTSP = re.compile(r"(\burl=)?rtsps?://([^\s/@]+@)?[^\s'\"!;]+")
ADDRESS = re.compile(r"\b[a-z][a-z0-9+]*://[^\s'\"]+")
OWN_ADDRESS = re.compile(r"rtsp://([^\s/@]+@)?127\.0\.0\.1:|(git\+)?file:")
ABSOLUTE_PATH = re.compile(r"(?<=[\s=\"'])/(?=(data|etc|home|mnt|opt|run|srv|tmp|usr|var)\b)")


class Surroundings:
    def __init__(self, folder, inputs):
        self.folder, self.inputs = folder, inputs
        self.devices = self.server = None
        self.pushes = 0
        self.microphone = alsa(folder, default=tones(1, 44100, 2))["ALSA_CONFIG_PATH"]

    def environment(self, text, request):
        """The variables that give a sample the devices that it names, and no real ones."""
        variables = {"ALSA_CONFIG_PATH": self.microphone, "DISPLAY": ""}
        if CAMERA.search(text):
            names = ("LD_PRELOAD", "FAKE_DEVICES")
            variables |= {name: self._devices(request).environment[name] for name in names}
        if WINDOW.search(text):
            variables["DISPLAY"] = request.getfixturevalue("desktop").name
        return variables

    def confine(self, text, request):
        """Points RTSP addresses at a server on loopback, and absolute paths into the folder."""
        text = ABSOLUTE_PATH.sub(f"{self.folder}/root/", text)
        text = RTSP.sub(lambda match: self._own_address(match, request), text)
        for line in text.replace("\\\n", "").splitlines():
            # These are never the real programs.
            if not re.match(r"\s*(curl|pip) [^|;&`$]*$", line):
                for address in ADDRESS.findall(line):
                    assert OWN_ADDRESS.match(address), f"the tests have no stand-in for {address}"
        return text

    def _devices(self, request):
        if not self.devices:
            program, framelane = map(request.getfixturevalue, ("program", "framelane"))
            self.devices = Devices(program, framelane, self.folder / "devices")
            sizes = ((640, 480), (1280, 720))
            self.devices.add_camera(*(Mode("YUYV", noise("YUYV", 1, *s), *s) for s in sizes))
            self.devices.add("video10")
            self.devices.add("system")
        return self.devices

    def _own_address(self, match, request):
        if not self.server:
            clip = serving(self.inputs.get("in.mkv", request))
            relays = {f"/relay{number}": ["h264"] for number in range(8)}
            self.server = Server(files={"/clip": clip}, relays=relays)
        if not match[1]:
            return self.server.url("/clip", (match[2] or "").rstrip("@"))
        self.pushes += 1
        return match[1] + self.server.url(f"/relay{self.pushes}/in")

    def close(self):
        if self.server:
            self.server.kill()

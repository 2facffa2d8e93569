"""GStreamer's RTSP server, on loopback only. Run it with a Python that has `gi`.

Usage: rtsp_server_main.py SETTINGS, a JSON object:
  port    0 for a free one. The port is printed once the server listens.
  files   For each path, the description of a pipeline with payloaders named pay0, pay1...
  relays  For each path, the encodings of its tracks. What is published at PATH/in plays at PATH.
  login   A user name, a password, and "basic" or "digest"; or null.
"""

import json
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

ROLE = "user"
PAYLOADERS = {"h264": "rtph264pay config-interval=-1", "mp4g": "rtpmp4gpay"}


def add_factory(server, path, description):
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( {description} )")
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role(ROLE, permission, True)
    factory.set_permissions(permissions)
    server.get_mount_points().add_factory(path, factory)
    return factory


class Relay:
    """Hands what one client publishes to all that play. GStreamer's server has no such part."""

    def __init__(self, server, path, encodings):
        self.outlets = [[] for _ in encodings]
        receiving = " ".join(
            f"rtp{name}depay name=depay{n} ! appsink name=in{n} emit-signals=1 sync=0 async=0"
            for n, name in enumerate(encodings)
        )
        sending = " ".join(
            f"appsrc name=out{n} is-live=1 do-timestamp=1 format=time"
            f" ! {PAYLOADERS[name]} name=pay{n} pt={96 + n}"
            for n, name in enumerate(encodings)
        )
        inlet = add_factory(server, f"{path}/in", receiving)
        inlet.set_transport_mode(GstRtspServer.RTSPTransportMode.RECORD)
        inlet.set_latency(50)
        inlet.connect("media-configure", self.on_publisher)
        add_factory(server, path, sending).connect("media-configure", self.on_player)

    def on_publisher(self, _factory, media):
        for n, outlets in enumerate(self.outlets):
            media.get_element().get_by_name(f"in{n}").connect("new-sample", self.forward, outlets)

    def on_player(self, _factory, media):
        for n, outlets in enumerate(self.outlets):
            outlets.append(media.get_element().get_by_name(f"out{n}"))

    @staticmethod
    def forward(sink, outlets):
        sample = sink.emit("pull-sample")
        for outlet in outlets:
            buffer = sample.get_buffer().copy_deep()
            buffer.pts = buffer.dts = Gst.CLOCK_TIME_NONE
            outlet.set_property("caps", sample.get_caps())
            outlet.emit("push-buffer", buffer)
        return Gst.FlowReturn.OK


def require_login(server, user, password, method):
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", ROLE)
    auth = GstRtspServer.RTSPAuth()
    if method == "digest":
        auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
        auth.add_digest(user, password, token)
    else:
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)
    server.set_auth(auth)


def main():
    settings = json.loads(sys.argv[1])
    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=str(settings["port"]))
    server.set_backlog(64)
    server.get_thread_pool().set_max_threads(-1)
    for path, description in settings["files"].items():
        add_factory(server, path, description)
    _relays = [Relay(server, path, encodings) for path, encodings in settings["relays"].items()]
    if settings["login"]:
        require_login(server, *settings["login"])
    if server.attach(None) == 0:
        sys.exit("cannot listen")
    print(server.get_bound_port(), flush=True)
    # Standard input closes when the tests end, however they do.
    loop = GLib.MainLoop()
    GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: loop.quit())
    loop.run()


main()

"""How to run each registered module on a little input, for the key-removal gate.

A module gets its input by the kind of frame that it takes. It needs a line in RIGS only if that is
not enough, and the gate fails until it has one.
"""

import json
from dataclasses import dataclass, field

import numpy as np
import sima_files as sima
from sound_files import tones, write_wav
from test_faces import FACES, made_mesh, made_yunet
from test_model_pack import sequence
from test_truth_map import FLOATS, HEADS_MODEL, PICTURE, TILED
from test_truth_map import RIGS as STAGE_RIGS
from video_files import make_clip

SIGNAL = "TestSignalGenerator width=192 height=128 maxFrames=2"
VIDEO = "VideoReader path=clip.mp4"
FOUND_FACES = f"{PICTURE} ! FaceDetectorXform model=yunet.onnx"
# In order of preference.
INPUTS = {
    "image": PICTURE,
    "tensor": FLOATS,
    "audio": "AudioReader path=sound.wav",
    "encoded": PICTURE,
    "records": f"{HEADS_MODEL} ! BoxDecode",
}
MODEL = "net_stage1_mla.onnx"


@dataclass
class Rig:
    given: dict = field(default_factory=dict)  # `{out}` is a name of the variant's own.
    before: str | None = None
    needs: str | None = None  # A device or server, which takes one variant at a time.
    refusal: str | None = None  # The code of a module that never runs.
    gives_output: bool = True  # Files, which are the same in every run.


def stage(name):
    return Rig({"config": f"stage-{name}.json"}, STAGE_RIGS[name].before)


SIZE = {"width": 32, "height": 24}
RIGS = {
    "ArchiveSpaceManager": Rig(
        {"pathToWatch": "archive", "upperWaterMark": 2, "lowerWaterMark": 1}, gives_output=False
    ),
    "AudioCaptureSrc": Rig(needs="microphone"),
    "AudioDecode": Rig(before="FileReader path=sound.wav"),
    "AudioReader": Rig({"path": "sound.wav"}),
    "AudioResample": Rig({"sample_rate": 8000}),
    "AudioToTextXForm": Rig({"modelPath": "whisper.bin"}, "AudioReader path=quiet.wav", "whisper"),
    "AudioWriter": Rig({"path": "{out}.wav"}),
    "Batch": Rig(before=f"{SIGNAL} ! Preprocess width=8 height=8"),
    "Blur": Rig({"size": 3}),
    "BoxDecode": Rig(before=HEADS_MODEL),
    "CCNPPI": Rig({"imageType": "MONO"}),
    "ColorConversion": Rig({"conversionType": "RGB_TO_MONO"}),
    "Convert": Rig({"format": "gray"}),
    "CudaMemCopy": Rig({"kind": "HostToDevice"}),
    "Dequantize": Rig(before=f"{FLOATS} q_scale=99"),
    "Detect": Rig({"model": MODEL}),
    "DetectionReader": Rig({"path": "det.txt"}),
    "DetessDequant": Rig(before=f"{FLOATS} q_scale=99 tile_width=5"),
    "Detessellate": Rig(before=f"{FLOATS} tile_width=5"),
    "Display": Rig({"save": "{out}.png"}, SIGNAL, "desktop"),
    "DocumentReader": Rig({"path": "picture.png"}),
    "DocumentWriter": Rig({"path": "{out}.tif"}),
    "EglRenderer": Rig(before=SIGNAL, needs="desktop", gives_output=False),
    "ExternalSinkModule": Rig(gives_output=False),
    "ExternalSourceModule": Rig(gives_output=False),
    "FaceCrop": Rig(SIZE, FOUND_FACES),
    "FaceDetectorXform": Rig({"model": "yunet.onnx"}),
    "FaceLandmarks": Rig(before=f"{FOUND_FACES} ! FaceCrop ! Preprocess ! Infer model=mesh.onnx"),
    "FacialLandmarkCV": Rig({"model": "yunet.onnx", "landmarksModel": "mesh.onnx"}),
    "FileReader": Rig({"path": "picture.png"}),
    "FileReaderModule": Rig({"strFullFileNameWithPattern": "picture.png"}),
    "FileWriter": Rig({"path": "{out}.png"}),
    "FileWriterModule": Rig({"strFullFileNameWithPattern": "{out}.png"}),
    "H264Decoder": Rig(before=VIDEO),
    "H264EncoderNVCodec": Rig(before=SIGNAL),
    "H264EncoderV4L2": Rig(before=SIGNAL),
    "ImageResizeCV": Rig(SIZE),
    "Infer": Rig({"model": MODEL}, FLOATS.replace("nhwc", "nchw")),
    "MemTypeConversion": Rig({"outputMemType": "HOST"}),
    "ModelPack": Rig({"path": "pack"}),
    "MotionVectorExtractor": Rig(before=VIDEO),
    "Mp4ReaderSource": Rig({"videoPath": "clip.mp4"}),
    "Mp4WriterSink": Rig({"baseFolder": "recordings/{out}"}, VIDEO, gives_output=False),
    "MultimediaQueueXform": Rig(before=VIDEO, gives_output=False),
    "NullSource": Rig(gives_output=False),
    "NvArgusCamera": Rig({"width": 640, "height": 480}, refusal="E040"),
    "NvTransform": Rig({"imageType": "MONO"}),
    "NvV4L2Camera": Rig({"width": 640, "height": 480}, needs="camera"),
    "Overlay": Rig({"path": "picture.png"}),
    "Preprocess": Rig(SIZE),
    "QuantTess": Rig({"q_scale": 77}),
    "Quantize": Rig({"q_scale": 77}),
    "RTSPClientSrc": Rig({"rtspURL": "{server}/clip"}, needs="server"),
    "RTSPPusher": Rig({"url": "{server}/{out}/in"}, VIDEO, "server", gives_output=False),
    "Resize": Rig(SIZE),
    "ResizeNPPI": Rig(SIZE),
    "Rotate": Rig({"angle": 90}),
    "RotateCV": Rig({"angle": 90}),
    "RotateNPPI": Rig({"angle": 90}),
    "SimaBuffer": Rig(before=TILED),
    "SliceDequant": Rig(before=f"{FLOATS} q_scale=99"),
    "SnapshotWriter": Rig({"path": "{out}.jpg"}),
    "StatSink": Rig(gives_output=False),
    "TensorReader": Rig({"path": "tensor.npy"}),
    "ThumbnailListGenerator": Rig({"fileToStore": "{out}.jpg"}),
    "TrackWriter": Rig({"path": "{out}.txt"}, "DetectionReader path=det.txt ! Track"),
    "Valve": Rig(gives_output=False),
    "ValveModule": Rig(gives_output=False),
    "VideoDecode": Rig(before=VIDEO),
    "VideoEncode": Rig(before=SIGNAL),
    "VideoReader": Rig({"path": "clip.mp4"}),
    "VideoWriter": Rig({"path": "{out}.ts"}, VIDEO),
    "VirtualCameraSink": Rig({"device": "/dev/video10"}, SIGNAL, "camera", gives_output=False),
    "WebCamSource": Rig(needs="camera"),
    "detessdequant": stage("detessdequant"),
    "detessellate": stage("detessellate"),
    "quantize": stage("quantize"),
    "simaaiboxdecode": stage("boxdecode"),
    "simaaiprocesscvu": stage("preproc"),
    "simaaiprocessmla": stage("mla"),
    "slicedequant": stage("slicedequant"),
}


def write_inputs(folder):
    sima.write_chain(folder)
    random = np.random.default_rng(4)
    (folder / "heads.bin").write_bytes(random.bytes(sima.HEAD_BYTES))
    (folder / "dense.bin").write_bytes(random.bytes(64 * 64 * 3))
    np.save(folder / "tensor.npy", np.ones((1, 4, 4, 3), np.float32))
    for name, rig in STAGE_RIGS.items():
        (folder / f"stage-{name}.json").write_text(json.dumps(rig.config))
    (folder / "det.txt").write_text(
        "1,-1,10,20,30,40,0.9,-1,-1,-1\n2,-1,11,20,30,40,0.9,-1,-1,-1\n"
    )
    write_wav(folder / "sound.wav", tones(0.1, 16000, 1), 16000)
    write_wav(folder / "quiet.wav", tones(0.1, 16000, 1) * 0, 16000)
    make_clip(folder / "clip.mp4", "-bf", 0, size="64x48", frames=4)
    make_clip(folder / "clip.mkv", "-bf", 0, size="64x48", frames=30)
    made_yunet(folder / "yunet.onnx", FACES)
    made_mesh(folder / "mesh.onnx")
    (folder / "archive").mkdir()

    pack = folder / "pack"
    pack.mkdir()
    (pack / "pipeline_sequence.json").write_bytes(sequence())
    (pack / "net_stage1_mla.elf").write_bytes(b"\x7fELF")
    (pack / MODEL).write_bytes((folder / MODEL).read_bytes())
    for name in ("preproc", "mla", "postproc", "boxdecode"):
        (pack / f"0_{name}.json").write_bytes((folder / f"{name}.json").read_bytes())
    return folder

"""The pins, memory types and tags that tools written for ApraPipes rely on."""

import json

import pytest

# Name | inputs | outputs | functions | backends | other tags. A pin is NAME:MEMORY, where a bare
# memory stands for the pin `input` or `output`, and ANY for a pin that takes or follows any memory.
CATALOGUE = """
FileReaderModule | | HOST | read | cpu | media:file
TestSignalGenerator | | HOST | generate test | cpu | media:image
WebCamSource | | HOST | capture | cpu opencv | media:video media:camera
RTSPClientSrc | | HOST | capture stream | cpu | media:video media:network format:h264 format:rtsp
ExternalSourceModule | | ANY | inject | cpu | media:any
Mp4ReaderSource | | HOST | read decode | cpu | media:video media:file format:mp4 format:h264
AudioCaptureSrc | | HOST | capture | cpu | media:audio
ImageDecoderCV | HOST | HOST | decode | cpu opencv | format:jpeg format:png format:bmp
ImageEncoderCV | HOST | HOST | encode | cpu opencv | format:jpeg format:png
ImageResizeCV | HOST | HOST | resize | cpu opencv |
RotateCV | HOST | HOST | rotate | cpu opencv |
ColorConversion | HOST | HOST | color-convert | cpu opencv |
VirtualPTZ | HOST | HOST | crop ptz | cpu |
TextOverlayXForm | HOST | HOST | overlay text | cpu |
BrightnessContrastControl | HOST | HOST | adjust brightness contrast | cpu |
OverlayModule | HOST shapes:HOST | HOST | overlay | cpu |
HistogramOverlay | HOST histogram:HOST | HOST | overlay histogram | cpu |
BMPConverter | HOST | HOST | encode | cpu | format:bmp
AffineTransform | HOST | HOST | transform rotate scale | cpu opencv |
AudioToTextXForm | HOST | HOST | transcribe speech-to-text | cpu whisper |
GaussianBlur | CUDA_DEVICE | CUDA_DEVICE | blur | cuda npp |
ResizeNPPI | CUDA_DEVICE | CUDA_DEVICE | resize | cuda npp |
RotateNPPI | CUDA_DEVICE | CUDA_DEVICE | rotate | cuda npp |
CCNPPI | CUDA_DEVICE | CUDA_DEVICE | color-convert | cuda npp |
EffectsNPPI | CUDA_DEVICE | CUDA_DEVICE | adjust effects | cuda npp |
OverlayNPPI | CUDA_DEVICE overlay:CUDA_DEVICE | CUDA_DEVICE | overlay | cuda npp |
JPEGDecoderNVJPEG | HOST | CUDA_DEVICE | decode | cuda nvjpeg | format:jpeg
JPEGEncoderNVJPEG | CUDA_DEVICE | HOST | encode | cuda nvjpeg | format:jpeg
H264Decoder | HOST | HOST | decode | cpu | format:h264
H264EncoderV4L2 | HOST | HOST | encode | cpu v4l2 | format:h264
H264EncoderNVCodec | CUDA_DEVICE | HOST | encode | cuda | format:h264
FaceDetectorXform | HOST | HOST | detect face | cpu opencv |
QRReader | HOST | HOST | detect qr barcode | cpu |
CalcHistogramCV | HOST | HOST | analyze histogram | cpu opencv |
FacialLandmarkCV | HOST | landmarks:HOST | detect face landmarks | cpu opencv |
MotionVectorExtractor | HOST | HOST picture:HOST | analyze motion | cpu |
FileWriterModule | HOST | | write | cpu | media:file
StatSink | ANY | | stats debug | cpu |
Mp4WriterSink | HOST | | write encode | cpu | media:video media:file format:mp4 format:h264
ExternalSinkModule | ANY | | export | cpu | media:any
RTSPPusher | HOST | | stream push | cpu | media:video media:network format:h264 format:rtsp
ThumbnailListGenerator | HOST | | generate thumbnail | cpu | media:image
VirtualCameraSink | HOST | | output | cpu v4l2 | media:video media:camera
ValveModule | ANY | ANY | control flow | cpu |
Split | ANY | output_1:ANY output_2:ANY | split route | cpu |
Merge | input_1:ANY input_2:ANY | ANY | merge sync | cpu |
FramesMuxer | input_1:ANY input_2:ANY | ANY | mux sync | cpu |
MultimediaQueueXform | HOST | HOST | buffer queue | cpu |
ArchiveSpaceManager | | | manage storage | cpu |
CudaMemCopy | ANY | HOST,CUDA_DEVICE | transfer | cuda |
CudaMemCopyH2D | HOST | CUDA_DEVICE | transfer | cuda |
CudaMemCopyD2H | CUDA_DEVICE | HOST | transfer | cuda |
MemTypeConversion | ANY | ANY | transfer convert | cuda |
CudaStreamSynchronize | CUDA_DEVICE | CUDA_DEVICE | sync | cuda |
CuCtxSynchronize | CUDA_DEVICE | CUDA_DEVICE | sync | cuda |
"""
ROWS = [[cell.split() for cell in line.split("|")] for line in CATALOGUE.strip().splitlines()]
ANY = "HOST,HOST_PINNED,CUDA_DEVICE,DMABUF"


@pytest.fixture(scope="module")
def described(framelane):
    modules = json.loads(framelane("describe", "--all", "--json").stdout)["modules"]
    return {module["name"]: module for module in modules}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0][0])
def test_pins_memory_types_and_tags(framelane, described, row):
    [name], inputs, outputs, functions, backends, others = row
    if name not in described and "E102" in framelane("describe", name, check=False).stderr:
        pytest.skip(f"{name}'s family was not built")
    module = described[name]
    for side, expected in (("input", inputs), ("output", outputs)):
        pins = [f"{pin['name']}:{','.join(pin['memTypes'])}" for pin in module[side + "s"]]
        assert [pin.removeprefix(side + ":").replace(ANY, "ANY") for pin in pins] == expected
    decisive = {tag for tag in module["tags"] if tag.startswith(("function:", "backend:"))}
    assert decisive == {f"function:{f}" for f in functions} | {f"backend:{b}" for b in backends}
    assert set(others) <= set(module["tags"])


@pytest.mark.parametrize(
    ("function", "only"),
    [
        ("resize", "ResizeNPPI"),
        ("rotate", "RotateNPPI"),
        ("color-convert", "CCNPPI"),
        ("blur", "GaussianBlur"),
        ("adjust", "EffectsNPPI"),
        ("decode", "JPEGDecoderNVJPEG"),
    ],
)
def test_each_function_has_one_module_on_cuda(framelane, function, only):
    listed = framelane("list-modules", "--tag", f"function:{function}", "--tag", "backend:cuda")
    assert [line.split()[0] for line in listed.stdout.splitlines()] == [only]

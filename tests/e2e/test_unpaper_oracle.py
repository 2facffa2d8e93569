"""`framelane unpaper` prints and writes what unpaper 7.0.0 does."""

import os
import re
import shutil
import subprocess

import pytest
from image_files import picture
from PIL import ImageDraw
from unpaper_runs import ORACLE, assert_same_files, run_in, run_oracle, text_page

OCRMYPDF = (
    "-v --dpi 300.0 --layout none --mask-scan-size 100 --no-border-align --no-mask-center "
    "--no-grayfilter --no-blackfilter --no-deskew"
)
GSCAN2PDF = (
    "--black-threshold 0.33 --border-margin 0,0 --deskew-scan-direction left,right "
    "--layout single --output-pages 1 --white-threshold 0.9 --overwrite"
)
# Under -v, unpaper also prints its licence, what each step is about to do, and the filters' counts.
FINDINGS = re.compile(
    "^(?:Processing|(?:in|out)put-file|black-area flood|auto-masking|detected|rotat|out of"
    "|centering|border detected|aligning|writing).*",
    re.MULTILINE,
)


@pytest.fixture
def ours(program, tmp_path):
    return lambda line, name="ours": run_in(
        tmp_path / name, [program, "unpaper", "--device", "cpu"], line
    )


@pytest.fixture
def compare(ours, tmp_path):
    def check(line):
        expected, actual = run_oracle(tmp_path / "theirs", line), ours(line)
        assert actual.status == expected.status, actual.stderr
        assert actual.stderr.startswith("unpaper: error: ") if actual.status else not actual.stderr
        if "-v" in line.split():
            assert FINDINGS.findall(actual.stdout) == FINDINGS.findall(expected.stdout)
        else:
            assert actual.stdout == expected.stdout
        assert_same_files(actual.files, expected.files)
        return expected

    return check


@pytest.fixture
def samples(shared, tmp_path):
    for path in (shared / "data/scans/unpaper").iterdir():
        (tmp_path / path.name.removeprefix("imgsrc")).symlink_to(path)


@pytest.fixture
def pages(tmp_path):
    for number in range(1, 5):
        text_page(degrees=number - 2.5).save(tmp_path / f"{number}.pgm")
    wedge = text_page()
    ImageDraw.Draw(wedge).polygon([(280, 50), (310, 50), (330, 250), (280, 250)], fill=0)
    wedge.save(tmp_path / "wedge.pgm")


@pytest.mark.usefixtures("samples")
@pytest.mark.parametrize(
    "line",
    [
        pytest.param("../001.png o.pbm", id="A1"),
        pytest.param("-n --input-pages 2 ../003.png ../004.png o.ppm", id="B1"),
        pytest.param("-n --input-pages 2 ../003.png ../005.png o.ppm", id="B2"),
        pytest.param("-n --input-pages 2 ../004.png ../005.png o.ppm", id="B3"),
        pytest.param("-n --sheet-size a4 --sheet-background black ../002.png o.pbm", id="C1"),
        pytest.param("-n --sheet-size a4 --pre-shift -5cm,9cm ../002.png o.pbm", id="C2"),
        pytest.param("-n --sheet-size a4 --pre-shift -1cm ../002.png o.pbm", id="C3"),
        pytest.param("-n --sheet-size 20cm,10cm ../003.png o.ppm", id="D1"),
        pytest.param("-n --size 20cm,10cm ../003.png o.ppm", id="D2"),
        pytest.param("-n --stretch 20cm,10cm ../003.png o.ppm", id="D3"),
        pytest.param("--overwrite --no-processing 1 ../001.png o.pbm", id="overwrite"),
        pytest.param("--no-processing 1- ../001.png o.pbm", id="bad-list"),
        pytest.param(f"{OCRMYPDF} ../001.png output.pnm", id="ocrmypdf"),
        pytest.param(f"{GSCAN2PDF} ../002.png o.pnm", id="gscan2pdf"),
    ],
)
def test_upstream_cases_and_callers(compare, line):
    compare(line)


@pytest.mark.usefixtures("samples")
def test_upstream_cases_that_split(compare, ours):
    options = "--layout double --output-pages 2"
    files = compare(f"{options} ../E%03d.png %d.pbm").files
    assert len(files) == 6
    first_sheet = {name: files[name] for name in ("1.pbm", "2.pbm")}
    assert_same_files(ours(f"{options} ../E001.png %d.pbm", "E2").files, first_sheet)
    assert_same_files(ours(f"{options} ../E001.png 1.pbm 2.pbm", "E3").files, first_sheet)


@pytest.mark.usefixtures("samples")
def test_upstream_cases_that_join(compare, ours):
    options = "--layout double --input-pages 2"
    files = compare(f"--end-sheet 1 {options} ../E%03d.png %d.pbm").files
    assert_same_files(ours(f"{options} ../E001.png ../E002.png %d.pbm", "F2").files, files)
    assert_same_files(ours(f"{options} ../E001.png ../E002.png 1.pbm", "F3").files, files)


@pytest.mark.usefixtures("pages")
@pytest.mark.parametrize(
    "line",
    [
        "../1.pgm a ../2.pgm b",
        "../1.pgm a ../2.pgm",
        "../2.pgm a ../%d.pgm o%02d",
        "../1.pgm o%d ../3.pgm p%d",
        "-start 3 -so 7 ../%d.pgm o%d",
        "-start 3 ../1.pgm a",
        "-si 3 -end 3 ../%d.pgm o%d",
        "-start 4 -# 2,4 ../%d.pgm o%d",
        "-# 2 ../1.pgm a ../2.pgm b",
        "-x2,3 ../%d.pgm o%d",
        "-start 2 -n2 --no-deskew=3 --no-noisefilter=4 ../%d.pgm o%d",
        "-ip 2 -op 2 -l double -start 2 ../%d.pgm o%d",
        "--replace-blank 2 ../%d.pgm o%d",
        "--replace-blank 1,4 -ip 2 --sheet-background black -n ../%d.pgm o%d",
        "--insert-blank 2 -ip 2 -end 1 ../%d.pgm o%d",
        "--no-multi-pages ../1.pgm a ../2.pgm b",
        "--no-multi-pages -end 2 ../1.pgm a ../2.pgm b",
        "-T ../1.pgm a",
        "-q ../wedge.pgm a",
        "../wedge.pgm a",
        "../1.pgm ../2.pgm",
        "../1.pgm",
        "-t pbm ../1.pgm -- -",
        "-tppm -mc 16711680 -B 3,20 -W 100,100,150,150 --post-border 1,2,3,40 ../1.pgm a",
        "-n --dpi 127 -S 9.9cm,77mm --dpi 50 --post-size a5-landscape ../1.pgm a",
        "--pre-rotate -90 -M h --post-mirror v -z 1.1 --post-shift 3,-4 -interp linear ../1.pgm a",
        "--pre-mask 30,30,380,280 --pre-wipe 99,99,120,120 --pre-border 0,70 --post-wipe 0,0,200,99"
        " --post-rotate 90 --post-stretch 310,-1 --post-zoom .8 ../1.pgm a",
        "-v -bd 100 ../1.pgm a",
        "-v -l double -op 2 -mw 3,9 -dn left,top,right -Ba left,top -Bm 2mm ../wedge.pgm a b",
        "-v --no-mask-scan -m 10,10,300,200 ../1.pgm a",
        "-v -bn v -bs 9,11 -bd 60,8 -bp 3,4 -bt .9 -bx 0,0,50,99 -bi 7 -ni 9 -ls 40 -lp 20 -li .1"
        " -gs 20,30 -gp 9,8 -gt .4 -w .8 -b .4 ../1.pgm a",
        "-v -p 180,140 -mn hv -ms 30,20 -md 99,80 -mp 3,4 -mt .2,.3 -mm 50,60 -mM 390,290 -ds 150"
        " -dd .6 -dr 3 -dp .2 -dv 2 -Bn h,v -Bs 3,4 -Bp 2,3 -Bt 9,7 ../4.pgm a",
        "--no-blackfilter --no-blurfilter --no-grayfilter --no-mask-center --no-border-align"
        " --no-wipe -W 0,0,200,200 --no-border -B 200 -bd 100 ../1.pgm a",
        "--no-border-scan ../1.pgm a",
        "-v -l double -mm -1 -mc 0 ../1.pgm a",
        "-v -mn hv -mm -1,-1 -mM 50,50 -ms 90 ../1.pgm a",
        "-v -bn h -bs 9,0 -bd 100,0 -bp 3,0 -mp 5,0 -ms 0 -Bp 0,5 ../1.pgm a",
        "-v -bd 100 -bt 1.5 -ni -1 -li -1 -gt 2 -mt -1 -dd 900 -dv -1 -Bt -1 ../1.pgm a",
    ],
)
def test_options_and_sequences(compare, line):
    compare(line)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB"])
def test_each_kind_of_input_gives_its_kind_of_pnm(compare, tmp_path, mode):
    picture(mode=mode).save(tmp_path / "in.png")
    assert compare("-n ../in.png out.pnm").files


def test_ocrmypdf_reads_the_same_text(framelane, shared, tmp_path):
    if not shutil.which("ocrmypdf") or not ORACLE.is_file():
        pytest.skip("ocrmypdf or unpaper is missing")
    framelane("unpaper", "--install", tmp_path / "bin")
    scan = shared / "data/scans/ocrmypdf/c02-22.pdf"

    def recognise(first_on_path):
        sidecar = tmp_path / "text.txt"
        options = ["-v1", "--clean-final", "--output-type", "pdf", "--sidecar", sidecar]
        result = subprocess.run(
            ["ocrmypdf", *options, scan, tmp_path / "out.pdf"],
            # On a busy machine Tesseract's threads spin until OCRmyPDF gives the page up.
            env=os.environ
            | {"PATH": f"{first_on_path}:{os.environ['PATH']}", "OMP_THREAD_LIMIT": "1"},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return sidecar.read_text(), result.stderr

    expected, their_log = recognise(ORACLE.parent)
    actual, our_log = recognise(tmp_path / "bin")
    assert "noise-filter" in their_log
    assert "Processing sheet" in our_log and "noise-filter" not in our_log
    assert len(expected.split()) > 100
    assert actual == expected

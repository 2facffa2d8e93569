"""`framelane unpaper` against unpaper 7.0.0, on generated pages with random options.

FRAMELANE_SCAN_CASES sets the number of cases.
"""

import os

import numpy as np
import pytest
from scan_pages import make_options, make_page
from unpaper_runs import assert_same_files, run_in, run_oracle

CASES = int(os.environ.get("FRAMELANE_SCAN_CASES", "300"))


@pytest.mark.parametrize("case", range(CASES))
def test_no_pixel_differs_from_unpaper(program, tmp_path, case):
    rng = np.random.default_rng(case)
    input_count, output_count = rng.choice([1, 2], 2, p=[0.85, 0.15])
    for number in range(input_count):
        make_page(rng).save(tmp_path / f"in{number}.png", compress_level=1)
    words = [*make_options(rng), f"-ip {input_count} -op {output_count}"]
    words += [f"../in{number}.png" for number in range(input_count)]
    words += [f"out{number}.pnm" for number in range(output_count)]
    line = " ".join(words)
    print(line)

    theirs = run_oracle(tmp_path / "theirs", line)
    ours = run_in(tmp_path / "ours", [program, "unpaper", "--device", "cpu"], line)

    assert (theirs.status, len(theirs.files)) == (0, output_count)
    assert (ours.status, ours.stdout, ours.stderr) == (0, theirs.stdout, "")
    assert_same_files(ours.files, theirs.files)

"""C, C++ and CMake samples are excerpts of files that other tests build and run."""

import re

# Where such files are, and what builds and runs them.
TESTED = {
    "tests/docs/*": "test-docs",
    "examples/cpp/*": "tests/package/test_installed_tree.py",
    "examples/plugin/*": "tests/package/test_installed_tree.py",
    "tests/render/cuda_test.cpp": "test-cuda-render",
    "tests/d3d12/d3d12_test.cpp": "make test-d3d12",
}


def squeezed(code):
    """Without what a page lays out in its own way: comments, spacing and namespaces in use."""
    return re.sub(r"(?m)(^|\s)(//|# ).*$|using namespace \S+;|\s", "", code)


def tested_by(sample, repository):
    """None unless one file has all the sample's parts in order. Blank lines and `...` part them."""
    sample = re.sub(r"(?m)^#include.*\n", r"\g<0>\n", sample)
    parts = [squeezed(part) for part in re.split(r"(?m)^\s*(?:(?://|#)? ?\.\.\.)?\n", sample)]
    pattern = ".*".join(re.escape(part) for part in parts if part)
    for files, test in TESTED.items():
        for file in repository.glob(files):
            if pattern and file.is_file() and re.search(pattern, squeezed(file.read_text())):
                return test
    return None

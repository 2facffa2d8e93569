"""The most memory that a command takes."""

import subprocess
import sys


def peak_megabytes(command, folder, status=0):
    """Through a fresh interpreter, since a child's peak starts at its parent's size."""
    script = (
        f"import resource, subprocess, sys; assert subprocess.call(sys.argv[1:]) == {status};"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *command], cwd=folder)) / 1024

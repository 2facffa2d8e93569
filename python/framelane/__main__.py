"""`python -m framelane`: becomes the `framelane` program, with its signals and exit statuses."""

import os
import sys
from pathlib import Path

from . import _native


def main() -> int:
    package = Path(_native.__file__).parent
    # In the wheel, and in a build folder.
    for program in (package / "bin/framelane", package / "../../bin/framelane"):
        if program.is_file():
            os.execv(program, ["framelane", *sys.argv[1:]])
    print(f"error E925: there is no bin/framelane in {package}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())

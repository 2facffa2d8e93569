"""Runs a page's Python samples in one namespace.

Usage: interpreter.py DESCRIPTOR. It reads a file's name from each line of standard input, and
answers with a JSON line on that descriptor: {}, {"error": TRACEBACK}, or that and {"unknown": NAME}
for a module or a variable that is not there.
"""

import json
import sys
import traceback


def serve():
    requests, sys.stdin = sys.stdin, None
    namespace = {"__name__": "__main__"}
    sys.path[0] = ""
    with open(int(sys.argv.pop()), "w", buffering=1) as answers:
        for line in requests:
            answer = {}
            try:
                with open(line.strip()) as file:
                    exec(compile(file.read(), file.name, "exec"), namespace)
            except BaseException as error:
                answer["error"] = traceback.format_exc()
                if isinstance(error, ModuleNotFoundError | NameError):
                    answer["unknown"] = error.name
            sys.stdout.flush()
            sys.stderr.flush()
            print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    serve()

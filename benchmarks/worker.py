"""One measurement: `worker.py CORES KEY` pins itself, runs the task and prints its record."""

import json
import os
import sys
import warnings
from importlib import import_module


def main() -> None:
    # Before any library starts its threads, since they inherit this.
    os.sched_setaffinity(0, json.loads(sys.argv[1]))
    name, arguments, *_ = json.loads(sys.argv[2])
    module, function = name.split(":")
    task = getattr(import_module(module), function)
    if "length" in arguments:
        arguments["length"] = import_module("plan").Length(*arguments["length"])
    warnings.simplefilter("ignore")
    print(json.dumps(task(**arguments), default=lambda array: array.tolist()))


if __name__ == "__main__":
    main()

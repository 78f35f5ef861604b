"""One verifier, as a process that another benchmark drives. It runs in that verifier's own environment.

Each line of standard input is a JSON list of a network, a property and a time limit. Each is answered by a
JSON object on standard output, with the verdict and the CPU time from reading the files to that verdict.
"""

import ast
import json
import os
import sys
import time
from importlib import import_module
from importlib.util import find_spec


def zonoscope():
    from zonoscope.app.cli.threads import limit_threads
    from zonoscope.engine import Options, Tactic, load_problem, verify

    limit_threads()
    # `benchmarks.baseline` runs other versions too. No instance of theirs must pay for compiling either.
    folder = "tightening" if find_spec("zonoscope.engine.tightening") else "kernels"
    import_module(f"zonoscope.engine.{folder}.warming").warm_up()

    def run(network, property, limit):
        started = time.monotonic()
        options = Options(Tactic("auto"), max_fixes=None, timeout=limit)
        networks = dict(ast.literal_eval(network)) if network.startswith("[") else network
        result = verify(load_problem(networks, property), options, started=started)
        found = result.counterexample
        return {
            "verdict": result.verdict.value,
            "fixes": result.fixes,
            "inputs": found and found.inputs.tolist(),
        }

    return run


def vibecheck():
    import torch
    import vibecheck

    torch.set_num_threads(1)

    def run(network, property, limit):
        return {"verdict": str(vibecheck.verify(network, property, timeout=limit, device="cpu").verdict)}

    return run


def marabou():
    from maraboupy import Marabou

    def run(network, property, limit):
        options = Marabou.createOptions(timeoutInSeconds=round(limit), verbosity=0)
        code, *_ = Marabou.read_onnx(network).solve(propertyFilename=property, options=options, verbose=False)
        return {"verdict": code.lower()}

    return run


def cpu_seconds():
    """Of this process and of the children that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main():
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)  # Whatever the verifier prints is not an answer.
    run = {"zonoscope": zonoscope, "vibecheck": vibecheck, "marabou": marabou}[sys.argv[1]]()
    for line in sys.stdin:
        cpu, wall = cpu_seconds(), time.monotonic()
        try:
            answer = run(*json.loads(line))
        except Exception as error:
            answer = {"verdict": "error", "message": repr(error)[:200]}
        answer |= {"seconds": cpu_seconds() - cpu, "wall": time.monotonic() - wall}
        answers.write(json.dumps(answer) + "\n")


if __name__ == "__main__":
    main()

"""What a second core gives one run of `auto`.

    python -m benchmarks.cores NETWORK PROPERTY [NETWORK PROPERTY ...]

Each problem is verified on one core and then on two, and the time is wall time with loading. The exit status
is 1 if the two runs differ in their verdicts or fixes, or if all the problems together miss the target.
"""

import argparse
import sys
import time

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import Options, load_problem, verify
from zonoscope.engine.search.verify import prepare

TARGET = 1.6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", metavar="FILE", help="networks and properties, by turns")
    files, options, totals, same = parser.parse_args().files, Options(), {1: 0.0, 2: 0.0}, True
    limit_threads()
    prepare(options)
    for network, property in zip(files[::2], files[1::2], strict=True):
        seconds, endings = {}, set()
        for cores in totals:
            started = time.monotonic()
            result = verify(problem := load_problem(network, property), options, cores=cores, started=started)
            seconds[cores] = result.seconds
            totals[cores] += result.seconds
            endings.add(f"{result.verdict.value} in {result.fixes:,} fixes")
        same &= len(endings) == 1
        times = f"{seconds[1]:.1f} s and {seconds[2]:.1f} s, {seconds[1] / seconds[2]:.2f} times"
        print(f"{problem.name}: {' or '.join(endings)}, {times}", flush=True)
    print(f"together {totals[1] / totals[2]:.2f} times (target: {TARGET})")
    return int(not same or totals[1] / totals[2] < TARGET)


if __name__ == "__main__":
    sys.exit(main())

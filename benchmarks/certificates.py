"""Certificates of every `unsat` in a benchmark folder: their sizes, and the times beside that of the proof.

    python -m benchmarks.certificates DATA/acasxu [--timeout S] [--fresh]

It runs on one core, and saves each row as it goes. The exit status is 1 unless every one is accepted.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import InputError, Options, certify, check_certificate, load_problem, verify
from zonoscope.engine.formats.instances import Instance, read_instances

from .rows import RESULTS, Rows, published


def measure(instance: Instance, timeout: float) -> dict:
    network = instance.network_path
    result = verify(load_problem(network, instance.property_path), Options(timeout=timeout), cores=1)
    row = {"network": instance.network, "property": instance.property, "verdict": result.verdict.value}
    if row["verdict"] != "unsat":
        return row
    started = time.monotonic()
    try:
        certificate = certify(result.trace, cores=1)
    except InputError as error:
        return row | {"accepted": False, "reason": str(error)}
    row |= {"verify": result.seconds, "certify": time.monotonic() - started, "bytes": len(certificate)}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "proof.zcert")).write_bytes(certificate)
        finding = check_certificate(path, network, instance.property_path)
    return row | {"accepted": finding.accepted, "reason": finding.reason, "check": finding.seconds}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--timeout", type=float, default=60, metavar="S", help="for each proof")
    parser.add_argument("--fresh", action="store_true", help="discard the saved rows")
    arguments = parser.parse_args()
    limit_threads()
    saved = Rows(
        RESULTS / f"certificates-{arguments.folder.name}.jsonl", ("network", "property"), arguments.fresh
    )
    expected, proofs = published(arguments.folder), []
    for each in read_instances(arguments.folder / "instances.csv"):
        key = each.network, each.property
        if expected[key] == "sat":
            continue
        if (row := saved.get(*key) or saved.add(measure(each, arguments.timeout)))["verdict"] == "unsat":
            proofs.append(row)
            if not row["accepted"] or expected[key] != "unsat":
                print(f"{' '.join(key)}, published as {expected[key]}: {row['reason']}", flush=True)
    accepted = [row for row in proofs if row["accepted"]]
    print(f"{len(accepted)} of {len(proofs)} accepted\n{'':12}{'median':>12}{'largest':>12}{'total':>12}")
    for column, unit, scale in (
        ("verify", "s", 1),
        ("certify", "s", 1),
        ("check", "s", 1),
        ("bytes", "kB", 1e3),
    ):
        values = [row[column] / scale for row in accepted] or [0]
        figures = statistics.median(values), max(values), sum(values)
        print(f"{f'{column}, {unit}':12}" + "".join(f"{figure:12,.2f}" for figure in figures))
    return int(len(accepted) < len(proofs))


if __name__ == "__main__":
    sys.exit(main())

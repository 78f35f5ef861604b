"""The orders about evidence for the open problem: making a certificate, checking one, and importing a run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...engine.cancellation import CancelCheck
from ...engine.certificates.certify import certify
from ...engine.certificates.files import judge, statement_of
from ...engine.certificates.parts import Unproved
from ...engine.foreign.importing import Importer
from ...engine.formats.files import naming, read_bytes
from ...engine.proofs.snapshot import TreeSnapshot
from .base_session import BaseSession
from .history import Moment
from .time_limit import OutOfTime
from .vetting import refuse_in_classroom


class Certificate(NamedTuple):
    """One that the checker has accepted, for the proof `snapshot`."""

    snapshot: TreeSnapshot
    data: bytes

    def is_of(self, shown: TreeSnapshot) -> bool:
        return (self.snapshot.trace, self.snapshot.fixes) == (shown.trace, shown.fixes)


def certified(session: BaseSession, check_cancelled: CancelCheck) -> Certificate | None:
    """The certificate of the proof on screen. If there is none, the page says why, and opens the leaf."""
    refuse_in_classroom("make certificates")
    snapshot, work = session.state.snapshot, (session.state.moment.work, certify)
    try:
        with session.reporting() as report, session.time_limit.limiting(work, check_cancelled) as limited:
            data = certify(
                snapshot.trace.prefix(snapshot.fixes), limited, lambda share: report(f"{share:.0%}"), cores=1
            )
            report("checking it")
            finding = judge(data, statement_of(snapshot.trace.problem), limited)
    except OutOfTime as limit:
        session.tell(
            f"There is no certificate yet: {limit}. Press Certify to try again, {limit.next}.", lasting=True
        )
        return None
    except Unproved as failure:
        _reject(session, failure.node, f"There is no certificate: {failure}.")
        return None
    if not finding.accepted:
        _reject(session, finding.node, f"The checker rejects the certificate: {finding.reason}.")
        return None
    session.tell(
        f"The checker accepts the certificate: {finding.reason}. Save it to pass it on.", lasting=True
    )
    return Certificate(snapshot, data)


def check_certificate(session: BaseSession, file: Path, check_cancelled: CancelCheck) -> None:
    """Check a certificate against the open problem's files."""
    refuse_in_classroom("check certificates")
    problem = session.state.snapshot.trace.problem
    with naming(file):
        data = read_bytes(file, unpacked=False)
    try:
        with session.time_limit.limiting((session.state.moment.work, file.name), check_cancelled) as limited:
            finding = judge(data, statement_of(problem), limited)
    except OutOfTime as limit:
        session.tell(
            f"{file.name} is unchecked: {limit}. Drop it again to retry, {limit.next}.", lasting=True
        )
        return
    if finding.accepted:
        session.tell(f"{file.name} proves {problem.name}: {finding.reason}.", lasting=True)
    else:
        _reject(session, finding.node, f"{file.name} is rejected for {problem.name}: {finding.reason}.")


def import_run(session: BaseSession, files: Sequence[Path], check_cancelled: CancelCheck) -> None:
    """Show another verifier's run on the open problem. Undo returns to the trace that was open."""
    refuse_in_classroom("import other verifiers' runs")
    before = session.mark()
    try:
        with session.time_limit.limiting((before.moment.work, Importer), check_cancelled) as limited:
            importer = Importer(before.moment.trace.problem, files, limited)
            importer.read()
            result = importer.result(None)
    except OutOfTime as limit:
        session.tell(
            f"Nothing is imported: {limit}. Drop the files again to retry, {limit.next}.", lasting=True
        )
        return
    session.history.record(before)
    session.show(replace(Moment.at_end(result.trace, before.moment.sample), changed=True), 0)
    session.tell(f"Imported: {result.reason}.", lasting=True)


def _reject(session: BaseSession, node: int | None, text: str) -> None:
    session.update(
        lambda state: state.at(node) if node is not None and 0 <= node < state.snapshot.size else state
    )
    session.tell(text, error=True)

"""Reads the files of a batch's rows, and names all that a row's result depends on."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ... import engine
from ...engine.domains.catalogue import as_domain
from ...engine.errors import Interrupted
from ...engine.formats.instances import Instance
from ...engine.formats.packed import Packed, pack_network, pack_property
from ...engine.formats.result_rows import ResultRow
from ...engine.workers.code import Code
from .loading import load_in_time
from .rows import Networks, Order, Row, Settings

_UNREAD = Packed("", b"", "")


class Orders:
    """Rows count from 1, through all instances for one variant and then for the next.

    With `own_limits`, a row's time limit comes before that of the settings.
    """

    def __init__(
        self, instances: Sequence[Instance], settings: Settings, code: Code, own_limits: bool
    ) -> None:
        self._instances, self._variants, self._own_limits = instances, settings.variants, own_limits
        operators = [each.name for each in settings.operators]
        self._shared = _engine_digest(), settings.normalised, operators, code.digest
        self._pack_network = lru_cache(max(len(each.network_paths) for each in instances))(pack_network)
        self.keys: dict[int, str] = {}
        """For each row that has been read: a digest of its files, their contents and its options."""

    def __len__(self) -> int:
        return len(self._instances) * len(self._variants)

    def instance(self, number: int) -> Instance:
        return self._instances[(number - 1) % len(self._instances)]

    def variant(self, number: int) -> int:
        return (number - 1) // len(self._instances)

    def result_row(self, number: int, row: Row) -> ResultRow:
        instance, options = self.instance(number), self._variants[self.variant(number)]
        told = options.tactic.strategy, as_domain(options.domain).name, options.search.seed
        return ResultRow(instance.network, instance.property, *row, *told)

    def read(self, number: int) -> Order:
        started, instance, variant = time.monotonic(), self.instance(number), self.variant(number)
        options = self._variants[variant]
        timeout = instance.timeout if self._own_limits and instance.timeout is not None else options.timeout
        self.keys.pop(number, None)

        def pack() -> tuple[Networks, Packed]:
            networks = tuple(
                (name, self._pack_network(path)) for name, path in instance.network_paths.items()
            )
            return networks, pack_property(instance.property_path)

        try:
            networks, property = load_in_time(pack, started, timeout)
        except Interrupted:
            return Order((), _UNREAD, variant, timeout, time.monotonic() - started)
        digests = [file.digest for _, file in networks]
        limited = replace(options, timeout=timeout)
        facts = instance.network, digests, instance.property, property.digest, limited, self._shared
        self.keys[number] = hashlib.sha256(ascii(facts).encode()).hexdigest()
        return Order(networks, property, variant, timeout, time.monotonic() - started)

    def key(self, number: int) -> str | None:
        """The key of a row as its files are now, or None if there is no such row that can be run."""
        if not 1 <= number <= len(self) or self.instance(number).fault:
            return None
        self.read(number)
        return self.keys.get(number)


def _engine_digest() -> str:
    """Of its code, as two installs from a clone may have one version number and yet give other verdicts."""
    digest, folder = hashlib.sha256(), Path(engine.__file__).parent
    for name in sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.py")):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()

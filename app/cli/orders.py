"""Reads the files of a batch's rows, and names all that a row's result depends on."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import metadata

from ...engine.formats.instances import Instance
from ...engine.formats.packed import pack_network, pack_property
from ...engine.workers.code import Code
from .rows import Order, Settings


class Orders:
    """Rows count from 1. With `own_limits`, a row's time limit comes before that of the settings."""

    def __init__(
        self, instances: Sequence[Instance], settings: Settings, code: Code, own_limits: bool
    ) -> None:
        self._instances, self._own_limits = instances, own_limits
        self._timeout = settings.options.timeout
        options = replace(settings.options, timeout=None)
        self._shared = metadata.version("zonoscope"), options, settings.normalised, code.digest
        self._pack_network = lru_cache(1)(pack_network)
        self.keys: dict[int, str] = {}
        """For each row that has been read: a digest of its files, their contents and its options."""

    def __len__(self) -> int:
        return len(self._instances)

    def read(self, number: int) -> Order:
        started, instance = time.monotonic(), self._instances[number - 1]
        network, property = self._pack_network(instance.network_path), pack_property(instance.property_path)
        timeout = instance.timeout if self._own_limits and instance.timeout is not None else self._timeout
        facts = instance.network, network.digest, instance.property, property.digest, timeout, self._shared
        self.keys[number] = hashlib.sha256(ascii(facts).encode()).hexdigest()
        return Order(network, property, timeout, time.monotonic() - started)

    def key(self, number: int) -> str | None:
        """The key of a row as its files are now, or None if there is no such row that can be run."""
        if not 1 <= number <= len(self._instances) or self._instances[number - 1].fault:
            return None
        self.read(number)
        return self.keys[number]

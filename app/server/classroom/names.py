"""The names by which a class reaches the server. They are found without asking the network anything."""

import re
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address

import psutil

from ....engine.errors import InputError

_NAME = re.compile(r"[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?")
_VIRTUAL = "docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge", "utun", "tun"
"""Interfaces that a student's laptop is unlikely to reach."""


def host_name(text: str, option: str) -> str:
    """As a browser writes it in `Host`: in lower case, and an IPv6 address short and in brackets."""
    try:
        return _written(ip_address(text.removeprefix("[").removesuffix("]")))
    except ValueError:
        if _NAME.fullmatch(name := text.lower()):
            return name
    raise InputError(f"{option} is {text!r}: expected a name or an IP address, without http:// or a port")


def own_names(host: str, bound: Sequence[str], further: Sequence[str]) -> list[str]:
    """Every name that is answered, with the one to print first.

    Args:
        host: What the server was told to listen on, from `host_name`.
        bound: The addresses of its sockets.
        further: More names, from `host_name`.
    """
    addresses = [ip_address(address.partition("%")[0]) for address in bound]
    names = [host]
    if wildcards := [address.version for address in addresses if address.is_unspecified]:
        names, addresses = [], [address for address in _interfaces() if address.version in wildcards]
        machine = socket.gethostname().lower()
        further = [*further, machine, f"{machine.removesuffix('.local')}.local"]
    names += [*map(_written, addresses), *further]
    if any(address.is_loopback for address in addresses):
        names.append("localhost")
    return list(dict.fromkeys(names))


def _interfaces() -> list[IPv4Address | IPv6Address]:
    """This machine's addresses, from the likeliest to be reached to the least."""
    down = {name for name, state in psutil.net_if_stats().items() if not state.isup}
    found = [
        (name, ip_address(entry.address.partition("%")[0]))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6) and name not in down
    ]
    found.sort(key=lambda it: (it[1].is_link_local, it[1].is_loopback, it[0].lower().startswith(_VIRTUAL)))
    return [address for _, address in found]


def _written(address: IPv4Address | IPv6Address) -> str:
    return f"[{address}]" if address.version == 6 else str(address)

"""The verification engine. It uses no UI library, and docs/concepts/architecture.md has its parts.

The names in `__all__` are the public API, listed in docs/reference/api.md. Each is imported on first use,
so that importing a light module of this package does not wait for torch.
"""

import os
from typing import TYPE_CHECKING

from .kernel_cache import provide_kernel_cache
from .lazy import late_names

# onnxruntime uploads events and keeps a device id unless it finds this as it loads. Every process that runs
# any of the engine comes here first, and the processes that it starts inherit the variable.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

provide_kernel_cache()

if TYPE_CHECKING:
    from .certificates.certify import certify
    from .certificates.files import check_certificate
    from .diagnosis.records import Diagnosis, Fix, Zonotope
    from .domains.catalogue import load_domain
    from .domains.domain import Domain
    from .errors import InputError
    from .evaluation.evaluate import evaluate
    from .evaluation.hardness import Hardness, hardness
    from .evaluation.record import Evaluation
    from .evaluation.storage import load_evaluation, save_evaluation
    from .foreign.importing import import_run
    from .formats.load import load_network, load_problem, load_property, pose
    from .formats.saving import save_network, save_property
    from .formats.torch_module import network_from_module
    from .ops import Activation
    from .ops.registry import register_operator
    from .proofs.settings import Search
    from .proofs.snapshot import Verdict
    from .search.check import check
    from .search.inspection import Node
    from .search.options import Options, Tactic
    from .search.own import Strategy, load_strategy
    from .search.stepping import Run
    from .search.verify import Result, verify
    from .specs.property import class_wins
    from .traces import load_trace, save_trace

__all__ = [
    "Activation",
    "Diagnosis",
    "Domain",
    "Evaluation",
    "Fix",
    "Hardness",
    "InputError",
    "Node",
    "Options",
    "Result",
    "Run",
    "Search",
    "Strategy",
    "Tactic",
    "Verdict",
    "Zonotope",
    "certify",
    "check",
    "check_certificate",
    "class_wins",
    "evaluate",
    "hardness",
    "import_run",
    "load_domain",
    "load_evaluation",
    "load_network",
    "load_problem",
    "load_property",
    "load_strategy",
    "load_trace",
    "network_from_module",
    "pose",
    "register_operator",
    "save_evaluation",
    "save_network",
    "save_property",
    "save_trace",
    "verify",
]

_HOMES = {
    ".search.inspection": ("Node",),
    ".search.options": ("Options", "Tactic"),
    ".proofs.settings": ("Search",),
    ".domains.domain": ("Domain",),
    ".domains.catalogue": ("load_domain",),
    ".ops": ("Activation",),
    ".ops.registry": ("register_operator",),
    ".search.own": ("Strategy", "load_strategy"),
    ".diagnosis.records": ("Diagnosis", "Fix", "Zonotope"),
    ".proofs.snapshot": ("Verdict",),
    ".search.stepping": ("Run",),
    ".search.check": ("check",),
    ".certificates.certify": ("certify",),
    ".certificates.files": ("check_certificate",),
    ".search.verify": ("Result", "verify"),
    ".foreign.importing": ("import_run",),
    ".evaluation.evaluate": ("evaluate",),
    ".evaluation.hardness": ("Hardness", "hardness"),
    ".evaluation.record": ("Evaluation",),
    ".evaluation.storage": ("load_evaluation", "save_evaluation"),
    ".formats.saving": ("save_network", "save_property"),
    ".errors": ("InputError",),
    ".formats.load": ("load_network", "load_problem", "load_property", "pose"),
    ".formats.torch_module": ("network_from_module",),
    ".specs.property": ("class_wins",),
    ".traces": ("load_trace", "save_trace"),
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __getattr__ = late_names(__name__, _HOMES)

    def __dir__() -> list[str]:
        return list(__all__)

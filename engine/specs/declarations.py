"""The networks and tensors that a property in VNN-LIB 2.0 declares."""

from typing import Literal, NamedTuple

Role = Literal["input", "hidden", "output"]


class Declaration(NamedTuple):
    """`source` is the tensor's name in the ONNX file, if the property gives it."""

    name: str
    type: str
    shape: tuple[int, ...]
    role: Role
    source: str = ""


class DeclaredNetwork(NamedTuple):
    """Its inputs, then its hidden tensors, then its outputs. It may be related to an earlier network."""

    name: str
    tensors: tuple[Declaration, ...]
    equal_to: str = ""
    isomorphic_to: str = ""

    def having(self, role: Role) -> list[Declaration]:
        return [tensor for tensor in self.tensors if tensor.role == role]

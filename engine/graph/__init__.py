"""The network as a graph of tensors and operators."""

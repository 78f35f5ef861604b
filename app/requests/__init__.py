"""What the page can ask of its tab. Arguments come from a browser, so each is checked before it is used."""

from . import dialogs, moving, opening, selecting, tiling
from .registry import handle

__all__ = ["dialogs", "handle", "moving", "opening", "selecting", "tiling"]

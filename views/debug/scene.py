"""A scene: the one selection that drives every view, with what the engine has worked out for it so far."""

from dataclasses import dataclass

from .models.fix_choice import FixChoice
from .models.pictures import Pictures


@dataclass(eq=False)
class Scene(FixChoice, Pictures):
    """The sum of the models, which the app fills in and can hand to any view."""

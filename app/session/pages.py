"""The pages of the app."""

from enum import StrEnum


class Page(StrEnum):
    DEBUG = "debug"
    COMPARE = "compare"
    EVALUATE = "evaluate"
    TILER = "tiler"
    LEARN = "learn"

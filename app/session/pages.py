"""The pages of the app."""

from enum import StrEnum


class Page(StrEnum):
    DEBUG = "debug"
    COMPARE = "compare"
    TILER = "tiler"
    LEARN = "learn"

"""The tables of terms and keys, which Help lists and the scripts act on."""

import re
from collections import Counter

import pytest

from zonoscope.app.components.assets import asset
from zonoscope.app.help.glossary import GLOSSARY
from zonoscope.app.help.keys import KEYS, REPORT_KEYS
from zonoscope.app.session.actions import ACTIONS
from zonoscope.app.session.pages import Page


@pytest.mark.parametrize("page", Page)
def test_a_word_has_one_meaning_on_a_page(page):
    terms = [term for terms in GLOSSARY.values() for term in terms if page in term.pages]
    words = Counter(word.lower() for term in terms for word in term.words)
    assert [word for word, uses in words.items() if uses > 1] == []
    assert all(re.fullmatch(r"[\w¬' -]+", word) for word in words)  # They go into a pattern as they are.


@pytest.mark.parametrize("rows", [*(KEYS[page] for page in Page), *REPORT_KEYS.values()])
def test_a_key_has_one_meaning_and_something_answers_it(rows):
    keys = [key for row in rows for key in row.meanings.items()]
    assert len(dict(keys)) == len(keys)
    scripts = "".join(map(asset, ("actions.js", "glossary.js", "surface.js")))
    for _, meaning in keys:
        assert re.search(rf"\b{meaning}[:(]", scripts) if isinstance(meaning, str) else meaning[0] in ACTIONS

"""Small model-written files, each of a kind that is easy to misread."""

import json
from pathlib import Path

import pytest

from tests.knowledge.readers.reading import read

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expect.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    text = " ".join(read((CASES / name).read_bytes(), name).text.split())
    assert [part for part in EXPECTED[name]["has"] if part not in text] == []
    assert [part for part in EXPECTED[name]["lacks"] if part in text] == []

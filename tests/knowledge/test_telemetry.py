"""ONNX Runtime reads its switch as it loads. A stand-in notes what it would read, so a failure here reports nothing."""

import io
import os
import subprocess
import sys

import pytest
from PIL import Image

from knowledge.readers.document import Unreadable
from knowledge.readers.isolated import read_isolated
from tests.support.deployment import ROOT

STAND_IN = """
import os, pathlib
pathlib.Path(__file__).with_name("switch").write_text(os.environ.get("ORT_DISABLE_TELEMETRY", "unset"))
os._exit(1)
"""


@pytest.fixture
def switch(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(STAND_IN)
    return tmp_path / "switch"


def test_the_embedder_loads_its_runtime_with_telemetry_off(switch):
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    env |= {"PYTHONPATH": f"{switch.parent}{os.pathsep}{ROOT}", "DJANGO_SETTINGS_MODULE": "tests.settings"}
    script = (
        "import django; django.setup(); from knowledge.search.embedders.local import embed_locally; "
        "embed_locally('.', ['Tea'], english_only=False)"
    )
    subprocess.run([sys.executable, "-c", script], env=env, cwd=switch.parent, timeout=120)
    assert switch.read_text() == "1"


def test_ocr_loads_its_runtime_with_telemetry_off_in_a_process_that_inherits_no_variables(switch, monkeypatch):
    monkeypatch.syspath_prepend(switch.parent)
    Image.new("RGB", (200, 200), "white").save(picture := io.BytesIO(), "PNG")
    with pytest.raises(Unreadable):
        read_isolated("picture", picture.getvalue())
    assert switch.read_text() == "1"

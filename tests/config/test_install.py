"""The installer behind `scripts/start`, with the real pip and an index of the test's own."""

import io
import os
import runpy
import subprocess
import sys
import tarfile
import zipfile

import pytest
from packaging.requirements import Requirement

from engine.optional import LOSSES
from tests.support.deployment import ROOT, free_port

pytestmark = pytest.mark.once


def test_every_optional_package_has_its_loss_and_can_be_left_out():
    dependencies = runpy.run_path(str(ROOT / "setup.py"))["dependencies"]
    optional = set(dependencies([])) - set(dependencies(["*"]))
    assert {"-".join([wanted.name, *wanted.extras]) for wanted in map(Requirement, optional)} == set(LOSSES)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


@pytest.fixture
def index(tmp_path):
    def publish(name, file, content):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_bytes(content.getvalue())
        (tmp_path / name / "index.html").write_text(f'<!DOCTYPE html><a href="{file}">{file}</a>')

    usable, foreign = "py3-none-any", "py3-none-aix_ppc64"
    for name, tag in {"plain": usable, "sentencex": usable, "onnxruntime": foreign, "numpy": foreign}.items():
        with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            wheel.writestr(f"{name}-1.0.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
        publish(name, f"{name}-1.0-{tag}.whl", content)
    project = '[build-system]\nrequires = []\nbuild-backend = "rust"\nbackend-path = ["."]\n'
    files = {"pyproject.toml": project, "rust.py": "def get_requires_for_build_wheel(_): exit('No compiler')\n"}
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as source:
        for name, text in files.items():
            member = tarfile.TarInfo(f"lxml-1.0/{name}")
            member.size = len(text)
            source.addfile(member, io.BytesIO(text.encode()))
    publish("lxml", "lxml-1.0.tar.gz", content)
    return tmp_path.as_uri()


def install(environment, index, *pins):
    (environment / "pins.txt").write_text("\n".join(["# Pins", *pins]))
    variables = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": index, "PIP_RETRIES": "0"}
    command = [environment / "bin" / "python", ROOT / "scripts" / "install.py", environment / "pins.txt"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.mark.slow
def test_an_optional_package_with_no_wheel_costs_no_other(environment, index):
    done = install(environment, index, "onnxruntime==1.0 ; python_version > '3'", "plain==1.0", "sentencex==1.0")
    assert done.returncode == 0, done.stderr
    installed = {path.name.partition("-")[0] for path in environment.glob("lib/*/site-packages/*.dist-info")}
    assert installed - {"pip", "setuptools"} == {"plain", "sentencex"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pin", "says"),
    [
        ("numpy==1.0", "numpy has no wheel for Python 3."),
        ("lxml==1.0", "lxml has no wheel for Python 3."),
        ("plain==2.0", "pip's package index does not have plain==2.0."),
        ("onnxruntime==2.0", "pip's package index does not have onnxruntime==2.0."),
    ],
)
def test_a_failure_names_its_cause(environment, index, pin, says):
    done = install(environment, index, pin)
    assert done.returncode == 1 and f"The install failed: {says}" in done.stderr and "network" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("pin", ["numpy==1.0", "onnxruntime==1.0"])
def test_an_index_that_is_away_is_not_taken_for_a_missing_wheel(environment, pin):
    done = install(environment, f"http://127.0.0.1:{free_port()}/simple", pin)
    assert done.returncode == 1 and "The install failed: pip cannot reach its package index" in done.stderr

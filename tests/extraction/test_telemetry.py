"""No library that Spanreview loads reports to its makers."""

import os
import subprocess
import sys

import pytest

from tests.servers import ROOT

# Prints each library's switch as it stands at the moment when the library is first looked for.
WATCHING = """
import os, sys

SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

class Watcher:
    def find_spec(self, name, path, target=None):
        if name in SWITCHES:
            print(name, os.environ.get(SWITCHES[name]))

sys.meta_path.insert(0, Watcher())
"""
READING_A_SCAN = "from extraction.ocr.networks import networks; networks()"


@pytest.mark.slow
@pytest.mark.parametrize("entry_point", ["extraction", "reviewapp.cli", "reviewapp.celery"])
def test_telemetry_is_off_before_a_library_loads(entry_point):
    program = f"{WATCHING}\nimport {entry_point}\n{READING_A_SCAN}\nimport huggingface_hub"
    switched_on = os.environ | {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=switched_on, text=True)
    assert set(printed.splitlines()) == {"onnxruntime 1", "huggingface_hub 1"}

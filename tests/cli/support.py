"""Runs the tactus command of $TACTUS_BUILD_DIR as a user would, in an empty folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TACTUS_BUILD_DIR", ROOT / "build")).resolve()
TACTUS = BUILD / "bin/tactus"
SAMPLE = BUILD / "bin/cli_sample"
WITH_SIM = ROOT / "scripts/with-sim"
SANITIZED = "TACTUS_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def has_adapter(backend):
    return (BUILD / f"lib/libtactus_adapter_{backend}.so").exists()


def spans(events, category=None):
    return [event for event in events if event["ph"] == "X" and category in (None, event["cat"])]


def end_of(span):
    return round(span["ts"] + span["dur"], 3)


def track_names(events):
    return {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def start(self, *command, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("TACTUS_", "ONEAPI_", "UR_", "SYCL_", "CUDA_INJ", "NVTX_"))
        }
        defaults = {"TACTUS_BUILD_DIR": BUILD, "TACTUS_DEVICE_SELECTOR": "host:*"}
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env={**inherited, **defaults, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, code=0):
        """Returns standard output and standard error."""
        output, errors = process.communicate(timeout=200)
        self.assertEqual(process.returncode, code, f"{process.args}\n{output}\n{errors}")
        self.assertNotIn("sim: misuse", errors)
        return output, errors

    def tactus(self, *arguments, code=0, sim=False, **variables):
        prefix = [WITH_SIM] if sim else []
        return self.finish(self.start(*prefix, TACTUS, *arguments, **variables), code)

    def result(self, command, *arguments, **keywords):
        return json.loads(self.tactus(command, "--json", *arguments, **keywords)[0])

    def trace(self, *command, name="trace.json", **keywords):
        """Returns the summary."""
        return self.result("run", "--trace", name, "--", *command, **keywords)

    def load(self, name="trace.json"):
        return json.loads((self.folder / name).read_text())

    def assert_refused(self, cause, *arguments, code=2, **keywords):
        output, errors = self.tactus(*arguments, code=code, **keywords)
        self.assertEqual(output, "")
        self.assertIn(cause, errors)

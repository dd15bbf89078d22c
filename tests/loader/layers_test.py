"""scripts/layers finds each kind of fault in a tiny project, and passes one that has none."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/layers"


def check(calls, include=""):
    """`calls` maps each file to the files whose function it calls."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        commands = []
        for name, others in {"loader/low/a.c": [], **calls}.items():
            source = root / name
            target = "tactus" if name.startswith("loader") else "plugin"
            output = f"CMakeFiles/{target}.dir/{source.stem}.o"
            body = "".join(f"void {other}(void); {other}();" for other in others)
            for path in source, root / output:
                path.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(f"// {include}\nvoid {source.stem}(void) {{ {body} }}")
            command = f"cc -c {source} -o {output}"
            subprocess.run(command.split(), cwd=root, check=True)
            commands.append({"directory": folder, "file": str(source), "command": command})
        (root / "compile_commands.json").write_text(json.dumps(commands))
        (root / "loader/CMakeLists.txt").write_text("set(layers low high)")
        arguments = [sys.executable, SCRIPT, "--root", root, "--build", root]
        result = subprocess.run(arguments, capture_output=True, text=True, check=False)
        return result.returncode, result.stdout


def ring(folder, count):
    return {f"{folder}/f{i}.c": [f"f{(i + 1) % count}"] for i in range(count)}


class LayersTest(unittest.TestCase):
    def assert_refused(self, part, *arguments):
        code, output = check(*arguments)
        self.assertEqual(code, 1)
        self.assertIn(part, output)

    def test_downward_calls_and_a_small_cycle_of_the_loader_pass(self):
        self.assertEqual(check({"loader/high/b.c": ["a"], **ring("loader/low", 6)})[0], 0)

    def test_an_upward_call_or_include(self):
        self.assert_refused("uses b of", {"loader/low/a.c": ["b"], "loader/high/b.c": []})
        self.assert_refused("includes loader/high/b.h", {}, '#include "high/b.h"')

    def test_cycles(self):
        self.assert_refused("cycle of 7", ring("loader/low", 7))
        self.assert_refused("ur/f0.c -> ur/f1.c (f1)", ring("ur", 2))
        self.assert_refused("cycle of 2", ring("adapters/cuda", 2))


if __name__ == "__main__":
    unittest.main()

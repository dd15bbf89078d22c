"""`tactus run` as a stand-in for its command, with and without a trace."""

import shutil
import signal
import unittest

from support import BUILD, TACTUS, CommandTest

MODES = [[], ["--trace", "trace.json"]]
SHOW_VARIABLES = ["sh", "-c", 'echo "$UR_ADAPTERS_FORCE_LOAD|${SYCL_DEVICE_ALLOWLIST-unset}"']


class RunTest(CommandTest):
    def test_arguments_and_the_exit_code_pass_through(self):
        words = ["--json", "a b", "$(false)", "'", ""]
        for mode in MODES:
            script = 'printf "[%s]" "$@"; exit 42'
            output = self.tactus("run", *mode, "--", "sh", "-c", script, "sh", *words, code=42)[0]
            self.assertEqual(output, "".join(f"[{word}]" for word in words))
        self.assertEqual(self.tactus("run", "echo", "--json")[0], "--json\n")

    def test_a_fatal_signal_passes_through(self):
        for mode in MODES:
            self.tactus("run", *mode, "--", "sh", "-c", "kill -USR1 $$", code=-signal.SIGUSR1)

    def test_signals_reach_the_command(self):
        script = "trap 'exit 7' TERM; echo ready; while sleep 0.05; do :; done"
        for mode in MODES:
            process = self.start(TACTUS, "run", *mode, "--", "sh", "-c", script)
            self.assertEqual(process.stdout.readline(), "ready\n")
            process.terminate()
            self.finish(process, 7)

    def test_a_command_that_cannot_run(self):
        (self.folder / "text").write_text("")
        for mode in MODES:
            self.assert_refused("cannot run './missing'", "run", *mode, "--", "./missing", code=127)
            self.assert_refused("Permission denied", "run", *mode, "--", "./text", code=126)
            self.assert_refused("no command to run", "run", *mode, "--")

    def test_json(self):
        expected = {"exit_code": 1, "signal": None, "traces": [], "kernels": []}
        self.assertEqual(self.result("run", "--", "false", code=1), expected)

    def relocate(self, name, backends):
        """A copy of the command and the loader, with those plugins. Returns the command."""
        root = self.folder / name
        (root / "bin").mkdir(parents=True)
        (root / "lib/tactus/ur").mkdir(parents=True)
        for library in BUILD.glob("lib/libtactus.so.*"):
            shutil.copy(library, root / "lib")
        for backend in backends:
            (root / f"lib/tactus/ur/libur_adapter_{backend}.so.0").touch()
        return shutil.copy(TACTUS, root / "bin")

    def test_the_plugins_replace_discovery(self):
        command = [self.relocate("a b", ["opencl", "cuda"]), "run", "--", *SHOW_VARIABLES]
        plugin = f"{self.folder}/a b/lib/tactus/ur/libur_adapter_%s.so.0"
        plugins = f"{plugin % 'cuda'},{plugin % 'opencl'}"
        self.assertEqual(self.finish(self.start(*command, UR_ADAPTERS_FORCE_LOAD="/x")), (f"{plugins}|\n", ""))
        self.assertEqual(self.finish(self.start(*command, SYCL_DEVICE_ALLOWLIST="own"))[0], f"{plugins}|own\n")

    def test_without_plugins(self):
        process = self.start(self.relocate("bare", []), "run", *SHOW_VARIABLES, UR_ADAPTERS_FORCE_LOAD="/x")
        output, errors = self.finish(process)
        self.assertEqual(output, "/x|unset\n")
        self.assertIn("no UR plugins", errors)

    def test_a_folder_that_oneapi_would_split(self):
        process = self.start(self.relocate("a,b", ["cuda"]), "run", "--", "echo", "started")
        output, errors = self.finish(process, 1)
        self.assertEqual(output, "")
        self.assertIn("the path has ':' or ','", errors)


if __name__ == "__main__":
    unittest.main()

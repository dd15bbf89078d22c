"""`tactus run` as a stand-in for its command, with and without a trace."""

import signal
import unittest

from support import TACTUS, CommandTest

MODES = [[], ["--trace", "trace.json"]]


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


if __name__ == "__main__":
    unittest.main()

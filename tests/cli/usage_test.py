"""What all subcommands share."""

import re
import unittest

from support import ROOT, TACTUS, CommandTest

COMMANDS = ["ls", "run", "report", "check", "bench", "sycl-flags"]


class UsageTest(CommandTest):
    def test_help_lists_the_commands(self):
        self.assertEqual(re.findall(r"^  (\S+)", self.tactus("--help")[0], re.MULTILINE), COMMANDS)

    def test_every_command_has_help_and_the_version(self):
        version = self.tactus("--version")[0]
        self.assertRegex(version, r"^tactus \d+\.\d+\.\d+\n$")
        for command in COMMANDS:
            self.assertEqual(self.tactus(command, "--version"), (version, ""))
            text = self.tactus(command, "--help")[0]
            self.assertTrue(text.startswith(f"Usage: tactus {command} "))
            self.assertIn("--json", text)
            self.assertEqual(self.tactus(command, "-h")[0], text)

    def test_the_man_page_has_every_option(self):
        page = (ROOT / "tools/tactus.1").read_text().replace("\\-", "-")
        for command in COMMANDS:
            for option in re.findall(r"^  (--\S+)", self.tactus(command, "-h")[0], re.MULTILINE):
                self.assertIn(option, page)

    def test_wrong_usage(self):
        self.assert_refused("Usage: tactus")
        self.assert_refused("'list' is not a command", "list")
        for command in COMMANDS:
            self.assert_refused("--frobnicate", command, "--frobnicate")
        for command in ["ls", "check", "bench"]:
            self.assert_refused("unexpected argument 'cuda:0'", command, "cuda:0")
            self.assert_refused("--device", command, "--device")

    def test_a_bad_selector(self):
        for command in ["ls", "check", "bench"]:
            self.assert_refused("cudda", command, "--json", "--device", "cudda:0")
            self.assert_refused("TACTUS_DEVICE_SELECTOR", command, TACTUS_DEVICE_SELECTOR="host")

    def test_no_device_is_a_failure_where_one_is_needed(self):
        for command in ["check", "bench"]:
            self.assert_refused("no device matches", command, "--device", "host:7", code=1)

    def test_bad_numbers(self):
        for value in ["", "0", "-1", "1e6", "12x", "1.5", "9" * 30]:
            self.assert_refused(f"not '{value}'", "check", "--events", value)

    def test_output_that_cannot_be_written(self):
        process = self.start("sh", "-c", '"$0" ls >/dev/full', TACTUS)
        self.assertIn("cannot write the output", self.finish(process, 1)[1])


if __name__ == "__main__":
    unittest.main()

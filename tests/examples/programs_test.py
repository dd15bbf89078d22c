"""The examples in C, run as a user would."""

import re
import unittest

from support import BUILD, WITH_SIM, CommandTest, has_adapter

TIMELINE = BUILD / "bin/tactus-timeline"
DLOPEN = BUILD / "bin/tactus-dlopen"
SIMULATED = [f"{name}:0" for name in ("cuda", "hip", "level_zero") if has_adapter(name)]


class TimelineTest(CommandTest):
    def test_charts_each_command_in_order(self):
        for device in ["host:0", *SIMULATED]:
            with self.subTest(device):
                output, _ = self.finish(self.start(WITH_SIM, TIMELINE, device))
                self.assertTrue(output.startswith(f"{device}: "), output)
                self.assertIn("results are correct", output)
                rows = re.findall(r"(?m)^q\d \D+([\d.]+) +([\d.]+) +([\d.]+) +\.*[#|]+$", output)
                times = [[float(value) for value in row] for row in rows]
                self.assertEqual(len(times), 8, output)
                for submit, start, end in times:
                    self.assertTrue(submit <= start <= end <= times[-1][2], output)
                upload, first, second, barrier = times[2:6]
                self.assertLessEqual(upload[2], min(first[1], second[1]), output)
                self.assertLessEqual(max(first[2], second[2]), barrier[1], output)

    def test_says_why_it_cannot_run(self):
        self.assertIn("matched none", self.finish(self.start(TIMELINE, "host:7"), 1)[1])
        self.assertIn("did you mean 'host:*'", self.finish(self.start(TIMELINE, "host"), 1)[1])
        self.assertIn("usage", self.finish(self.start(TIMELINE, "--device"), 2)[1])


class DlopenTest(CommandTest):
    def test_finds_the_library_by_path_or_by_name(self):
        for process in (
            self.start(DLOPEN, BUILD / "lib/libtactus.so.1"),
            self.start(DLOPEN, LD_LIBRARY_PATH=BUILD / "lib"),
        ):
            self.assertRegex(self.finish(process)[0], r"on host:0 in [\d.]+ us: correct")

    def test_says_why_there_is_no_library(self):
        _, errors = self.finish(self.start(DLOPEN, self.folder / "missing.so"), 1)
        self.assertIn("missing.so: cannot open", errors)
        _, errors = self.finish(self.start(DLOPEN, "libm.so.6"), 1)
        self.assertIn("undefined symbol: tac_version", errors)


if __name__ == "__main__":
    unittest.main()

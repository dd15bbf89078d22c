"""That every row runs, on both sides. What the rows cost is no matter for a test."""

import re
import unittest

from support import CommandTest, has_adapter

COMPARED = {
    *["launch", "event", "profiled", "traced", "tag", "barrier", "times", "wait", "event-wait"],
    *["upload", "download", "threads", "first-list"],
}
NEED_A_DRIVER = {"launch-unbound", "burst-tail", "long-wait"}
GRAPHS = {"graph-finalize", "graph-replay"}


def names(device):
    return {row["name"].split()[0] for row in device["rows"]}


class BenchTest(CommandTest):
    def test_every_row_of_the_help_runs(self):
        rows = self.tactus("bench", "--help")[0].partition("\nRows")[2]
        listed = set(re.findall(r"^[ *] (\S+)", rows, re.MULTILINE))
        result = self.result("bench", "--quick", TMPDIR=self.folder)
        (host,) = result["devices"]
        self.assertEqual(names(host) | names(result["loader"]), listed - NEED_A_DRIVER)
        self.assertNotIn("long-run", names(host))
        self.assertEqual(list(self.folder.iterdir()), [])

    def assert_baselines(self, backend, expected):
        if not has_adapter(backend):
            self.skipTest(f"needs the {backend} adapter")
        arguments = ["--quick", "--device", f"{backend}:0", "--rows", ",".join(expected)]
        (device,) = self.result("bench", *arguments, sim=backend != "opencl")["devices"]
        compared = [row for row in device["rows"] if "raw" in row]
        self.assertEqual({row["name"] for row in compared}, expected)
        for row in compared:
            self.assertGreater(min(row["tactus"]["value"], row["raw"]["value"], row["ratio"]), 0)

    def test_cuda_baselines(self):
        self.assert_baselines("cuda", COMPARED | GRAPHS | {"launch-unbound"})

    def test_rows_that_need_a_driver_run_on_one(self):
        if not has_adapter("cuda"):
            self.skipTest("needs the cuda adapter")
        arguments = ["--quick", "--device", "cuda:0", "--rows", ",".join(NEED_A_DRIVER)]
        (device,) = self.result("bench", *arguments, sim=True)["devices"]
        self.assertEqual(names(device), NEED_A_DRIVER)

    def test_hip_baselines(self):
        self.assert_baselines("hip", COMPARED | GRAPHS)

    def test_level_zero_baselines(self):
        self.assert_baselines("level_zero", COMPARED | GRAPHS)

    def test_opencl_baselines(self):
        self.assert_baselines("opencl", COMPARED)

    def test_rows_as_people_type_them(self):
        result = self.result("bench", "--quick", "--rows", " Tag, long-run,\r\n")
        self.assertEqual(names(result["devices"][0]), {"tag", "long-run"})
        self.assert_refused("no 'lunch'; it takes all, launch,", "bench", "--rows", "tag,lunch")
        self.assert_refused("names nothing", "bench", "--rows", " ,")

    def test_an_exported_trace_file_is_left_alone(self):
        trace = self.folder / "earlier.json"
        trace.write_text("[]")
        self.result("bench", "--quick", "--rows", "launch", TACTUS_TRACE=trace)
        self.assertEqual(trace.read_text(), "[]")

    def test_the_loader_alone(self):
        output = self.tactus("bench", "--only-loader", "--rows", "now", "--milliseconds", "1")[0]
        self.assertRegex(output, r"\nnow +[\d.]+ .s +[\d.]+ .s +\d+\.\d{3} ")
        self.assertNotIn("host:0", output)
        self.assert_refused("need a device", "bench", "--only-loader", "--rows", "upload")

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_a_failed_row_costs_no_other(self):
        arguments = ["--quick", "--device", "cuda:0", "--rows", "launch,threads,upload"]
        result = self.result("bench", *arguments, code=1, sim=True, TACTUS_SIM_FAIL="cuLaunchKernel")
        (device,) = result["devices"]
        self.assertEqual(names(device), {"upload"})
        self.assertEqual([error.split(":")[0] for error in device["errors"]], ["launch", "threads"])
        self.assertIn("cuLaunchKernel", device["errors"][1])


if __name__ == "__main__":
    unittest.main()

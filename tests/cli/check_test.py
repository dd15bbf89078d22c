import json
import os
import shutil
import unittest

from support import BUILD, SANITIZED, TACTUS, CommandTest, has_adapter

LIAR = {
    "LD_PRELOAD": BUILD / "lib/libcli_liar.so",
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
}


def scenarios(result):
    (device,) = result["devices"]
    return {scenario["name"]: scenario for scenario in device["strategies"][0]["scenarios"]}


class CheckTest(CommandTest):
    def test_the_host_passes(self):
        result = self.result("check", "--events", "333")
        self.assertEqual((result["passed"], result["violations"]), (True, 0))
        found = scenarios(result)
        self.assertEqual(
            list(found), ["ordering", "tags", "barriers", "graph", "overlap", "witness", "durations"]
        )
        self.assertEqual(found["ordering"]["events"], 333)
        self.assertTrue(all(scenario["events"] for scenario in found.values()))
        self.assertTrue(0 <= found["overlap"]["overlap_share"] <= 1)

    def test_progress_and_the_verdict(self):
        output, errors = self.tactus("check", "--events", "10", "--scenarios", "Ordering")
        self.assertIn("host:0: host-clock, ordering", errors)
        self.assertRegex(output, r"host-clock +ordering +10 +0 +0\.000%")
        self.assertIn("drift", output)
        self.assertIn("\nPASSED: 0 violations", output)

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_every_strategy_of_a_device(self):
        result = self.result("check", "--events", "50", "--device", "cuda:0", sim=True)
        strategies = result["devices"][0]["strategies"]
        self.assertEqual(
            [strategy["submit_time"] for strategy in strategies],
            ["host-clock", "event-dependency", "secondary-stream"],
        )
        self.assertTrue(all(strategy["clock"]["uncertainty_ns"] for strategy in strategies))

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_batches_cut_at_random(self):
        arguments = ["--events", "2000", "--device", "cuda:0", "--submit-time", "host-clock"]
        self.assertTrue(self.result("check", *arguments, sim=True, TACTUS_BATCH="random")["passed"])

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_a_failing_device_costs_no_other(self):
        arguments = ["--events", "10", "--device", "cuda:0;host:0"]
        result = self.result("check", *arguments, code=1, sim=True, TACTUS_SIM_FAIL="cuLaunchKernel")
        errors = {device["id"]: device["errors"] for device in result["devices"]}
        self.assertIn("cuLaunchKernel", errors["cuda:0"][0])
        self.assertEqual(errors["host:0"], [])

    def test_wrong_times_are_violations(self):
        for lie, scenario, violation in [
            ("late-submit", "ordering", "out of order"),
            ("unstable", "barriers", "changed between two reads"),
            ("early-start", "ageing-busy", "before the end of one that it follows"),
            ("no-duration", "ageing-busy", "a duration of 0"),
            ("early-end", "witness", "end is .* before the host let that happen"),
            ("late-start", "witness", "start is .* after the host had seen that"),
            ("early-end", "durations", "ran for 10000 ns reads 9999 ns less"),
            ("shifted", "tags", "shifted by 5000 ns, beyond its uncertainty of 4000 ns"),
        ]:
            arguments = ["--events", "10", "--ageing", "1", "--scenarios", scenario]
            output = self.tactus("check", *arguments, code=1, LIE=lie, **LIAR)[0]
            self.assertRegex(output, f"VIOLATION: .*{violation}")
            self.assertIn("\nFAILED", output)

    def test_shifts_within_the_uncertainty_are_reported_and_pass(self):
        result = self.result("check", "--events", "20", LIE="nudged", **LIAR)
        found = scenarios(result)["ordering"]
        self.assertEqual((found["shifted_share"], found["largest_shift_ns"]), (1, 4000))
        self.assertEqual(found["shifted_beyond_uncertainty"], 0)

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_larger_shifts_pass_only_under_secondary_stream(self):
        arguments = ["--events", "20", "--device", "cuda:0", "--scenarios", "ordering"]
        result = self.result("check", *arguments, code=1, sim=True, LIE="shifted", **LIAR)
        found = [each["scenarios"][0] for each in result["devices"][0]["strategies"]]
        self.assertEqual([each["shifted_beyond_uncertainty"] for each in found], [20, 20, 20])
        self.assertEqual([each["violations"] for each in found], [20, 20, 0])

    def test_durations(self):
        arguments = ["--events", "10", "--scenarios", "durations"]
        found = scenarios(self.result("check", *arguments))["durations"]["durations"]
        self.assertEqual([each["kernel_ns"] for each in found], [1000, 10000, 1000000])
        self.assertTrue(all(min(e["idle_error_ns"], e["busy_error_ns"]) >= 0 for e in found))
        self.assertRegex(self.tactus("check", *arguments)[0], r"host-clock +\w+( +\+[\d.]+ us){6}\n")

    @unittest.skipUnless((BUILD / "lib/sim/libcupti.so.13").exists(), "needs the simulated CUPTI")
    def test_exact_times_are_checked_too_or_the_reason_is_given(self):
        arguments = ["--events", "50", "--device", "cuda:0;hip:0", "--submit-time", "host-clock"]
        devices = {each["id"]: each for each in self.result("check", *arguments, sim=True)["devices"]}
        brackets = devices["cuda:0"]["strategies"][0]["scenarios"][-1]
        exact = devices["cuda:0"]["exact_times"]["scenarios"][-1]
        self.assertEqual((exact["name"], len(exact["durations"])), ("durations", 3))
        self.assertEqual((brackets["exact"], exact["exact"]), (0, exact["events"]))
        if "hip:0" in devices:
            self.assertTrue(devices["hip:0"]["exact_times"]["unavailable"])

    def test_ageing(self):
        result = self.result("check", "--ageing", "1", "--scenarios", "ageing-asleep")
        for moment in ["at_start", "at_end", "asked_late"]:
            self.assertGreaterEqual(scenarios(result)["ageing-asleep"][f"median_{moment}_ns"], 10000)
        self.assert_refused("needs --ageing", "check", "--scenarios", "ageing-busy")

    def test_under_load(self):
        # The loading processes hold standard error, so this returns only if they have ended.
        result = self.result("check", "--events", "10", "--load", "2", "--scenarios", "ordering")
        self.assertEqual((result["passed"], result["loading_processes"]), (True, 2))
        self.assert_refused("from 0 to 64", "check", "--load", "65")

    def test_a_strategy_that_the_device_lacks(self):
        output = self.tactus("check", "--submit-time", "event-dependency", code=1)[0]
        self.assertIn("only submit-time strategy is host-clock", output)
        self.assert_refused("no 'sundial'", "check", "--submit-time", "sundial")


# Prints as the suite does. Its second case ends the process, unless the filter leaves it out.
CRASHING_SUITE = r"""#!/bin/bash
run() { echo "[ RUN      ] $1"; [[ $3 ]] && printf "$3"; echo "[$2] $1 (0 ms)"; }
[[ $* == *early.\*:* ]] || run early.passes/$TACTUS_DEVICE_SELECTOR "       OK "
run late.passes "       OK "
if [[ $* != *late.crashes:* ]]; then
  printf '[ RUN      ] late.crashes\nlast words \xff\n'
  kill -KILL $$
fi
run late.skips "  SKIPPED " 'no such capability\n'
run late.fails "  FAILED  " 'left: "1"\n'
exit 1
"""


class ReportTest(CommandTest):
    def report(self, *arguments, **keywords):
        arguments = ["check", "--events", "10", "--report", "my report.json", *arguments]
        output = self.tactus(*arguments, **keywords)[0]
        return output, json.loads((self.folder / "my report.json").read_text())

    def beside(self, suite):
        """The report of a copy of the command, with that script as its suite."""
        (self.folder / "bin").mkdir()
        (self.folder / "lib").symlink_to(BUILD / "lib")
        copy = shutil.copy(TACTUS, self.folder / "bin")
        if suite:
            (self.folder / "bin/tactus-cts").write_text(suite)
            (self.folder / "bin/tactus-cts").chmod(0o755)
        self.finish(self.start(copy, "check", "--report", "r.json", "--parts", "suite"), 1)
        return json.loads((self.folder / "r.json").read_text())["results"][0]["suite"]

    @unittest.skipIf(SANITIZED, "the suite and the benchmark have tests of their own")
    def test_has_every_part(self):
        output, report = self.report("--quick", GTEST_SHARD_INDEX="0", GTEST_TOTAL_SHARDS="200")
        self.assertEqual((report["passed"], report["complete"]), (True, True))
        self.assertEqual(report["ls"]["result"]["devices"][0]["id"], "host:0")
        (host,) = report["results"]
        self.assertEqual(scenarios(host["check"]["result"])["ordering"]["events"], 10)
        self.assertGreater(host["suite"]["passed_cases"], 10)
        self.assertEqual(host["bench"]["result"]["devices"][0]["id"], "host:0")
        self.assertRegex(output, r"host:0, suite: passed \(\d+ cases passed")
        self.assertIn("PASSED: the report is in my report.json", output)

    def test_the_suite_goes_on_after_a_crash(self):
        suite = self.beside(CRASHING_SUITE)
        self.assertEqual((suite["passed"], suite["passed_cases"]), (False, 2))
        self.assertEqual(suite["skipped_cases"], ["late.skips"])
        failed = {"late.crashes": "last words ?\nKilled", "late.fails": 'left: "1"\n'}
        self.assertEqual(suite["failed_cases"], failed)

    def test_a_missing_suite_is_a_failure_with_its_cause(self):
        self.assertIn("cannot start tactus-cts: No such file", self.beside(None)["ending"])

    def test_violations_are_in_it(self):
        output, report = self.report("--parts", "Check", code=1, LIE="shifted", **LIAR)
        self.assertIn("VIOLATION", output)
        self.assertFalse(report["passed"])
        self.assertGreater(report["results"][0]["check"]["result"]["violations"], 0)

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_says_why_there_is_no_device(self):
        report = self.report("--device", "cuda:*", code=1, sim=True, TACTUS_SIM_FAIL="cuInit")[1]
        reasons = {item["backend"]: item["reason"] for item in report["ls"]["result"]["unavailable"]}
        self.assertIn("cuInit", reasons["cuda"])

    def test_replaces_only_a_report(self):
        self.report("--parts", "check")
        self.report("--parts", "check")
        kept = (self.folder / "my report.json").read_text()
        self.assert_refused("sundial", "check", "--report", "my report.json", "--device", "sundial:0")
        self.assertEqual((self.folder / "my report.json").read_text(), kept)
        (self.folder / "notes").write_text("mine")
        self.assert_refused("is not a report", "check", "--report", "notes")
        self.assertEqual((self.folder / "notes").read_text(), "mine")
        self.assert_refused("No such file", "check", "--report", "no/folder", code=1)
        self.assert_refused("Is a directory", "check", "--report", ".", code=1)
        self.assert_refused("needs --report", "check", "--parts", "check")


if __name__ == "__main__":
    unittest.main()

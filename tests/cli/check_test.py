import os
import unittest

from support import BUILD, CommandTest, has_adapter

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
        self.assertEqual(list(found), ["ordering", "tags", "barriers", "graph", "overlap"])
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
        ]:
            arguments = ["--events", "10", "--ageing", "1", "--scenarios", scenario]
            output = self.tactus("check", *arguments, code=1, LIE=lie, **LIAR)[0]
            self.assertRegex(output, f"VIOLATION: .*{violation}")
            self.assertIn("\nFAILED", output)

    def test_shifts_are_reported_and_pass(self):
        result = self.result("check", "--events", "20", LIE="shifted", **LIAR)
        found = scenarios(result)["ordering"]
        self.assertEqual((found["shifted_share"], found["largest_shift_ns"]), (1, 5000))
        self.assertEqual(found["shifted_beyond_uncertainty"], 20)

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


if __name__ == "__main__":
    unittest.main()

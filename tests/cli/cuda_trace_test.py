"""Traces over the simulated CUDA driver and CUPTI."""

import signal
import unittest
from collections import Counter
from itertools import pairwise

from support import (
    BUILD,
    SAMPLE,
    SANITIZED,
    WITH_SIM,
    CommandTest,
    end_of,
    spans,
    track_names,
)

FOREIGN = [BUILD / "bin/cli_cuda_sample", BUILD / "share/tactus/kernels/suite.so"]
CUDA = {"sim": True, "TACTUS_DEVICE_SELECTOR": "cuda:0"}
REFUSALS = [
    ({"TACTUS_SIM_FAIL": "cuptiSubscribe"}, "CUPTI is taken"),
    ({"TACTUS_SIM_FAIL": "cuptiActivityEnable"}, "cuptiActivityEnable gave CUPTI_ERROR_UNKNOWN"),
    ({"TACTUS_CUPTI": "/missing/libcupti.so"}, "/missing/libcupti.so"),
    ({"TACTUS_CUPTI": "libm.so.6"}, "CUPTI has no cupti"),
    ({"TACTUS_EXACT_TIMES": " Off\r"}, "TACTUS_EXACT_TIMES is off"),
]


class CudaTraceTest(CommandTest):
    def arrows(self, events):
        """Checks that each command has one, and returns their starts."""
        starts = {e["id"]: e for e in events if e["ph"] == "s"}
        ends = {(e["tid"], e["ts"]): starts[e["id"]] for e in events if e["ph"] == "f"}
        commands = [span for span in spans(events) if span["cat"] != "range"]
        self.assertEqual(len(starts), len(commands))
        for span in commands:
            self.assertLessEqual(ends[span["tid"], span["ts"]]["ts"], span["ts"])
        return list(starts.values())

    def test_a_program_that_knows_nothing_of_tactus(self):
        result = self.trace(*FOREIGN, "story", sim=True, TACTUS_SIM_DRIFT_PPM="150", TACTUS_SIM_CLOCK_AGE_S="9999")
        events = self.load()
        self.assertEqual([(k["name"], k["count"], k["times"]) for k in result["kernels"]], [("spin", 203, "exact")])
        copies = {copy["name"]: copy["bytes"] for copy in result["copies"]}
        self.assertEqual(copies, {"pageable to device": 4096, "device to pageable": 64, "fill": 16})
        self.assertEqual([device["id"] for device in result["devices"]], ["cuda:1"])
        self.assertEqual(sorted(Counter(arrow["tid"] for arrow in self.arrows(events)).values()), [100, 106])
        (story,) = (span for span in spans(events, "range") if span["name"] == "story")
        for kernel in spans(events, "kernel"):
            self.assertEqual((kernel["args"]["global_size"], kernel["args"]["local_size"]), ([3, 2, 1], [3, 1, 1]))
            self.assertRegex(track_names(events)[kernel["tid"]], r"^cuda:1 stream \d+$")
            uncertainty_ns = kernel["args"].get("uncertainty_ns", 25000)
            self.assertTrue(story["ts"] < kernel["ts"] < end_of(story) + uncertainty_ns / 1000)
            self.assertLessEqual(kernel["args"].get("shift_ns", 0), uncertainty_ns)

    def test_nvtx(self):
        self.trace(*FOREIGN, "story", sim=True)
        marks = [(event["ph"], event["name"]) for event in self.load() if event.get("cat") == "range"]
        nested = [("i", "mark"), ("X", "wide é€"), ("X", "registered")]
        self.assertEqual(marks, [*nested, ("b", "free"), ("e", "free"), ("X", "story")])

    def test_a_reset_and_work_that_is_unfinished_at_exit(self):
        for mode, count in [("reset", 2), ("unfinished", 1)]:
            (trace,) = self.trace(*FOREIGN, mode, sim=True)["traces"]
            self.assertEqual((trace["commands"], trace["failed"]), (count, 0))

    @unittest.skipIf(SANITIZED, "the sanitizers allow no new threads in a forked child")
    def test_a_child_that_is_forked_before_cuda_starts(self):
        self.trace(*FOREIGN, "fork", sim=True)
        (mark,) = (event for event in self.load() if event["name"] == "parent")
        (kernel,) = spans(self.load())
        self.assertNotEqual(mark["pid"], kernel["pid"])

    def test_nothing_of_tactus_appears_twice(self):
        for strategy, kind in [("host-clock", "exact"), ("event-dependency", "bracket")]:
            self.trace(SAMPLE, "story", TACTUS_SUBMIT_TIME=strategy, **CUDA)
            events = self.load()
            work = [span for span in spans(events) if span["cat"] in ("kernel", "copy", "fill")]
            self.assertEqual([span["args"]["times"] for span in work], [kind] * 5)
            self.assertFalse([name for name in track_names(events).values() if "stream" in name])

    def test_each_launch_of_a_batch_has_its_span(self):
        self.trace(SAMPLE, "launches", "1000", TACTUS_BATCH="random", **CUDA)
        kernels = spans(self.load())
        self.assertEqual(Counter((span["name"], span["args"]["times"]) for span in kernels), {("empty", "exact"): 1000})
        self.assertEqual(len({span["tid"] for span in kernels}), 1)
        for first, second in pairwise(kernels):
            self.assertLessEqual(end_of(first), second["ts"])

    def test_each_kernel_of_a_graph_is_there_once_the_wait_returns(self):
        self.trace(SAMPLE, "graph", **CUDA)
        self.assertEqual(Counter(span["name"] for span in spans(self.load())), {"graph": 2, "spin": 6})
        self.arrows(self.load())

    def test_the_variable_alone_and_sigkill(self):
        command = [WITH_SIM, SAMPLE, "ending", "wait", "kill"]
        self.finish(self.start(*command, TACTUS_TRACE="trace.json", TACTUS_DEVICE_SELECTOR="cuda:0"), -signal.SIGKILL)
        self.assertEqual([span["args"]["times"] for span in spans(self.load(), "kernel")], ["exact"] * 10)

    def test_without_cupti_there_are_brackets_and_the_reason(self):
        (device,) = self.result("ls", **CUDA)["devices"]
        self.assertEqual((device["times"], device["bracket_reason"]), ("exact", None))
        for variables, reason in REFUSALS:
            with self.subTest(reason):
                self.assertRegex(self.tactus("ls", **CUDA, **variables)[0], f"bracket(.|\n)*cuda:0 .*{reason}")
                summary = self.tactus("run", "--trace", "trace.json", SAMPLE, "story", **CUDA, **variables)[1]
                self.assertRegex(summary, f"times on cuda:0 are brackets.*{reason}")
                self.assertEqual([span["args"]["times"] for span in spans(self.load(), "kernel")], ["bracket"] * 3)

    def test_without_cupti_the_summary_says_what_is_missing(self):
        summary = self.tactus("run", "--trace", "t.json", *FOREIGN, "reset", sim=True, **REFUSALS[0][0])[1]
        self.assertRegex(summary, "is missing: CUPTI is taken")

    def test_another_tool_keeps_its_injection(self):
        show = ["sh", "-c", 'echo "$CUDA_INJECTION64_PATH $TACTUS_EXACT_TIMES"']
        output, errors = self.tactus("run", "--trace", "t.json", *show, CUDA_INJECTION64_PATH="/other.so")
        self.assertEqual(output, "/other.so on\n")
        self.assertIn("CUDA_INJECTION64_PATH is set", errors)
        self.assertEqual(self.tactus("run", *show)[0], " on\n")


if __name__ == "__main__":
    unittest.main()

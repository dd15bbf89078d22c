import json
import os
import signal
import time
import unittest
from collections import Counter

from support import SAMPLE, SANITIZED, TACTUS, CommandTest, end_of, spans, track_names


class TraceTest(CommandTest):
    def test_spans_tracks_and_arrows(self):
        table = self.tactus("run", "--trace", "trace.json", "--", SAMPLE, "story")[1]
        self.assertRegex(table, r"COUNT +TOTAL +MEDIAN +P99 +QUEUED +KERNEL\n")
        self.assertRegex(table, r"\n +2 .* spin\n")
        events = self.load()
        self.assertEqual(
            Counter(span["name"] for span in spans(events)),
            {"copy 4096 B": 1, "tag": 1, "store": 1, "spin": 2, "barrier": 1, "fill 16 B": 1},
        )
        tracks = track_names(events)
        starts = {e["id"]: e for e in events if e["ph"] == "s"}
        arrows = {(e["tid"], e["ts"]): starts[e["id"]] for e in events if e["ph"] == "f"}
        self.assertEqual(len(starts), 7)
        for span in spans(events):
            self.assertRegex(tracks[span["tid"]], r"^host:0 queue [12] lane \d+$")
            submit = arrows[span["tid"], span["ts"]]
            self.assertEqual(tracks[submit["tid"]], "host thread")
            self.assertLessEqual(submit["ts"], span["ts"])
            if span["name"] == "spin":
                self.assertGreaterEqual(span["dur"], 200)

    def test_the_variable_alone_replaces_an_old_trace(self):
        for count in [300, 3]:
            self.finish(self.start(SAMPLE, "launches", str(count), TACTUS_TRACE=" trace.json\r\n"))
            self.assertEqual(len(spans(self.load())), count)

    def test_a_blank_or_negative_variable_is_off(self):
        for off in (" ", "0", "Off\r"):
            self.finish(self.start(SAMPLE, "launches", "1", TACTUS_TRACE=off))
            self.tactus("run", SAMPLE, "launches", "1", TACTUS_TRACE=off)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_table_has_the_right_figures(self):
        (kernel,) = self.trace(SAMPLE, "records", "k")["kernels"]
        expected = {"total_ns": 5050000, "median_ns": 50500, "p99_ns": 99000, "median_queued_ns": 7}
        self.assertEqual(kernel, {"name": "k", "full_name": "k", "count": 100, "times": "bracket", **expected})

    def test_commands_that_come_faster_than_they_are_written(self):
        kernels = self.trace(SAMPLE, "records", *["a", "b", "c"] * 100)["kernels"]
        self.assertEqual([kernel["count"] for kernel in kernels], [10000] * 3)
        starts = [span["ts"] for span in spans(self.load())]
        self.assertEqual(starts, sorted(set(starts)))

    def test_a_command_says_its_sizes_and_its_kind_of_time(self):
        self.trace(SAMPLE, "story")
        args = {span["name"]: span["args"] for span in spans(self.load())}
        self.assertEqual(args["store"]["global_size"], [1024, 1, 1])
        self.assertEqual((1024 % args["store"]["local_size"][0], args["store"]["local_size"][1:]), (0, [1, 1]))
        self.assertEqual((args["store"]["times"], args["tag"]["times"]), ("exact", "bracket"))
        self.assertEqual((args["copy 4096 B"]["from"], args["copy 4096 B"]["to"]), ("pageable", "device"))

    def test_names_and_ranges(self):
        result = self.trace(SAMPLE, "ranges")
        events = self.load()
        ranges = {span["name"]: span for span in spans(events, "range")}
        kernels = spans(events, "kernel")
        tracks = {name: track_names(events)[span["tid"]] for name, span in ranges.items()}
        lane = 'host:0 queue 1 lane 0 (solver "A")'
        on_thread = dict.fromkeys(["before any queue", "step", "think"], "host thread")
        self.assertEqual(tracks, {"outer": lane, "inner": lane, **on_thread})
        for name, first, last in [("outer", 0, 3), ("inner", 1, 2)]:
            self.assertEqual((ranges[name]["ts"], end_of(ranges[name])), (kernels[first]["ts"], end_of(kernels[last])))
        self.assertLess(ranges["step"]["ts"], ranges["think"]["ts"])
        self.assertLess(end_of(ranges["think"]), end_of(ranges["step"]))
        causes = [(gap["cause"], gap["range"]) for gap in result["devices"][0]["gaps"]]
        self.assertIn(("host late", "think"), causes)

    def test_a_failed_command_has_no_span(self):
        self.trace(SAMPLE, "cancelled")
        self.assertEqual(spans(self.load()), [])
        (failure,) = (event for event in self.load() if event.get("cat") == "failed")
        self.assertEqual(failure["args"], {"status": "TAC_ERROR_CANCELLED"})

    def test_memory_is_flat(self):
        growth = self.finish(self.start(SAMPLE, "growth", "20000", TACTUS_TRACE="trace.json"))[0]
        self.assertEqual(len(spans(self.load())), 20000)
        self.assertLess(int(growth), 10000 * 8)

    def test_what_nobody_waits_for_is_written_too(self):
        (self.folder / "trace.json").touch()
        process = self.start(SAMPLE, "idle", TACTUS_TRACE="trace.json")
        while process.poll() is None and (self.folder / "trace.json").read_text().count('"X"') < 10:
            time.sleep(0.02)
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertEqual(len(spans(self.load())), 10)

    def test_what_a_wait_has_returned_for_outlives_sigkill(self):
        for wait in ["finish", "wait", "query", "idle", "trim", "callback"]:
            with self.subTest(wait):
                self.finish(self.start(SAMPLE, "ending", wait, "kill", TACTUS_TRACE="trace.json"), -signal.SIGKILL)
                self.assertEqual(len(spans(self.load(), "kernel")), 10)

    def test_work_after_an_exec_or_in_an_early_exit_handler(self):
        for end in ["exec", "exit"]:
            self.finish(self.start(SAMPLE, "ending", "finish", end, TACTUS_TRACE="trace.json"))
            events = self.load()
            self.assertEqual(len(spans(events, "kernel")), 20)
            self.assertEqual(len({event["id"] for event in events if event["ph"] == "s"}), 21)

    @unittest.skipIf(SANITIZED, "the sanitizers' own threads keep the process alive")
    def test_a_trace_lets_the_process_end_with_its_last_thread(self):
        self.assertEqual(self.trace(SAMPLE, "ending", "finish", "thread-exit")["kernels"][0]["count"], 10)

    def test_frequent_waits_do_not_pad_the_file(self):
        self.tactus("run", "--trace", "trace.json", SAMPLE, "growth", "2000")
        self.assertLess((self.folder / "trace.json").stat().st_size, 2000 * 620)

    def test_a_file_that_is_not_a_trace_is_kept(self):
        for content in ["#!/bin/sh\n", '[{"ph":"X","name":"another tool\'s"}]']:
            (self.folder / "solver").write_text(content)
            self.assert_refused("is not a trace", "run", "--trace", "./solver", "true")
            errors = self.finish(self.start(SAMPLE, "story", TACTUS_TRACE="solver"), 9)[1]
            self.assertIn("is not a trace", errors)
            self.assertEqual((self.folder / "solver").read_text(), content)

    def test_a_command_that_does_not_start_changes_no_file(self):
        self.trace(SAMPLE, "story")
        before = self.load()
        for name in ["trace.json", "new.json", "%p.json"]:
            self.assert_refused("cannot run", "run", "--trace", name, "./missing", code=127)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["trace.json"])
        self.assertEqual(self.load(), before)
        self.trace("true")
        self.assertEqual(spans(self.load()), [])

    def test_a_write_may_be_cut_at_any_page(self):
        self.trace(SAMPLE, "launches", "200")
        content = (self.folder / "trace.json").read_bytes()
        self.assertGreater(len(content), 10 * 4096)
        for end in range(4096, len(content), 4096):
            json.loads(content[:end] + b"]")

    def test_processes_share_a_file(self):
        script = '"$0" launches 500 & "$0" launches 500; wait; cd /; "$0" launches 5'
        self.tactus("run", "--trace", "trace.json", "sh", "-c", script, SAMPLE)
        self.assertEqual(sorted(Counter(span["pid"] for span in spans(self.load())).values()), [5, 500, 500])

    def test_a_file_for_each_process(self):
        self.folder /= "100%p [x]"
        self.folder.mkdir()
        self.trace(SAMPLE, "story", name="t%%.1.json")  # An earlier run's, which must not count.
        script = '"$0" story; "$0" story'
        result = self.trace("sh", "-c", script, SAMPLE, name="t%%.%p.json")
        self.assertEqual({k["name"]: k["count"] for k in result["kernels"]}, {"spin": 4, "store": 2})
        self.assertEqual(len(result["traces"]), 2)
        for trace in result["traces"]:
            pid = spans(self.load(trace["path"]))[0]["pid"]
            self.assertEqual(trace["path"], f"{self.folder}/t%.{pid}.json")

    @unittest.skipIf(SANITIZED, "the sanitizers' own exit code in a forked child needs the threads")
    def test_a_forked_child_repeats_nothing(self):
        self.trace(SAMPLE, "fork")
        self.assertEqual(len(spans(self.load())), 20)

    def test_an_unwritable_path(self):
        os.mkfifo(self.folder / "pipe")
        for name, cause in [
            ("missing/trace.json", "missing/trace.json': No such file"),
            ("missing/%p.json", "missing/%p.json': No such file"),
            (".", "Is a directory"),
            ("pipe", "not a pipe"),
            (" ", "needs a file name"),
        ]:
            self.assert_refused(cause, "run", "--trace", name, "--", "echo", "started")
        errors = self.finish(self.start(SAMPLE, "story", TACTUS_TRACE="missing/t.json"), 9)[1]
        self.assertIn("missing/t.json': No such file", errors)

    def test_a_file_that_cannot_grow(self):
        script = 'ulimit -f 1000; exec "$0" launches 3000'
        process = self.start(TACTUS, "run", "--trace", "trace.json", "sh", "-c", script, SAMPLE)
        self.assertEqual(self.finish(process)[1].count("is incomplete: File too large"), 1)
        self.assertTrue(0 < len(spans(self.load())) < 3000)

    def test_no_room_from_the_start(self):
        errors = self.tactus("run", "--trace", "/dev/full", SAMPLE, "story")[1]
        self.assertEqual(errors.count("is incomplete: No space left"), 1)
        self.assertNotIn("no command ran", errors)

    @unittest.skipIf(SANITIZED, "the sanitizers write files of their own")
    def test_a_size_limit_of_nothing(self):
        process = self.start("sh", "-c", 'ulimit -f 0; exec "$0" run --trace t.json "$1" queue', TACTUS, SAMPLE)
        self.assertEqual(self.finish(process)[1].count("is incomplete: File too large"), 1)


if __name__ == "__main__":
    unittest.main()

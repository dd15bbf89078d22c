import gzip
import json
import os
import random
import statistics
import unittest

from support import ROOT, SANITIZED, TACTUS, CommandTest, spans

# Written by Tactus 1.0.
OLD_TRACE = ROOT / "tests/cli/trace_1.0.json"


def track(tid, name, pid=1):
    return {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}


def span(tid, start, duration, name="k", category="kernel", pid=1, **args):
    args = {"queued_ns": 0, **args}
    return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": duration, "args": args}


class ReportTest(CommandTest):
    def report(self, content):
        (self.folder / "t.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return self.result("report", "t.json")

    def test_a_trace_of_version_1_0_opens_whole(self):
        result = json.loads(self.tactus("report", OLD_TRACE, "--json")[0])
        old = spans(json.loads(OLD_TRACE.read_text()))
        self.assertEqual(result["traces"][0]["commands"], len(old))
        for kernel in result["kernels"]:
            durations = [round(span["dur"] * 1000) for span in old if span["name"] == kernel["name"]]
            self.assertEqual((kernel["count"], kernel["total_ns"]), (len(durations), sum(durations)))
        self.assertEqual({kernel["name"]: kernel["times"] for kernel in result["kernels"]}, {"spin": None, "store": None})
        self.assertEqual({copy["name"]: copy["bytes"] for copy in result["copies"]}, {"copy": 4096, "fill": 16})
        self.assertRegex(self.tactus("report", OLD_TRACE)[0], r"^7 commands(.|\n)*\nhost:0 .*%")

    def test_its_long_names_are_shortened(self):
        names = [f"void app::kernel<{'Tile, ' * 500}{i}>(float*)" for i in range(2)]
        kernels = self.report([span(1, 0, 1, name) for name in names])["kernels"]
        self.assertEqual(sorted(kernel["full_name"] for kernel in kernels), names)
        self.assertEqual(len({kernel["name"] for kernel in kernels if len(kernel["name"]) <= 80}), 2)

    def test_a_trace_as_other_programs_save_it(self):
        content = OLD_TRACE.read_bytes()
        expected = self.report(content)
        events = json.loads(content)
        for variant in [
            b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
            json.dumps(events, indent=2, sort_keys=True).encode(),
            json.dumps(events, separators=(",", ":")).encode(),
            json.dumps(events[::-1]).encode(),
        ]:
            self.assertEqual(self.report(variant), expected)

    def test_a_trace_that_is_cut_off_anywhere(self):
        content = OLD_TRACE.read_bytes()
        ends = [at + 2 for at in range(len(content)) if content.startswith(b"}}", at) and b'"X"' in content[:at].rsplit(b"\n", 1)[-1]]
        for size in [20, 4096, *range(4100, ends[-1], 211), ends[0] - 1, ends[0], len(content) - 2]:
            (trace,) = self.report(content[:size])["traces"]
            self.assertEqual(trace["commands"], sum(end <= size for end in ends), size)
            self.assertEqual((trace["cut_off"], trace["damaged_lines"]), (True, 0), size)
        self.assertIn("cut off", self.tactus("report", "t.json")[0])

    def test_damage_is_passed_over_and_told(self):
        (trace,) = self.report(OLD_TRACE.read_bytes().replace(b'"name":"store"', b"\0\0\0"))["traces"]
        self.assertEqual((trace["commands"], trace["cut_off"], trace["damaged_lines"]), (6, False, 1))
        self.assertIn("1 damaged", self.tactus("report", "t.json")[0])
        (trace,) = self.report([span(1, 0, 1), span(1, float("nan"), 1), span(1, "2", "1"), span(1, 3, 1)])["traces"]
        self.assertEqual((trace["commands"], trace["cut_off"], trace["damaged_lines"]), (2, False, 2))

    def test_what_is_not_a_trace(self):
        text = OLD_TRACE.read_text()
        for content, cause in [
            (b"", "empty"),
            (b"hello\n", "JSON array"),
            (b"[1, 2]", "JSON array"),
            (b'[{"name": "x"}]', "JSON array"),
            (b'{"devices": []}', "JSON array"),
            (TACTUS.read_bytes(), "JSON array"),
            (gzip.compress(text.encode()), "compressed"),
            (text.encode("utf-16"), "UTF-16"),
        ]:
            (self.folder / "x").write_bytes(content)
            self.assertRegex(self.tactus("report", "x", code=2)[1], f"'x' is not a trace: .*{cause}")
        self.assert_refused("No such file", "report", "missing")
        self.assert_refused("Is a directory", "report", ".")
        self.assert_refused("no trace to read", "report")

    def test_busy_time_gaps_and_bandwidth(self):
        result = self.report(
            [
                track(1, "host thread"),
                track(2, "cuda:0 queue 1 lane 0 (main)"),
                track(2, "cuda:0 stream 7", pid=2),
                track(3, "hip:0 queue 2 lane 0"),
                span(2, 400, 100, "late", queued_ns=10000),
                span(2, 0, 100, "first"),
                span(2, 50, 100, "beside", pid=2),
                span(2, 200, 50, "host function", "host function"),
                span(2, 600, 400, "copy 8000 B", "copy", queued_ns=200000, bytes=8000, **{"from": "pinned", "to": "device"}),
                span(1, 0, 1000, "all", "range"),
                span(1, 160, 200, "load", "range"),
                span(3, 0, 5),
            ]
        )
        cuda, hip = result["devices"]
        figures = [cuda[key] // 1000 for key in ["span_ns", "busy_ns", "host_late_ns", "work_waiting_ns"]]
        self.assertEqual((figures, cuda["busy_fraction"]), ([1000, 650, 240, 110], 0.65))
        self.assertEqual(
            [[gap[key] for key in ["duration_ns", "cause", "after", "before", "range"]] for gap in cuda["gaps"]],
            [[250000, "host late", "beside", "late", "load"], [100000, "work waiting", "late", "pinned to device", "all"]],
        )
        self.assertEqual((hip["busy_fraction"], hip["gaps"]), (1, []))
        self.assertEqual(result["copies"][0]["bytes_per_second"], 20000000)
        self.assertRegex(self.tactus("report", "t.json")[0], r"20 MB/s +pinned to device(.|\n)*250 us +150 us +host late +load")

    def test_only_within_a_range(self):
        steps = [span(1, start, 10, "step", "range") for start in (100, 200)]
        self.report([track(2, "cuda:0 stream 1"), *(span(2, start, 5) for start in (0, 100, 150, 209, 211)), *steps])
        result = self.result("report", "t.json", "--range", "step")
        self.assertEqual((result["kernels"][0]["count"], result["devices"][0]["span_ns"]), (3, 114000))
        self.assert_refused("no range 'stop'", "report", "--range", "stop", "t.json")
        self.assert_refused("needs a file", "report", "--range", "step", "-")

    def test_hostile_values(self):
        events = [track(1, "\x1b[2J queue 1"), span(1, 1e300, 1e300, "\x1b", queued_ns=-1, bytes=1e300), span(1, -1e300, -5), span("x", 0, 0, 7)]
        self.assertEqual(self.report(events)["traces"][0]["commands"], 3)
        self.assertNotIn("\x1b", self.tactus("report", "t.json")[0])

    @unittest.skipIf(SANITIZED, "it measures memory")
    def test_more_spans_than_are_sorted_in_memory(self):
        numbers = random.Random(1)
        durations = [numbers.randrange(1000, 900000) for _ in range(300000)]
        line = ',\n{"ph":"X","cat":"kernel","name":"k","pid":1,"tid":1,"ts":%d,"dur":%.3f}'
        with open(self.folder / "t.json", "w") as file:
            file.write("[" + json.dumps(track(1, "cuda:0 queue 1 lane 0")))
            for first in range(3):  # Every run spans all of the time.
                file.writelines(line % (i * 1000, durations[i] / 1000) for i in range(first, len(durations), 3))
        process = self.start(TACTUS, "report", "--json", "t.json")
        result = json.loads(process.stdout.read())
        self.assertEqual(result["devices"][0]["busy_ns"], sum(durations))
        self.assertEqual(result["devices"][0]["gaps"][0]["duration_ns"], 1000000 - min(durations[:-1]))
        self.assertAlmostEqual(result["kernels"][0]["median_ns"] / statistics.median(durations), 1, delta=0.01)
        self.assertLess(os.wait4(process.pid, 0)[2].ru_maxrss, 100000)


if __name__ == "__main__":
    unittest.main()

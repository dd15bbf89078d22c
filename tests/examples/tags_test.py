"""The Tactus half of the PyTorch example. The test owns the context and the stream, as PyTorch
would, on the simulated CUDA driver."""

import ctypes
import threading
import time
import unittest
from ctypes import byref, c_void_p

from support import BUILD
from tactus_tags import Stream, Tactus, TactusError

CUDA = ctypes.CDLL("libcuda.so.1")
TACTUS = Tactus(str(BUILD / "lib/libtactus.so.1"))


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


class TagsTest(unittest.TestCase):
    def cuda(self, function, *arguments):
        self.assertEqual(getattr(CUDA, function)(*arguments), 0, function)

    def make(self, function, *arguments):
        handle = c_void_p()
        self.cuda(function, byref(handle), *arguments)
        return handle

    def enter_device(self, ordinal):
        context = self.make("cuDevicePrimaryCtxRetain", ordinal)
        self.cuda("cuCtxSetCurrent", context)
        return context

    def setUp(self):
        self.cuda("cuInit", 0)
        self.enter_device(0)
        self.native = self.make("cuStreamCreate", 1)

    def test_tags_enclose_the_owners_work(self):
        stream = Stream(TACTUS, "cuda:0", self.native.value)
        began, gate, moments_ns = threading.Event(), threading.Event(), []
        self.addCleanup(gate.set)

        @ctypes.CFUNCTYPE(None, c_void_p)
        def work(_):
            moments_ns.append(now_ns())
            began.set()
            gate.wait()
            moments_ns.append(now_ns())

        earliest_ns = now_ns()
        before = stream.tag()
        self.cuda("cuLaunchHostFunc", self.native, work, None)
        after = stream.tag()
        first = before.times()
        began.wait()
        gate.set()
        last = after.times()

        self.assertTrue(earliest_ns <= first.submit_ns <= first.start_ns == first.end_ns)
        self.assertLessEqual(first.end_ns - first.uncertainty_ns, moments_ns[0])
        self.assertGreaterEqual(last.end_ns + last.uncertainty_ns, moments_ns[1])
        self.assertTrue(last.submit_ns < moments_ns[1])
        self.assertTrue(first.end_ns < last.end_ns <= now_ns())

    def test_leaves_the_owners_context_and_stream(self):
        for current in (self.enter_device(0), self.enter_device(1), c_void_p()):
            self.cuda("cuCtxSetCurrent", current)
            Stream(TACTUS, "cuda:0", self.native.value).tag().times()
            self.assertEqual(self.make("cuCtxGetCurrent").value, current.value)
            self.cuda("cuStreamSynchronize", self.native)

    def test_raises_the_librarys_message(self):
        with self.assertRaisesRegex(TactusError, "matched none"):
            Stream(TACTUS, "cuda:7", self.native.value)
        with self.assertRaisesRegex(TactusError, "context"):
            Stream(TACTUS, "cuda:1", self.native.value)


if __name__ == "__main__":
    unittest.main()

"""Puts Tactus's timestamp tags on a native stream that another library owns, through ctypes."""

import ctypes
import weakref
from ctypes import POINTER, byref, c_char_p, c_uint32, c_uint64, c_void_p

WAIT_FOREVER = 2**64 - 1


class TactusError(RuntimeError):
    pass


class Times(ctypes.Structure):
    """tac_times_t: nanoseconds on the clock of time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)."""

    submit_ns: int
    start_ns: int
    end_ns: int
    uncertainty_ns: int
    shift_ns: int
    _fields_ = (
        ("struct_size", c_uint32),
        ("reserved", c_uint32),
        ("submit_ns", c_uint64),
        ("start_ns", c_uint64),
        ("end_ns", c_uint64),
        ("uncertainty_ns", c_uint64),
        ("shift_ns", c_uint64),
    )


class Tactus:
    """The library. Nothing has to be initialised."""

    def __init__(self, path: str = "libtactus.so.1") -> None:
        self.library = library = ctypes.CDLL(path)
        out_handle = POINTER(c_void_p)
        library.tac_error_message.restype = c_char_p
        library.tac_device_get_best.argtypes = [c_char_p, out_handle]
        library.tac_queue_wrap.argtypes = [c_void_p, c_void_p, c_void_p, out_handle]
        library.tac_queue_tag.argtypes = [c_void_p, c_uint32, c_void_p, out_handle]
        library.tac_queue_release.argtypes = [c_void_p]
        library.tac_event_wait.argtypes = [c_uint32, POINTER(c_void_p), c_uint64]
        library.tac_event_get_times.argtypes = [c_void_p, POINTER(Times)]
        library.tac_event_release.argtypes = [c_void_p]

    def call(self, name: str, *arguments: object) -> None:
        """Calls tac_<name>, and raises its error."""
        if getattr(self.library, f"tac_{name}")(*arguments) != 0:
            raise TactusError(self.library.tac_error_message().decode(errors="replace"))


class Tag:
    """The moment at which a stream reached one point."""

    def __init__(self, tactus: Tactus, queue: c_void_p) -> None:
        self._tactus = tactus
        self._event = c_void_p()
        tactus.call("queue_tag", queue, 0, None, byref(self._event))
        weakref.finalize(self, tactus.library.tac_event_release, self._event)

    def times(self) -> Times:
        """Waits for the stream to get there. The start and the end are equal."""
        times = Times(struct_size=ctypes.sizeof(Times))
        self._tactus.call("event_wait", 1, byref(self._event), WAIT_FOREVER)
        self._tactus.call("event_get_times", self._event, byref(times))
        return times


class Stream:
    """Wraps the stream `native` of a device such as "cuda:0". Its owner must keep it alive."""

    def __init__(self, tactus: Tactus, device_id: str, native: int) -> None:
        self._tactus = tactus
        self._queue = c_void_p()
        device = c_void_p()
        tactus.call("device_get_best", device_id.encode(), byref(device))
        tactus.call("queue_wrap", device, native, None, byref(self._queue))
        weakref.finalize(self, tactus.library.tac_queue_release, self._queue)

    def tag(self) -> Tag:
        """Marks the point after all that is on the stream now. Does not wait."""
        return Tag(self._tactus, self._queue)

"""Times PyTorch's work on a CUDA stream with Tactus's tags, beside torch.cuda.Event.

Both give a duration. The tags also say when, on the host's clock, so they show how long the work
was queued. Tactus shares PyTorch's primary context, and leaves the current one as it was.
"""

import argparse
import sys

import torch  # type: ignore[import-not-found, unused-ignore]
from tactus_tags import Stream, Tactus, TactusError, Tag


def time_matmuls(tactus: Tactus, size: int, count: int) -> None:
    current = torch.cuda.current_stream()
    stream = Stream(tactus, f"cuda:{current.device.index}", current.cuda_stream)
    matrix = torch.ones(size, size, device="cuda")
    product = matrix @ matrix  # PyTorch sets cuBLAS up on first use.
    stream.tag().times()  # Tactus calibrates the clock on first use.

    steps: list[tuple[Tag, Tag, torch.cuda.Event, torch.cuda.Event]] = []
    for _ in range(count):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        before = stream.tag()
        start.record()
        product = matrix @ matrix
        end.record()
        steps.append((before, stream.tag(), start, end))

    origin_ns = steps[0][0].times().submit_ns
    print(f"{'in us':8}{'submit':>10}{'start':>10}{'end':>10}{'duration':>10}{'torch':>10}")
    for number, (before, after, start, end) in enumerate(steps):
        first, last = before.times(), after.times()
        moments_ns = (first.submit_ns, first.end_ns, last.end_ns)
        columns_us = [(moment_ns - origin_ns) / 1e3 for moment_ns in moments_ns]
        columns_us += [(last.end_ns - first.end_ns) / 1e3, start.elapsed_time(end) * 1e3]
        print(f"matmul {number}" + "".join(f"{value:10.1f}" for value in columns_us))
    if not bool((product == size).all()):
        sys.exit("time_matmul: the product is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default="libtactus.so.1", help="the path of Tactus")
    library = parser.parse_args().library
    if not torch.cuda.is_available():
        sys.exit("time_matmul: PyTorch sees no GPU")
    try:
        with torch.cuda.stream(torch.cuda.Stream()):
            time_matmuls(Tactus(library), size=4096, count=5)
    except (OSError, TactusError) as error:
        sys.exit(f"time_matmul: {error}")


if __name__ == "__main__":
    main()

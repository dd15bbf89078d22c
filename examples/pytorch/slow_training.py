"""A training loop that keeps the GPU waiting, for docs/profiling.md. With --fast it does not."""

import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]

STEPS, BATCH, WIDTH = 40, 4096, 2048


def main(is_fast: bool) -> None:
    layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    data = torch.randn(4 * BATCH, WIDTH)
    if is_fast:
        data = data.cuda()

    def step() -> None:
        with torch.cuda.nvtx.range("pick batch"):
            batch = data[torch.randint(len(data), (BATCH,), device=data.device)]
        with torch.cuda.nvtx.range("upload"):
            batch = batch.cuda()
        with torch.cuda.nvtx.range("train"):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(batch), batch).backward()
            optimizer.step()

    step()  # The first loads the kernels.
    torch.cuda.synchronize()
    start = time.perf_counter()
    with torch.cuda.nvtx.range("epoch"):
        for _ in range(STEPS):
            step()
        torch.cuda.synchronize()
    print(f"{(time.perf_counter() - start) / STEPS * 1000:.1f} ms a step")


if __name__ == "__main__":
    main("--fast" in sys.argv)

// What time_loop.cpp and its CUDA twin both compute: a viscous wave on a ring, in steps of twelve
// small kernels. Each side brings its own way to launch a function for each cell.
#pragma once

#ifdef __CUDACC__
#define CELL __device__
#else
#define CELL
#endif

namespace wave {

constexpr int cells = 4096;
constexpr int group_size = 256;
constexpr long dot_items = 1L << 25;

struct Fields {
  float *u, *stage, *slope, *sum, *probe;
};
constexpr int field_count = 5;

inline Fields split(float *memory) {
  return {memory, memory + cells, memory + 2 * cells, memory + 3 * cells, memory + 4 * cells};
}

CELL inline int left(int i) {
  return (i + cells - 1) % cells;
}
CELL inline int right(int i) {
  return (i + 1) % cells;
}

struct Start {
  float *u;
  CELL void operator()(int i) const {
    u[i] = float(i % 512 * (512 - i % 512)) / 65536;
  }
};

struct Slope {
  const float *u;
  float *slope;
  float viscosity;
  CELL void operator()(int i) const {
    slope[i] =
        viscosity * (u[left(i)] - 2 * u[i] + u[right(i)]) - u[i] * (u[right(i)] - u[left(i)]) / 2;
  }
};

struct Advance {
  Fields f;
  float step, kept, weight;
  CELL void operator()(int i) const {
    f.stage[i] = f.u[i] + step * f.slope[i];
    f.sum[i] = kept * f.sum[i] + weight * f.slope[i];
  }
};

struct Combine {
  Fields f;
  float step;
  CELL void operator()(int i) const {
    f.stage[i] = f.u[i] + step * f.sum[i];
  }
};

struct Smooth {
  Fields f;
  float share;
  CELL void operator()(int i) const {
    f.u[i] = f.stage[i] + share * (f.stage[left(i)] - 2 * f.stage[i] + f.stage[right(i)]);
  }
};

struct Force {
  float *u;
  float push;
  CELL void operator()(int i) const {
    u[i] += push * float(i % 64 - 32);
  }
};

struct Watch {
  Fields f;
  float time;
  CELL void operator()(int i) const {
    f.probe[i] = f.u[i] + time;
  }
};

// Returns the sum of the values that were read back, one after every `interval` steps.
template <class Launch, class Read>
double solve(Fields f, int steps, int interval, Launch launch, Read read) {
  launch(Start{f.u});
  double total = 0;
  for (int step = 1; step <= steps; step++) {
    const float dt = 0.1F + 0.001F * float(step % 7);
    for (int stage = 0; stage < 4; stage++) {  // Runge and Kutta's.
      launch(Slope{stage == 0 ? f.u : f.stage, f.slope, 0.3F + dt});
      launch(Advance{f, stage < 2 ? dt / 2 : dt, stage == 0 ? 0.0F : 1.0F,
                     stage % 3 == 0 ? 1.0F : 2.0F});
    }
    launch(Combine{f, dt / 6});
    launch(Smooth{f, dt / 10});
    launch(Force{f.u, 1e-6F * float(step % 5 - 2)});
    launch(Watch{f, 1e-4F * float(step)});
    if (step % interval == 0) total += read(f.probe + step * 37 % cells);
  }
  return total;
}

}  // namespace wave

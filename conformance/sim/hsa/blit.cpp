// The kernels with which HIP copies and fills, known by their names and arguments.
#include "copies.h"
#include "kernels.h"

namespace {

template <class T>
T arguments_of(const Dispatch &packet) {
  T arguments;
  memcpy(&arguments, packet.kernarg_address, sizeof arguments);
  return arguments;
}

void fill_line(const Dispatch &packet) {
  struct Arguments {
    char *to, *pattern;
    uint32_t units, unit_bytes;
    char *end;
  };
  const auto [to, pattern, units, unit_bytes, end] = arguments_of<Arguments>(packet);
  const size_t step = units * unit_bytes;
  for (char *at = to; at < end; at += step) memcpy(at, pattern, step);
}

void fill_rows(const Dispatch &packet) {
  struct Arguments {
    char *to[4], *pattern;  // one of `to` is set, and tells the unit: 1, 2, 4 or 8 bytes
    uint32_t units;
    uint64_t first, width, height, pitch;
  };
  const auto a = arguments_of<Arguments>(packet);
  const int shift = a.to[3] ? 3 : a.to[2] ? 2 : a.to[1] ? 1 : 0;
  for (uint64_t y = 0; y < a.height && y < packet.grid_size_y; y++) {
    for (uint64_t x = 0; x < a.width && x < packet.grid_size_x; x++) {
      memcpy(a.to[shift] + ((a.first + y * a.pitch + x) << shift), a.pattern, a.units << shift);
    }
  }
}

void copy_line(const Dispatch &packet) {
  struct Arguments {
    char *from, *to;
    uint64_t bytes;
  };
  const auto [from, to, bytes] = arguments_of<Arguments>(packet);
  memmove(to, from, bytes);
}

void copy_rows(const Dispatch &packet) {
  struct Arguments {
    char *from, *to;
    alignas(32) uint64_t source[4], destination[4];  // in units: two pitches and the start
    uint64_t width, rows, slices, unit;
  };
  const auto a = arguments_of<Arguments>(packet);
  const auto box = [&](char *base, const uint64_t *side) {
    return Box{base + side[2] * a.unit, side[0] * a.unit, side[1] * a.unit};
  };
  copy_box(box(a.to, a.destination), box(a.from, a.source), a.width * a.unit, a.rows, a.slices);
}

}  // namespace

Kernel blit_kernel(const std::string &name) {
  if (name == "__amd_rocclr_fillBufferAligned") return fill_line;
  if (name == "__amd_rocclr_fillBufferAligned2D") return fill_rows;
  if (name == "__amd_rocclr_copyBuffer") return copy_line;
  if (name.starts_with("__amd_rocclr_copyBufferRect")) return copy_rows;
  if (name == "__amd_rocclr_initHeap") return [](const Dispatch &) {};
  return nullptr;
}

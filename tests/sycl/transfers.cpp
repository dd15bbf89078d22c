// What SYCL does without a kernel, so that it also runs on the simulated drivers.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <set>
#include <thread>

#include "cases.hpp"

using cases::OnDevice;
using cases::ramp;
using sycl::usm::alloc;

CASE(device_queries) {
  namespace info = sycl::info::device;
  sycl::device device = q.get_device();
  EXPECT(!device.get_info<info::name>().empty());
  EXPECT(device.get_info<info::max_compute_units>() > 0);
  EXPECT(device.get_info<info::max_work_item_sizes<3>>()[2] >= 256);
  EXPECT(device.get_info<info::max_mem_alloc_size>() <= device.get_info<info::global_mem_size>());
  EXPECT(device.get_info<info::local_mem_size>() >= 32 * 1024);
  EXPECT(device.get_info<info::mem_base_addr_align>() >= 512);
  EXPECT(!device.get_info<info::sub_group_sizes>().empty());
  EXPECT(!device.get_info<info::atomic_fence_order_capabilities>().empty());
  EXPECT(device.has(sycl::aspect::fp64) == !device.get_info<info::double_fp_config>().empty());
  EXPECT(device.has(sycl::aspect::ext_oneapi_queue_profiling_tag));
  EXPECT(device.has(sycl::aspect::ext_oneapi_limited_graph));
  EXPECT(!device.has(sycl::aspect::ext_intel_legacy_image));
  EXPECT(!device.has(sycl::aspect::ext_oneapi_bindless_images));
}

CASE(sub_devices) {
  sycl::device device = q.get_device();
  size_t count = device.get_info<sycl::info::device::partition_max_sub_devices>();
  EXPECT((count == 0) == device.get_info<sycl::info::device::partition_properties>().empty());
  if (count == 0) return;
  auto parts =
      device.create_sub_devices<sycl::info::partition_property::partition_by_affinity_domain>(
          sycl::info::partition_affinity_domain::next_partitionable);
  EXPECT(parts.size() == count);
  EXPECT(parts.back().get_info<sycl::info::device::parent_device>() == device);
  sycl::queue part(q.get_context(), parts.back());
  EXPECT(OnDevice(part, ramp(100)).read() == ramp(100));
}

CASE(usm_of_each_kind) {
  for (alloc kind : {alloc::device, alloc::host, alloc::shared}) {
    for (size_t count : {1, 1000, 300000}) {
      int *memory = sycl::malloc<int>(count, q, kind);
      EXPECT(sycl::get_pointer_type(memory + count - 1, q.get_context()) == kind);
      EXPECT(sycl::get_pointer_device(memory, q.get_context()) == q.get_device());
      std::vector<int> in = ramp(count), out(count);
      sycl::event written = q.copy(in.data(), memory, count);
      q.mem_advise(memory, count * sizeof(int), 0, written);
      q.copy(memory, out.data(), count, q.prefetch(memory, count * sizeof(int), written));
      q.wait();
      EXPECT(out == in);
      if (kind != alloc::device) EXPECT(memory[count - 1] == in.back());
      sycl::free(memory, q);
      EXPECT(sycl::get_pointer_type(memory, q.get_context()) == alloc::unknown);
    }
  }
}

CASE(usm_alignment_and_limits) {
  for (size_t alignment : {8, 256, 4096, 65536}) {
    void *memory = sycl::aligned_alloc_device(alignment, 24, q);
    EXPECT(memory && reinterpret_cast<uintptr_t>(memory) % alignment == 0);
    sycl::free(memory, q);
  }
  EXPECT(sycl::malloc_device(size_t(1) << 60, q) == nullptr);
  std::set<char *> live;
  for (size_t i = 0; i < 3000; i++) live.insert(sycl::malloc_device<char>(1 + i, q));
  EXPECT(live.size() == 3000 && !live.count(nullptr));
  for (char *memory : live) sycl::free(memory, q);
}

CASE(usm_fills) {
  // There the SYCL headers turn a fill into a kernel. The other cases use memset for that reason.
  if (q.get_backend() == sycl::backend::ext_oneapi_level_zero) return;
  using Wide = std::array<int, 6>;
  OnDevice memory(q, std::vector<int>(62, -1));
  q.fill(reinterpret_cast<Wide *>(memory.data + 1), Wide{0, 1, 2, 3, 4, 5}, 10).wait();
  q.memset(memory.data + 61, 0, 3);
  std::vector<int> out = memory.read();
  EXPECT(out[0] == -1 && out[61] == int(0xff000000));
  for (int i = 0; i < 60; i++) EXPECT(out[i + 1] == i % 6);
}

CASE(usm_2d_copies) {
  constexpr int pitch = 16, width = 5, height = 3;
  OnDevice from(q, ramp(pitch * height));
  OnDevice to(q, std::vector<int>(8 * height, -1));
  q.ext_oneapi_copy2d(from.data + 2, pitch, to.data, 8, width, height).wait();
  std::vector<int> packed(width * height);
  q.ext_oneapi_copy2d(to.data, 8, packed.data(), width, width, height);
  std::vector<int> out = to.read();
  for (int i = 0; i < 8 * height; i++) {
    EXPECT(out[i] == (i % 8 < width ? i / 8 * pitch + i % 8 + 2 : -1));
  }
  for (int i = 0; i < width * height; i++) EXPECT(packed[i] == i / width * pitch + i % width + 2);
}

CASE(buffer_copies_and_fills) {
  std::vector<int> first = ramp(1024), second(1024, -1);
  {
    sycl::buffer from(first), to(second);
    sycl::buffer part(to, sycl::id<1>(512), sycl::range<1>(256));
    q.submit([&](sycl::handler &h) {
      h.copy(sycl::accessor(from, h, sycl::read_only), sycl::accessor(to, h, sycl::write_only));
    });
    q.submit([&](sycl::handler &h) { h.fill(sycl::accessor(part, h, sycl::write_only), 7); });
    to.get_host_access()[0] = 99;
    q.submit([&](sycl::handler &h) {
      h.fill(sycl::accessor(to, h, sycl::range<1>(2), sycl::id<1>(1)), 8);
    });
  }
  for (int i = 0; i < 1024; i++) {
    EXPECT(second[i] == (i == 0 ? 99 : i < 3 ? 8 : i >= 512 && i < 768 ? 7 : i));
  }
}

CASE(buffer_rectangles) {
  const sycl::range<3> whole(4, 5, 6), box(2, 3, 4);
  const sycl::id<3> corner(1, 2, 1);
  std::vector<int> in = ramp(whole.size()), out(whole.size(), -1);
  {
    sycl::buffer<int, 3> from(in.data(), whole), to(out.data(), whole);
    q.submit([&](sycl::handler &h) {
      h.copy(sycl::accessor(from, h, box, corner, sycl::read_only),
             sycl::accessor(to, h, box, sycl::id<3>(0, 0, 2), sycl::write_only));
    });
  }
  for (int i = 0; i < int(whole.size()); i++) {
    int z = i / 30, y = i / 6 % 5, x = i % 6;
    EXPECT(out[i] == (z < 2 && y < 3 && x >= 2 ? (z + 1) * 30 + (y + 2) * 6 + x - 1 : -1));
  }
}

CASE(barriers_and_host_tasks) {
  sycl::queue other(q.get_context(), q.get_device());
  OnDevice memory(q, std::vector<int>(1 << 18));
  int value = 0, seen = 0;
  sycl::event task = q.submit([&](sycl::handler &h) { h.host_task([&] { value = 42; }); });
  q.copy(&value, memory.data + memory.count - 1, 1, q.memset(memory.data, 1, memory.bytes(), task));
  other.ext_oneapi_submit_barrier({q.ext_oneapi_submit_barrier()});
  sycl::event read = other.copy(memory.data + memory.count - 1, &seen, 1);
  read.wait();
  EXPECT(seen == 42);
  EXPECT(read.get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete);
}

CASE(data_and_events_pass_through_every_device) {
  std::vector<int> values = ramp(256);
  {
    sycl::buffer buffer(values);
    size_t index = 0;
    sycl::event previous;
    for (const sycl::device &device : sycl::device::get_devices()) {
      if (!check::is_on_tactus(device)) continue;
      previous = sycl::queue(device).submit([&](sycl::handler &h) {
        h.depends_on(previous);
        h.fill(sycl::accessor(buffer, h, sycl::range<1>(1), sycl::id<1>(index++)), -1);
      });
    }
    std::vector<int> seen(256), expected = ramp(256);
    std::fill_n(expected.begin(), index, -1);
    q.submit([&](sycl::handler &h) {
       h.copy(sycl::accessor(buffer, h, sycl::read_only), seen.data());
     }).wait();
    EXPECT(seen == expected);
  }
}

CASE(tags_around_a_fill) {
  OnDevice memory(q, std::vector<int>(1 << 16));
  for (int i = 0; i < 20; i++) {
    sycl::event open = syclex::submit_profiling_tag(q);
    q.memset(memory.data, i, memory.bytes());
    check::Stamps after(syclex::submit_profiling_tag(q)), before(open);
    EXPECT(0 < before.submit && before.submit <= before.start && before.start == before.end);
    EXPECT(before.end <= after.start && after.submit <= after.start);
  }
}

CASE(events_outlive_their_queue) {
  OnDevice memory(q, std::vector<int>(16));
  sycl::event fill, barrier;
  {
    sycl::queue brief(q.get_context(), q.get_device(), sycl::property::queue::enable_profiling{});
    barrier = brief.ext_oneapi_submit_barrier();
    fill = brief.memset(memory.data, 3, memory.bytes(), barrier);
  }
  check::Stamps filled(fill), waited(barrier);
  EXPECT(waited.submit <= waited.start && waited.end <= filled.start);
  EXPECT(filled.submit <= filled.start && filled.start <= filled.end);
  EXPECT(memory.read()[15] == 0x03030303);
}

CASE(threads_share_a_queue) {
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  for (int id = 0; id < 4; id++) {
    threads.emplace_back([&, id] {
      for (int i = 0; i < 25; i++) {
        char *memory = sycl::malloc_device<char>(8, q), seen = -1;
        q.copy(memory + 7, &seen, 1, q.memset(memory, id * 25 + i, 8)).wait();
        wrong += seen != id * 25 + i;
        sycl::free(memory, q);
      }
    });
  }
  for (std::thread &thread : threads) thread.join();
  EXPECT(wrong == 0);
}

CASE(a_forked_child_gets_an_error) {
  OnDevice memory(q, ramp(4));
  pid_t child = fork();
  if (child == 0) {
    if (!cases::throws(sycl::errc::runtime, [&] { q.memset(memory.data, 1, 4); })) _exit(3);
    try {
      q.wait();
    } catch (const sycl::exception &error) {
      _exit(std::string(error.what()).find("fork") == std::string::npos);
    }
    _exit(2);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT(status == 0);
  EXPECT(memory.read() == ramp(4));
}

int main(int argc, char **argv) {
  return cases::run(argc, argv);
}

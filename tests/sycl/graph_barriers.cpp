// graph_barriers [N] [replays]: two in-order queues hand a vector back and forth through
// barriers while a graph records. Every hop rotates the vector by one place (two copies), so a
// lost or reordered hop changes the result.
#include "check.hpp"

namespace syclex = sycl::ext::oneapi::experimental;

int main(int argc, char **argv) {
  return check::run("graph_barriers", [&](sycl::device dev) {
    const long iters = check::arg(argc, argv, 1, 50), replays = check::arg(argc, argv, 2, 10);
    if (!dev.has(sycl::aspect::ext_oneapi_limited_graph))
      return check::skip("ext_oneapi_limited_graph");
    if (!dev.has(sycl::aspect::usm_device_allocations))
      return check::skip("usm_device_allocations");
    constexpr int n = 10007;
    sycl::context ctx(dev);
    sycl::queue q1(ctx, dev, check::rethrow, sycl::property::queue::in_order{});
    sycl::queue q2(ctx, dev, check::rethrow, sycl::property::queue::in_order{});
    int *a = sycl::malloc_device<int>(n, q1), *b = sycl::malloc_device<int>(n, q1);
    std::vector<int> host(n);
    for (int i = 0; i < n; i++) host[i] = i;
    q1.memcpy(a, host.data(), n * sizeof(int)).wait();

    auto hop = [&](sycl::queue &q, sycl::queue &next, int *to, const int *from) {
      q.memcpy(to, from + 1, (n - 1) * sizeof(int));
      q.memcpy(to + n - 1, from, sizeof(int));
      next.ext_oneapi_submit_barrier({q.ext_oneapi_submit_barrier()});
    };
    // Counts elements that differ from the start vector rotated by `hops`.
    auto mismatches = [&](long hops) {
      q1.memcpy(host.data(), a, n * sizeof(int)).wait_and_throw();
      long bad = 0;
      for (int i = 0; i < n; i++) bad += host[i] != (i + hops) % n;
      return bad;
    };

    double t0 = check::now_ns();
    for (long it = 0; it < iters; it++) {
      hop(q1, q2, b, a);
      hop(q2, q1, a, b);
    }
    q1.wait_and_throw();
    q2.wait_and_throw();
    const double eager = check::now_ns() - t0;
    long wrong = mismatches(2 * iters);

    double record, finalize, first, replay, slowest = 0;
    size_t nodes;
    {
      syclex::command_graph graph(ctx, dev);
      t0 = check::now_ns();
      graph.begin_recording({q1, q2});
      for (long it = 0; it < iters; it++) {
        double t = check::now_ns();
        hop(q1, q2, b, a);
        hop(q2, q1, a, b);
        slowest = std::max(slowest, check::now_ns() - t);
      }
      graph.end_recording();
      record = check::now_ns() - t0;
      nodes = graph.get_nodes().size();

      t0 = check::now_ns();
      auto exec = graph.finalize();
      finalize = check::now_ns() - t0;
      wrong += mismatches(2 * iters);  // recording and finalizing must run nothing

      t0 = check::now_ns();
      q1.ext_oneapi_graph(exec).wait_and_throw();
      first = check::now_ns() - t0;
      t0 = check::now_ns();
      for (long r = 0; r < replays; r++) q1.ext_oneapi_graph(exec);
      q1.wait_and_throw();
      replay = (check::now_ns() - t0) / replays;
    }
    wrong += mismatches(2 * iters * (2 + replays));
    sycl::free(a, ctx);
    sycl::free(b, ctx);
    return check::verdict(
        !wrong,
        "graph_barriers: N=%ld nodes=%zu us: eager %.0f record %.0f (slowest iteration %.0f) "
        "finalize %.0f first %.0f replay %.0f; %ld wrong values",
        iters, nodes, eager / 1e3, record / 1e3, slowest / 1e3, finalize / 1e3, first / 1e3,
        replay / 1e3, wrong);
  });
}

// event_order [N]: submit <= start <= end for kernels, copies and fills on profiling queues.
#include "check.hpp"

int main(int argc, char **argv) {
  return check::run("event_order", [&](sycl::device dev) {
    const long iters = check::arg(argc, argv, 1, 1000);
    if (!dev.has(sycl::aspect::queue_profiling)) return check::skip("queue_profiling");
    if (!dev.has(sycl::aspect::usm_device_allocations))
      return check::skip("usm_device_allocations");
    namespace prop = sycl::property::queue;
    constexpr int n = 1024;
    long broken = 0, wrong = 0, events = 0;

    for (bool in_order : {true, false}) {
      sycl::queue q(dev, check::rethrow,
                    in_order ? sycl::property_list{prop::enable_profiling{}, prop::in_order{}}
                             : sycl::property_list{prop::enable_profiling{}});
      int *a = sycl::malloc_device<int>(n, q), *b = sycl::malloc_device<int>(n, q);
      std::vector<int> in(n), out(n);
      check::Rule nonzero{"0 < submit"}, started{"submit <= start"}, ended{"start <= end"},
          chained{"dependency end <= start"}, rising{"earlier submit <= later submit"},
          causal{"waited-for end <= next submit"};
      uint64_t last_end = 0;

      for (long it = 0; it < iters; it++) {
        for (int i = 0; i < n; i++) in[i] = i + int(it % 1000);
        sycl::event e[5];
        e[0] = q.memcpy(a, in.data(), n * sizeof(int));
        e[1] = q.fill(b, 7, n, e[0]);
        e[2] = q.parallel_for(sycl::range<1>(n), e[1], [=](sycl::id<1> i) { b[i] += 2 * a[i]; });
        e[3] = q.memcpy(a, b, n * sizeof(int), e[2]);
        e[4] = q.memcpy(out.data(), a, n * sizeof(int), e[3]);
        e[4].wait_and_throw();
        for (int i = 0; i < n; i++) wrong += out[i] != 7 + 2 * in[i];

        uint64_t last_submit = 0;
        for (int k = 0; k < 5; k++, events++) {
          check::Stamps t(e[k]);
          nonzero.le(1, t.submit);
          started.le(t.submit, t.start);
          ended.le(t.start, t.end);
          if (k) {
            chained.le(last_end, t.start);
            rising.le(last_submit, t.submit);
          } else if (it) {
            causal.le(last_end, t.submit);
          }
          last_end = t.end;
          last_submit = t.submit;
        }
      }
      const char *where = in_order ? "in-order" : "out-of-order";
      for (auto *r : {&nonzero, &started, &ended, &chained}) broken += r->print(where);
      // Only Tactus promises these two. Elsewhere they show how well host and device clocks agree.
      for (auto *r : {&rising, &causal}) {
        if (check::is_on_tactus(dev))
          broken += r->print(where);
        else
          r->print(in_order ? "in-order (info)" : "out-of-order (info)");
      }
      sycl::free(a, q);
      sycl::free(b, q);
    }
    return check::verdict(!broken && !wrong,
                          "event_order: %ld events, %ld violations, %ld wrong values", events,
                          broken, wrong);
  });
}

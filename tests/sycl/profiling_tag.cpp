// profiling_tag [N]: a tag, two independent kernels, a tag. The tags must bracket the kernels.
#include "check.hpp"

namespace syclex = sycl::ext::oneapi::experimental;

int main(int argc, char **argv) {
  return check::run("profiling_tag", [&](sycl::device dev) {
    const long iters = check::arg(argc, argv, 1, 200);
    if (!dev.has(sycl::aspect::usm_device_allocations))
      return check::skip("usm_device_allocations");
    namespace prop = sycl::property::queue;
    const bool has_tag = dev.has(sycl::aspect::ext_oneapi_queue_profiling_tag);
    constexpr int n = 4096;
    const struct {
      const char *name;
      bool profiling;
      sycl::property_list props;
    } kinds[] = {{"default", false, {}},
                 {"in-order", false, {prop::in_order{}}},
                 {"profiling", true, {prop::enable_profiling{}}},
                 {"in-order+profiling", true, {prop::in_order{}, prop::enable_profiling{}}}};
    long broken = 0, wrong = 0;
    int ran = 0;

    for (auto &kind : kinds) {
      // Without the aspect the runtime still offers tags on a profiling queue, as barriers.
      if (kind.profiling ? !dev.has(sycl::aspect::queue_profiling) : !has_tag) {
        std::printf("  %-20s skipped: device lacks %s\n", kind.name,
                    kind.profiling ? "queue_profiling" : "ext_oneapi_queue_profiling_tag");
        continue;
      }
      ran++;
      sycl::queue q(dev, check::rethrow, kind.props);
      int *data = sycl::malloc_device<int>(2 * n, q);
      q.memset(data, 0, 2 * n * sizeof(int)).wait();
      check::Rule started{"tag submit <= tag start"}, ended{"tag start <= tag end"},
          submits{"open submit <= close submit"}, tags{"open end <= close start"},
          before{"open end <= kernel start"}, after{"kernel end <= close start"},
          kstarted{"kernel submit <= kernel start"}, kended{"kernel start <= kernel end"};

      for (long it = 0; it < iters; it++) {
        sycl::event open = syclex::submit_profiling_tag(q), kernel[2];
        for (int k = 0; k < 2; k++)
          kernel[k] =
              q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { data[k * n + i] += k + 1; });
        sycl::event close = syclex::submit_profiling_tag(q);
        // Alternate between waiting first and letting the profiling query do the waiting.
        if (it % 2) q.wait_and_throw();

        check::Stamps o(open), c(close);
        for (auto &t : {o, c}) {
          started.le(t.submit, t.start);
          ended.le(t.start, t.end);
        }
        submits.le(o.submit, c.submit);
        tags.le(o.end, c.start);
        if (kind.profiling)
          for (auto &e : kernel) {
            check::Stamps t(e);
            before.le(o.end, t.start);
            after.le(t.end, c.start);
            kstarted.le(t.submit, t.start);
            kended.le(t.start, t.end);
          }
        q.wait_and_throw();
      }

      std::vector<int> out(2 * n);
      q.memcpy(out.data(), data, 2 * n * sizeof(int)).wait();
      for (int i = 0; i < 2 * n; i++) wrong += out[i] != (i / n + 1) * iters;
      for (auto *r : {&started, &ended, &submits, &tags, &before, &after, &kstarted, &kended})
        if (r->checked) broken += r->print(kind.name);
      sycl::free(data, q);
    }
    if (!ran) return check::skip("ext_oneapi_queue_profiling_tag and queue_profiling");
    return check::verdict(
        !broken && !wrong,
        "profiling_tag: %d of 4 queue kinds x %ld, %ld violations, %ld wrong values", ran, iters,
        broken, wrong);
  });
}

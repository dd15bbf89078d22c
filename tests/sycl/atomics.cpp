// atomics: five read-modify-write operations for every memory order and scope the device
// reports, on 32- and 64-bit integers. Work-items contend only within the scope under test.
#include "check.hpp"

#include <algorithm>
#include <map>

using order = sycl::memory_order;
using scope = sycl::memory_scope;

constexpr int group = 64, items = 16 * group;
enum { Add, Min, Max, Exchange, Cas, Ops };
const char *const op_names[] = {"add", "min", "max", "exchange", "compare_exchange"};

template <class T, order O, scope S>
class Contend;

struct Suite {
  sycl::queue q;
  std::vector<order> orders;
  std::vector<scope> scopes;
  int ran = 0, skipped = 0, failed = 0;

  template <class T, order O, scope S>
  void one(const char *oname, const char *sname) {
    if (!std::count(orders.begin(), orders.end(), O) ||
        !std::count(scopes.begin(), scopes.end(), S)) {
      std::printf("  skipped: %zu-bit %s %s: not reported by the device\n", 8 * sizeof(T), oname,
                  sname);
      skipped++;
      return;
    }
    // 64-bit values differ in both halves, so an operation done in 32 bits is caught.
    constexpr T unit = sizeof(T) == 8 ? T(0x100000001ll) : T(1);
    // cell[Ops][items], then what add and exchange returned, then each item's cell index.
    std::vector<T> host((Ops + 3) * items, 0);
    T *cell = sycl::malloc_device<T>(host.size(), q);
    T *added = cell + Ops * items, *swapped = added + items, *owner = swapped + items;
    q.copy(host.data(), cell, host.size());
    q.parallel_for<Contend<T, O, S>>(sycl::nd_range<1>(items, group), [=](sycl::nd_item<1> it) {
      const int me = it.get_global_id(0), first = me - it.get_local_id(0);
      const int c = S == scope::sub_group    ? first + int(it.get_sub_group().get_group_linear_id())
                    : S == scope::work_group ? first
                                             : 0;
      auto at = [&](int op) {
        return sycl::atomic_ref<T, order::relaxed, S, sycl::access::address_space::global_space>(
            cell[op * items + c]);
      };
      const T v = (me + 1) * unit;
      owner[me] = c;
      added[me] = at(Add).fetch_add(unit, O);
      at(Min).fetch_min(-v, O);
      at(Max).fetch_max(v, O);
      swapped[me] = at(Exchange).exchange(v, O);
      T seen = 0;
      while (!at(Cas).compare_exchange_strong(seen, seen + v, O, order::relaxed)) {
      }
    });
    q.copy(cell, host.data(), host.size()).wait_and_throw();
    sycl::free(cell, q);

    std::map<T, std::vector<int>> members;
    for (int i = 0; i < items; i++) members[host[(Ops + 2) * items + i]].push_back(i);
    bool bad[Ops] = {};
    for (auto &[c, ids] : members) {
      auto last = [&, c = c](int op) { return host.at(op * items + c); };
      // Adds hand out each ticket once; exchanges neither lose nor duplicate a value.
      std::vector<T> tickets{last(Add)}, want_tickets{0}, values{last(Exchange)}, want_values{0};
      T sum = 0;
      for (int i : ids) {
        tickets.push_back(host[Ops * items + i]);
        want_tickets.push_back(want_tickets.back() + unit);
        values.push_back(host[(Ops + 1) * items + i]);
        want_values.push_back((i + 1) * unit);
        sum += (i + 1) * unit;
      }
      std::sort(tickets.begin(), tickets.end());
      std::sort(values.begin(), values.end());
      bad[Add] |= tickets != want_tickets;
      bad[Min] |= last(Min) != -want_values.back();
      bad[Max] |= last(Max) != want_values.back();
      bad[Exchange] |= values != want_values;
      bad[Cas] |= last(Cas) != sum;
    }
    ran++;
    for (int op = 0; op < Ops; op++)
      if (bad[op]) {
        std::printf("  wrong: %zu-bit %s %s %s\n", 8 * sizeof(T), op_names[op], oname, sname);
        failed++;
      }
  }

  template <class T, order O>
  void each_scope(const char *oname) {
    one<T, O, scope::sub_group>(oname, "sub_group");
    one<T, O, scope::work_group>(oname, "work_group");
    one<T, O, scope::device>(oname, "device");
    one<T, O, scope::system>(oname, "system");
  }

  template <class T>
  void each_order() {
    each_scope<T, order::relaxed>("relaxed");
    each_scope<T, order::acquire>("acquire");
    each_scope<T, order::release>("release");
    each_scope<T, order::acq_rel>("acq_rel");
    each_scope<T, order::seq_cst>("seq_cst");
  }
};

int main() {
  return check::run("atomics", [](sycl::device dev) {
    if (!dev.has(sycl::aspect::usm_device_allocations))
      return check::skip("usm_device_allocations");
    Suite s{sycl::queue(dev, check::rethrow, sycl::property::queue::in_order{}),
            dev.get_info<sycl::info::device::atomic_memory_order_capabilities>(),
            dev.get_info<sycl::info::device::atomic_memory_scope_capabilities>()};
    s.each_order<int32_t>();
    if (dev.has(sycl::aspect::atomic64))
      s.each_order<int64_t>();
    else
      std::puts("  skipped: 64-bit: device lacks atomic64");
    return check::verdict(s.ran && !s.failed,
                          "atomics: %d combinations x %d operations, %d skipped, %d wrong", s.ran,
                          int(Ops), s.skipped, s.failed);
  });
}

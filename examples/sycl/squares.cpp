// A first SYCL kernel. docs/sycl.md says how to compile and run it.
#include <iostream>
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  int *squares = sycl::malloc_shared<int>(1024, queue);
  queue.parallel_for(1024, [=](sycl::id<1> i) { squares[i] = i * i; }).wait();
  std::cout << queue.get_device().get_info<sycl::info::device::name>() << ": " << squares[12]
            << "\n";
  sycl::free(squares, queue);
}

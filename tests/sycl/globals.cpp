// Device globals, in a program that the compiler splits into several images.
#include "cases.hpp"

static syclex::device_global<int[4]> indirect;
static syclex::device_global<int, decltype(syclex::properties{syclex::device_image_scope})> scoped;

CASE(device_globals) {
  int in[4] = {1, 2, 3, 4}, out[4] = {}, addend = 10, last = 0;
  q.copy(in, indirect).wait();
  q.copy(&addend, scoped).wait();
  q.single_task([] {
     for (int i = 0; i < 4; i++) indirect[i] += scoped;
     scoped = indirect[3];
   }).wait();
  q.copy(indirect, out);
  q.copy(scoped, &last);
  q.wait();
  EXPECT(out[0] == 11);
  EXPECT(out[3] == 14);
  EXPECT(last == 14);
}

// A kernel that needs half precision gets an image of its own.
CASE(another_image_leaves_them_alone) {
  int value = 3;
  cases::OnDevice out(q, std::vector<sycl::half>{0.5F});
  q.single_task([data = out.data] { *data *= 4; }).wait();
  q.copy(&value, scoped).wait();
  q.single_task([] { scoped = scoped * 5; }).wait();
  q.copy(scoped, &value).wait();
  EXPECT(value == 15 && out.read()[0] == 2);
}

int main(int argc, char **argv) {
  return cases::run(argc, argv);
}

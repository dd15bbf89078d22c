// Device globals. They have a program of their own, with one image: where several images hold a
// global of image scope, the SYCL runtime copies to any one of them.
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

int main(int argc, char **argv) {
  return cases::run(argc, argv);
}

// Alone in its file, so that the linker leaves it out of a program that has its own main().
#include "harness.h"

int main(int argc, char **argv) {
  return test_main(argc, argv);
}

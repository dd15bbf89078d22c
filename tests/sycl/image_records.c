// Lets a program that icpx 2025.3 compiled run on a 2026 runtime, whose record of a device image
// lacks the two words of a manifest. Link with --wrap for both functions. The project's tests need
// this because no package has a 2026 compiler.
#include <stdint.h>
#include <string.h>

enum { OLD_WORDS = 12, NEW_WORDS = 10, MANIFEST = 4, MAX_RECORDS = 256, MAX_LISTS = 8 };

typedef struct image_list_t {
  uint16_t version, count;
  void **records;
  void *entries[2];
} image_list_t;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
void __real___sycl_register_lib(image_list_t *list);
void __real___sycl_unregister_lib(image_list_t *list);
void __wrap___sycl_register_lib(image_list_t *list);
void __wrap___sycl_unregister_lib(image_list_t *list);

// The runtime knows a record by its address, so a list is converted once.
static image_list_t *converted(image_list_t *old) {
  static struct {
    image_list_t *old, list;
    void *records[MAX_RECORDS][NEW_WORDS];
  } copies[MAX_LISTS], *copy;
  for (copy = copies; copy->old && copy->old != old;) {
    if (++copy == copies + MAX_LISTS) __builtin_trap();
  }
  if (old->count > MAX_RECORDS) __builtin_trap();
  copy->old = old;
  copy->list = *old;
  copy->list.records = copy->records[0];
  for (size_t i = 0; i < old->count; i++) {
    void **words = old->records + i * OLD_WORDS;
    memcpy(copy->records[i], words, MANIFEST * sizeof *words);
    memcpy(copy->records[i] + MANIFEST, words + MANIFEST + 2,
           (NEW_WORDS - MANIFEST) * sizeof *words);
  }
  return &copy->list;
}

void __wrap___sycl_register_lib(image_list_t *list) {
  __real___sycl_register_lib(converted(list));
}

void __wrap___sycl_unregister_lib(image_list_t *list) {
  __real___sycl_unregister_lib(converted(list));
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include "program_images.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

// ---- What the compiler writes ----

typedef struct property_t {
  const char *name;
  const unsigned char *value;  // null for a number, which is then in `bytes`
  uint32_t type;
  uint64_t bytes;
} property_t;

typedef struct property_set_t {
  const char *name;
  const property_t *begin, *end;
} property_set_t;

// A record is a word with its version and kind, the target's name, 2 words of options, before
// version 3 also 2 of a manifest, and then this.
typedef struct record_t {
  const char *begin, *end;
  const char *const *kernels, *const *kernels_end;  // see add_kernel_names()
  const property_set_t *sets, *sets_end;
} record_t;

enum { KIND_SYCL = 4, RECORD_WORDS = sizeof(record_t) / sizeof(uintptr_t) };

// The words from a record's first to its record_t, or 0 if `first` starts none.
static size_t head_words(uintptr_t first) {
  uintptr_t version = first & 0xffff;
  if (first >> 32 || (first >> 16 & 0xff) != KIND_SYCL || version < 2 || version > 3) return 0;
  return version == 2 ? 6 : 4;
}

// ---- Finding the records ----

typedef struct search_t {
  image_t given;
  struct dl_phdr_info file;     // that holds it
  const uintptr_t *next, *end;  // in the segment that holds its record
  const record_t *own;          // null if there is none
  const char *target;
} search_t;

static bool file_holds(const struct dl_phdr_info *file, uintptr_t address, size_t bytes) {
  for (size_t i = 0; i < file->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
    uintptr_t offset = address - file->dlpi_addr - segment->p_vaddr;
    if (segment->p_type != PT_LOAD || offset >= segment->p_filesz) continue;
    return bytes <= segment->p_filesz - offset;
  }
  return false;
}

static int keep_if_it_holds_the_image(struct dl_phdr_info *file, UNUSED size_t bytes, void *data) {
  search_t *search = data;
  if (!file_holds(file, (uintptr_t)search->given.data, search->given.bytes)) return 0;
  search->file = *file;
  return 1;
}

static bool holds_list(const search_t *search, const void *begin, const void *end) {
  return begin == end ||
         file_holds(&search->file, (uintptr_t)begin, (uintptr_t)end - (uintptr_t)begin);
}

// The segment's next record, or null. It reads all of the program's data, which other threads may
// be writing, and which has the sanitizers' gaps.
__attribute__((no_sanitize("address", "thread"))) static const record_t *next_record(
    search_t *search, const char **out_target) {
  for (; search->next < search->end; search->next++) {
    const uintptr_t *words = search->next;
    size_t head = head_words(words[0]);
    if (!head || (size_t)(search->end - words) < head + RECORD_WORDS) continue;
    const record_t *record = (const record_t *)(words + head);
    if (!file_holds(&search->file, words[1], 1) || record->begin == record->end ||
        !holds_list(search, record->begin, record->end) ||
        !holds_list(search, record->kernels, record->kernels_end) ||
        !holds_list(search, record->sets, record->sets_end)) {
      continue;
    }
    search->next++;
    *out_target = (const char *)words[1];
    return record;
  }
  return NULL;
}

static void search_segment(search_t *search, const ElfW(Phdr) * segment) {
  uintptr_t start = search->file.dlpi_addr + segment->p_vaddr;
  uintptr_t mask = sizeof start - 1;
  search->next = (const uintptr_t *)((start + mask) & ~mask);
  search->end = (const uintptr_t *)((start + segment->p_filesz) & ~mask);
}

// Finds the image's own record, and leaves the search at the start of that segment. The last
// segment has them, unless the file is not relocatable.
static search_t start_search(image_t given) {
  search_t search = {.given = given};
  dl_iterate_phdr(keep_if_it_holds_the_image, &search);
  for (size_t i = search.file.dlpi_phnum; i-- > 0;) {
    const ElfW(Phdr) *segment = &search.file.dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R)) continue;
    search_segment(&search, segment);
    const uintptr_t *first = search.next;
    do {
      search.own = next_record(&search, &search.target);
    } while (search.own && search.own->begin != given.data);
    search.next = first;
    if (search.own) break;
  }
  return search;
}

// The next other record of the same target, or null.
static const record_t *next_sibling(search_t *search) {
  const record_t *record;
  const char *target;
  while (search->own && (record = next_record(search, &target))) {
    if (record != search->own && strcmp(target, search->target) == 0) return record;
  }
  return NULL;
}

static property_set_t find_set(const record_t *record, const char *name) {
  for (const property_set_t *set = record->sets; set < record->sets_end; set++) {
    if (strcmp(set->name, name) == 0) return *set;
  }
  return (property_set_t){name, NULL, NULL};
}

// ---- NVIDIA's architectures ----

// What the first entry of a fatbin is for, as in 90; or 0 if it cannot run on `device`.
static uint32_t rank_of(const char *image, size_t bytes, uint32_t device) {
  enum { MAGIC = 0, ARCHITECTURE = 11, FLAGS = 14, ONLY_THAT_ARCHITECTURE = 1 << 20 };
  uint32_t words[FLAGS + 1];
  if (bytes < sizeof words) return device;
  memcpy(words, image, sizeof words);
  if (words[MAGIC] != 0xBA55ED50) return device;
  uint32_t built = words[ARCHITECTURE];
  return built == device || (built < device && !(words[FLAGS] & ONLY_THAT_ARCHITECTURE)) ? built
                                                                                         : 0;
}

// FNV-1a.
static uint64_t hash(uint64_t value, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) value = (value ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
  return value;
}

static uint64_t hash_name(const char *name) {
  return hash(0xcbf29ce484222325, name, strlen(name));
}

// A kernel's entry is 4 words, and its name the second; or, with a version there, 7 and the fourth.
static uint64_t add_kernel_names(const search_t *search, const record_t *record) {
  uint64_t sum = 0;
  for (const char *const *entry = record->kernels; entry < record->kernels_end;) {
    bool has_version = !file_holds(&search->file, (uintptr_t)entry[1], 1);
    sum += hash_name(entry[has_version ? 3 : 1]);
    entry += has_version ? 7 : 4;
  }
  return sum;
}

// Of all that the SYCL runtime goes by when it launches the image's kernels, in any order.
static uint64_t digest_of(const search_t *search, const record_t *record) {
  static const char *const sets[] = {"SYCL/kernel param opt", "SYCL/program metadata",
                                     "SYCL/specialization constants", "SYCL/implicit local arg"};
  uint64_t sum = add_kernel_names(search, record);
  for (size_t i = 0; i < COUNT_OF(sets); i++) {
    property_set_t set = find_set(record, sets[i]);
    for (const property_t *each = set.begin; each != set.end; each++) {
      uint64_t value = hash(hash_name(each->name), &each->bytes, sizeof each->bytes);
      sum += each->value ? hash(value, each->value, each->bytes) : value;
    }
  }
  return sum;
}

image_t images_choose(image_t given, const char *architecture, bool *out_fits) {
  *out_fits = true;
  if (strncmp(architecture, "sm_", 3) != 0) return given;
  uint32_t device = (uint32_t)strtoul(architecture + 3, NULL, 10);
  uint32_t best_rank = rank_of(given.data, given.bytes, device);
  if (best_rank == device) return given;

  image_t best = given;
  search_t search = start_search(given);
  uint64_t digest = search.own ? digest_of(&search, search.own) : 0;
  for (const record_t *other; (other = next_sibling(&search));) {
    size_t bytes = (size_t)(other->end - other->begin);
    uint32_t rank = rank_of(other->begin, bytes, device);
    if (rank <= best_rank || digest_of(&search, other) != digest) continue;
    best = (image_t){(void *)other->begin, bytes};
    best_rank = rank;
  }
  *out_fits = best_rank != 0;
  return best;
}

// ---- Device globals ----

#define GLOBALS "SYCL/device globals"

// The value is its length in 8 bytes, the global's size in 4, and the flag in 4.
static bool has_image_scope(const property_t *global) {
  return global->value && global->bytes >= 16 && global->value[12];
}

static bool lists_global(const record_t *record, const char *id) {
  property_set_t set = find_set(record, GLOBALS);
  for (const property_t *each = set.begin; each != set.end; each++) {
    if (strcmp(each->name, id) == 0) return true;
  }
  return false;
}

// Marks those of the program's globals that the search's own record shares with another.
static bool mark_shared(const search_t *start, metadata_t *metadata) {
  property_set_t set = find_set(start->own, GLOBALS);
  for (const property_t *global = set.begin; global != set.end; global++) {
    if (!has_image_scope(global) || !metadata_has_global(metadata, global->name) ||
        metadata_is_scattered(metadata, global->name)) {
      continue;
    }
    search_t search = *start;
    const record_t *other = next_sibling(&search);
    while (other && !lists_global(other, global->name)) other = next_sibling(&search);
    if (other && !metadata_mark_scattered(metadata, global->name)) return false;
  }
  return true;
}

static bool is_compressed(const record_t *record) {
  static const uint32_t zstd_magic = 0xFD2FB528;
  return (size_t)(record->end - record->begin) >= sizeof zstd_magic &&
         memcmp(record->begin, &zstd_magic, sizeof zstd_magic) == 0;
}

typedef struct marking_t {
  const char *target;
  metadata_t *metadata;
} marking_t;

// Records hold addresses, so they are in a writable segment unless the file is not relocatable.
// Returns 1 if memory runs out.
static int mark_in_compressed(struct dl_phdr_info *file, UNUSED size_t bytes, void *data) {
  const marking_t *marking = data;
  ElfW(Word) flags = file->dlpi_addr ? PF_R | PF_W : PF_R;
  for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
       segment++) {
    if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags) continue;
    search_t search = {.file = *file};
    search_segment(&search, segment);
    while ((search.own = next_record(&search, &search.target))) {
      if (!is_compressed(search.own) || strcmp(search.target, marking->target) != 0) continue;
      search_t siblings = search;
      search_segment(&siblings, segment);
      if (!mark_shared(&siblings, marking->metadata)) return 1;
    }
  }
  return 0;
}

bool images_mark_scattered_globals(image_t given, const char *target, metadata_t *metadata) {
  const search_t start = start_search(given);
  if (start.own) return mark_shared(&start, metadata);
  return !target || dl_iterate_phdr(mark_in_compressed, &(marking_t){target, metadata}) == 0;
}

#include "metadata.h"

#include <elf.h>
#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
enum { NOTE_AMDGPU_METADATA = 32 };

// ---- Views. One that is asked for more than it has becomes empty.

static metadata_t part_of(metadata_t whole, uint64_t offset, uint64_t bytes) {
  if (!whole.at || offset > whole.bytes || bytes > whole.bytes - offset) return (metadata_t){0};
  return (metadata_t){whole.at + offset, bytes};
}

static metadata_t take(metadata_t *rest, uint64_t bytes) {
  const metadata_t taken = part_of(*rest, 0, bytes);
  *rest = part_of(*rest, bytes, rest->bytes - bytes);
  return taken;
}

static bool take_into(metadata_t *rest, void *out, size_t bytes) {
  const metadata_t taken = take(rest, bytes);
  if (taken.at) memcpy(out, taken.at, bytes);
  return taken.at != NULL;
}

static bool starts_with(metadata_t view, const char *text) {
  return view.at && view.bytes >= strlen(text) && memcmp(view.at, text, strlen(text)) == 0;
}

static bool equals(metadata_t view, const char *text) {
  return view.bytes == strlen(text) && starts_with(view, text);
}

// ---- MessagePack: the types that LLVM writes.

typedef enum { BROKEN, SCALAR, TEXT, ARRAY, MAP } item_kind_t;

typedef struct {
  item_kind_t kind;
  uint64_t number;  // a scalar's value, or how many elements or pairs follow
  metadata_t text;
} item_t;

static item_t take_item(metadata_t *rest) {
  // A form's first byte holds its number, or is followed by that many bytes of it.
  static const struct {
    uint8_t first, last, number_bytes;
    item_kind_t kind;
  } forms[] = {{0x00, 0x7F, 0, SCALAR}, {0x80, 0x8F, 0, MAP},    {0x90, 0x9F, 0, ARRAY},
               {0xA0, 0xBF, 0, TEXT},   {0xC0, 0xC3, 0, SCALAR}, {0xCC, 0xCC, 1, SCALAR},
               {0xCD, 0xCD, 2, SCALAR}, {0xCE, 0xCE, 4, SCALAR}, {0xCF, 0xCF, 8, SCALAR},
               {0xD9, 0xD9, 1, TEXT},   {0xDA, 0xDA, 2, TEXT},   {0xDB, 0xDB, 4, TEXT},
               {0xDC, 0xDC, 2, ARRAY},  {0xDD, 0xDD, 4, ARRAY},  {0xDE, 0xDE, 2, MAP},
               {0xDF, 0xDF, 4, MAP}};
  uint8_t tag = 0;
  const bool has_tag = take_into(rest, &tag, 1);
  for (size_t i = 0; has_tag && i < sizeof forms / sizeof *forms; i++) {
    if (tag < forms[i].first || tag > forms[i].last) continue;
    item_t item = {.kind = forms[i].kind, .number = (uint64_t)tag - forms[i].first};
    const metadata_t digits = take(rest, forms[i].number_bytes);
    for (size_t k = 0; k < digits.bytes; k++) item.number = item.number << 8 | digits.at[k];
    if (item.kind == TEXT) item.text = take(rest, item.number);
    if (rest->at) return item;
  }
  *rest = (metadata_t){0};
  return (item_t){.kind = BROKEN};
}

// One value, with all that it holds.
static metadata_t take_value(metadata_t *rest) {
  const metadata_t start = *rest;
  for (uint64_t pending = 1; pending > 0; pending--) {
    const item_t item = take_item(rest);
    if (item.kind == BROKEN) return (metadata_t){0};
    if (item.kind == ARRAY) pending += item.number;
    if (item.kind == MAP) pending += 2 * item.number;
  }
  return part_of(start, 0, start.bytes - rest->bytes);
}

static metadata_t member_of(metadata_t map, const char *key) {
  const item_t header = take_item(&map);
  for (uint64_t i = 0; header.kind == MAP && i < header.number && map.at; i++) {
    const bool is_wanted = equals(take_item(&map).text, key);
    const metadata_t value = take_value(&map);
    if (is_wanted) return value;
  }
  return (metadata_t){0};
}

static item_t item_of(metadata_t map, const char *key) {
  metadata_t value = member_of(map, key);
  return take_item(&value);
}

// ---- Images.

// An entry is named like "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
static bool is_for(metadata_t name, const char *architecture) {
  const unsigned char *colon = memchr(name.at, ':', name.bytes);
  const size_t end = colon ? (size_t)(colon - name.at) : name.bytes;
  const size_t length = strlen(architecture);
  const metadata_t processor = part_of(name, end - length, length);
  return processor.bytes > 0 && memcmp(processor.at, architecture, length) == 0;
}

// A bundle's code object for the architecture. Any other image is its own.
static metadata_t code_object_of(const void *image, size_t bytes, const char *architecture) {
  const metadata_t bundle = {image, bytes};
  if (!starts_with(bundle, BUNDLE_MAGIC)) return bundle;
  metadata_t rest = bundle;
  take(&rest, strlen(BUNDLE_MAGIC));
  uint64_t count = 0;
  take_into(&rest, &count, sizeof count);
  struct {
    uint64_t offset, bytes, name_bytes;
  } entry;
  for (uint64_t i = 0; i < count && take_into(&rest, &entry, sizeof entry); i++) {
    const metadata_t name = take(&rest, entry.name_bytes);
    if (name.at && is_for(name, architecture)) return part_of(bundle, entry.offset, entry.bytes);
  }
  return (metadata_t){0};
}

static metadata_t find_in_notes(metadata_t notes) {
  Elf64_Nhdr note;
  while (take_into(&notes, &note, sizeof note)) {
    const metadata_t owner = take(&notes, (note.n_namesz + 3ULL) / 4 * 4);
    const metadata_t content = take(&notes, (note.n_descsz + 3ULL) / 4 * 4);
    if (note.n_type == NOTE_AMDGPU_METADATA && starts_with(owner, "AMDGPU")) return content;
  }
  return (metadata_t){0};
}

metadata_t metadata_find(const void *image, size_t bytes, const char *architecture) {
  const metadata_t object = code_object_of(image, bytes, architecture);
  Elf64_Ehdr header;
  metadata_t rest = object;
  if (!starts_with(object, ELFMAG) || !take_into(&rest, &header, sizeof header)) {
    return (metadata_t){0};
  }
  Elf64_Phdr segment;
  rest = part_of(object, header.e_phoff, header.e_phnum * sizeof segment);
  while (take_into(&rest, &segment, sizeof segment)) {
    if (segment.p_type != PT_NOTE) continue;
    const metadata_t note = find_in_notes(part_of(object, segment.p_offset, segment.p_filesz));
    if (note.at) return member_of(note, "amdhsa.kernels");
  }
  return (metadata_t){0};
}

// ---- Kernels. The list has been walked whole, so each count in it is true.

bool metadata_kernel_names(metadata_t kernels, char *out_names) {
  const item_t list = take_item(&kernels);
  if (list.kind != ARRAY) return false;
  for (uint64_t i = 0; i < list.number; i++) {
    const item_t name = item_of(take_value(&kernels), ".name");
    if (name.kind != TEXT) return false;
    if (i > 0) *out_names++ = ';';
    out_names = mempcpy(out_names, name.text.at, name.text.bytes);
  }
  *out_names = '\0';
  return true;
}

static uint32_t read_arguments(metadata_t arguments, uint32_t *out_bytes) {
  const item_t list = take_item(&arguments);  // absent if there are none
  uint32_t count = 0;
  for (uint64_t i = 0; list.kind == ARRAY && i < list.number; i++) {
    const metadata_t argument = take_value(&arguments);
    if (starts_with(item_of(argument, ".value_kind").text, "hidden_")) continue;
    if (count == TAC_MAX_ARG_COUNT) return TAC_UNKNOWN_COUNT;
    out_bytes[count++] = (uint32_t)item_of(argument, ".size").number;
  }
  return count;
}

uint32_t metadata_arg_bytes(metadata_t kernels, const char *name, uint32_t *out_bytes) {
  const item_t list = take_item(&kernels);
  for (uint64_t i = 0; list.kind == ARRAY && i < list.number; i++) {
    const metadata_t kernel = take_value(&kernels);
    if (equals(item_of(kernel, ".name").text, name)) {
      return read_arguments(member_of(kernel, ".args"), out_bytes);
    }
  }
  return TAC_UNKNOWN_COUNT;
}

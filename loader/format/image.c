#include "format/image.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define TEXT_FORMATS (TAC_IMAGE_PTX | TAC_IMAGE_OPENCL_C)
// What an OpenCL or Level Zero driver's own binary may look like.
#define NATIVE_LOOKS \
  (TAC_IMAGE_PTX | TAC_IMAGE_CUBIN | TAC_IMAGE_AMD_CODE_OBJECT | TAC_IMAGE_HOST_OBJECT)

typedef struct {
  const unsigned char *data;
  size_t bytes;
} image_t;

static bool holds(image_t image, uint64_t offset, uint64_t bytes) {
  return offset <= image.bytes && bytes <= image.bytes - offset;
}

static bool read_at(image_t image, uint64_t offset, void *value, size_t bytes) {
  if (!holds(image, offset, bytes)) return false;
  memcpy(value, image.data + offset, bytes);
  return true;
}

static bool starts_with(image_t image, const char *magic) {
  return holds(image, 0, strlen(magic)) && memcmp(image.data, magic, strlen(magic)) == 0;
}

static bool segments_are_whole(image_t image, const Elf64_Ehdr *header) {
  if (header->e_phnum == 0) return true;
  Elf64_Phdr segment;
  if (header->e_phentsize != sizeof segment) return false;
  for (uint64_t i = 0; i < header->e_phnum; i++) {
    if (!read_at(image, header->e_phoff + i * sizeof segment, &segment, sizeof segment) ||
        (segment.p_filesz > 0 && !holds(image, segment.p_offset, segment.p_filesz))) {
      return false;
    }
  }
  return true;
}

static bool sections_are_whole(image_t image, const Elf64_Ehdr *header) {
  if (header->e_shoff == 0) return header->e_shnum == 0 && header->e_phnum > 0;
  Elf64_Shdr section;
  if (header->e_shentsize != sizeof section ||
      !read_at(image, header->e_shoff, &section, sizeof section)) {
    return false;
  }
  // What does not fit the header's 16 bits is in the first section, which is otherwise unused.
  uint64_t count = header->e_shnum > 0 ? header->e_shnum : section.sh_size;
  uint64_t names = header->e_shstrndx == SHN_XINDEX ? section.sh_link : header->e_shstrndx;
  for (uint64_t i = 1; i < count; i++) {
    if (!read_at(image, header->e_shoff + i * sizeof section, &section, sizeof section)) {
      return false;
    }
    // A vendor's own section types may have a size and no content.
    bool has_content = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (has_content && !holds(image, section.sh_offset, section.sh_size)) return false;
  }
  return names < count;
}

static bool elf_is_whole(image_t image) {
  if (holds(image, 0, EI_NIDENT) && image.data[EI_CLASS] == ELFCLASS32) {
    Elf32_Ehdr header;
    return read_at(image, 0, &header, sizeof header) &&
           holds(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
  }
  Elf64_Ehdr header;
  return read_at(image, 0, &header, sizeof header) && segments_are_whole(image, &header) &&
         sections_are_whole(image, &header);
}

// The container and each of its entries have a header that gives its own size and its payload's.
static bool fatbin_is_whole(image_t image) {
  struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t payload_bytes;
  } container;
  struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes;
  } entry;
  if (!read_at(image, 0, &container, sizeof container) ||
      container.header_bytes < sizeof container || container.payload_bytes == 0 ||
      !holds(image, container.header_bytes, container.payload_bytes)) {
    return false;
  }
  image.bytes = container.header_bytes + container.payload_bytes;
  for (uint64_t at = container.header_bytes; at < image.bytes;) {
    if (!read_at(image, at, &entry, sizeof entry) || entry.header_bytes < sizeof entry ||
        !holds(image, at + entry.header_bytes, entry.payload_bytes)) {
      return false;
    }
    at += entry.header_bytes + entry.payload_bytes;
  }
  return true;
}

static bool bundle_is_whole(image_t image) {
  uint64_t at = strlen(BUNDLE_MAGIC);
  uint64_t count = 0;
  if (!read_at(image, at, &count, sizeof count) || count == 0) return false;
  at += sizeof count;
  for (uint64_t i = 0; i < count; i++) {
    struct {
      uint64_t offset, bytes, name_bytes;
    } entry;
    if (!read_at(image, at, &entry, sizeof entry) || !holds(image, entry.offset, entry.bytes) ||
        !holds(image, at + sizeof entry, entry.name_bytes)) {
      return false;
    }
    at += sizeof entry + entry.name_bytes;
  }
  return true;
}

// Version 1 does not give its size; 2 gives it in 32 bits and 3 in 64.
static bool compressed_bundle_is_whole(image_t image) {
  enum { SHORTEST_HEADER_BYTES = 20 };
  uint16_t version = 0;
  uint64_t bytes = image.bytes;
  if (!read_at(image, 4, &version, sizeof version)) return false;
  if (version >= 2 && !read_at(image, 8, &bytes, sizeof bytes)) return false;
  if (version == 2) bytes &= UINT32_MAX;
  return bytes > SHORTEST_HEADER_BYTES && bytes <= image.bytes;
}

// SPIR-V does not give its size, but each instruction gives its own, and a module names its entry
// points before it defines their functions.
static bool spirv_is_whole(image_t image) {
  enum { HEADER_BYTES = 20 };
  enum { OP_MEMORY_MODEL = 14, OP_ENTRY_POINT = 15, OP_FUNCTION = 54, OP_FUNCTION_END = 56 };
  bool has_memory_model = false;
  bool is_in_function = false;
  uint32_t awaited = 0;  // The highest id of an entry point, until it is defined.
  uint64_t at = HEADER_BYTES;
  for (uint32_t word = 0; read_at(image, at, &word, sizeof word); at += 4ULL * (word >> 16)) {
    uint32_t opcode = word & 0xFFFF;
    uint32_t id = 0;
    (void)read_at(image, at + 2 * sizeof word, &id, sizeof id);
    if (word >> 16 == 0) return false;
    if (opcode == OP_MEMORY_MODEL) has_memory_model = true;
    if (opcode == OP_ENTRY_POINT && id > awaited) awaited = id;
    if (opcode == OP_FUNCTION && id == awaited) awaited = 0;
    if (opcode == OP_FUNCTION || opcode == OP_FUNCTION_END) is_in_function = opcode == OP_FUNCTION;
  }
  return at == image.bytes && has_memory_model && awaited == 0 && !is_in_function;
}

static image_t without_start(image_t image, size_t bytes) {
  return (image_t){image.data + bytes, image.bytes - bytes};
}

// What follows the first `mark`, which is nothing if there is none.
static image_t after(image_t text, const char *mark) {
  const unsigned char *found = memmem(text.data, text.bytes, mark, strlen(mark));
  return without_start(text, found ? (size_t)(found - text.data) + strlen(mark) : text.bytes);
}

// Drops the byte order mark that may start a text, and the NULs that may end it.
static image_t bare_text(image_t text) {
  while (starts_with(text, BYTE_ORDER_MARK)) text = without_start(text, strlen(BYTE_ORDER_MARK));
  while (text.bytes > 0 && text.data[text.bytes - 1] == '\0') text.bytes--;
  return text;
}

static bool is_text(image_t text) {
  for (size_t i = 0; i < text.bytes; i++) {
    if (text.data[i] < '\t') return false;
  }
  return text.bytes > 0;
}

static image_t from_line_end(image_t text) {
  while (text.bytes > 0 && text.data[0] != '\n' && text.data[0] != '\r') {
    text = without_start(text, 1);
  }
  return text;
}

// PTX begins with its version, after any comments and lines left by a preprocessor. C cannot.
static bool is_ptx(image_t text) {
  while (text.bytes > 0) {
    if (text.data[0] <= ' ') {
      text = without_start(text, 1);
    } else if (starts_with(text, "//") || starts_with(text, "#")) {
      text = from_line_end(text);
    } else if (starts_with(text, "/*")) {
      text = after(without_start(text, 2), "*/");
    } else {
      break;
    }
  }
  return starts_with(text, ".version");
}

static tac_image_format_t elf_format(image_t image) {
  uint16_t machine = 0;
  (void)read_at(image, offsetof(Elf64_Ehdr, e_machine), &machine, sizeof machine);
  if (machine == EM_CUDA) return TAC_IMAGE_CUBIN;
  return machine == EM_AMDGPU ? TAC_IMAGE_AMD_CODE_OBJECT : TAC_IMAGE_HOST_OBJECT;
}

// TAC_IMAGE_NATIVE stands for anything unknown.
static tac_image_format_t detect(image_t image, bool *out_is_whole) {
  static const struct {
    const char *magic;
    tac_image_format_t format;
    bool (*is_whole)(image_t image);
  } containers[] = {
      {"\x50\xED\x55\xBA", TAC_IMAGE_FATBIN, fatbin_is_whole},
      {BUNDLE_MAGIC, TAC_IMAGE_AMD_BUNDLE, bundle_is_whole},
      {"CCOB", TAC_IMAGE_AMD_BUNDLE, compressed_bundle_is_whole},
      {"\x03\x02\x23\x07", TAC_IMAGE_SPIRV, spirv_is_whole},
  };
  if (starts_with(image, ELFMAG)) {
    *out_is_whole = elf_is_whole(image);
    return elf_format(image);
  }
  for (size_t i = 0; i < sizeof containers / sizeof *containers; i++) {
    if (starts_with(image, containers[i].magic)) {
      *out_is_whole = containers[i].is_whole(image);
      return containers[i].format;
    }
  }
  *out_is_whole = true;
  image_t text = bare_text(image);
  if (!is_text(text)) return TAC_IMAGE_NATIVE;
  return is_ptx(text) ? TAC_IMAGE_PTX : TAC_IMAGE_OPENCL_C;
}

static const char *const format_names[] = {
    "PTX",    "a cubin",       "a fatbin",        "an AMD code object",   "an AMD offload bundle",
    "SPIR-V", "OpenCL C text", "a native binary", "a host shared object",
};
enum { FORMAT_COUNT = sizeof format_names / sizeof *format_names };

static const char *found_name(tac_image_format_t format) {
  if (format == TAC_IMAGE_NATIVE) return "of no known format";
  if (format == TAC_IMAGE_HOST_OBJECT) return "an ELF file";
  return format == TAC_IMAGE_OPENCL_C ? "text other than PTX" : format_names[__builtin_ctz(format)];
}

static tac_status_t refuse_format(const char *found, uint32_t accepted) {
  char list[256] = "";
  for (size_t i = 0; i < FORMAT_COUNT; i++) {
    if (!(accepted & (1U << i))) continue;
    size_t used = strlen(list);
    (void)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", format_names[i]);
  }
  return FAIL(TAC_ERROR_INVALID_IMAGE, "the program image is %s, but the device takes: %s", found,
              list);
}

tac_status_t image_identify(const void *image, size_t bytes, tac_image_format_t claimed,
                            uint32_t accepted, tac_image_format_t *out_format) {
  image_t whole = {image, bytes};
  if ((claimed & (claimed - 1)) != 0 || claimed >= 1U << FORMAT_COUNT) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "0x%x is not one image format", claimed);
  }
  if (bytes == 0) return FAIL(TAC_ERROR_INVALID_IMAGE, "the program image is empty");
  if (starts_with(whole, "\xFF\xFE") || starts_with(whole, "\xFE\xFF")) {
    return FAIL(TAC_ERROR_INVALID_IMAGE, "the program image is UTF-16 text; save it as UTF-8");
  }
  bool is_whole = false;
  tac_image_format_t found = detect(whole, &is_whole);
  if (!is_whole) {
    return FAIL(TAC_ERROR_INVALID_IMAGE,
                "the program image is cut off or damaged: it starts as %s, but its headers do not "
                "fit its %zu bytes",
                found_name(found), bytes);
  }
  // Which machines' ELF files a driver can load is for that driver to say.
  uint32_t own_elf = accepted & (TAC_IMAGE_CUBIN | TAC_IMAGE_AMD_CODE_OBJECT);
  if (claimed == TAC_IMAGE_DETECT && found == TAC_IMAGE_HOST_OBJECT && own_elf &&
      !(accepted & found)) {
    found = (tac_image_format_t)(1U << __builtin_ctz(own_elf));
  }
  tac_image_format_t format = claimed;
  if (claimed == TAC_IMAGE_DETECT) {
    bool is_native = !(found & accepted) && (found & NATIVE_LOOKS);
    format = is_native ? TAC_IMAGE_NATIVE : found;
    if (!(format & accepted)) return refuse_format(found_name(found), accepted);
  } else if (!(claimed & accepted)) {
    return refuse_format(format_names[__builtin_ctz(claimed)], accepted);
  } else if (claimed != found && claimed != TAC_IMAGE_NATIVE &&
             !((claimed & TEXT_FORMATS) && (found & TEXT_FORMATS))) {
    return FAIL(TAC_ERROR_INVALID_IMAGE, "the program image was given as %s, but is %s",
                format_names[__builtin_ctz(claimed)], found_name(found));
  }
  *out_format = format;
  return TAC_OK;
}

static size_t copy_text(image_t text, char *copy) {
  size_t length = 0;
  for (size_t i = 0; i < text.bytes; i++) {
    bool is_return = text.data[i] == '\r';
    if (is_return && i + 1 < text.bytes && text.data[i + 1] == '\n') continue;
    copy[length++] = (char)(is_return ? '\n' : text.data[i]);
  }
  if (length == 0 || copy[length - 1] != '\n') copy[length++] = '\n';
  return length;
}

void *image_copy(const void *image, size_t bytes, tac_image_format_t format, size_t *out_bytes) {
  char *copy = malloc(bytes + 2);
  if (!copy) return NULL;
  if (format & TEXT_FORMATS) {
    bytes = copy_text(bare_text((image_t){image, bytes}), copy);
  } else {
    memcpy(copy, image, bytes);
  }
  copy[bytes] = '\0';
  *out_bytes = bytes;
  return copy;
}

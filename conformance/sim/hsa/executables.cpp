// Code objects. Their symbols are read, and each kernel is bound to what runs in its place.
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "kernels.h"

namespace {

std::mutex &kernels_lock = *new std::mutex;
auto &kernels = *new std::map<uint64_t, Kernel>;  // by the address of the kernel's descriptor

struct Symbol {
  void *address;
  uint32_t bytes;
  bool is_kernel;
};

struct Executable {
  std::map<std::string, Symbol> symbols;
  std::list<std::vector<char>> storage;  // for descriptors, and variables with no host twin
  int twin_file = -1;
  void *twin_library = nullptr;
};

// The host object that was built from the same source, which the code object names in a symbol
// (conformance/kernels/portable.h). It is a private copy, so that its variables are this one's own.
const tac_host_program_t *load_twin(Executable &executable) {
  const std::string prefix = "kernels_of_";
  const auto named = executable.symbols.lower_bound(prefix);
  if (named == executable.symbols.end() || !named->first.starts_with(prefix)) return nullptr;
  const std::string path = TACTUS_KERNEL_DIR "/" + named->first.substr(prefix.size()) + ".so";
  executable.twin_file = memfd_create("twin", MFD_CLOEXEC);
  const std::string copy = "/proc/self/fd/" + std::to_string(executable.twin_file);
  std::ofstream(copy) << std::ifstream(path).rdbuf();
  executable.twin_library = dlopen(copy.c_str(), RTLD_NOW);
  if (!executable.twin_library) die(path + ": " + dlerror());
  return static_cast<tac_host_program_t *>(dlsym(executable.twin_library, TAC_HOST_PROGRAM_SYMBOL));
}

Kernel find_kernel(const std::string &name, const tac_host_program_t *twin) {
  if (Kernel blit = blit_kernel(name)) return blit;
  for (const auto *each = twin ? twin->kernels_begin : nullptr; twin && each < twin->kernels_end;
       each++) {
    if (name == (*each)->name) return std::bind_front(run_on_host, **each);
  }
  return [name](const Dispatch &) { die("no host twin of the kernel " + name); };
}

void bind_symbols(Executable &executable) {
  const tac_host_program_t *twin = load_twin(executable);
  for (const auto *each = twin ? twin->globals_begin : nullptr; twin && each < twin->globals_end;
       each++) {
    const auto found = executable.symbols.find((*each)->name);
    if (found != executable.symbols.end()) found->second.address = (*each)->address;
  }
  std::lock_guard guard(kernels_lock);
  for (const auto &[name, symbol] : executable.symbols) {
    if (!symbol.is_kernel) continue;
    kernels[handle_of(symbol.address)] = find_kernel(name.substr(0, name.rfind(".kd")), twin);
  }
}

hsa_status_t load(Executable &executable, const std::string &code) {
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(code.data());
  if (code.size() < sizeof header || !code.starts_with(ELFMAG) || header.e_machine != EM_AMDGPU ||
      header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > code.size()) {
    return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
  }
  const auto *sections = reinterpret_cast<const Elf64_Shdr *>(&code[header.e_shoff]);
  for (const Elf64_Shdr *table = sections; table < sections + header.e_shnum; table++) {
    if (table->sh_type != SHT_DYNSYM) continue;
    const auto *first = reinterpret_cast<const Elf64_Sym *>(&code[table->sh_offset]);
    for (const Elf64_Sym *each = first; each < first + table->sh_size / sizeof *each; each++) {
      if (ELF64_ST_TYPE(each->st_info) != STT_OBJECT || each->st_shndx >= header.e_shnum) continue;
      const Elf64_Shdr &home = sections[each->st_shndx];
      std::vector<char> &storage = executable.storage.emplace_back(each->st_size);
      if (home.sh_type == SHT_PROGBITS) {
        code.copy(storage.data(), storage.size(), home.sh_offset + each->st_value - home.sh_addr);
      }
      const std::string name = &code[sections[table->sh_link].sh_offset + each->st_name];
      executable.symbols[name] = {storage.data(), uint32_t(storage.size()), name.ends_with(".kd")};
    }
  }
  bind_symbols(executable);
  return kOk;
}

}  // namespace

Kernel loaded_kernel(uint64_t descriptor) {
  std::lock_guard guard(kernels_lock);
  const auto found = kernels.find(descriptor);
  if (found == kernels.end()) die("a packet names a kernel that is not loaded");
  return found->second;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *code, size_t bytes,
                                                       hsa_code_object_reader_t *out) {
  return put(out, new std::string(static_cast<const char *>(code), bytes));
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
  delete &object<std::string>(reader);
  return kOk;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t,
                                       const char *, hsa_executable_t *out) {
  return put(out, new Executable);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t,
                                                   hsa_code_object_reader_t reader, const char *,
                                                   hsa_loaded_code_object_t *) {
  return load(object<Executable>(executable), object<std::string>(reader));
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle) {
  Executable *executable = &object<Executable>(handle);
  if (executable->twin_library) {
    dlclose(executable->twin_library);
    close(executable->twin_file);
  }
  std::lock_guard guard(kernels_lock);
  for (const auto &[name, symbol] : executable->symbols) kernels.erase(handle_of(symbol.address));
  delete executable;
  return kOk;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name,
                                               const hsa_agent_t *, hsa_executable_symbol_t *out) {
  auto &symbols = object<Executable>(executable).symbols;
  return symbols.contains(name) ? put(out, &symbols[name]) : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle,
                                            hsa_executable_symbol_info_t attribute, void *out) {
  const Symbol &symbol = object<Symbol>(handle);
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
    return put(out, symbol.is_kernel ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
    return put(out, symbol.address);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
    return put(out, symbol.bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    return put(out, false);
  default:
    return unanswered("symbol", attribute);
  }
}

#include "flags.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "failure.h"
#include "output.h"
#include "process.h"
#include "targets.h"

// ---- Folders. Each function gives an absolute path, which the caller frees, or NULL.

// `folder` (optional), if it holds `file`.
static char *if_it_holds(const char *folder, const char *file) {
  if (!folder || !*folder) return NULL;
  char *path = text_format("%s/%s", folder, file);
  bool is_there = access(path, F_OK) == 0;
  free(path);
  return is_there ? realpath(folder, NULL) : NULL;
}

static char *from_variable(const char *name, const char *below, const char *file) {
  span_t value = setting_get(name);
  if (value.length == 0) return NULL;
  char *folder = text_format("%.*s%s", (int)value.length, value.text, below);
  char *found = if_it_holds(folder, file);
  free(folder);
  return found;
}

// The folder that a program on PATH is installed under.
static char *prefix_of(const char *program) {
  char *list = text_format("%s", setting_get_whole("PATH"));
  char *rest;
  char *prefix = NULL;
  for (char *folder = strtok_r(list, ":", &rest); folder && !prefix;
       folder = strtok_r(NULL, ":", &rest)) {
    char *path = text_format("%s/%s", folder, program);
    if (access(path, X_OK) == 0) prefix = realpath(path, NULL);
    free(path);
  }
  free(list);
  for (int level = 0; prefix && level < 2; level++) {
    char *slash = strrchr(prefix, '/');
    if (slash) *slash = '\0';
  }
  return prefix;
}

static char *find_cuda(void) {
  static const char file[] = "nvvm/libdevice";
  char *beside_ptxas = prefix_of("ptxas");
  char *found = from_variable("CUDA_PATH", "", file);
  if (!found) found = from_variable("CUDA_HOME", "", file);
  if (!found) found = if_it_holds(beside_ptxas, file);
  if (!found) found = if_it_holds("/usr/local/cuda", file);
  if (!found) found = if_it_holds("/usr/lib/cuda", file);
  free(beside_ptxas);
  return found;
}

static char *find_amd_libraries(const char *oneapi) {
  static const char file[] = "ocml.bc";
  char *in_conda = oneapi ? text_format("%s/lib/amdgcn/bitcode", oneapi) : NULL;
  char *found = from_variable("HIP_DEVICE_LIB_PATH", "", file);
  if (!found) found = from_variable("ROCM_PATH", "/amdgcn/bitcode", file);
  if (!found) found = if_it_holds(in_conda, file);
  free(in_conda);
  glob_t places;
  if (glob("{/opt/rocm,/usr/lib/*-linux-gnu,/usr/lib/llvm-*/lib/clang/*}/amdgcn/bitcode",
           GLOB_BRACE, NULL, &places) == 0) {
    for (size_t i = 0; i < places.gl_pathc && !found; i++) {
      found = if_it_holds(places.gl_pathv[i], file);
    }
  }
  globfree(&places);
  return found;
}

// The library folder may be one level deep or two, as in lib/x86_64-linux-gnu.
static char *find_toolchain(void) {
  static const char *const places[] = {"../libexec/tactus", "../../libexec/tactus"};
  char *found = NULL;
  for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
    char *folder = process_library_path(places[i]);
    found = if_it_holds(folder, "fatbinary");
    free(folder);
  }
  if (!found) die(EXIT_FAILED, "this copy of Tactus has no libexec/tactus");
  return found;
}

// ---- Options

// Frees `folder`, and adds nothing if that is NULL.
static void add_folder(json_t *options, const char *option, char *folder) {
  if (!folder) return;
  json_t *text = json_sprintf("%s%s", option, folder);
  if (!text) die(EXIT_FAILED, "the path '%s' is not UTF-8", folder);
  json_array_append_new(options, text);
  free(folder);
}

static void add_word(json_t *options, const char *word) {
  json_array_append_new(options, allocated(json_string(word)));
}

// The same options serve for compiling and for linking, and beside a project's own targets.
static json_t *list_options(const json_t *targets) {
  char *oneapi = prefix_of("icpx");
  char *cuda = find_cuda();
  char *amd = find_amd_libraries(oneapi);
  if (!cuda && targets_count(targets, "sm_")) {
    fputs("tactus: compiling for NVIDIA takes the CUDA toolkit: install it, or set CUDA_PATH\n",
          stderr);
  }
  if (!amd && targets_count(targets, "gfx")) {
    fputs(
        "tactus: compiling for AMD takes ROCm's device libraries: install them, or set ROCM_PATH\n",
        stderr);
  }
  json_t *options = allocated(json_array());
  targets_add_options(targets, options);
  add_word(options, "--start-no-unused-arguments");
  add_folder(options, "-B", find_toolchain());
  if (cuda) add_word(options, "-Wno-unknown-cuda-version");
  add_folder(options, "--cuda-path=", cuda);
  add_folder(options, "--rocm-device-lib-path=", amd);
  char *libraries = oneapi ? text_format("%s/lib", oneapi) : NULL;
  add_folder(options, "-Wl,-rpath,", if_it_holds(libraries, "libsycl.so"));
  add_word(options, "--end-no-unused-arguments");
  free(libraries);
  free(oneapi);
  return options;
}

// A shell takes quotes in the output of $(...) for text, so a blank cannot be protected.
static void print_words(const json_t *options) {
  size_t count = json_array_size(options);
  for (size_t i = 0; i < count; i++) {
    const char *word = json_string_value(json_array_get(options, i));
    if (strpbrk(word, " \t\n")) {
      die(EXIT_FAILED, "a shell would split '%s': use a path without blanks, or --json", word);
    }
  }
  for (size_t i = 0; i < count; i++) {
    printf("%s%c", json_string_value(json_array_get(options, i)), i + 1 < count ? ' ' : '\n');
  }
}

static int flags_main(int argc, char **argv) {
  const char *list = NULL;
  bool json;
  const option_t options[] = {
      {"arch", "LIST", "such as sm_90,gfx90a,spirv, or none (default: this machine's GPUs)",
       .text = &list},
      {0}};
  options_parse(&sycl_flags_command, options, argc, argv, &json);
  json_t *targets = list ? targets_parse(list) : targets_of_gpus();
  if (!list && json_array_size(targets) == 0) {
    fputs("tactus: no GPU here (see 'tactus ls'), so icpx keeps its own target; --arch names one\n",
          stderr);
  }
  json_t *flags = list_options(targets);
  json_t *result = allocated(json_pack("{so so}", "architectures", targets, "flags", flags));
  if (json) {
    output_json(stdout, result);
  } else {
    print_words(flags);
  }
  json_decref(result);
  return EXIT_OK;
}

static void print_details(void) {
  puts(
      "\nUse it as: icpx -fsycl $(tactus sycl-flags) program.cpp\n"
      "With '--arch none' a project's own -fsycl-targets chooses.");
}

const command_t sycl_flags_command = {
    .name = "sycl-flags",
    .summary = "Print the options with which icpx compiles SYCL for this machine's GPUs",
    .print_details = print_details,
    .main = flags_main,
};

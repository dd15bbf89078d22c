#include "targets.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "devices.h"
#include "failure.h"
#include "options.h"

#define NVIDIA_TRIPLE "nvptx64-nvidia-cuda"
#define AMD_TRIPLE "amdgcn-amd-amdhsa"

// icpx has names such as nvidia_gpu_sm_90 up to this architecture.
enum { LAST_NAMED = 90 };

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void add_once(json_t *list, const char *name) {
  size_t i;
  json_t *each;
  json_array_foreach(list, i, each) {
    if (strcmp(json_string_value(each), name) == 0) return;
  }
  json_array_append_new(list, allocated(json_string(name)));
}

static long nvidia_number(const char *name) {
  return strtol(name + strlen("sm_"), NULL, 10);
}

// An NVIDIA architecture that icpx does not know runs the PTX of the one before it.
static void add_target(json_t *targets, const char *name) {
  static const long known[] = {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 120};
  char nearest[16];
  if (starts_with(name, "sm_") && !strchr(name, 'a')) {
    size_t i = COUNT_OF(known) - 1;
    while (i > 0 && known[i] > nvidia_number(name)) i--;
    snprintf(nearest, sizeof nearest, "sm_%ld", known[i]);
    name = nearest;
  }
  add_once(targets, name);
}

json_t *targets_of_gpus(void) {
  json_t *targets = allocated(json_array());
  tac_device_t **devices = devices_select("*:gpu");
  for (tac_device_t **device = devices; *device; device++) {
    tac_device_info_t info = device_info(*device);
    if (info.image_formats & TAC_IMAGE_SPIRV) {
      add_target(targets, "spirv");
    } else if (starts_with(info.architecture, "sm_") || starts_with(info.architecture, "gfx")) {
      add_target(targets, info.architecture);
    }
  }
  free(devices);
  return targets;
}

static bool matches(const char *text, const char *pattern) {
  regex_t expression;
  if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0) allocated(NULL);
  bool found = regexec(&expression, text, 0, NULL, 0) == 0;
  regfree(&expression);
  return found;
}

// Also takes the spellings of other tools: nvidia_gpu_sm_90, compute_90, sm90, 9.0, gfx90a:xnack-.
static void add_typed(json_t *targets, char *word) {
  for (char *letter = word; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
  const char *digits = word + strcspn(word, "0123456789");
  if (matches(word,
              "^(nvidia_gpu_)?(sm|compute)?[_-]?([5-9]\\.?[0-9]|1[0-2]\\.?[0-9]|(90|100|120)a)$")) {
    size_t major = strcspn(digits, ".");
    char *name =
        text_format("sm_%.*s%s", (int)major, digits, digits + major + (digits[major] == '.'));
    add_target(targets, name);
    free(name);
  } else if (matches(word, "^(amd_gpu_)?gfx[0-9]{1,2}[0-9][0-9a-f](:(xnack|sramecc)[+-])*$")) {
    word[strcspn(word, ":")] = '\0';
    add_target(targets, strstr(word, "gfx"));
  } else if (matches(word, "^(spir-?v|spir64|intel|cpu)$")) {
    add_target(targets, "spirv");
  } else if (strcmp(word, "none") != 0) {
    die(EXIT_USAGE, "--arch: '%s' is not an architecture such as sm_90, gfx90a, spirv or none",
        word);
  }
}

json_t *targets_parse(const char *list) {
  static const char separators[] = ",; \t\r\n\"'";
  json_t *targets = allocated(json_array());
  char *copy = text_format("%s", list);
  char *rest;
  char *word = strtok_r(copy, separators, &rest);
  if (!word) die(EXIT_USAGE, "--arch needs an architecture such as sm_90, gfx90a, spirv or none");
  for (; word; word = strtok_r(NULL, separators, &rest)) add_typed(targets, word);
  free(copy);
  return targets;
}

size_t targets_count(const json_t *targets, const char *prefix) {
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(targets); i++) {
    count += starts_with(json_string_value(json_array_get(targets, i)), prefix);
  }
  return count;
}

static void add_by_triple(json_t *names, json_t *choices, const char *triple, const char *option,
                          const char *architecture) {
  add_once(names, triple);
  json_array_append_new(choices, allocated(json_sprintf("-Xsycl-target-backend=%s", triple)));
  json_array_append_new(choices, allocated(json_sprintf("%s=%s", option, architecture)));
}

void targets_add_options(const json_t *targets, json_t *options) {
  // SPIR-V is icpx's default, and then a project's own choice holds wherever it stands.
  if (targets_count(targets, "spirv") == json_array_size(targets)) return;
  json_t *names = allocated(json_array());
  json_t *choices = allocated(json_array());
  for (size_t i = 0; i < json_array_size(targets); i++) {
    const char *target = json_string_value(json_array_get(targets, i));
    if (starts_with(target, "gfx")) {
      add_by_triple(names, choices, AMD_TRIPLE, "--offload-arch", target);
    } else if (!starts_with(target, "sm_")) {
      add_once(names, "spir64");
    } else if (nvidia_number(target) > LAST_NAMED) {
      add_by_triple(names, choices, NVIDIA_TRIPLE, "--cuda-gpu-arch", target);
    } else {
      json_array_append_new(names, allocated(json_sprintf("nvidia_gpu_%s", target)));
    }
  }
  json_t *option = allocated(json_string("-fsycl-targets"));
  for (size_t i = 0; i < json_array_size(names); i++) {
    json_t *longer = allocated(json_sprintf("%s%c%s", json_string_value(option), i ? ',' : '=',
                                            json_string_value(json_array_get(names, i))));
    json_decref(option);
    option = longer;
  }
  json_array_append_new(options, option);
  json_array_extend(options, choices);
  json_decref(choices);
  json_decref(names);
  // The plugin can take one NVIDIA image for another only if their kernels have the same
  // parameters.
  if (targets_count(targets, "sm_") > 1) add_once(options, "-fno-sycl-dead-args-optimization");
}

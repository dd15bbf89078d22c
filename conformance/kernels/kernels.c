#include "kernels.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rocm_compiler.h"

static _Thread_local char error_message[2 * PATH_MAX];

__attribute__((format(printf, 2, 3))) static tac_status_t fail(tac_status_t status,
                                                               const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error_message, sizeof error_message, format, arguments);
  va_end(arguments);
  return status;
}

const char *tac_kernels_error_message(void) {
  return error_message;
}

// A bad handle gives empty strings here, and its error when the program is built.
static tac_device_info_t info_of(tac_device_t *device) {
  tac_device_info_t info = {.struct_size = sizeof info,
                            .architecture = "",
                            .backend = "",
                            .name = "",
                            .vendor = "",
                            .device_version = ""};
  tac_device_get_info(device, &info);
  return info;
}

static bool is_nvidia(const tac_device_info_t *info) {
  return strstr(info->name, "NVIDIA") || strstr(info->vendor, "NVIDIA");
}

tac_image_format_t tac_kernels_format(tac_device_t *device) {
  tac_device_info_t info = info_of(device);
  const char *simulated = getenv("TACTUS_SIMULATED");
  if (info.image_formats & TAC_IMAGE_OPENCL_C) return TAC_IMAGE_OPENCL_C;
  if (strcmp(info.backend, "host") == 0 || (simulated && strcmp(simulated, "1") == 0)) {
    return TAC_IMAGE_HOST_OBJECT;
  }
  if (strcmp(info.backend, "cuda") == 0 || is_nvidia(&info)) return TAC_IMAGE_PTX;
  if (info.image_formats & TAC_IMAGE_AMD_BUNDLE) return TAC_IMAGE_AMD_BUNDLE;
  return info.image_formats & TAC_IMAGE_SPIRV ? TAC_IMAGE_SPIRV : TAC_IMAGE_HOST_OBJECT;
}

bool tac_kernels_have_timer(tac_device_t *device) {
  tac_device_info_t info = info_of(device);
  tac_image_format_t format = tac_kernels_format(device);
  return format == TAC_IMAGE_HOST_OBJECT || format == TAC_IMAGE_PTX || is_nvidia(&info);
}

static const char *extension_of(tac_image_format_t format) {
  switch (format) {
  case TAC_IMAGE_PTX:
    return "ptx";
  case TAC_IMAGE_AMD_BUNDLE:
    return "hipfb";
  case TAC_IMAGE_SPIRV:
    return "spv";
  case TAC_IMAGE_OPENCL_C:
    return "cl";
  case TAC_IMAGE_HOST_OBJECT:
    return "so";
  default:
    return NULL;
  }
}

// Returns NULL and leaves the cause in errno.
static char *read_file(const char *path, size_t *out_bytes) {
  FILE *file = fopen(path, "rbe");
  if (!file) return NULL;
  struct stat status;
  char *content = fstat(fileno(file), &status) == 0 ? calloc((size_t)status.st_size + 1, 1) : NULL;
  if (content) *out_bytes = fread(content, 1, (size_t)status.st_size, file);
  if (ferror(file)) {
    free(content);
    content = NULL;
  }
  fclose(file);
  return content;
}

tac_status_t tac_kernels_read(const char *name, tac_image_format_t format, void **out_image,
                              size_t *out_bytes) {
  const char *extension = extension_of(format);
  if (!extension) return fail(TAC_ERROR_NOT_FOUND, "no kernels are built in format %#x", format);
  char folder[PATH_MAX];
  if (!realpath("/proc/self/exe", folder)) {
    return fail(TAC_ERROR_NOT_FOUND, "cannot find this executable: %s", strerror(errno));
  }
  *strrchr(folder, '/') = '\0';
  char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%s/../share/tactus/kernels/%s.%s", folder, name, extension);
  char *image = read_file(path, out_bytes);
  if (!image) {
    return fail(TAC_ERROR_NOT_FOUND,
                "cannot read the kernels %s: %s (building those for GPUs takes clang, lld and "
                "llvm-spirv)",
                path, strerror(errno));
  }
  *out_image = image;
  return TAC_OK;
}

// Unless told, an OpenCL compiler takes the source as version 1.2.
static const char *opencl_options(const tac_device_info_t *info) {
  static const char *const options[][2] = {{"", "-DKERNELS_ON_CPU"},
                                           {"-cl-std=CL2.0", "-cl-std=CL2.0 -DKERNELS_ON_CPU"},
                                           {"-cl-std=CL3.0", "-cl-std=CL3.0 -DKERNELS_ON_CPU"}};
  int version = 0;
  if (strstr(info->device_version, "OpenCL 2.")) version = 1;
  if (strstr(info->device_version, "OpenCL 3.")) version = 2;
  return options[version][info->type == TAC_DEVICE_CPU];
}

static tac_status_t compile_for_amd(const char *name, const char *architecture, void **out_image,
                                    size_t *out_bytes) {
  void *source = NULL;
  const tac_status_t status = tac_kernels_read(name, TAC_IMAGE_OPENCL_C, &source, out_bytes);
  if (!source) return status;
  rocm_output_t output;
  const bool compiled = rocm_compile(source, architecture, &output);
  free(source);
  if (!compiled) {
    return fail(TAC_ERROR_BUILD_FAILED, "cannot compile the kernels '%s' for %s: %s", name,
                architecture, output.problem);
  }
  *out_image = output.code;
  *out_bytes = output.bytes;
  return TAC_OK;
}

// The prebuilt bundle if it names the processor, else what ROCm makes of the source.
static tac_status_t read_for_amd(const char *name, const char *architecture, void **out_image,
                                 size_t *out_bytes) {
  char entry[96];
  snprintf(entry, sizeof entry, "amdhsa--%s", architecture);
  void *bundle = NULL;
  tac_kernels_read(name, TAC_IMAGE_AMD_BUNDLE, &bundle, out_bytes);
  if (bundle && memmem(bundle, *out_bytes, entry, strlen(entry))) {
    *out_image = bundle;
    return TAC_OK;
  }
  free(bundle);
  return compile_for_amd(name, architecture, out_image, out_bytes);
}

tac_status_t tac_kernels_describe(tac_device_t *device, const char *name,
                                  tac_program_desc_t *out_desc) {
  tac_device_info_t info = info_of(device);
  tac_image_format_t format = tac_kernels_format(device);
  void *image = NULL;
  size_t bytes = 0;
  tac_status_t status = format == TAC_IMAGE_AMD_BUNDLE
                            ? read_for_amd(name, info.architecture, &image, &bytes)
                            : tac_kernels_read(name, format, &image, &bytes);
  if (status != TAC_OK) return status;
  *out_desc = (tac_program_desc_t){
      .struct_size = sizeof *out_desc,
      .image = image,
      .image_bytes = bytes,
      .options = format == TAC_IMAGE_OPENCL_C ? opencl_options(&info) : "",
  };
  return TAC_OK;
}

tac_status_t tac_kernels_build(tac_device_t *device, const char *name,
                               tac_program_t **out_program) {
  tac_program_desc_t desc;
  tac_status_t status = tac_kernels_describe(device, name, &desc);
  if (status != TAC_OK) return status;
  status = tac_program_build(device, &desc, out_program);
  free((void *)desc.image);
  return status == TAC_OK ? TAC_OK : fail(status, "%s", tac_error_message());
}

// A program for the simulated driver that describes itself as Intel's binaries do.
#include <tactus/host_kernel.h>

__attribute__((used)) static const char description[] =
    "---\n"
    "kernels:\n"
    "  - name:            speak\n"
    "    payload_arguments:\n"
    "      - arg_type:        printf_buffer\n"
    "  - name:            narrow\n"
    "    payload_arguments:\n"
    "      - arg_type:        arg_bypointer\n"
    "        addrmode:        bindless\n"
    "        addrspace:       global\n"
    "  - name:            wide\n"
    "    payload_arguments:\n"
    "      - arg_type:        arg_bypointer\n"
    "        addrmode:        stateless\n"
    "        addrspace:       global\n"
    "      - arg_type:        arg_bypointer\n"
    "        addrmode:        stateful\n"
    "        addrspace:       image\n"
    "kernels_misc_info:\n";

static char printf_buffer[16];
TAC_HOST_GLOBAL(printf_buffer);

TAC_HOST_KERNEL(speak, TAC_HOST_VALUE(char, letter)) {
  printf_buffer[0] = letter;
}

TAC_HOST_KERNEL(narrow, TAC_HOST_POINTER(uint32_t *, out)) {
  *out = 1;
}

TAC_HOST_KERNEL(wide, TAC_HOST_POINTER(uint32_t *, out)) {
  *out = 2;
}

TAC_HOST_PROGRAM;

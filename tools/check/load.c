#include "load.h"

#include <poll.h>
#include <unistd.h>

#include "commands.h"
#include "scenarios.h"

bool load_start(load_t *load, const char *device_id, uint32_t count) {
  for (; load->count < count; load->count++) {
    if (!child_start(load_command.name, device_id, &load->children[load->count])) return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    if (fgetc(load->children[i].channel) == EOF) return FAIL("a loading process did not start");
  }
  return true;
}

bool load_stop(load_t *load) {
  bool ok = true;
  while (load->count) ok = child_finish(&load->children[--load->count]) && ok;
  return ok;
}

static bool run_kernels(tac_queue_t *queue, const spin_t *spin) {
  bool ok = true;
  for (int i = 0; ok && i < 16; i++)
    ok = TRY(tac_queue_launch(queue, &spin->launch, 0, NULL, NULL));
  return ok && TRY(tac_queue_finish(queue));
}

// Runs kernels of a millisecond until its standard input closes, so it never outlives its parent.
static int load_main(int argc, char **argv) {
  if (argc != 2) die(EXIT_USAGE, "%s is for 'tactus check' alone", argv[0]);
  tac_device_t *device;
  fixture_t fixture = {0};
  tac_queue_t *queue;
  spin_t spin;
  bool ok = TRY(tac_device_get_best(argv[1], &device)) && fixture_open(&fixture, device) &&
            fixture_queue(&fixture, 0, &queue) && spin_prepare(&fixture, 1000000, &spin);
  if (ok && fixture.info.type == TAC_DEVICE_GPU && fixture.info.compute_units &&
      tac_kernels_format(device) != TAC_IMAGE_HOST_OBJECT) {
    spin.launch.global_size[0] = fixture.info.compute_units;
  }
  ok = ok && run_kernels(queue, &spin) && write(STDOUT_FILENO, "\n", 1) == 1;
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  while (ok && poll(&input, 1, 0) == 0) ok = run_kernels(queue, &spin);
  fixture_close(&fixture);
  if (!ok) die(EXIT_FAILED, "%s", failure_message());
  return EXIT_OK;
}

const command_t load_command = {.name = "internal-load", .main = load_main};

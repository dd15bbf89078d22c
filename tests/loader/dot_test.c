// A kernel's name stays text in DOT. The fake adapter has a kernel of any name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox.h"

static bool append_text(const char *text, size_t bytes, void *whole) {
  const char **so_far = whole;
  *so_far = format_text("%s%.*s", *so_far, (int)bytes, text);
  return true;
}

static void check_label(const char *name, const char *label) {
  tac_device_t *device = use_fake("acme");
  tac_program_desc_t desc = {.struct_size = sizeof desc, .image = "source", .image_bytes = 6};
  tac_launch_t launch = {.struct_size = sizeof launch, .dimensions = 1, .global_size = {1}};
  tac_program_t *program = NULL;
  tac_graph_t *graph = NULL;
  const char *dot = "";
  REQUIRE_EQ(tac_program_build(device, &desc, &program), TAC_OK);
  REQUIRE_EQ(tac_kernel_create(program, name, &launch.kernel), TAC_OK);
  REQUIRE_EQ(tac_graph_create(device, &graph), TAC_OK);
  CHECK_EQ(tac_graph_add_launch(graph, &launch, 0, NULL, NULL), TAC_OK);
  CHECK_EQ(tac_graph_write_dot(graph, append_text, &dot), TAC_OK);
  CHECK_STR_EQ(dot, format_text("digraph tactus {\nn0 [label=\"%s\"];\n}\n", label));
  tac_graph_release(graph);
  tac_kernel_release(launch.kernel);
  tac_program_release(program);
}

static const char *const labels[][2] = {
    {"a\"]; n0 -> n0 [x=\"", "a\\\"]; n0 -> n0 [x=\\\""},
    {"ends\\", "ends\\\\"},
    {"\\N\\l\\\"", "\\\\N\\\\l\\\\\\\""},
    {"&lt;b&#62;", "&amp;lt;b&amp;#62;"},
    {"a\r\n}\x1B", "a\\\\x0D\\\\x0A}\\\\x1B"},
    {"<b>%s%n{é}</b>", "<b>%s%n{é}</b>"},
};

SANDBOX_CASES(dot, a_name_stays_text, COUNT_OF(labels)) {
  check_label(labels[row][0], labels[row][1]);
}

SANDBOX_CASE(dot, a_long_name_is_written_in_pieces_that_graphviz_takes) {
  check_label(format_text("%017000d", 1),
              format_text("%08000d\" + \"%08000d\" + \"%01000d", 0, 0, 1));
}

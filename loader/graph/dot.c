// Writes a graph in Graphviz's DOT.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "command/kernel.h"
#include "graph/graph.h"

typedef struct {
  tac_write_function_t write;
  void *user_data;
  bool has_stopped;
} writer_t;

static void put_bytes(writer_t *writer, const char *text, size_t bytes) {
  if (!writer->has_stopped) writer->has_stopped = !writer->write(text, bytes, writer->user_data);
}

// For short pieces only.
__attribute__((format(printf, 2, 3))) static void put(writer_t *writer, const char *format, ...) {
  char text[96];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  put_bytes(writer, text, (size_t)length);
}

// Graphviz gives a meaning to backslashes and to entities, also inside quotes.
static bool is_plain(char c) {
  return (unsigned char)c >= ' ' && c != '"' && c != '\\' && c != '&';
}

static void put_escaped(writer_t *writer, char c) {
  if (c == '&') {
    put(writer, "&amp;");
  } else if (c == '"' || c == '\\') {
    put(writer, "\\%c", c);
  } else {  // Graphviz would pass a control character on, and so spoil an SVG file.
    put(writer, "\\\\x%02X", (unsigned)c);
  }
}

static void put_as_text(writer_t *writer, const char *name) {
  enum { PIECE_BYTES = 8000 };  // Graphviz refuses a run of 16 KiB, but joins strings with '+'.
  while (*name) {
    size_t length = 0;
    while (length < PIECE_BYTES && is_plain(name[length])) length++;
    if (length == 0) {
      put_escaped(writer, *name++);
    } else {
      put_bytes(writer, name, length);
      name += length;
    }
    if (length == PIECE_BYTES) put(writer, "\" + \"");
  }
}

static void put_label(writer_t *writer, const node_t *node) {
  if (node_is(node, TAC_COMMAND_LAUNCH)) {
    put_as_text(writer, node->command->kernel->info.name);
    return;
  }
  put(writer, "%s", node_kind_name(node));
  uint64_t bytes = node->command ? command_bytes(node->command) : 0;
  if (bytes > 0) put(writer, " %" PRIu64 " bytes", bytes);
}

tac_status_t tac_graph_write_dot(tac_graph_t *graph, tac_write_function_t write, void *user_data) {
  TRY(handle_check(graph, HANDLE_GRAPH));
  CHECK_POINTER(write);
  writer_t writer = {write, user_data, false};
  pthread_mutex_lock(&graph->lock);
  put(&writer, "digraph tactus {\n");
  for (uint32_t i = 0; i < graph->node_count && !writer.has_stopped; i++) {
    const node_t *node = graph->nodes[i];
    if (node->is_removed) continue;
    put(&writer, "n%u [label=\"", node->number);
    put_label(&writer, node);
    put(&writer, "\"];\n");
    for (uint32_t j = 0; j < node->dependency_count; j++) {
      put(&writer, "n%u -> n%u;\n", graph->nodes[node->dependencies[j]]->number, node->number);
    }
  }
  put(&writer, "}\n");
  pthread_mutex_unlock(&graph->lock);
  return writer.has_stopped ? FAIL(TAC_ERROR_CANCELLED, "the write function stopped") : TAC_OK;
}

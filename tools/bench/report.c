// The results of `tactus bench`, as JSON and as a table.
#include "bench.h"
#include "devices.h"
#include "output.h"

static void set_cost(json_t *result, const char *side, const cost_t *cost, scale_t scale) {
  double value = scale.is_rate ? scale.amount / cost->caller_ns : cost->caller_ns / scale.amount;
  json_t *figures = json_pack("{sf}", "value", value);
  if (!scale.is_rate && cost->drained_ns > 0) {
    json_object_set_new(figures, "drained", json_real(cost->drained_ns / scale.amount));
    json_object_set_new(figures, "background_cpu", json_real(cost->background_ns / scale.amount));
  }
  json_object_set_new(result, side, figures);
}

void report_measurement(bench_t *bench, const char *name, const measurement_t *measurement,
                        scale_t scale, const char *baseline) {
  json_t *result = allocated(
      json_pack("{ss ss si}", "name", name, "unit", scale.unit, "rounds", measurement->rounds));
  set_cost(result, "tactus", &measurement->costs[0], scale);
  if (baseline) {
    set_cost(result, "raw", &measurement->costs[1], scale);
    double ratio = scale.is_rate ? 1 / measurement->ratio : measurement->ratio;
    json_object_set_new(result, "ratio", json_real(ratio));
    json_object_set_new(result, "ratio_error",
                        json_real(ratio * measurement->ratio_error / measurement->ratio));
    json_object_set_new(result, "baseline", json_string(baseline));
  }
  json_array_append_new(bench->results, result);
}

void report_value(bench_t *bench, double value, const char *unit, const char *name, ...) {
  va_list arguments;
  va_start(arguments, name);
  json_array_append_new(bench->results,
                        json_pack("{so ss s{sf}}", "name", json_vsprintf(name, arguments), "unit",
                                  unit, "tactus", "value", value));
  va_end(arguments);
}

static void add_figure(table_t *table, const json_t *result, const char *side, const char *key) {
  const json_t *figure = json_object_get(json_object_get(result, side), key);
  const char *unit = text_at(result, "unit");
  if (!figure) {
    table_add(table, "%s", "");
  } else if (strncmp(unit, "ns", 2) == 0) {
    table_add_duration(table, json_number_value(figure));
  } else if (strncmp(unit, "bytes", 5) == 0) {
    table_add(table, "%.0f B", json_number_value(figure));
  } else {
    table_add(table, "%.4g %s", json_number_value(figure), unit);
  }
}

static void add_result(table_t *table, const json_t *result) {
  const char *unit = text_at(result, "unit");
  const char *per = strstr(unit, "/s") ? NULL : strchr(unit, '/');
  table_add(table, "%s%s%s", text_at(result, "name"), per ? ", per " : "", per ? per + 1 : "");
  add_figure(table, result, "tactus", "value");
  add_figure(table, result, "raw", "value");
  if (json_object_get(result, "ratio")) {
    table_add(table, "%.3f", number_at(result, "ratio"));
    table_add(table, "%.3f", number_at(result, "ratio_error"));
  } else {
    table_add(table, "%s", "");
    table_add(table, "%s", "");
  }
  add_figure(table, result, "tactus", "drained");
  add_figure(table, result, "raw", "drained");
  add_figure(table, result, "tactus", "background_cpu");
  add_figure(table, result, "raw", "background_cpu");
  table_add(table, "%s", text_at(result, "baseline"));
}

void report_print(const json_t *device) {
  device_print_heading(device);
  if (*text_at(device, "note")) printf("Note: %s.\n", text_at(device, "note"));
  table_t table =
      table_start("lrrrrrrrrl", (const char *[]){"ROW", "TACTUS", "RAW", "RATIO", "+/-", "DRAINED",
                                                 "RAW", "BACKGROUND", "RAW", "BASELINE"});
  size_t index;
  json_t *item;
  json_array_foreach(json_object_get(device, "rows"), index, item) add_result(&table, item);
  table_finish(&table, stdout);
  device_print_errors(device);
}

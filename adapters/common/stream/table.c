// The table of the driver's functions. Everything else calls through it.
#include "driver.h"

driver_t driver;

#define REQUIRED(field, name) {SYMBOL_TEXT(name), &driver.field, true},
#define OPTIONAL(field, name) {SYMBOL_TEXT(name), &driver.field, false},
static const symbol_t symbols[] = {DRIVER_SYMBOLS(REQUIRED, OPTIONAL)};
enum { SYMBOL_COUNT = sizeof symbols / sizeof *symbols };

tac_status_t driver_resolve(const char *const *sonames, size_t *out_index) {
  return symbols_load(sonames, symbols, SYMBOL_COUNT, out_index);
}

const char *driver_symbol_name(const void *slot) {
  const symbol_t *called = symbols;
  while (called->slot != slot) called++;
  return called->name;
}

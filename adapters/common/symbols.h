// Opens a vendor's driver at run time. One X-macro list gives both the struct of function pointers,
// typed by the vendor's header, and the table that fills it:
//
//   #define DRIVER_SYMBOLS(REQUIRED, OPTIONAL) REQUIRED(cuInit) OPTIONAL(cuFuncGetParamInfo)
//   typedef struct { DRIVER_SYMBOLS(SYMBOL_FIELD, SYMBOL_FIELD) } driver_t;
//
//   driver_t driver;
//   #define REQUIRED(name) SYMBOL_REQUIRED(driver, name)
//   #define OPTIONAL(name) SYMBOL_OPTIONAL(driver, name)
//   static const symbol_t symbols[] = {DRIVER_SYMBOLS(REQUIRED, OPTIONAL)};
//
// A name that the header renames (cuMemAlloc to cuMemAlloc_v2) is expanded before it is looked up,
// so the symbol always matches the prototype.
#ifndef TACTUS_ADAPTERS_COMMON_SYMBOLS_H_
#define TACTUS_ADAPTERS_COMMON_SYMBOLS_H_

#include <tactus/tactus.h>

typedef struct {
  const char *name;
  void *slot;  // The address of a function pointer. An absent optional symbol leaves it NULL.
  bool required;
} symbol_t;

#define SYMBOL_TEXT(name) #name
// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use declares the name.
#define SYMBOL_FIELD(name) __typeof__(&(name)) name;
#define SYMBOL_REQUIRED(table, name) {SYMBOL_TEXT(name), &(table).name, true},
#define SYMBOL_OPTIONAL(table, name) {SYMBOL_TEXT(name), &(table).name, false},

// Opens the first of `sonames` (ended by NULL) that loads, for good, and resolves the symbols.
// `out_index`, which may be NULL, says which it was. Fails with TAC_ERROR_UNAVAILABLE and a message
// that lists each name tried, or names the missing symbol.
tac_status_t symbols_load(const char *const *sonames, const symbol_t *symbols, size_t count,
                          size_t *out_index);

#endif  // TACTUS_ADAPTERS_COMMON_SYMBOLS_H_

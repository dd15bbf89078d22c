#include "format/selector.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/span.h"

#define ANY_INDEX UINT64_MAX  // Outside the range of real indices.

// One item of one term.
typedef struct {
  span_t backend;  // A name or "*", in the selector's own text or in static storage.
  bool excludes;
  bool by_type;
  selector_type_t type;
  size_t depth;
  uint64_t path[SELECTOR_MAX_DEPTH];
} rule_t;

// One allocation: the rules, those that exclude last, and after them a copy of the text.
struct selector {
  size_t rule_count;
  rule_t rules[];
};

typedef struct {
  const char *variable;
  const char *const *present_backends;
  size_t backend_count;
  char *message;
  size_t message_size;
  span_t term;  // The one being parsed.
  selector_t *selector;
} parser_t;

static const char *const builtin_backends[] = {"cuda", "hip",        "level_zero", "opencl",
                                               "host", "native_cpu", "offload"};
static const char *const type_names[] = {
    [SELECTOR_CPU] = "cpu", [SELECTOR_GPU] = "gpu", [SELECTOR_FPGA] = "fpga"};

// Removes what saving and pasting put around a selector.
static span_t unwrap(span_t text) {
  static const char *const wrappers[][2] = {
      {"\xEF\xBB\xBF", ""}, {"", ";"},           {"", ","},  {"\"", "\""}, {"'", "'"},
      {"`", "`"},           {"[", "]"},          {"(", ")"}, {"{", "}"},   {"<", ">"},
      {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
  size_t size_before;
  do {
    size_before = text.length;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
      size_t front = strlen(wrappers[i][0]);
      size_t back = strlen(wrappers[i][1]);
      text = span_trim(text);
      if (front + back <= text.length && span_starts_with(text, wrappers[i][0]) &&
          span_ends_with(text, wrappers[i][1])) {
        text = span_shrink(text, front, back);
      }
    }
  } while (text.length < size_before);
  return text;
}

// Messages.

typedef struct {
  char text[64];
} excerpt_t;

// The start of `span`, with bytes that would not show, or would break the line, as \xNN.
static excerpt_t excerpt(span_t span) {
  excerpt_t result = {{0}};
  size_t used = 0;
  for (size_t i = 0; i < span.length; i++) {
    size_t room = sizeof result.text - used;
    if (room < sizeof "\\xNN...") {
      snprintf(result.text + used, room, "...");
      break;
    }
    unsigned char byte = (unsigned char)span.text[i];
    bool shows = byte >= ' ' && byte <= '~';
    used += (size_t)snprintf(result.text + used, room, shows ? "%c" : "\\x%02X", byte);
  }
  return result;
}

// Writes the message for the current term. Returns false, for the caller to pass on.
__attribute__((format(printf, 2, 3))) static bool reject(const parser_t *parser, const char *format,
                                                         ...) {
  char cause[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  snprintf(parser->message, parser->message_size, "%s: in '%s': %s", parser->variable,
           excerpt(parser->term).text, cause);
  return false;
}

// Names.

// The first backend, built-in or present, for which `accepts` holds, or NULL.
static const char *find_backend(const parser_t *parser, span_t name,
                                bool (*accepts)(span_t, const char *)) {
  for (size_t i = 0; i < COUNT_OF(builtin_backends); i++) {
    if (accepts(name, builtin_backends[i])) return builtin_backends[i];
  }
  for (size_t i = 0; i < parser->backend_count; i++) {
    if (accepts(name, parser->present_backends[i])) return parser->present_backends[i];
  }
  return NULL;
}

// Whether `name` is `backend` but for word separators, or under SYCL's prefix for extensions.
static bool resembles(span_t name, const char *backend) {
  static const char prefix[] = "ext_oneapi_";
  static const char separators[] = "_- ";
  if (span_starts_with(name, prefix)) name = span_shrink(name, strlen(prefix), 0);
  for (size_t i = 0; i < name.length; i++) {
    if (strchr(separators, name.text[i])) continue;
    backend += strspn(backend, separators);
    if (span_lower(name.text[i]) != span_lower(*backend++)) return false;
  }
  return *backend == '\0';
}

static bool find_type(span_t name, selector_type_t *out_type) {
  for (size_t i = 0; i < COUNT_OF(type_names); i++) {
    if (span_is(name, type_names[i])) {
      *out_type = (selector_type_t)i;
      return true;
    }
  }
  return false;
}

static bool is_type(span_t name) {
  selector_type_t type;
  return find_type(name, &type);
}

// Parsing. Each function returns false once it has written the message.

static bool parse_backend(const parser_t *parser, span_t name, rule_t *rule) {
  rule->backend = span_is(name, "native_cpu") ? span_of("host") : name;
  if (name.length == 0) return reject(parser, "no backend before ':'; '*' stands for all");
  if (span_is(name, "*") || find_backend(parser, name, span_is)) return true;
  const char *meant = find_backend(parser, name, resembles);
  if (meant) {
    return reject(parser, "unknown backend '%s'; did you mean '%s'?", excerpt(name).text, meant);
  }
  return reject(parser,
                "unknown backend '%s'; expected cuda, hip, level_zero, opencl, host, '*' or the "
                "name of an installed adapter",
                excerpt(name).text);
}

static bool parse_index(const parser_t *parser, span_t digits, uint64_t *out_index) {
  *out_index = 0;
  for (size_t i = 0; i < digits.length; i++) {
    *out_index = *out_index * 10 + (uint64_t)(digits.text[i] - '0');
    if (*out_index > UINT32_MAX) {
      return reject(parser, "the index '%s' is too large", excerpt(digits).text);
    }
  }
  return true;
}

// Appends a part of `item` to the rule's path.
static bool parse_part(const parser_t *parser, span_t item, span_t part, rule_t *rule) {
  if (rule->depth == SELECTOR_MAX_DEPTH) {
    return reject(parser, "'%s' has more than three parts", excerpt(item).text);
  }
  bool follows_any = rule->depth > 0 && rule->path[rule->depth - 1] == ANY_INDEX;
  uint64_t *index = &rule->path[rule->depth++];
  if (span_is(part, "*")) {
    *index = ANY_INDEX;
    return true;
  }
  if (is_type(part)) {
    return reject(parser, "'%s' joins a type with '.'; sub-devices go by index, as in '0.*'",
                  excerpt(item).text);
  }
  if (!span_is_number(part)) {
    return reject(parser, "'%s' is not a device; expected cpu, gpu, fpga, '*' or an index from 0",
                  excerpt(item).text);
  }
  if (follows_any) return reject(parser, "only '*' may follow '*' in '%s'", excerpt(item).text);
  return parse_index(parser, part, index);
}

// Adds the rule for `item`. `rule` comes with what the term's items share.
static bool parse_item(const parser_t *parser, span_t item, rule_t rule) {
  if (item.length == 0) return reject(parser, "a device is missing; '*' stands for all");
  rule.by_type = find_type(item, &rule.type);
  span_t rest = rule.by_type ? span_of("*") : item;
  for (bool more = true; more;) {
    span_t part;
    more = span_cut(&rest, '.', &part);
    if (!parse_part(parser, item, part, &rule)) return false;
  }
  parser->selector->rules[parser->selector->rule_count++] = rule;
  return true;
}

// For a term that is only `word`, after its `mark` of "!" or "".
static bool reject_missing_colon(const parser_t *parser, const char *mark, span_t word) {
  const char *backend = find_backend(parser, word, resembles);
  if (backend) return reject(parser, "no devices named; did you mean '%s%s:*'?", mark, backend);
  if (is_type(word) || span_is_number(word) || span_is(word, "*")) {
    return reject(parser, "no backend named; did you mean '%s*:%s'?", mark, excerpt(word).text);
  }
  return reject(parser, "expected backend:devices, as in 'cuda:0' or '*:gpu'");
}

// For a term of the form `mark``backend`:`middle`:`last`.
static bool reject_second_colon(const parser_t *parser, const char *mark, span_t backend,
                                span_t middle, span_t last) {
  if (is_type(middle) && span_is_number(last)) {
    return reject(parser, "more than one ':'; did you mean '%s%s:%s'?", mark, excerpt(backend).text,
                  excerpt(last).text);
  }
  return reject(parser, "more than one ':'; terms are joined by ';', as in 'cuda:0;hip:0'");
}

static bool parse_term(const parser_t *parser) {
  const selector_t *selector = parser->selector;
  rule_t rule = {.excludes = span_starts_with(parser->term, "!")};
  const char *mark = rule.excludes ? "!" : "";
  span_t items = span_shrink(parser->term, strlen(mark), 0);
  span_t backend;
  if (!span_cut(&items, ':', &backend)) return reject_missing_colon(parser, mark, backend);
  if (!parse_backend(parser, backend, &rule)) return false;

  span_t last = items;
  span_t middle;
  if (span_cut(&last, ':', &middle)) {
    return reject_second_colon(parser, mark, backend, middle, span_trim(last));
  }
  if (!rule.excludes && selector->rule_count > 0 &&
      selector->rules[selector->rule_count - 1].excludes) {
    return reject(parser, "terms with '!' must come last; move this one before them");
  }
  for (bool more = true; more;) {
    span_t item;
    more = span_cut(&items, ',', &item);
    if (!parse_item(parser, item, rule)) return false;
  }
  return true;
}

static bool parse_terms(parser_t *parser, span_t text) {
  span_t rest = text;
  for (bool more = text.length > 0; more;) {
    more = span_cut(&rest, ';', &parser->term);
    if (parser->term.length == 0) {
      parser->term = text;
      return reject(parser, "an empty term before a ';'");
    }
    if (!parse_term(parser)) return false;
  }
  return true;
}

// A selector with no rules and room for all those of *text, which is redirected to its copy.
static selector_t *selector_allocate(span_t *text) {
  size_t capacity = 1;
  for (size_t i = 0; i < text->length; i++)
    capacity += text->text[i] == ';' || text->text[i] == ',';
  selector_t *selector = malloc(sizeof *selector + capacity * sizeof(rule_t) + text->length);
  if (!selector) return NULL;
  selector->rule_count = 0;
  text->text = memcpy(&selector->rules[capacity], text->text, text->length);
  return selector;
}

selector_result_t selector_parse(const char *variable, const char *text,
                                 const char *const *present_backends, size_t backend_count,
                                 selector_t **out_selector, char *message, size_t message_size) {
  *out_selector = NULL;
  if (message_size > 0) message[0] = '\0';
  if (!text) text = "";
  if (strnlen(text, SELECTOR_MAX_BYTES + 1) > SELECTOR_MAX_BYTES) {
    snprintf(message, message_size, "%s: longer than the limit of %d KiB", variable,
             SELECTOR_MAX_BYTES / 1024);
    return SELECTOR_INVALID;
  }
  span_t terms = unwrap(span_of(text));
  parser_t parser = {.variable = variable,
                     .present_backends = present_backends,
                     .backend_count = backend_count,
                     .message = message,
                     .message_size = message_size,
                     .selector = selector_allocate(&terms)};
  if (!parser.selector) {
    snprintf(message, message_size, "%s: out of memory", variable);
    return SELECTOR_NO_MEMORY;
  }
  if (!parse_terms(&parser, terms)) {
    selector_free(parser.selector);
    return SELECTOR_INVALID;
  }
  *out_selector = parser.selector;
  return SELECTOR_OK;
}

void selector_free(selector_t *selector) {
  free(selector);
}

// Matching.

static bool starts_from_all(const selector_t *selector) {
  return selector->rule_count == 0 || selector->rules[0].excludes;
}

static bool rule_names_backend(const rule_t *rule, const char *backend) {
  if (span_is(rule->backend, "offload")) return false;
  return span_is(rule->backend, "*") || span_is(rule->backend, backend);
}

// Whether the rule names the device or one of its ancestors.
static bool rule_covers(const rule_t *rule, selector_type_t type, const uint32_t *path,
                        size_t depth) {
  if (rule->depth > depth || (rule->by_type && rule->type != type)) return false;
  for (size_t i = 0; i < rule->depth; i++) {
    if (rule->path[i] != ANY_INDEX && rule->path[i] != path[i]) return false;
  }
  return true;
}

bool selector_may_match_backend(const selector_t *selector, const char *backend) {
  bool may_match = starts_from_all(selector);
  for (size_t i = 0; i < selector->rule_count; i++) {
    const rule_t *rule = &selector->rules[i];
    if (!rule_names_backend(rule, backend)) continue;
    bool names_every_root = !rule->by_type && rule->depth == 1 && rule->path[0] == ANY_INDEX;
    if (rule->excludes && names_every_root) return false;
    if (!rule->excludes) may_match = true;
  }
  return may_match;
}

bool selector_matches(const selector_t *selector, const char *backend, selector_type_t type,
                      const uint32_t *path, size_t depth) {
  bool matches = starts_from_all(selector) && depth == 1;
  for (size_t i = 0; i < selector->rule_count; i++) {
    const rule_t *rule = &selector->rules[i];
    if (!rule_names_backend(rule, backend) || !rule_covers(rule, type, path, depth)) continue;
    if (rule->excludes) return false;
    if (rule->depth == depth) matches = true;
  }
  return matches;
}

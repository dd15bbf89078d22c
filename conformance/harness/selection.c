#include "selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note_missing(FILE *notes, const char *term) {
  tac_unavailable_t items[16];
  uint32_t count = 0;
  fprintf(notes, "no device matches '%s'\n", term);
  tac_device_list_unavailable(term, 16, sizeof *items, items, &count);
  for (uint32_t i = 0; i < count && i < 16; i++) {
    fprintf(notes, "  %s: %s\n", items[i].backend, items[i].reason);
  }
}

// Asks Tactus about each term by itself, so that one backend's devices do not cover for another's.
static void note_missing_terms(FILE *notes, char *selector) {
  for (char *term; (term = strsep(&selector, ";\"'`[](){}<>")) != NULL;) {
    uint32_t count = 0;
    if (strchr(term, '!') || !strchr(term, ':')) continue;
    if (tac_device_list(term, 0, NULL, &count) == TAC_OK && count == 0) note_missing(notes, term);
  }
}

tac_status_t selection_read(selection_t *selection) {
  tac_status_t status =
      tac_device_list(NULL, SELECTION_CAPACITY, selection->devices, &selection->count);
  if (status != TAC_OK) return status;
  if (selection->count > SELECTION_CAPACITY) selection->count = SELECTION_CAPACITY;

  const char *selector = getenv("TACTUS_DEVICE_SELECTOR");
  if (!selector || !*selector) selector = getenv("ONEAPI_DEVICE_SELECTOR");
  if (!selector) selector = "*:*";
  char *terms = strdup(selector);
  FILE *notes = fmemopen(selection->missing, sizeof selection->missing - 1, "w");
  if (!terms || !notes) abort();
  note_missing_terms(notes, terms);
  if (selection->count == 0 && ftell(notes) == 0) note_missing(notes, selector);
  fclose(notes);
  free(terms);
  return TAC_OK;
}

#include "exception.h"

#include <cstdio>
#include <exception>

bool exception_catch(void (*function)(void *data), void *data, char *out_what, size_t capacity) {
  try {
    function(data);
    return false;
  } catch (const std::exception &error) {
    std::snprintf(out_what, capacity, "%s", error.what());
  } catch (...) {
    std::snprintf(out_what, capacity, "something that is no std::exception");
  }
  return true;
}

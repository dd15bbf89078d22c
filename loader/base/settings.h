// Every environment variable that the loader reads. All are ignored in a set-uid process.
#ifndef TACTUS_LOADER_BASE_SETTINGS_H_
#define TACTUS_LOADER_BASE_SETTINGS_H_

#include "base/span.h"

// Which devices are listed; selector.h has the grammar. The second is read if the first is blank.
#define SETTING_SELECTOR "TACTUS_DEVICE_SELECTOR"
#define SETTING_ONEAPI_SELECTOR "ONEAPI_DEVICE_SELECTOR"
// Absolute folders, joined by ':', that are searched for adapters before the loader's own.
#define SETTING_ADAPTER_PATH "TACTUS_ADAPTER_PATH"
// host-clock, event-dependency or secondary-stream, for queues that do not choose.
#define SETTING_SUBMIT_TIME "TACTUS_SUBMIT_TIME"
// on, off or random: whether launches are batched, for queues made from now on.
#define SETTING_BATCH "TACTUS_BATCH"
// Explains loading and errors on standard error, unless it is 0, off, no or false.
#define SETTING_LOG "TACTUS_LOG"
// The file that receives a trace of every command, unless it is one of those words.
#define SETTING_TRACE "TACTUS_TRACE"
// Gives profiling queues exact times through CUPTI. One of those words keeps traces from it too.
#define SETTING_EXACT_TIMES "TACTUS_EXACT_TIMES"
// The CUPTI library to open, in place of a search for it.
#define SETTING_CUPTI "TACTUS_CUPTI"

// Drops the blanks, line ends, byte order mark and quotes around a value.
span_t setting_trim(span_t span);

// Letter case does not matter, and '_' or a blank stands for '-'.
bool setting_is_word(span_t span, const char *word);

// The variable's value as it is, or "".
const char *setting_get_whole(const char *name);

// The variable's value, trimmed. Its length is 0 if it is unset or blank.
span_t setting_get(const char *name);

// False if it is unset, blank, 0, off, no or false.
bool setting_is_on(const char *name);

#endif  // TACTUS_LOADER_BASE_SETTINGS_H_

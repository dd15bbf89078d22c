// The subcommands. Each gets the arguments from its own name on, and returns the exit code.
#ifndef TACTUS_TOOLS_COMMANDS_H_
#define TACTUS_TOOLS_COMMANDS_H_

#include "options.h"

extern const command_t ls_command;
extern const command_t run_command;
extern const command_t report_command;
extern const command_t check_command;
extern const command_t bench_command;

// What `check` and `bench` run in processes of their own. These have no summary, and no help.
extern const command_t load_command;
extern const command_t first_list_command;
extern const command_t driver_init_command;
extern const command_t traced_work_command;

#endif  // TACTUS_TOOLS_COMMANDS_H_

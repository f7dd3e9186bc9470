#pragma once

#include "planning_commands.hpp"
#include "running_commands.hpp"
#include "tuning_commands.hpp"

namespace splitplan::app {

Command completion_command();

inline std::vector<CommandGroup> all_commands() {
    return {planning_commands(), running_commands(), tuning_commands(), {"The shell", {completion_command()}}};
}

} // namespace splitplan::app

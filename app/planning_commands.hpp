#pragma once

#include "command.hpp"

namespace splitplan::app {

Command plan_command();
Command check_command();

inline CommandGroup planning_commands() { return {"Planning, with no GPU", {plan_command(), check_command()}}; }

} // namespace splitplan::app

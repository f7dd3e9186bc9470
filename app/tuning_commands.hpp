#pragma once

#include "command.hpp"

namespace splitplan::app {

inline CommandGroup tuning_commands() { return {"Tuning", {}}; }

} // namespace splitplan::app

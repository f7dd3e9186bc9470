#pragma once

// Problems and saved plans as users give them.

#include "lib/format/flag_filler.hpp"
#include "lib/tune/store/chooser.hpp"

namespace splitplan {

/// A record stands for the plan in it. One of a user's kernel is refused.
Json unwrap_record(Json json);

bool is_kernel_record(const Json& json);

/// These refuse any flag, since a saved plan fixes everything.
void require_no_flags(const Json& flags);
Plan read_plan(const Json& json, const Json& flags);

using Handler = std::function<Status(const Request&)>;

/// Takes the records of a user's kernel, which are otherwise refused.
using KernelRecordHandler = std::function<Status(const Json&)>;

/// `for_each_entry` for problems and plans. `flags` fill in the keys that a problem leaves out.
Status for_each_request(const Input& input, const Json& flags, const Handler& handle, const Complain& complain,
                        const std::function<void()>& idle = {}, const KernelRecordHandler& handle_record = {});

/// Refuses what nothing can run. Until the GPU is open, it also refuses what planning would without one.
void check_runnable(const Request& request, bool gpu_is_open);

} // namespace splitplan

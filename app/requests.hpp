#pragma once

// Where a command's problems come from: flags, `--plan` or `--problems`.

#include "app/command.hpp"
#include "lib/format/problem_fields.hpp"
#include "lib/tune/requests.hpp"

namespace splitplan::app {

inline constexpr Option problems_option{
    "problems", "FILE", "Many problems or plans, as JSON Lines, a JSON array or CSV; - is standard input",
    FileUse::read};
inline constexpr Option plan_option{"plan", "FILE", "A saved plan, in place of a problem; - is standard input",
                                    FileUse::read};
inline constexpr Option store_option{"store", "FILE", "Use the plans that tune has put in this store", FileUse::read};

/// Calls `handle` for each request and returns the worst status. `idle` is called before a read that may block.
Status for_each_request(const Arguments& arguments, const Handler& handle, const std::function<void()>& idle = {},
                        std::span<const ArrayType> inputs = {}, const KernelRecordHandler& handle_record = {});

} // namespace splitplan::app

#pragma once

#include "lib/output/table/record_writer.hpp"
#include "lib/tune/cases.hpp"
#include "lib/tune/user/configurations.hpp"

namespace splitplan {

/// Plans the cases on all cores, writes the plans in order, and says how many cases there are.
Status write_plans(const Cases& cases, RecordWriter& writer, const Complain& complain);

/// The same for the configurations of a user's kernel, which `shard` divides. Nothing is compiled, so the model's
/// splits are those of a kernel whose registers and static shared memory do not limit its occupancy.
Status write_configurations(const UserSetup& setup, const Cases& cases,
                            const std::function<Problem(const Request&)>& problem_in, const Shard& shard,
                            RecordWriter& writer, const Complain& complain);

} // namespace splitplan

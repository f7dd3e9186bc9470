#pragma once

// What `tune` and `sweep` share: their options, and printing their records.

#include "app/user_kernel.hpp"
#include "lib/tune/sweep.hpp"

namespace splitplan::app {

inline constexpr Option sweeps_option{
    "problems", "FILE", "Problems, plans or sweeps, as JSON Lines, a JSON array or CSV; - is standard input",
    FileUse::read};

inline constexpr Option kept_store_option{
    "store", "FILE", "Keep timings in this SQLite file, and time only what it lacks", FileUse::store};

inline constexpr Option timeout_option{
    .name = "timeout", .value = "TIME", .help = "A check or a sample that takes longer has hung", .usual = "60s"};

/// `timeout_option` for the commands that need a worker only for a user's kernel.
inline constexpr Option kernel_timeout_option{.name = "timeout",
                                              .value = "TIME",
                                              .help = "Your kernel has hung if a check takes longer",
                                              .usual = timeout_option.usual};

/// `own`, then the options of both commands.
std::vector<Option> measuring_options(std::vector<Option> own);

Cases read_cases(const Arguments& arguments, std::string_view default_op = {});
QueueSettings read_settings(const Arguments& arguments);

/// On SIGINT or SIGTERM it writes out what is finished, and then ends the process by that signal.
Status measure_cases(const Arguments& arguments, const Cases& cases, std::span<const Column> columns,
                     const Measurement& measurement, bool lone);

/// Those of a user's kernel. With `shards_sets`, each shard takes every case and a part of its configurations.
Cases read_cases(const KernelArguments& user, bool shards_sets, std::string_view default_op);
Shard read_shard(const Arguments& arguments);

using TunerAction = std::function<void(UserTuner&, u64 case_number)>;

/// It refers to `user`.
Measurement measurement_of(const KernelArguments& user, const TunerAction& act);

/// The settings of `run` and `bench` for a user's kernel.
QueueSettings settings_for(const KernelArguments& user, const Method& method);

/// The same for a store's problems, by the method of its latest row unless the options give another.
Status measure_again(const Arguments& arguments, const Refresh& refresh, std::span<const Column> columns,
                     const Measurement& measurement);

} // namespace splitplan::app

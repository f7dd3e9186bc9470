#include "app/measuring.hpp"

#include "app/gpu.hpp"

#include <csignal>
#include <iostream>

namespace splitplan::app {

namespace {

constexpr Option shard_option{"shard", "I/N", "Take every Nth case, from case I; I counts from 0"};
constexpr Option precision_option{
    .name = "precision", .value = "PERCENT", .help = "Stop once a median is known within this much", .usual = "0.5%"};
constexpr Option most_samples_option = samples_option("Or after this many samples", "25");

Status print_sweep(const QueueSettings& settings, const Measurement& measurement, RecordWriter& writer,
                   const std::function<Status(Sweep&)>& run) {
    std::optional<Progress> progress;
    const auto write = [&](const Json& record) {
        progress.reset();
        writer.write(record);
        writer.flush();
        if (!std::cout) {
            fail("cannot write to standard output");
        }
    };
    const auto complain = [&](std::string_view message) {
        progress.reset();
        print_error(message);
    };
    const auto finish = [&] {
        progress.reset();
        writer.finish();
    };
    std::optional<Sweep> sweep(
        std::in_place, settings, measurement,
        Sweep::Listener{write, complain, [&](std::string_view text) { progress.emplace(text); }});
    try {
        const Status status = run(*sweep);
        finish();
        return status;
    } catch (const Stopped& stopped) {
        finish();
        print_error(fmt::format("stopped after {}{}", sweep->pace().done(),
                                settings.store && !settings.refresh ? "; the same command resumes" : ""));
        // The worker ends first. A shell tells by the signal that it should stop its script too.
        sweep.reset();
        std::cout.flush();
        std::raise(stopped.signal);
        return Status::failed;
    } catch (const Error&) {
        finish();
        throw;
    }
}

} // namespace

std::vector<Option> measuring_options(std::vector<Option> own) {
    own.insert(own.end(), {sweeps_option,
                           kernel_option,
                           parameter_option,
                           custom_input_option,
                           expect_option,
                           kept_store_option,
                           {"retry", "", "Time again what the store has as faulted or hung"},
                           shard_option,
                           backend_option,
                           gpu_option,
                           cache_option,
                           launch_option,
                           precision_option,
                           most_samples_option,
                           timeout_option,
                           format_option});
    return own;
}

Shard read_shard(const Arguments& arguments) { return Shard::parse(arguments.text(shard_option.name).value_or("0/1")); }

Cases read_cases(const Arguments& arguments, std::string_view default_op) {
    return {arguments.sweep(), arguments.text(sweeps_option.name), read_shard(arguments), default_op};
}

QueueSettings read_settings(const Arguments& arguments) {
    const GpuChoice gpu(arguments);
    if (arguments.text("retry") && !arguments.text("store")) {
        refuse("retry: it needs a store; give store, or leave retry out");
    }
    return {.worker = {.backend = gpu.backend,
                       .gpu_index = gpu.index,
                       .method = {read_method(arguments, most_samples_option, gpu.backend == BackendKind::emulator),
                                  parse_percentage("precision", arguments.value(precision_option))},
                       .budget_s = parse_if_given("budget", arguments.text("budget"), parse_duration),
                       .timeout_s = parse_duration("timeout", arguments.value(timeout_option))},
            .store = arguments.text("store"),
            .retry = arguments.text("retry").has_value()};
}

Status measure_cases(const Arguments& arguments, const Cases& cases, std::span<const Column> columns,
                     const Measurement& measurement, bool lone) {
    const QueueSettings settings = read_settings(arguments);
    RecordWriter writer(output_format(arguments), columns, lone);
    return print_sweep(settings, measurement, writer, [&](Sweep& sweep) { return sweep.run(cases); });
}

Cases read_cases(const KernelArguments& user, bool shards_sets, std::string_view default_op) {
    const Arguments& arguments = user.arguments();
    const Shard shard = shards_sets ? Shard{} : read_shard(arguments);
    const std::string& op = user.setup().file.op;
    return user.custom()
               ? Cases(*user.custom(), shard)
               : Cases(arguments.sweep(), arguments.text(sweeps_option.name), shard, op.empty() ? default_op : op);
}

Measurement measurement_of(const KernelArguments& user, const TunerAction& act) {
    const auto drive = [&user, act](const Json& labels, const Request& request, CaseQueue& queue,
                                    const UserTuner::Listener& listener) {
        UserTuner tuner(user.setup(), user.problem_in(request), queue, labels, listener);
        act(tuner, labels["case"].get<u64>());
    };
    return {.drive = drive, .user = user.setup().kernel};
}

QueueSettings settings_for(const KernelArguments& user, const Method& method) {
    const GpuChoice gpu(user.arguments());
    return {.worker = {.backend = gpu.backend,
                       .gpu_index = gpu.index,
                       .method = {method},
                       .timeout_s = parse_duration("timeout", user.arguments().value(timeout_option)),
                       .user = user.setup().kernel}};
}

Status measure_again(const Arguments& arguments, const Refresh& refresh, std::span<const Column> columns,
                     const Measurement& measurement) {
    const Shard shard = read_shard(arguments);
    QueueSettings settings = read_settings(arguments);
    settings.refresh = true;
    const Conditions& conditions = refresh.latest_conditions();
    if (!arguments.text("cache")) {
        settings.worker.method.cache = parse_name<CacheState>("cache", conditions.cache);
    }
    if (!arguments.text("launch")) {
        settings.worker.method.launch = parse_name<LaunchMode>("launch", conditions.launch);
    }
    RecordWriter writer(output_format(arguments), columns, false);
    return print_sweep(settings, measurement, writer, [&](Sweep& sweep) { return sweep.run(refresh, shard); });
}

} // namespace splitplan::app

#include "lib/measure/bench.hpp"
#include "app/commands/all.hpp"
#include "app/gpu.hpp"
#include "app/measuring.hpp"
#include "app/requests.hpp"
#include "lib/base/embedded.hpp"
#include "lib/measure/worker/compilers.hpp"
#include "lib/output/table/step_writer.hpp"

#include <nlohmann/json.hpp>

#include <iostream>
#include <sstream>

namespace splitplan::app {

namespace {

/// The first three are `OutputFormat`'s.
enum class BenchFormat : std::uint8_t { json, table, csv, gbench };
constexpr Names names_of(BenchFormat) { return name_list<"json", "table", "csv", "gbench">; }

constexpr Option median_samples_option = samples_option("How many samples the median is taken over", "15");

constexpr Option chain_option{"chain", "", "As --total, and also time all the calls back to back in one graph"};

constexpr auto bench_columns = std::to_array<Column>({
    {"name", "/name"},
    {"verified", "/verified"},
    {"splits", "/plan/split/splits"},
    {"time_us", "/time_us"},
    {"spread", "/spread"},
    {"floor_us", "/floor_us"},
    {"floor_share", "/floor_share"},
    {"gbs", "/gbs"},
    {"none_us", "/policies/none/time_us"},
    {"factor_us", "/policies/factor/time_us"},
    {"flash_attention_us", "/policies/flash-attention/time_us"},
    {"modes_us", "/modes"},
    {"runtime_us", "/runtime/time_us"},
    {"backend", "/machine/backend"},
    {"device", "/plan/device/name"},
    {"choice", "/plan/choice/from", ColumnKind::remark},
    {"recommended_splits", "/plan/recommended/split/splits", ColumnKind::remark},
    {"speedup", "/plan/recommended/speedup", ColumnKind::remark},
    {"older", "/plan/choice/older", ColumnKind::remark},
    {"problem", "/plan/problem", ColumnKind::problem},
});

/// `--device` alone says where to run the suite; any other flag of a problem starts a problem.
bool names_a_problem(const Arguments& arguments) {
    const Json flags = arguments.problem();
    return arguments.text("problems") || arguments.text("plan") || flags.size() > flags.count("device");
}

std::string suite_text(bool emulated) {
    const std::string_view path = emulated ? "emulator.jsonl" : "gpu.jsonl";
    return std::string(std::ranges::find(embedded_suites(), path, &EmbeddedFile::path)->text);
}

Status bench_kernel(const Arguments& arguments, BenchFormat format) {
    const KernelArguments user(arguments, {});
    std::optional<Store> store;
    if (const auto path = arguments.text(store_option.name)) {
        store.emplace(*path, Store::Mode::read);
    }
    const bool emulated = GpuChoice(arguments).backend == BackendKind::emulator;
    CaseQueue queue(settings_for(user, read_method(arguments, median_samples_option, emulated)));
    const Store* const tuned = store ? &*store : nullptr;
    if (format == BenchFormat::gbench) {
        return write_gbench(user, queue, tuned);
    }
    StepWriter writer(static_cast<OutputFormat>(format), user_columns, !arguments.text("problems"),
                      arguments.text(total_option.name).has_value());
    const Status worst = user.for_each_problem([&](const UserSetup& setup, const Problem& problem) {
        const auto write = [&](const Json& record) {
            writer.write(problem, record);
            writer.flush();
        };
        Status status = Status::ok;
        UserTuner(setup, problem, queue, Json::object(), listener_for(write, status)).bench(tuned);
        return status;
    });
    writer.finish(worst, print_error);
    return worst;
}

Status bench_main(const Arguments& arguments) {
    const BenchFormat format = arguments.choice<BenchFormat>("format").value_or(BenchFormat::json);
    const bool with_chain = arguments.text(chain_option.name).has_value();
    const bool with_total = with_chain || arguments.text(total_option.name);
    if (with_total && format == BenchFormat::gbench) {
        refuse("{}: Google Benchmark's JSON has no place for it; use format json, table or csv",
               with_chain ? "chain" : "total");
    }
    if (has_kernel(arguments, name_list<"input", "timeout">)) {
        if (with_chain) {
            refuse("chain: it times splitplan's own kernels only; use total with your kernel");
        }
        return bench_kernel(arguments, format);
    }
    const bool lone = names_a_problem(arguments) && !arguments.text("problems");
    std::optional<StepWriter> writer;
    if (format != BenchFormat::gbench) {
        writer.emplace(static_cast<OutputFormat>(format), bench_columns, lone, with_total);
    }
    Compilers compilers;
    compilers.start_all();
    LazySession gpu(arguments);
    const Method method = read_method(arguments, median_samples_option, gpu.emulated());
    const Chooser chooser(arguments.text("store"));
    const bool with_policies = !arguments.text("plan_only");
    BenchmarkDriver driver(writer ? nullptr : &std::cout);
    std::optional<Bench> bench;
    u64 started = 0;

    const Handler measure = [&](const Request& request) {
        const Choice choice = chooser.choose(request, gpu.profiles_for(request));
        const Plan& plan = choice.plan;
        if (!bench) {
            bench.emplace(gpu.session(), compilers, method, driver);
            if (with_chain) {
                bench->start_chain();
            }
        }
        Json record = [&] {
            const Progress progress(fmt::format("[{}] checking and timing {}", ++started, label_of(plan.problem)));
            // A saved plan holds its device's limits but no costs, which only the other policies need.
            Profile profile = gpu.profiles().find(std::holds_alternative<Plan>(request) ? "" : plan.problem.device);
            profile.device = plan.device;
            return bench->measure(plan, profile, with_policies);
        }();
        record["plan"] = choice_to_json(choice);
        if (writer) {
            writer->write(plan.problem, record);
            writer->flush();
        }
        if (record.contains("error")) {
            print_error(fmt::format("wrong result: {}", record["error"].get<std::string>()));
            return Status::failed;
        }
        return Status::ok;
    };
    std::stringbuf suite(suite_text(gpu.emulated()));
    const Status status = names_a_problem(arguments) ? for_each_request(arguments, measure)
                                                     : for_each_request(Input(suite, "the built-in suite"),
                                                                        arguments.problem(), measure, print_error);
    if (writer) {
        if (with_chain && bench && status == Status::ok) {
            const Progress progress("timing the chain");
            writer->set_chain(bench->measure_chain());
        }
        writer->finish(status, print_error);
    }
    return status;
}

} // namespace

Command bench_command() {
    return {"bench",
            "Check a plan, then time it beside the read floor and the other policies or modes.",
            "  splitplan bench --format table                 (a short built-in suite)\n"
            "  splitplan bench --op argmax --shape 8x151936 --axes 1\n"
            "  splitplan bench --dim 1Mi --splits 64 --cache warm --launch stream\n"
            "  splitplan bench --op dispatch --global 1921x1081 --local 32x8\n"
            "  splitplan bench --kernel my_sum.json --shape 8x1Mi --axes 1 --store tuned.db\n"
            "  splitplan bench --problems problems.jsonl --format csv\n"
            "  splitplan shapes config.json | splitplan bench --problems - --chain --format table",
            true,
            {problems_option,
             plan_option,
             kernel_option,
             parameter_option,
             custom_input_option,
             expect_option,
             kernel_timeout_option,
             backend_option,
             gpu_option,
             store_option,
             cache_option,
             launch_option,
             median_samples_option,
             {"plan_only", "", "Do not time the fixed policies, or the other modes"},
             total_option,
             chain_option,
             {"format", "FORMAT", "json (default), table, csv or gbench (Google Benchmark's own JSON)"}},
            bench_main,
            {},
            "BENCHMARK_OUT"};
}

} // namespace splitplan::app

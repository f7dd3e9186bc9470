#include "app/commands/all.hpp"
#include "app/gpu.hpp"
#include "app/input_files.hpp"
#include "app/measuring.hpp"
#include "app/output_guard.hpp"
#include "app/requests.hpp"
#include "lib/base/host/npy.hpp"
#include "lib/measure/bench.hpp"
#include "lib/measure/check.hpp"
#include "lib/reference/elements.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr u64 shown_elements = 8;

constexpr Option output_option{
    "output", "FILE",
    "A .npy file for each output, in order; written only if the result is right; - is standard output",
    FileUse::replaced};
constexpr Option seed_option{.name = "seed", .value = "N", .help = "The seed of the random inputs", .usual = "1"};

constexpr auto run_columns = std::to_array<Column>({
    {"name", "/name"},
    {"verified", "/verified"},
    {"backend", "/machine/backend"},
    {"splits", "/plan/split/splits"},
    {"dtype", "/outputs/0/dtype"},
    {"shape", "/outputs/0/shape"},
    {"first_values", "/outputs/0/first_values"},
    {"recommended_splits", "/plan/recommended/split/splits", ColumnKind::remark},
    {"speedup", "/plan/recommended/speedup", ColumnKind::remark},
    {"problem", "/plan/problem", ColumnKind::problem},
});

/// The buffers that are written, which must be as many as the files for them if there are any.
std::vector<Buffer> outputs_of(const Arguments& arguments, const Problem& problem) {
    guard_profile(arguments, output_option, problem.device);
    std::vector<Buffer> outputs = buffers_of(problem);
    std::erase_if(outputs, [](const Buffer& buffer) { return buffer.access != Access::write; });
    if (const std::size_t files = arguments.all("output").size(); files != 0 && files != outputs.size()) {
        refuse("output: {} files given; the operation has {}", files, outputs.size());
    }
    return outputs;
}

/// What JSON cannot hold exactly stays text: NaN, infinities, complex numbers and 128-bit integers.
Json element_to_json(DType type, const std::byte* element) {
    const std::string text = format_element(type, element);
    if (text == "-0") { // It would be read as an integer, which has one zero.
        return -0.0;
    }
    return size_of(type) < 16 && Json::accept(text) ? Json::parse(text) : Json(text);
}

/// Adds the next output to the record, and writes its file if the result is right.
void deliver(const Arguments& arguments, const Buffer& buffer, std::span<const std::byte> bytes, Json& record) {
    Json values = Json::array();
    const u64 size = size_of(buffer.dtype);
    for (u64 at = 0; at < std::min(shown_elements, bytes.size() / size); ++at) {
        values.push_back(element_to_json(buffer.dtype, bytes.data() + at * size));
    }
    if (const auto paths = arguments.all("output"); record["verified"] == true && !paths.empty()) {
        write_npy(paths[record["outputs"].size()], buffer.dtype, buffer.shape, bytes);
    }
    record["outputs"].push_back(
        {{"name", buffer.name}, {"dtype", name_of(buffer.dtype)}, {"shape", buffer.shape}, {"first_values", values}});
}

Status run_kernel(const Arguments& arguments, InputFiles& files, RecordWriter& writer) {
    const KernelArguments user(arguments, {&output_option, 1}, &files);
    user.kernel().seed = arguments.size(seed_option);
    CaseQueue queue(settings_for(user, {.cache = CacheState::warm, .launch = LaunchMode::stream, .samples = 1}));
    const auto run_problem = [&](const UserSetup& setup, const Problem& problem) {
        const std::vector<Buffer> outputs = outputs_of(arguments, problem);
        if (!user.custom()) {
            user.kernel().inputs = files.take_all(buffers_of(problem));
        }
        const auto write = [&](const Json& timed) {
            Json record = Json::object();
            for (const char* const key : {"name", "verified", "status", "error", "kernel", "parameters",
                                          "checked_against", "plan", "machine"}) {
                if (timed.contains(key)) {
                    record[key] = timed[key];
                }
            }
            for (std::size_t at = 0; const std::string& bytes : queue.supervisor().outputs()) {
                deliver(arguments, outputs[at++], std::as_bytes(std::span(bytes)), record);
            }
            writer.write(record);
            writer.flush();
        };
        Status status = Status::ok;
        UserTuner(setup, problem, queue, Json::object(), listener_for(write, status)).check();
        return status;
    };
    return user.for_each_problem(run_problem, files.types());
}

Status run_one(const Arguments& arguments, const Request& request, InputFiles& files, LazySession& gpu,
               RecordWriter& writer) {
    static_cast<void>(outputs_of(arguments, problem_of(request)));
    const std::vector<Buffer> buffers = buffers_of(problem_of(request));
    HostBuffers data = files.take_all(buffers);
    const TestbedOptions options{.seed = arguments.size(seed_option)};

    const Plan plan = plan_for(request, gpu.profiles_for(request));
    gpu.session().require_memory(total_bytes(buffers));
    const Program program(gpu.session(), plan);
    Testbed testbed(gpu.session(), plan.problem, std::move(data), options);
    const auto error = testbed.find_error(plan, program);

    Json record{{"name", label_of(plan.problem)}, {"verified", !error}};
    if (error) {
        record["error"] = *error;
        print_error(fmt::format("wrong result: {}", *error));
    }
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        if (buffers[at].access == Access::write) {
            deliver(arguments, buffers[at], testbed.host()[at].span(), record);
        }
    }
    record["plan"] = plan_to_json(plan);
    record["machine"] = machine_to_json(gpu.session());
    writer.write(record);
    writer.flush();
    return error ? Status::failed : Status::ok;
}

Status run_main(const Arguments& arguments) {
    const bool many = arguments.text("problems").has_value();
    if (many && !(arguments.all("input").empty() && arguments.all("output").empty())) {
        refuse("problems: contradicts input and output, which belong to one problem; leave them out");
    }
    if (!arguments.all("input").empty() && arguments.text("seed")) {
        refuse("seed: contradicts input, since nothing is generated; leave seed out");
    }
    RecordWriter writer(output_format(arguments), run_columns, !many, stream_beside(arguments, output_option));
    LazySession gpu(arguments);
    InputFiles files(arguments);
    try {
        const Handler handle = [&](const Request& request) { return run_one(arguments, request, files, gpu, writer); };
        const Status status = has_kernel(arguments, name_list<"timeout">)
                                  ? run_kernel(arguments, files, writer)
                                  : for_each_request(arguments, handle, {}, files.types());
        writer.finish();
        return status;
    } catch (const Error& error) {
        throw Error(error.status(), files.with_names(error));
    }
}

} // namespace

Command run_command() {
    return {
        "run",
        "Run a problem and check the result against a higher-precision reference.",
        "  splitplan run --op sum --shape 64x4096 --axes -1 --dtype bf16\n"
        "  splitplan run --op argmax --axes 1 --input logits.npy --output tokens.npy\n"
        "  splitplan run --plan plan.json --backend emulator\n"
        "  splitplan run --kernel my_sum.json --shape 8x1Mi --axes 1 --parameter BLOCK=256",
        true,
        {{"input", "FILE", "A .npy file for each input, in order; it gives the shape and type (default: random values)",
          FileUse::read},
         output_option,
         seed_option,
         problems_option,
         plan_option,
         kernel_option,
         parameter_option,
         expect_option,
         kernel_timeout_option,
         backend_option,
         gpu_option,
         format_option},
        run_main};
}

} // namespace splitplan::app

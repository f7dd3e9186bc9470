#include "output.hpp"
#include "requests.hpp"
#include "running_commands.hpp"
#include "splitplan/bench/bench.hpp"
#include "splitplan/io/npy.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planner.hpp"
#include "splitplan/verify/elements.hpp"
#include "splitplan/verify/trial.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr u64 shown_elements = 8;

constexpr auto columns = std::to_array<Column>({
    {"name", "/name"},
    {"verified", "/verified"},
    {"backend", "/machine/backend"},
    {"splits", "/plan/split/splits"},
    {"dtype", "/outputs/0/dtype"},
    {"shape", "/outputs/0/shape"},
    {"first_values", "/outputs/0/first_values"},
});

std::vector<Array> read_inputs(std::span<const std::string> paths) {
    std::vector<Array> arrays;
    for (const std::string& path : paths) {
        std::ifstream file = open_input("input", path);
        try {
            arrays.push_back(read_npy(file));
        } catch (const Error& error) {
            refuse("input: {}: {}", in_quotes(path), error.what());
        }
    }
    return arrays;
}

void require_match(const Buffer& buffer, const Array& array, const std::string& path) {
    if (!array.dtype && !array.holds(buffer.dtype)) {
        refuse("dtype: {} holds raw {}-byte items; name their type with --dtype {}", in_quotes(path), array.item_bytes,
               array.item_bytes == 2 ? "bf16" : "i128 or u128");
    }
    if (!array.holds(buffer.dtype)) {
        refuse("dtype: {} contradicts {}, which holds {}; leave dtype out or convert the file", name_of(buffer.dtype),
               in_quotes(path), name_of(array.dtype.value_or(buffer.dtype)));
    }
    if (array.shape != buffer.shape) {
        refuse("shape: {} contradicts {}, which is {}; leave shape out", python_tuple(buffer.shape), in_quotes(path),
               python_tuple(array.shape));
    }
    if (!buffer.contiguous) {
        refuse("strides: {} is read in C order; leave strides out", in_quotes(path));
    }
}

/// The positions of the buffers with this access, which must be as many as `paths` if there are any.
std::vector<std::size_t> positions_of(std::span<const Buffer> buffers, Access access,
                                      std::span<const std::string> paths) {
    std::vector<std::size_t> positions;
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        if (buffers[at].access == access) {
            positions.push_back(at);
        }
    }
    if (!paths.empty() && paths.size() != positions.size()) {
        refuse("{}: {} files given; the operation has {}", access == Access::read ? "input" : "output", paths.size(),
               positions.size());
    }
    return positions;
}

Json describe_output(const Buffer& buffer, const HostMemory& memory) {
    Json values = Json::array();
    const u64 size = size_of(buffer.dtype);
    for (u64 at = 0; at < std::min(shown_elements, memory.size() / size); ++at) {
        // What JSON cannot hold exactly stays text: NaN, infinities, complex numbers and 128-bit integers.
        const std::string text = format_element(buffer.dtype, memory.data() + at * size);
        values.push_back(size < 16 && Json::accept(text) ? Json::parse(text) : Json(text));
    }
    return {{"name", buffer.name}, {"dtype", name_of(buffer.dtype)}, {"shape", buffer.shape}, {"first_values", values}};
}

Status run_one(const Arguments& arguments, const Request& request, std::vector<Array> arrays, LazySession& gpu,
               RecordWriter& writer) {
    const Problem* const problem = std::get_if<Problem>(&request);
    const std::vector<Buffer> buffers = buffers_of(problem != nullptr ? *problem : std::get<Plan>(request).problem);
    const auto input_paths = arguments.all("input");
    const auto output_paths = arguments.all("output");
    const std::vector<std::size_t> inputs = positions_of(buffers, Access::read, input_paths);
    const std::vector<std::size_t> outputs = positions_of(buffers, Access::write, output_paths);
    HostBuffers data;
    for (std::size_t at = 0; at < arrays.size(); ++at) {
        require_match(buffers[inputs[at]], arrays[at], input_paths[at]);
        data.push_back(std::move(arrays[at].data));
    }
    const TrialOptions options{.seed = arguments.size("seed", 0, ~u64{0}).value_or(TrialOptions{}.seed)};

    const Plan plan = gpu.plan(request);
    gpu.session().require_memory(total_bytes(buffers));
    const Program program(gpu.session(), plan);
    Trial trial(gpu.session(), plan.problem, std::move(data), options);
    const auto error = trial.find_error(plan, program);

    Json record{{"name", label_of(plan.problem)}, {"verified", !error}};
    if (error) {
        record["error"] = *error;
        print_error(fmt::format("wrong result: {}", *error));
    }
    for (std::size_t at = 0; at < outputs.size(); ++at) {
        const Buffer& buffer = buffers[outputs[at]];
        record["outputs"].push_back(describe_output(buffer, trial.host()[outputs[at]]));
        if (!error && !output_paths.empty()) {
            write_npy(output_paths[at], buffer.dtype, buffer.shape, trial.host()[outputs[at]].span());
        }
    }
    record["plan"] = plan_to_json(plan);
    record["machine"] = machine_to_json(gpu.session());
    writer.write(record);
    writer.flush();
    return error ? Status::failed : Status::ok;
}

Status run(const Arguments& arguments) {
    const bool many = arguments.text("problems").has_value();
    if (many && !(arguments.all("input").empty() && arguments.all("output").empty())) {
        refuse("problems: contradicts input and output, which belong to one problem; leave them out");
    }
    if (!arguments.all("input").empty() && arguments.text("seed")) {
        refuse("seed: contradicts input, since nothing is generated; leave seed out");
    }
    RecordWriter writer(output_format(arguments), columns, !many);
    LazySession gpu(arguments);
    std::vector<Array> arrays = read_inputs(arguments.all("input"));
    std::vector<ArrayType> types;
    std::ranges::transform(arrays, std::back_inserter(types),
                           [](const Array& array) { return ArrayType{array.shape, array.dtype}; });
    const Status status = for_each_request(
        arguments,
        [&](const Request& request) { return run_one(arguments, request, std::exchange(arrays, {}), gpu, writer); }, {},
        types);
    writer.finish();
    return status;
}

} // namespace

Command run_command() {
    return {"run",
            "Run a problem and check the result against a higher-precision reference.",
            "  splitplan run --op sum --shape 64x4096 --axes -1 --dtype bf16\n"
            "  splitplan run --op argmax --axes 1 --input logits.npy --output tokens.npy\n"
            "  splitplan run --plan plan.json --backend emulator",
            true,
            {{"input", "FILE",
              "A .npy file for each input, in order; it gives the shape and type (default: random values)"},
             {"output", "FILE", "A .npy file for each output, in order; written only if the result is right"},
             {"seed", "N", "The seed of the random inputs"},
             problems_option,
             plan_option,
             backend_option,
             gpu_option,
             format_option},
            run};
}

} // namespace splitplan::app

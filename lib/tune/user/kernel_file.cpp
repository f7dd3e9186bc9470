#include "lib/tune/user/kernel_file.hpp"

#include "lib/base/identifiers.hpp"
#include "lib/base/numbers.hpp"
#include "lib/format/fields.hpp"
#include "lib/ops/operation_type.hpp"
#include "lib/planner/custom_operation.hpp"
#include "lib/tune/grid.hpp"
#include "lib/tune/range.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace splitplan {

namespace {

constexpr auto kernel_file_keys =
    std::to_array<std::string_view>({"source", "op", "dtype", "buffers", "tolerance", "sizes", "parameters", "splits",
                                     "restrictions", "align", "workspace", "zeroed", "launches"});
constexpr auto step_keys = std::to_array<std::string_view>({"name", "grid", "block", "shared_bytes", "arguments"});

/// A list of one may be written without its brackets.
Json list_at(const Fields& fields, std::string_view key) {
    const Json* const value = fields.find(key);
    return value == nullptr ? Json::array() : (value->is_array() ? *value : Json::array({*value}));
}

std::vector<std::string> texts_at(const Fields& fields, std::string_view key) {
    std::vector<std::string> texts;
    for (const Json& item : list_at(fields, key)) {
        if (item.is_null()) {
            refuse("{}: null is no value; take it out of the list", key);
        }
        const Json holder{{key, item}};
        texts.emplace_back(trimmed(Fields(key, holder).need(key, &Fields::text)));
    }
    return texts;
}

std::vector<Expression> expressions_at(const Fields& fields, std::string_view key, const std::string& prefix = "") {
    std::vector<Expression> expressions;
    for (const std::string& text : texts_at(fields, key)) {
        expressions.emplace_back(prefix + std::string(key), text);
    }
    return expressions;
}

std::vector<i64> parameter_values(std::string_view key, std::span<const std::string> lists) {
    std::vector<std::string_view> items;
    for (const std::string& list : lists) {
        std::ranges::copy(split_values(key, list), std::back_inserter(items));
    }
    std::ranges::replace(items, std::string_view("true"), std::string_view("1"));
    std::ranges::replace(items, std::string_view("false"), std::string_view("0"));
    std::vector<i64> values = distinct_values(key, items, max_sweep_cases);
    if (values.empty()) {
        refuse("{}: it has no value; give one or more", key);
    }
    for (const i64 value : values) {
        if (std::abs(static_cast<double>(value)) >= Formula::limit) {
            refuse("{}: {} is too large; stay below 2^53", key, value);
        }
    }
    return values;
}

/// Calls `visit` for each key of an object that may be left out.
void for_each_name(const Fields& file, std::string_view key,
                   const std::function<void(const Fields&, const std::string&)>& visit) {
    if (const Json* const object = file.find(key)) {
        const Fields fields(key, *object);
        for (const auto& item : object->items()) {
            require_identifier(key, item.key());
            visit(fields, item.key());
        }
    }
}

KernelFile::Argument read_argument(const std::string& key, const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) {
        return {.buffer = text};
    }
    const DType type = parse_dtype(key, trimmed(std::string_view(text).substr(0, colon)));
    if (kind_of(type) == Kind::complex) {
        refuse("{}: {} is complex; pass its parts as two numbers", key, in_quotes(text));
    }
    return {.type = type, .number = Expression(key, std::string(trimmed(std::string_view(text).substr(colon + 1))))};
}

KernelFile::Step read_step(const Json& json, std::size_t number) {
    const std::string prefix = fmt::format("launches[{}].", number);
    const Fields fields("launch", json);
    fields.allow_only(step_keys);
    KernelFile::Step step{std::string(trimmed(fields.need("name", &Fields::text))),
                          expressions_at(fields, "grid", prefix), expressions_at(fields, "block", prefix),
                          Expression(prefix + "shared_bytes", fields.text("shared_bytes").value_or("0"))};
    for (const auto& [key, count] : {std::pair{"grid", step.grid.size()}, {"block", step.block.size()}}) {
        if (count == 0 || count > 3) {
            refuse("{}{}: it has {} sizes; give 1 to 3", prefix, key, count);
        }
    }
    for (const std::string& text : texts_at(fields, "arguments")) {
        step.arguments.push_back(read_argument(prefix + "arguments", text));
    }
    return step;
}

/// The operation takes numbers for shapes, where the file may have expressions of its sizes.
Operation read_custom(const Fields& fields, const Scope& sizes) {
    Json buffers = list_at(fields, "buffers");
    for (std::size_t at = 0; at < buffers.size(); ++at) {
        if (const Fields buffer("buffer", buffers[at]); buffer.has("shape") && buffer.need("shape").is_array()) {
            Json shape = Json::array();
            for (const Expression& size : expressions_at(buffer, "shape", fmt::format("buffers[{}].", at))) {
                shape.push_back(size.size(sizes, 0));
            }
            buffers[at]["shape"] = shape;
        }
    }
    const Json problem{{"buffers", buffers}};
    return custom_operation_type().read(custom_op, Fields("problem", problem));
}

void read_operation_keys(const Fields& fields, KernelFile& file) {
    file.op = canonical_name(fields.text("op").value_or(""));
    file.dtype = fields.dtype("dtype");
    if (file.op == custom_op) {
        if (file.dtype) {
            refuse("dtype: each buffer of a custom operation has its own; leave it out");
        }
        file.custom = read_custom(fields, file.sizes);
        file.tolerance = fields.real("tolerance");
        if (!(file.tolerance.value_or(0) >= 0 && file.tolerance.value_or(0) < 1)) {
            refuse("tolerance: {} is out of range; give a share from 0 to below 1", file.tolerance.value_or(0));
        }
        return;
    }
    for (const std::string_view key : {"buffers", "tolerance"}) {
        if (fields.has(key)) {
            refuse(R"({}: the operation decides that; leave it out, or add "op": "custom")", key);
        }
    }
}

KernelFile kernel_file_from(const Json& json, const std::filesystem::path& folder) {
    const Fields fields("kernel file", json);
    fields.allow_only(kernel_file_keys);
    KernelFile file{.source = folder / fields.need("source", &Fields::text),
                    .restrictions = expressions_at(fields, "restrictions"),
                    .align = {"align", fields.text("align").value_or("1")},
                    .workspace = {"workspace", fields.text("workspace").value_or("0")},
                    .zeroed = texts_at(fields, "zeroed")};
    for_each_name(fields, "sizes", [&](const Fields& sizes, const std::string& name) {
        file.sizes[name] = static_cast<double>(sizes.need(name, &Fields::size));
    });
    for_each_name(fields, "parameters", [&](const Fields& parameters, const std::string& name) {
        file.parameters.push_back({name, parameter_values(name, texts_at(parameters, name))});
    });
    read_operation_keys(fields, file);
    if (const std::vector<std::string> counts = texts_at(fields, "splits"); !counts.empty()) {
        file.splits = parse_distinct_sizes("splits", counts, 1);
    }
    for (const Json& launch : list_at(fields, "launches")) {
        file.launches.push_back(read_step(launch, file.launches.size()));
    }
    if (file.launches.empty()) {
        refuse("launches: there is none; list each kernel with its name, grid, block and arguments");
    }
    // This kind of JSON sorts its keys, whose order means nothing.
    const Json call{fields.need("launches"), file.zeroed, file.sizes, fields.text("workspace").value_or("0")};
    file.call_text = nlohmann::json(call).dump();
    return file;
}

} // namespace

std::vector<const Expression*> KernelFile::call_expressions() const {
    std::vector all{&workspace};
    const auto add = [&](const Expression& expression) { all.push_back(&expression); };
    for (const Step& step : launches) {
        std::ranges::for_each(step.grid, add);
        std::ranges::for_each(step.block, add);
        add(step.shared_bytes);
        for (const Argument& argument : step.arguments) {
            if (argument.number) {
                add(*argument.number);
            }
        }
    }
    return all;
}

KernelFile read_kernel_file(const std::string& path) {
    if (std::ranges::count(name_list<".hip", ".cu", ".cpp">, std::filesystem::path(path).extension().string()) != 0) {
        refuse("kernel: {} is a source; give the JSON file that names it and its launches (see docs/own-kernel.md)",
               in_quotes(path));
    }
    const Json json = read_json_file("kernel", path);
    try {
        return kernel_file_from(json, std::filesystem::path(path).parent_path());
    } catch (const Error& error) {
        throw Error(error.status(), fmt::format("kernel: {}: {}", in_quotes(path), error.what()));
    }
}

std::vector<KernelFile::Parameter> with_settings(std::vector<KernelFile::Parameter> parameters,
                                                 std::span<const std::string> settings) {
    std::vector<std::string_view> names;
    std::ranges::transform(parameters, std::back_inserter(names), &KernelFile::Parameter::name);
    std::map<std::string_view, std::vector<std::string>> lists;
    for (const std::string_view setting : settings) {
        const std::size_t equals = setting.find('=');
        const std::string_view name = trimmed(setting.substr(0, equals));
        if (equals == std::string_view::npos) {
            refuse("parameter: {} has no value; write it as NAME=VALUES", in_quotes(setting));
        }
        const auto found = std::ranges::find(parameters, name, &KernelFile::Parameter::name);
        if (found == parameters.end()) {
            refuse("parameter: the kernel file has no {}; {}", in_quotes(name),
                   names.empty() ? "it has none" : suggest(name, names));
        }
        lists[name].emplace_back(setting.substr(equals + 1));
        found->values = parameter_values(name, lists[name]);
    }
    return parameters;
}

} // namespace splitplan

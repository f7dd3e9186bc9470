#include "lib/tune/user/problem_names.hpp"

#include "lib/format/fields.hpp"
#include "lib/ops/operation_type.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

namespace splitplan {

namespace {

/// A list such as `shape` gives `shape_0`, `shape_1` and so on.
void add_numbers(const Json& keys, Scope& scope) {
    for (const auto& [key, value] : keys.items()) {
        if (value.is_number() || value.is_boolean()) {
            scope[key] = value.is_number() ? value.get<double>() : static_cast<double>(value.get<bool>());
        }
        for (std::size_t at = 0; value.is_array() && at < value.size() && value[at].is_number(); ++at) {
            scope[fmt::format("{}_{}", key, at)] = value[at].get<double>();
        }
    }
}

void add_new_name(std::string_view key, const std::string& name, double value, Scope& scope) {
    if (name == "splits" || name == "chunk" || !scope.emplace(name, value).second) {
        refuse("{}: {} already means something for this problem; choose another name", key, in_quotes(name));
    }
}

void check_constraints(const KernelFile& file, const Problem& problem) {
    const Constraints& asked = problem.constraints;
    const auto given = std::to_array<std::pair<std::string_view, bool>>({
        {"block_size", asked.block_size.has_value()},
        {"finish", asked.finish.has_value()},
        {"batch_invariant", asked.batch_invariant},
        {"variable_batch", asked.variable_batch},
        {"overlap", problem.overlap},
        {"tile", !asked.tile.empty()},
        {"blocks_per_cu", asked.blocks_per_cu.has_value()},
        {"policy", asked.policy == Policy::flash_attention},
    });
    for (const auto& [key, is_given] : given) {
        if (is_given) {
            refuse("{}: that is up to your kernel and its file; leave it out", key);
        }
    }
    if (!takes_split(file) && (asked.splits || asked.chunk || !file.splits.empty())) {
        refuse("splits: no launch of the kernel file uses splits or chunk; use them there, or give neither");
    }
    check_without_device(problem);
}

} // namespace

Scope sizes_of(const KernelFile& file, const Problem& problem, const Device& device) {
    const OperationType& type = problem.operation.type();
    Scope scope{{"compute_units", device.compute_units}, {"wave_size", device.wave_size}};
    add_numbers(json_of(type.write(problem.operation)), scope);
    if (const auto tiles = type.tiles(problem.operation)) {
        scope["length"] = static_cast<double>(length_to_split(problem).value_or(0));
        scope["outputs"] = static_cast<double>(
            std::accumulate(tiles->outputs.begin(), tiles->outputs.end(), tiles->batches, saturating_multiply));
    }
    for (const auto& [name, value] : file.sizes) {
        add_new_name("sizes", name, value, scope);
    }
    return scope;
}

std::size_t buffer_number(std::string_view key, std::string_view name, const Problem& problem) {
    std::vector<std::string_view> names;
    std::ranges::transform(buffers_of(problem), std::back_inserter(names), &Buffer::name);
    names.emplace_back("workspace");
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        refuse("{}: {} is no buffer; use one of {}{}", key, in_quotes(name), join(names),
               key == "zeroed" ? "" : R"(, or give a number with its type, as in "i32: splits")");
    }
    return found - names.begin();
}

bool takes_split(const KernelFile& file) {
    return std::ranges::any_of(file.call_expressions(), [](const Expression* each) { return uses_split(*each); });
}

bool fixes_split(const Constraints& constraints) {
    return constraints.policy != Policy::automatic || constraints.splits || constraints.chunk;
}

Problem with_split(const KernelFile& file, Problem problem, const Split& split) {
    Constraints& constraints = problem.constraints = {};
    if (takes_split(file) && split.splits != 0) {
        constraints.splits = split.splits;
        if (split.splits > 1) {
            constraints.chunk = split.chunk;
            constraints.policy =
                ceil_div(split.length, split.chunk) == split.splits ? Policy::automatic : Policy::padded;
        }
    }
    return complete(std::move(problem));
}

void check_kernel_file(const KernelFile& file, const Problem& problem) {
    check_constraints(file, problem);
    Scope scope = sizes_of(file, problem, {});
    for (const KernelFile::Parameter& parameter : file.parameters) {
        add_new_name("parameters", parameter.name, 0, scope);
    }
    file.align.require_names(scope);
    if (length_to_split(problem)) {
        scope["splits"] = scope["chunk"] = 0;
    }
    std::ranges::for_each(file.restrictions, [&](const Expression& each) { each.require_names(scope); });
    std::ranges::for_each(file.call_expressions(), [&](const Expression* each) { each->require_names(scope); });
    for (const KernelFile::Step& step : file.launches) {
        for (const KernelFile::Argument& argument : step.arguments) {
            if (!argument.number) {
                buffer_number("arguments", argument.buffer, problem);
            }
        }
    }
    const std::vector<Buffer> buffers = buffers_of(problem);
    for (const std::string& name : file.zeroed) {
        const std::size_t number = buffer_number("zeroed", name, problem);
        if (number < buffers.size() && buffers[number].access == Access::read) {
            refuse("zeroed: {} is an input; name only outputs and the workspace", in_quotes(name));
        }
    }
}

} // namespace splitplan

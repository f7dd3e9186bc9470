#include "lib/output/export/header.hpp"

#include "lib/base/identifiers.hpp"
#include "lib/format/fields.hpp"
#include "lib/output/export/header_parameters.hpp"
#include "lib/output/export/header_preamble.hpp"
#include "lib/planner/kernel_family.hpp"
#include "lib/tune/store/keys.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planning.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <set>

namespace splitplan {

namespace {

/// The keys that the length and the output's shape stand for, and those whose defaults follow from them.
constexpr auto size_keys =
    std::to_array({"shape", "batch", "heads", "head_dim", "kv_len", "m", "n", "k", "scale", "pages"});

/// The widest alignment that a chunk's own is taken to be meant: a cache line of f32.
constexpr u64 widest_granule = 32;

std::vector<u64> sizes_of(const Record& result) {
    const std::vector<Buffer> buffers = buffers_of(result.problem);
    std::vector<u64> sizes = std::ranges::find(buffers, Access::write, &Buffer::access)->shape;
    sizes.insert(sizes.begin(), result.split.length);
    return sizes;
}

/// The rows of one function.
struct Table {
    Json kind;
    std::map<std::vector<u64>, const Record*> rows;
};

bool is_invariant(const Table& table) { return table.kind.contains("batch_invariant"); }

/// Leaves out the rows that split a length otherwise than its first row does.
void keep_one_split_per_length(Table& table) {
    const Record* first = nullptr;
    for (auto row = table.rows.begin(); row != table.rows.end();) {
        const Split& split = row->second->split;
        first = first != nullptr && first->split.length == split.length ? first : row->second;
        row = split == first->split ? std::next(row) : table.rows.erase(row);
    }
}

/// The chunk that the model gave every row, or 0. Where sequences of several lengths share a call, only a constant
/// chunk keeps each one's result apart from the others.
u64 constant_chunk(const Table& table) {
    const u64 chunk = table.rows.begin()->second->split.chunk;
    const auto has_it = [&](const auto& row) {
        const Constraints& asked = row.second->problem.constraints;
        const bool count_is_free = asked.policy == Policy::automatic && !asked.splits && asked.max_splits <= u64{0};
        return row.second->split.chunk == chunk && (count_is_free || asked.chunk);
    };
    return std::ranges::all_of(table.rows, has_it) ? chunk : 0;
}

/// What a record's table has in common: all of the problem that its sizes do not give.
Json table_kind(const Record& record, const std::vector<u64>& sizes) {
    Json kind = record.kernel ? parse_json(problem_key(record.problem)) : kernel_problem(record.problem);
    std::ranges::for_each(size_keys, [&](const char* size_key) { kind.erase(size_key); });
    if (std::ranges::all_of(buffers_of(record.problem), &Buffer::is_contiguous)) {
        kind.erase("strides");
    }
    if (const auto buffers = kind.find("buffers"); buffers != kind.end()) {
        for (Json& buffer : *buffers) {
            if (buffer["shape"] == std::vector(sizes.begin() + 1, sizes.end())) {
                buffer.erase("shape");
            }
        }
    }
    kind["output_rank"] = sizes.size() - 1;
    if (record.kernel) {
        kind["kernel"] = kernel_label(record);
    }
    return kind;
}

std::vector<Table> tables_of(const Records& winners) {
    std::map<std::string, Table> by_kind;
    for (const Record* const winner : winners) {
        std::vector<u64> sizes = sizes_of(*winner);
        Json kind = table_kind(*winner, sizes);
        Table& table = by_kind[to_text(kind)];
        table.kind = std::move(kind);
        table.rows.emplace(std::move(sizes), winner);
    }
    std::vector<Table> tables;
    for (auto& [key, table] : by_kind) {
        if (is_invariant(table)) {
            keep_one_split_per_length(table);
        }
        tables.push_back(std::move(table));
    }
    return tables;
}

/// For each table the operation, the type and a user's kernel, then whatever tells it from others with those.
std::vector<std::string> function_names(std::span<const Table> tables) {
    const auto base_of = [](const Table& table) {
        return to_text(table.kind["op"]) + to_text(table.kind.value("dtype", Json(""))) +
               std::filesystem::path(table.kind.value("kernel", "")).stem().string();
    };
    const auto trait = [](const std::string& base, const auto& item) {
        return base + item.key() + to_text(item.value());
    };
    std::map<std::string, std::size_t> tables_with;
    for (const Table& table : tables) {
        const std::string base = base_of(table);
        ++tables_with[base];
        for (const auto& item : table.kind.items()) {
            ++tables_with[trait(base, item)];
        }
    }
    std::vector<std::string> names;
    std::set<std::string> taken;
    std::map<std::string, u64> repeats;
    for (const Table& table : tables) {
        const std::string base = base_of(table);
        std::string words = base;
        for (const auto& item : table.kind.items()) {
            if (tables_with[trait(base, item)] != tables_with[base]) {
                words += fmt::format(" {} {}", item.key(), item.value().is_boolean() ? "" : to_text(item.value()));
            }
        }
        const std::string plain = identifier_from(words);
        std::string& name = names.emplace_back(plain);
        while (!taken.insert(name).second) {
            name = fmt::format("{}_{}", plain, ++repeats[plain] + 1);
        }
    }
    return names;
}

std::string row_text(std::span<const u64> sizes, const Record& result) {
    const Constraints& constraints = result.problem.constraints;
    const Split& split = result.split;
    u64 granule = std::lcm(constraints.align.value_or(1), split.splits > 1 ? std::gcd(split.chunk, widest_granule) : 1);
    if (const u64 step = kernels_for(result.problem).step(result.problem); split.chunk % step == 0) {
        granule = std::lcm(granule, step);
    }
    if (result.kernel) { // Its steps are unknown here, but a chunk that it ran with is a whole number of them.
        granule = split.splits != 0 ? std::max<u64>(split.chunk, 1) : 1;
    }
    const u64 least_chunk = constraints.policy == Policy::factor ? 0 : constraints.min_size.value_or(0);
    const u64 block_size =
        result.kernel ? 0 : Fields("schedule", parse_json(result.schedule)).size("block_size").value_or(0);
    return fmt::format("    {{{{{}}}, {}, {}, {{{}, {}, {}, {}, {:.3f}, true}}}},\n", fmt::join(sizes, ", "), granule,
                       least_chunk, std::max<u64>(split.splits, 1), split.chunk, block_size,
                       string_literal(result.schedule), result.timing ? result.time_us() : 0.0);
}

std::string parameter_text(const std::string& name, const Json& value) {
    constexpr double integer_limit = 0x1p63;
    const double real = value.is_number() ? value.get<double>() : (value == true ? 1 : 0);
    const i64 integer =
        std::abs(real) >= integer_limit ? 0 : (value.is_number_integer() ? value.get<i64>() : static_cast<i64>(real));
    return fmt::format("{{{}, {}, {:#}, {}}}, ", string_literal(name), integer, real,
                       string_literal(value.is_string() ? value.get<std::string>() : to_text(value)));
}

/// The parameters of each row. The compiler fills a row up with null names, of which each has one at least.
std::string parameters_text(const Table& table, std::string_view name) {
    std::string rows;
    std::size_t most = 0;
    for (const auto& [sizes, result] : table.rows) {
        const Json parameters = parse_json(result->schedule);
        most = std::max(most, parameters.size());
        rows += "    {";
        for (const auto& [key, value] : parameters.items()) {
            rows += parameter_text(key, value);
        }
        rows += "{}},\n";
    }
    return fmt::format("inline constexpr Parameter {}_parameters[][{}] = {{\n{}}};\n", name, most + 1, rows);
}

std::string table_text(const Table& table, std::string_view name) {
    std::vector<std::string> parameters{"length"};
    while (parameters.size() < table.rows.begin()->first.size()) {
        parameters.push_back(fmt::format("output_{}", parameters.size() - 1));
    }
    std::string text =
        fmt::format("\nnamespace detail {{\ninline constexpr Row<{}> {}_rows[] = {{\n", parameters.size(), name);
    for (const auto& [sizes, result] : table.rows) {
        text += row_text(sizes, *result);
    }
    text += "};\n";
    const Record& first = *table.rows.begin()->second;
    if (!length_to_split(first.problem)) {
        parameters.front() = "0";
    }
    const std::string sizes = fmt::format("{{{}}}", fmt::join(parameters, ", "));
    std::erase(parameters, "0");
    std::string call = fmt::format("choose(detail::{}_rows, {}, {})", name, table.rows.size(), sizes);
    if (first.kernel) {
        text += parameters_text(table, name);
        call = fmt::format("choose_with_parameters(detail::{0}_rows, detail::{0}_parameters, {1})", name, sizes);
    } else if (is_invariant(table)) {
        call = fmt::format("choose_invariant(detail::{}_rows, {}, {})", name, sizes, constant_chunk(table));
    }
    return text + fmt::format("}} // namespace detail\n\n// {}\nconstexpr {} {}({}{}) {{\n    return detail::{};\n}}\n",
                              to_text(table.kind), first.kernel ? "KernelChoice" : "Choice", name,
                              parameters.empty() ? "" : "Size ", fmt::join(parameters, ", Size "), call);
}

void check_namespace(std::string_view name) {
    for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 2) {
        end = name.find("::", start);
        require_identifier("namespace", name.substr(start, end - start));
    }
}

} // namespace

std::string write_header(const Records& winners, std::string_view name_space) {
    check_namespace(name_space);
    std::string text =
        fmt::format("// Written by splitplan {} export. Each function takes the length of the split axis, then the "
                    "output's shape.\n\n#pragma once\n\nnamespace {} {{\n\n{}",
                    SPLITPLAN_VERSION, name_space, header_preamble);
    if (std::ranges::any_of(winners, [](const Record* winner) { return winner->kernel.has_value(); })) {
        text += header_parameters;
    }
    const std::vector<Table> tables = tables_of(winners);
    const std::vector<std::string> names = function_names(tables);
    for (std::size_t at = 0; at < tables.size(); ++at) {
        text += table_text(tables[at], names[at]);
    }
    return text + fmt::format("\n}} // namespace {}\n", name_space);
}

} // namespace splitplan

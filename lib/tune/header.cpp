#include "splitplan/tune/header.hpp"

#include "splitplan/json/problem.hpp"
#include "splitplan/plan/planner.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <set>

namespace splitplan {

namespace {

constexpr std::string_view preamble = R"(using Size = unsigned long long;

// Split i covers [i * chunk, min((i + 1) * chunk, length)).
struct Choice {
    Size splits;
    Size chunk;
    Size block_size;
    const char* schedule; // The plan's schedule, as JSON.
    double time_us;       // As measured; 0 if these sizes were not.
    bool exact;           // False if these sizes are not in the table.
};

namespace detail {

template <int Rank>
struct Row {
    Size sizes[Rank]; // The length, then the output's shape.
    Size granule;
    Size least_chunk;
    Choice choice;
};

constexpr double ratio(Size a, Size b) {
    const double quotient = static_cast<double>(a > 0 ? a : 1) / static_cast<double>(b > 0 ? b : 1);
    return quotient < 1 ? 1 / quotient : quotient;
}

constexpr Size divide_up(Size a, Size b) { return a / b + (a % b != 0 ? 1 : 0); }

// Sizes that are not in the table take the split count of the row that is nearest by ratio, with chunks that cover
// their own length.
template <int Rank, int Count>
constexpr Choice choose(const Row<Rank> (&rows)[Count], const Size (&sizes)[Rank]) {
    int nearest = 0;
    double least_distance = 0;
    for (int row = 0; row < Count; ++row) {
        bool same = true;
        double distance = 1;
        for (int axis = 0; axis < Rank; ++axis) {
            same = same && rows[row].sizes[axis] == sizes[axis];
            distance *= ratio(rows[row].sizes[axis], sizes[axis]);
        }
        if (same) {
            return rows[row].choice;
        }
        if (row == 0 || distance < least_distance) {
            nearest = row;
            least_distance = distance;
        }
    }
    const Row<Rank>& row = rows[nearest];
    const Size length = sizes[0] > 0 ? sizes[0] : 1;
    const Size even = divide_up(length, row.choice.splits);
    const Size chunk = divide_up(even > row.least_chunk ? even : row.least_chunk, row.granule) * row.granule;
    return {divide_up(length, chunk), chunk, row.choice.block_size, row.choice.schedule, 0, false};
}

} // namespace detail
)";

/// The keys that the length and the output's shape stand for, and those whose defaults follow from them.
constexpr auto size_keys =
    std::to_array({"shape", "batch", "heads", "head_dim", "kv_len", "m", "n", "k", "scale", "pages"});

/// The widest alignment that a chunk's own is taken to be meant: a cache line of f32.
constexpr u64 widest_granule = 32;

/// The problem's keys that are set, less those which only steer the choice.
Json kind_and_sizes(Problem problem) {
    const Constraints& all = problem.constraints;
    Constraints kept{.batch_invariant = all.batch_invariant, .tile = all.tile, .blocks_per_cu = all.blocks_per_cu};
    problem.constraints = std::move(kept);
    const bool contiguous = std::ranges::all_of(buffers_of(problem), &Buffer::contiguous);
    const Json keys = problem_to_json(problem);
    Json json = Json::object();
    for (const auto& [key, value] : keys.items()) {
        if (!value.is_null() && value != false && key != "name" && key != "policy" &&
            !(key == "strides" && contiguous)) {
            json[key] = value;
        }
    }
    return json;
}

std::vector<u64> sizes_of(const SavedResult& result) {
    const std::vector<Buffer> buffers = buffers_of(result.problem);
    std::vector<u64> sizes = std::ranges::find(buffers, Access::write, &Buffer::access)->shape;
    sizes.insert(sizes.begin(), result.split.length);
    return sizes;
}

/// The rows of one function.
struct Table {
    Json kind;
    std::map<std::vector<u64>, const SavedResult*> rows;
};

std::vector<Table> tables_of(const BestResults& results) {
    std::map<std::string, Table> by_kind;
    for (const std::string& key : results.keys()) {
        const SavedResult& result = *results.find(key);
        std::vector<u64> sizes = sizes_of(result);
        Json kind = kind_and_sizes(result.problem);
        std::ranges::for_each(size_keys, [&](const char* size_key) { kind.erase(size_key); });
        kind["output_rank"] = sizes.size() - 1;
        Table& table = by_kind[to_text(kind)];
        table.kind = std::move(kind);
        table.rows.emplace(std::move(sizes), &result);
    }
    std::vector<Table> tables;
    std::ranges::transform(by_kind, std::back_inserter(tables), [](auto& entry) { return std::move(entry.second); });
    return tables;
}

bool is_word_character(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; }

/// The letters and digits of `text`, with one underscore for each gap.
std::string identifier_from(std::string_view text) {
    std::string name;
    for (const char character : text) {
        if (is_word_character(character) || (!name.empty() && name.back() != '_')) {
            name += is_word_character(character) ? character : '_';
        }
    }
    return name.substr(0, name.find_last_not_of('_') + 1);
}

/// The operation and the type, then whatever tells the table from others with those two.
std::string function_name(const Table& table, std::span<const Table> all) {
    const auto base = [](const Table& each) {
        return to_text(each.kind["op"]) + to_text(each.kind.value("dtype", Json("")));
    };
    std::string words = base(table);
    for (const auto& item : table.kind.items()) {
        const auto differs = [&](const Table& other) {
            return base(other) == base(table) && other.kind.value(item.key(), Json()) != item.value();
        };
        if (std::ranges::any_of(all, differs)) {
            words += fmt::format(" {} {}", item.key(), item.value().is_boolean() ? "" : to_text(item.value()));
        }
    }
    return identifier_from(words);
}

std::string row_text(std::span<const u64> sizes, const SavedResult& result) {
    const Constraints& constraints = result.problem.constraints;
    const Split& split = result.split;
    u64 granule = std::lcm(constraints.align.value_or(1), split.splits > 1 ? std::gcd(split.chunk, widest_granule) : 1);
    if (!constraints.tile.empty() && split.chunk % constraints.tile.back() == 0) {
        granule = std::lcm(granule, constraints.tile.back());
    }
    const u64 least_chunk = constraints.policy == Policy::factor ? 0 : constraints.min_size.value_or(0);
    const u64 block_size = Fields("schedule", parse_json(result.schedule)).size("block_size").value_or(0);
    return fmt::format("    {{{{{}}}, {}, {}, {{{}, {}, {}, {:?}, {:.3f}, true}}}},\n", fmt::join(sizes, ", "), granule,
                       least_chunk, split.splits, split.chunk, block_size, result.schedule,
                       result.timing ? result.time_us() : 0.0);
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
    return text + fmt::format("}};\n}} // namespace detail\n\n// {0}\nconstexpr Choice {1}(Size {2}) {{\n"
                              "    return detail::choose(detail::{1}_rows, {{{3}}});\n}}\n",
                              to_text(table.kind), name, fmt::join(parameters, ", Size "), fmt::join(parameters, ", "));
}

void check_namespace(std::string_view name) {
    for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 2) {
        end = name.find("::", start);
        const std::string_view part = name.substr(start, end - start);
        if (part.empty() || std::isdigit(static_cast<unsigned char>(part.front())) != 0 ||
            !std::ranges::all_of(part, [](char each) { return is_word_character(each) || each == '_'; })) {
            refuse("namespace: {} is no C++ name; give one such as tuned or my::kernels", in_quotes(name));
        }
    }
}

} // namespace

std::string header_key(const Problem& problem) { return to_text(kind_and_sizes(problem)); }

std::string write_header(const BestResults& results, std::string_view name_space) {
    check_namespace(name_space);
    std::string text =
        fmt::format("// Written by splitplan {} export. Each function takes the length of the split axis, then the "
                    "output's shape.\n\n#pragma once\n\nnamespace {} {{\n\n{}",
                    SPLITPLAN_VERSION, name_space, preamble);
    const std::vector<Table> tables = tables_of(results);
    std::set<std::string> taken;
    for (const Table& table : tables) {
        const std::string plain = function_name(table, tables);
        std::string name = plain;
        for (int number = 2; !taken.insert(name).second; ++number) {
            name = fmt::format("{}_{}", plain, number);
        }
        text += table_text(table, name);
    }
    return text + fmt::format("\n}} // namespace {}\n", name_space);
}

} // namespace splitplan

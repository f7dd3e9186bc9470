#include "lib/tune/range.hpp"

#include "lib/base/numbers.hpp"
#include "splitplan/plan/names.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace splitplan {

namespace {

std::vector<std::string_view> split_at(char separator, std::string_view text) {
    std::vector<std::string_view> parts;
    for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
        end = text.find(separator, start);
        parts.push_back(trimmed(text.substr(start, end - start)));
    }
    return parts;
}

} // namespace

Range::Range(std::string_view field, std::string_view text) {
    std::vector<std::string_view> parts = split_at(':', text);
    if (parts.size() < 2 || parts.size() > 3 || std::ranges::count(parts, "") != 0) {
        refuse("{}: {} is no range; write FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:*FACTOR", field, in_quotes(text));
    }
    parts.emplace_back("1");
    first_ = parse_integer(field, parts[0]);
    const i64 last = parse_integer(field, parts[1]);
    if (last < first_) {
        refuse("{}: the range {} is empty; put its smaller end first", field, in_quotes(text));
    }
    multiplies_ = parts[2].starts_with('*');
    step_ = parse_size(field, parts[2].substr(multiplies_ ? 1 : 0));
    if (multiplies_ ? step_ < 2 || first_ < 1 : step_ == 0) {
        refuse("{}: the range {} never ends; {}", field, in_quotes(text),
               multiplies_ ? "start at 1 or more, with a factor of 2 or more" : "give a step of 1 or more");
    }
    if (!multiplies_) {
        size_ = (static_cast<u64>(last) - static_cast<u64>(first_)) / step_ + 1;
        return;
    }
    for (u64 value = first_; value <= static_cast<u64>(last) / step_; value *= step_) {
        ++size_;
    }
}

i64 Range::operator[](u64 number) const {
    auto value = static_cast<u64>(first_);
    if (!multiplies_) {
        return static_cast<i64>(value + number * step_);
    }
    for (; number > 0; --number) {
        value *= step_;
    }
    return static_cast<i64>(value);
}

double parse_duration(std::string_view field, std::string_view text) {
    constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
        {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
    const std::size_t digits = text.find_last_of("0123456789.") + 1;
    const auto* const unit =
        std::ranges::find(units, canonical_name(text.substr(digits)), [](const auto& each) { return each.first; });
    if (digits == 0 || unit == units.end() || parse_real(field, text.substr(0, digits)) <= 0) {
        refuse("{}: {} is no duration; give one above zero, such as 500ms, 2s or 5m", field, in_quotes(text));
    }
    return parse_real(field, text.substr(0, digits)) * unit->second;
}

double parse_percentage(std::string_view field, std::string_view text) {
    const std::string_view typed = trimmed(text);
    if (!typed.ends_with('%') || typed.starts_with('-')) {
        refuse("{}: {} is no percentage; give one with its sign, such as 5%", field, in_quotes(text));
    }
    return parse_real(field, typed.substr(0, typed.size() - 1)) / 100;
}

Shard Shard::parse(std::string_view text) {
    const std::vector<std::string_view> parts = split_at('/', text);
    const Shard shard =
        parts.size() == 2 ? Shard{parse_size("shard", parts[0]), parse_size("shard", parts[1])} : Shard{0, 0};
    if (shard.index >= shard.count) {
        refuse("shard: {} is none; give I/N with I from 0 to N - 1, such as 0/4", in_quotes(text));
    }
    return shard;
}

std::vector<i64> distinct_values(std::string_view field, std::span<const std::string_view> items, u64 most) {
    std::vector<i64> values;
    std::set<i64> seen;
    for (const std::string_view item : items) {
        const bool is_range = item.find(':') != std::string_view::npos;
        const Range range(field, is_range ? std::string(item) : fmt::format("{0}:{0}", parse_integer(field, item)));
        if (range.size() > most - values.size()) {
            refuse("{}: more than {} values; give fewer", field, most);
        }
        for (u64 at = 0; at < range.size(); ++at) {
            if (seen.insert(range[at]).second) {
                values.push_back(range[at]);
            }
        }
    }
    return values;
}

std::vector<u64> parse_distinct_sizes(std::string_view field, std::span<const std::string> lists, u64 usual) {
    constexpr u64 max_values = 4096;
    std::vector<std::string_view> items;
    for (const std::string& list : lists) {
        const std::vector<std::string_view> more = split_list(field, list);
        if (more.empty()) {
            refuse("{}: the list is empty; give a number, or several with commas", field);
        }
        items.insert(items.end(), more.begin(), more.end());
    }
    const std::vector<i64> values = distinct_values(field, items, max_values);
    if (!values.empty() && std::ranges::min(values) < 1) {
        refuse("{}: {} is not allowed; give 1 or more", field, std::ranges::min(values));
    }
    return values.empty() ? std::vector{usual} : std::vector<u64>(values.begin(), values.end());
}

} // namespace splitplan

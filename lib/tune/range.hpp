#pragma once

// Values as people type them for tuning. `field` names the value in a refusal.

#include "splitplan/plan/arithmetic.hpp"

#include <span>
#include <string>
#include <vector>

namespace splitplan {

/// `1:64`, `0:100:25` or `512:8k:*2`. It includes its last value if a step lands on it.
class Range {
public:
    Range(std::string_view field, std::string_view text);

    [[nodiscard]] u64 size() const { return size_; }
    [[nodiscard]] i64 operator[](u64 number) const;

private:
    i64 first_ = 0;
    u64 step_ = 1;
    bool multiplies_ = false;
    u64 size_ = 1;
};

/// The values of some numbers and ranges, each once, in the order given.
std::vector<i64> distinct_values(std::string_view field, std::span<const std::string_view> items, u64 most);

/// The same for lists of sizes; or `usual` if there is no list.
std::vector<u64> parse_distinct_sizes(std::string_view field, std::span<const std::string> lists, u64 usual);

/// `2`, `2s`, `500ms`, `1.5m` or `1h`, in seconds.
double parse_duration(std::string_view field, std::string_view text);

/// `5%` as 0.05. The sign is required, since `5` and `0.05` could each mean either.
double parse_percentage(std::string_view field, std::string_view text);

/// Every `count`th case, from case `index`. Dealing in turn gives each shard as many large cases as any other.
struct Shard {
    u64 index = 0;
    u64 count = 1;

    /// From `I/N`.
    static Shard parse(std::string_view text);

    [[nodiscard]] bool holds(u64 case_number) const { return case_number % count == index; }

    /// How many of the first `cases` it holds.
    [[nodiscard]] u64 share_of(u64 cases) const { return cases / count + (cases % count > index ? 1 : 0); }
};

} // namespace splitplan

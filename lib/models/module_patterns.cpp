#include "lib/models/module_patterns.hpp"

#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <regex>

namespace splitplan::model {

namespace {

constexpr std::string_view regex_mark = "re:";

// Each is tried on every weight of every layer.
constexpr std::size_t max_pattern_characters = 4096;
constexpr std::size_t max_matcher_characters = 65536;

/// Transformers takes regular expressions with no mark among its plain names.
bool looks_like_regex(std::string_view pattern) {
    return pattern.starts_with(".*") || pattern.find_first_of("\\^$|(+") != std::string_view::npos;
}

std::function<bool(const std::string&)> regex_matcher(std::string_view key, std::string_view pattern) {
    try {
        // Backtracking, which is the default, takes exponential time on some patterns.
        const std::regex regex(pattern.begin(), pattern.end(),
                               std::regex::ECMAScript | std::regex_constants::__polynomial);
        return [regex](const std::string& name) {
            return std::regex_search(name, regex, std::regex_constants::match_continuous);
        };
    } catch (const std::regex_error&) {
        refuse("{}: {} is not a regular expression that splitplan can read; correct it, or list plain names", key,
               in_quotes(pattern));
    }
}

std::function<bool(const std::string&)> wildcard_matcher(std::string_view pattern) {
    return [itself = std::string(pattern), inside = std::string(pattern) + ".*"](const std::string& name) {
        return fnmatch(itself.c_str(), name.c_str(), 0) == 0 || fnmatch(inside.c_str(), name.c_str(), 0) == 0;
    };
}

} // namespace

void ModulePatterns::add(std::string_view key, std::string_view pattern, std::size_t number) {
    const bool is_regex = pattern.starts_with(regex_mark) || looks_like_regex(pattern);
    if (is_regex) {
        pattern.remove_prefix(pattern.starts_with(regex_mark) ? regex_mark.size() : 0);
    } else if (const std::size_t last = pattern.find_last_not_of(".*"); last != std::string_view::npos) {
        pattern = pattern.substr(0, last + 1);
        pattern.remove_prefix(pattern.find_first_not_of('.'));
    }
    if (!is_regex && pattern.find_first_of("*?[") == std::string_view::npos) {
        names_.emplace(pattern, number);
        return;
    }
    matcher_characters_ += pattern.size();
    if (pattern.size() > max_pattern_characters || matcher_characters_ > max_matcher_characters) {
        refuse("{}: past the limit of {} characters for a pattern, or {} for all; list plain names instead", key,
               max_pattern_characters, max_matcher_characters);
    }
    matchers_.emplace_back(is_regex ? regex_matcher(key, pattern) : wildcard_matcher(pattern), number);
}

std::optional<std::size_t> ModulePatterns::find_by_parts(std::string_view name) const {
    std::optional<std::size_t> found;
    std::size_t longest = 0;
    const auto part_end = [&](std::size_t from) { return std::min(name.find('.', from), name.size()); };
    for (std::size_t start = 0; start < name.size(); start = part_end(start) + 1) {
        for (std::size_t end = start; end < name.size();) {
            end = part_end(end + 1);
            if (const auto entry = names_.find(name.substr(start, end - start));
                entry != names_.end() && end - start > longest) {
                found = entry->second;
                longest = end - start;
            }
        }
    }
    return found;
}

std::optional<std::size_t> ModulePatterns::find(std::span<const std::string> names) const {
    for (const std::string& name : names) {
        if (const auto number = find_by_parts(name)) {
            return number;
        }
    }
    for (const auto& [matches, number] : matchers_) {
        if (std::ranges::any_of(names, std::cref(matches))) {
            return number;
        }
    }
    return std::nullopt;
}

} // namespace splitplan::model

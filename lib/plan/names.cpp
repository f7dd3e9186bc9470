#include "splitplan/plan/names.hpp"

#include "splitplan/plan/error.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace splitplan {

namespace {

constexpr std::size_t longest_quotation = 80;

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at <= b.size(); ++at) {
            const std::size_t replaced = diagonal + (letter == b[at - 1] ? 0 : 1);
            diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
        }
    }
    return row.back();
}

} // namespace

std::string canonical_name(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    std::string name(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
    for (char& letter : name) {
        letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return name;
}

std::string join(Names names, std::string_view separator) {
    std::string text;
    for (const std::string_view& name : names) {
        text.append(&name == names.data() ? "" : separator).append(name);
    }
    return text;
}

std::string in_quotes(std::string_view text) {
    std::string quoted = "'";
    for (const char letter : text.substr(0, longest_quotation)) {
        const auto byte = static_cast<unsigned char>(letter);
        quoted += std::iscntrl(byte) != 0 ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
    }
    return quoted + (text.size() > longest_quotation ? "...'" : "'");
}

std::string suggest(std::string_view text, Names names) {
    const std::string typed = canonical_name(text.substr(0, longest_quotation));
    const auto distance = [&](std::string_view name) {
        const std::string choice = canonical_name(name);
        return typed.size() > 2 && choice.starts_with(typed) ? 0 : edit_distance(typed, choice);
    };
    const auto nearest = std::ranges::min_element(names, {}, distance);
    if (nearest != names.end() && distance(*nearest) <= std::min<std::size_t>(3, (typed.size() + 1) / 2)) {
        return fmt::format("did you mean '{}'? Choices: {}", *nearest, join(names));
    }
    return "use one of " + join(names);
}

std::size_t find_name(std::string_view field, std::string_view text, Names names) {
    const auto found = std::ranges::find(names, canonical_name(text), canonical_name);
    if (found == names.end()) {
        refuse("{}: {} is unknown; {}", field, in_quotes(text), suggest(text, names));
    }
    return static_cast<std::size_t>(found - names.begin());
}

} // namespace splitplan

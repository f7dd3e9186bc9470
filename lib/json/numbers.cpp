#include "splitplan/json/numbers.hpp"

#include "splitplan/plan/names.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace splitplan {

namespace {

constexpr double largest_exact_integer = 0x1p53;

template <class Number>
std::errc parse_whole_text(std::string_view text, Number& number) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number); // NOLINT(*-stringview-data-usage)
    return stop == end ? error : std::errc::invalid_argument;
}

/// Removes a suffix such as `k`, `Mi` or `GiB`, and returns what it multiplies by.
u64 take_suffix(std::string& digits) {
    const std::size_t at = digits.find_first_of("kmgt");
    if (at == std::string::npos) {
        return 1;
    }
    const std::string_view rest = std::string_view(digits).substr(at + 1);
    if (!rest.empty() && rest != "i" && rest != "ib") {
        return 1;
    }
    const u64 scale = u64{1024} << (10 * std::string_view("kmgt").find(digits[at]));
    digits = trimmed(std::string_view(digits).substr(0, at));
    return scale;
}

std::vector<std::string_view> split_items(std::string_view field, std::string_view text, bool at_times_signs) {
    std::string_view rest = trimmed(text);
    if ((rest.starts_with('[') && rest.ends_with(']')) || (rest.starts_with('(') && rest.ends_with(')'))) {
        rest = trimmed(rest.substr(1, rest.size() - 2));
        rest.remove_suffix(rest.size() > 1 && rest.ends_with(',') ? 1 : 0);
        if (rest.empty()) {
            return {};
        }
    }
    constexpr std::string_view times = "\u00d7";
    std::vector<std::string_view> items;
    for (;;) {
        const std::size_t end = at_times_signs ? std::min(rest.find_first_of(",xX"), rest.find(times)) : rest.find(',');
        const std::string_view item = items.emplace_back(trimmed(rest.substr(0, end)));
        if (item.empty()) {
            refuse("{}: {} lacks a {}", field, in_quotes(text),
                   at_times_signs ? "number; write a list as 8x4096, 8,4096 or [8, 4096]"
                                  : "value; write a list as 1,2,4");
        }
        if (item.size() == 3 && item.starts_with('0') && item[1] != '.' && items.size() > 1) {
            refuse("{}: {} looks like a number with separators; a comma starts a new item, so leave them out", field,
                   in_quotes(text));
        }
        if (end == std::string_view::npos) {
            return items;
        }
        rest.remove_prefix(end + (rest.substr(end).starts_with(times) ? times.size() : 1));
    }
}

} // namespace

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

u64 parse_size(std::string_view field, std::string_view text) {
    std::string digits;
    for (const char character : trimmed(text)) {
        if (character != '_' && (character != '+' || !digits.empty())) {
            digits += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
        }
    }
    const u64 scale = take_suffix(digits);
    if (u64 whole = 0; parse_whole_text(digits, whole) == std::errc{}) {
        return checked_multiply(whole, scale, field);
    }
    double real = 0;
    const std::errc error = parse_whole_text(digits, real);
    real *= static_cast<double>(scale);
    if (error == std::errc::invalid_argument || std::isnan(real)) {
        refuse("{}: {} is not a number; give a whole number such as 4096", field, in_quotes(text));
    }
    if (digits.starts_with('-')) {
        refuse("{}: {} is negative; give a whole number without a sign", field, in_quotes(text));
    }
    if (error != std::errc{} || real >= 0x1p64) {
        refuse("{}: {} overflows 64 bits; give a smaller number", field, in_quotes(text));
    }
    if (real != std::floor(real)) {
        refuse("{}: {} is fractional; give a whole number", field, in_quotes(text));
    }
    if (real >= largest_exact_integer) {
        refuse("{}: {} is too large to be exact in this form; write out its digits", field, in_quotes(text));
    }
    return static_cast<u64>(real);
}

i64 parse_integer(std::string_view field, std::string_view text) {
    text = trimmed(text);
    const bool negative = text.starts_with('-');
    const u64 magnitude = parse_size(field, text.substr(negative ? 1 : 0));
    if (magnitude > static_cast<u64>(std::numeric_limits<i64>::max())) {
        refuse("{}: {} overflows 64 bits; give a smaller number", field, in_quotes(text));
    }
    return negative ? -static_cast<i64>(magnitude) : static_cast<i64>(magnitude);
}

double parse_real(std::string_view field, std::string_view text) {
    double real = 0;
    if (parse_whole_text(trimmed(text), real) != std::errc{} || !std::isfinite(real)) {
        refuse("{}: {} is not a number; give one such as 0.5", field, in_quotes(text));
    }
    return real;
}

std::vector<std::string_view> split_list(std::string_view field, std::string_view text) {
    return split_items(field, text, true);
}

std::vector<std::string_view> split_values(std::string_view field, std::string_view text) {
    return split_items(field, text, false);
}

} // namespace splitplan

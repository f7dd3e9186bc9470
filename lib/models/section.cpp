#include "lib/models/section.hpp"

#include "lib/base/numbers.hpp"
#include "lib/format/document_stream.hpp"
#include "splitplan/plan/names.hpp"

#include <nlohmann/json.hpp>

#include <iterator>
#include <sstream>
#include <utility>

namespace splitplan::model {

namespace {

constexpr u64 max_size = u64{1} << 31;
constexpr u64 max_layers = 1024;

std::string read_text(std::streambuf& input) {
    std::string bytes;
    for (std::istreambuf_iterator<char> at(&input), end; at != end; ++at) {
        if (bytes.size() == max_document_bytes) {
            refuse("the file is past the limit of {} MiB for a configuration", max_document_bytes >> 20);
        }
        if (*at == '\0') {
            refuse("the file holds zero bytes, as weights and UTF-16 do; give a config.json in UTF-8");
        }
        bytes += *at;
    }
    std::stringbuf buffer(std::move(bytes));
    return DocumentStream(buffer).rest().text;
}

/// Replaces the numbers that only Python writes, and bounds the nesting. The parser's own callback could bound
/// it, but takes quadratic time in a large object.
void make_standard(std::string& text) {
    int depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char character = text[at];
        if (in_string || character == '"') {
            at += character == '\\' ? 1 : 0;
            in_string = in_string != (character == '"');
        } else if (character == '}' || character == ']') {
            --depth;
        } else if (character == '{' || character == '[') {
            if (++depth > max_document_depth) {
                refuse("JSON: nested past the limit of {} levels", max_document_depth);
            }
        } else if (character == '-' || character == 'I' || character == 'N') {
            for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
                if (std::string_view(text).substr(at).starts_with(word)) {
                    // An empty list fits in the shortest word's place, and is refused wherever a number is needed.
                    text.replace(at, word.size(), fmt::format("{:{}}", "[]", word.size()));
                    ++depth;
                }
            }
        }
    }
}

} // namespace

u64 checked_layer_count(std::string_view key, u64 layers) {
    if (layers > max_layers) {
        refuse("{}: {} layers are past the limit of {}", key, layers, max_layers);
    }
    return layers;
}

Section::Section(std::string name, std::shared_ptr<const nlohmann::json> value)
    : name_(std::move(name)), value_(std::move(value)) {}

Section Section::parse(std::streambuf& input) {
    std::string text = read_text(input);
    make_standard(text);
    try {
        const auto document = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text));
        if (!document->is_object()) {
            refuse("the file is not a JSON object; give a model's config.json");
        }
        return {"", document};
    } catch (const nlohmann::json::exception& error) {
        const std::string_view message = error.what();
        refuse("JSON: {}", message.substr(message.find(' ') + 1, 240)); // Less the library's error code.
    }
}

Section Section::of_text(std::string_view name, std::string_view text) {
    return {std::string(name), std::make_shared<const nlohmann::json>(text)};
}

Section Section::operator[](std::string_view path) const {
    Section section = *this;
    for (std::size_t dot = 0; dot != std::string_view::npos; path.remove_prefix(dot + 1)) {
        dot = path.find('.');
        section = section.member(std::string(path.substr(0, dot)));
    }
    return section;
}

void Section::require_object() const {
    if (has_value() && !is_object()) {
        refuse("{}: not a JSON object; write it as {{\"key\": value, ...}}", name_);
    }
}

Section Section::member(const std::string& key) const {
    Section child(name_.empty() ? key : fmt::format("{}.{}", name_, key), nullptr);
    require_object();
    if (has_value() && value_->contains(key)) {
        child.value_ = {value_, &value_->at(key)};
    }
    return child;
}

bool Section::has_value() const { return exists() && !value_->is_null(); }

bool Section::is_set() const {
    return has_value() && !value_->empty() && *value_ != false && *value_ != 0 &&
           (!value_->is_string() || !word().empty());
}

bool Section::is_list() const { return exists() && value_->is_array(); }

bool Section::is_object() const { return exists() && value_->is_object(); }

std::optional<std::string> Section::text() const {
    if (!has_value()) {
        return std::nullopt;
    }
    if (value_->is_structured()) {
        refuse("{}: not a single, finite value; give one", name_);
    }
    return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

std::string Section::word() const { return canonical_name(text().value_or("")); }

std::optional<u64> Section::size() const {
    const u64 value = parse_size(name_, text().value_or("0"));
    if (value > max_size) {
        refuse("{}: {} is past the limit of 2^31", name_, value);
    }
    return value != 0 ? std::optional(value) : std::nullopt;
}

u64 Section::need_size() const {
    const auto value = size();
    if (!value) {
        refuse("{}: {}; this type of model needs a size of 1 or more there", name_, text().value_or("missing"));
    }
    return *value;
}

std::optional<i64> Section::integer() const { return parse_if_given(name_, text(), parse_integer); }
std::optional<double> Section::real() const { return parse_if_given(name_, text(), parse_real); }
std::optional<bool> Section::flag() const { return parse_if_given(name_, text(), parse_flag); }

std::vector<Section> Section::items() const {
    if (has_value() && !is_list()) {
        refuse("{}: not a list; write it as [...]", name_);
    }
    checked_layer_count(name_, has_value() ? value_->size() : 0);
    return all_items();
}

std::vector<Section> Section::all_items() const {
    if (!is_list()) {
        return has_value() ? std::vector{*this} : std::vector<Section>();
    }
    std::vector<Section> items;
    for (const nlohmann::json& item : *value_) {
        items.push_back({fmt::format("{}[{}]", name_, items.size()), {value_, &item}});
    }
    return items;
}

std::vector<std::pair<std::string, Section>> Section::members() const {
    require_object();
    std::vector<std::pair<std::string, Section>> members;
    if (has_value()) {
        for (const auto& [key, value] : value_->items()) {
            members.emplace_back(key, Section(fmt::format("{}[{}]", name_, in_quotes(key)), {value_, &value}));
        }
    }
    return members;
}

std::vector<std::string> Section::keys() const {
    std::vector<std::string> keys;
    if (has_value()) {
        keys.reserve(checked_layer_count(name_, value_->size()));
        for (const auto& member : value_->items()) {
            keys.push_back(member.key());
        }
    }
    return keys;
}

} // namespace splitplan::model

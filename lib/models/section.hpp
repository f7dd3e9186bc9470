#pragma once

#include "splitplan/plan/arithmetic.hpp"

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace splitplan::model {

/// A value in a config.json, or the lack of one. Objects are sorted, since a quantised model's have a key for each
/// weight.
class Section {
public:
    Section() = default;
    /// Reads JSON as Python does: it may hold `Infinity` and `NaN`, and the last of a repeated key counts.
    static Section parse(std::streambuf& input);
    /// A value that is in no file.
    static Section of_text(std::string_view name, std::string_view text);

    /// `path` may go through objects, as in `attn_config.kv_n_heads`.
    [[nodiscard]] Section operator[](std::string_view path) const;

    /// The same value under another name in messages.
    [[nodiscard]] Section named(std::string_view name) const { return {std::string(name), value_}; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// Whether the file has the key, even as null.
    [[nodiscard]] bool exists() const { return value_ != nullptr; }
    [[nodiscard]] bool has_value() const;
    /// Python's truth: not null, false, zero or empty.
    [[nodiscard]] bool is_set() const;
    [[nodiscard]] bool is_list() const;
    [[nodiscard]] bool is_object() const;

    [[nodiscard]] std::optional<std::string> text() const;
    /// In canonical form; empty if there is no value.
    [[nodiscard]] std::string word() const;
    /// Nothing for 0. Refuses a size past 2^31, so products of two do not overflow.
    [[nodiscard]] std::optional<u64> size() const;
    [[nodiscard]] u64 need_size() const;
    [[nodiscard]] std::optional<i64> integer() const;
    [[nodiscard]] std::optional<double> real() const;
    [[nodiscard]] std::optional<bool> flag() const;
    /// A list that has at most an item for each layer.
    [[nodiscard]] std::vector<Section> items() const;
    /// The keys of an object that has at most one for each layer.
    [[nodiscard]] std::vector<std::string> keys() const;
    /// A list of any length. A lone value is a list of one.
    [[nodiscard]] std::vector<Section> all_items() const;
    /// An object of any size, whose keys may hold dots.
    [[nodiscard]] std::vector<std::pair<std::string, Section>> members() const;

private:
    Section(std::string name, std::shared_ptr<const nlohmann::json> value);
    void require_object() const;
    [[nodiscard]] Section member(const std::string& key) const;

    std::string name_;
    std::shared_ptr<const nlohmann::json> value_; ///< Shares ownership of the whole document.
};

/// Refuses more layers than any model has, which bounds the work that a file can ask for.
u64 checked_layer_count(std::string_view key, u64 layers);

} // namespace splitplan::model

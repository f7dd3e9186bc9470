#include "lib/models/config.hpp"

#include "lib/base/numbers.hpp"
#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace splitplan::model {

namespace {

/// Names under which different releases of a family's code save the same value.
constexpr auto synonyms = std::to_array<std::array<std::string_view, 4>>({
    {"hidden_size", "n_embd", "n_embed", "d_model"},
    {"num_attention_heads", "n_head", "n_heads"},
    {"num_hidden_layers", "n_layer", "n_layers", "num_layers"},
    {"num_kv_heads", "n_head_kv"},
    {"head_dim", "attention_head_dim"},
    {"num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"},
    {"num_experts_per_tok", "num_experts_per_token", "experts_per_token", "moe_k"},
    {"n_shared_experts", "num_shared_experts"},
    {"moe_intermediate_size", "expert_intermediate_size"},
    {"index_n_heads", "sparse_attention_config.sparse_num_index_heads"},
    {"index_head_dim", "sparse_attention_config.sparse_index_dim"},
    {"index_block_size", "sparse_attention_config.sparse_block_size"},
    {"index_topk_blocks", "sparse_attention_config.sparse_topk_blocks"},
    {"n_groups", "mamba_n_groups"},
});

/// `key`, then its synonyms.
std::vector<std::string_view> spellings_of(std::string_view key) {
    std::vector<std::string_view> spellings{key};
    for (const auto& names : synonyms) {
        if (std::ranges::count(names, key) != 0) {
            std::ranges::copy_if(names, std::back_inserter(spellings),
                                 [&](std::string_view name) { return !name.empty() && name != key; });
        }
    }
    return spellings;
}

Section language_model_of(const Section& file) {
    for (const std::string_view key : {"text_config", "llm_config", "language_config"}) {
        if (file[key].has_value()) {
            return file[key];
        }
    }
    return file;
}

std::string_view first_type_of(const Family& family) { return family.types.substr(0, family.types.find(' ')); }

} // namespace

Config::Config(Section file, const Family* like) : file_(std::move(file)), model_(language_model_of(file_)) {
    type_ = common("model_type").word();
    choose_family(like);
    defaults_ = family_->defaults();
    const Section layers = model_["per_layer_config"];
    for (const std::string& layer : layers.keys()) {
        if (layers[layer]["skip"].is_set()) {
            refuse("{}: layers that skip some of their parts cannot be listed", layers[layer]["skip"].name());
        }
        layers_.emplace(parse_size(layers.name(), layer), layers[layer]);
    }
}

void Config::choose_family(const Family* like) {
    const std::string outer = file_["model_type"].word();
    const std::string inner = model_["model_type"].word();
    std::string type = outer.empty() ? inner : outer;
    if (const auto wrapped = wrapped_by_default(outer); wrapped && is_nested()) {
        type = inner.empty() ? *wrapped : inner;
    }
    const Family* const own = find_family(type);
    family_ = like != nullptr ? like : own;
    is_borrowed_ = family_ != own;
    if (family_ != nullptr) {
        return;
    }
    if (type.empty()) {
        refuse("model_type: missing; give a model's config.json, or say how to read this one with --like TYPE");
    }
    const bool holds_known = find_family(inner) != nullptr;
    refuse("model_type: {} is not a type that splitplan knows; if its {} built as a known type's, give --like {}",
           in_quotes(type), holds_known ? "language model's layers are" : "layers are",
           holds_known ? inner : "TYPE, such as llama");
}

bool Config::reads(Keys keys) const {
    return std::ranges::any_of(keys, [&](std::string_view key) { return defaults_.contains(key); });
}

Section Config::in_file(std::string_view key) const {
    for (const Section* const part : {&layer_, &model_}) {
        for (const std::string_view name : spellings_of(key)) {
            if (Section value = (*part)[name]; name == key ? value.exists() : value.has_value()) {
                return value;
            }
        }
    }
    return model_[key];
}

Section Config::look_up(Keys keys, bool may_default) {
    for (const std::string_view key : keys) {
        if (const auto entry = defaults_.find(key); entry != defaults_.end()) {
            Section value = in_file(key);
            if (value.exists() || entry->second.empty() || !may_default) {
                return value;
            }
            assumed_.insert(*entry);
            return Section::of_text(value.name(), entry->second);
        }
    }
    return Section()[*keys.begin()];
}

Section Config::get(Keys keys) { return look_up(keys, true); }

Section Config::get_own(Keys keys) { return look_up(keys, !is_borrowed_); }

Section Config::common(std::string_view key) const { return model_[key].has_value() ? model_[key] : file_[key]; }

void Config::select_layer(std::optional<u64> layer) {
    const auto found = layer ? layers_.find(*layer) : layers_.end();
    layer_ = found != layers_.end() ? found->second : Section();
}

std::vector<std::string> Config::unread_keys() const {
    // Of a known model's stray keys, only a window is one that some engines follow and others do not.
    std::set<std::string, std::less<>> keys;
    if (common("use_sliding_window").flag().value_or(true)) {
        keys.emplace("sliding_window");
    }
    for (const Family& other : is_borrowed_ ? families() : std::span<const Family>()) {
        for (const auto& [key, value] : other.defaults()) {
            keys.insert(key.substr(0, key.find('.')));
        }
    }
    for (const auto& [key, value] : defaults_) {
        for (const std::string_view name : spellings_of(key)) {
            keys.erase(std::string(name.substr(0, name.find('.'))));
        }
    }
    std::erase_if(keys, [&](const std::string& key) { return !model_[key].is_set(); });
    return {keys.begin(), keys.end()};
}

std::vector<std::string> Config::notes() const {
    const std::string_view family = first_type_of(*family_);
    std::vector<std::string> notes;
    if (is_borrowed_) {
        notes.push_back(fmt::format("assumed that {} is built as {} is, as --like says",
                                    type_.empty() ? "the model" : in_quotes(type_), family));
    }
    std::vector<std::string> values;
    for (const auto& [key, value] : assumed_) {
        values.push_back(fmt::format("{} {}", key, value));
    }
    if (!values.empty()) {
        notes.push_back(fmt::format("assumed the defaults of {} for what the file leaves out: {}", family,
                                    fmt::join(values, ", ")));
    }
    if (const std::vector<std::string> keys = unread_keys(); !keys.empty()) {
        notes.push_back(fmt::format("skipped keys that {} does not read: {}", family, fmt::join(keys, ", ")));
    }
    return notes;
}

} // namespace splitplan::model

#include "lib/models/part_list.hpp"

#include <fmt/format.h>

#include <utility>

namespace splitplan::model {

namespace {

std::optional<double> norm_eps(const Config& config) {
    for (const std::string_view key :
         {"rms_norm_eps", "layer_norm_eps", "layer_norm_epsilon", "layernorm_epsilon", "norm_eps", "norm_epsilon"}) {
        if (const auto eps = config.common(key).real()) {
            return eps;
        }
    }
    return std::nullopt;
}

} // namespace

/// Releases of transformers have put a wrapped language model in different places.
std::vector<std::string> PartList::spellings_of(std::string_view block, std::string_view weight) const {
    const std::string inner = block.empty() ? std::string(weight) : fmt::format("{}.{}", block, weight);
    std::vector spellings{layer_ ? fmt::format("{}.{}.{}", names_.layers, *layer_, inner) : inner};
    if (config().is_nested()) {
        spellings.push_back("language_model." + spellings.front());
        if (layer_) {
            spellings.push_back(fmt::format("model.language_model.layers.{}.{}", *layer_, inner));
        }
    }
    return spellings;
}

Storage PartList::storage_of(std::string_view name, const Modules& modules) const {
    std::optional<Storage> first;
    for (const std::string_view weight : words_of(modules.weights)) {
        const Scheme scheme = checkpoint_.quantisation.scheme_of(spellings_of(modules.block, weight), modules.role);
        const Storage storage = storage_for(scheme, checkpoint_.notes);
        if (first && storage != first) {
            note(fmt::format("assumed that the weights which {} fuses all have the format of the first", name));
        }
        first = first.value_or(storage);
    }
    return first.value_or(Storage{});
}

Weight& PartList::weight(std::string name, const Modules& modules, std::vector<Extent> outputs, const Extent& inputs) {
    const Storage storage = storage_of(name, modules);
    return std::get<Weight>(parts_.emplace_back(Weight{std::move(name), std::move(outputs), inputs, storage}));
}

void PartList::norm(std::string_view name, const Extent& width, const std::optional<Extent>& heads) {
    add(Norm{name, heads, width, config().family().has(layer_norms), norm_eps(config())});
}

void PartList::elementwise(double values, bool is_shared) {
    add(Unlisted{.what = elementwise_work, .per_token = bytes_of(values), .is_shared = is_shared});
}

} // namespace splitplan::model

#include "lib/models/layers.hpp"

#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <set>

namespace splitplan::model {

namespace {

const Config::Keys expert_keys = {"num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts",
                                  "ffn_config.moe_num_experts"};

struct LayerName {
    std::string_view name;
    Mixer mixer;
    FeedForward feed_forward = FeedForward::none; ///< Where a layer is one block.
};

constexpr auto layer_names = std::to_array<LayerName>({
    {"full_attention", Mixer::full},
    {"attention", Mixer::full},
    {"*", Mixer::full},
    {"sliding_attention", Mixer::sliding},
    {"chunked_attention", Mixer::chunked},
    {"minimax_m3_sparse", Mixer::sparse},
    {"deepseek_sparse_attention", Mixer::sparse},
    {"compressed_sparse_attention", Mixer::sparse},
    {"heavily_compressed_attention", Mixer::compressed},
    {"linear_attention", Mixer::linear},
    {"mamba", Mixer::mamba},
    {"M", Mixer::mamba},
    {"mlp", Mixer::none, FeedForward::dense},
    {"-", Mixer::none, FeedForward::dense},
    {"moe", Mixer::none, FeedForward::experts},
    {"E", Mixer::none, FeedForward::experts},
});

Layer layer_named(std::string_view key, std::string_view name) {
    for (const LayerName& known : layer_names) {
        if (canonical_name(known.name) == canonical_name(name)) {
            return {.mixer = known.mixer, .feed_forward = known.feed_forward};
        }
    }
    refuse("{}: {} is not a type of layer that splitplan knows", key, in_quotes(name));
}

std::set<u64> indices_in(const Section& list) {
    std::set<u64> indices;
    for (const Section& item : list.items()) {
        indices.insert(item.size().value_or(0));
    }
    return indices;
}

/// A list may go on past the last layer, for those that predict further tokens.
void check_covers(const Section& list, u64 items, u64 layers) {
    if (items != 0 && items < layers) {
        refuse("{}: describes {} of the model's {} layers; give an item for each", list.name(), items, layers);
    }
}

std::vector<Section> by_layer(const Section& list, u64 layers) {
    std::vector<Section> items = list.items();
    check_covers(list, items.size(), layers);
    return items;
}

/// The key that describes each layer: the family's own, or the one that transformers has for all.
Section list_of_layers(Config& config) {
    const Section own = config.get({"block_configs", "hybrid_override_pattern", "hybrid_layer_pattern",
                                    "sparse_attention_config.sparse_attention_freq", "compress_ratios"});
    for (const Section& list : {own, config.common("layer_types"), config.common("layers_block_type")}) {
        if (list.is_set()) {
            return list;
        }
    }
    return config.reads({own.name()}) ? own : config.common("layer_types");
}

std::vector<Layer> listed_layers(const Config& config, const Section& list) {
    std::vector<Layer> layers;
    if (list.is_set() && list.name().ends_with("hybrid_override_pattern")) {
        const std::string pattern = list.text().value_or("");
        layers.reserve(checked_layer_count(list.name(), pattern.size()));
        for (const char letter : pattern) {
            layers.push_back(layer_named(list.name(), {&letter, 1}));
        }
        return layers;
    }
    const auto is_on = [](const Section& value) { return value.flag().value_or(false); };
    for (const Section& item : list.items()) {
        if (config.reads({"block_configs"})) {
            layers.push_back({.mixer = is_on(item["attention.no_op"]) ? Mixer::none : Mixer::full,
                              .feed_forward = is_on(item["ffn.no_op"]) ? FeedForward::none : FeedForward::dense,
                              .sizes = item});
        } else if (list.name().ends_with("hybrid_layer_pattern")) {
            layers.push_back({.mixer = is_on(item) ? Mixer::sliding : Mixer::full});
        } else if (list.name().ends_with("sparse_attention_freq")) {
            layers.push_back({.mixer = is_on(item) ? Mixer::sparse : Mixer::full});
        } else if (list.name().ends_with("compress_ratios")) {
            constexpr std::array mixers{Mixer::sliding, Mixer::sparse, Mixer::compressed};
            layers.push_back({.mixer = mixers[find_name(item.name(), item.word(), name_list<"0", "4", "128">)]});
        } else {
            layers.push_back(layer_named(item.name(), item.text().value_or("null")));
        }
    }
    return layers;
}

/// The rule of the family's code, for a file that does not list its layers.
Mixer mixer_by_rule(Config& config, u64 layer, std::span<const Section> has_rope) {
    const auto ends_period = [&](u64 period) { return (layer + 1) % period == 0; };
    if (config.reads({"full_attention_interval"})) {
        return ends_period(config.get({"full_attention_interval"}).need_size()) ? Mixer::full : Mixer::linear;
    }
    if (config.reads({"attn_layer_period"})) {
        const u64 offset = config.get({"attn_layer_offset"}).size().value_or(0);
        return layer % config.get({"attn_layer_period"}).need_size() == offset ? Mixer::full : Mixer::mamba;
    }
    if (config.reads({"compress_ratios"})) {
        return layer > 1 && ends_period(2) ? Mixer::sparse : Mixer::compressed;
    }
    if (config.reads({"use_sliding_window"}) && !config.is_on("use_sliding_window")) {
        return Mixer::full;
    }
    bool slides = true;
    if (config.reads({"no_rope_layers"})) {
        const bool rope = has_rope.empty() ? !ends_period(config.get({"no_rope_layer_interval"}).need_size())
                                           : has_rope[layer].flag().value_or(false);
        if (config.reads({"attention_chunk_size"})) {
            return rope ? Mixer::chunked : Mixer::full;
        }
        slides = !rope;
    } else if (config.reads({"max_window_layers"})) {
        const bool is_early = layer < config.get({"max_window_layers"}).size().value_or(0);
        slides = config.family().has(early_layers_slide) ? is_early && !ends_period(2) : !is_early;
    } else if (config.reads({"sliding_window_pattern"})) {
        slides = !ends_period(config.get({"sliding_window_pattern"}).need_size());
    } else if (config.family().full_period != 0) {
        slides = !ends_period(config.family().full_period);
    }
    return slides ? Mixer::sliding : Mixer::full;
}

std::vector<Layer> read_mixers(Config& config) {
    const Section list = list_of_layers(config);
    std::vector<Layer> layers = listed_layers(config, list);
    if (!layers.empty()) {
        const u64 count = config.common("num_hidden_layers").size().value_or(layers.size());
        check_covers(list, layers.size(), count);
        layers.resize(count);
        return layers;
    }
    const Section linear = config.get({"linear_attn_config.kda_layers"});
    if (config.family().has(layers_listed) && !linear.has_value()) {
        refuse("{}: missing; this type of model needs it to tell its layers apart", list.name());
    }
    const Section count = config.get({"num_hidden_layers", "n_layer", "n_layers", "num_layers", "decoder_layers"});
    layers.resize(checked_layer_count(count.name(), count.need_size()));
    const std::set<u64> linear_from_one = indices_in(linear);
    const std::vector<Section> has_rope = by_layer(config.get({"no_rope_layers"}), layers.size());
    for (u64 at = 0; at < layers.size(); ++at) {
        layers[at].mixer = linear_from_one.contains(at + 1) ? Mixer::linear : mixer_by_rule(config, at, has_rope);
    }
    return layers;
}

bool has_experts_by_rule(Config& config, u64 layer) {
    if (config.reads({"expert_layer_period"})) {
        const u64 offset = config.get({"expert_layer_offset"}).size().value_or(0);
        return expert_count(config).size() > u64{1} &&
               layer % config.get({"expert_layer_period"}).need_size() == offset;
    }
    const u64 first = config.get({"first_k_dense_replace", "moe_layer_start_index"}).size().value_or(0);
    const i64 last = config.get({"moe_layer_end_index"}).integer().value_or(-1);
    const u64 step =
        config.get({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}).size().value_or(1);
    return layer >= first && (last < 0 || layer <= static_cast<u64>(last)) && (layer + 1) % step == 0 &&
           layer % config.get({"moe_layer_freq"}).size().value_or(1) == 0;
}

void place_experts(Config& config, std::span<Layer> layers) {
    const std::vector<Section> types = by_layer(config.common("mlp_layer_types"), layers.size());
    const Section frequency = config.get({"moe_layer_freq"});
    const std::vector<Section> marks = by_layer(frequency.is_list() ? frequency : Section(), layers.size());
    const Section chosen = config.get({"moe_layers"});
    const std::set<u64> with_experts = indices_in(chosen);
    const std::set<u64> without = indices_in(config.get({"mlp_only_layers"}));
    for (u64 at = 0; at < layers.size(); ++at) {
        bool has_experts = false;
        if (!types.empty()) {
            has_experts =
                find_name(types[at].name(), types[at].word(), name_list<"dense", "sparse", "moe", "hash_moe">) != 0;
        } else if (!marks.empty()) {
            has_experts = marks[at].flag().value_or(false);
        } else if (chosen.has_value()) {
            has_experts = with_experts.contains(at);
        } else {
            has_experts = !without.contains(at) && has_experts_by_rule(config, at);
        }
        layers[at].feed_forward = has_experts ? FeedForward::experts : FeedForward::dense;
    }
}

} // namespace

Section expert_count(Config& config) { return config.get_own(expert_keys); }

std::vector<Layer> read_layers(Config& config) {
    std::vector<Layer> layers = read_mixers(config);
    if (config.family().has(last_layer_full)) {
        layers.back().mixer = Mixer::full;
    }
    if (config.family().has(one_block_per_layer) || config.reads({"block_configs"})) {
        return layers;
    }
    for (Layer& layer : layers) {
        layer.feed_forward = FeedForward::dense;
    }
    // A count that is left out is refused later; only one of null or 0 means that there are no experts.
    const bool has_experts =
        config.reads({"enable_moe_block"})
            ? config.is_on("enable_moe_block")
            : config.reads(expert_keys) && (!expert_count(config).exists() || expert_count(config).size());
    if (has_experts) {
        place_experts(config, layers);
    }
    return layers;
}

} // namespace splitplan::model

#include "lib/models/blocks.hpp"

#include "splitplan/plan/error.hpp"

#include <cmath>

namespace splitplan::model {

namespace {

u64 divide_heads(u64 heads, std::string_view key, u64 divisor) {
    if (heads % divisor != 0) {
        refuse("{}: {} does not divide the {} attention heads", key, divisor, heads);
    }
    return heads / divisor;
}

/// Nemotron-NAS takes two thirds of the multiple, since its block is gated, and rounds that up.
u64 width_from_multiple(const Section& multiple, u64 hidden) {
    constexpr u64 width_multiple = 256;
    constexpr double most = 1024;
    const double factor = multiple.real().value_or(0);
    if (factor <= 0 || factor > most) {
        refuse("{}: {} is not allowed; give more than 0, up to {}", multiple.name(), factor, most);
    }
    return ceil_multiple(static_cast<u64>(2 * factor * real(hidden) / 3), width_multiple);
}

} // namespace

u64 BlockReader::heads() const {
    return config_.get_own({"num_attention_heads", "n_head", "n_heads", "decoder_attention_heads"}).need_size();
}

u64 BlockReader::kv_heads(u64 heads) const {
    if (layer_.sizes.has_value()) {
        const Section group = layer_.sizes["attention.n_heads_in_group"];
        return divide_heads(heads, group.name(), group.need_size());
    }
    if (config_.reads({"multi_query"}) && !config_.is_on("new_decoder_architecture")) {
        return config_.is_on("multi_query") ? 1 : heads;
    }
    if (config_.is_on("multi_query_attention")) {
        return config_.get({"multi_query_group_num"}).need_size();
    }
    return config_.get({"num_key_value_heads", "num_kv_heads", "attn_config.kv_n_heads"}).size().value_or(heads);
}

u64 BlockReader::head_dim(u64 heads) const {
    const auto given = config_.get({"head_dim", "kv_channels"}).size();
    if (!given && hidden_ % heads != 0) {
        refuse("head_dim: missing, and {} heads do not divide the hidden size of {}", heads, hidden_);
    }
    return given.value_or(hidden_ / heads);
}

std::optional<double> BlockReader::scale(u64 head_dim) const {
    if (config_.reads({"query_pre_attn_scalar"})) {
        const Section scalar = config_.get({"query_pre_attn_scalar"});
        const double value = scalar.real().value_or(0);
        if (value <= 0) {
            refuse("{}: give a number above 0", scalar.name());
        }
        return 1 / std::sqrt(value);
    }
    const bool is_scaled =
        !config_.family().has(unit_scale) && config_.get({"scale_attn_weights"}).flag().value_or(true);
    if (config_.is_on("scale_attn_by_inverse_layer_idx")) {
        return (is_scaled ? 1 / std::sqrt(static_cast<double>(head_dim)) : 1) / static_cast<double>(index_ + 1);
    }
    return is_scaled ? config_.get({"attention_multiplier"}).real() : 1;
}

bool BlockReader::shares_cache() const {
    return index_ + config_.get({"num_kv_shared_layers"}).size().value_or(0) >= layers_;
}

/// In some families, layers with a window have other heads than those without.
void BlockReader::resize_by_reach(AttentionSizes& attention) const {
    const bool slides = layer_.mixer == Mixer::sliding;
    if (slides && config_.reads({"swa_head_dim"})) {
        attention.heads = config_.get({"swa_num_attention_heads"}).size().value_or(attention.heads);
        attention.kv_heads = config_.get({"swa_num_key_value_heads"}).size().value_or(2 * attention.kv_heads);
        attention.head_dim = config_.get({"swa_head_dim"}).size().value_or(attention.head_dim);
        attention.value_dim = config_.get({"swa_v_head_dim"}).size().value_or(attention.value_dim);
    }
    if (!slides && config_.reads({"global_head_dim"})) {
        const bool keys_are_values = config_.is_on("attention_k_eq_v");
        attention.projects_values = attention.projects_values && !keys_are_values;
        // Newer files give the same sizes layer by layer.
        if (!config_.common("per_layer_config").exists()) {
            attention.head_dim = attention.value_dim = config_.get({"global_head_dim"}).need_size();
            if (keys_are_values) {
                attention.kv_heads = config_.get({"num_global_key_value_heads"}).size().value_or(attention.kv_heads);
            }
        }
    }
}

AttentionSizes BlockReader::attention() const {
    AttentionSizes attention{.heads = heads()};
    attention.kv_heads = kv_heads(attention.heads);
    attention.head_dim = head_dim(attention.heads);
    attention.value_dim = config_.get({"v_head_dim"}).size().value_or(attention.head_dim);
    attention.has_gate = config_.family().has(gated_query) && config_.common("attn_output_gate").flag().value_or(true);
    attention.projects_keys = attention.projects_values = !shares_cache();
    resize_by_reach(attention);
    divide_heads(attention.heads, "num_key_value_heads", attention.kv_heads);
    if (layer_.mixer == Mixer::sliding &&
        (!config_.reads({"use_sliding_window"}) || config_.is_on("use_sliding_window"))) {
        attention.window = config_.get({"sliding_window"}).size();
    } else if (layer_.mixer == Mixer::chunked) {
        attention.chunk = config_.get({"attention_chunk_size"}).size();
    }
    if (const auto recent = layer_.sizes["attention.window_length"].size()) {
        attention.window = *recent + layer_.sizes["attention.num_sink_tokens"].size().value_or(0);
    }
    attention.scale = scale(attention.head_dim);
    attention.softcap = config_.get({"attn_logit_softcapping"}).real();
    return attention;
}

bool BlockReader::has_sinks() const {
    if (!config_.reads({"add_swa_attention_sink_bias"})) {
        return config_.family().has(sinks);
    }
    return layer_.mixer == Mixer::sliding ? config_.get({"add_swa_attention_sink_bias"}).flag().value_or(true)
                                          : config_.is_on("add_full_attention_sink_bias");
}

bool BlockReader::reuses_index() const {
    const std::vector<Section> types = config_.get({"indexer_types"}).items();
    return index_ < types.size() && types[index_].word() == "shared";
}

bool BlockReader::routes_by_token_id() const {
    if (!config_.reads({"num_hash_layers"})) {
        return false;
    }
    const std::vector<Section> types = config_.common("mlp_layer_types").items();
    return index_ < types.size() ? types[index_].word() == "hash_moe"
                                 : index_ < config_.get({"num_hash_layers"}).size().value_or(0);
}

bool BlockReader::has_latent_attention() const {
    // DeepSeek's smallest models have null there, and ordinary attention.
    const Section rank = config_.get_own({"kv_lora_rank", "o_lora_rank"});
    return config_.reads({"kv_lora_rank", "o_lora_rank"}) && (!rank.exists() || rank.has_value());
}

LatentSizes BlockReader::latent_attention() const {
    LatentSizes attention{.heads = heads(), .query_rank = config_.get({"q_lora_rank"}).size().value_or(0)};
    if (config_.reads({"o_lora_rank"})) {
        attention.latent = attention.query_dim = attention.value_dim = config_.get_own({"head_dim"}).need_size();
        attention.output_groups = config_.get_own({"o_groups"}).need_size();
        attention.output_rank = config_.get_own({"o_lora_rank"}).need_size();
        divide_heads(attention.heads, "o_groups", attention.output_groups);
        return attention;
    }
    const u64 rope = attention.rope_dim = config_.get_own({"qk_rope_head_dim"}).size().value_or(0);
    attention.latent = config_.get_own({"kv_lora_rank"}).need_size() + rope;
    attention.query_dim = config_.get_own({"qk_nope_head_dim"}).need_size() + rope;
    attention.value_dim = config_.get_own({"v_head_dim"}).need_size();
    attention.has_gate = config_.is_on("mla_use_output_gate");
    return attention;
}

u64 BlockReader::usual_width() const {
    const Section width = config_.get_own({"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size",
                                           "decoder_ffn_dim", "ffn_config.ffn_hidden_size"});
    // The families that follow GPT-2 need not give one.
    const bool is_optional =
        config_.family().has(ungated) && !config_.reads({"intermediate_size", "ffn_dim", "decoder_ffn_dim"});
    return is_optional ? width.size().value_or(4 * hidden_) : width.need_size();
}

u64 BlockReader::dense_width() const {
    if (layer_.sizes.has_value()) {
        const Section multiple = layer_.sizes["ffn.ffn_mult"];
        return multiple.has_value() ? width_from_multiple(multiple, hidden_)
                                    : layer_.sizes["ffn.intermediate_size"].need_size();
    }
    // Without routed experts, Granite keeps only the shared one.
    const Config::Keys own_width = {"intermediate_size_mlp", "dense_intermediate_size", "shared_intermediate_size"};
    if (config_.reads(own_width)) {
        return config_.get_own(own_width).need_size();
    }
    return usual_width() * (shares_cache() && config_.is_on("use_double_wide_mlp") ? 2 : 1);
}

Experts BlockReader::experts() const {
    Experts experts{.count = expert_count(config_).need_size()};
    const Section per_token = config_.get_own(
        {"num_experts_per_tok", "num_experts_per_token", "top_k_experts", "moe_k", "ffn_config.moe_top_k"});
    experts.per_token = per_token.need_size();
    if (experts.per_token > experts.count) {
        refuse("{}: {} is more than the model's {} experts", per_token.name(), experts.per_token, experts.count);
    }
    experts.width = config_.reads({"moe_intermediate_size"}) ? config_.get_own({"moe_intermediate_size"}).need_size()
                                                             : usual_width();
    experts.latent = config_.get({"moe_latent_size", "routed_expert_hidden_size"}).size().value_or(0);
    const u64 shared = config_.get({"n_shared_experts", "num_shared_experts", "moe_num_shared_experts"})
                           .size()
                           .value_or(config_.family().has(one_shared_expert) ? 1 : 0);
    experts.shared_width =
        config_
            .get({"shared_expert_intermediate_size", "shared_intermediate_size", "moe_shared_expert_intermediate_size"})
            .size()
            .value_or(shared * experts.width);
    experts.has_shared_gate = experts.shared_width != 0 && config_.family().has(gated_shared_expert);
    return experts;
}

} // namespace splitplan::model

// These blocks' projections are matrix products. Their convolution and their recurrence are not listed.

#include "lib/models/layer_parts.hpp"

namespace splitplan::model {

namespace {

constexpr std::string_view linear_attention = "linear attention";
constexpr std::string_view mamba_block = "the Mamba (state-space) block";

constexpr u64 convolution_taps = 4;

Extent recurrent_heads(u64 heads) { return {heads, 1, Sharing::padded, "the count of recurrent heads"}; }

/// A step reads and writes each sequence's state, which is f32, and the last inputs of the convolution's channels.
void add_state(PartList& parts, std::string_view what, double state, double channels) {
    parts.add(Unlisted{.what = what,
                       .per_step = parts.bytes_of(channels * convolution_taps),
                       .per_sequence = 2 * (state * sizeof(float) + parts.bytes_of(channels * (convolution_taps - 1))),
                       .is_shared = true});
}

void add_gated_delta_net(PartList& parts) {
    Config& config = parts.config();
    const Extent keys = recurrent_heads(config.get({"linear_num_key_heads"}).need_size());
    const Extent values = recurrent_heads(config.get({"linear_num_value_heads"}).need_size());
    const u64 key_dim = config.get({"linear_key_head_dim"}).need_size();
    const u64 value_dim = config.get({"linear_value_head_dim"}).need_size();
    const ModuleNames& names = parts.names();
    parts.weight("linear_in_proj", {names.recurrent, names.delta_qkvz},
                 {keys.of_size(2 * key_dim), values.of_size(2 * value_dim)}, parts.hidden());
    parts.weight("linear_gates_proj", {names.recurrent, names.delta_ba}, {values.of_size(2)}, parts.hidden());
    add_state(parts, "the state of linear attention", real(values.count * value_dim) * real(key_dim),
              2 * real(keys.count * key_dim) + real(values.count * value_dim));
    parts.weight("linear_out_proj", {names.recurrent, "out_proj"}, {parts.hidden()}, values.of_size(value_dim));
}

void add_kimi_delta_attention(PartList& parts) {
    Config& config = parts.config();
    const Extent heads = recurrent_heads(config.get({"linear_attn_config.num_heads"}).need_size());
    const u64 head_dim = config.get({"linear_attn_config.head_dim"}).need_size();
    const Extent inner = heads.of_size(head_dim);
    const std::string_view block = parts.names().recurrent;
    parts.weight("linear_in_proj", {block, "q_proj k_proj v_proj"}, {inner, inner, inner}, parts.hidden());
    parts.weight("linear_gates_proj", {block, "b_proj"}, {heads}, parts.hidden());
    parts.weight("linear_f_a_proj", {block, "f_a_proj"}, {{head_dim}}, parts.hidden());
    parts.weight("linear_f_b_proj", {block, "f_b_proj"}, {inner}, {head_dim});
    if (config.is_on("linear_attn_config.use_full_rank_gate")) {
        parts.weight("linear_g_proj", {block, "g_proj"}, {inner}, parts.hidden());
    } else {
        parts.weight("linear_g_a_proj", {block, "g_a_proj"}, {{head_dim}}, parts.hidden());
        parts.weight("linear_g_b_proj", {block, "g_b_proj"}, {inner}, {head_dim});
    }
    const double channels = real(heads.count * head_dim);
    add_state(parts, "the state of linear attention", channels * real(head_dim), 3 * channels);
    parts.weight("linear_out_proj", {block, "o_proj"}, {parts.hidden()}, inner);
}

void add_mamba(PartList& parts) {
    Config& config = parts.config();
    const u64 hidden = parts.hidden().count;
    const u64 state = config.get({"mamba_d_state", "ssm_state_size"}).need_size();
    const auto heads = config.get({"mamba_num_heads", "mamba_n_heads"}).size();
    const u64 channels = config.reads({"mamba_head_dim"})
                             ? heads.value_or(1) * config.get({"mamba_head_dim"}).need_size()
                             : hidden * config.get({"mamba_expand"}).need_size();
    const Extent inner{channels, 1, Sharing::padded, "the Mamba width"};
    const std::string_view block = parts.names().recurrent;
    double convolved = real(channels);
    if (heads) { // Mamba-2 projects B, C and the time step with the input.
        // With fewer groups than GPUs, each GPU has a copy of its heads' group.
        const u64 count = config.get({"n_groups", "mamba_n_groups"}).need_size();
        const Extent groups{count, 2 * state, count == 1 ? Sharing::whole : Sharing::padded,
                            "the count of Mamba groups"};
        parts.weight("mamba_in_proj", {block, "in_proj"}, {inner.of_size(2), groups, recurrent_heads(*heads)},
                     parts.hidden());
        convolved += real(groups.count) * real(groups.size);
    } else {
        const Section given = config.get({"mamba_dt_rank"});
        const u64 rank = given.has_value() && given.word() != "auto" ? given.need_size() : ceil_div(hidden, 16);
        parts.weight("mamba_in_proj", {block, "in_proj"}, {inner.of_size(2)}, parts.hidden());
        parts.weight("mamba_x_proj", {block, "x_proj"}, {{rank + 2 * state}}, inner);
        parts.weight("mamba_dt_proj", {block, "dt_proj"}, {inner}, {rank});
    }
    add_state(parts, "the state of the Mamba (state-space) block", real(channels) * real(state), convolved);
    parts.weight("mamba_out_proj", {block, "out_proj"}, {parts.hidden()}, inner);
}

} // namespace

void add_recurrence(PartList& parts, Mixer mixer) {
    // Newer files call Mamba's layers linear too, so the family's keys decide.
    const Config& config = parts.config();
    if (config.reads({"mamba_d_state", "ssm_state_size"})) {
        add_mamba(parts);
    } else if (config.reads({"linear_num_key_heads"})) {
        add_gated_delta_net(parts);
    } else if (config.reads({"linear_attn_config.num_heads"})) {
        add_kimi_delta_attention(parts);
    } else {
        parts.add(Unlisted{mixer == Mixer::mamba ? mamba_block : linear_attention});
    }
}

} // namespace splitplan::model

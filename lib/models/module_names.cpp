#include "lib/models/module_names.hpp"

#include <algorithm>
#include <utility>

namespace splitplan::model {

namespace {

constexpr std::string_view mixtral_expert = "block_sparse_moe.experts.0";

// clang-format off
constexpr auto own_names = std::to_array<std::pair<std::string_view, ModuleNames>>({
    {"phi3", {.qkv = "qkv_proj", .up = "gate_up_proj"}},
    {"glm glm4", {.up = "gate_up_proj"}},
    {"nemotron", {.up = "up_proj"}},
    {"starcoder2", {.up = "c_fc", .down = "c_proj"}},
    {"mixtral phimoe minimax_m2 minimax_m3 kimi_linear",
     {.recurrent = "self_attn", .expert = mixtral_expert, .shared_expert = "block_sparse_moe.shared_experts",
      .expert_up = "w1 w3", .expert_down = "w2"}},
    {"granitemoe granitemoeshared granitemoehybrid",
     {.recurrent = "mamba", .dense = "shared_mlp", .expert = "block_sparse_moe", .shared_expert = "shared_mlp",
      .up = "input_linear", .down = "output_linear"}},
    {"qwen2_moe qwen3_5_moe", {.shared_expert = "mlp.shared_expert"}},
    {"qwen3_next", {.shared_expert = "mlp.shared_expert", .delta_qkvz = "in_proj_qkvz", .delta_ba = "in_proj_ba"}},
    {"gemma4", {.expert = "experts.0"}},
    {"llama4 jamba",
     {.recurrent = "mamba", .dense = "feed_forward", .expert = "feed_forward.experts.0",
      .shared_expert = "feed_forward.shared_expert"}},
    {"nemotron_h",
     {.layers = "backbone.layers", .attention = "mixer", .recurrent = "mixer", .dense = "mixer",
      .expert = "mixer.experts.0", .shared_expert = "mixer.shared_experts", .up = "up_proj",
      .latent_in = "mixer.fc1_latent_proj", .latent_out = "mixer.fc2_latent_proj"}},
});
// clang-format on

} // namespace

const ModuleNames& module_names_of(const Family& family) {
    static constexpr ModuleNames usual;
    for (const auto& [types, names] : own_names) {
        if (std::ranges::count(words_of(types), &family, find_family) != 0) {
            return names;
        }
    }
    return usual;
}

} // namespace splitplan::model

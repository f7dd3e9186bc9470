#pragma once

// What a checkpoint calls its weights, which is how its quantisation names those that it treats apart.

#include "lib/models/families.hpp"

namespace splitplan::model {

/// The defaults are Llama's and DeepSeek's. Where engines fuse several weights, spaces part their names.
struct ModuleNames {
    std::string_view layers = "model.layers";

    // Blocks, within a layer.
    std::string_view attention = "self_attn";
    std::string_view recurrent = "linear_attn";
    std::string_view dense = "mlp";
    std::string_view expert = "mlp.experts.0"; ///< The first stands for all.
    std::string_view shared_expert = "mlp.shared_experts";

    // Weights, within a block.
    std::string_view qkv = "q_proj k_proj v_proj";
    std::string_view up = "gate_proj up_proj";
    std::string_view down = "down_proj";
    std::string_view expert_up = up;
    std::string_view expert_down = down;
    std::string_view delta_qkvz = "in_proj_qkv in_proj_z";
    std::string_view delta_ba = "in_proj_b in_proj_a";

    // Around experts that work on a projection, within a layer. Empty if engines never quantise them.
    std::string_view latent_in;
    std::string_view latent_out;
};

const ModuleNames& module_names_of(const Family& family);

} // namespace splitplan::model

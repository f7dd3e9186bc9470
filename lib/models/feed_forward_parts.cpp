#include "lib/models/layer_parts.hpp"

namespace splitplan::model {

namespace {

struct FeedForwardBlock {
    std::string prefix;
    Modules up;
    Modules down;
    Extent inputs;
    u64 width = 0;
    std::optional<Routing> routing;
};

void add_projections(PartList& parts, FeedForwardBlock block) {
    const u64 copies = parts.config().family().has(ungated) ? 1 : 2;
    const Extent width{block.width, 1, block.routing ? Sharing::expert_width : Sharing::padded,
                       "the feed-forward width"};
    parts
        .weight(block.prefix + (copies == 2 ? "gate_up_proj" : "up_proj"), block.up, {width.of_size(copies)},
                block.inputs)
        .routing = block.routing;
    parts.elementwise(real((copies + 1) * block.width) * real(block.routing ? block.routing->per_token : 1), true);
    if (block.routing) {
        block.routing->x_per_expert = true;
    }
    parts.weight(block.prefix + "down_proj", block.down, {block.inputs}, width).routing = block.routing;
}

void add_unrouted(PartList& parts, const std::string& prefix, std::string_view block, u64 width) {
    add_projections(parts, {prefix, {block, parts.names().up}, {block, parts.names().down}, parts.hidden(), width});
}

void add_router(PartList& parts, const BlockReader& blocks, const Experts& experts) {
    const Config& config = parts.config();
    const bool is_f32 = config.family().has(f32_router);
    parts.weight("router", {}, {{experts.count}}, parts.hidden()).f32_output = is_f32;
    if (!blocks.routes_by_token_id()) {
        parts.add(TopK{.name = "router_topk", .k = experts.per_token, .experts = experts.count, .is_f32 = is_f32});
    }
    if (const auto chosen = config.common("topk_group").size(); chosen && chosen < config.common("n_group").size()) {
        parts.note("assumed one top-k over all experts, where the router first picks among groups of them");
    }
}

void add_experts(PartList& parts, const BlockReader& blocks) {
    const Experts experts = blocks.experts();
    const ModuleNames& names = parts.names();
    add_router(parts, blocks, experts);
    const Extent inputs = experts.latent != 0 ? Extent{experts.latent} : parts.hidden();
    if (experts.latent != 0) {
        parts.weight("latent_in_proj", {"", names.latent_in}, {inputs}, parts.hidden());
    }
    add_projections(parts, {"expert_",
                            {names.expert, names.expert_up, Role::expert},
                            {names.expert, names.expert_down, Role::expert},
                            inputs,
                            experts.width,
                            Routing{experts.count, experts.per_token}});
    parts.elementwise(real((experts.per_token + 1) * inputs.count), false); // The weighted sum of their outputs.
    if (experts.latent != 0) {
        if (parts.config().is_on("latent_moe_use_norm")) {
            parts.norm("latent_norm", inputs);
        }
        parts.weight("latent_out_proj", {"", names.latent_out}, {parts.hidden()}, inputs);
    }
    if (experts.shared_width != 0) {
        add_unrouted(parts, "shared_expert_", names.shared_expert, experts.shared_width);
    }
    if (experts.has_shared_gate) {
        parts.weight("shared_expert_gate", {}, {{1}}, parts.hidden());
    }
}

} // namespace

void add_feed_forward(PartList& parts, const BlockReader& blocks) {
    if (blocks.layer().feed_forward == FeedForward::dense) {
        add_unrouted(parts, "", parts.names().dense, blocks.dense_width());
    } else if (parts.config().family().has(dense_beside_experts)) {
        add_unrouted(parts, "", parts.names().dense, blocks.dense_width());
        for (const std::string_view name : {"post_dense_norm", "router_norm", "expert_norm"}) {
            parts.norm(name);
        }
        add_experts(parts, blocks);
        parts.norm("post_expert_norm");
    } else {
        add_experts(parts, blocks);
    }
}

} // namespace splitplan::model

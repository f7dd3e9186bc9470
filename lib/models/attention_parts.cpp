#include "lib/models/layer_parts.hpp"

#include <cmath>

namespace splitplan::model {

namespace {

constexpr std::string_view indexer_scores = "the indexer's scores, which read its cache";

// DeepSeek-V4's tokens for each compressed key.
constexpr u64 sparse_stride = 4;
constexpr u64 compressed_stride = 128;

Extent query_heads(u64 heads) { return {heads, 1, Sharing::even, "attention heads"}; }

/// DeepSeek's indexer, which every GPU runs whole. Its cache holds a key in 8 bits, and an f32 scale.
Selection add_token_indexer(PartList& parts, const BlockReader& blocks, const Extent& queries_from, u64 stride) {
    Config& config = parts.config();
    const u64 most = config.get({"index_topk"}).need_size();
    if (!blocks.reuses_index()) {
        const u64 heads = config.get({"index_n_heads"}).need_size();
        const u64 head_dim = config.get({"index_head_dim"}).need_size();
        const std::string_view block = parts.names().attention;
        parts.weight("indexer_q_proj", {block, "indexer.wq_b"}, {{heads, head_dim}}, queries_from);
        if (stride == 1) {
            parts.weight("indexer_k_proj", {block, "indexer.wk"}, {{head_dim}}, parts.hidden());
            parts.add(Norm{.name = "indexer_k_norm", .width = {head_dim}, .is_layer_norm = true});
        } else {
            parts.weight("indexer_compressor_proj", {}, {{4, head_dim}}, parts.hidden());
        }
        parts.weight("indexer_weights_proj", {}, {{heads}}, parts.hidden());
        parts.add(Unlisted{.what = indexer_scores, .per_key = real(head_dim + 4) / real(stride)});
        parts.add(TopK{.name = "indexer_topk", .k = most, .stride = stride, .is_f32 = true});
    }
    return {.stride = stride, .most = most};
}

/// MiniMax's indexer picks blocks of tokens, for each KV head.
Selection add_block_indexer(PartList& parts) {
    Config& config = parts.config();
    const Extent heads{config.get({"index_n_heads"}).need_size(), 1, Sharing::copied, "indexer heads"};
    const u64 head_dim = config.get({"index_head_dim"}).need_size();
    const u64 block = config.get({"index_block_size"}).need_size();
    const u64 blocks = config.get({"index_topk_blocks"}).need_size();
    parts.weight("indexer_qk_proj", {parts.names().attention, "index_q_proj index_k_proj"},
                 {heads.of_size(head_dim), {head_dim}}, parts.hidden());
    parts.add(Unlisted{.what = indexer_scores, .per_key = parts.bytes_of(real(head_dim))});
    parts.add(TopK{.name = "indexer_topk", .k = blocks, .stride = block, .rows = heads, .is_f32 = true});
    return {.most = blocks * block, .run = block};
}

void add_head_norms(PartList& parts, const BlockReader& blocks, const AttentionSizes& sizes,
                    const Attention& attention) {
    Config& config = parts.config();
    const Family& family = config.family();
    // Llama 4 has them only where it has rotary embeddings.
    const bool is_asked = (config.is_on("use_qk_norm") || config.is_on("qk_layernorm")) &&
                          (!config.reads({"no_rope_layers"}) || blocks.layer().mixer == Mixer::chunked);
    const auto add = [&](std::string_view name, const Extent& heads, u64 size) {
        if (family.has(whole_qk_norms)) {
            parts.norm(name, heads.of_size(size));
        } else if (family.has(qk_norms) || is_asked) {
            parts.norm(name, {size}, heads);
        }
    };
    add("q_norm", attention.heads, sizes.head_dim);
    if (sizes.projects_keys) {
        add("k_norm", attention.kv_heads, sizes.head_dim);
        if (family.has(value_norm)) {
            add("v_norm", attention.kv_heads, sizes.value_dim);
        }
    }
}

void add_plain_attention(PartList& parts, const BlockReader& blocks) {
    const AttentionSizes sizes = blocks.attention();
    Attention attention{.heads = query_heads(sizes.heads),
                        .kv_heads = {sizes.kv_heads, 1, Sharing::copied, "KV heads"},
                        .head_dim = sizes.head_dim,
                        .value_dim = sizes.value_dim,
                        .has_sinks = blocks.has_sinks(),
                        .window = sizes.window,
                        .chunk = sizes.chunk,
                        .scale = sizes.scale,
                        .softcap = sizes.softcap};
    const ModuleNames& names = parts.names();
    const u64 cached = (sizes.projects_keys ? sizes.head_dim : 0) + (sizes.projects_values ? sizes.value_dim : 0);
    const std::string_view projected = sizes.projects_keys ? "q_proj k_proj" : "q_proj";
    parts.weight(
        cached != 0 ? "qkv_proj" : "q_proj", {names.attention, sizes.projects_values ? names.qkv : projected},
        {attention.heads.of_size((sizes.has_gate ? 2 : 1) * sizes.head_dim), attention.kv_heads.of_size(cached)},
        parts.hidden());
    add_head_norms(parts, blocks, sizes, attention);
    parts.elementwise(2 * (real(sizes.heads * sizes.head_dim) + real(sizes.kv_heads) * real(cached)), true);

    const bool is_sparse = blocks.layer().mixer == Mixer::sparse || blocks.layer().mixer == Mixer::compressed;
    if (is_sparse && parts.config().reads({"index_topk_blocks"})) {
        attention.selection = add_block_indexer(parts);
    }
    if (is_sparse && !attention.selection) {
        parts.add(Unlisted{"sparse attention and the indexer that picks its tokens"});
    } else {
        parts.add(attention);
    }
    parts.weight("o_proj", {names.attention, "o_proj"}, {parts.hidden()}, attention.heads.of_size(sizes.value_dim));
}

/// The scale is that of the heads before kv_b_proj is absorbed, with YaRN's correction.
double latent_scale(const Config& config, u64 query_dim) {
    const Section rope = config.common(config.common("rope_scaling").is_set() ? "rope_scaling" : "rope_parameters");
    const double factor = std::max(rope["factor"].real().value_or(1), 1.0);
    const double correction = 1 + 0.1 * rope["mscale_all_dim"].real().value_or(0) * std::log(factor);
    return correction * correction / std::sqrt(real(query_dim));
}

/// Returns what the queries are projected from.
Extent add_latent_projections(PartList& parts, const LatentSizes& sizes) {
    const std::string_view block = parts.names().attention;
    const Extent queries = query_heads(sizes.heads).of_size(sizes.query_dim);
    if (sizes.query_rank == 0) {
        parts.weight("q_proj", {block, "q_proj"}, {queries}, parts.hidden());
    } else {
        parts.weight("q_a_proj", {block, "q_a_proj"}, {{sizes.query_rank}}, parts.hidden());
        parts.norm("q_a_norm", {sizes.query_rank});
        parts.weight("q_b_proj", {block, "q_b_proj"}, {queries}, {sizes.query_rank});
    }
    parts.weight("kv_a_proj", {block, "kv_a_proj_with_mqa"}, {{sizes.latent}}, parts.hidden());
    parts.norm("kv_a_norm", {sizes.latent - sizes.rope_dim});
    parts.elementwise(2 * real(sizes.heads * sizes.rope_dim), true);
    parts.elementwise(2 * real(sizes.latent), false);
    return sizes.query_rank == 0 ? parts.hidden() : Extent{sizes.query_rank};
}

Attention latent_attention_of(const LatentSizes& sizes) {
    return {.heads = query_heads(sizes.heads),
            .kv_heads = {1},
            .head_dim = sizes.latent,
            .value_dim = sizes.latent - sizes.rope_dim,
            .is_latent = true};
}

/// To decode, engines fold kv_b_proj into each head's query and output, and keep those halves of it in 16 bits.
void add_latent_attention(PartList& parts, const BlockReader& blocks, const LatentSizes& sizes) {
    const Extent queries_from = add_latent_projections(parts, sizes);
    Attention attention = latent_attention_of(sizes);
    attention.scale = latent_scale(parts.config(), sizes.query_dim);
    if (parts.config().reads({"index_topk"})) {
        attention.selection = add_token_indexer(parts, blocks, queries_from, 1);
    }
    parts.weight("k_b_proj", {}, {{attention.value_dim}}, {sizes.query_dim - sizes.rope_dim}).groups = attention.heads;
    parts.add(attention);
    parts.weight("v_b_proj", {}, {{sizes.value_dim}}, {attention.value_dim}).groups = attention.heads;
    const Extent values = attention.heads.of_size(sizes.value_dim);
    if (sizes.has_gate) {
        parts.weight("g_proj", {parts.names().attention, "g_proj"}, {values}, parts.hidden());
    }
    parts.weight("o_proj", {parts.names().attention, "o_proj"}, {parts.hidden()}, values);
}

/// DeepSeek-V4 attends to a window, and in most layers also to keys that each sum up several tokens.
void add_compressed_attention(PartList& parts, const BlockReader& blocks, const LatentSizes& sizes) {
    const Extent queries_from = add_latent_projections(parts, sizes);
    Attention attention = latent_attention_of(sizes);
    attention.has_sinks = true;
    parts.norm("q_norm", {sizes.query_dim}, attention.heads);
    const u64 window = parts.config().get({"sliding_window"}).need_size();
    const Mixer mixer = blocks.layer().mixer;
    if (mixer == Mixer::sparse || mixer == Mixer::compressed) {
        // Values and their gates, twice where the groups of tokens overlap.
        parts.weight("compressor_proj", {}, {{mixer == Mixer::sparse ? 4U : 2U, sizes.latent}}, parts.hidden());
        attention.selection = mixer == Mixer::sparse ? add_token_indexer(parts, blocks, queries_from, sparse_stride)
                                                     : Selection{.stride = compressed_stride};
        attention.selection->recent = window;
    } else {
        attention.window = window;
    }
    parts.add(attention);
    const std::string_view block = parts.names().attention;
    const Extent groups{sizes.output_groups, 1, Sharing::even, "groups of heads"};
    parts.weight("o_a_proj", {block, "o_a_proj"}, {{sizes.output_rank}}, {sizes.heads / groups.count, sizes.value_dim})
        .groups = groups;
    parts.weight("o_b_proj", {block, "o_b_proj"}, {parts.hidden()}, groups.of_size(sizes.output_rank));
}

} // namespace

void add_attention(PartList& parts, const BlockReader& blocks) {
    if (!blocks.has_latent_attention()) {
        add_plain_attention(parts, blocks);
    } else if (const LatentSizes sizes = blocks.latent_attention(); sizes.output_groups == 0) {
        add_latent_attention(parts, blocks, sizes);
    } else {
        add_compressed_attention(parts, blocks, sizes);
    }
}

} // namespace splitplan::model

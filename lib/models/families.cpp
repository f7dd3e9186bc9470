#include "lib/models/families.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace splitplan::model {

namespace {

constexpr int no = Family::unread;
constexpr int any = Family::no_default;

// The sizes are those of `usual_keys`: hidden, feed-forward, layers, heads, KV heads, head and vocabulary.
// clang-format off
constexpr auto all_families = std::to_array<Family>({
    // Dense, with a gated feed-forward block.
    {"llama", {4096, 11008, 32, 32, any, any, 32000}},
    {"mistral ministral", {4096, 14336, 32, 32, 8, any, 32000}, "sliding_window=4096"},
    {"ministral3", {4096, 14336, 34, 32, 8, 128, 131072}, "sliding_window"},
    {"qwen2", {4096, 22016, 32, 32, 32, any, 151936}, "use_sliding_window sliding_window=4096 max_window_layers=28"},
    {"qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", {8192, 29568, 80, 64, 8, no, 152064},
     "use_sliding_window sliding_window=4096 max_window_layers=80"},
    {"qwen3", {4096, 22016, 32, 32, 32, 128, 151936},
     "use_sliding_window sliding_window=4096 max_window_layers=28", qk_norms},
    {"qwen3_vl qwen3_vl_text", {4096, 22016, 32, 32, 32, 128, 151936}, "", qk_norms},
    {"gemma", {3072, 24576, 28, 16, 16, 256, 256000}},
    {"gemma2", {2304, 9216, 26, 8, 4, 256, 256000},
     "sliding_window=4096 query_pre_attn_scalar=256 attn_logit_softcapping=50", norms_after_blocks, 2},
    {"gemma3 gemma3_text", {2304, 9216, 26, 8, 4, 256, 262208},
     "sliding_window=4096 sliding_window_pattern=6 query_pre_attn_scalar=256 attn_logit_softcapping",
     norms_after_blocks | qk_norms},
    {"phi3", {3072, 8192, 32, 32, any, any, 32064}, "sliding_window"},
    {"olmo", {4096, 11008, 32, 32, any, any, 50304}, "", layer_norms},
    {"olmo2", {4096, 11008, 32, 32, any, any, 50304}, "", norms_after_blocks | no_norms_before | whole_qk_norms},
    {"olmo3", {4096, 11008, 32, 32, any, any, 50304},
     "sliding_window=4096", norms_after_blocks | no_norms_before | whole_qk_norms, 4},
    {"granite", {4096, 11008, 32, 32, any, any, 32000}, "attention_multiplier=1"},
    {"cohere", {8192, 22528, 40, 64, any, any, 256000}, "use_qk_norm", layer_norms | parallel_blocks},
    {"cohere2", {8192, 22528, 40, 64, any, any, 256000},
     "sliding_window=4096 sliding_window_pattern=4", layer_norms | parallel_blocks},
    {"glm", {4096, 13696, 40, 32, 2, 128, 151552}},
    {"glm4", {4096, 13696, 40, 32, 2, 128, 151552}, "", norms_after_blocks},
    {"chatglm", {4096, no, no, 32, no, no, no},
     "ffn_hidden_size num_layers=28 kv_channels=128 multi_query_attention multi_query_group_num "
     "padded_vocab_size=65024 seq_length"},
    {"ernie4_5", {1024, 3072, 18, 16, 2, 128, 103424}},
    {"internlm2", {any, any, any, any, any, no, any}},
    {"seed_oss", {4096, 27648, 64, 80, 8, 128, 155136}},
    {"smollm3", {2048, 11008, 36, 16, 4, any, 128256},
     "use_sliding_window sliding_window no_rope_layers no_rope_layer_interval=4"},
    {"stablelm", {2560, 6912, 32, 32, 32, no, 50304}, "use_parallel_residual qk_layernorm", layer_norms},
    {"nemotron_nas", {any, no, any, any, no, any, any}, "block_configs", layers_listed},

    // Dense, with no gate.
    {"gpt2", {no, no, no, no, no, no, 50257},
     "n_embd=768 n_inner n_layer=12 n_head=12 n_positions scale_attn_weights scale_attn_by_inverse_layer_idx",
     ungated | layer_norms},
    {"gpt_bigcode", {no, no, no, no, no, no, 50257},
     "n_embd=768 n_inner n_layer=12 n_head=12 n_positions scale_attn_weights multi_query=true", ungated | layer_norms},
    {"gptj", {no, no, no, no, no, no, 50400},
     "n_embd=4096 n_inner n_layer=28 n_head=16 n_positions", ungated | layer_norms | parallel_blocks},
    {"gpt_neox", {6144, 24576, 44, 64, no, no, 50432}, "", ungated | layer_norms},
    {"bloom", {64, no, no, no, no, no, 250880},
     "n_layer=2 n_head=8", ungated | layer_norms, 0, "the ALiBi bias on attention's scores"},
    {"falcon", {4544, no, 32, 71, no, no, 65024},
     "ffn_hidden_size multi_query=true new_decoder_architecture num_kv_heads parallel_attn",
     ungated | layer_norms | parallel_blocks},
    {"opt", {768, no, 12, 12, no, no, 50272}, "ffn_dim=3072 word_embed_proj_dim", ungated | layer_norms},
    {"whisper", {no, no, no, no, no, no, 51865},
     "d_model=384 decoder_ffn_dim=1536 decoder_layers=4 decoder_attention_heads=6 max_target_positions "
     "max_source_positions=1500", ungated | layer_norms, 0, "the encoder, which this step does not run"},
    {"phi", {2048, 8192, 24, 32, any, any, 51200}, "qk_layernorm", ungated | layer_norms | parallel_blocks},
    {"starcoder2", {3072, 12288, 30, 24, 2, any, 49152}, "sliding_window", ungated | layer_norms},
    {"nemotron", {6144, 24576, 32, 48, any, any, 256000}, "", ungated | layer_norms},

    // With experts.
    {"mixtral", {4096, 14336, 32, 32, 8, any, 32000}, "sliding_window num_experts_per_tok=2 num_local_experts=8"},
    {"phimoe", {4096, 6400, 32, 32, 8, any, 32064},
     "sliding_window num_experts_per_tok=2 num_local_experts=16", layer_norms},
    {"olmoe", {2048, 2048, 16, 16, any, any, 50304}, "num_experts_per_tok=8 num_experts=64", whole_qk_norms},
    {"granitemoe", {4096, 11008, 32, 32, any, any, 32000},
     "attention_multiplier=1 num_experts_per_tok=2 num_local_experts=8"},
    {"granitemoeshared", {4096, 11008, 32, 32, any, any, 32000},
     "attention_multiplier=1 shared_intermediate_size num_experts_per_tok=2 num_local_experts=8"},
    {"qwen2_moe", {2048, 5632, 24, 16, 16, any, 151936},
     "use_sliding_window sliding_window=4096 max_window_layers=28 decoder_sparse_step=1 mlp_only_layers "
     "moe_intermediate_size=1408 num_experts_per_tok=4 num_experts=60 shared_expert_intermediate_size=5632",
     early_layers_slide | gated_shared_expert},
    {"qwen3_moe", {2048, 6144, 24, 32, 4, any, 151936},
     "use_sliding_window sliding_window=4096 decoder_sparse_step=1 mlp_only_layers moe_intermediate_size=768 "
     "num_experts_per_tok=8 num_experts=128", qk_norms},
    {"qwen3_vl_moe qwen3_vl_moe_text", {2048, 5632, 24, 16, 16, any, 151936},
     "decoder_sparse_step=1 mlp_only_layers moe_intermediate_size=1408 num_experts_per_tok=4 num_experts=60", qk_norms},
    {"gemma4 gemma4_text", {2304, 9216, 30, 8, 4, 256, 262144},
     "sliding_window=512 global_head_dim=512 num_global_key_value_heads attention_k_eq_v num_kv_shared_layers "
     "use_double_wide_mlp hidden_size_per_layer_input=256 enable_moe_block num_experts top_k_experts "
     "moe_intermediate_size",
     unit_scale | last_layer_full | dense_beside_experts | norms_after_blocks | qk_norms | value_norm, 6},
    {"llama4 llama4_text", {5120, 8192, 48, 40, 8, 128, 202048},
     "intermediate_size_mlp=16384 attention_chunk_size=8192 no_rope_layers no_rope_layer_interval=4 moe_layers "
     "interleave_moe_layer_step=1 num_experts_per_tok=1 num_local_experts=16 use_qk_norm=true", one_shared_expert},
    {"gpt_oss", {2880, 2880, 36, 64, 8, 64, 201088},
     "sliding_window=128 num_experts_per_tok=4 num_local_experts=128", sinks, 2},
    {"glm4_moe", {4096, 10944, 46, 96, 8, any, 151552},
     "moe_intermediate_size=1408 num_experts_per_tok=8 n_routed_experts=128 n_shared_experts=1 "
     "first_k_dense_replace=1 moe_layer_freq use_qk_norm", f32_router},
    {"dbrx", {no, no, no, no, no, no, 32000},
     "d_model=2048 n_layers=24 n_heads=16 max_seq_len attn_config.kv_n_heads=1 ffn_config.ffn_hidden_size=3584 "
     "ffn_config.moe_num_experts=4 ffn_config.moe_top_k=1", layer_norms},
    {"ernie4_5_moe", {2560, 12288, 28, 20, 4, any, 103424},
     "moe_intermediate_size=1536 moe_k=6 moe_num_experts=64 moe_num_shared_experts=2 moe_layer_start_index=1 "
     "moe_layer_end_index moe_layer_interval=1", f32_router},
    {"minimax_m2", {3072, 1536, 62, 48, 8, 128, 200064},
     "num_experts_per_tok=8 num_local_experts=256", whole_qk_norms | f32_router},
    {"minimax_m3 minimax_m3_vl minimax_m3_vl_text", {6144, 3072, 60, 64, 4, 128, 200064},
     "dense_intermediate_size=12288 shared_intermediate_size=3072 moe_layer_freq "
     "sparse_attention_config.sparse_attention_freq num_experts_per_tok=4 num_local_experts=128 index_n_heads=4 "
     "index_head_dim=128 index_block_size=128 index_topk_blocks=16", qk_norms | f32_router},
    {"mimo_v2_flash", {4096, 16384, 48, 64, 4, 192, 152576},
     "v_head_dim=128 sliding_window=128 hybrid_layer_pattern swa_num_attention_heads swa_num_key_value_heads "
     "swa_head_dim swa_v_head_dim moe_intermediate_size=2048 num_experts_per_tok=8 n_routed_experts=256 "
     "first_k_dense_replace=1 moe_layer_freq add_swa_attention_sink_bias add_full_attention_sink_bias",
     layers_listed | f32_router},

    // With latent attention.
    {"deepseek_v2", {4096, 11008, 32, 32, any, no, 102400},
     "kv_lora_rank=512 q_lora_rank=1536 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 "
     "moe_intermediate_size=1407 num_experts_per_tok n_routed_experts=64 n_shared_experts=2 first_k_dense_replace=0 "
     "moe_layer_freq", f32_router},
    {"deepseek_v3 kimi_k2", {7168, 18432, 61, 128, 128, no, 129280},
     "kv_lora_rank=512 q_lora_rank=1536 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 "
     "moe_intermediate_size=2048 num_experts_per_tok=8 n_routed_experts=256 n_shared_experts=1 "
     "first_k_dense_replace=3 moe_layer_freq", f32_router},
    {"deepseek_v32", {7168, 18432, 61, 128, 128, no, 129280},
     "kv_lora_rank=512 q_lora_rank=1536 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 "
     "moe_intermediate_size=2048 num_experts_per_tok=8 n_routed_experts=256 n_shared_experts=1 "
     "first_k_dense_replace=3 moe_layer_freq index_n_heads=64 index_head_dim=128 index_topk=2048", f32_router},
    {"glm4_moe_lite", {2048, 10240, 47, 20, 20, no, 154880},
     "kv_lora_rank=512 q_lora_rank=768 qk_nope_head_dim=192 qk_rope_head_dim=64 v_head_dim=256 "
     "moe_intermediate_size=1536 num_experts_per_tok=4 n_routed_experts=64 n_shared_experts=1 "
     "first_k_dense_replace=1 moe_layer_freq", f32_router},
    {"glm_moe_dsa", {6144, 12288, 78, 64, 64, no, 154880},
     "kv_lora_rank=512 q_lora_rank=2048 qk_nope_head_dim=192 qk_rope_head_dim=64 v_head_dim=256 "
     "moe_intermediate_size=2048 num_experts_per_tok=8 n_routed_experts=256 n_shared_experts=1 "
     "first_k_dense_replace=3 moe_layer_freq index_n_heads=32 index_head_dim=128 index_topk=2048 indexer_types",
     f32_router},
    {"deepseek_v4", {4096, no, 43, 64, no, 512, 129280},
     "sliding_window=128 q_lora_rank=1024 o_lora_rank=1024 o_groups=8 moe_intermediate_size=2048 "
     "num_experts_per_tok=6 n_routed_experts=256 n_shared_experts=1 compress_ratios index_n_heads=64 "
     "index_head_dim=128 index_topk=512 hc_mult=4 num_hash_layers=3", f32_router},

    // With linear attention or state-space layers.
    {"qwen3_next", {2048, 5632, 48, 16, 2, 256, 151936},
     "full_attention_interval=4 decoder_sparse_step=1 mlp_only_layers moe_intermediate_size=512 "
     "num_experts_per_tok=10 num_experts=512 shared_expert_intermediate_size=512 linear_num_key_heads=16 "
     "linear_num_value_heads=32 linear_key_head_dim=128 linear_value_head_dim=128",
     gated_query | gated_shared_expert | qk_norms},
    {"qwen3_5 qwen3_5_text", {4096, 12288, 32, 16, 4, 256, 248320},
     "full_attention_interval=4 linear_num_key_heads=16 linear_num_value_heads=32 linear_key_head_dim=128 "
     "linear_value_head_dim=128", gated_query | qk_norms},
    {"qwen3_5_moe qwen3_5_moe_text", {2048, no, 40, 16, 2, 256, 248320},
     "full_attention_interval=4 moe_intermediate_size=512 num_experts_per_tok=8 num_experts=256 "
     "shared_expert_intermediate_size=512 linear_num_key_heads=16 linear_num_value_heads=32 linear_key_head_dim=128 "
     "linear_value_head_dim=128", gated_query | gated_shared_expert | qk_norms},
    {"kimi_linear kimi_k3", {2304, 9216, 27, 32, 32, no, 163840},
     "kv_lora_rank=512 q_lora_rank qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 mla_use_output_gate "
     "linear_attn_config.kda_layers moe_intermediate_size=1024 num_experts_per_token=8 num_experts=256 "
     "num_shared_experts=1 routed_expert_hidden_size first_k_dense_replace=1 moe_layer_freq "
     "linear_attn_config.num_heads=32 linear_attn_config.head_dim=128 linear_attn_config.use_full_rank_gate "
     "latent_moe_use_norm", layers_listed | f32_router},
    {"nemotron_h", {4096, 21504, any, 32, 8, 128, 131072},
     "hybrid_override_pattern moe_intermediate_size=7688 num_experts_per_tok=2 n_routed_experts=8 "
     "moe_shared_expert_intermediate_size=7688 moe_latent_size mamba_num_heads=128 mamba_head_dim=64 "
     "ssm_state_size=128 n_groups=8", ungated | layers_listed | one_block_per_layer | f32_router},
    {"granitemoehybrid", {4096, 11008, 32, 32, any, any, 32000},
     "attention_multiplier=1 shared_intermediate_size=1024 num_experts_per_tok=2 num_local_experts=8 "
     "mamba_n_heads=128 mamba_expand=2 mamba_d_state=256 mamba_n_groups=1", layers_listed},
    {"jamba", {4096, 14336, 32, 32, 8, any, 65536},
     "attn_layer_period=8 attn_layer_offset=4 expert_layer_period=2 expert_layer_offset=1 num_experts_per_tok=2 "
     "num_experts=16 mamba_expand=2 mamba_d_state=16 mamba_dt_rank"},
});
// clang-format on

constexpr auto wrappers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"llava llava_next llava_next_video vipllava video_llava idefics3 smolvlm multi_modality", "llama"},
    {"mistral3 idefics2", "mistral"},
    {"llava_onevision internvl qwen2_audio", "qwen2"},
    {"paligemma", "gemma"},
    {"aya_vision cohere2_vision", "cohere2"},
    {"granite_speech", "granite"},
    {"blip_2 instructblip", "opt"},
    {"kimi_k25 kimi_vl", "deepseek_v3"},
    {"deepseek_vl_v2", "deepseek_v2"},
    {"internvl_chat", ""},
});

bool has_word(std::string_view text, std::string_view word) { return std::ranges::count(words_of(text), word) != 0; }

} // namespace

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::size_t start = 0; start < text.size(); start += words.back().size() + 1) {
        words.push_back(text.substr(start, text.find(' ', start) - start));
    }
    return words;
}

Defaults Family::defaults() const {
    Defaults defaults{{"max_position_embeddings", ""}};
    for (std::size_t at = 0; at < sizes.size(); ++at) {
        if (sizes[at] != unread) {
            defaults.emplace(usual_keys[at], sizes[at] == no_default ? "" : std::to_string(sizes[at]));
        }
    }
    for (const std::string_view entry : words_of(keys)) {
        const std::size_t equals = entry.find('=');
        defaults.emplace(entry.substr(0, equals), equals == std::string_view::npos ? "" : entry.substr(equals + 1));
    }
    return defaults;
}

std::span<const Family> families() { return all_families; }

const Family* find_family(std::string_view type) {
    for (const Family& family : all_families) {
        if (has_word(family.types, type)) {
            return &family;
        }
    }
    return nullptr;
}

std::vector<std::string_view> known_types() {
    std::vector<std::string_view> types;
    for (const Family& family : all_families) {
        std::ranges::copy(words_of(family.types), std::back_inserter(types));
    }
    return types;
}

std::optional<std::string_view> wrapped_by_default(std::string_view type) {
    for (const auto& [types, wrapped] : wrappers) {
        if (has_word(types, type)) {
            return wrapped;
        }
    }
    return std::nullopt;
}

} // namespace splitplan::model

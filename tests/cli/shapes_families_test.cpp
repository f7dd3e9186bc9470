#include "cli/shapes.hpp"

namespace splitplan::test {

namespace {

using Parts = std::initializer_list<std::string_view>;

void check_family(std::string_view type, std::string_view keys, Parts problems, Parts notes = {},
                  std::string_view flags = "") {
    const Listing listing = list(small_model(type, keys), flags);
    INFO(type, ":\n", listing.problems, listing.notes);
    for (const std::string_view lines : problems) {
        CHECK_MESSAGE(contains('\n' + listing.problems, fmt::format("\n{}\n", lines)), lines);
    }
    for (const std::string_view note : notes) {
        CHECK_MESSAGE(contains(listing.notes, note), note);
    }
}

} // namespace

TEST_CASE("shapes counts gated queries, and names the layers that are not attention") {
    for (const std::string_view type : {"qwen3_next", "qwen3_5_text", "qwen3_5_moe_text"}) {
        check_family(type, "", {"qkv_proj-b1 1 640 512", "o_proj-b1 1 512 256"}, {"linear attention", "3 of 4 layers"});
    }
    check_family("qwen3_next", "", {"qkv_proj-b1-tp4 1 192 512"}, {}, "--tp 4");
    check_family("nemotron_h", R"("hybrid_override_pattern": "M*M-")", {"up_proj-b1 1 768 512"}, {"Mamba", "2 of 4"});
    check_family("kimi_linear", R"("linear_attn_config": {"kda_layers": [1, 2, 3]}, "mla_use_output_gate": true,
                                   "routed_expert_hidden_size": 128)",
                 {"g_proj-b1 1 1024 512", "expert_gate_up_proj-b1 1 2048 128"}, {"3 of 4 layers"});
}

TEST_CASE("shapes follows sizes that differ by layer") {
    check_family("gemma4_text", R"("global_head_dim": 64, "num_global_key_value_heads": 1, "attention_k_eq_v": true,
        "enable_moe_block": true, "num_experts": 4, "top_k_experts": 2, "moe_intermediate_size": 96)",
                 {"qkv_proj-layer0-b1 1 384 512", "qkv_proj-layer3-b1 1 576 512", "attention-b1-c4096 8 1 64",
                  "sliding_attention-b1-c4096 8 2 32 512", "gate_up_proj-b1 1 1536 512",
                  "expert_down_proj-b1 1 512 96"});
    check_family("gemma4_text", R"("per_layer_config": {"03": {"head_dim": 64}})", {"attention-b1-c4096 8 2 64"});
    check_family("nemotron-nas", R"("num_hidden_layers": 2, "block_configs": [
        {"attention": {"n_heads_in_group": 8}, "ffn": {"ffn_mult": 1.0}}, {"attention": {"no_op": true}, "ffn": {"ffn_mult": 3.0}}])",
                 {"attention-b1-c4096 8 1 32", "down_proj-layer0-b1 1 512 512", "down_proj-layer1-b1 1 512 1024"});
    check_family("mimo_v2_flash",
                 R"("hybrid_layer_pattern": [0, 1, 1, 0], "v_head_dim": 16, "swa_num_key_value_heads": 8)",
                 {"qkv_proj-layer0-b1 1 352 512\nattention-b1-c4096 8 2 32\nqkv_proj-layer1-b1 1 640 512\n"
                  "sliding_attention-b1-c4096 8 8 32 128\no_proj-b1 1 512 128"});
    check_family("minimax_m3", R"("moe_layer_freq": [0, 1, 1, 1], "dense_intermediate_size": 1024,
        "sparse_attention_config": {"sparse_attention_freq": [0, 1, 1, 1]})",
                 {"gate_up_proj-b1 1 2048 512", "expert_gate_up_proj-b1 1 1536 512"}, {"indexer"});
    check_family("llama4_text", "", {"chunked_attention-b1-c9000 8 2 32 808"}, {}, "--context 9000");
}

TEST_CASE("shapes reads each family's own keys") {
    check_family(
        "dbrx", R"("attn_config": {"kv_n_heads": 4}, "ffn_config": {"ffn_hidden_size": 96, "moe_num_experts": 16})",
        {"attention-b1-c4096 8 4 64", "router-b1 1 16 512\nrouter_topk-b1 1 [1,16]\nexpert_gate_up_proj-b1 1 192 512"});
    check_family("ernie4_5_moe", R"("moe_num_experts": 8, "moe_k": 2, "moe_intermediate_size": 96)",
                 {"down_proj-b1 1 512 768\nrouter-b1 1 8 512", "shared_expert_down_proj-b1 1 512 192"});
    check_family("chatglm", R"("ffn_hidden_size": 96, "multi_query_attention": true, "multi_query_group_num": 4)",
                 {"attention-b1-c4096 8 4 128", "gate_up_proj-b1 1 192 512"});
    check_family("opt", R"("ffn_dim": 96, "word_embed_proj_dim": 64)", {"up_proj-b1 1 96 512", "lm_head-b1 1 1000 64"});
    check_family("whisper", R"("decoder_attention_heads": 4)", {"attention-b1-c4096 4 4 128"}, {"cross-attention"});
    check_family("deepseek_v4", R"("q_lora_rank": 64, "o_lora_rank": 48, "o_groups": 4)",
                 {"q_b_proj-b1-tp2 1 128 64", "o_a_proj-b1-tp2 1 48 64", "o_b_proj-b1-tp2 1 512 96"}, {}, "--tp 2");
    check_family("deepseek_v32", "", {"kv_a_proj-b1 1 576 512"}, {"indexer"});
    check_family("gpt_oss", "", {"sliding_attention-b1-c4096 8 2 32 128"});
}

TEST_CASE("shapes lists each family's norms") {
    const auto norms = [](std::string_view type, std::string_view keys = "") {
        return list(small_model(type, keys)).values("norm", {"op", "shape", "count", "eps"});
    };
    CHECK(norms("qwen3", R"("rms_norm_eps": 0.001)") == R"(input_norm-b1 rms_norm [1,512] 4 0.001
q_norm-b1 rms_norm [1,8,32] 4 0.001
k_norm-b1 rms_norm [1,2,32] 4 0.001
mlp_norm-b1 rms_norm [1,512] 4 0.001
final_norm-b1 rms_norm [1,512] 1 0.001
)");
    CHECK(norms("olmo2") == R"(q_norm-b1 rms_norm [1,256] 4
k_norm-b1 rms_norm [1,64] 4
post_attn_norm-b1 rms_norm [1,512] 4
post_mlp_norm-b1 rms_norm [1,512] 4
final_norm-b1 rms_norm [1,512] 1
)");
    CHECK(norms("cohere") == "input_norm-b1 layer_norm [1,512] 4\nfinal_norm-b1 layer_norm [1,512] 1\n");
    CHECK(lines_in(norms("gemma2")) == 5);
    CHECK(contains(norms("llama4_text"), "q_norm-b1 rms_norm [1,8,32] 3\n"));
    CHECK(contains(norms("nemotron_h", R"("hybrid_override_pattern": "M*M-")"),
                   "input_norm-b1 rms_norm [1,512] 3\nmlp_norm-b1 rms_norm [1,512] 1\n"));
}

TEST_CASE("shapes lists the projections of recurrent blocks, and gives their state's share of the bytes") {
    const Listing mamba = list(small_model("nemotron_h", R"("hybrid_override_pattern": "MMMM", "vocab_size": 8,
        "mamba_num_heads": 16, "mamba_head_dim": 64, "ssm_state_size": 128, "n_groups": 2)"),
                               "--batch 1,64");
    CHECK(mamba.values("_proj-b1", {"n", "k", "count"}) ==
          "mamba_in_proj-b1 2576 512 4\nmamba_out_proj-b1 512 1024 4\n");
    // A layer's weights take 3.69 MB. Each sequence reads and writes 0.53 MB of state.
    CHECK(
        contains(mamba.notes, "Mamba (state-space) block (4 of 4 layers); that is from 22.6% to 93.6% of the step's"));
    check_family("jamba", "", {"mamba_in_proj-b1 1 2048 512\nmamba_x_proj-b1 1 64 1024\nmamba_dt_proj-b1 1 1024 32"});
    check_family("qwen3_next", "", {"linear_in_proj-b1-tp2 1 6144 512\nlinear_gates_proj-b1-tp2 1 32 512"}, {},
                 "--tp 2");
    check_family("llama", R"("layer_types": ["mamba", "mamba", "attention", "mamba"])", {},
                 {"(3 of 4 layers); its share of the step's bytes is not known"});
}

TEST_CASE("shapes lists sparse attention over the keys that it reads") {
    const auto attention = [](std::string_view type, std::string_view keys, std::string_view flags) {
        const Listing listing = list(small_model(type, keys), flags);
        return listing.values("attention", {"batch", "kv_len", "page_size", "window", "sinks", "count"}) +
               listing.values("indexer_topk", {"shape", "k", "count"});
    };
    CHECK(attention("deepseek_v32", "", "--context 1000,9000 --draft-tokens 1") ==
          "sparse_attention-b1-c1000-d1 2 1000 1 4\nsparse_attention-b1-c9000-d1 2 2048 1 4\n"
          "indexer_topk-b1-c9000-d1 [2,9000] 2048 4\n");
    CHECK(attention("deepseek_v4", R"("compress_ratios": [0, 4, 128, 4, 0])", "") ==
          "sliding_attention-b1-c4096 1 4096 128 true 1\nsparse_attention-b1-c4096 1 640 1 true 2\n"
          "compressed_attention-b1-c4096 1 160 true 1\nindexer_topk-b1-c4096 [1,1024] 512 2\n");
    CHECK(attention("minimax_m3", R"("sparse_attention_config": {"sparse_attention_freq": [0, 1, 1, 1],
                                     "sparse_topk_blocks": 4})",
                    "") ==
          "attention-b1-c4096 1 4096 1\nsparse_attention-b1-c4096 1 512 128 3\nindexer_topk-b1-c4096 [4,32] 4 3\n");
}

} // namespace splitplan::test

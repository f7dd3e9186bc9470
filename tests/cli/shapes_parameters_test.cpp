// The weights that `shapes` lists for a token, against the active parameters that each model's makers publish.

#include "cli/shapes.hpp"

namespace splitplan::test {

namespace {

struct Published {
    double billions = 0;
    double within = 0;         ///< The figure's own rounding.
    u64 embedding_weights = 0; ///< The table of input embeddings, where the figure counts it. A step reads one row.
};

void check_parameters(std::string_view config, u64 listed, const Published& published) {
    const Listing listing = list(config, "--dtype bf16");
    u64 weights = 0;
    for (const Json& problem : listing.all) {
        if (problem["op"] == "gemm") {
            weights += problem["n"].get<u64>() * problem["k"].get<u64>() * problem.value("top_k", u64{1}) *
                       problem["count"].get<u64>();
        }
    }
    INFO(config, listing.notes);
    CHECK(weights == listed);
    CHECK(std::abs(real(weights + published.embedding_weights) / 1e9 - published.billions) <= published.within);
    // So all that is not listed is less than 1% of the bytes.
    CHECK(!contains(listing.notes, "skipped"));
}

} // namespace

TEST_CASE("shapes lists the parameters of Llama 3.1 8B") {
    check_parameters(
        R"({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
                         "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256})",
        7'504'658'432, {8.03, 0.005, u64{128256} * 4096});
}

TEST_CASE("shapes lists the parameters of Qwen3-32B-FP8") {
    check_parameters(
        R"({"model_type": "qwen3", "num_hidden_layers": 64, "hidden_size": 5120, "intermediate_size": 25600,
                         "num_attention_heads": 64, "num_key_value_heads": 8, "head_dim": 128, "vocab_size": 151936,
                         "quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}})",
        31'983'534'080, {32.8, 0.05, u64{151936} * 5120});
}

TEST_CASE("shapes lists the active parameters of Qwen3-30B-A3B") {
    // The makers round 3.35 down.
    check_parameters(
        R"({"model_type": "qwen3_moe", "num_hidden_layers": 48, "hidden_size": 2048, "num_attention_heads": 32,
                         "num_key_value_heads": 4, "head_dim": 128, "num_experts": 128, "num_experts_per_tok": 8,
                         "moe_intermediate_size": 768, "vocab_size": 151936})",
        3'041'656'832, {3.3, 0.06, u64{151936} * 2048});
}

TEST_CASE("shapes lists the active parameters of gpt-oss-120b") {
    check_parameters(
        R"({"model_type": "gpt_oss", "num_hidden_layers": 36, "hidden_size": 2880, "intermediate_size": 2880,
                         "num_attention_heads": 64, "num_key_value_heads": 8, "head_dim": 64, "num_local_experts": 128,
                         "num_experts_per_tok": 4, "vocab_size": 201088, "quantization_config": {"quant_method": "mxfp4"}})",
        5'131'100'160, {5.1, 0.05});
}

TEST_CASE("shapes lists the active parameters of DeepSeek-V3") {
    check_parameters(
        R"({"model_type": "deepseek_v3", "num_hidden_layers": 61, "first_k_dense_replace": 3, "hidden_size": 7168,
                         "intermediate_size": 18432, "moe_intermediate_size": 2048, "num_attention_heads": 128,
                         "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8, "q_lora_rank": 1536,
                         "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
                         "vocab_size": 129280, "quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}})",
        36'624'596'992, {37, 0.5});
}

} // namespace splitplan::test

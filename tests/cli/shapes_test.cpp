#include "cli/shapes.hpp"

namespace splitplan::test {

namespace {

constexpr std::string_view llama = R"({"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336,
    "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256, "hidden_act": "silu",
    "num_hidden_layers": 2, "torch_dtype": "bfloat16", "sliding_window": null})";

} // namespace

TEST_CASE("shapes lists a dense model's step on one of several GPUs") {
    CHECK(list(llama, "--batch 8 --context 1k,8k --tp 2").problems == R"(qkv_proj-b8-tp2 8 3072 4096
attention-b8-c1024-tp2 16 4 128
attention-b8-c8192-tp2 16 4 128
o_proj-b8-tp2 8 4096 2048
gate_up_proj-b8-tp2 8 14336 4096
down_proj-b8-tp2 8 4096 7168
lm_head-b8-tp2 8 64128 4096
argmax-b8-tp2 [8,128256]
)");
    CHECK(contains(list(llama, "--tp 16").problems, "qkv_proj-b1-tp16 1 512 4096\nattention-b1-c4096-tp16 2 1 128\n"));
    const Json first = json_from("mkdir m; cat > m/config.json; splitplan shapes --model m | sed -n 2p", llama);
    CHECK(first["name"] == "llama-qkv_proj-b1");
    CHECK(first["dtype"] == "bf16");
}

TEST_CASE("shapes reads GPT-2's keys, and Falcon's one KV head") {
    CHECK(
        list(
            R"({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_inner": null, "n_positions": 1024, "vocab_size": 50257,
                   "activation_function": "gelu_new"})")
            .problems == R"(qkv_proj-b1 1 2304 768
attention-b1-c1024 12 12 64
o_proj-b1 1 768 768
up_proj-b1 1 3072 768
down_proj-b1 1 768 3072
lm_head-b1 1 50257 768
argmax-b1 [1,50257]
)");
    CHECK(contains(
        list(R"({"model_type": "falcon", "hidden_size": 4544, "num_attention_heads": 71, "multi_query": true})")
            .problems,
        "attention-b1-c4096 71 1 64\n"));
}

TEST_CASE("shapes fills in a nested configuration, and honours head_dim and windows") {
    const Listing gemma = list(R"({"model_type": "gemma3", "vision_config": {"hidden_size": 1152}, "text_config":
        {"model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240, "sliding_window": 1024}})");
    CHECK(contains(gemma.problems, "sliding_attention-b1-c4096 8 4 256 1024\nattention-b1-c4096 8 4 256\n"
                                   "o_proj-b1 1 2560 2048\ngate_up_proj-b1 1 20480 2560\n"));
    CHECK(contains(gemma.notes, "num_attention_heads 8"));
    CHECK(contains(gemma.notes, "skipped the vision encoder"));

    const auto attention_with = [](std::string_view keys) {
        const std::string all =
            list(fmt::format(R"({{"hidden_size": 512, "num_attention_heads": 8, "sliding_window": 99, {}}})", keys))
                .problems;
        const std::size_t start = all.find('\n') + 1;
        return all.substr(start, all.find("o_proj") - start);
    };
    const std::string full = "attention-b1-c4096 8 8 64\n";
    const std::string sliding = "sliding_attention-b1-c4096 8 8 64 99\n";
    CHECK(attention_with(R"("model_type": "mistral")") == sliding);
    CHECK(attention_with(R"("model_type": "cohere2")") == sliding + full);
    CHECK(list(small_model("gpt_oss"), "--context 128").values("attention", {"window", "sinks", "count"}) ==
          "attention-b1-c128 true 4\n");
    CHECK(attention_with(R"("model_type": "qwen2_moe", "num_key_value_heads": 8)") == full);
    CHECK(attention_with(R"("model_type": "mistral", "layer_types": ["full_attention", "linear_attention"])") == full);
    CHECK(attention_with(R"("model_type": "mistral", "layer_types": ["sliding_attention", "full_attention"])") ==
          sliding + full);
}

TEST_CASE("shapes lists latent attention and grouped experts in the order in which a layer runs them") {
    const Listing deepseek = list(
        R"({"model_type": "deepseek_v3", "hidden_size": 7168, "intermediate_size": 18432, "moe_intermediate_size": 2048,
        "num_attention_heads": 128, "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8,
        "first_k_dense_replace": 3, "q_lora_rank": 1536, "kv_lora_rank": 512, "qk_nope_head_dim": 128,
        "qk_rope_head_dim": 64, "v_head_dim": 128, "hidden_act": "silu", "limit": [0.0, Infinity],
        "rope_scaling": {"type": "yarn", "factor": 40, "mscale_all_dim": 1.0}})",
        "--batch 64");
    CHECK(deepseek.values("", {"count", "shape", "m", "n", "k", "experts", "top_k", "x_per_expert", "out_dtype",
                               "heads", "kv_heads", "head_dim", "v_head_dim", "latent"}) ==
          R"(input_norm-b64 61 [64,7168]
q_a_proj-b64 61 64 1536 7168
q_a_norm-b64 61 [64,1536]
q_b_proj-b64 61 64 24576 1536
kv_a_proj-b64 61 64 576 7168
kv_a_norm-b64 61 [64,512]
k_b_proj-b64 61 64 512 128 128 128 true
attention-b64-c4096 61 128 1 576 512 true
v_b_proj-b64 61 64 128 512 128 128 true
o_proj-b64 61 64 7168 16384
mlp_norm-b64 61 [64,7168]
gate_up_proj-b64 3 64 36864 7168
down_proj-b64 3 64 7168 18432
router-b64 58 64 256 7168 f32
router_topk-b64 58 [64,256] 8
expert_gate_up_proj-b64 58 64 4096 7168 256 8
expert_down_proj-b64 58 64 7168 2048 256 8 true
shared_expert_gate_up_proj-b64 58 64 4096 7168
shared_expert_down_proj-b64 58 64 7168 2048
final_norm-b64 1 [64,7168]
lm_head-b64 1 64 129280 7168
argmax-b64 1 [64,129280]
)");
    CHECK(deepseek.all[7]["scale"].get<double>() == doctest::Approx(0.135234));
    CHECK(contains(deepseek.notes, "vocab_size 129280"));
}

TEST_CASE("shapes parts a grouped product that is past gemm's limit into several calls") {
    const Listing listing =
        list(small_model("deepseek_v3", R"("num_attention_heads": 96)"), "--batch 1100 --context 8");
    CHECK(listing.values("k_b_proj", {"m", "top_k", "count"}) == "k_b_proj-b1100 1100 6 64\n");
    CHECK(contains(listing.values("", {"m", "top_k", "count"}), "\nexpert_down_proj-b1100 550 8 2\n"));
}

TEST_CASE("shapes names a problem that cannot be planned, with its share of the bytes") {
    const Listing wide = list(small_model("llama", R"("head_dim": 1024)"), "--batch 1:4:*2,3");
    CHECK(!contains(wide.problems, "attention"));
    CHECK(lines_in(wide.problems) == 4 * 6);
    // A layer's weights take 23.3 MB, and each sequence's cache 33.6.
    CHECK(contains(wide.notes, "skipped attention: head_dim"));
    CHECK(contains(wide.notes, "from 58.6% to 84.8% of the step's bytes"));
    CHECK(contains(list(small_model("llama", R"("head_dim": 512)"), "--dtype f32").notes, "shared memory"));
}

TEST_CASE("shapes pages the cache, and gives draft tokens to every problem") {
    const Listing listing = list(llama, "--batch 2 --draft-tokens 3 --page-size 64 --kv-dtype f8e4m3");
    CHECK(listing.values("attention", {"batch", "q_len", "kv_len", "page_size", "kv_dtype"}) ==
          "attention-b2-c4096-d3 2 4 4096 64 f8e4m3\n");
    CHECK(list(llama, "--draft-tokens 15").values("attention", {"q_len"}) == "attention-b1-c4096-d15 16\n");
    CHECK(contains(listing.problems, "lm_head-b2-d3 8 128256 4096\nargmax-b2-d3 [8,128256]\n"));
    for (const auto& [flags, part] : {std::pair{"--draft-tokens 16", "draft_tokens:"},
                                      {"--draft-tokens 3 --context 3", "context:"},
                                      {"--page-size 0", "page_size:"},
                                      {"--kv-dtype i8", "kv_dtype:"},
                                      {"--ep 2", "ep: the model has no experts"}}) {
        check_bad_input(fmt::format("echo '{}' | splitplan shapes - {}", llama, flags), part);
    }
}

TEST_CASE("shapes gives a GPU in expert parallel its experts and its share of the visits") {
    const std::string model = small_model("qwen3_moe", R"("num_experts": 16, "num_experts_per_tok": 4)");
    const auto experts = [&](std::string_view flags) {
        return list(model, flags).values("expert_down", {"m", "top_k", "experts", "k"});
    };
    CHECK(experts("--batch 6 --tp 4 --ep 1,2,4") == "expert_down_proj-b6-tp4 6 4 16 192\n"
                                                    "expert_down_proj-b6-tp4-ep2 6 2 8 384\n"
                                                    "expert_down_proj-b6-tp4-ep4 6 1 4 768\n");
    CHECK(experts("--batch 6 --tp 8 --ep 8") == "expert_down_proj-b6-tp8-ep8 3 1 2 768\n");
    // Each GPU has a batch of its own, so it gets as many visits as one batch makes.
    CHECK(experts("--batch 6 --ep 2,8") == "expert_down_proj-b6-ep2 6 4 8 768\nexpert_down_proj-b6-ep8 12 2 2 768\n");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --ep 3", model), "16 experts");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --tp 2 --ep 3", model), "nor a multiple of tp");
}

TEST_CASE("shapes refuses what is no model, and GPUs that cannot share it") {
    check_bad_input("splitplan shapes", "model: missing");
    check_bad_input("echo '{}' | splitplan shapes -", "model_type: missing");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --context 8,192", llama), "comma");
    check_bad_input("echo '[1]' | splitplan shapes -", "not a JSON object");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --tp 1,3", llama), "tp: 3");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --batch 0", llama), "batch:");
}

TEST_CASE("shapes refuses a type that it does not know, unless told which it is like") {
    const std::string_view novel = R"({"model_type": "novel", "hidden_size": 512, "intermediate_size": 768,
        "num_attention_heads": 8, "num_experts": 4})";
    check_bad_input(fmt::format("echo '{}' | splitplan shapes -", novel), "'novel'");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --like lama", novel), "like: 'lama'");
    check_bad_input(fmt::format("echo '{}' | splitplan shapes - --like mixtral", novel),
                    "num_experts_per_tok: missing");
    check_bad_input(fmt::format(R"(echo '{{"model_type": "outer", "text_config": {}}}' | splitplan shapes -)", llama),
                    "--like llama");
    const Listing listing = list(novel, "--like llama");
    CHECK(contains(listing.problems, "gate_up_proj-b1 1 1536 512\n"));
    for (const std::string_view note : {"built as llama", "not read: num_experts", "no vocab_size", "assumed f16"}) {
        CHECK(contains(listing.notes, note));
    }
}

} // namespace splitplan::test

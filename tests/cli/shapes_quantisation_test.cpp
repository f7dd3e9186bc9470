#include "cli/shapes.hpp"

namespace splitplan::test {

namespace {

/// The parts that are quantised, as `part format [group] xcount`, and then the notes.
std::string formats_in(const Listing& listing) {
    std::string text;
    for (const Json& problem : listing.all) {
        if (const std::string format = problem.value("weight_format", problem.value("kv_dtype", "")); !format.empty()) {
            const std::string name = problem["name"];
            text += fmt::format("{} {}{} x{}\n", name.substr(0, name.find("-b1")), format,
                                problem.contains("group_size") ? " " + problem["group_size"].dump() : "",
                                problem["count"].dump());
        }
    }
    return text;
}

Listing quantised(std::string_view type, std::string_view keys, std::string_view flags = "") {
    return list(small_model(type, fmt::format(R"("quantization_config": {{{}}})", keys)), flags);
}

std::string every_projection(std::string_view format) {
    return fmt::format("qkv_proj {0} x4\no_proj {0} x4\ngate_up_proj {0} x4\ndown_proj {0} x4\n", format);
}

std::string compressed_tensors(std::string_view weights) {
    return fmt::format(R"("quant_method": "compressed-tensors", "ignore": ["lm_head"],
                          "config_groups": {{"group_0": {{"targets": ["Linear"], "weights": {{{}}}}}}})",
                       weights);
}

} // namespace

TEST_CASE("shapes reads each method's scheme") {
    const std::vector<std::pair<std::string, std::string_view>> cases{
        {R"("quant_method": "fp8", "weight_block_size": [128, 128])", "fp8_block"},
        {R"("quant_method": "fp8", "weight_block_size": null)", "fp8"},
        {R"("quant_method": "fbgemm_fp8")", "fp8"},
        {R"("quant_method": "gptq", "bits": 4, "group_size": 64, "sym": true)", "int4 64"},
        {R"("quant_method": "gptq", "bits": 8, "group_size": -1)", "int8"},
        {R"("quant_method": "bitsandbytes", "load_in_8bit": true)", "int8"},
        {R"("quant_method": "modelopt", "quant_algo": "NVFP4")", "nvfp4"},
        {R"("quant_method": "quark", "global_quant_config": {"weight": {"dtype": "fp4", "group_size": 32}})", "mxfp4"},
        {R"("quant_method": "quark", "global_quant_config": {"weight": [{"dtype": "fp4", "group_size": 16},
                                                                        {"dtype": "fp8_e4m3"}]})",
         "nvfp4"},
        {compressed_tensors(R"("num_bits": 4, "type": "int", "group_size": 32)"), "int4 32"},
        {compressed_tensors(R"("num_bits": 8, "type": "int", "strategy": "channel", "group_size": null)"), "int8"},
        {compressed_tensors(R"("num_bits": 8, "type": "float", "block_structure": [128, 128])"), "fp8_block"},
        {compressed_tensors(R"("num_bits": 4, "type": "float", "group_size": 32)"), "mxfp4"},
    };
    for (const auto& each : cases) {
        const Listing listing = quantised("llama", each.first);
        INFO(each.first);
        CHECK(formats_in(listing) == every_projection(each.second));
        CHECK(listing.notes == "");
    }
}

TEST_CASE("shapes says where it lists the nearest format, or none") {
    const Listing awq =
        quantised("llama", R"("quant_method": "awq", "w_bit": 4, "q_group_size": 64, "zero_point": true)");
    CHECK(formats_in(awq) == every_projection("int4 64"));
    CHECK(contains(awq.notes, "assumed int4 for the weights that are 4-bit integers in groups of 64 with zero points"));
    const Listing unknown = quantised("llama", R"("quant_method": "aqlm")");
    CHECK(formats_in(unknown) == "");
    CHECK(contains(unknown.notes, "skipped the quantisation in quantization_config"));
    const Listing wide = quantised("llama", R"("quant_method": "fp8")", "--dtype f32");
    CHECK(formats_in(wide) == "");
    CHECK(contains(wide.notes, "needs 16-bit activations"));
    const Listing padded = quantised("llama", R"("quant_method": "gptq")", "--tp 4");
    CHECK(contains(padded.problems, "down_proj-b1-tp4 1 512 256\n"));
    CHECK(contains(padded.notes, "the 192 inputs of down_proj are padded"));
    CHECK(formats_in(quantised("llama", R"("quant_method": "fp8")", "--weight-format none")) == "");
    CHECK(formats_in(list(small_model("llama"), "--weight-format nvfp4")) == every_projection("nvfp4"));
}

TEST_CASE("shapes keeps a checkpoint's exclusions, however they are written") {
    // A router's name is the start of gate_proj's, and layer 1's the start of layer 10's.
    CHECK(
        formats_in(list(small_model("llama", R"("num_hidden_layers": 12, "quantization_config": {"quant_method": "fp8",
        "modules_to_not_convert": ["mlp.gate", "model.layers.1*", "model.layers.*.self_attn", "model.layers.3.mlp.down_proj"]})"))) ==
        "gate_up_proj-layer0 fp8 x11\ndown_proj-layer0 fp8 x10\n");
    CHECK(formats_in(quantised("gpt_oss", R"("quant_method": "mxfp4")")) ==
          "expert_gate_up_proj mxfp4 x4\nexpert_down_proj mxfp4 x4\n");
    CHECK(formats_in(quantised("deepseek_v3", R"("quant_method": "compressed-tensors",
        "ignore": ["re:.*self_attn.*", "re:.*shared_experts.*", "re:.*mlp\\.(gate|up|down)_proj.*"],
        "config_groups": {"group_0": {"targets": ["Linear"], "weights": {"num_bits": 4, "group_size": 32}}})")) ==
          "expert_gate_up_proj int4 32 x1\nexpert_down_proj int4 32 x1\n");
    CHECK(formats_in(quantised("mixtral", R"("quant_method": "fp8", "ignored_layers": ["self_attn", "w2"])")) ==
          "expert_gate_up_proj fp8 x4\n");
    CHECK(formats_in(quantised("llama", R"("quant_method": "gptq", "lm_head": true, "dynamic": {"-:.*attn.*": {},
        "+:.*\\.[01]\\..*down": {"bits": 8, "group_size": -1}})")) ==
          "gate_up_proj int4 128 x4\ndown_proj-layer0 int8 x2\ndown_proj-layer2 int4 128 x2\nlm_head int4 128 x1\n");

    CHECK(formats_in(quantised(
              "llama", R"("bits": 4, "group_size": 32, "mode": "mxfp4", "mlp": false, "o_proj": {"bits": 8})")) ==
          "qkv_proj mxfp4 x4\no_proj fp8_block x4\nlm_head mxfp4 x1\n");

    const std::string wrapped = fmt::format(R"({{"model_type": "llava", "text_config": {}, "quantization_config": {{
        "quant_method": "modelopt", "quant_algo": "FP8",
        "ignore": ["model.language_model.layers.0.self_attn*", "language_model.model.layers.*.mlp*"]}}}})",
                                            small_model("llama"));
    CHECK(formats_in(list(wrapped)) == "qkv_proj-layer1 fp8 x3\no_proj-layer1 fp8 x3\n");
}

TEST_CASE("shapes reads quantised caches, and the file beside a configuration") {
    const std::string model = small_model("llama");
    const auto beside = [](std::string_view text) { return fmt::format("echo '{}' >hf_quant_config.json", text); };
    CHECK(formats_in(list(model, "", beside(R"({"quantization": {"quant_algo": "FP8", "kv_cache_quant_algo": "FP8",
                                                 "exclude_modules": ["lm_head", "*mlp*"]}})"))) ==
          "qkv_proj fp8 x4\nattention f8e4m3 x4\no_proj fp8 x4\n");
    CHECK(contains(list(model, "", beside("{}")).notes, "skipped the quantisation in hf_quant_config.json"));
    check_bad_input(fmt::format("echo '{}' >config.json; {}; splitplan shapes .", model, beside("{")),
                    "hf_quant_config.json");

    const std::string_view cache =
        R"("quant_method": "compressed-tensors", "kv_cache_scheme": {"num_bits": 8, "type": "float"})";
    CHECK(formats_in(quantised("llama", cache)) == "attention f8e4m3 x4\n");
    CHECK(formats_in(quantised("llama", cache, "--kv-dtype bf16")) == "");
}

TEST_CASE("shapes takes a format for each weight from a list of any length, and bounds the work of patterns") {
    std::string layers;
    for (int layer = 0; layer < 20000; ++layer) {
        layers += fmt::format(R"("model.layers.{}.mlp.experts": {{"quant_algo": "NVFP4"}}, )", layer);
    }
    CHECK(formats_in(list(fmt::format(R"({{"model_type": "qwen3_moe", "quantization_config": {{"last": NaN,
        "quant_algo": "MIXED_PRECISION", "quantized_layers": {{{}"lm_head": {{"quant_algo": "FP8"}}}}}}}})",
                                      layers))) ==
          "expert_gate_up_proj nvfp4 x24\nexpert_down_proj nvfp4 x24\nlm_head fp8 x1\n");

    CHECK(formats_in(quantised("llama", R"("quant_method": "fp8", "ignore": ["re:(.*)*(.*)*!"])")) ==
          every_projection("fp8"));
    for (const auto& [pattern, part] : {std::pair{std::string("re:("), "ignore[0]: '(' is not a regular expression"},
                                        {"re:" + std::string(5000, 'a'), "past the limit"}}) {
        const std::string keys =
            fmt::format(R"("quantization_config": {{"quant_method": "fp8", "ignore": ["{}"]}})", pattern);
        check_bad_input(fmt::format("echo '{}' | splitplan shapes -", small_model("llama", keys)), part);
    }
}

} // namespace splitplan::test

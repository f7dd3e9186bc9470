#include "splitplan/json/model/decoder.hpp"

#include "splitplan/json/model/config.hpp"

#include <cmath>
#include <set>

namespace splitplan::model {

namespace {

/// Families whose code, not their file, says that layers with and without a window alternate.
constexpr auto alternating_types = std::to_array<std::string_view>({"gemma2", "gemma3", "gemma3_text", "cohere2"});

class DecoderReader {
public:
    explicit DecoderReader(std::string text) : config_(std::move(text), decoder_.notes) {}

    Decoder read() && {
        decoder_.type = config_.word({"model_type"});
        decoder_.hidden = config_.need({"hidden_size", "n_embd", "d_model", "n_embed"});
        decoder_.max_context = config_.size({"max_position_embeddings", "n_positions", "max_target_positions"});
        decoder_.vocabulary = config_.size({"vocab_size"}).value_or(0);
        if (decoder_.vocabulary == 0) {
            skip("the vocabulary's projection and argmax: the file has no vocab_size");
        }
        read_dtype();
        const auto heads = config_.size({"num_attention_heads", "n_head", "n_heads", "decoder_attention_heads"});
        if (!heads) {
            skip("attention and the layers' projections: the file has no num_attention_heads or n_head");
        } else {
            config_.size({"kv_lora_rank"}) ? read_latent_attention(*heads) : read_attention(*heads);
            read_feed_forward();
        }
        name_other_parts();
        return std::move(decoder_);
    }

private:
    void skip(std::string_view what) { decoder_.notes.push_back(fmt::format("skipped {}", what)); }
    [[nodiscard]] bool has(std::string_view key) const { return config_.fields().find(key) != nullptr; }
    [[nodiscard]] bool is_on(std::string_view key) const { return config_.fields().flag(key).value_or(false); }

    void read_dtype() {
        const std::string name = config_.word({"dtype", "torch_dtype"});
        if (name.starts_with("float8") || name == "auto") {
            skip(fmt::format("the file's type {}", in_quotes(name)));
        } else if (!name.empty()) {
            decoder_.dtype = parse_dtype("torch_dtype", name);
        }
    }

    void read_attention(u64 heads) {
        Attention& attention = decoder_.attention.emplace(Attention{.heads = heads});
        const bool one_kv_head = is_on("multi_query") && !is_on("new_decoder_architecture");
        attention.kv_heads =
            one_kv_head ? 1
                        : config_.size({"num_key_value_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num"})
                              .value_or(heads);
        if (heads % attention.kv_heads != 0) {
            refuse("num_key_value_heads: {} does not divide the {} attention heads", attention.kv_heads, heads);
        }
        const auto head_dim = config_.size({"head_dim", "kv_channels"});
        if (!head_dim && decoder_.hidden % heads != 0) {
            refuse("head_dim: missing, and {} heads do not divide the hidden size of {}", heads, decoder_.hidden);
        }
        attention.head_dim = head_dim.value_or(decoder_.hidden / heads);
        const Fields fields = config_.fields();
        const auto scalar = fields.real("query_pre_attn_scalar");
        attention.scale = scalar > 0 ? 1 / std::sqrt(scalar.value_or(1)) : fields.real("attention_multiplier");
        attention.softcap = fields.real("attn_logit_softcapping");
        if (fields.flag("use_sliding_window").value_or(!decoder_.type.starts_with("qwen"))) {
            attention.window = config_.size({"sliding_window"});
        }
        has("layer_types") ? read_layer_types(attention) : infer_layer_types(attention);
    }

    void read_layer_types(Attention& attention) {
        std::set<std::string> types;
        for (const Json& type : config_.fields().need("layer_types")) {
            if (!type.is_string()) {
                refuse("layer_types: {} is no name of a layer", in_quotes(to_text(type)));
            }
            types.insert(canonical_name(type.get<std::string>()));
        }
        const bool slides = types.erase("sliding_attention") != 0;
        attention.full = types.erase("full_attention") + types.erase("attention") != 0 || (slides && !attention.window);
        attention.window = slides ? attention.window : std::nullopt;
        for (const std::string& type : types) {
            skip(fmt::format("the layers of type {}", in_quotes(type)));
        }
    }

    void infer_layer_types(Attention& attention) {
        // Qwen's first so many layers have no window.
        const u64 full_layers = config_.size({"max_window_layers"}).value_or(0);
        if (full_layers >= config_.size({"num_hidden_layers"}).value_or(max_tensor_bytes)) {
            attention.window = std::nullopt;
        }
        attention.full = !attention.window || full_layers != 0 || has("sliding_window_pattern") ||
                         std::ranges::count(alternating_types, decoder_.type) != 0;
        if (has("attention_chunk_size")) {
            skip("the layers of type 'chunked_attention'");
        }
    }

    void read_latent_attention(u64 heads) {
        const u64 rope = config_.size({"qk_rope_head_dim"}).value_or(0);
        const LatentAttention& latent =
            decoder_.latent_attention.emplace(LatentAttention{.heads = heads,
                                                              .query_rank = config_.size({"q_lora_rank"}).value_or(0),
                                                              .latent = config_.need({"kv_lora_rank"}) + rope,
                                                              .query_dim = config_.need({"qk_nope_head_dim"}) + rope,
                                                              .value_dim = config_.need({"v_head_dim"})});
        skip(fmt::format("multi-head latent attention (MLA) and the projections absorbed into it: splitplan has no "
                         "kernel for keys and values that share a latent of {}",
                         latent.latent));
    }

    void read_feed_forward() {
        const std::string activation = config_.word({"hidden_act", "activation_function", "activation"});
        decoder_.gated = decoder_.type.starts_with("gemma") || activation == "silu" || activation == "swish" ||
                         activation.ends_with("glu") || (activation.empty() && has("intermediate_size"));
        const u64 width =
            config_.size({"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size", "decoder_ffn_dim"})
                .value_or(4 * decoder_.hidden);
        const u64 count = config_.size({"n_routed_experts", "num_local_experts", "num_experts"}).value_or(1);
        if (count == 1) {
            decoder_.dense_width = config_.size({"shared_intermediate_size"}).value_or(width);
            return;
        }
        const Experts& experts = decoder_.experts.emplace(
            Experts{.count = count,
                    .a_token = config_.need({"num_experts_per_tok", "experts_per_token", "moe_topk"}),
                    .width = config_.size({"moe_intermediate_size"}).value_or(width)});
        const u64 shared = config_.size({"n_shared_experts", "num_shared_experts"})
                               .value_or(decoder_.type.starts_with("llama4") ? 1 : 0);
        decoder_.shared_width = config_.size({"shared_expert_intermediate_size", "shared_intermediate_size"})
                                    .value_or(shared * experts.width);
        const Json* const dense_layers = config_.fields().find("mlp_only_layers");
        if (config_.size({"first_k_dense_replace"}) || (dense_layers != nullptr && !dense_layers->empty()) ||
            config_.size({"decoder_sparse_step", "interleave_moe_layer_step", "expert_layer_period"}) > u64{1}) {
            decoder_.dense_width = config_.size({"intermediate_size_mlp"}).value_or(width);
        }
        skip(fmt::format("the routing and the grouped product of the {} experts: one expert is listed, with an even "
                         "share of the tokens",
                         count));
    }

    void name_other_parts() {
        for (const auto& [key, what] : std::to_array<std::pair<std::string_view, std::string_view>>({
                 {"vision_config", "the vision encoder"},
                 {"audio_config", "the audio encoder"},
                 {"quantization_config", "the weights' quantisation"},
                 {"mamba_d_state", "the state-space layers"},
             })) {
            if (has(key)) {
                skip(what);
            }
        }
        if (is_on("is_encoder_decoder")) {
            skip("the encoder and cross-attention");
        }
    }

    Decoder decoder_;
    Config config_;
};

} // namespace

Decoder read_decoder(std::string text) { return DecoderReader(std::move(text)).read(); }

} // namespace splitplan::model

#include "lib/models/decoder.hpp"

#include "lib/models/layer_parts.hpp"
#include "splitplan/plan/error.hpp"
#include "splitplan/plan/names.hpp"

#include <algorithm>
#include <utility>

namespace splitplan::model {

namespace {

constexpr std::string_view further_tokens =
    "the layers that predict further tokens (MTP), which this step does not run";

/// Keys that give any model something which is not listed.
constexpr auto unlisted_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"vision_config", "the vision encoder, which this step does not run"},
    {"audio_config", "the audio encoder, which this step does not run"},
    {"alibi", "the ALiBi bias on attention's scores"},
    {"dual_chunk_attention_config", "dual chunk attention: attention is listed over the whole context"},
    {"num_nextn_predict_layers", further_tokens},
    {"mtp_num_hidden_layers", further_tokens},
    {"num_mtp_modules", further_tokens},
});

void name_other_parts(const Config& config, Notes& notes) {
    const auto skip = [&](std::string_view what) { notes.add(fmt::format("skipped {}", what)); };
    if (!config.family().skipped.empty()) {
        skip(config.family().skipped);
    }
    for (const auto& [key, what] : unlisted_keys) {
        if (config.common(key).is_set()) {
            skip(what);
        }
    }
    if (config.is_nested() && !config.common("vision_config").is_set() && !config.common("audio_config").is_set()) {
        skip("any vision or audio encoder around the language model, which this step does not run");
    }
}

DType choose_dtype(const Config& config, const std::optional<DType>& given, Notes& notes) {
    const Section type = config.common(config.common("dtype").has_value() ? "dtype" : "torch_dtype");
    const std::string name = type.word();
    const bool is_usable = !name.empty() && !name.starts_with("float8") && name != "auto";
    if (!given && !is_usable) {
        notes.add("assumed f16, since the file has no usable dtype or torch_dtype; --dtype gives another");
        return DType::f16;
    }
    const DType dtype = given ? *given : parse_dtype(type.name(), name);
    if (dtype != DType::f16 && dtype != DType::bf16 && dtype != DType::f32) {
        refuse("dtype: no model decodes in {} here; give --dtype f16, bf16 or f32", name_of(dtype));
    }
    return dtype;
}

/// Quantised operands need 16-bit activations.
Quantisation choose_quantisation(const Config& config, const std::optional<std::filesystem::path>& folder,
                                 const Overrides& overrides, DType dtype, Notes& notes) {
    const Scheme given = scheme_of(overrides.weights.value_or(WeightFormat::none));
    if (dtype == DType::f32 && (given.is_quantised() || overrides.kv_dtype.value_or(dtype) != dtype)) {
        refuse("dtype: quantised weights and caches need 16-bit activations; give --dtype f16 or bf16");
    }
    Notes unheeded;
    Quantisation own = read_quantisation(config, folder, overrides.weights ? unheeded : notes);
    if (dtype != DType::f32 && !overrides.weights) {
        return own;
    }
    Quantisation chosen;
    if (dtype != DType::f32) {
        chosen.usual = given;
        chosen.cache = own.cache;
    } else if (own.quantises() && !overrides.weights) {
        notes.add("skipped the quantisation, which needs 16-bit activations; give --dtype f16 or bf16");
    }
    return chosen;
}

/// What joins a block's output to the residual stream.
void add_residual(PartList& parts, u64 index) {
    Config& config = parts.config();
    const double hidden = real(parts.hidden().count);
    parts.elementwise(3 * hidden, false);
    if (const auto count = config.get({"hc_mult"}).size()) {
        const double streams = real(*count);
        parts.add(Unlisted{.what = "the hyper-connections",
                           .per_step = (2 + streams) * streams * streams * hidden * sizeof(float),
                           .per_token = parts.bytes_of(3 * streams * hidden)});
    }
    if (const auto block = config.common("attn_res_block_size").size()) {
        parts.add(Unlisted{.what = "the attention over earlier layers' residuals",
                           .per_token = parts.bytes_of(real(index / *block + 2) * hidden)});
    }
}

void add_mixer(PartList& parts, const BlockReader& blocks) {
    Config& config = parts.config();
    const Layer& layer = blocks.layer();
    if (layer.mixer == Mixer::linear || layer.mixer == Mixer::mamba) {
        add_recurrence(parts, layer.mixer);
    } else if (layer.sizes["attention.replace_with_linear"].is_set()) {
        parts.weight("mixer_linear", {"self_attn", "linear_attn"}, {parts.hidden()}, parts.hidden());
    } else {
        add_attention(parts, blocks);
    }
    if (config.common("attention_output_gate").is_set()) {
        parts.add(Unlisted{"the gate on attention's output, with its projection"});
    }
    if (config.reads({"max_source_positions"}) || config.common("add_cross_attention").is_set()) {
        const double hidden = real(parts.hidden().count);
        const double keys = real(config.get({"max_source_positions"}).size().value_or(0));
        parts.add(Unlisted{.what = "cross-attention, with its projections",
                           .per_step = keys != 0 ? parts.bytes_of(2 * hidden * hidden) : 0,
                           .per_sequence = parts.bytes_of(2 * keys * hidden),
                           .is_shared = true});
    }
}

/// Whether the feed-forward block takes what attention's norm gave.
bool shares_norm(Config& config) {
    const bool is_parallel = config.family().has(parallel_blocks) || config.is_on("use_parallel_residual");
    return is_parallel && config.get({"parallel_attn"}).flag().value_or(true) &&
           !config.is_on("new_decoder_architecture");
}

void add_layer(PartList& parts, const BlockReader& blocks, u64 index) {
    Config& config = parts.config();
    const Layer& layer = blocks.layer();
    const auto norm_if = [&](bool has_it, std::string_view name) {
        if (has_it) {
            parts.norm(name);
        }
    };
    const bool norms_before = !config.family().has(no_norms_before);
    const bool norms_after = config.family().has(norms_after_blocks);
    if (layer.mixer != Mixer::none) {
        norm_if(norms_before, "input_norm");
        add_mixer(parts, blocks);
        norm_if(norms_after, "post_attn_norm");
        add_residual(parts, index);
    }
    if (layer.feed_forward != FeedForward::none) {
        norm_if(norms_before && !shares_norm(config), "mlp_norm");
        if (layer.sizes["ffn.replace_with_linear"].is_set()) {
            parts.weight("mlp_linear", {"mlp", "linear_mlp"}, {parts.hidden()}, parts.hidden());
        } else {
            add_feed_forward(parts, blocks);
        }
        norm_if(norms_after, "post_mlp_norm");
        add_residual(parts, index);
    }
    if (const auto size = config.get({"hidden_size_per_layer_input"}).size()) {
        parts.weight("per_layer_input_gate", {"", "per_layer_input_gate"}, {{*size}}, parts.hidden());
        parts.weight("per_layer_projection", {"", "per_layer_projection"}, {parts.hidden()}, {*size});
        parts.norm("per_layer_norm");
    }
}

void add_layers(const Checkpoint& checkpoint, std::span<const Layer> layers, std::vector<Stage>& stages) {
    for (u64 index = 0; index < layers.size(); ++index) {
        checkpoint.config.select_layer(index);
        PartList list(checkpoint, index);
        add_layer(list, BlockReader(checkpoint.config, layers[index], index, layers.size(), checkpoint.hidden), index);
        std::vector<Part> parts = std::move(list).take();
        if (const auto same = std::ranges::find(stages, parts, &Stage::parts); same != stages.end()) {
            ++same->layers;
        } else {
            stages.push_back({std::move(parts), index});
        }
    }
    checkpoint.config.select_layer(std::nullopt);
}

/// `embedding` is the size of the vocabulary's vectors.
Stage stage_before_layers(const Checkpoint& checkpoint, u64 layers, u64 embedding) {
    PartList parts(checkpoint, std::nullopt);
    parts.elementwise(2 * real(embedding), false);
    if (embedding != checkpoint.hidden) {
        parts.weight("project_in", {}, {parts.hidden()}, {embedding});
    }
    if (const auto size = checkpoint.config.get({"hidden_size_per_layer_input"}).size()) {
        parts.weight("per_layer_model_projection", {}, {{layers, *size}}, parts.hidden());
    }
    return {std::move(parts).take()};
}

Stage stage_after_layers(const Checkpoint& checkpoint, u64 vocabulary, u64 embedding) {
    PartList parts(checkpoint, std::nullopt);
    parts.norm("final_norm");
    if (embedding != checkpoint.hidden) {
        parts.weight("project_out", {}, {{embedding}}, parts.hidden());
    }
    if (vocabulary == 0) {
        parts.add(Unlisted{"the vocabulary's projection and argmax, since the file has no vocab_size"});
    } else {
        parts.weight("lm_head", {"", "lm_head", Role::head}, {{vocabulary, 1, Sharing::padded, "the vocabulary"}},
                     {embedding});
    }
    return {std::move(parts).take()};
}

} // namespace

Decoder read_decoder(std::streambuf& input, const std::optional<std::filesystem::path>& folder,
                     const Overrides& overrides) {
    Config config(Section::parse(input), overrides.like);
    Notes notes;
    const u64 hidden = config.get_own({"hidden_size", "n_embd", "d_model"}).need_size();
    const std::vector<Layer> layers = read_layers(config);
    Decoder decoder{
        .type = config.type(),
        .dtype = choose_dtype(config, overrides.dtype, notes),
        .layers = layers.size(),
        .vocabulary = config.get_own({"vocab_size", "padded_vocab_size"}).size().value_or(0),
        .max_context =
            config.get({"n_positions", "max_target_positions", "seq_length", "max_seq_len", "max_position_embeddings"})
                .size()};
    const Quantisation quantisation = choose_quantisation(config, folder, overrides, decoder.dtype, notes);
    decoder.kv_dtype = overrides.kv_dtype ? overrides.kv_dtype : cache_dtype_for(quantisation.cache, notes);

    const Checkpoint checkpoint{config, quantisation, notes, hidden, decoder.dtype};
    const u64 embedding = config.get({"word_embed_proj_dim"}).size().value_or(hidden);
    decoder.stages.push_back(stage_before_layers(checkpoint, layers.size(), embedding));
    add_layers(checkpoint, layers, decoder.stages);
    decoder.stages.push_back(stage_after_layers(checkpoint, decoder.vocabulary, embedding));

    name_other_parts(config, notes);
    decoder.notes = config.notes();
    decoder.notes.insert(decoder.notes.end(), notes.lines().begin(), notes.lines().end());
    return decoder;
}

} // namespace splitplan::model

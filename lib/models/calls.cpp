#include "lib/models/calls.hpp"

#include "splitplan/plan/names.hpp"

#include <algorithm>
#include <numeric>

namespace splitplan::model {

namespace {

/// A grouped gemm takes so many of `m` times `top_k`.
constexpr u64 most_choices = 8192;

/// The rows that one GPU's experts multiply.
struct Visits {
    u64 rows = 0;
    u64 experts = 0;
    u64 per_row = 0;
    u64 calls = 1; ///< More where one would be past gemm's limit on choices. The others are then one call's.
};

/// A GPU gets an even share of all tokens' visits, rounded up. The ids of other GPUs' experts cost next to nothing,
/// so they are left out.
Visits visits_of(const Routing& routing, const Step& step) {
    const u64 experts = routing.experts / step.gpus.expert;
    const u64 gpus_of_a_batch = std::min(step.gpus.tensor, step.gpus.expert);
    const u64 visits = ceil_div(checked_multiply(step.tokens(), routing.per_token, "batch"), gpus_of_a_batch);
    const u64 per_row = std::gcd(visits, std::min(experts, ceil_div(routing.per_token, gpus_of_a_batch)));
    const u64 calls = ceil_div(visits / per_row, std::max<u64>(most_choices / per_row, 1));
    return {ceil_div(visits / per_row, calls), experts, per_row, calls};
}

/// Several calls share the groups evenly, so each weight is still read once.
Visits visits_of(u64 groups, const Step& step) {
    u64 at_once = std::clamp<u64>(most_choices / step.tokens(), 1, groups);
    while (groups % at_once != 0) {
        --at_once;
    }
    return {step.tokens(), at_once, at_once, groups / at_once};
}

u64 keys_of(const Selection& selection, u64 context) {
    const u64 entries = context / selection.stride;
    return std::min(context, selection.recent) + std::min(entries, selection.most.value_or(entries));
}

std::string_view name_of_reach(const Attention& attention) {
    if (attention.selection) {
        return attention.selection->most ? "sparse_attention" : "compressed_attention";
    }
    if (attention.chunk) {
        return "chunked_attention";
    }
    return attention.window ? "sliding_attention" : "attention";
}

template <class Value>
void set_if_given(Json& keys, const char* key, const std::optional<Value>& value) {
    if (value) {
        keys[key] = *value;
    }
}

template <class Value>
void set_if(bool is_wanted, Json& keys, const char* key, const Value& value) {
    set_if_given(keys, key, is_wanted ? std::optional(value) : std::nullopt);
}

} // namespace

u64 CallMaker::values_of(const Extent& extent) const {
    return checked_multiply(count_of(extent), extent.size, "model");
}

Call CallMaker::product(const Weight& weight) const {
    u64 n = 0;
    for (const Extent& outputs : weight.outputs) {
        n = checked_add(n, values_of(outputs), "model");
    }
    const u64 inputs = values_of(weight.inputs);
    const u64 k = ceil_multiple(inputs, weight.storage.group);
    if (k != inputs) {
        notes_.add(fmt::format("assumed that the {} inputs of {} are padded to whole groups of {}", inputs, weight.name,
                               weight.storage.group));
    }
    const Visits visits = weight.routing ? visits_of(*weight.routing, step_)
                                         : visits_of(weight.groups ? count_of(*weight.groups) : 1, step_);
    Json keys{{"op", "gemm"}, {"m", visits.rows}, {"n", n}, {"k", k}};
    if (weight.routing || weight.groups) {
        keys.update({{"experts", visits.experts}, {"top_k", visits.per_row}});
        set_if(weight.groups || weight.routing->x_per_expert, keys, "x_per_expert", true);
    }
    const WeightFormat format = weight.storage.format;
    set_if(format != WeightFormat::none, keys, "weight_format", name_of(format));
    set_if(format == WeightFormat::int4, keys, "group_size", weight.storage.group);
    keys["dtype"] = name_of(decoder_.dtype);
    set_if(weight.f32_output && decoder_.dtype != DType::f32, keys, "out_dtype", name_of(DType::f32));
    const double read = std::min(real(visits.experts), real(visits.rows) * real(visits.per_row));
    return {weight.name, keys, std::nullopt, read * real(n) * real(k) * real(size_of(decoder_.dtype)), visits.calls};
}

Call CallMaker::norm(const Norm& norm) const {
    std::vector shape{step_.tokens(), values_of(norm.width)};
    if (norm.heads) {
        shape.insert(shape.begin() + 1, count_of(*norm.heads));
    }
    Json keys{{"op", norm.is_layer_norm ? "layer_norm" : "rms_norm"}, {"shape", shape}, {"axes", {shape.size() - 1}}};
    set_if_given(keys, "eps", norm.eps);
    keys["dtype"] = name_of(decoder_.dtype);
    return {std::string(norm.name), keys};
}

Call CallMaker::top_k(const TopK& choice, u64 scores) const {
    const u64 rows = checked_multiply(step_.tokens(), count_of(choice.rows), "batch");
    const DType dtype = choice.is_f32 ? DType::f32 : decoder_.dtype;
    return {std::string(choice.name),
            {{"op", "topk"}, {"shape", {rows, scores}}, {"axes", {1}}, {"k", choice.k}, {"dtype", name_of(dtype)}},
            std::nullopt,
            real(rows) * real(scores) * real(size_of(dtype))};
}

/// Whether some layer has the same attention over its whole context.
bool CallMaker::has_unwindowed(const Attention& attention) const {
    Attention whole = attention;
    whole.window = whole.chunk = std::nullopt;
    return std::ranges::any_of(decoder_.stages, [part = Part(whole)](const Stage& stage) {
        return std::ranges::count(stage.parts, part) != 0;
    });
}

Call CallMaker::attention(const Attention& attention, u64 context) const {
    std::string_view name = name_of_reach(attention);
    auto window = attention.chunk ? (context - 1) % *attention.chunk + 1 : attention.window;
    if (window >= context && has_unwindowed(attention)) { // It is then the same problem.
        window = std::nullopt;
        name = "attention";
    }
    // An indexer picks keys for each token, and they are gathered as pages are.
    const bool is_picked = attention.selection && attention.selection->most;
    const u64 batch = is_picked ? step_.tokens() : step_.batch;
    const u64 length = attention.selection ? keys_of(*attention.selection, context) : context;
    const u64 kv_heads = count_of(attention.kv_heads);
    Json keys{{"op", "attention"},
              {"batch", batch},
              {"heads", count_of(attention.heads)},
              {"kv_heads", kv_heads},
              {"head_dim", attention.head_dim},
              {"kv_len", length}};
    set_if(step_.draft_tokens != 0 && !is_picked, keys, "q_len", step_.draft_tokens + 1);
    set_if(attention.value_dim != attention.head_dim, keys, "v_head_dim", attention.value_dim);
    set_if(attention.is_latent, keys, "latent", true);
    set_if(attention.has_sinks, keys, "sinks", true);
    set_if_given(keys, "scale", attention.scale);
    set_if_given(keys, "softcap", attention.softcap);
    set_if_given(keys, "window", window);
    set_if_given(keys, "page_size", is_picked ? attention.selection->run : step_.page_size);
    const DType cache = decoder_.kv_dtype.value_or(decoder_.dtype);
    set_if(cache != decoder_.dtype, keys, "kv_dtype", name_of(cache));
    keys["dtype"] = name_of(decoder_.dtype);
    const u64 key_bytes = (attention.head_dim + (attention.is_latent ? 0 : attention.value_dim)) * size_of(cache);
    return {std::string(name), keys, context,
            real(batch) * real(std::min(length, window.value_or(length))) * real(kv_heads) * real(key_bytes)};
}

std::vector<Call> CallMaker::calls_of(const Part& part) const {
    if (const Weight* const weight = std::get_if<Weight>(&part)) {
        return {product(*weight)};
    }
    if (const Norm* const each = std::get_if<Norm>(&part)) {
        return {norm(*each)};
    }
    const TopK* const choice = std::get_if<TopK>(&part);
    if (choice != nullptr && choice->experts != 0) {
        return {top_k(*choice, choice->experts)};
    }
    std::vector<Call> calls;
    for (const u64 context : step_.contexts) {
        if (const Attention* const each = std::get_if<Attention>(&part)) {
            calls.push_back(attention(*each, context));
        } else if (choice != nullptr && context / choice->stride > choice->k) {
            calls.emplace_back(top_k(*choice, context / choice->stride)).context = context;
        }
    }
    return calls;
}

/// The logits are gathered before a token is chosen.
Call CallMaker::argmax() const {
    return {"argmax",
            {{"op", "argmax"},
             {"shape", {step_.tokens(), decoder_.vocabulary}},
             {"axes", {1}},
             {"dtype", name_of(decoder_.dtype)}}};
}

} // namespace splitplan::model

#include "splitplan/json/model/problems.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::model {

namespace {

/// Projections are fused and sharded as serving engines do it: the first of a pair by outputs, the second by inputs.
class Lister {
public:
    Lister(const Decoder& decoder, const Step& step, const std::function<void(std::string_view, const Json&)>& take)
        : decoder_(decoder), step_(step), take_(take) {}

    void list() const {
        if (decoder_.attention) {
            list_attention(*decoder_.attention);
        }
        if (decoder_.latent_attention) {
            list_latent_attention(*decoder_.latent_attention);
        }
        list_feed_forward("", step_.batch, decoder_.dense_width);
        if (const auto& experts = decoder_.experts) {
            gemm("router", step_.batch, experts->count, decoder_.hidden);
            const u64 visits = checked_multiply(step_.batch, experts->a_token, "batch");
            list_feed_forward("expert_", ceil_div(visits, experts->count), experts->width);
        }
        list_feed_forward("shared_expert_", step_.batch, decoder_.shared_width);
        if (decoder_.vocabulary != 0) {
            gemm("lm_head", step_.batch, shard(decoder_.vocabulary), decoder_.hidden);
            // The logits are gathered before a token is chosen.
            give("argmax", "", {{"op", "argmax"}, {"shape", {step_.batch, decoder_.vocabulary}}, {"axes", {1}}});
        }
    }

private:
    [[nodiscard]] u64 shard(u64 size) const { return ceil_div(size, step_.tensor_parallel); }

    void give(std::string_view part, std::string_view detail, const Json& keys) const {
        const u64 gpus = step_.tensor_parallel;
        Json problem{{"name", fmt::format("{}{}{}-b{}{}{}", decoder_.type, decoder_.type.empty() ? "" : "-", part,
                                          step_.batch, detail, gpus > 1 ? fmt::format("-tp{}", gpus) : "")}};
        problem.update(keys);
        problem["dtype"] = name_of(decoder_.dtype);
        take_(part, problem);
    }

    void gemm(std::string_view part, u64 m, u64 n, u64 k) const {
        give(part, "", {{"op", "gemm"}, {"m", m}, {"n", n}, {"k", k}});
    }

    void list_attention(const Attention& attention) const {
        const u64 heads = shard(attention.heads);
        const u64 kv_heads = shard(attention.kv_heads);
        gemm("qkv_proj", step_.batch, (heads + 2 * kv_heads) * attention.head_dim, decoder_.hidden);
        for (const u64 context : step_.contexts) {
            Json keys{{"op", "attention"},    {"batch", step_.batch},           {"heads", heads},
                      {"kv_heads", kv_heads}, {"head_dim", attention.head_dim}, {"kv_len", context}};
            if (attention.scale) {
                keys["scale"] = *attention.scale;
            }
            if (attention.softcap) {
                keys["softcap"] = *attention.softcap;
            }
            const std::string detail = fmt::format("-c{}", context);
            if (attention.full) {
                give("attention", detail, keys);
            }
            // A window that holds the whole context makes the same problem as none.
            if (attention.window && (!attention.full || *attention.window < context)) {
                keys["window"] = *attention.window;
                give("sliding_attention", detail, keys);
            }
        }
        gemm("o_proj", step_.batch, decoder_.hidden, heads * attention.head_dim);
    }

    void list_latent_attention(const LatentAttention& attention) const {
        const u64 heads = shard(attention.heads);
        if (attention.query_rank == 0) {
            gemm("q_proj", step_.batch, heads * attention.query_dim, decoder_.hidden);
        } else {
            gemm("q_a_proj", step_.batch, attention.query_rank, decoder_.hidden);
            gemm("q_b_proj", step_.batch, heads * attention.query_dim, attention.query_rank);
        }
        gemm("kv_a_proj", step_.batch, attention.latent, decoder_.hidden);
        gemm("o_proj", step_.batch, decoder_.hidden, heads * attention.value_dim);
    }

    void list_feed_forward(const std::string& prefix, u64 tokens, u64 width) const {
        if (width != 0) {
            gemm(prefix + (decoder_.gated ? "gate_up_proj" : "up_proj"), tokens,
                 (decoder_.gated ? 2 : 1) * shard(width), decoder_.hidden);
            gemm(prefix + "down_proj", tokens, decoder_.hidden, shard(width));
        }
    }

    const Decoder& decoder_;
    const Step& step_;
    const std::function<void(std::string_view, const Json&)>& take_;
};

} // namespace

void check_tensor_parallel(const Decoder& decoder, u64 gpus) {
    const Attention attention = decoder.attention.value_or(Attention{});
    const u64 heads = decoder.latent_attention ? decoder.latent_attention->heads : attention.heads;
    if (heads % gpus != 0) {
        refuse("tp: {} does not divide the model's {} attention heads; give a divisor", gpus, heads);
    }
    // With more GPUs than KV heads, each KV head is copied to several.
    if (attention.kv_heads % gpus != 0 && gpus % attention.kv_heads != 0) {
        refuse("tp: {} GPUs cannot share {} KV heads evenly; give a divisor or a multiple", gpus, attention.kv_heads);
    }
}

void for_each_problem(const Decoder& decoder, const Step& step,
                      const std::function<void(std::string_view, const Json&)>& take) {
    check_tensor_parallel(decoder, step.tensor_parallel);
    Lister(decoder, step, take).list();
}

} // namespace splitplan::model

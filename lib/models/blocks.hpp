#pragma once

// The sizes of one layer's blocks.

#include "lib/models/layers.hpp"

namespace splitplan::model {

struct AttentionSizes {
    u64 heads = 0;
    u64 kv_heads = 0;
    u64 head_dim = 0;
    u64 value_dim = 0;
    bool has_gate = false;       ///< Projected with the query, and of its size.
    bool projects_keys = true;   ///< Not if it reads an earlier layer's cache,
    bool projects_values = true; ///< nor if the keys are the values too.
    std::optional<u64> window;
    std::optional<u64> chunk;
    std::optional<double> scale;
    std::optional<double> softcap;
};

/// Attention whose heads share one cached vector for each token, as in DeepSeek.
struct LatentSizes {
    u64 heads = 0;
    u64 query_rank = 0; ///< 0 if queries are projected in one step.
    u64 latent = 0;     ///< What the cache holds for a token.
    u64 rope_dim = 0;   ///< The end of the latent and of each query, which gives no values.
    u64 query_dim = 0;
    u64 value_dim = 0;
    bool has_gate = false; ///< Projected on its own, and of the values' size.
    u64 output_groups = 0; ///< If not 0, each group of heads is first projected
    u64 output_rank = 0;   ///< to so many values.
};

struct Experts {
    u64 count = 0;
    u64 per_token = 0;
    u64 width = 0;
    u64 latent = 0;       ///< If not 0, the experts work on a projection of this size.
    u64 shared_width = 0; ///< Of the experts that every token visits.
    bool has_shared_gate = false;
};

class BlockReader {
public:
    /// `layer` is number `index` of `layers`.
    BlockReader(Config& config, const Layer& layer, u64 index, u64 layers, u64 hidden)
        : config_(config), layer_(layer), index_(index), layers_(layers), hidden_(hidden) {}

    [[nodiscard]] const Layer& layer() const { return layer_; }
    [[nodiscard]] bool has_latent_attention() const;
    [[nodiscard]] LatentSizes latent_attention() const;
    [[nodiscard]] AttentionSizes attention() const;
    [[nodiscard]] bool has_sinks() const;
    /// Whether sparse attention takes the keys that an earlier layer's indexer picked.
    [[nodiscard]] bool reuses_index() const;
    [[nodiscard]] u64 dense_width() const;
    [[nodiscard]] Experts experts() const;
    /// Whether a table gives each token its experts, with no top-k.
    [[nodiscard]] bool routes_by_token_id() const;

private:
    [[nodiscard]] u64 heads() const;
    [[nodiscard]] u64 kv_heads(u64 heads) const;
    [[nodiscard]] u64 head_dim(u64 heads) const;
    [[nodiscard]] std::optional<double> scale(u64 head_dim) const;
    void resize_by_reach(AttentionSizes& attention) const;
    [[nodiscard]] bool shares_cache() const;
    [[nodiscard]] u64 usual_width() const;

    Config& config_;
    const Layer& layer_;
    u64 index_;
    u64 layers_;
    u64 hidden_;
};

} // namespace splitplan::model

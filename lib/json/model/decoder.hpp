#pragma once

// The sizes of a transformer's decoder, from a Hugging Face config.json. docs/shapes.md lists the keys.

#include "splitplan/json/fields.hpp"

namespace splitplan::model {

struct Attention {
    u64 heads = 0;
    u64 kv_heads = 0;
    u64 head_dim = 0;
    bool full = true;          ///< Whether some layers see the whole context,
    std::optional<u64> window; ///< and what the others see.
    std::optional<double> scale;
    std::optional<double> softcap;
};

/// Multi-head latent attention, as in DeepSeek.
struct LatentAttention {
    u64 heads = 0;
    u64 query_rank = 0; ///< 0 if queries are projected in one step.
    u64 latent = 0;     ///< What the cache holds for a token.
    u64 query_dim = 0;
    u64 value_dim = 0;
};

struct Experts {
    u64 count = 0;
    u64 a_token = 0;
    u64 width = 0;
};

struct Decoder {
    std::string type;
    DType dtype = DType::f16;
    u64 hidden = 0;
    u64 vocabulary = 0; ///< 0 for none, as are the two widths.
    std::optional<u64> max_context;
    std::optional<Attention> attention;
    std::optional<LatentAttention> latent_attention;
    bool gated = false;
    u64 dense_width = 0;
    u64 shared_width = 0; ///< Of the experts that every token visits.
    std::optional<Experts> experts;
    std::vector<std::string> notes; ///< What is skipped or assumed.
};

/// `text` is JSON as Python writes it, which may hold `Infinity` and `NaN`.
Decoder read_decoder(std::string text);

} // namespace splitplan::model

#pragma once

// The types of model that `shapes` knows. Each entry follows the type's published code, as docs/shapes.md says.

#include "splitplan/plan/arithmetic.hpp"

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace splitplan::model {

/// What a family's code does that no key of its file says.
enum Trait : unsigned {              // NOLINT(performance-enum-size): combined into `Family::traits`.
    ungated = 1U << 0U,              ///< Feed-forward blocks have no gate.
    gated_query = 1U << 1U,          ///< The query's projection also makes a gate of the same size.
    unit_scale = 1U << 2U,           ///< Scores are not scaled.
    last_layer_full = 1U << 3U,      ///< Whatever the layers' types say.
    early_layers_slide = 1U << 4U,   ///< Every other layer before `max_window_layers` slides, not those after it.
    layers_listed = 1U << 5U,        ///< The file must list the layers' types.
    one_block_per_layer = 1U << 6U,  ///< A layer mixes tokens or is a feed-forward block, never both.
    dense_beside_experts = 1U << 7U, ///< A layer with experts has its dense block too.
    one_shared_expert = 1U << 8U,
    gated_shared_expert = 1U << 9U, ///< One number for each token scales the shared expert.
    f32_router = 1U << 10U,         ///< The experts' scores are f32, whatever the model's type.
    sinks = 1U << 11U,
    layer_norms = 1U << 12U, ///< In place of RMS norms.
    norms_after_blocks = 1U << 13U,
    no_norms_before = 1U << 14U,
    parallel_blocks = 1U << 15U, ///< Attention and the feed-forward block take the output of one norm.
    qk_norms = 1U << 16U,        ///< Each head of the queries and the keys is normalised.
    whole_qk_norms = 1U << 17U,  ///< The same, over all heads at once.
    value_norm = 1U << 18U,
};

/// The keys whose defaults are `Family::sizes`.
inline constexpr auto usual_keys =
    std::to_array<std::string_view>({"hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads",
                                     "num_key_value_heads", "head_dim", "vocab_size"});

/// The keys that a family reads, each with its class's default, or "" where it has none.
using Defaults = std::map<std::string, std::string, std::less<>>;

struct Family {
    static constexpr int unread = 0;
    static constexpr int no_default = -1;

    std::string_view types; ///< Values of `model_type`, parted by spaces.
    std::array<int, usual_keys.size()> sizes{};
    std::string_view keys; ///< The others that it reads, as `key` or `key=default`, parted by spaces.
    unsigned traits = 0;
    u64 full_period = 0;      ///< If not 0, every so many layers see the whole context, and the rest slide.
    std::string_view skipped; ///< What every model of the family has that is not listed.

    [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
    [[nodiscard]] Defaults defaults() const;
};

/// Of a text that spaces part.
std::vector<std::string_view> words_of(std::string_view text);

std::span<const Family> families();
/// `type` is in canonical form. Null if it is unknown.
const Family* find_family(std::string_view type);
std::vector<std::string_view> known_types();

/// For a multimodal type that holds any language model as it is, the type of one that names none.
std::optional<std::string_view> wrapped_by_default(std::string_view type);

} // namespace splitplan::model

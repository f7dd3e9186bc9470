#pragma once

// What a model runs, in terms that depend on neither the batch, the context nor the number of GPUs.

#include "splitplan/plan/arithmetic.hpp"
#include "splitplan/plan/names.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace splitplan::model {

/// How GPUs in tensor parallel share something.
enum class Sharing : std::uint8_t {
    whole,
    even,         ///< Their number must divide it.
    copied,       ///< The same, or each one is copied to several GPUs.
    padded,       ///< It is rounded up.
    expert_width, ///< As `padded`, among only the GPUs that hold the same experts.
};

/// `count` things of `size` values each. GPUs share the things.
struct Extent {
    u64 count = 0;
    u64 size = 1;
    Sharing sharing = Sharing::whole;
    std::string_view what; ///< For messages.

    [[nodiscard]] Extent of_size(u64 values) const { return {count, values, sharing, what}; }

    bool operator==(const Extent&) const = default;
};

/// The values of gemm's `weight_format` that checkpoints are listed in.
enum class WeightFormat : std::uint8_t { none, fp8, int8, fp8_block, int4, mxfp4, nvfp4 };
constexpr Names names_of(WeightFormat) {
    return name_list<"none", "fp8", "int8", "fp8_block", "int4", "mxfp4", "nvfp4">;
}

struct Storage {
    WeightFormat format = WeightFormat::none;
    u64 group = 1; ///< A row is a whole number of groups of so many values.

    bool operator==(const Storage&) const = default;
};

struct Routing {
    u64 experts = 0;
    u64 per_token = 0;
    bool x_per_expert = false;

    bool operator==(const Routing&) const = default;
};

struct Weight {
    std::string name;
    std::vector<Extent> outputs; ///< Of the projections that engines fuse.
    Extent inputs;
    Storage storage;
    std::optional<Routing> routing;
    std::optional<Extent> groups; ///< Each has its own weight and its own input, and every token visits all.
    bool f32_output = false;

    bool operator==(const Weight&) const = default;
};

struct Norm {
    std::string_view name;
    std::optional<Extent> heads; ///< If each head is normalised apart.
    Extent width;
    bool is_layer_norm = false;
    std::optional<double> eps;

    bool operator==(const Norm&) const = default;
};

/// The keys of attention that reads only a part of its context, or a summary of it.
struct Selection {
    u64 recent = 0;          ///< The last tokens, as they are.
    u64 stride = 1;          ///< The tokens that each further key stands for.
    std::optional<u64> most; ///< Of those, as an indexer picks them for each token,
    u64 run = 1;             ///< in runs of so many neighbours.

    bool operator==(const Selection&) const = default;
};

struct Attention {
    Extent heads;
    Extent kv_heads;
    u64 head_dim = 0;
    u64 value_dim = 0;
    bool is_latent = false;
    bool has_sinks = false;
    std::optional<u64> window;
    std::optional<u64> chunk; ///< A token sees only its own chunk of so many.
    std::optional<Selection> selection;
    std::optional<double> scale;
    std::optional<double> softcap;

    bool operator==(const Attention&) const = default;
};

/// The choice of experts, or an indexer's choice of keys.
struct TopK {
    std::string_view name;
    u64 k = 0;
    u64 experts = 0; ///< If 0, there is a score for each `stride` tokens of the context.
    u64 stride = 1;
    Extent rows{1}; ///< For each token.
    bool is_f32 = false;

    bool operator==(const TopK&) const = default;
};

/// Work that splitplan has no operation for, with the bytes that it moves. They are all 0 if they are not known.
struct Unlisted {
    std::string_view what;
    double per_step = 0;
    double per_sequence = 0;
    double per_token = 0;
    double per_key = 0; ///< For each token of each sequence's context.
    bool is_shared = false;

    bool operator==(const Unlisted&) const = default;
};

/// Every model has these, and they mostly move too little to be worth a note.
inline constexpr std::string_view elementwise_work =
    "activations, residual adds, rotary embeddings and the other element-wise work";

using Part = std::variant<Weight, Norm, Attention, TopK, Unlisted>;

} // namespace splitplan::model

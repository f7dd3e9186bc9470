#pragma once

#include "lib/models/decoder.hpp"

namespace splitplan::model {

/// With a sequence's own token, they fill attention's longest `q_len`.
inline constexpr u64 most_draft_tokens = 15;

/// How a model is spread over GPUs. Where there are more in expert parallel than in tensor parallel, each group in
/// tensor parallel decodes a batch of its own.
struct Parallelism {
    u64 tensor = 1;
    u64 expert = 1;

    /// Refuses numbers of GPUs that the heads or the experts cannot be shared among.
    void check(const Decoder& decoder) const;

    /// The things that one GPU has. Padding gets a note.
    [[nodiscard]] u64 count_of(const Extent& extent, Notes& notes) const;
};

/// One step of decoding, on one GPU. It is listed for several contexts at once, since few of its problems differ.
struct Step {
    u64 batch = 1;
    std::span<const u64> contexts;
    Parallelism gpus;
    u64 draft_tokens = 0;
    std::optional<u64> page_size;

    [[nodiscard]] u64 tokens() const { return checked_multiply(batch, draft_tokens + 1, "batch"); }
};

} // namespace splitplan::model

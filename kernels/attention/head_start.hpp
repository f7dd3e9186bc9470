#pragma once

#include "kernels/attention/tensors.hpp"

namespace splitplan::kernels {

/// Keeps memory busy while blocks find their keys, which takes two trips where lengths and pages are on the device.
/// Each block prefetches some of what is likeliest to be read, for whichever block will need it.
template <class Config>
class HeadStart {
public:
    /// `number` counts the blocks of the KV head. They take turns at the sequences, whose first keys are the likeliest
    /// to be live.
    SPLITPLAN_FN HeadStart(const AttentionParameters<Config>& parameters, u32 kv_head, u32 number)
        : parameters_(parameters), kv_head_(kv_head) {
        const AttentionExtents& extents = parameters.extents;
        const auto place = extents.batch.divide(number);
        sequence_ = place.remainder;
        key_ = place.quotient * extents.head_start_keys + thread_index().x / row_lines;
        has_key_ = thread_index().x / row_lines < extents.head_start_keys && key_ < extents.limits.capacity;
        if constexpr (Config::paged) {
            page_ = has_key_ ? table().page_of(key_) : 0;
            prefetch_start(parameters.block_table(), extents.table_start_bytes);
            prefetch_start(KeyInput<Config>::tensor(parameters), extents.pool_start_bytes);
            prefetch_start(ValueInput<Config>::tensor(parameters), Config::latent ? 0 : extents.pool_start_bytes);
        } else {
            prefetch_key();
        }
        prefetch_start(QueryInput<Config>::tensor(parameters), extents.query_start_bytes);
        if constexpr (Config::with_sinks) {
            prefetch_start(parameters.sinks(), Config::heads * sizeof(f32));
        }
    }

    /// Call it once the lengths have arrived, since the pages come with them.
    SPLITPLAN_FN void prefetch_pages() const {
        if constexpr (Config::paged && Config::lengths == Lengths::device) {
            prefetch_key();
        }
    }

private:
    static constexpr u32 line_bytes = 128;
    static constexpr u32 row_lines = divide_up(greater(KeyInput<Config>::bytes, ValueInput<Config>::bytes), line_bytes);

    /// A line for each thread of the grid.
    static SPLITPLAN_FN void prefetch_start(const void* buffer, u32 bytes) {
        const u64 byte = (u64{block_index().x} * Config::block + thread_index().x) * line_bytes;
        if (byte < bytes) {
            prefetch(static_cast<const u8*>(buffer) + byte);
        }
    }

    [[nodiscard]] SPLITPLAN_FN PageTable<Config> table() const { return {parameters_, sequence_}; }

    SPLITPLAN_FN void prefetch_key() const {
        prefetch_line<KeyInput<Config>>();
        if constexpr (!Config::latent) {
            prefetch_line<ValueInput<Config>>();
        }
    }

    template <class Input>
    SPLITPLAN_FN void prefetch_line() const {
        const u32 byte = thread_index().x % row_lines * line_bytes;
        if (has_key_ && byte < Input::bytes) {
            prefetch(Input::tensor(parameters_) + Input::origin(parameters_.extents, sequence_, kv_head_) +
                     Input::offset(table().row_of(key_, page_)) + byte);
        }
    }

    const AttentionParameters<Config>& parameters_;
    u32 kv_head_;
    u32 sequence_ = 0;
    u32 key_ = 0;
    u32 page_ = 0;
    bool has_key_ = false;
};

} // namespace splitplan::kernels

#pragma once

#include "kernels/attention/staged_rows.hpp"

namespace splitplan::kernels {

/// Walks a wave or a block of `Copiers` threads through a segment, `Config::unroll` tiles of keys a step, and fetches
/// their rows of K and V. Waves that stage their own steps take turns. It reads nothing outside the segment, in the
/// cache or in the block table. All the copiers must make each call.
template <class Config, u32 Copiers>
class CacheCursor {
public:
    static constexpr u32 step_keys = Config::unroll * tile_keys;
    static constexpr u32 stride = (Config::memory.stages == 0 ? Config::block / Copiers : 1) * step_keys;
    using Keys = StagedRows<Config, KeyInput<Config>, step_keys, Copiers>;
    using Values = StagedRows<Config, ValueInput<Config>, step_keys, Copiers>;

    /// A step's V follows its K, unless it is a part of it.
    static constexpr u32 values_offset = Config::latent ? 0 : Keys::bytes;
    static constexpr u32 slots = Keys::slots + (Config::latent ? 0 : Values::slots);

    /// The segment must reach `key`. It only starts to read the block table: call `find_rows` next.
    SPLITPLAN_FN CacheCursor(const AttentionParameters<Config>& parameters, const AttentionTask& task, u32 key)
        : parameters_(parameters), table_(parameters, task.sequence), key_(key), last_(task.keys.end - 1),
          key_origin_(KeyInput<Config>::origin(parameters.extents, task.sequence, task.kv_head)),
          value_origin_(ValueInput<Config>::origin(parameters.extents, task.sequence, task.kv_head)),
          page_(table_.page_of(key_to_find(key))) {}

    [[nodiscard]] SPLITPLAN_FN u32 key() const { return key_; }
    [[nodiscard]] SPLITPLAN_FN bool has_next_step() const { return key_ + stride <= last_; }

    template <class Copies>
    // NOLINTNEXTLINE(readability-non-const-parameter): the copies write there.
    SPLITPLAN_FN void fetch_keys(Copies&& copies, u8* step) const {
        Keys(step).template fetch<Fetch::once>(copies, KeyInput<Config>::tensor(parameters_), key_origin_, rows_,
                                               last_ - key_ + 1);
    }

    template <class Copies>
    // NOLINTNEXTLINE(readability-non-const-parameter): the copies write there.
    SPLITPLAN_FN void fetch_values(Copies&& copies, u8* step) const {
        if constexpr (!Config::latent) {
            Values(step + values_offset)
                .template fetch<Fetch::once>(copies, ValueInput<Config>::tensor(parameters_), value_origin_, rows_,
                                             last_ - key_ + 1);
        }
    }

    // Without asynchronous copies a step waits in `HeldCopies`. NVRTC refuses to instantiate a generic lambda, so call
    // these in discarded branches.
    template <class Held>
    SPLITPLAN_FN void load(Held& held, u8* step) const {
        held.load([&](auto copies) { fetch_held(copies, step); });
    }

    template <class Held>
    SPLITPLAN_FN void store(Held& held, u8* step) const {
        held.store([&](auto copies) { fetch_held(copies, step); });
    }

    /// The table is read a batch of steps ahead. A load returns only after the copies that were started before it, so
    /// a shorter lead would keep fewer steps in flight.
    SPLITPLAN_FN void find_rows() {
        if (Config::paged && step_in_batch_ == 0) {
            found_ = table_.row_of(key_to_find(key_), page_);
            page_ = table_.page_of(key_to_find(key_ + batch_steps * stride));
        }
        SPLITPLAN_UNROLL
        for (u32 number = 0; number < lane_rows; ++number) {
            const u32 finder = step_in_batch_ * lane_rows + number;
            rows_[number] = Config::paged ? shuffle_xor(found_, static_cast<int>(thread_index().x % finders ^ finder))
                                          : lesser(key_ + Keys::row_of(number), last_);
        }
    }

    SPLITPLAN_FN void advance() {
        key_ += stride;
        step_in_batch_ = (step_in_batch_ + 1) % batch_steps;
        find_rows();
    }

private:
    static constexpr u32 lane_rows = Keys::lane_rows;

    /// Lanes that copy the same rows each look up the page of one of them, in one step of a batch.
    static constexpr u32 batch_steps = Config::memory.ahead > 1 ? 8 / lane_rows : 1;
    static constexpr u32 finders = batch_steps * lane_rows;
    static_assert(lane_rows <= 8);

    /// K and V are asked for together. Loads return in order, so a wait for V would also wait for a later K that the
    /// compiler cannot be sure was asked for.
    template <class Copies>
    SPLITPLAN_FN void fetch_held(Copies copies, u8* step) const {
        fetch_keys(copies, step);
        fetch_values(copies.after(Keys::slots), step);
    }

    [[nodiscard]] SPLITPLAN_FN u32 key_to_find(u32 first_key) const {
        const u32 finder = thread_index().x % finders;
        return lesser(first_key + finder / lane_rows * stride + Keys::row_of(finder % lane_rows), last_);
    }

    const AttentionParameters<Config>& parameters_;
    PageTable<Config> table_;
    u32 key_, last_;
    u64 key_origin_, value_origin_;
    u32 page_;
    u32 found_ = 0;
    u32 step_in_batch_ = 0;
    u32 rows_[lane_rows] = {};
};

} // namespace splitplan::kernels

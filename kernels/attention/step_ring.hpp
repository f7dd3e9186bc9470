#pragma once

#include "kernels/attention/cache_cursor.hpp"

namespace splitplan::kernels {

/// A block's first `Copiers` threads take the steps of a segment that has keys through a ring of stages, of which
/// `memory.ahead` are in flight while the others are read. Without asynchronous copies there is one stage, and the next
/// step waits in `HeldVectors` of each thread's registers. All the copiers must make each call.
template <class Config, u32 Copiers, u32 HeldVectors = 0>
class StepRing {
public:
    using Cursor = CacheCursor<Config, Copiers>;
    using Queries = StagedQueries<Config, Copiers>;

    /// What lies over the stages must be read before the first `refill`.
    static SPLITPLAN_FN Queries queries() { return Queries(shared_memory() + queries_at); }

    static SPLITPLAN_FN u8* stage(u32 number) { return shared_memory() + number * stage_bytes; }
    static SPLITPLAN_FN u32 stage_after(u32 number) { return number + 1 == stages ? 0 : number + 1; }

    /// Starts to fetch the queries and the first steps.
    SPLITPLAN_FN StepRing(const AttentionParameters<Config>& parameters, const AttentionTask& task)
        : cursor_(parameters, task, task.keys.begin) {
        if constexpr (has_async_copies) {
            queries().fetch_for(copies_, parameters, task);
            copies_.end_batch();
            cursor_.find_rows();
            SPLITPLAN_UNROLL_BY(1)
            for (u32 number = 0; number < ahead; ++number) {
                fetch(number, number == 0);
            }
        } else {
            cursor_.find_rows();
            cursor_.load(held_, stage(0));
            queries().store_for(parameters, task);
        }
    }

    // These wait for this thread's copies only, so a barrier must follow.
    SPLITPLAN_FN void await_queries() { copies_.wait<ahead>(); }

    /// Returns the next step. The last `stages - ahead - 1` before it stay as they are.
    SPLITPLAN_FN u8* await_step() {
        if constexpr (has_async_copies) {
            copies_.wait<ahead - 1>();
        } else {
            block_barrier();
            cursor_.store(held_, stage(0));
        }
        current_ = stage_after(current_);
        return stage(current_);
    }

    /// Once after each `await_step` and its barrier.
    SPLITPLAN_FN void refill() {
        if constexpr (has_async_copies) {
            fetch(current_ + ahead < stages ? current_ + ahead : current_ + ahead - stages, false);
        } else if (cursor_.has_next_step()) {
            cursor_.advance();
            cursor_.load(held_, stage(0));
        }
    }

private:
    static constexpr u32 stages = Config::memory.stages;
    static constexpr u32 ahead = Config::memory.ahead;
    static constexpr u32 stage_bytes = Config::memory.stage;
    static constexpr u32 queries_at = Config::memory.queries_at;

    SPLITPLAN_FN void fetch(u32 number, bool is_first) {
        if (is_first || cursor_.has_next_step()) {
            if (!is_first) {
                cursor_.advance();
            }
            cursor_.fetch_keys(copies_, stage(number));
            cursor_.fetch_values(copies_, stage(number));
        }
        copies_.end_batch();
    }

    Cursor cursor_;
    AsyncCopies copies_;
    HeldCopies<Cursor::slots, HeldVectors> held_;
    u32 current_ = stages - 1;
};

} // namespace splitplan::kernels

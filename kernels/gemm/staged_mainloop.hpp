#pragma once

#include "kernels/gemm/stages.hpp"

namespace splitplan::kernels {

/// The block streams a segment's rows of x and w through shared memory, and its thread groups read them there. With
/// asynchronous copies that is a ring of stages. Without, it is one stage, and the next step waits in registers.
template <class Config, bool Aligned>
class StagedMainloop {
    using Steps = Stages<Config, Aligned>;

public:
    using Index = typename Config::Index;
    using Sums = typename Steps::Sums;

    /// The whole block must call it. Afterwards shared memory is free.
    static SPLITPLAN_FN void add_up(const TileOperands<Config>& operands, Index size, Sums& sums) {
        const Steps steps(operands, size);
        if constexpr (has_async_copies) {
            stream_through_ring(steps, sums);
        } else {
            stream_through_registers(steps, sums);
        }
        block_barrier();
    }

private:
    static SPLITPLAN_FN void stream_through_ring(const Steps& steps, Sums& sums) {
        AsyncCopies copies;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 stage = 0; stage < Config::unroll; ++stage) {
            steps.fetch_step(copies, stage * Config::step, stage);
            copies.end_batch();
        }

        // `wgmma` runs while the copies are started. Starting them keeps a wave from decoding, so with `staggered` half
        // of the waves do that afterwards.
        const bool late = Steps::in_place || (Config::staggered && thread_index().x >= Config::block / 2);
        u32 stage = 0;
        u32 free_stage = Config::unroll;
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < steps.size(); done += Config::step) {
            const auto refill = [&] {
                if constexpr (Config::stages > Config::unroll) {
                    steps.fetch_step(copies, done + Config::unroll * Config::step, free_stage);
                }
                copies.end_batch();
            };
            copies.wait<Config::unroll - 1>();
            if constexpr (Steps::in_groups) {
                Sums::publish_operands();
            }
            if constexpr (Steps::in_place) {
                sums.wait();
            }
            block_barrier(); // This step has arrived, and the one before it has been read.
            if (!late) {
                refill();
            }
            steps.add_step(stage, done, sums);
            if (late) {
                refill();
            }
            free_stage = stage;
            stage = stage + 1 == Config::stages ? 0 : stage + 1;
        }
        if constexpr (Steps::in_place) {
            sums.wait();
        }
    }

    static SPLITPLAN_FN void stream_through_registers(const Steps& steps, Sums& sums) {
        // A kernel takes the registers of its hungriest path, so one that expects aligned rows holds none on the other.
        HeldCopies<Steps::slots, Aligned == Config::aligned ? Steps::slots : 0> held;
        typename Steps::Scales::Held held_scales{};
        // Whole steps get no loads of their own: where two paths met, the compiler would wait for them.
        const auto load = [&](Index done) {
            if (done < steps.size()) {
                const auto left = static_cast<u32>(lesser<Index>(steps.size() - done, 2 * Config::step));
                held.load([&](auto copies) { steps.template fetch<false>(copies, done, left, 0); });
                held_scales = steps.scales().load(done, left);
            }
        };
        load(0);
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < steps.size(); done += Config::step) {
            block_barrier(); // The step before has been read.
            held.store([&](auto copies) { steps.fetch_step(copies, done, 0); });
            steps.scales().store(held_scales, Steps::at(0));
            block_barrier(); // It waits for every load, so the next ones start after it.
            load(done + Config::step);
            steps.add_step(0, done, sums);
        }
    }
};

} // namespace splitplan::kernels

#pragma once

#include "kernels/gemm/stages.hpp"
#include "kernels/platform/phase_barrier.hpp"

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
        if constexpr (Config::copiers != 0) {
            stream_from_copiers<PhaseBarrier>(steps, sums);
        } else if constexpr (has_async_copies) {
            stream_in_lockstep(steps, sums);
        } else {
            stream_through_registers(steps, sums);
        }
    }

private:
    /// Starting a copy stalls a wave while memory is busy. So the block's last threads do nothing else, and each wave
    /// waits only for the stage that it needs: a copier until it is empty, any other until it is full.
    template <class Barrier>
    static SPLITPLAN_FN void stream_from_copiers(const Steps& steps, Sums& sums) {
        constexpr u32 readers = Config::block - Config::copiers;
        auto* const full = reinterpret_cast<Barrier*>(shared_memory() + Config::barriers_offset);
        Barrier* const empty = full + Config::stages;
        const u32 thread = thread_index().x;
        if (thread < 2 * Config::stages) {
            full[thread].open(thread < Config::stages ? Config::copiers + Config::copiers / Config::wave
                                                      : readers / Config::wave);
        }
        block_barrier();
        const auto arrive_as_wave = [&](Barrier& barrier) {
            wave_barrier();
            if (thread % Config::wave == 0) {
                barrier.arrive();
            }
        };
        if (same_in_wave(thread / Config::wave) >= readers / Config::wave) {
            AsyncCopies copies;
            for_each_step(steps, [&](Index done, u32 stage, u32 lap) {
                if (lap != 0) {
                    empty[stage].wait((lap - 1) % 2);
                }
                steps.fetch_step(copies, done, stage);
                full[stage].arrive_after(copies);
                arrive_as_wave(full[stage]); // For the bytes at a tensor's end, which threads store themselves.
            });
        } else {
            for_each_step(steps, [&](Index done, u32 stage, u32 lap) {
                full[stage].wait(lap % 2);
                if constexpr (Steps::in_groups) {
                    Sums::publish_operands();
                }
                steps.add_step(stage, done, sums);
                if constexpr (Steps::in_place) {
                    sums.wait();
                }
                arrive_as_wave(empty[stage]);
            });
        }
        block_barrier();
        if (thread < 2 * Config::stages) {
            full[thread].close();
        }
    }

    template <class Body>
    static SPLITPLAN_FN void for_each_step(const Steps& steps, Body body) {
        u32 stage = 0;
        u32 lap = 0;
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < steps.size(); done += Config::step) {
            body(done, stage, lap);
            stage = stage + 1 == Config::stages ? 0 : stage + 1;
            lap += stage == 0 ? 1 : 0;
        }
    }

    static SPLITPLAN_FN void stream_in_lockstep(const Steps& steps, Sums& sums) {
        AsyncCopies copies;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 stage = 0; stage < Config::unroll; ++stage) {
            steps.fetch_step(copies, stage * Config::step, stage);
            copies.end_batch();
        }

        // `wgmma` runs while the copies are started. Starting them keeps a wave from decoding, so with `staggered` half
        // of the waves do that afterwards.
        const bool late = Steps::in_place || (Config::staggered && thread_index().x >= Config::block / 2);
        u32 free_stage = Config::unroll;
        for_each_step(steps, [&](Index done, u32 stage, u32 /*lap*/) {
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
        });
        if constexpr (Steps::in_place) {
            sums.wait();
        }
        block_barrier();
    }

    static SPLITPLAN_FN void stream_through_registers(const Steps& steps, Sums& sums) {
        // A kernel takes the registers of its hungriest path, so one that expects aligned rows holds none on the other.
        HeldCopies<Steps::slots, Aligned == Config::aligned ? Steps::slots : 0> held;
        typename ScalePanel<Config>::Held held_scales{};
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
        block_barrier();
    }
};

} // namespace splitplan::kernels

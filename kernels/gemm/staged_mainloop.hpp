#pragma once

#include "kernels/gemm/group_sums.hpp"
#include "kernels/gemm/scale_panel.hpp"
#include "kernels/gemm/thread_group_sums.hpp"

namespace splitplan::kernels {

/// The block streams a segment's rows of x and w through shared memory, and its thread groups read them there. With
/// asynchronous copies that is a ring of stages. Without, it is one stage, and the next step waits in registers.
template <class Config, bool Aligned>
class StagedMainloop {
    static constexpr bool in_groups = multiplies_in_groups<Config, Aligned>;

public:
    using Index = typename Config::Index;
    using Sums = Conditional<in_groups, GroupSums<Config>, ThreadGroupSums<Config>>;

    /// The whole block must call it. Afterwards shared memory is free.
    static SPLITPLAN_FN void add_up(const TileOperands<Config>& operands, Index size, Sums& sums) {
        const StagedMainloop mainloop(operands, size);
        if constexpr (has_async_copies) {
            mainloop.stream_through_ring(sums);
        } else {
            mainloop.stream_through_registers(sums);
        }
        block_barrier();
    }

private:
    using Element = typename Config::Element;
    using Operands = TileOperands<Config>;
    using Lanes = ThreadGroupSums<Config>;

    static constexpr Reads w_reads = is_quantised<Config> || Config::quads ? Reads::neighbours : Reads::two_apart;
    static constexpr Reads x_reads = Lanes::traded == 3 || Config::quads
                                         ? Reads::neighbours
                                         : (Lanes::x_vectors == 4 ? Reads::four_apart : Reads::two_apart);
    using WPanel = Panel<Config, typename Operands::WRows, Aligned, Operands::shares_w, w_reads>;
    using XPanel = Panel<Config, typename Operands::XRows, Aligned, Operands::shares_x, x_reads>;

    static constexpr StageLayout layout = stage_layout<Config>;
    static constexpr u32 width = vector_width<typename Config::Stored> * Config::packed; ///< Weights in a vector.
    static constexpr u32 k_tile = (is_quantised<Config> ? run_bytes : k_tile_bytes) / 16 * width;
    static constexpr u32 k_tiles = Config::step / k_tile / Config::slices; ///< Of a step, for each slice.

    /// With no test between K-tiles, the reads of one overlap the arithmetic of the one before. Lanes that widen
    /// halves have no registers for that.
    static constexpr bool overlaps_k_tiles =
        k_tiles > 1 && Aligned == Config::aligned && !(Config::matrix == MatrixUnit::portable && is_half<Element>);

    /// One turn at a K-tile, which is `ahead` positions past the slice's first.
    struct Turn {
        const StagedMainloop& mainloop;
        const u8* stage;
        u32 ahead, turn;

        static SPLITPLAN_FN u32 first() { return ThreadGroup<Config>::slice() * k_tile; }

        [[nodiscard]] SPLITPLAN_FN FullVector<typename Config::Stored> w(u32 row) const {
            return mainloop.w_.read(stage, ThreadGroup<Config>::first_column() + Lanes::w_row_of(row),
                                    first() / width + Lanes::first_vector(), ahead / width + turn);
        }

        [[nodiscard]] SPLITPLAN_FN FullVector<Element> x(u32 row, u32 number) const {
            return Lanes::arranged(
                mainloop.x_.read(stage, ThreadGroup<Config>::first_row() + Lanes::x_row_of(row),
                                 first() / vector_width<Element> + Lanes::first_x_vector(),
                                 ahead / vector_width<Element> + turn + Lanes::x_vector_after(number)));
        }

        [[nodiscard]] SPLITPLAN_FN Vector<typename Config::Scale, 1> scale(u32 line, u32 group) const {
            const u32 row =
                mainloop.operands_.scale_row(ThreadGroup<Config>::first_column() + Lanes::scale_row_of(line));
            return mainloop.scales_.read(stage, row, (first() + Lanes::scale_position(line)) / Config::group_size,
                                         ahead / Config::group_size + group);
        }
    };

    SPLITPLAN_FN StagedMainloop(const Operands& operands, Index size)
        : operands_(operands), size_(size), w_(operands.w, 0), x_(operands.x, layout.w_rows * WPanel::pitch),
          scales_(operands.scales) {}

    static SPLITPLAN_FN u8* stage_at(u32 stage) { return shared_memory() + stage * layout.bytes; }

    template <bool Whole, class Copies>
    SPLITPLAN_FN void fetch(Copies&& copies, Index done, u32 left, u32 stage) const {
        w_.template fetch<Whole>(copies, stage_at(stage), done, left);
        x_.template fetch<Whole>(copies.after(WPanel::slots), stage_at(stage), done, left);
        if constexpr (has_groups<Config> && has_async_copies) {
            scales_.template fetch<Whole>(copies, stage_at(stage), done, left);
        }
    }

    /// The step after `done` positions, if there is one.
    template <class Copies>
    SPLITPLAN_FN void fetch_step(Copies&& copies, Index done, u32 stage) const {
        if (done + Config::step + (Aligned ? 0 : width) <= size_) {
            fetch<true>(copies, done, Config::step, stage);
        } else if (done < size_) {
            fetch<false>(copies, done, static_cast<u32>(size_ - done), stage);
        }
    }

    SPLITPLAN_FN void stream_through_ring(Sums& sums) const {
        AsyncCopies copies;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 stage = 0; stage < Config::unroll; ++stage) {
            fetch_step(copies, stage * Config::step, stage);
            copies.end_batch();
        }

        // `wgmma` runs while the copies are started. Starting them keeps a wave from decoding, so with `staggered` half
        // of the waves do that afterwards.
        const bool late = in_groups || (Config::staggered && thread_index().x >= Config::block / 2);
        u32 stage = 0;
        u32 free_stage = Config::unroll;
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < size_; done += Config::step) {
            const auto refill = [&] {
                if constexpr (Config::stages > Config::unroll) {
                    fetch_step(copies, done + Config::unroll * Config::step, free_stage);
                }
                copies.end_batch();
            };
            copies.wait<Config::unroll - 1>();
            if constexpr (in_groups) {
                sums.publish_operands();
                sums.wait();
            }
            block_barrier(); // This step has arrived, and the one before it has been read.
            if (!late) {
                refill();
            }
            if constexpr (in_groups) {
                sums.template start<k_tiles, WPanel::k_tile_pitch>(
                    x_.row_in(stage_at(stage), ThreadGroup<Config>::first_row() / 64 * 64),
                    w_.row_in(stage_at(stage), ThreadGroup<Config>::first_column()));
            } else {
                add_step(stage_at(stage), done, sums);
            }
            if (late) {
                refill();
            }
            free_stage = stage;
            stage = stage + 1 == Config::stages ? 0 : stage + 1;
        }
        if constexpr (in_groups) {
            sums.wait();
        }
    }

    SPLITPLAN_FN void stream_through_registers(Sums& sums) const {
        // A kernel takes the registers of its hungriest path, so one that expects aligned rows holds none on the other.
        constexpr u32 slots = WPanel::slots + XPanel::slots;
        HeldCopies<slots, Aligned == Config::aligned ? slots : 0> held;
        typename ScalePanel<Config>::Held held_scales{};
        // Whole steps get no loads of their own: where two paths met, the compiler would wait for them.
        const auto load = [&](Index done) {
            if (done < size_) {
                const auto left = static_cast<u32>(lesser<Index>(size_ - done, 2 * Config::step));
                held.load([&](auto copies) { this->template fetch<false>(copies, done, left, 0); });
                held_scales = scales_.load(done, left);
            }
        };
        load(0);
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < size_; done += Config::step) {
            block_barrier(); // The step before has been read.
            held.store([&](auto copies) { this->fetch_step(copies, done, 0); });
            scales_.store(held_scales, stage_at(0));
            block_barrier(); // It waits for every load, so the next ones start after it.
            load(done + Config::step);
            add_step(stage_at(0), done, sums);
        }
    }

    SPLITPLAN_FN void add_step(const u8* stage, Index done, Sums& sums) const {
        if (!ThreadGroup<Config>::has_outputs()) {
            return;
        }
        constexpr u32 apart = Config::slices * k_tile;
        const auto add_k_tile = [&](u32 number) {
            // In place of `wgmma`, a wide thread group has no registers to overlap its turns.
            repeat<Sums::turns, Config::matrix == MatrixUnit::wgmma && (Config::thread_group_n > 64) ? 1 : Sums::turns>(
                [&](u32 turn) { sums.add(Turn{*this, stage, number * apart, turn}); });
        };
        if (overlaps_k_tiles && size_ - done >= Config::step) {
            repeat<k_tiles, k_tiles>(add_k_tile);
        } else {
            repeat<k_tiles, 1>([&](u32 number) {
                if (number * apart + Turn::first() < size_ - done) {
                    add_k_tile(number);
                }
            });
        }
    }

    const Operands& operands_;
    Index size_;
    WPanel w_;
    XPanel x_;
    ScalePanel<Config> scales_;
};

} // namespace splitplan::kernels

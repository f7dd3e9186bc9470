#pragma once

#include "kernels/gemm/decoded_group_sums.hpp"
#include "kernels/gemm/group_sums.hpp"
#include "kernels/gemm/scale_panel.hpp"
#include "kernels/gemm/thread_group_sums.hpp"

namespace splitplan::kernels {

/// How the steps of a segment lie in shared memory: what copies them there, and what multiplies them. A
/// `StagedMainloop` says when.
template <class Config, bool Aligned>
class Stages {
    using Element = typename Config::Element;
    using Operands = TileOperands<Config>;
    using Pipeline = GroupPipeline<half_format<Element>>;

public:
    using Index = typename Config::Index;

    static constexpr bool in_groups = multiplies_in_groups<Config, Aligned>;

    /// Whether `wgmma` reads both operands where they are staged. Then `add_step` only starts it.
    static constexpr bool in_place = in_groups && !is_quantised<Config>;

private:
    using Lanes = Conditional<in_groups && !in_place, DecodedGroupSums<Config>, ThreadGroupSums<Config>>;

    static constexpr Reads w_reads =
        !in_groups && (is_quantised<Config> || Config::quads) ? Reads::neighbours : Reads::two_apart;
    static constexpr Reads x_reads = Lanes::traded == 3 || Config::quads
                                         ? Reads::neighbours
                                         : (Lanes::x_vectors == 4 ? Reads::four_apart : Reads::two_apart);
    using WPanel = Panel<Config, typename Operands::WRows, Aligned, Operands::shares_w,
                         in_place ? Reads::by_groups_in_fours : w_reads>;
    using XPanel =
        Panel<Config, typename Operands::XRows, Aligned, Operands::shares_x, in_groups ? Reads::by_groups : x_reads>;

public:
    using Sums = Conditional<in_place, GroupSums<Config>, Lanes>;

    using Scales = ScalePanel<Config, Aligned>;

    static constexpr u32 slots = WPanel::slots + XPanel::slots;

    SPLITPLAN_FN Stages(const Operands& operands, Index size)
        : operands_(operands), size_(size), w_(operands.w, 0),
          x_(operands.x, layout.w_rows * (WPanel::step_bytes + WPanel::slack)), scales_(operands.scales) {
        if constexpr (in_place) {
            staged_x_ = Pipeline::describe(x_.row_in(at(0), ThreadGroup<Config>::first_row() / 64 * 64), 0);
            staged_w_ = Pipeline::describe(w_.row_in(at(0), ThreadGroup<Config>::first_column()), 0);
        } else if constexpr (in_groups) {
            staged_x_ =
                Pipeline::describe(x_.row_in(at(0), ThreadGroup<Config>::first_row()) + x_offset(Turn::first()), 0);
        }
    }

    static SPLITPLAN_FN u8* at(u32 stage) { return shared_memory() + stage * layout.bytes; }

    [[nodiscard]] SPLITPLAN_FN Index size() const { return size_; }
    [[nodiscard]] SPLITPLAN_FN const Scales& scales() const { return scales_; }

    /// As `Panel::fetch`.
    template <bool Whole, class Copies>
    SPLITPLAN_FN void fetch(Copies&& copies, Index done, u32 left, u32 stage) const {
        w_.template fetch<Whole>(copies, at(stage), done, left);
        x_.template fetch<Whole>(copies.after(WPanel::slots), at(stage), done, left);
        if constexpr (has_groups<Config> && has_async_copies) {
            scales_.template fetch<Whole>(copies, at(stage), done, left);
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

    SPLITPLAN_FN void add_step(u32 stage, Index done, Sums& sums) const {
        if constexpr (in_place) {
            sums.template start<k_tiles, XPanel::k_tile_pitch, WPanel::k_tile_pitch>(staged_x_, staged_w_,
                                                                                     stage * layout.bytes);
        } else if (in_groups || ThreadGroup<Config>::has_outputs()) {
            add_turns(stage, done, sums);
        }
    }

private:
    static constexpr StageLayout layout = stage_layout<Config>;
    static constexpr u32 width = vector_width<typename Config::Stored> * Config::packed; ///< Weights in a vector.
    static constexpr u32 k_tile = (is_quantised<Config> ? run_bytes : k_tile_bytes) / 16 * width;
    static constexpr u32 k_tiles = Config::step / k_tile / Config::slices; ///< Of a step, for each slice.

    /// With no test between K-tiles, the reads of one overlap the arithmetic of the one before. Lanes that widen
    /// halves have no registers for that.
    static constexpr bool overlaps_k_tiles =
        k_tiles > 1 && Aligned == Config::aligned && !(Config::matrix == MatrixUnit::portable && is_half<Element>);

    /// Of a position of a step in a row of x that `wgmma` reads.
    static SPLITPLAN_FN u32 x_offset(u32 position) { return position / 64 * XPanel::k_tile_pitch + position % 64 * 2; }

    /// One turn at a K-tile, which is `ahead` positions past the slice's first.
    struct Turn {
        const Stages& stages;
        u32 stage, ahead, turn;

        static SPLITPLAN_FN u32 first() { return ThreadGroup<Config>::slice() * k_tile; }

        [[nodiscard]] SPLITPLAN_FN FullVector<typename Config::Stored> w(u32 row, u32 number = 0) const {
            return stages.w_.read(at(stage), ThreadGroup<Config>::first_column() + Lanes::w_row_of(row),
                                  first() / width + Lanes::first_vector(), ahead / width + turn + number);
        }

        [[nodiscard]] SPLITPLAN_FN FullVector<Element> x(u32 row, u32 number) const {
            return Lanes::arranged(
                stages.x_.read(at(stage), ThreadGroup<Config>::first_row() + Lanes::x_row_of(row),
                               first() / vector_width<Element> + Lanes::first_x_vector(),
                               ahead / vector_width<Element> + turn + Lanes::x_vector_after(number)));
        }

        /// For `wgmma`: the thread group's rows of x, and how far into them a position of the turn is.
        [[nodiscard]] SPLITPLAN_FN GroupOperand staged_x() const { return stages.staged_x_; }
        [[nodiscard]] SPLITPLAN_FN u32 staged_x_offset(u32 position) const {
            return stage * layout.bytes + x_offset(ahead + position);
        }

        [[nodiscard]] SPLITPLAN_FN Vector<typename Config::Scale, 1> scale(u32 line, u32 group) const {
            const u32 row = stages.operands_.scale_row(ThreadGroup<Config>::first_column() + Lanes::scale_row_of(line));
            return stages.scales_.read(at(stage), row, (first() + Lanes::scale_position(line)) / Config::group_size,
                                       ahead / Config::group_size + group);
        }
    };

    SPLITPLAN_FN void add_turns(u32 stage, Index done, Sums& sums) const {
        constexpr u32 apart = Config::slices * k_tile;
        const auto add_k_tile = [&](u32 number) {
            // In place of `wgmma`, a wide thread group has no registers to overlap its turns.
            repeat<Sums::turns, Config::matrix == MatrixUnit::wgmma && (Config::thread_group_n > 64) ? 1 : Sums::turns>(
                [&](u32 turn) { sums.add(Turn{*this, stage, number * apart, turn}); });
        };
        const auto wait = [&] {
            if constexpr (in_groups) {
                sums.wait();
            }
        };
        if (overlaps_k_tiles && size_ - done >= Config::step) {
            repeat<k_tiles, k_tiles>(add_k_tile);
            wait();
        } else {
            repeat<k_tiles, 1>([&](u32 number) {
                if (number * apart + Turn::first() < size_ - done) {
                    add_k_tile(number);
                    wait();
                }
            });
        }
    }

    const Operands& operands_;
    Index size_;
    WPanel w_;
    XPanel x_;
    Scales scales_;
    GroupOperand staged_x_{}, staged_w_{}; ///< The thread group's, in the first stage.
};

} // namespace splitplan::kernels

#pragma once

#include "kernels/gemm/direct_loads.hpp"

namespace splitplan::kernels {

/// Each thread group loads its own rows straight into registers, a batch of steps at a time. Nothing waits for a
/// barrier and tiles can be tiny, but every thread group reads x for itself; so this suits few rows of x.
template <class Config, bool Aligned>
class DirectMainloop {
public:
    using Index = typename Config::Index;

    /// Leaves the sums in their layers.
    static SPLITPLAN_FN void add_up(const TileOperands<Config>& operands, Index size) {
        if constexpr (Config::passes > 1 && Aligned) {
            add_up_in_passes(operands, size);
        } else {
            repeat<Config::passes, 1>([&](u32 pass) {
                Sums sums(operands, pass);
                if constexpr (gathers_all) {
                    SPLITPLAN_UNROLL_BY(1)
                    for (Index done = own_position(); done < size; done += Config::step) {
                        add_gathered<Loading::elements_slowly>(operands, {done, 0, size}, pass, sums);
                    }
                } else if (ThreadGroup<Config>::has_outputs()) {
                    add_batches(operands, size, pass, sums);
                }
                sums.hand_over();
            });
        }
    }

private:
    using Sums = ThreadGroupSums<Config>;
    using Stored = typename Config::Stored;
    using Operands = TileOperands<Config>;
    static_assert(Sums::turns == 1);

    static constexpr Loading access = Aligned ? Loading::aligned : Loading::shifted;
    using X = XLoads<Config, access>;
    using W = WLoads<Config, access>;

    static constexpr u32 width = vector_width<Stored> * Config::packed; ///< Weights in a vector.
    /// The end of an unaligned segment starts on one of these, and is at most two.
    static constexpr u32 granule = is_quantised<Config> ? run_bytes / 16 * width : width;
    static constexpr u32 overread = PendingVector<Stored, Aligned>::overread * Config::packed;

    /// A kernel takes the registers of its hungriest path, so one that expects aligned rows skimps on the other.
    static constexpr u32 unroll = Aligned == Config::aligned ? Config::unroll : 1;
    static constexpr bool gathers_all = Aligned != Config::aligned && is_quantised<Config>;

    static constexpr u32 batch = unroll * Config::step;
    static constexpr bool batches_are_whole = Aligned && Config::k % batch == 0 && Config::line.chunk % batch == 0;

    static SPLITPLAN_FN u32 own_position() { return ThreadGroup<Config>::slice() * (Config::step / Config::slices); }

    template <class Loads, class... Pass>
    static SPLITPLAN_FN void start(Loads (&loads)[unroll], const Operands& operands, Index done, Index end,
                                   Pass... pass) {
        SPLITPLAN_UNROLL
        for (u32 step = 0; step < unroll; ++step) {
            loads[step].start(operands, {done + own_position(), step * Config::step, end, batches_are_whole}, pass...);
        }
    }

    static SPLITPLAN_FN void add_batches(const Operands& operands, Index size, u32 pass, Sums& sums) {
        const Index body = Aligned ? size : (size - lesser<Index>(size, overread)) / granule * granule;
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < body; done += batch) {
            W w[unroll];
            X x[unroll];
            start(w, operands, done, body, pass);
            start(x, operands, done, body);
            SPLITPLAN_UNROLL
            for (u32 step = 0; step < unroll; ++step) {
                sums.add(typename W::Turn{w[step], x[step].vectors()});
            }
        }
        if (!Aligned && body != size && ThreadGroup<Config>::slice() == 0) {
            add_gathered<Loading::elements>(operands, {body, 0, size}, pass, sums);
        }
    }

    template <Loading How>
    static SPLITPLAN_FN void add_gathered(const Operands& operands, const Reach<Index>& turn, u32 pass, Sums& sums) {
        WLoads<Config, How> w;
        XLoads<Config, How> x;
        w.start(operands, turn, pass);
        x.start(operands, turn);
        sums.add(typename WLoads<Config, How>::Turn{w, x.vectors()});
    }

    struct Pass {
        Sums sums;
        W w[unroll];

        SPLITPLAN_FN Pass(const Operands& operands, Index size, u32 number) : sums(operands, number) {
            start(w, operands, 0, size, number);
        }
    };

    /// The segment is one batch, so x stays in registers. A pass's rows of w arrive while the one before is decoded.
    static SPLITPLAN_FN void add_up_in_passes(const Operands& operands, Index size) {
        Pass next(operands, size, 0);
        X loads[unroll];
        start(loads, operands, 0, size);
        typename X::Vectors x[unroll];
        SPLITPLAN_UNROLL
        for (u32 number = 0; number < Config::passes; ++number) {
            Pass pass = next;
            if (number + 1 < Config::passes) {
                next = Pass(operands, size, number + 1);
            }
            SPLITPLAN_UNROLL
            for (u32 step = 0; step < unroll; ++step) {
                if (number == 0) {
                    x[step] = loads[step].vectors();
                }
                pass.sums.add(typename W::Turn{pass.w[step], x[step]});
            }
            pass.sums.hand_over();
        }
    }
};

} // namespace splitplan::kernels

#pragma once

#include "splitplan/kernels/gemm/panel.hpp"
#include "splitplan/kernels/gemm/results.hpp"
#include "splitplan/kernels/gemm/team_sums.hpp"

namespace splitplan::kernels {

/// The first launch. A block takes the pieces of its share in turn. It streams a piece's rows of x and w through a
/// ring of stages; its teams split the tile and each step's K; and their sums meet in shared memory.
template <class Config>
class MultiplyTiles {
public:
    using Parameters = GemmParameters<Config>;
    using Index = typename Config::Index;
    static constexpr int resident_blocks = Config::resident_blocks;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        constexpr TileLine<Index> line = Config::line;
        const Index share = block_index().x;
        if constexpr (Config::finish == Finish::second_launch) {
            release_next_launch();
        }
        if constexpr (Config::across_tiles) {
            const Index end = lesser(divide_up((share + 1) * line.chunk, line.pitch), Index{TilePlace<Config>::tiles});
            SPLITPLAN_UNROLL_BY(1)
            for (Index tile = share * line.chunk / line.pitch; tile < end; ++tile) {
                take(parameters, line.piece(tile, share));
                block_barrier(); // The next piece is staged over these sums.
            }
        } else {
            Piece<Index> piece = line.piece(0, share % Config::most_pieces);
            piece.tile = share / Config::most_pieces;
            take(parameters, piece);
        }
    }

private:
    using Element = typename Config::Element;
    using Sums = TeamSums<Config>;
    using Results = TileResults<Config>;

    static constexpr u32 granule = granule_bytes / sizeof(Element);
    static constexpr SumsLayout layout{Config::tile_m, Config::tile_n, Config::team_m, Config::team_n};
    static constexpr u32 sums_pitch = layout.pitch;
    static constexpr u32 slice_floats = layout.slice_floats;

    static SPLITPLAN_FN u32 team() { return thread_index().x % Config::block / Sums::lanes; }
    static SPLITPLAN_FN u32 slice() { return team() % Config::slices; }

    /// Where this team's part of the tile starts.
    static SPLITPLAN_FN u32 part() { return team() / Config::slices; }
    static constexpr auto parts_m = divide_up<u32>(Config::tile_m, Config::team_m);
    static SPLITPLAN_FN u32 first_row() { return part() % parts_m * Config::team_m; }
    static SPLITPLAN_FN u32 first_column() { return part() / parts_m * Config::team_n; }
    static SPLITPLAN_FN bool is_spare() { return first_column() >= Config::tile_n; }

    static SPLITPLAN_FN void take(const Parameters& parameters, const Piece<Index>& piece) {
        Ticket ticket;
        if (Config::finish == Finish::single_launch && piece.count > 1) {
            ticket.draw(reinterpret_cast<u32*>(parameters.workspace) + piece.tile, static_cast<u32>(piece.count));
        }
        Sums sums;
        if (Config::aligned && __builtin_expect((misalignment(parameters.x) | misalignment(parameters.w)) == 0, 1)) {
            add_up<Config::aligned>(parameters, piece, sums);
        } else {
            add_up<false>(parameters, piece, sums);
        }
        block_barrier();
        f32* const slices = reinterpret_cast<f32*>(shared_memory());
        f32* const own = slices + (slice() * slice_floats + first_row() * sums_pitch + first_column());
        sums.hand_over([&](u32 row, u32 column, f32 sum) {
            if (!is_spare()) {
                own[row * sums_pitch + column] = sum;
            }
        });
        block_barrier();

        const Results results(parameters, piece.tile);
        merge_slices(slices, piece, results);
        if constexpr (Config::finish == Finish::single_launch) {
            if (piece.count > 1 && ticket.is_last(reinterpret_cast<u32*>(slices + Config::slices * slice_floats))) {
                results.template merge<Results::states>(piece.count, 0);
            }
        }
    }

    template <bool Aligned>
    static SPLITPLAN_FN void add_up(const Parameters& parameters, const Piece<Index>& piece, Sums& sums) {
        using XPanel = Panel<Config, Config::tile_m, Aligned, (Config::tile_n < Config::n)>;
        using WPanel = Panel<Config, Config::tile_n, Aligned, (Config::tile_m < Config::m)>;
        const TilePlace<Config> place(piece.tile);
        const XPanel x(parameters.x, Config::m, place.rows.first, piece.begin, Config::tile_n * WPanel::pitch);
        const WPanel w(parameters.w, Config::n, place.columns.first, piece.begin, 0);
        const auto stage_at = [](u32 stage) {
            return shared_memory() + stage * stage_bytes(Config::tile_m + Config::tile_n, WPanel::step_bytes);
        };

        AsyncCopies copies;
        const auto fetch = [&](Index done, u32 stage) {
            if (done + Config::step + WPanel::slack / u32{sizeof(Element)} <= piece.size) {
                w.template fetch<true>(copies, stage_at(stage), done, 0);
                x.template fetch<true>(copies, stage_at(stage), done, 0);
            } else if (done < piece.size) {
                const auto left = static_cast<u32>(piece.size - done);
                w.template fetch<false>(copies, stage_at(stage), done, left);
                x.template fetch<false>(copies, stage_at(stage), done, left);
            }
            copies.end_batch();
        };
        SPLITPLAN_UNROLL_BY(1)
        for (u32 stage = 0; stage < Config::unroll; ++stage) {
            fetch(stage * Config::step, stage);
        }

        u32 stage = 0;
        u32 free_stage = Config::unroll;
        SPLITPLAN_UNROLL_BY(1)
        for (Index done = 0; done < piece.size; done += Config::step) {
            copies.wait<Config::unroll - 1>();
            block_barrier(); // This step has arrived, and the one before it has been read.
            if constexpr (Config::stages > Config::unroll) {
                fetch(done + Config::unroll * Config::step, free_stage);
            } else {
                copies.end_batch();
            }
            constexpr u32 turns = Config::step / granule / Config::slices;
            repeat<turns, Aligned == Config::aligned ? turns : 1>([&](u32 turn) {
                const u32 number = turn * Config::slices + slice();
                if (done + number * granule < piece.size && !is_spare()) {
                    add_granule(stage_at(stage) + number * granule_bytes, x, w, sums);
                }
            });
            free_stage = stage;
            stage = stage + 1 == Config::stages ? 0 : stage + 1;
        }
    }

    template <class XPanel, class WPanel>
    static SPLITPLAN_FN void add_granule(const u8* rows, const XPanel& x, const WPanel& w, Sums& sums) {
        SPLITPLAN_UNROLL
        for (u32 turn = 0; turn < Sums::turns; ++turn) {
            FullPacket<Element> x_packets[Sums::x_rows];
            FullPacket<Element> w_packets[Sums::w_rows];
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < Sums::w_rows; ++row) {
                w_packets[row] = w.read(rows, first_column() + Sums::row_of(row), Sums::first_packet(), turn);
            }
            SPLITPLAN_UNROLL
            for (u32 row = 0; row < Sums::x_rows; ++row) {
                x_packets[row] = x.read(rows, first_row() + Sums::row_of(row), Sums::first_packet(), turn);
            }
            sums.add(x_packets, w_packets);
        }
    }

    static SPLITPLAN_FN void merge_slices(const f32* slices, const Piece<Index>& piece, const Results& results) {
        using State = typename Results::State;
        repeat<divide_up<u32>(Results::states, Config::block), 2>([&](u32 round) {
            const u32 number = round * Config::block + thread_index().x;
            if (number >= Results::states) {
                return;
            }
            const f32* const first = slices + Results::row_of(number) * sums_pitch + Results::column_of(number);
            State state = *reinterpret_cast<const State*>(first);
            SPLITPLAN_UNROLL
            for (u32 other = 1; other < Config::slices; ++other) {
                state = Config::Reduction::merge(state, *reinterpret_cast<const State*>(first + other * slice_floats));
            }
            if (Config::finish == Finish::none || piece.count == 1) {
                results.write(number, state);
            } else {
                results.publish(piece.number, number, state);
            }
        });
    }
};

} // namespace splitplan::kernels

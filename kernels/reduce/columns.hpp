#pragma once

// Reduces across rows: neighbouring elements belong to different outputs, or to runs of a few that share one.
//
// In one pass a block's vectors cover `rows_per_pass` rows of `pitch` elements, so each slot of a thread's vector stays
// in one column from pass to pass. For wide columns the pitch is whole vectors. For `narrow` ones it is the tensor's
// own row, and a vector runs on into the next rows. The slots are then merged through shared memory.
//
// Where rows are misaligned but a pass is whole vectors, each thread keeps one misalignment. Such `skewed` columns are
// read in aligned vectors all the same, with a vector to spare in the pitch, and the merge allows for the shift.
//
// Tiles do not cross from one line of `line_outputs` to the next. With a `width` of 1 the outputs may have any strides.
// `last_row` is the last row's offset. No vector of the first `safe_rows` can reach the tensor's end.

#include "kernels/reduce/column_folder.hpp"
#include "kernels/reduce/finish.hpp"

namespace splitplan::kernels {

template <class Config>
struct ReduceColumns {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using State = typename Reduction::State;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        WorkRange<Index> work;
        if (!find_live_work<Config, BlockOrder::tiles_fastest>(parameters, work)) {
            return;
        }
        const Finisher<Config> finisher(parameters, work);
        constexpr auto line_tiles = divide_up<Index>(Config::line_outputs, Config::tile_outputs);
        const Index line = line_tiles == Config::tiles ? 0 : work.tile / line_tiles;
        const Index in_line = (work.tile - line * line_tiles) * Config::tile_outputs;
        const Index first_output = line * Config::line_outputs + in_line;
        // A batch can end within a line only if that is all the outputs.
        const u32 outputs = Config::line_outputs == Config::outputs
                                ? outputs_from<Config, Config::tile_outputs>(parameters, first_output)
                                : static_cast<u32>(clipped<Config::tile_outputs, Config::line_outputs>(in_line));

        const Index corner =
            Config::Kept::locate(first_output).input + Config::Rows::locate(work.begin / run_length).input;
        const u32 corner_skew = Config::skewed ? misalignment(parameters.input + corner) : 0;

        fold_to_shared(parameters, work, first_output, outputs, corner_skew);
        block_barrier();
        merge_each<Config, Config::lanes, Config::tile_outputs>(
            outputs, [&](u32 output, u32 lane) { return gather(output, lane, corner_skew); },
            [&](u32 output, State state) { finisher.emit(first_output + output, state); });
        finisher.complete(first_output, outputs);
    }

private:
    static constexpr u32 width = Config::width;
    static constexpr auto pitch = static_cast<u32>(Config::pitch);
    static constexpr auto run_length = static_cast<u32>(Config::run);
    static constexpr auto pass_rows = static_cast<u32>(Config::rows_per_pass);

    // Masked turns fill up the last batch, and the turns among them that are live follow element by element.
    static constexpr u64 most_turns = divide_up<u64>(Config::chunk / run_length, pass_rows) + Config::unroll;
    using Folder = decltype(make_column_folder<Reduction, width, pass_rows, most_turns>(Index{}));

    /// One thread's walk down its columns: it reads row `pass + row_in_pass` for each pass in `[begin, end)`.
    struct Walk {
        const Input* top; ///< Its vector in row 0.
        Index readable;   ///< From there to the tensor's end.
        Index begin, end;
        u32 row_in_pass, column;
    };

    static SPLITPLAN_FN u32 skew_of(u32 row_in_pass, u32 corner_skew) {
        return Config::skewed ? (corner_skew + Config::Rows::locate(row_in_pass).input) % width : 0;
    }

    static SPLITPLAN_FN void fold_to_shared(const Parameters& parameters, const WorkRange<Index>& work,
                                            Index first_output, u32 outputs, u32 corner_skew) {
        const Input* const input = parameters.input;
        const u32 first_slot = thread_index().x * width;
        const u32 row_in_pass = first_slot / pitch;
        const u32 column = first_slot % pitch;
        const u32 skew = skew_of(row_in_pass, corner_skew);
        if (row_in_pass >= pass_rows || column >= outputs * run_length + skew) {
            return;
        }
        const Index top = width == 1 ? Config::Kept::locate(first_output + column).input
                                     : Config::Kept::locate(first_output).input + column;
        const Walk walk{input + top - skew,
                        live_span<Config>(parameters) + skew - top,
                        work.begin / run_length,
                        work.end() / run_length,
                        row_in_pass,
                        column};

        Folder folder = make_column_folder<Reduction, width, pass_rows, most_turns>(walk.begin);
        if constexpr (width == 1) {
            fold_vectors<PendingElement<Input>, Config::unroll>(walk, folder);
        } else {
            const Index first_left =
                Config::skewed || (Config::aligned && misalignment(input) == 0)
                    ? fold_vectors<PendingVector<Input, true>, Config::unroll>(walk, folder)
                    : fold_vectors<PendingVector<Input, false>, unaligned_unroll<Config>>(walk, folder);
            fold_elements(walk, first_left, folder);
        }
        State* const slots = SharedLayout<Config>::template rest<State>() + spread_slot(first_slot, pitch);
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < width; ++at) {
            slots[at] = folder.state(at);
        }
    }

    /// The first row whose vector would run past the work range's last row or the tensor's end.
    template <u32 Overread>
    static SPLITPLAN_FN Index end_of_vectors(const Walk& walk) {
        if constexpr (Config::narrow) {
            const Index limit = lesser<Index>(walk.end * pitch + Overread, walk.readable + walk.column);
            const u32 reach = walk.column + width + Overread;
            return limit < reach ? 0 : (limit - reach) / pitch + 1;
        } else if constexpr (width == 1 ||
                             (Config::aligned && Overread == 0 && Config::line_outputs * run_length % width == 0)) {
            return walk.end;
        } else {
            return walk.readable < Config::last_row + width + Overread ? lesser<Index>(walk.end, Config::safe_rows)
                                                                       : walk.end;
        }
    }

    /// Returns the first row that is left to do. Slots record the pass; `gather` adds each slot's own row.
    template <class Pending, int Unroll>
    static SPLITPLAN_FN Index fold_vectors(const Walk& walk, Folder& folder) {
        constexpr int step = pass_rows;
        constexpr bool loops = Config::chunk / run_length > Unroll * step;
        Index turn = 0;
        const Index first_row = walk.begin + walk.row_in_pass;
        const Index end = end_of_vectors<Pending::overread>(walk);
        auto left = static_cast<Signed<Index>>(end - first_row);
        SPLITPLAN_UNROLL_BY(1)
        do {
            Pending pending[Unroll];
            SPLITPLAN_UNROLL
            for (int at = 0; at < Unroll; ++at) {
                pending[at].load_if(at * step < left, row_address(walk.top, first_row + turn * step, at * step),
                                    Reduction::neutral());
            }
            SPLITPLAN_UNROLL
            for (int at = 0; at < Unroll; ++at) {
                if (is_folded<Reduction>(at * step < left)) {
                    folder.add(pending[at].vector(), turn + at);
                }
            }
            turn += Unroll;
            left -= Unroll * step;
        } while (loops && left > 0);
        return end;
    }

    /// Along a single axis, `ahead` becomes a constant offset of the load instruction.
    static SPLITPLAN_FN const Input* row_address(const Input* top, Index row, u32 ahead) {
        if constexpr (Config::Rows::rank == 1) {
            return top + Config::Rows::locate(row).input + Config::Rows::locate(u64{ahead}).input;
        } else {
            return top + Config::Rows::locate(row + ahead).input;
        }
    }

    static SPLITPLAN_FN void fold_elements(const Walk& walk, Index first_left, Folder& folder) {
        if (first_left >= walk.end) {
            return;
        }
        const Index first_row = walk.begin + walk.row_in_pass;
        Index turn = first_left > first_row ? divide_up<Index>(first_left - first_row, pass_rows) : 0;
        SPLITPLAN_UNROLL_BY(1)
        for (Index row = first_row + turn * pass_rows; row < walk.end; row += pass_rows, ++turn) {
            const Index offset = Config::Rows::locate(row).input;
            const Index live = Config::narrow ? (walk.end - row) * pitch - walk.column : walk.readable - offset;
            Vector<Input, width> vector{};
            SPLITPLAN_UNROLL
            for (u32 slot = 0; slot < width; ++slot) {
                vector.set(slot, slot < live ? (walk.top + offset)[slot] : Reduction::neutral());
            }
            if constexpr (Reduction::form == Form::moments) {
                folder.add(vector, turn, live);
            } else {
                folder.add(vector, turn);
            }
        }
    }

    static SPLITPLAN_FN State gather(u32 output, u32 lane, u32 corner_skew) {
        constexpr u32 items = pass_rows * run_length;
        const State* const slots = SharedLayout<Config>::template rest<State>();
        const auto state_of = [&](u32 item) {
            const u32 row = item / run_length;
            const u32 slot = row * pitch + skew_of(row, corner_skew) + output * run_length + item % run_length;
            return Reduction::relocate(slots[spread_slot(slot, pitch)], run_length, item);
        };
        static_assert(Config::lanes <= items);
        State state = state_of(lane);
        repeat<items / Config::lanes - 1, 16>(
            [&](u32 turn) { state = Reduction::merge(state, state_of((turn + 1) * Config::lanes + lane)); });
        if (lane < items % Config::lanes) {
            state = Reduction::merge(state, state_of(items - items % Config::lanes + lane));
        }
        return state;
    }
};

} // namespace splitplan::kernels

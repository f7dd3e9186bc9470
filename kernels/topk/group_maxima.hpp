#pragma once

// The first launch of a split row. It only streams the input, and leaves the best key of each group of neighbouring
// elements in the workspace, so its time is the same for any values. A block takes the groups that start in its chunk.

#include "kernels/topk/row_vectors.hpp"

namespace splitplan::kernels {

/// A row's groups come first, and then its subgroups.
template <class Config>
SPLITPLAN_FN typename Config::Ranking::StoredKey* maxima_of_row(const TopKParameters<Config>& parameters, u64 row) {
    return reinterpret_cast<typename Config::Ranking::StoredKey*>(parameters.workspace) + row * Config::row_maxima;
}

template <class Position>
struct GroupRange {
    Position begin, end;
};

/// The block with the row's last element also takes the group that a skew may add to its `groups`.
template <class Config, class Position>
SPLITPLAN_FN GroupRange<Position> groups_of(const WorkRange<typename Config::Index>& work, Position groups) {
    const auto end = static_cast<Position>(work.end());
    return {divide_up<Position>(static_cast<Position>(work.begin), Config::group),
            end == Config::length && work.count != 0 ? groups : divide_up<Position>(end, Config::group)};
}

/// Neighbouring lanes read neighbouring vectors of one row.
template <class Config>
struct GroupMaximaAlong {
    using Parameters = TopKParameters<Config>;
    using Key = typename Config::Ranking::Key;
    using StoredKey = typename Config::Ranking::StoredKey;
    using Position = typename Config::Ranking::Position;
    static constexpr u32 wave = Config::wave;
    static constexpr u32 unroll = Config::unroll;
    static constexpr u32 group_vectors = Config::group / Config::width;
    static constexpr u32 group_lanes = lesser(group_vectors, wave);
    static constexpr u32 group_loads = lesser(group_vectors / group_lanes, unroll); ///< Of a lane, in one batch.
    static constexpr u32 turn_vectors = greater(group_vectors, unroll* wave);       ///< Of a wave: whole groups.

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        release_next_launch();
        WorkRange<typename Config::Index> work;
        if (!find_work_range<Config, BlockOrder::splits_fastest>(work) || work.tile >= parameters.rows()) {
            return;
        }
        const RowVectors<Config> vectors(TopKRow<Config>(parameters, work.tile));
        const GroupRange<Position> groups = groups_of<Config>(work, vectors.count_of(Config::group));
        const Position end = groups.end * group_vectors;
        SPLITPLAN_UNROLL_BY(1)
        for (Position first = groups.begin * group_vectors + thread_index().x / wave * turn_vectors; first < end;
             first += Config::block / wave * turn_vectors) {
            take_turn(vectors, first, end, maxima_of_row(parameters, work.tile));
        }
    }

    static SPLITPLAN_FN void take_turn(const RowVectors<Config>& vectors, Position first, Position end,
                                       StoredKey* maxima) {
        const u32 lane = thread_index().x % wave;
        Key best[unroll / group_loads] = {};
        SPLITPLAN_UNROLL_BY(1)
        for (u32 batch = 0; batch < turn_vectors; batch += unroll * wave) {
            Position numbers[unroll];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < unroll; ++at) {
                const Position number = first + batch + at * wave + lane;
                numbers[at] = number < end ? number : no_position<Position>();
            }
            Key keys[unroll];
            vectors.read(numbers, keys);
            if constexpr (Config::subgroup != 0) {
                leave_subgroups(keys, first + batch, end, maxima + Config::most_groups);
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < unroll; ++at) {
                best[at / group_loads] = greater(best[at / group_loads], keys[at]);
            }
        }
        SPLITPLAN_UNROLL
        for (u32 at = 0; at < unroll / group_loads; ++at) {
            const Key key = highest_in_lanes<wave, group_lanes>(best[at]);
            const Position number = first + at * group_loads * wave + lane;
            if (lane % group_lanes == 0 && number < end) {
                maxima[number / group_vectors] = static_cast<StoredKey>(key);
            }
        }
    }

    /// A subgroup lies within what the wave reads with one load. Its lanes each keep the key of another load, so that
    /// few stores take them all.
    static SPLITPLAN_FN void leave_subgroups(const Key (&keys)[unroll], Position first, Position end,
                                             StoredKey* maxima) {
        constexpr u32 lanes = greater(Config::subgroup / Config::width, 1);
        constexpr u32 loads = lesser(lanes, unroll);
        const u32 lane = thread_index().x % wave;
        SPLITPLAN_UNROLL
        for (u32 begin = 0; begin < unroll; begin += loads) {
            Key own = 0;
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < loads; ++at) {
                const Key key = highest_in_lanes<wave, lanes>(keys[begin + at]);
                own = lane % lanes == at ? key : own;
            }
            const Position number = first + (begin + lane % lanes) * wave + lane;
            if (lane % lanes < loads && number < end) {
                maxima[number / lanes] = static_cast<StoredKey>(own);
            }
        }
    }
};

/// Neighbouring lanes read the same element of `side` neighbouring rows, and a thread has a group to itself.
template <class Config>
struct GroupMaximaAcross {
    using Parameters = TopKParameters<Config>;
    using Index = typename Config::Index;
    using Ranking = typename Config::Ranking;
    using Position = typename Ranking::Position;
    static constexpr auto length = static_cast<Position>(Config::length);
    static constexpr u32 unroll = Config::unroll;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        release_next_launch();
        WorkRange<Index> work;
        const bool has_work = find_work_range<Config, BlockOrder::splits_fastest>(work);
        const Index number = work.tile * Config::side + thread_index().x % Config::side;
        if (!has_work || number >= parameters.rows()) {
            return;
        }
        const TopKRow<Config> row(parameters, number);
        const GroupRange<Position> groups = groups_of<Config>(work, divide_up<Position>(length, Config::group));
        SPLITPLAN_UNROLL_BY(1)
        for (Position group = groups.begin + thread_index().x / Config::side; group < groups.end;
             group += Config::block / Config::side) {
            maxima_of_row(parameters, number)[group] = static_cast<typename Ranking::StoredKey>(best_key(row, group));
        }
    }

    /// The last group repeats the row's last element, which leaves its best key as it is.
    static SPLITPLAN_FN typename Ranking::Key best_key(const TopKRow<Config>& row, Position group) {
        typename Ranking::Key best = 0;
        SPLITPLAN_UNROLL_BY(1)
        for (u32 batch = 0; batch < Config::group; batch += unroll) {
            typename Ranking::Element elements[unroll];
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < unroll; ++at) {
                elements[at] = row[lesser<Position>(group * Config::group + batch + at, length - 1)];
            }
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < unroll; ++at) {
                best = greater(best, Ranking::key_of(elements[at]));
            }
        }
        return best;
    }
};

} // namespace splitplan::kernels

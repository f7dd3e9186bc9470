#pragma once

#include "splitplan/kernels/core/packet.hpp"
#include "splitplan/kernels/dispatch/rows.hpp"

namespace splitplan::kernels {

/// One slot's share of a row. The row's body is the aligned 16-byte packets of the destination that it holds whole,
/// and its edges are the bytes before and after. Slot `n` takes one packet and edge byte `n`, so the edges cost a wave
/// one more load and store, and no branch of their own.
template <class Config, bool InStep>
class RowShare {
    using Index = typename Config::Index;
    using Parameters = MoveParameters<Config>;
    using Pending = PendingPacket<u8, InStep>;

public:
    SPLITPLAN_FN void load(const Parameters& parameters, Index slot) {
        const RowsOf<Index>& rows = parameters.rows;
        place_ = parameters.locate(slot);
        const auto start = static_cast<Index>(reinterpret_cast<u64>(parameters.destination()) + place_.destination);
        const Index width = slot < rows.slots ? rows.width : 0;
        head_ = (0 - start) % packet_bytes;
        // A load that is out of step reads past its packet. The body ends early enough to keep that within the row.
        body_ = (width - lesser<Index>(width, head_ + Pending::overread)) / packet_bytes * packet_bytes;
        edges_ = width - body_;
        packet_ = place_.slot * packet_bytes - ((start + head_) & (rows.line_bytes - 1));
        if constexpr (Config::copies) {
            if (packet_ < body_) {
                pending_.load(parameters.source() + (place_.source + head_ + packet_));
            }
        }
        if (place_.slot < edges_) {
            edge_ = parameters.byte_at(place_.source + edge_position(place_.slot));
        }
    }

    SPLITPLAN_FN void store(const Parameters& parameters) const {
        u8* const destination = parameters.destination();
        if (packet_ < body_) {
            *reinterpret_cast<Words<4>*>(destination + (place_.destination + head_ + packet_)) = words(parameters);
        }
        if (place_.slot < edges_) {
            destination[place_.destination + edge_position(place_.slot)] = edge_;
        }
    }

    /// A short row has more edge bytes than slots.
    SPLITPLAN_FN void move_other_edges(const Parameters& parameters) const {
        const Index step = parameters.rows.row_slots.value;
        SPLITPLAN_UNROLL_BY(1)
        for (Index edge = place_.slot + step; edge < edges_; edge += step) {
            const Index position = edge_position(edge);
            parameters.destination()[place_.destination + position] = parameters.byte_at(place_.source + position);
        }
    }

private:
    static constexpr Index packet_bytes = 16;

    [[nodiscard]] SPLITPLAN_FN Index edge_position(Index edge) const { return edge < head_ ? edge : edge + body_; }

    [[nodiscard]] SPLITPLAN_FN Words<4> words(const Parameters& parameters) const {
        const u32 word = parameters.rows.word;
        return Config::copies ? pending_.packet().words : Words<4>{{word, word, word, word}};
    }

    typename Parameters::Place place_;
    Index head_;
    Index body_;
    Index edges_;
    Index packet_; ///< From the body's start. It wraps around in the slots that only align the row's waves.
    Pending pending_;
    u8 edge_;
};

/// Copies or fills by the packet. Each row finds its alignment from its address, so any pointers, offsets and pitches
/// work.
template <class Config>
class MovePackets {
public:
    using Parameters = MoveParameters<Config>;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        if (!Config::copies || is_in_step(parameters)) {
            move<true>(parameters);
        } else {
            move<false>(parameters);
        }
    }

private:
    /// Whether an aligned packet of the destination comes from an aligned packet of the source, in every row.
    static SPLITPLAN_FN bool is_in_step(const Parameters& parameters) {
        const Pitches& from = parameters.rows.source;
        const Pitches& to = parameters.rows.destination;
        const u64 starts = (reinterpret_cast<u64>(parameters.source()) + from.offset) ^
                           (reinterpret_cast<u64>(parameters.destination()) + to.offset);
        return (starts | (from.row ^ to.row) | (from.slice ^ to.slice)) % sizeof(Words<4>) == 0;
    }

    template <bool InStep>
    static SPLITPLAN_FN void move(const Parameters& parameters) {
        RowShare<Config, InStep> shares[Config::unroll];
        SPLITPLAN_UNROLL
        for (int turn = 0; turn < Config::unroll; ++turn) {
            shares[turn].load(parameters, parameters.first_slot() + turn * Config::block);
        }
        SPLITPLAN_UNROLL
        for (const auto& share : shares) {
            share.store(parameters);
        }
        if (parameters.rows.row_slots.value < most_edge_bytes) {
            SPLITPLAN_UNROLL
            for (const auto& share : shares) {
                share.move_other_edges(parameters);
            }
        }
    }

    /// Less than a packet at each end of a row, and what a load may read past its packet.
    static constexpr u32 most_edge_bytes = 2 * (sizeof(Words<4>) - 1) + PendingPacket<u8, false>::overread;
};

} // namespace splitplan::kernels

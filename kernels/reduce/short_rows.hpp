#pragma once

// For outputs with few elements each. A block copies a contiguous tile to shared memory in full packets, whatever
// the length and alignment of the rows in it, and reduces the outputs from there.
//
// Config::steps is the number of packets that a lane folds for an output, or 0 to count them at run time.
// Config::aligned says that every tile is aligned if the input is.

#include "splitplan/kernels/reduce/finish.hpp"
#include "splitplan/kernels/reduce/packet_folder.hpp"

namespace splitplan::kernels {

template <class Config>
struct ReduceShortRows {
    using Parameters = ReduceParameters<Config>;
    using Reduction = typename Config::Reduction;
    using Input = typename Reduction::Input;
    using Index = typename Config::Index;

    static SPLITPLAN_FN void run(const Parameters& parameters) {
        const Extents<Index>& extents = parameters.extents;
        Share<Index> share;
        if (!find_share<Config, BlockOrder::tiles_fastest>(extents, share)) {
            return;
        }
        const Index offset = share.tile * extents.pitch.value;
        const auto elements = static_cast<u32>(lesser(extents.pitch.value, extents.span - offset));
        if (misalignment(parameters.input + offset) == 0) {
            stage<true, Config::unroll>(parameters.input + offset, elements, extents.span - offset);
        } else {
            stage<false, unaligned_unroll<Config>>(parameters.input + offset, elements, extents.span - offset);
        }
        block_barrier();

        const Index first_output = share.tile * extents.tile_outputs;
        merge_each<Config, Config::lanes>(
            static_cast<u32>(lesser(extents.tile_outputs, extents.outputs - first_output)),
            [&](u32 output, u32 lane) { return fold(parameters, output, lane); },
            [&](u32 output, const typename Reduction::State& state) {
                write_result(parameters, first_output + output, state);
            });
    }

private:
    /// Packets may run on past the tile, but the tensor's last few elements are copied one by one.
    template <bool Aligned, int Unroll>
    static SPLITPLAN_FN void stage(const Input* source, u32 elements, Index readable) {
        using Pending = PendingPacket<Input, Aligned>;
        constexpr u32 width = packet_width<Input>;
        const Index safe = readable - lesser<Index>(readable, Pending::overread);
        const auto packets = static_cast<u32>(lesser<Index>((elements + width - 1) / width, safe / width));
        const u32 thread = thread_index().x;
        const u32 single = packets * width + thread;
        PendingElement<Input> pending_single;
        if (single < elements) {
            pending_single.load(source + single);
        }
        SPLITPLAN_UNROLL_BY(1)
        for (u32 batch = 0; batch < Config::unroll; batch += Unroll) {
            const u32 first = batch * Config::block + thread;
            const auto left = static_cast<i32>(packets - first);
            const auto* const from = reinterpret_cast<const u8*>(source + first * width);
            auto* const to = SharedLayout<Config>::template rest<FullPacket<Input>>() + first;
            Pending pending[Unroll];
            SPLITPLAN_UNROLL
            for (int at = 0; at < Unroll; ++at) {
                if (at * Config::block < left) {
                    pending[at].load(reinterpret_cast<const Input*>(from + at * Config::block * 16));
                }
            }
            SPLITPLAN_UNROLL
            for (int at = 0; at < Unroll; ++at) {
                if (at * Config::block < left) {
                    to[at * Config::block] = pending[at].packet();
                }
            }
        }
        if (single < elements) {
            SharedLayout<Config>::template rest<Input>()[single] = pending_single.packet()[0];
        }
    }

    // A tile starts where the outermost kept axis steps, so its outputs lie as those of the first tile do.
    static SPLITPLAN_FN auto fold(const Parameters& parameters, u32 output, u32 lane) {
        constexpr u32 width = Config::width;
        constexpr u32 step = Config::lanes * width;
        const Input* const row =
            SharedLayout<Config>::template rest<Input>() + static_cast<u32>(parameters.locate_output(output).input);
        PacketFolder<Reduction, width> folder;
        const auto add = [&](u32 position) {
            const u32 offset =
                Config::contiguous ? position : static_cast<u32>(parameters.locate_position(position).input);
            folder.add(Packet<Input, width>::at(row + offset), Index{position});
        };
        const auto length = static_cast<u32>(parameters.extents.length);
        if constexpr (Config::steps == 0) {
            SPLITPLAN_UNROLL_BY(4)
            for (u32 position = lane * width; position < length; position += step) {
                add(position);
            }
        } else {
            SPLITPLAN_UNROLL
            for (u32 at = 0; at < Config::steps; ++at) {
                if (Config::lanes == 1 || at + 1 < Config::steps || lane * width + at * step < length) {
                    add(lane * width + at * step);
                }
            }
        }
        return folder.state();
    }
};

} // namespace splitplan::kernels

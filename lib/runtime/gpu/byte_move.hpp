#pragma once

#include "splitplan/runtime/gpu/vendor.hpp"

namespace splitplan {

/// The runtime's 3-D calls take a slice's pitch as a number of rows.
inline bool has_slices_of_whole_rows(const ByteMove& move) {
    const auto is_whole = [](const Pitches& pitches) { return pitches.slice % pitches.row == 0; };
    return move.rank() == 3 && is_whole(move.destination) && (move.value || is_whole(move.source));
}

inline hipError_t enqueue_volume(const ByteMove& move, const std::byte* source, std::byte* destination,
                                 hipStream_t stream) {
    const auto pitched = [](const std::byte* buffer, const Pitches& pitches) {
        return hipPitchedPtr{const_cast<std::byte*>(buffer) + pitches.offset, pitches.row, pitches.row,
                             pitches.slice / pitches.row};
    };
    hipMemcpy3DParms parameters{};
    parameters.extent = hipExtent{move.sizes[0], move.sizes[1], move.sizes[2]};
    parameters.dstPtr = pitched(destination, move.destination);
    if (move.value) {
        return hipMemset3DAsync(parameters.dstPtr, static_cast<int>(*move.value), parameters.extent, stream);
    }
    parameters.srcPtr = pitched(source, move.source);
    parameters.kind = hipMemcpyDeviceToDevice;
    return hipMemcpy3DAsync(&parameters, stream);
}

inline hipError_t enqueue_slice(const ByteMove& move, const std::byte* from, std::byte* to, hipStream_t stream) {
    const auto [width, rows, slices] = move.sizes;
    if (move.value) {
        const auto value = static_cast<int>(*move.value);
        return rows == 1 ? hipMemsetAsync(to, value, width, stream)
                         : hipMemset2DAsync(to, move.destination.row, value, width, rows, stream);
    }
    return rows == 1 ? hipMemcpyAsync(to, from, width, hipMemcpyDeviceToDevice, stream)
                     : hipMemcpy2DAsync(to, move.destination.row, from, move.source.row, width, rows,
                                        hipMemcpyDeviceToDevice, stream);
}

/// The fewest calls of the runtime's memcpy or memset that make the move.
inline hipError_t enqueue_byte_move(const ByteMove& move, const std::byte* source, std::byte* destination,
                                    hipStream_t stream) {
    if (has_slices_of_whole_rows(move)) {
        return enqueue_volume(move, source, destination, stream);
    }
    hipError_t result = hipSuccess;
    for (u64 slice = 0; slice < move.sizes[2] && result == hipSuccess; ++slice) {
        result = enqueue_slice(move, source + move.source.start_of(0, slice),
                               destination + move.destination.start_of(0, slice), stream);
    }
    return result;
}

} // namespace splitplan

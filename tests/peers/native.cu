// The contestants that Python cannot call directly: the read floor and CUB. The floor is written apart from
// splitplan's own, so that it checks that one.

#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

constexpr unsigned floor_block = 256;

template <int Unroll>
__global__ void read_all(const uint4* data, size_t packets, unsigned* sink) {
    const size_t tile = size_t{blockDim.x} * Unroll;
    unsigned seen = 0;
    for (size_t first = blockIdx.x * tile + threadIdx.x; first < packets; first += gridDim.x * tile) {
        uint4 loaded[Unroll];
#pragma unroll
        for (int at = 0; at < Unroll; ++at) {
            const size_t packet = first + size_t{blockDim.x} * at;
            loaded[at] = packet < packets ? __ldcs(data + packet) : uint4{};
        }
#pragma unroll
        for (const uint4& words : loaded) {
            seen ^= words.x ^ words.y ^ words.z ^ words.w;
        }
    }
    if (seen == 0x5bd1e995U) { // All but never true; it keeps the loads.
        *sink = seen;
    }
}

struct RowStart {
    int64_t length;
    __host__ __device__ int64_t operator()(int64_t row) const { return row * length; }
};

struct FloatSum {
    template <class A, class B>
    __host__ __device__ float operator()(A a, B b) const {
        return static_cast<float>(a) + static_cast<float>(b);
    }
};

/// In the order of `CUB_OPS` in native.py.
enum Op { sum, maximum, argmax, argmin };

struct CubCall {
    const void* input;
    int64_t rows, length;
    char* output;
    void* workspace;
    size_t workspace_bytes;
    cudaStream_t stream;

    template <class T>
    cudaError_t whole(Op op) {
        using Reduce = cub::DeviceReduce;
        const auto* in = static_cast<const T*>(input);
        auto* value = reinterpret_cast<T*>(output);
        auto* position = reinterpret_cast<int64_t*>(output + 16);
        switch (op) {
        case sum:
            return Reduce::Reduce(workspace, workspace_bytes, in, reinterpret_cast<float*>(output), length, FloatSum{},
                                  0.0F, stream);
        case maximum:
            return Reduce::Max(workspace, workspace_bytes, in, value, length, stream);
        case argmax:
            return Reduce::ArgMax(workspace, workspace_bytes, in, value, position, length, stream);
        default:
            return Reduce::ArgMin(workspace, workspace_bytes, in, value, position, length, stream);
        }
    }

    template <class T>
    cudaError_t by_row(Op op) {
        using Reduce = cub::DeviceSegmentedReduce;
        const auto* in = static_cast<const T*>(input);
        const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), RowStart{length});
        auto* pairs = reinterpret_cast<cub::KeyValuePair<int, T>*>(output);
        switch (op) {
        case sum:
            return Reduce::Reduce(workspace, workspace_bytes, in, reinterpret_cast<float*>(output), rows, starts,
                                  starts + 1, FloatSum{}, 0.0F, stream);
        case maximum:
            return Reduce::Max(workspace, workspace_bytes, in, reinterpret_cast<T*>(output), rows, starts, starts + 1,
                               stream);
        case argmax:
            return Reduce::ArgMax(workspace, workspace_bytes, in, pairs, rows, starts, starts + 1, stream);
        default:
            return Reduce::ArgMin(workspace, workspace_bytes, in, pairs, rows, starts, starts + 1, stream);
        }
    }

    template <class T>
    cudaError_t run(Op op) {
        return rows == 1 ? whole<T>(op) : by_row<T>(op);
    }
};

} // namespace

/// `most_blocks` of 0 is no limit.
extern "C" int read_floor(const void* data, size_t bytes, unsigned* sink, int unroll, int most_blocks,
                          cudaStream_t stream) {
    const size_t packets = (bytes + 15) / 16;
    const size_t tiles = (packets + floor_block * unroll - 1) / (floor_block * unroll);
    const auto blocks = static_cast<unsigned>(most_blocks == 0 ? tiles : std::min<size_t>(tiles, most_blocks));
    const auto kernel = unroll == 1 ? read_all<1> : (unroll == 4 ? read_all<4> : read_all<8>);
    kernel<<<blocks, floor_block, 0, stream>>>(static_cast<const uint4*>(data), packets, sink);
    return cudaGetLastError();
}

/// `type` counts through `CUB_TYPES` in native.py.
extern "C" int cub_rows(int op, int type, const void* input, int64_t rows, int64_t length, char* output,
                        void* workspace, size_t workspace_bytes, cudaStream_t stream) {
    CubCall call{input, rows, length, output, workspace, workspace_bytes, stream};
    const auto chosen = static_cast<Op>(op);
    return type == 0 ? call.run<float>(chosen)
                     : (type == 1 ? call.run<__half>(chosen) : call.run<__nv_bfloat16>(chosen));
}

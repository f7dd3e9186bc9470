#include "lib/measure/memory_programs.hpp"

#include <algorithm>
#include <array>

namespace splitplan {

namespace {

constexpr u64 preferred_block_size = 256;

struct MemoryKernel {
    std::string_view name;
    u64 unroll = 1;
    u64 blocks_per_unit = 0; ///< 0: as many blocks as it takes for each thread to load once.
    bool once = false;
};

constexpr MemoryKernel scrambler{"Scramble", 1, 8};
constexpr MemoryKernel evictor{"ReadAll", 4};
constexpr MemoryKernel checksummer{"Checksum", 16, 2};
constexpr auto readers = std::to_array<MemoryKernel>({{"ReadAll", 1, 0, true},
                                                      {"ReadAll", 4, 0, true},
                                                      {"ReadAll", 8, 0, true},
                                                      {"ReadAll", 4, 8, true},
                                                      {"ReadAll", 8, 4, true},
                                                      {"ReadAll", 8, 8, true}});

Lowered lower(const MemoryKernel& kernel, const Device& device, u64 bytes) {
    const u64 block_size = std::min(preferred_block_size, device.max_block_size);
    const u64 vectors = ceil_div(bytes, vector_bytes);
    const u64 wanted = kernel.blocks_per_unit == 0 ? ~u64{0} : kernel.blocks_per_unit * device.compute_units;
    const u64 blocks = std::clamp<u64>(ceil_div(vectors, block_size * kernel.unroll), 1,
                                       std::min(wanted, max_blocks_along(device, 0, block_size)));
    Launch launch;
    launch.kernel.header = "measure/memory.hpp";
    launch.kernel.name = kernel.name;
    launch.kernel.define("block", block_size);
    launch.kernel.define("unroll", kernel.unroll);
    launch.kernel.define_flag("once", kernel.once);
    launch.grid = {blocks, 1, 1};
    launch.block = {block_size, 1, 1};
    launch.append(vectors);
    launch.append(blocks * block_size);
    return {{{{"sink", 0, 4, false, "u32"}}}, {std::move(launch)}};
}

Program make_program(const Session& session, const Device& device, u64 bytes, Lowered lowered) {
    return {session, device, {{"data", Access::read, DType::u8, {bytes}, bytes, vector_bytes}}, std::move(lowered)};
}

} // namespace

DeviceMemory make_noise(const Session& session, const Profile& profile, u64 bytes) {
    const u64 padded = ceil_multiple(bytes, vector_bytes);
    session.require_memory(padded);
    DeviceMemory memory(session, padded);
    const Program scramble = make_program(session, profile.device, bytes, lower(scrambler, profile.device, bytes));
    scramble.enqueue(std::array<void*, 1>{memory.data()}, session.gpu().stream());
    session.gpu().wait();
    return memory;
}

Program make_evictor(const Session& session, const Profile& profile, u64 bytes) {
    return make_program(session, profile.device, bytes, lower(evictor, profile.device, bytes));
}

Program make_checksummer(const Session& session, const Profile& profile, u64 bytes) {
    Lowered lowered = lower(checksummer, profile.device, bytes);
    lowered.workspace.regions.front().bytes *= lowered.launches.front().grid[0] * lowered.launches.front().threads();
    return make_program(session, profile.device, bytes, std::move(lowered));
}

std::vector<Program> make_readers(const Session& session, const Profile& profile, u64 bytes) {
    std::vector<Program> programs;
    programs.reserve(readers.size());
    for (const MemoryKernel& reader : readers) {
        programs.push_back(make_program(session, profile.device, bytes, lower(reader, profile.device, bytes)));
    }
    return programs;
}

std::vector<Launch> memory_kernels(const Device& device) {
    std::vector<Launch> launches;
    const auto add = [&](const MemoryKernel& each) {
        Launch launch = lower(each, device, 0).launches.front();
        if (std::ranges::count(launches, launch.kernel, &Launch::kernel) == 0) {
            launches.push_back(std::move(launch));
        }
    };
    std::ranges::for_each(std::array{evictor, scrambler, checksummer}, add);
    std::ranges::for_each(readers, add);
    return launches;
}

} // namespace splitplan

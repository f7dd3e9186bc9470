#pragma once

// Programs over one buffer that only move memory: the floor, the cache's eviction, and noise for both to read.

#include "lib/runtime/program.hpp"

namespace splitplan {

/// `bytes` of noise, rounded up to whole 16-byte vectors.
DeviceMemory make_noise(const Session& session, const Profile& profile, u64 bytes);

/// Reads `bytes` so that they displace what the caches held.
Program make_evictor(const Session& session, const Profile& profile, u64 bytes);

/// Fills its workspace with checksums of `bytes`, rounded up to whole 16-byte vectors.
Program make_checksummer(const Session& session, const Profile& profile, u64 bytes);

/// Launch shapes that read `bytes` and do nothing else. The fastest is the floor.
std::vector<Program> make_readers(const Session& session, const Profile& profile, u64 bytes);

/// A launch of each kernel that those use, whose source does not depend on the bytes.
std::vector<Launch> memory_kernels(const Device& device);

} // namespace splitplan

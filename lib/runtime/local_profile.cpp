#include "splitplan/runtime/local_profile.hpp"

#include "splitplan/json/profile.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace splitplan {

namespace {

constexpr double same_bandwidth = 1.1;

double unit_ratio(const GpuFacts& gpu, const Profile& profile) {
    return static_cast<double>(gpu.device.compute_units) / static_cast<double>(profile.device.compute_units);
}

double bandwidth_ratio(const GpuFacts& gpu, const Profile& profile) {
    return gpu.peak_gbs > 0 ? gpu.peak_gbs / profile.peak_gbs : unit_ratio(gpu, profile);
}

std::vector<Profile> builtin_profiles() {
    std::vector<Profile> profiles;
    std::ranges::transform(builtin_profile_names(), std::back_inserter(profiles), load_profile);
    return profiles;
}

} // namespace

Profile profile_of(const GpuFacts& gpu) {
    static const std::vector<Profile> profiles = builtin_profiles();
    Profile profile = std::ranges::min(profiles, {}, [&](const Profile& each) {
        const Device& device = each.device;
        const bool other_vendor = device.architecture.front() != gpu.device.architecture.front();
        return std::tuple(other_vendor, device.wave_size != gpu.device.wave_size,
                          device.architecture != gpu.device.architecture, std::abs(std::log(unit_ratio(gpu, each))),
                          std::abs(std::log(bandwidth_ratio(gpu, each))));
    });
    const double scale = bandwidth_ratio(gpu, profile);
    if (profile.device.architecture == gpu.device.architecture &&
        profile.device.compute_units == gpu.device.compute_units && std::max(scale, 1 / scale) < same_bandwidth) {
        return profile;
    }
    const u64 max_grid_threads = profile.device.max_grid_threads;
    profile.device = gpu.device;
    profile.device.name = "local";
    profile.device.max_grid_threads = max_grid_threads;
    profile.unit_threads = gpu.unit_threads;
    profile.cache_bytes = std::max(profile.cache_bytes, gpu.l2_bytes);
    profile.peak_gbs *= scale;
    profile.costs.read_gbs *= scale;
    profile.costs.write_gbs *= scale;
    profile.calibrated = false;
    return profile;
}

} // namespace splitplan

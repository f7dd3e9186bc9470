#include "splitplan/json/profile.hpp"
#include "splitplan/runtime/local_profile.hpp"
#include "support/support.hpp"

namespace splitplan::test {

TEST_CASE("a known GPU gets its own profile, with the cache that the runtime does not report") {
    for (const std::string_view name : builtin_profile_names()) {
        const Profile known = load_profile(name);
        const bool nvidia = known.device.architecture.starts_with("sm");
        const Profile found =
            profile_of({.device = known.device, .l2_bytes = 4 << 20, .peak_gbs = nvidia ? known.peak_gbs * 1.02 : 0});
        CHECK(found.device == known.device);
        CHECK(found.cache_bytes == known.cache_bytes);
    }
}

TEST_CASE("an unknown GPU gets the nearest profile with its own limits, uncalibrated") {
    GpuFacts pcie{.device = load_profile("h100").device, .unit_threads = 2048, .peak_gbs = 2000};
    pcie.device.compute_units = 114;
    const Profile profile = profile_of(pcie);
    CHECK(profile.device.name == "local");
    CHECK(profile.device.compute_units == 114);
    CHECK(profile.peak_gbs == doctest::Approx(2000));
    CHECK(profile.costs.read_gbs < 2000);
    CHECK(!profile.calibrated);
}

} // namespace splitplan::test

#include "lib/reference/elements.hpp"
#include "lib/reference/noise.hpp"
#include "splitplan/plan/topk/topk.hpp"
#include "support/random_plans.hpp"
#include "support/target.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace splitplan::test {

namespace {

enum class Ordering : std::uint8_t { rising, falling, equal, extremes, any_bits };
constexpr std::array orderings{Ordering::rising, Ordering::falling, Ordering::equal, Ordering::extremes,
                               Ordering::any_bits};

/// `extremes` has the lowest and highest bits of either sign, which are also both zeros and NaNs.
Bytes ordered_input(const Buffer& input, Ordering ordering, u64 seed) {
    const u64 size = size_of(input.dtype);
    const u64 count = input.bytes / size;
    const u64 sign = u64{1} << (8 * size - 1);
    Bytes bytes(input.bytes);
    for (u64 at = 0; at < count; ++at) {
        const u64 step = ordering == Ordering::rising ? at : count - 1 - at;
        u64 bits = noise(seed, at);
        if (ordering == Ordering::rising || ordering == Ordering::falling) {
            bits = step / ceil_div(count, sign);
        } else if (ordering == Ordering::equal) {
            bits = std::array{u64{0}, sign, ~u64{0}}.at(seed % 3);
        } else if (ordering == Ordering::extremes) {
            bits = std::array{u64{0}, sign, sign - 1, ~u64{0}}.at(bits % (2 + seed % 3));
        }
        std::memcpy(bytes.data() + at * size, &bits, size);
    }
    return bytes;
}

} // namespace

TEST_CASE("random top-k problems match the reference, in any order of values and at any alignment") {
    const Profile& profile = target().profile;
    const bool emulated = target().session.emulated();
    const u64 count = number_setting("SPLITPLAN_TEST_CASES", emulated ? 14 : 200);
    RandomProblems random(number_setting("SPLITPLAN_TEST_SEED", profile.device.wave_size), emulated ? 6'000 : 400'000);

    std::map<std::tuple<topk::Method, topk::Pattern, Finish, bool, bool, topk::Sort, bool>, u64> seen;
    const auto times_seen = [&](const Schedule& any) -> u64& {
        const auto& schedule = any.as<topk::Schedule>();
        return seen[{schedule.method, schedule.pattern, schedule.finish, schedule.by_vectors,
                     schedule.slices * schedule.lanes > 1, schedule.sort, schedule.subgroup != 0}];
    };
    std::vector<Plan> plans;
    while (plans.size() < count) {
        std::optional<Plan> plan = draw_plan(random.next_topk(), random, times_seen);
        const auto is_quick = [](const Launch& launch) { return volume(launch.grid) * launch.threads() < 5'000; };
        if (plan && times_seen(plan->schedule) <= plans.size() / 6 &&
            (!emulated || std::ranges::all_of(plan->launches, is_quick))) {
            ++times_seen(plan->schedule);
            plans.push_back(std::move(*plan));
        }
    }
    precompile(plans);
    for (const Plan& plan : plans) {
        check_plan(plan, {.seed = random.below(1000), .offset = 0});
        for (const Ordering ordering : orderings) {
            CAPTURE(static_cast<int>(ordering));
            run_plan(plan, ordered_input(buffers_of(plan.problem).front(), ordering, random.below(1000)),
                     random.below(16));
        }
    }
}

} // namespace splitplan::test

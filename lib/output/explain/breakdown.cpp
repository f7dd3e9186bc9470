#include "lib/output/explain/breakdown.hpp"

#include "lib/planner/candidate_work.hpp"
#include "lib/planner/kernel_family.hpp"
#include "splitplan/plan/planning.hpp"

#include <cmath>

namespace splitplan {

namespace {

using Term = Breakdown::Term;

/// Half of the last digit that a page shows.
constexpr double least_shown_us = 0.005;

/// The term that has moved furthest in the direction of `sign`.
std::size_t largest_change(std::span<const Term> now, std::span<const Term> before, double sign) {
    const auto change = [&](std::size_t at) { return sign * (now[at].time_us - before[at].time_us); };
    std::size_t largest = 0;
    for (std::size_t at = 1; at < now.size(); ++at) {
        largest = change(at) > change(largest) ? at : largest;
    }
    return largest;
}

} // namespace

Breakdown::Breakdown(const Problem& problem, const Profile& profile, const Candidate& candidate)
    : work(work_of(problem, profile, candidate)) {
    Terms terms{};
    if (work.main.blocks != 0) {
        terms = terms_of(work.main, profile);
        unit_blocks = resident_blocks(work.main, profile);
        wave_blocks = unit_blocks * profile.device.compute_units;
    }
    const double merge_us = estimate_us(work.merge, profile);
    time_us = std::max(candidate.time_us, terms.total_us() + merge_us);
    const bool has_uneven_blocks = length_to_split(problem) && kernels_for(problem).has_source() && work.launches <= 1;
    parts = {{"launch", terms.launch_us},
             {"first load and last tail", terms.ends_us},
             {"streaming", terms.middle_us},
             {"uneven finish", terms.uneven_us},
             {"merging the splits", merge_us},
             {has_uneven_blocks ? "the fullest block" : "further launches", time_us - terms.total_us() - merge_us}};
    limits = {{"memory bandwidth", terms.memory_us},
              {"one unit's bandwidth", terms.unit_bytes_us},
              {"instructions", terms.instructions_us},
              {"starting blocks", terms.block_starts_us},
              {"memory latency", terms.latency_us}};
}

const Term& Breakdown::bound() const { return *std::ranges::max_element(limits, {}, &Term::time_us); }

std::string Breakdown::difference_from(const Breakdown& other) const {
    if (std::abs(time_us - other.time_us) < least_shown_us) {
        return "as good as a tie";
    }
    const double sign = time_us > other.time_us ? 1 : -1;
    const std::size_t part = largest_change(parts, other.parts, sign);
    const Term& cause = part == streaming ? limits[largest_change(limits, other.limits, sign)] : parts[part];
    return fmt::format("{} {:+.2f} us", cause.name, parts[part].time_us - other.parts[part].time_us);
}

} // namespace splitplan

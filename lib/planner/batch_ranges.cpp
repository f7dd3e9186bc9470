#include "lib/planner/batch_ranges.hpp"

#include "lib/ops/operation_type.hpp"
#include "splitplan/plan/batch.hpp"

#include <bit>
#include <cmath>

namespace splitplan {

namespace {

/// Each range costs a compilation.
constexpr std::size_t most_smaller_ranges = 7;
constexpr double least_allowed_loss = 0.02;

/// A batch, and the fastest way to run just that one.
struct SampledBatch {
    Problem problem;
    BatchRange best;
};

/// Falling, four to each power of two. The powers themselves are among them, since tiles end there.
std::vector<SampledBatch> sample_batches(const Problem& problem, const Profile& profile) {
    std::vector<SampledBatch> samples;
    for (u64 batch = batch_of(problem); batch > 1;) {
        const u64 step = std::max<u64>(std::bit_floor(batch - 1) / 4, 1);
        batch = (batch - 1) / step * step;
        Problem smaller = with_batch(problem, batch);
        const Candidate best = smaller.operation.type().fastest(smaller, profile);
        samples.push_back({std::move(smaller), {batch, best}});
    }
    return samples;
}

/// What a choice that was made for a larger batch takes on this one.
double borrowed_us(const SampledBatch& sample, const Candidate& candidate, const Profile& profile) {
    try {
        return sample.problem.operation.type().work(sample.problem, profile, candidate).time_us;
    } catch (const Error&) {
        return HUGE_VAL;
    }
}

} // namespace

std::vector<BatchRange> choose_batch_ranges(const Plan& plan, const Profile& profile) {
    const std::vector<SampledBatch> samples = sample_batches(plan.problem, profile);
    std::vector<BatchRange> ranges;
    for (double allowed_loss = least_allowed_loss;; allowed_loss *= 1.25) {
        ranges.clear();
        Candidate current{plan.split, plan.schedule};
        for (const SampledBatch& sample : samples) {
            if (borrowed_us(sample, current, profile) > (1 + allowed_loss) * sample.best.candidate.time_us) {
                current = ranges.emplace_back(sample.best).candidate;
            }
        }
        if (ranges.size() <= most_smaller_ranges || allowed_loss > 1) {
            break;
        }
    }
    return ranges;
}

} // namespace splitplan

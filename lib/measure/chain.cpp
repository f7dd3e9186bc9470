#include "lib/measure/chain.hpp"

#include <algorithm>
#include <numeric>

namespace splitplan {

void Chain::add(const Session& session, const Plan& given, const Plan& other, const Fixture& fixture) {
    const u64 count = given.problem.count;
    const bool overlap = given.problem.overlap;
    if (count > max_calls - std::accumulate(counts_.begin(), counts_.end(), u64{0})) {
        refuse("count: a chain holds at most {} calls; give smaller counts, or use total", max_calls);
    }
    Link& link = links_.emplace_back(
        Link{Program(session, overlap ? other : given), Program(session, overlap ? given : other), overlap});
    while (link.calls.size() < std::min(count, fixture.rotation().copies)) {
        link.calls.push_back(fixture.copy_buffers(link.memory));
    }
    counts_.push_back(count);
}

bool Chain::all_have(bool overlap) const {
    return std::ranges::all_of(links_, [&](const Link& link) { return link.overlap == overlap; });
}

Sample Chain::prepare(const Session& session, const Sampler& sampler, std::optional<bool> overlap) const {
    const auto enqueue_all = [this, &session, overlap, order = chain_order(counts_)](std::span<void* const>) {
        std::vector<u64> made(links_.size());
        for (const std::size_t at : order) {
            const Link& link = links_[at];
            const Program& program = overlap.value_or(link.overlap) ? link.with_overlap : link.without_overlap;
            program.enqueue(link.calls[made[at]++ % link.calls.size()], session.gpu().stream());
        }
    };
    return sampler.prepare(enqueue_all, Calls(1));
}

std::vector<std::size_t> chain_order(std::span<const u64> counts) {
    std::vector<std::pair<double, std::size_t>> calls;
    for (std::size_t at = 0; at < counts.size(); ++at) {
        for (u64 call = 0; call < counts[at]; ++call) {
            calls.emplace_back((real(call) + real(at) / real(counts.size())) / real(counts[at]), at);
        }
    }
    std::ranges::sort(calls);
    std::vector<std::size_t> order(calls.size());
    std::ranges::transform(calls, order.begin(), &std::pair<double, std::size_t>::second);
    return order;
}

} // namespace splitplan

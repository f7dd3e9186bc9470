#include "splitplan/bench/rig.hpp"

#include "splitplan/plan/planner.hpp"

namespace splitplan {

namespace {

/// A probe runs the plan once and makes three small copies; these bound the time that all of them take.
constexpr double probing_us = 200'000;
constexpr double probe_copies_us = 30;
constexpr u64 least_probes = 2;

Sampler::Rotation rotation_for(const Session& session, const Sampler& sampler, const Problem& problem) {
    const u64 bytes = total_bytes(buffers_of(problem));
    session.require_memory(bytes);
    return sampler.rotation(bytes);
}

} // namespace

Rig::Rig(const Session& session, const Sampler& sampler, const Problem& problem)
    : session_(session), rotation_(rotation_for(session, sampler, problem)),
      floor_us_(sampler.floor_us(bytes_moved(problem), rotation_)), trial_(session, problem) {
    const std::vector<Buffer> buffers = buffers_of(problem);
    calls_.emplace_back(trial_.device().begin(), trial_.device().end());
    while (calls_.size() < rotation_.copies) {
        std::vector<void*>& pointers = calls_.emplace_back();
        for (const Buffer& buffer : buffers) {
            pointers.push_back(copies_.emplace_back(session, buffer.bytes).data());
            if (buffer.access == Access::read && buffer.bytes != 0) {
                session.gpu().copy(pointers.back(), trial_.device()[pointers.size() - 1], buffer.bytes);
            }
        }
    }
    calls_.resize(rotation_.calls, std::vector(calls_.front()));
}

std::optional<std::string> Rig::find_error(const Plan& plan, const Program& program, Check check) {
    const bool few = check == Check::quick || session_.emulated();
    const u64 affordable = few ? 0 : runs_within(probing_us, plan.estimate.time_us + probe_copies_us);
    return trial_.find_error(plan, program, std::max(affordable, least_probes));
}

} // namespace splitplan

#include "lib/measure/fixture.hpp"

#include "splitplan/plan/planning.hpp"

namespace splitplan {

namespace {

Sampler::Rotation rotation_for(const Session& session, const Sampler& sampler, const Problem& problem) {
    const u64 bytes = total_bytes(buffers_of(problem));
    session.require_memory(bytes);
    return sampler.rotation(bytes);
}

} // namespace

Fixture::Fixture(const Session& session, const Sampler& sampler, const Problem& problem, HostBuffers inputs,
                 const TestbedOptions& options)
    : session_(session), buffers_(buffers_of(problem)), rotation_(rotation_for(session, sampler, problem)),
      floor_us_(sampler.floor_us(bytes_moved(problem), rotation_)),
      testbed_(session, problem, std::move(inputs), options) {
    calls_.emplace_back(testbed_.device().begin(), testbed_.device().end());
    while (calls_.size() < rotation_.copies) {
        calls_.push_back(copy_buffers(copies_));
    }
    calls_.resize(rotation_.calls, std::vector(calls_.front()));
}

std::vector<void*> Fixture::copy_buffers(std::vector<DeviceMemory>& owner) const {
    std::vector<void*> pointers;
    for (const Buffer& buffer : buffers_) {
        pointers.push_back(owner.emplace_back(session_, buffer.bytes).data());
        if (buffer.access == Access::read && buffer.bytes != 0) {
            session_.gpu().copy(pointers.back(), testbed_.device()[pointers.size() - 1], buffer.bytes);
        }
    }
    return pointers;
}

std::optional<std::string> Fixture::find_error(const Plan& plan, const Subject& program, Check check) {
    const bool few = check == Check::quick || session_.emulated();
    return testbed_.find_error(plan, program, few ? std::optional(Testbed::least_probes) : std::nullopt);
}

} // namespace splitplan

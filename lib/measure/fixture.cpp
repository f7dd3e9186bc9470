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
    : session_(session), rotation_(rotation_for(session, sampler, problem)),
      floor_us_(sampler.floor_us(bytes_moved(problem), rotation_)),
      testbed_(session, problem, std::move(inputs), options) {
    const std::vector<Buffer> buffers = buffers_of(problem);
    calls_.emplace_back(testbed_.device().begin(), testbed_.device().end());
    while (calls_.size() < rotation_.copies) {
        std::vector<void*>& pointers = calls_.emplace_back();
        for (const Buffer& buffer : buffers) {
            pointers.push_back(copies_.emplace_back(session, buffer.bytes).data());
            if (buffer.access == Access::read && buffer.bytes != 0) {
                session.gpu().copy(pointers.back(), testbed_.device()[pointers.size() - 1], buffer.bytes);
            }
        }
    }
    calls_.resize(rotation_.calls, std::vector(calls_.front()));
}

std::optional<std::string> Fixture::find_error(const Plan& plan, const Subject& program, Check check) {
    const bool few = check == Check::quick || session_.emulated();
    return testbed_.find_error(plan, program, few ? std::optional(Testbed::least_probes) : std::nullopt);
}

} // namespace splitplan

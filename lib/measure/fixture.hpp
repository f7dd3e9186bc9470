#pragma once

#include "lib/measure/check.hpp"
#include "lib/measure/sampler.hpp"

namespace splitplan {

/// What checking and timing any plan of one problem takes: inputs and their reference, copies of them on the GPU for
/// the calls of a sample to rotate through, and the floor.
class Fixture {
public:
    Fixture(const Session& session, const Sampler& sampler, const Problem& problem, HostBuffers inputs = {},
            const TestbedOptions& options = {});

    /// Both compare every output with the reference. They differ in how many chunks they probe.
    enum class Check : std::uint8_t { quick, thorough };
    std::optional<std::string> find_error(const Plan& plan, const Subject& program, Check check);

    /// The buffers of one more call, with the same inputs. Their memory is added to `owner`.
    std::vector<void*> copy_buffers(std::vector<DeviceMemory>& owner) const;

    [[nodiscard]] Testbed& testbed() { return testbed_; }
    [[nodiscard]] const Calls& calls() const { return calls_; }
    [[nodiscard]] Sampler::Rotation rotation() const { return rotation_; }
    [[nodiscard]] double floor_us() const { return floor_us_; }

private:
    const Session& session_;
    std::vector<Buffer> buffers_;
    Sampler::Rotation rotation_;
    double floor_us_;
    Testbed testbed_;
    std::vector<DeviceMemory> copies_;
    Calls calls_;
};

} // namespace splitplan

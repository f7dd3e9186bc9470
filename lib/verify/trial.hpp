#pragma once

#include "splitplan/runtime/program.hpp"
#include "splitplan/verify/reference.hpp"

namespace splitplan {

struct TrialOptions {
    u64 seed = 1;
    u64 offset = 0; ///< Each buffer starts this many elements past an aligned address.
};

/// One problem's inputs on the host and on the GPU, with its reference, for checking any number of its plans.
class Trial {
public:
    /// `inputs` are the buffers that the problem reads, in order; with none, they are generated.
    Trial(const Session& session, const Problem& problem, HostBuffers inputs = {}, const TrialOptions& options = {});

    /// Runs the program twice, each time on differently poisoned outputs and partials, and then the probes. Says what
    /// is wrong, if anything: an output off the reference or unrepeatable, or a workspace not left as it was found.
    std::optional<std::string> find_error(const Plan& plan, const Program& program, u64 most_probes = 0);

    /// The inputs, and the outputs of the last `find_error`.
    [[nodiscard]] const HostBuffers& host() const { return host_; }
    [[nodiscard]] std::span<void* const> device() const { return pointers_; }

private:
    void run_poisoned(const Program& program, std::byte poison, HostBuffers& outputs);
    [[nodiscard]] std::optional<std::string> find_dirty_region(const Program& program) const;
    bool passes(const Probe& probe, const Program& program);

    const Session& session_;
    std::vector<Buffer> buffers_;
    HostBuffers host_;
    std::vector<DeviceMemory> memory_;
    std::vector<void*> pointers_;
    std::unique_ptr<Reference> reference_;
};

/// The bytes of all the problem's buffers; saturates.
u64 total_bytes(std::span<const Buffer> buffers);

} // namespace splitplan

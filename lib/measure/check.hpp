#pragma once

#include "lib/reference/reference.hpp"
#include "lib/runtime/program.hpp"

namespace splitplan {

struct TestbedOptions {
    u64 seed = 1;
    u64 offset = 0; ///< Each buffer starts this many elements past an aligned address.
    u64 margin = 0; ///< Bytes before and after each buffer that are allocated with it; a multiple of 256.
};

/// What is checked: a program of splitplan's, which must outlive this, or a user's kernel.
struct Subject {
    Subject() = default;
    Subject(const Program& program);

    std::function<void(std::span<void* const> buffers, Stream stream)> enqueue;
    Workspace workspace;
    std::byte* workspace_memory = nullptr;
    bool repeats = true;                         ///< Bit for bit. If not, each run is held against the reference.
    std::function<void()> before_probes = [] {}; ///< They rewrite parts of the inputs.
};

/// One problem's inputs on the host and on the GPU, with its reference, for checking any number of its plans.
class Testbed {
public:
    /// `inputs` are the buffers that the problem reads, in order; with none, they are generated.
    Testbed(const Session& session, const Problem& problem, HostBuffers inputs = {},
            const TestbedOptions& options = {});

    /// The first and the last element of the axis.
    static constexpr u64 least_probes = 2;

    /// Runs the program twice, each time on differently poisoned outputs and partials, and then the probes: by default
    /// as many as take a fraction of a second. Says what is wrong, if anything: an output off the reference or
    /// unrepeatable, or a workspace not left as it was found.
    ///
    /// Supplied inputs can hide a fault, and probes need known ones. So unless `most_probes` is 0, generated inputs
    /// take their place on the GPU for one more run and the probes.
    std::optional<std::string> find_error(const Plan& plan, const Subject& program,
                                          std::optional<u64> most_probes = std::nullopt);

    /// For a problem that has no reference of its own.
    void judge_by(std::unique_ptr<Reference> reference) { own_.reference = std::move(reference); }

    /// The inputs, and the outputs that the last `find_error` got from them.
    [[nodiscard]] const HostBuffers& host() const { return own_.host; }
    [[nodiscard]] std::span<void* const> device() const { return pointers_; }

private:
    /// The reference refers to the buffers, so this stays where it is made.
    struct Inputs {
        HostBuffers host;
        std::unique_ptr<Reference> reference;
    };

    void generate(const Operation& operation, HostBuffers& host) const;
    void solve_and_upload(const Operation& operation, Origin origin, Inputs& inputs);
    void upload(const HostBuffers& host);
    void run_poisoned(const Subject& program, std::byte poison, HostBuffers& outputs);
    std::optional<std::string> find_change(const Subject& program);
    std::optional<std::string> find_error_again(const Plan& plan, const Subject& program);
    std::optional<std::string> find_error_on_generated(const Plan& plan, const Subject& program, u64 most_probes);
    [[nodiscard]] std::optional<std::string> find_dirty_region(const Subject& program) const;

    const Session& session_;
    std::vector<Buffer> buffers_;
    u64 seed_;
    Origin origin_;
    Inputs own_;
    Inputs generated_; ///< Made when supplied inputs first need them.
    std::vector<DeviceMemory> memory_;
    std::vector<void*> pointers_;
};

/// The bytes of all the problem's buffers; saturates.
u64 total_bytes(std::span<const Buffer> buffers);

} // namespace splitplan

#pragma once

#include "lib/api/dlpack.hpp"
#include "lib/runtime/shared_program.hpp"

#include <deque>

namespace splitplan {

/// What a call on one batch checks and launches.
struct SizedProgram {
    SharedProgram& shared;
    Program program;

    void enqueue(std::span<void* const> buffers, Stream stream) const { shared.enqueue(buffers, stream, &program); }
};

/// A plan made ready for any threads: one program, or with `variable_batch` one for each range of batches.
class BatchPrograms {
public:
    BatchPrograms(const Session& session, const Plan& plan);

    /// For the problem's own batch.
    [[nodiscard]] const SizedProgram& whole() const { return whole_; }

    /// The first use of a batch works out its grids. That compiles nothing, and allocates nothing on the GPU.
    const SizedProgram& sized(u64 batch);

    /// For the batch that the first tensor has, if the batch can vary.
    const SizedProgram& sized_for(std::span<const DLTensor> tensors);

private:
    std::vector<Plan> plans_;
    std::deque<SharedProgram> programs_;
    SizedProgram whole_;
    std::mutex mutex_;
    std::map<u64, SizedProgram> sized_;
};

} // namespace splitplan

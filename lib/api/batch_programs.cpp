#include "lib/api/batch_programs.hpp"

#include "splitplan/plan/batch.hpp"

namespace splitplan {

namespace {

std::deque<SharedProgram> load_programs(const Session& session, std::span<const Plan> plans) {
    std::deque<SharedProgram> programs;
    for (const Plan& plan : plans) {
        programs.emplace_back(session, plan);
    }
    return programs;
}

} // namespace

BatchPrograms::BatchPrograms(const Session& session, const Plan& plan)
    : plans_(plans_by_batch(plan)), programs_(load_programs(session, plans_)),
      whole_{programs_.front(), programs_.front().program()} {}

const SizedProgram& BatchPrograms::sized(u64 batch) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = sized_.find(batch); known != sized_.end()) {
        return known->second;
    }
    std::size_t range = 0;
    while (batch != 0 && range + 1 < plans_.size() && batch <= batch_of(plans_[range + 1].problem)) {
        ++range;
    }
    const Plan& plan = plans_[range];
    SharedProgram& shared = programs_[range];
    std::vector<Launch> launches = launches_for_batch(plan, batch);
    Program program = shared.program().resized(buffers_of(with_batch(plan.problem, batch)), std::move(launches));
    return sized_.emplace(batch, SizedProgram{shared, std::move(program)}).first->second;
}

const SizedProgram& BatchPrograms::sized_for(std::span<const DLTensor> tensors) {
    const std::vector<Buffer>& buffers = whole_.program.buffers();
    // Tensors that fit no batch are left to the check, which names what is wrong.
    if (!plans_.front().problem.constraints.variable_batch || tensors.size() != buffers.size() ||
        tensors.front().ndim < 1 || tensors.front().shape == nullptr) {
        return whole_;
    }
    const auto batch = static_cast<u64>(tensors.front().shape[0]);
    if (const u64 most = buffers.front().shape.front(); batch == 0 || batch > most) {
        refuse("{}: its leading size is {}; this op takes 1 to {}", buffers.front().name, tensors.front().shape[0],
               most);
    }
    return sized(batch);
}

} // namespace splitplan

#pragma once

#include "splitplan/plan/gemm/gemm.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan::gemm {

/// A block keeps the routing in shared memory.
inline constexpr u64 max_experts = 2048;
inline constexpr u64 max_choices = 8192; ///< m times top_k.

/// Validates the problem. All that follows takes a complete problem.
Problem complete(Problem problem);

inline DType output_type(const Problem& problem) { return problem.out_dtype.value_or(problem.dtype); }
inline u64 rows_of_y(const Problem& problem) { return saturating_multiply(problem.m, problem.top_k.value_or(1)); }
inline u64 rows_of_x(const Problem& problem) { return problem.x_per_expert ? rows_of_y(problem) : problem.m; }

/// How many experts the tokens choose between them, on average, if each chooses at random. Without experts it is 1.
u64 chosen_experts(const Problem& problem);

inline u64 split_length(const Problem& problem) { return problem.k; }
std::vector<Buffer> buffers_of(const Problem& problem);
u64 bytes_moved(const Problem& problem);

using Candidate = CandidateOf<Schedule>;
std::vector<Candidate> candidates(const Problem& problem, const Constraints& constraints, const Profile& profile);

Lowered lower(const Problem& problem, const Constraints& constraints, const Device& device, const Split& split,
              const Schedule& schedule);

inline u64 batch_of(const Problem& problem) { return problem.m; }
inline Problem with_batch(Problem problem, u64 m) {
    problem.m = m;
    return problem;
}

/// For a call on `m` tokens, at most the problem's.
Lowered lower_for_batch(const Problem& problem, const Constraints& constraints, const Device& device,
                        const Split& split, const Schedule& schedule, u64 m);

} // namespace splitplan::gemm

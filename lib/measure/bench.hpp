#pragma once

#include "lib/measure/benchmark_driver.hpp"
#include "lib/measure/chain.hpp"
#include "splitplan/json/document.hpp"

namespace splitplan {

class Compilers;

/// Checks plans, then times them beside the floor, the fixed policies, the other modes and the runtime's own call.
class Bench {
public:
    Bench(const Session& session, Compilers& compilers, const Method& method, BenchmarkDriver& driver);

    /// The record that `splitplan bench` prints. A plan that fails its check has `verified` false and no time.
    Json measure(const Plan& plan, const Profile& profile, bool with_policies);

    /// From now on, each plan that passes its check is kept for `measure_chain`.
    void start_chain() { chain_.emplace(); }

    /// Of all the calls of those plans, back to back. There must be one.
    ChainTimes measure_chain();

private:
    const Session& session_;
    Compilers& compilers_;
    Method method_;
    BenchmarkDriver& driver_;
    std::optional<Sampler> sampler_;
    std::optional<Chain> chain_;
};

/// The rules that a plan is compared with.
inline constexpr std::array fixed_policies{Policy::none, Policy::factor, Policy::flash_attention};

/// A record's entry for another way to run its problem.
Json comparison(double other_us, double plan_us);

/// A record's figures against the floor.
Json speed_to_json(double time_us, double floor_us, u64 bytes);

/// The backend and the GPU, for a record.
Json machine_to_json(const Session& session);

/// The problem's name, or one made of its operation and shapes.
std::string label_of(const Problem& problem);

} // namespace splitplan

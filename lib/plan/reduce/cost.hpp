#pragma once

#include "splitplan/plan/reduce/tiling.hpp"

namespace splitplan::reduce {

/// Describes a problem's candidates to the cost model.
class Scorer {
public:
    Scorer(const Problem& problem, const Setting& setting, const Profile& profile);

    [[nodiscard]] double time_us(const Split& split, const Schedule& schedule, const Tiling& tiling) const;

private:
    const Setting& setting_;
    const Profile& profile_;
    double input_bytes_;
    double output_bytes_;
};

/// The loads that the busiest thread makes.
u64 loads_per_thread(const Setting& setting, const Split& split, const Schedule& schedule, const Tiling& tiling);

} // namespace splitplan::reduce

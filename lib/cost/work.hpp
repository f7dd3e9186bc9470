#pragma once

#include "lib/cost/model.hpp"

namespace splitplan {

class Draws;

/// What one candidate tells the cost model.
struct Work {
    Workload main; ///< The slowest launch, the merge aside. It has no blocks if nothing is launched.
    MergeWork merge;
    u64 launches = 0;   ///< The merge aside.
    double time_us = 0; ///< It may be more than those two take: further launches, or blocks of uneven size.

    void add_launch(const Workload& launch, const Profile& profile) {
        const double launch_us = estimate_us(launch, profile);
        ++launches;
        time_us += launch_us;
        if (main.blocks == 0 || launch_us > estimate_us(main, profile)) {
            main = launch;
        }
    }

    void add_merge(const MergeWork& merging, const Profile& profile) {
        merge = merging;
        time_us += estimate_us(merge, profile);
    }
};

} // namespace splitplan

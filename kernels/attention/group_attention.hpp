#pragma once

#include "kernels/attention/attend.hpp"
#include "kernels/attention/group_roles.hpp"

namespace splitplan::kernels {

/// The mainloop on `wgmma`. Groups of waves take different roles, so that the matrix unit works while others do the
/// rest. Each turn has two halves, which begin at barriers:
///
///     score group    multiplies step i by the queries        turns its scores into weights
///     value groups   take step i - 1's weights, and refill   multiply them by its V
template <class Config>
class GroupAttention {
public:
    static constexpr int layers = 1;

    static SPLITPLAN_FN f32* states(u32 /*layer*/) { return reinterpret_cast<f32*>(shared_memory()); }

    SPLITPLAN_FN GroupAttention(const AttentionParameters<Config>& parameters, const AttentionTask& task)
        : parameters_(parameters), task_(task) {}

    SPLITPLAN_FN void attend() const {
        if constexpr (!has_group_multiply) {
            fail_launch(); // nvcc also builds an emitted file for later GPUs, which have no `wgmma`.
        } else if (const u32 group = Pipeline::group(); group < Role::value_groups) {
            sum_values(group);
        } else {
            weigh_keys(group - Role::value_groups);
        }
    }

private:
    using Role = GroupRole<Config>;
    using Pipeline = typename Role::Pipeline;
    using Ring = typename Role::Ring;

    static constexpr u32 step_keys = Role::Cursor::step_keys;

    SPLITPLAN_FN void weigh_keys(u32 number) const {
        ScoreGroup<Config> group(number);
        if (task_.keys.size() != 0) {
            Pipeline::meet();
            group.read_queries();
            u32 stage = 0;
            SPLITPLAN_UNROLL_BY(1)
            for (u32 key = task_.keys.begin; key < task_.keys.end; key += step_keys) {
                typename ScoreGroup<Config>::Scores scores;
                group.start(Ring::stage(stage), scores);
                Pipeline::meet();
                group.weigh(scores, parameters_.extents, task_, key);
                stage = Ring::stage_after(stage);
            }
            Pipeline::meet(); // The value groups take one turn more,
            Pipeline::meet();
            Pipeline::meet(); // and must end it before states are written over V.
        }
        group.store();
    }

    SPLITPLAN_FN void sum_values(u32 number) const {
        ValueGroup<Config> group(number);
        if (task_.keys.size() != 0) {
            Ring ring(parameters_, task_);
            ring.await_queries();
            Pipeline::meet();
            const u8* before = begin_turn(ring);
            ring.refill();
            Pipeline::meet();
            SPLITPLAN_UNROLL_BY(1)
            for (u32 turns = divide_up(task_.keys.size(), step_keys); turns != 0; --turns) {
                const u8* const step = begin_turn(ring);
                ring.refill();
                group.read_weights();
                group.multiply(before);
                before = step;
            }
            Pipeline::meet();
        }
        group.store();
    }

    static SPLITPLAN_FN const u8* begin_turn(Ring& ring) {
        const u8* const step = ring.await_step();
        Pipeline::publish_operands();
        Pipeline::meet();
        return step;
    }

    const AttentionParameters<Config>& parameters_;
    AttentionTask task_;
};

template <class Config>
using AttendByGroups = AttendRanges<Config, GroupAttention<Config>>;

} // namespace splitplan::kernels

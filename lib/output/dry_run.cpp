#include "lib/output/dry_run.hpp"

#include "lib/base/fatal_error.hpp"
#include "lib/base/host/parallel.hpp"
#include "lib/measure/bench.hpp"
#include "lib/output/explain/drawing.hpp"
#include "lib/tune/user/problem_names.hpp"
#include "lib/tune/user/user_json.hpp"
#include "splitplan/json/plan.hpp"

namespace splitplan {

namespace {

constexpr u64 cases_per_slice = 256;
constexpr u64 slices_per_core = 4;

/// Some cases in a row, planned by one thread.
struct Slice {
    Profiles profiles;
    std::string lines;
    std::vector<Json> plans;
    std::vector<std::string> refusals;

    void plan(const Batch& batch, u64 number, OutputFormat format) {
        const auto refusal = refusal_of([&] {
            Json json = plan_to_json(plan_for(batch.request(number), profiles));
            if (format == OutputFormat::json) {
                lines.append(to_text(json)).push_back('\n');
            } else {
                plans.push_back(std::move(json));
            }
        });
        if (refusal) {
            refusals.push_back(batch.describe(number) + *refusal);
        }
    }

    /// Returns whether every case had a plan.
    bool hand_over(RecordWriter& writer, const Complain& complain) {
        writer.write_text(lines);
        std::ranges::for_each(plans, [&](const Json& json) { writer.write(json); });
        std::ranges::for_each(refusals, complain);
        lines.clear();
        plans.clear();
        return std::exchange(refusals, {}).empty();
    }
};

} // namespace

Status write_plans(const Cases& cases, RecordWriter& writer, const Complain& complain) {
    const auto print_count = [&](u64 count) { complain(counted(count, "case")); };
    if (const auto count = cases.count()) {
        print_count(*count);
    }
    const Shard& shard = cases.shard();
    std::vector<Slice> slices(slices_per_core * usable_cores());
    u64 done = 0;
    bool all_planned = true;
    const auto plan_batch = [&](const Batch& batch) {
        for (const u64 end = shard.share_of(batch.first + batch.size()); done < end;) {
            const u64 count = std::min(end - done, slices.size() * cases_per_slice);
            parallel_for(count, cases_per_slice, [&](u64 first, u64 last) {
                for (u64 at = first; at < last; ++at) {
                    slices[first / cases_per_slice].plan(batch, (done + at) * shard.count + shard.index,
                                                         writer.format());
                }
            });
            for (Slice& slice : std::span(slices).first(ceil_div(count, cases_per_slice))) {
                all_planned = slice.hand_over(writer, complain) && all_planned;
            }
            done += count;
        }
    };
    const Status status = cases.for_each_batch(plan_batch, complain, [&] { writer.flush(); });
    writer.finish();
    if (!cases.count()) {
        print_count(done);
    }
    return all_planned ? status : Status::bad_input;
}

Status write_configurations(const UserSetup& setup, const Cases& cases,
                            const std::function<Problem(const Request&)>& problem_in, const Shard& shard,
                            RecordWriter& writer, const Complain& complain) {
    Profiles profiles;
    u64 count = 0;
    const auto list = [&](Problem problem, u64 number) {
        check_kernel_file(setup.file, problem);
        const Profile& profile = profiles.resolve(problem);
        const Space space(setup.file, setup.parameters, problem, profile);
        for (const u64 set : space.sets_of(shard, number)) {
            for (const std::optional<Candidate>& choice : space.splits(set, {}).by_slot) {
                if (choice) {
                    const UserCall call = space.call(set, choice->split);
                    writer.write({{"name", label_of(problem)},
                                  {"case", number},
                                  {"kernel", kernel_to_json(*setup.kernel)},
                                  {"parameters", parameters_to_json(call.build)},
                                  {"plan", call_to_json(space.plan(*choice), call)}});
                    ++count;
                }
            }
        }
    };
    Status status = Status::ok;
    const auto list_batch = [&](const Batch& batch) {
        for (u64 number = batch.first; number < batch.first + batch.size(); ++number) {
            if (const auto refusal = refusal_of([&] { list(problem_in(batch.request(number)), number); })) {
                complain(batch.describe(number) + *refusal);
                status = Status::bad_input;
            }
        }
    };
    const Status read = cases.for_each_batch(list_batch, complain, [&] { writer.flush(); });
    writer.finish();
    complain(counted(count, "configuration"));
    return std::max(status, read);
}

} // namespace splitplan

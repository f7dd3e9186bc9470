#include "lib/output/table/step_total.hpp"

#include "lib/measure/bench.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/plan/planning.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

std::optional<StepPart> StepTotal::add(const Problem& problem, const Json& record) {
    const bool is_estimate = is_plan(record);
    if (!is_estimate && record["verified"] != true) {
        return std::nullopt;
    }
    const Json& timed = is_estimate ? record["estimate"] : record;
    const StepPart part{problem.count, checked_multiply(problem.count, bytes_moved(problem), "count"),
                        real(problem.count) * timed["time_us"].get<double>()};
    sum_ = {checked_add(sum_.calls, part.calls, "count"), checked_add(sum_.bytes, part.bytes, "count"),
            sum_.time_us + part.time_us};
    ++problems_;
    if (is_estimate) {
        calibrated_ = calibrated_ && timed["calibrated"] == true;
    } else {
        floor_us_ = floor_us_.value_or(0) + real(problem.count) * record["floor_us"].get<double>();
        emulated_ = record["machine"]["emulated"] == true;
    }
    return part;
}

Json StepTotal::to_json() const {
    const double time_us = chain_ ? chain_->as_given.median : sum_.time_us;
    Json json{{"time_us", rounded(time_us)}, {"bytes", sum_.bytes}, {"calls", sum_.calls}, {"problems", problems_}};
    if (floor_us_) {
        json.update(speed_to_json(time_us, *floor_us_, sum_.bytes));
        json["emulated"] = emulated_;
    } else {
        json["calibrated"] = calibrated_;
    }
    if (chain_) {
        json["spread"] = rounded(chain_->as_given.spread);
        json["with_overlap_us"] = rounded(chain_->with_overlap_us);
        json["without_overlap_us"] = rounded(chain_->without_overlap_us);
        json["separate_us"] = rounded(sum_.time_us);
    }
    return json;
}

} // namespace splitplan

#include "splitplan/tune/timing.hpp"

#include "splitplan/json/fields.hpp"

#include <nlohmann/json.hpp>

namespace splitplan {

Json timing_to_json(const Timing& timing) {
    Json json{{"status", name_of(timing.outcome)}};
    if (timing.ok()) {
        json.update(statistics_to_json(timing.time));
        json["floor_us"] = rounded(timing.floor_us);
    } else {
        json["error"] = timing.error;
    }
    return json;
}

Timing timing_from_json(const Json& record) {
    const Fields fields("record", record);
    Timing timing;
    timing.outcome =
        fields.choice<Outcome>("status").value_or(fields.flag("verified") == true ? Outcome::ok : Outcome::wrong);
    timing.error = fields.text("error").value_or("");
    if (timing.ok()) {
        timing.time = statistics_from_json(record);
        timing.floor_us = fields.need("floor_us", &Fields::real);
    }
    timing.lasting = timing.ok() || timing.outcome == Outcome::wrong;
    return timing;
}

Json method_to_json(const TuningMethod& method) {
    return {{"cache", name_of(method.cache)},
            {"launch", name_of(method.launch)},
            {"samples", method.samples},
            {"precision", method.precision}};
}

} // namespace splitplan

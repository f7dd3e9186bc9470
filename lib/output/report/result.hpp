#pragma once

#include "splitplan/json/document.hpp"
#include "splitplan/plan/arithmetic.hpp"

#include <optional>
#include <string>

namespace splitplan {

/// What a report keeps of one record of `bench`, `tune` or `sweep`. page/data.js reads the two arrays.
struct Result {
    std::string machine; ///< The GPU and the method, in words.
    bool emulated = false;
    std::string device;  ///< The profile's name.
    std::string problem; ///< Its `kernel_problem_key`; empty if the record has no plan.
    u64 revision = 1;    ///< Times of different revisions are not points of one curve.
    std::string kernel;  ///< A user's, with its digest.
    std::string subject; ///< The start of a JSON array: the problem's op, type, and sizes in words.
    std::string row;     ///< The start of a JSON array: the record's own figures.
    bool forced = false; ///< Whether the user set the split, so that no policy chose it.
};

/// The line that `bench --total` ends with.
struct StepSums {
    u64 problems = 0; ///< The records before it that it sums.
    u64 bytes = 0;
    double time_us = 0;
    std::optional<double> chain_us; ///< If the calls were also timed back to back.
};

StepSums step_sums_from_json(const Json& line);

/// Refuses a document that is no such record. May be called from several threads.
Result result_from_json(const Json& record);

} // namespace splitplan

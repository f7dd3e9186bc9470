#pragma once

#include "lib/output/report/result.hpp"

#include <unordered_map>
#include <vector>

namespace splitplan {

/// One HTML page that needs no other file. The results are data in it, and its script draws them as text and shapes,
/// so nothing from a record is ever read as markup.
class Report {
public:
    void add(Result result);
    /// Makes a step of the results that were added last.
    void end_step(const StepSums& sums);

    [[nodiscard]] bool empty() const { return rows_.empty(); }
    [[nodiscard]] std::string html(const std::string& title) const;

private:
    /// One problem on one machine.
    struct Subject {
        Result first;
        std::size_t machine = 0;
        std::size_t forced_splits = 0;
    };

    std::vector<std::string> machines_;
    bool emulated_ = false;
    std::vector<Subject> subjects_;
    std::unordered_map<std::string, std::size_t> subject_numbers_;
    std::string rows_;
    u64 row_count_ = 0;
    std::vector<std::string> steps_;
};

} // namespace splitplan

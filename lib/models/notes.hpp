#pragma once

#include <set>
#include <string>
#include <vector>

namespace splitplan::model {

/// What was skipped or assumed, each said once, in the order in which it came up.
class Notes {
public:
    void add(const std::string& note) {
        if (seen_.insert(note).second) {
            lines_.push_back(note);
        }
    }

    [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

private:
    std::set<std::string> seen_;
    std::vector<std::string> lines_;
};

} // namespace splitplan::model

#include "lib/models/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace splitplan::model {

namespace {

constexpr double least_named_share = 0.01;

std::string as_percent(double share) { return share < 0.001 ? "under 0.1%" : fmt::format("{:.1f}%", 100 * share); }

} // namespace

void Omissions::add(const std::string& what, std::optional<double> share, bool is_minor) {
    const auto [place, is_new] = places_.emplace(what, omissions_.size());
    Omission& omission =
        is_new ? omissions_.emplace_back(Omission{what, share, share, is_minor}) : omissions_[place->second];
    omission.least = std::min(omission.least, share);
    omission.most = std::max(omission.most, share);
}

std::vector<std::string> Omissions::notes() const {
    std::vector<std::string> notes;
    for (const auto& [what, least, most, is_minor] : omissions_) {
        if (!least || !most) {
            notes.push_back(fmt::format("skipped {}; its share of the step's bytes is not known", what));
        } else if (!is_minor || *most >= least_named_share) {
            const std::string low = as_percent(*least);
            const std::string high = as_percent(*most);
            notes.push_back(fmt::format("skipped {}; that is {} of the step's bytes", what,
                                        low == high ? low : fmt::format("from {} to {}", low, high)));
        }
    }
    return notes;
}

} // namespace splitplan::model

#pragma once

// A part of a model as the keys of a problem, in one step.

#include "lib/models/step.hpp"
#include "splitplan/json/document.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::model {

struct Call { // NOLINT(bugprone-exception-escape): as any holder of a Json.
    std::string part;
    Json keys;
    std::optional<u64> context; ///< If it depends on that.
    double rough_bytes = 0;     ///< They serve if splitplan refuses the problem, and so cannot count them.
    u64 repeats = 1;
};

class CallMaker {
public:
    CallMaker(const Decoder& decoder, const Step& step, Notes& notes) : decoder_(decoder), step_(step), notes_(notes) {}

    /// One, or one for each context that runs the part. None if it is unlisted.
    [[nodiscard]] std::vector<Call> calls_of(const Part& part) const;
    [[nodiscard]] Call argmax() const;

private:
    [[nodiscard]] u64 count_of(const Extent& extent) const { return step_.gpus.count_of(extent, notes_); }
    [[nodiscard]] u64 values_of(const Extent& extent) const;
    [[nodiscard]] Call product(const Weight& weight) const;
    [[nodiscard]] Call norm(const Norm& norm) const;
    [[nodiscard]] Call top_k(const TopK& choice, u64 scores) const;
    [[nodiscard]] Call attention(const Attention& attention, u64 context) const;
    [[nodiscard]] bool has_unwindowed(const Attention& attention) const;

    const Decoder& decoder_;
    const Step& step_;
    Notes& notes_;
};

} // namespace splitplan::model

#pragma once

#include "lib/models/omissions.hpp"
#include "lib/models/step.hpp"
#include "splitplan/json/document.hpp"

namespace splitplan::model {

/// Each distinct problem of the step once, with its `count`, in the order in which a layer runs them. They are valid,
/// and name no device and no policy. The step's GPUs must have passed their `check`.
std::vector<Json> list_problems(const Decoder& decoder, const Step& step, Notes& notes, Omissions& omissions);

} // namespace splitplan::model

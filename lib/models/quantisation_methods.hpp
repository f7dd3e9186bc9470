#pragma once

// The keys that each quantisation tool writes, read as serving engines read them.

#include "lib/models/quantisation.hpp"

namespace splitplan::model {

/// `method` counts where the section has no `quant_method`. Nothing if the method is not known.
std::optional<Quantisation> read_by_method(const Section& section, std::string_view method, Notes& notes);

} // namespace splitplan::model

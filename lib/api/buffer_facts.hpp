#pragma once

#include "lib/plan/strides.hpp"
#include "splitplan/splitplan.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

namespace splitplan {

/// A buffer's description, with the memory that it points to.
class BufferFacts {
public:
    explicit BufferFacts(const Buffer& buffer)
        : name_(buffer.name), dtype_(name_of(buffer.dtype)), shape_(buffer.shape.begin(), buffer.shape.end()),
          facts_{.name = name_.c_str(),
                 .dtype = dtype_.c_str(),
                 .is_output = buffer.access == Access::write ? 1 : 0,
                 .ndim = static_cast<int>(shape_.size()),
                 .shape = shape_.data(),
                 .bytes = buffer.bytes,
                 .alignment = buffer.alignment} {
        std::ranges::copy(explicit_strides(buffer), std::back_inserter(strides_));
        facts_.strides = strides_.data();
    }

    BufferFacts(const BufferFacts&) = delete;
    BufferFacts& operator=(const BufferFacts&) = delete;
    ~BufferFacts() = default;

    [[nodiscard]] const splitplan_buffer* get() const { return &facts_; }

private:
    std::string name_;
    std::string dtype_;
    std::vector<std::int64_t> shape_;
    std::vector<std::int64_t> strides_;
    splitplan_buffer facts_;
};

} // namespace splitplan

#pragma once

#include <string>
#include <string_view>

namespace splitplan {

/// What a report keeps of one record of `bench`, `tune` or `sweep`. page/data.js reads the two arrays.
struct Result {
    std::string machine; ///< The GPU and the method, in words.
    bool emulated = false;
    std::string device;  ///< The profile's name.
    std::string problem; ///< As JSON, less all that only says how to split it; empty if the record has no plan.
    std::string subject; ///< The start of a JSON array: the problem's op, type, and sizes in words.
    std::string row;     ///< The start of a JSON array: the record's own figures.
    bool forced = false; ///< Whether the user set the split, so that no policy chose it.
};

/// Refuses a document that is no such record. May be called from several threads.
Result read_result(std::string_view document);

} // namespace splitplan

#pragma once

// For commands whose result is one document, not a stream of records.

#include "command.hpp"
#include "splitplan/io/files.hpp"

#include <iostream>

namespace splitplan::app {

inline constexpr Field document_option{"output", "FILE", "Write this file instead of standard output"};

inline void refuse_to_overwrite(const Arguments& arguments, const std::string& input) {
    const std::string output = arguments.text(document_option.name).value_or("");
    if (std::error_code absent; std::filesystem::equivalent(output, input, absent)) {
        refuse("output: {} is an input too; name another file", in_quotes(output));
    }
}

inline void write_document(const Arguments& arguments, std::initializer_list<std::string_view> parts) {
    if (const auto path = arguments.text(document_option.name); path && *path != "-") {
        replace_file(*path, parts, Durability::none);
        return;
    }
    for (const std::string_view part : parts) {
        std::cout << part;
    }
}

} // namespace splitplan::app

#pragma once

#include <string>
#include <string_view>

namespace splitplan::test {

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};

/// Runs a command of the test's own in bash, with the built `splitplan` first on the path.
Outcome shell(std::string_view command, std::string_view input = "");

} // namespace splitplan::test

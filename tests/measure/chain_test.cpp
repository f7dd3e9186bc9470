#include "lib/measure/chain.hpp"

#include <doctest/doctest.h>

namespace splitplan::test {

TEST_CASE("a chain repeats a layer's problems together, and spreads the others evenly") {
    using Order = std::vector<std::size_t>;
    CHECK(chain_order(std::array<u64, 3>{1, 1, 1}) == Order{0, 1, 2});
    CHECK(chain_order(std::array<u64, 3>{2, 2, 2}) == Order{0, 1, 2, 0, 1, 2});
    CHECK(chain_order(std::array<u64, 3>{4, 2, 1}) == Order{0, 1, 0, 0, 1, 2, 0});
}

} // namespace splitplan::test

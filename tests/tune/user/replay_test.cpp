// Every configuration of the example kernels was timed on an H100, with a cold cache. In each file of
// tests/data/examples-h100 the first line has the axes of the grid. Each other line has a point and its microseconds,
// and, if the kernel splits an axis, its tile, blocks_per_cu, block_size and chunk. other_shapes.jsonl has
// some configurations on shapes that were timed after the model was written.

#include "lib/measure/statistics.hpp"
#include "lib/tune/user/grid_search.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

namespace splitplan::test {

namespace {

struct RecordedSpace {
    explicit RecordedSpace(std::string_view name) {
        std::istringstream lines(
            shell(fmt::format("gzip -dc '{}/tests/data/examples-h100/{}.txt.gz'", SPLITPLAN_SOURCE_DIR, name)).out);
        std::string line;
        std::getline(lines, line);
        std::istringstream sizes(line);
        axes.assign(std::istream_iterator<u64>(sizes), {});
        for (u64 point = 0; lines >> point >> times[point] && std::getline(lines, figures[point]);) {
        }
        REQUIRE(times.size() >= 2000);
    }

    /// As for `tune`, it includes the slots that turn out to have no split.
    [[nodiscard]] std::vector<u64> points() const {
        std::set<u64> all;
        for (const auto& [point, time] : times) {
            for (u64 slot = 0; slot < axes.back(); ++slot) {
                all.insert(point - point % axes.back() + slot);
            }
        }
        return {all.begin(), all.end()};
    }

    [[nodiscard]] double best_of_a_tenth(u64 seed) const {
        GridSearch search(axes, points(), seed);
        double best = HUGE_VAL;
        for (u64 left = times.size() / 10; left != 0;) {
            for (const u64 point : search.propose(std::min(GridSearch::batch, left))) {
                if (const auto found = times.find(point); found != times.end()) {
                    search.observe(point, found->second);
                    best = std::min(best, found->second);
                    --left;
                }
            }
        }
        return best;
    }

    std::vector<u64> axes;
    std::map<u64, double> times;
    std::map<u64, std::string> figures;
};

double median_estimate_error(std::string_view name, std::string_view problem) {
    const RecordedSpace space(name);
    std::vector<double> errors;
    for (const auto& [point, time] : space.times) {
        std::array<std::string, 4> words;
        std::istringstream(space.figures.at(point)) >> words[0] >> words[1] >> words[2] >> words[3];
        const Plan plan =
            plan_from(fmt::format(R"({{{}, "tile": "{}", "blocks_per_cu": {}, "block_size": {}, "chunk": {}}})",
                                  problem, words[0], words[1], words[2], words[3]),
                      "h100");
        errors.push_back(std::abs(plan.estimate.time_us / time - 1));
    }
    return summarise(errors).median;
}

} // namespace

TEST_CASE("the search comes within 2% of each example's best after a tenth of its space, for 9 of 10 seeds") {
    for (const char* const name : {"sum", "split_k", "stencil"}) {
        const RecordedSpace space(name);
        const double best =
            std::ranges::min_element(space.times, {}, [](const auto& each) { return each.second; })->second;
        int near = 0;
        for (u64 seed = 1; seed <= 10; ++seed) {
            near += space.best_of_a_tenth(seed) <= 1.02 * best ? 1 : 0;
        }
        INFO(std::string(name));
        CHECK(near >= 9);
    }
}

TEST_CASE("the estimate for a tile follows the examples' recorded times") {
    CHECK(median_estimate_error("sum", R"("op": "sum", "shape": "8x1Mi", "axes": [1])") < 0.10);
    CHECK(median_estimate_error(
              "split_k", R"("op": "gemm", "m": 4, "n": 2048, "k": 8192, "dtype": "f32", "finish": "single_launch")") <
          0.15);
}

TEST_CASE("the estimate for a tile holds on other shapes") {
    std::ifstream file(SPLITPLAN_SOURCE_DIR "/tests/data/examples-h100/other_shapes.jsonl");
    std::map<std::string, std::vector<double>> errors;
    for (std::string line; std::getline(file, line);) {
        const Json timed = Json::parse(line);
        const double estimate_us = plan_from(timed["problem"].dump(), "h100").estimate.time_us;
        errors[timed["problem"]["op"]].push_back(std::abs(estimate_us / timed["time_us"].get<double>() - 1));
    }
    CHECK(summarise(errors.at("sum")).median < 0.10);
    CHECK(summarise(errors.at("gemm")).median < 0.15);
}

} // namespace splitplan::test

#include "splitplan/json/plan.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::test {

TEST_CASE("an edited plan is refused, naming what does not fit") {
    const Json saved = plan_to_json(plan_from(R"({"op": "sum", "shape": [4, 1000003], "axes": [1], "splits": 64})"));
    CHECK(plan_to_json(plan_from_json(saved)) == saved);
    for (const auto& [pointer, value, part] : std::initializer_list<std::tuple<const char*, Json, const char*>>{
             {"/schema", 2, "schema:"},
             {"/policy", "none", "policy:"},
             {"/split/splits", 63, "split"},
             {"/split/chunk", 100, "split"},
             {"/split/chunk", 0, "split"},
             {"/split/length", 5, "split.length:"},
             {"/split/last_chunk", 1, "split: gap:"},
             {"/problem/shape/0", 4000, "launches[0].grid: gap:"},
             {"/workspace_bytes", 0, "workspace_bytes:"},
             {"/launches/0/grid/0", 1, "launches[0].grid: gap:"},
             {"/launches/0/block/0", 2048, "launches[0].block:"},
             {"/launches/0/kernel", "other", "launches[0].kernel:"},
             {"/launches", Json::array(), "launches[0].grid: gap:"},
             {"/schedule/lanes", 3, "schedule:"},
             {"/schedule/lanes", 0, "schedule:"},
             {"/schedule/unroll", 99, "schedule:"},
             {"/schedule/block_size", 0, "schedule:"},
             {"/schedule/pattern", "columns", "schedule:"},
             {"/schedule/finish", "none", "schedule:"},
             {"/device/wave_size", 0, "wave_size:"},
             {"/estimate", nullptr, "estimate: missing"},
         }) {
        Json edited = saved;
        edited[Json::json_pointer(pointer)] = value;
        const std::string_view expected = part;
        CHECK_REFUSED(plan_from_json(edited), expected);
    }
}

// Users keep plans, so every later version must read these as they are, or migrate them.
TEST_CASE("plans saved in schema 1 open whole") {
    std::ifstream file = open_input("plans", SPLITPLAN_SOURCE_DIR "/tests/data/plans-schema-1.jsonl");
    int count = 0;
    for (std::string line; std::getline(file, line); ++count) {
        CHECK(text_of(plan_from_json(parse_json(line))) == line);
    }
    CHECK(count >= 8);
}

} // namespace splitplan::test

#include "lib/format/document_stream.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/problem.hpp"
#include "splitplan/json/profile.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace splitplan::test {

namespace {

std::vector<Json> stored_lines(const std::string& name) {
    std::ifstream file = open_input("data", SPLITPLAN_SOURCE_DIR "/tests/data/" + name);
    std::vector<Json> lines;
    for (std::string line; std::getline(file, line);) {
        lines.push_back(parse_json(line));
    }
    return lines;
}

} // namespace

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
             {"/revision", 1000, "revision: the plan is of revision 1000"},
             {"/schedule/cluster", 4, "'cluster': not a key of this schedule"},
             {"/split/cluster", 4, "'cluster': not a key of this split"},
             {"/estimate/cluster", 4, "'cluster': not a key of this estimate"},
             {"/launches/0/cluster", 4, "'cluster': not a key of this launches[0]"},
             {"/cluster", 4, "'cluster': not a key of this plan"},
         }) {
        Json edited = saved;
        edited[Json::json_pointer(pointer)] = value;
        const std::string_view expected = part;
        CHECK_REFUSED(plan_from_json(edited), expected);
    }
}

TEST_CASE("an unknown key is refused in every kind of schedule") {
    for (const char* const problem : {
             R"({"op": "attention", "heads": 8, "head_dim": 64, "kv_len": 999})",
             R"({"op": "gemm", "m": 4, "n": 64, "k": 999})",
             R"({"op": "dispatch", "global": 9})",
             R"({"op": "copy", "bytes": 999})",
             R"({"dim": 99999, "tile": 1024, "blocks_per_cu": 4})",
         }) {
        Json saved = plan_to_json(plan_from(problem));
        saved["schedule"]["cluster"] = 4;
        CHECK_REFUSED(plan_from_json(saved), "'cluster': not a key of this schedule");
    }
}

TEST_CASE("a plan of an older revision opens with today's launches and workspace") {
    const Json today = plan_to_json(plan_from(R"({"op": "sum", "shape": [4, 1000003], "axes": [1], "splits": 64})"));
    Json saved = today;
    saved["launches"][0]["shared_bytes"] = today["launches"][0]["shared_bytes"].get<u64>() + 16;
    CHECK_REFUSED(plan_from_json(saved), "launches[0].shared_bytes:");
    saved["revision"] = today["revision"].get<u64>() - 1;
    saved["launches"][0]["grid"][0] = 1;
    saved["workspace_bytes"] = 0;
    CHECK(plan_to_json(plan_from_json(saved)) == today);
    saved["split"]["splits"] = 63;
    CHECK_REFUSED(plan_from_json(saved), "split: gap");
}

TEST_CASE("a plan leads with its answer, and names the thresholds that it went past") {
    const auto passed = [](std::string_view problem) {
        const Json plan = plan_to_json(plan_from(problem));
        CHECK(plan.begin().key() == "split");
        CHECK(std::next(plan.begin()).key() == "recommended");
        CHECK(plan["recommended"]["speedup"].get<double>() ==
              doctest::Approx(plan["estimate"]["time_us"].get<double>() /
                              plan["recommended"]["estimate"]["time_us"].get<double>())
                  .epsilon(0.001));
        CHECK(plan_to_json(plan_from_json(plan)) == plan);
        CHECK(plan_to_json(plan_from(to_text(plan["problem"]))) == plan);
        return to_text(plan.value("thresholds_passed", Json()));
    };
    CHECK(passed(R"({"dim": 1536})") == R"({"min_size":128})");
    CHECK(passed(R"({"dim": 1331, "max_splits": 2})") == R"({"min_size":128,"max_splits":2})");
    CHECK(passed(R"({"dim": 14641, "max_splits": 2})") == R"({"max_splits":2})");
    CHECK(passed(R"({"dim": 2048})") == "null");
    CHECK(passed(R"({"dim": 100})") == "null");
    CHECK(passed(R"({"dim": 16777259})") == "null");
    CHECK(passed(R"({"dim": 4097, "align": 64})") == "null");
}

TEST_CASE("what 0.2.1 stated differently still opens") {
    Json unpadded = plan_to_json(plan_from(R"({"dim": 4097, "align": 64})"));
    unpadded["split"].update({{"last_chunk", 4097}, {"padded_length", 4097}, {"padding", 0}});
    CHECK(plan_from_json(unpadded).split.padding() == 63);
    Json unbounded = plan_to_json(plan_from(R"({"dim": 16777259})"));
    unbounded["problem"].update({{"min_size", 128}, {"max_splits", 16}});
    CHECK(plan_from_json(unbounded).recommended.value_or(Candidate{}).split.splits > 16);
}

TEST_CASE("a plan may be longer than the limit of a problem") {
    const std::string plan = text_of(plan_from(R"({"dim": 1536})"));
    std::stringbuf input(plan.substr(0, plan.size() - 1) + std::string(max_document_bytes, ' ') + "}");
    CHECK(text_of(plan_from_json(parse_json(DocumentStream(input).rest().text))) == plan);
}

// Users keep these, so every later version must read them as they are, or migrate them.
TEST_CASE("plans saved by earlier versions open whole") {
    for (const char* const name : {"plans-schema-1.jsonl", "released-0.2.1/plans.jsonl", "released-0.3.0/plans.jsonl",
                                   "released-0.4.0/plans.jsonl"}) {
        const std::vector<Json> plans = stored_lines(name);
        CHECK(plans.size() >= 8);
        for (const Json& saved : plans) {
            const Json opened = plan_to_json(plan_from_json(saved));
            CHECK(saved_revision(saved) == saved.value("revision", u64{1}));
            for (const char* const key : {"/problem", "/device", "/split", "/schedule", "/estimate",
                                          "/recommended/split", "/recommended/schedule"}) {
                const Json::json_pointer pointer(key);
                CHECK(opened.value(pointer, Json()) == saved.value(pointer, Json()));
            }
        }
    }
}

TEST_CASE("the problems and the profile of 0.2.1 open whole") {
    const std::string path = SPLITPLAN_SOURCE_DIR "/tests/data/released-0.2.1/profile.json";
    const Profile profile = load_profile(path);
    const Json opened = profile_to_json(profile);
    Json saved = read_json_file("profile", path);
    saved.erase("source");
    for (const auto& [key, value] : saved.items()) {
        CHECK(opened.at(key) == value);
    }
    const std::vector<Json> problems = stored_lines("released-0.2.1/problems.jsonl");
    const std::vector<Json> plans = stored_lines("released-0.2.1/plans.jsonl");
    REQUIRE(problems.size() == plans.size());
    for (std::size_t at = 0; at < problems.size(); ++at) {
        const Plan plan = make_plan(problem_from_json(problems[at]), profile);
        CHECK(plan.problem.operation == plan_from_json(plans[at]).problem.operation);
    }
}

TEST_CASE("a profile that 0.3.0 calibrated keeps every number, and plans every operation") {
    const std::string path = SPLITPLAN_SOURCE_DIR "/tests/data/released-0.3.0/profile.json";
    const Profile profile = load_profile(path);
    const Json opened = profile_to_json(profile).flatten();
    Json saved = read_json_file("profile", path).flatten();
    saved.erase("/source");
    for (const auto& [pointer, value] : saved.items()) {
        CHECK(opened.at(pointer) == value);
    }
    for (const Json& problem : stored_lines("released-0.3.0/problems.jsonl")) {
        CHECK(make_plan(problem_from_json(problem), profile).estimate.time_us > 0);
    }
}

} // namespace splitplan::test

// Saved plans open only while an operation's launches change together with its revision. docs/plan-format.md says how
// to record them again. The decisions are read from the files, so a change of the cost model leaves this test alone.

#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"
#include "support/random_attention.hpp"
#include "support/random_gemm.hpp"
#include "support/random_problems.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace splitplan::test {

namespace {

constexpr u64 seed = 1;

/// A seeded candidate of each of `count` problems, on each device in turn, as a plan less what only describes it.
std::string draw_decisions(u64 count, const std::function<Problem()>& next) {
    constexpr auto devices = std::to_array<std::string_view>({"h100", "mi300x", "rx7900xtx"});
    std::mt19937_64 random(seed); // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
    std::string lines;
    for (u64 drawn = 0; drawn < count;) {
        const Problem problem = next();
        const Profile profile = load_profile(devices.at(drawn % devices.size()));
        try {
            const std::vector<Candidate> all = list_candidates(problem, profile);
            Json plan = plan_to_json(make_plan(problem, profile.device, all[random() % all.size()]));
            for (const char* const key : {"layout", "merge", "tiles", "shares", "sequences", "wave_efficiency"}) {
                plan.erase(key);
            }
            lines += to_text(plan) + "\n";
            ++drawn;
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): some random constraints cannot be kept.
        }
    }
    return lines;
}

void check_revision(std::string_view operation, u64 count, const std::function<Problem()>& next) {
    const std::string path = fmt::format("{}/tests/data/revisions/{}.jsonl", SPLITPLAN_SOURCE_DIR, operation);
    INFO(path, ": a change of launches or workspace needs a new revision, and a new revision needs recording; see "
               "Revisions in docs/plan-format.md");
    bool recorded = false;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        const Json saved = parse_json(line);
        const Plan plan = plan_from_json(saved); // It compares the launches, unless the revision was raised.
        if (saved_revision(saved) == revision_of(plan.problem)) {
            CHECK(plan_to_json(plan)["workspace"] == saved["workspace"]);
            recorded = true;
        }
    }
    if (!recorded) {
        REQUIRE(setting("SPLITPLAN_TEST_RECORD", "") == "1");
        const std::string lines = draw_decisions(count, next);
        CHECK((std::ofstream(path) << lines << std::flush).good());
    }
}

template <class Generator>
void check_random(std::string_view operation, u64 count, u64 most_work) {
    Generator problems(seed, most_work);
    check_revision(operation, count, [&] { return problems.next(); });
}

void check_listed(std::string_view operation, const std::vector<std::string_view>& problems) {
    std::size_t next = 0;
    check_revision(operation, 2 * problems.size(), [&] { return problem_from(problems[next++ % problems.size()]); });
}

} // namespace

TEST_CASE("revisions: reduce") { check_random<RandomProblems>("reduce", 60, u64{1} << 26); }

TEST_CASE("revisions: normalisation") {
    RandomProblems problems(seed, u64{1} << 26);
    check_revision("normalisation", 20, [&] { return problems.next_normalisation(); });
}

TEST_CASE("revisions: topk") {
    RandomProblems problems(seed, u64{1} << 26);
    check_revision("topk", 20, [&] { return problems.next_topk(); });
}

TEST_CASE("revisions: attention") { check_random<RandomAttention>("attention", 30, u64{1} << 26); }

TEST_CASE("revisions: gemm") {
    RandomGemm problems(seed, u64{1} << 32);
    check_revision("gemm", 60,
                   [&] { return problems.below(3) == 0 ? problems.next_with_format_or_experts() : problems.next(); });
}

TEST_CASE("revisions: dispatch") {
    check_listed("dispatch", {R"({"op": "dispatch", "global": "1000x70", "mode": "none"})",
                              R"({"op": "dispatch", "global": "10x7", "local": "4x4"})",
                              R"({"op": "dispatch", "global": 999, "offset": 3, "boundary": 64, "mode": "kernel"})",
                              R"({"op": "dispatch", "global": 5000, "halo": 2})"});
}

TEST_CASE("revisions: transfer") {
    check_listed("transfer", {R"({"op": "copy", "bytes": 100003, "dst_offset": 3, "mode": "kernel"})",
                              R"({"op": "copy", "region": "100x7x2", "src_pitch": [128, 1024], "mode": "fused"})",
                              R"({"op": "fill", "region": "1000x40", "dst_pitch": 1200, "mode": "walker"})",
                              R"({"op": "fill", "bytes": "5Gi"})"});
}

} // namespace splitplan::test

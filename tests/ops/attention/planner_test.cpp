#include "lib/format/problem_fields.hpp"
#include "lib/ops/attention/flash_attention.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"
#include "support/random_attention.hpp"
#include "support/support.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <ranges>

namespace splitplan::test {

namespace {

/// Llama-3-8B's heads, with `changes` on top.
Json problem_json(std::string_view changes) {
    Json json = parse_json(R"({"op": "attention", "heads": 32, "kv_heads": 8, "head_dim": 128, "kv_len": 8192})");
    json.update(parse_json(fmt::format("{{{}}}", changes)));
    return json;
}

Plan plan_for(std::string_view changes) { return plan_from(to_text(problem_json(changes)), "h100"); }

/// Checks that each sequence's ranges hold its keys once and in order. Returns the keys of each share.
std::map<u64, u64> check_ranges(const Plan& plan) {
    const auto& problem = plan.problem.operation.as<attention::Problem>();
    const Json json = plan_to_json(plan);
    REQUIRE(json["sequences"].size() == problem.batch);
    std::map<u64, u64> keys;
    bool covered = true;
    for (u64 sequence = 0; sequence < problem.batch; ++sequence) {
        const u64 length = problem.length(sequence);
        u64 next = length - std::min(length, problem.window.value_or(length) + problem.tokens() - 1);
        auto share = json["sequences"][sequence]["first_share"].get<u64>();
        for (const Json& range : json["sequences"][sequence]["ranges"]) {
            covered = covered && range[0] == next && share < json["shares"]["count"];
            keys[share++] += range[1].get<u64>() - next;
            next = range[1].get<u64>();
        }
        covered = covered && next == length;
    }
    CHECK_MESSAGE(covered, to_text(json));
    return keys;
}

constexpr std::string_view skewed = R"("kv_len": 32768, "kv_lens": [32768, 211, 1500, 97, 4096, 640, 9000, 33])";

} // namespace

TEST_CASE("attention: every candidate covers each live key once, and its plan reads back") {
    RandomAttention random(5, 40'000'000);
    for (const char* const device : {"h100", "a100", "mi100", "mi300x", "rx7900xtx"}) {
        const Profile profile = load_profile(device);
        for (int turn = 0; turn < 60; ++turn) {
            const Problem problem = random.next();
            const std::vector<Candidate> candidates = list_candidates(problem, profile);
            const Plan plan = make_plan(problem, profile.device, candidates[random.below(candidates.size())]);
            check_ranges(plan);
            CHECK(plan_from_json(plan_to_json(plan)).launches == plan.launches);
        }
    }
}

TEST_CASE("attention: the planner works from live lengths, not capacity") {
    const Plan plan = plan_for(R"("kv_len": 131072, "kv_lens": [300])");
    CHECK(plan.split.length == 300);
    CHECK(plan.split == plan_for(R"("kv_len": 300)").split);
    CHECK(plan_for(R"("window": 1000)").split == plan_for(R"("kv_len": 1000)").split);
}

TEST_CASE("attention: a skewed batch is shared evenly, also from lengths on the device") {
    for (const char* const form : {"false", "true"}) {
        const std::map<u64, u64> keys =
            check_ranges(plan_for(fmt::format(R"({}, "device_lengths": {})", skewed, form)));
        const u64 most = std::ranges::max(std::views::values(keys));
        CHECK(8 * keys.size() >= 120);
        CHECK(most * keys.size() <= 48345 * 105 / 100);
    }
}

TEST_CASE("attention: with device_lengths the launches and the workspace depend on capacity alone") {
    const Plan full = plan_for(R"("batch": 8, "kv_len": 32768, "device_lengths": true)");
    const Plan live = plan_for(fmt::format(R"({}, "device_lengths": true)", skewed));
    CHECK(live.launches == full.launches);
    CHECK(plan_for(R"("kv_len": 32768, "kv_lens": [1, 1, 1, 1, 1, 1, 1, 1], "device_lengths": true)").launches ==
          full.launches);
    CHECK(live.workspace.bytes() == full.workspace.bytes());
}

TEST_CASE("attention: tokens and heads share one read of the cache, as far as a block holds them") {
    const auto blocks_each = [](std::string_view changes) {
        return plan_to_json(plan_for(fmt::format(R"("batch": 16, {})", changes)))["shares"]["blocks_each"];
    };
    CHECK(blocks_each(R"("q_len": 4)") == 8);
    CHECK(blocks_each(R"("q_len": 16)") == 8);
    constexpr std::string_view latent = R"("latent": true, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512)";
    CHECK(blocks_each(fmt::format(R"({}, "heads": 16)", latent)) == 1);
    CHECK(blocks_each(fmt::format(R"({}, "heads": 128)", latent)) == 2);
}

TEST_CASE("attention: a value that is the default makes the same problem") {
    CHECK(plan_for(R"("v_head_dim": 128, "kv_dtype": "f16", "q_strides": [7, 128, 1])").problem ==
          plan_for("").problem);
}

TEST_CASE("attention: a strided buffer ends with its last element") {
    const Buffer v = buffers_of(plan_for(R"("pages": 600, "v_strides": [32768, 1024, 128, 1])").problem)[2];
    CHECK(v.shape == std::vector<u64>{600, 16, 8, 128});
    CHECK(v.bytes == 2 * (599 * 32768 + 16384));
}

TEST_CASE("attention: the fixed policies") {
    CHECK(plan_for(R"("kv_len": 1536, "policy": "factor")").split == Split{1536, 16, 96, 1536});
    CHECK(plan_for(R"("kv_len": 100, "policy": "padded", "splits": 8)").split == Split{100, 8, 13, 104});
    CHECK(plan_for(R"("policy": "none")").launches.size() == 1);
    CHECK(plan_for(R"("max_workspace": 0)").workspace.bytes() == 0);
    for (const Json& sequence :
         Json(plan_to_json(plan_for(fmt::format(R"({}, "max_splits": 3)", skewed)))["sequences"])) {
        CHECK(sequence["splits"] <= 3);
    }
}

TEST_CASE("attention: policy flash-attention gives FlashAttention 2's split count") {
    // 48 items on 108 slots: 2 splits fill 89% of a wave, and no count fills more than all of one.
    CHECK(attention::flash_attention_splits(48, 108, 64) == 2);
    CHECK(attention::flash_attention_splits(87, 108, 64) == 1);
    // Of 64 blocks, 22 to 31 splits all take 3; 32 is the first that takes 2, and fills 256 of 264 slots.
    const Plan plan = plan_for(R"("policy": "flash-attention")");
    CHECK(plan.split == Split{8192, 32, 256, 8192});
    CHECK(plan.recommended.has_value());
    CHECK(plan_for(R"("policy": "FLASH_ATTENTION", "kv_len": 1536)").split.splits == 12);
    CHECK(plan_for(R"("policy": "flash-attention", "batch": 27)").split.splits == 1);
    CHECK(plan_for(R"("policy": "flash-attention", "kv_len": 0)").split.splits == 1);
    CHECK_REFUSED(problem_from(R"({"op": "sum", "dim": 8, "policy": "flash-attention"})"), "policy: ");
}

TEST_CASE("attention: what is not supported is refused by name") {
    for (const auto& [changes, field] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {R"("heads": 0)", "heads: "},
             {R"("heads": null)", "heads: missing"},
             {R"("kv_heads": 5)", "kv_heads: "},
             {R"("head_dim": 100)", "head_dim: "},
             {R"("head_dim": 584)", "head_dim: "},
             {R"("v_head_dim": 12)", "v_head_dim: "},
             {R"("latent": true, "v_head_dim": 136)", "v_head_dim: "},
             {R"("variable_batch": true, "kv_lens": [1, 2])", "variable_batch: "},
             {R"("q_len": 0)", "q_len: "},
             {R"("q_len": 17)", "q_len: "},
             {R"("dtype": "f64")", "dtype: "},
             {R"("dtype": "f8e4m3")", "kv_dtype for an 8-bit cache"},
             {R"("kv_dtype": "f8e5m2")", "kv_dtype: "},
             {R"("kv_dtype": "bf16")", "kv_dtype: "},
             {R"("kv_dtype": "f8e4m3", "dtype": "f32")", "kv_dtype: "},
             {R"("k_scale": 1e10, "scale": 1e10)", "k_scale: "},
             {R"("v_scale": 1e300)", "v_scale: "},
             {R"("q_strides": [4096, 128, 1], "q_len": 2)", "q_strides: 3 given"},
             {R"("k_strides": [0, 2097152, 256, 2])", "k_strides: the last"},
             {R"("v_strides": [0, 128, 1000000000000000000, 1])", "v_strides: the tensor spans"},
             {R"("v_strides": [0, 128, 1024, 1], "latent": true)", "v_strides: "},
             {R"("head_dim": 576, "block_size": 32)", "block_size: "},
             {R"("kv_lens": [8193])", "kv_lens: "},
             {R"("kv_lens": [1, 2], "batch": 3)", "kv_lens: "},
             {R"("kv_len": "4G")", "kv_len: "},
             {R"("batch": "1M")", "batch: "},
             {R"("window": 0)", "window: "},
             {R"("softcap": -1)", "softcap: "},
             {R"("scale": 1e300)", "scale: "},
             {R"("layout": "hbsd")", "layout: "},
             {R"("layout": "bshd", "page_size": 16)", "page_size: "},
             {R"("page_size": 0)", "page_size: "},
             {R"("pages": "1G")", "pages: "},
             {R"("axes": [1])", "'axes'"},
             {R"("block_size": 1024)", "block_size: "},
             {R"("splits": 4, "finish": "single_launch")", "finish: "},
             {R"("splits": 4, "max_workspace": 100)", "max_workspace: "},
             {R"("policy": "padded", "splits": 4e9)", "splits: "},
             {R"("policy": "flash-attention", "max_splits": 4)", "max_splits: "},
             {R"("policy": "flash-attention", "splits": 4)", "splits: "},
             {R"("batch_invariant": true, "kv_lens": [100, 900], "splits": 4)", "batch_invariant: "},
         }) {
        CAPTURE(changes);
        CHECK_REFUSED(plan_for(changes), field);
    }
}

TEST_CASE("attention: an edited plan is refused") {
    const auto edited = [](std::string_view changes, const char* pointer, const Json& value) {
        Json json = plan_to_json(plan_for(changes));
        json[Json::json_pointer(pointer)] = value;
        return plan_from_json(json);
    };
    CHECK_REFUSED(edited("", "/schedule/finish", "none"), "finish: ");
    CHECK_REFUSED(edited("", "/schedule/matrix", "mfma"), "matrix: ");
    CHECK_REFUSED(edited("", "/schedule/unroll", 3), "unroll: ");
    CHECK_REFUSED(edited("", "/schedule/matrix", "wgmma"), "matrix: ");
    CHECK_REFUSED(edited("", "/schedule/stages", 3), "schedule: ");
    for (const char* const key : {"/schedule/block_rows", "/schedule/column_parts", "/schedule/stages"}) {
        CHECK_REFUSED(edited(R"("head_dim": 512)", key, 0), "schedule: ");
        CHECK_REFUSED(edited(R"("head_dim": 512)", key, 64), "schedule: ");
    }
    CHECK_REFUSED(edited(R"("head_dim": 512)", "/schedule/staging", "per_wave"), "schedule: ");
    CHECK_REFUSED(edited(R"("splits": 4)", "/schedule/sharing", "across_sequences"), "sharing: ");
    CHECK_REFUSED(edited(R"("policy": "none")", "/problem/policy", "flash-attention"), "not what policy");
}

TEST_CASE("attention: input files give the shape, and buffers come in the documented order") {
    const std::vector<ArrayType> files{{{2, 6, 64}, DType::f16},
                                       {{40, 16, 3, 64}, DType::f16},
                                       {{40, 16, 3, 64}, DType::f16},
                                       {{2}, DType::i32},
                                       {{2, 10}, DType::i32}};
    const Problem problem = problem_from_json(parse_json(R"({"op": "attention", "lse": true})"), files);
    CHECK(problem == problem_from(R"({"op": "attention", "batch": 2, "heads": 6, "kv_heads": 3, "head_dim": 64,
                                      "kv_len": 160, "pages": 40, "device_lengths": true, "lse": true})"));
    std::vector<std::string_view> names;
    std::ranges::transform(buffers_of(problem), std::back_inserter(names), &Buffer::name);
    CHECK(join(names) == "q, k, v, output, lengths, block_table, lse");
    CHECK_REFUSED(problem_from_json(parse_json(R"({"op": "attention", "heads": 8})"), files), "heads: ");
    CHECK_REFUSED(problem_from_json(parse_json(R"({"op": "attention"})"), std::span(files).first(2)), "input: ");

    const std::vector<ArrayType> latent_files{
        {{2, 3, 6, 64}, DType::bf16}, {{2, 1, 50, 64}, std::nullopt}, {{6}, DType::f32}};
    constexpr std::string_view latent = R"("op": "attention", "latent": true, "v_head_dim": 32, "kv_dtype": "f8e4m3")";
    const Problem inferred = problem_from_json(parse_json(fmt::format("{{{}}}", latent)), latent_files);
    CHECK(inferred ==
          problem_from(fmt::format(R"({{{}, "batch": 2, "q_len": 3, "heads": 6, "kv_heads": 1, "head_dim": 64,
                                                  "kv_len": 50, "dtype": "bf16", "sinks": true}})",
                                   latent)));
    names.clear();
    std::ranges::transform(buffers_of(inferred), std::back_inserter(names), &Buffer::name);
    CHECK(join(names) == "q, k, output, sinks");
}

} // namespace splitplan::test

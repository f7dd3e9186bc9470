#include "lib/ops/attention/reference/reference.hpp"
#include "lib/reference/elements.hpp"
#include "support/target.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

namespace splitplan::test {

namespace {

constexpr std::size_t q = 0;
constexpr std::size_t k = 1;
constexpr std::size_t v = 2;
constexpr std::size_t output = 3;
constexpr std::size_t lengths = 4;

/// Most cases share these heads, and with them their kernels.
constexpr u64 head_dim = 16;

Plan plan_for(std::string_view fields) {
    return plan_on_target(
        fmt::format(R"({{"op": "attention", "heads": 2, "kv_heads": 1, "head_dim": {}, {}}})", head_dim, fields));
}

/// A plan with generated inputs, which a test may overwrite before it runs them.
class Case {
public:
    explicit Case(Plan plan) : plan_(std::move(plan)), buffers_(buffers_of(plan_.problem)) {
        for (const Buffer& buffer : buffers_) {
            host_.emplace_back(buffer.bytes);
        }
        generate_inputs(plan_.problem.operation.as<attention::Problem>(), host_, 1);
    }

    /// Sets each element to `value(its number)`.
    template <class Value>
    Case& fill(std::size_t buffer, Value value) {
        const DType type = buffers_[buffer].dtype;
        const Codec<double> codec(type);
        for (u64 at = 0; at < buffers_[buffer].bytes / size_of(type); ++at) {
            const double element = value(at);
            codec.write(&element, 1, host_[buffer].data() + at * size_of(type));
        }
        return *this;
    }

    /// Runs, checks the outputs against the reference, and returns one of them.
    std::vector<double> run(std::size_t wanted = output) {
        HostBuffers inputs;
        for (std::size_t at = 0; at < buffers_.size(); ++at) {
            if (buffers_[at].access == Access::read) {
                std::ranges::copy(host_[at].span(), inputs.emplace_back(buffers_[at].bytes).data());
            }
        }
        Testbed testbed(target().session, plan_.problem, std::move(inputs));
        const auto error = testbed.find_error(plan_, Program(target().session, plan_));
        CHECK_MESSAGE(!error, error.value_or(""), " in ", text_of(plan_));
        std::vector<double> values(buffers_[wanted].bytes / size_of(buffers_[wanted].dtype));
        Codec<double>(buffers_[wanted].dtype).read(testbed.host()[wanted].data(), 1, values.size(), values.data());
        return values;
    }

private:
    Plan plan_;
    std::vector<Buffer> buffers_;
    HostBuffers host_;
};

/// Scores are `score(key)`, and every element of a key's value is the key's number.
template <class Score>
Case with_scores(std::string_view fields, Score score) {
    Case scored(plan_for(fmt::format(R"("scale": 1, "lse": true, {})", fields)));
    scored.fill(q, [](u64 at) { return at % head_dim == 0 ? 1 : 0; });
    scored.fill(k, [&](u64 at) { return score(at / head_dim); });
    scored.fill(v, [](u64 at) { return static_cast<double>(at / head_dim); }); // NOLINT(*-integer-division)
    return scored;
}

constexpr std::size_t lse = 4;

} // namespace

TEST_CASE("attention: two keys give the weights that the definition does") {
    const auto score = [](u64 key) { return static_cast<double>(key); };
    using std::numbers::e;
    CHECK(with_scores(R"("kv_len": 2)", score).run()[0] == doctest::Approx(e / (1 + e)).epsilon(1e-3));
    CHECK(with_scores(R"("kv_len": 2)", score).run(lse)[1] == doctest::Approx(std::log(1 + e)).epsilon(1e-6));
    const double capped = std::exp(0.5 * std::tanh(2.0));
    CHECK(with_scores(R"("kv_len": 2, "softcap": 0.5)", score).run(lse)[0] ==
          doctest::Approx(std::log(1 + capped)).epsilon(1e-6));
}

TEST_CASE("attention: a window keeps the last live keys") {
    CHECK(with_scores(R"("kv_len": 90, "kv_lens": [70], "window": 21)", [](u64) { return 0; }).run()[0] == 59);
}

TEST_CASE("attention: each token sees the keys up to its own, and its window ends there") {
    const auto tokens = [](std::string_view lengths) {
        const std::vector<double> outputs =
            with_scores(fmt::format(R"("q_len": 3, "kv_len": 90, "policy": "none", {})", lengths), [](u64) {
                return 0;
            }).run();
        return std::array{outputs[0], outputs[2 * head_dim], outputs[4 * head_dim]};
    };
    CHECK(tokens(R"("kv_lens": [70])") == std::array{33.5, 34.0, 34.5});
    CHECK(tokens(R"("kv_lens": [70], "window": 21)") == std::array{57.0, 58.0, 59.0});
    CHECK(tokens(R"("kv_lens": [2])") == std::array{0.0, 0.0, 0.5});
}

TEST_CASE("attention: a sink takes weight and adds no value") {
    const auto with_sink = [](u64 keys, double sink, std::size_t wanted) {
        return with_scores(fmt::format(R"("sinks": true, "kv_len": 9, "kv_lens": [{}])", keys), [](u64) { return 0; })
            .fill(lse + 1, [&](u64) { return sink; })
            .run(wanted)[0];
    };
    CHECK(with_sink(3, 0, output) == 0.75);
    CHECK(with_sink(3, 0, lse) == doctest::Approx(std::log(4)).epsilon(1e-6));
    CHECK(with_sink(3, -HUGE_VAL, output) == 1);
    CHECK(with_sink(3, 300, output) == 0);
    CHECK(with_sink(0, 2.5, lse) == doctest::Approx(2.5).epsilon(1e-6));
}

TEST_CASE("attention: an 8-bit cache is scaled, and takes queries from all of bf16's range") {
    for (const char* const type : {"f8e4m3", "f8e4m3fnuz"}) {
        for (const double size : {0x1p-40, 0x1p40}) {
            Case scaled(plan_for(fmt::format(
                R"("kv_len": 2, "dtype": "bf16", "kv_dtype": "{}", "scale": {}, "k_scale": 0.25, "v_scale": 3)", type,
                1 / size)));
            scaled.fill(q, [&](u64 at) { return at % head_dim != 0 ? 0 : (at == 0 ? size : 0x1p-80 * size); });
            scaled.fill(k, [](u64 at) { return at < head_dim ? 0 : 4; });
            scaled.fill(v, [](u64 at) { return at < head_dim ? 0 : 2; });
            const std::vector<double> outputs = scaled.run();
            CHECK(outputs[0] == doctest::Approx(6 / (1 + std::exp(-1))).epsilon(4e-3));
            CHECK(outputs[head_dim] == 3);
        }
    }
}

TEST_CASE("attention: strides find K and V within one tensor, and a latent cache's V is the start of its K") {
    const auto place = [](u64 at) { return static_cast<double>(at); };
    Case paired(plan_for(R"("kv_len": 3, "k_strides": [0, 0, 32, 1], "v_strides": [0, 0, 32, 1])"));
    CHECK(paired.fill(q, [](u64) { return 0; }).fill(k, place).fill(v, place).run()[5] == 32 + 5);
    Case latent(plan_for(R"("kv_len": 3, "latent": true, "v_head_dim": 8)"));
    CHECK(latent.fill(q, [](u64) { return 0; }).fill(k, place).run(output - 1)[8 + 5] == 16 + 5);
}

TEST_CASE("attention: padding does not enter the softmax") {
    for (const char* const policy : {R"("policy": "padded", "splits": 8)", R"("policy": "none")"}) {
        CHECK(with_scores(fmt::format(R"("kv_len": 100, {})", policy), [](u64) { return -5; }).run()[0] == 49.5);
    }
    CHECK(with_scores(R"("kv_len": 3, "policy": "padded", "splits": 8)", [](u64) { return -5; }).run()[0] == 1);
}

TEST_CASE("attention: scores near 200 and near -200 give finite, right results") {
    for (const char* const fields :
         {R"("kv_len": 100, "policy": "padded", "splits": 8)", R"("kv_len": 100, "policy": "none")"}) {
        CHECK(with_scores(fields, [](u64) { return 200; }).run()[0] == 49.5);
        CHECK(with_scores(fields, [](u64) { return -200; }).run()[0] == 49.5);
        CHECK(with_scores(fields, [](u64 key) { return key == 77 ? 200 : -200; }).run()[0] == 77);
        CHECK(with_scores(fields, [](u64 key) { return key == 77 ? 200 : -200; }).run(lse)[0] == doctest::Approx(200));
        CHECK(std::isnan(with_scores(fields, [](u64 key) { return key == 77 ? NAN : 0; }).run()[0]));
    }
}

// Generated caches hold NaN past each live length, so every case here also shows that it has no effect.
TEST_CASE("attention: a sequence with no keys gives zeros and -inf, beside others that have keys") {
    for (const char* const form :
         {R"("policy": "auto")", R"("policy": "padded", "splits": 8)", R"("device_lengths": true)"}) {
        Case ragged(plan_for(fmt::format(R"("kv_len": 400, "kv_lens": [0, 300, 0, 17, 0], "lse": true, {})", form)));
        const std::vector<double> outputs = ragged.run();
        const std::vector<double> lses = ragged.run(contains(form, "device") ? lse + 1 : lse);
        for (u64 row = 0; row < lses.size(); ++row) {
            const bool empty = row / 2 % 2 == 0;
            const auto values = std::span(outputs).subspan(row * head_dim, head_dim);
            CHECK((std::ranges::count(values, 0) == std::ssize(values)) == empty);
            CHECK(std::ranges::none_of(values, [](double value) { return std::isnan(value); }));
            CHECK((lses[row] == -HUGE_VAL) == empty);
        }
    }
    CHECK(Case(plan_for(R"("kv_len": 0, "lse": true)")).run() == std::vector<double>(2 * head_dim));
    CHECK(Case(plan_for(R"("kv_len": 9, "batch": 0)")).run().empty());
}

TEST_CASE("attention: one plan serves any lengths on the device, and clamps those out of range") {
    const Plan plan = plan_for(R"("batch": 5, "kv_len": 400, "device_lengths": true, "lse": true)");
    for (const auto& live : {std::array{400, 400, 400, 400, 400},
                             {1, 2, 3, 4, 5},
                             {0, 0, 0, 0, 0},
                             {0, 0, 0, 0, 399},
                             {400, 397, 3, 400, 399}}) {
        Case(plan).fill(lengths, [&](u64 at) { return live.at(at); }).run();
    }
    const auto with = [&](std::array<int, 5> live) {
        return Case(plan).fill(lengths, [&](u64 at) { return live.at(at); }).run();
    };
    CHECK(with({401, -1, 2'000'000'000, -2'000'000'000, 7}) == with({400, 0, 400, 0, 7}));
}

TEST_CASE("attention: more ragged sequences than a wave has lanes, and than a kernel's parameter holds") {
    std::vector<u64> live(70);
    SUBCASE("listed") {}
    SUBCASE("compiled") { live.resize(600); }
    for (u64 sequence = 0; sequence < live.size(); ++sequence) {
        live[sequence] = sequence % 100 == 7 ? 200 : sequence % 3;
    }
    const Problem problem = plan_for(fmt::format(R"("kv_lens": [{}])", fmt::join(live, ","))).problem;
    Profile profile = target().profile;
    if (target().session.emulated()) {
        profile.device.compute_units = 8;
    }
    const std::vector<Candidate> candidates = list_candidates(problem, profile);
    const auto shared = std::ranges::find(candidates, attention::Sharing::across_sequences, [](const Candidate& each) {
        return each.schedule.as<attention::Schedule>().sharing;
    });
    REQUIRE(shared != candidates.end());
    check_plan(make_plan(problem, profile.device, *shared));
}

TEST_CASE("attention: with variable_batch the same kernels serve every smaller batch") {
    for (const char* const fields :
         {R"("batch": 7, "kv_len": 700, "splits": 3)", R"("batch": 5, "kv_len": 2500)",
          R"("kv_lens": [2500, 0, 7, 900, 64], "device_lengths": true, "page_size": 16, "lse": true)"}) {
        check_batches(plan_for(fmt::format(R"("variable_batch": true, {})", fields)));
    }
}

TEST_CASE("attention: with batch_invariant a sequence's result does not depend on its batch") {
    const auto first_sequence = [](std::string_view live) {
        std::vector<double> values =
            Case(plan_for(
                     fmt::format(R"("batch_invariant": true, "dtype": "f32", "kv_len": 2600, "kv_lens": {})", live)))
                .run();
        values.resize(2 * head_dim);
        return values;
    };
    CHECK(first_sequence("[1100]") == first_sequence("[1100, 5, 2600]"));
}

} // namespace splitplan::test

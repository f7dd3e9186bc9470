// The emulator follows an AMD profile's architecture. These run once, with the target that has waves of 64.

#include "splitplan/json/profile.hpp"
#include "support/target.hpp"

namespace splitplan::test {

namespace {

bool emulates_amd() { return target().session.emulated() && target().profile.device.wave_size == 64; }

Plan plan_on_two_units(std::string_view device, std::string_view json) {
    Profile profile = load_profile(device);
    profile.device.compute_units = 2; // So that a block takes several steps.
    return make_plan(problem_from(json), profile);
}

} // namespace

TEST_CASE("attention and gemm are right with the WMMA of RDNA 3 and of RDNA 4") {
    if (!emulates_amd()) {
        return;
    }
    for (const std::string_view device : {"rx7900xtx", "rx9070xt"}) {
        for (
            const char* const json : {
                R"({"op": "attention", "heads": 11, "kv_heads": 1, "head_dim": 72, "kv_lens": [301, 7], "page_size": 16})",
                R"({"op": "attention", "heads": 2, "kv_heads": 1, "head_dim": 256, "kv_len": 150, "dtype": "bf16"})",
                R"({"op": "gemm", "m": 2, "n": 19, "k": 1096, "dtype": "bf16"})",
                R"({"op": "gemm", "m": 37, "n": 70, "k": 531, "batch_invariant": true})",
            }) {
            const Plan plan = plan_on_two_units(device, json);
            CHECK(contains(text_of(plan), "wmma"));
            check_plan(plan);
            check_plan(plan, {.offset = 1});
        }
    }
}

TEST_CASE("MI200 takes subnormal halves for zeros, MI300 does not, and the check accepts both") {
    if (!emulates_amd()) {
        return;
    }
    using Halves = std::vector<std::uint16_t>;
    const auto run = [](const Plan& plan, const std::vector<Halves>& operands) {
        HostBuffers inputs;
        for (const Halves& halves : operands) {
            std::ranges::copy(std::as_bytes(std::span(halves)), inputs.emplace_back(2 * halves.size()).data());
        }
        Testbed testbed(target().session, plan.problem, std::move(inputs), {});
        CHECK(testbed.find_error(plan, Program(target().session, plan), 0).value_or("") == "");
        std::uint16_t first = 0;
        std::memcpy(&first, testbed.host().back().span().data(), sizeof first);
        return first;
    };
    struct Case {
        std::string_view dtype;
        std::uint16_t subnormal, large, product; ///< The product is of 16 such pairs.
    };
    // 2^-15 * 2^10 * 16 in f16, and 2^-127 * 2^100 * 16 in bf16.
    for (const Case& each : {Case{"f16", 0x0200, 0x6400, 0x3800}, Case{"bf16", 0x0040, 0x7180, 0x3400}}) {
        for (const std::string_view device : {"mi210", "mi300x"}) {
            INFO(each.dtype, " on ", device);
            const Plan product = plan_on_two_units(
                device, fmt::format(R"({{"op": "gemm", "m": 1, "n": 1, "k": 16, "dtype": "{}"}})", each.dtype));
            CHECK(run(product, {Halves(16, each.subnormal), Halves(16, each.large)}) ==
                  (device == "mi210" ? 0 : each.product));
        }
    }
    const Plan one_key =
        plan_on_two_units("mi210", R"({"op": "attention", "heads": 16, "head_dim": 128, "kv_len": 1})");
    CHECK(run(one_key, {Halves(2048), Halves(2048), Halves(2048, 0x0200)}) == 0);
    for (u64 seed = 0; seed < 16; ++seed) {
        check_plan(one_key, {.seed = seed});
    }
}

} // namespace splitplan::test

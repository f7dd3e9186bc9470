#include "lib/measure/check.hpp"
#include "lib/reference/elements.hpp"
#include "measure/faults.hpp"
#include "support/support.hpp"

#include <random>

namespace splitplan::test {

namespace {

using Breaks = std::vector<std::pair<std::string_view, Plan>>;

const Session& emulator() {
    static const Session session(BackendKind::emulator);
    return session;
}

HostBuffers normal_inputs(const Plan& plan) {
    std::mt19937_64 random(5); // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
    std::normal_distribution<double> normal;
    HostBuffers inputs;
    for (const Buffer& buffer : buffers_of(plan.problem)) {
        if (buffer.access == Access::read) {
            std::vector<double> values(buffer.bytes / size_of(buffer.dtype));
            std::ranges::generate(values, [&] { return is_inexact(buffer.dtype) ? normal(random) : 0; });
            Codec<double>(buffer.dtype).write(values.data(), values.size(), inputs.emplace_back(buffer.bytes).data());
        }
    }
    return inputs;
}

/// The breaks of every operation.
Breaks usual_breaks(const Plan& plan, u64 output) {
    Breaks breaks{{"zeros", with_fault(plan, {.spoiled = {output, 0, buffers_of(plan.problem)[output].bytes}})},
                  {"a block that does not run", with_fault(plan, {.skips_block = 1})}};
    if (plan.launches.size() > 1) {
        breaks.emplace_back("no later launch", with_fault(plan, {.skips_merge = 1}));
    }
    return breaks;
}

/// Zeros in place of these positions of a buffer whose positions take `bytes` each.
Plan hiding(const Plan& plan, u64 buffer, u64 bytes, u64 begin, u64 end) {
    return with_fault(plan, {.hidden = {buffer, begin * bytes, (end - begin) * bytes}});
}

/// A break that took no effect passes the check, and so fails this.
void require_caught(const Plan& plan, const Breaks& breaks) {
    for (const bool supplied : {false, true}) {
        INFO(text_of(plan.problem), supplied ? " on supplied inputs" : " on generated inputs");
        Testbed testbed(emulator(), plan.problem, supplied ? normal_inputs(plan) : HostBuffers{});
        const auto verdict = [&](const Plan& run) {
            return testbed.find_error(plan, Program(emulator(), run), 2 * plan.split.splits).value_or("passed");
        };
        CHECK(verdict(with_fault(plan, {})) == "passed");
        for (const auto& each : breaks) {
            INFO(each.first);
            CHECK(verdict(each.second) != "passed");
        }
    }
}

Plan split_plan(std::string_view keys, u64 splits) {
    return plan_from(fmt::format(R"({{{}, "splits": {}, "finish": "second_launch"}})", keys, splits), "h100");
}

} // namespace

TEST_CASE("broken kernels: reductions") {
    for (const std::string_view kind :
         {R"("op": "sum", "dtype": "f16", "out_dtype": "f32")", R"("op": "mean", "dtype": "bf16")",
          R"("op": "prod", "dtype": "f32")", R"("op": "argmax", "dtype": "bf16")", R"("op": "sum", "dtype": "bool")"}) {
        for (const u64 length : {u64{512}, u64{1} << 20}) {
            const std::string keys = fmt::format(R"({}, "dim": {})", kind, length);
            const Plan plan = split_plan(keys, 4);
            const u64 bytes = buffers_of(plan.problem).front().bytes / length;
            Breaks breaks = usual_breaks(plan, 1);
            breaks.emplace_back("a dropped chunk", hiding(plan, 0, bytes, plan.split.begin(1), plan.split.end(1)));
            breaks.emplace_back("a dropped last element", hiding(plan, 0, bytes, length - 1, length));
            if (contains(kind, "out_dtype")) {
                breaks.emplace_back("a 16-bit accumulator", split_plan(keys + R"(, "accumulator": "f16")", 4));
            }
            require_caught(plan, breaks);
        }
    }
}

TEST_CASE("broken kernels: gemm") {
    for (const auto& [dtype, k] : {std::pair<std::string_view, u64>{"bf16", 512}, {"f16", 32768}}) {
        const Plan plan =
            split_plan(fmt::format(R"("op": "gemm", "m": 4, "n": 8, "k": {}, "dtype": "{}")", k, dtype), 2);
        Breaks breaks = usual_breaks(plan, 2);
        breaks.emplace_back("a dropped chunk", hiding(plan, 1, 2, 0, plan.split.end(0)));
        const u64 last = 3 * k + k - 1; // In the row of w that the last probe takes.
        breaks.emplace_back("a dropped last element", hiding(plan, 1, 2, last, last + 1));
        breaks.emplace_back("a 16-bit accumulator", with_fault(plan, {.narrows_matrix = 1}));
        require_caught(plan, breaks);
    }
}

TEST_CASE("broken kernels: attention") {
    constexpr u64 key_bytes = 32;
    for (const auto& [dtype, keys] : {std::pair<std::string_view, u64>{"bf16", 512}, {"bf16", 8192}}) {
        const auto plan_for = [&](std::string_view type, u64 capacity, u64 live) {
            return split_plan(fmt::format(R"("op": "attention", "heads": 2, "kv_heads": 1, "head_dim": 16,
                                             "dtype": "{}", "kv_len": {}, "kv_lens": [{}], "policy": "padded")",
                                          type, capacity, live),
                              2);
        };
        const Plan plan = plan_for(dtype, keys, keys);
        Breaks breaks = usual_breaks(plan, 3);
        breaks.emplace_back("a dropped chunk", hiding(plan, 2, key_bytes, 0, plan.split.end(0)));
        breaks.emplace_back("a dropped last key", with_fault(plan_for(dtype, keys, keys - 1), {}));
        breaks.emplace_back("a 16-bit accumulator", with_fault(plan, {.narrows_matrix = 1}));
        require_caught(plan, breaks);
    }
}

TEST_CASE("broken kernels: dispatch, copy and fill") {
    for (const std::string_view kind :
         {R"("op": "dispatch", "global")", R"("op": "copy", "region")", R"("op": "fill", "value": 7, "region")"}) {
        for (const u64 length : {u64{100}, u64{300'001}}) {
            const Plan plan = plan_from(fmt::format(R"({{{}: [{}]}})", kind, length), "h100");
            const std::vector<Buffer> buffers = buffers_of(plan.problem);
            const Buffer& written = buffers.back();
            const u64 size = size_of(written.dtype);
            const Patch unwritten{buffers.size() - 1, written.bytes - size, size,
                                  std::to_integer<u64>(written.background.value_or(std::byte{}))};
            Breaks breaks = usual_breaks(plan, buffers.size() - 1);
            breaks.emplace_back("a dropped last element", with_fault(plan, {.spoiled = unwritten}));
            require_caught(plan, breaks);
        }
    }
}

} // namespace splitplan::test

#include "cli/script.hpp"

namespace splitplan::test {

namespace {

/// `timed NAME DIM TIME HALF_WIDTH [FLAG...]` prints a record of a sum with that time, as if from a GPU.
std::string with_records(std::string_view script) {
    return output_of(std::string(R"sh(
        timed() {
            splitplan plan --op sum --name "$1" --dim $2 "${@:5}" | jq -c --argjson time $3 --argjson half $4 '{
                verified: true, time_us: $time, low_us: ($time - $half), high_us: ($time + $half), min_us: 1, max_us: 999,
                spread: 0, samples: 15, floor_us: 1, plan: ., method: {cache: "cold", launch: "graph"}, machine: {gpu: "Test GPU"}}'
        }
    )sh")
                         .append(script));
}

} // namespace

TEST_CASE("compare judges by the measured noise, and fails only over its limit") {
    CHECK(with_records(R"sh(
        { timed a 1 100 1; timed b 2 100 1; timed c 3 100 9; timed d 4 100 0; timed e 5 100 1; timed f 6 100 1; } >old
        { timed g 7 100 1; timed a 1 90 1; timed b 2 104 1; timed c 3 115 9; timed d 4 100.5 0; timed e 5 108 1; } >new
        status splitplan compare old new; jq -r '"\(.name) \(.verdict) \(.change)"' out
        status splitplan compare old new --fail-over 5%; jq -r 'select(.regression).name' out
        status splitplan compare old - --fail-over 10% <new
        timed a 1 90 1 | jq -c '.verified = false' >broken
        status splitplan compare old broken --fail-over 10%; head -1 out | jq -r .verdict
        timed a 1 200 1 | jq -c '.samples = 1' >hasty
        status splitplan compare old hasty --fail-over 10%
        head -1 new >unrelated
        status splitplan compare old unrelated --fail-over 10%
        status splitplan compare old
        head -1 old | jq -c '.time_us = "n/a"' | cat - old >typo
        status splitplan compare old typo; cut -d: -f3,4 err
    )sh") == "0\na faster -0.1\nb slower 0.04\nc inconclusive 0.15\nd inconclusive 0.005\ne slower 0.08\n"
             "f removed null\ng added null\n1\ne\n0\n1\nfailed\n0\n2\n2\n2\n line 1: time_us\n");
}

TEST_CASE("compare reads what bench, sweep and a store hold, and bench's records from before it had intervals") {
    CHECK(output_of(R"sh(
        problem='--op dispatch --global 100 --local 64'
        splitplan bench $problem --plan-only | jq -c 'del(.low_us, .high_us, .samples)' >bench.json
        splitplan sweep $problem --store s.db >sweep.json
        splitplan compare bench.json sweep.json | jq -c '[.old.low_us == .old.min_us, .old.samples, .new.samples]'
        splitplan compare sweep.json s.db | jq -c '[.verdict, .change]'
    )sh") == "[true,3,3]\n[\"inconclusive\",0]\n");
}

TEST_CASE("an exported header compiles alone, gives the fastest choices, and covers sizes that it has not seen") {
    CHECK(with_records(R"sh(
        {
            timed '*/ "\' 4096 5 0 --splits 2; timed b 4096 3 0 --splits 4; timed c 4096 4 0 --splits 8
            timed d 1048576 9 0 --splits 64 --align 256
            timed e 4096 1 0 --splits 16 | jq -c 'del(.machine.gpu)'
            splitplan sweep --op max --shape 8x4096 --axes 0:1 --splits 2 --dry-run
            splitplan plan --op attention --batch 3 --heads 8 --head-dim 64 --kv-len 1024 --splits 4
            splitplan plan --op gemm --m 4 --n 512 --k 8192 --tile 16x64x128 --splits 8
            splitplan plan --op copy --bytes 64
        } >results
        splitplan export results --namespace my::splits >splits.hpp 2>err; grep -c 'left out 1' err
        cat >use.cpp <<'END'
#include "splits.hpp"
using namespace my::splits;
static_assert(sum_f32(4096).exact && sum_f32(4096).splits == 4 && sum_f32(4096).chunk == 1024 && sum_f32(4096).time_us == 3);
static_assert(!sum_f32(5000).exact && sum_f32(5000).splits == 4 && sum_f32(5000).chunk == 1280 && sum_f32(5000).time_us == 0);
static_assert(sum_f32(4000000).splits == 64 && sum_f32(4000000).chunk % 256 == 0);
static_assert(sum_f32(0).splits == 1 && sum_f32(20).splits == 1);
static_assert(max_f32_axes_0(8, 4096).chunk == 4 && max_f32_axes_1(4096, 8).chunk == 2048);
static_assert(attention_f16(1024, 3, 8, 64).exact && attention_f16(1024, 4, 8, 64).splits == 4);
static_assert(gemm_f16(8192, 4, 512).chunk == 1024 && gemm_f16(8200, 4, 512).chunk == 1152);
int main() {
    for (Size length = 1; length < Size{1} << 62; length += 1 + length / 100) {
        const Choice choice = sum_f32(length);
        if (choice.splits * choice.chunk < length || (choice.splits - 1) * choice.chunk >= length) return 1;
    }
    __builtin_puts(sum_f32(4096).schedule);
}
END
        c++ -std=c++17 -nostdinc -Wall -Wextra -Wconversion -pedantic -Werror use.cpp -o use
        cmp <(./use) <(sed -n 2p results | jq -c .plan.schedule)
        status splitplan export results --namespace 'a {} int b'
        sed -n 5p results | status splitplan export -
    )sh") == "2\n2\n2\n");
}

TEST_CASE("a store of format 1 keeps opening") {
    CHECK(output_of(R"sh(
        sqlite3 old.db <"$source/tests/data/store-format-1.sql"
        splitplan merge --store new.db old.db | jq .added
        splitplan export new.db | grep -cF '{{151936, 8}, 32, 0, {33, 4608, 256, '
        splitplan compare old.db new.db | jq .new.time_us
        splitplan plan --op sum --shape 8x151936 --axes 1 --device h100 --store old.db | jq -r .choice.store
        splitplan sweep --op dispatch --global 1 --local 64 --store old.db | jq .verified
    )sh") == "6\n1\n4.193\nold.db\ntrue\n");
}

} // namespace splitplan::test

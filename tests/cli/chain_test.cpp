// The key `overlap`, and `bench --chain`.

#include "cli/cli.hpp"
#include "cli/script.hpp"

namespace splitplan::test {

TEST_CASE("overlap starts the first launch early where the GPU can, and changes no choice") {
    CHECK(output_of(R"sh(
        plan() { splitplan plan --op sum --dim 1Mi --splits 8 --finish second_launch "$@"; }
        plan --device h100 | jq -c '[.launches[].early, .problem.overlap]'
        plan --device h100 --overlap | tee saved | jq -c '[.launches[].early, .problem.overlap]'
        plan --device mi300x --overlap | jq -c '[.launches[].early, .problem.overlap]'
        splitplan plan --plan saved | cmp - saved
        status plan --overlap --tile 256; cat err
    )sh") == R"([false,true,null]
[true,true,true]
[false,false,true]
2
splitplan: overlap: only splitplan's own kernels have it; leave overlap out
)");
}

TEST_CASE("a store keeps the times of calls that overlap apart") {
    CHECK(output_of(R"sh(
        tune() { splitplan tune --op sum --dim 64 --device h100 --backend emulator --candidates 1 --store db "$@"; }
        { tune; tune --overlap; } 2>/dev/null >tuned
        splitplan compare db db | jq -c 'select(.problem) | .problem.overlap' | sort | xargs
    )sh") == "null true\n");
}

TEST_CASE("bench --chain ends with the time of all calls back to back") {
    CHECK(output_of(R"sh(
        echo '{"op": "sum", "dim": 1536, "count": 3} {"op": "sum", "dim": 64}' | jq -c . >step
        bench() { splitplan bench --problems step --device h100 --backend emulator --plan-only --chain "$@"; }
        bench >records
        tail -1 records | jq -c '.total | [.calls, .bytes, .time_us > 0, .with_overlap_us > 0, .without_overlap_us > 0]'
        jq -s '3 * .[0].time_us + .[1].time_us - .[2].total.separate_us | fabs < 0.01' records
        bench --format csv | cut -d, -f1 | tail -4
        status bench --count 1M; head -1 err
        status bench --format gbench; cat err
    )sh") == R"([4,18704,true,true,true]
true
total
chain
chain without overlap
chain with overlap
2
splitplan: step: line 2: count: a chain holds at most 100000 calls; give smaller counts, or use total
2
splitplan: chain: Google Benchmark's JSON has no place for it; use format json, table or csv
)");
}

} // namespace splitplan::test

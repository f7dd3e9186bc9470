// `--kernel FILE`, on the emulator.

#include "cli/script.hpp"

namespace splitplan::test {

namespace {

/// A sum that ends in atomics, with a fault for each value of FAULT but 0 and 8. `vary FILTER` edits its kernel file.
std::string with_sum(std::string_view script) {
    return output_of(std::string(R"sh(
        echo 'constexpr int dropped = 12345;' >place.hpp
        cat >sum.hip <<'END'
#include "place.hpp"
__global__ void sum(const float* input, float* output, int length, int chunk) {
    float total = 0;
    for (int at = blockIdx.x * chunk; at < min((int)(blockIdx.x + 1) * chunk, length); ++at) {
        total += FAULT == 1 && at == dropped ? 0 : input[at];
    }
    atomicAdd(output, total);
    if (FAULT == 2) output[1] = 0;
    if (FAULT == 3) *(volatile int*)nullptr = 0;
    for (volatile bool stuck = FAULT == 4; stuck;) {}
    if (FAULT == 5) const_cast<float*>(input)[7] = 0.5f;
    if (FAULT == 6) output[-1] = 0;
    static_assert(FAULT != 7, "no seven");
}
END
        cat >base.json <<'END'
{"source": "sum.hip", "op": "sum", "parameters": {"FAULT": 0}, "align": 64, "zeroed": ["output"],
 "launches": [{"name": "sum", "grid": ["splits"], "block": [1],
               "arguments": ["input", "output", "i32: length", "i32: chunk"]}]}
END
        cp base.json sum.json
        vary() { jq "$1" base.json >sum.json; }
        sum='--kernel sum.json --dim 1000'
    )sh")
                         .append(script));
}

/// Doubles 100 floats, but rounds a little with STYLE 1, errs with 2 and leaves one out with 3.
std::string with_custom(std::string_view script) {
    return output_of(std::string(R"sh(
        cat >twice.hip <<'END'
__global__ void twice(const float* from, float* to, float factor) {
    const int at = threadIdx.x;
    if (STYLE != 3 || at != 42) {
        to[at] = from[at] * factor * (STYLE == 1 ? 1.000001f : 1) + (STYLE == 2 && at == 99 ? 0.01f : 0);
    }
}
END
        cat >twice.json <<'END'
{"source": "twice.hip", "op": "custom", "sizes": {"count": 100}, "parameters": {"STYLE": [3, 0, 1, 2]},
 "buffers": [{"name": "from", "dtype": "f32", "shape": ["count"], "access": "in"},
             {"name": "to", "dtype": "f32", "shape": ["count"], "access": "out"}],
 "launches": [{"name": "twice", "grid": 1, "block": "count", "arguments": ["from", "to", "f32: 2"]}]}
END
    )sh")
                         .append(script));
}

} // namespace

TEST_CASE("a user's faulty configurations are each recorded, never win and lose no other result") {
    CHECK(with_sum(R"sh(
        status splitplan tune --kernel sum.json --shape 20000 --splits 2 --parameter FAULT=0:8 --timeout 2s --store s.db
        jq -r '.candidates | sort_by(.parameters.FAULT)[] | [.status, (.error // "" | .[0:48] | split(" is ")[0])] | join(" ")' out |
            sed '/^refused/s/ .*//; s/^wrong \(output 0\|an element was dropped\).*/dropped/; s/ *$//'
        jq -r '.candidates[] | select(.status == "refused") | .error' out | grep -c 'sum.hip:13.*no seven'
        jq -c '[.parameters.FAULT % 8, .splitplan.time_us > 0, .floor_us > 0]' out
        status splitplan tune --kernel sum.json --shape 20000 --splits 2 --parameter FAULT=0:8 --store s.db
        jq '[.candidates[] | select(.resumed)] | length' out
    )sh") == R"(1
ok
dropped
wrong out of bounds: it wrote byte 4 of output, which
faulted the worker process died: Segmentation fault
hung it did not end within the timeout of 2 s
wrong out of bounds: it wrote to input, which it may o
wrong out of bounds: it wrote byte -4 of output, which
refused
ok
1
[0,true,true]
1
8
)");
}

TEST_CASE("one dropped element of a long sum shows, though any order of arithmetic is allowed") {
    CHECK(with_sum(R"sh(
        status splitplan run --kernel sum.json --shape 3M --splits 2 --parameter FAULT=1
        jq -r .error out
    )sh") == "1\nan element was dropped or repeated: whole numbers that add up to zero did not\n");
}

TEST_CASE("a user's kernel is timed anew after an edit, and its rows choose nothing for splitplan's kernel") {
    CHECK(with_sum(R"sh(
        vary '.splits = [1, 2, 5]'
        tune() { splitplan tune --kernel sum.json --shape 1000 --store s.db | tee tuned.json | jq -c '[.candidates[].resumed] | unique'; }
        tune; tune
        jq -c '[.candidates[].split | [.splits, .chunk]] | sort' tuned.json
        splitplan bench --kernel sum.json --shape 1000 --store s.db |
            jq -c --slurpfile tuned tuned.json '[.choice, .plan.split == $tuned[0].plan.split]'
        echo '// edited' >>place.hpp
        tune
        sqlite3 s.db "DELETE FROM timings WHERE record ->> 'kernel' IS NULL; UPDATE timings SET gpu = 'a GPU', time_us = 0.01"
        splitplan plan --op sum --shape 1000 --store s.db | jq -r .choice.from
    )sh") == "[false]\n[true]\n[[1,1024],[2,512],[5,256]]\n[\"store\",true]\n[false]\nmodel\n");
}

TEST_CASE("a sweep of a user's kernel gives whole steps, and its shards share the configurations") {
    CHECK(with_sum(R"sh(
        vary '.restrictions = ["splits >= 3"]'
        splitplan sweep --kernel sum.json --shape 1000 | jq -sc '[length > 2, all(.plan.split | .chunk % 64 == 0 and .splits >= 3)]'
        for shard in 0/2 1/2; do
            splitplan sweep $sum --policy auto --splits 4 --parameter FAULT=0,8 --shard $shard | jq -c .parameters
        done
    )sh") == "[true,true]\n{\"FAULT\":0}\n{\"FAULT\":8}\n");
}

TEST_CASE("a dry run lists a user's configurations, and compiles nothing") {
    CHECK(with_sum(R"sh(
        vary '.splits = [2, 5] | .dtype = "f32" | .restrictions = ["FAULT > 6 and FAULT != 9 or FAULT == 0"]'
        dry() { status splitplan sweep --kernel sum.json --shape 1000 --parameter FAULT=0:9 --dry-run "$@"; }
        dry --shard 1/2
        jq -c '[.parameters.FAULT, .plan.split.chunk, .plan.launches[0].grid[0]]' out
        cat err
        dry --dtype f16
        head -1 err
    )sh") == R"(0
[7,512,2]
[7,256,5]
splitplan: 2 configurations
2
splitplan: dtype: 'f16' contradicts the kernel file, which is for 'f32'
)");
}

TEST_CASE("only splits whose shared memory fits are proposed for a user's kernel") {
    CHECK(with_sum(R"sh(
        vary '.launches[0].shared_bytes = "4 * chunk"'
        splitplan sweep --kernel sum.json --shape 64x1Mi --axes 1 --device mi300x --dry-run 2>err |
            jq -sc '[length > 1, all(.plan.launches[0].shared_bytes <= 65536)]'
    )sh") == "[true,true]\n");
}

TEST_CASE("a user's kernel takes a saved plan's split, and a record's parameters too") {
    CHECK(with_sum(R"sh(
        shown() { jq -c '[.verified, .parameters.FAULT, .plan.split.splits, .plan.split.chunk]'; }
        splitplan plan --op sum --dim 1000 --tile 64 --splits 7 | splitplan run --kernel sum.json --plan - | shown
        splitplan tune --kernel sum.json --shape 1000 --splits 4 --parameter FAULT=8 >best.json
        splitplan bench --kernel sum.json --problems best.json | shown
        splitplan bench --kernel sum.json --plan best.json --format gbench --samples 4 |
            jq -c '[.benchmarks[] | select(.run_type == "iteration") | .name | split("/")[1]] | group_by(.) | map([.[0], length])'
        status splitplan run --kernel sum.json --plan best.json --splits 2
        status splitplan run --plan best.json
    )sh") == "[true,0,7,192]\n[true,8,4,256]\n[[\"kernel\",4],[\"splitplan\",4]]\n2\n2\n");
}

TEST_CASE("a refresh times the best few of a user's configurations again, with the source as it is") {
    CHECK(with_sum(R"sh(
        vary '.splits = [1, 2, 3, 4, 6, 8]'
        splitplan tune --kernel sum.json --shape 1000 --store s.db >tuned.json
        echo '// edited' >>place.hpp
        splitplan tune --kernel sum.json --refresh --store s.db | jq -c --slurpfile old tuned.json \
            '[.kernel.digest != $old[0].kernel.digest, [.candidates[].resumed], any(.candidates[]; .split.chunk == $old[0].plan.split.chunk)]'
        sqlite3 s.db "SELECT count(*) FROM timings WHERE record ->> 'kernel' IS NULL AND record ->> 'refreshed'"
        status splitplan tune --kernel base.json --refresh --store s.db --shape 5
    )sh") == "[true,[false,false,false,false],true]\n0\n2\n");
}

TEST_CASE("a mistake in a kernel file is named") {
    const auto cases = std::to_array<std::pair<std::string_view, std::string_view>>({
        {R"(.launches[0].grid = ["split"])", "grid: 'split' has the unknown name 'split'; did you mean 'splits'?"},
        {R"(.launches[0].grid = ["length / FAULT"])", "'length / FAULT' with FAULT = 0, length = 1000 has no value"},
        {R"(.launches[0].grid = ["length / 16"])", "'length / 16' with length = 1000 is 62.5, which is no whole"},
        {R"(.launches[0].grid = ["1 - length"])", "'1 - length' with length = 1000 is -999, but must be at least 1"},
        {R"(.launches[0].grid = ["2 +"])", "launches[0].grid: '2 +' is no expression"},
        {R"(.launches[0].arguments[2] = "i8: length")", "is 1000, but must be at most 127"},
        {R"(.launches[0].arguments[2] = "i64: length")", "refused: arguments"},
        {R"(del(.launches[0].arguments[2]))", "refused: arguments"},
        {R"(.launches[0].arguments[0] = "x")", "'x' is no buffer; use one of input, output, workspace"},
        {R"(.zeroed = ["input"])", "zeroed: 'input' is an input"},
        {R"(.parameters.length = 1)", "'length' already means something"},
        {R"(.restrictions = ["FAULT > 0"])", "no combination of the parameters keeps them all"},
        {R"(.restrictions = ["0 <= FAULT <= 8"])", "comparisons do not chain"},
        {R"(.launch = 1)", "did you mean 'launches'?"},
    });
    for (const auto& each : cases) {
        const std::string said = with_sum(fmt::format("vary '{}'; status splitplan run $sum; cat out err", each.first));
        INFO(said);
        CHECK(said.starts_with("2\nsplitplan: "));
        CHECK(contains(said, each.second));
    }
}

TEST_CASE("no output replaces a part of a user's kernel") {
    CHECK(with_sum(R"sh(
        before=$(cat sum.json sum.hip place.hpp)
        for file in sum.json sum.hip place.hpp; do
            status splitplan run $sum --output $file
            status splitplan tune $sum --store $file
            splitplan bench $sum 2>err >>$file || grep -c 'is an input too' err
        done | xargs
        [[ $before == "$(cat sum.json sum.hip place.hpp)" ]]
    )sh") == "2 2 1 2 2 1 2 2 1\n");
}

TEST_CASE("a custom kernel is checked against its first sound configuration, or against expected files") {
    CHECK(with_custom(R"sh(
        verdicts() { jq -sc 'map([.parameters.STYLE, .status, (.error // "" | .[0:16])])' out; }
        status splitplan sweep --kernel twice.json
        verdicts
        splitplan run --kernel twice.json --parameter STYLE=0 --output right.npy | jq -r .checked_against
        jq '.parameters.STYLE = [2, 0]' twice.json >other.json
        status splitplan sweep --kernel other.json --expect right.npy
        verdicts
        status splitplan run --kernel twice.json --expect right.npy --output right.npy
        status splitplan plan --op custom
    )sh") == R"(1
[[3,"wrong","element 42 of to"],[0,"ok",""],[1,"ok",""],[2,"wrong","element 99 of to"]]
first_configuration
1
[[2,"wrong","element 99 of to"],[0,"ok",""]]
2
2
)");
}

TEST_CASE("the example kernels are right") {
    CHECK(output_of(R"sh(
        cp "$source"/examples/kernels/* .
        jq '.sizes = {width: 70, height: 9}' stencil.json >small.json
        { splitplan run --kernel sum.json --shape 3x5000 --axes 1 --parameter WIDTH=4 --parameter UNROLL=3
          splitplan run --kernel split_k.json --m 3 --n 5 --k 1000 --splits 2 --parameter ROWS=2 --parameter COLUMNS=3
          splitplan run --kernel small.json --parameter TILE_X=3 --parameter TILE_Y=4; } | jq .verified
    )sh") == "true\ntrue\ntrue\n");
}

TEST_CASE("a user's attention kernel is held against the reference") {
    CHECK(output_of(R"sh(
        cat >attend.hip <<'END'
#include <hip/hip_fp16.h>
__global__ void attend(const __half* q, const __half* k, const __half* v, __half* output, int keys, float scale) {
    const int head = blockIdx.x, size = blockDim.x, part = threadIdx.x;
    float most = -1e30f, weights = 0, sum = 0;
    for (int key = head * keys; key < (head + 1) * keys - SKIPPED; ++key) {
        float score = 0;
        for (int at = 0; at < size; ++at) score += __half2float(q[head * size + at]) * __half2float(k[key * size + at]) * scale;
        const float next = fmaxf(most, score), kept = expf(most - next), weight = expf(score - next);
        weights = weights * kept + weight;
        sum = sum * kept + weight * __half2float(v[key * size + part]);
        most = next;
    }
    output[head * size + part] = __float2half(sum / weights);
}
END
        echo '{"source": "attend.hip", "parameters": {"SKIPPED": [0, 1]}, "launches": [{"name": "attend", "grid": "heads",
               "block": "head_dim", "arguments": ["q", "k", "v", "output", "i32: kv_len", "f32: scale"]}]}' >attend.json
        for skipped in 0 1; do
            status splitplan run --kernel attend.json --op attention --heads 2 --head-dim 64 --kv-len 50 --parameter SKIPPED=$skipped
        done
    )sh") == "0\n1\n");
}

} // namespace splitplan::test

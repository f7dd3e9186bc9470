// The key `count`, and `--total`.

#include "cli/cli.hpp"
#include "cli/script.hpp"

namespace splitplan::test {

namespace {

/// The two problems in `step` move 6148 and 260 bytes a call.
std::string with_step(std::string_view script) {
    return output_of(std::string(R"sh(
        cat >step <<'END'
{"name": "often", "op": "sum", "dim": 1536, "count": 32}
{"name": "once", "op": "sum", "dim": 64}
END
    )sh")
                         .append(script));
}

} // namespace

TEST_CASE("total: plan sums its estimates, each problem taken count times") {
    CHECK(with_step(R"sh(
        splitplan plan --problems step --device h100 --total >plans
        tail -1 plans | jq -c '.total | del(.time_us)'
        jq -s '32 * .[0].estimate.time_us + .[1].estimate.time_us - .[2].total.time_us | fabs < 0.001' plans
        jq -c '.problem | has("count")' plans | xargs
        splitplan plan --problems plans --total | cmp - plans
        splitplan check plans | jq .problem.count | xargs
        splitplan plan --problems step --count 2 --total | tail -1 | jq .total.calls
        tail -1 plans >total; status splitplan plan --problems total; cat err
    )sh") == R"({"bytes":196996,"calls":33,"problems":2,"calibrated":true}
true
true false false
32 null
34
2
splitplan: total: it holds no plan and no problem
)");
}

TEST_CASE("total: a table and CSV give each problem's part") {
    CHECK(with_step(R"sh(
        splitplan plan --problems step | jq -c '.estimate.time_us = if .problem.count then 3 else 4 end' >plans
        splitplan plan --problems plans --total --format table | awk '{print $1, $2, $3, $4, $5, $NF}'
        splitplan plan --problems plans --total --format csv >csv
        awk -F, '{print $1, $(NF - 2), $(NF - 1), $NF}' csv
        awk -F, '{print NF}' csv | uniq | wc -l
    )sh") == R"(name count total_bytes total_us share estimate_us
often 32 196736 96.0 0.960 3.0
once 1 260 4.0 0.040 4.0
total 33 196996 100.0 1.000 -
name total_bytes total_us share
often 196736 96.0 0.960
once 260 4.0 0.040
total 196996 100.0 1.000
1
)");
}

TEST_CASE("total: there is none that lacks a problem") {
    CHECK(with_step(R"sh(
        echo '{"op": "sum", "dim": 8, "splits": 0}' >>step
        status splitplan plan --problems step --total; wc -l <out; tail -1 err | cut -d, -f1
        status splitplan plan --problems step --total --format table; awk '{print $1, $5}' out | xargs
    )sh") == "2\n2\nsplitplan: total: left out\n2\nname share often - once -\n");
    check_bad_input("splitplan plan --dim 8 --count 0", "count: 0");
    check_bad_input("splitplan plan --dim 1Gi --count 1T --total", "overflows");
    check_bad_input("splitplan plan --dim 8 --total --explain", "total: contradicts explain");
    check_bad_input("splitplan bench --dim 8 --total --format gbench --backend emulator", "total:");
}

TEST_CASE("total: bench sums its medians, and the commands that read its records take them") {
    CHECK(with_step(R"sh(
        splitplan bench --problems step --total --plan-only --samples 1 >timed
        jq -s '32 * .[0].time_us + .[1].time_us - .[2].total.time_us | fabs < 0.001' timed
        tail -1 timed | jq -c '.total | [.bytes, .calls, .emulated]'
        jq -c 'del(.plan.problem.count)' timed | splitplan compare timed - | jq -r .verdict | xargs
        cat timed timed | splitplan report - | grep '^"steps"' | tr -d '}' | cut -d: -f2 | jq -c 'map(del(.[2]))'
        tail -2 timed | status splitplan report -; cut -d: -f4,5 err | cut -d';' -f1
    )sh") == "true\n[196996,33,true]\ninconclusive inconclusive\n[[0,2,196996],[2,4,196996]]\n"
             "2\n total: it sums 2 results, and 1 come before it\n");
}

TEST_CASE("total: a count is no part of a problem's identity") {
    CHECK(with_step(R"sh(
        for count in 1 7; do splitplan sweep --op sum --dim 64 --count $count --store store 2>err | jq .resumed; done
        for count in 1 7; do
            splitplan plan --op sum --dim 64 --count $count | splitplan export - | cksum
        done | uniq | wc -l
        for count in 1 7; do splitplan emit --op sum --dim 64 --count $count | grep -v '^//' | cksum; done | uniq | wc -l
    )sh") == "false\ntrue\n1\n1\n");
}

} // namespace splitplan::test

// What earlier releases stored stays in use.

#include "cli/script.hpp"

namespace splitplan::test {

TEST_CASE("a store of 0.2.0 gives its choice, and takes new rows") {
    CHECK(output_of(R"sh(
        sqlite3 old.db <"$source/tests/data/store-format-1.sql"
        splitplan merge --store new.db old.db | jq .added
        splitplan export new.db | grep -cF '{{151936, 8}, 32, 0, {33, 4608, 256, '
        splitplan compare old.db new.db | jq .new.time_us
        splitplan plan --op sum --shape 8x151936 --axes 1 --device h100 --store old.db |
            jq -c '[.choice.from, .split.splits, .choice.older == (.revision > 1)]'
        splitplan sweep --op dispatch --global 1 --local 64 --store old.db | jq .verified
    )sh") == "6\n1\n4.193\n[\"store\",33,true]\ntrue\n");
}

TEST_CASE("each choice of 0.2.1 is used unless today's kernel outruns it, and reading changes no store") {
    CHECK(output_of(R"sh(
        data=$source/tests/data/released-0.2.1
        cp "$data/store.db" .; chmod 444 store.db
        splitplan plan --problems "$data/problems.jsonl" --device h100 --store store.db >today
        jq -n --slurpfile old "$data/plans.jsonl" --slurpfile new today '
            def choice: [.choice.from, .choice.time_us, .split.splits, .split.chunk, .schedule];
            def outrun($us): (.choice.reason // "" | contains("stored plan took \($us) us")) and .estimate.time_us < 0.9 * $us;
            [$old, $new] | transpose | map(.[0].choice.time_us as $us | select((.[0] | choice) == (.[1] | choice) or (.[1] | outrun($us)))) | length'
        splitplan compare store.db "$data/tuned.jsonl" --fail-over 1% | jq '.change + 0' | xargs
        diff <(splitplan export store.db) <(splitplan export "$data/tuned.jsonl")
        splitplan export store.db | grep -c 'true}},'
        figures() { splitplan report "$1" | sed -n '/^{"about"/,/]}$/p' | jq -c '.subjects, (.rows[] | .[:8])'; }
        diff <(figures store.db) <(figures "$data/tuned.jsonl"); figures store.db | wc -l
        cmp store.db "$data/store.db"
    )sh") == "8\n0 0 0 0 0 0 0 0\n8\n9\n");
}

// It was tuned on the emulator, so the test gives its rows a GPU, and times that no kernel outruns.
TEST_CASE("each plan in a store of 0.3.0 can be chosen, and its tuning of a user's kernel resumes") {
    CHECK(output_of(R"sh(
        cp "$source"/tests/data/released-0.3.0/* .
        splitplan tune --kernel twice.json --device h100 --samples 2 --store store.db | jq -c '.candidates | map(.resumed)'
        sqlite3 store.db "DELETE FROM timings WHERE problem LIKE '%custom%'; UPDATE timings SET gpu = 'Test GPU'"
        decisions() { jq -c '[.split.splits, .split.chunk, .schedule]'; }
        for place in 0 1 2 3; do
            sqlite3 store.db "UPDATE timings SET time_us = 0.01 + 0.01 * abs($place -
                (SELECT count(*) FROM timings AS other WHERE other.problem = timings.problem AND other.rowid < timings.rowid))"
            splitplan plan --problems problems.jsonl --device h100 --store store.db
        done >chosen
        jq -r .choice.from chosen | uniq
        diff <(decisions <chosen | sort -u) <(sqlite3 store.db 'SELECT record FROM timings' | decisions | sort -u)
    )sh") == "[true,true]\nstore\n");
}

TEST_CASE("plan, export and compare all go by the newest rows") {
    CHECK(output_of(R"sh(
        sqlite3 old.db <"$source/tests/data/store-format-1.sql"
        # Times every plan again with another kernel; $1 is the new status and time.
        retime() {
            cp old.db new.db
            sqlite3 new.db "INSERT INTO timings SELECT problem, device, gpu, compiler, method, kernel || 'new', $1, record,
                '2030-01-01T00:00:00Z' FROM (SELECT *, json_extract(record, '$.split.splits') AS splits FROM timings)"
            echo $(splitplan plan --op sum --shape 8x151936 --axes 1 --device h100 --store new.db | jq .split.splits) \
                $(splitplan export new.db 2>err | sed -n 's/.*{{151936, 8}, [0-9]*, 0, {\([0-9]*\),.*/\1/p') \
                $(splitplan compare old.db new.db | jq -r '.verdict, .change')
        }
        retime "'ok', time_us + iif(splits = 49, 0.2, 0.5)"
        retime "iif(splits = 33, 'wrong', 'ok'), time_us"
    )sh") == "49 49 maybe_slower 0.058\n16 16 failed null\n");
}

} // namespace splitplan::test

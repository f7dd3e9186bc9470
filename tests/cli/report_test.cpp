#include "cli/cli.hpp"
#include "splitplan/json/plan.hpp"

#include <unistd.h>

namespace splitplan::test {

namespace {

constexpr std::string_view markup = "</script><!--<img src=x onerror=\"document.title='run'\">";

/// A record in the form of `sweep`'s, with a made-up time.
std::string record(std::string_view name, u64 splits, double time_us) {
    const Plan plan = plan_from(fmt::format(R"({{"op": "sum", "dim": 1536, "splits": {}}})", splits));
    return to_text({{"name", name},
                    {"parameters", {{"splits", splits}}},
                    {"verified", true},
                    {"time_us", time_us},
                    {"floor_us", 2},
                    {"bytes", 6148},
                    {"plan", plan_to_json(plan)}}) +
           '\n';
}

std::string records() {
    return record("slow", 1, 10) + record(markup, 2, 4) + record("fast", 4, 2.5) +
           R"({"name": "broken", "verified": false, "status": "faulted", "error": "<b>a fault</b>"})";
}

Json data_of(const std::string& page) {
    const std::string_view opening = "type=\"application/json\">";
    const std::size_t start = page.find(opening) + opening.size();
    return Json::parse(page.substr(start, page.find("</script>", start) - start));
}

} // namespace

TEST_CASE("a report holds its records as data, and refers to no other file") {
    const Outcome outcome = shell("splitplan report - --title '<i>'", records());
    REQUIRE(outcome.status == 0);
    for (const std::string_view part : {"<img", "<i>", "<b>", "<!--", "http:", "https:", "href", "@import"}) {
        CHECK_MESSAGE(!contains(outcome.out, part), part);
    }
    const Json data = data_of(outcome.out);
    CHECK(data["rows"].size() == 4);
    CHECK(data["rows"][1][0] == markup);
    CHECK(data["subjects"][0].back()["factor"] == 16);
}

TEST_CASE("report reads what bench prints, from several files, and reports the lines that are no results") {
    const Outcome outcome = shell(R"(splitplan bench --backend emulator --dim 1536 --samples 1 > a
                                     { splitplan plan --dim 8; cat; } > b; splitplan report a b)",
                                  record("good", 2, 4) + R"({"verified": true, "time_us": "<b>"})");
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "b: line 1: this is no timed result"));
    CHECK(contains(outcome.err, "b: line 3: time_us:"));
    const Json data = data_of(outcome.out);
    CHECK(data["rows"].size() == 2);
    CHECK(data["about"]["emulated"] == true);
    check_bad_input("splitplan report", "results: missing");
    check_bad_input("splitplan report /dev/null", "holds no result");
    check_bad_input("echo 1 > a; splitplan report a --output a", "an input too");
}

TEST_CASE("in a browser, a report draws its charts, keeps names as text, sorts and filters") {
    if (shell("command -v chromium").status != 0) {
        MESSAGE("skipped: it needs chromium");
        return;
    }
    const Outcome outcome =
        shell(fmt::format(R"(set -e; splitplan report - --output report.html
        cat >> report.html <<'END'
<script>
const names = () => [...document.querySelectorAll("#rows tr")].map((row) => row.cells[0].textContent);
const seen = {{markup: document.querySelectorAll("img, td b").length, legend: byId("splits-legend").textContent,
              dots: document.querySelector("#floor .dots").getAttribute("d").split("M").length - 1}};
[...document.querySelectorAll("th button")].find((button) => button.textContent.startsWith("Time")).click();
seen.sorted = names();
seen.step = [...document.querySelectorAll("#steps tbody tr")]
    .flatMap((row) => [row.cells[0].textContent, row.cells[5].textContent]);
seen.heading = document.querySelector("#steps h2").textContent;
byId("filter").value = "FAULT";
byId("filter").dispatchEvent(new Event("input"));
seen.filtered = names();
document.documentElement.textContent = "@@" + btoa(unescape(encodeURIComponent(JSON.stringify(seen)))) + "@@";
</script>
END
        timeout 120 chromium --headless {} --disable-gpu --no-first-run --disable-background-networking \
            --disable-component-update --user-data-dir=profile --dump-dom "file://$PWD/report.html" |
            sed -n 's/.*@@\(.*\)@@.*/\1/p' | base64 -d)",
                          geteuid() == 0 ? "--no-sandbox" : ""),
              records() + R"({"total": {"time_us": 12, "separate_us": 16.5, "bytes": 18444, "problems": 4}})");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const Json seen = Json::parse(outcome.out);
    CHECK(seen["markup"] == 0);
    CHECK(seen["dots"] == 3);
    CHECK(contains(seen["legend"].get<std::string>(), "factor: 16 splits"));
    CHECK(seen["sorted"] == Json{"fast", markup, "slow", "broken"});
    CHECK(seen["step"] == Json{"slow", "61%", markup, "24%", "fast", "15%"});
    CHECK(seen["heading"] == "A step of 12.00 µs as a chain, and 16.50 µs as separate calls");
    CHECK(seen["filtered"] == Json{"broken"});
}

} // namespace splitplan::test

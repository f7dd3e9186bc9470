#include "splitplan/json/numbers.hpp"
#include "support/support.hpp"

namespace splitplan::test {

TEST_CASE("sizes as people type them") {
    for (const char* const text :
         {"4096", " 4096 ", "+4096", "4096.0", "4.096e3", "4.096E+3", "4_096", "4k", "4K", "4Ki", "4 KiB"}) {
        CHECK(parse_size("n", text) == 4096);
    }
    CHECK(parse_size("n", "1.5M") == 1'572'864);
    CHECK(parse_size("n", "18446744073709551615") == ~u64{0});
    CHECK(parse_integer("n", "-2") == -2);
    CHECK_REFUSED(parse_size("dim", "-1"), "dim: '-1' is negative");
    CHECK_REFUSED(parse_size("dim", "1.5"), "fractional");
    CHECK_REFUSED(parse_size("dim", "18446744073709551616"), "overflows");
    CHECK_REFUSED(parse_size("dim", "1e30"), "overflows");
    CHECK_REFUSED(parse_size("dim", "9007199254740993.0"), "exact");
    for (const char* const text : {"", "abc", "nan", "4kB", "1,536", "0x10", "4 096", "1\n2"}) {
        CHECK_REFUSED(parse_size("dim", text), "not a number");
    }
}

TEST_CASE("every spelling of a problem has one canonical form") {
    const std::string canonical =
        text_of(problem_from(R"({"op": "argmax", "shape": [8, 4096], "axes": [1], "dtype": "bf16"})"));
    CHECK(text_of(problem_from(canonical)) == canonical);
    for (const char* const json : {
             R"({"op": "ArgMax", "shape": "8x4096", "axes": -1, "dtype": "BFloat16"})",
             R"({"op": "argmax", "shape": " 8 , 4096 ", "axes": "1", "dtype": "torch.bfloat16", "splits": null})",
             R"({"op": "argmax", "shape": "[8, 4096]", "axes": [-1], "dtype": "bf16", "strides": "4096,1"})",
             R"json({"op": "argmax", "shape": "(8, 4k)", "axes": "(1,)", "dtype": "bf16", "policy": "AUTO"})json",
             "\xEF\xBB\xBF{\"op\":\"argmax\",/**/\"shape\":[\"8\",4096.0],\r\n\"axes\":1,\"dtype\":\"bf16\"}",
         }) {
        CHECK(text_of(problem_from(json)) == canonical);
    }
    CHECK(problem_from(R"({"dim": 7, "dtype": "half"})") == problem_from(R"({"shape": 7, "dtype": "fp16"})"));
}

TEST_CASE("a bad problem is refused with its field") {
    for (const auto& [text, part] : std::initializer_list<std::pair<const char*, const char*>>{
             {R"({})", "shape: missing"},
             {R"([])", "not a JSON object"},
             {R"({"dim": 8, "shape": 8})", "contradicts dim"},
             {R"({"dim": 8, "max_split": 2})", "did you mean 'max_splits'?"},
             {R"({"dim": 8, "kv_len": 2})", "'kv_len'"},
             {R"({"dim": 8, "dim": 9})", "appears twice"},
             {R"({"dim": 8, "op": "summ"})", "did you mean 'sum'?"},
             {R"({"dim": 8, "dtype": "f33"})", "dtype:"},
             {R"({"dim": true})", "dim:"},
             {R"({"shape": [8, -1]})", "shape: '-1' is negative"},
             {R"({"shape": [[8]]})", "shape:"},
             {R"({"shape": "8xx4"})", "lacks a number"},
             {R"({"shape": "1,000,003"})", "separators"},
             {R"({"shape": "4Gx4Gx4G"})", "2^62"},
             {R"({"shape": "0x4Gx4Gx4G"})", "2^62"},
             {R"({"shape": "1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1"})", "rank 17"},
             {R"({"shape": [2, 3], "axes": []})", "axes: the list is empty"},
             {R"({"shape": [2, 3], "axes": [2]})", "axes: 2"},
             {R"({"shape": [2, 3], "axes": [1, -1]})", "twice"},
             {R"({"shape": [2, 3], "strides": [1]})", "strides:"},
             {R"({"shape": [2, 3], "strides": [-3, 1]})", "strides: '-3' is negative"},
             {R"({"shape": [9, 3], "strides": [18446744073709551615, 1]})", "strides:"},
             {R"({"shape": [2, 0], "op": "argmax"})", "empty axis"},
             {R"({"dim": 8)", "JSON:"},
         }) {
        const std::string json = text;
        const std::string_view expected = part;
        CAPTURE(json);
        CHECK_REFUSED(problem_from(json), expected);
    }
    CHECK_REFUSED(problem_from(std::string(100'000, '[')), "64 levels");
    CHECK_REFUSED(problem_from(std::string((16 << 20) + 1, ' ')), "16 MiB");
}

} // namespace splitplan::test

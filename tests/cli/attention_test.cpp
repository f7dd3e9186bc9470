#include "cli/cli.hpp"
#include "lib/base/host/npy.hpp"

#include <numeric>

namespace splitplan::test {

TEST_CASE("run takes attention's shape, pages and lengths from .npy files") {
    const Scratch scratch;
    const auto write = [&](const char* name, DType type, const std::vector<u64>& shape, const auto& values) {
        write_npy(scratch.path() / name, type, shape, std::as_bytes(std::span(values)));
    };
    // Three pages of two keys. All scores are zero, and a key's value is the number of its row in the pool.
    std::vector<float> values;
    for (int row = 0; row < 6; ++row) {
        values.insert(values.end(), 8, static_cast<float>(row));
    }
    write("q.npy", DType::f32, {1, 1, 8}, std::vector<float>(8));
    write("kv.npy", DType::f32, {3, 2, 1, 8}, values);
    write("lengths.npy", DType::i32, {1}, std::vector{3});
    write("table.npy", DType::i32, {1, 2}, std::vector{2, 0});
    write("outside.npy", DType::i32, {1, 2}, std::vector{2, 3});
    const std::string run = fmt::format("cd '{}'; splitplan run --backend emulator --op attention --input q.npy "
                                        "--input kv.npy --input kv.npy --input lengths.npy ",
                                        scratch.path().string());
    CHECK(json_from(run + "--input table.npy")["outputs"][0]["first_values"][0] == (4 + 5 + 0) / 3);
    check_bad_input(run + "--input outside.npy", "block table");
    check_bad_input(run + "--input table.npy --head-dim 16", "head_dim:");

    write("table64.npy", DType::i64, {1, 2}, std::vector<i64>{2, 0});
    write("table8.npy", DType::u8, {1, 2}, std::vector<std::uint8_t>{2, 0});
    write("huge.npy", DType::i64, {1, 2}, std::vector<i64>{2, i64{1} << 32});
    write("real.npy", DType::f32, {1, 2}, std::vector<float>{2, 0});
    write("lengths.npy", DType::i64, {1}, std::vector<i64>{3});
    for (const char* const table : {"table64.npy", "table8.npy"}) {
        CHECK(json_from(fmt::format("{}--input {}", run, table))["outputs"][0]["first_values"][0] == 3);
    }
    check_bad_input(run + "--input huge.npy", "'huge.npy' holds 4294967296, which does not fit");
    check_bad_input(run + "--input real.npy", "'real.npy' holds f32, but block_table must be i32");
}

TEST_CASE("input files that disagree are named, and no flag is blamed that was not given") {
    const Scratch scratch;
    const auto write = [&](const char* name, DType type, const std::vector<u64>& shape) {
        const u64 bytes = std::accumulate(shape.begin(), shape.end(), size_of(type), std::multiplies{});
        write_npy(scratch.path() / name, type, shape, std::vector<std::byte>(bytes));
    };
    write("q.npy", DType::f16, {1, 2, 8});
    write("k.npy", DType::f16, {1, 1, 4, 8});
    write("wide.npy", DType::f16, {1, 1, 4, 16});
    write("single.npy", DType::f32, {1, 1, 4, 8});
    write("raw.npy", DType::bf16, {1, 1, 4, 8});
    write("three.npy", DType::f16, {1, 3, 4, 8});
    for (const auto& [k, v, part] : std::initializer_list<std::array<const char*, 3>>{
             {"wide", "k", "'wide.npy' is (1, 1, 4, 16), but k must be (1, 1, 4, 8)"},
             {"single", "k", "'single.npy' holds f32, but k must be f16"},
             {"k", "raw", "'raw.npy' holds raw 2-byte items, but v must be f16"},
             {"q", "k", "'q.npy' has 3 axes; give k as"},
             {"three", "three", "'three.npy'"}}) {
        const std::string run = fmt::format(
            "cd '{}'; splitplan run --backend emulator --op attention --input q.npy --input {}.npy --input {}.npy",
            scratch.path().string(), k, v);
        check_bad_input(run, part);
        CHECK(!contains(shell(run).err, "leave"));
    }
}

TEST_CASE("bench shows what FlashAttention's split would cost") {
    const Json record =
        json_from("splitplan bench --backend emulator --op attention --heads 1 --head-dim 8 --kv-len 520");
    CHECK(record["verified"] == true);
    CHECK(record["policies"]["flash-attention"]["splits"] == 3);
}

} // namespace splitplan::test

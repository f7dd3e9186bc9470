#include "cli/cli.hpp"
#include "splitplan/io/npy.hpp"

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
}

TEST_CASE("bench shows what FlashAttention's split would cost") {
    const Json record =
        json_from("splitplan bench --backend emulator --op attention --heads 1 --head-dim 8 --kv-len 520");
    CHECK(record["verified"] == true);
    CHECK(record["policies"]["flash-attention"]["splits"] == 3);
}

} // namespace splitplan::test

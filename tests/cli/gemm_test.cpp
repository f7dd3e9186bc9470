#include "cli/cli.hpp"
#include "lib/base/host/npy.hpp"

namespace splitplan::test {

TEST_CASE("run takes gemm's sizes from .npy files") {
    const Scratch scratch;
    const auto write = [&](const char* name, const std::vector<u64>& shape, const std::vector<float>& values) {
        write_npy(scratch.path() / name, DType::f32, shape, std::as_bytes(std::span(values)));
    };
    write("x.npy", {1, 3}, {1, 2, 3});
    write("w.npy", {2, 3}, {1, 1, 1, 0, 0, -1});
    write("transposed.npy", {3, 2}, {1, 0, 1, 0, 1, -1});
    const std::string run =
        fmt::format("cd '{}'; splitplan run --backend emulator --op gemm --input x.npy ", scratch.path().string());
    CHECK(json_from(run + "--input w.npy")["outputs"][0]["first_values"] == Json::array({6, -3}));
    check_bad_input(run + "--input transposed.npy", "[n, k]");
    check_bad_input(run + "--input w.npy --n 3", "n:");
}

TEST_CASE("run takes quantised experts from .npy files, and refuses scales of another shape") {
    const Scratch scratch;
    const auto write = [&]<class T>(const char* name, DType type, const std::vector<u64>& shape,
                                    const std::vector<T>& values) {
        write_npy(scratch.path() / name, type, shape, std::as_bytes(std::span(values)));
    };
    constexpr std::uint16_t one = 0x3c00;
    constexpr std::uint16_t two = 0x4000;
    std::vector<std::uint16_t> x(64);
    x[0] = one;
    x[33] = two;
    std::vector<std::uint8_t> w(64, 0x88);
    w[32] = 0x0f; // The second expert's first two weights are 7 and -8,
    w[48] = 0x5f; // and those of its second group 7 and -3.
    write("x.npy", DType::f16, {1, 64}, x);
    write("w.npy", DType::u8, {2, 1, 32}, w);
    write("scales.npy", DType::f16, {2, 1, 2}, std::vector{one, one, one, two});
    write("flat.npy", DType::f16, {2, 2}, std::vector{one, one, one, two});
    write("ids.npy", DType::i32, {1, 2}, std::vector{1, 2});
    const std::string run = fmt::format(
        "cd '{}'; splitplan run --backend emulator --op gemm --input x.npy --input w.npy ", scratch.path().string());
    const Json result = json_from(run + "--weight-format int4 --input scales.npy --input ids.npy");
    CHECK(result["outputs"][0]["first_values"] == Json::array({7 - 2 * 3 * 2, 0}));
    CHECK(result["plan"]["problem"]["group_size"] == 32);
    check_bad_input(run + "--weight-format int4 --input flat.npy --input ids.npy", "scales");
    check_bad_input(run + "--input scales.npy --input ids.npy", "weight_format");
}

} // namespace splitplan::test

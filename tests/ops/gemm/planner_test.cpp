#include "lib/ops/gemm/tiling.hpp"
#include "splitplan/json/plan.hpp"
#include "splitplan/json/profile.hpp"
#include "support/random_gemm.hpp"
#include "support/support.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace splitplan::test {

namespace {

Plan plan_for(std::string_view fields, std::string_view device = "h100") {
    return plan_from(fmt::format(R"({{"op": "gemm", {}}})", fields), device);
}

/// Walks a tile's segments as the blocks would find them.
void check_segments(const gemm::Tiling& tiling, u64 tile) {
    const auto& line = tiling.line;
    REQUIRE(line.tile_segments(tile) <= tiling.most_segments);
    u64 covered = 0;
    for (u64 number = 0; number < line.tile_segments(tile); ++number) {
        const auto segment = line.tile_segment(tile, line.first_range(line.item(tile, line.k)) + number);
        REQUIRE((segment.begin == covered && segment.number == number));
        covered += segment.size;
    }
    CHECK(covered == line.k);
    CHECK(line.first_range(line.item(tile, line.k)) + line.tile_segments(tile) <= tiling.work_ranges);
}

} // namespace

TEST_CASE("gemm: every candidate for random problems covers each tile's K once, and survives being saved") {
    RandomGemm random(5, u64{1} << 36);
    for (const char* const device : {"h100", "mi300x", "rx7900xtx"}) {
        const Profile profile = load_profile(device);
        for (int number = 0; number < 150; ++number) {
            const Problem problem = number % 3 == 2 ? random.next_with_format_or_experts() : random.next();
            CAPTURE(text_of(problem));
            const std::vector<Candidate> candidates = list_candidates(problem, profile);
            const Candidate& candidate = candidates[random.below(candidates.size())];
            const gemm::Setting setting(problem.operation.as<gemm::Problem>(), problem.constraints, profile.device);
            const gemm::Tiling tiling = tile(setting, candidate.split, candidate.schedule.as<gemm::Schedule>());
            for (const u64 tile : {u64{0}, random.below(tiling.tiles), tiling.tiles - 1}) {
                check_segments(tiling, tile);
            }
            const Plan plan = make_plan(problem, profile.device, candidate);
            CHECK(plan_from_json(plan_to_json(plan)).launches == plan.launches);
        }
    }
}

TEST_CASE("gemm: every block size that a device takes can be planned") {
    for (const char* const device : {"h100", "mi300x", "rx7900xtx"}) {
        for (u64 threads = 64; threads <= 1024; threads += 64) {
            for (const char* const rest : {R"("dtype": "f32")", R"("batch_invariant": true)"}) {
                const Plan plan = plan_for(
                    fmt::format(R"("m": 64, "n": 9000, "k": 4099, "block_size": {}, {})", threads, rest), device);
                CHECK(plan.launches.front().block[0] == threads);
            }
        }
    }
}

TEST_CASE("gemm: K is split only where the tiles are too few") {
    CHECK(plan_for(R"("m": 4, "n": 20000, "k": 4096)").split.splits == 1);
    CHECK(plan_for(R"("m": 16, "n": 16, "k": 4000000)").launches.front().grid[0] >= 128);
    CHECK(plan_for(R"("m": 16, "n": 16, "k": 4000000, "max_workspace": 0)").split.splits == 1);
    CHECK(plan_for(R"("m": 16, "n": 16, "k": 4000000, "max_splits": 5)").split.splits <= 5);
}

TEST_CASE("gemm: the estimate has no cliff as m grows") {
    double before = 0;
    for (u64 m = 1; m <= 64; ++m) {
        const double time = plan_for(fmt::format(R"("m": {}, "n": 5120, "k": 3584)", m)).estimate.time_us;
        CHECK((m == 1 || time < 1.1 * before));
        before = time;
    }
}

TEST_CASE("gemm: wgmma is planned only where it can run, and batch_invariant keeps to one way of adding") {
    const auto schedule_for = [](std::string_view rest, std::string_view device = "h100") {
        return plan_for(fmt::format(R"("n": 5120, {})", rest), device).schedule.as<gemm::Schedule>();
    };
    CHECK(schedule_for(R"("m": 60, "k": 3584)").matrix == MatrixUnit::wgmma);
    CHECK(schedule_for(R"("m": 60, "k": 3584)", "a100").matrix == MatrixUnit::mma);
    CHECK(schedule_for(R"("m": 60, "k": 3585)").matrix == MatrixUnit::mma);
    CHECK(schedule_for(R"("m": 60, "k": 3584, "batch_invariant": true)").matrix == MatrixUnit::mma);
    CHECK(schedule_for(R"("m": 1, "k": 3584)").mainloop == gemm::Mainloop::direct);
    CHECK(schedule_for(R"("m": 1, "k": 3584, "batch_invariant": true)").mainloop == gemm::Mainloop::staged);
}

TEST_CASE("gemm: the plan reports tiles, padding and wave efficiency") {
    const Problem problem{.operation = gemm::Problem{5, 1000, 100, DType::f16}};
    const gemm::Schedule schedule{gemm::Sharing::per_tile, MatrixUnit::mma, 3, 16, 64, 2, 128, 1, Finish::none};
    const Json json = plan_to_json(make_plan(problem, load_profile("h100").device, {{100, 1, 100, 100}, schedule}));
    CHECK(json["tiles"]["count"] == 2 * 63);
    CHECK(json["tiles"]["m"]["padding"] == 1);
    CHECK(json["tiles"]["n"]["padding"] == 8);
    CHECK(json["tiles"]["k"]["padding"] == 28);
    CHECK(json["wave_efficiency"].get<double>() == doctest::Approx(126.0 / 132).epsilon(1e-3));
}

TEST_CASE("gemm: each weight format has the buffers that its checkpoints have") {
    const auto buffers_for = [](std::string_view fields) {
        std::string text;
        for (const Buffer& buffer :
             buffers_of(plan_for(fmt::format(R"("m": 3, "n": 200, "k": 384, {})", fields)).problem)) {
            text += fmt::format("{} {} {}; ", buffer.name, name_of(buffer.dtype), fmt::join(buffer.shape, "x"));
        }
        return text;
    };
    CHECK(buffers_for(R"("out_dtype": "f32")") == "x f16 3x384; w f16 200x384; y f32 3x200; ");
    CHECK(buffers_for(R"("weight_format": "fp8")") == "x f16 3x384; w f8e4m3 200x384; y f16 3x200; scales f32 200x1; ");
    CHECK(contains(buffers_for(R"("weight_format": "int8")"), "w i8 200x384; y f16 3x200; scales f32 200x1; "));
    CHECK(contains(buffers_for(R"("weight_format": "fp8_block")"), "scales f32 2x3; "));
    CHECK(contains(buffers_for(R"("weight_format": "int4")"), "w u8 200x192; y f16 3x200; scales f16 200x3; "));
    CHECK(contains(buffers_for(R"("weight_format": "nvfp4")"), "scales f8e4m3 200x24; "));
    CHECK(buffers_for(R"("weight_format": "mxfp4", "experts": 8, "top_k": 2, "x_per_expert": true)") ==
          "x f16 3x2x384; w u8 8x200x192; y f16 3x2x200; scales u8 8x200x12; expert_ids i32 3x2; ");
}

TEST_CASE("gemm: only the experts that are chosen count as bytes moved") {
    const auto bytes_for = [](u64 m) {
        return bytes_moved(gemm::Problem{.m = m, .n = 100, .k = 1000, .experts = 8, .top_k = 2});
    };
    constexpr u64 expert = 200'000;
    constexpr u64 token = 2000 + 2 * (200 + 4);
    CHECK(bytes_for(1) == 2 * expert + token);
    CHECK(bytes_for(3) == 5 * expert + 3 * token); // 8 (1 - (3/4)^3) is 4.6.
    CHECK(bytes_for(99) == 8 * expert + 99 * token);
}

TEST_CASE("gemm: keys that do not suit the weight format or the experts are refused by name") {
    const auto plan_with = [](std::string_view fields) {
        return plan_for(fmt::format(R"("m": 9, "n": 8, {})", fields));
    };
    CHECK_REFUSED(plan_with(R"("k": 192, "weight_format": "int4")"), "k: 192 is no multiple of 128");
    CHECK_REFUSED(plan_with(R"("k": 48, "weight_format": "mxfp4")"), "k: 48 is no multiple of 32");
    CHECK_REFUSED(plan_with(R"("k": 64, "weight_format": "int4", "group_size": 0)"), "group_size:");
    CHECK_REFUSED(plan_with(R"("k": 64, "weight_format": "mxfp4", "group_size": 64)"), "group_size:");
    CHECK_REFUSED(plan_with(R"("k": 64, "weight_format": "fp8", "dtype": "f32")"), "dtype:");
    CHECK_REFUSED(plan_with(R"("k": 64, "weight_format": "fp8", "weight_scale": 2)"), "weight_scale:");
    CHECK_REFUSED(plan_with(R"("k": 64, "weight_format": "nvfp4", "weight_scale": 0)"), "weight_scale:");
    CHECK_REFUSED(plan_with(R"("k": 512, "weight_format": "int4", "chunk": 96)"), "align:");
    CHECK_REFUSED(plan_with(R"("k": 64, "out_dtype": "bf16")"), "out_dtype:");
    CHECK_REFUSED(plan_with(R"("k": 64, "top_k": 2)"), "top_k: it needs experts");
    CHECK_REFUSED(plan_with(R"("k": 64, "experts": 4)"), "top_k:");
    CHECK_REFUSED(plan_with(R"("k": 64, "experts": 2049, "top_k": 1)"), "experts:");
    CHECK_REFUSED(plan_with(R"("k": 64, "experts": 4, "top_k": 1000)"), "limit of 8192");
}

TEST_CASE("gemm: the most experts and choices can be planned on every kind of device") {
    for (const char* const device : {"h100", "mi300x", "rx7900xtx"}) {
        for (const char* const rest : {R"("dtype": "f32")", R"("weight_format": "nvfp4", "batch_invariant": true)"}) {
            const Plan plan = plan_for(
                fmt::format(R"("m": 1024, "n": 512, "k": 8192, "experts": 2048, "top_k": 8, {})", rest), device);
            CHECK(plan.launches.front().shared_bytes <= plan.device.max_shared_bytes);
        }
    }
}

TEST_CASE("gemm: bad problems and edited schedules are refused by name") {
    CHECK_REFUSED(plan_for(R"("m": 1, "n": 1)"), "k");
    CHECK_REFUSED(problem_from(R"({"m": 1, "n": 1, "k": 1})"), "give op, such as gemm");
    CHECK_REFUSED(plan_for(R"("m": 1, "n": 1, "k": 1, "dtype": "i8")"), "dtype:");
    CHECK_REFUSED(plan_for(R"("m": 1, "n": 4294967296, "k": 4294967296)"), "2^62");
    CHECK_REFUSED(plan_for(R"("m": 1, "n": 1, "k": 9000, "splits": 4, "max_workspace": 8)"), "max_workspace:");
    const Json direct = plan_to_json(plan_for(R"("m": 2, "n": 256, "k": 7168)"));
    const Json staged = plan_to_json(plan_for(R"("m": 24, "n": 4096, "k": 7169)"));
    const Json grouped = plan_to_json(plan_for(R"("m": 64, "n": 4096, "k": 7168)"));
    const auto edited = [](Json plan, const char* pointer, const Json& value) {
        plan[Json::json_pointer(pointer)] = value;
        return plan;
    };
    for (const Json& sound : {direct, staged, grouped}) {
        for (const char* const key : {"tile_m", "tile_n", "block_size", "slices", "step", "unroll"}) {
            for (const u64 value : {u64{0}, u64{1} << 32, ~u64{0}}) {
                CHECK_REFUSED(plan_from_json(edited(sound, fmt::format("/schedule/{}", key).c_str(), value)), "");
            }
        }
    }
    CHECK_REFUSED(plan_from_json(edited(direct, "/schedule/feed", "streamed")), "feed");
    CHECK_REFUSED(plan_from_json(edited(grouped, "/schedule/feed", "direct")), "wgmma takes a staged mainloop");
    CHECK_REFUSED(plan_from_json(edited(grouped, "/schedule/slices", 2)), "one slice");
    CHECK_REFUSED(plan_from_json(edited(grouped, "/device/architecture", "sm_100a")), "no such matrix unit");
}

} // namespace splitplan::test

// The assembler may move a load of data that it takes for constant, so the order is checked in the machine code.

#include "lib/planner/operations.hpp"
#include "splitplan/plan/planning.hpp"
#include "support/compile_target.hpp"

#include <regex>

namespace splitplan::test {

TEST_CASE("with overlap, no kernel touches memory before it has waited") {
    if (!compile_profile().device.early_launch) {
        return;
    }
    if (!has_nvdisasm()) {
        MESSAGE("skipped: no nvdisasm");
        return;
    }
    const std::regex access(R"(\b(LDG|LDGSTS|STG|ATOMG|REDG?|UBLKCP|UTMALDG)\b)");
    for (const OperationType* const type : operation_types()) {
        Problem problem = type->examples().front();
        problem.overlap = true;
        Plan plan = make_plan(problem, compile_profile());
        plan.launches.resize(1);
        CAPTURE(text_of(plan));
        const std::string text = disassemble(compile(plan));
        const std::size_t wait = text.find("ACQBULK");
        REQUIRE(wait != std::string::npos);
        CHECK_FALSE(std::regex_search(text.substr(0, wait), access));
        CHECK(std::regex_search(text.substr(wait), access));
    }
}

} // namespace splitplan::test

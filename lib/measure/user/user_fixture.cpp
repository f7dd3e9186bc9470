#include "lib/measure/user/user_fixture.hpp"

#include "lib/reference/matching.hpp"

#include <algorithm>

namespace splitplan {

namespace {

HostBuffers copies_of(const HostBuffers& buffers) {
    HostBuffers copies;
    std::ranges::transform(buffers, std::back_inserter(copies), copy_of);
    return copies;
}

} // namespace

UserFixture::UserFixture(const Session& session, const Sampler& sampler, const Profile& profile, const Problem& problem,
                         const UserKernel& kernel)
    : Fixture(session, sampler, problem, copies_of(kernel.inputs), {.seed = kernel.seed, .margin = GuardZones::bytes}),
      kernel_(kernel), problem_(problem), buffers_(buffers_of(problem_)),
      guards_(session, profile, buffers_, testbed().device()) {
    if (!kernel.expected.empty()) {
        testbed().judge_by(
            make_matching_reference(buffers_, copies_of(kernel.expected), kernel.tolerance, "the expected file"));
    }
}

// An element that it does not write keeps the poison of the last run, which the next check's first run does not have.
void UserFixture::adopt_outputs(const Plan& plan, const UserProgram& program) {
    testbed().judge_by(make_matching_reference(buffers_, {}, std::nullopt, ""));
    find_user_error(plan, program, Check::quick);
    testbed().judge_by(
        make_matching_reference(buffers_, outputs(), kernel_.tolerance, "a run of the first configuration"));
}

std::optional<std::string> UserFixture::find_user_error(const Plan& plan, const UserProgram& program, Check check) {
    Subject subject = program.subject();
    subject.before_probes = [this] { guards_.require_inputs_unchanged(); };
    auto error = find_error(plan, subject, check);
    guards_.require_intact();
    program.workspace_zones().require_intact();
    return error;
}

HostBuffers UserFixture::outputs() {
    HostBuffers copies;
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
        if (buffers_[at].access == Access::write) {
            copies.push_back(copy_of(testbed().host()[at]));
        }
    }
    return copies;
}

} // namespace splitplan

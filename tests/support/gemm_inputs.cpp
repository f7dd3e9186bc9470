#include "support/gemm_inputs.hpp"

#include "lib/reference/elements.hpp"

namespace splitplan::test {

std::vector<double> multiply(const Plan& plan, const std::vector<std::vector<double>>& inputs) {
    constexpr std::size_t y_buffer = 2;
    const std::vector<Buffer> buffers = buffers_of(plan.problem);
    HostBuffers stored;
    for (const Buffer& buffer : buffers) {
        if (buffer.access == Access::read) {
            const std::vector<double>& values = inputs.at(stored.size());
            Codec<double>(buffer.dtype)
                .write(values.data(), values.size(), stored.emplace_back(bytes_of(buffer.dtype, values.size())).data());
        }
    }
    Testbed testbed(target().session, plan.problem, std::move(stored));
    const auto error = testbed.find_error(plan, Program(target().session, plan), Testbed::least_probes);
    CHECK_MESSAGE(!error, error.value_or(""), " in ", text_of(plan));
    std::vector<double> y(buffers[y_buffer].bytes / size_of(buffers[y_buffer].dtype));
    Codec<double>(buffers[y_buffer].dtype).read(testbed.host()[y_buffer].data(), 1, y.size(), y.data());
    return y;
}

} // namespace splitplan::test

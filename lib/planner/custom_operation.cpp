#include "lib/planner/custom_operation.hpp"

#include "lib/base/datum.hpp"
#include "lib/base/keys.hpp"
#include "lib/ops/operation_type.hpp"

#include <algorithm>

namespace splitplan {

namespace custom {

namespace {

/// In the order of `Access`.
constexpr auto access_names = std::to_array<std::string_view>({"in", "out"});

struct Tensor {
    std::string name;
    Access access = Access::read;
    DType dtype = DType::f32;
    std::vector<u64> shape;

    bool operator==(const Tensor&) const = default;
};

struct Problem {
    std::vector<Tensor> tensors;
};

const OperationType& operation_type(std::type_identity<Problem> /*tag*/) { return custom_operation_type(); }

Tensor read_tensor(const Keys& keys) {
    keys.allow_only(std::to_array<std::string_view>({"name", "dtype", "shape", "access"}));
    Tensor tensor{keys.need("name", &Keys::text),
                  static_cast<Access>(find_name("access", keys.need("access", &Keys::text), access_names)),
                  keys.need("dtype", &Keys::dtype), keys.need("shape", &Keys::sizes)};
    if (dense_buffer(tensor.name, tensor.access, tensor.dtype, tensor.shape).bytes > max_tensor_bytes) {
        refuse("shape: {} is past the limit of {} bytes", in_quotes(tensor.name), max_tensor_bytes);
    }
    return tensor;
}

class CustomType final : public OperationType {
public:
    CustomType() {
        names = {&custom_op, 1};
        revision = 1;
    }

    [[nodiscard]] Operation default_problem() const override { return Problem{}; }
    [[nodiscard]] bool equal(const Operation& a, const Operation& b) const override {
        return a.as<Problem>().tensors == b.as<Problem>().tensors;
    }
    [[nodiscard]] Operation completed(const Operation& operation) const override { return operation; }

    [[nodiscard]] std::vector<Buffer> buffers(const Operation& operation) const override {
        std::vector<Buffer> all;
        for (const Tensor& tensor : operation.as<Problem>().tensors) {
            all.push_back(dense_buffer(tensor.name, tensor.access, tensor.dtype, tensor.shape));
        }
        return all;
    }

    [[nodiscard]] u64 traffic(const Operation& operation) const override {
        u64 bytes = 0;
        for (const Buffer& buffer : buffers(operation)) {
            bytes = saturating_add(bytes, buffer.bytes);
        }
        return bytes;
    }

    [[nodiscard]] Operation read(std::string_view /*op*/, const Keys& keys) const override {
        Problem problem;
        keys.for_each_object("buffers", "buffer", [&](const Keys& each) {
            Tensor tensor = read_tensor(each);
            if (tensor.name == "workspace" || std::ranges::count(problem.tensors, tensor.name, &Tensor::name) != 0) {
                refuse("name: {} is taken; give each buffer its own", in_quotes(tensor.name));
            }
            problem.tensors.push_back(std::move(tensor));
        });
        if (std::ranges::count(problem.tensors, Access::write, &Tensor::access) == 0) {
            refuse(R"(buffers: none is written, so nothing can be checked; give one "access": "out")");
        }
        return problem;
    }

    [[nodiscard]] Properties write(const Operation& operation) const override {
        Data tensors;
        for (const Tensor& tensor : operation.as<Problem>().tensors) {
            tensors.emplace_back(Properties{{"name", tensor.name},
                                            {"dtype", tensor.dtype},
                                            {"shape", tensor.shape},
                                            {"access", access_names[static_cast<std::size_t>(tensor.access)]}});
        }
        return {{"op", custom_op}, {"buffers", std::move(tensors)}};
    }

    // NOLINTBEGIN(readability-named-parameter): none is used.
    [[nodiscard]] std::vector<InMode<Operation>> modes(const Operation&) const override { return {}; }
    [[nodiscard]] std::optional<ByteMove> runtime_call(const Operation&) const override { return {}; }
    [[nodiscard]] std::optional<u64> split_length(const Operation&) const override { return {}; }
    [[nodiscard]] std::optional<Tiles> tiles(const Operation&) const override { return {}; }
    [[nodiscard]] std::vector<u64> tile(const Plan&) const override { return {}; }
    [[nodiscard]] Constraints split_constraints(const splitplan::Problem& problem) const override {
        return problem.constraints;
    }
    [[nodiscard]] Properties write_schedule(const Schedule&) const override { return {}; }
    [[nodiscard]] Properties describe(const Plan&) const override { return {}; }

    [[nodiscard]] std::vector<Candidate> listed(const splitplan::Problem&, const Profile&) const override {
        refuse_custom();
    }
    [[nodiscard]] Candidate fastest(const splitplan::Problem&, const Profile&) const override { refuse_custom(); }
    [[nodiscard]] Work work(const splitplan::Problem&, const Profile&, const Candidate&) const override {
        refuse_custom();
    }
    [[nodiscard]] Operation drawn_problem(u64, Draws&) const override { refuse_custom(); }
    [[nodiscard]] Lowered lowered(const Plan&) const override { refuse_custom(); }
    [[nodiscard]] Schedule read_schedule(const Keys&) const override { refuse_custom(); }
    [[nodiscard]] u64 batch(const Operation&) const override { refuse_custom(); }
    [[nodiscard]] Operation resized(const Operation&, u64) const override { refuse_custom(); }
    [[nodiscard]] Lowered lowered_for_batch(const Plan&, u64) const override { refuse_custom(); }
    // NOLINTEND(readability-named-parameter)
};

} // namespace

} // namespace custom

const OperationType& custom_operation_type() {
    static const custom::CustomType type;
    return type;
}

void refuse_custom() {
    refuse("op: splitplan has no kernel for 'custom'; give your own to run, bench, tune or sweep with --kernel FILE");
}

} // namespace splitplan

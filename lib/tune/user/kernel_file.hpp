#pragma once

// The file that `--kernel` names. docs/own-kernel.md describes it.

#include "lib/tune/user/expression.hpp"
#include "splitplan/json/document.hpp"
#include "splitplan/plan/plan.hpp"

namespace splitplan {

struct KernelFile {
    struct Parameter {
        std::string name;
        std::vector<i64> values;
    };

    /// The name of a buffer, or else a number.
    struct Argument {
        std::string buffer;
        DType type = DType::i64;
        std::optional<Expression> number;
    };

    struct Step {
        std::string name;
        std::vector<Expression> grid;
        std::vector<Expression> block;
        Expression shared_bytes;
        std::vector<Argument> arguments;
    };

    std::filesystem::path source;
    std::string op;                  ///< Empty if it names none.
    std::optional<DType> dtype;      ///< The only one that the source is written for.
    std::optional<Operation> custom; ///< With its buffers.
    std::optional<double> tolerance;
    Scope sizes;
    std::vector<Parameter> parameters;
    std::vector<u64> splits; ///< To try in the place of the model's.
    std::vector<Expression> restrictions;
    Expression align;
    Expression workspace;
    std::vector<std::string> zeroed;
    std::vector<Step> launches;
    std::string call_text; ///< The keys that say how the source is called.

    /// Those of the workspace and the launches.
    [[nodiscard]] std::vector<const Expression*> call_expressions() const;
};

KernelFile read_kernel_file(const std::string& path);

/// The parameters, with other values for those that settings such as `BLOCK=128,256` name.
std::vector<KernelFile::Parameter> with_settings(std::vector<KernelFile::Parameter> parameters,
                                                 std::span<const std::string> settings);

} // namespace splitplan

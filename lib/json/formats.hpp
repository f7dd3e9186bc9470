#pragma once

// One include for each entry of `Operations`.

#include "splitplan/json/attention/format.hpp"
#include "splitplan/json/dispatch/format.hpp"
#include "splitplan/json/gemm/format.hpp"
#include "splitplan/json/reduce/format.hpp"
#include "splitplan/json/transfer/format.hpp"

namespace splitplan {

/// Calls `function.template operator()<Op>()` for each operation.
template <class Function>
void for_each_operation(Function function) {
    [&]<class... Ops>(OperationList<Ops...>) { (function.template operator()<Ops>(), ...); }(Operations{});
}

} // namespace splitplan

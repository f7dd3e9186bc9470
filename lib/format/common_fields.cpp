#include "lib/format/common_fields.hpp"

#include "lib/planner/operations.hpp"
#include "lib/planner/stated_kernel.hpp"

namespace splitplan {

namespace {

/// The names of all operations, or of those that split an axis.
std::vector<std::string_view> op_names(bool only_splitting) {
    std::vector<std::string_view> names;
    for (const OperationType* const type : operation_types()) {
        if (type->splits_axis || !only_splitting) {
            names.insert(names.end(), type->names.begin(), type->names.end());
        }
    }
    return names;
}

/// The plain question, which has no `op`, gets MIGraphX's rule, unless that would take no notice of what it asks.
void default_policy(const Keys& keys, Constraints& constraints) {
    if (keys.has("op")) {
        return;
    }
    if (constraints.splits || constraints.chunk) {
        constraints.policy = Policy::padded;
    } else if (!states_kernel(constraints)) {
        constraints.policy = Policy::factor;
    }
}

/// `none` is no choice of the user's, so it is not offered; `complete` says why to one who gives it.
Names offered_finishes() { return names_of(Finish{}).subspan(1); }

void read_finish(const Keys& keys, Constraints& constraints) {
    if (const std::string name = keys.need("finish", &Keys::text); canonical_name(name) != name_of(Finish::none)) {
        static_cast<void>(find_name("finish", name, offered_finishes()));
    }
    constraints.finish = keys.choice<Finish>("finish");
}

void read_tile(const Keys& keys, Constraints& constraints) {
    constraints.tile = keys.need("tile", &Keys::sizes);
    if (constraints.tile.empty()) {
        refuse("tile: the list is empty; give a size, or leave it out");
    }
}

void read_count(const Keys& keys, Problem& problem) {
    problem.count = keys.need("count", &Keys::size);
    if (problem.count == 0) {
        refuse("count: 0 is no number of calls; give 1 or more, or leave the problem out");
    }
}

} // namespace

const Field& op_field() {
    static const std::vector<std::string_view> names = op_names(false);
    static const Field field{"op", "OP", "The operation. Without it: a sum under 'factor', or 'padded' with --splits",
                             FieldType::choice, names};
    return field;
}

const FieldList<Problem>& label_fields() {
    static const FieldList<Problem> fields{
        FieldOf("name", &Problem::name, "A label for the output"),
        FieldOf("device", &Problem::device, "A built-in profile or its architecture, a profile's path or 'local'")
            .shown_as("DEVICE"),
        FieldOf("count", &Problem::count, "Its calls in one step, which only --total and reports use (default: 1)")
            .read_by(read_count)
            .printed_unless_default(),
        FieldOf("overlap", &Problem::overlap, "Start while the kernel before it ends, where the GPU can")
            .printed_unless_default(),
    };
    return fields;
}

const FieldList<Constraints>& constraint_fields() {
    static const std::vector<std::string_view> splitting = op_names(true);
    static const FieldList<Constraints> fields{
        FieldOf("policy", &Constraints::policy,
                "auto (the cost model), factor (MIGraphX's rule), padded, none or flash-attention")
            .shown_as("POLICY")
            .or_else(default_policy)
            .only_for(splitting),
        FieldOf("splits", &Constraints::splits, "Exactly this many splits").only_for(splitting),
        FieldOf("chunk", &Constraints::chunk, "Exactly this many elements a split").only_for(splitting),
        FieldOf("min_size", &Constraints::min_size,
                "The least chunk. Under 'factor' a stopping threshold, 128 by default")
            .only_for(splitting),
        FieldOf("max_splits", &Constraints::max_splits,
                "The most splits; 0 is no limit. Under 'factor' a stopping threshold, 16 by default")
            .only_for(splitting),
        FieldOf("align", &Constraints::align, "Chunks are multiples of this").only_for(splitting),
        FieldOf("block_size", &Constraints::block_size, "Threads a block"),
        FieldOf("max_workspace", &Constraints::max_workspace, "The most workspace").shown_as("BYTES"),
        FieldOf("finish", &Constraints::finish, "Who merges several splits: single_launch or second_launch")
            .shown_as("FINISH")
            .offering(offered_finishes())
            .read_by(read_finish)
            .only_for(splitting),
        FieldOf("batch_invariant", &Constraints::batch_invariant,
                "Keep a row's result the same, bit for bit, whatever batch it is in"),
        FieldOf("variable_batch", &Constraints::variable_batch,
                "Serve any leading size (rows, m or batch) up to the problem's")
            .printed_unless_default()
            .only_for(splitting),
        FieldOf("tile", &Constraints::tile,
                "Plan for your own kernel: [a block's outputs x] the elements of the axis that it has in flight")
            .read_by(read_tile)
            .written_by([](const Constraints& all) { return all.tile.empty() ? Datum() : Datum(all.tile); })
            .printed_if(states_kernel)
            .only_for(splitting),
        FieldOf("blocks_per_cu", &Constraints::blocks_per_cu,
                "Plan for your own kernel: the blocks of it that a compute unit holds at once")
            .printed_if(states_kernel)
            .only_for(splitting),
    };
    return fields;
}

} // namespace splitplan

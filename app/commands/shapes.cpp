#include "app/commands/all.hpp"
#include "app/output.hpp"
#include "lib/base/numbers.hpp"
#include "lib/format/input.hpp"
#include "lib/models/problems.hpp"
#include "lib/tune/range.hpp"

#include <nlohmann/json.hpp>

namespace splitplan::app {

namespace {

constexpr u64 usual_context = 4096;

constexpr Option draft_tokens_option{.name = "draft_tokens",
                                     .value = "N",
                                     .help = "Speculative tokens that each sequence verifies beside its own",
                                     .usual = "0",
                                     .most = model::most_draft_tokens};
constexpr Option page_size_option{.name = "page_size",
                                  .value = "N",
                                  .help = "Tokens in a page of the cache (default: the cache is not paged)",
                                  .least = 1,
                                  .most = u64{1} << 20};

constexpr auto shapes_columns = std::to_array<Column>({
    {"name", "/name"},
    {"op", "/op"},
    {"dtype", "/dtype"},
    {"m", "/m"},
    {"n", "/n"},
    {"k", "/k"},
    {"batch", "/batch"},
    {"heads", "/heads"},
    {"kv_heads", "/kv_heads"},
    {"head_dim", "/head_dim"},
    {"kv_len", "/kv_len"},
    {"window", "/window"},
    {"shape", "/shape"},
    {"count", "/count"},
    {"experts", "/experts", ColumnKind::remark},
    {"top_k", "/top_k", ColumnKind::remark},
    {"x_per_expert", "/x_per_expert", ColumnKind::remark},
    {"weight_format", "/weight_format", ColumnKind::remark},
    {"group_size", "/group_size", ColumnKind::remark},
    {"out_dtype", "/out_dtype", ColumnKind::remark},
    {"q_len", "/q_len", ColumnKind::remark},
    {"v_head_dim", "/v_head_dim", ColumnKind::remark},
    {"latent", "/latent", ColumnKind::remark},
    {"sinks", "/sinks", ColumnKind::remark},
    {"kv_dtype", "/kv_dtype", ColumnKind::remark},
    {"page_size", "/page_size", ColumnKind::remark},
    {"axes", "/axes", ColumnKind::remark},
    {"scale", "/scale", ColumnKind::remark},
    {"softcap", "/softcap", ColumnKind::remark},
    {"eps", "/eps", ColumnKind::remark},
});

const model::Family* read_like(const Arguments& arguments) {
    const auto like = arguments.text("like");
    if (!like) {
        return nullptr;
    }
    const model::Family* const family = model::find_family(canonical_name(*like));
    if (family == nullptr) {
        refuse("like: {} is not a type that splitplan knows; {}", in_quotes(*like),
               suggest(*like, model::known_types()));
    }
    return family;
}

model::Overrides read_overrides(const Arguments& arguments) {
    return {.like = read_like(arguments),
            .dtype = parse_if_given("dtype", arguments.text("dtype"), parse_dtype),
            .weights = arguments.choice<model::WeightFormat>("weight_format"),
            .kv_dtype = parse_if_given("kv_dtype", arguments.text("kv_dtype"), parse_dtype)};
}

model::Decoder read_model(const Arguments& arguments) {
    const model::Overrides overrides = read_overrides(arguments);
    std::filesystem::path path = arguments.text("model").value_or("");
    if (path.empty()) {
        refuse("model: missing; name a Hugging Face config.json, its folder, or - for standard input");
    }
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        path /= "config.json";
    }
    const auto folder = Input::is_standard(path.native()) ? std::nullopt : std::optional(path.parent_path());
    model::Decoder decoder =
        parse_file("model", path, [&](std::streambuf& bytes) { return model::read_decoder(bytes, folder, overrides); });
    if (const DType cache = decoder.kv_dtype.value_or(decoder.dtype);
        cache != decoder.dtype && cache != DType::f8e4m3 && cache != DType::f8e4m3fnuz) {
        refuse("kv_dtype: no cache is held in {} here; give f8e4m3, f8e4m3fnuz or the model's {}", name_of(cache),
               name_of(decoder.dtype));
    }
    decoder.type = arguments.text("name").value_or(decoder.type);
    return decoder;
}

std::vector<model::Parallelism> read_parallelism(const Arguments& arguments, const model::Decoder& decoder) {
    const std::vector<u64> expert_counts = parse_distinct_sizes("ep", arguments.all("ep"), 1);
    std::vector<model::Parallelism> all;
    for (const u64 tensor : parse_distinct_sizes("tp", arguments.all("tp"), 1)) {
        for (const u64 expert : expert_counts) {
            all.emplace_back(model::Parallelism{tensor, expert}).check(decoder);
        }
    }
    return all;
}

Status shapes_main(const Arguments& arguments) {
    RecordWriter writer(output_format(arguments), shapes_columns, false);
    const model::Decoder decoder = read_model(arguments);
    const std::vector<u64> batches = parse_distinct_sizes("batch", arguments.all("batch"), 1);
    const std::vector<u64> contexts = parse_distinct_sizes(
        "context", arguments.all("context"), std::min(usual_context, decoder.max_context.value_or(usual_context)));
    const std::vector<model::Parallelism> parallelisms = read_parallelism(arguments, decoder);
    model::Step step{.contexts = contexts, .draft_tokens = arguments.size(draft_tokens_option)};
    if (arguments.text(page_size_option.name)) {
        step.page_size = arguments.size(page_size_option);
    }
    if (const u64 context = std::ranges::min(contexts); context <= step.draft_tokens) {
        refuse("context: {} tokens cannot hold the step's own {}; give at least that", context, step.draft_tokens + 1);
    }
    std::ranges::for_each(decoder.notes, print_error);

    bool listed = false;
    model::Notes notes;
    model::Omissions omissions;
    for (const model::Parallelism& gpus : parallelisms) {
        step.gpus = gpus;
        for (const u64 batch : batches) {
            step.batch = batch;
            for (const Json& problem : list_problems(decoder, step, notes, omissions)) {
                writer.write(problem);
                listed = true;
            }
        }
    }
    writer.finish();
    std::ranges::for_each(notes.lines(), print_error);
    std::ranges::for_each(omissions.notes(), print_error);
    if (!listed) {
        refuse("model: nothing in it is a problem that splitplan can plan");
    }
    return Status::ok;
}

} // namespace

Command shapes_command() {
    return {
        "shapes",
        "List the problems of a language model's decoding step, from its Hugging Face config.json.",
        "  splitplan shapes --model config.json --batch 1,8,32 --context 4k,32k --tp 2\n"
        "  splitplan shapes config.json | splitplan bench --problems - --total --format table",
        false,
        {{"model", "MODEL", "A config.json or its folder; - is standard input", FileUse::read},
         {"like", "TYPE", "Read the model as this known model_type, such as llama (default: its own)"},
         {"batch", "SIZES", "Sequences that decode together (default: 1)"},
         {"context", "SIZES", "Tokens in each sequence's cache (default: 4096, or the model's most if less)"},
         {"tp", "SIZES", "GPUs in tensor parallel; the problems are one GPU's (default: 1)"},
         {"ep", "SIZES", "GPUs that the experts are shared out among (default: 1)"},
         draft_tokens_option,
         page_size_option,
         {"dtype", "TYPE", "f16, bf16 or f32 (default: the model's, else f16)"},
         {"weight_format", "FORMAT", "none, fp8, fp8_block, int8, int4, mxfp4 or nvfp4 (default: the checkpoint's)"},
         {"kv_dtype", "TYPE", "f8e4m3, f8e4m3fnuz or the model's type (default: the checkpoint's)"},
         {"name", "TEXT", "What each problem's name starts with (default: the model's type)"},
         format_option},
        shapes_main,
        "model"};
}

} // namespace splitplan::app

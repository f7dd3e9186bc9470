#include "splitplan/json/model/config.hpp"

namespace splitplan::model {

namespace {

constexpr u64 max_size = u64{1} << 31;

/// Transformers leaves out of a nested configuration whatever equals its class's default.
constexpr std::string_view class_defaults = R"({
  "llama": {"hidden_size": 4096, "intermediate_size": 11008, "num_attention_heads": 32, "vocab_size": 32000},
  "mistral": {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8,
              "vocab_size": 32000, "sliding_window": 4096},
  "qwen2": {"hidden_size": 4096, "intermediate_size": 22016, "num_attention_heads": 32, "vocab_size": 151936},
  "gemma": {"hidden_size": 3072, "intermediate_size": 24576, "num_attention_heads": 16, "num_key_value_heads": 16,
            "head_dim": 256, "vocab_size": 256000},
  "gemma2": {"hidden_size": 2304, "intermediate_size": 9216, "num_attention_heads": 8, "num_key_value_heads": 4,
             "head_dim": 256, "vocab_size": 256000, "sliding_window": 4096, "query_pre_attn_scalar": 256,
             "attn_logit_softcapping": 50},
  "gemma3_text": {"hidden_size": 2304, "intermediate_size": 9216, "num_attention_heads": 8, "num_key_value_heads": 4,
                  "head_dim": 256, "vocab_size": 262208, "sliding_window": 4096, "query_pre_attn_scalar": 256}
})";

/// No string that is read here holds these words, so strings need no care.
Json parse_python_json(std::string text) {
    for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
        for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at)) {
            text.replace(at, word.size(), std::string(word.size() - 1, ' ') + '0');
        }
    }
    return parse_json(text);
}

void add_class_defaults(Json& keys, std::vector<std::string>& notes) {
    const std::string type = canonical_name(Fields("text_config", keys).text("model_type").value_or(""));
    const Json defaults = Json::parse(class_defaults).value(type, Json::object());
    std::string added;
    for (const auto& [key, value] : defaults.items()) {
        if (keys.emplace(key, Json(value)).second) {
            added += fmt::format("{}{} {}", added.empty() ? "" : ", ", key, value.dump());
        }
    }
    if (!added.empty()) {
        notes.push_back(fmt::format("assumed the defaults of {} for what the file leaves out: {}", type, added));
    }
}

} // namespace

Config::Config(std::string text, std::vector<std::string>& notes) : keys_(parse_python_json(std::move(text))) {
    for (const std::string_view key : {"text_config", "llm_config", "language_config"}) {
        if (const Json* const nested = fields().find(key)) {
            const Json outer = std::exchange(keys_, Json(*nested));
            static_cast<void>(Fields(key, keys_));
            for (const char* const shared : {"dtype", "torch_dtype", "vocab_size", "model_type", "quantization_config",
                                             "vision_config", "audio_config"}) {
                if (outer.contains(shared) && fields().find(shared) == nullptr) {
                    keys_[shared] = outer[shared];
                }
            }
            add_class_defaults(keys_, notes);
            return;
        }
    }
}

std::optional<u64> Config::size(Keys keys) const {
    for (const std::string_view key : keys) {
        const u64 value = fields().size(key).value_or(0);
        if (value > max_size) {
            refuse("{}: {} is past the limit of 2^31", key, value);
        }
        if (value != 0) {
            return value;
        }
    }
    return std::nullopt;
}

u64 Config::need(Keys keys) const {
    const auto value = size(keys);
    if (!value) {
        refuse("{}: missing; give the config.json of a language model, which has it", join(keys, " or "));
    }
    return *value;
}

std::string Config::word(Keys keys) const {
    for (const std::string_view key : keys) {
        if (const auto text = fields().text(key)) {
            return canonical_name(*text);
        }
    }
    return "";
}

} // namespace splitplan::model

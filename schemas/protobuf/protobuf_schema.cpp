#include "schemas/protobuf/protobuf_schema.hpp"

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>

#include "base/text/base64.hpp"
#include "kafka/records/record_fields.hpp"

namespace ferry::schemas {
namespace {

constexpr int proto_nesting_max = 30;  // The library's own limit, which it checks only after recursing.

class proto_mistakes final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
public:
    void AddError(int line, pb::io::ColumnNumber /*column*/, const std::string& message) override {
        first_ = first_.empty() ? fmt::format("line {}: {}", line + 1, message) : first_;
    }
    void AddError(const std::string& /*file*/, const std::string& element, const pb::Message* /*where*/,
                  ErrorLocation /*part*/, const std::string& message) override {
        first_ = first_.empty() ? fmt::format("{}: {}", element, message) : first_;
    }

    [[nodiscard]] std::unexpected<error> failure() const {
        return fail(error_kind::malformed, "it is no valid Protobuf schema: {}", first_);
    }

private:
    std::string first_;
};

// Parses a text that a registry holds.
result<pb::FileDescriptorProto> read_proto(const std::string& text) {
    pb::FileDescriptorProto file;
    if (const std::optional<std::string> bytes = from_base64(text); bytes && file.ParseFromString(*bytes)) {
        return file;
    }
    proto_mistakes mistakes;
    const auto with_tokens = [&](auto use) {
        pb::io::ArrayInputStream input{text.data(), static_cast<int>(text.size())};
        pb::io::Tokenizer tokens{&input, &mistakes};
        return use(tokens);
    };
    const bool is_too_deep = with_tokens([](pb::io::Tokenizer& tokens) {
        int depth = 0;
        while (depth <= proto_nesting_max && tokens.Next()) {
            const std::string& token = tokens.current().text;
            depth = std::max(depth + static_cast<int>(token == "{") - static_cast<int>(token == "}"), 0);
        }
        return depth > proto_nesting_max;
    });
    if (is_too_deep) {
        return fail(error_kind::too_large, "it is nested more than {} deep", proto_nesting_max);
    }
    file.Clear();
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&mistakes);
    if (!with_tokens([&](pb::io::Tokenizer& tokens) { return parser.Parse(&tokens, &file); })) {
        return mistakes.failure();
    }
    return file;
}

// The library recurses along the types that a message uses, when it first makes one.
result<> check_chains(const std::vector<const pb::FileDescriptor*>& files) {
    constexpr std::size_t messages_max = 2000;
    std::vector<const pb::Descriptor*> all;
    for (const pb::FileDescriptor* file : files) {
        for (int index = 0; index < file->message_type_count(); ++index) {
            all.push_back(file->message_type(index));
        }
    }
    for (std::size_t next = 0; next < all.size(); ++next) {
        for (int index = 0; index < all[next]->nested_type_count(); ++index) {
            all.push_back(all[next]->nested_type(index));
        }
    }
    if (all.size() > messages_max) {
        return fail(error_kind::too_large, "it has more than {} message types", messages_max);
    }
    return {};
}

// Clients do not register these. Of them, the library has only google/protobuf.
bool is_taken_for_granted(std::string_view import) {
    return import.starts_with("confluent/") || import.starts_with("google/type/");
}

}  // namespace

result<shared_schema> protobuf_schema::parse(const std::string& text,
                                             std::span<const dependency> dependencies) {
    const pb::LogSilencer quiet;
    auto made = std::make_shared<protobuf_schema>();
    for (std::size_t index = 0; index <= dependencies.size(); ++index) {
        const bool is_own = index == dependencies.size();
        if (!is_own && made->pool_.FindFileByName(dependencies[index].name) != nullptr) {
            continue;
        }
        TRY_ASSIGN(pb::FileDescriptorProto file, read_proto(is_own ? text : dependencies[index].text));
        made->own_name_ = file.name();
        file.set_name(is_own ? "schema" : dependencies[index].name);
        for (const std::string& import : file.dependency()) {
            if (made->pool_.FindFileByName(import) != nullptr) {
                continue;
            }
            if (!is_taken_for_granted(import)) {
                return fail(error_kind::malformed, "it imports {}, which is not among its references",
                            import);
            }
            made->pool_.AllowUnknownDependencies();
        }
        proto_mistakes mistakes;
        made->files_.push_back(made->pool_.BuildFileCollectingErrors(file, &mistakes));
        if (made->files_.back() == nullptr) {
            return mistakes.failure();
        }
    }
    TRY(check_chains(made->files_));
    made->source_ = from_base64(text) ? "" : text;
    return made;
}

std::string protobuf_schema::identity() const {
    std::string all;
    for (const pb::FileDescriptor* file : files_) {
        all += file->DebugString();
    }
    return all;
}

std::string protobuf_schema::text(bool serialized) const {
    if (!serialized) {
        return source_.empty() ? files_.back()->DebugString() : source_;
    }
    pb::FileDescriptorProto file;
    files_.back()->CopyTo(&file);
    file.set_name(own_name_.empty() ? "default" : own_name_);
    return to_base64(file.SerializeAsString());
}

result<const pb::Descriptor*> protobuf_schema::take_type(std::string_view& payload) const {
    kafka::field_cursor input{as_bytes(payload)};
    const pb::FileDescriptor& file = *files_.back();
    const pb::Descriptor* type = nullptr;
    // A count of zero is short for the first message.
    const std::int64_t count = input.varint();
    for (std::int64_t level = 0; level < std::max<std::int64_t>(count, 1); ++level) {
        const std::int64_t index = count == 0 ? 0 : input.varint();
        if (!input.ok() || count < 0 || index < 0 ||
            index >= (type == nullptr ? file.message_type_count() : type->nested_type_count())) {
            return fail(error_kind::malformed, "it names no message of its Protobuf schema");
        }
        type = type == nullptr ? file.message_type(static_cast<int>(index))
                               : type->nested_type(static_cast<int>(index));
    }
    payload = as_text(input.rest());
    return type;
}

result<std::unique_ptr<pb::Message>> protobuf_schema::take_message(std::string_view& payload) const {
    TRY_ASSIGN(const pb::Descriptor* type, take_type(payload));
    const pb::LogSilencer quiet;
    std::unique_ptr<pb::Message> message{factory_.GetPrototype(type)->New()};
    if (!message->ParsePartialFromArray(payload.data(), static_cast<int>(payload.size()))) {
        return fail(error_kind::malformed,
                    "it does not fit its Protobuf schema, or is nested more than {} deep", nesting_max);
    }
    return message;
}

result<std::string> protobuf_schema::as_json(std::string_view payload) const {
    TRY_ASSIGN(const auto message, take_message(payload));
    pb::util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    std::string written;
    if (!pb::util::MessageToJsonString(*message, &written, options).ok()) {
        return fail(error_kind::malformed, "it cannot be shown as JSON");
    }
    return written;
}

}  // namespace ferry::schemas

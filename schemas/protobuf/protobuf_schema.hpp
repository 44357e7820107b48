#pragma once

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>

#include "schemas/schema.hpp"

namespace ferry::schemas {

namespace pb = google::protobuf;

// One .proto file. Its text is the file's source, or its FileDescriptorProto in base64.
class protobuf_schema final : public schema {
public:
    static result<shared_schema> parse(const std::string& text, std::span<const dependency> dependencies);

    [[nodiscard]] format kind() const override { return format::protobuf; }
    [[nodiscard]] std::string identity() const override;
    [[nodiscard]] std::string text(bool serialized) const override;
    [[nodiscard]] result<std::size_t> edit(const field_rule& rule, std::string_view payload,
                                           std::string& into) const override;
    [[nodiscard]] result<std::optional<std::string>> reshaped(const field_rule& rule) const override;
    [[nodiscard]] result<std::string> as_json(std::string_view payload) const override;

private:
    [[nodiscard]] result<> check_reads_its_kind(const schema& writer) const override;

    // A payload starts with the place of its message type in the file. `payload` is left with the rest.
    [[nodiscard]] result<const pb::Descriptor*> take_type(std::string_view& payload) const;
    [[nodiscard]] result<std::unique_ptr<pb::Message>> take_message(std::string_view& payload) const;

    std::string source_;  // Empty if it came in base64.
    std::string own_name_;
    pb::DescriptorPool pool_{pb::DescriptorPool::generated_pool()};
    mutable pb::DynamicMessageFactory factory_;
    std::vector<const pb::FileDescriptor*> files_;  // The last is its own.
};

}  // namespace ferry::schemas

#include "tests/fuzz/inputs/random_messages.hpp"

#include "kafka/wire/all_messages.hpp"
#include "kafka/wire/struct_codec.hpp"
#include "tests/fuzz/inputs/random_batches.hpp"

namespace ferry::fuzz {
namespace {

namespace wire = kafka::wire;

// Sets the fields that a version has, mostly to values that a broker has a use for.
struct field_filler {
    dice& chance;
    std::int16_t version;

    template <class T>
    void fill(T& value) {
        if constexpr (std::same_as<T, bool>) {
            value = chance.one_in(2);
        } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
            value =
                static_cast<T>(static_cast<std::conditional_t<std::is_enum_v<T>, std::int16_t, T>>(number()));
        } else if constexpr (std::same_as<T, kafka::uuid>) {
            chance.fill(value.bytes);
        } else if constexpr (std::same_as<T, std::string>) {
            value = chance.one_in(6) ? random_bytes(chance, 200) : common_name;
        } else if constexpr (std::derived_from<T, shared_bytes>) {
            value = batch_of(random_records(chance, true), {});
        } else if constexpr (wire::is_a<T, std::vector>) {
            value.resize(chance.one_in(3) ? chance.below(3) : 1);
            for (auto& element : value) {
                fill(element);
            }
        } else {
            T::for_each_field([&](const wire::field_info& field, auto member) {
                if (field.is_in(version)) {
                    fill_field(field, value.*member);
                }
            });
        }
    }

    template <class T>
    void fill_field(const wire::field_info& /*field*/, T& value) {
        fill(value);
    }

    template <class T>
    void fill_field(const wire::field_info& field, std::optional<T>& value) {
        if (version >= field.null_since && chance.one_in(4)) {
            value.reset();
        } else {
            fill(value.emplace());
        }
    }

    std::int64_t number() {
        constexpr auto usual = std::to_array<std::int64_t>({-1, 0, 0, 0, 1, 1, 2, 3, 10'000});
        return chance.one_in(8) ? static_cast<std::int64_t>(chance.next()) : chance.one_of(usual);
    }
};

template <class Message>
Message random_message(dice& chance, std::int16_t version) {
    Message message;
    field_filler{chance, version}.fill(message);
    return message;
}

template <class Message>
message_kind kind_of(std::string_view role) {
    return {
        .info = &Message::info,
        .role = role,
        .sample =
            [](dice& chance, std::int16_t version) {
                return wire::encode(random_message<Message>(chance, version), version);
            },
        .sample_reads_back =
            [](dice& chance, std::int16_t version) {
                const auto message = random_message<Message>(chance, version);
                const auto read = wire::decode<Message>(wire::encode(message, version), version);
                return read && *read == message;
            },
        .read_and_write = [](shared_bytes bytes, std::int16_t version) -> result<shared_bytes> {
            TRY_ASSIGN(const Message message, wire::decode<Message>(std::move(bytes), version));
            return wire::encode(message, version);
        },
    };
}

}  // namespace

const std::vector<message_kind>& message_kinds() {
    static const std::vector<message_kind> kinds = [] {
        std::vector<message_kind> all;
        wire::for_each_message([&]<class Message>(std::string_view role, const Message& /*empty*/) {
            all.push_back(kind_of<Message>(role));
        });
        return all;
    }();
    return kinds;
}

}  // namespace ferry::fuzz

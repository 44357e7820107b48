// Shows what ferry's codecs make of bytes. It answers each line of input with one line of JSON.
// The commands are listed in answer().

#include <charconv>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>

#include "kafka/records/control_record.hpp"
#include "kafka/records/reencoder.hpp"
#include "kafka/wire/all_messages.hpp"
#include "kafka/wire/codec.hpp"
#include "tests/interop/bytes/probe/json.hpp"

namespace ferry::test {
namespace {

using namespace kafka;
using json_list = std::vector<std::string>;

std::string joined(const json_list& elements) {
    return fmt::format("[{}]", fmt::join(elements, ","));
}

shared_bytes take_hex(std::istream& words) {
    std::string hex;
    words >> hex;
    shared_bytes bytes = shared_bytes::allocate(hex.size() / 2);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        std::from_chars(&hex[2 * i], &hex[2 * i + 2], bytes.writable()[i], 16);
    }
    return bytes;
}

struct round_trip {
    wire::reader in;
    wire::writer out;
};

// A request or response comes with its header, and without the size in front.
result<round_trip> begin_round_trip(const wire::message_info& info, std::string_view kind,
                                    std::int16_t version, shared_bytes bytes) {
    if (info.key < 0) {
        wire::writer out{version, info.is_flexible(version)};
        out.integer(std::int32_t{0});
        return round_trip{{std::move(bytes), version, info.is_flexible(version)}, std::move(out)};
    }
    if (kind == "response") {
        const auto correlation_id = load_big_endian<std::int32_t>(bytes.view().data());
        return round_trip{wire::open_response(info, version, bytes.slice(sizeof correlation_id)),
                          wire::begin_response(info, version, correlation_id)};
    }
    TRY_ASSIGN(const wire::request_header header, wire::take_request_header(bytes));
    return round_trip{wire::open_request(info, header.version, std::move(bytes)),
                      wire::begin_request(info, header.version, header.correlation_id, header.client_id)};
}

struct message_kind {
    wire::message_info info;
    std::function<result<std::string>(round_trip&)> decode_and_encode;
};

using message_table = std::map<std::pair<std::string, std::string>, message_kind>;

template <class Message>
result<std::string> decode_and_encode(round_trip& trip) {
    TRY_ASSIGN(const Message message, wire::decode<Message>(trip.in));
    write(trip.out, message);
    return to_json(message);
}

message_table all_messages() {
    message_table table;
    wire::for_each_message([&]<class Message>(const char* kind, const Message&) {
        table[{std::string{Message::info.name}, kind}] = {Message::info, decode_and_encode<Message>};
    });
    return table;
}

std::string catalogue(const message_table& table) {
    json_list entries;
    for (const auto& [names, kind] : table) {
        entries.push_back(fmt::format(R"({{"name":"{}","kind":"{}","key":{},"oldest":{},"newest":{}}})",
                                      names.first, names.second, kind.info.key, kind.info.oldest,
                                      kind.info.newest));
    }
    return joined(entries);
}

result<std::string> show_message(const message_table& table, std::istream& words) {
    std::pair<std::string, std::string> names;
    std::int16_t version = 0;
    words >> names.first >> names.second >> version;
    const message_kind& kind = table.at(names);
    TRY_ASSIGN(round_trip trip, begin_round_trip(kind.info, names.second, version, take_hex(words)));
    TRY_ASSIGN(const std::string value, kind.decode_and_encode(trip));
    return fmt::format(R"({{"value":{},"encoded":{}}})", value,
                       to_json(trip.out.flatten().slice(sizeof(std::int32_t))));
}

std::string error_table() {
    const std::vector<error_code> codes{
#define KAFKA_ERROR(code, name, text, retriable) error_code::name,
#include "kafka/wire/error_codes.inc"
#undef KAFKA_ERROR
    };
    json_list entries;
    for (const error_code code : codes) {
        entries.push_back(joined({to_json(code), to_json(name_of(code)), to_json(is_retriable(code))}));
    }
    return joined(entries);
}

std::string show_record(const record_view& record) {
    json_list headers;
    for (const record_header& header : record.headers()) {
        headers.push_back(joined({to_json(header.key), to_json(header.value)}));
    }
    return fmt::format(R"({{"offset":{},"timestamp":{},"key":{},"value":{},"headers":{}}})", record.offset,
                       record.timestamp, to_json(record.key), to_json(record.value), joined(headers));
}

result<std::string> show_records(const shared_bytes& bytes) {
    codec_set codecs;
    record_reader reader{codecs};
    json_list records;
    for (batch_splitter batches{bytes.view()}; batches.has_next();) {
        TRY_ASSIGN(const batch_view batch, batches.next());
        TRY(batch.check_crc());
        TRY(reader.open(batch));
        for (record_view record; reader.next(record);) {
            records.push_back(show_record(record));
        }
        TRY(reader.outcome());
    }
    return joined(records);
}

result<std::string> reencode(const shared_bytes& bytes) {
    codec_set codecs;
    reencoder encoder{codecs};
    encoder.begin({});
    for (batch_splitter batches{bytes.view()}; batches.has_next();) {
        TRY_ASSIGN(const batch_view batch, batches.next());
        TRY(encoder.add(batch, 0));
    }
    json_list made;
    for (const reencoded_batch& batch : encoder.finish()) {
        made.push_back(to_json(batch.bytes));
    }
    return joined(made);
}

std::string restamp(std::istream& words) {
    producer_stamp producer{.transactional = true};
    words >> producer.id >> producer.epoch >> producer.base_sequence;
    const shared_bytes batch = take_hex(words);
    restamp_batch(batch.writable(), producer);
    return to_json(batch);
}

std::string marker(std::istream& words) {
    transaction_marker wanted;
    std::int16_t type = 0;
    words >> wanted.offset >> wanted.timestamp >> wanted.leader_epoch >> wanted.producer_id >>
        wanted.producer_epoch >> type >> wanted.outcome.coordinator_epoch;
    wanted.outcome.type = control_type{type};
    return to_json(build_marker_batch(wanted));
}

result<std::string> answer(const message_table& table, std::istringstream words) {
    const std::map<std::string, std::function<result<std::string>()>> commands{
        {"catalogue", [&] { return catalogue(table); }},
        {"errors", error_table},
        {"message", [&] { return show_message(table, words); }},
        {"read", [&] { return show_records(take_hex(words)); }},
        {"reencode", [&] { return reencode(take_hex(words)); }},
        {"restamp", [&] { return restamp(words); }},
        {"marker", [&] { return marker(words); }},
    };
    std::string command;
    words >> command;
    return commands.at(command)();
}

}  // namespace
}  // namespace ferry::test

int main() {  // NOLINT(bugprone-exception-escape): an unknown command fails the test either way.
    const auto table = ferry::test::all_messages();
    for (std::string line; std::getline(std::cin, line);) {
        const auto reply = ferry::test::answer(table, std::istringstream{line});
        std::cout << (reply ? *reply : R"({"failure":")" + reply.error().message + "\"}") << '\n'
                  << std::flush;
    }
}

// Frames to a whole broker. Whatever it has taken, it must start again and answer.
#include "base/invariant.hpp"
#include "kafka/wire/frame_reader.hpp"
#include "tests/fuzz/inputs/lone_broker.hpp"
#include "tests/fuzz/inputs/parts.hpp"
#include "tests/fuzz/inputs/random_messages.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {
namespace {

task<result<>> send_and_receive(stream& link, std::string frame) {
    std::array<std::uint8_t, 4> size{};
    store_big_endian(size.data(), static_cast<std::uint32_t>(frame.size()));
    CO_TRY(co_await link.write(std::array<byte_view, 2>{size, as_bytes(frame)}));
    kafka::wire::frame_reader replies{link};
    CO_TRY_ASSIGN(const std::size_t reply_size, co_await replies.read_size(256 * mib));
    CO_TRY(co_await replies.read_body(reply_size));
    co_return {};
}

task<bool> is_answered(environment& env, std::string frame) {
    const auto link = co_await env.net.connect(lone_broker::place());
    const auto outcome = co_await with_deadline(env.loop, env.loop.now() + 1s,
                                                send_and_receive(*link.value(), std::move(frame)));
    co_return outcome && outcome->has_value();
}

std::string request_part(const message_kind& kind, std::int16_t version, simulation::dice& chance) {
    kafka::wire::writer out = kafka::wire::begin_request(*kind.info, version, 1, "fuzz");
    const shared_bytes message = kind.sample(chance, version);
    out.raw(message.view());
    return as_part(0, as_text(out.flatten().view()).substr(sizeof(std::int32_t)));
}

}  // namespace

bool run_requests(byte_view input) {
    lone_broker broker{common_name, 2};
    bool has_answered_all = true;
    for (const part& frame : parts_of(input)) {
        has_answered_all = broker.run(is_answered(broker.env(), frame.content)) && has_answered_all;
    }
    const result<> started = broker.restart();
    INVARIANT(started, started.error().message.c_str());
    // The first attempt may meet a connection to the old process.
    std::ignore = broker.run(broker.client().refresh_all());
    const result<> listed = broker.run(broker.client().refresh_all());
    INVARIANT(listed, listed.error().message.c_str());
    return has_answered_all;
}

seed_list request_seeds() {
    simulation::dice chance{1};
    seed_list seeds;
    for (const message_kind& kind : message_kinds()) {
        if (kind.role == "request") {
            // Twice, so that the second meets what the first has made.
            std::string& seed = seeds.emplace_back(request_part(kind, kind.info->oldest, chance));
            seed += request_part(kind, kind.info->newest, chance);
        }
    }
    return seeds;
}

}  // namespace ferry::fuzz

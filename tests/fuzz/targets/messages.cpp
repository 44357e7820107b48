// Every generated message at every version: replies, requests, and the coordinators' stored records.
#include "base/invariant.hpp"
#include "kafka/client/cluster_view.hpp"
#include "kafka/wire/metadata.hpp"
#include "tests/fuzz/inputs/random_messages.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {
namespace {

void update_a_view(const shared_bytes& bytes, std::int16_t version) {
    const auto reply = kafka::wire::decode<kafka::wire::metadata::response>(bytes, version);
    kafka::cluster_view view;
    for (const bool lists_all_topics : {true, false}) {
        std::ignore = view.apply(reply.value(), lists_all_topics);
    }
}

}  // namespace

bool run_messages(byte_view input) {
    if (input.size() < 2) {
        return false;
    }
    const message_kind& kind = message_kinds()[input[0] % message_kinds().size()];
    const std::int16_t version = input[1];
    if (!kind.info->has(version)) {
        return false;
    }
    const auto written = kind.read_and_write(shared_bytes::copy_of(input.subspan(2)), version);
    if (!written) {
        return false;
    }
    const auto again = kind.read_and_write(*written, version);
    INVARIANT(again && *again == *written, "what was read does not read back the same");
    if (kind.info->name == "metadata" && kind.role == "response") {
        update_a_view(*written, version);
    }
    return true;
}

seed_list message_seeds() {
    simulation::dice chance{1};
    seed_list seeds;
    for (int number = 0; const message_kind& kind : message_kinds()) {
        for (std::int16_t version = kind.info->oldest; version <= kind.info->newest; ++version) {
            seeds.push_back({static_cast<char>(number), static_cast<char>(version)});
            seeds.back() += as_text(kind.sample(chance, version).view());
        }
        ++number;
    }
    return seeds;
}

}  // namespace ferry::fuzz

#include "replicator/mirror_maker/heartbeats.hpp"

#include "base/async/task_group.hpp"
#include "replicator/mirror_maker/compacted_writer.hpp"

namespace ferry::replicator {

task<> heartbeats::run() {
    const mirror_maker_settings& wanted = flow_.mirror_maker;
    task_group beating{target_.env().loop};
    if (wanted.heartbeats) {
        beating.spawn(beat(target_, wanted.source_alias, wanted.target_alias));
    }
    if (wanted.heartbeats_on_source) {
        beating.spawn(beat(source_, wanted.target_alias, wanted.source_alias));
    }
    co_await beating.join();
}

task<> heartbeats::beat(kafka::cluster& into, std::string from_alias, std::string to_alias) {
    namespace format = checkpoint::mirror_maker;
    event_loop& loop = into.env().loop;
    const compacted_topic topic{std::string{format::heartbeats_topic},
                                &into == &target_ ? flow_.replication_factor : std::nullopt};
    while (true) {
        const result<> written = co_await write_compacted(
            into, topic, {format::heartbeat_record(from_alias, to_alias, loop.wall_now())});
        if (written) {
            problems_.erase(into.alias());
        } else {
            problems_[into.alias()] = written.error().message + ".";
        }
        co_await loop.sleep_for(flow_.mirror_maker.heartbeat_interval);
    }
}

std::vector<std::string> heartbeats::report() const {
    std::vector<std::string> notices;
    notices.reserve(problems_.size());
    for (const auto& [alias, problem] : problems_) {
        notices.push_back(problem);
    }
    return notices;
}

}  // namespace ferry::replicator

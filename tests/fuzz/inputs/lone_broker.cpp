#include "tests/fuzz/inputs/lone_broker.hpp"

#include "kafka/wire/create_topics.hpp"

namespace ferry::fuzz {
namespace {

// A process takes it along. Here it would keep the directory locked.
task<> outlast_disk_work(event_loop& loop) {
    co_await loop.sleep_for(1s);
}

// It keeps the broker's reserve file, which takes longer to write than an input takes to run.
simulation::host& emptied_host() {
    static simulation::host machine{.name = lone_broker::place().host};
    for (const directory_entry& entry : machine.disk.list("/data").value_or(std::vector<directory_entry>{})) {
        if (entry.name != ".reserve") {
            machine.disk.remove("/data/" + entry.name).value();
        }
    }
    return machine;
}

}  // namespace

lone_broker::lone_broker(const std::string& topic, std::int32_t partitions)
    : thread_{world_, emptied_host()}, client_{env(), {.alias = "broker", .bootstrap = {place()}}} {
    restart().value();
    run(client_.ask_controller(kafka::wire::create_topics::request{.topics = {{topic, partitions, 1}}}))
        .value();
    run(client_.refresh({topic})).value();
}

lone_broker::~lone_broker() {
    stop();
}

result<> lone_broker::restart() {
    stop();
    const broker::node_settings settings{
        .data = "/data",
        .listen = place(),
        .configs = {{"offsets.topic.num.partitions", "1"}, {"transaction.state.log.num.partitions", "1"}},
        .security = {.acls = broker::acl_settings{.super_users = {"User:ANONYMOUS"}}}};
    TRY_ASSIGN(node_, run(broker::node::start(env(), settings)));
    return {};
}

void lone_broker::stop() {
    if (node_) {
        run(node_->stop());
        node_.reset();
        run(outlast_disk_work(env().loop));
    }
}

}  // namespace ferry::fuzz

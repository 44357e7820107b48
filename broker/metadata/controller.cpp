#include "broker/metadata/controller.hpp"

#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

template <class Record>
std::vector<acl> acls_of(const metadata_step& step) {
    std::vector<acl> rules;
    for (const metadata_record& record : step) {
        rules.push_back(std::get<Record>(record).rule);
    }
    return rules;
}

}  // namespace

task<outcome<>> controller::carry_out(metadata_command command) {
    CO_TRY(co_await submit(std::move(command)));
    co_return {};
}

task<outcome<created_topic>> controller::create_topic(new_topic topic, random_source& random) {
    const kafka::uuid id = random_id(random);
    CO_TRY_ASSIGN(const metadata_step step, co_await submit(topic_creation{std::move(topic), id}));
    const replica_lists& replicas = std::get<partitions_added>(step.at(1)).replicas;
    co_return created_topic{id, static_cast<std::int32_t>(replicas.size()),
                            static_cast<std::int16_t>(replicas.front().size())};
}

task<outcome<std::vector<acl>>> controller::create_acls(std::vector<acl> rules) {
    CO_TRY_ASSIGN(const metadata_step step, co_await submit(acl_creation{std::move(rules)}));
    co_return acls_of<acl_added>(step);
}

task<outcome<std::vector<acl>>> controller::delete_acls(std::vector<acl_filter> filters) {
    CO_TRY_ASSIGN(const metadata_step step, co_await submit(acl_deletion{std::move(filters)}));
    co_return acls_of<acl_removed>(step);
}

task<outcome<producer_id_block>> controller::reserve_producer_ids() {
    CO_TRY_ASSIGN(const metadata_step step, co_await submit(producer_id_reservation{}));
    const std::int64_t next_id = std::get<producer_ids_reserved>(step.front()).next_id;
    co_return producer_id_block{next_id - producer_ids_per_block, producer_ids_per_block};
}

}  // namespace ferry::broker

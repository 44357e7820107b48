#include <gmock/gmock.h>

#include "broker/security/quotas/quota_ledger.hpp"

namespace ferry::broker {
namespace {

class quotas : public testing::Test {
protected:
    static quota_part named(std::string name) { return {quota_part::scope::named, std::move(name)}; }

    void set_rate(const quota_entity& entity, double rate) {
        stored[entity][quota_kind::produced_bytes] = rate;
    }

    std::int64_t produce(quota_client client, double bytes) {
        return to_millis(ledger.charge(quota_kind::produced_bytes, client, bytes, now));
    }

    const quota_part by_default{quota_part::scope::by_default};
    const quota_client ann{"ann", "billing"};
    instant now{1h};
    std::map<quota_entity, quota_values> stored;
    quota_ledger ledger{stored, 1s, 11};
};

TEST_F(quotas, a_burst_is_free_and_the_rest_is_waited_for) {
    set_rate({named("ann")}, 1000);
    EXPECT_EQ(produce(ann, 10'000), 0);
    EXPECT_EQ(produce(ann, 2500), 2500);
    now += 2s;
    EXPECT_EQ(produce(ann, 0), 500);
    now += 24h;
    EXPECT_EQ(produce(ann, 11'000), 1000);
    EXPECT_EQ(ledger.charge(quota_kind::fetched_bytes, ann, 1e9, now), 0s);
}

TEST_F(quotas, the_most_specific_one_counts) {
    const std::vector<quota_entity> weakest_first{
        {{}, by_default},           {{}, named("billing")},          {by_default, {}},
        {by_default, by_default},   {by_default, named("billing")},  {named("ann"), {}},
        {named("ann"), by_default}, {named("ann"), named("billing")}};
    EXPECT_EQ(ledger.burst_of(quota_kind::produced_bytes, ann), std::nullopt);
    for (double rate = 1; const quota_entity& entity : weakest_first) {
        set_rate(entity, ++rate);
        EXPECT_EQ(ledger.burst_of(quota_kind::produced_bytes, ann), 10 * rate);
    }
}

TEST_F(quotas, a_users_clients_share_and_a_default_is_for_each_user) {
    set_rate({by_default}, 1000);
    EXPECT_EQ(produce(ann, 10'000), 0);
    EXPECT_EQ(produce({"ann", "other"}, 1000), 1000);
    EXPECT_EQ(produce({"bob", "billing"}, 1000), 0);
}

TEST_F(quotas, endless_client_ids_come_to_share_one_account) {
    set_rate({{}, by_default}, 1000);
    for (std::size_t number = 0; number < quota_ledger::accounts_max; ++number) {
        produce({"", std::to_string(number)}, 1);
    }
    EXPECT_EQ(produce({"", "a"}, 10'000), 0);
    EXPECT_EQ(produce({"", "b"}, 1000), 1000);
    now += 1s;
    EXPECT_EQ(produce({"", "c"}, 10'000), 0);
}

}  // namespace
}  // namespace ferry::broker

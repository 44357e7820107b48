#include "replicator/importing/key_catalogue.hpp"

#include <array>
#include <deque>

#include <re2/re2.h>

#include "base/text/nearest.hpp"

namespace ferry::replicator::importing {
namespace {

struct known_keys {
    const char* pattern;
    const char* reason;
};

// The first that matches applies.
constexpr auto catalogue = std::to_array<known_keys>({
    {R"(tasks\.max(\.enforce)?|.*\.tasksMax)", "ferry shares out its work by `lanes`"},
    {R"(refresh\.(topics|groups)\.(enabled|interval\.seconds))",
     "ferry always finds new topics and groups, within seconds"},
    {R"(offset-syncs\.topic\.(location|replication\.factor)|offset\.lag\.max|emit\.offset-syncs\.enabled)",
     "ferry's journal maps every offset, so there are no offset syncs"},
    {R"((heartbeats|checkpoints)\.topic\.replication\.factor)",
     "a topic that ferry creates gets the flow's replication_factor"},
    {R"((offset|config|status)\.storage\.(topic|partitions|replication\.factor)|offsets\.storage\.topic|.*\.statusStorageTopic|offset\.flush\.(interval|timeout)\.ms)",
     "ferry keeps its positions in its journal, in the same transactions as the records"},
    {R"(exactly\.once\.(source\.)?support|transaction\.boundary.*)",
     "ferry copies exactly once unless `delivery` says otherwise"},
    {R"(isolation\.level)", "ferry always reads committed records only"},
    {R"(compression\..*)", "ferry keeps each batch's own compression"},
    {R"((key|value|header)\.converter(\..*)?|(key|value)\.(de)?serializer|partitioner\..*)",
     "ferry copies bytes unchanged, to the same partitions"},
    {R"(metric\.reporters|metrics\..*|add\.source\.alias\.to\.metrics|auto\.include\.jmx\.reporter)",
     "ferry gives its metrics to Prometheus; see --mirrormaker-metrics"},
    {R"(topic\.creation\..*|use\.incremental\.alter\.configs|auto\.create\.topics\.enable|allow\.auto\.create\.topics)",
     "ferry creates and configures the copies itself"},
    {R"(errors\..*)", "a record that cannot be copied halts its partition, and is never skipped"},
    {R"((transforms|predicates)(\..*)?)", "no transform that is in use needs it"},
    {R"(config\.providers(\..*)?|config\.action\.reload)",
     "ferry looks up references itself, and follows secret files as they change"},
    {R"(ssl\.(protocol|enabled\.protocols|cipher\.suites|provider|(key|trust)manager\.algorithm|secure\.random\.implementation))",
     "ferry uses OpenSSL's defaults for TLS 1.2 and 1.3"},
    {R"(sasl\.(login\.(refresh|retry|connect|read)\..*|kerberos\.(kinit|ticket|min)\..*))",
     "ferry renews its logins itself"},
    {R"(bootstrap\.servers|security\.(protocol|providers)|ssl\.(key|keystore|truststore|endpoint|engine)\..*|sasl\.(mechanism|jaas\.config|(login|client|kerberos|oauthbearer)\..*))",
     "ferry has one login for a cluster: that of the consumer, or of the producer that writes the copies"},
    {R"(name|clusters|connector\.class|connector\.client\.config\.override\.policy|dedicated\.mode\.enable\.internal\.rest|listeners.*|rest\..*|plugin\..*|)"
     R"(scheduled\.rebalance\..*|rebalance\.timeout\.ms|worker\..*|task\.shutdown\..*|connect\.protocol|topic\.tracking\..*|inter\.worker\..*|)"
     R"(.*Connector\.(state|pause|version|(autoRestart|listOffsets|alterOffsets)\..*))",
     "it sets up the Connect worker, which ferry does not need"},
    {R"(acks|retries|linger\.ms|batch\.size|buffer\.memory|enable\.(idempotence|auto\.commit|metrics\.push)|transactional\.id|group\.(id|instance\.id|protocol)|)"
     R"(client\.(id|rack|dns\.lookup)|auto\.(offset\.reset|commit\.interval\.ms)|check\.crcs|exclude\.internal\.topics|interceptor\.classes|)"
     R"(partition\.assignment\.strategy|message\.max\.bytes|(send|receive)\.buffer\.bytes|fetch\.(min|max)\..*|metadata\.(max|recovery)\..*|)"
     R"(max\.(request\.size|block\.ms|poll\.records|poll\.interval\.ms|partition\.fetch\.bytes|in\.flight\.requests\.per\.connection)|)"
     R"((admin|poll|request|delivery|session|transaction|default\.api|socket\.connection\.setup)\.timeout\.(max\.)?ms|)"
     R"((retry|reconnect)\.backoff\.(max\.)?ms|heartbeat\.interval\.ms|connections\.max\.idle\.ms)",
     "it tunes a Java client; ferry's own needs no such tuning"},
    {R"(.*\.authentication\.(.*Timeout.*|http.*|enableMetrics|includeAcceptHeader|accessTokenIsJwt|maxTokenExpirySeconds))",
     "ferry renews its logins itself"},
    {R"(enabled|replication\.factor|replication\.policy\.(class|separator|internal\.topic\.separator\.enabled)|alias|use\.defaults\.from|)"
     R"((topics|groups)(\.(exclude|blacklist))?|config\.properties\.(exclude|blacklist)|(topic|group|config\.property)\.filter\.class|forwarding\.admin\.class|)"
     R"(heartbeats\.replication\.enabled|(sync\.(topic\.(configs|acls)|group\.offsets)|emit\.(heartbeats|checkpoints))\.(enabled|interval\.seconds))",
     "MirrorMaker 2 does not read it at this place either"},
});

std::string without_client_prefix(std::string name) {
    RE2::Replace(&name, R"(^((source|target)\.(cluster\.)?)?((consumer|producer|admin)\.(override\.)?)?)",
                 "");
    return name;
}

}  // namespace

std::optional<std::string> reason_for_idleness(const setting& unused) {
    if (unused.is_always_known) {
        return unused.idle_because;
    }
    static const std::deque<RE2> patterns = [] {
        std::deque<RE2> compiled;
        for (const known_keys& each : catalogue) {
            compiled.emplace_back(each.pattern);
        }
        return compiled;
    }();
    const std::string bare = without_client_prefix(unused.name);
    for (std::size_t i = 0; i < catalogue.size(); ++i) {
        if (RE2::FullMatch(unused.name, patterns[i]) || RE2::FullMatch(bare, patterns[i])) {
            return unused.idle_because.empty() ? catalogue[i].reason : unused.idle_because;
        }
    }
    return std::nullopt;
}

std::string advice_for(const setting& unknown) {
    static const std::vector<std::string> common{
        "bootstrap.servers",
        "security.protocol",
        "sasl.mechanism",
        "sasl.jaas.config",
        "enabled",
        "topics",
        "topics.exclude",
        "groups",
        "groups.exclude",
        "replication.factor",
        "replication.policy.class",
        "replication.policy.separator",
        "tasks.max",
        "sync.group.offsets.enabled",
        "sync.topic.configs.enabled",
        "sync.topic.acls.enabled",
        "emit.heartbeats.enabled",
        "emit.checkpoints.enabled",
    };
    if (unknown.key.starts_with('"') || unknown.key.starts_with('\'')) {
        return "In a properties file, quotes are part of the key";
    }
    if (unknown.name.contains("->")) {
        return "One of its aliases is not in `clusters`";
    }
    if (unknown.name == "username" || unknown.name == "password") {
        return "The line before it may lack a backslash at its end";
    }
    return nearest(unknown.name, common)
        .transform([](const std::string& meant) { return "Did you mean " + meant + "?"; })
        .value_or("");
}

}  // namespace ferry::replicator::importing

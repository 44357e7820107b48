#include "replicator/importing/flow_translation.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "replicator/config/names.hpp"
#include "replicator/importing/java_patterns.hpp"
#include "replicator/importing/transform_translation.hpp"

namespace ferry::replicator::importing {
namespace {

// A task of MirrorMaker 2 that runs again and again. A negative interval turns it off too.
struct periodic_task {
    bool is_on = false;
    std::optional<std::int64_t> seconds;

    periodic_task(const key_reader& connector, const std::string& stem, bool is_usually_on)
        : is_on{connector.flag(stem + ".enabled", is_usually_on)},
          seconds{connector.number(stem + ".interval.seconds")} {
        is_on = is_on && seconds.value_or(0) >= 0;
    }

    // For one that ferry does at a pace of its own.
    static bool runs(const key_reader& connector, const std::string& stem, bool is_usually_on) {
        const periodic_task task{connector, stem, is_usually_on};
        if (task.seconds >= 0) {
            connector.leave_idle(stem + ".interval.seconds",
                                 "ferry does that at its own pace, which is faster");
        }
        return task.is_on;
    }

    void put_interval(YAML::Node& into, const char* key) const {
        if (is_on && seconds) {
            into[key] = fmt::format("{}s", std::clamp<std::int64_t>(*seconds, 1, 86'400));
        }
    }
};

class flow_translator {
public:
    flow_translator(sheet& owner, const mirror& given, const naming_rules& naming, YAML::Node& flow)
        : given_{given},
          naming_{naming},
          flow_{flow},
          copying_{owner, given.copying},
          checkpointing_{owner, given.checkpointing},
          worker_{owner, given.worker} {}

    void run(bool knows_principals) {
        refuse_plug_ins();
        translate_topics(copying_, naming_, flow_);
        translate_transforms(copying_, naming_, flow_);
        translate_topic_configs();
        translate_acls(knows_principals);
        translate_state();
        translate_heartbeats();
        translate_groups();
        flow_["start"] = "mirrormaker2";
        flow_["mirrormaker2"] = kept_;
        const key_reader consumer{copying_.owner(), given_.source.client};
        if (consumer.text("auto.offset.reset").value_or("earliest") != "earliest") {
            consumer.note("auto.offset.reset",
                          "a partition that MirrorMaker 2 has never written is copied from its start");
        }
        consumer.leave_idle("auto.offset.reset",
                            "ferry goes on where MirrorMaker 2 stopped, or else at the start");
    }

private:
    void refuse_plug_ins() const {
        for (const key_reader& connector : {copying_, checkpointing_}) {
            for (const auto& [name, instead] :
                 {std::pair{"topic.filter.class", "Write `topics` and `topics.exclude`"},
                  {"group.filter.class", "Write `groups` and `groups.exclude`"},
                  {"config.property.filter.class", "Write `config.properties.exclude`"},
                  {"forwarding.admin.class", "Remove the key, and create the copies beforehand"}}) {
                if (const auto value = connector.plain(name);
                    value && !value->starts_with("org.apache.kafka.")) {
                    connector.refuse_plug_in(name, instead);
                }
            }
        }
        for (const char* name : {"key.converter", "value.converter", "header.converter"}) {
            const key_reader& holder = copying_.has(name) ? copying_ : worker_;
            if (const auto value = holder.plain(name); value && !value->ends_with("ByteArrayConverter")) {
                holder.refuse_plug_in(name,
                                      "Ferry copies bytes unchanged, so write "
                                      "org.apache.kafka.connect.converters.ByteArrayConverter");
            }
        }
    }

    void translate_topic_configs() {
        if (const std::optional<std::int64_t> factor = copying_.number("replication.factor"); factor > 0) {
            flow_["replication_factor"] = *factor;
        }
        if (!periodic_task::runs(copying_, "sync.topic.configs", true)) {
            flow_["sync_configs"] = false;
        }
        // Otherwise a copy could get a shorter retention than it has today.
        flow_["source_defaults"] = copying_.plain("use.defaults.from") == "source";
        auto excluded =
            read_pattern_list(copying_, exclude_key(copying_, "config.properties", naming_.version))
                .value_or(std::vector<std::string>{});
        // Ferry never takes these from the source, and must be free to set them.
        std::erase_if(excluded, [](const std::string& each) {
            return RE2::PartialMatch(each, R"(^message\\*\.timestamp)");
        });
        if (!excluded.empty()) {
            flow_["exclude_configs"] = excluded;
        }
    }

    void translate_acls(bool knows_principals) {
        if (!periodic_task::runs(copying_, "sync.topic.acls", true)) {
            return;
        }
        if (knows_principals) {
            flow_["sync_acls"] = true;
            return;
        }
        constexpr auto reason =
            "ACLs are not synced, since the file does not show ferry's user on both clusters. To sync them, "
            "set `principal` for each, and `sync_acls`";
        copying_.leave_idle("sync.topic.acls.enabled", reason);
        copying_.owner().note(reason);
    }

    void put_unless_usual(const char* key, const std::string& value, const std::string& usual) {
        if (value != usual) {
            kept_[key] = value;
        }
    }

    void translate_state() {
        flow_settings usual{.source = {flow_["from"].Scalar()}, .target = {flow_["to"].Scalar()}};
        usual.separator = flow_["separator"].as<std::string>(".");
        give_default_names(usual);
        const mirror_maker_settings& names = usual.mirror_maker;
        const std::optional<std::string> own_topic = copying_.text("offsets.storage.topic");
        put_unless_usual("source_alias", naming_.source_alias, usual.source.alias);
        put_unless_usual("target_alias", naming_.target_alias, usual.target.alias);
        put_unless_usual("connector", given_.connector_name, names.connector);
        put_unless_usual("worker_group", worker_.text("group.id").value_or(given_.worker_group),
                         names.worker_group);
        put_unless_usual(
            "offsets_topic",
            own_topic ? *own_topic : worker_.text("offset.storage.topic").value_or(given_.offsets_topic),
            names.offsets_topic);
        put_unless_usual("config_topic", worker_.text("config.storage.topic").value_or(given_.config_topic),
                         names.config_topic);

        // A checkpoint connector of its own has its own separator.
        const naming_rules other =
            read_naming(checkpointing_, given_.source.alias, given_.target.alias, naming_.version);
        put_unless_usual(
            "checkpoints_topic",
            fmt::format("{0}{1}checkpoints{1}internal", other.source_alias, other.internal_separator),
            names.checkpoints_topic);
    }

    void translate_heartbeats() {
        const periodic_task beats{{copying_.owner(), given_.heartbeating}, "emit.heartbeats", true};
        kept_["heartbeats"] = beats.is_on;
        beats.put_interval(kept_, "heartbeat_interval");
        if (given_.heartbeats_on_source) {
            kept_["heartbeats_on_source"] = true;
        }
        kept_["copy_heartbeats"] = copying_.flag("heartbeats.replication.enabled", true) &&
                                   naming_.is != naming_rules::policy::bare && !naming_.separator.empty();
    }

    void translate_groups() {
        std::vector<std::string> includes =
            read_pattern_list(checkpointing_, "groups").value_or(std::vector<std::string>{".*"});
        const auto excludes =
            read_pattern_list(checkpointing_, exclude_key(checkpointing_, "groups", naming_.version))
                .value_or(std::vector<std::string>{"console-consumer-.*", "connect-.*", "__.*"});
        const periodic_task checkpoints{checkpointing_, "emit.checkpoints", true};
        const bool commits = periodic_task::runs(checkpointing_, "sync.group.offsets", false);
        if (includes.empty()) {
            flow_["sync_groups"] = false;
            return;
        }
        if (commits && !checkpoints.is_on) {
            checkpointing_.note(
                "sync.group.offsets.enabled",
                "MirrorMaker 2 commits nothing while it emits no checkpoints, and so neither does ferry");
        }
        let_excludes_win(includes, excludes);
        flow_["groups"] = includes;
        flow_["exclude_groups"] = excludes;
        flow_["commit_groups"] = commits && checkpoints.is_on;
        kept_["checkpoints"] = checkpoints.is_on;
        checkpoints.put_interval(kept_, "checkpoint_interval");
    }

    const mirror& given_;
    const naming_rules& naming_;
    YAML::Node& flow_;
    YAML::Node kept_;  // The flow's `mirrormaker2`.
    key_reader copying_;
    key_reader checkpointing_;
    key_reader worker_;
};

}  // namespace

void translate_flow(sheet& owner, const mirror& given, const naming_rules& naming, bool knows_principals,
                    YAML::Node& flow) {
    flow_translator{owner, given, naming, flow}.run(knows_principals);
    for (const char* list : {"topics", "exclude_topics", "groups", "exclude_groups", "exclude_configs"}) {
        if (std::as_const(flow)[list]) {
            flow[list].SetStyle(YAML::EmitterStyle::Flow);
        }
    }
}

}  // namespace ferry::replicator::importing

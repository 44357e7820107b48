#pragma once

#include "base/async/async_mutex.hpp"
#include "base/async/task_group.hpp"
#include "kafka/records/record_reader.hpp"
#include "replicator/subjects/subject_mirror.hpp"
#include "replicator/transforms/topic_editor.hpp"

namespace ferry::replicator {

// Has a flow's editors on one thread, and looks up the schema ids that they meet.
class schema_desk {
public:
    // After this, a caller is told that the registries are slow. The work goes on.
    static constexpr duration patience = 5s;

    // With `is_shared`, a schema is copied to the target before its id counts as known. Without, it must be
    // there already.
    schema_desk(environment& env, const flow_settings& flow, subject_mirror::sharing_test is_shared = {});

    // Records then keep the source's ids, and the target's registry is not asked.
    void ignore_target() { ignores_target_ = true; }

    // Null for a topic that passes through unread. It lasts as long as the desk.
    topic_editor* editor_for(const std::string& topic);

    // Looks up what the editor is missing. A clash of ids fails with `in_use`.
    task<result<>> learn(topic_editor& editor);
    // After this, the editor can edit the batch's records in that range. It uses the reader.
    task<result<>> prepare(topic_editor& editor, kafka::record_reader& reader, kafka::batch_view batch,
                           std::int64_t from = 0, std::int64_t end = INT64_MAX);

    [[nodiscard]] const rule_book& rules() const { return rules_; }
    // Topics with values that start like an id which the source's registry lacks.
    [[nodiscard]] const std::set<std::string>& topics_with_strange_ids() const { return strange_; }

private:
    struct errand {
        bool is_running = false;
        result<> outcome;
        instant forgot_at;
    };

    task<> run(topic_editor& editor, errand& state);
    task<result<id_meaning>> look_up(const topic_editor& editor, id_in_record which);

    event_loop& loop_;
    const flow_settings& flow_;
    rule_book rules_;
    std::optional<schemas::registry_client> source_;
    std::optional<subject_mirror> mirror_;
    bool ignores_target_ = false;
    std::map<std::string, topic_editor> editors_;
    std::map<const topic_editor*, errand> errands_;
    std::set<std::string> strange_;
    async_mutex turn_;
    condition finished_;
    task_group running_;
};

}  // namespace ferry::replicator

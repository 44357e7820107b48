#include "replicator/check/transform_check.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "kafka/client/leader_queries.hpp"
#include "kafka/client/log_access.hpp"
#include "replicator/subjects/schema_desk.hpp"
#include "replicator/subjects/subject_keeper.hpp"

namespace ferry::replicator {
namespace {

constexpr std::size_t sampled_topics_max = 50;
constexpr std::int64_t samples_per_topic = 100;
constexpr std::size_t shown_samples_max = 2;
constexpr std::size_t shown_bytes_max = 400;

std::string cut_short(const std::string& text) {
    return text.size() <= shown_bytes_max ? text : text.substr(0, shown_bytes_max) + "...";
}

// One topic's newest records on their way through its transforms.
class sampling {
public:
    sampling(const flow_settings& flow, schema_desk& editors, topic_editor& editor,
             std::vector<finding>& findings)
        : flow_{flow},
          editors_{editors},
          editor_{editor},
          findings_{findings},
          has_hit_(editor.steps().size()) {}

    task<result<>> run(kafka::cluster& source) {
        constexpr auto level = kafka::isolation::read_committed;
        for (kafka::topic_partition which{editor_.topic(), 0};
             tried_ < samples_per_topic && source.view().partition(which) != nullptr; ++which.partition) {
            CO_TRY_ASSIGN(const std::int64_t start,
                          co_await kafka::list_offset(source, which, kafka::earliest_offset, level));
            CO_TRY_ASSIGN(const std::int64_t end,
                          co_await kafka::list_offset(source, which, kafka::latest_offset, level));
            const std::int64_t from = std::max(start, end - samples_per_topic);
            CO_TRY_ASSIGN(const kafka::log_page page, co_await kafka::read_page(source, which, from));
            for (const kafka::batch_view& batch : page.batches) {
                CO_TRY(co_await editors_.prepare(editor_, reader_, batch, from));
                CO_TRY(reader_.open(batch));
                for (kafka::record_view record; reader_.next(record);) {
                    if (record.offset >= from) {
                        try_record(which, record);
                    }
                }
            }
        }
        sum_up();
        co_return {};
    }

private:
    void try_record(const kafka::topic_partition& which, kafka::record_view record) {
        ++tried_;
        const std::string place = fmt::format("{} at offset {}", which.text(), record.offset);
        const result<topic_editor::fate> fate = editor_.edit(record, which.partition);
        if (!fate && unreadable_++ == 0) {
            const bool goes_on = flow_.dead_letters.takes_unreadable;
            findings_.push_back(
                {goes_on ? verdict::warning : verdict::problem,
                 fmt::format("{} would {}, since {}", place,
                             goes_on ? "be a dead letter" : "halt its partition", fate.error().message)});
        }
        filtered_ += fate == topic_editor::fate::filtered ? 1 : 0;
        if (fate != topic_editor::fate::kept) {
            return;
        }
        bool is_safe = true;
        for (std::size_t index = 0; index < has_hit_.size(); ++index) {
            const std::optional<schemas::field_rule>& rule = editor_.steps()[index]->fields;
            has_hit_[index] = has_hit_[index] || editor_.last_hits()[index];
            is_safe = is_safe && (!rule || !rule->conceals() || editor_.last_hits()[index]);
        }
        if (is_safe && shown_++ < shown_samples_max) {
            findings_.push_back({verdict::ok, fmt::format("{} becomes: {}", place, text_of(record))});
        }
    }

    [[nodiscard]] std::string text_of(const kafka::record_view& record) const {
        std::string headers;
        for (const kafka::record_header& header : record.headers()) {
            headers += fmt::format("{}{}={}", headers.empty() ? ", headers " : " ", header.key,
                                   as_text(header.value.value_or(byte_view{})));
        }
        return fmt::format("key {}, value {}{}", cut_short(editor_.shown(record_part::key, record.key)),
                           cut_short(editor_.shown(record_part::value, record.value)), cut_short(headers));
    }

    void sum_up() {
        findings_.push_back(
            {verdict::ok, fmt::format("{}: of {} sample records, {} are filtered out and {} cannot be read",
                                      editor_.topic(), tried_, filtered_, unreadable_)});
        for (std::size_t index = 0; index < has_hit_.size() && tried_ > filtered_ + unreadable_; ++index) {
            const transform_settings& step = editor_.steps()[index]->settings;
            if (!has_hit_[index] && !step.fields.empty() && step.kind != transform_kind::filter) {
                findings_.push_back({verdict::warning,
                                     fmt::format("{}: `{}` finds no {} in any sample record; check its paths",
                                                 editor_.topic(), name_of(step.kind),
                                                 fmt::join(std::views::keys(step.fields), " or "))});
            }
        }
    }

    const flow_settings& flow_;
    schema_desk& editors_;
    topic_editor& editor_;
    std::vector<finding>& findings_;
    kafka::codec_set codecs_;
    kafka::record_reader reader_{codecs_};
    std::vector<bool> has_hit_;
    std::int64_t tried_ = 0;
    std::int64_t filtered_ = 0;
    std::int64_t unreadable_ = 0;
    std::size_t shown_ = 0;
};

task<std::vector<finding>> check_registries(environment& env, const flow_settings& flow,
                                            const rule_book& rules, std::vector<std::string> topics) {
    subject_mirror looking{env, flow, rules};
    std::vector<finding> findings;
    for (schemas::registry_client* registry : {&looking.source(), &looking.target()}) {
        const auto subjects = co_await registry->subjects();
        if (!subjects) {
            co_return {{verdict::problem, subjects.error().message}};
        }
        findings.push_back(
            {verdict::ok, fmt::format("{} has {} subjects", registry->name(), subjects->size())});
    }
    if (flow.schemas->rewrites_ids) {
        co_return findings;
    }
    if (const auto mode = co_await looking.target().mode(""); !mode) {
        findings.push_back(
            {verdict::problem,
             mode.error().message + ". If it allows no import, set `ids: rewrite` in `schemas`"});
    }
    std::erase_if(topics, [&](const std::string& topic) { return !rules.mirrors_schemas_of(topic); });
    const auto copied = co_await copy_subjects(looking, flow, {topics.begin(), topics.end()});
    for (const error& trouble : copied ? *copied : std::vector{copied.error()}) {
        findings.push_back({verdict::problem, trouble.message + (trouble.kind == error_kind::in_use
                                                                     ? ". Set `ids: rewrite` in `schemas`"
                                                                     : "")});
    }
    co_return findings;
}

}  // namespace

task<std::vector<finding>> check_transforms(const flow_settings& flow, kafka::cluster& source,
                                            std::vector<std::string> topics) {
    schema_desk editors{source.env(), flow};
    editors.ignore_target();
    std::vector<finding> findings;
    if (flow.schemas) {
        findings = co_await check_registries(source.env(), flow, editors.rules(), topics);
    }
    std::set<const transform_step*> used;
    std::size_t sampled = 0;
    for (const std::string& topic : topics) {
        const topic_steps steps = editors.rules().steps_for(topic);
        used.insert(steps.begin(), steps.end());
        if (!editors.rules().alters(topic) || ++sampled > sampled_topics_max) {
            continue;
        }
        sampling samples{flow, editors, *editors.editor_for(topic), findings};
        if (const result<> done = co_await samples.run(source); !done) {
            findings.push_back({verdict::problem, fmt::format("{}: its transforms cannot be tried: {}", topic,
                                                              done.error().message)});
        }
    }
    if (sampled > sampled_topics_max) {
        findings.push_back({verdict::warning, fmt::format("transforms were tried on only {} of {} topics",
                                                          sampled_topics_max, sampled)});
    }
    for (const transform_step& step : editors.rules().steps()) {
        if (!used.contains(&step)) {
            findings.push_back(
                {verdict::warning,
                 fmt::format("`{}` for {} applies to no topic yet. Its `topics` go by the names on {}",
                             name_of(step.settings.kind), fmt::join(step.settings.topics, ", "),
                             flow.source.alias)});
        }
    }
    co_return findings;
}

}  // namespace ferry::replicator

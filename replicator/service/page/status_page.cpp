#include "replicator/service/page/status_page.hpp"

#include <algorithm>
#include <ranges>

#include "base/text/quantities.hpp"
#include "replicator/service/page/pictures.hpp"
#include "replicator/service/status_digest.hpp"

namespace ferry::replicator {
namespace {

class page_table {
public:
    // A heading that begins with # is that of a column of numbers.
    page_table(std::string_view title, std::initializer_list<std::string_view> headings)
        : title_{title}, headings_{headings} {}

    template <class... Cells>
    void add(bool needs_attention, const Cells&... cells) {
        std::vector<markup>& rows = needs_attention ? first_rows_ : other_rows_;
        ++count_;
        if (rows.size() < page_rows_max) {
            markup row;
            std::size_t column = 0;
            ((row += html(R"(<td class="{}">{}</td>)", class_of(headings_.at(column++)), cells)), ...);
            rows.push_back(html("<tr>{}</tr>\n", row));
        }
    }

    // Without rows it says `if_empty`, or without that is left out.
    [[nodiscard]] markup finish(std::string_view if_empty = {}) const {
        if (count_ == 0) {
            return if_empty.empty() ? markup{}
                                    : html("<h3>{}</h3><p class=\"none\">{}</p>\n", title_, if_empty);
        }
        markup head;
        for (const std::string_view heading : headings_) {
            head += html(R"(<th class="{}">{}</th>)", class_of(heading),
                         heading.substr(heading.starts_with('#')));
        }
        markup body;
        for (std::size_t row = 0; row < std::min(count_, page_rows_max); ++row) {
            body += row < first_rows_.size() ? first_rows_[row] : other_rows_[row - first_rows_.size()];
        }
        const markup rest =
            count_ <= page_rows_max
                ? markup{}
                : html("<p class=\"none\">And {} more. <code>ferry status --json</code> lists all.</p>",
                       count_ - page_rows_max);
        return html("<h3>{}</h3><div class=\"rows\"><table><tr>{}</tr>\n{}</table></div>{}\n", title_, head,
                    body, rest);
    }

private:
    static std::string_view class_of(std::string_view heading) {
        return heading.starts_with('#') ? "number" : "words";
    }

    std::string_view title_;
    std::vector<std::string_view> headings_;
    std::vector<markup> first_rows_;
    std::vector<markup> other_rows_;
    std::size_t count_ = 0;
};

markup state_pill(const std::string& state) {
    return html(R"(<span class="pill {}">{}</span>)", tone_of(state), state);
}

std::string grouped_digits(std::int64_t count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string grouped_digits(bool is_known, std::int64_t count) {
    return is_known ? grouped_digits(count) : not_known;
}

markup key_figures(const v1::FlowStatus& flow) {
    const auto figure = [](std::string_view label, const std::string& value, bool is_bad = false) {
        return html(R"(<div class="{}"><dt>{}</dt><dd>{}</dd></div>)", is_bad ? "bad" : "", label, value);
    };
    std::int64_t lost = 0;
    for (const v1::PartitionStatus& partition : flow.partitions()) {
        lost += partition.lost_records();
    }
    const auto halted = std::ranges::count_if(flow.partitions(), &v1::PartitionStatus::has_halted);
    return html(
        R"(<dl class="figures">{}{}{}{}</dl>)",
        figure("Behind", span_text(flow.has_lag_seconds(), flow.lag_seconds())),
        figure("Offsets to copy", grouped_digits(flow.has_lag_records(), flow.lag_records())),
        figure("Halted partitions", grouped_digits(flow.complete() || halted > 0, halted), halted > 0),
        figure("Records lost", grouped_digits(flow.complete() || lost > 0, lost), lost > 0));
}

markup banners(const v1::FlowStatus& flow) {
    markup all;
    if (flow.has_problem()) {
        all += html("<p class=\"banner bad\">{}</p>\n", flow.problem());
    }
    for (const std::string& step : flow.failover().next_steps()) {
        all += html("<p class=\"banner warn\">{}</p>\n", step);
    }
    return all;
}

markup topics_section(const v1::FlowStatus& flow) {
    page_table rows{"Topics",
                    {"Topic", "Copy", "#Partitions", "#Offsets to copy", "#Behind", "#Copied", "#Lost", ""}};
    for (const auto& [name, topic] : totals_by_topic(flow)) {
        rows.add(!topic.conditions.empty() || topic.lost > 0, name, topic.copy, topic.partitions,
                 grouped_digits(topic.lag.records.has_value(), topic.lag.records.value_or(0)),
                 span_text(topic.lag.seconds.has_value(), topic.lag.seconds.value_or(0)),
                 grouped_digits(topic.copied), grouped_digits(topic.lost), topic.conditions_text());
    }
    return rows.finish("None is known.");
}

markup held_up_section(const v1::FlowStatus& flow) {
    page_table rows{"Held up", {"Topic", "#Partition", "Cause", ""}};
    for (const v1::BlockedTopic& each : flow.blocked_topics()) {
        rows.add(true, each.topic(), "", "no copy", each.explanation());
    }
    for (const v1::PartitionStatus& each : flow.partitions()) {
        if (each.has_halted()) {
            rows.add(true, each.topic(), each.partition(), each.halted().cause(),
                     each.halted().explanation());
        }
        if (each.has_blocking_producer_id()) {
            rows.add(false, each.topic(), each.partition(), "open transaction",
                     fmt::format("Producer {} has held up {} offsets for {}.", each.blocking_producer_id(),
                                 each.blocked_records(), span_text(each.blocked_seconds())));
        }
    }
    return rows.finish();
}

markup groups_section(const v1::FlowStatus& flow) {
    page_table rows{"Groups",
                    {"Group", "State", "#Lag on the source", "#On the target", "#Checkpoint age", ""}};
    for (const v1::GroupStatus& each : flow.groups()) {
        rows.add(each.has_explanation(), each.name(), state_pill(each.state()),
                 grouped_digits(each.has_source_lag_records(), each.source_lag_records()),
                 grouped_digits(each.has_target_lag_records(), each.target_lag_records()),
                 span_text(each.has_checkpoint_age_seconds(), each.checkpoint_age_seconds()),
                 remark_on(each));
    }
    return rows.finish("None is known.");
}

markup gaps_section(const v1::FlowStatus& flow) {
    page_table rows{"Gaps and incidents", {"Noticed", "Topic", "#Partition", "Cause", "#Lost", ""}};
    for (const v1::Incident& each : flow.incidents() | std::views::reverse) {
        rows.add(false, moment_text(each.noticed()), each.topic(), each.partition(), each.cause(),
                 grouped_digits(each.lost_records()), each.explanation());
    }
    return rows.finish(flow.complete() ? "None." : "None is known.");
}

markup failover_section(const v1::FailoverStatus& failover) {
    page_table topics{"Failover",
                      {"Topic", "Operation", "Failed over", "Fence", "#Stranded", "#Until they expire"}};
    for (const v1::FailoverTopic& each : failover.topics()) {
        topics.add(each.stranded_records() > 0, each.topic(), each.operation(),
                   each.failed_over() ? "yes" : "no", each.fence(),
                   grouped_digits(each.has_stranded_records(), each.stranded_records()),
                   each.has_stranded_headroom_seconds() ? span_text(each.stranded_headroom_seconds()) : "");
    }
    page_table operations{"Operations", {"Id", "Kind", "State", "Asked", "By", ""}};
    for (const v1::OperationSummary& each : failover.operations() | std::views::reverse) {
        operations.add(each.active(), each.id(), each.kind(), state_pill(each.state()),
                       moment_text(each.asked()), each.caller(), each.detail());
    }
    return html("{}{}", topics.finish(), operations.finish("None."));
}

markup lanes_section(const v1::FlowStatus& flow) {
    page_table rows{"Lanes", {"Lane", "Instance", "#Partitions", ""}};
    for (const v1::LaneStatus& each : flow.lanes()) {
        rows.add(each.has_problem(), each.index(), each.has_instance() ? each.instance() : not_known,
                 std::ranges::count(flow.partitions(), each.index(), &v1::PartitionStatus::lane),
                 each.problem());
    }
    page_table notices{"Notices", {""}};
    for (const std::string& each : flow.notices()) {
        notices.add(false, each);
    }
    return html("{}{}", rows.finish(), notices.finish());
}

markup flow_card(const v1::FlowStatus& flow, const lag_history& history) {
    return html(
        "<section><h2>{} {} <small>{} to {}, {}</small></h2>\n{}<div "
        "class=\"now\">{}{}</div>\n{}{}{}{}{}{}</section>\n",
        flow.name(), state_pill(flow.state()), flow.source().alias(), flow.target().alias(), flow.delivery(),
        banners(flow), key_figures(flow), lag_chart(history.of(flow.name())), held_up_section(flow),
        topics_section(flow), groups_section(flow), gaps_section(flow), failover_section(flow.failover()),
        lanes_section(flow));
}

}  // namespace

std::string status_page(const v1::GetStatusResponse& status, const lag_history& history, wall_time now) {
    markup cards;
    for (const v1::FlowStatus& flow : status.flows()) {
        cards += flow_card(flow, history);
    }
    return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="refresh" content="5">
<link rel="stylesheet" href="status.css">
<title>ferry</title>
</head>
<body>
<header><h1>ferry</h1><span>{} · {}</span>
<nav><a href="metrics">metrics</a> <a href="healthz">healthz</a> <a href="readyz">readyz</a></nav></header>
<main>
<section>{}</section>
{}</main>
</body>
</html>
)",
                status.flows().empty() ? "no flow" : status.flows(0).instance(),
                time_text(std::chrono::floor<std::chrono::seconds>(now)), topology_picture(status), cards)
        .text();
}

}  // namespace ferry::replicator

#include "replicator/service/failover/operation_text.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include "base/text/some_of.hpp"
#include "base/text/table.hpp"

namespace ferry::replicator {
namespace {

using google::protobuf::util::TimeUtil;

std::string in_words(std::string identifier) {
    std::ranges::replace(identifier, '_', ' ');
    return identifier;
}

std::string to_the_second(google::protobuf::Timestamp moment) {
    moment.clear_nanos();
    return TimeUtil::ToString(moment);
}

std::string number_or_dash(bool is_known, std::int64_t number) {
    return is_known ? std::to_string(number) : "-";
}

std::string findings_text(const v1::Operation& operation) {
    std::string text;
    for (const std::string_view severity : {"blocker", "warning", "note"}) {
        for (const v1::Finding& finding : operation.findings()) {
            text += finding.severity() == severity ? finding_text(finding) : "";
        }
    }
    return text;
}

std::string partitions_text(const v1::Operation& operation) {
    table rows{{"PARTITION", "COPIED UP TO", "SOURCE END", "TARGET END", "STRANDED", "CAUGHT UP", ""}};
    for (const v1::OperationPartition& each : operation.partitions()) {
        rows.push_back({fmt::format("{}/{}", each.topic(), each.partition()),
                        number_or_dash(each.has_position(), each.position()),
                        number_or_dash(each.has_source_end(), each.source_end()),
                        number_or_dash(each.has_target_end(), each.target_end()),
                        number_or_dash(each.has_stranded_records(), each.stranded_records()),
                        each.has_caught_up() ? to_the_second(each.caught_up()) : "-",
                        each.has_halted() ? "halted: " + each.halted() : ""});
    }
    return rows.size() == 1 ? "" : "\n" + table_text(rows, "  ");
}

std::string group_offsets_text(const v1::Operation& operation) {
    table rows{{"GROUP", "PARTITION", "ON SOURCE", "ON TARGET", ""}};
    for (const v1::OperationGroup& group : operation.groups()) {
        if (group.has_left_alone()) {
            rows.push_back({group.name(), "-", "-", "-", "Left alone. " + group.left_alone()});
        }
        for (const v1::GroupOffset& offset : group.offsets()) {
            const bool rereads = group.reread_at_most() > 0 && &offset == &group.offsets(0);
            rows.push_back(
                {group.name(), fmt::format("{}/{}", offset.topic(), offset.partition()),
                 number_or_dash(offset.has_source_offset(), offset.source_offset()),
                 std::to_string(offset.target_offset()),
                 rereads ? fmt::format("It reads at most {} offsets again in all.", group.reread_at_most())
                         : ""});
        }
    }
    return rows.size() == 1 ? "" : "\n" + table_text(rows, "  ");
}

}  // namespace

std::string operation_title(const v1::Operation& operation) {
    std::vector<std::string> topics;
    std::ranges::transform(operation.topics(), std::back_inserter(topics), &v1::OperationTopic::topic);
    std::string kind = in_words(operation.kind());
    kind.front() = static_cast<char>(std::toupper(kind.front()));
    return fmt::format("{} along {}, from {} to {}: {}\n", kind, operation.flow(), operation.source().alias(),
                       operation.target().alias(), some_of(topics, 5));
}

std::string plan_text(const v1::Operation& draft) {
    std::string text = operation_title(draft) + "\n";
    int number = 0;
    for (const v1::OperationStep& step : draft.steps()) {
        text += step.name() == "check" ? "" : fmt::format("  {:>2}. {}\n", ++number, step.description());
    }
    text += "\n";
    if (draft.has_stranded_records()) {
        text += fmt::format("  Stranded records at the last count: {}\n", draft.stranded_records());
    }
    return text + findings_text(draft);
}

std::string step_text(const v1::OperationStep& step) {
    const std::string time = step.has_seconds() ? fmt::format("{:.2f} s", step.seconds()) : step.state();
    return fmt::format("  {:>8}  {}.{}\n", time, step.description(),
                       step.has_note() ? " " + step.note() : "");
}

std::string finding_text(const v1::Finding& finding) {
    const std::string label = finding.code() == "untested" ? "untested" : finding.severity();
    return fmt::format(
        "  {:>8}  {}\n",
        label == "blocker" || label == "warning" ? (label == "blocker" ? "BLOCKER" : "WARNING") : label,
        finding.text());
}

std::string outcome_text(const v1::Operation& operation) {
    std::string text;
    if (!operation.done()) {
        text = fmt::format("It is {}{}.\n", in_words(operation.state()),
                           operation.has_waiting_for() ? ", and waits for " + operation.waiting_for() : "");
    } else if (operation.state() == "succeeded") {
        const auto took = TimeUtil::DurationToMilliseconds(operation.ended() - operation.asked());
        text = fmt::format(
            "Done in {:.1f} s.{}\n", static_cast<double>(took) / 1000,
            operation.promoted() ? fmt::format(" {} is the primary.", operation.target().alias()) : "");
    } else {
        const bool moves = operation.kind().contains("fail");
        const std::string primary = fmt::format(
            " {} is {}the primary.", (operation.promoted() ? operation.target() : operation.source()).alias(),
            operation.promoted() ? "" : "still ");
        text = fmt::format("{}. {}{}\n", operation.state() == "failed" ? "FAILED" : "Cancelled",
                           operation.reason(), moves ? primary : "");
    }
    if (operation.kind() == "drill" && operation.has_loss_window_seconds()) {
        text += fmt::format("A disaster at that moment would have cost the last {:.1f} s.\n",
                            operation.loss_window_seconds());
    }
    for (const std::string& step : operation.next_steps()) {
        text += fmt::format("Next: {}\n", step);
    }
    return text;
}

std::string report_text(const v1::Operation& operation) {
    table facts{{"Operation", operation.id()},
                {"Asked by", fmt::format("{}, at {}", operation.caller(), to_the_second(operation.asked()))},
                {"Run by", operation.runner()},
                {"Clusters", fmt::format("{} is {}, {} is {}", operation.source().alias(),
                                         operation.source().cluster_id(), operation.target().alias(),
                                         operation.target().cluster_id())}};
    if (operation.has_loss_window_seconds()) {
        facts.push_back({"Loss window", fmt::format("{:.1f} s", operation.loss_window_seconds())});
    }
    if (operation.has_stranded_records() || operation.promoted()) {
        facts.push_back({"Stranded", operation.has_stranded_records()
                                         ? std::to_string(operation.stranded_records())
                                         : "not known until the source is back"});
    }
    std::string text = operation_title(operation) + "\n" + table_text(facts, "  ") + "\n";
    for (const v1::OperationStep& step : operation.steps()) {
        text += step_text(step);
    }
    return text + (operation.findings().empty() ? "" : "\n") + findings_text(operation) +
           partitions_text(operation) + group_offsets_text(operation) + "\n" + outcome_text(operation);
}

std::string operations_text(const v1::ListOperationsResponse& list) {
    table rows{{"OPERATION", "KIND", "STATE", "ASKED", "BY"}};
    for (const v1::Operation& each : list.operations()) {
        rows.push_back({each.id(), in_words(each.kind()), in_words(each.state()), to_the_second(each.asked()),
                        each.caller()});
    }
    return rows.size() == 1 ? "There has been no operation.\n" : table_text(rows, "");
}

std::string verification_text(const v1::VerifyResponse& outcome) {
    std::string text;
    for (const v1::Difference& found : outcome.differences()) {
        text += fmt::format(
            "{}/{}: {}{}{}. {}\n", found.topic(), found.partition(), found.kind(),
            found.has_source_offset() ? fmt::format(", offset {} on the source", found.source_offset()) : "",
            found.has_target_offset() ? fmt::format(", offset {} on the target", found.target_offset()) : "",
            found.explanation());
    }
    for (const std::string& note : outcome.notes()) {
        text += note + "\n";
    }
    if (outcome.compacted_records() > 0) {
        text +=
            fmt::format("Compaction has removed {} records on one side only.\n", outcome.compacted_records());
    }
    const std::string verdict = outcome.differences().empty()
                                    ? "No difference"
                                    : fmt::format("Partitions that differ: {}", outcome.differences_size());
    return text + fmt::format("{}. {} records are equal, in {} partitions.\n", verdict,
                              outcome.equal_records(), outcome.partitions());
}

std::string progress_bar(const v1::VerifyResponse& so_far) {
    constexpr int width = 30;
    const double share =
        so_far.offsets() == 0
            ? 0
            : std::clamp(static_cast<double>(so_far.offsets_done()) / static_cast<double>(so_far.offsets()),
                         0.0, 1.0);
    return fmt::format("[{:<{}}] {:3.0f}%  {}/{} partitions  {} MiB read",
                       std::string(static_cast<std::size_t>(share * width), '#'), width, share * 100,
                       so_far.partitions_done(), so_far.partitions(), so_far.bytes_read() >> 20);
}

}  // namespace ferry::replicator

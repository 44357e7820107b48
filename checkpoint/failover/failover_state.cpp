#include "checkpoint/failover/failover_state.hpp"

#include <algorithm>

namespace ferry::checkpoint {
namespace {

void erase_topic(partition_rows& rows, const std::string& topic) {
    rows.erase(rows.lower_bound({topic, 0}), rows.upper_bound({topic, INT32_MAX}));
}

}  // namespace

void failover_state::apply(std::int64_t offset, const failover_event& event) {
    offset_ = offset;
    std::visit([this](const auto& kind) { take(kind); }, event);
}

shared_operation failover_state::find(std::int32_t number) const {
    const auto found = operations_.find(number);
    return found == operations_.end() ? nullptr : found->second;
}

shared_operation failover_state::find_request(std::string_view request_id) const {
    const auto found = std::ranges::find_if(
        operations_, [&](const auto& entry) { return entry.second->request.request_id == request_id; });
    return found == operations_.end() ? nullptr : found->second;
}

shared_operation failover_state::active() const {
    const shared_operation latest = operations_.empty() ? nullptr : operations_.rbegin()->second;
    return latest && latest->is_active() ? latest : nullptr;
}

// Nobody should have to cancel a drill first, nor a planned failover whose source has died under it.
bool failover_state::admits(operation_kind kind) const {
    const shared_operation other = active();
    if (!other) {
        return true;
    }
    if (other->request.kind == operation_kind::drill) {
        return kind != operation_kind::drill;
    }
    return kind == operation_kind::forced && other->request.kind != operation_kind::forced &&
           !other->is_irrevocable();
}

const topic_standing& failover_state::standing(const std::string& topic) const {
    const auto found = standings_.find(topic);
    return found == standings_.end() ? rest_ : found->second;
}

bool failover_state::is_rescued(const std::string& topic) const {
    const shared_operation now = active();
    return now && now->request.choice == rescue_choice::append &&
           now->current_step() == step_kind::move_position && now->topic(topic) != nullptr;
}

bool failover_state::is_stopped(const std::string& topic) const {
    if (is_failed_over(topic)) {
        return !is_rescued(topic);
    }
    const shared_operation now = active();
    return now && now->has_reached(step_kind::stop_lanes) && !now->is_irrevocable() &&
           (now->request.is_whole || now->topic(topic) != nullptr);
}

std::map<std::int32_t, std::vector<scoped_topic>> failover_state::promotions() const {
    std::map<std::int32_t, std::vector<scoped_topic>> found;
    for (const auto& [topic, stands] : standings_) {
        const shared_operation by = find(stands.promoted_by);
        if (const scoped_topic* scoped = by ? by->topic(topic) : nullptr) {
            found[by->number].push_back(*scoped);
        }
    }
    return found;
}

bool failover_state::has_promotions() const {
    return std::ranges::any_of(standings_, [](const auto& entry) { return entry.second.promoted_by != 0; });
}

const topic_fence* failover_state::fence_of(const std::string& topic) const {
    const auto found = fences_.find(topic);
    return found == fences_.end() ? nullptr : &found->second;
}

std::optional<std::int64_t> failover_state::stranded_in(const std::string& topic) const {
    const auto found = counts_.find(topic);
    return found == counts_.end() ? std::nullopt : std::optional{found->second};
}

bool failover_state::was_left(const kafka::topic_partition& source, std::int64_t offset) const {
    const auto found = left_.find(source);
    const auto holds_it = [&](const auto& range) { return offset >= range.first && offset < range.second; };
    return found != left_.end() && std::ranges::any_of(found->second, holds_it);
}

// Readers on other threads keep the old object.
operation& failover_state::edit(std::int32_t number) {
    auto changed = std::make_shared<operation>(*operations_.at(number));
    operations_[number] = changed;
    changed->last_heard = offset_;
    return *changed;
}

topic_standing& failover_state::edit(const std::string& topic) {
    return standings_.try_emplace(topic, rest_).first->second;
}

// Its caller judged the topics by an earlier state.
bool failover_state::fits(const operation_request& request) const {
    const bool needs_promoted =
        request.kind == operation_kind::rescue || request.kind == operation_kind::undo;
    return std::ranges::all_of(request.topics, [&](const scoped_topic& topic) {
        return is_failed_over(topic.name) == needs_promoted ||
               (request.kind == operation_kind::forced && standing(topic.name).may_have_left);
    });
}

void failover_state::take(const operation_request& request) {
    if (find_request(request.request_id) || !admits(request.kind) || !fits(request)) {
        return;
    }
    const std::int32_t number = operations_.empty() ? 1 : operations_.rbegin()->first + 1;
    if (const shared_operation other = active()) {
        operation& overtaken = edit(other->number);
        overtaken.state = overtaken.verdict = operation_state::cancelled;
        overtaken.reason = fmt::format("Operation {}, a {}, took its place.", number, name_of(request.kind));
        overtaken.waiting_for.clear();
        overtaken.ended = request.asked;
    }
    auto begun = std::make_shared<operation>(
        operation{.number = number, .request = request, .runner = request.runner, .last_heard = offset_});
    std::ranges::sort(begun->request.topics, {}, &scoped_topic::name);
    begun->add({std::exchange(begun->request.findings, {}), std::exchange(begun->request.partitions, {})});
    operations_[number] = std::move(begun);
    forget_old_operations();
}

void failover_state::take(const progress_note& note) {
    const shared_operation before = find(note.operation);
    if (!before || (note.step && before->done(note.step->kind))) {
        return;
    }
    const bool is_from_runner = before->is_active() && note.runner == before->runner;
    const bool is_in_turn = note.step && is_from_runner && note.step->kind == before->current_step();
    // What follows a promotion may take days, and is not the runner's alone.
    const bool is_aftermath = before->done(step_kind::promote) != nullptr &&
                              (!note.step || std::ranges::count(before->request.plan, note.step->kind) == 0 ||
                               !before->is_active());
    if (!(note.step ? is_in_turn : is_from_runner) && !is_aftermath) {
        return;
    }
    operation& changed = edit(note.operation);
    changed.add(note.report);
    changed.waiting_for = note.waiting_for;
    if (note.step) {
        finish_step(changed, *note.step);
    }
    if (note.ends && is_from_runner && (!changed.current_step() || changed.is_irrevocable())) {
        changed.ended = note.ends;
        const bool fell_short = std::ranges::count(changed.findings, severity::blocker, &finding::level) > 0;
        if (changed.verdict == operation_state::succeeded && fell_short) {
            changed.verdict = operation_state::failed;
            changed.reason = std::ranges::find(changed.findings, severity::blocker, &finding::level)->text;
        }
        changed.state = changed.verdict;
    }
}

void failover_state::finish_step(operation& changed, const step_record& step) {
    changed.steps.push_back(step);
    stops_ += changed.current_step() == step_kind::stop_lanes ? 1 : 0;
    if (step.kind == step_kind::promote) {
        promote(changed);
    } else if (step.kind == step_kind::move_position && changed.request.choice != rescue_choice::append) {
        for (const auto& [which, row] : changed.partitions) {
            auto& ranges = left_[which];
            ranges.emplace_back(row.stranded_from, row.source_end);
            ranges.erase(ranges.begin(),
                         ranges.end() - std::min<std::ptrdiff_t>(std::ssize(ranges), left_ranges_max));
        }
    } else if (step.kind == step_kind::demote) {
        for (const scoped_topic& topic : changed.request.topics) {
            reinstate(topic.name);
        }
        rest_.promoted_by = changed.request.is_whole ? 0 : rest_.promoted_by;
    }
}

void failover_state::promote(const operation& by) {
    if (by.request.is_whole) {
        std::erase_if(standings_, [&](const auto& entry) {
            const scoped_topic* scoped = by.topic(entry.first);
            return entry.second.promoted_by == 0 && (scoped == nullptr || scoped->local.empty());
        });
        rest_.promoted_by = by.number;
    }
    for (const scoped_topic& topic : by.request.topics) {
        if (!topic.local.empty()) {
            topic_standing& stands = edit(topic.name);
            if (stands.may_have_left) {
                overtaken_scope& overtaken = overtaken_[stands.left_with];
                overtaken.topics.insert(topic.name);
                overtaken.is_whole = overtaken.is_whole || by.request.is_whole;
            }
            stands.promoted_by = by.number;
            stands.is_held = stands.is_held && !stands.may_have_left;
            stands.refills = stands.may_have_left = false;
        }
    }
}

void failover_state::reinstate(const std::string& topic) {
    topic_standing& stands = edit(topic);
    stands.promoted_before = std::exchange(stands.promoted_by, 0);
    stands.may_have_left = false;
    counts_.erase(topic);
    erase_topic(stranded_, topic);
    erase_topic(passed_over_, topic);
}

void failover_state::take(const claim_order& order) {
    const shared_operation now = active();
    if (now && now->number == order.operation && now->last_heard == order.last_heard) {
        edit(order.operation).runner = order.runner;
    }
}

void failover_state::take(const abandon_order& order) {
    const shared_operation now = active();
    if (now && now->number == order.operation && now->state == operation_state::running &&
        !now->is_irrevocable()) {
        operation& changed = edit(order.operation);
        changed.state = operation_state::rolling_back;
        changed.verdict = order.verdict;
        changed.reason = order.reason;
        changed.waiting_for.clear();
    }
}

void failover_state::take(const fence_note& note) {
    const shared_operation by = find(note.operation);
    for (const topic_fence& raised : note.raised) {
        const bool is_wanted =
            by && !by->done(step_kind::fence) &&
            (by->has_reached(step_kind::fence) || standing(raised.topic).promoted_by == by->number);
        if (!is_wanted) {
            continue;
        }
        // One that still stands has the true settings: the newer note has read those of the fence.
        topic_fence& fence = fences_[raised.topic];
        fence = fence.may_stand() ? fence : raised;
        fence.operation = note.operation;
        fence.phase = fence.kind == fence_kind::none ? fence_phase::down : fence_phase::up;
    }
    for (const std::string& topic : note.topics) {
        const auto found = fences_.find(topic);
        if (found == fences_.end() || found->second.operation != note.operation) {
            continue;
        }
        topic_fence& fence = found->second;
        if (note.phase == fence_phase::down ? fence.phase == fence_phase::lifting : fence.should_stand()) {
            fence.phase = note.phase;
        }
    }
}

void failover_state::take(const stranded_note& note) {
    if (note.as_of < counted_as_of_) {
        return;
    }
    counted_as_of_ = note.as_of;
    counts_.clear();
    stranded_.clear();
    for (const std::string& topic : note.topics) {
        if (is_failed_over(topic)) {
            counts_[topic] = 0;
        }
    }
    for (const partition_row& row : note.partitions) {
        if (counts_.contains(row.source.topic)) {
            counts_[row.source.topic] += row.stranded;
            stranded_[row.source] = row;
        }
    }
}

void failover_state::take(const pass_over_order& order) {
    for (const partition_row& row : order.partitions) {
        if (is_failed_over(row.source.topic)) {
            passed_over_[row.source] = row;
        }
    }
}

// A late hand-over must not undo the promotion that came after its failback.
opposite_note failover_state::without_overtaken(opposite_note note) const {
    if (const auto found = overtaken_.find(note.key); found != overtaken_.end()) {
        const overtaken_scope& scope = found->second;
        std::erase_if(note.topics,
                      [&](const handed_topic& topic) { return scope.topics.contains(topic.name); });
        std::erase_if(note.fences,
                      [&](const topic_fence& fence) { return scope.topics.contains(fence.topic); });
        note.is_whole = note.is_whole && !scope.is_whole;
    }
    return note;
}

void failover_state::take(const opposite_note& written) {
    using enum opposite_note::kind;
    const opposite_note note = without_overtaken(written);
    if (note.asks == hand_over ? !handed_.contains(note.key) : !released_.contains(note.key)) {
        for (const topic_fence& fence : note.fences) {
            topic_standing& stands = edit(fence.topic);
            stands.earlier_fence = fence;
            stands.may_have_left = stands.promoted_by != 0;
            stands.left_with = note.key;
        }
    }
    if (note.asks == hand_over && handed_.insert(note.key).second) {
        this->hand_over(note);
    } else if (note.asks == take_back && handed_.erase(note.key) > 0) {
        this->take_back(note);
    } else if (note.asks == release || (note.asks == hold && !released_.contains(note.key))) {
        for (const handed_topic& topic : note.topics) {
            edit(topic.name).is_held = note.asks == hold;
        }
    }
    if (note.asks != hold) {
        released_.insert(note.key);
    }
}

void failover_state::hand_over(const opposite_note& note) {
    for (const std::string& topic : note.bystanders) {
        edit(topic).is_handed = false;
    }
    for (const handed_topic& topic : note.topics) {
        reinstate(topic.name);
        topic_standing& stands = edit(topic.name);
        stands.is_handed = true;
        stands.is_held = false;
        stands.refills = topic.refills;
        stands.starts = topic.starts;
        stands.passed = topic.passed;
        if (const auto fence = fences_.find(topic.name);
            fence != fences_.end() && fence->second.may_stand()) {
            fence->second.phase = note.has_lifted_fences ? fence_phase::down : fence_phase::lifting;
        }
    }
    if (note.is_whole) {
        for (auto& [topic, stands] : standings_) {
            const shared_operation by = find(stands.promoted_by);
            stands.promoted_by = by && by->topic(topic) != nullptr ? stands.promoted_by : 0;
        }
        rest_ = {.promoted_before = rest_.promoted_by, .is_handed = true};
    }
}

void failover_state::take_back(const opposite_note& note) {
    const auto revert = [](topic_standing& stands) {
        stands.promoted_by = std::exchange(stands.promoted_before, 0);
        stands.is_handed = stands.refills = false;
        stands.starts.clear();
        stands.earlier_fence.reset();
    };
    for (const handed_topic& topic : note.topics) {
        revert(edit(topic.name));
    }
    if (note.is_whole) {
        revert(rest_);
    }
}

void failover_state::forget_old_operations() {
    if (operations_.size() <= operations_kept_max) {
        return;
    }
    std::set<std::int32_t> needed{rest_.promoted_by, rest_.promoted_before};
    for (const auto& [topic, stands] : standings_) {
        needed.insert({stands.promoted_by, stands.promoted_before});
    }
    for (const auto& [topic, fence] : fences_) {
        needed.insert(fence.may_stand() ? fence.operation : 0);
    }
    const std::int32_t oldest_kept = operations_.rbegin()->first - std::int32_t{operations_kept_max} + 1;
    std::erase_if(operations_, [&](const auto& entry) {
        return entry.first < oldest_kept && !needed.contains(entry.first);
    });
}

}  // namespace ferry::checkpoint

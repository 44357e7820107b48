#include "checkpoint/run_block.hpp"

namespace ferry::checkpoint {

copy_marks marks_of(const lane_state& state) {
    copy_marks marks;
    marks.reserve(state.partitions().size());
    for (const partition_record& record : state.partitions()) {
        marks.push_back(record.mark());
    }
    return marks;
}

run_search run_search::in(const partition_record& record, slot number, side given, std::int64_t offset) {
    run_search search{number, given, offset, {record.history, 0}};
    for (const rewind& back : record.rewinds) {
        if ((given == side::source ? back.source.value : back.target.value) <= offset) {
            search.earliest.rewind = back.number;
        }
    }
    return search;
}

bool run_search::lies_after(const copy_marks& marks) const {
    return partition >= marks.size() || lies_after(marks[partition]);
}

bool run_search::lies_after(const copy_mark& mark) const {
    const std::int64_t end = given == side::source ? mark.source_end.value : mark.target_end.value;
    return mark.in < earliest || end <= offset;
}

run_block::run_block(std::int64_t begin, const lane_state& first) : begin_{begin}, first_{marks_of(first)} {}

void run_block::add(const lane_state& before, const journal_entry& entry) {
    runs_.resize(before.partitions().size());
    for (const auto& [number, progress] : entry.progress) {
        for (const copied_run& run : progress.runs) {
            runs_[number].push_back({before.partitions()[number].present_stage(), run});
        }
    }
}

void run_block::close(std::int64_t end, const lane_state& last) {
    end_ = end;
    last_ = marks_of(last);
}

std::optional<found_record> run_block::find(const run_search& search) const {
    if (search.partition >= runs_.size()) {
        return std::nullopt;
    }
    copy_mark before = search.partition < first_.size() ? first_[search.partition] : copy_mark{};
    for (const auto& [in, run] : runs_[search.partition]) {
        const copy_mark after{in, run.source_end(), run.target_end()};
        if (search.lies_after(after)) {
            before = after;
            continue;
        }
        const std::int64_t first =
            search.given == side::source ? run.source_first.value : run.target_first.value;
        const std::int64_t skipped = std::max<std::int64_t>(search.offset - first, 0);
        if (skipped > 0 || before.in < search.earliest) {
            before = skipped > 0 ? copy_mark{in, run.source_first + skipped, run.target_first + skipped}
                                 : copy_mark{};
        }
        return found_record{in, run.source_first + skipped, run.target_first + skipped, before};
    }
    return std::nullopt;
}

}  // namespace ferry::checkpoint

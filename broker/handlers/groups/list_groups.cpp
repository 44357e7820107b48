#include "kafka/wire/list_groups.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "broker/handlers/coordinators.hpp"

namespace ferry::broker {
namespace {

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char each) { return static_cast<char>(std::tolower(each)); });
    return text;
}

// Lets everything pass if it has no names. Case does not matter.
class name_filter {
public:
    explicit name_filter(const std::vector<std::string>& names) {
        std::ranges::transform(names, std::inserter(names_, names_.end()), lower_case);
    }

    [[nodiscard]] bool passes(const std::string& name) const {
        return names_.empty() || names_.contains(lower_case(name));
    }

private:
    std::set<std::string> names_;
};

task<wire::list_groups::response> handle_list_groups(coordinators& node, request_context& context,
                                                     const wire::list_groups::request& request) {
    auto groups = co_await node.groups().list();
    if (!groups) {
        co_return {.error_code = groups.error().code};
    }
    const name_filter states{request.states_filter};
    const name_filter types{request.types_filter};
    const caller sender = context.sender();
    const bool sees_all = sender.may(acl_operation::describe, resource::cluster());
    std::erase_if(*groups, [&](const auto& each) {
        const bool is_seen = sees_all || sender.may(acl_operation::describe, resource::group(each.group_id));
        return !is_seen || !states.passes(each.group_state) || !types.passes(each.group_type);
    });
    co_return {.groups = *std::move(groups)};
}

}  // namespace

void serve_list_groups(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 5}, node, handle_list_groups);
}

}  // namespace ferry::broker

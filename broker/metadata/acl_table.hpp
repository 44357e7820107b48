#pragma once

#include <map>
#include <set>
#include <vector>

#include "broker/metadata/acl.hpp"

namespace ferry::broker {

// All ACLs, kept so that a request looks only at those about its resources.
class acl_table {
public:
    using rule_set = std::set<acl>;

    void add(const acl& rule);
    void remove(const acl& rule);

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool contains(const acl& rule) const;
    // In order, so those of one pattern are together.
    [[nodiscard]] std::vector<acl> matching(const acl_filter& filter) const;
    // The rules for that name, for the wildcard, and for each prefix of the name.
    [[nodiscard]] std::vector<const rule_set*> covering(acl_resource resource, std::string_view name) const;

private:
    using rules_by_name = std::map<std::string, rule_set, std::less<>>;

    [[nodiscard]] const rules_by_name& section(acl_resource resource, acl_pattern pattern) const;

    std::map<std::pair<acl_resource, acl_pattern>, rules_by_name> sections_;
    std::size_t size_ = 0;
};

}  // namespace ferry::broker

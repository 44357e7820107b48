#include "replicator/service/gatekeeper.hpp"

#include <algorithm>
#include <cctype>

#include "base/async/cross_thread.hpp"
#include "base/log.hpp"
#include "base/text/base64.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::replicator {
namespace {

// Digests are compared, so that the time taken tells nothing of a token, not even its length.
std::string token_digest(std::string_view token) {
    return kafka::scram_hash::sha256().of(token);
}

std::vector<std::string> read_token_digests(const std::vector<known_caller>& callers) {
    std::vector<std::string> digests;
    for (const known_caller& caller : callers) {
        const std::string token = caller.token.reveal().value_or("");
        digests.push_back(token.size() < token_length_min ? "" : token_digest(token));
    }
    return digests;
}

// A browser can send a token only as the password of Basic.
std::string token_in(std::string_view authorization) {
    const std::size_t space = std::min(authorization.find(' '), authorization.size());
    std::string scheme{authorization.substr(0, space)};
    std::ranges::transform(scheme, scheme.begin(),
                           [](unsigned char each) { return static_cast<char>(std::tolower(each)); });
    const std::string_view rest = authorization.substr(std::min(space + 1, authorization.size()));
    if (scheme == "basic") {
        const std::string pair = from_base64(rest).value_or("");
        return pair.substr(pair.find(':') + 1);
    }
    return scheme == "bearer" ? std::string{rest} : "";
}

std::string what_is_unknown(const caller_proof& proof) {
    if (!proof.authorization.empty()) {
        return "the token is not one that this ferry knows";
    }
    if (proof.subject) {
        return fmt::format("{} is not among this ferry's callers", *proof.subject);
    }
    return "this ferry needs a token or a client certificate";
}

}  // namespace

gatekeeper::gatekeeper(event_loop& loop, std::vector<known_caller> callers)
    : callers_{std::move(callers)}, token_digests_{read_token_digests(callers_)}, following_{loop} {
    if (std::ranges::any_of(callers_, [](const known_caller& each) { return !each.token.file().empty(); })) {
        following_.spawn(follow_tokens(loop));
    }
}

result<std::string> gatekeeper::admit(const caller_proof& proof, caller_role needed) const {
    if (callers_.empty()) {
        return proof.peer;
    }
    const known_caller* const caller = identify(proof);
    if (caller == nullptr) {
        return fail(error{error_kind::denied, what_is_unknown(proof), unknown_caller});
    }
    if (caller->role < needed) {
        return fail(error_kind::denied, "{} has the role {}, and this needs {}", caller->name,
                    name_of(caller->role), name_of(needed));
    }
    return fmt::format("{} at {}", caller->name, proof.peer);
}

// A token decides where there is one, since a certificate may be that of a proxy which many share.
const known_caller* gatekeeper::identify(const caller_proof& proof) const {
    if (proof.authorization.empty()) {
        const auto found = std::ranges::find_if(callers_, [&](const known_caller& each) {
            return !each.subject.empty() && each.subject == proof.subject;
        });
        return found == callers_.end() ? nullptr : &*found;
    }
    const std::string offered = token_digest(token_in(proof.authorization));
    const known_caller* found = nullptr;
    const std::lock_guard lock{mutex_};
    for (std::size_t i = 0; i < callers_.size(); ++i) {
        // Two files can come to hold one token. It then has the lesser role.
        if (kafka::same_secret(offered, token_digests_[i]) &&
            (found == nullptr || callers_[i].role < found->role)) {
            found = &callers_[i];
        }
    }
    return found;
}

task<> gatekeeper::follow_tokens(event_loop& loop) {
    while (true) {
        co_await loop.sleep_for(token_reload_interval);
        std::vector<std::string> found =
            co_await run_blocking(loop, [callers = callers_] { return read_token_digests(callers); });
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (found[i] != token_digests_[i] && found[i].empty()) {
                log::warning("{} is shut out: {} cannot be read, or has fewer than {} characters",
                             callers_[i].name, callers_[i].token.file(), token_length_min);
            } else if (found[i] != token_digests_[i]) {
                log::info("{} has a new token", callers_[i].name);
            }
        }
        const std::lock_guard lock{mutex_};
        token_digests_ = std::move(found);
    }
}

}  // namespace ferry::replicator

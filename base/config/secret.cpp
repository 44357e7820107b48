#include "base/config/secret.hpp"

#include "base/config/references.hpp"

namespace ferry::config {

secret secret::in_file(std::string path) {
    secret kept;
    kept.file_ = std::move(path);
    return kept;
}

result<std::string> secret::reveal() const {
    if (file_.empty()) {
        return text_;
    }
    TRY_ASSIGN(std::string content, process_surroundings().file(file_));
    content = without_last_line_break(std::move(content));
    if (content.empty()) {
        return fail(error_kind::invalid, "{} is empty. Put the secret there", file_);
    }
    return content;
}

std::string hiding(std::string_view revealed, std::string text) {
    if (revealed.empty()) {
        return text;
    }
    for (std::size_t at = text.find(revealed); at != std::string::npos;
         at = text.find(revealed, at + hidden_secret.size())) {
        text.replace(at, revealed.size(), hidden_secret);
    }
    return text;
}

}  // namespace ferry::config

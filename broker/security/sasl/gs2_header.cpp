#include "broker/security/sasl/gs2_header.hpp"

namespace ferry::broker {

result<gs2_header> take_gs2_header(std::string_view& message) {
    const std::size_t end = message.find(',', 2);
    if (!(message.starts_with("n,") || message.starts_with("y,")) || end == std::string_view::npos) {
        return fail(error_kind::malformed, "the message has no header, or asks for channel binding");
    }
    gs2_header header{std::string{message.substr(0, end + 1)}};
    if (const std::string_view name = message.substr(2, end - 2); name.starts_with("a=")) {
        TRY_ASSIGN(header.acting_for, parse_sasl_name(name.substr(2)));
    } else if (!name.empty()) {
        return fail(error_kind::malformed, "the message's header does not parse");
    }
    message.remove_prefix(end + 1);
    return header;
}

result<std::string> parse_sasl_name(std::string_view escaped) {
    std::string name;
    while (!escaped.empty()) {
        if (escaped.starts_with("=2C") || escaped.starts_with("=3D")) {
            name += escaped[1] == '2' ? ',' : '=';
            escaped.remove_prefix(3);
        } else if (escaped.front() == '=') {
            return fail(error_kind::malformed, "a name has an equals sign that is not escaped");
        } else {
            name += escaped.front();
            escaped.remove_prefix(1);
        }
    }
    return name;
}

}  // namespace ferry::broker

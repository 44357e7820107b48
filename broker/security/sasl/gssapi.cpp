#include "broker/security/sasl/gssapi.hpp"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include "base/async/cross_thread.hpp"

namespace ferry::broker {
namespace {

// A handle that the library fills in, and must be given back.
template <class Handle, OM_uint32 (*Release)(OM_uint32*, Handle*)>
struct gss_owned {
    gss_owned() = default;
    gss_owned(const gss_owned&) = delete;
    gss_owned& operator=(const gss_owned&) = delete;
    ~gss_owned() {
        OM_uint32 ignored = 0;
        Release(&ignored, &handle);
    }

    Handle handle{};
};

OM_uint32 release_gss_context(OM_uint32* detail, gss_ctx_id_t* context) {
    return gss_delete_sec_context(detail, context, GSS_C_NO_BUFFER);
}

using gss_output = gss_owned<gss_buffer_desc, gss_release_buffer>;
using gss_name = gss_owned<gss_name_t, gss_release_name>;

std::string text_of(const gss_output& buffer) {
    return {static_cast<const char*>(buffer.handle.value), buffer.handle.length};
}

gss_buffer_desc gss_input(std::string& bytes) {
    return {bytes.size(), bytes.data()};
}

std::string text_of(const gss_name& name) {
    OM_uint32 ignored = 0;
    gss_output shown;
    gss_display_name(&ignored, name.handle, &shown.handle, nullptr);
    return text_of(shown);
}

// `call` gets the place for the detailed status.
template <class Call>
result<OM_uint32> checked_gss(Call call) {
    OM_uint32 detail = 0;
    const OM_uint32 status = call(&detail);
    if (GSS_ERROR(status) == 0) {
        return status;
    }
    OM_uint32 ignored = 0;
    OM_uint32 more = 0;
    gss_output reason;
    gss_display_status(&ignored, detail != 0 ? detail : status,
                       detail != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &reason.handle);
    return fail(error_kind::denied, "{}", text_of(reason));
}

// One client's exchange. Its calls block, on the keytab and the replay cache.
class kerberos_acceptor {
public:
    explicit kerberos_acceptor(kerberos_settings settings) : settings_{std::move(settings)} {}

    result<> load_keytab() {
        gss_name service;
        gss_buffer_desc name = gss_input(settings_.service);
        TRY(checked_gss([&](OM_uint32* detail) {
            return gss_import_name(detail, &name, GSS_C_NT_HOSTBASED_SERVICE, &service.handle);
        }));
        const std::string keytab = "FILE:" + settings_.keytab;
        gss_key_value_element_desc place{"keytab", keytab.c_str()};
        const gss_key_value_set_desc store{1, &place};
        gss_OID_set_desc only_kerberos{1, gss_mech_krb5};
        TRY(checked_gss([&](OM_uint32* detail) {
            return gss_acquire_cred_from(detail, service.handle, GSS_C_INDEFINITE, &only_kerberos,
                                         GSS_C_ACCEPT, &store, &credential_.handle, nullptr, nullptr);
        }));
        return {};
    }

    result<sasl_step> answer(std::string message) {
        switch (stage_) {
            case stage::accepting: return accept(std::move(message));
            case stage::accepted: return offer_no_protection();
            case stage::offered: return finish(std::move(message));
        }
        std::unreachable();
    }

private:
    enum class stage : std::uint8_t { accepting, accepted, offered };

    // A bit for "no security layer", and three bytes for the largest protected message.
    static constexpr std::string_view no_protection{"\1\0\0\0", 4};

    result<sasl_step> accept(std::string message) {
        if (credential_.handle == GSS_C_NO_CREDENTIAL) {
            TRY(load_keytab());
        }
        gss_buffer_desc token = gss_input(message);
        gss_output reply;
        TRY_ASSIGN(const OM_uint32 status, checked_gss([&](OM_uint32* detail) {
                       return gss_accept_sec_context(detail, &context_.handle, credential_.handle, &token,
                                                     GSS_C_NO_CHANNEL_BINDINGS, nullptr, nullptr,
                                                     &reply.handle, nullptr, nullptr, nullptr);
                   }));
        if (status == GSS_S_COMPLETE) {
            stage_ = stage::accepted;
            if (reply.handle.length == 0) {
                return offer_no_protection();
            }
        }
        return sasl_step{text_of(reply)};
    }

    result<sasl_step> offer_no_protection() {
        std::string offer{no_protection};
        gss_buffer_desc plain = gss_input(offer);
        gss_output wrapped;
        TRY(checked_gss([&](OM_uint32* detail) {
            return gss_wrap(detail, context_.handle, 0, GSS_C_QOP_DEFAULT, &plain, nullptr, &wrapped.handle);
        }));
        stage_ = stage::offered;
        return sasl_step{text_of(wrapped)};
    }

    // The name of a user to act for is ignored, since clients put their own there in various forms.
    [[nodiscard]] result<sasl_step> finish(std::string message) const {
        gss_buffer_desc wrapped = gss_input(message);
        gss_output choice;
        TRY(checked_gss([&](OM_uint32* detail) {
            return gss_unwrap(detail, context_.handle, &wrapped, &choice.handle, nullptr, nullptr);
        }));
        if (const std::string chosen = text_of(choice);
            chosen.size() < no_protection.size() || chosen.front() != no_protection.front()) {
            return fail(error_kind::denied, "the client wants a security layer; use TLS for that");
        }
        gss_name client;
        gss_name broker;
        OM_uint32 flags = 0;
        TRY(checked_gss([&](OM_uint32* detail) {
            return gss_inquire_context(detail, context_.handle, &client.handle, &broker.handle, nullptr,
                                       nullptr, &flags, nullptr, nullptr);
        }));
        if ((flags & GSS_C_ANON_FLAG) != 0) {
            return fail(error_kind::denied, "the ticket is anonymous");
        }
        return sasl_step{.login = sasl_login{kerberos_user_name(text_of(client), text_of(broker))}};
    }

    kerberos_settings settings_;
    stage stage_ = stage::accepting;
    gss_owned<gss_cred_id_t, gss_release_cred> credential_;
    gss_owned<gss_ctx_id_t, release_gss_context> context_;
};

class gssapi_dialogue final : public sasl_dialogue {
public:
    gssapi_dialogue(event_loop& loop, const kerberos_settings& settings)
        : loop_{loop}, acceptor_{std::make_shared<kerberos_acceptor>(settings)} {}

    task<result<sasl_step>> answer(std::string message) override {
        return run_blocking(loop_, [acceptor = acceptor_, message] { return acceptor->answer(message); });
    }

private:
    event_loop& loop_;
    std::shared_ptr<kerberos_acceptor> acceptor_;  // A call goes on when its connection has ended.
};

class gssapi_mechanism final : public sasl_mechanism {
public:
    gssapi_mechanism(event_loop& loop, kerberos_settings settings)
        : loop_{loop}, settings_{std::move(settings)} {}

    std::unique_ptr<sasl_dialogue> begin() override {
        return std::make_unique<gssapi_dialogue>(loop_, settings_);
    }

private:
    event_loop& loop_;
    kerberos_settings settings_;
};

}  // namespace

std::string kerberos_user_name(std::string_view client, std::string_view broker) {
    const auto realm_of = [](std::string_view name) { return name.substr(name.rfind('@') + 1); };
    // A backslash hides a separator, so cutting there could give another user's name.
    if (realm_of(client) != realm_of(broker) || client.contains('\\')) {
        return std::string{client};
    }
    return std::string{client.substr(0, client.find_first_of("/@"))};
}

result<std::unique_ptr<sasl_mechanism>> make_gssapi(event_loop& loop, kerberos_settings settings) {
    if (const result<> loaded = kerberos_acceptor{settings}.load_keytab(); !loaded) {
        return fail(error_kind::invalid, "kerberos.keytab {} must have a key for {}/HOST: {}",
                    settings.keytab, settings.service, loaded.error().message);
    }
    return std::make_unique<gssapi_mechanism>(loop, std::move(settings));
}

}  // namespace ferry::broker

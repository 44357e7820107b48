#include "kafka/security/kerberos.hpp"

#include <array>

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

namespace ferry::kafka {
namespace {

using gss_name = std::shared_ptr<gss_name_struct>;
using gss_credentials = std::shared_ptr<gss_cred_id_struct>;

gss_buffer_desc gss_view_of(std::string_view bytes) {
    return {bytes.size(), const_cast<char*>(bytes.data())};
}

std::string take_gss_buffer(gss_buffer_desc& buffer) {
    std::string bytes{std::string_view{static_cast<const char*>(buffer.value), buffer.length}};
    OM_uint32 ignored = 0;
    gss_release_buffer(&ignored, &buffer);
    return bytes;
}

struct gss_outcome {
    OM_uint32 major = 0;
    OM_uint32 minor = 0;

    [[nodiscard]] bool failed() const { return GSS_ERROR(major) != 0; }

    [[nodiscard]] std::unexpected<error> because(std::string_view doing, std::string_view advice) const {
        OM_uint32 ignored = 0;
        OM_uint32 more = 0;
        gss_buffer_desc text{};
        gss_display_status(&ignored, minor != 0 ? minor : major,
                           minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &text);
        return fail(error_kind::denied, "Kerberos cannot {}: {}. Check {}", doing, take_gss_buffer(text),
                    advice);
    }
};

result<gss_name> import_gss_name(const std::string& text, gss_OID kind) {
    gss_buffer_desc buffer = gss_view_of(text);
    gss_name_t name = GSS_C_NO_NAME;
    gss_outcome outcome;
    outcome.major = gss_import_name(&outcome.minor, &buffer, kind, &name);
    if (outcome.failed()) {
        return outcome.because("read the name " + text, "sasl.principal, and krb5.conf");
    }
    return gss_name{name, [](gss_name_t owned) {
                        OM_uint32 ignored = 0;
                        gss_release_name(&ignored, &owned);
                    }};
}

result<gss_credentials> acquire_gss_credentials(const kerberos_settings& settings, const std::string& cache) {
    gss_name principal;
    if (!settings.principal.empty()) {
        TRY_ASSIGN(principal, import_gss_name(settings.principal, GSS_KRB5_NT_PRINCIPAL_NAME));
    }
    const bool has_keytab = !settings.keytab_file.empty();
    const std::string keytab = "FILE:" + settings.keytab_file;
    std::array<gss_key_value_element_desc, 2> places{
        {{"client_keytab", keytab.c_str()}, {"ccache", cache.c_str()}}};
    const gss_key_value_set_desc store{places.size(), places.data()};
    gss_OID_set_desc mechanisms{1, gss_mech_krb5};

    gss_cred_id_t acquired = GSS_C_NO_CREDENTIAL;
    OM_uint32 seconds_left = 0;  // Asking for it makes the library get the ticket now.
    gss_outcome outcome;
    outcome.major =
        gss_acquire_cred_from(&outcome.minor, principal.get(), GSS_C_INDEFINITE, &mechanisms, GSS_C_INITIATE,
                              has_keytab ? &store : GSS_C_NO_CRED_STORE, &acquired, nullptr, &seconds_left);
    if (outcome.failed()) {
        return outcome.because("log in", has_keytab ? "sasl.principal, sasl.keytab, and the KDC in krb5.conf"
                                                    : "the ticket cache with klist, or set sasl.keytab");
    }
    return gss_credentials{acquired, [](gss_cred_id_t owned) {
                               OM_uint32 ignored = 0;
                               gss_release_cred(&ignored, &owned);
                           }};
}

class gssapi_exchange final : public sasl_exchange {
public:
    gssapi_exchange(gss_credentials credentials, gss_name service)
        : credentials_{std::move(credentials)}, service_{std::move(service)} {}
    gssapi_exchange(const gssapi_exchange&) = delete;
    gssapi_exchange& operator=(const gssapi_exchange&) = delete;

    ~gssapi_exchange() override {
        OM_uint32 ignored = 0;
        gss_delete_sec_context(&ignored, &context_, GSS_C_NO_BUFFER);
    }

    result<> start() {
        TRY_ASSIGN(first_token_, establish({}));
        return {};
    }

    std::string first_message() override { return first_token_; }

    result<std::optional<std::string>> answer(std::string_view challenge) override {
        if (!established_) {
            return establish(challenge);
        }
        if (!std::exchange(layer_chosen_, true)) {
            return choose_layer(challenge);
        }
        return std::nullopt;
    }

private:
    result<std::string> establish(std::string_view challenge) {
        gss_buffer_desc input = gss_view_of(challenge);
        gss_buffer_desc output{};
        gss_outcome outcome;
        outcome.major =
            gss_init_sec_context(&outcome.minor, credentials_.get(), &context_, service_.get(), gss_mech_krb5,
                                 GSS_C_MUTUAL_FLAG | GSS_C_INTEG_FLAG, 0, GSS_C_NO_CHANNEL_BINDINGS, &input,
                                 nullptr, &output, nullptr, nullptr);
        std::string token = take_gss_buffer(output);
        if (outcome.failed()) {
            return outcome.because("authenticate to the broker",
                                   "sasl.service_name, and that the broker's principal has this host name");
        }
        established_ = (outcome.major & GSS_S_CONTINUE_NEEDED) == 0;
        return token;
    }

    // Each side sends four bytes: the layers as bits, and a buffer size.
    result<std::string> choose_layer(std::string_view challenge) {
        constexpr std::string_view no_layer{"\1\0\0\0", 4};
        gss_buffer_desc input = gss_view_of(challenge);
        gss_buffer_desc output{};
        gss_outcome outcome;
        outcome.major = gss_unwrap(&outcome.minor, context_, &input, &output, nullptr, nullptr);
        const std::string offer = take_gss_buffer(output);
        if (outcome.failed() || offer.size() != no_layer.size() || (offer[0] & no_layer[0]) == 0) {
            return fail(error_kind::denied,
                        "the broker's GSSAPI offer is damaged, or demands a security layer");
        }
        input = gss_view_of(no_layer);
        outcome.major = gss_wrap(&outcome.minor, context_, 0, GSS_C_QOP_DEFAULT, &input, nullptr, &output);
        if (outcome.failed()) {
            return outcome.because("sign its answer", "this machine's clock");
        }
        return take_gss_buffer(output);
    }

    gss_credentials credentials_;
    gss_name service_;
    gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
    std::string first_token_;
    bool established_ = false;
    bool layer_chosen_ = false;
};

std::unexpected<error> kdc_is_silent() {
    return fail(error_kind::timed_out,
                "the Kerberos KDC has not answered yet. Check its address in krb5.conf");
}

}  // namespace

kerberos_client::kerberos_client(kerberos_settings settings, std::uint64_t serial)
    : settings_{std::move(settings)}, cache_name_{fmt::format("MEMORY:ferry-{:x}", serial)} {}

kerberos_client::~kerberos_client() {
    forget_tickets();
}

result<> kerberos_client::log_in() {
    const std::unique_lock alone{busy_, std::try_to_lock};
    if (!alone) {
        return kdc_is_silent();
    }
    TRY(acquire_gss_credentials(settings_, cache_name_));
    return {};
}

result<std::shared_ptr<sasl_exchange>> kerberos_client::begin(const std::string& host) {
    const std::unique_lock alone{busy_, std::try_to_lock};
    if (!alone) {
        return kdc_is_silent();
    }
    TRY_ASSIGN(gss_credentials credentials, acquire_gss_credentials(settings_, cache_name_));
    TRY_ASSIGN(gss_name service,
               import_gss_name(settings_.service_name + "@" + host, GSS_C_NT_HOSTBASED_SERVICE));
    auto exchange = std::make_shared<gssapi_exchange>(std::move(credentials), std::move(service));
    TRY(exchange->start());
    return exchange;
}

void kerberos_client::forget_tickets() {
    const std::unique_lock alone{busy_, std::try_to_lock};
    krb5_context library = nullptr;
    if (!alone || krb5_init_context(&library) != 0) {
        return;
    }
    if (krb5_ccache cache = nullptr; krb5_cc_resolve(library, cache_name_.c_str(), &cache) == 0) {
        krb5_cc_destroy(library, cache);
    }
    krb5_free_context(library);
}

}  // namespace ferry::kafka

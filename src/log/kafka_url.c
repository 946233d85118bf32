#include "log/kafka_url.h"

#include <string.h>

#define SCHEME "kafka://"
#define FORM SCHEME "[user:password@]host:port[,host:port][?property=value&...]"
#define ESCAPES "in a user, a password or a value, write @ ? & % as %40 %3F %26 %25"
#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

enum { TOPIC_MAX = 249, CAUSE_MAX = 256 };

static const struct {
    const char *name, *why;
} barred[] = {
    {"bootstrap.servers", "name the brokers before the ?"},
    {"metadata.broker.list", "name the brokers before the ?"},
    {"delivery.report.only.error", "every acknowledgement is counted"},
    {"transactional.id", "no transactions are used"},
    {"group.id", "set ingest.group"},
};

bool ff_is_kafka_url(const char *url) {
    return g_ascii_strncasecmp(url, SCHEME, strlen(SCHEME)) == 0;
}

/* librdkafka quotes only a value that is out of its range, which no secret can be. */
static ff_status set(rd_kafka_conf_t *conf, const char *name, const char *value, ff_error *error) {
    char cause[CAUSE_MAX];
    return rd_kafka_conf_set(conf, name, value, cause, sizeof cause) == RD_KAFKA_CONF_OK
               ? FF_OK
               : FF_FAIL(error, FF_BAD_USAGE, "%s", cause);
}

static ff_status set_escaped(rd_kafka_conf_t *conf, const char *name, const char *escaped,
                             ff_error *error) {
    g_autofree char *value = g_uri_unescape_string(escaped, NULL);
    if (value == NULL || !g_utf8_validate(value, -1, NULL)) {
        return FF_FAIL(error, FF_BAD_USAGE, "a %% starts no valid escape; %s", ESCAPES);
    }
    return set(conf, name, value, error);
}

/* A password goes over TLS unless the URL says otherwise. */
static ff_status set_credentials(rd_kafka_conf_t *conf, char *user, ff_error *error) {
    char *colon = strchr(user, ':');
    if (colon == NULL || colon == user || colon[1] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "what comes before the @ must be user:password");
    }
    *colon = '\0';
    FF_TRY(set(conf, "security.protocol", "sasl_ssl", error));
    FF_TRY(set(conf, "sasl.mechanism", "PLAIN", error));
    FF_TRY(set_escaped(conf, "sasl.username", user, error));
    return set_escaped(conf, "sasl.password", colon + 1, error);
}

static bool is_broker(const char *text) {
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == text ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, NULL, NULL)) {
        return false;
    }
    if (text[0] == '[') {
        return colon[-1] == ']' &&
               text + 1 + strspn(text + 1, LETTERS_AND_DIGITS ":.") == colon - 1;
    }
    return text + strspn(text, LETTERS_AND_DIGITS "._-") == colon;
}

static ff_status set_brokers(rd_kafka_conf_t *conf, char *list, ff_error *error) {
    if (g_str_has_suffix(list, "/")) {
        list[strlen(list) - 1] = '\0';
    }
    if (list[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "it names no broker; write " FORM);
    }
    g_auto(GStrv) brokers = g_strsplit(list, ",", -1);
    for (size_t i = 0; brokers[i] != NULL; i++) {
        if (!is_broker(brokers[i])) {
            return FF_FAIL(error, FF_BAD_USAGE, "broker %zu is not host:port; write " FORM, i + 1);
        }
    }
    return set(conf, "bootstrap.servers", list, error);
}

static ff_status set_property(rd_kafka_conf_t *conf, char *name, size_t number, ff_error *error) {
    char *equals = name + strspn(name, LETTERS_AND_DIGITS "._");
    if (equals == name || *equals != '=') {
        return FF_FAIL(error, FF_BAD_USAGE, "property %zu is not name=value; %s", number, ESCAPES);
    }
    *equals = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(barred); i++) {
        if (strcmp(name, barred[i].name) == 0) {
            return FF_FAIL(error, FF_BAD_USAGE, "%s cannot be set: %s", name, barred[i].why);
        }
    }
    return set_escaped(conf, name, equals + 1, error);
}

static ff_status apply(const char *url, rd_kafka_conf_t *conf, ff_error *error) {
    if (!ff_is_kafka_url(url)) {
        return FF_FAIL(error, FF_BAD_USAGE, "write " FORM);
    }
    g_auto(GStrv) halves = g_strsplit(url + strlen(SCHEME), "?", 2);
    char none[] = "";
    char *authority = halves[0] != NULL ? halves[0] : none;
    const char *query = halves[0] != NULL && halves[1] != NULL ? halves[1] : none;
    /* The ? may be part of a password, whose rest would then be quoted as a property. */
    if (strchr(query, '@') != NULL) {
        return FF_FAIL(error, FF_BAD_USAGE, "an @ comes after the ?; %s", ESCAPES);
    }
    char *at = strrchr(authority, '@');
    if (at != NULL) {
        *at = '\0';
        FF_TRY(set_credentials(conf, authority, error));
    }
    FF_TRY(set_brokers(conf, at != NULL ? at + 1 : authority, error));
    g_auto(GStrv) properties = g_strsplit(query, "&", -1);
    for (size_t i = 0; properties[i] != NULL; i++) {
        FF_TRY(set_property(conf, properties[i], i + 1, error));
    }
    return FF_OK;
}

ff_status ff_kafka_url_apply(const char *setting, const char *url, rd_kafka_conf_t *conf,
                             ff_error *error) {
    ff_error cause;
    return apply(url, conf, &cause) == FF_OK
               ? FF_OK
               : FF_FAIL(error, FF_BAD_USAGE, "%s: %s", setting, cause.detail);
}

ff_status ff_kafka_topic_check(const char *setting, const char *topic, ff_error *error) {
    size_t length = strspn(topic, LETTERS_AND_DIGITS "._-");
    if (length == 0 || length > TOPIC_MAX || topic[length] != '\0' || strcmp(topic, ".") == 0 ||
        strcmp(topic, "..") == 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "%s: a topic's name is 1 to %d characters of A-Z a-z 0-9 . _ -", setting,
                       TOPIC_MAX);
    }
    return FF_OK;
}

#include "log/kafka_url.h"
#include "mock_kafka.h"

static void assert_sets(const char *url, const char *name, const char *expected) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    ff_error error;
    if (ff_kafka_url_apply("log.url", url, conf, &error) != FF_OK) {
        fail_msg("%s", error.detail);
    }
    char value[128];
    size_t size = sizeof value;
    assert_int_equal(rd_kafka_conf_get(conf, name, value, &size), RD_KAFKA_CONF_OK);
    assert_string_equal(value, expected);
    rd_kafka_conf_destroy(conf);
}

TEST(a_url_gives_brokers_credentials_and_properties) {
    assert_sets("kafka://a:1,b.example:9092,[::1]:3/", "bootstrap.servers",
                "a:1,b.example:9092,[::1]:3");
    assert_sets("KAFKA://a:1?", "security.protocol", "plaintext");
    const char *url = "kafka://me%40x:p:a@s/s%3F%25@a:1?linger.ms=7&ssl.ca.location=/a%20b+c=d";
    assert_sets(url, "bootstrap.servers", "a:1");
    assert_sets(url, "sasl.username", "me@x");
    assert_sets(url, "sasl.password", "p:a@s/s?%");
    assert_sets(url, "linger.ms", "7");
    assert_sets(url, "ssl.ca.location", "/a b+c=d");
}

TEST(a_password_goes_over_tls_unless_the_url_says_otherwise) {
    assert_sets("kafka://me:pw@a:1", "security.protocol", "sasl_ssl");
    assert_sets("kafka://me:pw@a:1?security.protocol=SASL_PLAINTEXT", "security.protocol",
                "sasl_plaintext");
}

static void assert_explained(const ff_error *error, const char *cause) {
    assert_true(g_str_has_prefix(error->detail, "log.url: "));
    assert_contains(error->detail, cause);
    assert_null(strstr(error->detail, "hunter2"));
}

TEST(a_bad_url_is_explained_without_its_password) {
    static const struct {
        const char *url, *cause;
    } cases[] = {
        {"kafka://", "names no broker"},
        {"kafka://me:hunter2@", "names no broker"},
        {"kafka://me:hunter2", "broker 1 is not host:port"},
        {"kafka://me:hunter2@a", "broker 1 is not host:port"},
        {"kafka://a:1,,b:2", "broker 2 is not host:port"},
        {"kafka://a:65536", "broker 1 is not host:port"},
        {"kafka://[:1", "broker 1 is not host:port"},
        {"kafka://a:1/hunter2", "broker 1 is not host:port"},
        {"kafka://hunter2@a:1", "user:password"},
        {"kafka://me:hunter2%@a:1", "%25"},
        {"kafka://me:hunter2%00@a:1", "%25"},
        {"kafka://me:1?hunter2=x@a:1", "%3F"},
        {"kafka://a:1?sasl.password=x&hunter2", "property 2 is not name=value"},
        {"kafka://me:hunter2@a:1?lingerms=1", "lingerms"},
        {"kafka://me:hunter2@a:1?batch.size=big", "batch.size"},
        {"kafka://me:hunter2@a:1?group.id=g", "ingest.group"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rd_kafka_conf_t *conf = rd_kafka_conf_new();
        ff_error error;
        assert_int_equal(ff_kafka_url_apply("log.url", cases[i].url, conf, &error), FF_BAD_USAGE);
        assert_explained(&error, cases[i].cause);
        rd_kafka_conf_destroy(conf);
    }
}

static void properties_that_cannot_work_fail_at_the_start(void **state) {
    const mock_kafka *kafka = *state;
    const char *const cases[][2] = {
        {"acks=0", "acks"},
        {"sasl.mechanism=NONE", "NONE"},
        {"ssl.ca.location=absent.pem", "ssl.ca.location"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *url =
            g_strdup_printf("kafka://me:hunter2@%s?%s",
                            rd_kafka_mock_cluster_bootstraps(kafka->cluster), cases[i][0]);
        ff_log *log;
        ff_error error;
        ff_log_options options = {.url = url, .ping_topic = "pings"};
        assert_int_equal(ff_log_open(&options, &log, &error), FF_BAD_USAGE);
        assert_explained(&error, cases[i][1]);
    }
}

TEST(a_topic_must_have_a_name_that_kafka_takes) {
    ff_error error;
    assert_int_equal(ff_kafka_topic_check("ingest.topic", "a.B_c-1", &error), FF_OK);
    g_autofree char *too_long = g_strnfill(250, 'a');
    const char *const names[] = {"", ".", "..", "a b", "^fleet.*", too_long};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_int_equal(ff_kafka_topic_check("ingest.topic", names[i], &error), FF_BAD_USAGE);
        assert_contains(error.detail, "ingest.topic");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_gives_brokers_credentials_and_properties),
        cmocka_unit_test(a_password_goes_over_tls_unless_the_url_says_otherwise),
        cmocka_unit_test(a_bad_url_is_explained_without_its_password),
        KAFKA_TEST(properties_that_cannot_work_fail_at_the_start),
        cmocka_unit_test(a_topic_must_have_a_name_that_kafka_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

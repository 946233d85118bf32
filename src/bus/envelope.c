#include "bus/envelope.h"

enum { AT_KIND, AT_HEADER_LENGTH, AT_NUMBER, HEADER_BYTES = AT_NUMBER + sizeof(uint64_t) };

void ff_envelope_renumber(uint8_t *parcel, uint64_t number) {
    number = GUINT64_TO_LE(number);
    memcpy(parcel + AT_NUMBER, &number, sizeof number);
}

static void write_header(uint8_t *header, ff_parcel_kind kind, uint64_t number) {
    header[AT_KIND] = (uint8_t)kind;
    header[AT_HEADER_LENGTH] = HEADER_BYTES;
    ff_envelope_renumber(header, number);
}

void ff_envelope_start(GByteArray *parcel, ff_parcel_kind kind, uint64_t number) {
    write_header(g_byte_array_set_size(parcel, HEADER_BYTES)->data, kind, number);
}

bool ff_envelope_open(const uint8_t *bytes, size_t length, ff_envelope *out) {
    size_t header = length >= HEADER_BYTES ? bytes[AT_HEADER_LENGTH] : 0;
    if (header < HEADER_BYTES || header > length) {
        return false;
    }
    uint64_t number;
    memcpy(&number, bytes + AT_NUMBER, sizeof number);
    *out = (ff_envelope){bytes[AT_KIND], GUINT64_FROM_LE(number), bytes + header, length - header};
    return true;
}

bool ff_envelope_signal(ff_mailbox *mailbox, const ff_post_address *to, ff_parcel_kind kind,
                        uint64_t number) {
    uint8_t header[HEADER_BYTES];
    write_header(header, kind, number);
    return ff_mailbox_send(mailbox, to, FF_LANE_MAIN, header, sizeof header);
}

ff_post_address ff_address_of(const ff_id *node, const char *city) {
    ff_post_address address = {0};
    if (node != NULL) {
        address.node = *node;
    }
    g_strlcpy(address.box, city, sizeof address.box);
    return address;
}

ff_post_address ff_address_of_gateway(const ff_id *node, unsigned number) {
    ff_post_address address = {.node = *node};
    g_snprintf(address.box, sizeof address.box, "%c%u", FF_GATEWAY_MARK, number);
    return address;
}

void ff_word_refusal(ff_message *out, const char *city, const char *cause) {
    *out = (ff_message){.kind = FF_MESSAGE_ERROR};
    ff_error_set(&out->error, FF_UNAVAILABLE, "the city %s %s; it is safe to try again shortly",
                 city, cause);
}

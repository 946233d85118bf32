/* What a gateway can follow: a driver, a ride, or one city's fleet. A plain value. */
#ifndef FF_BUS_TOPIC_H
#define FF_BUS_TOPIC_H

#include "city/message.h"

typedef enum { FF_TOPIC_DRIVER = 'd', FF_TOPIC_RIDE = 'r', FF_TOPIC_FLEET = 'f' } ff_topic_kind;

enum { FF_PUSH_TOPICS_MAX = 3 };

/* The kind's letter, and then an id or the city's name. Empty for none. */
typedef struct {
    char text[1 + FF_ID_MAX + 1];
} ff_topic;

ff_topic ff_topic_of(ff_topic_kind kind, const char *name);

/* What a command to that city begins or ceases to follow, if anything. */
ff_topic ff_topic_of_command(const ff_command *command, const char *city);

/* Writes those under which a push of that city is heard, and returns how many. */
size_t ff_topics_of_push(const ff_message *push, const char *city,
                         ff_topic out[FF_PUSH_TOPICS_MAX]);

static inline bool ff_topic_is_set(const ff_topic *topic) {
    return topic->text[0] != '\0';
}

/* Only the list of live rides comes in several messages. */
static inline bool ff_reply_is_last(ff_command_kind asked, const ff_message *reply) {
    return asked != FF_COMMAND_LIST_LIVE ||
           (reply->kind != FF_MESSAGE_RIDE && reply->kind != FF_MESSAGE_OFFER);
}

static inline bool ff_reply_is_success(const ff_message *reply) {
    return reply->kind != FF_MESSAGE_ERROR && reply->kind != FF_MESSAGE_ELSEWHERE;
}

#endif

#include "bus/topic.h"

ff_topic ff_topic_of(ff_topic_kind kind, const char *name) {
    ff_topic topic = {{(char)kind}};
    memcpy(topic.text + 1, name, strnlen(name, FF_ID_MAX));
    return topic;
}

ff_topic ff_topic_of_command(const ff_command *command, const char *city) {
    ff_command_kind kind = command->kind;
    if (!command->follows && kind != FF_COMMAND_STREAM_DROPPED && kind != FF_COMMAND_UNFOLLOW) {
        return (ff_topic){0};
    }
    switch (kind) {
    case FF_COMMAND_GET_STATE:
    case FF_COMMAND_STREAM_DROPPED:
        return ff_topic_of(FF_TOPIC_DRIVER, command->subject.id.text);
    case FF_COMMAND_GET_RIDE:
    case FF_COMMAND_LIST_LIVE:
    case FF_COMMAND_UNFOLLOW:
        return ff_id_is_set(&command->target) ? ff_topic_of(FF_TOPIC_RIDE, command->target.text)
                                              : ff_topic_of(FF_TOPIC_FLEET, city);
    default:
        return (ff_topic){0};
    }
}

size_t ff_topics_of_push(const ff_message *push, const char *city,
                         ff_topic out[FF_PUSH_TOPICS_MAX]) {
    size_t count = 0;
    switch (push->kind) {
    case FF_MESSAGE_RIDE:
        out[count++] = ff_topic_of(FF_TOPIC_RIDE, push->ride.ride.id.text);
        G_GNUC_FALLTHROUGH;
    case FF_MESSAGE_OFFER:
        out[count++] = ff_topic_of(FF_TOPIC_FLEET, city);
        G_GNUC_FALLTHROUGH;
    case FF_MESSAGE_SUGGESTION:
    case FF_MESSAGE_RANK_PLACE:
    case FF_MESSAGE_STATE:
        out[count++] = ff_topic_of(FF_TOPIC_DRIVER, push->to_driver.text);
        break;
    case FF_MESSAGE_RIDER_LOCATION:
        out[count++] = ff_topic_of(FF_TOPIC_DRIVER, push->to_driver.text);
        G_GNUC_FALLTHROUGH;
    case FF_MESSAGE_DRIVER_LOCATION:
        out[count++] = ff_topic_of(FF_TOPIC_RIDE, push->location.ride_id.text);
        break;
    default:
        break;
    }
    return count;
}

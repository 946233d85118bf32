/* The gateways that follow each topic of a city. One thread only. */
#ifndef FF_BUS_FOLLOWERS_H
#define FF_BUS_FOLLOWERS_H

#include "bus/post.h"
#include "bus/topic.h"

typedef struct ff_followers ff_followers;

ff_followers *ff_followers_create(void);
void ff_followers_destroy(ff_followers *followers);

/* A gateway has asked to follow. Its address is borrowed until the request is settled. */
void ff_followers_expect(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway);
void ff_followers_settle(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway, bool follows);

void ff_followers_remove(ff_followers *followers, const ff_topic *topic,
                         const ff_post_address *gateway);

/* Those whom the address covers, from every topic. */
void ff_followers_remove_all(ff_followers *followers, const ff_post_address *which);

/* Whether any gateway follows it, or one other than this is about to. */
bool ff_followers_want(const ff_followers *followers, const ff_topic *topic,
                       const ff_post_address *gateway);

/* The address of each that follows any of them, once. Valid until either is called again. */
const GArray *ff_followers_list(ff_followers *followers, const ff_topic *topics, size_t count);
const GArray *ff_followers_list_all(ff_followers *followers);

#endif

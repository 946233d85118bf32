/* The nodes whose gateways follow each topic of a city. One thread only. */
#ifndef FF_BUS_FOLLOWERS_H
#define FF_BUS_FOLLOWERS_H

#include "bus/topic.h"

typedef struct ff_followers ff_followers;

ff_followers *ff_followers_create(void);
void ff_followers_destroy(ff_followers *followers);

/* A node has asked to follow. Its id is borrowed until the request is settled. */
void ff_followers_expect(ff_followers *followers, const ff_topic *topic, const ff_id *node);
void ff_followers_settle(ff_followers *followers, const ff_topic *topic, const ff_id *node,
                         bool follows);

void ff_followers_remove(ff_followers *followers, const ff_topic *topic, const ff_id *node);

/* From every topic. NULL stands for all nodes. */
void ff_followers_remove_node(ff_followers *followers, const ff_id *node);

/* Whether any node follows it, or one other than this is about to. */
bool ff_followers_want(const ff_followers *followers, const ff_topic *topic, const ff_id *node);

/* Each ff_id that follows any of them, once. Valid until the next call of either function. */
const GArray *ff_followers_list(ff_followers *followers, const ff_topic *topics, size_t count);
const GArray *ff_followers_list_all(ff_followers *followers);

#endif

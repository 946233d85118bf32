/* Connections to a server on this machine. They block, and any failure ends the program. */
#ifndef FF_BENCH_TOOLS_LOOPBACK_H
#define FF_BENCH_TOOLS_LOOPBACK_H

#include "replies.h"

#include <sys/uio.h>

enum { PATIENCE_S = 30 };

int loopback_connect(int port);
void loopback_send(int descriptor, struct iovec bytes);

/* Reads once, and returns how many replies that completes. */
uint64_t loopback_receive(int descriptor, replies *reader);

#endif

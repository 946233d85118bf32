#include "loopback.h"

#include "result.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

int loopback_connect(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = PATIENCE_S};
    int descriptor = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
    if (descriptor < 0 || connect(descriptor, (struct sockaddr *)&address, sizeof address) != 0) {
        bench_fail("cannot connect: %s", g_strerror(errno));
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return descriptor;
}

void loopback_send(int descriptor, struct iovec bytes) {
    if (send(descriptor, bytes.iov_base, bytes.iov_len, MSG_NOSIGNAL) != (ssize_t)bytes.iov_len) {
        bench_fail("lost a connection: %s", g_strerror(errno));
    }
}

uint64_t loopback_receive(int descriptor, replies *reader) {
    static char buffer[READ_BYTES];
    ssize_t length = recv(descriptor, buffer, sizeof buffer, 0);
    if (length <= 0) {
        bench_fail("lost a connection: %s", length < 0 ? g_strerror(errno) : "it was closed");
    }
    return replies_take(reader, buffer, (size_t)length);
}
